//! Loops over collections, and the order in which they give their items.

use super::{Frame, Resolver, Round};
use crate::base::Span;
use crate::eval::judge::Judge;
use crate::eval::summary::{TermId, TermKind};
use crate::eval::trail::Trail;
use crate::eval::value::{Input, Kind, Lazy, Making, Met, Order, Origin, Place, Repeat, Value};
use crate::form::Language;
use crate::model::{Disorder, DisorderCause, Evidence};

/// A list with more pieces than this is read as a loop over any one of them.
pub(super) const MAX_UNROLLED: usize = 48;
const MAX_ORDERS: usize = 8;

#[derive(Clone)]
pub struct Entry {
    /// Absent for an item of a list.
    pub key: Option<Value>,
    pub value: Value,
}

impl Entry {
    /// What a plain loop takes: Python alone walks a mapping's keys.
    pub fn item(self, language: Language) -> Value {
        match self.key {
            Some(key) if matches!(language, Language::Python | Language::Template) => key,
            _ => self.value,
        }
    }

    pub fn key_or_position(self, span: Span) -> Value {
        self.key.unwrap_or_else(|| {
            Value::made("", vec![Lazy::Ready(self.value)], Making::Measured, span)
        })
    }
}

/// Where a collection is walked.
#[derive(Clone, Copy)]
pub(super) struct Walk {
    /// The collection's expression.
    pub read: Span,
    /// The whole loop.
    pub span: Span,
}

type Visit<'v, 'w> = dyn FnMut(&mut Resolver<'w>, Entry) -> Value + 'v;

impl<'w> Resolver<'w> {
    pub(super) fn unordered(&mut self, items: Value, cause: DisorderCause, born: Span) -> Value {
        let evidence = match cause {
            DisorderCause::RemoteListing | DisorderCause::Query | DisorderCause::Completion => {
                Evidence::Name
            }
            _ => Evidence::Flow,
        };
        let disorder = Disorder { cause, born, read: born, sortable: false, evidence };
        let order = Order { disorder, trail: Trail::default() };
        let mut collection =
            Value::from(Kind::Collection { order: Some(order), items: items.clone() });
        collection.declared.clone_from(&items.declared);
        collection.instead_of(&items)
    }

    /// The same items in an order that does not depend on the one that they had.
    pub(super) fn sorted(&mut self, items: &Value, span: Span) -> Value {
        let entry = self.any_entry(items, span);
        let body = Value::item(entry.item(self.world.program.language(span.file)));
        Kind::Repeat(Repeat { over: items.clone(), orders: Vec::new(), body, span }).into()
    }

    /// Each reason why a collection's order may differ between runs.
    pub fn orders_of(&mut self, collection: &Value, read: Span) -> Vec<Order> {
        self.orders_in(collection, read, &mut Met::default())
    }

    fn orders_in(&mut self, collection: &Value, read: Span, met: &mut Met) -> Vec<Order> {
        if collection.is_met_again(met) || !self.spend() {
            return Vec::new();
        }
        let mut orders = match collection.kind() {
            Kind::Collection { order: Some(order), items } => {
                let sortable = self.is_sortable(collection, items, order.disorder.cause);
                let disorder = Disorder { read, sortable, ..order.disorder.clone() };
                vec![Order { disorder, trail: order.trail.clone() }]
            }
            // Setting the same keys in any order gives the same record.
            Kind::Repeat(repeat) if repeat.body.holds().records && !repeat.body.holds().items => {
                Vec::new()
            }
            Kind::Repeat(repeat) => {
                [repeat.orders.clone(), self.orders_in(&repeat.body, read, met)].concat()
            }
            Kind::Join(first, second) | Kind::Choice { then: first, otherwise: second, .. } => {
                [self.orders_in(first, read, met), self.orders_in(second, read, met)].concat()
            }
            Kind::Input(input) => self.orders_through(&input.origin, read),
            _ => Vec::new(),
        };
        orders.sort_by_key(|order| order.disorder.read);
        orders.dedup_by_key(|order| order.disorder.read);
        orders.truncate(MAX_ORDERS);
        orders.iter_mut().for_each(|order| order.trail = order.trail.within(&collection.trail));
        orders
    }

    /// A call that cannot be read may keep the order of a list that it was given.
    fn orders_through(&mut self, origin: &Origin, read: Span) -> Vec<Order> {
        let mut orders = Vec::new();
        match origin {
            Origin::Coarsened(of, _) => return self.orders_of(of, read),
            Origin::Field(of, _) if matches!(of.first_piece().kind(), Kind::Input(_)) => {
                orders = self.orders_of(of, read)
            }
            Origin::Made { from, how: Making::Unread, by } if !by.is_empty() => {
                for input in from {
                    let input = self.force(input);
                    // A bare set or map is more often there to be looked up in.
                    if input.holds().items && !matches!(input.kind(), Kind::Collection { .. }) {
                        orders.extend(self.orders_of(&input, read));
                    }
                }
            }
            _ => {}
        }
        orders
            .iter_mut()
            .for_each(|it| it.disorder.evidence = it.disorder.evidence.min(Evidence::Name));
        orders
    }

    fn is_sortable(&mut self, collection: &Value, items: &Value, cause: DisorderCause) -> bool {
        const ORDERED: &[&str] = &[
            "str", "string", "String", "int", "i32", "i64", "u32", "u64", "usize", "Path",
            "PathBuf",
        ];
        if let Some(key) =
            collection.declared.as_ref().and_then(|declared| declared.arguments.first())
        {
            return ORDERED.contains(&key.name.as_str());
        }
        let mut held = Vec::new();
        items.pieces().for_each(|piece| held.push(piece.clone()));
        let mut is_text = |piece: &Value| match piece.kind() {
            Kind::Item { key: None, value } => {
                let value = self.force(value);
                value.holds().text
                    || value.declared.is_some_and(|it| ORDERED.contains(&it.name.as_str()))
            }
            _ => false,
        };
        cause == DisorderCause::DirectoryListing || held.iter().all(&mut is_text)
    }

    /// Any one of a collection's entries.
    pub fn any_entry(&mut self, of: &Value, span: Span) -> Entry {
        // The fields of an object are no entries.
        let is_object = of.holds().records && self.class_of(of).is_some();
        let mut entry = if is_object {
            Entry { key: None, value: Value::input(Origin::ItemOf(of.clone()), span) }
        } else if of.holds().records {
            let key = Value::input(Origin::Fixed("a key".into()), span);
            Entry { key: Some(key), value: Kind::AnyOf(of.clone()).into() }
        } else if of.holds().items {
            self.any_listed_entry(of, span)
        } else if of.holds().text {
            Entry { key: None, value: of.clone() }
        } else {
            Entry { key: None, value: Value::input(Origin::ItemOf(of.clone()), span) }
        };
        let declared = of.declared.as_ref().filter(|declared| declared.name != "tuple");
        let is_python_mapping = |it: &&std::rc::Rc<crate::form::Type>| {
            it.arguments.len() == 2 && self.world.program.language(span.file) == Language::Python
        };
        if declared.filter(is_python_mapping).is_some() && entry.key.is_none() {
            entry.key = Some(entry.value.clone());
        }
        entry.value =
            self.declare(entry.value, declared.and_then(|declared| declared.arguments.last()));
        entry
    }

    fn any_listed_entry(&mut self, of: &Value, span: Span) -> Entry {
        let mut pieces = Vec::new();
        of.pieces().for_each(|piece| pieces.extend((!piece.is_empty()).then(|| piece.clone())));
        let (mut keys, mut values) = (Vec::new(), Vec::new());
        for piece in pieces.iter().take(MAX_UNROLLED) {
            values.push(match piece.kind() {
                Kind::Item { key, value } => {
                    keys.extend(key.clone());
                    self.force(value)
                }
                _ => Value::input(Origin::ItemOf(piece.clone()), span),
            });
        }
        Entry {
            key: Value::any(keys),
            value: Value::any(values).unwrap_or_else(Value::nothing).within(of),
        }
    }

    /// What `visit` makes of each entry, end to end, keeping the collection's branches and loops.
    pub(super) fn map_entries(
        &mut self,
        over: &Value,
        walk: Walk,
        visit: &mut Visit<'_, 'w>,
    ) -> Value {
        // Code that walks the turns picks them by role, in ways that a summary does not keep.
        if let Some(name) = over.name().filter(|name| self.is_list_of_turns(name, walk.read)) {
            return self.repeat(&Kind::History(name.clone(), walk.read).into(), walk, visit);
        }
        // What a search finds is new with each request, however the search works inside.
        if over.holds().items
            && self.world.program.language(walk.read.file) != Language::Template
            && Judge::as_retrieved(self, over).is_some()
        {
            let found = Value::unread(walk.read).instead_of(over);
            return self.repeat(&found, walk, visit);
        }
        if let Some(aliased) = self.unaliased(over) {
            return self.map_entries(&aliased, walk, visit);
        }
        let within = |piece: &Value| piece.clone().within(over);
        let is_unrolled = over.holds().items
            && !over.holds().records
            && over.size() as usize <= 3 * MAX_UNROLLED
            && self.budget.may_follow();
        match over.kind() {
            _ if over.is_empty() => Value::nothing(),
            Kind::Join(left, right) if is_unrolled => self
                .map_entries(&within(left), walk, visit)
                .join(self.map_entries(&within(right), walk, visit)),
            Kind::Choice { guard, then, otherwise } if is_unrolled => Value::choice(
                *guard,
                self.map_entries(&within(then), walk, visit),
                self.map_entries(&within(otherwise), walk, visit),
            ),
            Kind::Item { key, value } => {
                let entry = Entry { key: key.clone(), value: self.force(value).within(over) };
                visit(self, entry)
            }
            Kind::Repeat(repeat) if is_unrolled => {
                let body = self.map_entries(&within(&repeat.body), walk, visit);
                let mut repeat = Repeat { body, span: walk.span, ..repeat.clone() };
                repeat
                    .orders
                    .iter_mut()
                    .for_each(|order| order.trail = order.trail.within(&over.trail));
                Kind::Repeat(repeat).into()
            }
            _ => self.repeat(over, walk, visit),
        }
    }

    fn is_list_of_turns(&self, name: &str, read: Span) -> bool {
        self.world.program.language(read.file) != Language::Template
            && self.world.is_history(name)
            && !self.world.sinks().is_system_prompt(name)
    }

    fn repeat(&mut self, over: &Value, walk: Walk, visit: &mut Visit<'_, 'w>) -> Value {
        let entry = self.any_entry(over, walk.read);
        let body = visit(self, entry);
        let orders = self.orders_of(over, walk.read);
        Kind::Repeat(Repeat { over: over.clone(), orders, body, span: walk.span }).into()
    }

    /// The entry of the round being read, or any entry when a loop's variable is read after it.
    pub(super) fn current(&mut self, current: Place) -> Entry {
        let current = self.home(current);
        let frame = self.frame(current.frame);
        match (&frame.round, frame.summary.term(current.term)) {
            (Some(round), _) if round.current == current.term => round.entry.clone(),
            (_, term) => {
                let over = self.walked(current);
                match over.kind() {
                    Kind::Input(Input { origin: Origin::Range, .. }) => {
                        Entry { key: None, value: Value::input(Origin::Counter, term.span) }
                    }
                    _ => self.any_entry(&over, term.span),
                }
            }
        }
    }

    /// A counter is a position where the loop builds one text, and else differs with each prompt.
    pub(super) fn counted(&mut self, current: Place, span: Span) -> Value {
        let current = self.home(current);
        let is_in_round =
            self.frame(current.frame).round.as_ref().is_some_and(|it| it.current == current.term);
        Value::input(if is_in_round { Origin::Range } else { Origin::Counter }, span)
    }

    fn walked(&mut self, current: Place) -> Value {
        let frame = self.frame(current.frame);
        let term = frame.summary.term(current.term);
        let TermKind::Current { over } = term.kind else { return Value::nothing() };
        let over = self.at(current.beside(over));
        self.iterated(over, current, term.span)
    }

    /// Go's iterators are functions, and walking one calls it.
    pub(super) fn iterated(&mut self, over: Value, place: Place, span: Span) -> Value {
        match over.kind() {
            Kind::Function { .. } => {
                self.invoke(over, &super::Arguments::default(), place.frame, span)
            }
            _ => self.expand(over),
        }
    }

    pub(super) fn looped(
        &mut self,
        current: Place,
        before: TermId,
        after: TermId,
        span: Span,
    ) -> Value {
        let outer = self.frame(current.frame);
        let start = self.at(current.beside(before));
        if matches!(start.kind(), Kind::Number(_) | Kind::Bool(_)) {
            return Value::made("", Vec::new(), Making::Measured, span);
        }
        let over = self.walked(current);
        let walk = Walk { read: outer.summary.term(current.term).span, span };
        let mut only_adds = true;
        let mut round = |resolver: &mut Self, entry| {
            let round = Round { outer: current.frame, current: current.term, entry };
            let frame = resolver.add_frame(Frame { round: Some(round), ..(*outer).clone() });
            let added = resolver.at(Place { frame, term: after }).addition_to(&start);
            // A variable that starts as null is more likely replaced than added to.
            let is_addition = |added: &Value| {
                before == TermId::NOTHING
                    || !matches!(start.kind(), Kind::Nothing)
                    || added.holds().items
                    || added.is_empty()
            };
            added.filter(is_addition).unwrap_or_else(|| {
                only_adds = false;
                Value::nothing()
            })
        };
        // Rounds that each rewrite a field cannot be laid end to end.
        let added = match start.holds().records
            || outer.language == Language::Template && over.is_empty()
        {
            true => self.repeat(&over, walk, &mut round),
            false => self.map_entries(&over, walk, &mut round),
        };
        if only_adds { start.join(added) } else { self.at(current.beside(after)) }
    }
}
