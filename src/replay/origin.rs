//! Ties causes to the template or source line that makes their text.

use super::summary::{Bearing, Clues, Location, Summary};
use crate::base::Span;
use crate::files::Files;
use crate::model::{Part, Prompt, Role};

/// Lines that a template's own tags may add between a text and a value.
const LEEWAY: usize = 2;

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
    let landmark = clues.value.as_ref().and_then(|bearing| bearing.after.as_deref());
    let score = |prompt: &Prompt| {
        let has_landmark = landmark.is_some_and(|text| find(prompt, text).is_some());
        let fixed = clues.fixed.iter().filter(|text| find(prompt, text).is_some()).count();
        // One sentence in common may be a stock phrase.
        let is_likely = fixed + usize::from(has_landmark) >= clues.fixed.len().clamp(1, 2);
        is_likely.then_some((has_landmark, fixed))
    };
    let scored = prompts.iter().rev().filter_map(|prompt| Some((score(prompt)?, prompt)));
    let (_, prompt) = scored.max_by_key(|&(score, _)| score)?;
    let Some(bearing) = &clues.value else { return Some(prompt.span) };
    // The tools are often defined far from the text, so the prompt's own line would mislead.
    follow(bearing, prompt).or((bearing.role != Role::Tools).then_some(prompt.span))
}

/// The part that holds `text`, and the offset at which it ends there. A template may trim line ends.
fn find(prompt: &Prompt, text: &str) -> Option<(usize, usize)> {
    let text = text.trim();
    let end = |part: &Part| Some(part.text()?.as_str().find(text)? + text.len());
    prompt.parts.iter().enumerate().find_map(|(number, part)| Some((number, end(part)?)))
}

/// The first value on the line that the bearing leads to.
fn follow(bearing: &Bearing, prompt: &Prompt) -> Option<Span> {
    let unstated = if bearing.role == Role::Tools { Role::Tools } else { Role::Unstated };
    let opens = |part: &Part| [bearing.role, unstated].contains(&prompt.role(part));
    let (first, mut offset) = match &bearing.after {
        Some(text) => find(prompt, text)?,
        None => (prompt.parts.iter().position(opens)?, 0),
    };
    let trimmed = bearing.after.as_deref().map_or("", |text| &text[text.trim_end().len()..]);
    let (mut line, wanted) = (0, bearing.line_ends as usize + trimmed.matches('\n').count());
    let mut nearest = None;
    for part in &prompt.parts[first..] {
        if let Some(text) = part.text() {
            line += text.as_str()[std::mem::take(&mut offset)..].matches('\n').count();
        } else if part.value().is_some() {
            if line == wanted || (line > wanted && nearest.is_none()) {
                return (line <= wanted + LEEWAY).then_some(part.span);
            } else if line < wanted {
                // It may span lines itself.
                nearest = Some(part.span);
            }
        }
    }
    nearest
}
