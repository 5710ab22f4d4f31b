//! The steps of a walk that leave the function: calls, and names from outside it.

use super::reads::{ONE_ITEM, Root, Side, Slice, Way};
use crate::flow::value::Place;
use crate::form::Name;
use crate::knowledge::{Effect, any_within};
use crate::model::cache::{Changing, Content, KeyPart};
use crate::semantic::{Call, TermId, TermKind};

/// Deeper in other code than this, a name alone does not show that a model makes the entry.
const MAX_GUESS_DEPTH: usize = 3;
/// Work that is this small is followed to any depth.
const FREE_STEPS: usize = 2_000;

impl Slice<'_, '_> {
    pub(super) fn call(&mut self, place: Place, call: &Call, mut way: Way) {
        let Side::Work(from) = self.side else { return self.plain_call(place, call, way) };
        if self.inspector.outermost(place).end <= from {
            return self.plain_call(place, call, way);
        }
        if let Some(content) = self.inspector.library_product(place) {
            return self.model_call(content, place, &way);
        }
        if self.inspector.known.retrieval_calls.ends(&self.inspector.path(place)) {
            self.reads.retrievals.push(place);
            self.narrowing(place, &way);
        }
        let by_name = self.inspector.seems_to_call_a_model(place)
            || self.inspector.runs_a_decorated_model_call(place, call);
        let by_name = by_name.then_some(Content::Answer);
        let by_its_cache = || {
            self.inspector
                .work_of_a_named_cache(place, call)
                .filter(|_| !way.is_sent && self.reads.products.is_empty())
        };
        let Some(content) = by_name.or_else(by_its_cache) else {
            return self.plain_call(place, call, way);
        };
        // The function's own code says best what reaches the model. Its name is the second best.
        let before = self.reads.products.len();
        way.path.retain(|field| field.parse::<u8>().is_ok());
        for frame in self.inspector.enter(place) {
            self.result(frame, way.clone());
        }
        if self.reads.products.len() == before
            && self.inspector.chain(place).count() <= MAX_GUESS_DEPTH
        {
            self.model_call(content, place, &Way { is_guessed: true, ..way });
        }
    }

    /// Each parameter that a search is handed as it is decides what it finds.
    fn narrowing(&mut self, search: Place, way: &Way) {
        for given in self.inspector.given(search) {
            let is_a_parameter = matches!(self.inspector.kind(given.place), TermKind::Parameter(_));
            if is_a_parameter
                && !self.inspector.known.bookkeeping.is(&self.inspector.path(given.place))
            {
                self.term(
                    given.place,
                    Way { is_a_filter: true, used: Some(given.span), ..way.whole() },
                );
            }
        }
    }

    fn model_call(&mut self, content: Content, place: Place, way: &Way) {
        self.reads.products.push((content, place));
        let (known, &Way { is_guessed, is_blurred, .. }) = (self.inspector.known, way);
        let sent = Way { is_sent: true, is_guessed, is_blurred, ..Way::default() };
        for given in self.inspector.given(place) {
            if !known.bookkeeping.is(&given.name) {
                let is_option = known.options.is(&given.name);
                let mut way = Way {
                    used: Some(given.span),
                    is_content: known.contents.is(&given.name),
                    alias: is_option.then(|| (given.name.clone(), KeyPart::Settings)),
                    ..sent.clone()
                };
                self.name(&given.name, &mut way);
                self.term(given.place, way);
            }
        }
        // A model or chain object holds a part of the request. A client holds only credentials.
        if let Some(subject) = self.inspector.subject(place) {
            let origin = self.inspector.origin(subject);
            let is_built = match self.inspector.kind(origin) {
                TermKind::Field { of, .. } => {
                    matches!(self.inspector.kind(origin.beside(*of)), TermKind::Receiver)
                }
                kind => matches!(kind, TermKind::Call(_) | TermKind::Binary(..)),
            };
            if is_built && !self.inspector.known.ordinary.ends(&self.inspector.path(subject)) {
                self.term(subject, sent);
            }
        }
    }

    fn plain_call(&mut self, place: Place, call: &Call, mut way: Way) {
        if self.inspector.is_ambient(call) {
            let used = Some(self.inspector.span(place));
            return self.found(Root::Ambient(call.name.clone() + "()"), place, Way { used, ..way });
        }
        if let Some(kind) = self.inspector.changing(place, call) {
            self.found(Root::Changing(kind, self.inspector.path(place) + "()"), place, way.clone());
        }
        let is_library = self.inspector.may_have(place, call, |_| true);
        let is_method = self.inspector.subject(place).is_some();
        let frames = match is_library && is_method || self.is_far_from_models(place, &way) {
            true => Vec::new(),
            false => self.inspector.enter(place),
        };
        if !frames.is_empty() {
            return frames.into_iter().for_each(|frame| self.result(frame, way.clone()));
        }
        way.path.retain(|field| field.parse::<u8>().is_err());
        if !self.accessor(place, call, &way) {
            let is_known = is_library || call.name.starts_with(char::is_uppercase);
            self.unread_call(place, call, if is_known { way } else { way.blurred() });
        }
    }

    /// Most of a program can be reached from a stored value, but only so far without naming a model.
    fn is_far_from_models(&self, call: Place, way: &Way) -> bool {
        let names_no_model = |step: &Place| {
            let span = self.inspector.function(step.frame).span;
            !self
                .inspector
                .program
                .clues_in(span.file)
                .is_some_and(|it| any_within(&it.models, span))
        };
        let plain = self.inspector.chain(call).filter(names_no_model);
        self.side != Side::Key
            && self.inspector.evaluator.budget.spent() > FREE_STEPS
            && plain.count() + usize::from(!way.is_sent) > MAX_GUESS_DEPTH
    }

    /// Follows a method that only gives a field or an item of its subject.
    fn accessor(&mut self, place: Place, call: &Call, way: &Way) -> bool {
        let Some(subject) = self.inspector.subject(place) else { return false };
        let summary = self.inspector.summary(place.frame);
        let known = self.inspector.known;
        let literal = call.arguments.first().and_then(|first| summary.literal(first.value));
        if call.name == "get"
            && let Some(first) = call.arguments.first()
            && let Some(fields) = self.fields_listed(place.beside(first.value))
        {
            fields.into_iter().for_each(|it| self.term(subject, way.clone().through(it)));
            return true;
        }
        let field: Option<Name> = match literal {
            Some(key) if known.lookups.within(&call.name) || call.name == "header" => {
                Some(key.into())
            }
            _ if ["at", "last", "pop", "findLast"].contains(&call.name.as_str()) => {
                Some(ONE_ITEM.into())
            }
            _ if !call.arguments.is_empty() => return false,
            _ => known.part(&call.name).map(|_| call.name.clone()),
        };
        for default in call.arguments.iter().skip(1) {
            self.term(place.beside(default.value), way.clone());
        }
        let way = way.clone();
        self.term(subject, field.into_iter().fold(way, Way::through));
        true
    }

    fn unread_call(&mut self, place: Place, call: &Call, way: Way) {
        let prints = |effect| {
            use Effect::*;
            matches!(effect, Format | Printf | Render | Replace | Join | JoinOnto)
        };
        let mut inner = way.whole();
        if self.inspector.may_have(place, call, prints) {
            self.reads.has_text = true;
            inner.printed = inner.printed.or(Some(self.inspector.span(place)));
        } else if self.inspector.may_have(place, call, |effect| effect == Effect::Keep) {
            inner = way.clone();
        } else if !way.path.is_empty() || way.alias.as_ref().is_some_and(|it| it.1.is_principal()) {
            // What `authenticate(request)` gives is one more field of the request.
            inner = way.clone().through(call.name.clone() + "()");
        }
        for given in self.inspector.given(place) {
            let mut way = Way { used: Some(given.span), ..inner.clone() };
            let filters = &self.inspector.known.filters;
            let is_a_query = || {
                self.inspector
                    .path(place)
                    .split('.')
                    .any(|it| self.inspector.known.databases.ends(it))
            };
            way.is_a_filter |= self.side != Side::Key
                && (filters.is(&given.name) || filters.is(&call.name) && is_a_query());
            match way.path.get(1) {
                // The keywords of a constructor are the fields of what it makes.
                Some(field) if *field == given.name => way.path.drain(..2).for_each(drop),
                Some(_) if !given.name.is_empty() && call.name.starts_with(char::is_uppercase) => {
                    continue;
                }
                _ => {}
            }
            if !(way.is_sent
                && self.inspector.known.bookkeeping.is(&given.name)
                && given.name != "user")
            {
                self.name(&given.name, &mut way);
                self.term(given.place, way);
            }
        }
        if let Some(subject) = self.inspector.subject(place) {
            self.table(subject, &way);
            self.term(subject, inner.whole());
        }
    }

    pub(super) fn free_name(&mut self, place: Place, name: &Name, way: Way) {
        if let Some(variable) = self.inspector.evaluator.captured(place.frame, name) {
            return self.term(variable, way);
        }
        let known = self.inspector.known;
        let is_ambient = match self.inspector.global(place.frame, name) {
            Some(global) => {
                let origin = self.inspector.origin(global);
                known.ambient_makers.ends(&self.inspector.path(origin))
                    || known.present.within(name)
                        && known.part(name).is_some()
                        && (self.inspector.call(origin).is_some() || self.is_written(global, name))
            }
            None => {
                let field = way.path.first().map_or("", Name::as_str);
                known.ambient_values.ends(&self.inspector.qualified(place))
                    || known.ambient_values.is(&(name.clone() + "." + field))
                    || field == "session_state"
            }
        };
        if is_ambient {
            self.found(Root::Ambient(name.clone()), place, way);
        }
    }

    /// A table of the module is changing data if a function writes to it.
    pub(super) fn table(&mut self, table: Place, way: &Way) {
        if let TermKind::Free(name) = self.inspector.kind(table)
            && !self.inspector.known.names.within(name)
            && let Some(global) = self.inspector.global(table.frame, name)
            && self.is_written(global, name)
        {
            self.found(Root::Changing(Changing::Data, name.clone()), table, way.clone());
        }
    }

    fn is_written(&self, global: Place, name: &str) -> bool {
        let (program, file) = (self.inspector.program, self.inspector.reference(global.frame).file);
        let writers = program.functions_mentioning(file, name).into_iter().filter(|it| it.id.0 > 0);
        writers.map(|it| program.summary(it)).any(|summary| {
            let is_stored_in = |&after: &TermId| {
                matches!(summary.term(after).kind, TermKind::Concat(_) | TermKind::Choice { .. })
                    && summary.path(after) == name
            };
            summary.module_writes.iter().any(|it| it.0 == name)
                || summary.variables.get(name).is_some_and(is_stored_in)
        })
    }
}
