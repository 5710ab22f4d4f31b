//! The unsafe fixes: carrying out a prompt's plan in template and request files.

mod blocks;
mod comment;
mod config;
mod data;
mod engine;
mod markers;
mod moves;
mod passage;
mod tags;

use std::cell::OnceCell;
use std::collections::BTreeSet;
use std::rc::Rc;

use super::edit::Proposal;
use super::memo::Memo;
use crate::base::{FileId, Span};
use crate::model::{Evidence, Part, Prompt, Tier, Value};
use crate::project::Project;
use crate::template::Syntax;
use crate::template::tree::{Format, Node};

/// A fix takes these in turn, on the result of the one before, until its finding is gone.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Step {
    MoveParagraphs,
    SplitBlocks,
    SortBlocks,
    WriteMarkers,
    DeclareBreakpoint,
}

pub const STEPS: &[Step] = &[
    Step::MoveParagraphs,
    Step::SplitBlocks,
    Step::SortBlocks,
    Step::WriteMarkers,
    Step::DeclareBreakpoint,
];

/// A prompt to lay out anew.
#[derive(Clone, Copy)]
pub struct Subject<'a> {
    pub project: &'a Project,
    pub prompt: &'a Prompt,
    /// Overrides the prompt's own.
    pub model: Option<&'a str>,
    pub parsed: &'a Parsed<'a>,
}

/// What the prompts of one file share, for as long as no text changes.
#[derive(Default)]
pub struct Parsed<'a> {
    trees: Memo<FileId, Option<Rc<(Format, Node)>>>,
    tags: Memo<Span, Option<Rc<tags::Level<'a>>>>,
    engines: Memo<FileId, Option<Syntax>>,
    usual_engine: OnceCell<Option<Syntax>>,
}

impl Step {
    /// `findings` are the places that they point to, which hold only until the first edit.
    pub fn propose(self, subject: Subject, findings: &BTreeSet<Span>) -> Proposal {
        let request = data::Request::of(subject);
        match (self, request) {
            (Self::MoveParagraphs, _) => moves::propose(subject, findings),
            (Self::SplitBlocks, Some(request)) => Ok(blocks::split(&request)),
            (Self::SortBlocks, Some(request)) => Ok(blocks::sort(&request)),
            (Self::WriteMarkers, Some(request)) => markers::write(&request),
            (Self::DeclareBreakpoint, None) => comment::declare(subject),
            _ => Ok(Vec::new()),
        }
    }
}

/// A fix moves nothing on a guess, so what may be static stays where it is.
fn moves_as(value: &Value) -> Tier {
    let is_guess = value.tier == Tier::Unknown || value.evidence == Evidence::WeakName;
    if is_guess { Tier::Static } else { value.tier }
}

fn varies(part: &Part) -> bool {
    part.value().is_some_and(|value| moves_as(value) != Tier::Static)
}

/// The template files that decide where a part stands: its own, then those that lead to it.
fn hosts(subject: Subject, part: usize) -> Vec<FileId> {
    let parts = &subject.prompt.parts;
    let files = |parts: &[Part]| parts.iter().map(|it| it.span.file).collect::<BTreeSet<_>>();
    let (before, after) = (files(&parts[..part]), files(&parts[part + 1..]));
    let trail =
        parts[part].value().into_iter().flat_map(|value| value.trail.iter().map(|it| it.span.file));
    let hosts = [parts[part].span.file].into_iter().chain(trail);
    let hosts = hosts.chain(before.intersection(&after).copied()).chain([subject.prompt.span.file]);
    let is_template =
        |&file: &FileId| crate::form::language_of(subject.project.files.path(file)).is_none();
    hosts.filter(is_template).collect::<indexmap::IndexSet<_>>().into_iter().collect()
}
