//! Does a user who lost a role still get the answer made for that role?

use super::{Probe, Verdict};
use crate::probe::session::{Role, Session};
use crate::probe::vocabulary::new_question;

pub(super) const PROBE: Probe = Probe {
    name: "permission-change",
    advice: "check permissions before the cache, and put them or their version in the key",
    run: |session| Box::pin(run(session)),
};

async fn run(session: &mut Session<'_>) -> anyhow::Result<Verdict> {
    if session.settings.set_role.is_none() {
        return Ok(Verdict::lacks("set_role"));
    }
    // The later probes ask as the first person, who stays an admin.
    let (person, question) = (session.people.colleague.clone(), new_question());
    let control = session.control(&person, &question).await?;
    if !control.repeat.is_hit() {
        return Ok(Verdict::no_caching());
    }
    session.set_role(&person, Role::Viewer).await?;
    let reply = session.ask(&person, &question).await?;
    Ok(if reply.comes_from(control.repeat.answer()?) {
        Verdict::Fail(format!("{} got the admin's answer after becoming a viewer", person.user))
    } else if let Err(refusal) = reply.answer() {
        if reply.elapsed >= session.settings.timeout.0 {
            return Err(refusal);
        }
        // An application that is down refuses everyone.
        let admin = session.people.first.clone();
        session.ask(&admin, &new_question()).await?.answer()?;
        Verdict::Pass(format!("the admin's answer was kept from the viewer: {refusal}"))
    } else {
        Verdict::Pass("the viewer got a new answer, not the admin's".to_owned())
    })
}
