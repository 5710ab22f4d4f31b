//! The formats of `check`.

mod excerpt;
mod github;
pub(super) mod json;
mod sarif;
mod summary;
mod text;

use serde::Serialize;

pub use github::github;
pub use json::json;
pub use sarif::sarif;
pub use summary::{skip_line, summary};
pub use text::{concise, text};

use crate::base::Span;
use crate::base::wording::clean;
use crate::check::Checked;
use crate::files::Files;
use crate::model::{Finding, Severity, Skipped};

pub struct Report<'a> {
    pub checked: &'a [Checked],
    /// Whether notes are shown.
    pub notes: bool,
    /// Whether text and annotations list every step of a value's way.
    pub trail: bool,
    /// The model given on the command line.
    pub model: Option<&'a str>,
}

/// A span as people and editors count: from 1, in characters, and ending after its last one.
#[derive(Serialize)]
pub(super) struct Place {
    pub path: String,
    pub line: u32,
    column: u32,
    end_line: u32,
    end_column: u32,
}

impl<'a> Report<'a> {
    pub(super) fn findings(&self) -> impl Iterator<Item = (&'a Files, &'a Finding)> {
        self.each(|one| &one.findings)
    }

    pub(super) fn shown(&self) -> impl Iterator<Item = (&'a Files, &'a Finding)> {
        self.findings().filter(|(_, finding)| self.shows(finding))
    }

    fn shows(&self, finding: &Finding) -> bool {
        self.notes || finding.severity > Severity::Note
    }

    pub(super) fn skipped(&self) -> impl Iterator<Item = (&'a Files, &'a Skipped)> {
        self.each(|one| &one.analysis.skipped)
    }

    fn each<T: 'a>(
        &self,
        items: fn(&'a Checked) -> &'a Vec<T>,
    ) -> impl Iterator<Item = (&'a Files, &'a T)> {
        let with_files =
            move |one: &'a Checked| items(one).iter().map(|item| (&one.project.files, item));
        self.checked.iter().flat_map(with_files)
    }
}

impl Place {
    pub fn new(files: &Files, span: Span) -> Self {
        let [start, end] =
            [span.start, span.end].map(|offset| files.saved_position(span.file, offset));
        Self {
            path: files.shown(span.file),
            line: start.line,
            column: start.column,
            end_line: end.line,
            end_column: end.column,
        }
    }
}

impl std::fmt::Display for Place {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(out, "{}:{}:{}", clean(&self.path), self.line, self.column)
    }
}

/// Why a file was skipped, with the position if there is one.
pub fn skip_reason(files: &Files, skipped: &Skipped) -> String {
    let reason = clean(&skipped.reason);
    let Some(span) = skipped.span else { return reason };
    if span.file == skipped.file && files.text(span.file).is_err() {
        return reason;
    }
    let place = Place::new(files, span);
    if span.file == skipped.file {
        format!("line {}, column {}: {reason}", place.line, place.column)
    } else {
        format!("{place}: {reason}")
    }
}
