//! `prefixlint diff`.

use std::path::{Path, PathBuf};

use anyhow::{Context, bail, ensure};

use super::{Outcome, shared};
use crate::check::Checked;
use crate::check::baseline::Baselines;
use crate::config::{file::working_folder, root_above};
use crate::diff::{self, Snapshot};
use crate::files::{Repository, Source};
use crate::project::{Project, Request};
use crate::report::Output;
use crate::report::diff::{self as report, Review};

const UNSHALLOW: &str = "Run `git fetch --unshallow`, or set `fetch-depth: 0` on actions/checkout or `GIT_DEPTH: 0` on GitLab";

#[derive(clap::Args)]
pub struct Arguments {
    /// A branch, tag or commit; the working tree is compared with its merge base
    #[arg(value_name = "BASE", default_value = "HEAD")]
    base: String,
    /// How to print the comparison
    #[arg(long, value_enum, default_value_t = Format::Text)]
    format: Format,
    /// Also fail if the cost of a prompt rises by more than this
    #[arg(long, value_name = "PERCENT", value_parser = percent)]
    fail_on_increase: Option<f64>,
    #[command(flatten)]
    options: shared::Options,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    /// With the source lines of new findings
    Text,
    /// A comment for a pull request
    Markdown,
    /// For scripts
    Json,
}

fn percent(written: &str) -> anyhow::Result<f64> {
    let number: f64 = written.trim_end_matches('%').parse()?;
    ensure!(number.is_finite() && number >= 0.0, "expected a number that is 0 or more");
    Ok(number)
}

pub(super) fn run(arguments: Arguments) -> anyhow::Result<Outcome> {
    let model = arguments.options.model.as_deref();
    let here = working_folder()?;
    let (commit, source) = base(&here, &arguments.base)?;
    let paths = [PathBuf::from(root_above(&here).unwrap_or(&here))];
    let request =
        Request { paths: &paths, config: arguments.options.config.as_deref(), changed: false };
    let check = |source| Project::discover_in(request, &source).map(|it| Checked::all(it, model));
    // One after the other: each keeps every core busy, and the two at once take twice the memory.
    let mut after = check(Source::default())?;
    let before = check(source).with_context(|| format!("at {}", shown(&arguments.base)))?;

    let comparison = diff::compare(&snapshots(&before, model), &snapshots(&after, model));
    let mut baselines = Baselines::default();
    for ((one, is_new), skipped) in after.iter_mut().zip(comparison.is_new).zip(comparison.skipped)
    {
        let findings = std::mem::take(&mut one.findings).into_iter().zip(is_new);
        one.findings = findings.filter_map(|(finding, is_new)| is_new.then_some(finding)).collect();
        one.analysis.skipped = skipped;
        if let Some(path) = one.project.config.baseline.clone() {
            baselines.get(&path)?.apply(one);
        }
        one.arrange();
    }
    let review = Review {
        base: &shown(&arguments.base),
        commit: &commit,
        prompts: &comparison.prompts,
        checked: &after,
        most_increase: arguments.fail_on_increase,
    };
    shared::print(match arguments.format {
        Format::Text => Output::Text(report::text(&review, shared::wants_colour())),
        Format::Markdown => Output::Text(report::markdown(&review)),
        Format::Json => Output::Json(report::json(&review)?),
    })?;
    let outcome = if comparison.breaks_a_prompt {
        shared::remark("error: a file of a prompt can no longer be read\n");
        Outcome::Incomplete
    } else if review.failures().is_empty() {
        Outcome::Clean
    } else {
        Outcome::Findings
    };
    // The process is about to end, and freeing a large project piece by piece takes a while.
    std::mem::forget((before, after));
    Ok(outcome)
}

fn snapshots<'a>(checked: &'a [Checked], model: Option<&'a str>) -> Vec<Snapshot<'a>> {
    let snapshot = |Checked { project, analysis, findings, .. }: &'a Checked| Snapshot {
        files: &project.files,
        facts: analysis,
        findings,
        settings: project.config.planning(model),
    };
    checked.iter().map(snapshot).collect()
}

/// A commit's full id is shortened, as it would be masked like a key.
fn shown(name: &str) -> String {
    match name.bytes().take_while(u8::is_ascii_hexdigit).count() {
        digits @ 20.. => format!("{}{}", &name[..7], &name[digits..]),
        _ => name.to_owned(),
    }
}

/// The merge base with `name`, and its files.
fn base(here: &Path, name: &str) -> anyhow::Result<(String, Source)> {
    let repository = Repository::around(here).context(
        "`diff` compares with a commit, so run it in a git clone, or run `prefixlint check`",
    )?;
    if repository.commit("HEAD").is_err() {
        bail!("there is no commit to compare with yet. Make one, or run `prefixlint check`");
    }
    let Ok(commit) = repository.merge_base(name) else {
        let (is_known, name) = (repository.commit(name).is_ok(), shown(name));
        match (is_known, repository.is_shallow()?) {
            (true, true) => {
                bail!("the clone is too shallow to show where HEAD left `{name}`. {UNSHALLOW}")
            }
            (false, true) => bail!("`{name}` is not in this shallow clone. {UNSHALLOW}"),
            (true, false) => bail!(
                "`{name}` shares no history with HEAD. Name the branch that this one started from"
            ),
            (false, false) => bail!(
                "`{name}` names no commit. Check it against `git branch --all`, or get it with `git fetch`"
            ),
        }
    };
    let source = Source::revision(repository, &commit)?;
    Ok((commit, source))
}
