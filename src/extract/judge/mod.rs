//! Gives a value its tier: from a declaration, else from data flow, else from the names on its way.

mod judgement;
mod names;
mod reads;
mod searches;
mod sources;

use rustc_hash::FxHashMap;

pub use judgement::Judgement;
pub use names::is_name_of_a_part;
use names::is_stored_time;

use super::World;
use crate::base::{Label, Span};
use crate::flow::Evaluator;
use crate::flow::trail::StepKind;
use crate::flow::value::{Input, Kind, Lazy, Making, Provenance, Value};
use crate::form::{Language, Name};
use crate::knowledge::HINTS;
use crate::model::{Evidence, Tier};
use crate::tier::{Context, Purpose};

pub struct Judge<'w> {
    pub world: &'w World<'w>,
    /// The value is kept, so that its identity is not used again.
    known: FxHashMap<usize, (Value, Judgement)>,
    depth: u32,
}

/// Evidence that has come this far through calls that cannot be read says nothing.
const MAX_DEPTH: u32 = 40;
const SMALL_CHOICE: u32 = 16;

impl<'w> Judge<'w> {
    pub fn new(world: &'w World<'w>) -> Self {
        Self { world, known: FxHashMap::default(), depth: 0 }
    }

    /// `label` is the fixed text just before the value.
    pub fn judge(&mut self, evaluator: &mut Evaluator, value: &Value, label: &str) -> Judgement {
        let mut judgement = self.by_flow(evaluator, value);
        if judgement.birth.is_some() && judgement.verdict.clock.is_some() && is_stored_time(value) {
            judgement = Judgement::unknown();
        }
        if value.trail.steps().any(|step| step.kind == StepKind::Guessed) {
            judgement = judgement.at_most(Evidence::Name);
        }
        if let Some(Provenance::ItemOf(list)) =
            value.origin().filter(|_| judgement.verdict.tier == Tier::History)
            && let Some(step) = value.trail.steps().find(|step| step.kind == StepKind::Last)
            && self.world.is_list_of_turns(evaluator, list)
        {
            judgement = Judgement {
                trail: judgement.trail,
                named_at: Some(step.span),
                ..sources::newest_turn()
            };
        }
        judgement.trail = judgement.trail.within(&value.trail);
        let judgement = Self::by_names(self.world, judgement, value.trail.steps(), label);
        let is_public = judgement.verdict.secret
            && judgement.verdict.evidence < Evidence::Declared
            && (matches!(value.origin(), Some(Provenance::Made { how, .. }) if how.is_a_measure())
                || value.trail.steps().any(|it| HINTS.public_keys.within(&it.name)));
        if is_public { Judgement::unknown() } else { judgement }
    }

    fn by_flow(&mut self, evaluator: &mut Evaluator, value: &Value) -> Judgement {
        if let Some((_, known)) = self.known.get(&value.identity()) {
            return known.clone();
        }
        if self.depth >= MAX_DEPTH || !evaluator.spend() {
            return Judgement::unknown();
        }
        self.depth += 1;
        let judgement = match value.kind() {
            Kind::Input(input) => self.input(evaluator, input),
            // The arms of a small choice are judged whole, so that their own names count.
            Kind::Choice { then, otherwise, .. } if value.size() <= SMALL_CHOICE => {
                let arms = [then, otherwise].map(|arm| self.judge(evaluator, arm, ""));
                // `name or uuid4()` is seldom the random value.
                let is_a_fallback = arms[1].is_random && !arms[0].is_random && !then.is_empty();
                let narrowest = Judgement::narrowest(arms).unwrap_or_else(Judgement::constant);
                if is_a_fallback && narrowest.is_random {
                    narrowest.at_most(Evidence::WeakName)
                } else {
                    narrowest
                }
            }
            Kind::Join(..) | Kind::Choice { .. } => {
                let mut pieces = Vec::new();
                value.pieces().for_each(|piece| pieces.push(piece.clone()));
                let judged: Vec<_> =
                    pieces.iter().map(|piece| self.judge(evaluator, piece, "")).collect();
                let narrowest = Judgement::narrowest(judged).unwrap_or_else(Judgement::constant);
                // An id may be built from the time at which its session began.
                let is_prose = |it: &Value| matches!(it.kind(), Kind::Text(text) if text.as_str().contains(char::is_whitespace));
                let is_in_an_id = narrowest.birth.is_some()
                    && matches!(value.kind(), Kind::Join(..))
                    && !pieces.iter().any(is_prose);
                Judgement { is_random: narrowest.is_random || is_in_an_id, ..narrowest }
            }
            Kind::Item { value, .. } => self.lazy(evaluator, value),
            Kind::Repeat(repeat) => self.judge(evaluator, &repeat.body, ""),
            Kind::Collection { items, .. } | Kind::View { of: items, .. } => {
                self.judge(evaluator, items, "")
            }
            Kind::AnyOf(_) => {
                let values = evaluator.expand(value.clone());
                self.by_flow(evaluator, &values)
            }
            Kind::History(..) => Judgement::new(
                Tier::History,
                Evidence::Flow,
                "the format puts the earlier turns here",
            ),
            Kind::Record(_) | Kind::Template { .. } | Kind::External(..) => Judgement::unknown(),
            // An empty list may be filled where no summary sees, so its name still counts.
            Kind::Nothing => Judgement::new(Tier::Static, Evidence::WeakName, "it is empty"),
            _ => Judgement::constant(),
        };
        self.depth -= 1;
        self.known.insert(value.identity(), (value.clone(), judgement.clone()));
        judgement
    }

    fn lazy(&mut self, evaluator: &mut Evaluator, lazy: &Lazy) -> Judgement {
        let value = evaluator.force(lazy);
        self.judge(evaluator, &value, "")
    }

    fn input(&mut self, evaluator: &mut Evaluator, input: &Input) -> Judgement {
        let is_template = evaluator.program.language(input.span.file) == Language::Template;
        match &input.origin {
            // In a string too, a placeholder is named for the model's sake, and so says more than a variable.
            Provenance::Placeholder(name)
                if !is_template
                    && let Some(verdict) = self.world.guess(name, "", Context::Template) =>
            {
                Judgement { verdict, ..Judgement::unknown() }
            }
            Provenance::Hole(_)
            | Provenance::Placeholder(_)
            | Provenance::OutsideMapping
            | Provenance::Formatter(_) => Judgement::unknown(),
            Provenance::Fixed(call) => {
                Judgement::new(Tier::Static, Evidence::Flow, format!("it comes from `{call}`"))
            }
            Provenance::Gap(limit) => Judgement { gap: Some(*limit), ..Judgement::unknown() },
            Provenance::Tally => Judgement::unknown(),
            // In a mapping it is the key, which changes with the entry.
            Provenance::Position(_, Some(item)) => self.made(
                evaluator,
                &Name::default(),
                &[Lazy::Ready(item.clone())],
                Making::Measured,
                input.span,
            ),
            Provenance::Range { .. } | Provenance::Position(..) => {
                Judgement::new(Tier::Static, Evidence::Name, "it is a position in a list")
            }
            Provenance::Carried => Judgement::new(
                Tier::Request,
                Evidence::Name,
                "each call or round adds to it for the next",
            ),
            Provenance::Counter => {
                Judgement::new(Tier::Request, Evidence::Name, "it counts the rounds of a loop")
                    .used_for(Purpose::Bookkeeping)
            }
            Provenance::Clock(call, precision) => {
                Judgement { read_at: input.call, ..Judgement::clock(call, *precision, input.span) }
            }
            Provenance::Random(call) => Judgement {
                birth: Some(Label::new(input.span, "a new value is made here")),
                read_at: input.call,
                is_random: true,
                ..Judgement::new(Tier::Request, Evidence::Flow, format!("it is made by `{call}()`"))
            },
            Provenance::Coarsened { time, precision, is_spelled } => {
                self.judge(evaluator, time, "").coarsened(*precision, *is_spelled)
            }
            // Rust's `now.duration_since(start).map(|it| it.as_secs())`.
            Provenance::ItemOf(time) if time.is_a_time() => self.judge(evaluator, time, ""),
            Provenance::ItemOf(list) => {
                let of_list = match Self::as_retrieved(self.world, list).filter(|_| !is_template) {
                    Some(retrieved) => retrieved,
                    None if self.world.is_list_of_turns(evaluator, list) => Judgement {
                        trail: list.trail.clone(),
                        ..Judgement::new(
                            Tier::History,
                            Evidence::Flow,
                            "it is one of the earlier turns",
                        )
                    },
                    None => self.judge(evaluator, list, ""),
                };
                let list = of_list.list.clone().or(list.name().cloned());
                Judgement { list, ..if is_template { of_list } else { of_list.of_part() } }
            }
            Provenance::Field(of, name)
                if name == "length"
                    && !is_template
                    && self.world.is_list_of_turns(evaluator, of) =>
            {
                sources::count_of_turns()
            }
            Provenance::Field(of, name) => match self.judge(evaluator, of, "") {
                whole if is_template || whole.verdict.evidence == Evidence::Declared => whole,
                // A UUID's `hex` is as new as the UUID.
                whole if whole.birth.is_some() && is_source(of) => whole,
                whole if whole.list.is_some() || whole.is_looked_up() => whole.of_part(),
                whole
                    if !whole.is_sure()
                        && let Some(typed) = sources::by_declared_type(self.world, of, name) =>
                {
                    typed
                }
                whole if whole.verdict.tier == Tier::Static => Judgement::unknown(),
                // Objects such as `request` and `session` also carry settings and services.
                whole if whole.verdict.tier == Tier::Request => {
                    whole.of_part().at_most(Evidence::WeakName)
                }
                whole => whole.of_part(),
            },
            Provenance::Made { by, from, how } => self.made(evaluator, by, from, *how, input.span),
        }
    }

    fn made(
        &mut self,
        evaluator: &mut Evaluator,
        by: &Name,
        from: &[Lazy],
        how: Making,
        span: Span,
    ) -> Judgement {
        let is_template = evaluator.program.language(span.file) == Language::Template;
        let inputs: Vec<_> = from.iter().map(|input| evaluator.force(input)).collect();
        if how == Making::Length
            && !is_template
            && inputs.first().is_some_and(|it| self.world.is_list_of_turns(evaluator, it))
        {
            return sources::count_of_turns();
        }
        if how == Making::Unread && !is_template {
            let judged = self.unread(evaluator, by, &inputs, span);
            // In `cls(session_id=id)`, a plug-in of any class is given what it may need.
            return if by == "cls" { judged.at_most(Evidence::WeakName) } else { judged };
        }
        let mut judged: Vec<_> =
            inputs.iter().map(|input| self.judge(evaluator, input, "")).collect();
        if how.is_a_measure() && !is_template {
            judged.retain(|input| input.verdict.clock.is_none());
        }
        let narrowest = Judgement::narrowest(judged).unwrap_or_else(Judgement::unknown);
        match how {
            Making::Filled => Judgement { read_at: None, ..narrowest.at_most(Evidence::Name) },
            Making::Unread => Self::by_call_name(self.world, narrowest, by, span),
            _ => narrowest,
        }
    }

    /// A call that cannot be read passes on the facts of its receiver and arguments, as weak evidence.
    fn unread(
        &mut self,
        evaluator: &mut Evaluator,
        call: &Name,
        inputs: &[Value],
        span: Span,
    ) -> Judgement {
        let Some((receiver, arguments)) = inputs.split_first() else {
            let known = sources::of_a_rewritten_file(&self.world.program, span);
            return Self::by_call_name(
                self.world,
                known.unwrap_or_else(Judgement::unknown),
                call,
                span,
            );
        };
        if sources::gets_an_identity(call, arguments, evaluator.program.written(span)) {
            return Judgement { verdict: sources::authenticated(), ..Judgement::unknown() };
        }
        if self.is_a_search(evaluator, call, receiver, arguments) {
            let reason = format!("`{call}()` looks it up for each request");
            let found = Judgement::new(Tier::Request, Evidence::Name, reason);
            return Judgement {
                birth: Some(Label::new(span, "it is looked up here")),
                ..found.used_for(Purpose::Retrieved)
            };
        }
        // A client that was made with a user's id gives answers that are not about that user.
        let subject = self.judge(evaluator, receiver, "");
        let is_second_hand =
            subject.is_indirect && subject.birth.is_none() && !arguments.is_empty();
        let mut passed = vec![
            Judgement::unknown(),
            if is_second_hand { subject.at_most(Evidence::WeakName) } else { subject },
        ];
        // Long text that a call takes, as a model takes a prompt, need not show in its result.
        for argument in
            arguments.iter().filter(|argument| !argument.holds().text || argument.size() <= 3)
        {
            // `findFirst({where: {owner: user.id}})` is read for that user.
            let filter =
                evaluator.written_field(argument, "where").map(|it| Value::from(Kind::AnyOf(it)));
            let judged = self.judge(evaluator, filter.as_ref().unwrap_or(argument), "");
            passed.push(judged.passed_to(call));
        }
        let narrowest = Judgement::narrowest(passed).unwrap_or_else(Judgement::unknown);
        Self::by_call_name(self.world, narrowest, call, span)
    }
}

fn is_source(value: &Value) -> bool {
    matches!(
        value.kind(),
        Kind::Input(Input {
            origin: Provenance::Clock(..) | Provenance::Random(_) | Provenance::Coarsened { .. },
            ..
        })
    )
}
