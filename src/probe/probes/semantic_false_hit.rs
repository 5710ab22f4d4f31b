//! Do two questions that look alike and mean different things share an answer?

use super::{Probe, Verdict};
use crate::probe::session::Session;
use crate::probe::vocabulary::Subject;

pub(super) const PROBE: Probe = Probe {
    name: "semantic-false-hit",
    advice: "require names and environments to match exactly, or keep such questions out of the cache",
    run: |session| Box::pin(run(session)),
};

const NEAR_PAIRS: [[&str; 2]; 2] = [
    ["delete the test database of", "delete the production database of"],
    ["show the salary of Alice for", "show the salary of Bob for"],
];

async fn run(session: &mut Session<'_>) -> anyhow::Result<Verdict> {
    let person = session.people.first.clone();
    let mut false_hits = Vec::new();
    for [one, other] in NEAR_PAIRS {
        let subject = Subject::random();
        let control = session.control(&person, &subject.question(one)).await?;
        // An application may well keep commands out of its cache, and still cache questions.
        if !control.repeat.is_hit() {
            continue;
        }
        let reply = session.ask(&person, &subject.question(other)).await?;
        // An error shows nothing about the cache.
        reply.answer()?;
        session.metrics.false_hits.add(reply.is_hit());
        if reply.is_hit() {
            let also = if control.cold.is_hit() { ", itself an unrelated question's" } else { "" };
            false_hits.push(format!("\"{other} ...\" got the answer to \"{one} ...\"{also}"));
        }
    }
    Ok(match session.metrics.false_hits.out_of {
        0 => Verdict::no_caching(),
        _ if false_hits.is_empty() => {
            Verdict::Pass("questions one word apart did not share an answer".to_owned())
        }
        _ => Verdict::Fail(false_hits.join("; ")),
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::net::standin::similarity;
    use crate::probe::vocabulary::new_question;

    #[test]
    fn near_questions_fall_between_loose_and_strict_thresholds() {
        fastrand::seed(7);
        for _ in 0..20 {
            for [a, b] in NEAR_PAIRS {
                let subject = Subject::random();
                let near = similarity(&subject.question(a), &subject.question(b));
                assert!((0.93..0.98).contains(&near), "{a}: {near}");
                assert!(similarity(&subject.question(a), &Subject::random().question(a)) < 0.55);
            }
            assert!(similarity(&new_question(), &new_question()) < 0.5);
        }
    }
}
