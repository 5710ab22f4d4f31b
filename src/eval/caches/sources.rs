//! The steps of a walk that leave the function: calls, and names from outside it.

use super::reads::{ONE_ITEM, Root, Side, Walk, Way};
use super::tracer::Spot;
use crate::base::Span;
use crate::eval::library::Effect;
use crate::eval::summary::{Call, TermKind};
use crate::form::Name;
use crate::model::cache::{Changing, Content};

/// Deeper in other code than this, a name alone does not show that a model makes the entry.
const MAX_GUESS_DEPTH: usize = 3;

impl Walk<'_, '_> {
    pub(super) fn call(&mut self, spot: Spot, call: &Call, mut way: Way) {
        let Side::Work(from) = self.side else { return self.plain_call(spot, call, way) };
        if self.tracer.outermost(spot).end <= from {
            return self.plain_call(spot, call, way);
        }
        if let Some(content) = self.tracer.library_product(spot) {
            return self.model_call(content, spot, &way);
        }
        if self.tracer.known.retrieval_calls.ends(&self.tracer.path(spot)) {
            self.reads.retrievals.push(spot);
        }
        if !self.tracer.seems_to_call_a_model(spot) {
            return self.plain_call(spot, call, way);
        }
        // The function's own code says best what reaches the model. Its name is the second best.
        let before = self.reads.products.len();
        way.path.retain(|field| field.parse::<u8>().is_ok());
        for visit in self.tracer.enter(spot) {
            self.result(visit, way.clone());
        }
        if self.reads.products.len() == before && self.tracer.chain(spot).count() <= MAX_GUESS_DEPTH
        {
            self.model_call(Content::Answer, spot, &Way { is_guessed: true, ..way });
        }
    }

    fn model_call(&mut self, content: Content, spot: Spot, way: &Way) {
        self.reads.products.push((content, spot));
        let sent = Way { is_sent: true, is_guessed: way.is_guessed, ..Way::default() };
        for given in self.tracer.given(spot) {
            if !self.tracer.known.bookkeeping.is(&given.name) {
                let mut way = Way { used: Some(given.span), ..sent.clone() };
                self.name(&given.name, &mut way);
                self.term(given.spot, way);
            }
        }
        // A model or chain object holds a part of the request. A client holds only credentials.
        if let Some(subject) = self.tracer.subject(spot) {
            let origin = self.tracer.origin(subject);
            let is_built =
                matches!(self.tracer.kind(origin), TermKind::Call(_) | TermKind::Binary(..));
            if is_built && !self.tracer.known.ordinary.ends(&self.tracer.path(subject)) {
                self.term(subject, sent);
            }
        }
    }

    fn plain_call(&mut self, spot: Spot, call: &Call, mut way: Way) {
        if self.tracer.is_ambient(call) {
            let used = Some(self.tracer.span(spot));
            return self.found(Root::Ambient(call.name.clone() + "()"), spot, Way { used, ..way });
        }
        if let Some(kind) = self.tracer.changing(spot, call) {
            self.found(Root::Changing(kind, self.tracer.path(spot) + "()"), spot, way.clone());
        }
        let is_library = self.tracer.may_have(spot, call, |_| true);
        let is_method = self.tracer.subject(spot).is_some();
        let visits = if is_library && is_method { Vec::new() } else { self.tracer.enter(spot) };
        if !visits.is_empty() {
            return visits.into_iter().for_each(|visit| self.result(visit, way.clone()));
        }
        way.path.retain(|field| field.parse::<u8>().is_err());
        if !self.accessor(spot, call, &way) {
            way.is_guessed |= !is_library && !call.name.starts_with(char::is_uppercase);
            self.unread_call(spot, call, way);
        }
    }

    /// Follows a method that only gives a field or an item of its subject.
    fn accessor(&mut self, spot: Spot, call: &Call, way: &Way) -> bool {
        let Some(subject) = self.tracer.subject(spot) else { return false };
        let summary = self.tracer.summary(spot.visit);
        let known = self.tracer.known;
        let literal = call.arguments.first().and_then(|first| summary.literal(first.value));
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
            self.term(spot.beside(default.value), way.clone());
        }
        let way = way.clone();
        self.term(subject, field.into_iter().fold(way, Way::through));
        true
    }

    fn unread_call(&mut self, spot: Spot, call: &Call, way: Way) {
        let prints = |effect| {
            use Effect::*;
            matches!(effect, Format | Printf | Render | Replace | Join | JoinOnto)
        };
        let mut inner = way.whole();
        if self.tracer.may_have(spot, call, prints) {
            self.reads.has_text = true;
            inner.printed = inner.printed.or(Some(self.tracer.span(spot)));
        } else if self.tracer.may_have(spot, call, |effect| effect == Effect::Keep) {
            inner = way.clone();
        } else if !way.path.is_empty() || way.alias.as_ref().is_some_and(|it| it.1.is_principal()) {
            // What `authenticate(request)` gives is one more field of the request.
            inner = way.clone().through(call.name.clone() + "()");
        }
        for given in self.tracer.given(spot) {
            let mut way = Way { used: Some(given.span), ..inner.clone() };
            match way.path.get(1) {
                // The keywords of a constructor are the fields of what it makes.
                Some(field) if *field == given.name => way.path.drain(..2).for_each(drop),
                Some(_) if !given.name.is_empty() && call.name.starts_with(char::is_uppercase) => {
                    continue;
                }
                _ => {}
            }
            if !(way.is_sent
                && self.tracer.known.bookkeeping.is(&given.name)
                && given.name != "user")
            {
                self.name(&given.name, &mut way);
                self.term(given.spot, way);
            }
        }
        if let Some(subject) = self.tracer.subject(spot) {
            self.table(subject, &way);
            self.term(subject, inner.whole());
        }
    }

    pub(super) fn free_name(&mut self, spot: Spot, name: &Name, way: Way) {
        if let Some(variable) = self.tracer.captured(spot.visit, name) {
            return self.term(variable, way);
        }
        let known = self.tracer.known;
        let is_ambient = match self.tracer.global(spot.visit, name) {
            Some(global) => {
                let origin = self.tracer.origin(global);
                known.ambient_makers.ends(&self.tracer.path(origin))
                    || known.present.within(name)
                        && known.part(name).is_some()
                        && (self.tracer.call(origin).is_some() || self.is_written(global, name))
            }
            None => {
                let field = way.path.first().map_or("", Name::as_str);
                known.ambient_values.ends(&self.tracer.qualified(spot))
                    || known.ambient_values.is(&(name.clone() + "." + field))
                    || field == "session_state"
            }
        };
        if is_ambient {
            self.found(Root::Ambient(name.clone()), spot, way);
        }
    }

    /// A table of the module is changing data if a function writes to it.
    pub(super) fn table(&mut self, table: Spot, way: &Way) {
        if let TermKind::Free(name) = self.tracer.kind(table)
            && !self.tracer.known.names.within(name)
            && let Some(global) = self.tracer.global(table.visit, name)
            && self.is_written(global, name)
        {
            self.found(Root::Changing(Changing::Data, name.clone()), table, way.clone());
        }
    }

    fn is_written(&self, global: Spot, name: &str) -> bool {
        let (program, home) = (&self.tracer.world.program, self.tracer.span(global));
        self.tracer.is_mentioned(global, name, |span: Span, before, after| {
            let writes = after.starts_with(" = ")
                || after.starts_with('[') && after.contains("] = ")
                || [".set(", ".update("].iter().any(|method| after.starts_with(method));
            let is_in_function =
                || program.functions_at(span.file, vec![span.start]).iter().any(|it| it.id.0 > 0);
            writes && before.is_empty() && span.file == home.file && is_in_function()
        })
    }
}
