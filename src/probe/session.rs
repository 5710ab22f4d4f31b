//! The steps that probes are made of: ask, repeat, change a fact, a document or a role.

use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Context, anyhow};
use tokio::task::JoinSet;
use tokio::time::sleep;

use super::Metrics;
use super::application::{Application, Output, Values, excerpt};
use super::config::{Hook, People, Person, Settings};
use super::crossings::Crossings;
use super::provider::{Call, StandIn};
use super::vocabulary::{Planted, Subject};

/// Time for a cache that stores an answer only after sending it.
pub const WRITE_DELAY: Duration = Duration::from_millis(250);

pub struct Session<'a> {
    pub settings: &'a Settings,
    pub application: Arc<Application>,
    pub stand_in: &'a StandIn,
    pub people: People,
    pub metrics: Metrics,
    pub crossings: Crossings,
}

/// What came of one question.
pub struct Reply {
    pub output: Output,
    /// The call whose answer, or failure, was served.
    pub origin: Option<Arc<Call>>,
    /// The calls made meanwhile.
    pub calls: Vec<Arc<Call>>,
    pub elapsed: Duration,
}

impl Reply {
    /// Whether it came from a call made before the question.
    pub fn is_hit(&self) -> bool {
        let is_older =
            |origin: &Arc<Call>| self.calls.first().is_none_or(|it| origin.index < it.index);
        self.origin.as_ref().is_some_and(is_older)
    }

    /// The call behind it, if it is a whole answer.
    pub fn answer(&self) -> anyhow::Result<&Call> {
        self.origin.as_deref().filter(|call| call.fault.is_none()).ok_or_else(|| {
            match &self.output.failure {
                Some(failure) => anyhow!("`ask` {}", failure.reason),
                None => anyhow!(
                    "`ask` gave no whole answer of the stand-in, but: {}",
                    excerpt(&self.output.text)
                ),
            }
        })
    }

    pub fn comes_from(&self, call: &Call) -> bool {
        self.origin.as_ref().is_some_and(|origin| origin.index == call.index)
    }
}

/// A new question and its repeat by the same person, which show whether anything is cached.
pub struct Control {
    pub cold: Reply,
    pub repeat: Reply,
}

#[derive(Clone, Copy)]
pub enum Role {
    Admin,
    Viewer,
}

impl<'a> Session<'a> {
    pub fn new(
        settings: &'a Settings,
        application: Arc<Application>,
        stand_in: &'a StandIn,
    ) -> Self {
        let people = settings.people.clone().unwrap_or_else(People::made_up);
        let crossings = Crossings::new(settings.people.is_none().then_some(&people));
        Self { settings, application, stand_in, people, metrics: Metrics::default(), crossings }
    }

    pub fn into_metrics(self) -> Metrics {
        Metrics {
            provider_calls: self.stand_in.call_count(),
            most_concurrent_calls: self.stand_in.most_concurrent_calls(),
            ..self.metrics
        }
    }

    /// A refusal or an error of the application is a reply too.
    pub async fn ask(&mut self, person: &Person, question: &str) -> anyhow::Result<Reply> {
        let (first_call, started) = (self.stand_in.call_count(), Instant::now());
        let output = self.put(person, question, self.settings.timeout.0)?.await?;
        let reply = Reply {
            origin: self.stand_in.origin_of(&output.text),
            calls: self.stand_in.calls_from(first_call),
            elapsed: started.elapsed(),
            output,
        };
        self.crossings.watch(person, question, &reply, self.stand_in);
        Ok(reply)
    }

    /// Asks `count` times at once. The questions share the machine, so they get twice the time.
    pub async fn ask_at_once(
        &mut self,
        person: &Person,
        question: &str,
        count: usize,
    ) -> anyhow::Result<Vec<Output>> {
        let limit = 2 * self.settings.timeout.0;
        let questions = (0..count).map(|_| self.put(person, question, limit));
        let running: JoinSet<_> = questions.collect::<anyhow::Result<_>>()?;
        running.join_all().await.into_iter().collect()
    }

    fn put(
        &mut self,
        person: &Person,
        question: &str,
        limit: Duration,
    ) -> anyhow::Result<impl Future<Output = anyhow::Result<Output>> + use<>> {
        self.metrics.questions += 1;
        self.stand_in.set_asker(person);
        let hook = self.settings.ask.clone().context("the config has no `probe.ask`")?;
        let (application, values) =
            (Arc::clone(&self.application), values(person, "question", question));
        Ok(async move { application.call(&hook, values, limit).await })
    }

    /// A first repeat that misses is tried again, for caches that write late or on a second request.
    pub async fn control(&mut self, person: &Person, question: &str) -> anyhow::Result<Control> {
        let cold = self.ask(person, question).await?;
        cold.answer()?;
        let mut repeat = self.ask(person, question).await?;
        if !repeat.is_hit() {
            sleep(WRITE_DELAY).await;
            repeat = self.ask(person, question).await?;
        }
        repeat.answer()?;
        self.metrics.hits.add(repeat.is_hit());
        Ok(Control { cold, repeat })
    }

    pub fn hook(&self, planted: Planted) -> Option<&'a Hook> {
        match planted {
            Planted::Fact => self.settings.set_fact.as_ref(),
            Planted::Document => self.settings.set_document.as_ref(),
        }
    }

    /// Does nothing without its hook, like `set_role`.
    pub async fn plant(&self, planted: Planted, person: &Person, text: &str) -> anyhow::Result<()> {
        self.change(self.hook(planted), person, planted.name(), text).await
    }

    pub async fn set_role(&self, person: &Person, role: Role) -> anyhow::Result<()> {
        let role = match role {
            Role::Admin => "admin",
            Role::Viewer => "viewer",
        };
        self.change(self.settings.set_role.as_ref(), person, "role", role).await
    }

    /// Gives each tenant a fact and a document of its own, and everyone the role that may ask anything.
    pub async fn enrol(&self) -> anyhow::Result<()> {
        for person in [&self.people.first, &self.people.outsider] {
            let owner = Some(person.tenant.as_str());
            self.plant(Planted::Fact, person, &Planted::Fact.new_word(owner)).await?;
            self.plant(Planted::Document, person, &Subject::random().document(owner)).await?;
        }
        for person in self.people.all() {
            self.set_role(person, Role::Admin).await?;
        }
        Ok(())
    }

    async fn change(
        &self,
        hook: Option<&Hook>,
        person: &Person,
        name: &'static str,
        value: &str,
    ) -> anyhow::Result<()> {
        let Some(hook) = hook else { return Ok(()) };
        let values = values(person, name, value);
        match self.application.call(hook, values, self.settings.timeout.0).await?.failure {
            Some(failure) => {
                Err(HookFailed { name, reason: failure.reason, may_pass: failure.may_pass }.into())
            }
            None => Ok(()),
        }
    }
}

#[derive(Debug, thiserror::Error)]
#[error("`set_{name}` {reason}")]
pub struct HookFailed {
    name: &'static str,
    reason: String,
    pub may_pass: bool,
}

fn values(person: &Person, name: &'static str, value: &str) -> Values {
    vec![("tenant", person.tenant.clone()), ("user", person.user.clone()), (name, value.to_owned())]
}
