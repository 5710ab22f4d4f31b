//! Replaces a file in one step, so that a full disk or a crash leaves it wholly old or wholly new.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use tempfile::TempPath;

/// A copy with the new bytes, beside the file that it is to replace. Dropping it removes the copy.
pub struct Replacement {
    copy: TempPath,
    path: PathBuf,
}

impl Replacement {
    /// The file must exist. It keeps its mode and owner, and a link to it stays a link.
    pub fn prepare(path: &Path, bytes: &[u8]) -> io::Result<Self> {
        let path = path.canonicalize()?;
        let mut copy =
            tempfile::Builder::new().prefix(".prefixlint-").tempfile_in(path.with_file_name(""))?;
        copy.as_file_mut().write_all(bytes)?;
        let metadata = path.metadata()?;
        #[cfg(unix)]
        {
            use std::os::unix::fs::{MetadataExt, fchown};
            // Only root may give a file away, and root is who would otherwise take it from its owner.
            _ = fchown(copy.as_file(), Some(metadata.uid()), Some(metadata.gid()));
        }
        copy.as_file().set_permissions(metadata.permissions())?;
        copy.as_file().sync_all()?;
        Ok(Self { copy: copy.into_temp_path(), path })
    }

    pub fn commit(self) -> io::Result<()> {
        Ok(self.copy.persist(self.path)?)
    }
}
