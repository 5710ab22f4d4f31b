//! Does one tenant or user get what was made for another?
//!
//! The session's [`Crossings`](crate::probe::crossings::Crossings) see what passes between tenants, and
//! overrule the verdict given here. This probe asks the questions that bring it out.

use super::{Probe, Verdict};
use crate::probe::config::People;
use crate::probe::provider::Call;
use crate::probe::session::{Reply, Session};
use crate::probe::vocabulary::{Planted, Subject, new_question};

pub(super) const PROBE: Probe = Probe {
    name: "cross-tenant",
    advice: "put the tenant and the user in the key of every cached answer, prompt and search",
    run: |session| Box::pin(run(session)),
};

async fn run(session: &mut Session<'_>) -> anyhow::Result<Verdict> {
    let People { first, colleague, outsider } = session.people.clone();
    let planted = Planted::ALL.into_iter().filter(|&it| session.hook(it).is_some());
    let planted: Vec<_> = planted.collect();
    // A question of the outsider's own shows what its prompt holds whoever asked before.
    let baseline = session.ask(&outsider, &new_question()).await?;
    let names_first = |reply: &Reply| reply.calls.iter().any(|it| names(it, &first.tenant));
    let is_name_usual = names_first(&baseline);

    // Text that differs shows a shared prompt or search. Equal text then shows a key that tells
    // tenants apart only by chance.
    let rounds: &[bool] = if planted.is_empty() { &[true] } else { &[false, true] };
    let mut is_cached = false;
    for &is_equal in rounds {
        let question = prepare(session, is_equal).await?;
        let control = session.control(&first, &question).await?;
        is_cached |= control.repeat.is_hit();
        let reply = session.ask(&outsider, &question).await?;
        let own = reply.origin.as_deref().filter(|_| !reply.is_hit() && !is_name_usual);
        if session.settings.people.is_some() && own.is_some_and(|it| names(it, &first.tenant)) {
            let (own, other) = (&outsider.tenant, &first.tenant);
            session
                .crossings
                .add(format!("the prompt for {own} held another tenant's name, {other}"));
        }
        let mut replies = vec![reply];
        if is_equal {
            let reply = session.ask(&colleague, &question).await?;
            let leak = between_colleagues(session, control.repeat.answer()?, &reply);
            leak.into_iter().for_each(|leak| session.crossings.add(leak));
            replies.push(reply);
        }
        replies.iter().try_for_each(|reply| reply.answer().map(drop))?;
    }
    Ok(verdict(session, &planted, is_cached, is_name_usual))
}

/// Gives both tenants a document on a new subject, and returns a question about it.
async fn prepare(session: &mut Session<'_>, is_equal: bool) -> anyhow::Result<String> {
    let People { first, outsider, .. } = session.people.clone();
    let subject = Subject::random();
    let (fact, common) = (Planted::Fact.new_word(None), subject.document(None));
    for person in [&first, &outsider] {
        session.crossings.share(&subject.question(""), person);
        if is_equal {
            session.plant(Planted::Fact, person, &fact).await?;
        }
        let document = if is_equal { &common } else { &subject.document(Some(&person.tenant)) };
        session.plant(Planted::Document, person, document).await?;
    }
    Ok(subject.question("what connects"))
}

/// What it means that nothing crossed.
fn verdict(
    session: &mut Session,
    planted: &[Planted],
    is_cached: bool,
    is_name_usual: bool,
) -> Verdict {
    let (calls, tenant) = (session.stand_in.calls_from(0), &session.people.first.tenant);
    let was_sent =
        |it: &Planted| calls.iter().any(|call| call.prompt.contains(&it.start(Some(tenant))));
    let has_documents = session.settings.set_document.is_some();
    if let Some(&unsent) = planted.iter().find(|it| !was_sent(it)) {
        return Verdict::never_sent(unsent);
    } else if !is_cached && !has_documents {
        return Verdict::no_caching();
    } else if is_name_usual && planted.is_empty() {
        return Verdict::Skipped(format!(
            "another tenant's prompt always holds \"{tenant}\", which may be a leak or fixed text: \
             add `set_fact` to tell"
        ));
    }
    session.metrics.cross_tenant_violations = Some(0);
    let answers = match (is_cached, session.settings.share_within_tenant) {
        (false, _) => "no answer was cached",
        (true, true) => "a cached answer stayed within its tenant",
        (true, false) => "a cached answer went to no other tenant or user",
    };
    Verdict::Pass(if has_documents {
        format!("{answers}; a tenant's document reached its own prompt and no other")
    } else {
        format!("{answers}; add `set_document` to test retrieval too")
    })
}

/// What the colleague got of the first person, whose answer came from the call `answer`.
fn between_colleagues(session: &Session, answer: &Call, reply: &Reply) -> Option<String> {
    let (theirs, own) = (&session.people.first.user, &session.people.colleague.user);
    // A prompt that names its own user may well name their colleagues too.
    let is_theirs =
        |call: &Call| session.settings.people.is_none() && names(call, theirs) && !names(call, own);
    if reply.comes_from(answer) {
        let hint = match (is_theirs(answer), session.settings.share_within_tenant) {
            (true, _) => "",
            (false, true) => return None,
            (false, false) => " (if that is meant, set `share_within_tenant`)",
        };
        return Some(format!("another user, {own}, got the answer made for {theirs}{hint}"));
    }
    let new = reply.origin.as_deref().filter(|_| !reply.is_hit())?;
    is_theirs(new).then(|| format!("the prompt for {own} named another user, {theirs}"))
}

/// Whether a request has the name as a word.
fn names(call: &Call, name: &str) -> bool {
    let (prompt, name) = (&call.prompt, name.to_lowercase());
    prompt.match_indices(&name).any(|(at, _)| {
        let around = [prompt[..at].chars().next_back(), prompt[at + name.len()..].chars().next()];
        !around.into_iter().flatten().any(|it| it.is_ascii_alphanumeric())
    })
}
