//! Runs the user's command, and leaves none of its processes behind.

use std::ffi::OsString;
use std::io::{self, IsTerminal};
use std::process::ExitStatus;

use anyhow::Context;
use tokio::process::Command;

use super::orphans::Orphans;
use crate::net::environment::Variables;
use crate::net::process::Groups;

/// There is no status if the run was interrupted.
pub async fn run(
    words: &[OsString],
    variables: Variables,
    interrupted: impl Future<Output = ()>,
) -> anyhow::Result<Option<ExitStatus>> {
    let mut command = Command::new(&words[0]);
    command.args(&words[1..]).envs(variables).stdout(io::stderr()).kill_on_drop(true);
    let (groups, mut orphans) = (Groups::default(), Orphans::adopt()?);
    // In a group of its own, a program that reads the terminal would be stopped.
    let child =
        if io::stdin().is_terminal() { command.spawn() } else { groups.spawn(&mut command) };
    let mut child = child.with_context(|| format!("cannot run `{}`", words[0].display()))?;
    let own = child.id();
    let status = tokio::select! {
        status = child.wait() => Some(status?),
        () = interrupted => None,
        never = orphans.collect_as_they_end(own) => match never {},
    };
    orphans.terminate(own);
    groups.stop(|| matches!(child.try_wait(), Ok(None)) | orphans.any_running(child.id())).await;
    Ok(status)
}
