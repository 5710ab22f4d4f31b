//! Finds and reads the config file, for every command.

use std::path::{Path, PathBuf};

use anyhow::{Context, anyhow};
use serde_saphyr::Error;

use super::Config;
use crate::base::spelling;
use crate::files::{Source, relative};

pub(crate) const NAMES: [&str; 2] = ["prefixlint.yaml", "prefixlint.yml"];

/// For the terms of YAML's and serde's own messages.
const PLAIN_WORDS: [(&str, &str); 3] = [
    ("mapping start", "`key: value` entries, with a plain space after each colon"),
    ("sequence start", "a list, such as `[a, b]`"),
    ("invalid type: unit value", "the value is missing"),
];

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
        let here = working_folder()?;
        let disk = Source::default();
        let start = paths.first().and_then(|path| path.canonicalize().ok());
        let nearest =
            || start.iter().chain([&here]).find_map(|start| within(root_above(start)?, &disk));
        match explicit.map(|path| here.join(path)).or_else(nearest) {
            Some(path) => Self::read(&path, &here, &disk),
            None => Ok(Self { config: Config::default(), folder: here }),
        }
    }

    pub(crate) fn read(path: &Path, here: &Path, source: &Source) -> anyhow::Result<Self> {
        let shown = relative(path, here);
        let text = source.text(path).map_err(|why| anyhow!("cannot read {shown}: {why}"))?;
        let mut config = Config::parse(&text).map_err(|error| anyhow!("{shown}:{error}"))?;
        let folder = path.parent().unwrap_or(path).to_owned();
        config.baseline = config.baseline.map(|baseline| folder.join(baseline));
        Ok(Self { config, folder })
    }
}

impl Config {
    /// Reads the text of a `prefixlint.yaml`. An error starts with its line and column.
    pub fn parse(text: &str) -> anyhow::Result<Self> {
        let config: Option<Self> = serde_saphyr::from_str(text).map_err(|error| {
            let (line, column) = error.location().map_or((1, 1), |at| (at.line(), at.column()));
            anyhow!("{line}:{column}: {}", describe(error.without_snippet()))
        })?;
        Ok(config.unwrap_or_default())
    }
}

fn describe(error: &Error) -> String {
    match error {
        Error::SerdeUnknownField { field, expected, .. } => {
            spelling::unknown("key", field, expected.iter().copied())
        }
        Error::SerdeUnknownVariant { variant, expected, .. } => {
            spelling::unknown("value", variant, expected.iter().copied())
        }
        _ => {
            let message = error.render_with_formatter(&serde_saphyr::UserMessageFormatter);
            let cause = message.rsplit_once(" at line ").map_or(&*message, |(cause, _)| cause);
            PLAIN_WORDS
                .iter()
                .fold(cause.to_owned(), |cause, (term, plain)| cause.replace(term, plain))
        }
    }
}

pub(crate) fn working_folder() -> anyhow::Result<PathBuf> {
    Path::new(".").canonicalize().context("cannot read the working folder")
}

/// The nearest folder with a config, or the git root. The search ends there, so that a repository
/// is judged alike wherever it is cloned.
pub fn root_above(start: &Path) -> Option<&Path> {
    start
        .ancestors()
        .find(|folder| within(folder, &Source::default()).is_some() || folder.join(".git").exists())
}

pub(crate) fn within(folder: &Path, source: &Source) -> Option<PathBuf> {
    NAMES.iter().map(|name| folder.join(name)).find(|path| is_config(path) && source.is_file(path))
}

/// The workflow that runs the linter often has the same name.
pub(crate) fn is_config(path: &Path) -> bool {
    NAMES.iter().any(|name| path.file_name().is_some_and(|ours| ours == *name))
        && !path.parent().is_some_and(|folder| folder.ends_with(".github/workflows"))
}
