//! `rewritten-history`.

use crate::base::Label;
use crate::lint::subject::{Project, Words};
use crate::model::request::{Bound, Rewrite, RewriteKind};
use crate::model::{Dialect, Finding, Severity};
use crate::plan::{TURN_TOKENS, WORTH_SHARING};

/// A cap of this many messages guards memory, and few conversations reach it.
const SELDOM_REACHED: u32 = 200;

/// After more calls, returns and stores than this, a list has mostly been mixed with others.
const SURE_STEPS: usize = 5;

pub(in crate::lint) fn check(project: &Project) -> Vec<Finding> {
    project.facts.requests.rewrites.iter().map(|it| finding(project, it)).collect()
}

fn finding(project: &Project, rewrite: &Rewrite) -> Finding {
    let Rewrite { site, kind, history, distance, bound, trail } = rewrite;
    let tokens = distance.map(|messages| messages.saturating_mul(TURN_TOKENS / 2));
    let is_seldom_met = match bound {
        Bound::Chosen => false,
        Bound::Optional => true,
        // Few conversations get there, but under a marker each of their turns then writes it all again.
        Bound::ContextWindow => !project.signs.marks_conversations,
    };
    // A window's size is mostly chosen for the product's sake. A trim only guards a limit, and can
    // cut deeper at no cost to it.
    let wants_caching = match kind {
        RewriteKind::Trim => project.signs.wants_caching(),
        _ => project.signs.wants_caching_in(site.span.file, trail),
    };
    let is_loud = match kind {
        RewriteKind::Reminder => project.signs.marks_conversations,
        _ => {
            wants_caching
                && !is_seldom_met
                && !is_sent_unmarked(project, rewrite)
                && tokens.is_none_or(|it| it > WORTH_SHARING)
                && distance.is_none_or(|it| it < SELDOM_REACHED)
        }
    };
    let (label, words) = match kind {
        RewriteKind::Window | RewriteKind::Trim => (
            "the oldest messages are dropped here",
            Words::new(
                format!(
                    "once `{history}` is full its start moves on every turn, so no earlier turn is read from the cache"
                ),
                "drop many turns at once and seldom: round the start down to a stride, or cut to half the limit",
            ),
        ),
        RewriteKind::Pruning => (
            "this depends on the distance from the end",
            Words::new(
                format!(
                    "a message of `{history}` changes once enough others follow it, so each turn misses the cache from there on"
                ),
                "shorten old messages many at a time, at a cut that is rounded to a stride",
            ),
        ),
        RewriteKind::Reminder => (
            "only this copy gets the text",
            Words::new(
                format!(
                    "the last message of `{history}` is sent with text that it lacks on the next turn, so its cache entry is never read"
                ),
                "store the text with the message, or send it as a message of its own after the marker",
            ),
        ),
    };
    let severity =
        if is_loud && trail.len() <= SURE_STEPS { Severity::Warning } else { Severity::Note };
    Finding {
        related: trail.clone(),
        steps: trail.iter().rev().skip(1).map(|it| it.span).collect(),
        variable: history.clone(),
        tokens_lost: tokens.filter(|_| *kind != RewriteKind::Reminder),
        ..words.finding(severity, Label::new(site.span, label), site.symbol.clone())
    }
}

/// Claude caches nothing of a request that has no marker, however its history is cut.
fn is_sent_unmarked(project: &Project, rewrite: &Rewrite) -> bool {
    let mut prompts = project.facts.prompts.iter();
    let sent =
        prompts.find(|prompt| rewrite.trail.last().is_some_and(|it| prompt.span.contains(it.span)));
    sent.is_some_and(|it| {
        it.dialect == Some(Dialect::Anthropic)
            && it.call.shows_all_markers
            && !it.call.is_near_markers
            && it.counted.is_empty()
    })
}
