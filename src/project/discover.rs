//! From the paths on a command line to the projects that they lie in.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, bail};

use super::{Project, Selection};
use crate::base::Globs;
use crate::config::{ConfigFile, file as config_file};
use crate::files::decode::NOT_REGULAR;
use crate::files::walk::{Listing, Walker};
use crate::files::{Files, Source, as_prefix, kinds, relative};

/// With no config or git root, a folder of more entries than this is not taken for a project
/// unless it is named. It may well be a home or downloads folder.
const MAX_UNMARKED_ENTRIES: usize = 1000;

/// What a command was asked to look at.
#[derive(Clone, Copy, Default)]
pub struct Request<'a> {
    /// Files and folders. None means the working folder.
    pub paths: &'a [PathBuf],
    /// One config for all, in place of each project's own.
    pub config: Option<&'a Path>,
    /// The paths come from version control, so they only select among what a walk finds.
    pub changed: bool,
}

/// The paths that were asked for in one project.
#[derive(Clone, Default)]
pub(super) struct Targets {
    /// With `--changed`, also what is gone.
    pub files: Vec<PathBuf>,
    folders: Vec<PathBuf>,
    /// Folders below the root are walked only if named.
    shallow: bool,
    /// See [`Request`].
    config: Option<PathBuf>,
    pub changed: bool,
}

impl Project {
    /// The projects that the request touches, in the order of their roots.
    pub fn discover(request: Request) -> anyhow::Result<Vec<Self>> {
        Self::discover_in(request, &Source::default())
    }

    /// The same, with their configs and files from `source`.
    pub fn discover_in(request: Request, source: &Source) -> anyhow::Result<Vec<Self>> {
        let here = config_file::working_folder()?;
        let mut pending = group(request, &here)?;
        let mut projects = Vec::new();
        while let Some((root, targets)) = pending.pop_first() {
            let config = request.config.map(|path| here.join(path));
            let targets = Targets { config, changed: request.changed, ..targets };
            let (project, nested) = open(root, targets, source.clone(), &here)?;
            for root in nested {
                pending.entry(root.clone()).or_default().folders.push(root);
            }
            projects.push(project);
        }
        Ok(projects)
    }

    /// The same project and selection, with its config and files from `source`.
    pub fn reopen(&self, source: Source) -> anyhow::Result<Self> {
        let here = config_file::working_folder()?;
        Ok(open(self.root.clone(), self.targets.clone(), source, &here)?.0)
    }
}

fn group(request: Request, here: &Path) -> anyhow::Result<BTreeMap<PathBuf, Targets>> {
    let default = [here.to_owned()];
    let mut groups = BTreeMap::<PathBuf, Targets>::new();
    let mut roots = BTreeMap::new();
    for written in if request.paths.is_empty() { &default } else { request.paths } {
        let cannot_read = || format!("cannot read {}", written.display());
        let path = match written.canonicalize() {
            Err(_) if request.changed => where_it_was(&here.join(written)),
            path => path.with_context(cannot_read)?,
        };
        let is_folder = path.is_dir();
        if is_folder {
            path.read_dir().with_context(cannot_read)?;
        } else if path.exists() && !path.is_file() {
            bail!("{}: {NOT_REGULAR}", cannot_read());
        }
        let folder = path.parent().filter(|_| !is_folder).unwrap_or(&path).to_owned();
        let (root, shallow) =
            roots.entry(folder).or_insert_with_key(|folder| root_of(folder, here));
        let targets = groups.entry(root.clone()).or_default();
        targets.shallow |= *shallow;
        if is_folder { &mut targets.folders } else { &mut targets.files }.push(path);
    }
    Ok(groups)
}

/// The full path of a deleted file, whose folders may be gone too.
fn where_it_was(path: &Path) -> PathBuf {
    let resolved =
        |folder: &Path| Some(folder.canonicalize().ok()?.join(path.strip_prefix(folder).ok()?));
    path.ancestors().find_map(resolved).unwrap_or_else(|| path.to_owned())
}

/// The root for a folder, and whether it is too large to walk unasked.
fn root_of(folder: &Path, here: &Path) -> (PathBuf, bool) {
    let is_small = |root: &&Path| {
        Walker { source: Source::default(), root: root.to_path_buf(), exclude: Globs::default() }
            .is_within(MAX_UNMARKED_ENTRIES)
    };
    let mut guesses = [here, folder].into_iter().filter(|guess| folder.starts_with(guess));
    match config_file::root_above(folder).or_else(|| guesses.find(is_small)) {
        Some(root) => (root.to_owned(), false),
        None => (folder.to_owned(), true),
    }
}

/// The project at `root`, and the roots of the selected projects inside it.
fn open(
    root: PathBuf,
    targets: Targets,
    source: Source,
    here: &Path,
) -> anyhow::Result<(Project, Vec<PathBuf>)> {
    let config_path = targets.config.clone().or_else(|| config_file::within(&root, &source));
    let config_path = config_path.map(|path| path.canonicalize().unwrap_or(path));
    let read = |path: &PathBuf| match ConfigFile::read(path, here, &source) {
        // An earlier version of the config may be what an edit has mended, or deleted.
        Err(_) if !source.is_disk() => {
            Ok(ConfigFile::read(path, here, &Source::default()).unwrap_or_default())
        }
        file => file,
    };
    let config = config_path.as_ref().map(read).transpose()?.unwrap_or_default().config;

    let walker =
        Walker { source: source.clone(), root: root.clone(), exclude: config.exclude.clone() };
    let mut listing = list(&walker, &targets);
    let nested = if targets.config.is_none() { split_off(&mut listing) } else { Vec::new() };
    let mut files = Files::new(source, root.clone(), here.to_owned(), listing);

    let inside = |path: &PathBuf| relative(path, &root);
    let config_file = match &config_path {
        Some(path) => files.find(&inside(path)),
        // Anywhere but at a git root, a new config would move the root of the project.
        None => root.join(".git").exists().then(|| files.reserve(config_file::NAMES[0], "".into())),
    };
    let config_source = config_path.as_ref().map(|path| {
        let text = || walker.source.text(path).unwrap_or_default();
        config_file.unwrap_or_else(|| files.reserve(&inside(path), text()))
    });
    let mut folders: Vec<_> = targets.folders.iter().map(|path| as_prefix(inside(path))).collect();
    // A change to the config can break any prompt.
    if config_path.is_some_and(|path| targets.files.contains(&path)) {
        folders.push(String::new());
    }
    let deleted =
        targets.files.iter().filter(|path| config_file::is_config(path) && !path.exists());
    folders.extend(deleted.filter_map(|path| Some(as_prefix(relative(path.parent()?, &root)))));
    let selection = Selection {
        files: targets.files.iter().filter_map(|path| files.find(&inside(path))).collect(),
        folders,
    };
    let nested = nested.into_iter().filter(|prefix| selection.covers(prefix));
    let nested = nested.map(|prefix| root.join(prefix.trim_end_matches('/'))).collect();
    Ok((Project { root, config, config_file, config_source, files, targets, selection }, nested))
}

fn list(walker: &Walker, targets: &Targets) -> Listing {
    let mut listing = Listing::default();
    let is_whole = !targets.shallow || targets.folders.contains(&walker.root);
    walker.list((!is_whole).then_some(1), &mut listing);
    if targets.changed {
        return listing;
    }
    for folder in targets.folders.iter().filter(|&folder| *folder != walker.root) {
        let prefix = as_prefix(relative(folder, &walker.root));
        let was_passed_by = !listing.files.iter().any(|path| path.starts_with(&prefix));
        if was_passed_by || kinds::is_in_test_folder(&prefix) {
            walker.list_named(folder, &mut listing);
        }
    }
    let named = targets.files.iter().map(|path| relative(path, &walker.root));
    listing.files.extend(named.filter(|path| kinds::is_readable(path)));
    listing
}

/// Removes the folders that have a config of their own, and returns the outermost as prefixes.
fn split_off(listing: &mut Listing) -> Vec<String> {
    let folder_of_config = |path: &String| {
        let (folder, _) = path.rsplit_once('/')?;
        config_file::is_config(Path::new(path)).then(|| format!("{folder}/"))
    };
    let mut nested: Vec<_> = listing.files.iter().filter_map(folder_of_config).collect();
    nested.sort_unstable();
    nested.dedup_by(|inner, outer| inner.starts_with(outer.as_str()));
    let is_ours = |path: &str| {
        let before = nested.partition_point(|prefix| prefix.as_str() <= path);
        !nested[..before].last().is_some_and(|prefix| path.starts_with(prefix))
    };
    listing.retain(is_ours);
    nested
}
