//! Starts commands, and ends them and all that they started.

use std::io;
use std::time::{Duration, Instant};

use tokio::process::{Child, Command};
use tokio::time::sleep;

use self::group::Group;
use super::Shared;

/// How long children have to end by themselves once asked.
const GRACE: Duration = Duration::from_secs(2);
const POLL: Duration = Duration::from_millis(10);

/// A process group for each command. Dropping it kills those that are left.
#[derive(Default)]
pub struct Groups(Shared<Vec<Group>>);

impl Groups {
    pub fn spawn(&self, command: &mut Command) -> io::Result<Child> {
        #[cfg(unix)]
        command.process_group(0);
        let child = command.kill_on_drop(true).spawn()?;
        let mut groups = self.0.lock();
        // The system may give the number of an empty group to another program.
        groups.retain(Group::has_members);
        groups.extend(child.id().and_then(Group::led_by));
        Ok(child)
    }

    /// Asks every child to end, and gives it a moment. A child stays in its group until its status is
    /// collected, which `collect` does; it tells whether any other process is still waited for.
    pub async fn stop(&self, mut collect: impl FnMut() -> bool) {
        self.0.lock().iter().for_each(Group::terminate);
        let asked = Instant::now();
        while (collect() | self.any_running()) && asked.elapsed() < GRACE {
            sleep(POLL).await;
        }
    }

    fn any_running(&self) -> bool {
        let mut groups = self.0.lock();
        groups.retain(Group::has_members);
        !groups.is_empty()
    }
}

impl Drop for Groups {
    fn drop(&mut self) {
        self.0.lock().iter().for_each(Group::kill);
    }
}

/// Children have process groups of their own, so a signal reaches them only through this one.
#[cfg(unix)]
pub fn interruption() -> io::Result<impl Future<Output = ()>> {
    use tokio::signal::unix::{SignalKind, signal};
    let mut interrupt = signal(SignalKind::interrupt())?;
    let mut terminate = signal(SignalKind::terminate())?;
    let mut hangup = signal(SignalKind::hangup())?;
    let mut quit = signal(SignalKind::quit())?;
    // A log that meets `ulimit -f` then gives an error, and does not end the run.
    drop(signal(SignalKind::from_raw(rustix::process::Signal::XFSZ.as_raw()))?);
    Ok(async move {
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
            _ = hangup.recv() => {}
            _ = quit.recv() => {}
        }
    })
}

#[cfg(windows)]
pub fn interruption() -> io::Result<impl Future<Output = ()>> {
    let mut interrupt = tokio::signal::windows::ctrl_c()?;
    Ok(async move {
        interrupt.recv().await;
    })
}

#[cfg(unix)]
mod group {
    use rustix::process::{Pid, Signal, kill_process_group, test_kill_process_group};

    /// A child with its descendants. Signals fail only when none is left, which is their aim.
    pub struct Group(Pid);

    impl Group {
        pub fn led_by(child: u32) -> Option<Self> {
            Pid::from_raw(child.try_into().ok()?).map(Self)
        }

        pub fn has_members(&self) -> bool {
            test_kill_process_group(self.0).is_ok()
        }

        pub fn terminate(&self) {
            kill_process_group(self.0, Signal::TERM).ok();
        }

        pub fn kill(&self) {
            kill_process_group(self.0, Signal::KILL).ok();
        }
    }
}

#[cfg(not(unix))]
mod group {
    /// There are no process groups here, so only the children themselves are killed.
    pub enum Group {}

    impl Group {
        pub fn led_by(_child: u32) -> Option<Self> {
            None
        }

        pub fn has_members(&self) -> bool {
            match *self {}
        }

        pub fn terminate(&self) {}

        pub fn kill(&self) {}
    }
}
