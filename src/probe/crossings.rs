//! Watches every question of a run for what belongs to another tenant.

use indexmap::IndexSet;
use rustc_hash::FxHashMap;

use super::config::{People, Person};
use super::provider::{Call, StandIn};
use super::session::Reply;
use super::vocabulary::{Planted, subject_of};

const MOST_SHOWN: usize = 4;

#[derive(Default)]
pub struct Crossings {
    /// Words that the run made up, each with what it is and the tenants that may know it.
    words: Vec<Word>,
    /// The tenant for whom each served answer was made, by the index of its call.
    answers: FxHashMap<usize, String>,
    /// The fewest calls that were seen to lead up to an answer, such as the rewriting of a query.
    steps: Option<usize>,
    count: usize,
    evidence: IndexSet<String>,
}

struct Word {
    text: String,
    kind: &'static str,
    tenants: Vec<String>,
}

impl Crossings {
    /// A real account's name may be in a prompt for other reasons, such as the product's own name.
    pub fn new(made_up: Option<&People>) -> Self {
        let mut crossings = Self::default();
        for Person { tenant, user } in made_up.into_iter().flat_map(People::all) {
            crossings.allow(tenant, "name", tenant);
            crossings.allow(user, "user", tenant);
        }
        crossings
    }

    pub fn add(&mut self, evidence: String) {
        self.count += 1;
        self.evidence.insert(evidence);
    }

    /// How many there were, and the first few.
    pub fn found(&self) -> Option<(usize, String)> {
        let shown: Vec<_> = self.evidence.iter().take(MOST_SHOWN).map(String::as_str).collect();
        (self.count > 0).then(|| (self.count, shown.join("; ")))
    }

    /// Says that the words of a question are no secret from this person's tenant.
    pub fn share(&mut self, question: &str, person: &Person) {
        self.allow(subject_of(question), "question", &person.tenant);
    }

    pub fn watch(&mut self, person: &Person, question: &str, reply: &Reply, stand_in: &StandIn) {
        self.share(question, person);
        let tenant = &person.tenant;
        let own = |call: &Call| reply.comes_from(call);
        let answered_at = reply.calls.iter().position(|call| own(call));
        if let Some(at) = answered_at {
            self.answers.insert(reply.calls[at].index, tenant.clone());
            self.steps = Some(self.steps.map_or(at, |steps| steps.min(at)));
        }
        // Any other call may be background work for an earlier question, of any tenant.
        let steps = answered_at.filter(|&at| Some(at) == self.steps).unwrap_or(0);
        let calls = reply
            .calls
            .iter()
            .enumerate()
            .filter(|(at, call)| *at < steps || own(call) || self.is_for(tenant, &call.prompt));
        let mut in_prompts = calls.filter_map(|(_, it)| self.foreign(&it.prompt, tenant, stand_in));
        let maker = reply.origin.as_ref().and_then(|origin| self.answers.get(&origin.index));
        let evidence = if let Some(maker) = maker.filter(|&maker| maker != tenant) {
            Some(format!("another tenant, {tenant}, got the answer made for {maker}"))
        } else if let Some(what) = in_prompts.next() {
            Some(format!("the prompt for {tenant} held {what}"))
        } else {
            // Sources may be shown beside an answer without passing through the model.
            let what = foreign_planted(&reply.output.text.to_lowercase(), tenant);
            what.map(|what| format!("the reply to {tenant} held {what}"))
        };
        evidence.into_iter().for_each(|evidence| self.add(evidence));
    }

    fn allow(&mut self, text: &str, kind: &'static str, tenant: &str) {
        match self.words.iter_mut().find(|word| word.text == text) {
            Some(word) => word.tenants.push(tenant.to_owned()),
            None => self.words.push(Word { text: text.into(), kind, tenants: vec![tenant.into()] }),
        }
    }

    /// Whether a prompt holds anything that is this tenant's alone.
    fn is_for(&self, tenant: &str, prompt: &str) -> bool {
        let mut own = self.words.iter().filter(|word| word.tenants.iter().all(|it| it == tenant));
        own.any(|word| prompt.contains(&word.text))
            || Planted::ALL.iter().any(|planted| prompt.contains(&planted.start(Some(tenant))))
    }

    fn foreign(&self, prompt: &str, tenant: &str, stand_in: &StandIn) -> Option<String> {
        let word = || {
            let mut others =
                self.words.iter().filter(|it| it.tenants.iter().all(|it| it != tenant));
            let Word { text, kind, .. } = others.find(|word| prompt.contains(&word.text))?;
            Some(format!("another tenant's {kind}, {text}"))
        };
        let answer = || {
            let mut makers =
                stand_in.answers_in(prompt).filter_map(|it| self.answers.get(&it.index));
            Some(format!("an answer made for {}", makers.find(|&maker| maker != tenant)?))
        };
        foreign_planted(prompt, tenant).or_else(word).or_else(answer)
    }
}

fn foreign_planted(text: &str, tenant: &str) -> Option<String> {
    Planted::ALL.into_iter().find_map(|planted| {
        Some(format!("another tenant's {}, {}", planted.name(), planted.foreign_in(text, tenant)?))
    })
}
