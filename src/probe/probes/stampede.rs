//! Do concurrent misses on one key each call the provider?

use std::time::Duration;

use super::{Probe, Verdict};
use crate::probe::session::Session;
use crate::probe::vocabulary::new_question;

pub(super) const PROBE: Probe = Probe {
    name: "stampede",
    advice: "let one request fill a missing entry while the others wait for it",
    run: |session| Box::pin(run(session)),
};

/// The first call must still be open when the slowest question arrives, which takes longer when each
/// starts a process, and a second when a full listen queue makes it connect again. Yet the call must
/// end before waiters give up on a lock, often after five seconds.
const SHORTEST_LATENCY: Duration = Duration::from_millis(1500);
const LONGEST_LATENCY: Duration = Duration::from_secs(3);

async fn run(session: &mut Session<'_>) -> anyhow::Result<Verdict> {
    let (person, count) = (session.people.first.clone(), session.settings.concurrency);
    let control = session.control(&person, &new_question()).await?;
    if let Some(skipped) = Verdict::without_cold_key(&control) {
        return Ok(skipped);
    }
    let fitting = (control.repeat.elapsed * count as u32).clamp(SHORTEST_LATENCY, LONGEST_LATENCY);
    session.stand_in.set_latency(session.settings.provider_latency.map_or(fitting, |it| it.0));
    let before = session.stand_in.call_count();
    let outputs = session.ask_at_once(&person, &new_question(), count).await;
    session.stand_in.set_latency(Duration::ZERO);
    let (outputs, calls) = (outputs?, session.stand_in.call_count() - before);

    // One answer may take several calls, and some, such as a guard, are made on a hit too.
    let per_hit = control.repeat.calls.len();
    let per_miss = control.cold.calls.len().saturating_sub(per_hit).max(1);
    let amplification = calls.saturating_sub(count * per_hit) as f64 / per_miss as f64;
    session.metrics.stampede_amplification = Some(amplification);

    let plural = if calls == 1 { "" } else { "s" };
    let evidence =
        format!("{count} identical questions at once made {calls} provider call{plural}");
    if 2.0 * amplification >= count as f64 {
        return Ok(Verdict::Fail(evidence));
    }
    let answered =
        outputs.iter().filter(|it| session.stand_in.origin_of(&it.text).is_some()).count();
    if 2 * answered < count {
        let failure = outputs.iter().find_map(|output| output.failure.as_ref());
        let cause = failure.map(|it| format!(": `ask` {}", it.reason)).unwrap_or_default();
        return Ok(Verdict::Skipped(format!(
            "{evidence}, but only {answered} got an answer{cause}"
        )));
    }
    Ok(Verdict::Pass(evidence))
}
