//! `prefixlint check --trace`.

use std::path::PathBuf;

use anyhow::Context;

use super::{Outcome, shared};
use crate::base::Span;
use crate::project::{Project, Request};
use crate::report::{Output, trace};

/// A line of a file, written as `PATH:LINE`.
#[derive(Clone)]
pub struct Line {
    path: PathBuf,
    number: u32,
}

pub fn parse(written: &str) -> Result<Line, String> {
    let line = |(path, number): (&str, &str)| {
        Some(Line { path: path.into(), number: number.parse().ok()? })
    };
    written.rsplit_once(':').and_then(line).ok_or_else(|| "write it as PATH:LINE".to_owned())
}

pub(super) fn run(line: &Line, config: Option<&std::path::Path>) -> anyhow::Result<Outcome> {
    let request = Request { paths: std::slice::from_ref(&line.path), config, ..Request::default() };
    let shown = line.path.display();
    let project = Project::discover(request)?.into_iter().next();
    let named = project.as_ref().and_then(|it| Some((it, it.named().next()?)));
    let (project, file) =
        named.with_context(|| format!("{shown} is no file that prefixlint reads"))?;
    let range = project.files.line(file, line.number);
    let place =
        Span::new(file, range.with_context(|| format!("{shown} has no line {}", line.number))?);
    shared::print(Output::Text(trace::text(&project.files, place, &project.trace(place))))?;
    Ok(Outcome::Clean)
}
