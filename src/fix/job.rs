//! The attempt to clear one finding.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::edit::{self, Edit, Proposal};
use super::layout::{STEPS, Subject};
use super::verify::{Harm, Key, PromptId, State, key};
use super::{order, write};
use crate::base::{FileId, Span};
use crate::model::{Finding, Remedy};
use crate::project::Project;

const NOT_CLEARED: &str = "no order of the text within its role clears it";

pub struct Job<'a> {
    pub finding: &'a Finding,
    pub key: Key,
    /// The prompts to lay out anew: all that hold the value, since a partial is reported once.
    prompts: Vec<PromptId>,
    steps_taken: usize,
    /// The files that it has edited, each with the text that it had before.
    pub saved: BTreeMap<FileId, Arc<str>>,
    pub status: Status,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Status {
    /// It has not succeeded yet, for this reason.
    Trying(String),
    Done,
    Declined(String),
    /// It needs a file that another job is editing.
    Postponed,
}

/// For each place, the prompts that have a value there or are defined there.
pub fn prompts_by_place(state: &State) -> BTreeMap<Span, Vec<PromptId>> {
    let mut found: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for (id, prompt) in state.prompts().filter(|(_, it)| it.origin != crate::model::Origin::Code) {
        let values = prompt.parts.iter().filter(|part| part.value().is_some());
        let shared = values.map(|part| part.span).filter(|span| span.file != prompt.span.file);
        shared.chain([prompt.span]).for_each(|span| found.entry(span).or_default().push(id));
    }
    found
}

impl<'a> Job<'a> {
    pub fn new(finding: &'a Finding, places: &BTreeMap<Span, Vec<PromptId>>) -> Self {
        let (prompts, reason) = match finding.remedy {
            Some(Remedy::Relayout(prompt)) => {
                let ids =
                    [prompt, finding.primary.span].into_iter().filter_map(|it| places.get(&it));
                (ids.flatten().copied().collect(), NOT_CLEARED)
            }
            _ => (BTreeSet::new(), "sorting there does not clear it"),
        };
        let (prompts, status) = (Vec::from_iter(prompts), Status::Trying(reason.to_owned()));
        Self { finding, key: key(finding), prompts, steps_taken: 0, saved: BTreeMap::new(), status }
    }

    pub fn moves_text(&self) -> bool {
        !self.prompts.is_empty()
    }

    /// The files by which its success is judged.
    pub fn files(&self) -> BTreeSet<FileId> {
        let own = self.prompts.iter().map(|id| id.0).chain([self.key.0]);
        own.chain(self.saved.keys().copied()).collect()
    }

    /// The edits of its next step that has any. When there is none, it is declined.
    pub fn next_edits(
        &mut self,
        project: &Project,
        state: &State,
        model: Option<&str>,
    ) -> Vec<Edit> {
        let Status::Trying(reason) = self.status.clone() else { return Vec::new() };
        let mut proposal = Ok(Vec::new());
        while proposal.as_ref().is_ok_and(Vec::is_empty) {
            proposal = self.step(project, state, model).unwrap_or_else(|| Err(reason.clone()));
        }
        let checked = proposal.and_then(|mut edits| {
            edits.sort_by_key(|edit| edit.span);
            edits.dedup();
            let obstacle = edits.iter().find_map(|edit| write::obstacle(project, edit.span.file));
            obstacle.map_or(Ok(edits), Err)
        });
        checked.unwrap_or_else(|reason| {
            self.status = Status::Declined(reason);
            Vec::new()
        })
    }

    fn step(&mut self, project: &Project, state: &State, model: Option<&str>) -> Option<Proposal> {
        let taken = self.steps_taken;
        self.steps_taken += 1;
        if let Some(Remedy::Sort(disorder)) = &self.finding.remedy {
            return (taken == 0).then(|| order::propose(project, disorder));
        }
        let step = STEPS.get(taken)?;
        let prompts = self.prompts.iter().filter_map(|&id| state.prompt(id));
        let each = prompts.map(|prompt| {
            step.propose(Subject { project, prompt, model }, self.finding.primary.span)
        });
        // One prompt's edit of a shared partial can mend those that have no edit of their own.
        let (edits, reasons): (Vec<_>, Vec<_>) = each.partition(Result::is_ok);
        let edits: Vec<_> = edits.into_iter().flatten().flatten().collect();
        Some(reasons.into_iter().next().filter(|_| edits.is_empty()).unwrap_or(Ok(edits)))
    }

    pub fn apply(&mut self, project: &mut Project, edits: &[Edit]) {
        for edits in edits.chunk_by(|a, b| a.span.file == b.span.file) {
            let file = edits[0].span.file;
            let text = project.files.text_or_empty(file);
            self.saved.entry(file).or_insert_with(|| text.into());
            project.overlay(file, &edit::apply(text, edits));
        }
    }

    /// Decides whether it is done, given the harms that it may have caused.
    pub fn judge(&mut self, before: &State, now: &State, harm: Option<&Harm>) {
        let Status::Trying(reason) = &mut self.status else { return };
        match harm {
            Some(harm) => reason.clone_from(&harm.reason),
            None if now.count(&self.key) < before.count(&self.key) => self.status = Status::Done,
            None => {}
        }
    }

    pub fn undo(&mut self, project: &mut Project) {
        for (file, text) in std::mem::take(&mut self.saved) {
            project.overlay(file, &text);
        }
    }
}
