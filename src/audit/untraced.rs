//! The model calls and library caches that the facts say nothing about.

use aho_corasick::AhoCorasick;
use rayon::prelude::*;

use super::syntax::{lower, qualified, walk};
use crate::base::names::{Phrases, in_identifier, same};
use crate::base::{FileId, Span};
use crate::code::is_machine_written;
use crate::files::Files;
use crate::form::{Argument, Expr, ExprKind, language_of};
use crate::knowledge::CacheNames;
use crate::model::{Extent, Facts, Prompt, Skipped};
use crate::provider::request;

const CALL: &str = "what this model call sends could not be followed";
const MARKERS: &str = "the text that these markers cover could not be followed";
const CACHE: &str = "a library's cache is put under the model calls here, and its key is not read";
/// How far a callee's name is read on each side of a stem.
const REACH: usize = 80;

pub(super) fn find(
    facts: &Facts,
    files: &Files,
    selected: &[FileId],
    known: &CacheNames,
) -> Vec<Skipped> {
    let lists = [&known.model_calls, &known.installers, &known.model_subjects];
    let stems = lists.into_iter().flat_map(Phrases::stems);
    let stems = AhoCorasick::builder().ascii_case_insensitive(true).build(stems);
    let stems = stems.expect("short words always fit");
    let may_call = |text: &str| {
        let mut callees =
            stems.find_iter(text).filter_map(|stem| callee_around(text, stem.start()));
        callees.any(|path| calls_a_model(path, known) || known.installers.ends(path))
    };
    let in_file = |&file: &FileId| {
        let path = files.path(file);
        language_of(path)?;
        files.text_if(file, |text| may_call(text) && !is_machine_written(path, text)).ok()??;
        in_file(facts, files, file, known)
    };
    let mut found: Vec<_> = selected.par_iter().filter_map(in_file).flatten_iter().collect();
    let unjoined = facts
        .prompts
        .iter()
        .filter(|prompt| prompt.extent == Extent::Markers && !facts.repeats_markers(prompt));
    found.extend(unjoined.map(|prompt| Skipped::gap(prompt.span, MARKERS)));
    found
}

/// The dotted name around an offset, if it is called.
fn callee_around(text: &str, offset: usize) -> Option<&str> {
    let in_path = |byte: &&u8| in_identifier(**byte) || **byte == b'.';
    let bytes = text.as_bytes();
    // A chain of methods may go on in the next line.
    let goes_on = |byte: &&u8| in_path(byte) || byte.is_ascii_whitespace();
    let end = offset + bytes[offset..].iter().take(REACH).take_while(goes_on).count();
    let start = offset - bytes[..offset].iter().rev().take(REACH).take_while(in_path).count();
    text.get(start..end).filter(|_| matches!(bytes.get(end), Some(b'(' | b'<')))
}

/// `client.messages.create`, or `llm.invoke`.
fn calls_a_model(path: &str, known: &CacheNames) -> bool {
    let is_on_a_model = |(subject, method): (&str, &str)| {
        known.model_subjects.ends(subject) && known.model_verbs.is(method)
    };
    known.model_calls.ends(path) || path.rsplit_once('.').is_some_and(is_on_a_model)
}

/// `db.messages.create` stores a row.
fn is_storage(path: &str, known: &CacheNames) -> bool {
    path.split('.').any(|name| known.databases.is(name))
}

fn in_file(facts: &Facts, files: &Files, file: FileId, known: &CacheNames) -> Option<Vec<Skipped>> {
    let (module, mut found) = (lower(files, file)?, Vec::new());
    let later = &facts.prompts[facts.prompts.partition_point(|it| it.span.file < file)..];
    let prompts = Vec::from_iter(later.iter().take_while(|it| it.span.file == file));
    let overlaps = |a: Span, b: Span| a.contains(b) || b.contains(a);
    for function in &module.functions {
        walk(&function.body, &mut |expr| {
            let ExprKind::Call(callee, arguments) = &expr.kind else { return };
            let Some(path) = callee.path().map(|path| qualified(&module, &path)) else { return };
            if known.installers.ends(&path) && !known.names.is(&path) {
                let is_listed = facts.caches.iter().any(|it| overlaps(it.lookup, expr.span));
                found.extend((!is_listed).then(|| Skipped::gap(expr.span, CACHE)));
            } else if calls_a_model(&path, known) && !is_storage(&path, known) {
                let given = fields(arguments);
                let is_spread = given.iter().any(|(_, it)| matches!(it.kind, ExprKind::Spread(_)));
                let shows_it = |prompt: &&Prompt| match prompt.extent {
                    Extent::Whole | Extent::Markers => overlaps(prompt.span, expr.span),
                    _ => !is_spread && function.span.contains(prompt.span),
                };
                let is_traced = prompts.iter().any(shows_it) || !is_spread && !hides_text(&given);
                found.extend((!is_traced).then(|| Skipped::gap(expr.span, CALL)));
            }
        });
    }
    Some(found)
}

/// The arguments by keyword, with an object literal taken apart.
fn fields(arguments: &[Argument]) -> Vec<(&str, &Expr)> {
    let mut fields = Vec::new();
    for Argument { keyword, value } in arguments {
        match (keyword, &value.kind) {
            (None, ExprKind::Record(_, entries)) => fields.extend(entries.iter().map(|it| {
                (it.key.as_ref().and_then(Expr::as_text).unwrap_or_default(), &it.value)
            })),
            _ => fields.push((keyword.as_deref().unwrap_or_default(), value)),
        }
    }
    fields
}

/// Whether the request, its system text or its list of messages is made elsewhere. A question that
/// stands in a message of its own hides nothing, and a text message's `body` is no prompt.
fn hides_text(fields: &[(&str, &Expr)]) -> bool {
    let is_written_out = |value: &Expr| match &value.kind {
        ExprKind::Text(_) | ExprKind::Concat(_) => true,
        ExprKind::List(items) => {
            let mut is_plain = items.iter().all(|it| it.path().is_none());
            walk(items, &mut |it| {
                let is_system = it.as_text().is_some_and(|it| it == "system" || it == "developer");
                is_plain &= !is_system && !matches!(it.kind, ExprKind::Spread(_));
            });
            is_plain
        }
        _ => false,
    };
    let has = |keys: &[&str], key: &str| keys.iter().any(|known| same(known, key));
    let has_model = fields.iter().any(|(key, _)| has(request::MODEL, key));
    let holds_text = |key: &str| match key {
        "" => !has_model,
        "body" => has_model,
        _ => has(request::SYSTEM, key) || has(request::MESSAGES, key),
    };
    fields.iter().any(|(key, value)| holds_text(key) && !is_written_out(value))
}
