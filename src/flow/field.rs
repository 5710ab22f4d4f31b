//! Reads fields and indices. Records keep their keys apart.

use compact_str::format_compact;
use rustc_hash::FxHashMap;

use super::{Arguments, Evaluator};
use crate::base::Span;
use crate::base::names::same;
use crate::flow::Making;
use crate::flow::trail::{Step, StepKind};
use crate::flow::value::{Input, Kind, Lazy, Place, Provenance, Repeat, Value, key_bits};
use crate::form::{Expr, Language, Name};
use crate::model::DisorderCause;
use crate::semantic::TypeRef;

/// A value of this size may hold the same pieces on many paths, so each search of it is remembered.
const SHARED: u32 = 8;

/// What was found, by the identities of the value and of what the key held before. Both values are
/// kept, so that no identity is used again.
pub(super) type Searched = FxHashMap<
    (usize, Option<usize>, Name, bool, Option<(Option<TypeRef>, Span)>),
    (Option<Value>, (Value, Option<Value>)),
>;

/// One search for a key.
#[derive(Clone, Copy)]
struct Search<'a> {
    key: &'a str,
    bits: u64,
    /// `cache_control`, `cacheControl` and `CacheControl` are one key.
    any_spelling: bool,
    /// Where the field is read, if inputs are taken to have it too.
    opaque: Option<(Option<TypeRef>, Span)>,
}

impl<'a> Search<'a> {
    fn of(key: &'a str) -> Self {
        Self { key, bits: key_bits(key), any_spelling: false, opaque: None }
    }

    fn may_be_in(self, value: &Value, is_unset: bool) -> bool {
        let holds = value.holds();
        holds.keys & self.bits == self.bits || is_unset && holds.inputs && self.opaque.is_some()
    }

    fn matches(self, key: &str) -> bool {
        key == self.key || self.any_spelling && same(key, self.key)
    }
}

impl Evaluator<'_> {
    /// The value that is seen to be put under a key.
    pub fn written_field(&mut self, of: &Value, key: &str) -> Option<Value> {
        self.search(of, Search::of(key), None)
    }

    pub fn field_in_any_spelling(&mut self, of: &Value, key: &str) -> Option<Value> {
        self.search(of, Search { any_spelling: true, ..Search::of(key) }, None)
    }

    pub fn field(&mut self, of: &Value, key: &str, place: Place, span: Span) -> Value {
        match of.kind() {
            Kind::Module(module) => return self.defined(self.program.member(module, key), span),
            // A listing may come wrapped in a response.
            Kind::Collection { order: Some(order), .. }
                if order.disorder.cause == DisorderCause::RemoteListing && key != "length" =>
            {
                return of.clone();
            }
            // One key of a file of prompts.
            Kind::Template { .. } => return of.clone(),
            Kind::External(path, _) if matches!(path.as_str(), "crate" | "super") => {
                let module = self.program.module_at(span.file, path);
                return self.defined(self.program.member(&module, key), span);
            }
            Kind::External(path, _) => {
                return Kind::External(path.clone() + "." + key, span).into();
            }
            _ => {}
        }
        let class = self.class_of(of);
        if let Some(member) = class.and_then(|class| self.bound_method(of, class, key, place, span))
        {
            return member;
        }
        let search = Search { opaque: Some((class, span)), ..Search::of(key) };
        let found = self.search(of, search, None);
        let Some(class) = class else {
            let is_known = of.holds().records && matches!(of.first_piece().kind(), Kind::Record(_));
            let missing = || {
                if is_known {
                    Value::nothing()
                } else {
                    Value::input(Provenance::Field(of.clone(), key.into()), span)
                }
            };
            return found.unwrap_or_else(missing);
        };
        let is_kept = |step: &Step| {
            step.kind == StepKind::Read
                || step.kind == StepKind::Assigned && step.span.file != span.file
        };
        let is_new = of.holds().records && !of.trail.steps().any(is_kept);
        // An object's field may be filled later by its methods, where this summary does not see.
        let value = match found {
            Some(value) if !value.is_empty() => value,
            Some(_) if matches!(of.first_piece().kind(), Kind::Input(_)) || is_new => {
                Value::nothing()
            }
            None if is_new => self
                .made_by_a_factory(class, key, place)
                .or_else(|| self.field_default(class, key))
                .unwrap_or_else(|| Value::input(Provenance::Field(of.clone(), key.into()), span)),
            _ => self.field_of_class(of, class, key, span),
        };
        self.declare_field(value, class, key)
    }

    /// A method as a value, or the result of a property.
    fn bound_method(
        &mut self,
        of: &Value,
        class: TypeRef,
        key: &str,
        place: Place,
        span: Span,
    ) -> Option<Value> {
        if self.program.field(class, key).is_some() {
            return None;
        }
        let function = self.program.method(class, key)?;
        let bound =
            Value::from(Kind::Function { function, scope: None, receiver: Some(of.clone()) });
        let decorators = &self.program.function(function).decorators;
        let is_property =
            decorators.iter().filter_map(Expr::last_name).any(|name| name.ends_with("property"));
        Some(if is_property {
            self.invoke(bound, &Arguments::default(), place, span)
        } else {
            bound
        })
    }

    fn field_of_class(&mut self, of: &Value, class: TypeRef, key: &str, span: Span) -> Value {
        // An item of a list from elsewhere is any instance, not the one that some code builds.
        if matches!(of.kind(), Kind::Input(Input { origin: Provenance::ItemOf(_), .. })) {
            return Value::input(Provenance::Field(of.clone(), key.into()), span);
        }
        let default = self.field_default(class, key).filter(|default| !default.is_empty());
        if let Some(constant) = default.as_ref().filter(|_| matches!(of.kind(), Kind::Class(_))) {
            return constant.clone();
        }
        let is_declared = self.program.field(class, key).is_some_and(|it| it.2.declared.is_some());
        let ascends = self.focus.ascends(None) && !(is_declared && self.focus.wants_types_only());
        let stored = ascends.then(|| self.stored(class, key, span)).flatten();
        // With no store in sight, the object is read from outside, and its default says little.
        let is_constant = key.starts_with(char::is_uppercase) && default.is_some();
        let unknown = (stored.is_none() && !is_constant)
            .then(|| Value::input(Provenance::Field(of.clone(), key.into()), span));
        let value = Value::any([stored, default, unknown].into_iter().flatten())
            .unwrap_or_else(Value::nothing);
        let is_a_number = |it: &Value| {
            matches!(it.kind(), Kind::Number(_))
                || matches!(it.origin(), Some(Provenance::Made { how: Making::Computed(_), .. }))
        };
        if ascends
            && value.is_opaque()
            && value.pieces().any(is_a_number)
            && self.program.is_added_to(class, key)
        {
            return Value::input(Provenance::Carried, span);
        }
        value
    }

    /// What the key holds after `of`, given that it held `before`.
    fn search(&mut self, of: &Value, search: Search, before: Option<Value>) -> Option<Value> {
        if !search.may_be_in(of, before.is_none()) || !self.spend() {
            return before;
        }
        // An object with a hundred fields is a hundred joins, of which few matter to one key.
        let mut inner = of;
        while let Kind::Join(earlier, last) = inner.kind()
            && !search.may_be_in(last, before.is_none())
        {
            inner = earlier;
        }
        let found = if inner.identity() != of.identity() {
            self.search(inner, search, before.clone())
        } else {
            self.remembered(of, search, &before, |it| it.search_pieces(of, search, &before))
        };
        match (found, before) {
            (Some(found), Some(before)) if found.identity() == before.identity() => Some(before),
            (found, _)
                if matches!(of.kind(), Kind::Input(_) | Kind::External(..)) && found.is_some() =>
            {
                found
            }
            (found, before) => found.map(|found| found.within(of)).or(before),
        }
    }

    fn remembered(
        &mut self,
        of: &Value,
        search: Search,
        before: &Option<Value>,
        work_out: impl FnOnce(&mut Self) -> Option<Value>,
    ) -> Option<Value> {
        if of.size() < SHARED {
            return work_out(self);
        }
        let start = before.as_ref().map(Value::identity);
        let question =
            (of.identity(), start, search.key.into(), search.any_spelling, search.opaque);
        if let Some((found, _)) = self.searched.get(&question) {
            return found.clone();
        }
        let found = work_out(self);
        self.searched.insert(question, (found.clone(), (of.clone(), before.clone())));
        found
    }

    fn search_pieces(
        &mut self,
        of: &Value,
        search: Search,
        before: &Option<Value>,
    ) -> Option<Value> {
        match of.kind() {
            Kind::Record(entries) => {
                let entry = entries.iter().rev().find(|(key, _)| search.matches(key));
                entry.map(|(_, value)| self.force(value))
            }
            Kind::Item { key: Some(key), value }
                if key.constant().is_some_and(|key| search.matches(&key)) =>
            {
                Some(self.force(value))
            }
            Kind::Join(left, right) => {
                let is_overwritten = matches!(right.kind(), Kind::Record(entries) if entries.iter().any(|(key, _)| search.matches(key)));
                let before =
                    if is_overwritten { None } else { self.search(left, search, before.clone()) };
                self.search(right, search, before)
            }
            Kind::Choice { guard, then, otherwise } => {
                match [then, otherwise].map(|arm| self.search(arm, search, before.clone())) {
                    [None, None] => None,
                    [then, otherwise] => Some(Value::choice(
                        *guard,
                        then.unwrap_or_else(Value::nothing),
                        otherwise.unwrap_or_else(Value::nothing),
                    )),
                }
            }
            Kind::Repeat(repeat) => {
                self.search(&repeat.body, search, before.clone()).map(|after| {
                    let start = before.clone().unwrap_or_else(Value::nothing);
                    match after.addition_to(&start).filter(|added| {
                        added.holds().items || before.is_some() && added.holds().text
                    }) {
                        Some(body) => start.join(Repeat { body, ..Repeat::clone(repeat) }.into()),
                        None => after,
                    }
                })
            }
            Kind::Collection { items, .. } | Kind::View { of: items, .. } => {
                self.search(items, search, before.clone())
            }
            Kind::AnyOf(_) => {
                let values = self.expand(of.clone());
                self.search(&values, search, before.clone())
            }
            Kind::Input(_) | Kind::External(..) if before.is_none() => {
                search.opaque.map(|(class, span)| self.field_of_input(of, class, search.key, span))
            }
            _ => None,
        }
    }

    fn field_of_input(
        &mut self,
        of: &Value,
        class: Option<TypeRef>,
        key: &str,
        span: Span,
    ) -> Value {
        let language = self.program.language(span.file);
        let effect = || self.program.library().method(language, key);
        match class {
            Some(class) => self.field_of_class(of, class, key, span),
            None if language != Language::Template
                && let Some(part) = effect().and_then(|it| self.part_of_time(it, of, span)) =>
            {
                part
            }
            None => Value::input(Provenance::Field(of.clone(), key.into()), span),
        }
    }

    pub(super) fn index(&mut self, of: &Value, key: &Lazy, place: Place, span: Span) -> Value {
        let key = self.force(key);
        if let Some(name) = key.constant() {
            return self.field(of, &name, place, span);
        }
        // A struct that only wraps another type is read as that type.
        if matches!(key.kind(), Kind::Number(0.0))
            && self.program.language(span.file) == Language::Rust
            && let Some(wrapped) = self.unaliased(of)
        {
            return wrapped;
        }
        let is_position = self.is_position(&key);
        let item = self.item_at(of, &key).or_else(|| self.written_at(of, &key));
        let picked = match (item.as_ref().map(Value::kind), key.kind()) {
            (Some(Kind::Item { value, .. }), _) => {
                let declared =
                    of.declared.as_ref().and_then(|it| match (it.name == "tuple", key.kind()) {
                        (true, Kind::Number(position)) => it.arguments.get(*position as usize),
                        _ => it.arguments.last(),
                    });
                let item = self.force(value).within(of);
                Some(self.declare(item, declared))
            }
            (_, Kind::Number(position)) if *position >= 0.0 => {
                self.nth(of, *position as usize, span)
            }
            _ => None,
        };
        let picked = picked.unwrap_or_else(|| self.any_entry(of, span).value);
        let is_given = self.budget.distance.levels == 0
            && matches!(of.origin(), Some(Provenance::Hole(_) | Provenance::Field(..)));
        if is_given && self.linear(&key).and_then(|it| it.offset_from_an_end()) == Some(-1) {
            return picked.step(StepKind::Last, "", span);
        }
        if of.holds().items && !is_position && self.is_random(&key) {
            return key;
        }
        // A store of many things is seldom asked for the one that would matter here.
        if of.holds().items
            && !is_position
            && matches!(picked.kind(), Kind::Choice { .. })
            && picked.is_opaque()
        {
            return Value::unread(span);
        }
        // What is looked up in something unseen changes with its key: `profiles[user_id]`.
        if of.is_opaque() && !is_position && picked.declared.is_none() {
            return Value::choice(
                None,
                picked,
                self.unread_call(&"".into(), None, &Arguments::ready([key], span), span),
            );
        }
        picked
    }

    /// The piece of a list that stands at a position from either end, on every path.
    pub(super) fn item_at(&mut self, list: &Value, position: &Value) -> Option<Value> {
        let position = self.linear(position)?.offset_from_an_end()?;
        let mut items = Vec::new();
        leading_items(list, position < 0, &mut items);
        items.get(if position < 0 { !position } else { position } as usize).map(|&it| it.clone())
    }

    /// The item that was last written at the same position of a list from outside.
    fn written_at(&mut self, list: &Value, position: &Value) -> Option<Value> {
        let Kind::Join(earlier, last) = list.kind() else { return None };
        match last.kind() {
            Kind::Item { key: Some(key), .. } if self.is_same_number(key, position) => {
                Some(last.clone())
            }
            _ => self.written_at(earlier, position),
        }
    }

    pub fn unpack(&mut self, of: &Value, position: usize, language: Language, span: Span) -> Value {
        // Go's calls and lookups give an error or a truth beside what is known of their result.
        let is_tuple =
            of.holds().items && !matches!(of.kind(), Kind::Collection { .. } | Kind::Repeat(_));
        if language.traits().returns_errors && !is_tuple {
            let tuple = of.declared.as_ref().filter(|declared| declared.name == "tuple");
            let result = if position == 0 { of.clone() } else { Value::unread(span) };
            return self.declare(result, tuple.and_then(|tuple| tuple.arguments.get(position)));
        }
        self.nth_or_any(of, position, span)
    }

    /// The results of a Go function have nothing in common, so none stands for another.
    fn nth_or_any(&mut self, of: &Value, position: usize, span: Span) -> Value {
        let is_go = self.program.traits(span.file).returns_errors;
        self.nth(of, position, span).unwrap_or_else(|| {
            if is_go { Value::unread(span) } else { self.any_entry(of, span).value }
        })
    }

    /// The item at a position of a tuple, on each path.
    fn nth(&mut self, of: &Value, position: usize, span: Span) -> Option<Value> {
        let item = match of.kind() {
            Kind::Choice { .. } if !self.spend() => return None,
            Kind::Choice { guard, then, otherwise } if of.holds().items => {
                let key = format_compact!("#{position}");
                let search = Search { opaque: Some((None, span)), ..Search::of(&key) };
                self.remembered(of, search, &None, |evaluator| {
                    let [then, otherwise] = [then, otherwise].map(|arm| match arm.is_empty() {
                        true => Value::nothing(),
                        false => evaluator.nth_or_any(arm, position, span),
                    });
                    Some(Value::choice(*guard, then, otherwise))
                })?
            }
            Kind::Collection { .. } => return None,
            _ if !of.holds().items && !of.is_opaque() => return Some(of.clone()),
            _ => self.force(fixed_items(of)?.get(position)?),
        };
        let declared = of.declared.as_ref().filter(|declared| declared.name == "tuple");
        Some(
            self.declare(item.within(of), declared.and_then(|tuple| tuple.arguments.get(position))),
        )
    }

    /// The values that one of a mapping's may be.
    pub fn expand(&mut self, value: Value) -> Value {
        let Kind::AnyOf(mapping) = value.kind() else { return value };
        let mut held = Vec::new();
        mapping.pieces().for_each(|piece| match piece.kind() {
            Kind::Record(entries) => held.extend(entries.iter().map(|(_, value)| value.clone())),
            Kind::Item { value, .. } => held.push(value.clone()),
            _ => {}
        });
        let values: Vec<_> =
            held.iter().map_while(|lazy| self.spend().then(|| self.force(lazy))).collect();
        let mut any = Value::any(values).unwrap_or_else(Value::nothing).within(mapping);
        any.declared.clone_from(&value.declared);
        any.instead_of(&value)
    }
}

/// Adds the items at one end of a list, up to the first piece whose length is not known.
fn leading_items<'v>(list: &'v Value, from_the_end: bool, items: &mut Vec<&'v Value>) -> bool {
    match list.kind() {
        Kind::Item { key: None, .. } => items.push(list),
        Kind::Join(left, right) => {
            let halves = if from_the_end { [right, left] } else { [left, right] };
            return halves.into_iter().all(|half| leading_items(half, from_the_end, items));
        }
        kind => return matches!(kind, Kind::Nothing),
    }
    true
}

/// The items of a list that has the same ones on every path.
pub(super) fn fixed_items(list: &Value) -> Option<Vec<Lazy>> {
    let mut items = Vec::new();
    let value = |item: &Value| match item.kind() {
        Kind::Item { value, .. } => Some(value.clone()),
        _ => None,
    };
    let is_fixed = leading_items(list, false, &mut items) && !items.is_empty();
    is_fixed.then(|| items.into_iter().filter_map(value).collect())
}
