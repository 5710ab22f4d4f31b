//! The comparison for a terminal.

use anstyle::AnsiColor;

use super::{DECLARE, Review};
use crate::base::wording::clean;
use crate::diff::PromptChange;
use crate::report::check::{self, skip_line};
use crate::report::plan::strip::Paint;

pub fn text(review: &Review, colour: bool) -> String {
    let paint = Paint(colour);
    let prompts: String = review.prompts.iter().map(|it| prompt(it, review, paint)).collect();
    let findings = review.findings();
    let mut closing: Vec<_> = findings.skipped().map(|(files, it)| skip_line(files, it)).collect();
    closing.push(review.verdict());
    closing.extend(review.assumptions().map(|line| paint.dim(&line)));
    prompts + &check::text(&findings, colour) + &closing.join("\n") + "\n"
}

fn prompt(change: &PromptChange, review: &Review, paint: Paint) -> String {
    let alarm = |is_alarming: bool, text: String| match is_alarming {
        true => paint.with(AnsiColor::Red.on_default().bold(), &text),
        false => text,
    };
    let model = paint.dim(&format!("({})", super::figures(change, |cost| clean(&cost.model))));
    let mut lines =
        vec![format!("{} {} {model}", change.kind(), paint.bold(&super::title(change)))];
    if super::is_priced(change) {
        let cost = alarm(change.exceeds(review.most_increase), super::cost(change));
        lines.push(format!("1,000 requests  {cost}"));
        lines.push(format!(
            "Hit rate        {}",
            alarm(change.loses_hits(), super::hit_rate(change))
        ));
    }
    let (reasons, more) = super::reasons(change);
    for reason in reasons {
        lines.push(format!("{}: {}", super::place(&reason.place), clean(&reason.message)));
        if let Some(line) = &reason.declaration {
            lines.extend([format!("  {DECLARE}"), format!("  {}", paint.bold(&clean(line)))]);
        }
    }
    lines.extend(more.into_iter().chain(super::deploy(change)));
    lines.join("\n  ") + "\n\n"
}
