//! What the fuzz targets share: reading an input as a project, and running commands on it.

use std::sync::LazyLock;

use prefixlint::base::Span;
use prefixlint::check::Checked;
use prefixlint::config::Config;
use prefixlint::plan::Plan;
use prefixlint::project::Project;
use prefixlint::report::check::{self, Report};
use prefixlint::report::plan::{self, Plans};
use rayon::{ThreadPool, ThreadPoolBuilder};

/// Runs `job` on one thread, with as much stack as the command line gives it.
pub fn in_pool(job: impl FnOnce() + Send) {
    static POOL: LazyLock<ThreadPool> = LazyLock::new(|| {
        ThreadPoolBuilder::new().num_threads(1).stack_size(256 << 20).build().unwrap()
    });
    POOL.install(job);
}

/// Form feeds stand between the files, and the first line of each is its path.
pub fn project(input: &[u8]) -> Project {
    // A file with a NUL is refused before any parser sees it.
    let input = String::from_utf8_lossy(input).replace('\0', " ");
    let is_path = |path: &str| path.split('/').all(|name| !matches!(name, "" | "." | ".."));
    let files = input.split('\x0c').filter_map(|file| file.split_once('\n'));
    let files: Vec<_> = files.filter(|(path, _)| is_path(path)).collect();
    let config = files.iter().find(|(path, _)| *path == "prefixlint.yaml");
    let config = config.and_then(|(_, text)| Config::parse(text).ok());
    let mut project = Project::in_memory(files);
    project.config = config.unwrap_or_default();
    project
}

/// Runs `check` in every format.
pub fn check(project: Project) -> Checked {
    let checked = [Checked::new(project, None)];
    let report = Report { checked: &checked, notes: true, trail: true, model: None };
    assert_inert(&check::text(&report, false));
    assert_inert(&check::summary(&report));
    assert_inert(&check::concise(&report, false));
    assert_inert(&check::github(&report));
    check::json(&report).unwrap();
    check::sarif(&report);

    let [checked] = checked;
    let labels = checked.findings.iter().flat_map(|finding| finding.labels());
    labels.for_each(|label| assert_inside(&checked.project, label.span));
    checked
}

/// Runs `plan` in every format.
pub fn plan(Checked { project, analysis, .. }: &Checked) {
    let plans =
        analysis.prompts.iter().map(|prompt| Plan::new(prompt, project.config.planning(None)));
    let planned = [Plans { project, plans: plans.collect(), skipped: &analysis.skipped }];
    assert_inert(&plan::text(&planned, false));
    plan::json(&planned).unwrap();
}

/// No input may reach a terminal as an escape sequence.
pub fn assert_inert(output: &str) {
    assert!(!output.contains(['\x1b', '\u{9b}']), "an escape in {output:?}");
}

fn assert_inside(project: &Project, span: Span) {
    let length = project.files.text_or_empty(span.file).len();
    assert!(span.start <= span.end && span.end as usize <= length, "{span:?} in {length} bytes");
}
