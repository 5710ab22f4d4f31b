//! The scripts of Vue, Svelte and Astro components.

use std::ops::Range;

use super::Code;
use crate::files::kinds;

const LANGUAGES: [&str; 9] = [
    "js",
    "jsx",
    "ts",
    "tsx",
    "javascript",
    "typescript",
    "module",
    "text/javascript",
    "text/typescript",
];

/// `text` with a space for each character outside its scripts.
pub(super) fn code(text: &str, front_matter: Option<Range<usize>>) -> Result<Code, String> {
    let markup = front_matter.as_ref().map_or(0, |script| script.end);
    let blank = |character: char| if matches!(character, '\n' | '\r') { character } else { ' ' };
    let (mut code, mut done) = (String::with_capacity(text.len()), 0);
    for script in front_matter.into_iter().chain(scripts(text, markup)?) {
        code.extend(text[done..script.start].chars().map(blank));
        code += &text[script.clone()];
        done = script.end;
        // Two scripts on one line must not run into each other.
        if text[done..].starts_with('<') && !code.trim_end_matches([' ', '\t']).ends_with('\n') {
            code.push(';');
            done += 1;
        }
    }
    Ok(Code { text: code, origins: Vec::new() })
}

/// The script between the two lines of `---` that open an Astro file.
pub(super) fn front_matter(text: &str) -> Option<Range<usize>> {
    let mut opening = text.trim_start();
    while let Some(comment) = opening.strip_prefix("<!--") {
        opening = comment.split_once("-->")?.1.trim_start();
    }
    let script = opening.strip_prefix("---")?;
    let (mut length, mut backticks) = (0, 0);
    // A prompt may well hold a line of `---`, inside a template string.
    let mut fences = Vec::new();
    for line in script.split_inclusive('\n') {
        if line.trim() == "---" {
            fences.push((length, backticks % 2 == 0));
        }
        backticks += line.matches('`').count() - line.matches("\\`").count();
        length += line.len();
    }
    let fence = fences.iter().find(|(_, is_outside)| *is_outside).or(fences.first());
    let start = text.len() - script.len();
    Some(start..start + fence.map_or(length, |&(at, _)| at))
}

/// What the `<script>` elements from `at` on hold, but for those that hold data.
fn scripts(text: &str, mut at: usize) -> Result<Vec<Range<usize>>, String> {
    let mut scripts = Vec::new();
    while let Some(found) = text[at..].find('<') {
        let (before, tag) = text.split_at(at + found);
        at = before.len() + 1;
        if tag.starts_with("<!--") {
            at += tag.find("-->").unwrap_or(tag.len() - 1);
            continue;
        }
        let rest =
            tag.strip_prefix("<script").filter(|it| it.starts_with(['>', ' ', '\t', '\r', '\n']));
        // After a quote, it is text in an attribute or an expression.
        let Some(rest) = rest.filter(|_| !before.ends_with(['"', '\'', '`'])) else { continue };
        let line = || before.matches('\n').count() + 1;
        let unclosed = || format!("the `<script>` on line {} is never closed", line());
        let attributes = &rest[..tag_length(rest).ok_or_else(unclosed)?];
        at = text.len() - rest.len() + attributes.len() + 1;
        if attributes.ends_with('/') {
            continue;
        }
        let script = at..at + text[at..].find("</script").ok_or_else(unclosed)?;
        at = script.end;
        match attribute(attributes, "lang").or_else(|| attribute(attributes, "type")) {
            Some(language) if !LANGUAGES.contains(&language) => {
                if !language.contains("json") && kinds::speaks_of_prompts(&text[script]) {
                    return Err(format!("the script on line {} is in {language}", line()));
                }
            }
            _ => scripts.push(script),
        }
    }
    Ok(scripts)
}

/// Up to the `>` that ends a tag, past those of `generic="T extends A<B>"` and `vars={() => 1}`.
fn tag_length(attributes: &str) -> Option<usize> {
    let (mut quote, mut braces) = (None, 0);
    attributes.find(|character| {
        match (quote, character) {
            (Some(open), _) => quote = Some(open).filter(|&open| open != character),
            (None, '"' | '\'') => quote = Some(character),
            (None, '{') => braces += 1,
            (None, '}') => braces -= 1,
            _ => {}
        }
        character == '>' && quote.is_none() && braces <= 0
    })
}

fn attribute<'a>(attributes: &'a str, name: &str) -> Option<&'a str> {
    let value = |word: &'a str| word.strip_prefix(name)?.strip_prefix('=');
    Some(attributes.split_whitespace().find_map(value)?.trim_matches(['"', '\'']))
}
