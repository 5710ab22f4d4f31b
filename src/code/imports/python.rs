//! Python's modules. The search path is set at run time, so it is inferred from the layout.

use std::cmp::Reverse;
use std::sync::OnceLock;

use rustc_hash::FxHashMap;

use super::{nearness, parent, split};
use crate::base::FileId;
use crate::files::Files;

pub(super) struct Modules<'a> {
    files: &'a Files,
    /// Each module's path without `.py` or `/__init__.py`, by its last name.
    by_name: OnceLock<FxHashMap<&'a str, Vec<(&'a str, FileId)>>>,
}

impl<'a> Modules<'a> {
    pub(super) fn new(files: &'a Files) -> Self {
        Self { files, by_name: OnceLock::new() }
    }

    pub(super) fn resolve(&self, from: &str, module: &str) -> Option<FileId> {
        let name = module.trim_start_matches('.');
        let path = name.replace('.', "/");
        let Some(levels_up) = (module.len() - name.len()).checked_sub(1) else {
            return self.absolute(from, &path);
        };
        let folder = (0..levels_up).try_fold(split(from).0, |folder, _| parent(folder))?;
        let package = if path.is_empty() { String::new() } else { format!("{path}/") };
        let find = |path: String| self.files.find(&path);
        find(format!("{folder}{package}__init__.py")).or_else(|| find(format!("{folder}{path}.py")))
    }

    /// The nearest module whose path ends in `path`, below a folder that can be on the search path.
    fn absolute(&self, from: &str, path: &str) -> Option<FileId> {
        let candidates = self.by_name.get_or_init(|| self.index()).get(split(path).1)?;
        let reachable = candidates.iter().filter(|&&(full, file)| {
            let root =
                full.strip_suffix(path).filter(|root| root.is_empty() || root.ends_with('/'));
            self.files.path(file) != from
                && root.is_some_and(|root| self.is_root(root, from, path, file))
        });
        reachable
            .max_by_key(|(full, _)| (nearness(full, from), Reverse(full.len())))
            .map(|&(_, file)| file)
    }

    /// A lone name such as `json` is taken for a file only beside or above the importer, and never
    /// for a module inside a package.
    fn is_root(&self, root: &str, from: &str, path: &str, file: FileId) -> bool {
        let is_package = self.files.find(&format!("{root}__init__.py")).is_some();
        let is_source_folder = root.is_empty() || root.ends_with("src/");
        if path.contains('/') {
            return !is_package || is_source_folder || from.starts_with(root);
        }
        let is_top_package = self.files.path(file).ends_with("/__init__.py");
        is_source_folder || (!is_package && (is_top_package || from.starts_with(root)))
    }

    fn index(&self) -> FxHashMap<&'a str, Vec<(&'a str, FileId)>> {
        let mut by_name = FxHashMap::<_, Vec<_>>::default();
        for file in self.files.ids() {
            if let Some(stem) = self.files.path(file).strip_suffix(".py") {
                let module = stem.strip_suffix("/__init__").unwrap_or(stem);
                by_name.entry(split(module).1).or_default().push((module, file));
            }
        }
        by_name
    }
}
