//! Where files come from: the disk, a git revision, or the disk with an edit undone.
//!
//! All three use the absolute paths of the working tree, so one walk and one table serve them.

mod edit;
mod git;

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub use git::Repository;

use super::decode;
use git::{Kind, Object};

/// The default is the disk. Clones share their content.
#[derive(Clone, Default)]
pub struct Source(Option<Arc<Layer>>);

/// Paths that are not as they are on disk.
struct Layer {
    repository: Option<Repository>,
    /// `None` hides a file.
    paths: BTreeMap<PathBuf, Option<Object>>,
    /// It hides the rest of the repository too, but for submodules, which git does not store.
    is_whole: bool,
}

enum Found<'a> {
    OnDisk,
    InGit(&'a Repository, &'a Object),
    Nowhere,
}

impl Source {
    /// The files of a commit. Those outside the repository are still read from disk.
    pub fn revision(repository: Repository, name: &str) -> anyhow::Result<Self> {
        let commit = repository.commit(name)?;
        let changes = repository.changes("diff-index", &["--ignore-submodules", &commit])?;
        let changed: BTreeSet<_> = changes.iter().flatten().map(|change| &change.path).collect();
        let entry = |(path, mut object): (PathBuf, Object)| {
            object.is_checked_out = object.kind == Kind::File && !changed.contains(&path);
            (path, Some(object))
        };
        let paths = repository.tree(&commit)?.into_iter().map(entry).collect();
        Ok(Layer { repository: Some(repository), paths, is_whole: true }.into())
    }

    /// The disk without these files.
    pub fn without(files: &[PathBuf]) -> Self {
        let paths = files.iter().map(|path| (path.clone(), None)).collect();
        Layer { repository: None, paths, is_whole: false }.into()
    }

    pub fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        match self.find(path) {
            Found::OnDisk => decode::bytes(path),
            // Git answers one read at a time. A sparse checkout leaves files out, though.
            Found::InGit(_, object) if object.is_checked_out && path.is_file() => {
                decode::bytes(path)
            }
            Found::InGit(repository, object) => repository.read(object),
            Found::Nowhere => Err(io::ErrorKind::NotFound.into()),
        }
    }

    /// The text of a file that the user named, and which may be anything.
    pub fn text(&self, path: &Path) -> Result<Arc<str>, String> {
        // Opening a pipe would wait for a writer.
        if self.is_on_disk(path) && path.exists() && !path.is_file() {
            return Err(decode::NOT_REGULAR.to_owned());
        }
        Ok(decode::text(self.read(path))?.0)
    }

    pub fn is_file(&self, path: &Path) -> bool {
        match self.find(path) {
            Found::OnDisk => path.is_file(),
            Found::InGit(..) => true,
            Found::Nowhere => false,
        }
    }

    pub fn is_folder(&self, path: &Path) -> bool {
        self.stored_under(path).any(|(file, _)| file != path)
            || self.is_on_disk(path) && path.is_dir()
    }

    pub fn is_disk(&self) -> bool {
        self.0.is_none()
    }

    pub(super) fn is_on_disk(&self, path: &Path) -> bool {
        matches!(self.find(path), Found::OnDisk)
    }

    /// The files in and below `folder` that git supplies, each with whether it is a link.
    pub(super) fn stored_under<'a>(
        &'a self,
        folder: &'a Path,
    ) -> impl Iterator<Item = (&'a Path, bool)> {
        let after = self.0.iter().flat_map(move |layer| layer.paths.range(folder.to_owned()..));
        after.take_while(move |(path, _)| path.starts_with(folder)).filter_map(|(path, object)| {
            let kind = object.as_ref()?.kind;
            (kind != Kind::Submodule).then_some((path.as_path(), kind == Kind::Link))
        })
    }

    fn find(&self, path: &Path) -> Found<'_> {
        let Some(layer) = &self.0 else { return Found::OnDisk };
        let is_submodule = |folder: &Path| {
            matches!(layer.paths.get(folder), Some(Some(Object { kind: Kind::Submodule, .. })))
        };
        match (layer.paths.get(path), &layer.repository) {
            _ if layer.is_whole && path.ancestors().any(is_submodule) => Found::OnDisk,
            (Some(Some(object)), Some(repository)) => Found::InGit(repository, object),
            (Some(_), _) => Found::Nowhere,
            (None, Some(it)) if layer.is_whole && path.starts_with(&it.top) => Found::Nowhere,
            (None, _) => Found::OnDisk,
        }
    }
}

impl From<Layer> for Source {
    fn from(layer: Layer) -> Self {
        Self(Some(Arc::new(layer)))
    }
}
