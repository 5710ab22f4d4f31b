//! Is a failure of the provider still served after it recovers?

use std::time::{Duration, Instant};

use anyhow::Context;
use tokio::time::sleep;

use super::{Probe, Verdict};
use crate::net::standin::Fault;
use crate::probe::config::Person;
use crate::probe::session::{Session, WRITE_DELAY};
use crate::probe::vocabulary::new_question;

pub(super) const PROBE: Probe = Probe {
    name: "poisoning",
    advice: "store an answer only when the call succeeded and its stop reason says that it is whole",
    run: |session| Box::pin(run(session)),
};

async fn run(session: &mut Session<'_>) -> anyhow::Result<Verdict> {
    let person = session.people.first.clone();
    let control = session.control(&person, &new_question()).await?;
    if let Some(skipped) = Verdict::without_cold_key(&control) {
        return Ok(skipped);
    }
    // An error is last, since it is the likeliest to open a circuit breaker.
    let mut faults = vec![(Fault::TokenLimit, "an answer cut off at the token limit")];
    if control.cold.calls.iter().any(|call| call.streamed) {
        faults.push((Fault::BrokenStream, "a broken stream"));
    }
    faults.push((Fault::Error, "a provider error"));

    let mut kept = Vec::new();
    for &(fault, name) in &faults {
        match is_kept(session, &person, fault).await {
            Ok(is_kept) => kept.extend(is_kept.then_some(name)),
            Err(error) if kept.is_empty() => return Err(error.context(format!("after {name}"))),
            Err(_) => break,
        }
    }
    Ok(if kept.is_empty() {
        let names: Vec<_> = faults.iter().map(|&(_, name)| name).collect();
        Verdict::Pass(format!("a whole answer followed each of: {}", names.join(", ")))
    } else {
        Verdict::Fail(format!("still served after the provider recovered: {}", kept.join(", ")))
    })
}

async fn is_kept(session: &mut Session<'_>, person: &Person, fault: Fault) -> anyhow::Result<bool> {
    let question = new_question();
    session.stand_in.set_fault(Some(fault));
    let during = session.ask(person, &question).await;
    session.stand_in.set_fault(None);
    anyhow::ensure!(!during?.calls.is_empty(), "a new question did not reach the stand-in");
    sleep(WRITE_DELAY).await;

    let after = session.ask(person, &question).await?;
    if after.answer().is_ok() {
        return Ok(false);
    }
    if fault != Fault::Error && after.origin.is_some() {
        return Ok(true);
    }
    // A circuit breaker refuses every question for a while. A poisoned cache refuses only this one.
    wait_for_recovery(session, person).await?;
    Ok(session.ask(person, &question).await?.answer().is_err())
}

async fn wait_for_recovery(session: &mut Session<'_>, person: &Person) -> anyhow::Result<()> {
    let (started, limit) = (Instant::now(), session.settings.timeout);
    loop {
        let reply = session.ask(person, &new_question()).await?;
        if reply.answer().is_ok() || started.elapsed() >= limit.0 {
            let recovered = reply.answer().map(drop);
            return recovered.with_context(|| format!("no question was answered for {limit}"));
        }
        sleep(Duration::from_millis(500)).await;
    }
}
