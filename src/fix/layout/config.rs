//! Declares the breakpoint in the config, for a template whose syntax has no comments.

use super::Subject;
use crate::base::FileId;
use crate::config::Config;
use crate::fix::edit::{self, Edit, indentation, line_end};
use crate::model::Part;

const KEY: &str = "breakpoints:";

/// An entry for a breakpoint just above a value. None in a file of several prompts, since it would
/// hold for them all.
pub(super) fn declare(Subject { project, prompt, .. }: Subject, value: &Part) -> Option<Edit> {
    let file = project.config_file.filter(|_| prompt.symbol.is_empty())?;
    let quoted = |text: &str| serde_json::Value::from(text).to_string();
    let pattern = format!("/{}", globset::escape(project.files.path(prompt.span.file)));
    let entry =
        format!("- {{path: {}, before: {}}}", quoted(&pattern), quoted(&value.value()?.name));
    let text = project.files.text(file).ok().filter(|text| !text.contains(&entry))?;
    let edit = insertion(file, text, &entry);
    // YAML has styles, such as a list in brackets, to which a line cannot simply be added.
    let result = Config::parse(&edit::apply(text, std::slice::from_ref(&edit))).ok()?;
    (result.breakpoints.len() == project.config.breakpoints.len() + 1).then_some(edit)
}

/// Puts the entry first in the list, or starts the list at the end of the file.
fn insertion(file: FileId, text: &str, entry: &str) -> Edit {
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
    Edit::insert(file, at, [open, &heading, indent, entry, newline].concat())
}
