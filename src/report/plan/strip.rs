//! Draws a prompt as a strip, scaled by tokens. Each tier has a pattern as well as a colour.

use anstyle::{AnsiColor, Style};

use crate::model::Tier;
use crate::plan::Arrangement;

pub const WIDTH: usize = 66;

/// Applies styles, or does not.
#[derive(Clone, Copy)]
pub struct Paint(pub bool);

impl Paint {
    pub fn with(self, style: Style, text: &str) -> String {
        if self.0 { format!("{style}{text}{style:#}") } else { text.to_owned() }
    }

    pub fn tier(self, tier: Tier, text: &str) -> String {
        self.with(look(tier).1.on_default(), text)
    }

    pub fn cells(self, tier: Tier, count: usize) -> String {
        self.tier(tier, &look(tier).0.repeat(count))
    }

    pub fn bold(self, text: &str) -> String {
        self.with(Style::new().bold(), text)
    }

    pub fn dim(self, text: &str) -> String {
        self.with(Style::new().dimmed(), text)
    }
}

fn look(tier: Tier) -> (&'static str, AnsiColor) {
    match tier {
        Tier::Static => ("█", AnsiColor::Green),
        Tier::Tenant => ("▓", AnsiColor::Cyan),
        Tier::User => ("▒", AnsiColor::Yellow),
        Tier::History => ("░", AnsiColor::Blue),
        Tier::Request => ("▚", AnsiColor::Red),
        Tier::Unknown => ("?", AnsiColor::Magenta),
    }
}

/// The strip, and a line that marks its breakpoints if it has any.
pub fn draw(arrangement: &Arrangement, numbered: bool, paint: Paint) -> (String, Option<String>) {
    let ends = arrangement.breakpoints.iter().map(|breakpoint| breakpoint.prefix_tokens);
    draw_runs(&arrangement.strip, ends, numbered, paint)
}

/// The same, from runs of tokens and the sizes of the breakpoints' prefixes.
pub fn draw_runs(
    runs: &[(Tier, u32)],
    breakpoints: impl Iterator<Item = u32>,
    numbered: bool,
    paint: Paint,
) -> (String, Option<String>) {
    let runs = coarse(runs);
    let widths = widths(&runs);
    let cells = runs.iter().zip(&widths).map(|(run, &width)| paint.cells(run.0, width));
    let mut marks = String::new();
    for (index, prefix_tokens) in breakpoints.enumerate() {
        let column = column(&runs, &widths, prefix_tokens);
        marks += &" ".repeat(column.saturating_sub(marks.chars().count() + 1));
        marks.push(if numbered { char::from(b'1' + index as u8) } else { '^' });
    }
    (cells.collect(), (!marks.is_empty()).then(|| paint.bold(&marks)))
}

/// At most one run for each cell. Of runs that share a cell, the narrowest tier shows.
fn coarse(runs: &[(Tier, u32)]) -> Vec<(Tier, u64)> {
    let merge = |group: &[(Tier, u32)]| {
        let tier = crate::plan::paragraphs::narrowest(group.iter().map(|run| run.0));
        (tier, group.iter().map(|run| u64::from(run.1)).sum())
    };
    runs.chunks(runs.len().div_ceil(WIDTH).max(1)).map(merge).collect()
}

/// Every run gets a cell, however small it is, and the rest are shared out by size.
fn widths(runs: &[(Tier, u64)]) -> Vec<usize> {
    let total = runs.iter().map(|run| run.1).sum::<u64>().max(1);
    let spare = (WIDTH - runs.len()) as u64;
    let (mut tokens, mut used) = (0, 0);
    let width = |run: &(Tier, u64)| {
        tokens += run.1;
        let reached = (tokens * spare + total / 2) / total;
        1 + (reached - std::mem::replace(&mut used, reached)) as usize
    };
    runs.iter().map(width).collect()
}

/// The number of cells that the first `tokens` fill.
fn column(runs: &[(Tier, u64)], widths: &[usize], tokens: u32) -> usize {
    let (mut left, mut column) = (u64::from(tokens), 0);
    for (run, &width) in runs.iter().zip(widths) {
        if left <= run.1 {
            return column + (left * width as u64).div_ceil(run.1.max(1)) as usize;
        }
        (left, column) = (left - run.1, column + width);
    }
    column
}
