//! Ties causes to the template or source line that makes their text.

use super::summary::{Anchor, Bearing, Clues, Location, Summary};
use crate::base::Span;
use crate::files::Files;
use crate::model::{Finding, Part, Prompt, Role, Tier};

/// Lines that a template's own tags may add between a text and a value.
const LEEWAY: usize = 2;

/// `findings` are those of `check`. Where one is about the same fault, the cause gets its line.
pub fn locate(summary: &mut Summary, prompts: &[Prompt], findings: &[Finding], files: &Files) {
    for cause in &mut summary.causes {
        let findings: Vec<_> = findings.iter().filter(|it| it.rule == cause.rule).collect();
        for place in cause.places.iter_mut().filter(|place| place.source.is_none()) {
            place.source = span_of(&place.clues, prompts, &findings).map(|span| Location {
                path: files.shown(span.file),
                line: files.position(span.file, span.start).line.into(),
            });
        }
    }
}

fn span_of(clues: &Clues, prompts: &[Prompt], findings: &[&Finding]) -> Option<Span> {
    let prompt = prompt_of(clues, prompts)?;
    let value = clues.value.as_ref().and_then(|bearing| follow(bearing, prompt));
    let touches = |finding: &Finding, span: Span| finding.labels().any(|it| it.span == span);
    let of_value = findings.iter().find(|it| value.is_some_and(|span| touches(it, span)));
    let of_prompt = || {
        let spans = || prompt.parts.iter().map(|part| part.span).chain([prompt.span]);
        findings.iter().find(|it| spans().any(|span| touches(it, span)))
    };
    let reported = of_value.or_else(of_prompt).map(|finding| finding.primary.span);
    reported.or(value).or_else(|| anchored(clues.anchor, prompt))
}

fn anchored(anchor: Anchor, prompt: &Prompt) -> Option<Span> {
    let mut parts = prompt.parts.iter();
    let is_tool = |part: &&Part| prompt.role(part) == Role::Tools;
    let text = parts.clone().find(|part| part.text().is_some() && !is_tool(part));
    let part = match anchor {
        // The tools are often defined far from the text, so the prompt's own line would mislead.
        Anchor::Tools => return parts.find(is_tool).map(|part| part.span),
        Anchor::Text => text,
        Anchor::History => parts.find(|it| it.value().is_some_and(|it| it.tier == Tier::History)),
        Anchor::Marker => parts.rfind(|part| part.breakpoint().is_some()).or(text),
        Anchor::Call => None,
    };
    Some(part.map_or(prompt.span, |part| part.span))
}

fn prompt_of<'p>(clues: &Clues, prompts: &'p [Prompt]) -> Option<&'p Prompt> {
    let landmark = clues.value.as_ref().and_then(|bearing| bearing.after.as_deref());
    let score = |prompt: &Prompt| {
        let has_landmark = landmark.is_some_and(|text| find(prompt, text).is_some());
        let fixed = clues.fixed.iter().filter(|text| find(prompt, text).is_some()).count();
        // One sentence in common may be a stock phrase.
        let is_likely = fixed + usize::from(has_landmark) >= clues.fixed.len().clamp(1, 2);
        is_likely.then_some((has_landmark, fixed))
    };
    let scored = prompts.iter().rev().filter_map(|prompt| Some((score(prompt)?, prompt)));
    scored.max_by_key(|&(score, _)| score).map(|(_, prompt)| prompt)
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
