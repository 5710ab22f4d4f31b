//! A file of accepted findings, so that only new ones fail a run.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::{fs, io};

use anyhow::{Context, anyhow, bail};
use serde::{Deserialize, Serialize};

use super::Checked;
use crate::base::secret;
use crate::files::{Replacement, decode};
use crate::model::{Finding, Severity};
use crate::project::Project;

const VERSION: u32 = 1;

/// What identifies a finding when lines move.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
struct Key {
    path: String,
    rule: String,
    #[serde(default)]
    symbol: String,
    #[serde(default)]
    variable: String,
}

/// Accepts one finding up to this severity, so a note that grows into a warning is new.
#[derive(PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
struct Entry {
    #[serde(flatten)]
    key: Key,
    severity: Severity,
}

#[derive(Deserialize)]
struct Stored<Findings> {
    version: u32,
    findings: Findings,
}

pub struct Baseline {
    /// The root of the project that the file lies in.
    root: Option<PathBuf>,
    entries: Vec<Entry>,
}

impl Baseline {
    pub fn read(path: &Path) -> anyhow::Result<Self> {
        let read = || parse(&decode::read_named(path).map_err(|why| anyhow!(why))?);
        let entries =
            read().with_context(|| format!("cannot read the baseline {}", path.display()))?;
        Ok(Self { entries, ..Self::empty(path) })
    }

    /// Records the findings at `path`, and returns how many entries it then has. Entries for files
    /// that were not selected stay, and a file that is no baseline is never overwritten.
    pub fn write(path: &Path, checked: &[Checked]) -> anyhow::Result<usize> {
        let mut baseline = if path.exists() { Self::read(path)? } else { Self::empty(path) };
        let mut entries = Vec::new();
        for Checked { project, findings, .. } in checked {
            let entry = |finding: &Finding| Entry {
                key: baseline.key(project, finding),
                severity: finding.severity,
            };
            entries.extend(findings.iter().map(entry));
        }
        let renewed: BTreeSet<_> = entries.iter().map(|entry| entry.key.clone()).collect();
        let mut old = std::mem::take(&mut baseline.entries);
        old.retain(|Entry { key, .. }| {
            !renewed.contains(key)
                && !checked.iter().any(|one| baseline.is_selected(&one.project, key))
        });
        entries.append(&mut old);
        entries.sort_unstable();
        store(path, &render(&entries)?)
            .with_context(|| format!("cannot write the baseline {}", path.display()))?;
        Ok(entries.len())
    }

    /// Takes the accepted findings out of `checked`.
    pub fn apply(&self, checked: &mut Checked) {
        let mut unused = BTreeMap::<&Key, Vec<Severity>>::new();
        for entry in &self.entries {
            unused.entry(&entry.key).or_default().push(entry.severity);
        }
        let before = checked.findings.len();
        // The gravest go first, so that a note never uses up the entry of a warning.
        for severity in [Severity::Error, Severity::Warning, Severity::Note] {
            let mut accept = |finding: &Finding| {
                let left = unused.get_mut(&self.key(&checked.project, finding))?;
                Some(left.swap_remove(left.iter().position(|&accepted| accepted >= severity)?))
            };
            checked
                .findings
                .retain(|finding| finding.severity != severity || accept(finding).is_none());
        }
        checked.accepted += before - checked.findings.len();
    }

    fn empty(path: &Path) -> Self {
        let folder = Path::new(".").join(path).with_file_name(".").canonicalize().ok();
        let root = folder.as_deref().and_then(crate::config::root_above).map(Path::to_owned);
        Self { root, entries: Vec::new() }
    }

    /// Paths start at the baseline's own project if that holds this one, as in a monorepo.
    fn base<'a>(&'a self, project: &'a Project) -> &'a Path {
        self.root.as_deref().filter(|root| project.root.starts_with(root)).unwrap_or(&project.root)
    }

    fn key(&self, project: &Project, finding: &Finding) -> Key {
        let file = project.root.join(project.files.path(finding.primary.span.file));
        Key {
            path: crate::files::relative(&file, self.base(project)),
            rule: finding.rule.to_owned(),
            symbol: secret::mask(&finding.symbol).into_owned(),
            variable: secret::mask(&finding.variable).into_owned(),
        }
    }

    fn is_selected(&self, project: &Project, key: &Key) -> bool {
        let path = crate::files::relative(&self.base(project).join(&key.path), &project.root);
        !path.starts_with("../") && project.selects_path(&path)
    }
}

fn parse(text: &str) -> anyhow::Result<Vec<Entry>> {
    if text.trim().is_empty() {
        return Ok(Vec::new());
    }
    let Stored { version, findings: serde::de::IgnoredAny } = serde_json::from_str(text)?;
    if version != VERSION {
        bail!("it has version {version}, and this prefixlint reads version {VERSION}");
    }
    Ok(serde_json::from_str::<Stored<_>>(text)?.findings)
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
