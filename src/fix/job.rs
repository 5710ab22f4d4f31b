//! The attempt to clear the findings that one change can mend.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use indexmap::IndexMap;
use rustc_hash::FxHashMap;

use super::edit::Edit;
use super::layout::{Parsed, STEPS, Step, Subject};
use super::order::{self, Order, Sort};
use super::verify::{Key, PromptId, State, key};
use crate::base::{FileId, Span};
use crate::model::{Finding, Origin, Part, Prompt, Remedy};
use crate::plan::{LEAST_SAVING, Plan};
use crate::project::Project;

pub struct Job<'a> {
    findings: Vec<&'a Finding>,
    pub keys: BTreeSet<Key>,
    work: Work,
    pub status: Status,
    /// The steps that it may take.
    pub steps: usize,
    pub progress: Progress,
}

enum Work {
    Sort(Result<Vec<Sort>, String>),
    /// All prompts that hold the values, since a partial is reported once.
    Relayout(Vec<PromptId>),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Status {
    Trying,
    Declined(String),
    /// It needs text that another job is editing.
    Postponed,
}

/// How far a job has come since its files were as they are on record.
#[derive(Default)]
pub struct Progress {
    pub edited: BTreeSet<FileId>,
    /// The steps up to the last one that changed anything.
    pub steps: usize,
    /// The most findings that it has cleared without harm, and after how many steps.
    pub best: Option<(usize, usize)>,
    /// Why the files cannot stay as they are now.
    pub fault: Option<String>,
    pub is_over: bool,
    has_marked: bool,
}

/// The sorts if there are any, and else the new layouts of prompts that are apart.
pub fn for_findings<'a>(
    project: &Project,
    state: &'a State,
    findings: &[&'a Finding],
) -> Vec<Job<'a>> {
    let sorts = sorts(project, state, findings);
    if sorts.is_empty() { relayouts(state, findings) } else { sorts }
}

fn sorts<'a>(project: &Project, state: &'a State, findings: &[&'a Finding]) -> Vec<Job<'a>> {
    // One finding stands for all values of a prompt with one root.
    let (mut roots, mut disorders) = (FxHashMap::default(), FxHashMap::<_, Vec<_>>::default());
    for (id, prompt) in state.prompts() {
        for (span, value) in prompt.parts.iter().filter_map(|it| Some((it.span, it.value()?))) {
            if let Some(disorder) = &value.disorder {
                roots.insert(span, (id, &value.root));
                disorders.entry((id, &value.root)).or_default().push(disorder);
            }
        }
    }
    let order = |&finding: &&'a Finding| {
        let Some(Remedy::Sort(disorder)) = &finding.remedy else { return None };
        let spans =
            finding.labels().map(|it| it.span).filter(|it| !finding.boundaries.contains(it));
        let roots: BTreeSet<_> = spans.filter_map(|span| roots.get(&span)).collect();
        let merged = roots.into_iter().flat_map(|root| &disorders[root]).copied();
        let files: BTreeSet<_> = finding.labels().map(|label| label.span.file).collect();
        let merged = merged.filter(|&it| it != disorder).collect();
        Some((finding, Order { disorder, merged, files: Vec::from_iter(files) }))
    };
    let (findings, orders): (Vec<_>, Vec<_>) = findings.iter().filter_map(order).unzip();
    let job = |(finding, mut sorts): (_, Result<Vec<Sort>, _>)| {
        let mut seen = BTreeSet::new();
        sorts
            .iter_mut()
            .for_each(|sorts| sorts.retain(|it| seen.insert(Rc::as_ptr(it).cast::<()>())));
        Job::new(vec![finding], Work::Sort(sorts), 1)
    };
    findings.into_iter().zip(order::propose(project, &orders)).map(job).collect()
}

fn relayouts<'a>(state: &State, findings: &[&'a Finding]) -> Vec<Job<'a>> {
    // For each place, the prompts that have a value there or are defined there.
    let mut places: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for (id, prompt) in state.prompts().filter(|(_, it)| it.origin != Origin::Code) {
        let values = prompt.parts.iter().filter(|part| part.value().is_some());
        let shared = values.map(|part| part.span).filter(|span| span.file != prompt.span.file);
        shared.chain([prompt.span]).for_each(|span| places.entry(span).or_default().push(id));
    }
    let mut by_prompts: IndexMap<BTreeSet<PromptId>, Vec<_>> = IndexMap::new();
    for &finding in findings {
        if let Some(Remedy::Relayout(prompt)) = finding.remedy {
            let ids = [prompt, finding.primary.span].into_iter().filter_map(|it| places.get(&it));
            by_prompts.entry(ids.flatten().copied().collect()).or_default().push(finding);
        }
    }
    let mut claimed = BTreeSet::new();
    let apart = by_prompts.into_iter().filter(|(prompts, _)| {
        let is_free = claimed.is_disjoint(prompts);
        claimed.extend(prompts.iter().copied().filter(|_| is_free));
        is_free
    });
    let job = |(prompts, findings)| {
        Job::new(findings, Work::Relayout(Vec::from_iter(prompts)), STEPS.len())
    };
    apart.map(job).collect()
}

impl<'a> Job<'a> {
    fn new(findings: Vec<&'a Finding>, work: Work, steps: usize) -> Self {
        let keys = findings.iter().map(|it| key(it)).collect();
        Self { findings, keys, work, status: Status::Trying, steps, progress: Progress::default() }
    }

    fn prompts(&self) -> &[PromptId] {
        match &self.work {
            Work::Relayout(prompts) => prompts,
            Work::Sort(_) => &[],
        }
    }

    pub fn moves_text(&self) -> bool {
        !self.prompts().is_empty()
    }

    /// The files of its prompts, and those that it has edited.
    pub fn files(&self) -> impl Iterator<Item = FileId> {
        self.prompts().iter().map(|id| id.0).chain(self.progress.edited.iter().copied())
    }

    /// The file and the symbol of each prompt that it answers for.
    pub fn subjects(&self, state: &State) -> BTreeSet<(FileId, String)> {
        let prompts =
            self.prompts().iter().filter_map(|&id| Some((id.0, state.prompt(id)?.symbol.clone())));
        self.keys.iter().map(|key| (key.0, key.2.clone())).chain(prompts).collect()
    }

    /// The edits of one step, in groups.
    pub fn propose<'p>(
        &mut self,
        step: usize,
        (project, model): (&'p Project, Option<&'p str>),
        state: &'p State,
        parsed: &'p Parsed<'p>,
    ) -> Result<Vec<Rc<[Edit]>>, String> {
        if let Work::Sort(sorts) = &self.work {
            return sorts.clone();
        }
        let places: BTreeSet<Span> = self.findings.iter().map(|it| it.primary.span).collect();
        let prompts = self.prompts().iter().filter_map(|&id| state.prompt(id));
        let each = prompts
            .map(|prompt| STEPS[step].propose(Subject { project, prompt, model, parsed }, &places));
        // One prompt's edit of a shared partial can mend those that have no edit of their own.
        let (edits, reasons): (Vec<_>, Vec<_>) = each.partition(Result::is_ok);
        let edits: Vec<_> =
            edits.into_iter().flatten().filter(|it| !it.is_empty()).map(Rc::from).collect();
        self.progress.has_marked |= STEPS[step] == Step::WriteMarkers && !edits.is_empty();
        match reasons.into_iter().find_map(Result::err) {
            Some(reason) if edits.is_empty() => Err(reason),
            _ => Ok(edits),
        }
    }

    /// Why it is declined, if no step says otherwise.
    pub fn not_cleared(&self) -> &'static str {
        match self.work {
            Work::Sort(_) => "sorting there does not clear it",
            Work::Relayout(_) => "no order of the text within its role clears it",
        }
    }

    /// How many of its findings are gone, or why that does not count.
    pub fn cleared(
        &self,
        before: &State,
        now: &State,
        (project, model): (&Project, Option<&str>),
    ) -> Result<usize, &'static str> {
        let gone: Vec<_> =
            self.keys.iter().filter(|key| now.count(key) < before.count(key)).collect();
        let sequence = |state: &State, id| state.wording(id).map(|it| it.sequence);
        let has_moved = self.prompts().iter().any(|&id| sequence(before, id) != sequence(now, id));
        let gains = |&id: &PromptId| {
            let (Some(old), Some(new)) = (before.prompt(id), now.prompt(id)) else { return false };
            // Stranded text is about cost alone: its value is in no shared entry to begin with.
            let leaves = |key: &&Key| {
                key.1 != "stranded-static-text" && entries(new, &key.3) < entries(old, &key.3)
            };
            let cost = |prompt| cost(prompt, project, model);
            gone.iter().any(leaves) || cost(new) < cost(old) * (1.0 - LEAST_SAVING)
        };
        match () {
            () if gone.is_empty() => Err(self.not_cleared()),
            () if has_moved && !self.prompts().iter().any(gains) => Err(
                "the move would neither lower the cost nor take the value out of a shared entry",
            ),
            () if self.moves_text() && !has_moved && !self.progress.has_marked => Err(
                "no text can move, and a declared breakpoint alone changes nothing that is sent",
            ),
            () => Ok(gone.len()),
        }
    }
}

/// How many cache entries hold a variable. With no breakpoint, one is assumed below it.
fn entries(prompt: &Prompt, root: &str) -> usize {
    let count = |parts: &[Part]| parts.iter().filter_map(Part::breakpoint).count();
    match prompt.parts.iter().position(|part| part.value().is_some_and(|it| it.root == root)) {
        Some(first) if count(&prompt.parts) > 0 => count(&prompt.parts[first..]),
        _ => 1,
    }
}

/// A request is sent with the markers that it has, and a template with those that code gives it.
fn cost(prompt: &Prompt, project: &Project, model: Option<&str>) -> f64 {
    let plan = Plan::new(prompt, project.config.planning(model));
    if prompt.origin == Origin::Request { plan.written } else { plan.current }.charge.cost_usd
}
