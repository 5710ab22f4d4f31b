//! `invalid-breakpoint`.

use crate::base::Label;
use crate::lint::subject::{Marker, Subject, Words};
use crate::model::{
    BlockKind, Dialect, Extent, Finding, Origin, Part, Placement, Role, Severity, Spelling, Ttl,
};
use crate::provider::{Fact, Match, format_ttl};

type Fault = (Severity, Words);

pub(in crate::lint) fn check(subject: &Subject) -> Vec<Finding> {
    let findings = subject.markers().filter_map(|marker| {
        let (severity, words) = fault(subject, marker)?;
        Some(subject.finding(severity, Label::new(marker.part.span, "this breakpoint"), words))
    });
    let dropped = subject.prompt.call.dropped.iter().map(|marker| {
        let words = Words::new(
            "the AI SDK does not send this marker to its provider, so it caches nothing",
            format!("write it as `providerOptions.{}`", marker.expected),
        );
        subject.finding(Severity::Warning, Label::new(marker.span, "this breakpoint"), words)
    });
    let on_thinking = subject.prompt.counted.iter().filter_map(|marker| {
        let words = Words::new(
            "this block may be a thinking block, and a marker on one is rejected",
            "mark the last block whose type is not `thinking` or `redacted_thinking`",
        );
        let (span, severity) = marker.on_thinking?;
        Some(subject.finding(severity, Label::new(span, "picked by its position alone"), words))
    });
    findings.chain(dropped).chain(on_thinking).collect()
}

fn fault(subject: &Subject, marker: Marker) -> Option<Fault> {
    let spelling = marker.breakpoint.spelling;
    if let Ttl::Invalid(written) = &marker.breakpoint.ttl {
        let message = format!("`{written}` is no TTL");
        let is_sent = spelling != Spelling::Declared;
        let severity = if is_sent { subject.rejection(Fact::Ttls) } else { Severity::Warning };
        return Some((severity, Words::new(message, ttl_advice(subject))));
    }
    // A gateway rewrites the marker, and an unknown server may take anything.
    let model = &subject.model;
    let is_own = model.provider.markers.as_ref().is_some_and(|it| it.spellings.contains(&spelling));
    let is_converted = model.converted.contains(&spelling);
    if model.matched == Match::Unknown || is_converted && !is_own {
        return None;
    }
    // Code may rework a piece before it sends it.
    let is_as_sent =
        subject.prompt.origin != Origin::Code || subject.prompt.call.is_sent_as_laid_out;
    let checks_position = is_own && !is_converted && is_as_sent;
    foreign_spelling(subject, spelling)
        .or_else(|| unsupported_ttl(subject, marker))
        .or_else(|| checks_position.then(|| wrong_position(subject, marker))?)
}

fn written(spelling: Spelling) -> &'static str {
    match spelling {
        Spelling::CacheControl => "`cache_control`",
        Spelling::CachePoint => "`cachePoint`",
        Spelling::PromptCacheBreakpoint => "`prompt_cache_breakpoint`",
        Spelling::Framework | Spelling::Declared => "a breakpoint",
    }
}

fn foreign_spelling(subject: &Subject, spelling: Spelling) -> Option<Fault> {
    let (model, dialect) = (&subject.model, subject.prompt.dialect);
    let is_wrong_api =
        matches!((spelling, dialect), (Spelling::CacheControl, Some(Dialect::BedrockConverse)));
    // An adapter's markers mostly depend on the model, in ways that its default does not show.
    let is_of_an_adapter =
        subject.prompt.origin == Origin::Code && !subject.prompt.call.shows_all_markers;
    if model.accepts(spelling) && !is_wrong_api || is_of_an_adapter {
        return None;
    }
    let advice = model.spelling(dialect).map_or_else(
        || "remove it: this model caches prefixes without markers".to_owned(),
        |own| format!("write it as {}", written(own)),
    );
    // Only a request body is known to reach the provider as it is written.
    let severity = match subject.prompt.origin {
        Origin::Request => subject.rejection(Fact::Spelling),
        Origin::Template | Origin::Code => Severity::Warning,
    };
    let message = format!("{} does not take {} here", model.name(), written(spelling));
    Some((severity, Words::new(message, advice)))
}

fn unsupported_ttl(subject: &Subject, marker: Marker) -> Option<Fault> {
    let provider = subject.model.provider;
    let (Ttl::Fixed(ttl), Some(_)) = (&marker.breakpoint.ttl, &provider.markers) else {
        return None;
    };
    let (fact, place) = match provider.lifetime(&marker.breakpoint.ttl) {
        None => (Fact::Ttls, ""),
        Some(it) if it.responses_only && subject.prompt.dialect == Some(Dialect::OpenAiChat) => {
            (Fact::TtlApi, " outside the Responses API")
        }
        Some(_) => return None,
    };
    let message = format!("{} has no TTL of {}{place}", subject.model.name(), format_ttl(*ttl));
    Some((subject.rejection(fact), Words::new(message, ttl_advice(subject))))
}

fn ttl_advice(subject: &Subject) -> String {
    let provider = subject.model.provider;
    if provider.markers.is_none() {
        return "write a duration, such as 5m or 1h".to_owned();
    }
    let is_chat = subject.prompt.dialect == Some(Dialect::OpenAiChat);
    let usable = provider.ttls.iter().filter(|lifetime| !(is_chat && lifetime.responses_only));
    format!("use {}", usable.map(|it| format_ttl(it.ttl)).collect::<Vec<_>>().join(" or "))
}

fn wrong_position(subject: &Subject, marker: Marker) -> Option<Fault> {
    let (prompt, provider) = (subject.prompt, subject.model.provider);
    let block = &prompt.blocks[marker.part.block];
    let on_block = "put it on the last content block that it should cover";
    let (fact, place, advice) = match marker.breakpoint.placement {
        Placement::Request if !provider.markers.as_ref()?.on_request => {
            (Fact::RequestMarker, "the request as a whole", on_block)
        }
        Placement::Request if last_block_disagrees(subject, marker) => {
            (Fact::RequestMarker, "a request whose last block has another TTL", "give both one TTL")
        }
        // Gateways that speak OpenAI's shape move a marker from the message to its last block.
        Placement::Message if prompt.dialect == Some(Dialect::Anthropic) => {
            (Fact::Positions, "a message", on_block)
        }
        Placement::Request | Placement::Message => return None,
        Placement::Block if !provider.can_mark(block.role, block.kind, prompt.dialect) => {
            let place = match (block.kind, block.role) {
                (BlockKind::Thinking, _) => "a thinking block",
                (BlockKind::DeferredTool, _) => "a deferred tool",
                (_, Role::Assistant) => "an assistant's message",
                _ => "a tool definition",
            };
            (Fact::Positions, place, "move it to a neighbouring text block")
        }
        Placement::Block if is_on_empty_text(subject, marker) => {
            (Fact::Positions, "an empty text block", on_block)
        }
        Placement::Block if prompt.call.on_empty_text.contains(&marker.part.span) => {
            let message =
                format!("this text may be empty, and {} then rejects its marker", provider.name);
            return Some((
                Severity::Warning,
                Words::new(message, "leave the block out when it has no text"),
            ));
        }
        Placement::Block => return None,
    };
    let message = format!("{} takes no such breakpoint on {place}", provider.name);
    Some((subject.rejection(fact), Words::new(message, advice)))
}

fn last_block_disagrees(subject: &Subject, marker: Marker) -> bool {
    let before = subject.prompt.parts[..marker.index].last().and_then(Part::breakpoint);
    let ttls = before.and_then(|it| subject.ttl(it)).zip(subject.ttl(marker.breakpoint));
    subject.prompt.extent == Extent::Whole && ttls.is_some_and(|(block, request)| block != request)
}

fn is_on_empty_text(subject: &Subject, marker: Marker) -> bool {
    let prompt = subject.prompt;
    let above = prompt.parts[..marker.index].iter().rev();
    let mut own = above.take_while(|part| part.block == marker.part.block);
    prompt.origin == Origin::Request
        && marker.breakpoint.spelling == Spelling::CacheControl
        && prompt.blocks[marker.part.block].kind == BlockKind::Text
        && own.all(|part| part.text().is_some_and(|text| text.as_str().is_empty()))
}
