//! One side of a comparison, and how its files relate to the other side's.

use std::sync::{Mutex, PoisonError};

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::outline::Outline;
use crate::base::changes::{self, Change};
use crate::base::{FileId, Span};
use crate::files::Files;
use crate::model::{Facts, Finding, Skipped};
use crate::plan::Settings;

/// One project at one revision.
pub struct Snapshot<'a> {
    pub files: &'a Files,
    pub facts: &'a Facts,
    pub findings: &'a [Finding],
    pub settings: Settings<'a>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Place {
    /// Relative to the working folder.
    pub path: String,
    pub line: u32,
}

impl Place {
    pub(super) fn new(files: &Files, span: Span) -> Self {
        Self {
            path: files.shown(span.file),
            line: files.saved_position(span.file, span.start).line,
        }
    }
}

/// All the projects at one revision. A file is found by its path, as a config that comes or goes
/// moves it to another project.
pub(super) struct Version<'a> {
    pub projects: &'a [Snapshot<'a>],
    pub outlines: Vec<Outline<'a>>,
    files: FxHashMap<String, (&'a Files, FileId)>,
    /// By path, how the lines of the earlier version became these.
    line_edits: Mutex<FxHashMap<String, Vec<Change>>>,
    /// By name, the first new line that holds it.
    mentions: Mutex<FxHashMap<String, Option<Place>>>,
}

impl<'a> Version<'a> {
    pub fn new(projects: &'a [Snapshot<'a>]) -> Self {
        let outlines = projects.par_iter().flat_map(|project| {
            project.facts.prompts.par_iter().map(move |prompt| Outline::new(project, prompt))
        });
        let files = projects.iter().flat_map(|&Snapshot { files, .. }| {
            files.ids().map(move |file| (files.shown(file), (files, file)))
        });
        let (line_edits, mentions) = Default::default();
        Self {
            projects,
            outlines: outlines.collect(),
            files: files.collect(),
            line_edits,
            mentions,
        }
    }

    pub fn text(&self, path: &str) -> Option<&'a str> {
        let &(files, file) = self.files.get(path)?;
        files.text(file).ok().map(|text| &**text)
    }

    /// Where a line of the earlier version is now, or what took its place.
    pub fn follow(&self, files: &Files, span: Span) -> Option<Place> {
        let path = files.shown(span.file);
        let &(own, file) = self.files.get(&path)?;
        let mut known = self.line_edits.lock().unwrap_or_else(PoisonError::into_inner);
        let edits = known.entry(path).or_insert_with(|| {
            let texts = [files.text_or_empty(span.file), own.text_or_empty(file)];
            let [old, new] = texts.map(|text| Vec::from_iter(text.lines()));
            changes::between(&old, &new)
        });
        let line = files.position(span.file, span.start).line as usize - 1;
        let now = match edits[..edits.partition_point(|it| it.old.start <= line)].last() {
            Some(Change { old, new }) if line < old.end => {
                new.start + (line - old.start).min(new.len().saturating_sub(1))
            }
            Some(Change { old, new }) => new.end + line - old.end,
            None => line,
        };
        let start = own.line(file, now as u32 + 1)?.start;
        Some(Place::new(own, Span::new(file, start..start)))
    }

    /// The first line that holds `name` and was not there before, in `near` if that has one.
    pub fn new_mention(
        &self,
        name: &str,
        old: &Self,
        files: &Files,
        near: FileId,
    ) -> Option<Place> {
        let in_file = |file: FileId| {
            let text = files.text_if(file, |text| text.contains(name)).ok()??;
            let earlier = old.text(&files.shown(file)).unwrap_or_default().lines();
            let earlier: FxHashSet<_> = earlier.filter(|line| line.contains(name)).collect();
            let line = text.lines().position(|it| it.contains(name) && !earlier.contains(it))?;
            Some(Place::new(files, Span::new(file, files.line(file, line as u32 + 1)?)))
        };
        in_file(near).or_else(|| {
            let mut known = self.mentions.lock().unwrap_or_else(PoisonError::into_inner);
            known.entry(name.to_owned()).or_insert_with(|| files.ids().find_map(in_file)).clone()
        })
    }

    /// The paths that cannot be read now, and could be before.
    pub fn unreadable_since(&self, old: &Self) -> FxHashSet<String> {
        &self.unreadable() - &old.unreadable()
    }

    fn unreadable(&self) -> FxHashSet<String> {
        let paths = |project: &'a Snapshot| {
            let files = project
                .facts
                .failures()
                .flat_map(|it| [it.file, it.span.map_or(it.file, |it| it.file)]);
            files.map(|file| project.files.shown(file))
        };
        self.projects.iter().flat_map(paths).collect()
    }

    /// What a later version skips in the files that have changed: a whole file, or a part of one
    /// that was not skipped before.
    pub fn still_unchecked(&self, later: &Snapshot) -> Vec<Skipped> {
        let earlier = self.projects.iter().flat_map(|project| {
            project.facts.skipped.iter().map(|it| (project.files.shown(it.file), &it.reason))
        });
        let earlier: FxHashSet<_> = earlier.collect();
        let content = |files: &Files, file| {
            let mut bytes = files.source().read(&files.root().join(files.path(file))).ok()?;
            bytes.retain(|&byte| byte != b'\r');
            Some(bytes)
        };
        let has_changed = |file| {
            let old = self.files.get(&later.files.shown(file));
            old.and_then(|&(files, file)| content(files, file)) != content(later.files, file)
        };
        let counts = |it: &&Skipped| {
            let is_old = earlier.contains(&(later.files.shown(it.file), &it.reason));
            match it.is_gap && it.span.is_some() {
                true => !is_old && has_changed(it.file),
                false => !is_old && !it.is_gap || has_changed(it.file),
            }
        };
        later.facts.skipped.iter().filter(counts).cloned().collect()
    }
}
