//! The report for a terminal.

use indexmap::IndexMap;
use rayon::prelude::*;
use unicode_width::UnicodeWidthStr;

use super::strip::{self, Paint};
use super::{Plans, sentences};
use crate::base::wording::{clean, counted};
use crate::model::{Extent, Spelling, Tier};
use crate::plan::paragraphs::rank;
use crate::plan::{Arrangement, Audience, Plan};
use crate::project::Project;
use crate::provider::format_ttl;
use crate::report::check::skip_line;

const LINE_WIDTH: usize = 80;
/// More moves than these are counted, not listed.
const MAX_MOVES: usize = 12;

pub fn text(all: &[Plans], colour: bool) -> String {
    let paint = Paint(colour);
    let mut sections: Vec<String> = Vec::new();
    for one in all {
        let shown = one.plans.par_iter().filter(|plan| plan.prompt.extent != Extent::Markers);
        sections.par_extend(shown.map(|plan| Page { project: one.project, plan, paint }.write()));
    }
    let mut closing = vec![match sections.len() {
        0 => "Found no prompts.".to_owned(),
        count => format!("Planned {}, assuming:", counted(count, "prompt")),
    }];
    let assumptions = sentences::assumptions(all).into_iter().filter(|_| !sections.is_empty());
    closing.extend(assumptions.map(|line| paint.dim(&wrap("  - ", 4, &line))));
    for one in all {
        closing.extend(one.skipped.iter().map(|it| skip_line(&one.project.files, it)));
    }
    sections.push(closing.join("\n"));
    sections.join("\n\n") + "\n"
}

struct Page<'a> {
    project: &'a Project,
    plan: &'a Plan<'a>,
    paint: Paint,
}

impl Page<'_> {
    fn write(&self) -> String {
        let advice = sentences::advice(self.plan).iter().map(|it| wrap("    - ", 6, it)).collect();
        let sections = [
            ("Values", self.values()),
            ("Moves, in their new order", self.moves()),
            ("Breakpoints", self.breakpoints()),
            ("Cost of 1,000 requests", self.costs()),
            ("Also", advice),
        ];
        let mut parts = vec![self.title(), self.strips().join("\n")];
        for (heading, lines) in sections.into_iter().filter(|section| !section.1.is_empty()) {
            parts.push(format!("  {}\n{}", self.paint.bold(heading), lines.join("\n")));
        }
        parts.join("\n\n")
    }

    fn title(&self) -> String {
        let (files, prompt) = (&self.project.files, self.plan.prompt);
        let mut title = files.shown(prompt.span.file);
        if !prompt.symbol.is_empty() {
            let line = files.position(prompt.span.file, prompt.span.start).line;
            title = format!("{title}:{line} {}", prompt.symbol);
        }
        let model = format!("({})", clean(self.plan.model.name()));
        let title = self.paint.with(anstyle::Style::new().bold().underline(), &clean(&title));
        format!("{title} {}", self.paint.dim(&model))
    }

    fn strips(&self) -> Vec<String> {
        let Plan { written, proposed, moves, .. } = self.plan;
        let mut lines = Vec::new();
        let mut draw = |label: &str, arrangement, numbered| {
            let (cells, marks) = strip::draw(arrangement, numbered, self.paint);
            lines.push(format!("  {label:<10}{cells}"));
            lines.extend(marks.map(|marks| format!("{:12}{marks}", "")));
        };
        draw("now", written, false);
        if !moves.is_empty() || !proposed.breakpoints.is_empty() {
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
        let mut values = self.plan.variables();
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
        let moves = &self.plan.moves;
        let sentence =
            |one| wrap("    - ", 6, &sentences::a_move(&self.project.files, self.plan, one));
        let mut lines: Vec<_> = moves.iter().take(MAX_MOVES).map(sentence).collect();
        if let Some(more @ 1..) = moves.len().checked_sub(MAX_MOVES) {
            lines.push(format!("    - And {more} more, listed by `--format json`."));
        }
        lines
    }

    fn breakpoints(&self) -> Vec<String> {
        let Plan { model, prompt, proposed, .. } = self.plan;
        let mut lines = Vec::from_iter(
            sentences::why_empty(self.plan).map(|why| wrap("    ", 4, &format!("None. {why}"))),
        );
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
            lines.extend(model.marker(prompt.dialect, it.ttl).map(|marker| {
                let own_item = model.spelling(prompt.dialect) == Some(Spelling::CachePoint);
                let json = if own_item { format!("{{{}}}", marker.json()) } else { marker.json() };
                format!("       {}", self.paint.dim(&json))
            }));
        }
        lines
    }

    fn costs(&self) -> Vec<String> {
        let Plan { written, current, proposed, moves, .. } = self.plan;
        let differs = |other: &Arrangement| {
            sentences::dollars(&other.charge) != sentences::dollars(&written.charge)
        };
        if !differs(proposed) && written.charge.read == 0.0 {
            return Vec::new();
        }
        let unmoved = (!moves.is_empty() && !current.breakpoints.is_empty()).then(|| {
            let ttls: Vec<_> = current
                .breakpoints
                .iter()
                .map(|it| {
                    format!(
                        "{} after {}",
                        format_ttl(it.ttl),
                        sentences::end_of(&self.project.files, self.plan, it.after)
                    )
                })
                .collect();
            let row = self.cost("markers, no moves", current);
            format!("{row}\n{}", self.paint.dim(&wrap("      ", 6, &ttls.join(", "))))
        });
        [Some(self.cost("now", written)), unmoved, Some(self.cost("proposed", proposed))]
            .into_iter()
            .flatten()
            .collect()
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
