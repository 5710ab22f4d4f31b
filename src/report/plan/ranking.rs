//! The prompts of a folder, ranked by what their plans save.

use super::sentences::{self, dollars};
use super::strip::Paint;
use crate::base::wording::{self, counted};
use crate::files::kinds::is_for_show;
use crate::plan::{Empty, LEAST_SAVING, Plan, may_be_marked_elsewhere};
use crate::project::Project;

const MAX_ROWS: usize = 15;

pub type Entry<'a> = (&'a Project, &'a Plan<'a>);

pub struct Ranking<'a> {
    /// Those that are worth an edit. Examples and tests come after the application's own.
    pub ranked: Vec<Entry<'a>>,
    pub idle: Vec<Entry<'a>>,
}

impl<'a> Ranking<'a> {
    pub fn new(entries: Vec<Entry<'a>>) -> Self {
        let (mut ranked, idle): (Vec<_>, Vec<_>) = entries.into_iter().partition(|(_, plan)| {
            plan.saving() > plan.written.charge.cost_usd * LEAST_SAVING || plan.is_forced()
        });
        let is_example = |(project, plan): &Entry| {
            let file = plan.prompt.span.file;
            is_for_show(project.files.path(file)) && !project.names_example(file)
        };
        ranked.sort_by(|a, b| {
            is_example(a).cmp(&is_example(b)).then(b.1.saving().total_cmp(&a.1.saving()))
        });
        // The arms of a branch may each give a prompt at one place.
        ranked.dedup_by_key(|(project, plan)| {
            (sentences::title(&project.files, plan), plan.saving())
        });
        Self { ranked, idle }
    }

    pub fn listed(&self) -> &[Entry<'a>] {
        &self.ranked[..self.ranked.len().min(MAX_ROWS)]
    }

    /// The table, and what it leaves out.
    pub fn summary(&self, paint: Paint) -> Vec<String> {
        let line = |[saves, now, then, steps, prompt]: [&str; 5]| {
            format!("{saves:>9} {now:>8} {then:>8}  {steps:<20}  {prompt}")
        };
        let is_unsure = |(_, plan): &Entry| may_be_marked_elsewhere(plan.prompt, &plan.model);
        let row = |entry @ &(project, plan): &Entry| {
            let star = if is_unsure(entry) { '*' } else { ' ' };
            let sign = if plan.is_forced() { "-" } else { "" };
            let saves = format!("{sign}{}{star}", wording::dollars(plan.saving().abs() * 1000.0));
            let [now, then] = [&plan.written, &plan.proposed].map(|it| dollars(&it.charge));
            line([&saves, &now, &then, &steps(entry), &sentences::title(&project.files, plan)])
        };
        let mut lines = Vec::new();
        if !self.ranked.is_empty() {
            lines.push(paint.bold(&line(["Saves ", "Now", "Proposed", "Steps", "Prompt"])));
            lines.extend(self.listed().iter().map(row));
            lines.extend(sentences::more(self.ranked.len() - self.listed().len(), "prompt"));
            lines.push(String::new());
            lines.push(
                "Costs are for 1,000 requests. Name a file for the whole plans of its prompts."
                    .to_owned(),
            );
        }
        if self.listed().iter().any(is_unsure) {
            lines.push(
                "* It shows no marker. If the code that sends it adds some, it saves less."
                    .to_owned(),
            );
        }
        if !self.idle.is_empty() {
            let is_short = |it: &&Entry| matches!(it.1.empty, Some(Empty::TooShort(_)));
            let short = match self.idle.iter().filter(is_short).count() {
                0 => String::new(),
                short => format!(", {short} of them too short to cache"),
            };
            lines.push(format!(
                "No saving shows for {}{short}.",
                counted(self.idle.len(), "prompt")
            ));
        }
        lines
    }
}

fn steps(&(project, plan): &Entry) -> String {
    let markers = plan.proposed.breakpoints.len();
    let counts = [(sentences::moves(&project.files, plan).len(), "move"), (markers, "marker")];
    let steps = counts.iter().filter(|it| it.0 > 0).map(|&(count, noun)| counted(count, noun));
    match steps.collect::<Vec<_>>().join(", ") {
        _ if plan.proposed.charge.read == 0.0 => "stop the writes".to_owned(),
        steps if steps.is_empty() && plan.needs_steady_tools => "the same tools".to_owned(),
        steps if steps.is_empty() => "a cache key".to_owned(),
        steps => steps,
    }
}
