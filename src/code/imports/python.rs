//! Python's modules. The search path is set at run time, so it is inferred from the layout.

use std::sync::OnceLock;

use rustc_hash::FxHashMap;

use crate::base::FileId;
use crate::files::{Files, folders_above};

pub(super) struct Modules<'a> {
    files: &'a Files,
    /// By each name that an import could give them: `a/b/c.py` is under `c`, `b/c` and `a/b/c`.
    by_name: OnceLock<FxHashMap<&'a str, Namesakes<'a>>>,
}

/// The modules that one import may mean, such as `app.prompts` in each of many services.
#[derive(Default)]
struct Namesakes<'a> {
    /// Each with the folder that would have to be on the search path.
    all: Vec<(&'a str, FileId)>,
    /// For each folder, those in and below it that its files can import, the shallowest first.
    by_folder: OnceLock<FxHashMap<&'a str, Vec<FileId>>>,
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
        let folder = folders_above(from).nth(levels_up)?;
        let package = if path.is_empty() { String::new() } else { format!("{path}/") };
        let find = |path: String| self.files.find(&path);
        find(format!("{folder}{package}__init__.py")).or_else(|| find(format!("{folder}{path}.py")))
    }

    /// The nearest module whose path ends in `path`, below a folder that can be on the search path.
    fn absolute(&self, from: &str, path: &str) -> Option<FileId> {
        let namesakes = self.by_name.get_or_init(|| self.index()).get(path)?;
        let by_folder = namesakes.by_folder.get_or_init(|| self.by_folder(path, &namesakes.all));
        let nearest_first = folders_above(from).filter_map(|folder| by_folder.get(folder));
        nearest_first.flatten().copied().find(|&file| self.files.path(file) != from)
    }

    fn by_folder(&self, path: &str, all: &[(&str, FileId)]) -> FxHashMap<&'a str, Vec<FileId>> {
        let mut all = Vec::from_iter(all.iter().rev());
        all.sort_by_key(|(root, _)| root.len());
        let mut by_folder = FxHashMap::<_, Vec<_>>::default();
        for &(root, file) in all {
            let Some(scope) = self.scope(root, path, file) else { continue };
            let folders = folders_above(self.files.path(file));
            for folder in folders.take_while(|folder| folder.starts_with(scope)) {
                by_folder.entry(folder).or_default().push(file);
            }
        }
        by_folder
    }

    /// The folder whose files can import `path` from `root`. A lone name such as `json` is taken
    /// for a file only beside or above the importer, and never for a module inside a package.
    fn scope<'r>(&self, root: &'r str, path: &str, file: FileId) -> Option<&'r str> {
        let is_package = self.files.find(&format!("{root}__init__.py")).is_some();
        let is_source_folder = root.is_empty() || root.ends_with("src/");
        let is_lone = !path.contains('/');
        let names_a_package = !is_lone || self.files.path(file).ends_with("/__init__.py");
        if is_source_folder || !is_package && names_a_package {
            return Some("");
        }
        (!is_lone || !is_package).then_some(root)
    }

    fn index(&self) -> FxHashMap<&'a str, Namesakes<'a>> {
        let mut by_name = FxHashMap::<_, Namesakes>::default();
        for file in self.files.ids() {
            let Some(stem) = self.files.path(file).strip_suffix(".py") else { continue };
            let module = stem.strip_suffix("/__init__").unwrap_or(stem);
            for root in folders_above(module) {
                by_name.entry(&module[root.len()..]).or_default().all.push((root, file));
            }
        }
        by_name
    }
}
