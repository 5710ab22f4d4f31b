//! The project's source files, parsed on demand, and the definitions that names in them refer to.

use std::cell::{Cell, OnceCell};
use std::ptr;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::outline::{Binding, Origin, Outline, Site, Variable};
use super::shape::Shape;
use crate::base::FileId;
use crate::code::{self, imports};
use crate::fix::memo::Memo;
use crate::form::{
    ExprKind, Function, Language, Module, ParameterKind, TypeDefinition, language_of,
};
use crate::project::Project;

/// Classes may inherit from one another in a circle.
const MAX_ANCESTORS: usize = 32;

/// The room for each file's form and outline.
pub type Shelf<'a> = [(OnceCell<Option<Module>>, OnceCell<Option<Outline<'a>>>)];

/// A call, and the function that it is known to reach.
type Call<'a> = (Site<'a>, Option<Callee<'a>>);

pub struct Sources<'a> {
    pub project: &'a Project,
    shelf: &'a Shelf<'a>,
    imports: imports::Resolver<'a>,
    words: OnceCell<FxHashMap<&'a str, Vec<FileId>>>,
    calls: Memo<(Language, &'a str), Rc<[Call<'a>]>>,
    heirs: Memo<(*const TypeDefinition, &'a str), Vec<Class<'a>>>,
    /// By the address of an expression, a binding or a variable, and for a type the field's name.
    pub shapes: Memo<(*const (), &'a str), Shape<'a>>,
    pub depth: Cell<usize>,
}

#[derive(Clone, Copy)]
pub struct Callee<'a> {
    pub file: &'a Outline<'a>,
    pub function: &'a Function,
}

#[derive(Clone, Copy)]
pub struct Class<'a> {
    pub file: &'a Outline<'a>,
    pub definition: &'a TypeDefinition,
}

impl PartialEq for Class<'_> {
    fn eq(&self, other: &Self) -> bool {
        ptr::eq(self.definition, other.definition)
    }
}

impl<'a> Sources<'a> {
    pub fn new(project: &'a Project, shelf: &'a Shelf<'a>) -> Self {
        Self {
            project,
            shelf,
            imports: imports::Resolver::new(&project.files),
            words: OnceCell::new(),
            calls: Memo::default(),
            heirs: Memo::default(),
            shapes: Memo::default(),
            depth: Default::default(),
        }
    }

    /// Absent for a template, and for code that does not parse.
    pub fn outline(&self, file: FileId) -> Option<&'a Outline<'a>> {
        let (files, (module, outline)) = (&self.project.files, self.shelf.get(file.0 as usize)?);
        let source = files.text(file).ok()?;
        let module = module.get_or_init(|| code::lower(file, files.path(file), source).ok());
        outline.get_or_init(|| Some(Outline::new(module.as_ref()?, source))).as_ref()
    }

    /// The files of a language in which this word stands.
    pub fn mentioning(&self, language: Language, word: &str) -> Vec<&'a Outline<'a>> {
        let files = &self.project.files;
        let words = self.words.get_or_init(|| {
            let mut words: FxHashMap<_, Vec<_>> = FxHashMap::default();
            for file in files.ids().filter(|&it| language_of(files.path(it)).is_some()) {
                for word in crate::fix::edit::words(files.text_or_empty(file)) {
                    let found = words.entry(word).or_default();
                    found.extend((found.last() != Some(&file)).then_some(file));
                }
            }
            words
        });
        let found = words.get(word).into_iter().flatten();
        let found = found.filter(|&&it| language_of(files.path(it)) == Some(language));
        found.filter_map(|&file| self.outline(file)).collect()
    }

    /// What `find` gives for `qualifier.name`, in this file or in the one that it comes from.
    fn defined<T>(
        &self,
        file: &'a Outline<'a>,
        (qualifier, name): (&str, &'a str),
        find: impl Fn(&'a Outline<'a>, &'a str) -> Option<T>,
    ) -> Option<T> {
        let local = if qualifier.is_empty() { name } else { qualifier };
        let import = file.module.imports.iter().find(|it| it.local == local);
        let (module, name) = match import.map(|it| (&it.module, it.member.as_deref())) {
            Some((module, Some(member))) if qualifier.is_empty() => (module.to_string(), member),
            Some((module, Some(member))) => (format!("{module}.{member}"), name),
            Some((module, None)) if !qualifier.is_empty() => (module.to_string(), name),
            None if qualifier.is_empty() => match find(file, name) {
                None if file.module.language == Language::Go => (".".to_owned(), name),
                found => return found,
            },
            _ => return None,
        };
        let homes = self.imports.resolve(file.module.file, &module);
        homes.into_iter().find_map(|home| find(self.outline(home)?, name))
    }

    pub fn class(&self, file: &'a Outline<'a>, path: (&str, &'a str)) -> Option<Class<'a>> {
        self.defined(file, path, |file, name| {
            let types = file.module.types.iter().take_while(|_| file.declares(name));
            let mut named = types.filter(|it| it.name == name);
            named
                .next()
                .filter(|_| named.next().is_none())
                .map(|definition| Class { file, definition })
        })
    }

    /// The variable that `name` or `module.name` stands for, with the bindings that may hold here.
    pub fn variable(
        &self,
        site: Site<'a>,
    ) -> Option<(&'a Outline<'a>, &'a Variable<'a>, &'a [Binding<'a>])> {
        if let Some(variable) = site.variable() {
            return Some((site.file, variable, site.bindings()));
        }
        self.defined(site.file, path_of(site)?, |file, name| {
            file.global(name).map(|it| (file, it, it.bindings.as_slice()))
        })
    }

    /// The one function that a call can reach, unless a decorator may stand in its place.
    pub fn callee(&self, call: Site<'a>) -> Option<Callee<'a>> {
        let found = match self.variable(call.call()?.0) {
            Some((file, _, [Binding { origin: Origin::Value(value), .. }])) => match value.kind {
                ExprKind::Closure(id) => {
                    Callee { file, function: &file.module.functions[id.0 as usize] }
                }
                _ => return None,
            },
            Some(_) => return None,
            None => self.method(call)?,
        };
        let is_plain = |it: &crate::form::Expr| {
            found.file.is_typed() || it.path().is_some_and(|it| it.ends_with("method"))
        };
        found.function.decorators.iter().all(is_plain).then_some(found)
    }

    fn method(&self, call: Site<'a>) -> Option<Callee<'a>> {
        let Shape::Object(class) = self.shape(call.receiver()?) else { return None };
        let own = |Class { file, definition }: Class<'a>| {
            let mut methods = file.methods(call.called()).iter();
            methods
                .find(|it| it.owner.as_ref() == Some(&definition.name))
                .map(|&function| Callee { file, function })
        };
        let is_overridden =
            || self.heirs(class, call.called()).into_iter().any(|it| own(it).is_some());
        own(class).filter(|_| class.file.is_typed() || !is_overridden())
    }

    /// The classes that descend from this one, in the files that mention `member`.
    pub fn heirs(&self, class: Class<'a>, member: &'a str) -> Vec<Class<'a>> {
        self.heirs.get((class.definition, member), || {
            let files = self.mentioning(class.file.module.language, member).into_iter();
            let all = files.flat_map(|file| {
                file.module.types.iter().map(move |definition| Class { file, definition })
            });
            all.filter(|&it| it != class && self.descends(it, class)).collect()
        })
    }

    /// Whether a class is the ancestor itself, or inherits from it.
    pub fn descends(&self, class: Class<'a>, ancestor: Class<'a>) -> bool {
        let mut line = vec![class];
        for next in 0..MAX_ANCESTORS {
            let Some(&Class { file, definition }) = line.get(next) else { break };
            line.extend(
                definition
                    .bases
                    .iter()
                    .filter_map(|it| self.class(file, (&it.qualifier, &it.name))),
            );
        }
        line.contains(&ancestor)
    }

    /// The calls of this name, but for those that are known to reach a function other than `callee`.
    pub fn calls(
        &self,
        language: Language,
        name: &'a str,
        callee: Option<&Function>,
    ) -> Vec<Site<'a>> {
        let all = self.calls.get((language, name), || {
            let calls = self.mentioning(language, name).into_iter().flat_map(|it| it.calls(name));
            calls.map(|call| (call, self.callee(call))).collect()
        });
        let may_reach = |it: &Option<Callee>| {
            it.is_none_or(|it| callee.is_some_and(|ours| ptr::eq(it.function, ours)))
        };
        all.iter().filter(|it| may_reach(&it.1)).map(|it| it.0).collect()
    }

    /// What the project's calls give to a parameter.
    pub fn arguments(
        &self,
        Callee { file, function }: Callee<'a>,
        position: usize,
    ) -> Vec<Site<'a>> {
        let is_constructor = matches!(function.name.as_str(), "__init__" | "constructor");
        let name = function.owner.as_ref().filter(|_| is_constructor).unwrap_or(&function.name);
        let calls = self.calls(file.module.language, name, Some(function)).into_iter();
        let parameter = &function.parameters[position];
        let given = calls.filter_map(|call| argument(call, position, &parameter.name));
        given.chain(parameter.default.iter().map(|it| file.site(it))).collect()
    }

    /// The parameter that takes this argument.
    pub fn parameter(&self, given: Site<'a>) -> Option<(Callee<'a>, usize)> {
        let call = given.passed_to()?;
        let callee = self.callee(call)?;
        let parameters = callee.function.parameters.iter().enumerate();
        let mut single = parameters.take_while(|(_, it)| it.kind == ParameterKind::Single);
        let (position, _) = single.find(|(position, parameter)| {
            argument(call, *position, &parameter.name).is_some_and(|it| it.is(given.expr))
        })?;
        let is_spread = |it: &crate::form::Argument| matches!(it.value.kind, ExprKind::Spread(_));
        (!call.call()?.1.iter().any(is_spread)).then_some((callee, position))
    }
}

/// The argument with this keyword, or else at this position.
pub fn argument<'a>(call: Site<'a>, position: usize, keyword: &str) -> Option<Site<'a>> {
    let arguments = call.call()?.1;
    let named = arguments.iter().find(|it| it.keyword.as_deref() == Some(keyword));
    Some(call.with(&named.or(arguments.get(position).filter(|it| it.keyword.is_none()))?.value))
}

/// `name` or `qualifier.name`, unless that starts with a variable.
pub fn path_of<'a>(site: Site<'a>) -> Option<(&'a str, &'a str)> {
    match &site.expr.kind {
        ExprKind::Name(name) if site.variable().is_none() => Some(("", name)),
        ExprKind::Field(of, name) => match path_of(site.with(of))? {
            ("", qualifier) => Some((qualifier, name)),
            _ => None,
        },
        _ => None,
    }
}
