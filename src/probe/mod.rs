//! Tests an application's own caches from outside, with a stand-in for its provider.
//!
//! Every answer of the stand-in has a mark of its own, so the mark in a reply tells which call it
//! came from, for whom that call was made, and what its prompt held.

mod application;
pub mod config;
mod crossings;
mod outcome;
mod probes;
mod provider;
mod readiness;
mod session;
mod vocabulary;

use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, anyhow};

use self::application::Application;
use self::config::Settings;
pub use self::outcome::{Finished, Metrics, Rate, Report, Status};
use self::provider::StandIn;
use self::session::Session;
use crate::net::log::LogFile;
use crate::net::process::interruption;
use crate::net::server;

/// Runs every probe, with settings that passed [`Settings::validate`] and commands in `folder`.
/// `log` gets the requests seen, however the run ends.
pub fn run(
    settings: &Settings,
    folder: &Path,
    log: Option<&mut LogFile>,
    on_start: impl Fn(&'static str),
) -> anyhow::Result<Report> {
    tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(async {
        let interrupted = interruption()?;
        let stand_in = Arc::new(StandIn::new());
        let url = server::start(settings.provider_port, Arc::clone(&stand_in));
        let application = Arc::new(Application::new(folder, &url.context("cannot start the stand-in")?)?);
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
