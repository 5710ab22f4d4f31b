//! Takes many jobs through their steps together, with one analysis for each step.
//!
//! Jobs share files, so one cannot be undone alone. When some fail, all files are put back and the
//! rest take their steps again.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::edit::Batch;
use super::job::{Job, Progress, Status};
use super::layout::{Parsed, STEPS};
use super::memo::Memo;
use super::verify::{Harm, State};
use super::write;
use crate::base::FileId;
use crate::project::Project;

/// The files that were edited, each with the text that it had.
pub type Saved = BTreeMap<FileId, Arc<str>>;

/// The jobs that are still [`Status::Trying`] afterwards have succeeded, and the state is theirs.
pub fn run(
    project: &mut Project,
    model: Option<&str>,
    before: &State,
    jobs: &mut [Job],
) -> (Option<State>, Saved) {
    loop {
        let mut trying: Vec<_> = jobs.iter_mut().filter(|it| it.status == Status::Trying).collect();
        let (mut latest, mut saved) = (None, Saved::new());
        trying.iter_mut().for_each(|job| job.progress = Progress::default());
        for step in 0..STEPS.len() {
            let batch =
                gather(&mut trying, step, project, model, latest.as_ref().unwrap_or(before));
            let files = batch.files();
            for &file in &files {
                let text = project.files.text_or_empty(file);
                saved.entry(file).or_insert_with(|| text.into());
                project.overlay(file, &batch.apply(file, text));
            }
            if !files.is_empty() {
                let now = latest.insert(State::of(project, model));
                judge(&mut trying, before, now, project, model);
            }
        }
        let undone = trying.iter_mut().map(|job| conclude(job)).filter(|stays| !stays).count();
        if undone == 0 {
            return (latest, saved);
        }
        saved.into_iter().for_each(|(file, text)| project.overlay(file, &text));
    }
}

fn gather(
    jobs: &mut [&mut Job],
    step: usize,
    project: &Project,
    model: Option<&str>,
    state: &State,
) -> Batch {
    let (mut batch, parsed, obstacles) = (Batch::default(), Parsed::default(), Memo::default());
    for job in jobs.iter_mut().filter(|job| step < job.steps && !job.progress.is_over) {
        let proposal = job.propose(step, (project, model), state, &parsed).and_then(|groups| {
            let mut files = groups.iter().flat_map(|it| it.iter()).map(|edit| edit.span.file);
            let obstacle =
                files.find_map(|file| obstacles.get(file, || write::obstacle(project, file)));
            obstacle.map_or(Ok(groups), Err)
        });
        match proposal {
            Err(reason) => (job.progress.fault, job.progress.is_over) = (Some(reason), true),
            Ok(groups) if groups.is_empty() => {}
            Ok(groups) => {
                let edits = groups.iter().flat_map(|it| it.iter());
                if batch.add(edits.clone()) {
                    job.progress.edited.extend(edits.map(|edit| edit.span.file));
                    job.progress.steps = step + 1;
                } else {
                    (job.status, job.progress.is_over) = (Status::Postponed, true);
                }
            }
        }
    }
    batch
}

fn judge(
    jobs: &mut [&mut Job],
    before: &State,
    now: &State,
    project: &Project,
    model: Option<&str>,
) {
    let mut jobs: Vec<_> = jobs.iter_mut().filter(|job| job.progress.steps > 0).collect();
    let moving = jobs.iter().filter(|job| job.moves_text());
    let harms = now.harms(before, &moving.flat_map(|job| job.files()).collect());
    let subjects: Vec<_> = jobs.iter().map(|job| job.subjects(before)).collect();
    let owned: BTreeSet<_> = subjects.iter().flatten().collect();
    let edited: BTreeSet<_> = jobs.iter().flat_map(|job| job.progress.edited.clone()).collect();

    // A harm is put down to the jobs of its prompt, or else to those of its files, or else to all.
    let (mut by_subject, mut by_file, mut of_all) = (BTreeMap::new(), BTreeMap::new(), None);
    for Harm { prompt, files, reason } in harms.iter().rev() {
        match prompt.as_ref().filter(|it| owned.contains(it)) {
            Some(subject) => _ = by_subject.insert(subject, reason),
            None if files.is_disjoint(&edited) => of_all = Some(reason),
            None => by_file.extend(files.iter().map(|file| (file, reason))),
        }
    }
    for (job, subjects) in jobs.iter_mut().zip(&subjects) {
        let harm = job.progress.edited.iter().find_map(|it| by_file.get(it));
        let harm = harm.or_else(|| subjects.iter().find_map(|it| by_subject.get(it))).copied();
        let verdict = match harm.or(of_all) {
            Some(reason) => Err(reason.as_str()),
            None => job.cleared(before, now, (project, model)),
        };
        let progress = &mut job.progress;
        match verdict {
            Ok(cleared) if progress.best.is_none_or(|best| best.0 < cleared) => {
                (progress.best, progress.fault) = (Some((cleared, progress.steps)), None);
                progress.is_over |= cleared == job.keys.len();
            }
            Ok(_) => {}
            Err(reason) => {
                // What it had reached with these very steps no longer holds.
                progress.best.take_if(|best| best.1 == progress.steps);
                if !progress.is_over || progress.fault.is_none() {
                    progress.fault = Some(reason.to_owned());
                }
            }
        }
    }
}

/// Declines the job or cuts it back to its best step, and says whether its edits can stay.
fn conclude(job: &mut Job) -> bool {
    match job.progress.best {
        _ if job.status == Status::Postponed => {}
        Some((_, steps)) if steps == job.progress.steps => return true,
        Some((_, steps)) => job.steps = steps,
        None => {
            let reason = job.progress.fault.take();
            job.status = Status::Declined(reason.unwrap_or_else(|| job.not_cleared().to_owned()));
        }
    }
    job.progress.steps == 0
}
