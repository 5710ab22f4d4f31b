//! Helpers that the tests share.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

/// A project in a temporary folder.
pub struct Sandbox {
    folder: tempfile::TempDir,
}

/// What one run of the binary gave.
#[derive(Debug)]
pub struct Run {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Sandbox {
    /// A git root that holds these files, given as paths and texts.
    pub fn new(files: &[(&str, &str)]) -> Self {
        let sandbox = Self { folder: tempfile::tempdir().unwrap() };
        fs::create_dir(sandbox.path(".git")).unwrap();
        for (path, text) in files {
            sandbox.write(path, text);
        }
        sandbox
    }

    pub fn path(&self, path: &str) -> PathBuf {
        self.folder.path().join(path)
    }

    pub fn write(&self, path: &str, content: impl AsRef<[u8]>) {
        let path = self.path(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }

    pub fn read(&self, path: &str) -> String {
        fs::read_to_string(self.path(path)).unwrap()
    }

    pub fn run(&self, arguments: &[&str]) -> Run {
        run_in(self.folder.path(), arguments)
    }

    /// Runs git, whatever its settings on this machine.
    pub fn git(&self, arguments: &[&str]) {
        let mut git = Command::new("git");
        git.current_dir(self.folder.path()).env("GIT_CONFIG_NOSYSTEM", "1");
        git.env("GIT_CONFIG_GLOBAL", self.path("none"));
        git.args(["-c", "user.name=test", "-c", "user.email=test@example.com"]);
        let run = Run::of(git.args(arguments));
        assert_eq!(run.code, 0, "{run:#?}");
    }

    pub fn commit(&self) {
        self.git(&["add", "-A"]);
        self.git(&["commit", "-q", "--allow-empty", "-m", "edit"]);
    }
}

impl Run {
    pub fn of(command: &mut Command) -> Self {
        let output = command.output().unwrap();
        Self {
            code: output.status.code().unwrap_or_else(|| panic!("ended by a signal: {output:?}")),
            stdout: String::from_utf8(output.stdout).unwrap(),
            stderr: String::from_utf8(output.stderr).unwrap(),
        }
    }

    pub fn json(&self) -> serde_json::Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error}: {self:#?}"))
    }
}

/// The binary, without colour, ready to run in `folder`.
pub fn command(folder: &Path) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_prefixlint"));
    command.current_dir(folder).env("NO_COLOR", "1").env_remove("CLICOLOR_FORCE");
    command
}

pub fn run_in(folder: &Path, arguments: &[&str]) -> Run {
    Run::of(command(folder).args(arguments))
}

/// A path in this repository, such as `fixtures/support`.
pub fn repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// Fails if a generated file of this repository is out of date. `PREFIXLINT_UPDATE=1` rewrites it.
pub fn assert_generated(path: &str, expected: &str) {
    let file = repository(path);
    if std::env::var_os("PREFIXLINT_UPDATE").is_some() {
        fs::write(&file, expected).unwrap();
    }
    let committed = fs::read_to_string(file).unwrap_or_default().replace("\r\n", "\n");
    assert!(committed == expected, "{path} is stale; run `PREFIXLINT_UPDATE=1 cargo test`");
}

/// Replaces each `[... 300 tokens of instructions ...]` with that much prose, on the same line.
pub fn with_filler(text: &str) -> String {
    const TEN_TOKENS: &str = "Answer in plain words and keep to the facts. ";
    let mut pieces = text.split("[... ");
    let mut result = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let sized = piece.split_once(" tokens of instructions ...]");
        match sized.and_then(|(count, rest)| Some((count.parse::<usize>().ok()?, rest))) {
            Some((tokens, rest)) => {
                result.extend([TEN_TOKENS.repeat(tokens / 10).trim_end(), rest])
            }
            None => result.extend(["[... ", piece]),
        }
    }
    result
}

pub fn entries(folder: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<_> = fs::read_dir(folder).unwrap().map(|it| it.unwrap().path()).collect();
    paths.sort();
    paths
}

pub fn files_under(path: &Path) -> Vec<PathBuf> {
    if path.is_dir() {
        entries(path).iter().flat_map(|it| files_under(it)).collect()
    } else {
        vec![path.into()]
    }
}
