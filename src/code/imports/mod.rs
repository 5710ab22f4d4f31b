//! Finds the project's files that an import names.

mod go;
mod python;
mod rust;
mod typescript;

use std::sync::{Mutex, PoisonError};

use rustc_hash::FxHashMap;

use crate::base::FileId;
use crate::files::Files;
use crate::form::language_of;
use crate::form::{Language, Name};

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

fn parent(folder: &str) -> Option<&str> {
    folder.strip_suffix('/').map(|path| split(path).0)
}

/// `relative` as seen from `folder`, unless it leaves the project.
fn join(folder: &str, relative: &str) -> Option<String> {
    let mut segments = Vec::new();
    for segment in folder.split('/').chain(relative.split('/')) {
        match segment {
            "" | "." => {}
            ".." => drop(segments.pop()?),
            _ => segments.push(segment),
        }
    }
    Some(segments.join("/"))
}

/// The folder and the text of each file called `name`.
fn manifests<'a>(files: &'a Files, name: &'a str) -> impl Iterator<Item = (&'a str, &'a str)> {
    files.ids().filter_map(move |file| {
        let (folder, found) = split(files.path(file));
        let text = (found == name).then(|| files.text(file).ok())??;
        Some((folder, &**text))
    })
}

/// How near two paths are, as the number of folders that they share.
fn nearness(first: &str, second: &str) -> usize {
    first.split('/').zip(second.split('/')).take_while(|(ours, theirs)| ours == theirs).count()
}

/// The folders of a project's packages, by the name that imports use. Examples and copies may
/// share a name.
#[derive(Default)]
struct Folders<'a>(FxHashMap<String, Vec<&'a str>>);

impl<'a> Folders<'a> {
    fn read(files: &'a Files, manifest: &'a str, name_in: impl Fn(&str) -> Option<String>) -> Self {
        let mut folders = Self::default();
        for (folder, text) in manifests(files, manifest) {
            if let Some(name) = name_in(text) {
                folders.0.entry(name).or_default().push(folder);
            }
        }
        folders
    }

    fn nearest(&self, name: &str, from: &str) -> Option<&'a str> {
        self.0.get(name)?.iter().copied().max_by_key(|folder| nearness(folder, from))
    }

    /// The package whose name is the longest start of `path`, and the rest of the path.
    fn containing<'p>(&self, path: &'p str, from: &str) -> Option<(&'a str, &'p str)> {
        let mut ends = [path.len()].into_iter().chain(path.rmatch_indices('/').map(|(at, _)| at));
        ends.find_map(|end| {
            Some((self.nearest(&path[..end], from)?, path[end..].trim_start_matches('/')))
        })
    }
}
