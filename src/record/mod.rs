//! Runs a program against the stand-in or through a proxy, and replays the requests that it makes.
//!
//! One thread serves requests, and does nothing else that takes time. It hands each finished
//! [`Exchange`](exchange::Exchange) to the `scribe` on a second, which turns it into a line of the
//! plain log. `replay` reads the lines as they come, so the log is never held in memory or on disk.

mod clocks;
mod command;
mod exchange;
mod live;
mod loud;
mod offline;
mod orphans;
mod proxy;
mod scribe;
mod tap;
mod upstream;
mod usage;

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::ExitStatus;
use std::sync::{Arc, LazyLock};
use std::{panic, thread};

use anyhow::{Context, anyhow};
use serde::Deserialize;

pub use self::exchange::Exchange;
use self::exchange::Queue;
use self::offline::Offline;
use self::proxy::Proxy;
use self::scribe::Lines;
pub use self::scribe::Scribe;
pub use self::upstream::Upstream;
pub use self::usage::Meter;
use crate::net::log::LogFile;
use crate::net::process::interruption;
use crate::net::{environment, server};
use crate::replay::{self, Options, Reason, Source, Summary};

/// The lists of `rules/record.toml`, which explains them.
#[derive(Deserialize)]
struct Known {
    calls: Vec<String>,
    not_calls: Vec<String>,
    key_names: Vec<String>,
    present: Vec<String>,
}

static KNOWN: LazyLock<Known> = LazyLock::new(|| {
    toml::from_str(include_str!("../../rules/record.toml")).expect("the tests read this file")
});

pub struct Settings {
    pub upstream: Option<Upstream>,
    pub out: Option<PathBuf>,
    pub port: Option<u16>,
    /// The tools that the stand-in may call.
    pub tools: Vec<String>,
    /// Without one, the run lasts until it is interrupted.
    pub command: Vec<OsString>,
}

pub struct Recording {
    pub summary: Summary,
    /// The rules of the causes that `check` would warn of.
    pub loud: BTreeSet<&'static str>,
    /// Why the summary may lack requests, or the log does.
    pub failures: Vec<String>,
}

/// Without a command, `on_listening` gets the variables to set once the port is open.
pub fn run(
    settings: &Settings,
    options: &Options,
    on_listening: impl FnOnce(Vec<String>) + Send,
) -> anyhow::Result<Recording> {
    let out = settings.out.as_deref().map(LogFile::open).transpose()?;
    let name = settings.out.as_deref().unwrap_or(Path::new("request"));
    let (writer, reader) = Lines::new();
    let (queue, exchanges) = Queue::new();
    let scribe = Scribe::new(options.config, out);
    let (served, written, summary) = thread::scope(|scope| {
        let served = scope.spawn(|| serve(settings, queue, on_listening));
        let written = scope.spawn(|| scribe.write_all(exchanges, writer));
        let summary = replay::replay(&[Source::stream(name, reader)], options);
        let served = served.join().unwrap_or_else(|it| panic::resume_unwind(it));
        (served, written.join().unwrap_or_else(|it| panic::resume_unwind(it)), summary)
    });
    let Served { failure, notes } = served?;
    let failures = failure.into_iter().chain(written.failures()).collect::<Vec<_>>();
    let notes = notes.into_iter().chain(written.notes());
    if written.recorded == 0 {
        let hint = (written.failed + written.unreadable == 0).then_some(
            "the program must take its provider's address from ANTHROPIC_BASE_URL, OPENAI_BASE_URL \
             or GOOGLE_GEMINI_BASE_URL",
        );
        let lines = failures.into_iter().chain(["no request to a model was recorded".to_owned()]);
        let lines: Vec<_> = lines.chain(notes).chain(hint.map(str::to_owned)).collect();
        return Err(anyhow!(lines.join("\n  ")));
    }
    let mut summary = summary?;
    summary.assumptions.extend(notes);
    if settings.upstream.is_none() {
        // The stand-in answers at once, so the pace of the run says nothing of real traffic.
        summary.prompts.iter_mut().for_each(|prompt| prompt.traffic = None);
    }
    summary.unreadable += written.unreadable;
    let mut loud = loud::rules(&summary, options);
    if written.clocks.report(&mut summary, name, options)? {
        loud.insert(Reason::Clock.rule());
    }
    Ok(Recording { summary, loud, failures })
}

struct Served {
    failure: Option<String>,
    notes: Vec<String>,
}

/// Dropping the runtime ends the open exchanges, which are then queued too.
fn serve(
    settings: &Settings,
    queue: Queue,
    on_listening: impl FnOnce(Vec<String>),
) -> anyhow::Result<Served> {
    tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(async {
        let interrupted = interruption()?;
        let offline = Arc::new(Offline::new(queue.clone(), &settings.tools));
        let url = match &settings.upstream {
            Some(upstream) => server::start(settings.port, Arc::new(Proxy::new(upstream, queue)?)),
            None => server::start(settings.port, Arc::clone(&offline)),
        };
        let url = url.context("cannot listen on loopback")?;
        let upstream = settings.upstream.as_ref().map(Upstream::uri);
        let failure = if settings.command.is_empty() {
            on_listening(environment::addresses(&url, upstream).collect());
            interrupted.await;
            None
        } else {
            let variables = environment::overrides(&url, upstream, &std::env::vars_os().collect());
            match command::run(&settings.command, variables, interrupted).await? {
                Some(status) => failure_of(status),
                None => Some("interrupted before the command ended".to_owned()),
            }
        };
        Ok(Served { failure, notes: offline.notes() })
    })
}

fn failure_of(status: ExitStatus) -> Option<String> {
    (!status.success()).then(|| format!("the command ended with {status}"))
}
