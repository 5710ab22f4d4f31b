//! The report for a terminal.

use indexmap::IndexMap;
use rustc_hash::FxHashSet;
use unicode_width::UnicodeWidthStr;

use super::ranking::{Entry, Ranking};
use super::strip::{self, Paint};
use super::{Plans, sentences};
use crate::base::Span;
use crate::base::wording::{clean, counted};
use crate::check::files_of;
use crate::model::{Extent, Spelling, Tier};
use crate::plan::paragraphs::rank;
use crate::plan::{Arrangement, Audience, LEAST_SAVING, Plan, Planned, variables};
use crate::project::Project;
use crate::provider::format_ttl;
use crate::report::check::skip_line;

const LINE_WIDTH: usize = 80;
/// More moves than these are counted, not listed.
const MAX_MOVES: usize = 12;
/// What a folder's report shows at most, so that it stays a few screens long.
const FOLDER_PLANS: usize = 3;
const FOLDER_PLAN_LINES: usize = 135;
const FOLDER_MOVES: usize = 5;
const FOLDER_MODELS: usize = 3;
const FOLDER_SKIPS: usize = 5;

/// The whole plans of the files that are named, and a ranking of the other prompts.
pub fn text(all: &[Plans], colour: bool) -> String {
    let paint = Paint(colour);
    let entries = all.iter().flat_map(|one| one.plans.iter().map(|plan| (one.project, plan)));
    let (named, others): (Vec<_>, Vec<_>) = entries
        .filter(|(_, plan)| plan.prompt.extent != Extent::Markers)
        .partition(|(project, plan)| files_of(plan.prompt).any(|file| project.is_named(file)));
    let (count, is_folder) = (named.len() + others.len(), !others.is_empty());
    let ranking = Ranking::new(others);
    let whole = |&(project, plan): &Entry| Page { project, plan, paint, is_whole: true }.write();
    let mut sections = Vec::from_iter(named.iter().map(whole));
    sections.extend(is_folder.then(|| ranking.summary(paint).join("\n")));
    sections.extend(first_plans(ranking.listed(), paint));

    let mut closing = vec![match count {
        0 => "Found no prompts.".to_owned(),
        count => format!("Planned {}, assuming:", counted(count, "prompt")),
    }];
    let planned = named.iter().chain(&ranking.ranked).chain(&ranking.idle).copied();
    let assumptions = sentences::assumptions(planned, named.len() + FOLDER_MODELS);
    closing.extend(assumptions.iter().map(|line| paint.dim(&wrap("  - ", 4, line))));
    let skipped = all.iter().flat_map(|one| one.skipped.iter().map(|it| (one.project, it)));
    let (asked, rest): (Vec<_>, Vec<_>) =
        skipped.partition(|(project, it)| project.is_named(it.file));
    let shown = asked.iter().chain(rest.iter().take(FOLDER_SKIPS));
    closing.extend(shown.map(|(project, it)| skip_line(&project.files, it)));
    closing.extend(sentences::more(rest.len().saturating_sub(FOLDER_SKIPS), "skipped place"));
    sections.push(closing.join("\n"));
    sections.join("\n\n") + "\n"
}

/// The best plans that share no step, as the calls that send one system prompt do.
fn first_plans(ranked: &[Entry], paint: Paint) -> Vec<String> {
    let (mut pages, mut edited, mut lines) = (Vec::new(), FxHashSet::default(), 0);
    for &(project, plan) in ranked {
        let marked = plan.proposed.breakpoints.iter().chain(&plan.written.breakpoints);
        let spans = plan.moves.iter().map(|it| it.from).chain(marked.map(|it| it.after));
        let files = &project.files;
        let line = |it: Span| (files.shown(it.file), files.position(it.file, it.start).line);
        let places = FxHashSet::from_iter(spans.map(line));
        if pages.len() == FOLDER_PLANS || !places.is_disjoint(&edited) {
            continue;
        }
        let page = Page { project, plan, paint, is_whole: false }.write();
        if pages.is_empty() || lines + page.lines().count() <= FOLDER_PLAN_LINES {
            lines += page.lines().count();
            pages.push(page);
            edited.extend(places);
        }
    }
    pages
}

struct Page<'a> {
    project: &'a Project,
    plan: &'a Plan<'a>,
    paint: Paint,
    /// With its values, and more of its moves.
    is_whole: bool,
}

impl Page<'_> {
    fn write(&self) -> String {
        let (files, plan, paint) = (&self.project.files, self.plan, self.paint);
        let code = plan.code().unwrap_or_default();
        let unless =
            if plan.model.written.is_empty() { ", if the assumed model is right" } else { "" };
        let steps = bullets(sentences::steps(files, plan));
        let sections = [
            ("Values", if self.is_whole { self.values() } else { Vec::new() }),
            ("Moves, in their new order", self.moves()),
            ("Breakpoints", [self.breakpoints(code.is_empty()), steps].concat()),
            (
                &format!("Code for {}{unless}", plan.sdk.map_or("", |it| it.name())),
                code.lines().map(|line| format!("    {line}")).collect(),
            ),
            ("Cost of 1,000 requests", self.costs()),
            ("Also", bullets(sentences::advice(plan))),
        ];
        let title =
            paint.with(anstyle::Style::new().bold().underline(), &sentences::title(files, plan));
        let model = paint.dim(&format!("({})", clean(plan.model.name())));
        let mut parts = vec![format!("{title} {model}"), self.strips().join("\n")];
        for (heading, lines) in sections.into_iter().filter(|section| !section.1.is_empty()) {
            parts.push(format!("  {}\n{}", paint.bold(heading), lines.join("\n")));
        }
        parts.join("\n\n")
    }

    fn strips(&self) -> Vec<String> {
        let Plan { written, proposed, is_unchanged, .. } = self.plan;
        let mut lines = Vec::new();
        let mut draw = |label: &str, arrangement, numbered| {
            let (cells, marks) = strip::draw(arrangement, numbered, self.paint);
            lines.push(format!("  {label:<10}{cells}"));
            lines.extend(marks.map(|marks| format!("{:12}{marks}", "")));
        };
        draw("now", written, false);
        if !is_unchanged {
            draw("proposed", proposed, true);
        }
        let mut runs = written.strip.clone();
        runs.sort_by_key(|run| rank(run.0));
        let keys: Vec<_> = (runs.chunk_by(|a, b| a.0 == b.0))
            .map(|runs| {
                let tokens = runs.iter().fold(0_u32, |sum, run| sum.saturating_add(run.1));
                let tier = runs[0].0;
                format!(
                    "{} {} {}",
                    self.paint.cells(tier, 1),
                    tier.name(),
                    self.paint.dim(&sentences::tokens(tokens))
                )
            })
            .collect();
        let rows = keys.chunks(if keys.len() > 4 { 3 } else { 4 }).zip(["tokens", ""]);
        lines.extend(rows.map(|(row, label)| format!("  {label:<10}{}", row.join("  "))));
        lines
    }

    /// Values with the same tier and reason share a row.
    fn values(&self) -> Vec<String> {
        let mut values = variables(&self.plan.prompt.parts);
        values.sort_by_key(|value| rank(value.tier));
        let mut rows: IndexMap<_, Vec<_>> = IndexMap::new();
        for value in values {
            rows.entry((value.tier, &value.reason)).or_default().push(clean(&value.name));
        }
        let row = |((tier, reason), names): ((Tier, &String), Vec<String>)| {
            let tier = self.paint.tier(tier, &format!("{:<7}", tier.name()));
            let reason = self.paint.dim(&wrap(&" ".repeat(15), 15, &clean(reason)));
            format!("    {tier}  {}\n{reason}", wrap("", 13, &names.join(", ")))
        };
        rows.into_iter().map(row).collect()
    }

    fn moves(&self) -> Vec<String> {
        let files = &self.project.files;
        let moves = sentences::moves(files, self.plan);
        let most = if self.is_whole { MAX_MOVES } else { FOLDER_MOVES };
        let mut lines = Vec::from_iter(
            moves.iter().take(most).map(|it| sentences::a_move(files, self.plan, it)),
        );
        lines.extend(sentences::more(moves.len().saturating_sub(most), "move"));
        bullets(lines)
    }

    fn breakpoints(&self, with_markers: bool) -> Vec<String> {
        let Plan { model, prompt, proposed, is_unchanged, .. } = self.plan;
        if let Some(why) = sentences::why_empty(self.plan) {
            return vec![wrap("    ", 4, &format!("None. {why}"))];
        } else if *is_unchanged {
            return vec![
                "    Nothing to change: no other breakpoints are known to cost less.".to_owned(),
            ];
        }
        let mut lines = Vec::new();
        for (index, it) in proposed.breakpoints.iter().enumerate() {
            let mut place = sentences::end_of(&self.project.files, self.plan, it.after);
            if it.audience == Audience::Conversation {
                place = format!("the last repeated message ({place})");
            }
            let who = self.paint.tier(it.audience.tier(), sentences::who_shares(it.audience));
            let number = self.paint.bold(&(index + 1).to_string());
            lines.push(format!("    {number}  For {who}, after {place}"));
            let why = sentences::why_ttl(it, model, self.project.config.traffic.is_some());
            lines.push(format!("       {} tokens; {why}", sentences::tokens(it.prefix_tokens)));
            lines.extend(self.plan.marker(it).filter(|_| with_markers).map(|marker| {
                let own_item = model.spelling(prompt.dialect) == Some(Spelling::CachePoint);
                let json = if own_item { format!("{{{marker}}}") } else { marker };
                format!("       {}", self.paint.dim(&json))
            }));
        }
        lines
    }

    fn costs(&self) -> Vec<String> {
        let Plan { written, current, proposed, moves, is_unchanged, .. } = self.plan;
        let saves =
            |it: &Arrangement| it.charge.cost_usd < written.charge.cost_usd * (1.0 - LEAST_SAVING);
        if written.charge.read == 0.0 && proposed.charge == written.charge {
            return Vec::new();
        }
        let mut lines = vec![self.cost("now", written)];
        if !moves.is_empty() && !current.breakpoints.is_empty() && saves(current) {
            let marker = |it: &Planned| {
                let place = sentences::end_of(&self.project.files, self.plan, it.after);
                format!("{} after {place}", format_ttl(it.ttl))
            };
            let markers = Vec::from_iter(current.breakpoints.iter().map(marker)).join(", ");
            lines.push(self.cost("markers, no moves", current));
            lines.push(self.paint.dim(&wrap("      ", 6, &markers)));
        }
        lines.extend((!is_unchanged).then(|| self.cost("proposed", proposed)));
        lines
    }

    fn cost(&self, label: &str, arrangement: &Arrangement) -> String {
        let (charge, before) = (&arrangement.charge, self.plan.written.charge.cost_usd);
        let change = match ((charge.cost_usd / before - 1.0) * 100.0).round() {
            change if change < 0.0 => {
                self.paint.tier(Tier::Static, &format!("  saves {}%", -change))
            }
            change if change > 0.0 => {
                self.paint.tier(Tier::Request, &format!("  costs {change}% more"))
            }
            _ => String::new(),
        };
        let read = format!("{:>3.0}% read from the cache", charge.hit_rate() * 100.0);
        format!(
            "    {label:<18}{:>8}  {}{change}",
            sentences::dollars(charge),
            self.paint.dim(&read)
        )
    }
}

fn bullets(sentences: Vec<String>) -> Vec<String> {
    sentences.iter().map(|sentence| wrap("    - ", 6, sentence)).collect()
}

/// Fills lines that start at column `indent`. The first has `lead` in front.
fn wrap(lead: &str, indent: usize, text: &str) -> String {
    let (mut wrapped, mut column) = (lead.to_owned(), indent);
    for word in text.split_whitespace() {
        if column > indent && column + 1 + word.width() > LINE_WIDTH {
            wrapped += &format!("\n{:indent$}", "");
            column = indent;
        } else if column > indent {
            wrapped.push(' ');
            column += 1;
        }
        wrapped += word;
        column += word.width();
    }
    wrapped
}
