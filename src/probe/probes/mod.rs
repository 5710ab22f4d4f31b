//! The probes, one in each file. Each asks new questions, so none meets another's entries.

mod cross_tenant;
mod permission_change;
mod poisoning;
mod semantic_false_hit;
mod stale;
mod stampede;

use std::pin::Pin;

use super::session::{Control, Role, Session};
use super::vocabulary::Planted;
use super::{Finished, Status};

enum Verdict {
    Pass(String),
    Fail(String),
    Skipped(String),
}

type Running<'a> = Pin<Box<dyn Future<Output = anyhow::Result<Verdict>> + 'a>>;

struct Probe {
    name: &'static str,
    advice: &'static str,
    run: for<'a> fn(&'a mut Session<'_>) -> Running<'a>,
}

/// Those that may leave the application unwell come last.
const PROBES: [Probe; 6] = [
    cross_tenant::PROBE,
    stale::PROBE,
    permission_change::PROBE,
    semantic_false_hit::PROBE,
    poisoning::PROBE,
    stampede::PROBE,
];

pub async fn run_all(session: &mut Session<'_>, on_start: impl Fn(&'static str)) -> Vec<Finished> {
    let mut verdicts = Vec::new();
    for Probe { name, run, .. } in PROBES {
        on_start(name);
        verdicts.push(match run(session).await {
            Ok(Verdict::Pass(evidence)) => (Status::Pass, evidence),
            Ok(Verdict::Fail(evidence)) => (Status::Fail, evidence),
            Ok(Verdict::Skipped(reason)) => (Status::Skipped, reason),
            Err(error) => {
                let cause = session.application.crash().await.unwrap_or(format!("{error:#}"));
                (Status::Broken, format!("could not finish: {cause}"))
            }
        });
    }
    // Whichever probe's question showed a leak, it fails the first.
    if let Some((count, evidence)) = session.crossings.found() {
        session.metrics.cross_tenant_violations = Some(count);
        verdicts[0] = (Status::Fail, evidence);
    }
    // No admin is left behind. The verdicts stand even if the application is past answering.
    for person in session.people.all() {
        session.set_role(person, Role::Viewer).await.ok();
    }
    let finish = |(Probe { name, advice, .. }, (status, evidence))| Finished {
        name,
        status,
        evidence,
        advice: (status == Status::Fail).then_some(advice),
    };
    PROBES.into_iter().zip(verdicts).map(finish).collect()
}

impl Verdict {
    fn lacks(hook: &str) -> Self {
        Self::Skipped(format!("the config has no `{hook}` hook"))
    }

    fn never_sent(planted: Planted) -> Self {
        let name = planted.name();
        Self::Skipped(format!("the {name} from `set_{name}` never reached its tenant's prompt"))
    }

    fn no_caching() -> Self {
        Self::Skipped("no caching seen: a repeated question got a new answer".to_owned())
    }

    /// Why a probe that needs a cache, and a question that misses it, cannot run.
    fn without_cold_key(control: &Control) -> Option<Self> {
        if control.cold.is_hit() {
            Some(Self::Skipped(
                "no cold key: a new question got an earlier one's answer".to_owned(),
            ))
        } else {
            (!control.repeat.is_hit()).then(Self::no_caching)
        }
    }
}
