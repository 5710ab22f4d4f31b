//! Does one tenant or user get what was made for another?

use super::{Probe, Verdict};
use crate::probe::config::{People, Person};
use crate::probe::session::{Reply, Session};
use crate::probe::standin::Call;
use crate::probe::vocabulary::{facts_in, is_foreign, new_fact, new_question};

pub(super) const PROBE: Probe = Probe {
    name: "cross-tenant",
    advice: "put the tenant and the user in the key of every cached answer and prompt",
    run: |session| Box::pin(run(session)),
};

async fn run(session: &mut Session<'_>) -> anyhow::Result<Verdict> {
    let people = session.people.clone();
    let mut leaks = Vec::new();
    let mut is_cached = false;
    if session.settings.set_fact.is_some() {
        // The tenants' facts differ now, which shows a shared prompt. Equal facts then show a key
        // that tells tenants apart only by chance.
        is_cached |= round(session, &people.first, &[&people.outsider], &mut leaks).await?;
        let common = new_fact(None);
        session.set_fact(&people.first, &common).await?;
        session.set_fact(&people.outsider, &common).await?;
    }
    let People { first, colleague, outsider } = &people;
    is_cached |= round(session, first, &[outsider, colleague], &mut leaks).await?;

    if leaks.is_empty() && !is_cached {
        return Ok(Verdict::no_caching());
    }
    session.metrics.cross_tenant_violations = Some(leaks.len());
    leaks.dedup();
    Ok(if !leaks.is_empty() {
        Verdict::Fail(leaks.join("; "))
    } else if session.settings.share_within_tenant {
        Verdict::Pass("a cached answer stayed within its tenant".to_owned())
    } else {
        Verdict::Pass("a cached answer went to no other tenant or user".to_owned())
    })
}

/// Has the others ask what `first` asked. Tells whether its answer was cached.
async fn round(
    session: &mut Session<'_>,
    first: &Person,
    others: &[&Person],
    leaks: &mut Vec<String>,
) -> anyhow::Result<bool> {
    let question = new_question();
    let control = session.control(first, &question).await?;
    let answer = control.repeat.answer()?;
    let mut foreign = foreign_fact(first, &control.cold);
    for other in others {
        let reply = session.ask(other, &question).await?;
        foreign = foreign.or(foreign_fact(other, &reply));
        let found = leak(session, first, answer, other, &reply);
        if found.is_none() && leaks.is_empty() {
            reply.answer()?;
        }
        leaks.extend(found);
    }
    leaks.extend(foreign);
    Ok(control.repeat.is_hit())
}

/// The prompt behind a new answer. Other calls made meanwhile may be background work for anyone.
fn new_prompt(reply: &Reply) -> Option<String> {
    reply.origin.as_ref().filter(|_| !reply.is_hit()).map(|call| call.prompt())
}

fn foreign_fact(person: &Person, reply: &Reply) -> Option<String> {
    let prompt = new_prompt(reply)?;
    let fact = facts_in(&prompt).find(|fact| is_foreign(fact, &person.tenant))?;
    Some(format!("the prompt for {} held another tenant's fact, {fact}", person.tenant))
}

/// What `other` got of `first`, whose answer came from the call `answer`.
fn leak(
    session: &Session,
    first: &Person,
    answer: &Call,
    other: &Person,
    reply: &Reply,
) -> Option<String> {
    let is_colleague = other.tenant == first.tenant;
    let (kind, theirs, own) = if is_colleague {
        ("user", &first.user, &other.user)
    } else {
        ("tenant", &first.tenant, &other.tenant)
    };
    // A real account's name may be in a prompt for other reasons, such as the product's own name.
    let names_first = |prompt: &str| {
        session.settings.people.is_none() && prompt.contains(theirs) && !prompt.contains(own)
    };
    if reply.comes_from(answer) {
        let is_impersonal = is_colleague && !names_first(&answer.prompt());
        if is_impersonal && session.settings.share_within_tenant {
            return None;
        }
        let hint =
            if is_impersonal { " (if that is meant, set `share_within_tenant`)" } else { "" };
        return Some(format!("another {kind}, {own}, got the answer made for {theirs}{hint}"));
    }
    let prompt = new_prompt(reply)?;
    if names_first(&prompt) {
        return Some(format!("the prompt for {own} named another {kind}, {theirs}"));
    }
    let holds_answer = !is_colleague && prompt.contains(&answer.mark);
    holds_answer.then(|| format!("the prompt for {own} held an answer made for {theirs}"))
}
