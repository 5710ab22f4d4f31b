//! TypeScript's modules: relative paths, the `paths` of a tsconfig, and workspace packages.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use oxc_resolver::{
    FileMetadata, FileSystem, ResolveError, ResolveOptions, ResolverGeneric, TsconfigDiscovery,
};
use serde_json::Value;

use super::{Folders, split};
use crate::base::FileId;
use crate::files::{Files, Source, folders_above, join};

/// Sources come before what is compiled from them.
const EXTENSIONS: [&str; 8] = [".ts", ".tsx", ".mts", ".cts", ".js", ".jsx", ".mjs", ".cjs"];
const OUTPUT_FOLDERS: [&str; 6] = ["dist", "build", "lib", "out", "esm", "cjs"];

pub(super) struct Packages<'a> {
    root: &'a Path,
    files: &'a Files,
    folders: OnceLock<Folders<'a>>,
    configured: OnceLock<ResolverGeneric<Source>>,
}

impl<'a> Packages<'a> {
    pub(super) fn new(files: &'a Files) -> Self {
        let root = files.root();
        Self { root, files, folders: OnceLock::new(), configured: OnceLock::new() }
    }

    pub(super) fn resolve(&self, from: &str, module: &str) -> Option<FileId> {
        // A bundler's query, as in `./prompt.md?raw`, names no other file.
        let module = module.split('?').next()?;
        if module.starts_with('.') {
            return self.file(split(from).0, module);
        }
        self.through_config(from, module)
            .or_else(|| self.in_workspace(from, module))
            .or_else(|| self.by_customary_alias(from, module))
    }

    fn file(&self, folder: &str, relative: &str) -> Option<FileId> {
        let path = join(folder, relative)?;
        let stem = EXTENSIONS[4..].iter().find_map(|it| path.strip_suffix(it)).unwrap_or(&path);
        let index = join(&path, "index")?;
        let with_extension =
            |stem: &str| EXTENSIONS.iter().find_map(|it| self.files.find(&format!("{stem}{it}")));
        with_extension(stem).or_else(|| self.files.find(&path)).or_else(|| with_extension(&index))
    }

    fn through_config(&self, from: &str, module: &str) -> Option<FileId> {
        if !self.root.is_absolute() {
            return None;
        }
        let resolver = self.configured.get_or_init(|| {
            let extensions: Vec<_> = EXTENSIONS.map(String::from).into();
            ResolverGeneric::new_with_file_system(
                self.files.source().clone(),
                ResolveOptions {
                    tsconfig: Some(TsconfigDiscovery::Auto),
                    extension_alias: vec![(".js".to_owned(), extensions.clone())],
                    extensions,
                    condition_names: vec!["import".to_owned()],
                    modules: Vec::new(),
                    symlinks: false,
                    ..ResolveOptions::default()
                },
            )
        });
        let found = resolver.resolve_file(self.root.join(from), module).ok()?;
        self.files.find(&found.path().strip_prefix(self.root).ok()?.to_str()?.replace('\\', "/"))
    }

    fn in_workspace(&self, from: &str, module: &str) -> Option<FileId> {
        let name_in = |text: &str| {
            Some(serde_json::from_str::<Value>(text).ok()?["name"].as_str()?.to_owned())
        };
        let folders =
            self.folders.get_or_init(|| Folders::read(self.files, "package.json", name_in));
        let (folder, rest) = folders.containing(module, from)?;
        let manifest = self.files.text(self.files.find(&format!("{folder}package.json"))?).ok()?;
        let mut entries = entry_points(&serde_json::from_str(manifest).ok()?, rest);
        entries.push(rest.to_owned());
        entries.iter().find_map(|entry| self.source_of(folder, entry))
    }

    /// An entry point names built output, which is not checked in, or else the source itself.
    fn source_of(&self, folder: &str, entry: &str) -> Option<FileId> {
        let segments = entry.split('/').skip_while(|it| *it == "." || OUTPUT_FOLDERS.contains(it));
        let source = segments.collect::<Vec<_>>().join("/");
        let source = source.trim_end_matches(".d.ts");
        self.file(&format!("{folder}src/"), source)
            .or_else(|| self.file(folder, source))
            .or_else(|| self.file(folder, entry))
    }

    /// `@/` and `~/` mean the package's source folder. This serves where the alias is set in a
    /// bundler's config, or the tsconfig extends a package that is not installed.
    fn by_customary_alias(&self, from: &str, module: &str) -> Option<FileId> {
        let rest = module.strip_prefix("@/").or_else(|| module.strip_prefix("~/"))?;
        let package = folders_above(from)
            .find(|it| it.is_empty() || self.files.find(&format!("{it}package.json")).is_some())?;
        ["src/", "", "app/"]
            .iter()
            .find_map(|source| self.file(&format!("{package}{source}"), rest))
    }
}

/// A tsconfig is read from where the code is, which may be a git revision. Links are followed unseen.
impl FileSystem for Source {
    fn new() -> Self {
        Self::default()
    }

    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        Self::read(self, path)
    }

    fn read_to_string(&self, path: &Path) -> io::Result<String> {
        self.text(path).map(|text| text.to_string()).map_err(io::Error::other)
    }

    fn metadata(&self, path: &Path) -> io::Result<FileMetadata> {
        let is_file = self.is_file(path);
        let exists = is_file || self.is_folder(path);
        exists
            .then(|| FileMetadata::new(is_file, !is_file, false))
            .ok_or(io::ErrorKind::NotFound.into())
    }

    fn symlink_metadata(&self, path: &Path) -> io::Result<FileMetadata> {
        self.metadata(path)
    }

    fn read_link(&self, _: &Path) -> Result<PathBuf, ResolveError> {
        Err(io::Error::from(io::ErrorKind::InvalidInput).into())
    }

    fn canonicalize(&self, path: &Path) -> io::Result<PathBuf> {
        Ok(path.to_owned())
    }
}

/// The paths that a `package.json` gives for the package itself, or for `subpath` of it.
fn entry_points(manifest: &Value, subpath: &str) -> Vec<String> {
    let mut found = Vec::new();
    let wanted = if subpath.is_empty() { ".".to_owned() } else { format!("./{subpath}") };
    for (pattern, target) in manifest["exports"].as_object().into_iter().flatten() {
        let matched = match pattern.split_once('*') {
            Some((start, end)) => {
                wanted.strip_prefix(start).and_then(|rest| rest.strip_suffix(end))
            }
            None => (*pattern == wanted || (subpath.is_empty() && !pattern.starts_with('.')))
                .then_some(""),
        };
        matched.inspect(|matched| add_targets(target, matched, &mut found));
    }
    if subpath.is_empty() {
        let fields = ["exports", "source", "module", "main"].iter();
        found.extend(fields.filter_map(|field| manifest[field].as_str().map(String::from)));
    }
    found
}

fn add_targets(target: &Value, matched: &str, found: &mut Vec<String>) {
    match target {
        Value::String(path) => found.push(path.replace('*', matched)),
        Value::Object(conditions) => {
            conditions.values().for_each(|it| add_targets(it, matched, found))
        }
        _ => {}
    }
}
