//! Where a prompt's cached prefix ends.

use crate::base::{Label, Span};
use crate::model::{Evidence, Extent, Part, Placement, Prompt, Role, Tier, Usage, Value};
use crate::tier::{self, Purpose};

#[derive(Clone, Debug)]
pub struct Boundary {
    pub basis: Basis,
    /// The index of the first part below it.
    pub end: usize,
    /// The visible breakpoints, in wire order.
    pub marks: Vec<Mark>,
    /// The part of the last breakpoint that serves one conversation.
    pub conversation_mark: Option<usize>,
    /// The same, among those that stand inside a lone turn with more of it to follow.
    pub document_mark: Option<usize>,
    /// For each part up to `end`. A turn in one arm of a branch can precede the system text of another.
    above: Vec<bool>,
}

/// Why the boundary is where it is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Basis {
    /// The last breakpoint that conversations can share.
    Marked,
    /// Assumed at the end of the tools and the system prompt.
    EndOfSystem,
    /// Assumed before the first per-request input of a prompt with no roles.
    BeforeInput,
    /// Assumed at the end of a prompt with no roles and no per-request input.
    EndOfPrompt,
    /// The prompt starts with a turn, so nothing is above it.
    Absent,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Mark {
    /// An index into [`Prompt::parts`].
    pub part: usize,
    /// It stands among the turns, so only one conversation reads it.
    pub conversation: bool,
}

impl Boundary {
    pub fn of(prompt: &Prompt) -> Self {
        let marks = marks(prompt);
        let (basis, mut above) = match marks.iter().rfind(|mark| !mark.conversation) {
            Some(last) => (Basis::Marked, covered(prompt, &marks, last.part)),
            None => assumed(prompt),
        };
        let last_above = above.iter().rposition(|&is_above| is_above);
        let end =
            if basis == Basis::Marked { above.len() } else { last_above.map_or(0, |it| it + 1) };
        above.truncate(end);
        let basis = if end == 0 && basis == Basis::EndOfSystem { Basis::Absent } else { basis };
        let mut own = marks.iter().filter(|mark| mark.conversation).map(|mark| mark.part);
        let conversation_mark = own.clone().next_back();
        let turn_end = last_content(prompt).filter(|_| !prompt.has_reply());
        let document_mark = own.rfind(|&mark| turn_end.is_some_and(|end| mark < end));
        Self { basis, end, marks, conversation_mark, document_mark, above }
    }

    pub fn is_above(&self, part: usize) -> bool {
        self.above.get(part) == Some(&true)
    }

    /// Its place, and why it is there.
    pub fn label(&self, prompt: &Prompt) -> Option<Label> {
        let span = self.span(prompt)?;
        let place = match self.basis {
            Basis::Marked => return Some(Label::new(span, "the shared prefix ends here")),
            Basis::BeforeInput => "before the first per-request input",
            Basis::EndOfPrompt => "at the end of the prompt",
            _ if prompt.role(&prompt.parts[self.end - 1]) == Role::Tools => {
                "at the end of the tools"
            }
            _ => "at the end of the system prompt",
        };
        Some(Label::new(span, format!("a breakpoint is assumed {place}")))
    }

    /// The place to show for it.
    pub fn span(&self, prompt: &Prompt) -> Option<Span> {
        match self.basis {
            Basis::Absent => None,
            Basis::Marked | Basis::BeforeInput => Some(prompt.parts[self.end].span),
            Basis::EndOfSystem | Basis::EndOfPrompt => {
                let last = prompt.parts[..self.end].iter().rfind(|part| !is_blank(part))?;
                Some(last.text().map_or(last.span, |text| {
                    let words = text.as_str().trim_end();
                    text.span_of(words.floor_char_boundary(words.len() - 1)..words.len())
                }))
            }
        }
    }
}

fn is_blank(part: &Part) -> bool {
    part.text().is_some_and(|text| text.as_str().trim().is_empty())
}

fn last_content(prompt: &Prompt) -> Option<usize> {
    prompt.parts.iter().rposition(|part| part.breakpoint().is_none() && !is_blank(part))
}

fn is_turn(role: Role) -> bool {
    !matches!(role, Role::Tools | Role::System | Role::Unstated)
}

/// A breakpoint among fixed turns, such as few-shot examples, is shared like one above them.
fn marks(prompt: &Prompt) -> Vec<Mark> {
    let last_content = last_content(prompt);
    let mut in_conversation = false;
    let mut marks = Vec::new();
    for (index, part) in prompt.parts.iter().enumerate() {
        let in_turn = is_turn(prompt.role(part));
        in_conversation |= part.value().is_some_and(|value| {
            value.tier == Tier::History || in_turn && value.tier != Tier::Static
        });
        if let Some(breakpoint) = part.breakpoint() {
            let is_last = last_content.is_none_or(|last| last < index);
            let conversation = breakpoint.placement == Placement::Request
                || in_conversation && prompt.role(part) != Role::System
                || in_turn && is_last;
            marks.push(Mark { part: index, conversation });
        }
    }
    marks
}

/// For each part before `end`, whether a shared breakpoint follows it in some request that holds it.
fn covered(prompt: &Prompt, marks: &[Mark], end: usize) -> Vec<bool> {
    let is_covered = |(index, part): (usize, &Part)| {
        let mut later =
            marks.iter().rev().filter(|it| !it.conversation).take_while(|it| it.part >= index);
        later.any(|mark| !prompt.exclusive(part, &prompt.parts[mark.part]))
    };
    prompt.parts[..end].iter().enumerate().map(is_covered).collect()
}

fn assumed(prompt: &Prompt) -> (Basis, Vec<bool>) {
    if prompt.extent == Extent::Markers {
        return (Basis::Absent, Vec::new());
    }
    let mut above = opening(prompt);
    let has_role = |role| prompt.parts.iter().any(|it| prompt.role(it) == role && !is_blank(it));
    if has_role(Role::System) || !has_role(Role::Unstated) {
        return (Basis::EndOfSystem, above);
    }
    let starts_input = |&index: &usize| {
        prompt.role(&prompt.parts[index]) != Role::Tools && is_input(&prompt.parts[index..])
    };
    match (0..prompt.parts.len()).find(starts_input).filter(|&first| above[first]) {
        Some(first) => {
            above.truncate(first);
            (Basis::BeforeInput, above)
        }
        None => (Basis::EndOfPrompt, above),
    }
}

/// For each part, whether it comes before the first turn of any request that holds it.
fn opening(prompt: &Prompt) -> Vec<bool> {
    let mut turns: Vec<&Part> = Vec::new();
    let opens = |part| {
        if !is_turn(prompt.role(part)) {
            return excludes_all(prompt, part, &turns);
        }
        if !is_blank(part) && turns.last().is_none_or(|last| last.scope != part.scope) {
            turns.push(part);
        }
        false
    };
    prompt.parts.iter().map(opens).collect()
}

/// Whether a part never appears with any of some others, which are in wire order.
fn excludes_all(prompt: &Prompt, part: &Part, mut others: &[&Part]) -> bool {
    while let [earlier @ .., last] = others {
        let Some(arm) = prompt.arms_without(last, part).last() else { return false };
        // Scopes are numbered as they open, so this passes by the rest of that arm.
        others = &earlier[..earlier.partition_point(|it| it.scope < Some(arm))];
    }
    true
}

/// Whether the first part is what the model is asked to work on, and no clock, id or counter.
fn is_input(parts: &[Part]) -> bool {
    let is_work = |value: &Value| match value.tier {
        Tier::History => true,
        Tier::Request => {
            value.clock.is_none() && tier::purpose(value) != Some(Purpose::Bookkeeping)
        }
        _ => false,
    };
    // A weak guess counts only where it looks like an input: always printed, and ending its line.
    let is_credible = |value: &Value| {
        let after = parts.get(1).and_then(Part::text).map_or("", |text| text.as_str());
        let rest_of_line = after.split(['\n', '<']).next().unwrap_or_default();
        value.evidence > Evidence::WeakName
            || parts[0].scope.is_none()
                && value.usage == Usage::Printed
                && rest_of_line.trim_matches([' ', '\r', '"']).is_empty()
    };
    parts[0].value().is_some_and(|value| is_work(value) && is_credible(value))
}
