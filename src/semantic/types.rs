//! Classes and structs: their ancestors, methods and fields.

use super::{Definition, FunctionRef, Program, TypeRef};
use crate::base::FileId;
use crate::base::names::split;
use crate::form::{FieldDefinition, Type};
use crate::knowledge::TypeEffect;
use crate::semantic::TermKind;

impl Program<'_> {
    /// The project's own type that a declaration names.
    pub fn class_named(&self, declared: &Type) -> Option<TypeRef> {
        let (file, name) = (declared.span.file, declared.name.as_str());
        let found = match declared.qualifier.as_str() {
            "" => self.global(file, name),
            path => match self.global(file, path) {
                Some(Definition::Module(module)) => Some(self.member(&module, name)),
                Some(_) => None,
                None => Some(self.member(&self.module_at(file, &path.replace('.', "::")), name)),
            },
        };
        match found {
            Some(Definition::Type(class)) => Some(class),
            _ => None,
        }
    }

    /// `Tools` in `Mutex<Tools>`.
    pub fn unwrapped<'t>(&self, declared: &'t Type) -> &'t Type {
        let effect = self.library().type_effect(self.language(declared.span.file), &declared.name);
        let inner = declared.arguments.first().filter(|_| effect == Some(TypeEffect::Wrapper));
        inner.map_or(declared, |it| self.unwrapped(it))
    }

    /// The type that a function is a method of.
    pub fn owner(&self, method: FunctionRef) -> Option<TypeRef> {
        let name = self.function(method).owner.as_ref()?;
        match self
            .type_in(method.file, name)
            .map(Definition::Type)
            .or_else(|| self.global(method.file, name))?
        {
            Definition::Type(class) => Some(class),
            _ => None,
        }
    }

    /// A class and those that it derives from, nearest first.
    pub fn ancestry(&self, class: TypeRef) -> &[TypeRef] {
        self.answers(class).ancestry.get_or_init(|| {
            let mut classes = vec![class];
            let mut next = 0;
            while let Some(&class) = classes.get(next) {
                for base in &self.definition(class).bases {
                    classes.extend(
                        self.class_named(self.unwrapped(base))
                            .filter(|base| !classes.contains(base)),
                    );
                }
                next += 1;
            }
            classes
        })
    }

    pub fn method(&self, class: TypeRef, name: &str) -> Option<FunctionRef> {
        let own = |class: TypeRef| {
            let owner = Some(&self.definition(class).name);
            let mut functions =
                self.homes_of(class, name).flat_map(|file| self.functions_called(file, name));
            functions.find(|&it| self.function(it).owner.as_ref() == owner)
        };
        let inherited = || self.ancestry(class).iter().copied().find_map(own);
        self.answers(class).methods.get(name.into(), inherited)
    }

    pub fn constructor(&self, class: TypeRef) -> Option<FunctionRef> {
        self.method(class, self.traits(class.file).constructor?)
    }

    pub fn is_constructor(&self, function: FunctionRef) -> bool {
        self.traits(function.file).constructor == Some(&self.function(function).name)
    }

    /// A constructor, or where a language has none, a function such as `new` or `NewAgent`.
    pub fn sets_up_an_object(&self, function: FunctionRef) -> bool {
        let (definition, summary) = (self.function(function), self.summary(function));
        let is_named = || split(&definition.name).first().is_some_and(|it| it == "new");
        let builds = |it| match &summary.term(it).kind {
            TermKind::Record { declared: Some(own), .. } if !own.name.contains("Message") => {
                own.name == "Self" || self.class_named(own).is_some()
            }
            _ => false,
        };
        match self.traits(function.file).constructor {
            Some(_) => self.is_constructor(function),
            None => {
                is_named()
                    && !definition.name.contains("Request")
                    && summary.depends(summary.result, builds)
            }
        }
    }

    /// A field, with the class that declares it and its position there.
    pub fn field(&self, class: TypeRef, name: &str) -> Option<(TypeRef, usize, &FieldDefinition)> {
        self.ancestry(class).iter().find_map(|&class| {
            let mut fields = self.definition(class).fields.iter().enumerate();
            fields.find(|(_, field)| field.name == name).map(|(index, field)| (class, index, field))
        })
    }

    /// The files that may hold those of a type's methods which mention a word.
    pub(super) fn homes_of(&self, class: TypeRef, word: &str) -> impl Iterator<Item = FileId> {
        let stand_apart = self.traits(class.file).constructor.is_none();
        let beside = stand_apart.then(|| self.package_of(class.file)).into_iter().flatten();
        let name = &self.definition(class).name;
        let others = beside.filter(move |&it| {
            it != class.file && self.mentions(it, word) && self.mentions(it, name)
        });
        std::iter::once(class.file).chain(others)
    }
}
