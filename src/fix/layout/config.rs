//! Declares the breakpoint in the config, for a template whose syntax has no comments.

use super::Subject;
use crate::base::FileId;
use crate::config::Config;
use crate::fix::edit::{Batch, Edit, indentation, line_end, line_start};
use crate::model::Part;
use crate::template::tree::{self, Format};

const KEY: &str = "breakpoints:";

/// An entry for a breakpoint just above a value. None in a file of several prompts, since it would
/// hold for them all.
pub(super) fn declare(Subject { project, prompt, .. }: Subject, value: &Part) -> Option<Vec<Edit>> {
    let file = project.config_file.filter(|_| prompt.symbol.is_empty())?;

    let pattern = format!("/{}", globset::escape(project.files.path(prompt.span.file)));
    let entry =
        format!("- {{path: {}, before: {}}}", quoted(&pattern), quoted(&value.value()?.name));
    let text = project.files.text(file).ok().filter(|text| !text.contains(&entry))?;
    let (edits, mut batch) = (insertion(file, text, &entry), Batch::default());
    batch.add(edits.iter());
    // YAML has styles, such as a list in brackets, to which a line cannot simply be added.
    let result = Config::parse(&batch.apply(file, text)).ok()?;
    (result.breakpoints.len() == project.config.breakpoints.len() + 1).then_some(edits)
}

/// Gives a `before` to the config's entry for this file alone, which so rises with its TTL.
pub(super) fn raise(Subject { project, prompt, .. }: Subject, value: &Part) -> Option<Edit> {
    let (files, file) = (&project.files, project.config_file.filter(|_| prompt.symbol.is_empty())?);
    let mut entries = project.config.breakpoints.iter().enumerate();
    let (index, entry) = entries.find(|(_, it)| it.path.matches(files.path(prompt.span.file)))?;
    if entry.before.is_some()
        || files.ids().any(|it| it != prompt.span.file && entry.path.matches(files.path(it)))
    {
        return None;
    }
    let text = files.text(file).ok()?;
    let root = tree::parse(Format::Yaml, text, file).ok()?;
    let entry = root.get("breakpoints")?.items().get(index)?;
    let at = entry.entries().first()?.0.span.start as usize;
    let separator = match text[entry.span.range()].starts_with('{') {
        true => ", ".to_owned(),
        false => format!("{}{:2$}", line_end(text), "", at - line_start(text, at)),
    };
    Some(Edit::insert(file, at, format!("before: {}{separator}", quoted(&value.value()?.name))))
}

fn quoted(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}

/// Puts the entry first in the list, or starts the list at the end of the file. The start is an
/// edit of its own, which the entries of several fixes share.
fn insertion(file: FileId, text: &str, entry: &str) -> Vec<Edit> {
    let newline = line_end(text);
    let mut lines = text.split_inclusive('\n').scan(0, |end, line| {
        *end += line.len();
        Some((line, *end))
    });
    let key = lines.find(|(line, _)| line.starts_with(KEY));
    let item = lines.find(|(line, _)| !line.trim().is_empty() && !line.trim().starts_with('#'));
    let item = item.filter(|(line, _)| line.trim_start().starts_with('-'));
    let indent = item.map_or("  ", |(line, _)| indentation(line, 0));
    let at = key.map_or(text.len(), |(_, end)| end);
    let open = if at == 0 || text[..at].ends_with('\n') { "" } else { newline };
    let heading = if key.is_some() { String::new() } else { [KEY, newline].concat() };
    let texts = [[open, &heading].concat(), [indent, entry, newline].concat()];
    texts.map(|text| Edit::insert(file, at, text)).into()
}
