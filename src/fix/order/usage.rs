//! What Python code does with a collection at one place.

use super::outline::{Site, updates_a_set};
use super::shape::Shape;
use super::sources::Sources;
use crate::form::{ExprKind, Operator};

/// They give the same for a set and for a list of its items, in any order.
const BLIND: &[&str] =
    &["len", "bool", "set", "frozenset", "sorted", "any", "all", "min", "max", "sum"];
const ITERATING: &[&str] = &["list", "tuple", "iter", "map", "filter"];
const NUMBERING: &[&str] = &["enumerate", "zip"];
const ITERATING_IMPORTS: &[&str] = &["itertools.chain", "itertools.islice"];
/// They neither read a set's order nor add to it.
const SET_METHODS: &[&str] = &[
    "union",
    "intersection",
    "difference",
    "issubset",
    "issuperset",
    "isdisjoint",
    "copy",
    "discard",
    "remove",
    "clear",
    "difference_update",
    "intersection_update",
];
/// The parameter types that a sorted list suits.
const TAKING_A_LIST: &[&str] = &["Iterable", "Collection", "Sequence", "list", "List"];
/// A collection is followed through this many functions that hand it on.
const MAX_HELPERS: usize = 4;

#[derive(Clone, Copy)]
pub enum Usage<'a> {
    /// It takes the items in turn, so a sorted list would do as well.
    Reads,
    /// The same, and it gives each item a number or a partner.
    Numbers,
    /// The order does not matter, and a sorted list would do as well.
    Tests,
    /// The order does not matter, and it has to stay a set.
    NeedsASet,
    /// It takes whichever item comes first, out of the set itself.
    Pops,
    Returned,
    Adds(Site<'a>),
    AddsAll(Site<'a>),
    /// Anything else.
    Escapes,
}

impl<'a> Site<'a> {
    /// With a `key`, the order decides between items that tie.
    fn is_blind(self) -> bool {
        let has_key = self
            .call()
            .is_some_and(|it| it.1.iter().any(|it| it.keyword.as_deref() == Some("key")));
        BLIND.contains(&self.built_in()) && !has_key
    }

    /// The built-in function that it calls, or nothing.
    pub fn built_in(self) -> &'a str {
        let is_plain = self.call().is_some_and(|(callee, _)| {
            // The form writes `{1, 2}` as a call of `set`.
            callee.expr.span == self.expr.span
                || callee.variable().is_none()
                    && self.receiver().is_none()
                    && callee.imported().is_none()
        });
        if is_plain { self.called() } else { "" }
    }
}

impl<'a> Sources<'a> {
    pub fn usage(&self, site: Site<'a>) -> Usage<'a> {
        self.usage_within(site, MAX_HELPERS)
    }

    fn usage_within(&self, site: Site<'a>, helpers: usize) -> Usage<'a> {
        let Some(parent) = site.parent() else { return Usage::Tests };
        let is_blind = |it: Site| it.passed_to().is_some_and(|it| it.is_blind());
        let reads = |into: Site| if is_blind(into) { Usage::Tests } else { Usage::Reads };
        if let Some(call) = site.method_call() {
            return match (call.called(), call.call().map(|it| it.1)) {
                ("add" | "append", Some([item])) => Usage::Adds(site.with(&item.value)),
                ("update" | "extend", Some([items])) => Usage::AddsAll(site.with(&items.value)),
                ("pop", _) => Usage::Pops,
                (name, _) if SET_METHODS.contains(&name) => Usage::NeedsASet,
                _ => Usage::Escapes,
            };
        }
        match &parent.expr.kind {
            _ if site.assigned().is_some() => Usage::NeedsASet,
            ExprKind::Call(..) if site.passed_to().is_some() => self.passed(site, parent, helpers),
            ExprKind::Loop(it) if it.over.as_ref().is_some_and(|it| site.is(it)) => reads(parent),
            ExprKind::Spread(_) if !site.before().ends_with("**") => match parent.parent() {
                Some(list) if matches!(list.expr.kind, ExprKind::List(_)) => reads(list),
                _ => Usage::Reads,
            },
            ExprKind::Not(_) => Usage::Tests,
            ExprKind::Branch { condition, .. } if site.is(condition) => Usage::Tests,
            ExprKind::Binary(Operator::In, _, right) if site.is(right) => Usage::Tests,
            // Only `lines += tags` takes a set on the right of a plus.
            ExprKind::Binary(Operator::Add, _, right) if site.is(right) => Usage::Reads,
            ExprKind::Binary(Operator::And | Operator::Or, ..) => {
                match self.usage_within(parent, helpers) {
                    Usage::Tests => Usage::Tests,
                    _ => Usage::Escapes,
                }
            }
            ExprKind::Binary(Operator::Add, ..) => Usage::Escapes,
            ExprKind::Binary(operator, _, right) => {
                let updates = parent.parent().is_some_and(|it| updates_a_set(it.expr));
                match updates && *operator != Operator::Subtract && !site.is(right) {
                    true => Usage::AddsAll(site.with(right)),
                    false => Usage::NeedsASet,
                }
            }
            ExprKind::Concat(_) => Usage::NeedsASet,
            ExprKind::Return(_) => Usage::Returned,
            _ => Usage::Escapes,
        }
    }

    fn passed(&self, site: Site<'a>, call: Site<'a>, helpers: usize) -> Usage<'a> {
        let imported = call.call().and_then(|it| it.0.imported()).unwrap_or_default();
        let is_indexed =
            call.parent().is_some_and(|it| matches!(it.expr.kind, ExprKind::Index(..)));
        let is_method =
            |names: &[&str]| call.receiver().is_some() && names.contains(&call.called());
        match call.built_in() {
            _ if call.is_blind() => Usage::Tests,
            name if BLIND.contains(&name) => Usage::Reads,
            name if NUMBERING.contains(&name) => Usage::Numbers,
            name if ITERATING.contains(&name) && is_indexed => Usage::Numbers,
            name if ITERATING.contains(&name) => match self.usage_within(call, helpers) {
                usage @ (Usage::Tests | Usage::Numbers) => usage,
                _ => Usage::Reads,
            },
            _ if ITERATING_IMPORTS.contains(&imported.as_str()) || self.joins_text(site) => {
                Usage::Reads
            }
            _ if self.callee(call).is_some() => {
                self.in_helper(site, helpers).unwrap_or(Usage::Escapes)
            }
            _ if is_method(&["extend"]) => Usage::Reads,
            _ if is_method(SET_METHODS) || is_method(&["update"]) => Usage::NeedsASet,
            _ => Usage::Escapes,
        }
    }

    /// Whether it is the argument of `str.join`, which proves that its items are text.
    pub fn joins_text(&self, site: Site<'a>) -> bool {
        let call = site.passed_to().filter(|it| it.called() == "join");
        call.and_then(Site::receiver).is_some_and(|it| self.shape(it) == Shape::Text)
    }

    /// What a function of the project does with this argument, if a list would serve it as well.
    fn in_helper(&self, given: Site<'a>, helpers: usize) -> Option<Usage<'a>> {
        let (callee, position) = self.parameter(given)?;
        let parameter = &callee.function.parameters[position];
        let variable = callee.file.parameter(callee.function, &parameter.name)?;
        let suits =
            parameter.declared.as_ref().is_none_or(|it| TAKING_A_LIST.contains(&it.name.as_str()));
        let left = helpers.checked_sub(1).filter(|_| suits && variable.bindings.len() == 1)?;
        let mut uses = variable.uses.iter().map(|it| self.usage_within(callee.file.site(it), left));
        uses.try_fold(Usage::Tests, |all, usage| match (all, usage) {
            (_, Usage::Tests) | (Usage::Numbers, Usage::Reads) => Some(all),
            (_, Usage::Reads | Usage::Numbers) => Some(usage),
            _ => None,
        })
    }
}
