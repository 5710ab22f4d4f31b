//! Finds the processes that left the command's group, such as daemons. Only Linux has a way to.

pub use self::system::Orphans;

#[cfg(target_os = "linux")]
mod system {
    use std::convert::Infallible;
    use std::time::Duration;
    use std::{fs, io, thread};

    use rustix::process::{
        Pid, Signal, WaitOptions, getpgid, getpid, kill_process, set_child_subreaper, waitpid,
    };
    use tokio::signal::unix::{self, SignalKind};

    /// A process may start another while it is being killed, and one of root's cannot be killed.
    const KILLING_ROUNDS: usize = 100;

    /// Dropping it kills every descendant that is left.
    pub struct Orphans {
        /// A shell that ends in `exec prefixlint` passes on children which are not the command's.
        inherited: Vec<Pid>,
        child_ended: unix::Signal,
    }

    impl Orphans {
        /// From now on, a descendant whose parent ends becomes a child of this process.
        pub fn adopt() -> io::Result<Self> {
            // Where a sandbox forbids it, the command's group is still ended.
            set_child_subreaper(Some(getpid())).ok();
            Ok(Self {
                inherited: descendants(&[]),
                child_ended: unix::signal(SignalKind::child())?,
            })
        }

        /// A test that waits for its daemon to go would otherwise wait for ever.
        pub async fn collect_as_they_end(&mut self, command: Option<u32>) -> Infallible {
            loop {
                self.child_ended.recv().await;
                self.any_running(command);
            }
        }

        /// Asks those to end that are not in the command's own group, which gets one signal for all.
        pub fn terminate(&self, command: Option<u32>) {
            let is_reached = |pid| getpgid(Some(pid)).is_ok_and(|group| is(group, command));
            for pid in descendants(&self.inherited).into_iter().filter(|&pid| !is_reached(pid)) {
                kill_process(pid, Signal::TERM).ok();
            }
        }

        /// Collects those that have ended. The command's own status is for its `Child` to take.
        pub fn any_running(&self, command: Option<u32>) -> bool {
            let mut running = descendants(&self.inherited);
            running.retain(|&pid| {
                !is(pid, command) && !matches!(waitpid(Some(pid), WaitOptions::NOHANG), Ok(Some(_)))
            });
            !running.is_empty()
        }
    }

    impl Drop for Orphans {
        fn drop(&mut self) {
            for _ in 0..KILLING_ROUNDS {
                if !self.any_running(None) {
                    return;
                }
                descendants(&self.inherited)
                    .into_iter()
                    .for_each(|pid| _ = kill_process(pid, Signal::KILL));
                thread::sleep(Duration::from_millis(10));
            }
        }
    }

    fn is(pid: Pid, number: Option<u32>) -> bool {
        Some(pid.as_raw_pid().unsigned_abs()) == number
    }

    /// Those of this process, but for the `spared` and theirs.
    fn descendants(spared: &[Pid]) -> Vec<Pid> {
        let number = |text: &str| Pid::from_raw(text.parse().ok()?);
        let with_parent = |entry: fs::DirEntry| {
            let pid = number(entry.file_name().to_str()?)?;
            // As in `42 (a name) S 7`, where the name may hold anything.
            let status = fs::read(entry.path().join("stat")).ok()?;
            Some((
                pid,
                number(String::from_utf8_lossy(&status).rsplit(')').next()?.split(' ').nth(2)?)?,
            ))
        };
        let entries = fs::read_dir("/proc").into_iter().flatten().flatten();
        let mut all: Vec<_> = entries.filter_map(with_parent).collect();
        all.retain(|(pid, _)| !spared.contains(pid));
        let (mut found, mut parents) = (Vec::new(), vec![getpid()]);
        while let Some(next) = parents.pop() {
            for (pid, _) in all.extract_if(.., |(_, parent)| *parent == next) {
                found.push(pid);
                parents.push(pid);
            }
        }
        found
    }
}

#[cfg(not(target_os = "linux"))]
mod system {
    use std::convert::Infallible;
    use std::{future, io};

    pub struct Orphans;

    impl Orphans {
        pub fn adopt() -> io::Result<Self> {
            Ok(Self)
        }

        pub async fn collect_as_they_end(&mut self, _command: Option<u32>) -> Infallible {
            future::pending().await
        }

        pub fn terminate(&self, _command: Option<u32>) {}

        pub fn any_running(&self, _command: Option<u32>) -> bool {
            false
        }
    }
}
