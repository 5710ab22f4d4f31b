//! Finds where records begin and end in a stream, without holding more of it than one record.

use std::io::{self, ErrorKind, Read};
use std::ops::Range;

use super::Flaw;

const CHUNK_BYTES: usize = 1 << 19;
/// Twice the largest request that Anthropic takes.
const LARGEST_RECORD: usize = 64 << 20;
/// The lists in which exports wrap their records, each with the depth of its key.
const LISTS: [(&str, usize); 7] = [
    ("\"runs\"", 1),
    ("\"requests\"", 1),
    ("\"data\"", 1),
    ("\"observations\"", 1),
    ("\"entries\"", 2),
    ("\"spans\"", 5),
    ("\"logRecords\"", 5),
];
/// How exports begin that may put a wrapped list on each line.
const WRAPPERS: [&str; 7] = [
    "runs\"",
    "log\"",
    "requests\"",
    "data\"",
    "resourceSpans\"",
    "resourceLogs\"",
    "observations\"",
];

/// Whole records of one source.
pub struct Chunk {
    pub source: usize,
    /// How many records of the logs come before these.
    pub preceded_by: usize,
    bytes: Vec<u8>,
    frames: Vec<Frame>,
}

struct Frame {
    line: u64,
    range: Result<Range<usize>, Flaw>,
}

impl Chunk {
    /// Each record with the line on which it starts.
    pub fn records(&self) -> impl Iterator<Item = (u64, Result<&[u8], Flaw>)> {
        self.frames.iter().map(|it| (it.line, it.range.clone().map(|range| &self.bytes[range])))
    }
}

pub(super) fn split(
    mut reader: impl Read,
    source: usize,
    send: &mut dyn FnMut(Chunk) -> bool,
) -> io::Result<()> {
    let mut bytes = Vec::new();
    let mut scanner = Scanner { line: 1, ..Scanner::default() };
    let mut by_lines = None;
    loop {
        let scanned = bytes.len();
        bytes.reserve(CHUNK_BYTES);
        let (ended, broken) = match reader.by_ref().take(CHUNK_BYTES as u64).read_to_end(&mut bytes)
        {
            Ok(count) => (count < CHUNK_BYTES, false),
            // A compressed file that is still being written, or was copied in part.
            Err(error) if error.kind() == ErrorKind::UnexpectedEof => (true, true),
            Err(error) => return Err(error),
        };
        if *by_lines.get_or_insert_with(|| is_json_lines(&bytes)) {
            scanner.scan_lines(&bytes, scanned);
        } else {
            scanner.scan_json(&bytes, scanned);
        }
        if ended {
            scanner.finish(&bytes, broken);
        }
        let rest = scanner.carry_over(&mut bytes);
        let full = std::mem::replace(&mut bytes, rest);
        let frames = std::mem::take(&mut scanner.frames);
        let taken =
            frames.is_empty() || send(Chunk { source, preceded_by: 0, bytes: full, frames });
        if ended || !taken {
            return Ok(());
        }
    }
}

/// Whether each line holds one record. The first lines may be cut or be a heading, and a logger's
/// own words may stand around each record.
fn is_json_lines(head: &[u8]) -> bool {
    let lines = head.split_inclusive(|&byte| byte == b'\n').map(<[u8]>::trim_ascii_end);
    let wraps = |keys: &[u8]| WRAPPERS.iter().any(|key| keys.starts_with(key.as_bytes()));
    let first = lines.clone().find(|line| !line.is_empty()).unwrap_or_default();
    let is_document = matches!(first, b"{" | b"[" | [b'[', b'{', ..])
        || first.strip_prefix(b"{\"").is_some_and(wraps);
    let is_record = |line: &[u8]| {
        let is_indented = line.first().is_some_and(u8::is_ascii_whitespace);
        !is_indented && line.contains(&b'}') && memchr::memmem::find(line, b"{\"").is_some()
    };
    !is_document && lines.clone().any(is_record)
}

#[derive(Default)]
struct Scanner {
    frames: Vec<Frame>,
    line: u64,
    /// The record that has begun.
    open: Option<Open>,
    depth: usize,
    in_string: bool,
    escaped: bool,
    /// The depth of the items of the wrapped list that is being read.
    list_depth: Option<usize>,
}

struct Open {
    start: usize,
    line: u64,
    too_large: bool,
}

impl Scanner {
    fn scan_lines(&mut self, bytes: &[u8], scanned: usize) {
        let mut from = scanned;
        for end in memchr::memchr_iter(b'\n', &bytes[scanned..]).map(|end| scanned + end) {
            self.begin(from);
            self.close(bytes, end);
            self.line += 1;
            from = end + 1;
        }
        self.begin(from);
    }

    /// Follows brackets through documents of any layout, and enters the lists that wrap records.
    fn scan_json(&mut self, bytes: &[u8], mut at: usize) {
        while at < bytes.len() {
            if self.in_string && !self.escaped {
                let Some(skip) = memchr::memchr3(b'"', b'\\', b'\n', &bytes[at..]) else { return };
                at += skip;
            }
            let escaped = std::mem::take(&mut self.escaped);
            match bytes[at] {
                b'\n' => self.end_line(bytes, at),
                _ if escaped => {}
                b'\\' => self.escaped = self.in_string,
                b'"' if self.depth > 0 => self.in_string = !self.in_string,
                b'{' | b'[' => self.enter(bytes, at),
                b'}' | b']' if self.depth > 0 => self.leave(bytes, at),
                b',' => {}
                byte if self.depth == 0 && !byte.is_ascii_whitespace() => self.begin(at),
                _ => {}
            }
            at += 1;
        }
    }

    /// No string holds a line end, and no text stands outside brackets: either is a broken record.
    fn end_line(&mut self, bytes: &[u8], at: usize) {
        if self.in_string || self.depth == 0 {
            self.close(bytes, at);
            self.in_string = false;
            self.depth = 0;
            self.list_depth = None;
        }
        self.line += 1;
    }

    fn enter(&mut self, bytes: &[u8], at: usize) {
        // Where each record has its own line, one that opens on the next line ends one that was cut.
        let follows_cut = |open: &Open| {
            open.line + 1 == self.line
                && bytes[open.start..at].ends_with(b"\n")
                && at > open.start + 3
        };
        if bytes[at] == b'{'
            && self.list_depth.is_none()
            && self.open.as_ref().is_some_and(follows_cut)
        {
            self.close(bytes, at);
            self.depth = 0;
        }
        let between_items = self.depth == self.list_depth.unwrap_or(0);
        if bytes[at] == b'{' && between_items {
            self.begin(at);
        } else if bytes[at] == b'[' && self.list_depth.is_none() && self.wraps(&bytes[..at]) {
            self.open = None;
            self.list_depth = Some(self.depth + 1);
        }
        self.depth += 1;
    }

    fn wraps(&self, before: &[u8]) -> bool {
        let key = before.trim_ascii_end().strip_suffix(b":").unwrap_or_default().trim_ascii_end();
        let is_list =
            |&(name, depth): &(&str, usize)| depth == self.depth && key.ends_with(name.as_bytes());
        (self.depth == 0 && self.open.is_none()) || LISTS.iter().any(is_list)
    }

    fn leave(&mut self, bytes: &[u8], at: usize) {
        self.depth -= 1;
        self.list_depth.take_if(|depth| self.depth < *depth);
        if self.depth == self.list_depth.unwrap_or(0) {
            self.close(bytes, at + 1);
        }
    }

    fn begin(&mut self, start: usize) {
        self.open.get_or_insert(Open { start, line: self.line, too_large: false });
    }

    fn close(&mut self, bytes: &[u8], end: usize) {
        let Some(Open { start, line, too_large }) = self.open.take() else { return };
        if too_large {
            self.frames.push(Frame { line, range: Err(Flaw::TooLarge) });
        } else if !bytes[start..end].trim_ascii().is_empty() {
            self.frames.push(Frame { line, range: Ok(start..end) });
        }
    }

    fn finish(&mut self, bytes: &[u8], broken: bool) {
        let whole = self.frames.len();
        self.close(bytes, bytes.len());
        if (broken || self.depth > 0) && self.frames.len() == whole {
            self.frames.push(Frame { line: self.line, range: Err(Flaw::CutShort) });
        }
    }

    /// The bytes that the next chunk starts with: the open record, or enough to hold a list's key.
    fn carry_over(&mut self, bytes: &mut Vec<u8>) -> Vec<u8> {
        let key_start = bytes.len().saturating_sub(64);
        let Some(open) = &mut self.open else { return bytes[key_start..].to_vec() };
        let start = std::mem::take(&mut open.start);
        open.too_large |= bytes.len() - start > LARGEST_RECORD;
        match (open.too_large, start) {
            (true, _) => Vec::new(),
            (false, 0) if self.frames.is_empty() => std::mem::take(bytes),
            (false, _) => bytes[start..].to_vec(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn records(text: &str) -> Vec<(u64, String)> {
        let mut found = Vec::new();
        let mut keep = |chunk: Chunk| {
            let show = |record: Result<&[u8], Flaw>| match record {
                Ok(bytes) => String::from_utf8_lossy(bytes).trim().to_owned(),
                Err(flaw) => format!("{flaw:?}"),
            };
            found.extend(chunk.records().map(|(line, record)| (line, show(record))));
            true
        };
        split(text.as_bytes(), 0, &mut keep).unwrap();
        found
    }

    fn texts(text: &str) -> Vec<String> {
        records(text).into_iter().map(|(_, text)| text).collect()
    }

    #[test]
    fn lines_survive_a_cut_start_blank_lines_and_a_missing_line_end() {
        let found = records("x\"]}\r\n\r\n{\"a\":1}\r\n{\"a\":2}");
        let expected = [(1, "x\"]}"), (3, "{\"a\":1}"), (4, "{\"a\":2}")];
        assert_eq!(found, expected.map(|(line, text)| (line, text.to_owned())));
    }

    #[test]
    fn wrapped_lists_give_their_items() {
        let items = [r#"{"a":"]}\"["}"#, r#"{"data":[{}]}"#];
        let list = items.join(",\n");
        for document in [
            format!("[{list}]"),
            format!("{{\"requests\": [{list}]}}"),
            format!("{{\n\"log\": {{\"pages\": [{{}}], \"entries\" :\n[{list}], \"x\": {{}}}}}}"),
            format!(
                r#"{{"resourceSpans":[{{"scopeSpans":[{{"spans":[]}},{{"spans":[{list}]}}]}}]}}"#
            ),
        ] {
            assert_eq!(texts(&document), items, "{document}");
        }
    }

    #[test]
    fn records_may_straddle_chunks() {
        let record = format!("{{\"a\":\"{}\"}}", "\\\"x".repeat(CHUNK_BYTES / 7));
        let all = vec![record; 9];
        assert_eq!(texts(&all.join("\n")), all);
        assert_eq!(texts(&format!("[{}]", all.join(","))), all);
    }

    #[test]
    fn a_cut_line_after_a_very_long_one_spoils_only_itself() {
        let long = format!("{{\"a\":\"{}\"}}", "x".repeat(CHUNK_BYTES));
        let all = [long.as_str(), r#"{"a":[1,"#, r#"{"a":"cu"#, r#"{"a":2}"#];
        assert_eq!(texts(&all.join("\n")), all);
    }

    #[test]
    fn a_document_that_stops_between_items_is_reported() {
        assert_eq!(texts("[\n{\"a\":1},"), ["{\"a\":1}", "CutShort"]);
    }

    #[test]
    fn a_huge_record_is_refused_and_the_next_is_read() {
        let text = format!("{{\"a\":0}}\n{}\n{{\"a\":1}}\n", "x".repeat(65 << 20));
        assert_eq!(texts(&text), ["{\"a\":0}", "TooLarge", "{\"a\":1}"]);
    }
}
