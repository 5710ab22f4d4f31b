//! `prefixlint check`.

use std::path::PathBuf;

use super::shared::{self, Inputs};
use super::{Outcome, trace};
use crate::base::wording::{clean, counted};
use crate::check::baseline::{Baseline, Baselines};
use crate::check::{Checked, changed, missed_a_named_file};
use crate::model::Severity;
use crate::project::Project;
use crate::report::Output;
use crate::report::check::{self as report, Report};

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    inputs: Inputs,
    /// How to print findings
    #[arg(long, value_enum, default_value_t = Format::Text)]
    format: Format,
    /// Show notes too, as is done anyway when a path names a file
    #[arg(long)]
    notes: bool,
    /// List every step of each value's way to the prompt
    #[arg(long)]
    trail: bool,
    /// The lowest severity that gives exit code 1
    #[arg(long, value_enum, value_name = "SEVERITY", default_value_t = Severity::Warning)]
    fail_on: Severity,
    /// Leave out the findings that this file accepts
    #[arg(long, value_name = "FILE")]
    baseline: Option<PathBuf>,
    /// Accept the present findings, by recording them in this file
    #[arg(long, value_name = "FILE", conflicts_with_all = ["fix", "diff"])]
    write_baseline: Option<PathBuf>,
    #[command(flatten)]
    fixing: super::fix::Fixing,
    /// List the files that would be looked at, and stop
    #[arg(long)]
    show_files: bool,
    /// Show how the values on one line are resolved, and stop
    #[arg(long, value_name = "PATH:LINE", value_parser = trace::parse)]
    trace: Option<trace::Line>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    /// With the source lines
    Text,
    /// One line a finding
    Concise,
    /// For scripts, always with notes
    Json,
    /// SARIF 2.1.0, for code scanning
    Sarif,
    /// GitHub Actions annotations
    Github,
}

pub(super) fn run(arguments: Arguments) -> anyhow::Result<Outcome> {
    if let Some(line) = &arguments.trace {
        return trace::run(line, arguments.inputs.options.config.as_deref());
    }
    let model = arguments.inputs.options.model.as_deref();
    let projects = arguments.inputs.projects()?;
    if arguments.show_files {
        return show_files(&projects);
    }
    let mut checked = Checked::all(projects, model);

    if let Some(path) = &arguments.write_baseline {
        let entries = counted(Baseline::write(path, &checked)?, "finding");
        shared::remark(&format!("Recorded {entries} in {}.\n", path.display()));
    }
    let (mut breaks_a_prompt, mut baselines) = (false, Baselines::default());
    for mut one in std::mem::take(&mut checked) {
        let chosen = arguments.write_baseline.as_ref().or(arguments.baseline.as_ref());
        let path = chosen.or(one.project.config.baseline.as_ref());
        let baseline = path.map(|path| baselines.get(path)).transpose()?;
        let path = path.and_then(|path| path.canonicalize().ok());
        let is_edited = path.is_some_and(|path| one.project.edited().contains(&path));
        let accept = |one: &mut Checked| {
            // Like the config, the baseline bears on every prompt.
            if is_edited {
                let elsewhere = std::mem::take(&mut one.elsewhere);
                one.add(elsewhere);
            }
            baseline.inspect(|baseline| baseline.apply(one));
        };
        accept(&mut one);
        if arguments.fixing.apply(&mut one, model)? {
            one = Checked::new(one.project, model);
            accept(&mut one);
        }
        let verdict = changed::judge(&mut one, baseline, model)?;
        breaks_a_prompt |= verdict.breaks_a_prompt;
        if let Some(why) = verdict.no_history {
            let why = clean(&format!("{why:#}"));
            shared::remark(&format!(
                "The edit cannot be told from what was there before ({why}), so every finding that may depend on these files counts.\n"
            ));
        }
        one.arrange();
        checked.push(one);
    }

    if !arguments.fixing.diff {
        print(&arguments, &checked)?;
    }
    let mut outcome = outcome(&checked, arguments.fail_on);
    if breaks_a_prompt {
        shared::remark("error: a changed file could not be read\n");
        outcome = Outcome::Incomplete;
    }
    // The process is about to end, and freeing a large project piece by piece takes a while.
    std::mem::forget(checked);
    Ok(outcome)
}

fn show_files(projects: &[Project]) -> anyhow::Result<Outcome> {
    for project in projects {
        shared::remark(&format!("Project: {}\n", clean(&project.root.to_string_lossy())));
        let selected = project.files.ids().filter(|&file| project.is_selected(file));
        let lines = selected.map(|file| clean(&project.files.shown(file)) + "\n");
        shared::print(Output::Text(lines.collect()))?;
    }
    Ok(Outcome::Clean)
}

fn print(arguments: &Arguments, checked: &[Checked]) -> anyhow::Result<()> {
    let names_a_file = checked.iter().any(|one| one.project.named().next().is_some());
    let report = Report {
        checked,
        notes: arguments.notes || names_a_file || arguments.fail_on == Severity::Note,
        trail: arguments.trail,
        model: arguments.inputs.options.model.as_deref(),
    };
    let colour = shared::wants_colour();
    shared::print(match arguments.format {
        Format::Text => Output::Text(report::text(&report, colour) + &report::summary(&report)),
        Format::Concise => Output::Text(report::concise(&report, colour)),
        Format::Json => Output::Json(report::json(&report)?),
        Format::Sarif => Output::Json(report::sarif(&report)),
        Format::Github => Output::Text(report::github(&report)),
    })?;
    if matches!(arguments.format, Format::Concise | Format::Github) {
        shared::remark(&report::summary(&report));
    }
    Ok(())
}

fn outcome(checked: &[Checked], fail_on: Severity) -> Outcome {
    if checked.iter().any(|one| missed_a_named_file(&one.project, &one.analysis)) {
        shared::remark("error: a named file could not be read\n");
        return Outcome::Incomplete;
    }
    let mut findings = checked.iter().flat_map(|one| &one.findings);
    if findings.any(|finding| finding.severity >= fail_on) {
        Outcome::Findings
    } else {
        Outcome::Clean
    }
}
