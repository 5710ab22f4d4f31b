//! `prefixlint audit`.

use std::path::PathBuf;

use super::{Outcome, shared};
use crate::audit::Inventory;
use crate::check::{Checked, missed_a_named_file};
use crate::project::{Project, Request};
use crate::report::Output;
use crate::report::audit::{self as report, Audit};

#[derive(clap::Args)]
pub struct Arguments {
    /// Files and folders to report on; analysis covers their whole project [default: .]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// How to print the inventory
    #[arg(long, value_enum, default_value_t = Format::Text)]
    format: Format,
    #[command(flatten)]
    options: shared::Options,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    /// For a terminal
    Text,
    /// For a wiki or a job summary
    Markdown,
    /// For scripts
    Json,
    /// One page, with each prompt drawn by tier
    Html,
}

pub(super) fn run(Arguments { paths, format, options }: Arguments) -> anyhow::Result<Outcome> {
    let (model, config) = (options.model.as_deref(), options.config.as_deref());
    let projects = Project::discover(Request { paths: &paths, config, changed: false })?;
    let checked = Checked::all(projects, model);
    let inventories = checked.iter().map(|Checked { project, analysis, .. }| {
        let selected = Vec::from_iter(project.files.ids().filter(|&it| project.is_selected(it)));
        Inventory::new(analysis, &project.files, &selected, project.config.auditing(model))
    });
    let audit = Audit { checked: &checked, inventories: inventories.collect() };
    shared::print(match format {
        Format::Text => Output::Text(report::text(&audit, shared::wants_colour())),
        Format::Markdown => Output::Text(report::markdown(&audit)),
        Format::Json => Output::Json(report::json(&audit)?),
        Format::Html => Output::Html(report::html(&audit)),
    })?;
    let is_incomplete = checked.iter().any(|it| missed_a_named_file(&it.project, &it.analysis));
    // The process is about to end, and freeing a large project piece by piece takes a while.
    std::mem::forget(audit);
    std::mem::forget(checked);
    if is_incomplete {
        shared::remark("error: a named file could not be read\n");
        return Ok(Outcome::Incomplete);
    }
    Ok(Outcome::Clean)
}
