//! Finds and reads the config file, for every command.

use std::path::{Path, PathBuf};

use anyhow::{Context, anyhow};

use super::Config;

pub const NAMES: [&str; 2] = ["prefixlint.yaml", "prefixlint.yml"];

/// A config with the place that its relative paths start from.
#[derive(Debug, Default)]
pub struct ConfigFile {
    pub config: Config,
    /// The folder of the file, or the working folder when there is no file.
    pub folder: PathBuf,
}

impl ConfigFile {
    /// The file given with `--config`, or else the nearest one above the first of `paths`, or else
    /// above the working folder, or else the defaults.
    pub fn load(paths: &[PathBuf], explicit: Option<&Path>) -> anyhow::Result<Self> {
        let here = std::env::current_dir().context("cannot read the working folder")?;
        let start = paths.first().and_then(|path| path.canonicalize().ok());
        let nearest = || start.iter().chain([&here]).find_map(|start| find_above(start));
        match explicit.map(|path| here.join(path)).or_else(nearest) {
            Some(path) => Self::read(&path),
            None => Ok(Self { config: Config::default(), folder: here }),
        }
    }

    pub(super) fn read(path: &Path) -> anyhow::Result<Self> {
        let bytes =
            std::fs::read(path).with_context(|| format!("cannot read {}", path.display()))?;
        let config = Config::parse(&encoding_rs::UTF_8.decode(&bytes).0)
            .map_err(|error| anyhow!("{}: {error}", path.display()))?;
        Ok(Self { config, folder: path.parent().unwrap_or(path).to_owned() })
    }
}

impl Config {
    /// Reads the text of a `prefixlint.yaml`.
    pub fn parse(text: &str) -> anyhow::Result<Self> {
        Ok(serde_saphyr::from_str::<Option<Self>>(text)?.unwrap_or_default())
    }
}

/// The search ends at a git root, so that a repository is judged alike wherever it is cloned.
fn find_above(start: &Path) -> Option<PathBuf> {
    for folder in start.ancestors() {
        let found = NAMES.iter().map(|name| folder.join(name)).find(|path| path.is_file());
        if found.is_some() || folder.join(".git").exists() {
            return found;
        }
    }
    None
}
