//! `prefix-too-short`.

use crate::base::Label;
use crate::lint::subject::{Marker, Subject, Words, about};
use crate::model::{
    BlockKind, Extent, Finding, Origin, Part, Placement, Role, ScopeKind, Severity, Usage,
};
use crate::provider::Tokens;
use crate::tier;

/// The size of a name, an id or a time.
const SHORT_VALUE: Tokens = Tokens { low: 1, likely: 5, high: 40 };
/// Later markers than these are another rule's business.
const MARKERS_READ: usize = 8;

pub(in crate::lint) fn check(subject: &Subject) -> Vec<Finding> {
    if matches!(subject.prompt.extent, Extent::Markers | Extent::Tail) {
        return Vec::new();
    }
    // A conversation outgrows the minimum by itself.
    let grows = |marker: &Marker| {
        marker.breakpoint.placement == Placement::Request
            || marker.conversation && subject.prompt.origin == Origin::Code
    };
    let markers = subject.markers().take(MARKERS_READ).filter(|marker| !grows(marker));
    markers.filter_map(|marker| judge(subject, marker)).collect()
}

fn judge(subject: &Subject, marker: Marker) -> Option<Finding> {
    let (tokenizer, minimum) = (subject.model.tokenizer, subject.model.min_tokens);
    let mut size = prefix_size(subject, marker, |text| tokenizer.estimate(text))?;
    let is_complete = is_complete(subject, marker);
    // The tokenizer is slow to load, so it runs only where it can turn a note into a warning.
    if is_complete && size.likely < minimum && minimum <= size.high {
        size = prefix_size(subject, marker, |text| tokenizer.count(text))?;
    }
    let (severity, verb) = match size {
        _ if size.high < minimum && is_complete => (Severity::Warning, "caches"),
        _ if size.likely.midpoint(size.low) < minimum => (Severity::Note, "may cache"),
        _ => return None,
    };
    let words = Words::new(
        format!(
            "this breakpoint {verb} nothing: it covers {}, and the minimum is {minimum}",
            about(size.likely)
        ),
        "move it down to cover more text that stays the same, or remove it",
    );
    let label = Label::new(marker.part.span, format!("{} up to here", about(size.likely)));
    Some(subject.finding(severity, label, words))
}

/// Whether nothing unseen is likely to stand above the marker.
fn is_complete(subject: &Subject, marker: Marker) -> bool {
    let prompt = subject.prompt;
    let has_tools = prompt.blocks.iter().any(|block| block.role == Role::Tools);
    !marker.conversation
        && match prompt.extent {
            Extent::Whole => true,
            Extent::Messages => prompt.origin != Origin::Code && !has_tools,
            _ => false,
        }
}

/// None if some part of the prefix can have any size.
fn prefix_size(
    subject: &Subject,
    marker: Marker,
    measure: impl Fn(&str) -> Tokens,
) -> Option<Tokens> {
    let prompt = subject.prompt;
    let size = |part: &Part| {
        let repeats = prompt.scopes_of(part).any(|it| matches!(it.kind, ScopeKind::Loop(_)));
        if repeats {
            return None;
        }
        match (part.text(), part.value()) {
            (Some(text), _) if prompt.role(part) == Role::Tools => {
                Some(subject.model.shown_tool(text.as_str(), measure(text.as_str())))
            }
            (Some(text), _) => Some(measure(text.as_str())),
            (_, Some(value)) if value.usage != Usage::Condition => {
                value.tokens.map(Tokens::exactly).or(tier::is_short(value).then_some(SHORT_VALUE))
            }
            _ => Some(Tokens::default()),
        }
    };
    let above = prompt.parts[..marker.index].iter();
    let mut total: Tokens =
        above.filter(|part| !prompt.exclusive(part, marker.part)).map(size).sum::<Option<_>>()?;
    let blocks = &prompt.blocks[..=marker.part.block];
    if blocks.iter().any(|block| block.kind == BlockKind::Media) {
        return None;
    }
    if blocks.iter().any(|block| block.role == Role::Tools) {
        total += Tokens::exactly(subject.model.tool_prompt());
    }
    Some(total)
}
