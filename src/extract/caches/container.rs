//! What a cache is made of: who shares it, how long its entries live, and whether any are removed.

use std::time::Duration;

use super::access::Access;
use crate::base::Span;
use crate::base::names::last_segment;
use crate::extract::inspector::Inspector;
use crate::flow::value::Kind;
use crate::flow::value::{FrameId, Place};
use crate::form::{FunctionId, Language, Name, Operator, Type};
use crate::knowledge::Store;
use crate::model::cache::Lifetime;
use crate::semantic::FunctionRef;
use crate::semantic::TermKind;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Owner {
    /// It is made anew by each run of this function.
    Run(FrameId),
    /// Each object makes its own.
    Instance,
    /// It is passed in, and may be shared.
    Caller,
    Everyone,
}

pub struct Container {
    pub owner: Owner,
    /// That of an entry that is given none.
    pub lifetime: Lifetime,
    pub is_semantic: bool,
    /// Its entries outlast the process.
    pub is_durable: bool,
    /// The call that makes it, whose arguments may scope it.
    pub made: Option<Place>,
}

impl<'w> Inspector<'w> {
    pub fn container(&mut self, access: &Access) -> Container {
        let unknown = |owner| Container {
            owner,
            lifetime: Lifetime::Unknown,
            is_semantic: false,
            is_durable: access.is_durable,
            made: None,
        };
        // A wrapper's own map belongs to whoever holds the wrapper.
        let holder = self.chain(access.place).skip(1).filter_map(|call| self.subject(call));
        let holder = holder.filter(|&it| !matches!(self.path(it).as_str(), "self" | "this")).last();
        let Some(container) = access.container else { return unknown(Owner::Caller) };
        let (mut owner, definition, declared) = self.definition(container);
        if let Some(holder) = holder.filter(|_| matches!(owner, Owner::Instance | Owner::Caller)) {
            owner = self.definition(holder).0;
        }
        let made = definition.filter(|&it| self.call(it).is_some());
        let maker = definition.map(|it| self.qualified(it)).unwrap_or_default();
        let by_type = || self.store_of_type(declared?);
        let store = self
            .known
            .store(maker.trim_end_matches(".new").trim_end_matches(".New"))
            .or_else(by_type);
        let is_literal = definition.is_some_and(|it| {
            matches!(
                self.kind(it),
                TermKind::Record { .. } | TermKind::Concat(_) | TermKind::Nothing
            )
        });
        let lifetime = match store {
            Some(store) => self.lifetime_of(store, made),
            None if is_literal || access.is_slot => Lifetime::Forever,
            None => Lifetime::Unknown,
        };
        Container {
            owner: if store.is_some_and(|store| store.shared) { Owner::Everyone } else { owner },
            lifetime,
            is_semantic: store.is_some_and(|store| store.semantic),
            is_durable: store
                .or_else(|| self.known.store(&access.name))
                .is_some_and(|it| it.shared),
            made,
        }
    }

    /// Whether a field of the receiver is set from a parameter.
    pub fn is_handed(&mut self, method: FrameId, field: &Name) -> bool {
        self.assigned_to_field(method, field).is_some()
            && self.field(method, field).0 == Owner::Caller
    }

    /// Whether the class of a variable or field is named like a cache.
    pub fn is_made_as_cache(&mut self, container: Place) -> bool {
        let (_, definition, declared) = self.definition(container);
        let maker = definition.filter(|&it| self.call(it).is_some()).map(|it| self.qualified(it));
        let declared = declared.map(|it| it.qualifier.clone() + "." + &it.name);
        let is_cache = |name: Name| {
            self.known.names.within(&name)
                || self.known.store(&name).is_some_and(|it| it.shared || it.semantic)
        };
        maker.into_iter().chain(declared).any(is_cache)
    }

    fn store_of_type(&self, declared: &Type) -> Option<&'w Store> {
        let own = self.known.store(&(declared.qualifier.clone() + "." + &declared.name));
        own.or_else(|| self.store_of_type(declared.arguments.first()?))
    }

    pub fn lifetime_of(&mut self, store: &Store, made: Option<Place>) -> Lifetime {
        let by_default = store.ttl.map_or(Lifetime::Forever, |ttl| Lifetime::Fixed(ttl.0));
        let Some(made) = made else {
            let may_expire = store.ttl_position.is_some() || store.semantic;
            return if may_expire { Lifetime::Unknown } else { by_default };
        };
        let given = self.given(made);
        let by_name = given.iter().find(|it| self.known.ttl_options.is(&it.name));
        let is_milliseconds =
            self.language(made.frame).traits().counts_milliseconds && !store.seconds;
        match by_name.or_else(|| given.get(store.ttl_position?)) {
            Some(ttl) => {
                match self.duration(ttl.place, if is_milliseconds { 0.001 } else { 1.0 }) {
                    // In Python a life of zero keeps nothing. Elsewhere it means no limit.
                    Lifetime::Fixed(ttl)
                        if ttl.is_zero() && self.language(made.frame) != Language::Python =>
                    {
                        Lifetime::Forever
                    }
                    lifetime => lifetime,
                }
            }
            // Options that are made elsewhere may hold a TTL.
            None if is_milliseconds
                && !store.shared
                && given.iter().any(|it| it.name.is_empty()) =>
            {
                Lifetime::Unknown
            }
            None => by_default,
        }
    }

    /// Where a container is made, and the type that it is declared with.
    fn definition(&mut self, container: Place) -> (Owner, Option<Place>, Option<&'w Type>) {
        let place = self.origin(self.unwrapped(container));
        match self.kind(place) {
            TermKind::Free(name) => {
                let global = self.global(place.frame, name);
                let declared = global.and_then(|it| match self.kind(it) {
                    TermKind::Named { declared, .. } => declared.as_deref(),
                    _ => None,
                });
                (Owner::Everyone, Some(global.map_or(place, |it| self.origin(it))), declared)
            }
            TermKind::Parameter(index) => (
                Owner::Caller,
                None,
                self.function(place.frame).parameters[*index].declared.as_ref(),
            ),
            TermKind::Field { of, name, .. } => {
                let is_own = self
                    .function(place.frame)
                    .receiver
                    .as_ref()
                    .is_some_and(|it| *it == self.path(place.beside(*of)));
                match self.path(place.beside(*of)).as_str() {
                    "cls" => (Owner::Everyone, self.field(place.frame, name).1, None),
                    "this" => self.field(place.frame, name),
                    _ if is_own => self.field(place.frame, name),
                    _ => (self.definition(place.beside(*of)).0, None, None),
                }
            }
            TermKind::Index(of, _)
            | TermKind::Choice { otherwise: of, .. }
            | TermKind::Looped { before: of, .. } => self.definition(place.beside(*of)),
            TermKind::Concat(pieces) if pieces.len() == 2 => {
                self.definition(place.beside(pieces[0]))
            }
            // A call that is no constructor fetches a cache from elsewhere.
            TermKind::Call(call)
                if !call.name.starts_with(char::is_uppercase)
                    && self.known.store(&call.name).is_none()
                    && call.name != "new" =>
            {
                (Owner::Caller, None, None)
            }
            _ => (Owner::Run(place.frame), Some(place), None),
        }
    }

    /// What the methods and constructors of a file put in a field of the receiver.
    pub fn field(
        &mut self,
        mut frame: FrameId,
        name: &Name,
    ) -> (Owner, Option<Place>, Option<&'w Type>) {
        let program = self.program;
        while self.function(frame).owner.is_none()
            && let Some(id) = self.function(frame).parent
        {
            frame = self.open(FunctionRef { id, ..self.reference(frame) });
        }
        let class = program.owner(self.reference(frame));
        let declared = class.and_then(|class| program.field(class, name)?.2.declared.as_ref());
        let value = self.assigned_to_field(frame, name).map(|value| self.origin(value));
        if let Some(value) = value {
            let is_passed = |it: Place| matches!(self.kind(it), TermKind::Parameter(_));
            return match self.kind(value) {
                TermKind::Free(_) => self.definition(value),
                TermKind::Call(_) | TermKind::Record { .. } | TermKind::Concat(_) => {
                    (Owner::Instance, Some(value), declared)
                }
                _ if self.depends(value, is_passed) => (Owner::Caller, None, declared),
                _ => (Owner::Instance, Some(value), declared),
            };
        }
        let default = class.and_then(|class| self.evaluator.default_of(class, name));
        let Some(default) = default.map(|it| self.origin(it)) else {
            return (Owner::Caller, None, declared);
        };
        // In Python a class's own attribute is shared, unless a factory makes one for each object.
        let is_shared = self.language(frame) == Language::Python
            && !self.program.written(self.span(default)).contains("factory");
        (if is_shared { Owner::Everyone } else { Owner::Instance }, Some(default), declared)
    }

    /// A value that is passed in says more about sharing than the blank that it replaces.
    pub fn assigned_to_field(&mut self, method: FrameId, name: &Name) -> Option<Place> {
        let program = self.program;
        let file = self.reference(method).file;
        let owner = self.function(method).owner.as_ref()?;
        let mut values = Vec::new();
        for function in program.functions_mentioning(file, name) {
            let frame = self.open(function);
            for (_, term) in self.summary(frame).terms() {
                let TermKind::Record { declared, entries } = &term.kind else { continue };
                let is_method = self.function(frame).owner.as_ref() == Some(owner);
                let builds_it = declared
                    .as_ref()
                    .is_some_and(|it| it.name == owner || is_method && it.name == "Self");
                let is_assigned = |value| is_method && self.span(frame.at(value)) == term.span;
                let entry = entries
                    .iter()
                    .find(|(key, value)| key == name && (builds_it || is_assigned(*value)));
                values.extend(entry.map(|(_, value)| frame.at(*value)));
            }
        }
        let is_passed = |&&value: &&Place| {
            matches!(self.summary(value.frame).unnamed(value.term).kind, TermKind::Parameter(_))
        };
        values.iter().find(is_passed).or(values.first()).copied()
    }

    /// The life that a store gives its entry, where it gives one.
    pub fn lifetime_at(&mut self, store: &Access) -> Option<Lifetime> {
        let call = self.call(store.place)?;
        let given = self.given(store.place);
        let language = self.language(store.place.frame);
        if call.name.eq_ignore_ascii_case("setex") && language != Language::Go {
            return Some(self.duration(given.get(1)?.place, 1.0));
        }
        if let Some(ttl) = given.iter().find(|it| self.known.ttl_options.is(&it.name)) {
            let is_milliseconds = language.traits().counts_milliseconds && ttl.name == "ttl";
            return Some(self.duration(ttl.place, if is_milliseconds { 0.001 } else { 1.0 }));
        }
        let first = 2 + usize::from(language == Language::Go && call.arguments.len() > 3);
        let last = call.positional().skip(first).last()?;
        Some(match self.duration(store.place.beside(last.value), 1.0) {
            Lifetime::Fixed(ttl) if ttl.is_zero() => Lifetime::Forever,
            // Only Redis, with its "EX", says what unit a bare number has in JavaScript.
            Lifetime::Fixed(_)
                if language.traits().counts_milliseconds && call.arguments.len() == 3 =>
            {
                Lifetime::Unknown
            }
            lifetime => lifetime,
        })
    }

    pub fn duration(&mut self, place: Place, unit: f64) -> Lifetime {
        if matches!(self.kind(place), TermKind::Nothing) {
            return Lifetime::Forever;
        }
        let seconds = self.number(place, 0).map(|number| number * unit);
        seconds
            .and_then(|it| Duration::try_from_secs_f64(it).ok())
            .map_or(Lifetime::Unknown, Lifetime::Fixed)
    }

    /// A constant, or a product of constants and Go's units of time.
    fn number(&mut self, place: Place, depth: usize) -> Option<f64> {
        const MAX_FACTORS: usize = 8;
        let place = self.origin(place);
        match self.kind(place) {
            _ if depth > MAX_FACTORS => None,
            TermKind::Binary(Operator::Multiply, left, right) => Some(
                self.number(place.beside(*left), depth + 1)?
                    * self.number(place.beside(*right), depth + 1)?,
            ),
            TermKind::Free(name) => {
                let global = self.global(place.frame, name)?;
                self.number(global, depth + 1)
            }
            TermKind::Field { path: Some(path), .. } if path.starts_with("time.") => {
                let units = [("time.Second", 1.0), ("time.Minute", 60.0), ("time.Hour", 3600.0)];
                units.iter().find(|(unit, _)| path == unit).map(|(_, seconds)| *seconds)
            }
            _ => match self.evaluator.at(place).kind() {
                Kind::Number(number) => Some(*number),
                _ => None,
            },
        }
    }

    /// Whether code outside `users` removes entries from the cache with this name.
    pub fn is_invalidated(&self, place: Place, name: &str, users: &[Span]) -> bool {
        let (program, home) = (self.program, self.reference(place.frame).file);
        let clears = |function: FunctionRef| {
            let summary = program.summary(function);
            // A memoised function keeps its entries in a field, as in `load.cache.clear()`.
            let is_it = |term| {
                let path = summary.path(term);
                last_segment(&path) == name
                    || path.rsplit_once('.').is_some_and(|(holder, field)| {
                        last_segment(holder) == name && self.known.names.is(field)
                    })
            };
            let is_blank = |term| matches!(summary.unnamed(term).kind, TermKind::Nothing);
            let may_reset =
                function.id != FunctionId::TOP_LEVEL && !program.is_constructor(function);
            summary.terms().any(|(_, term)| {
                let removes = match &term.kind {
                    TermKind::Call(call) => {
                        let subject =
                            if let TermKind::Field { of, .. } = summary.term(call.callee).kind {
                                Some(of)
                            } else {
                                None
                            };
                        let mut subjects =
                            subject.into_iter().chain(call.arguments.first().map(|it| it.value));
                        self.known.removals.is(&call.name) && subjects.any(is_it)
                    }
                    // `del cache[key]`.
                    TermKind::Concat(pieces) if let [cache, entry] = pieces[..] => {
                        match summary.term(entry).kind {
                            TermKind::Item { key: Some(_), value } => {
                                is_it(cache) && is_blank(value)
                            }
                            _ => false,
                        }
                    }
                    TermKind::Named { name: own, value, .. } => {
                        may_reset && own == name && is_blank(*value)
                    }
                    _ => false,
                };
                removes && !users.iter().any(|user| user.contains(term.span))
            })
        };
        let everywhere = program
            .users_of_name(home, name, None)
            .map(|all| all.into_iter().map(|it| it.0).collect());
        everywhere
            .unwrap_or_else(|_| program.functions_mentioning(home, name))
            .into_iter()
            .any(clears)
    }
}
