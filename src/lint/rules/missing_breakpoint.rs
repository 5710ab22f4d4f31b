//! `missing-breakpoint`.

use crate::base::Label;
use crate::lint::boundary::Basis;
use crate::lint::subject::{Project, Subject, Words, about};
use crate::model::request::{LostMarker, Turns};
use crate::model::{Dialect, Extent, Finding, Role, Severity, Tier};
use crate::plan::{Audience, Miss, TURN_TOKENS};
use crate::provider::{Automatic, Fact, Match};

pub(in crate::lint) fn check(subject: &Subject) -> Vec<Finding> {
    // The marker that was meant for it has a finding of its own.
    if !subject.prompt.call.dropped.is_empty() {
        return Vec::new();
    }
    let (turns, text) = (on_the_turns(subject), on_static_text(subject));
    // A marker on the turns caches the text above them too.
    let loudest = text.into_iter().chain(turns).max_by_key(|it| it.severity);
    Vec::from_iter(loudest)
}

pub(in crate::lint) fn check_elsewhere(project: &Project) -> Vec<Finding> {
    let finding = |LostMarker { site, source, is_converted, others }: &LostMarker| {
        let words = match is_converted {
            true => Words::new(
                format!(
                    "this block is copied from a `{source}` without its marker, so the caller's breakpoints are lost"
                ),
                "write the target's own marker after each block that has one",
            ),
            false => Words::new(
                format!(
                    "`{source}` returns a marked copy and changes nothing, so this call marks no message"
                ),
                "send what it returns",
            ),
        };
        let related = others.iter().map(|&span| Label::new(span, "also here")).collect();
        let primary = Label::new(site.span, "the marker is lost here");
        Finding { related, ..words.finding(Severity::Warning, primary, site.symbol.clone()) }
    };
    project.facts.requests.lost_markers.iter().map(finding).collect()
}

/// A conversation that no marker covers, on a model that caches nothing unasked.
fn on_the_turns(subject: &Subject) -> Option<Finding> {
    let (prompt, model, call) = (subject.prompt, &subject.model, &subject.prompt.call);
    let is_known_in_full = match call.turns {
        Turns::Absent | Turns::Passed => false,
        // The caller's own turns may bring markers, if the project makes any but these.
        Turns::Extended => !subject.signs.marks_conversations,
        Turns::Built => {
            !subject.signs.marks_conversations || call.is_in_a_loop || !call.is_near_markers
        }
    };
    let is_unmarked = subject.boundary.conversation_mark.is_none()
        && prompt.counted.iter().all(|it| matches!(it.role, Role::Tools | Role::System));
    // Bedrock serves many models that take no marker.
    let is_known = model.matched != Match::Provider || prompt.dialect == Some(Dialect::Anthropic);
    let needs_one = is_known
        && model.provider.markers.is_some()
        && model.provider.automatic == Automatic::Never;
    if !(call.shows_all_markers && is_known_in_full && is_unmarked && needs_one) {
        return None;
    }
    let lost = if subject.boundary.marks.is_empty() {
        "nothing in this request has a marker"
    } else {
        "only the start of this request has a marker"
    };
    let words = Words::new(
        format!(
            "{lost}, so {} reads the whole conversation at full price on every turn",
            model.name()
        ),
        "mark the newest turn; on Anthropic's API, `cache_control` on the request does that",
    );
    // A chat may end after a turn or two, but tools make a request for each round.
    let severity = if call.has_tools
        && (call.is_in_a_loop || subject.boundary.marks.is_empty() && !call.is_near_markers)
    {
        Severity::Warning
    } else {
        Severity::Note
    };
    let miss = Miss {
        shared_tokens: 0,
        turn_tokens: TURN_TOKENS,
        audience: Audience::Nobody,
        is_written: false,
    };
    let sent = Label::new(prompt.span, "the conversation is sent here");
    let made = call.made_at.map(|it| Label::new(it, "the request is made here"));
    let mut places = made.into_iter().chain([sent]);
    let finding = subject.finding(severity, places.next()?, words).costing(subject.stake(miss));
    Some(Finding { related: places.collect(), ..finding })
}

fn on_static_text(subject: &Subject) -> Option<Finding> {
    let (prompt, model, boundary) = (subject.prompt, &subject.model, &subject.boundary);
    if boundary.basis == Basis::Marked
        || prompt.extent == Extent::Tail
        || model.provider.markers.is_none()
        || !model.provider.needs_marker()
    {
        return None;
    }
    let changing = subject.uses().find(|found| found.value.tier != Tier::Static);
    let end = changing.map_or(boundary.end, |found| found.index.min(boundary.end));
    let tokens = subject.sizes.wider_among(Tier::Tenant, |index| index < end);
    let span = boundary.span(prompt).filter(|_| tokens >= model.min_tokens)?;
    // A breakpoint on the turns caches this text too, although once for each conversation.
    let is_sure = prompt.extent == Extent::Whole
        && boundary.marks.is_empty()
        && model.confirms(Fact::Automatic);
    let words = Words::new(
        format!(
            "{} of static text have no breakpoint of their own, which {} needs to share them between conversations",
            about(tokens),
            model.name()
        ),
        "mark the end of the static text; `prefixlint plan` shows how",
    );
    let span = if end < boundary.end { prompt.parts[end].span } else { span };
    let severity = if is_sure { Severity::Warning } else { Severity::Note };
    let finding = subject.finding(severity, Label::new(span, "the static text ends here"), words);
    Some(Finding { remedy: subject.relayout(), ..finding.costing(subject.stake_of_text(tokens)) })
}
