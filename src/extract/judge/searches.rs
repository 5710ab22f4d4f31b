//! Tells a search for the question among the calls that cannot be read.
//!
//! ```python
//! notes.search(text)                            # named like one
//! db.rpc("match", {"vector": embed(question)})  # given an embedding
//! ```

use super::Judge;
use crate::base::names::Phrases;
use crate::flow::Evaluator;
use crate::flow::trail::StepKind;
use crate::flow::value::{Kind, Lazy, Provenance, Value};
use crate::knowledge::HINTS;
use crate::model::{Purpose, Tier};
use crate::tier::Context;

/// A search is given a few options, and the question under one of its last few names.
const MAX_PIECES: u32 = 16;
const MAX_STEPS: usize = 8;

impl Judge<'_> {
    pub(super) fn is_a_search(
        &mut self,
        evaluator: &mut Evaluator,
        call: &str,
        receiver: &Value,
        arguments: &[Value],
    ) -> bool {
        // Go's methods start with a capital too.
        let is_a_constructor = call.starts_with(char::is_uppercase)
            && (receiver.is_empty() || matches!(receiver.kind(), Kind::External(..)));
        let is_named = self.is_named_like_a_search(call, receiver, arguments);
        !is_a_constructor
            && arguments.iter().any(|given| {
                is_an_embedding(evaluator, given)
                    || orders_by_distance(given)
                    || is_named && self.is_the_question(evaluator, given)
                    || entries(given).any(|(key, entry)| {
                        let is_a_vector = HINTS.vectors.ends(key);
                        (is_a_vector || is_named) && {
                            let entry = evaluator.force(entry);
                            is_a_vector
                                && entry.holds().inputs
                                && !is_of_constants(evaluator, &entry)
                                || is_an_embedding(evaluator, &entry)
                                || self.is_the_question(evaluator, &entry)
                        }
                    })
            })
    }

    /// Beside a search, even `message` or `text` is telling.
    fn is_the_question(&mut self, evaluator: &mut Evaluator, given: &Value) -> bool {
        let is_asked = |name: &str| {
            let guess = self.world.guess(name, "", Context::Template);
            name == "q" || guess.is_some_and(|it| it.tier == Tier::Request && it.clock.is_none())
        };
        (!given.holds().text || given.size() <= 3)
            && given.constant().is_none()
            && (given.trail.steps().take(MAX_STEPS).any(|it| is_asked(&it.name)) || {
                let verdict = self.judge(evaluator, given, "").verdict;
                verdict.purpose == Some(Purpose::Question) || verdict.tier == Tier::History
            })
    }

    /// A regular expression searches too, a database is queried in SQL, and a bare `query()` asks an agent.
    fn is_named_like_a_search(&self, call: &str, receiver: &Value, arguments: &[Value]) -> bool {
        let name = match receiver.kind() {
            Kind::External(path, _) => Some(path),
            Kind::Module(module) => Some(&module.path),
            _ => receiver.name(),
        };
        let is_called = |names: &Phrases| name.is_some_and(|it| names.ends(it));
        let is_pattern = matches!(receiver.kind(), Kind::Text(_))
            || name.is_some_and(|it| HINTS.patterns.within(it));
        let known = self.world.program.known.caches();
        let queries_no_index = HINTS.queries.within(call)
            && (arguments.first().is_some_and(|it| it.holds().text)
                || receiver.is_empty() && HINTS.queries.is(call)
                || [&known.databases, &known.connections].into_iter().any(is_called));
        HINTS.searches.within(call) && !is_pattern && !queries_no_index
            || is_called(&HINTS.retrievers)
    }
}

/// The options in `{vector, topK}` and the texts in `[question]`.
fn entries(given: &Value) -> impl Iterator<Item = (&str, &Lazy)> {
    let pieces = given.pieces().take_while(|_| given.size() < MAX_PIECES);
    pieces.flat_map(|piece| match piece.kind() {
        Kind::Record(entries) => entries.iter().map(|it| (it.0.as_str(), &it.1)).collect(),
        Kind::Item { value, .. } => vec![("", value)],
        _ => Vec::new(),
    })
}

/// `SELECT body FROM pages ORDER BY embedding <=> $1`.
fn orders_by_distance(given: &Value) -> bool {
    given.size() < MAX_PIECES
        && given.pieces().any(|it| {
            matches!(it.kind(), Kind::Text(sql)
                if HINTS.distances.iter().any(|it| sql.as_str().contains(it))
                    && sql.as_str().to_ascii_lowercase().contains("select"))
        })
}

/// The result of `embed(…)`, or what is kept as `query_vector`. A field may be a setting.
fn is_an_embedding(evaluator: &mut Evaluator, given: &Value) -> bool {
    let is_made_by =
        matches!(given.origin(), Some(Provenance::Made { by, .. }) if HINTS.vectors.ends(by));
    let mut steps = given.trail.steps().take(MAX_STEPS);
    let is_one = is_made_by
        || given.origin().is_some()
            && steps.any(|it| {
                matches!(it.kind, StepKind::Assigned | StepKind::Returned)
                    && HINTS.vectors.ends(&it.name)
            });
    is_one && !is_of_constants(evaluator, given)
}

/// `embed("house style")` is the same for every request.
fn is_of_constants(evaluator: &mut Evaluator, made: &Value) -> bool {
    let Some(Provenance::Made { from, .. }) = made.origin() else { return false };
    // The first is the receiver.
    from.len() > 1 && from[1..].iter().all(|it| evaluator.force(it).constant().is_some())
}
