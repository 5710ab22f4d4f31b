//! What a plan says in words, in every format.

use indexmap::{IndexMap, IndexSet};

use super::ranking::Entry;
use crate::base::Span;
use crate::base::wording::{self, clean, names, thousands};
use crate::files::Files;
use crate::model::{Evidence, Extent, Origin, Tier, Value};
use crate::plan::{
    Audience, Empty, LARGE_VALUE_TOKENS, Move, Plan, Planned, TURN_TOKENS, Traffic, VALUE_TOKENS,
    variables,
};
use crate::provider::{Charge, Model, format_ttl};

pub fn last_line(files: &Files, span: Span) -> u32 {
    files.position(span.file, span.end.saturating_sub(1).max(span.start)).line
}

/// `line 7`, or `header.j2:7` in another file than the prompt's.
pub fn end_of(files: &Files, plan: &Plan, span: Span) -> String {
    match last_line(files, span) {
        line if span.file == plan.prompt.span.file => format!("line {line}"),
        line => format!("{}:{line}", clean(&files.shown(span.file))),
    }
}

/// A count, with a tilde since the sizes of values are never exact.
pub fn tokens(count: u32) -> String {
    format!("~{}", thousands(count.into()))
}

/// The cost of 1,000 such requests.
pub fn dollars(charge: &Charge) -> String {
    wording::dollars(charge.cost_usd * 1000.0)
}

/// A clause on what a list leaves out, if anything.
pub fn more(count: usize, noun: &str) -> Option<String> {
    let items = wording::counted(count, &format!("more {noun}"));
    (count > 0).then(|| format!("and {items}, listed by `--format json`"))
}

/// As JSON gives a cost or a rate.
pub fn rounded(number: f64) -> f64 {
    (number * 1e4).round() / 1e4
}

pub fn title(files: &Files, plan: &Plan) -> String {
    let (Span { file, start, .. }, symbol) = (plan.prompt.span, &plan.prompt.symbol);
    clean(&match symbol.is_empty() && plan.prompt.origin != Origin::Code {
        true => files.shown(file),
        false => format!("{}:{} {symbol}", files.shown(file), files.position(file, start).line),
    })
    .trim_end()
    .to_owned()
}

/// One move for each edit. A helper's line may stand in a prompt many times, and is moved once.
pub fn moves(files: &Files, plan: &Plan) -> Vec<Move> {
    let mut by_line = IndexMap::<_, Vec<(usize, Move)>>::new();
    for (order, one) in plan.moves.iter().enumerate() {
        let line = (one.from.file, files.position(one.from.file, one.from.start).line);
        let known = by_line.entry(line).or_default();
        let is_same = |it: &&mut (usize, Move)| {
            it.1.below == one.below || one.names.iter().all(|name| it.1.names.contains(name))
        };
        match known.iter_mut().find(is_same) {
            Some((_, first)) => first.names.extend(one.names.iter().cloned()),
            None => known.push((order, one.clone())),
        }
    }
    let mut moves = Vec::from_iter(by_line.into_values().flatten());
    moves.sort_by_key(|it| it.0);
    moves.into_iter().map(|it| it.1).collect()
}

pub fn a_move(files: &Files, plan: &Plan, one: &Move) -> String {
    let start = Span { end: one.from.start, ..one.from };
    let (first, last) = (last_line(files, start), last_line(files, one.to));
    let from = end_of(files, plan, start);
    let lines = match one.from.file {
        file if file != one.to.file => {
            format!("the text from {from} through {}", end_of(files, plan, one.to))
        }
        _ if first >= last => from,
        file if file == plan.prompt.span.file => format!("lines {first}-{last}"),
        _ => format!("{from}-{last}"),
    };
    let held =
        if one.names.is_empty() { String::new() } else { format!(" ({})", names(&one.names)) };
    let target = match one.below {
        Tier::History => "the history".to_owned(),
        Tier::Unknown => "the text of unknown tier".to_owned(),
        tier => format!("the {} text", tier.name()),
    };
    let turn = if one.leaves_message { ", into a later message" } else { "" };
    let why = match (one.too_fresh, one.is_guess) {
        (true, _) => " Its max_age is under the shortest TTL.",
        (_, true) => " Or, if it never changes, declare it static.",
        _ => "",
    };
    let after = end_of(files, plan, one.after);
    format!("Move {lines}{held} below {target}, after {after}{turn}.{why}")
}

pub fn who_shares(audience: Audience) -> &'static str {
    match audience {
        Audience::Everyone => "everyone",
        Audience::Tenant => "each tenant",
        Audience::User => "each user",
        Audience::Conversation => "each conversation",
        Audience::Nobody => "nobody",
    }
}

pub fn why_ttl(breakpoint: &Planned, model: &Model, has_traffic: bool) -> String {
    let longer = model.provider.ttls.iter().find(|lifetime| lifetime.ttl > breakpoint.ttl);
    let limit = breakpoint.max_age.filter(|&age| longer.is_some_and(|longer| age < longer.ttl));
    let is_default = breakpoint.ttl == model.provider.default_lifetime().ttl;
    let why = match limit {
        Some(age) => &format!("is the longest within the max_age of {}", format_ttl(age)),
        None if model.provider.ttls.len() == 1 => "is the only TTL",
        None if breakpoint.personal && is_default => "is the shortest TTL, as it holds user values",
        None if has_traffic => "is the cheapest TTL for this traffic",
        None if breakpoint.audience == Audience::Conversation => {
            "is enough, as each turn renews it"
        }
        None if is_default => "is the default, and each read renews it",
        None => "keeps it alive through quiet spells",
    };
    format!("{} {why}", format_ttl(breakpoint.ttl))
}

pub fn why_empty(plan: &Plan) -> Option<String> {
    let (model, whole) = (&plan.model, plan.prompt.extent == Extent::Whole);
    Some(match plan.empty? {
        Empty::NoPrefix => {
            "This is not the start of a request, so it has no prefix to cache.".to_owned()
        }
        Empty::Automatic => format!(
            "{} takes no markers and caches any prefix that it has seen, so only the order counts.",
            clean(model.name())
        ),
        Empty::TooShort(shared) => format!(
            "The {} tokens that can be shared are under the minimum of {}{}.",
            tokens(shared),
            thousands(model.min_tokens.into()),
            if whole { "" } else { ", unless tools or other text come first" }
        ),
        Empty::NoLegalPlace => {
            "No long enough prefix ends on a block that takes a marker and stays \
            true for the shortest TTL."
                .to_owned()
        }
        Empty::LosesMoney => {
            "At this traffic, no marker would save what its writes cost.".to_owned()
        }
    })
}

/// What the proposal asks for besides its moves and its markers.
pub fn steps(files: &Files, plan: &Plan) -> Vec<String> {
    let Plan { written, proposed, model, .. } = plan;
    let mut steps = Vec::new();
    let marked = written.breakpoints.len().saturating_sub(plan.needs_explicit_mode.into());
    let place = |it: &Planned| end_of(files, plan, it.after);
    let stay = IndexSet::<_>::from_iter(proposed.breakpoints.iter().map(place));
    let gone = &IndexSet::<_>::from_iter(written.breakpoints[..marked].iter().map(place)) - &stay;
    if !gone.is_empty() {
        let noun = if gone.len() == 1 { "marker" } else { "markers" };
        steps.push(format!("Remove the {noun} after {}.", Vec::from_iter(gone).join(", ")));
    }
    if plan.needs_explicit_mode {
        let unless = match plan.prompt.extent {
            Extent::Piece => " Leave this out if a conversation follows the text.",
            _ => "",
        };
        steps.push(format!(
            r#"Send "prompt_cache_options": {{"mode": "explicit"}}, or each request also pays to write its last message.{unless}"#
        ));
    }
    if let Some(key) = model.provider.key.as_ref().filter(|_| plan.partition == Audience::Nobody) {
        steps.push(format!(
            "Give `{key}` one value for each tenant. It changes on every request, so nothing is read."
        ));
    }
    if plan.needs_steady_tools {
        steps.push(
            "Send the same tools on every turn. Each change loses the whole prefix.".to_owned(),
        );
    }
    if plan.is_forced() {
        let broken =
            written.breakpoints.iter().find_map(|it| it.max_age.filter(|&age| age < it.ttl));
        steps.push(match broken.map(format_ttl) {
            Some(age) => format!("This costs more than now, as a TTL that is written outlasts the declared max_age of {age}."),
            None => "This costs more than now, as a TTL that is written follows a shorter one.".to_owned(),
        });
    }
    steps
}

/// What the steps leave unsaid.
pub fn advice(plan: &Plan) -> Vec<String> {
    let variables = variables(&plan.prompt.parts);
    let named = |wanted: fn(&Value) -> bool| {
        Some(names(variables.iter().filter(|it| wanted(it)).map(|it| &it.name)))
            .filter(|it| !it.is_empty())
    };
    let is_tenants = |it: &Value| it.tier == Tier::Tenant && it.evidence > Evidence::WeakName;
    let covers = |audience| plan.proposed.breakpoints.iter().any(|it| it.audience == audience);
    let provider = plan.model.provider;
    let mut advice = Vec::new();
    if provider.markers.as_ref().is_some_and(|it| it.look_back == 1)
        && covers(Audience::Conversation)
        && !plan.is_unchanged
    {
        advice.push(
            "Keep the previous turn's marker too: an entry is found only at a marker.".to_owned(),
        );
    }
    advice.extend(plan.slides_at.map(|turn| {
        format!(
            "From turn {turn} on the oldest messages are dropped, so no history is read. Drop many at once, and seldom."
        )
    }));
    advice.extend(isolation(plan));
    if let Some(facts) = named(is_tenants).filter(|_| covers(Audience::Tenant)) {
        advice.push(format!(
            "If your code keeps the rendered text, put a version of {facts} in its key: a TTL does not notice a change."
        ));
    }
    if let Some(unknown) = named(|it| it.tier == Tier::Unknown) {
        advice.push(format!(
            "Declare {unknown} under `variables` in prefixlint.yaml. What is unknown is never shared."
        ));
    }
    advice
}

fn isolation(plan: &Plan) -> Option<String> {
    let key = plan.model.provider.key.as_ref()?;
    let keyed = plan.keyed_by_tenant.as_ref().filter(|_| plan.proposed.charge.read > 0.0);
    Some(match plan.partition {
        Audience::Everyone => format!(
            "A `{key}` for each tenant keeps tenants' entries apart, static text included: {} for 1,000 requests.",
            dollars(keyed?)
        ),
        Audience::Nobody => return None,
        audience => format!(
            "`{key}` splits the whole prefix for {}; the costs include that.",
            who_shares(audience)
        ),
    })
}

/// What the plans take for granted, with the figures of the first few models.
pub fn assumptions<'a>(plans: impl Iterator<Item = Entry<'a>>, most_models: usize) -> Vec<String> {
    let (mut models, mut traffics) = (IndexMap::new(), IndexSet::new());
    for (project, Plan { model, .. }) in plans {
        models.entry((model.name(), model.assumption())).or_insert(model);
        traffics.insert(traffic(project.config.traffic.as_ref()));
    }
    let mut lines = IndexSet::new();
    for ((_, assumption), model) in models.iter().take(most_models) {
        lines.extend(assumption.as_ref().map(|it| format!("Model: {}.", clean(it))));
        lines.insert(figures(model));
    }
    lines.extend(more(models.len().saturating_sub(most_models), "model"));
    lines.extend(traffics);
    if !lines.is_empty() {
        lines.insert(format!(
            "Sizes: {VALUE_TOKENS} tokens a value, {LARGE_VALUE_TOKENS} a document or list and \
             {TURN_TOKENS} a turn, unless `tokens` is declared; the largest arm of a branch; one pass of a loop."
        ));
    }
    lines.into_iter().collect()
}

fn figures(model: &Model) -> String {
    let provider = model.provider;
    let price = if model.id.is_empty() { "a nominal " } else { "" };
    format!(
        "{}: {price}${} a million input tokens, reads at {}x, a {}-token minimum, shared within one {}; \
         {} rules as of {}.{}",
        clean(if model.id.is_empty() { model.name() } else { &model.id }),
        model.input_price,
        (model.read * 1e3).round() / 1e3,
        thousands(model.min_tokens.into()),
        provider.isolation,
        provider.name,
        provider.checked,
        if model.tokenizer.is_exact() { "" } else { " Its token counts are estimates." },
    )
}

fn traffic(given: Option<&Traffic>) -> String {
    let Traffic {
        requests_per_hour,
        tenants,
        users,
        turns_per_conversation,
        seconds_between_turns,
    } = given.cloned().unwrap_or_default();
    let turns = match turns_per_conversation {
        Some(turns) => format!("{} turns a conversation", turns.round()),
        None => format!("with history {} turns a conversation", Traffic::USUAL_TURNS),
    };
    format!(
        "Traffic: {requests_per_hour} requests an hour from {users} users of {tenants} tenants; {turns}, \
         {seconds_between_turns} s apart.{}",
        if given.is_some() {
            ""
        } else {
            " Set `traffic` in prefixlint.yaml to get the cheapest plan for yours."
        }
    )
}
