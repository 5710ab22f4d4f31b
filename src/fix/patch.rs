//! The fix of one file as a patch that `git apply` takes.

use std::ops::Range;

use rustc_hash::FxHashSet;

use crate::base::changes::{self, Change};
use crate::base::{FileId, secret};
use crate::files::Files;

/// With no context at all, `git apply` refuses a patch.
const CONTEXT_LINES: [usize; 2] = [3, 1];

/// The patch from `original` to the file's present text, or why there can be none.
pub fn of(files: &Files, file: FileId, original: &str) -> Result<String, &'static str> {
    let bytes = |text| String::from_utf8(files.encoding(file).encode(text));
    let (Ok(old), Ok(new)) = (bytes(original), bytes(files.text_or_empty(file))) else {
        return Err("a patch cannot hold UTF-16");
    };
    // Git ends lines at line feeds alone.
    let (old, new): (Vec<_>, Vec<_>) =
        (old.split_inclusive('\n').collect(), new.split_inclusive('\n').collect());
    let changes = changes::between(&old, &new);
    let hunks = |context| {
        let near = changes.chunk_by(|a, b| b.old.start - a.old.end <= 2 * context);
        near.map(|changes| hunk(&old, &new, changes, context)).collect::<String>()
    };
    let path = files.shown(file);
    let old_name = if files.is_unwritten(file) { "/dev/null".to_owned() } else { name("a", &path) };
    let patch = |context| format!("--- {old_name}\n+++ {}\n{}", name("b", &path), hunks(context));
    // What gives a secret away may stand outside the lines shown, as the heading of a private key does.
    let masked = secret::mask(original);
    let pairs = original.lines().zip(masked.lines());
    let hidden: FxHashSet<_> = pairs.filter(|(line, shown)| line != shown).map(|it| it.0).collect();
    let shows_no_secret = |patch: &String| {
        secret::mask(patch) == patch.as_str()
            && !patch.lines().any(|line| line.get(1..).is_some_and(|it| hidden.contains(it)))
    };
    CONTEXT_LINES
        .into_iter()
        .map(patch)
        .find(shows_no_secret)
        .ok_or("its patch would show a secret")
}

fn hunk(old: &[&str], new: &[&str], changes: &[Change], context: usize) -> String {
    let (first, last) = (&changes[0], &changes[changes.len() - 1]);
    let (above, below) = (context.min(first.old.start), context.min(old.len() - last.old.end));
    let place = |start: usize, end: usize| match (start - above, end + below - (start - above)) {
        (start, 0) => format!("{start},0"),
        (start, 1) => format!("{}", start + 1),
        (start, count) => format!("{},{count}", start + 1),
    };
    let (from, to) = (place(first.old.start, last.old.end), place(first.new.start, last.new.end));
    let (mut text, mut done) = (format!("@@ -{from} +{to} @@\n"), first.old.start - above);
    let mut add = |sign: char, lines: &[&str], range: Range<usize>| {
        for line in &lines[range] {
            let end = if line.ends_with('\n') { "" } else { "\n\\ No newline at end of file\n" };
            text += &format!("{sign}{line}{end}");
        }
    };
    for change in changes {
        add(' ', old, done..change.old.start);
        add('-', old, change.old.clone());
        add('+', new, change.new.clone());
        done = change.old.end;
    }
    add(' ', old, done..done + below);
    text
}

/// A path as git writes it: quoted if it holds more than plain characters.
fn name(side: &str, path: &str) -> String {
    let is_special = |c: char| c.is_ascii_control() || matches!(c, '"' | '\\');
    if !path.contains(is_special) {
        return format!("{side}/{path}{}", if path.contains(' ') { "\t" } else { "" });
    }
    let escape =
        |c: char| if is_special(c) { format!("\\{:03o}", u32::from(c)) } else { c.to_string() };
    format!("\"{side}/{}\"", path.chars().map(escape).collect::<String>())
}
