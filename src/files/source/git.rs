//! Reads a repository through the `git` program. Nothing here writes to it.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdout, Command, Stdio};
use std::sync::{Mutex, PoisonError};

use anyhow::{Context, ensure};

use crate::files::decode::{self, MAX_FILE_BYTES};

pub struct Repository {
    pub top: PathBuf,
    /// One `git cat-file` serves all reads, and starts at the first.
    reader: Mutex<Option<(Child, BufReader<ChildStdout>)>>,
}

/// What git stores for a path.
#[derive(Clone)]
pub struct Object {
    id: String,
    pub kind: Kind,
    /// The working tree is known to hold the same.
    pub is_checked_out: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    File,
    Link,
    Submodule,
}

pub struct Change {
    pub path: PathBuf,
    pub before: Option<Object>,
    pub is_deletion: bool,
}

impl Object {
    fn new(mode: &str, id: &str) -> Option<Self> {
        let kind = match mode {
            "000000" => return None,
            "120000" => Kind::Link,
            "160000" => Kind::Submodule,
            _ => Kind::File,
        };
        Some(Self { id: id.to_owned(), kind, is_checked_out: false })
    }
}

impl Repository {
    /// The repository that holds `folder`, which is absolute.
    pub fn around(folder: &Path) -> anyhow::Result<Self> {
        let top = folder.ancestors().find(|folder| folder.join(".git").exists());
        let top = top.with_context(|| format!("{} is in no git repository", folder.display()))?;
        let repository = Self { top: top.to_owned(), reader: Mutex::default() };
        repository.output(&["rev-parse", "--git-dir"])?;
        Ok(repository)
    }

    /// The id of the commit that a branch, tag or the like stands for.
    pub fn commit(&self, name: &str) -> anyhow::Result<String> {
        let commit = format!("{name}^{{commit}}");
        let id = self.output(&["rev-parse", "--verify", "--end-of-options", &commit]);
        Ok(id.with_context(|| format!("`{name}` names no commit"))?.trim().to_owned())
    }

    /// The last commit that `HEAD` shares with `name`.
    pub fn merge_base(&self, name: &str) -> anyhow::Result<String> {
        let id = self.output(&["merge-base", "HEAD", &self.commit(name)?]);
        Ok(id.with_context(|| format!("`{name}` shares no history with HEAD"))?.trim().to_owned())
    }

    pub fn is_shallow(&self) -> anyhow::Result<bool> {
        Ok(self.output(&["rev-parse", "--is-shallow-repository"])?.trim() == "true")
    }

    /// Every path of a commit, with what it holds.
    pub(super) fn tree(&self, commit: &str) -> anyhow::Result<Vec<(PathBuf, Object)>> {
        let entry = |line: &str| {
            let (details, path) = line.split_once('\t')?;
            let [mode, _, id] = details.split(' ').collect::<Vec<_>>()[..] else { return None };
            Some((self.top.join(path), Object::new(mode, id)?))
        };
        Ok(self.output(&["ls-tree", "-r", "-z", commit])?.split('\0').filter_map(entry).collect())
    }

    /// What `diff-index`, `diff-tree` or `log` lists, in one set for each commit.
    pub(super) fn changes(
        &self,
        command: &str,
        arguments: &[&str],
    ) -> anyhow::Result<Vec<Vec<Change>>> {
        let raw = [command, "--raw", "-r", "-z", "--no-abbrev", "--no-renames"];
        let output = self.output(&[&raw, arguments, &["--"]].concat())?;
        let (mut fields, mut sets, mut set) = (output.split('\0'), Vec::new(), Vec::new());
        while let Some(field) = fields.next() {
            let details = field.trim_start().strip_prefix(':').unwrap_or_default();
            if let [mode, _, id, _, status] = details.split(' ').collect::<Vec<_>>()[..] {
                let path = self.top.join(fields.next().unwrap_or_default());
                set.push(Change {
                    path,
                    before: Object::new(mode, id),
                    is_deletion: status == "D",
                });
            } else {
                sets.push(std::mem::take(&mut set));
            }
        }
        Ok(sets)
    }

    pub(super) fn read(&self, object: &Object) -> io::Result<Vec<u8>> {
        let mut reader = self.reader.lock().unwrap_or_else(PoisonError::into_inner);
        let (child, output) = match &mut *reader {
            Some(reader) => reader,
            None => {
                let mut command = self.command(&["cat-file", "--batch"]);
                command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
                let mut child = command.spawn()?;
                let output = child.stdout.take().expect("it is piped");
                reader.insert((child, BufReader::new(output)))
            }
        };
        child
            .stdin
            .as_mut()
            .expect("it is piped")
            .write_all(format!("{}\n", object.id).as_bytes())?;
        let mut header = String::new();
        output.read_line(&mut header)?;
        let size = header.split_whitespace().nth(2).and_then(|size| size.parse::<u64>().ok());
        let size = size.ok_or_else(|| io::Error::other("git does not have its content"))?;
        // A line end follows the content.
        let mut content = output.take(size + 1);
        if size > MAX_FILE_BYTES {
            io::copy(&mut content, &mut io::sink())?;
            return Err(decode::too_large());
        }
        let mut bytes = vec![0; size as usize + 1];
        content.read_exact(&mut bytes)?;
        bytes.pop();
        Ok(bytes)
    }

    fn output(&self, arguments: &[&str]) -> anyhow::Result<String> {
        let output = self.command(arguments).output().context("cannot run git")?;
        ensure!(output.status.success(), "git: {}", String::from_utf8_lossy(&output.stderr).trim());
        Ok(String::from_utf8_lossy(&output.stdout).into_owned())
    }

    fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new("git");
        // A hook inherits these from the repository that runs it, which may be another.
        command.env_remove("GIT_DIR").env_remove("GIT_WORK_TREE");
        command.env("GIT_CEILING_DIRECTORIES", self.top.parent().unwrap_or(&self.top));
        command.current_dir(&self.top).args(arguments);
        command
    }
}

impl Drop for Repository {
    fn drop(&mut self) {
        if let Ok(Some((child, _))) = self.reader.get_mut() {
            // This closes its input, at which it ends.
            _ = child.wait();
        }
    }
}
