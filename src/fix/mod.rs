//! Rewrites files to clear findings.
//!
//! Every edit is made in memory first, and the project is analysed again. A fix is kept only if the
//! result parses, has the same lines in each role, clears its finding and adds none.

mod edit;
mod interrupt;
mod job;
mod layout;
mod order;
pub mod patch;
mod verify;
pub mod write;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use self::job::{Job, Status};
use self::verify::{Key, State, key};
use crate::base::{FileId, Span};
use crate::model::{Finding, Part, Remedy, Spelling};
use crate::project::Project;

#[derive(Clone, Copy)]
pub struct Options<'a> {
    /// Also move text and write markers, which can change what a model answers.
    pub unsafe_fixes: bool,
    /// Overrides each prompt's own.
    pub model: Option<&'a str>,
}

/// What became of the findings. The project then shows the fixed text, which is not yet written.
#[derive(Default)]
pub struct Fixed {
    /// The files that changed, each with the text that it had.
    pub originals: BTreeMap<FileId, Arc<str>>,
    pub cleared: usize,
    /// Findings that remain, each with the reason.
    pub declined: Vec<(Finding, String)>,
    /// Findings that only an unsafe fix could clear.
    pub need_unsafe: usize,
    /// Breakpoints in rearranged prompts that are only declared, so that code must send them.
    pub to_send: BTreeSet<Span>,
}

/// Fixes the warnings and errors among `findings`.
pub fn run(project: &mut Project, findings: &[Finding], options: Options) -> Fixed {
    let mut fixed = Fixed::default();
    let mut wanted = Vec::new();
    for finding in findings.iter().filter(|it| it.severity > crate::model::Severity::Note) {
        match finding.remedy {
            Some(Remedy::Relayout(_)) if !options.unsafe_fixes => fixed.need_unsafe += 1,
            Some(_) => wanted.push(key(finding)),
            None => {}
        }
    }
    if wanted.is_empty() {
        return fixed;
    }
    let total = wanted.len();
    let state = State::of(project, options.model);
    let mut fixer = Fixer {
        project,
        model: options.model,
        wanted: wanted.into_iter().collect(),
        declined: BTreeMap::new(),
        moved: BTreeSet::new(),
        originals: BTreeMap::new(),
    };
    let state = fixer.settle(state);
    let left = state
        .findings
        .iter()
        .filter_map(|it| Some((it.clone(), fixer.declined.get(&key(it))?.clone())));
    fixed.declined = left.collect();
    fixed.cleared = total.saturating_sub(fixed.declined.len());
    let parts = state.prompts().flat_map(|(_, prompt)| &prompt.parts);
    let is_declared =
        |part: &&Part| part.breakpoint().is_some_and(|it| it.spelling == Spelling::Declared);
    fixed.to_send = parts
        .filter(is_declared)
        .map(|part| part.span)
        .filter(|it| fixer.moved.contains(&it.file))
        .collect();
    Fixed { originals: fixer.originals, ..fixed }
}

struct Fixer<'a> {
    project: &'a mut Project,
    model: Option<&'a str>,
    wanted: BTreeSet<Key>,
    declined: BTreeMap<Key, String>,
    /// The files in which text has changed places, or for which the config has a new breakpoint.
    moved: BTreeSet<FileId>,
    originals: BTreeMap<FileId, Arc<str>>,
}

impl Fixer<'_> {
    /// Goes on until every finding is cleared, or declined with the files as they end up. Each round
    /// clears or declines one at least, or else halves the next.
    fn settle(&mut self, mut state: State) -> State {
        let (mut limit, mut retry) = (usize::MAX, false);
        loop {
            let mut jobs = self.jobs(&state, limit);
            if jobs.is_empty() && !std::mem::take(&mut retry) {
                return state;
            } else if jobs.is_empty() {
                self.declined.clear();
                continue;
            }
            let after = self.round(&mut jobs, &state);
            let is_stuck = jobs.iter().all(|job| job.status == Status::Postponed);
            if jobs.len() > 1
                && (is_stuck || after.as_ref().is_some_and(|it| !is_sound(&jobs, &state, it)))
            {
                // These fixes get in one another's way.
                jobs.iter_mut().for_each(|job| job.undo(self.project));
                limit = jobs.len() / 2;
                continue;
            }
            self.record(jobs);
            retry |= after.is_some();
            state = after.unwrap_or(state);
        }
    }

    /// Jobs that share no file, so that one analysis can judge them all.
    fn jobs<'s>(&self, state: &'s State, limit: usize) -> Vec<Job<'s>> {
        let places = job::prompts_by_place(state);
        let mut claimed = BTreeSet::new();
        let all =
            state.findings.iter().filter(|it| it.remedy.is_some()).map(|it| Job::new(it, &places));
        let open = all
            .filter(|job| self.wanted.contains(&job.key) && !self.declined.contains_key(&job.key));
        let apart = open.filter(|job| {
            let files = job.files();
            let is_free = claimed.is_disjoint(&files);
            claimed.extend(files.into_iter().filter(|_| is_free));
            is_free
        });
        apart.take(limit).collect()
    }

    /// Takes all jobs step by step to their end. Gives the new state if any of them succeeded.
    fn round(&mut self, jobs: &mut [Job], before: &State) -> Option<State> {
        let mut owners: BTreeMap<_, _> = jobs
            .iter()
            .enumerate()
            .flat_map(|(index, job)| job.files().into_iter().zip(std::iter::repeat(index)))
            .collect();
        let mut latest = None;
        loop {
            let state = latest.as_ref().unwrap_or(before);
            let proposals: Vec<_> = jobs
                .iter_mut()
                .map(|job| job.next_edits(self.project, state, self.model))
                .collect();
            let mut changed = false;
            for (index, (job, edits)) in jobs.iter_mut().zip(proposals).enumerate() {
                if edits.iter().any(|edit| *owners.entry(edit.span.file).or_insert(index) != index)
                {
                    job.status = Status::Postponed;
                }
                let has_failed = matches!(job.status, Status::Declined(_) | Status::Postponed);
                changed |= if has_failed { !job.saved.is_empty() } else { !edits.is_empty() };
                if has_failed { job.undo(self.project) } else { job.apply(self.project, &edits) }
            }
            if !changed {
                return latest.filter(|_| jobs.iter().any(|job| job.status == Status::Done));
            }
            let now = latest.insert(State::of(self.project, self.model));
            let harms = now.harms(before, &moved_files(jobs));
            let mut blamed = BTreeMap::new();
            for harm in harms.iter().rev() {
                let owners = harm.files.iter().filter_map(|file| owners.get(file).copied());
                blamed.extend(owners.chain((jobs.len() == 1).then_some(0)).map(|job| (job, harm)));
            }
            for (index, job) in jobs.iter_mut().enumerate() {
                job.judge(before, now, blamed.get(&index).copied());
            }
        }
    }

    fn record(&mut self, jobs: Vec<Job>) {
        self.moved.extend(moved_files(&jobs));
        for job in jobs {
            if self.project.config_file.is_some_and(|config| job.saved.contains_key(&config)) {
                self.moved.extend(job.files());
            }
            if let Status::Declined(reason) = job.status {
                self.declined.insert(job.key, reason);
            }
            for (file, text) in job.saved {
                self.originals.entry(file).or_insert(text);
            }
        }
    }
}

fn is_sound(jobs: &[Job], before: &State, after: &State) -> bool {
    let mut done = jobs.iter().filter(|job| job.status == Status::Done);
    done.all(|job| after.count(&job.key) < before.count(&job.key))
        && after.harms(before, &moved_files(jobs)).is_empty()
}

fn moved_files(jobs: &[Job]) -> BTreeSet<FileId> {
    jobs.iter().filter(|job| job.moves_text()).flat_map(|job| job.saved.keys().copied()).collect()
}
