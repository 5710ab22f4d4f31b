//! Lists a project's files, without opening any or leaving the project.

mod stored;

use std::path::{Path, PathBuf};
use std::sync::mpsc;

use ignore::{DirEntry, WalkBuilder, WalkState};

use super::decode::NOT_REGULAR;
use super::{Source, kinds, relative};
use crate::base::Globs;

/// A walk of fewer entries is over before threads would have started and agreed to stop.
const FEW_ENTRIES: usize = 200;
const OUTSIDE: &str = "it is a link to a place outside the project";

/// Paths relative to the project's root, in any order.
#[derive(Default)]
pub struct Listing {
    pub files: Vec<String>,
    /// What is known to be unreadable, with the reason.
    pub refused: Vec<(String, String)>,
    /// Symbolic links that stay in the project, with their targets.
    pub links: Vec<(String, String)>,
}

enum Found {
    File(String),
    Refused(String, String),
    Link(String, String),
}

impl Listing {
    pub fn retain(&mut self, mut keeps: impl FnMut(&str) -> bool) {
        self.files.retain(|path| keeps(path));
        self.refused.retain(|(path, _)| keeps(path));
        self.links.retain(|(path, _)| keeps(path));
    }

    fn extend(&mut self, all: impl IntoIterator<Item = Found>) {
        for found in all {
            match found {
                Found::File(path) => self.files.push(path),
                Found::Refused(path, reason) => self.refused.push((path, reason)),
                Found::Link(path, target) => self.links.push((path, target)),
            }
        }
    }
}

pub struct Walker {
    pub source: Source,
    pub root: PathBuf,
    pub exclude: Globs,
}

impl Walker {
    /// Adds the project's files, down to `depth` folders.
    pub fn list(&self, depth: Option<usize>, listing: &mut Listing) {
        self.run(self.builder(&self.root).max_depth(depth), &self.root, listing);
        if !self.source.is_disk() {
            self.restate(depth, listing);
        }
    }

    /// Adds a folder that was asked for by name, though a walk from the root passes it by.
    pub fn list_named(&self, folder: &Path, listing: &mut Listing) {
        let mut builder = self.builder(folder);
        self.run(builder.parents(false).git_global(false), folder, listing);
    }

    /// Whether a walk would meet no more than `limit` entries.
    pub fn is_within(&self, limit: usize) -> bool {
        self.builder(&self.root).build().nth(limit).is_none()
    }

    fn builder(&self, start: &Path) -> WalkBuilder {
        let in_git = self.root.ancestors().any(|folder| folder.join(".git").exists());
        let (source, root, exclude) =
            (self.source.clone(), self.root.clone(), self.exclude.clone());
        let mut builder = WalkBuilder::new(start);
        builder.hidden(false).ignore(false).require_git(in_git).parents(in_git);
        builder.current_dir(start).threads(rayon::current_num_threads());
        builder.filter_entry(move |entry| {
            let is_folder = entry.file_type().is_some_and(|kind| kind.is_dir());
            let is_excluded = || exclude.matches(&relative(entry.path(), &root));
            !(is_folder && kinds::is_foreign_folder(entry.path(), &source)
                || !exclude.is_empty() && is_excluded())
        });
        builder
    }

    fn run(&self, builder: &WalkBuilder, start: &Path, listing: &mut Listing) {
        let depth = start.components().count() - self.root.components().count();
        let sort_out = |entry| match entry {
            Ok(entry) => self.sort_out(&entry, depth),
            Err(error) => self.refusal(&error),
        };
        let first: Vec<_> = builder.build().take(FEW_ENTRIES).collect();
        let all = if first.len() < FEW_ENTRIES {
            first.into_iter().filter_map(sort_out).collect()
        } else {
            in_parallel(builder, sort_out)
        };
        listing.extend(all);
        listing.links.sort_unstable();
    }

    /// The first `depth` folders of the path were named, so they do not make it a test.
    fn sort_out(&self, entry: &DirEntry, depth: usize) -> Option<Found> {
        let kind = entry.file_type().filter(|kind| !kind.is_dir())?;
        let path = relative(entry.path(), &self.root);
        let below_start = path.splitn(depth + 1, '/').last()?;
        if !kinds::is_readable(&path) || kinds::is_test_source(below_start) {
            return None;
        }
        if kind.is_symlink() {
            return self.follow(entry.path(), path);
        }
        // Sockets and pipes are common among a project's run-time files, and seldom have a suffix.
        let refused = || entry.path().extension().map(|_| NOT_REGULAR.to_owned());
        Some(if kind.is_file() { Found::File(path) } else { Found::Refused(path, refused()?) })
    }

    fn follow(&self, link: &Path, path: String) -> Option<Found> {
        let reason = match link.canonicalize() {
            Ok(target) if target.starts_with(&self.root) => {
                return Some(Found::Link(path, relative(&target, &self.root)));
            }
            Ok(_) => OUTSIDE.to_owned(),
            Err(error) => format!("it is a broken link: {error}"),
        };
        link.extension().map(|_| Found::Refused(path, reason))
    }

    fn refusal(&self, error: &ignore::Error) -> Option<Found> {
        match error {
            ignore::Error::WithDepth { err, .. } => self.refusal(err),
            ignore::Error::WithPath { path, err } if path.starts_with(&self.root) => {
                Some(Found::Refused(relative(path, &self.root), err.io_error()?.kind().to_string()))
            }
            _ => None,
        }
    }
}

fn in_parallel(
    builder: &WalkBuilder,
    sort_out: impl Fn(Result<DirEntry, ignore::Error>) -> Option<Found> + Sync,
) -> Vec<Found> {
    let (sender, receiver) = mpsc::channel();
    builder.build_parallel().run(|| {
        Box::new(|entry| match sort_out(entry).map(|found| sender.send(found)) {
            Some(Err(_)) => WalkState::Quit,
            _ => WalkState::Continue,
        })
    });
    receiver.try_iter().collect()
}
