//! Findings for people: drawn on their source lines by miette, or one to a line.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::fmt::{self, Display};

use anstyle::{AnsiColor, Style};
use miette::{
    Diagnostic, GraphicalReportHandler, GraphicalTheme, LabeledSpan, SourceCode, ThemeStyles,
};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::excerpt::Excerpt;
use super::{Place, Report};
use crate::base::wording::{clean, counted, dollars};
use crate::base::{FileId, Label, Span, secret};
use crate::check::Checked;
use crate::files::Files;
use crate::lint;
use crate::model::{Finding, Part, Severity};
use crate::tier::LITERAL_PREFIX;

/// A finding with more related places than these has only the ends of its trail drawn.
const MAX_DRAWN: usize = 3;
/// How many of the others are listed.
const MAX_LISTED: usize = 6;

pub fn concise(report: &Report, colour: bool) -> String {
    let line = |(files, finding): (&Files, &Finding)| {
        let place = Place::new(files, finding.primary.span);
        format!("{place}: {} {}\n", title(finding, colour), clean(&finding.message))
    };
    report.shown().map(line).collect()
}

pub fn text(report: &Report, colour: bool) -> String {
    let mut drawn = Vec::new();
    for one in report.checked {
        let files = &one.project.files;
        let shown: Vec<_> = one.findings.iter().filter(|finding| report.shows(finding)).collect();
        let masked = masked_texts(one, &shown);
        let groups: Vec<_> =
            shown.chunk_by(|first, second| first.prompt == second.prompt).collect();
        drawn.par_extend(groups.par_iter().map(|group| {
            let findings = group.iter().map(|it| draw(files, &masked, it, report.trail, colour));
            heading(files, group, colour).into_iter().chain(findings).collect::<String>()
        }));
    }
    drawn.concat()
}

/// The files with their labels' surroundings masked.
fn masked_texts<'a>(checked: &'a Checked, shown: &[&Finding]) -> FxHashMap<FileId, Cow<'a, str>> {
    let labels = shown.iter().flat_map(|finding| choose_labels(finding).0);
    let places = Vec::from_iter(BTreeSet::from_iter(labels.map(|label| label.span)));
    let mask = |places: &[Span]| {
        (places[0].file, masked_around(checked.project.files.text_or_empty(places[0].file), places))
    };
    let mut masked: FxHashMap<_, _> =
        places.par_chunk_by(|first, second| first.file == second.file).map(mask).collect();

    // Escapes and folded lines can hide in the file a secret that is plain in the prompt.
    let is_written_secret = |part: &&Part| {
        part.value().is_some_and(|it| it.secret && it.name.starts_with(LITERAL_PREFIX))
    };
    for part in checked.analysis.prompts.iter().flat_map(|it| &it.parts).filter(is_written_secret) {
        if let Some(text) = masked.get_mut(&part.span.file) {
            secret::hide(text.to_mut(), part.span.range());
        }
    }
    masked
}

/// What shows a line to be secret may stand well above it, as the first line of a private key does.
fn masked_around<'a>(text: &'a str, places: &[Span]) -> Cow<'a, str> {
    const REACH: usize = 16 << 10;
    let mut masked = Cow::Borrowed(text);
    for near in places.chunk_by(|first, second| (second.start - first.start) as usize <= 2 * REACH)
    {
        let start = text.floor_char_boundary((near[0].start as usize).saturating_sub(REACH));
        let end = text.floor_char_boundary(near[near.len() - 1].start as usize + REACH);
        let start = text[..start].rfind('\n').unwrap_or(0);
        let end = text[end..].find('\n').map_or(text.len(), |rest| end + rest);
        if let Cow::Owned(part) = secret::mask(&text[start..end]) {
            masked.to_mut().replace_range(start..end, &part);
        }
    }
    masked
}

/// Names the prompt of the findings that follow, unless a single one shows that by its place.
fn heading(files: &Files, group: &[&Finding], colour: bool) -> Option<String> {
    let Finding { prompt, symbol, primary, .. } = group[0];
    let prompt = prompt.filter(|it| group.len() > 1 || it.file != primary.span.file)?;
    let Place { path, line, .. } = Place::new(files, prompt);
    let name = if symbol.is_empty() { path } else { format!("`{symbol}` at {path}:{line}") };
    let style = if colour { Style::new().bold().underline() } else { Style::new() };
    let findings = counted(group.len(), "finding");
    Some(format!("{style}Prompt {}: {findings}{style:#}\n\n", clean(&name)))
}

fn title(finding: &Finding, colour: bool) -> String {
    let hue = match finding.severity {
        Severity::Error => AnsiColor::Red,
        Severity::Warning => AnsiColor::Yellow,
        Severity::Note => AnsiColor::Cyan,
    };
    let style = if colour { hue.on_default().bold() } else { Style::new() };
    format!("{style}{}[{}]{style:#}:", finding.severity.name(), finding.rule)
}

fn draw(
    files: &Files,
    masked: &FxHashMap<FileId, Cow<str>>,
    finding: &Finding,
    whole_trail: bool,
    colour: bool,
) -> String {
    let (labels, mut others) = choose_labels(finding);
    let places = others.len();
    others.retain(|label| whole_trail || !finding.steps.contains(&label.span));
    let bold = if colour { Style::new().bold() } else { Style::new() };
    let drawing = Drawing {
        message: format!("{bold}{}{bold:#}", clean(&finding.message)),
        excerpt: Excerpt::new(files, masked, &labels),
    };

    let mut theme = GraphicalTheme::unicode_nocolor();
    if colour {
        theme.styles = styles(finding.severity, &drawing.excerpt.labels);
    }
    theme.characters.error = title(finding, colour);
    let handler = GraphicalReportHandler::new_themed(theme).with_wrap_lines(false);
    let mut out = String::new();
    // Writing to a string cannot fail, and an excerpt holds all of its labels.
    _ = handler.without_syntax_highlighting().render_report(&mut out, &drawing);

    let mut out = join_frames(out.trim_start());
    let mut footer = |name: &str, text: &str| out += &format!("  {bold}{name}:{bold:#} {text}\n");
    if !others.is_empty() {
        let most = if whole_trail { others.len() } else { MAX_LISTED };
        footer("also", &list(files, &others, most).join("\n        "));
    }
    if let hidden @ 1.. = places - others.len() {
        footer("path", &format!("{}, listed by `check --trail`", counted(hidden, "more step")));
    }
    if let Some(tokens) = finding.tokens_lost {
        let cost =
            finding.usd_lost_per_1000.map(|usd| format!(", {} in 1,000 requests", dollars(usd)));
        footer(
            "lost",
            &format!("{} on each miss{}", lint::about(tokens), cost.unwrap_or_default()),
        );
    }
    footer("help", &clean(&finding.advice));
    out + "\n"
}

/// The labels to draw, primary first, and the others.
fn choose_labels(finding: &Finding) -> (Vec<&Label>, Vec<&Label>) {
    let is_drawn = |label: &&Label| {
        finding.related.len() <= MAX_DRAWN
            || [finding.primary.span, finding.related[0].span].contains(&label.span)
            || finding.boundaries.first() == Some(&label.span)
    };
    finding.labels().partition(is_drawn)
}

fn list(files: &Files, labels: &[&Label], most: usize) -> Vec<String> {
    let line =
        |label: &&Label| format!("{}: {}", Place::new(files, label.span), clean(&label.text));
    let mut lines: Vec<_> = labels.iter().take(most).map(line).collect();
    if let Some(more @ 1..) = labels.len().checked_sub(most) {
        lines.push(format!("and {}, listed by `check --trail`", counted(more, "more place")));
    }
    lines
}

/// miette frames each window by itself. This gives all one gutter, and those of a file one frame.
fn join_frames(drawn: &str) -> String {
    let is_heading = |line: &&str| line.trim_start().starts_with('╭');
    let indent = |line: &str| line.len() - line.trim_start().len();
    let widest = drawn.lines().filter(is_heading).map(indent).max().unwrap_or(0);
    let (mut lines, mut heading, mut padding) = (Vec::new(), "", 0);
    for line in drawn.lines() {
        if is_heading(&line) {
            padding = widest - indent(line);
            if std::mem::replace(&mut heading, line.trim_start()) == heading {
                lines.pop();
                lines.push(format!("{:widest$}┆\n", ""));
                continue;
            }
        }
        lines.push(format!("{:padding$}{line}\n", ""));
    }
    lines.concat()
}

/// miette gives labels their colours in the order of their offsets.
fn styles(severity: Severity, labels: &[LabeledSpan]) -> ThemeStyles {
    let mut styles = ThemeStyles::ansi();
    let plain = ThemeStyles::none().error;
    let primary = match severity {
        Severity::Error => styles.error,
        Severity::Warning => styles.warning,
        Severity::Note => styles.advice,
    };
    let style = |label: &LabeledSpan| if label.primary() { primary.bold() } else { plain.blue() };
    styles.highlights = labels.iter().map(style).collect();
    (styles.error, styles.link) = (plain, plain);
    styles
}

#[derive(Debug)]
struct Drawing {
    message: String,
    excerpt: Excerpt,
}

impl Display for Drawing {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&self.message)
    }
}

impl std::error::Error for Drawing {}

impl Diagnostic for Drawing {
    fn source_code(&self) -> Option<&dyn SourceCode> {
        Some(&self.excerpt)
    }

    fn labels(&self) -> Option<Box<dyn Iterator<Item = LabeledSpan> + '_>> {
        Some(Box::new(self.excerpt.labels.iter().cloned()))
    }
}
