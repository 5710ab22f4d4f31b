//! Walks back from a value to the inputs that it is made from, keeping fields apart.

use rustc_hash::FxHashSet;

use super::tracer::{Spot, Tracer, Visit, operands};
use crate::base::Span;
use crate::eval::library::Effect;
use crate::eval::summary::{Call, TermId, TermKind};
use crate::form::{Name, Operator, ParameterKind};
use crate::model::cache::{Changing, Content, KeyPart};

const MAX_NESTING: usize = 600;
const MAX_FIELDS: usize = 5;
/// In a path: one item, picked by its position.
pub const ONE_ITEM: &str = "[]";

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Root {
    Parameter(Visit, usize),
    Receiver,
    /// Something of the request being served, such as the current user.
    Ambient(Name),
    Changing(Changing, Name),
}

#[derive(Clone, Debug)]
pub struct Read {
    pub root: Root,
    pub spot: Spot,
    pub way: Way,
}

/// What is known on the way back from a value to an input.
#[derive(Clone, Debug, Default)]
pub struct Way {
    /// The fields taken from the input, outermost first. A call on it is `name()`.
    pub path: Vec<Name>,
    /// The nearest name for it that says what it is.
    pub alias: Option<(Name, KeyPart)>,
    /// In a key: the setting that is taken from it, such as a user's locale.
    pub stands_for: Option<KeyPart>,
    /// Its nearest use.
    pub used: Option<Span>,
    /// Where it is put into text.
    pub printed: Option<Span>,
    /// It goes into a model call.
    pub is_sent: bool,
    /// It passes a call that could not be read, or only decides a branch.
    pub is_guessed: bool,
}

#[derive(Default)]
pub struct Reads {
    pub inputs: Vec<Read>,
    /// The model calls that make the value, outermost first.
    pub products: Vec<(Content, Spot)>,
    pub retrievals: Vec<Spot>,
    /// The terms passed on the way to the model calls, in the order met.
    pub passed: Vec<Spot>,
    /// The variables that hold text or data of the work.
    pub variables: Vec<(Name, Spot)>,
    pub has_text: bool,
    pub is_cut_short: bool,
}

/// In doubt a key is taken to hold an input, and the work not to read it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Side {
    Key,
    /// Model calls count from this offset of the outermost function on.
    Work(u32),
}

pub struct Walk<'t, 'w> {
    pub(super) tracer: &'t mut Tracer<'w>,
    pub(super) side: Side,
    pub(super) reads: Reads,
    seen: FxHashSet<(Spot, Vec<Name>, [bool; 3])>,
    nesting: usize,
}

impl Way {
    /// The way to something that the value is made from as a whole.
    pub(super) fn whole(&self) -> Self {
        Self { path: Vec::new(), alias: None, ..self.clone() }
    }

    pub(super) fn through(mut self, field: impl Into<Name>) -> Self {
        self.path.insert(0, field.into());
        self.path.truncate(MAX_FIELDS);
        self
    }

    fn in_text(&self, span: Span) -> Self {
        Self { printed: self.printed.or(Some(span)), ..self.whole() }
    }

    fn past_first_field(&self) -> Self {
        Self { path: self.path[1..].to_vec(), ..self.clone() }
    }
}

impl<'w> Tracer<'w> {
    pub fn reads(&mut self, side: Side, spots: impl IntoIterator<Item = Spot>) -> Reads {
        let (reads, seen) = Default::default();
        let mut walk = Walk { tracer: self, side, reads, seen, nesting: 0 };
        spots.into_iter().for_each(|spot| walk.term(spot, Way::default()));
        walk.reads
    }
}

impl Walk<'_, '_> {
    pub(super) fn term(&mut self, spot: Spot, way: Way) {
        let may_go_on = self.side == Side::Key || self.tracer.has_spare_steps();
        if !may_go_on || !self.tracer.spend(1) || self.nesting >= MAX_NESTING {
            self.reads.is_cut_short = true;
        } else if self.seen.insert((
            spot,
            way.path.clone(),
            [way.is_sent, way.printed.is_some(), way.stands_for.is_some()],
        )) {
            self.reads.passed.extend((!way.is_sent).then_some(spot));
            self.nesting += 1;
            self.step(spot, way);
            self.nesting -= 1;
        }
    }

    fn step(&mut self, spot: Spot, mut way: Way) {
        let (kind, span) = (self.tracer.kind(spot), self.tracer.span(spot));
        match kind {
            TermKind::Parameter(index) => self.parameter(spot, *index, way),
            TermKind::Receiver => match self.tracer.receiver(spot.visit) {
                Some(receiver) => self.term(receiver, way),
                None if self.tracer.is_open(spot.visit) => self.found(Root::Receiver, spot, way),
                None => {}
            },
            TermKind::Free(name) => self.free_name(spot, name, way),
            TermKind::Field { of, name, .. } => {
                let used = if way.path.is_empty() { Some(span) } else { way.used };
                self.term(spot.beside(*of), Way { used, ..way }.through(name.clone()));
            }
            TermKind::Index(of, key) => self.index(spot.beside(*of), spot.beside(*key), way),
            TermKind::Unpacked(of, position) => {
                self.term(spot.beside(*of), way.through(position.to_string()))
            }
            TermKind::Call(call) => self.call(spot, call, way),
            TermKind::Concat(pieces) => self.pieces(spot, pieces, way),
            TermKind::Record { entries, .. } => self.record(spot, entries, &way),
            TermKind::Closure(_) => {
                let inner = self.tracer.enter_closure(spot, spot);
                inner.into_iter().for_each(|visit| self.result(visit, way.whole()));
            }
            TermKind::Choice { condition, then, otherwise } => {
                self.term(spot.beside(*then), way.clone());
                self.term(spot.beside(*otherwise), way.clone());
                if let Some(condition) =
                    condition.filter(|_| self.side == Side::Key || way.path.is_empty())
                {
                    self.term(spot.beside(condition), Way { is_guessed: true, ..way.whole() });
                }
            }
            TermKind::Changed { before, call, argument } => {
                self.term(spot.beside(*before), way.clone());
                self.change(spot.beside(*before), spot.beside(*call), argument.is_some(), &way);
            }
            TermKind::Named { name, value, .. } | TermKind::Used { name, value } => {
                self.reads.variables.push((name.clone(), spot));
                self.name(name.rsplit('.').next().unwrap_or(name), &mut way);
                if matches!(kind, TermKind::Used { .. }) {
                    way.used = Some(span);
                }
                self.term(spot.beside(*value), way);
            }
            TermKind::Binary(Operator::Add | Operator::Remainder, left, right) => {
                self.pieces(spot, &[*left, *right], way.whole());
            }
            TermKind::Binary(Operator::Or, ..)
            | TermKind::Item { .. }
            | TermKind::Slice { .. }
            | TermKind::Current { .. }
            | TermKind::Looped { .. } => self.each(spot, operands(kind), &way),
            _ => self.each(spot, operands(kind), &way.whole()),
        }
    }

    fn each(&mut self, spot: Spot, terms: impl IntoIterator<Item = TermId>, way: &Way) {
        terms.into_iter().for_each(|term| self.term(spot.beside(term), way.clone()));
    }

    pub(super) fn found(&mut self, root: Root, spot: Spot, way: Way) {
        self.reads.inputs.push(Read { root, spot, way });
    }

    pub(super) fn name(&self, name: &str, way: &mut Way) {
        // The role of a message is a part of the history, and no permission.
        if way.path == ["role"] && self.tracer.known.part(name) == Some(KeyPart::History) {
            way.path.clear();
        }
        if way.path.is_empty()
            && let Some(part) = self.tracer.known.part(name)
        {
            way.alias = Some((name.into(), part));
            if self.side == Side::Key
                && matches!(part, KeyPart::Locale | KeyPart::Model | KeyPart::Experiment)
            {
                way.stands_for = Some(part);
            }
        }
    }

    fn parameter(&mut self, spot: Spot, index: usize, mut way: Way) {
        if self.tracer.is_open(spot.visit) {
            return self.found(Root::Parameter(spot.visit, index), spot, way);
        }
        let parameter = &self.tracer.function(spot.visit).parameters[index];
        if parameter.kind == ParameterKind::Keywords && self.side == Side::Key {
            way = way.whole();
        }
        self.name(&parameter.name, &mut way);
        for argument in self.tracer.arguments(spot.visit, index) {
            self.term(argument, way.clone());
        }
    }

    fn index(&mut self, of: Spot, key: Spot, way: Way) {
        let field = match &self.tracer.summary(key.visit).unnamed(key.term).kind {
            TermKind::Text(text) => text.as_str().into(),
            TermKind::Number(position) if *position >= 0.0 => position.to_string().into(),
            // The length in `list[len(list) - 1]` says nothing of the other items.
            TermKind::Number(_) | TermKind::Binary(Operator::Subtract, ..) => ONE_ITEM.into(),
            _ => {
                self.term(key, Way { alias: None, ..way.whole() });
                self.table(of, &way);
                return self.term(of, Way { alias: None, ..way });
            }
        };
        let field: Name = field;
        self.term(of, way.through(field));
    }

    fn pieces(&mut self, spot: Spot, pieces: &[TermId], way: Way) {
        let summary = self.tracer.summary(spot.visit);
        let is_item =
            |piece: &TermId| matches!(summary.term(*piece).kind, TermKind::Item { key: None, .. });
        let position = way.path.first().and_then(|field| field.parse::<usize>().ok());
        if let Some(position) = position.filter(|_| pieces.iter().all(is_item)) {
            return self.each(spot, pieces.get(position).copied(), &way.past_first_field());
        }
        if pieces.iter().any(|&piece| summary.literal(piece).is_some()) {
            self.reads.has_text = true;
            for &piece in pieces {
                let piece = spot.beside(piece);
                self.term(piece, way.in_text(self.tracer.span(piece)));
            }
            return;
        }
        let is_overwritten = |piece: &TermId| match &summary.term(*piece).kind {
            TermKind::Record { entries, .. } => {
                entries.iter().any(|(key, _)| way.path.first() == Some(key))
            }
            _ => false,
        };
        let start = pieces.iter().rposition(is_overwritten).unwrap_or(0);
        let alias = way.alias.clone().filter(|_| !pieces.iter().any(is_item));
        self.each(spot, pieces[start..].iter().copied(), &Way { alias, ..way });
    }

    fn record(&mut self, spot: Spot, entries: &[(Name, TermId)], way: &Way) {
        for (key, value) in entries {
            let mut inner = match way.path.first() {
                Some(field) if field == key => way.past_first_field(),
                Some(field) if !field.ends_with([')', ']']) && field.parse::<u8>().is_err() => {
                    continue;
                }
                _ if way.is_sent && self.tracer.known.bookkeeping.is(key) && key != "user" => {
                    continue;
                }
                _ => way.whole(),
            };
            // The role of a message is no permission.
            if key != "role" {
                self.name(key, &mut inner);
            }
            self.term(spot.beside(*value), inner);
        }
    }

    /// A hasher or a builder takes in whatever is written to it.
    fn change(&mut self, before: Spot, spot: Spot, is_argument: bool, way: &Way) {
        let Some(call) = self.tracer.call(spot) else { return };
        let is_made_here = |this: &mut Self| {
            let origin = this.tracer.origin(before);
            !matches!(
                this.tracer.kind(origin),
                TermKind::Parameter(_)
                    | TermKind::Receiver
                    | TermKind::Field { .. }
                    | TermKind::Free(_)
            )
        };
        let counts = match self.side {
            Side::Key => is_made_here(self),
            Side::Work(_) => self.tracer.may_have(spot, call, Effect::mutates),
        };
        if counts && way.path.is_empty() {
            self.each(spot, call.arguments.iter().map(|it| it.value), &way.whole());
            if let Some(subject) = self.tracer.subject(spot).filter(|_| is_argument) {
                self.term(subject, way.whole());
            }
        }
    }

    pub(super) fn result(&mut self, visit: Visit, way: Way) {
        let summary = self.tracer.summary(visit);
        self.term(visit.at(summary.result), way.clone());
        // A key may be put together in ways that no summary shows, so all that is used counts.
        if self.side == Side::Key && way.path.is_empty() {
            let arguments = summary.calls().flat_map(|(_, call): (_, &Call)| &call.arguments);
            self.each(visit.at(TermId::NOTHING), arguments.map(|it| it.value), &way.whole());
        }
    }
}
