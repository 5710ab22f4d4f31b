//! The table of a project's files, read on first use.

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use super::Source;
use super::decode::{self, Encoding};
use super::directives::{self, Directive};
use super::embedded::{self, Code};
use super::walk::Listing;
use crate::base::FileId;

/// Every file that analysis may read. Nothing outside this table is ever opened.
#[derive(Default)]
pub struct Files {
    source: Source,
    root: PathBuf,
    /// The working folder.
    here: PathBuf,
    /// Sorted by path.
    entries: Vec<Entry>,
    /// Symbolic links and their targets. A link is another name, so its file is judged once.
    links: Vec<(String, String)>,
    /// A file that a fix may create. Its id follows those of the table, and no search finds it.
    unwritten: Entry,
}

#[derive(Default)]
struct Entry {
    path: String,
    content: OnceLock<Result<Content, String>>,
    line_starts: OnceLock<Box<[u32]>>,
    directives: OnceLock<Box<[Directive]>>,
}

struct Content {
    text: Arc<str>,
    encoding: Encoding,
    /// See [`Code::origins`].
    origins: Vec<(usize, Position)>,
}

/// A line and a column in characters, both from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Position {
    pub line: u32,
    pub column: u32,
}

impl Content {
    fn new(path: &str, text: Arc<str>, encoding: Encoding) -> Result<Self, String> {
        let Some(extract) = embedded::extractor(path) else {
            return Ok(Self { text, encoding, origins: Vec::new() });
        };
        let Code { text, origins } = extract(&text)?;
        Ok(Self { text: text.into(), encoding, origins })
    }
}

impl Entry {
    fn holding(path: String, content: Result<Content, String>) -> Self {
        Self { path, content: content.into(), ..Self::default() }
    }
}

impl Files {
    pub(crate) fn new(source: Source, root: PathBuf, here: PathBuf, listing: Listing) -> Self {
        let refused = listing.refused.into_iter().map(|(path, why)| Entry::holding(path, Err(why)));
        let unread = listing.files.into_iter().map(|path| Entry { path, ..Entry::default() });
        let entries = sorted(refused.chain(unread));
        Self { source, root, here, entries, links: listing.links, ..Self::default() }
    }

    /// An id for the one file outside the table: a config that is elsewhere, or not on disk yet.
    pub(crate) fn reserve(&mut self, path: &str, text: Arc<str>) -> FileId {
        self.unwritten = Entry::holding(path.to_owned(), Content::new(path, text, Encoding::Utf8));
        FileId(self.entries.len() as u32)
    }

    pub fn is_unwritten(&self, file: FileId) -> bool {
        file.0 as usize == self.entries.len()
    }

    pub fn in_memory<'a>(files: impl IntoIterator<Item = (&'a str, &'a str)>) -> Self {
        let entry = |(path, text): (&str, &str)| {
            Entry::holding(path.to_owned(), Content::new(path, text.into(), Encoding::Utf8))
        };
        Self { entries: sorted(files.into_iter().map(entry)), ..Self::default() }
    }

    pub fn source(&self) -> &Source {
        &self.source
    }

    pub fn ids(&self) -> impl ExactSizeIterator<Item = FileId> + use<> {
        (0..self.entries.len() as u32).map(FileId)
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    /// Relative to the project's root, with `/` between folders.
    pub fn path(&self, file: FileId) -> &str {
        &self.entry(file).path
    }

    /// The path for output, relative to the working folder.
    pub fn shown(&self, file: FileId) -> String {
        if self.root == self.here {
            return self.path(file).to_owned();
        }
        super::relative(&self.root.join(self.path(file)), &self.here)
    }

    pub fn find(&self, path: &str) -> Option<FileId> {
        let exact = |path: &str| {
            let index =
                self.entries.binary_search_by(|entry| entry.path.as_str().cmp(path)).ok()?;
            Some(FileId(index as u32))
        };
        let through = |(link, target): &(String, String)| {
            let rest = Path::new(path).strip_prefix(link).ok()?.to_str()?;
            exact(format!("{target}/{rest}").trim_matches('/'))
        };
        exact(path).or_else(|| self.links.iter().find_map(through))
    }

    /// The files whose path starts with `prefix`.
    pub fn under<'a>(&'a self, prefix: &'a str) -> impl Iterator<Item = FileId> + 'a {
        let first = self.entries.partition_point(|entry| entry.path.as_str() < prefix);
        self.ids().skip(first).take_while(move |&file| self.path(file).starts_with(prefix))
    }

    /// The decoded text without its byte order mark, or why it cannot be read. It is kept, so that
    /// positions stay true for the whole run. Of a notebook or a component, it is only the code.
    pub fn text(&self, file: FileId) -> Result<&Arc<str>, &str> {
        let content = self.entry(file).content.get_or_init(|| self.read(file));
        content.as_ref().map(|content| &content.text).map_err(String::as_str)
    }

    /// The text, if `wanted` says so. Only then is it kept, as most files turn out to hold no prompt.
    pub fn text_if(
        &self,
        file: FileId,
        wanted: impl FnOnce(&str) -> bool,
    ) -> Result<Option<&Arc<str>>, &str> {
        let content = &self.entry(file).content;
        if content.get().is_some() {
            return self.text(file).map(|text| wanted(text).then_some(text));
        }
        let read = self.read(file);
        if read.as_ref().is_ok_and(|content| !wanted(&content.text)) {
            return Ok(None);
        }
        content.get_or_init(|| read);
        self.text(file).map(Some)
    }

    /// The files that were needed and could not be read, each with the reason.
    pub fn failures(&self) -> impl Iterator<Item = (FileId, &str)> {
        let failure = |file| Some((file, self.entry(file).content.get()?.as_ref().err()?.as_str()));
        self.ids().filter_map(failure)
    }

    /// How a file that was read stores its text. Decoding loses nothing, so encoding its text gives
    /// the bytes that were read.
    pub fn encoding(&self, file: FileId) -> Encoding {
        self.content(file).map_or(Encoding::Utf8, |content| content.encoding)
    }

    /// Whether its text is only the code in it, and so must never be written in its place.
    pub fn is_embedded(&self, file: FileId) -> bool {
        embedded::extractor(self.path(file)).is_some()
    }

    /// Lets analysis see `text` in place of the file, which is not written.
    pub fn overlay(&mut self, file: FileId, text: impl Into<Arc<str>>) {
        let content = Content { text: text.into(), encoding: self.encoding(file), origins: vec![] };
        let entry = Entry::holding(self.path(file).to_owned(), Ok(content));
        *self.entries.get_mut(file.0 as usize).unwrap_or(&mut self.unwritten) = entry;
    }

    /// The file's `prefixlint:` comments, in order.
    pub fn directives(&self, file: FileId) -> &[Directive] {
        let parse = || directives::parse(file, self.text_or_empty(file)).into();
        self.entry(file).directives.get_or_init(parse)
    }

    pub fn position(&self, file: FileId, offset: u32) -> Position {
        let text = self.text_or_empty(file);
        let offset = text.floor_char_boundary(offset as usize);
        let starts = self.line_starts(file);
        let line = starts.partition_point(|&start| start as usize <= offset);
        let column = text[starts[line - 1] as usize..offset].chars().count() + 1;
        Position { line: line as u32, column: column as u32 }
    }

    /// The position in the file as it is saved, which in a notebook is not that in its text.
    pub fn saved_position(&self, file: FileId, offset: u32) -> Position {
        let text = self.text_or_empty(file);
        let end = text.floor_char_boundary(offset as usize);
        let origins = self.content(file).map_or(&[][..], |content| &content.origins);
        match origins[..origins.partition_point(|&(start, _)| start <= end)].last() {
            Some(&(start, Position { line, column })) => {
                Position { line, column: column + text[start..end].chars().count() as u32 }
            }
            None => self.position(file, offset),
        }
    }

    /// Where a line stands, without its line end. Lines count from 1.
    pub fn line(&self, file: FileId, line: u32) -> Option<Range<usize>> {
        let (text, starts) = (self.text_or_empty(file), self.line_starts(file));
        let start = *starts.get(line.checked_sub(1)? as usize)? as usize;
        let end = starts.get(line as usize).map_or(text.len(), |&next| next as usize);
        Some(start..start + text[start..end].trim_end_matches(['\r', '\n']).len())
    }

    /// The text of a file that a span points into, which has therefore been read.
    pub fn text_or_empty(&self, file: FileId) -> &str {
        self.text(file).map_or("", |text| text)
    }

    fn line_starts(&self, file: FileId) -> &[u32] {
        self.entry(file).line_starts.get_or_init(|| {
            let ends = memchr::memchr_iter(b'\n', self.text_or_empty(file).as_bytes());
            std::iter::once(0).chain(ends.map(|end| end as u32 + 1)).collect()
        })
    }

    fn read(&self, file: FileId) -> Result<Content, String> {
        let (text, encoding) = decode::text(self.source.read(&self.root.join(self.path(file))))?;
        Content::new(self.path(file), text, encoding)
    }

    fn content(&self, file: FileId) -> Option<&Content> {
        self.entry(file).content.get()?.as_ref().ok()
    }

    fn entry(&self, file: FileId) -> &Entry {
        self.entries.get(file.0 as usize).unwrap_or(&self.unwritten)
    }
}

fn sorted(entries: impl Iterator<Item = Entry>) -> Vec<Entry> {
    let mut entries: Vec<_> = entries.collect();
    entries.sort_by(|a, b| a.path.cmp(&b.path));
    entries.dedup_by(|a, b| a.path == b.path);
    entries
}
