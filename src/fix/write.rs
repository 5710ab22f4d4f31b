//! Puts fixed text on disk, so that a file is either wholly old or wholly new.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};

use super::Fixed;
use super::interrupt::Hold;
use crate::base::FileId;
use crate::files::Replacement;
use crate::project::Project;

/// Why a fix must leave this file alone.
pub(super) fn obstacle(project: &Project, file: FileId) -> Option<String> {
    let why = match place(project, file).canonicalize() {
        _ if !project.is_selected(file) => "is not among the paths given",
        _ if project.files.is_embedded(file) => "holds more than code",
        Ok(real) if !project.root.canonicalize().is_ok_and(|root| real.starts_with(root)) => {
            "lies outside the project"
        }
        Ok(real) if real.metadata().is_ok_and(|it| it.permissions().readonly()) => "is read-only",
        Ok(real) if Replacement::would_break_a_link(&real) => {
            "has another hard link that would keep the old text"
        }
        _ => return None,
    };
    Some(format!("the fix belongs in {}, which {why}", project.files.shown(file)))
}

/// One fix can span files, so all are prepared before the first is replaced.
pub fn all(project: &Project, fixed: &Fixed) -> anyhow::Result<()> {
    let hold = Hold::new()?;
    let mut prepared = Vec::new();
    for (&file, original) in &fixed.originals {
        let encoding = project.files.encoding(file);
        let (old, new) =
            (encoding.encode(original), encoding.encode(project.files.text_or_empty(file)));
        let failure =
            || format!("cannot fix {}, so no file was changed", project.files.shown(file));
        let copy = match project.files.is_unwritten(file) {
            true => Replacement::prepare_new(place(project, file), &new).map_err(Into::into),
            false => prepare(&place(project, file), &old, &new),
        };
        prepared.push((file, copy.with_context(failure)?));
        ensure!(!hold.was_interrupted(), "interrupted, so no file was changed");
    }
    for (file, replacement) in prepared {
        replacement
            .commit()
            .with_context(|| format!("cannot write {}", project.files.shown(file)))?;
    }
    Ok(())
}

fn prepare(path: &Path, old: &[u8], new: &[u8]) -> anyhow::Result<Replacement> {
    let replacement = Replacement::prepare(path, new)?;
    ensure!(fs::read(path)? == old, "it has changed since it was read");
    Ok(replacement)
}

fn place(project: &Project, file: FileId) -> PathBuf {
    project.root.join(project.files.path(file))
}
