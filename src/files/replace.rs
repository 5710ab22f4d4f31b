//! Replaces a file in one step, so that a full disk or a crash leaves it wholly old or wholly new.

use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use tempfile::TempPath;

const COPY_PREFIX: &str = ".prefixlint-";

/// A copy with the new bytes, beside the file that it is to replace. Dropping it removes the copy.
pub struct Replacement {
    copy: TempPath,
    path: PathBuf,
}

impl Replacement {
    /// The file must exist. It keeps its mode and owner, and a symbolic link to it stays a link.
    pub fn prepare(path: &Path, bytes: &[u8]) -> io::Result<Self> {
        let path = path.canonicalize()?;
        if Self::would_break_a_link(&path) {
            return Err(io::Error::other("it has another hard link that would keep the old text"));
        }
        let mut copy =
            tempfile::Builder::new().prefix(COPY_PREFIX).tempfile_in(path.with_file_name(""))?;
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

    /// The file must not exist. It gets the mode that any new file would.
    pub fn prepare_new(path: PathBuf, bytes: &[u8]) -> io::Result<Self> {
        if path.symlink_metadata().is_ok() {
            return Err(io::ErrorKind::AlreadyExists.into());
        }
        let mut copy = tempfile::Builder::new()
            .prefix(COPY_PREFIX)
            .make_in(path.with_file_name(""), |copy| File::create_new(copy))?;
        copy.as_file_mut().write_all(bytes)?;
        copy.as_file().sync_all()?;
        Ok(Self { copy: copy.into_temp_path(), path })
    }

    /// Whether the file has other names, which a new file in its place would leave behind.
    pub fn would_break_a_link(path: &Path) -> bool {
        #[cfg(unix)]
        let names = |it: std::fs::Metadata| std::os::unix::fs::MetadataExt::nlink(&it);
        #[cfg(not(unix))]
        let names = |_| 1;
        path.metadata().map(names).is_ok_and(|names| names > 1)
    }

    pub fn commit(self) -> io::Result<()> {
        Ok(self.copy.persist(self.path)?)
    }
}
