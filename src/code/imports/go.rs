//! Go's packages, found through `go.mod`.

use std::sync::OnceLock;

use super::{Folders, split};
use crate::base::FileId;
use crate::files::Files;

pub(super) struct Modules<'a> {
    files: &'a Files,
    folders: OnceLock<Folders<'a>>,
}

impl<'a> Modules<'a> {
    pub(super) fn new(files: &'a Files) -> Self {
        Self { files, folders: OnceLock::new() }
    }

    pub(super) fn resolve(&self, from: &str, package: &str) -> Vec<FileId> {
        if package == "." {
            return self.package(split(from).0);
        }
        let folders = self.folders.get_or_init(|| Folders::read(self.files, "go.mod", module_path));
        match folders.containing(package, from) {
            Some((folder, "")) => self.package(folder),
            Some((folder, rest)) => self.package(&format!("{folder}{rest}/")),
            None => Vec::new(),
        }
    }

    fn package(&self, folder: &str) -> Vec<FileId> {
        let is_member = |name: &str| {
            !name.contains('/') && name.ends_with(".go") && !name.ends_with("_test.go")
        };
        self.files
            .under(folder)
            .filter(|&file| is_member(&self.files.path(file)[folder.len()..]))
            .collect()
    }
}

fn module_path(manifest: &str) -> Option<String> {
    let line = manifest.lines().find_map(|line| line.trim_start().strip_prefix("module"))?;
    Some(line.split_whitespace().next()?.trim_matches('"').to_owned())
}
