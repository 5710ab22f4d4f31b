//! Works out from git what some edited files were before the edit.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use anyhow::ensure;

use super::git::{Change, Object};
use super::{Layer, Repository, Source};
use crate::files::decode;

/// A committed edit is looked for in this many commits.
const RECENT_COMMITS: &str = "--max-count=200";
const MAIN_BRANCHES: [&str; 5] = ["origin/HEAD", "origin/main", "origin/master", "main", "master"];

struct Undo<'a> {
    /// Files, and folders that are gone.
    edited: BTreeSet<&'a Path>,
    paths: BTreeMap<PathBuf, Option<Object>>,
}

impl Source {
    /// The disk with `edited` as they were before: at `HEAD`, or, if they are committed, at the start
    /// of the branch, or else before the last commit that changed each.
    pub fn before_edit(root: &Path, edited: &[PathBuf]) -> anyhow::Result<Self> {
        let repository = Repository::around(root)?;
        let Ok(head) = repository.commit("HEAD") else { return Ok(Self::without(edited)) };
        let mut undo =
            Undo { edited: edited.iter().map(PathBuf::as_path).collect(), paths: BTreeMap::new() };
        undo.uncommitted(&repository, &head)?;
        if undo.paths.is_empty() {
            // pre-commit sets this for `--from-ref`, and before a push.
            let pushed = std::env::var("PRE_COMMIT_FROM_REF").ok();
            let mut names = pushed.as_deref().into_iter().chain(MAIN_BRANCHES);
            if let Some(start) = names.find_map(|name| repository.merge_base(name).ok()) {
                undo.take(repository.changes("diff-tree", &[&start, &head])?);
            }
        }
        if undo.paths.is_empty() {
            let options = ["--format=%H", "--no-show-signature", "--first-parent", "-m", "--root"];
            undo.take(
                repository.changes("log", &[&options[..], &[RECENT_COMMITS, &head]].concat())?,
            );
            let is_known = undo.paths.values().any(Option::is_some) || !repository.is_shallow()?;
            ensure!(is_known, "the clone is shallow");
        }
        Ok(Layer { repository: Some(repository), paths: undo.paths, is_whole: false }.into())
    }
}

impl Undo<'_> {
    fn uncommitted(&mut self, repository: &Repository, head: &str) -> anyhow::Result<()> {
        // Git may turn line ends into CRLF as it checks a file out.
        let content = |mut bytes: Vec<u8>| {
            bytes.retain(|&byte| byte != b'\r');
            bytes
        };
        let mut added: BTreeSet<_> =
            self.edited.iter().copied().filter(|path| path.exists()).collect();
        for (path, object) in repository.tree(head)? {
            if self.is_edited(&path) {
                added.remove(path.as_path());
                let [old, new] = [repository.read(&object), decode::bytes(&path)];
                if old.map(content).ok() != new.map(content).ok() {
                    self.paths.insert(path, Some(object));
                }
            }
        }
        self.paths.extend(added.into_iter().map(|path| (path.to_path_buf(), None)));
        self.take(repository.changes("diff-index", &["--cached", head])?);
        Ok(())
    }

    /// Undoes the newest change to each edited file, and the deletions that came with it: hook
    /// managers pass on neither a deleted file nor the old name of a renamed one.
    fn take(&mut self, sets: Vec<Vec<Change>>) {
        let mut done = BTreeSet::new();
        for set in sets {
            let (ours, others): (Vec<_>, Vec<_>) = (set.into_iter())
                .filter(|change| !done.contains(&change.path))
                .partition(|change| self.is_edited(&change.path));
            if ours.is_empty() {
                continue;
            }
            let deleted = others.into_iter().filter(|it| it.is_deletion && !it.path.exists());
            for Change { path, before, .. } in ours.into_iter().chain(deleted) {
                done.insert(path.clone());
                self.paths.insert(path, before);
            }
        }
    }

    fn is_edited(&self, path: &Path) -> bool {
        path.ancestors().any(|path| self.edited.contains(path))
    }
}
