//! The table of a project's files, read on first use.

use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use super::directives::{self, Directive};
use crate::prompt::FileId;

/// Every file that analysis may read. Nothing outside this table is ever opened.
pub struct Files {
    root: PathBuf,
    /// Sorted by path.
    entries: Vec<Entry>,
}

struct Entry {
    path: String,
    text: OnceLock<Result<Arc<str>, String>>,
    directives: OnceLock<Vec<Directive>>,
}

/// A line and a column in characters, both from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Position {
    pub line: u32,
    pub column: u32,
}

impl Files {
    pub fn new(root: PathBuf, mut paths: Vec<String>) -> Self {
        paths.sort_unstable();
        paths.dedup();
        let entries = paths
            .into_iter()
            .map(|path| Entry { path, text: OnceLock::new(), directives: OnceLock::new() })
            .collect();
        Self { root, entries }
    }

    pub fn in_memory<'a>(files: impl IntoIterator<Item = (&'a str, &'a str)>) -> Self {
        let mut entries: Vec<_> = files
            .into_iter()
            .map(|(path, text)| Entry {
                path: path.to_owned(),
                text: Ok(text.into()).into(),
                directives: OnceLock::new(),
            })
            .collect();
        entries.sort_unstable_by(|a, b| a.path.cmp(&b.path));
        Self { root: PathBuf::new(), entries }
    }

    pub fn ids(&self) -> impl ExactSizeIterator<Item = FileId> + use<> {
        (0..self.entries.len() as u32).map(FileId)
    }

    /// Relative to the project's root, with `/` between folders.
    pub fn path(&self, file: FileId) -> &str {
        &self.entries[file.0 as usize].path
    }

    pub fn find(&self, path: &str) -> Option<FileId> {
        let index = self.entries.binary_search_by(|entry| entry.path.as_str().cmp(path)).ok()?;
        Some(FileId(index as u32))
    }

    /// The files whose path starts with `prefix`.
    pub fn under<'a>(&'a self, prefix: &'a str) -> impl Iterator<Item = FileId> + 'a {
        let first = self.entries.partition_point(|entry| entry.path.as_str() < prefix);
        self.ids().skip(first).take_while(move |&file| self.path(file).starts_with(prefix))
    }

    /// The decoded text without its byte order mark, or why it cannot be read. It is kept, so that
    /// positions stay true for the whole run.
    pub fn text(&self, file: FileId) -> Result<&Arc<str>, &str> {
        let entry = &self.entries[file.0 as usize];
        let read = || {
            let bytes = std::fs::read(self.root.join(&entry.path)).map_err(|e| e.to_string())?;
            Ok(encoding_rs::UTF_8.decode(&bytes).0.into())
        };
        entry.text.get_or_init(read).as_ref().map_err(String::as_str)
    }

    /// The file's `prefixlint:` comments, in order.
    pub fn directives(&self, file: FileId) -> &[Directive] {
        let parse = || directives::parse(file, self.text(file).map_or("", |text| text));
        self.entries[file.0 as usize].directives.get_or_init(parse)
    }

    pub fn position(&self, file: FileId, offset: u32) -> Position {
        let text = self.text(file).map_or("", |text| text);
        let before = &text[..text.floor_char_boundary(offset as usize)];
        let line_start = before.rfind('\n').map_or(0, |newline| newline + 1);
        Position {
            line: memchr::memchr_iter(b'\n', before.as_bytes()).count() as u32 + 1,
            column: before[line_start..].chars().count() as u32 + 1,
        }
    }
}
