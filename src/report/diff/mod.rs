//! The reports of `diff`.

mod json;
mod markdown;
mod text;

pub use json::json;
pub use markdown::markdown;
pub use text::text;

use super::check::Report;
use super::plan::sentences::{more, who_shares};
use crate::base::wording::{clean, counted, dollars};
use crate::check::Checked;
use crate::diff::{Cost, Place, PromptChange, Reason};
use crate::model::Severity;
use crate::provider::format_ttl;

/// More reasons of one prompt than these are counted, not listed.
const MAX_REASONS: usize = 6;
const DECLARE: &str =
    "If it changes only with a deploy, declare it (or as tenant, user or request):";

pub struct Review<'a> {
    /// As the user named it, and the merge base that this gave.
    pub base: &'a str,
    pub commit: &'a str,
    pub prompts: &'a [PromptChange],
    /// With only the new findings, and what was skipped of the change.
    pub checked: &'a [Checked],
    pub most_increase: Option<f64>,
}

impl Review<'_> {
    /// Why the review fails, as clauses.
    pub fn failures(&self) -> Vec<String> {
        let new = |severity: Severity| {
            let count = self.count(severity);
            (count > 0).then(|| counted(count, &format!("new {}", severity.name())))
        };
        let prompts = |is_one: &dyn Fn(&PromptChange) -> bool, how: String| {
            let count = self.prompts.iter().filter(|it| is_one(it)).count();
            (count > 0).then(|| format!("{} whose {how}", counted(count, "prompt")))
        };
        let limit = self.most_increase.unwrap_or_default();
        let failures = [
            new(Severity::Error),
            new(Severity::Warning),
            prompts(&PromptChange::loses_hits, "hit rate falls by 10 points or more".to_owned()),
            prompts(
                &|it| it.exceeds(self.most_increase),
                format!("cost rises by more than {limit}%"),
            ),
        ];
        failures.into_iter().flatten().collect()
    }

    fn findings(&self) -> Report<'_> {
        Report { checked: self.checked, notes: false, trail: false, model: None }
    }

    fn count(&self, severity: Severity) -> usize {
        self.findings().findings().filter(|(_, it)| it.severity == severity).count()
    }

    /// What differs, and whether that fails.
    fn verdict(&self) -> String {
        let count = |kind: &str| {
            let count = self.prompts.iter().filter(|it| it.kind() == kind).count();
            (count > 0).then(|| format!("{} {kind}", counted(count, "prompt")))
        };
        let kinds: Vec<_> = ["changed", "added", "removed"].into_iter().filter_map(count).collect();
        let changes =
            if kinds.is_empty() { "no prompt differs".to_owned() } else { kinds.join(", ") };
        let result = match self.failures() {
            failures if failures.is_empty() => "No new warnings.".to_owned(),
            failures => format!("Fails on {}.", failures.join("; ")),
        };
        let commit = self.commit.get(..7).unwrap_or(self.commit);
        let start = if self.base == commit { String::new() } else { format!(" ({commit})") };
        format!("Since `{}`{start}: {changes}. {result}", clean(self.base))
    }

    /// What the figures take for granted.
    fn assumptions(&self) -> Option<String> {
        let marked = match self.prompts.iter().any(|it| it.assumes_markers && is_priced(it)) {
            true => {
                " A prompt with * shows no marker, and is priced with the best ones for its order."
            }
            false => "",
        };
        self.prompts.iter().any(is_priced).then(|| {
            format!("Figures are estimates of input cost; `prefixlint plan` lists what they assume.{marked}")
        })
    }
}

fn is_priced(change: &PromptChange) -> bool {
    change.before.iter().chain(&change.after).all(|cost| cost.has_prefix)
}

fn place(Place { path, line }: &Place) -> String {
    format!("{}:{line}", clean(path))
}

fn title(change: &PromptChange) -> String {
    format!("{} {}", place(&change.place), clean(&change.symbol)).trim_end().to_owned()
}

/// A figure of each version that there is: `$4.32 → $8.73`.
fn figures(change: &PromptChange, figure: impl Fn(&Cost) -> String) -> String {
    let mut both: Vec<_> = change.before.iter().chain(&change.after).map(figure).collect();
    both.dedup();
    both.join(" → ")
}

fn cost(change: &PromptChange) -> String {
    let increase = change.increase().map(f64::round).filter(|&percent| percent != 0.0);
    let increase = increase.map(|percent| format!(" ({percent:+}%)")).unwrap_or_default();
    let star = if change.assumes_markers { " *" } else { "" };
    figures(change, |cost| dollars(cost.usd_per_1000)) + &increase + star
}

fn hit_rate(change: &PromptChange) -> String {
    figures(change, |cost| format!("{:.0}%", cost.hit_rate * 100.0))
}

/// The reasons to show, and a clause on the rest. That a prompt is new needs no line of its own.
fn reasons(change: &PromptChange) -> (&[Reason], Option<String>) {
    let all = if change.costs().is_some() { &change.reasons[..] } else { &[] };
    let (shown, rest) = all.split_at(all.len().min(MAX_REASONS));
    (shown, more(rest.len(), "change"))
}

fn deploy(change: &PromptChange) -> Option<String> {
    let (before, _) = change.costs()?;
    let entry =
        |it: &crate::diff::Entry| format!("{} ({})", who_shares(it.audience), format_ttl(it.ttl));
    let mut entries: Vec<_> = change.lost.iter().map(entry).collect();
    entries.dedup();
    match entries.is_empty() {
        true => (before.hit_rate > 0.0).then(|| "A deploy invalidates no entry.".to_owned()),
        false => Some(format!("A deploy invalidates the entries for {}.", entries.join(", "))),
    }
}
