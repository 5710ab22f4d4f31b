//! Finds what a name stands for: in enclosing functions, the module, its imports and its package.

use std::rc::Rc;

use super::{Binding, Frame, Resolver};
use crate::base::{FileId, Span};
use crate::eval::library::Effect;
use crate::eval::program::{FunctionRef, Mention, Usage};
use crate::eval::trail::StepKind;
use crate::eval::value::{Kind, Origin, Place, Value};
use crate::form::{FunctionId, Import, Language};
use crate::model::Precision;

impl Resolver<'_> {
    pub(super) fn free_name(&mut self, frame: &Frame, name: &str, span: Span) -> Value {
        if let Binding::Context(context) = &frame.binding {
            return self.placeholder(context, name, span);
        }
        let (mut function, mut scope) = (frame.function, frame.scope);
        while let Some(inner) = function
            && let Some(id) =
                self.world.program.function(inner).parent.filter(|&id| id != FunctionId::TOP_LEVEL)
        {
            let parent = FunctionRef { id, ..inner };
            let parent_id = scope.unwrap_or_else(|| self.open_frame(parent));
            let parent_frame = self.frame(parent_id);
            if let Some(&term) = parent_frame.summary.variables.get(name) {
                return self.at(Place { frame: parent_id, term });
            }
            (function, scope) = (Some(parent), parent_frame.scope);
        }
        self.global(span.file, name, span)
            .unwrap_or_else(|| Kind::External(name.into(), span).into())
    }

    pub(super) fn placeholder(&mut self, context: &Value, name: &str, span: Span) -> Value {
        let bound = self
            .written_field(context, name)
            .filter(|value| !matches!(value.kind(), Kind::Nothing));
        let Some(bound) = bound else {
            return Value::input(Origin::Placeholder(name.into()), span);
        };
        // LangChain calls a function that is bound to a placeholder each time that it fills it.
        let is_clock = matches!(bound.kind(), Kind::External(path, _) if self.world.program.library().function(Language::Python, path) == Some(Effect::Clock));
        let value = if is_clock {
            Value::input(
                Origin::Clock(bound.name().cloned().unwrap_or_default(), Precision::Second),
                span,
            )
        } else {
            bound
        };
        value.step(StepKind::Bound, name, span)
    }

    pub(super) fn global(&mut self, file: FileId, name: &str, span: Span) -> Option<Value> {
        let program = &self.world.program;
        self.member_of_file(file, name, span).or_else(|| match program.language(file) {
            Language::Go => self.member(&program.package_of(file), name, span),
            _ => None,
        })
    }

    /// A top-level name of any of a module's files.
    pub(super) fn member(&mut self, files: &[FileId], name: &str, span: Span) -> Option<Value> {
        let program = &self.world.program;
        // A package has many files, and most of those that mention a name only use it.
        let defines =
            |mention: &Mention| matches!(mention.usage, Usage::Definition | Usage::Variable);
        let may_define = |file| {
            program.language(file) != Language::Go
                || program.mentions_in(file, name).iter().any(defines)
        };
        files
            .iter()
            .filter(|&&file| may_define(file))
            .find_map(|&file| self.member_of_file(file, name, span))
    }

    fn member_of_file(&mut self, file: FileId, name: &str, span: Span) -> Option<Value> {
        let key = (file, name.into());
        if !self.spend() || !self.members_in_progress.insert(key.clone()) {
            return None;
        }
        let member = self.defined_or_imported(file, name, span);
        self.members_in_progress.remove(&key);
        member
    }

    fn defined_or_imported(&mut self, file: FileId, name: &str, span: Span) -> Option<Value> {
        let program = &self.world.program;
        let module = program.module(file)?;
        let top_level = FunctionRef { file, id: FunctionId::TOP_LEVEL };
        if let Some(import) = module.imports.iter().find(|import| import.local == name) {
            return Some(self.imported(file, import, span));
        }
        if let Some(class) = program.type_in(file, name) {
            return Some(Kind::Class(class).into());
        }
        if let Some(&term) = program.summary(top_level).variables.get(name) {
            let frame = self.open_frame(top_level);
            return Some(self.at(Place { frame, term }));
        }
        let globs = module.imports.iter().filter(|import| import.local.is_empty());
        let sources: Vec<_> =
            globs.flat_map(|glob| program.imports.resolve(file, &glob.module)).collect();
        let likely = |&file: &FileId| program.may_mention(file, name) || program.is_index(file);
        sources
            .into_iter()
            .filter(likely)
            .find_map(|source| self.member_of_file(source, name, span))
    }

    fn imported(&mut self, importer: FileId, import: &Import, span: Span) -> Value {
        let member = import.member.as_deref().filter(|&member| member != "*");
        if let Some(file) = self.world.templates.imported(importer, &import.module) {
            return Kind::Template { file, context: Value::nothing() }.into();
        }
        let files: Rc<[FileId]> =
            self.world.program.imports.resolve(importer, &import.module).into();
        let module: Value =
            Kind::Module { files: Rc::clone(&files), path: import.module.clone(), importer }.into();
        match member {
            Some("default") => self.member(&files, "default", span).unwrap_or(module),
            Some(member) => self.module_member(&module, member, span),
            None if self.world.program.language(importer) == Language::TypeScript => {
                // CommonJS: `module.exports = x` is what `require` gives.
                let whole = self.member(&files, "default", span);
                whole.filter(|whole| !whole.holds().records).unwrap_or(module)
            }
            None => module,
        }
    }

    /// A name in a module, a module inside it, or something of an outside package.
    pub(super) fn module_member(&mut self, module: &Value, name: &str, span: Span) -> Value {
        let Kind::Module { files, path, importer } = module.kind() else { return Value::nothing() };
        if let Some(member) = self.member(files, name, span) {
            return member;
        }
        let separator = match self.world.program.language(*importer) {
            Language::Rust => "::",
            Language::Python if path.ends_with('.') => "",
            Language::Python => ".",
            _ => {
                let exports = self.member(files, "default", span);
                let exported = exports.and_then(|exports| self.written_field(&exports, name));
                return exported.unwrap_or_else(|| {
                    Kind::External(external_path(path) + "." + name, span).into()
                });
            }
        };
        let inner = path.clone() + separator + name;
        let inner_files = self.world.program.imports.resolve(*importer, &inner);
        if inner_files.is_empty() || *inner_files == **files {
            return Kind::External(external_path(path) + "." + name, span).into();
        }
        Kind::Module { files: inner_files.into(), path: inner, importer: *importer }.into()
    }
}

/// A module's name with dots between its segments, as `rules/calls.toml` writes it.
pub(super) fn external_path(module: &str) -> crate::form::Name {
    let module = module.strip_prefix("node:").unwrap_or(module);
    // Go marks a major version with a last segment that is no part of the package's name.
    let is_version =
        |segment: &str| segment.strip_prefix('v').is_some_and(|rest| rest.parse::<u8>().is_ok());
    let module = module
        .rsplit_once('/')
        .filter(|(_, last)| is_version(last))
        .map_or(module, |(rest, _)| rest);
    module.replace("::", ".").replace('/', ".").into()
}
