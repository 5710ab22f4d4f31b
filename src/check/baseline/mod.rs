//! A file of accepted findings, so that only new ones fail a run.

mod claim;
mod matching;

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::{fs, io};

use anyhow::{Context, anyhow, bail};
use serde::{Deserialize, Serialize};

use super::{Checked, may_refer};
use crate::base::{Label, secret};
use crate::config::root_above;
use crate::files::{Replacement, Source, as_prefix, relative};
use crate::model::{Finding, Severity, Skipped};
use crate::project::Project;
use matching::Matching;

const VERSION: u32 = 1;

/// Accepts one [claim](claim) up to its severity, so a note that grows into a warning is new.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
struct Entry {
    /// The file in which the value stands.
    path: String,
    rule: String,
    #[serde(default)]
    symbol: String,
    #[serde(default)]
    variable: String,
    severity: Severity,
    /// The file that defines the prompt. 0.1.0 wrote none.
    #[serde(skip_serializing_if = "Option::is_none")]
    prompt: Option<String>,
    /// A digest of a secret that is written out.
    #[serde(skip_serializing_if = "Option::is_none")]
    secret: Option<String>,
}

impl Entry {
    /// The file whose project the entry belongs to.
    fn home(&self) -> &String {
        self.prompt.as_ref().unwrap_or(&self.path)
    }
}

#[derive(Deserialize)]
struct Stored<Findings> {
    version: u32,
    findings: Findings,
}

pub struct Baseline {
    /// See [`root_of`].
    root: Option<PathBuf>,
    /// Sorted by their homes, so that those of one project stand together.
    entries: Vec<Entry>,
}

/// The baselines of a run. Each is read once, though the projects of a monorepo may all share it.
#[derive(Default)]
pub struct Baselines(BTreeMap<PathBuf, Baseline>);

impl Baselines {
    pub fn get(&mut self, path: &Path) -> anyhow::Result<&Baseline> {
        let key = path.canonicalize().unwrap_or_else(|_| path.to_owned());
        if !self.0.contains_key(&key) {
            self.0.insert(key.clone(), Baseline::read(path)?);
        }
        Ok(&self.0[&key])
    }
}

impl Baseline {
    fn new(root: Option<PathBuf>, mut entries: Vec<Entry>) -> Self {
        entries.sort_by(|a, b| a.home().cmp(b.home()));
        Self { root, entries }
    }

    fn read(path: &Path) -> anyhow::Result<Self> {
        let read = || parse(&Source::default().text(path).map_err(|why| anyhow!(why))?);
        let entries =
            read().with_context(|| format!("cannot read the baseline {}", path.display()))?;
        let starts_at = |folder: &Path| {
            let mut homes = entries.iter().map(|entry| folder.join(entry.home()));
            homes.any(|home| home.exists() && root_above(&home).is_some())
        };
        Ok(Self::new(root_of(path, starts_at), entries))
    }

    /// Accepts all of these findings.
    pub(super) fn of(project: &Project, findings: &[Finding]) -> Self {
        let claims = claim::claims(project, &project.root, &Vec::from_iter(findings));
        Self::new(None, claims.into_iter().map(|claim| claim.entry).collect())
    }

    /// Records the findings at `path`, and returns how many entries it then has. Entries for what was
    /// not checked stay, and a file that is no baseline is never overwritten.
    pub fn write(path: &Path, checked: &[Checked]) -> anyhow::Result<usize> {
        let old = path.exists().then(|| Self::read(path)).transpose()?;
        let fresh = || Self::new(root_of(path, |_| checked.len() > 1), Vec::new());
        let old = old.filter(|old| !old.entries.is_empty()).unwrap_or_else(fresh);
        let (mut entries, mut is_gone) = (Vec::new(), vec![false; old.entries.len()]);
        let mut is_nested = is_gone.clone();
        // A project comes before those around it, which say nothing of its files.
        for one in checked.iter().rev() {
            let (base, own) = old.share_of(&one.project);
            let findings = Vec::from_iter(&one.findings);
            let matching = Matching::new(&one.project, base, &findings, &old.entries[own.clone()]);
            for (index, is_used) in own.zip(matching.is_used) {
                is_gone[index] |=
                    is_used || !is_nested[index] && was_checked(one, base, &old.entries[index]);
                is_nested[index] |= base != one.project.root;
            }
            entries.extend(matching.claims.into_iter().map(|claim| claim.entry));
        }
        entries.extend(old.entries.into_iter().zip(is_gone).filter(|it| !it.1).map(|it| it.0));
        entries.sort_unstable();
        store(path, &render(&entries)?)
            .with_context(|| format!("cannot write the baseline {}", path.display()))?;
        Ok(entries.len())
    }

    /// Takes the accepted findings out of `checked`.
    pub fn apply(&self, checked: &mut Checked) {
        let all: Vec<_> = checked.findings.iter().chain(&checked.elsewhere).collect();
        let mut new = self.new_among(&checked.project, &all);
        let selected = checked.findings.len();
        checked.elsewhere = new.drain(selected..).flatten().collect();
        checked.findings = new.into_iter().flatten().collect();
        checked.accepted += selected - checked.findings.len();
    }

    /// For each finding, itself unless it is accepted. A new note in an accepted warning fails nothing.
    pub(super) fn new_among(
        &self,
        project: &Project,
        findings: &[&Finding],
    ) -> Vec<Option<Finding>> {
        let (base, own) = self.share_of(project);
        let matching = Matching::new(project, base, findings, &self.entries[own]);
        let (mut new, mut is_known) = (vec![None; findings.len()], vec![false; findings.len()]);
        let claims = || matching.claims.iter().zip(&matching.accepted_by);
        claims().for_each(|(claim, entry)| is_known[claim.finding] |= entry.is_some());
        for (claim, _) in claims().filter(|(_, entry)| entry.is_none()) {
            let finding = findings[claim.finding];
            if claim.entry.severity >= finding.severity.min(Severity::Warning) {
                let finding = new[claim.finding].get_or_insert_with(|| finding.clone());
                if is_known[claim.finding] && claim.prompt.file != finding.primary.span.file {
                    finding.related.push(Label::new(claim.prompt, "it is new in this prompt"));
                }
            }
        }
        new
    }

    /// Where the paths of a project's entries start, and which entries those are. They start at
    /// the baseline's own project if that holds this one, as in a monorepo.
    fn share_of<'a>(&'a self, project: &'a Project) -> (&'a Path, Range<usize>) {
        let around = self.root.as_deref().filter(|root| project.root.starts_with(root));
        let base = around.unwrap_or(&project.root);
        let folder = as_prefix(relative(&project.root, base));
        let start = self.entries.partition_point(|it| *it.home() < folder);
        let count = self.entries[start..].partition_point(|it| it.home().starts_with(&folder));
        (base, start..start + count)
    }
}

/// The root of the project that a baseline lies in. Outside any, its own folder serves if it
/// `spans_projects`, as in a monorepo that was copied without its `.git`.
fn root_of(path: &Path, spans_projects: impl FnOnce(&Path) -> bool) -> Option<PathBuf> {
    let folder = Path::new(".").join(path).with_file_name(".").canonicalize().ok()?;
    root_above(&folder).or_else(|| spans_projects(&folder).then_some(&*folder)).map(Path::to_owned)
}

/// Whether the entry's finding would have been seen, and so is known to be fixed if it was not.
fn was_checked(checked: &Checked, base: &Path, entry: &Entry) -> bool {
    let Checked { project, analysis, .. } = checked;
    let files = &project.files;
    let paths = [&entry.path, entry.home()].map(|path| relative(&base.join(path), &project.root));
    // A skipped helper takes with it the findings of the prompts that call it.
    let depends_on = |skipped| {
        paths.iter().any(|path| {
            path == files.path(skipped)
                || files.find(path).is_some_and(|it| may_refer(files, it, files.path(skipped)))
                || entry.prompt.is_none() && may_refer(files, skipped, path)
        })
    };
    let is_lost = |skipped: &&Skipped| !skipped.is_gap || skipped.span.is_none();
    let is_partly_read = |skipped: &Skipped| files.path(skipped.file) == paths[1];
    paths.iter().any(|path| !path.starts_with("../") && project.selects_path(path))
        && !analysis.skipped.iter().any(is_partly_read)
        && !analysis.skipped.iter().filter(is_lost).any(|skipped| depends_on(skipped.file))
}

fn parse(text: &str) -> anyhow::Result<Vec<Entry>> {
    if text.trim().is_empty() {
        return Ok(Vec::new());
    }
    let Stored { version, findings: serde::de::IgnoredAny } = serde_json::from_str(text)?;
    if version != VERSION {
        bail!("it has version {version}, and this prefixlint reads version {VERSION}");
    }
    let mut entries: Vec<Entry> = serde_json::from_str::<Stored<_>>(text)?.findings;
    for entry in &mut entries {
        entry.symbol = claim::stable(&entry.symbol);
        entry.variable = secret::mask(&entry.variable).into_owned();
    }
    Ok(entries)
}

/// One entry a line, which keeps changes easy to review.
fn render(entries: &[Entry]) -> serde_json::Result<String> {
    let line = |entry| serde_json::to_string(entry).map(|json| format!("\n    {json}"));
    let lines = entries.iter().map(line).collect::<Result<Vec<_>, _>>()?.join(",");
    Ok(format!("{{\n  \"version\": {VERSION},\n  \"findings\": [{lines}\n  ]\n}}\n"))
}

/// A write that fails leaves the old baseline, or none.
fn store(path: &Path, text: &str) -> io::Result<()> {
    if path.exists() {
        return Replacement::prepare(path, text.as_bytes())?.commit();
    }
    fs::write(path, text).inspect_err(|_| _ = fs::remove_file(path))
}
