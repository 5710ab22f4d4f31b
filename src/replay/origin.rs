//! Ties causes to the template or source line that makes their text.

use super::summary::{Clues, Location, Summary};
use crate::project::Files;
use crate::prompt::{Part, Prompt, Span};

/// Shorter text is found in any prompt.
const SHORTEST_CLUE: usize = 8;
/// A value further than this many bytes from the text before it is another value.
const LONGEST_LABEL: usize = 200;

pub fn locate(summary: &mut Summary, prompts: &[Prompt], files: &Files) {
    let places = summary.causes.iter_mut().flat_map(|cause| &mut cause.places);
    for place in places.filter(|place| place.source.is_none()) {
        place.source = span_of(&place.clues, prompts).map(|span| Location {
            path: files.shown(span.file),
            line: files.position(span.file, span.start).line.into(),
        });
    }
}

fn span_of(clues: &Clues, prompts: &[Prompt]) -> Option<Span> {
    let before = clues.before.as_deref().map(str::trim).filter(|it| !it.is_empty());
    let score = |prompt: &Prompt| {
        let telling = before.filter(|before| before.len() >= SHORTEST_CLUE);
        let has_label = telling.is_some_and(|before| find(prompt, before).is_some());
        let fixed = clues.fixed.iter().filter(|text| find(prompt, text.trim()).is_some()).count();
        // One sentence in common may be a stock phrase.
        let is_likely = fixed + usize::from(has_label) >= clues.fixed.len().clamp(1, 2);
        is_likely.then_some((has_label, fixed))
    };
    let scored = prompts.iter().rev().filter_map(|prompt| Some((score(prompt)?, prompt)));
    let (_, prompt) = scored.max_by_key(|&(score, _)| score)?;
    let value = match before {
        _ if !clues.is_value => None,
        Some(before) => find(prompt, before).map(|(part, end)| value_after(prompt, part, end)),
        None => prompt.parts.iter().find(|part| part.value().is_some()).map(|part| part.span),
    };
    Some(value.unwrap_or(prompt.span))
}

/// The part that holds `text`, and the offset at which it ends there.
fn find(prompt: &Prompt, text: &str) -> Option<(usize, usize)> {
    let end = |part: &Part| Some(part.text()?.as_str().find(text)? + text.len());
    prompt.parts.iter().enumerate().find_map(|(number, part)| Some((number, end(part)?)))
}

/// The next value if it is near, or else the place itself.
fn value_after(prompt: &Prompt, part: usize, end: usize) -> Span {
    let own = &prompt.parts[part];
    let Some(text) = own.text() else { return own.span };
    let mut between = text.as_str().len() - end;
    let near = prompt.parts[part + 1..].iter().take_while(|next| {
        let is_near = between <= LONGEST_LABEL;
        between += next.text().map_or(0, |text| text.as_str().len());
        is_near
    });
    let value = near.into_iter().find(|next| next.value().is_some());
    value.map_or_else(|| text.span_of(end..end), |value| value.span)
}
