//! Puts fixed text on disk, so that a file is either wholly old or wholly new.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};
use tempfile::TempPath;

use super::Fixed;
use crate::project::Project;
use crate::prompt::FileId;

/// Why a fix must leave this file alone.
pub(super) fn obstacle(project: &Project, file: FileId) -> Option<String> {
    let why = match place(project, file).canonicalize() {
        _ if !project.is_selected(file) => "is not among the paths given",
        Ok(real) if !project.root.canonicalize().is_ok_and(|root| real.starts_with(root)) => {
            "lies outside the project"
        }
        Ok(real) if real.metadata().is_ok_and(|it| it.permissions().readonly()) => "is read-only",
        _ => return None,
    };
    Some(format!("the fix belongs in {}, which {why}", project.files.shown(file)))
}

/// One fix can span files, so all are prepared before the first is replaced.
pub fn all(project: &Project, fixed: &Fixed) -> anyhow::Result<()> {
    let mut prepared = Vec::new();
    for (&file, original) in &fixed.originals {
        let encoding = project.files.encoding(file);
        let (old, new) =
            (encoding.encode(original), encoding.encode(project.files.text_or_empty(file)));
        let failure =
            || format!("cannot fix {}, so no file was changed", project.files.shown(file));
        prepared.push((file, prepare(&place(project, file), &old, &new).with_context(failure)?));
    }
    for (file, (temporary, path)) in prepared {
        temporary
            .persist(path)
            .with_context(|| format!("cannot write {}", project.files.shown(file)))?;
    }
    Ok(())
}

/// A copy with the new bytes, beside the file that it is to replace.
fn prepare(path: &Path, old: &[u8], new: &[u8]) -> anyhow::Result<(TempPath, PathBuf)> {
    let path = path.canonicalize()?;
    let mut copy =
        tempfile::Builder::new().prefix(".prefixlint-").tempfile_in(path.with_file_name(""))?;
    copy.write_all(new)?;
    let metadata = path.metadata()?;
    #[cfg(unix)]
    {
        use std::os::unix::fs::{MetadataExt, fchown};
        // Only root may give a file away, and root is who would otherwise take it from its owner.
        _ = fchown(copy.as_file(), Some(metadata.uid()), Some(metadata.gid()));
    }
    copy.as_file().set_permissions(metadata.permissions())?;
    copy.as_file().sync_all()?;
    ensure!(fs::read(&path)? == old, "it has changed since it was read");
    Ok((copy.into_temp_path(), path))
}

fn place(project: &Project, file: FileId) -> PathBuf {
    project.root.join(project.files.path(file))
}
