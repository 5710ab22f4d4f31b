//! A project on disk: its config, its files, and the part of it that was asked about.

mod discover;

use std::collections::BTreeSet;
use std::path::PathBuf;

pub use discover::Request;

use crate::base::{FileId, Span};
use crate::config::Config;
use crate::files::Files;
use crate::knowledge::Additions;
use crate::model::{Facts, Prompt};
use crate::{extract, template, tier};

pub struct Project {
    /// The nearest folder with a config, or else the git root.
    pub root: PathBuf,
    pub config: Config,
    /// The file that holds the config, or would, if a fix may write to it.
    pub config_file: Option<FileId>,
    /// The file that the config was read from, wherever it lies.
    pub config_source: Option<FileId>,
    pub files: Files,
    targets: discover::Targets,
    selection: Selection,
}

/// The part of a project that was asked about. Analysis covers all of it.
#[derive(Default)]
struct Selection {
    /// Prefixes of paths; the empty one is the whole project.
    folders: Vec<String>,
    files: BTreeSet<FileId>,
}

impl Selection {
    fn covers(&self, path: &str) -> bool {
        self.folders.iter().any(|folder| path.starts_with(folder))
    }
}

impl Project {
    /// A project held in memory, from paths relative to its root and their texts.
    pub fn in_memory<'a>(files: impl IntoIterator<Item = (&'a str, &'a str)>) -> Self {
        Self {
            root: PathBuf::new(),
            config: Config::default(),
            config_file: None,
            config_source: None,
            files: Files::in_memory(files),
            targets: discover::Targets::default(),
            selection: Selection { folders: vec![String::new()], ..Selection::default() },
        }
    }

    /// Lets analysis see `text` in place of the file, and the breakpoints in it if it is the config.
    pub fn overlay(&mut self, file: FileId, text: &str) {
        if self.config_file == Some(file)
            && let Ok(config) = Config::parse(text)
        {
            self.config.breakpoints = config.breakpoints;
        }
        self.files.overlay(file, text);
    }

    pub fn template_settings(&self) -> template::Settings<'_> {
        let Config { templates, requests, .. } = &self.config;
        template::Settings { templates, requests, named: self.named().collect() }
    }

    /// The prompts and caches of the whole project, whichever paths are selected.
    pub fn facts(&self) -> Facts {
        extract::facts(&self.files, self.settings())
    }

    /// What the code or the template at a place makes, whether or not it is a prompt.
    pub fn trace(&self, place: Span) -> Vec<Prompt> {
        extract::trace(&self.files, self.settings(), place)
    }

    fn settings(&self) -> extract::Settings<'_> {
        let Config { variables, breakpoints, tiers, calls, sinks, caches, .. } = &self.config;
        extract::Settings {
            templates: self.template_settings(),
            tiers: tier::Settings { variables, breakpoints, budgets: tiers },
            additions: Additions { calls, sinks, caches },
        }
    }

    /// Whether the file is, or lies under, a path on the command line.
    pub fn is_selected(&self, file: FileId) -> bool {
        self.selection.files.contains(&file) || self.selection.covers(self.files.path(file))
    }

    /// Whether a person named this very file on the command line.
    pub fn is_named(&self, file: FileId) -> bool {
        !self.targets.changed && self.selection.files.contains(&file)
    }

    /// Whether a person named this file of an example, or a folder no wider than the examples.
    pub fn names_example(&self, file: FileId) -> bool {
        let path = self.files.path(file);
        let examples = crate::files::kinds::example_folder(path).unwrap_or(path);
        let is_inside = |folder: &String| folder.starts_with(examples) && path.starts_with(folder);
        self.is_named(file) || self.selection.folders.iter().any(is_inside)
    }

    pub fn named(&self) -> impl Iterator<Item = FileId> {
        self.selection.files.iter().copied().filter(|_| !self.targets.changed)
    }

    /// Whether the paths are the files of a commit.
    pub fn selects_changes(&self) -> bool {
        self.targets.changed
    }

    /// The full paths of those files, deleted ones included.
    pub fn edited(&self) -> &[PathBuf] {
        if self.targets.changed { &self.targets.files } else { &[] }
    }

    pub fn is_edited(&self, file: FileId) -> bool {
        self.targets.changed && self.selection.files.contains(&file)
    }

    /// The same for a path relative to the root, whose file may be gone.
    pub fn selects_path(&self, path: &str) -> bool {
        self.files
            .find(path)
            .map_or_else(|| self.selection.covers(path), |file| self.is_selected(file))
    }
}
