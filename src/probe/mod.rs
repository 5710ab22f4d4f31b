//! Tests an application's own caches from outside, with a stand-in for its provider.
//!
//! Every answer of the stand-in has a mark of its own, so the mark in a reply tells which call it
//! came from, for whom that call was made, and what its prompt held.

mod application;
pub mod config;
mod outcome;
mod probes;
mod readiness;
mod session;
mod standin;
mod vocabulary;

use std::io::{self, Write};
use std::path::Path;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use anyhow::{Context, anyhow};

use self::application::Application;
use self::config::Settings;
pub use self::outcome::{Finished, Metrics, Rate, Report, Status};
use self::session::Session;
use self::standin::StandIn;

/// Runs every probe, with settings that passed [`Settings::validate`] and commands in `folder`.
/// `log` gets the requests seen, however the run ends.
pub fn run(
    settings: &Settings,
    folder: &Path,
    log: Option<&mut impl Write>,
    on_start: impl Fn(&'static str),
) -> anyhow::Result<Report> {
    tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(async {
        let interrupted = interruption()?;
        let stand_in = StandIn::start(settings.provider_port).context("cannot start the stand-in")?;
        let application = Arc::new(Application::new(folder, &stand_in.url)?);
        let mut session = Session::new(settings, Arc::clone(&application), &stand_in);
        let probes = async {
            readiness::start(&mut session).await?;
            anyhow::Ok(probes::run_all(&mut session, on_start).await)
        };
        let finished = tokio::select! {
            finished = probes => finished,
            () = interrupted => Err(anyhow!("interrupted")),
            () = tokio::time::sleep(settings.run_timeout.0) => {
                Err(anyhow!("the run took longer than `probe.run_timeout` ({})", settings.run_timeout))
            }
        };
        application.stop().await;
        log.map_or(Ok(()), |log| stand_in.write_log(log)).context("cannot write the log")?;
        Ok(Report { probes: finished?, metrics: session.into_metrics() })
    })
}

/// Children have process groups of their own, so a signal reaches them only through this one.
#[cfg(unix)]
fn interruption() -> io::Result<impl Future<Output = ()>> {
    use tokio::signal::unix::{SignalKind, signal};
    let mut interrupt = signal(SignalKind::interrupt())?;
    let mut terminate = signal(SignalKind::terminate())?;
    let mut hangup = signal(SignalKind::hangup())?;
    let mut quit = signal(SignalKind::quit())?;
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
fn interruption() -> io::Result<impl Future<Output = ()>> {
    let mut interrupt = tokio::signal::windows::ctrl_c()?;
    Ok(async move {
        interrupt.recv().await;
    })
}

/// State that tasks share. It stays usable after a panic, so that children are still ended.
#[derive(Default)]
struct Shared<T>(Mutex<T>);

impl<T> Shared<T> {
    fn lock(&self) -> MutexGuard<'_, T> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
