//! Rewrites files to clear findings.
//!
//! Every edit is made in memory first, and the project is analysed again. A fix is kept only if the
//! result parses, has the same lines in each role, clears its finding and adds none.
//!
//! One analysis judges the fixes of all prompts at once, so their number adds none.

mod edit;
mod interrupt;
mod job;
mod layout;
mod memo;
mod order;
pub mod patch;
mod round;
mod verify;
mod wording;
pub mod write;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use self::job::Status;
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
    /// clears or declines one at least.
    fn settle(&mut self, mut state: State) -> State {
        let mut retry = false;
        loop {
            let is_open = |key: &Key| self.wanted.contains(key) && !self.declined.contains_key(key);
            let open: Vec<_> = state.findings.iter().filter(|it| is_open(&key(it))).collect();
            let mut jobs = job::for_findings(self.project, &state, &open);
            if jobs.is_empty() && !std::mem::take(&mut retry) {
                return state;
            } else if jobs.is_empty() {
                self.declined.clear();
                continue;
            }
            let (after, saved) = round::run(self.project, self.model, &state, &mut jobs);
            for job in jobs {
                match &job.status {
                    Status::Declined(reason) => {
                        self.declined
                            .extend(job.keys.iter().map(|key| (key.clone(), reason.clone())));
                    }
                    Status::Trying if job.moves_text() => self.moved.extend(job.files()),
                    _ => {}
                }
            }
            for (file, text) in saved {
                self.originals.entry(file).or_insert(text);
            }
            retry |= after.is_some();
            state = after.unwrap_or(state);
        }
    }
}
