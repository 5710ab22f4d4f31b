//! The report for a terminal.

use anstyle::AnsiColor;

use super::{TIERS, USAGE_COLUMNS, breakpoints, dollars, heading, percent};
use crate::base::wording::counted;
use crate::replay::Summary;
use crate::replay::summary::{Cause, Finding, Prompt, Strip};
use crate::report::plan::strip::{self, Paint};

const MOST_PLACES: usize = 3;
const MOST_PROMPTS: usize = 5;
const MOST_TENANTS: usize = 10;

pub fn text(summary: &Summary, colour: bool) -> String {
    let mut page = Page { summary, paint: Paint(colour), lines: Vec::new() };
    page.totals();
    summary.findings.iter().for_each(|finding| page.finding(finding));
    page.causes();
    page.unavoidable();
    page.tenants();
    (1..).zip(&summary.prompts).take(MOST_PROMPTS).for_each(|(number, it)| page.prompt(number, it));
    page.footer();
    if let Some((lead, block)) = super::traffic(summary) {
        page.paragraph(lead);
        page.paragraph(block);
    }
    page.lines.join("\n") + "\n"
}

struct Page<'a> {
    summary: &'a Summary,
    paint: Paint,
    lines: Vec<String>,
}

impl Page<'_> {
    fn line(&mut self, line: impl Into<String>) {
        self.lines.push(line.into());
    }

    fn paragraph(&mut self, line: impl Into<String>) {
        self.lines.extend([String::new(), line.into()]);
    }

    /// The first column is set left, and the others right.
    fn table(&mut self, indent: &str, rows: &[Vec<String>]) {
        let width =
            |column: usize| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0);
        for (number, row) in rows.iter().enumerate() {
            let cell = |(column, text): (usize, &String)| match (column, width(column)) {
                (0, width) => format!("{text:width$}"),
                (_, width) => format!("{text:>width$}"),
            };
            let line = row.iter().enumerate().map(cell).collect::<Vec<_>>().join("   ");
            self.line(format!(
                "{indent}{}",
                if number == 0 { self.paint.dim(&line) } else { line }
            ));
        }
    }

    fn totals(&mut self) {
        let summary = self.summary;
        self.line(self.paint.bold(&super::scope(summary)));
        self.line("");
        let header = [""].into_iter().chain(USAGE_COLUMNS).map(str::to_lowercase).collect();
        let rows = super::totals(summary).into_iter();
        let rows = rows.map(|(name, cells)| [name].into_iter().chain(cells).collect());
        self.table("", &[header].into_iter().chain(rows).collect::<Vec<_>>());
        self.paragraph(match super::saving(&summary.simulated, &summary.proposed) {
            Some((saved, share)) => {
                format!("The proposed layout saves {saved} ({share}) on this traffic.")
            }
            None => "No other layout or breakpoints that were tried cost less.".to_owned(),
        });
    }

    fn finding(&mut self, finding: &Finding) {
        let label = format!("error[{}]", finding.rule);
        let label = self.paint.with(AnsiColor::Red.on_default().bold(), &label);
        self.paragraph(format!("{label}: {}", finding.message));
        let examples: Vec<_> = finding.examples.iter().map(ToString::to_string).collect();
        self.line(format!("  {}, at {}", finding.position, examples.join(", ")));
        self.lines.extend(finding.excerpt.iter().map(|excerpt| format!("  | {excerpt}")));
        self.line(format!("  help: {}", finding.advice));
    }

    fn causes(&mut self) {
        let causes = &self.summary.causes;
        if causes.is_empty() {
            return self.paragraph(super::NO_WASTE);
        }
        self.paragraph(self.paint.bold("Waste, dearest first"));
        (1..).zip(causes).for_each(|(rank, cause)| self.cause(rank, cause));
    }

    fn unavoidable(&mut self) {
        let causes = &self.summary.unavoidable;
        if !causes.is_empty() {
            self.paragraph(self.paint.bold("Misses that no layout avoids"));
        }
        for cause in causes {
            self.line(format!(
                "    {}  {}, {}",
                cause.rule,
                dollars(cause.cost_lost_usd),
                super::extent(cause)
            ));
        }
    }

    fn tenants(&mut self) {
        let tenants = &self.summary.by_tenant;
        if tenants.len() < 2 {
            return;
        }
        let header = super::TENANT_COLUMNS.map(str::to_lowercase).to_vec();
        let rows = tenants.iter().take(MOST_TENANTS).map(super::tenant_row);
        self.line("");
        self.table("", &[header].into_iter().chain(rows).collect::<Vec<_>>());
        self.not_shown(tenants.len().saturating_sub(MOST_TENANTS), "cheaper tenant");
    }

    fn not_shown(&mut self, more: usize, noun: &str) {
        if more > 0 {
            self.line(format!("Not shown: {}, in --format html and json.", counted(more, noun)));
        }
    }

    fn cause(&mut self, rank: usize, cause: &Cause) {
        self.paragraph(format!(
            "{rank:>2}. {}  {}, {}",
            self.paint.with(AnsiColor::Yellow.on_default().bold(), cause.rule),
            self.paint.bold(&dollars(cause.cost_lost_usd)),
            super::extent(cause),
        ));
        for (message, place) in super::places(cause).take(MOST_PLACES) {
            self.lines.extend(message.map(|message| format!("    {message}")));
            self.lines.extend(place.source.iter().map(|it| format!("    --> {it}")));
            self.line(format!("    {}", self.paint.dim(&super::whereabouts(place, self.summary))));
            self.lines.extend(place.excerpt.iter().map(|excerpt| format!("    | {excerpt}")));
        }
        if cause.places.len() > MOST_PLACES {
            self.line(self.paint.dim("    and more, in --format html and json"));
        }
    }

    fn prompt(&mut self, number: usize, prompt: &Prompt) {
        self.paragraph(format!(
            "{}  {}",
            self.paint.bold(&format!("Prompt {number}")),
            heading(prompt)
        ));
        self.strip("as sent", &prompt.current, prompt.simulated.hit_rate);
        if let Some(rearranged) = &prompt.rearranged {
            self.strip("proposed", rearranged, prompt.proposed.hit_rate);
        }
        if prompt.sharing.is_empty() {
            return;
        }
        let header = super::SHARING_COLUMNS.map(str::to_lowercase);
        let rows = prompt.sharing.iter().map(super::sharing_row);
        self.line("");
        self.table("  ", &[header.to_vec()].into_iter().chain(rows).collect::<Vec<_>>());
    }

    fn strip(&mut self, name: &str, strip: &Strip, hit_rate: f64) {
        let runs: Vec<_> = strip.runs.iter().map(|run| (run.tier, run.tokens)).collect();
        let ends = strip.breakpoints.iter().map(|breakpoint| breakpoint.prefix_tokens);
        let (cells, marks) = strip::draw_runs(&runs, ends, false, self.paint);
        self.line(format!("  {name:<9} {cells}"));
        self.lines.extend(marks.map(|marks| format!("{:12}{marks}", "")));
        let caption = format!("{} read; {}", percent(hit_rate), breakpoints(strip));
        self.line(format!("{:12}{}", "", self.paint.dim(&caption)));
    }

    fn footer(&mut self) {
        let Self { summary, paint, .. } = *self;
        let key = TIERS.map(|tier| format!("{} {}", paint.cells(tier, 1), tier.name()));
        self.paragraph(format!("{}  ^ breakpoint", key.join("  ")));
        self.not_shown(summary.prompts.len().saturating_sub(MOST_PROMPTS), "cheaper prompt");
        self.lines.extend(summary.problems.iter().map(|it| format!("Unreadable: {it}.")));
        self.lines.extend(summary.assumptions.iter().map(|it| paint.dim(&format!("Note: {it}."))));
    }
}
