//! The rules of a walk, applied to the paths that git supplies in place of the disk.

use std::path::{Component, Path, PathBuf};

use ignore::gitignore::{Gitignore, GitignoreBuilder};
use rustc_hash::FxHashMap;

use super::{Found, Listing, OUTSIDE, Walker};
use crate::files::{kinds, relative};

impl Walker {
    /// Turns a listing of the disk into one of the source.
    pub(super) fn restate(&self, depth: Option<usize>, listing: &mut Listing) {
        let mut ignores = Ignores { walker: self, by_folder: FxHashMap::default() };
        listing.retain(|path| {
            let path = self.root.join(path);
            self.source.is_on_disk(&path) && !ignores.cover(&path)
        });
        for (file, is_link) in self.source.stored_under(&self.root) {
            let path = relative(file, &self.root);
            let mut folders = file.ancestors().skip(1).take_while(|&folder| folder != self.root);
            let is_left_out = depth.is_some_and(|depth| path.matches('/').count() >= depth)
                || !kinds::is_readable(&path)
                || kinds::is_test_source(&path)
                || self.exclude.matches(&path)
                || folders.any(|folder| kinds::is_foreign_folder(folder, &self.source))
                || ignores.cover(file);
            if !is_left_out {
                listing.extend(if is_link {
                    self.link(file, path)
                } else {
                    Some(Found::File(path))
                });
            }
        }
    }

    fn link(&self, link: &Path, path: String) -> Option<Found> {
        let written = String::from_utf8(self.source.read(link).ok()?).ok()?;
        let mut target = PathBuf::new();
        for component in link.with_file_name(written).components() {
            match component {
                Component::ParentDir => _ = target.pop(),
                _ => target.push(component),
            }
        }
        match target.starts_with(&self.root) {
            true => Some(Found::Link(path, relative(&target, &self.root))),
            false => link.extension().map(|_| Found::Refused(path, OUTSIDE.to_owned())),
        }
    }
}

/// The source's own `.gitignore` files, which may differ from those on disk.
struct Ignores<'w> {
    walker: &'w Walker,
    /// A folder's rules, and whether it is the top of a repository.
    by_folder: FxHashMap<PathBuf, (Option<Gitignore>, bool)>,
}

impl Ignores<'_> {
    fn cover(&mut self, file: &Path) -> bool {
        let source = &self.walker.source;
        let read = |folder: &PathBuf| {
            let text = String::from_utf8(source.read(&folder.join(".gitignore")).ok()?).ok()?;
            let mut builder = GitignoreBuilder::new(folder);
            // Git too passes over a line that is no pattern.
            text.lines().for_each(|line| _ = builder.add_line(None, line));
            builder.build().ok()
        };
        for folder in file.ancestors().skip(1) {
            let look = |folder: &PathBuf| (read(folder), folder.join(".git").exists());
            let (rules, is_top) = self.by_folder.entry(folder.to_owned()).or_insert_with_key(look);
            let verdict =
                rules.as_ref().map(|rules| rules.matched_path_or_any_parents(file, false));
            if let Some(verdict) = verdict.filter(|verdict| !verdict.is_none()) {
                return verdict.is_ignore();
            }
            if *is_top {
                break;
            }
        }
        false
    }
}
