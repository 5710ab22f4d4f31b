//! Rust's modules, by the customary layout of files, and the crates of a workspace.

use std::sync::OnceLock;

use super::{Folders, split};
use crate::base::FileId;
use crate::files::{Files, folders_above};

/// The names of a file that is its folder's module.
const FOLDER_MODULES: [&str; 3] = ["mod.rs", "lib.rs", "main.rs"];

pub(super) struct Crates<'a> {
    files: &'a Files,
    folders: OnceLock<Folders<'a>>,
}

impl<'a> Crates<'a> {
    pub(super) fn new(files: &'a Files) -> Self {
        Self { files, folders: OnceLock::new() }
    }

    /// A path that goes on into an inline module or an enum gives the last file on its way.
    pub(super) fn resolve(&self, from: &str, path: &str) -> Option<FileId> {
        let mut segments = path.split("::").peekable();
        let own = Self::children_folder(from);
        let mut folder = match *segments.peek()? {
            "super" => own,
            first if self.module(&format!("{own}{first}/")).is_some() => own,
            _ => match segments.next()? {
                "self" => own,
                "crate" => self.crate_root(from)?.to_owned(),
                name => {
                    let folders = self
                        .folders
                        .get_or_init(|| Folders::read(self.files, "Cargo.toml", crate_name));
                    format!("{}src/", folders.nearest(name, from)?)
                }
            },
        };
        for segment in segments {
            let next = match segment {
                "super" => folders_above(&folder).nth(1)?.to_owned(),
                _ => format!("{folder}{}/", segment.trim_start_matches("r#")),
            };
            if self.module(&next).is_none() {
                break;
            }
            folder = next;
        }
        self.module(&folder)
    }

    /// The folder that holds the modules which the file declares.
    fn children_folder(file: &str) -> String {
        let (folder, name) = split(file);
        if FOLDER_MODULES.contains(&name) || folder.ends_with("src/bin/") {
            return folder.to_owned();
        }
        format!("{}/", file.trim_end_matches(".rs"))
    }

    /// The file of the module whose children are in `folder`.
    fn module(&self, folder: &str) -> Option<FileId> {
        let beside = format!("{}.rs", folder.trim_end_matches('/'));
        let inside = FOLDER_MODULES.iter().map(|name| format!("{folder}{name}"));
        [beside].into_iter().chain(inside).find_map(|path| self.files.find(&path))
    }

    fn crate_root<'p>(&self, from: &'p str) -> Option<&'p str> {
        let is_root = |folder: &&str| {
            ["lib.rs", "main.rs"]
                .iter()
                .any(|name| self.files.find(&format!("{folder}{name}")).is_some())
        };
        folders_above(from).find(is_root)
    }
}

fn crate_name(manifest: &str) -> Option<String> {
    let manifest: toml::Table = manifest.parse().ok()?;
    let name = ["lib", "package"].iter().find_map(|table| manifest.get(*table)?.get("name"))?;
    Some(name.as_str()?.replace('-', "_"))
}
