//! Walks back from a value to the inputs that it is made from, keeping fields apart.

use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::base::Span;
use crate::extract::inspector::Inspector;
use crate::flow::value::{FrameId, Place};
use crate::form::{Name, Operator, ParameterKind};
use crate::knowledge::Effect;
use crate::model::cache::{Changing, Content, KeyPart};
use crate::semantic::{FunctionRef, Summary, TermId, TermKind};

const MAX_NESTING: usize = 600;
const MAX_FIELDS: usize = 5;
/// Past this many ways to one value, only their first fields are told apart, since paths multiply.
const MAX_WAYS: usize = 12;
/// In a path: one item, picked by its position.
pub const ONE_ITEM: &str = "[]";
/// A longer start tells most texts apart.
const SHORT_START: f64 = 500.0;
/// A shorter start may be that of a digest.
const LONG_DIGEST: f64 = 64.0;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Root {
    Parameter(FrameId, usize),
    Receiver,
    /// Something of the request being served, such as the current user.
    Ambient(Name),
    Changing(Changing, Name),
}

#[derive(Clone, Debug)]
pub struct Read {
    pub root: Root,
    pub place: Place,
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
    /// It narrows a search.
    pub is_a_filter: bool,
    /// It is an entry that the object's constructor is given for a record of options.
    pub is_an_option: bool,
    /// It is a declared field of something that is sent whole, and is not written at its use.
    pub is_implied: bool,
    /// It stands where a model call takes its text, as under `content`.
    pub is_content: bool,
    pub extent: Extent,
    /// It passes a call that could not be read, or only decides a branch.
    pub is_blurred: bool,
    /// It is blurred, or the model call is known only by its name.
    pub is_guessed: bool,
}

/// How much of a value is taken, least first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Extent {
    /// It decides a branch.
    Tested,
    /// So many of its first characters or last items. Its length counts as none.
    Part(u32),
    #[default]
    Whole,
}

#[derive(Default)]
pub struct Reads {
    pub inputs: Vec<Read>,
    /// The model calls that make the value, outermost first.
    pub products: Vec<(Content, Place)>,
    pub retrievals: Vec<Place>,
    /// The terms passed on the way to the model calls, in the order met.
    pub passed: Vec<Place>,
    /// The variables that hold text or data of the work.
    pub variables: Vec<(Name, Place)>,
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

pub struct Slice<'t, 'w> {
    pub(super) inspector: &'t mut Inspector<'w>,
    pub(super) side: Side,
    pub(super) reads: Reads,
    /// Each place with a hash of each way to it, which saves copying the paths.
    seen: FxHashMap<Place, Vec<u64>>,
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

    pub(super) fn blurred(self) -> Self {
        Self { is_blurred: true, is_guessed: true, ..self }
    }

    fn outline(&self) -> u64 {
        let is_text = self.printed.is_some() || self.is_content;
        let flags = [self.is_sent, is_text, self.stands_for.is_some()];
        FxBuildHasher.hash_one((&self.path, flags, self.extent))
    }

    fn in_text(&self, span: Span) -> Self {
        Self { printed: self.printed.or(Some(span)), ..self.whole() }
    }

    fn past_first_field(&self) -> Self {
        Self { path: self.path[1..].to_vec(), ..self.clone() }
    }
}

impl<'w> Inspector<'w> {
    pub fn reads(&mut self, side: Side, places: impl IntoIterator<Item = Place>) -> Reads {
        let (reads, seen) = Default::default();
        let mut walk = Slice { inspector: self, side, reads, seen, nesting: 0 };
        places.into_iter().for_each(|place| walk.term(place, Way::default()));
        walk.reads
    }
}

impl Slice<'_, '_> {
    pub(super) fn term(&mut self, place: Place, mut way: Way) {
        let ways = self.seen.entry(place).or_default();
        if ways.len() >= MAX_WAYS && way.path.len() > 1 {
            way.path.truncate(1);
            way.is_guessed = true;
        }
        let outline = way.outline();
        if ways.contains(&outline) {
            return;
        }
        ways.push(outline);
        let may_go_on = self.side == Side::Key || self.inspector.has_spare_steps();
        if !may_go_on || !self.inspector.spend() || self.nesting >= MAX_NESTING {
            self.reads.is_cut_short = true;
        } else {
            self.reads.passed.extend((!way.is_sent).then_some(place));
            self.nesting += 1;
            self.step(place, way);
            self.nesting -= 1;
        }
    }

    fn step(&mut self, place: Place, mut way: Way) {
        let (kind, span) = (self.inspector.kind(place), self.inspector.span(place));
        way.extent = way.extent.min(self.part_taken(place).unwrap_or_default());
        match kind {
            TermKind::Field { of, name, .. } if name == "length" => self.term(
                place.beside(*of),
                Way { extent: way.extent.min(Extent::Part(0)), ..way.whole() },
            ),
            TermKind::Parameter(index) => self.parameter(place, *index, way),
            TermKind::Receiver => match self
                .inspector
                .evaluator
                .call_of(place.frame)
                .and_then(|call| self.inspector.subject(call))
            {
                Some(receiver) => self.term(receiver, way),
                None if self.inspector.is_open(place.frame) => self.own_state(place, way),
                None => {}
            },
            TermKind::Free(name) => self.free_name(place, name, way),
            TermKind::Field { of, name, .. } => {
                let used = if way.path.is_empty() { Some(span) } else { way.used };
                self.term(place.beside(*of), Way { used, ..way }.through(name.clone()));
            }
            TermKind::Index(of, key) => self.index(place.beside(*of), place.beside(*key), way),
            TermKind::Unpacked(of, position) => {
                self.term(place.beside(*of), way.through(position.to_string()))
            }
            TermKind::Call(call) => self.call(place, call, way),
            TermKind::Concat(pieces) => self.pieces(place, pieces, way),
            TermKind::Record { entries, .. } => self.record(place, entries, &way),
            TermKind::Closure(_) => {
                let inner = self.inspector.enter_closure(place);
                inner.into_iter().for_each(|frame| self.result(frame, way.whole()));
            }
            TermKind::Choice { condition, then, otherwise } => {
                let summary = self.inspector.summary(place.frame);
                let picked = condition.and_then(|it| turns_picked(summary, it)).unwrap_or_default();
                self.term(
                    place.beside(*then),
                    Way { extent: way.extent.min(picked), ..way.clone() },
                );
                self.term(place.beside(*otherwise), way.clone());
                if let Some(condition) =
                    condition.filter(|_| self.side == Side::Key || way.path.is_empty())
                {
                    self.term(
                        place.beside(condition),
                        Way { extent: Extent::Tested, ..way.whole().blurred() },
                    );
                }
            }
            TermKind::Changed { before, call, argument, .. } => {
                self.term(place.beside(*before), way.clone());
                self.change(place.beside(*before), place.beside(*call), argument.is_some(), &way);
            }
            TermKind::Named { name, value, .. } | TermKind::Used { name, value } => {
                self.reads.variables.push((name.clone(), place));
                self.name(name.rsplit('.').next().unwrap_or(name), &mut way);
                if matches!(kind, TermKind::Used { .. }) {
                    way.used = Some(span);
                }
                self.term(place.beside(*value), way);
            }
            TermKind::Binary(Operator::Add | Operator::Remainder, left, right) => {
                self.pieces(place, &[*left, *right], way.whole());
            }
            TermKind::Binary(Operator::Or, ..)
            | TermKind::Item { .. }
            | TermKind::Slice { .. }
            | TermKind::Current { .. }
            | TermKind::Looped { .. } => self.each(place, kind.operands(), &way),
            _ => self.each(place, kind.operands(), &way.whole()),
        }
    }

    /// `text[:100]`, `text.slice(0, 100)`, `turns[-3:]`, `len(documents)`, or a filter of turns.
    fn part_taken(&self, place: Place) -> Option<Extent> {
        let inspector = &self.inspector;
        let (whole, from, to) = match inspector.kind(place) {
            &TermKind::Slice { of, from, to } => (place.beside(of), from, to),
            TermKind::Call(call) if inspector.may_have(place, call, |it| it == Effect::Slice) => {
                let [from, to] = [0, 1].map(|it| call.arguments.get(it).map(|it| it.value));
                (inspector.subject(place)?, from, to)
            }
            TermKind::Call(call) if inspector.may_have(place, call, |it| it == Effect::Length) => {
                return Some(Extent::Part(0));
            }
            TermKind::Call(call)
                if let [test] = &call.arguments[..]
                    && let TermKind::Closure(id) = *inspector.kind(place.beside(test.value))
                    && inspector.may_have(place, call, |it| {
                        matches!(it, Effect::Filter | Effect::Pick)
                    }) =>
            {
                let test = inspector
                    .program
                    .summary(FunctionRef { id, ..inspector.reference(place.frame) });
                return turns_picked(test, test.result);
            }
            _ => return None,
        };
        let number = |bound: Option<TermId>| match inspector.kind(place.beside(bound?)) {
            TermKind::Number(number) => Some(*number),
            _ => None,
        };
        let is_given = matches!(inspector.kind(whole), TermKind::Parameter(_))
            && !inspector.known.identifiers.ends(&inspector.path(whole));
        let size = match (number(from), number(to)) {
            (_, Some(end @ 1.0..=SHORT_START)) if is_given || end > LONG_DIGEST => end,
            (Some(start @ ..0.0), _) if is_given && to.is_none() => -start,
            _ => return None,
        };
        Some(Extent::Part(size as u32))
    }

    fn each(&mut self, place: Place, terms: impl IntoIterator<Item = TermId>, way: &Way) {
        terms.into_iter().for_each(|term| self.term(place.beside(term), way.clone()));
    }

    pub(super) fn found(&mut self, root: Root, place: Place, way: Way) {
        self.reads.inputs.push(Read { root, place, way });
    }

    /// With `self.options = {"model": model}` or `self.llm = Chat(model=model)`, a call that is
    /// given that field, or made on it, reads the model.
    fn own_state(&mut self, receiver: Place, way: Way) {
        if let ([field], true) = (&way.path[..], way.is_sent)
            && let (_, Some(made), _) = self.inspector.field(receiver.frame, field)
        {
            let options = match self.inspector.kind(made) {
                TermKind::Record { entries, .. } => {
                    entries.iter().map(|(key, value)| (key.clone(), made.beside(*value))).collect()
                }
                _ => Vec::from_iter(
                    self.inspector.given(made).into_iter().map(|it| (it.name, it.place)),
                ),
            };
            for (key, value) in options {
                let key = if key.is_empty() { self.inspector.path(value) } else { key };
                let is_given = |it| matches!(self.inspector.kind(it), TermKind::Parameter(_));
                if self.inspector.known.part(&key).is_some()
                    && self.inspector.depends(value, is_given)
                {
                    let path = vec![field.clone(), key];
                    let way = Way { path, is_an_option: true, ..way.clone() };
                    self.found(Root::Receiver, receiver, way);
                }
            }
        }
        self.found(Root::Receiver, receiver, way);
    }

    pub(super) fn name(&self, name: &str, way: &mut Way) {
        // The role of a message is a part of the history, and no permission.
        if way.path == ["role"] && self.inspector.known.part(name) == Some(KeyPart::History) {
            way.path.clear();
        }
        if way.path.is_empty()
            && let Some(part) = self.inspector.known.part(name)
        {
            way.alias = Some((name.into(), part));
            if self.side == Side::Key
                && matches!(part, KeyPart::Locale | KeyPart::Model | KeyPart::Experiment)
            {
                way.stands_for = Some(part);
            }
        }
    }

    fn parameter(&mut self, place: Place, index: usize, mut way: Way) {
        if self.inspector.is_open(place.frame) {
            return self.found(Root::Parameter(place.frame, index), place, way);
        }
        let parameter = &self.inspector.function(place.frame).parameters[index];
        if parameter.kind == ParameterKind::Keywords && self.side == Side::Key {
            way = way.whole();
        }
        self.name(&parameter.name, &mut way);
        for argument in self.inspector.arguments(place.frame, index) {
            self.term(argument, way.clone());
        }
    }

    fn index(&mut self, of: Place, key: Place, way: Way) {
        let field = match &self.inspector.summary(key.frame).unnamed(key.term).kind {
            TermKind::Text(text) => text.as_str().into(),
            TermKind::Number(position) if *position >= 0.0 => position.to_string().into(),
            // The length in `list[len(list) - 1]` says nothing of the other items.
            TermKind::Number(_) | TermKind::Binary(Operator::Subtract, ..) => ONE_ITEM.into(),
            _ if let Some(fields) = self.fields_listed(key) => {
                return fields.into_iter().for_each(|it| self.term(of, way.clone().through(it)));
            }
            _ => {
                self.term(key, Way { alias: None, ..way.whole() });
                self.table(of, &way);
                return self.term(of, Way { alias: None, ..way });
            }
        };
        let field: Name = field;
        self.term(of, way.through(field));
    }

    /// The names that the `name` of `for name in ("model", "messages")` stands for.
    pub(super) fn fields_listed(&mut self, name: Place) -> Option<Vec<Name>> {
        let TermKind::Current { .. } = self.inspector.summary(name.frame).unnamed(name.term).kind
        else {
            return None;
        };
        self.inspector.evaluator.at(name).pieces().map(|it| Some(it.constant()?.into())).collect()
    }

    fn pieces(&mut self, place: Place, pieces: &[TermId], way: Way) {
        let summary = self.inspector.summary(place.frame);
        let is_item =
            |piece: &TermId| matches!(summary.term(*piece).kind, TermKind::Item { key: None, .. });
        let position = way.path.first().and_then(|field| field.parse::<usize>().ok());
        if let Some(position) = position.filter(|_| pieces.iter().all(is_item)) {
            return self.each(place, pieces.get(position).copied(), &way.past_first_field());
        }
        if pieces.iter().any(|&piece| summary.literal(piece).is_some()) {
            self.reads.has_text = true;
            for &piece in pieces {
                let piece = place.beside(piece);
                self.term(piece, way.in_text(self.inspector.span(piece)));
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
        self.each(place, pieces[start..].iter().copied(), &Way { alias, ..way });
    }

    fn record(&mut self, place: Place, entries: &[(Name, TermId)], way: &Way) {
        for (key, value) in entries {
            let mut inner = match way.path.first() {
                Some(field) if field == key => way.past_first_field(),
                Some(field) if !field.ends_with([')', ']']) && field.parse::<u8>().is_err() => {
                    continue;
                }
                _ if way.is_sent && self.inspector.known.bookkeeping.is(key) && key != "user" => {
                    continue;
                }
                _ => way.whole(),
            };
            inner.is_content |= way.is_sent && self.inspector.known.contents.is(key);
            // The role of a message is no permission.
            if key != "role" {
                self.name(key, &mut inner);
            }
            self.term(place.beside(*value), inner);
        }
    }

    /// A hasher or a builder takes in whatever is written to it.
    fn change(&mut self, before: Place, place: Place, is_argument: bool, way: &Way) {
        let Some(call) = self.inspector.call(place) else { return };
        let is_made_here = |this: &mut Self| {
            let origin = this.inspector.origin(before);
            !matches!(
                this.inspector.kind(origin),
                TermKind::Parameter(_)
                    | TermKind::Receiver
                    | TermKind::Field { .. }
                    | TermKind::Free(_)
            )
        };
        let counts = match self.side {
            Side::Key => is_made_here(self),
            Side::Work(_) => self.inspector.may_have(place, call, Effect::mutates),
        };
        if counts
            && (way.path.is_empty()
                || self.inspector.may_have(place, call, |it| it == Effect::Decode))
        {
            self.each(place, call.arguments.iter().map(|it| it.value), &way.whole());
            if let Some(subject) = self.inspector.subject(place).filter(|_| is_argument) {
                self.term(subject, way.whole());
            }
        }
    }

    pub(super) fn result(&mut self, frame: FrameId, way: Way) {
        let summary = self.inspector.summary(frame);
        self.term(frame.at(summary.result), way.clone());
        // A key may be put together in ways that no summary shows, so all that is used counts.
        if self.side == Side::Key && way.path.is_empty() {
            for (term, call) in summary.calls() {
                let (place, arguments) = (frame.at(term), call.arguments.iter());
                let only_looks = |it| matches!(it, Effect::Reverse | Effect::KindTest);
                if self.part_taken(place).is_none()
                    && !self.inspector.may_have(place, call, only_looks)
                {
                    self.each(place, arguments.map(|it| it.value), &way.whole());
                }
            }
        }
    }
}

/// `turn.role == "user"` leaves out the system prompt and the answers.
fn turns_picked(summary: &Summary, test: TermId) -> Option<Extent> {
    let TermKind::Binary(Operator::Equal, _, role) = summary.unnamed(test).kind else {
        return None;
    };
    (summary.literal(role) == Some("user")).then_some(Extent::Part(1))
}
