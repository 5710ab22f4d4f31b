//! Tells what is read from a store from what is searched for, whatever it is called.
//!
//! ```python
//! memories = store.search(question)   # new with each request
//! memories = store.load(user.id)      # the same until something saves it again
//! ```

use super::{Judge, Judgement};
use crate::flow::Evaluator;
use crate::flow::value::{Kind, Making, Provenance, Value};
use crate::knowledge::HINTS;
use crate::model::{Evidence, Purpose, Tier};
use crate::tier::Verdict;

/// What a value is read by, from the least to the most telling.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum ReadBy {
    FixedKey,
    User,
    /// Something that may be the question, or a way that cannot be seen.
    Anything,
}

impl Judge<'_> {
    /// A name such as `memories` says that a value is retrieved, unless it is seen to be read with no question.
    pub fn unless_only_read(
        &mut self,
        evaluator: &mut Evaluator,
        value: &Value,
        judged: Judgement,
    ) -> Judgement {
        let is_named_so = judged.verdict.purpose == Some(Purpose::Retrieved)
            && judged.verdict.evidence == Evidence::Name
            && judged.birth.is_none()
            && judged.name().is_some_and(|it| !HINTS.found.within(it));
        let evidence = match is_named_so.then(|| self.read_by(evaluator, value)) {
            Some(ReadBy::FixedKey) => Evidence::WeakName,
            Some(ReadBy::User) => Evidence::Name,
            _ => return judged,
        };
        let reason = "it is read with no question, so it changes only when it is saved".to_owned();
        Judgement { verdict: Verdict::new(Tier::User, evidence, reason), ..judged }
    }

    fn read_by(&mut self, evaluator: &mut Evaluator, value: &Value) -> ReadBy {
        let mut of_piece = |piece: &Value| match (piece.kind(), piece.origin()) {
            _ if !evaluator.spend() => ReadBy::Anything,
            (Kind::Item { value, .. }, _) => {
                let item = evaluator.force(value);
                self.read_by(evaluator, &item)
            }
            (_, Some(Provenance::Field(of, _) | Provenance::ItemOf(of))) => {
                match of.name().is_some_and(|it| HINTS.stores.ends(it)) {
                    true => ReadBy::FixedKey,
                    false => self.read_by(evaluator, of),
                }
            }
            (_, Some(Provenance::Made { by, from, how }))
                if !HINTS.searches.within(by) && !(by.is_empty() && from.is_empty()) =>
            {
                let inputs = Vec::from_iter(from.iter().map(|it| evaluator.force(it)));
                // A call with arguments is told by them, and not by what it is called on.
                let keys =
                    inputs.iter().skip(usize::from(*how == Making::Unread && inputs.len() > 1));
                keys.map(|it| self.as_key(evaluator, it)).max().unwrap_or(ReadBy::FixedKey)
            }
            (_, None | Some(Provenance::Fixed(_))) if !piece.holds().records => ReadBy::FixedKey,
            _ => ReadBy::Anything,
        };
        value.pieces().map(&mut of_piece).max().unwrap_or(ReadBy::Anything)
    }

    fn as_key(&mut self, evaluator: &mut Evaluator, key: &Value) -> ReadBy {
        if key.holds().items && key.size() < 16 {
            let items = key.pieces().map(|piece| match piece.kind() {
                Kind::Item { value, .. } => {
                    let item = evaluator.force(value);
                    self.as_key(evaluator, &item)
                }
                _ => self.read_by(evaluator, piece),
            });
            return items.max().unwrap_or(ReadBy::FixedKey);
        }
        let judged = self.judge(evaluator, key, "");
        let is_a_key = || {
            key.name().is_some_and(|it| {
                self.world.program.known.caches().identifiers.ends(it) || HINTS.stores.ends(it)
            })
        };
        match judged.verdict.tier {
            Tier::User if judged.is_sure() => ReadBy::User,
            Tier::Request | Tier::History if judged.is_sure() => ReadBy::Anything,
            _ if is_a_key() => ReadBy::FixedKey,
            _ => self.read_by(evaluator, key),
        }
    }
}
