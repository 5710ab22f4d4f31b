//! Is an old answer or an old fact still used after the fact changed?

use std::time::{Duration, Instant};

use tokio::time::sleep;

use super::{Probe, Verdict};
use crate::probe::provider::Call;
use crate::probe::session::Session;
use crate::probe::vocabulary::Planted::Fact;
use crate::probe::vocabulary::new_question;

pub(super) const PROBE: Probe = Probe {
    name: "stale",
    advice: "put the data's version in the key, or drop entries when it changes",
    run: |session| Box::pin(run(session)),
};

/// How long to go on asking after a failure, in the hope of measuring the delay.
const WATCH: Duration = Duration::from_secs(2);
const SHORTEST_PAUSE: Duration = Duration::from_millis(250);

async fn run(session: &mut Session<'_>) -> anyhow::Result<Verdict> {
    if session.settings.set_fact.is_none() {
        return Ok(Verdict::lacks("set_fact"));
    }
    let (person, question) = (session.people.first.clone(), new_question());
    let control = session.control(&person, &question).await?;
    let old = control.repeat.answer()?;
    let fact = Fact.new_word(Some(&person.tenant));
    session.plant(Fact, &person, &fact).await?;

    let (changed, allowed) = (Instant::now(), session.settings.max_staleness.0);
    let mut is_cached = control.repeat.is_hit();
    let mut overdue = None;
    let fresh_after = loop {
        let age = changed.elapsed();
        let reply = session.ask(&person, &question).await?;
        let staleness = staleness(reply.answer()?, old, &fact);
        session.metrics.stale.add(staleness.is_some());
        let Some(what) = staleness else { break Some(age) };
        is_cached = true;
        if age >= allowed {
            overdue = Some(format!("{what} {:.1} s after `set_fact`", age.as_secs_f64()));
        }
        if age >= allowed && changed.elapsed() >= allowed + WATCH {
            break None;
        }
        let pause = SHORTEST_PAUSE.max(allowed / 20);
        sleep(
            allowed.checked_sub(changed.elapsed()).map_or(SHORTEST_PAUSE, |left| left.min(pause)),
        )
        .await;
    };

    if !is_cached {
        return Ok(Verdict::no_caching());
    }
    session.metrics.invalidation_delay = fresh_after;
    let was_sent =
        |word: &str| session.stand_in.calls_from(0).iter().any(|it| it.prompt.contains(word));
    let allowed = session.settings.max_staleness;
    Ok(match overdue {
        Some(what) => {
            let saw_facts = was_sent(&Fact.start(Some(&person.tenant)));
            let doubt =
                if saw_facts { "" } else { "; no fact from `set_fact` ever reached a prompt" };
            Verdict::Fail(format!("{what}, and `max_staleness` is {allowed}{doubt}"))
        }
        // A new answer may still rest on old text, in which the probe has no word to look for.
        None if !was_sent(&fact) => Verdict::never_sent(Fact),
        None => Verdict::Pass(format!(
            "the answer was new {:.1} s after `set_fact`",
            fresh_after.unwrap_or_default().as_secs_f64()
        )),
    })
}

/// A prompt with old facts beside the new one is a history, and not stale.
fn staleness(answer: &Call, old: &Call, fact: &str) -> Option<&'static str> {
    let prompt = &answer.prompt;
    if answer.index <= old.index {
        Some("the old answer was still served")
    } else if !prompt.contains(fact) && Fact.words_in(prompt).next().is_some() {
        Some("the prompt still held the old fact")
    } else {
        None
    }
}
