//! Tells what is read from a store from what is searched for, whatever it is called.
//!
//! ```python
//! memories = store.search(question)   # new with each request
//! memories = store.load(user.id)      # the same until something saves it again
//! ```

use super::{Judge, Judgement};
use crate::flow::Evaluator;
use crate::flow::trail::{StepKind, Trail};
use crate::flow::value::{Kind, Lazy, Provenance, Value};
use crate::form::Name;
use crate::knowledge::HINTS;
use crate::model::{Evidence, Purpose, Tier};
use crate::tier::{Context, Verdict};

/// What a value is read by, from the least to the most telling.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum ReadBy {
    FixedKey,
    User,
}

/// A search stands among the first few values that its result is made of.
const MOST_VALUES: u32 = 200;

struct ReadSearch<'s, 'w, 'e> {
    judge: &'s mut Judge<'w>,
    evaluator: &'s mut Evaluator<'e>,
    values: u32,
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
        let mut search = ReadSearch { judge: self, evaluator, values: 0 };
        let evidence = match is_named_so.then(|| search.read_by(value, false)).flatten() {
            Some(ReadBy::FixedKey) if !self.is_fetched_for_a_user(&judged.trail) => {
                Evidence::WeakName
            }
            Some(_) => Evidence::Name,
            None => return judged,
        };
        let reason = "it is read with no question, so it changes only when it is saved".to_owned();
        Judgement { verdict: Verdict::new(Tier::User, evidence, reason), ..judged }
    }

    /// A getter that takes or passes a `user_id` reads for a user, even where the id is lost in a path.
    fn is_fetched_for_a_user(&self, trail: &Trail) -> bool {
        let (world, program) = (self.world, &self.world.program);
        let is_a_user = |name: &Name| {
            world
                .guess(name, "", Context::Code)
                .is_some_and(|it| it.tier == Tier::User && it.evidence == Evidence::Name)
        };
        let mut steps = Vec::new();
        trail.collect(&mut steps);
        let returns = steps.iter().filter(|it| it.kind == StepKind::Returned);
        returns.flat_map(|it| program.functions_at(it.span.file, &[it.span.start])).any(|getter| {
            let passed =
                program.summary(getter).calls().flat_map(|it| it.1.keywords()).map(|it| it.0);
            program
                .function(getter)
                .parameters
                .iter()
                .map(|it| &it.name)
                .chain(passed)
                .any(is_a_user)
        })
    }
}

impl ReadSearch<'_, '_, '_> {
    /// Absent if it may be read by the question, or in a way that cannot be seen.
    fn read_by(&mut self, value: &Value, is_a_key: bool) -> Option<ReadBy> {
        if is_a_key && !value.holds().items {
            let judged = self.judge.judge(self.evaluator, value, "");
            let hint =
                value.name().and_then(|it| self.judge.world.guess(it, "", Context::Template));
            let may_be_asked = hint.is_some_and(|it| {
                it.tier == Tier::History || it.purpose == Some(Purpose::Question)
            }) || value.name().is_some_and(|it| it == "text" || it == "content");
            match judged.verdict.tier {
                Tier::User if judged.is_sure() => return Some(ReadBy::User),
                Tier::Request | Tier::History if judged.is_sure() => return None,
                _ => return (!may_be_asked).then_some(ReadBy::FixedKey),
            }
        }
        value
            .pieces()
            .try_fold(ReadBy::FixedKey, |all, piece| Some(all.max(self.of_piece(piece, is_a_key)?)))
    }

    fn of_piece(&mut self, piece: &Value, is_a_key: bool) -> Option<ReadBy> {
        self.values += u32::from(piece.origin().is_some());
        match (piece.kind(), piece.origin()) {
            _ if self.values > MOST_VALUES || !self.evaluator.spend() => Some(ReadBy::FixedKey),
            (Kind::Item { value, .. }, _) => self.of_inputs(std::slice::from_ref(value), is_a_key),
            (_, Some(Provenance::Field(of, _) | Provenance::ItemOf(of))) => {
                match of.name().is_some_and(|it| HINTS.stores.ends(it)) {
                    true => Some(ReadBy::FixedKey),
                    false => self.read_by(of, false),
                }
            }
            (_, Some(Provenance::Made { by, from, .. }))
                if !(HINTS.found.within(by) || by.is_empty() && from.is_empty()) =>
            {
                self.of_inputs(from, true)
            }
            (
                _,
                Some(
                    Provenance::Hole(_)
                    | Provenance::Placeholder(_)
                    | Provenance::Made { .. }
                    | Provenance::Gap(_)
                    | Provenance::OutsideMapping,
                ),
            ) => None,
            _ => Some(ReadBy::FixedKey),
        }
    }

    fn of_inputs(&mut self, inputs: &[Lazy], are_keys: bool) -> Option<ReadBy> {
        inputs.iter().try_fold(ReadBy::FixedKey, |all, input| {
            let input = self.evaluator.force(input);
            Some(all.max(self.read_by(&input, are_keys)?))
        })
    }
}
