//! The choice of breakpoints and the cost predicted for them.

use std::time::Duration;

use prefixlint::model::{Dialect, Tier};
use prefixlint::plan::{Layout, Mark, Segment, Traffic, choose, predict};
use prefixlint::provider::{Model, Models};
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

const MINUTES_5: Duration = Duration::from_secs(300);
const HOUR: Duration = Duration::from_secs(3600);
const RESPONSES: Option<Dialect> = Some(Dialect::OpenAiResponses);

fn model(id: &str) -> Model {
    Models::default().resolve(id, None)
}

fn layout(segments: &[(Tier, u32)]) -> Layout {
    Layout::new(segments.iter().map(|&(tier, tokens)| Segment::new(tier, tokens)).collect())
}

fn chosen(layout: &Layout, id: &str, traffic: Option<&Traffic>) -> Vec<(usize, Duration)> {
    choose(layout, &model(id), traffic, None).iter().map(|mark| (mark.after, mark.ttl)).collect()
}

fn chat(static_tokens: u32) -> Layout {
    use Tier::*;
    layout(&[(Static, static_tokens), (Tenant, 800), (User, 100), (History, 300), (Request, 50)])
}

#[test]
fn default_plans() {
    let half_hour = HOUR / 2;
    assert_eq!(
        chosen(&chat(2000), "claude-sonnet-4-6", None),
        [(0, HOUR), (1, HOUR), (3, MINUTES_5)]
    );
    assert_eq!(
        chosen(&chat(2000), "gpt-5.6", None),
        [(0, half_hour), (1, half_hour), (3, half_hour)]
    );
    assert_eq!(chosen(&chat(2000), "gpt-4o", None), []);
    // Minimums are cumulative, so the tenant's breakpoint covers the short static text.
    assert_eq!(chosen(&chat(400), "claude-sonnet-4-6", None), [(1, HOUR), (3, MINUTES_5)]);
}

#[test]
fn a_breakpoint_that_loses_money_is_left_out() {
    let layout = layout(&[(Tier::Static, 2000), (Tier::Tenant, 2000), (Tier::Request, 50)]);
    let traffic = Traffic { requests_per_hour: 2000.0, tenants: 1e6, ..Traffic::default() };
    assert_eq!(chosen(&layout, "claude-sonnet-4-6", Some(&traffic)), [(0, MINUTES_5)]);
}

#[test]
fn expiry_follows_random_arrivals() {
    // One request every five minutes on average finds the entry gone 1/e of the time.
    let layout = layout(&[(Tier::Static, 2000), (Tier::Request, 100)]);
    let traffic = Traffic { requests_per_hour: 12.0, ..Traffic::default() };
    let marks = [Mark { after: 0, ttl: MINUTES_5 }];
    let charge = predict(&layout, &marks, &model("claude-sonnet-4-6"), &traffic);
    assert!((charge.written - 2000.0 / std::f64::consts::E).abs() < 1e-6);
    assert!((charge.uncached - 100.0).abs() < 1e-6);
}

#[test]
fn a_conversation_reads_what_its_last_turn_wrote() {
    // Turn 1 has no history to mark, turn 2 writes 2,500, and turn 3 reads those and writes 500.
    let layout = layout(&[(Tier::User, 2000), (Tier::History, 500), (Tier::Request, 100)]);
    let traffic = Traffic { turns_per_conversation: Some(3.0), ..Traffic::default() };
    let marks = [Mark { after: 1, ttl: MINUTES_5 }];
    let charge = predict(&layout, &marks, &model("claude-sonnet-4-6"), &traffic) * 3.0;
    assert_eq!(
        [charge.read, charge.written, charge.uncached].map(f64::round),
        [2500.0, 3000.0, 2300.0]
    );
}

/// The limits on a plan, stated afresh from the segments.
fn is_legal(layout: &Layout, marks: &[Mark], model: &Model, turns: u32) -> bool {
    let Some(markers) = &model.provider.markers else { return marks.is_empty() };
    let allowed = |mark: &Mark| {
        let covered = &layout.segments[..=mark.after];
        let history =
            covered.iter().position(|it| it.tier == Tier::History).unwrap_or(covered.len());
        let (before, after) = covered.split_at(history);
        let size = |it: &Segment| it.tokens * if it.tier == Tier::History { turns - 1 } else { 1 };
        let personal = covered.iter().any(|it| matches!(it.tier, Tier::User | Tier::Unknown));
        covered[mark.after].markable
            && before.iter().all(|it| it.tier != Tier::Request)
            && after.iter().all(|it| it.kept || it.tier == Tier::History)
            && covered.iter().map(size).sum::<u32>() >= model.min_tokens
            && covered.iter().filter_map(|it| it.max_age).all(|max_age| mark.ttl <= max_age)
            && model.provider.ttls.iter().any(|it| it.ttl == mark.ttl)
            && (!personal || mark.ttl == model.provider.ttls[0].ttl)
    };
    marks.len() <= markers.slots
        && marks.iter().all(allowed)
        && marks.windows(2).all(|pair| pair[0].after < pair[1].after && pair[0].ttl >= pair[1].ttl)
}

/// Every way to give each segment one of the TTLs, or none.
fn all_plans(layout: &Layout, model: &Model) -> Vec<Vec<Mark>> {
    (0..layout.segments.len()).fold(vec![Vec::new()], |plans, after| {
        let marked = model.provider.ttls.iter().flat_map(|lifetime| {
            plans.iter().map(move |plan| [plan, &[Mark { after, ttl: lifetime.ttl }][..]].concat())
        });
        marked.chain(plans.iter().cloned()).collect()
    })
}

prop_compose! {
    fn segments()(
        tier in select(vec![Tier::Static, Tier::Static, Tier::Tenant, Tier::User, Tier::History, Tier::Request, Tier::Unknown]),
        tokens in 0..3000_u32,
        markable in prop::bool::weighted(0.8),
        kept in any::<bool>(),
        max_age in prop::option::weighted(0.15, select(vec![60, 600, 7200])),
    ) -> Segment {
        Segment { tier, tokens, markable, kept, max_age: max_age.map(Duration::from_secs) }
    }
}

prop_compose! {
    fn layouts()(mut segments in prop::collection::vec(segments(), 0..8), tidy in any::<bool>()) -> Layout {
        if tidy {
            segments.sort_by_key(|segment| segment.tier.narrowness());
        }
        Layout::new(segments)
    }
}

prop_compose! {
    fn traffics()(rate in -1.0..4.0, tenants in 1..200_u32, users in 1..50_u32, turns in 1..8_u32, gap in 0.5..3.8) -> Traffic {
        Traffic {
            requests_per_hour: 10_f64.powf(rate),
            tenants: tenants.into(),
            users: (tenants * users).into(),
            turns_per_conversation: Some(turns.into()),
            seconds_between_turns: 10_f64.powf(gap),
        }
    }
}

fn models() -> impl Strategy<Value = Model> {
    let ids = [
        "claude-sonnet-5-6",
        "claude-haiku-4-5",
        "bedrock/claude-3-7-sonnet",
        "nova-pro",
        "gpt-5.6",
        "azure/gpt-5.6",
        "gpt-4o",
        "qwen3.8-max",
        "qwen4-max",
    ];
    select(ids.to_vec()).prop_map(model)
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 600, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn every_default_plan_is_legal(layout in layouts(), model in models()) {
        let marks = choose(&layout, &model, None, RESPONSES);
        prop_assert!(is_legal(&layout, &marks, &model, Traffic::default().turns(&layout)), "{marks:?}");
    }

    #[test]
    fn with_traffic_no_legal_plan_is_cheaper(layout in layouts(), model in models(), traffic in traffics()) {
        let legal = |marks: &[Mark]| is_legal(&layout, marks, &model, traffic.turns(&layout));
        let cost = |marks: &[Mark]| predict(&layout, marks, &model, &traffic).cost_usd;
        let marks = choose(&layout, &model, Some(&traffic), RESPONSES);
        prop_assert!(legal(&marks), "{marks:?}");
        for other in all_plans(&layout, &model).iter().filter(|other| legal(other)) {
            prop_assert!(cost(&marks) <= cost(other) * (1.0 + 1e-8), "{other:?} beats {marks:?}");
        }
    }
}
