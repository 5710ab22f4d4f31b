//! What a top-level name stands for, through imports, re-exports and packages.

use std::sync::Arc;

use super::{FunctionRef, Program, TermId, TypeRef, file_name};
use crate::base::FileId;
use crate::form::{Import, Name};

#[derive(Clone)]
pub enum Definition {
    /// A variable or function, as a term of a file's top-level code.
    Variable(FileId, TermId),
    Type(TypeRef),
    Module(ModuleRef),
    /// A template that a bundler imports as text.
    Template(FileId),
    /// Something outside the project, by its dotted path.
    External(Name),
}

/// A module or package. One from outside the project has no files.
#[derive(Clone)]
pub struct ModuleRef {
    pub files: Arc<[FileId]>,
    pub path: Name,
    importer: FileId,
}

/// The names that one search has tried, so that modules which import each other end it.
type Tried = Vec<(FileId, Name)>;

impl Program<'_> {
    pub(super) fn find_global(&self, file: FileId, name: &str) -> Option<Definition> {
        let tried = &mut Tried::new();
        self.in_file(file, name, tried).or_else(|| {
            let package = self.traits(file).folder_is_scope.then(|| self.package_of(file))?;
            self.in_files(&package, name, tried)
        })
    }

    /// The module that `importer` means by a path.
    pub fn module_at(&self, importer: FileId, path: &str) -> ModuleRef {
        ModuleRef {
            files: self.imports.resolve(importer, path).into(),
            path: path.into(),
            importer,
        }
    }

    /// A name in a module, a module inside it, or something of an outside package.
    pub fn member(&self, module: &ModuleRef, name: &str) -> Definition {
        self.in_module(module, name, &mut Tried::new())
    }

    fn in_module(&self, module: &ModuleRef, name: &str, tried: &mut Tried) -> Definition {
        let ModuleRef { files, path, importer } = module;
        let inner = |separator: &str| {
            let separator = if path.ends_with('.') { "" } else { separator };
            let inner = self.module_at(*importer, &(path.clone() + separator + name));
            (!inner.files.is_empty() && inner.files != *files).then_some(Definition::Module(inner))
        };
        let found = self.in_files(files, name, tried).or_else(|| {
            match self.traits(*importer).submodule_separator {
                Some(separator) => inner(separator),
                None => self.exported_in_a_record(files, name, tried),
            }
        });
        found.unwrap_or_else(|| Definition::External(external_path(path) + "." + name))
    }

    /// `module.exports = { name }`.
    fn exported_in_a_record(
        &self,
        files: &[FileId],
        name: &str,
        tried: &mut Tried,
    ) -> Option<Definition> {
        let Definition::Variable(file, term) = self.in_files(files, "default", tried)? else {
            return None;
        };
        let term = self.summary(FunctionRef::top_level(file)).entry(term, name)?;
        Some(Definition::Variable(file, term))
    }

    fn in_files(&self, files: &[FileId], name: &str, tried: &mut Tried) -> Option<Definition> {
        // What one file of a package imports, the others do not see.
        let is_own = |&file: &FileId| {
            !self.traits(file).folder_is_scope
                || self.mentions(file, name)
                    && self
                        .module(file)
                        .is_some_and(|it| it.imports.iter().all(|it| it.local != name))
        };
        files.iter().copied().filter(is_own).find_map(|file| self.in_file(file, name, tried))
    }

    fn in_file(&self, file: FileId, name: &str, tried: &mut Tried) -> Option<Definition> {
        if tried.iter().any(|it| it.0 == file && it.1 == name) {
            return None;
        }
        tried.push((file, name.into()));
        let module = self.module(file)?;
        if let Some(import) = module.imports.iter().find(|import| import.local == name) {
            return Some(self.imported(file, import, tried));
        }
        if let Some(class) = self.type_in(file, name) {
            return Some(Definition::Type(class));
        }
        if let Some(&term) = self.summary(FunctionRef::top_level(file)).variables.get(name) {
            return Some(Definition::Variable(file, term));
        }
        let globs = module.imports.iter().filter(|import| import.local.is_empty());
        let sources = globs.flat_map(|glob| self.imports.resolve(file, &glob.module));
        let mut likely = sources.filter(|&it| self.is_index(it) || self.mentions(it, name));
        likely.find_map(|source| self.in_file(source, name, tried))
    }

    fn imported(&self, importer: FileId, import: &Import, tried: &mut Tried) -> Definition {
        if let Some(file) = self.templates.imported(importer, &import.module) {
            return Definition::Template(file);
        }
        let module = self.module_at(importer, &import.module);
        let is_a_table = |found: &Definition| match *found {
            Definition::Variable(file, term) => {
                self.summary(FunctionRef::top_level(file)).is_record(term)
            }
            _ => false,
        };
        let whole = match import.member.as_deref().filter(|&member| member != "*") {
            Some("default") => self.in_files(&module.files, "default", tried),
            Some(member) => return self.in_module(&module, member, tried),
            None if self.traits(importer).has_default_export => {
                self.in_files(&module.files, "default", tried).filter(|it| !is_a_table(it))
            }
            None => None,
        };
        whole.unwrap_or(Definition::Module(module))
    }

    pub(super) fn is_index(&self, file: FileId) -> bool {
        self.traits(file).index_files.contains(&self.stem(file))
    }

    /// A file's name without its ending.
    pub fn stem(&self, file: FileId) -> &str {
        file_name(self.files.path(file)).split('.').next().unwrap_or_default()
    }
}

/// A module's name with dots between its segments, as `rules/calls.toml` writes it.
pub fn external_path(module: &str) -> Name {
    let module = module.strip_prefix("node:").unwrap_or(module);
    // Go marks a major version with a last segment that is no part of the package's name. Only
    // that of `encoding/json` changes what the calls do.
    let is_version =
        |segment: &str| segment.strip_prefix('v').is_some_and(|rest| rest.parse::<u8>().is_ok());
    let module = module
        .rsplit_once('/')
        .filter(|(rest, last)| is_version(last) && *rest != "encoding/json")
        .map_or(module, |(rest, _)| rest);
    module.replace("::", ".").replace('/', ".").into()
}
