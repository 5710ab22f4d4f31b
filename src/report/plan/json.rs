//! The JSON report. Scripts rely on its fields, so it has types of its own.

use serde::Serialize;

use super::Plans;
use super::sentences::{self, rounded};
use crate::base::Span;
use crate::base::wording::clean;
use crate::files::Files;
use crate::model::Tier;
use crate::plan::{Arrangement, Audience, Move, Plan, variables};
use crate::provider::format_ttl;
use crate::report::check::json::SkippedRow;

#[derive(Serialize)]
struct Document {
    version: u32,
    prompts: Vec<PromptRow>,
    skipped: Vec<SkippedRow>,
    assumptions: Vec<String>,
}

#[derive(Serialize)]
struct PromptRow {
    #[serde(flatten)]
    place: Place,
    symbol: String,
    model: String,
    min_tokens: u32,
    variables: Vec<VariableRow>,
    written: PlanRow,
    current: PlanRow,
    proposed: PlanRow,
    moves: Vec<MoveRow>,
    /// Why no breakpoint is proposed.
    empty: Option<String>,
    advice: Vec<String>,
    sdk: Option<&'static str>,
    code: Option<String>,
}

#[derive(Serialize)]
struct Place {
    path: String,
    line: u32,
}

#[derive(Serialize)]
struct VariableRow {
    name: String,
    tier: Tier,
    reason: String,
}

#[derive(Serialize)]
struct PlanRow {
    breakpoints: Vec<BreakpointRow>,
    layout: Vec<RunRow>,
    hit_rate: f64,
    cost_usd_per_1000: f64,
}

#[derive(Serialize)]
struct RunRow {
    tier: Tier,
    tokens: u32,
}

#[derive(Serialize)]
struct BreakpointRow {
    tier: Tier,
    ttl: String,
    prefix_tokens: u32,
    #[serde(flatten)]
    place: Place,
    audience: Audience,
    marker: Option<String>,
}

#[derive(Serialize)]
struct MoveRow {
    #[serde(flatten)]
    place: Place,
    tier: Tier,
    variables: Vec<String>,
    after: Place,
    tokens_passed: u32,
}

pub fn json(all: &[Plans]) -> serde_json::Result<String> {
    let prompts =
        all.iter().flat_map(|one| one.plans.iter().map(|plan| prompt(&one.project.files, plan)));
    let skipped = all.iter().flat_map(|one| one.skipped.iter().map(|it| (&one.project.files, it)));
    let plans = all.iter().flat_map(|one| one.plans.iter().map(|plan| (one.project, plan)));
    let document = Document {
        version: 1,
        prompts: prompts.collect(),
        skipped: skipped.map(SkippedRow::new).collect(),
        assumptions: sentences::assumptions(plans, usize::MAX),
    };
    Ok(serde_json::to_string_pretty(&document)? + "\n")
}

fn prompt(files: &Files, plan: &Plan) -> PromptRow {
    let variables = variables(&plan.prompt.parts).into_iter().map(|value| VariableRow {
        name: clean(&value.name),
        tier: value.tier,
        reason: clean(&value.reason),
    });
    PromptRow {
        place: Place::start(files, plan.prompt.span),
        symbol: clean(&plan.prompt.symbol),
        model: clean(plan.model.name()),
        min_tokens: plan.model.min_tokens,
        variables: variables.collect(),
        written: arrangement(files, plan, &plan.written),
        current: arrangement(files, plan, &plan.current),
        proposed: arrangement(files, plan, &plan.proposed),
        moves: sentences::moves(files, plan).iter().map(|one| moved(files, one)).collect(),
        empty: sentences::why_empty(plan),
        advice: [sentences::steps(files, plan), sentences::advice(plan)].concat(),
        sdk: plan.sdk.map(|it| it.name().trim_start_matches("the ")),
        code: plan.code(),
    }
}

fn arrangement(files: &Files, plan: &Plan, arrangement: &Arrangement) -> PlanRow {
    let breakpoints = arrangement.breakpoints.iter().map(|it| BreakpointRow {
        tier: it.audience.tier(),
        ttl: format_ttl(it.ttl),
        prefix_tokens: it.prefix_tokens,
        place: Place::end(files, it.after),
        audience: it.audience,
        marker: plan.marker(it),
    });
    PlanRow {
        breakpoints: breakpoints.collect(),
        layout: arrangement.strip.iter().map(|&(tier, tokens)| RunRow { tier, tokens }).collect(),
        hit_rate: rounded(arrangement.charge.hit_rate()),
        cost_usd_per_1000: rounded(arrangement.charge.cost_usd * 1000.0),
    }
}

fn moved(files: &Files, one: &Move) -> MoveRow {
    MoveRow {
        place: Place::start(files, one.from),
        tier: one.tier,
        variables: one.names.iter().map(|name| clean(name)).collect(),
        after: Place::end(files, one.after),
        tokens_passed: one.passes,
    }
}

impl Place {
    fn start(files: &Files, span: Span) -> Self {
        Self { path: files.shown(span.file), line: files.position(span.file, span.start).line }
    }

    fn end(files: &Files, span: Span) -> Self {
        Self { path: files.shown(span.file), line: sentences::last_line(files, span) }
    }
}
