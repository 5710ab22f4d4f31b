//! The project on disk: its config, its files and their text.

pub mod config;
mod config_file;
pub mod directives;
mod files;
pub mod spelling;

use std::path::PathBuf;

pub use config::Config;
pub use config_file::ConfigFile;
pub use files::{Files, Position};

pub struct Project {
    /// The nearest folder with a config, or else the git root.
    pub root: PathBuf,
    pub config: Config,
    pub files: Files,
}

impl Project {
    /// A project held in memory, from paths relative to its root and their texts.
    pub fn in_memory<'a>(files: impl IntoIterator<Item = (&'a str, &'a str)>) -> Self {
        Self { root: PathBuf::new(), config: Config::default(), files: Files::in_memory(files) }
    }
}
