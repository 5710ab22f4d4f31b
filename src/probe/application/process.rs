//! Hooks that are commands.

use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Context;
use tokio::io::{AsyncRead, AsyncReadExt};
use tokio::process::Child;
use tokio::task::JoinHandle;
use tokio::time::timeout;

use super::{Failure, LONGEST_OUTPUT, Output, Values, excerpt};
use crate::net::Shared;
use crate::net::environment::Variables;
use crate::net::process::Groups;
use crate::probe::config::Command;

pub struct Children {
    folder: PathBuf,
    variables: Variables,
    groups: Groups,
    server: Shared<Option<Process>>,
}

struct Process {
    child: Child,
    stdout: Capture,
    stderr: Capture,
}

impl Children {
    pub fn new(folder: &Path, variables: Variables) -> Self {
        Self {
            folder: folder.into(),
            variables,
            groups: Groups::default(),
            server: Shared::default(),
        }
    }

    pub fn start_server(&self, command: &Command) -> anyhow::Result<()> {
        *self.server.lock() = Some(self.spawn(command, &Values::new())?);
        Ok(())
    }

    /// A launcher that succeeds and leaves its server running has not crashed.
    pub async fn server_crash(&self) -> Option<String> {
        let status = self.server.lock().as_mut()?.child.try_wait().ok()??;
        let server = self.server.lock().take()?;
        if status.success() {
            return None;
        }
        let (stdout, stderr) = tokio::join!(server.stdout.text(), server.stderr.text());
        Some(format!("`start` ended with {status}: {}", excerpt(&(stdout + &stderr))))
    }

    pub async fn run(
        &self,
        command: &Command,
        values: &Values,
        limit: Duration,
    ) -> anyhow::Result<Output> {
        let Process { mut child, stdout, stderr } = self.spawn(command, values)?;
        let Ok(status) = timeout(limit, child.wait()).await else {
            return Ok(Output::timed_out(limit));
        };
        let status = status?;
        let (text, stderr) = tokio::join!(stdout.text(), stderr.text());
        let failure = (!status.success()).then(|| Failure {
            reason: format!("ended with {status}: {}", excerpt(&format!("{text} {stderr}"))),
            may_pass: !reports_server_error(&stderr),
        });
        Ok(Output { text, failure })
    }

    fn spawn(&self, command: &Command, values: &Values) -> anyhow::Result<Process> {
        let Command { program, arguments } = command;
        let is_path = program.contains(std::path::is_separator);
        let path = if is_path { self.folder.join(program) } else { program.into() };
        let values =
            values.iter().map(|(name, value)| (format!("PROBE_{}", name.to_uppercase()), value));
        let mut builder = tokio::process::Command::new(path);
        builder.args(arguments).current_dir(&self.folder);
        builder.envs(self.variables.iter().cloned()).envs(values);
        builder.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child =
            self.groups.spawn(&mut builder).with_context(|| format!("cannot run `{program}`"))?;
        let (stdout, stderr) = (Capture::of(child.stdout.take()), Capture::of(child.stderr.take()));
        Ok(Process { child, stdout, stderr })
    }

    /// Asks every child to end, and gives it a moment. Dropping `self` kills those that are left.
    pub async fn stop(&self) {
        let collect = || {
            self.server.lock().take_if(|server| !matches!(server.child.try_wait(), Ok(None)));
            false
        };
        self.groups.stop(collect).await;
    }
}

/// A client that got status 500 has found its server up, so waiting for it is no use.
fn reports_server_error(stderr: &str) -> bool {
    stderr.to_ascii_lowercase().replace(' ', "").contains("internalservererror")
}

/// The end of what a child writes to a pipe, read as it comes so that the child never blocks.
struct Capture {
    bytes: Arc<Shared<Vec<u8>>>,
    reader: JoinHandle<()>,
}

impl Capture {
    fn of(pipe: Option<impl AsyncRead + Unpin + Send + 'static>) -> Self {
        let bytes = Arc::new(Shared::<Vec<u8>>::default());
        let sink = Arc::clone(&bytes);
        let reader = tokio::spawn(async move {
            let Some(mut pipe) = pipe else { return };
            let mut buffer = vec![0; 16 << 10];
            while let Ok(count @ 1..) = pipe.read(&mut buffer).await {
                let mut bytes = sink.lock();
                if bytes.len() > 2 * LONGEST_OUTPUT {
                    bytes.drain(..LONGEST_OUTPUT);
                }
                bytes.extend_from_slice(&buffer[..count]);
            }
        });
        Self { bytes, reader }
    }

    /// Something that the child left running may hold the pipe open, so the wait is short.
    async fn text(self) -> String {
        timeout(Duration::from_millis(250), self.reader).await.ok();
        String::from_utf8_lossy(&self.bytes.lock()).into_owned()
    }
}
