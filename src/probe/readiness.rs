//! Starts the application, and makes sure that its answers come from the stand-in.

use std::time::{Duration, Instant};

use anyhow::{anyhow, bail};
use tokio::time::sleep;

use super::application::excerpt;
use super::session::{HookFailed, Reply, Session};
use super::vocabulary::new_question;

const RETRY_PAUSE: Duration = Duration::from_millis(200);
/// A server that is up and gives other answers, or errors, may still be warming up.
const SHORT_PATIENCE: Duration = Duration::from_secs(5);

/// Why there was no answer, and for how long after `start` that may be only a slow server.
struct NotReady {
    error: anyhow::Error,
    patience: Duration,
}

pub async fn start(session: &mut Session<'_>) -> anyhow::Result<()> {
    let Some(command) = &session.settings.start else {
        return attempt(session).await.map_err(|not_ready| not_ready.error);
    };
    session.application.start(command)?;
    let started = Instant::now();
    while let Err(NotReady { error, patience }) = attempt(session).await {
        if let Some(crash) = session.application.crash().await {
            bail!(crash);
        }
        let limit = session.settings.start_timeout;
        if started.elapsed() >= limit.0 {
            return Err(error.context(format!("no answer within `probe.start_timeout` ({limit})")));
        }
        if started.elapsed() >= patience {
            return Err(error);
        }
        sleep(RETRY_PAUSE).await;
    }
    // While it started, the server may have reset what the hooks had set.
    session.enrol().await
}

/// Facts come before the first question, so that a prompt which is built only once holds one.
async fn attempt(session: &mut Session<'_>) -> Result<(), NotReady> {
    let patience_if = |may_pass| if may_pass { Duration::MAX } else { SHORT_PATIENCE };
    let hook_failed = |error: anyhow::Error| {
        let may_pass = error.downcast_ref().is_some_and(|it: &HookFailed| it.may_pass);
        NotReady { error, patience: patience_if(may_pass) }
    };
    session.enrol().await.map_err(hook_failed)?;
    let first = session.people.first.clone();
    let reply = session.ask(&first, &new_question()).await.map_err(hook_failed)?;
    if reply.origin.is_some() {
        return Ok(());
    }
    let patience = match &reply.output.failure {
        Some(failure) if reply.calls.is_empty() => patience_if(failure.may_pass),
        None if reply.calls.is_empty() && reply.output.text.trim().is_empty() => Duration::MAX,
        _ => SHORT_PATIENCE,
    };
    Err(NotReady { error: explain(session, &reply), patience })
}

fn explain(session: &Session, reply: &Reply) -> anyhow::Error {
    let outcome = match &reply.output.failure {
        Some(failure) => failure.reason.clone(),
        None => format!("gave: {}", excerpt(&reply.output.text)),
    };
    if !reply.calls.is_empty() {
        return anyhow!(
            "the application called the stand-in, but its answer did not come back: `ask` {outcome}\n\
             `ask` must give the model's text; it may wrap it, or trim one end"
        );
    }
    let seen = session.stand_in.other_request();
    let seen = seen.map(|request| format!(" for an answer (it sent {})", excerpt(&request)));
    anyhow!(
        "the application never reached the stand-in{}: `ask` {outcome}\n\
         it must be running, and take its provider's address from OPENAI_BASE_URL or \
         ANTHROPIC_BASE_URL; if you start it yourself, point it at `probe.provider_port`",
        seen.unwrap_or_default()
    )
}
