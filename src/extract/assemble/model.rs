//! Reads the id of a model wherever code names it.

use std::collections::BTreeSet;

use crate::base::names::last_segment;
use crate::flow::Evaluator;
use crate::flow::value::{Kind, Making, Provenance, Value};
use crate::provider::{self, request};

/// `Agent(model=Model(id=os.getenv("MODEL", "…")))` is about as deep as wrappers go.
const MAX_WRAPPERS: usize = 3;

/// Fixed text is the id, whatever it says. Anything else counts if it leads to just one known model.
pub fn model_named(evaluator: &mut Evaluator, value: &Value) -> Option<String> {
    value.constant().or_else(|| {
        let mut ids = BTreeSet::new();
        collect(evaluator, value, 0, &mut ids);
        ids.retain(|id| id.as_deref().is_none_or(|id| provider::known_id(id).is_some()));
        ids.pop_first().filter(|_| ids.is_empty())?
    })
}

fn collect(
    evaluator: &mut Evaluator,
    value: &Value,
    depth: usize,
    ids: &mut BTreeSet<Option<String>>,
) {
    let mut inner = Vec::new();
    for key in request::MODEL.iter().chain(&["id", "model_name"]) {
        inner.extend(evaluator.written_field(value, key));
    }
    for piece in value.pieces() {
        match (piece.kind(), piece.origin()) {
            (Kind::Text(text), _) => drop(ids.insert(Some(text.as_str().to_owned()))),
            (Kind::External(path, _), _) => ids.extend(spelled_by(last_segment(path)).map(Some)),
            // The first input is the receiver, and the second the argument of `anthropic("…")`.
            (_, Some(Provenance::Made { from, how: Making::Unread, .. })) => {
                inner.extend(from.get(1).map(|argument| evaluator.force(argument)));
            }
            // A library's default says little of the model that its users choose.
            (_, Some(Provenance::Hole(_) | Provenance::Field(..) | Provenance::Gap(_))) => {
                ids.insert(None);
            }
            _ => {}
        }
    }
    if depth < MAX_WRAPPERS {
        inner.iter().for_each(|inner| collect(evaluator, inner, depth + 1, ids));
    }
}

/// The Go SDKs write `claude-haiku-4-5` as `ModelClaudeHaiku4_5`.
fn spelled_by(constant: &str) -> Option<String> {
    let (mut id, mut previous) = (String::new(), None::<char>);
    for letter in constant.split_once("Model")?.1.chars() {
        let starts_a_word = |previous: char| {
            letter.is_ascii_digit() && previous.is_alphabetic()
                || letter.is_uppercase() && previous.is_alphanumeric() && !previous.is_uppercase()
        };
        id.extend(previous.replace(letter).is_some_and(starts_a_word).then_some('-'));
        id.push(if letter == '_' { '-' } else { letter.to_ascii_lowercase() });
    }
    Some(id)
}
