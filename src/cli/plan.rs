//! `prefixlint plan`.

use rayon::prelude::*;

use super::Outcome;
use super::shared::{self, Inputs};
use crate::check::{analyse_selected, missed_a_named_file};
use crate::plan::{Imports, Plan};
use crate::report::Output;
use crate::report::plan::{self as report, Plans};

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    inputs: Inputs,
    /// How to print the plans
    #[arg(long, value_enum, default_value_t = Format::Text)]
    format: Format,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    /// A ranked table for a folder, and the whole plans for a file
    Text,
    /// For scripts
    Json,
}

pub(super) fn run(arguments: Arguments) -> anyhow::Result<Outcome> {
    let model = arguments.inputs.options.model.as_deref();
    let projects = arguments.inputs.projects()?;
    let analyses: Vec<_> = projects.iter().map(analyse_selected).collect();
    let planned: Vec<_> = (projects.iter().zip(&analyses))
        .map(|(project, analysis)| {
            let (settings, imports) =
                (project.config.planning(model), Imports::new(&project.files));
            let plans = analysis.prompts.par_iter().map(|it| Plan::through(it, settings, &imports));
            Plans { project, plans: plans.collect(), skipped: &analysis.skipped }
        })
        .collect();
    shared::print(match arguments.format {
        Format::Text => Output::Text(report::text(&planned, shared::wants_colour())),
        Format::Json => Output::Json(report::json(&planned)?),
    })?;
    if projects.iter().zip(&analyses).any(|(project, it)| missed_a_named_file(project, it)) {
        shared::remark("error: a named file could not be read\n");
        return Ok(Outcome::Incomplete);
    }
    Ok(Outcome::Clean)
}
