//! Reads fields and indices. Records keep their keys apart.

use super::name::external_path;
use super::{Arguments, Resolver};
use crate::base::Span;
use crate::eval::program::TypeRef;
use crate::eval::trail::{Step, StepKind};
use crate::eval::value::{Input, Kind, Lazy, Origin, Place, Repeat, Value};
use crate::form::{Expr, Language};
use crate::model::DisorderCause;

/// One search for a key.
#[derive(Clone, Copy)]
struct Search<'a> {
    key: &'a str,
    /// `cache_control`, `cacheControl` and `CacheControl` are one key.
    any_spelling: bool,
    /// Where the field is read, if inputs are taken to have it too.
    opaque: Option<(Option<TypeRef>, Span)>,
}

impl Search<'_> {
    fn matches(self, key: &str) -> bool {
        let letters = |name: &'_ str| {
            name.bytes()
                .filter(|&byte| byte != b'_')
                .map(|byte| byte.to_ascii_lowercase())
                .collect::<Vec<_>>()
        };
        key == self.key
            || self.any_spelling
                && key.bytes().next().map(|it| it.to_ascii_lowercase())
                    == self.key.bytes().next().map(|it| it.to_ascii_lowercase())
                && letters(key) == letters(self.key)
    }
}

impl Resolver<'_> {
    /// The value that is seen to be put under a key.
    pub fn written_field(&mut self, of: &Value, key: &str) -> Option<Value> {
        self.search(of, Search { key, any_spelling: false, opaque: None }, None)
    }

    pub fn field_in_any_spelling(&mut self, of: &Value, key: &str) -> Option<Value> {
        self.search(of, Search { key, any_spelling: true, opaque: None }, None)
    }

    pub(super) fn field(&mut self, of: &Value, key: &str, place: Place, span: Span) -> Value {
        match of.kind() {
            Kind::Module { files, path, .. }
                if files.is_empty() && self.frame(place.frame).language == Language::TypeScript =>
            {
                return Kind::External(external_path(path) + "." + key, span).into();
            }
            Kind::Module { .. } => return self.module_member(of, key, span),
            // A listing may come wrapped in a response.
            Kind::Collection { order: Some(order), .. }
                if order.disorder.cause == DisorderCause::RemoteListing && key != "length" =>
            {
                return of.clone();
            }
            // One key of a file of prompts.
            Kind::Template { .. } => return of.clone(),
            Kind::External(path, _) if matches!(path.as_str(), "crate" | "super") => {
                let module = Kind::Module {
                    files: self.world.program.imports.resolve(span.file, path).into(),
                    path: path.clone(),
                    importer: span.file,
                };
                return self.module_member(&module.into(), key, span);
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
        let search = Search { key, any_spelling: false, opaque: Some((class, span)) };
        let found = self.search(of, search, None);
        let Some(class) = class else {
            let is_known = of.holds().records && matches!(of.first_piece().kind(), Kind::Record(_));
            let missing = || {
                if is_known {
                    Value::nothing()
                } else {
                    Value::input(Origin::Field(of.clone(), key.into()), span)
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
                .field_default(class, key)
                .unwrap_or_else(|| Value::input(Origin::Field(of.clone(), key.into()), span)),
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
        if self.field_definition(class, key).is_some() {
            return None;
        }
        let function = self.method(class, key)?;
        let bound =
            Value::from(Kind::Function { function, scope: None, receiver: Some(of.clone()) });
        let decorators = &self.world.program.function(function).decorators;
        let is_property =
            decorators.iter().filter_map(Expr::last_name).any(|name| name.ends_with("property"));
        Some(if is_property {
            self.invoke(bound, &Arguments::default(), place.frame, span)
        } else {
            bound
        })
    }

    fn field_of_class(&mut self, of: &Value, class: TypeRef, key: &str, span: Span) -> Value {
        // An item of a list from elsewhere is any instance, not the one that some code builds.
        if matches!(of.kind(), Kind::Input(Input { origin: Origin::ItemOf(_), .. })) {
            return Value::input(Origin::Field(of.clone(), key.into()), span);
        }
        let default = self.field_default(class, key).filter(|default| !default.is_empty());
        if let Some(constant) = default.as_ref().filter(|_| matches!(of.kind(), Kind::Class(_))) {
            return constant.clone();
        }
        let stored = self.stored(class, key, span);
        // With no store in sight, the object is read from outside, and its default says little.
        let is_constant = key.starts_with(char::is_uppercase) && default.is_some();
        let unknown = (stored.is_none() && !is_constant)
            .then(|| Value::input(Origin::Field(of.clone(), key.into()), span));
        Value::any([stored, default, unknown].into_iter().flatten()).unwrap_or_else(Value::nothing)
    }

    /// What the key holds after `of`, given that it held `before`.
    fn search(&mut self, of: &Value, search: Search, before: Option<Value>) -> Option<Value> {
        let may_hold =
            of.holds().records || of.holds().items || search.opaque.is_some() && before.is_none();
        if !(may_hold || matches!(of.kind(), Kind::AnyOf(_))) || !self.spend() {
            return before;
        }
        let found = match of.kind() {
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
                        Some(body) => {
                            start.join(Kind::Repeat(Repeat { body, ..repeat.clone() }).into())
                        }
                        None => after,
                    }
                })
            }
            Kind::Collection { items, .. } => self.search(items, search, before.clone()),
            Kind::AnyOf(_) => {
                let values = self.expand(of.clone());
                self.search(&values, search, before.clone())
            }
            Kind::Input(_) | Kind::External(..) if before.is_none() => {
                return search
                    .opaque
                    .map(|(class, span)| self.field_of_input(of, class, search.key, span));
            }
            _ => None,
        };
        match (found, before) {
            (Some(found), Some(before)) if found.identity() == before.identity() => Some(before),
            (found, before) => found.map(|found| found.within(of)).or(before),
        }
    }

    fn field_of_input(
        &mut self,
        of: &Value,
        class: Option<TypeRef>,
        key: &str,
        span: Span,
    ) -> Value {
        let language = self.world.program.language(span.file);
        let effect = || self.world.program.library().method(language, key);
        match class {
            Some(class) => self.field_of_class(of, class, key, span),
            None if language != Language::Template
                && let Some(part) = effect().and_then(|it| self.part_of_time(it, of, span)) =>
            {
                part
            }
            None => Value::input(Origin::Field(of.clone(), key.into()), span),
        }
    }

    pub(super) fn index(&mut self, of: &Value, key: &Lazy, place: Place, span: Span) -> Value {
        let key = self.force(key);
        if let Some(name) = key.constant() {
            return self.field(of, &name, place, span);
        }
        let picked = match key.kind() {
            Kind::Number(position) if *position >= 0.0 => self.nth(of, *position as usize, span),
            _ => None,
        };
        let picked = picked.unwrap_or_else(|| self.any_entry(of, span).value);
        // A store of many things is seldom asked for the one that would matter here.
        if of.holds().items
            && !matches!(key.kind(), Kind::Number(_))
            && matches!(picked.kind(), Kind::Choice { .. })
            && picked.is_opaque()
        {
            return Value::unread(span);
        }
        // What is looked up in something unseen changes with its key: `profiles[user_id]`.
        if of.is_opaque() && !matches!(key.kind(), Kind::Number(_)) && picked.declared.is_none() {
            return Value::choice(
                None,
                picked,
                self.unread_call(&"".into(), None, &Arguments::ready([key], span), span),
            );
        }
        picked
    }

    pub fn unpack(&mut self, of: &Value, position: usize, language: Language, span: Span) -> Value {
        // Go's calls and lookups give an error or a truth beside what is known of their result.
        let is_tuple =
            of.holds().items && !matches!(of.kind(), Kind::Collection { .. } | Kind::Repeat(_));
        if language == Language::Go && !is_tuple {
            let tuple = of.declared.as_ref().filter(|declared| declared.name == "tuple");
            let result = if position == 0 { of.clone() } else { Value::unread(span) };
            return self.declare(result, tuple.and_then(|tuple| tuple.arguments.get(position)));
        }
        self.nth_or_any(of, position, span)
    }

    /// The results of a Go function have nothing in common, so none stands for another.
    fn nth_or_any(&mut self, of: &Value, position: usize, span: Span) -> Value {
        let is_go = self.world.program.language(span.file) == Language::Go;
        self.nth(of, position, span).unwrap_or_else(|| {
            if is_go { Value::unread(span) } else { self.any_entry(of, span).value }
        })
    }

    /// The item at a position of a tuple, on each path.
    fn nth(&mut self, of: &Value, position: usize, span: Span) -> Option<Value> {
        let item = match of.kind() {
            Kind::Choice { guard, then, otherwise } => {
                let [then, otherwise] = [then, otherwise].map(|arm| match arm.is_empty() {
                    true => Value::nothing(),
                    false => self.nth_or_any(arm, position, span),
                });
                Value::choice(*guard, then, otherwise)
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
        let values: Vec<_> = held
            .iter()
            .take(super::collection::MAX_UNROLLED)
            .map(|lazy| self.force(lazy))
            .collect();
        let mut any = Value::any(values).unwrap_or_else(Value::nothing).within(mapping);
        any.declared.clone_from(&value.declared);
        any.instead_of(&value)
    }
}

/// The items of a list that has the same ones on every path.
pub(super) fn fixed_items(list: &Value) -> Option<Vec<Lazy>> {
    match list.kind() {
        Kind::Item { key: None, value } => Some(vec![value.clone()]),
        Kind::Join(left, right) => {
            let mut items = fixed_items(left)?;
            items.extend(fixed_items(right)?);
            Some(items)
        }
        _ => None,
    }
}
