//! Finds the project's files that an import names.

mod go;
mod python;
mod rust;
mod typescript;

use std::sync::{Mutex, PoisonError};

use rustc_hash::FxHashMap;

use crate::base::FileId;
use crate::files::{Files, folders_above};
use crate::form::{Language, Name, language_of};

pub struct Resolver<'a> {
    files: &'a Files,
    python: python::Modules<'a>,
    typescript: typescript::Packages<'a>,
    go: go::Modules<'a>,
    rust: rust::Crates<'a>,
    known: Mutex<FxHashMap<(FileId, Name), Vec<FileId>>>,
}

impl<'a> Resolver<'a> {
    /// Reads nothing until asked.
    pub fn new(files: &'a Files) -> Self {
        Self {
            files,
            python: python::Modules::new(files),
            typescript: typescript::Packages::new(files),
            go: go::Modules::new(files),
            rust: rust::Crates::new(files),
            known: Mutex::default(),
        }
    }

    /// The files of `module`, as `from` writes it. None for a package from outside the project.
    /// In Go, `.` is the package of `from` itself.
    pub fn resolve(&self, from: FileId, module: &str) -> Vec<FileId> {
        let known = || self.known.lock().unwrap_or_else(PoisonError::into_inner);
        let key = (from, Name::new(module));
        if let Some(found) = known().get(&key) {
            return found.clone();
        }
        let path = self.files.path(from);
        let found = match language_of(path) {
            Some(Language::Python) => Vec::from_iter(self.python.resolve(path, module)),
            Some(Language::TypeScript) => Vec::from_iter(self.typescript.resolve(path, module)),
            Some(Language::Go) => self.go.resolve(path, module),
            Some(Language::Rust) => Vec::from_iter(self.rust.resolve(path, module)),
            Some(Language::Template) | None => Vec::new(),
        };
        known().insert(key, found.clone());
        found
    }
}

/// A path's folder, which is empty or ends in `/`, and its last name.
fn split(path: &str) -> (&str, &str) {
    path.split_at(path.rfind('/').map_or(0, |slash| slash + 1))
}

/// The folders of a project's packages, by the name that imports use and each folder around them.
/// Examples and copies may share a name.
struct Folders<'a>(FxHashMap<String, FxHashMap<&'a str, &'a str>>);

impl<'a> Folders<'a> {
    fn read(files: &'a Files, manifest: &str, name_in: impl Fn(&str) -> Option<String>) -> Self {
        let mut folders = FxHashMap::<_, FxHashMap<_, _>>::default();
        for file in files.ids() {
            let (folder, found) = split(files.path(file));
            if found == manifest
                && let Some(name) = name_in(files.text_or_empty(file))
            {
                folders
                    .entry(name)
                    .or_default()
                    .extend(folders_above(folder).map(|it| (it, folder)));
            }
        }
        Self(folders)
    }

    /// The package that shares the most folders with `from`.
    fn nearest(&self, name: &str, from: &str) -> Option<&'a str> {
        let named = self.0.get(name)?;
        folders_above(from).find_map(|folder| named.get(folder).copied())
    }

    /// The package whose name is the longest start of `path`, and the rest of the path.
    fn containing<'p>(&self, path: &'p str, from: &str) -> Option<(&'a str, &'p str)> {
        let mut ends = [path.len()].into_iter().chain(path.rmatch_indices('/').map(|(at, _)| at));
        ends.find_map(|end| {
            Some((self.nearest(&path[..end], from)?, path[end..].trim_start_matches('/')))
        })
    }
}
