//! Why the items of a collection may come in another order each time.

use rustc_hash::FxHashMap;

use super::Evaluator;
use super::collection::Traversal;
use super::trail::{StepKind, Trail};
use super::value::{Guard, Kind, Making, Order, Place, Provenance, Repeat, Value};
use crate::base::{FileId, Span};
use crate::form::Language;
use crate::knowledge::Effect;
use crate::model::{Disorder, DisorderCause, Evidence};
use crate::semantic::FunctionRef;

/// By each value's identity. The value is kept, so that its identity is not used again.
pub(super) type KnownOrders = FxHashMap<usize, (Value, Vec<Order>)>;

/// Where a collection is read, until a loop or a caller says.
const UNREAD: Span = Span { file: FileId(u32::MAX), start: 0, end: 0 };

impl Evaluator<'_> {
    pub(super) fn unordered(&mut self, items: Value, cause: DisorderCause, born: Span) -> Value {
        let evidence = match cause {
            DisorderCause::RemoteListing | DisorderCause::Query | DisorderCause::Completion => {
                Evidence::Name
            }
            _ => Evidence::Flow,
        };
        let disorder = Disorder { cause, born, read: born, evidence };
        let order = Order { disorder, trail: Trail::default() };
        let mut collection =
            Value::from(Kind::Collection { order: Some(order), items: items.clone() });
        collection.declared.clone_from(&items.declared);
        collection.instead_of(&items)
    }

    /// The same items in an order that does not depend on the one that they had.
    pub(super) fn sorted(&mut self, items: &Value, walk: Place) -> Value {
        let span = self.term(walk).span;
        let entry = self.any_entry(items, span);
        let body = Value::item(entry.item(self.program.language(span.file)));
        Value::from(Repeat {
            walk,
            passes: Vec::new(),
            over: items.clone(),
            orders: Vec::new(),
            body,
            span,
        })
    }

    /// After `if len(keys) > 1 { sort(keys) }`, the list that is left alone has no order to lose.
    pub(super) fn is_short(
        &self,
        list: &Value,
        at: Place,
        test: Option<Guard>,
        sorted: &Value,
    ) -> bool {
        let tests_it =
            |it: Guard| self.frame(at.frame).summary.depends(it.condition.term, |it| it == at.term);
        list.holds().orders
            && !sorted.holds().orders
            && matches!(sorted.kind(), Kind::Repeat(it) if it.over.identity() == list.identity())
            && test.is_some_and(tests_it)
    }

    /// What a function leaves behind for later calls, in the order in which its runs get to the write.
    pub(super) fn left_by(
        &mut self,
        value: Value,
        writer: FunctionRef,
        name: &str,
        write: Span,
    ) -> Value {
        if !value.holds().items || !self.program.summary(writer).adds_to(name) {
            return value.step(StepKind::Stored, "", write);
        }
        let value = match self.program.race_to(writer, write) {
            Some(start) => self.unordered(value, DisorderCause::Completion, start),
            None => value,
        };
        value.step(StepKind::Added, "", write)
    }

    /// A field or variable that one of its writers fills and another sorts is mostly read after both.
    pub(super) fn sorted_by_any(
        &mut self,
        items: Value,
        writers: &[FunctionRef],
        name: &str,
    ) -> Value {
        let program = self.program;
        let sort = writers.iter().filter(|_| items.holds().orders).find_map(|&writer| {
            let (summary, language) = (program.summary(writer), program.language(writer.file));
            let sorts = |it| matches!(it, Effect::Sort | Effect::SortInPlace);
            let found = summary.calls().find(|(_, call)| {
                program.library().may_have(language, &call.name, sorts)
                    && summary.works_on(call, name)
            });
            Some((writer, found?.0))
        });
        let Some((writer, call)) = sort else { return items };
        let call = self.open_frame(writer).at(call);
        self.sorted(&items, call)
    }

    /// After `results[index] = result` it is no matter which task finished first. Only the maps of
    /// Python and JavaScript remember that.
    pub(super) fn put_in_place(&mut self, added: Value, walk: Traversal) -> Value {
        let language = self.program.language(walk.span.file);
        let is_raced = |it: &Order| it.disorder.cause == DisorderCause::Completion;
        let is_placed = matches!(language, Language::Go | Language::Rust)
            && added.is_mapping()
            && self.orders_of(&added, walk.read).iter().any(is_raced);
        if is_placed { self.sorted(&added, walk.at) } else { added }
    }

    /// Each reason why a collection's order may differ between runs.
    pub fn orders_of(&mut self, collection: &Value, read: Span) -> Vec<Order> {
        let mut orders = self.orders_in(collection);
        for order in orders.iter_mut().filter(|it| it.disorder.read == UNREAD) {
            order.disorder.read = read;
        }
        one_for_each_read(orders)
    }

    fn orders_in(&mut self, collection: &Value) -> Vec<Order> {
        if !collection.holds().orders {
            return Vec::new();
        }
        let known = self.orders.get(&collection.identity()).map(|it| it.1.clone());
        let mut orders = known.unwrap_or_else(|| {
            // A call that cannot be read may be given its own result, as in a loop.
            self.orders.insert(collection.identity(), (collection.clone(), Vec::new()));
            let orders = one_for_each_read(self.own_orders(collection));
            self.orders.insert(collection.identity(), (collection.clone(), orders.clone()));
            orders
        });
        orders.iter_mut().for_each(|order| order.trail = order.trail.within(&collection.trail));
        orders
    }

    fn own_orders(&mut self, collection: &Value) -> Vec<Order> {
        match collection.kind() {
            _ if !self.spend() => Vec::new(),
            Kind::Collection { order: Some(order), .. } => {
                let disorder = Disorder { read: UNREAD, ..order.disorder.clone() };
                vec![Order { disorder, trail: order.trail.clone() }]
            }
            // Setting the same keys in any order gives the same record.
            Kind::Repeat(repeat) if repeat.body.holds().records && !repeat.body.holds().items => {
                Vec::new()
            }
            Kind::Repeat(repeat) => [repeat.orders.clone(), self.orders_in(&repeat.body)].concat(),
            Kind::Join(first, second) | Kind::Choice { then: first, otherwise: second, .. } => {
                [self.orders_in(first), self.orders_in(second)].concat()
            }
            Kind::View { of, .. } => self.orders_in(of),
            Kind::Input(input) => self.orders_through(&input.origin),
            _ => Vec::new(),
        }
    }

    /// A call that cannot be read may keep the order of a list that it was given.
    fn orders_through(&mut self, origin: &Provenance) -> Vec<Order> {
        let mut orders = Vec::new();
        match origin {
            Provenance::Coarsened { time: of, .. } => return self.orders_in(of),
            Provenance::Field(of, _) if matches!(of.first_piece().kind(), Kind::Input(_)) => {
                orders = self.orders_in(of)
            }
            Provenance::Made { from, how: Making::Unread, by } if !by.is_empty() => {
                for input in from {
                    let input = self.force(input);
                    // A bare set or map is more often there to be looked up in.
                    if input.holds().items && !matches!(input.kind(), Kind::Collection { .. }) {
                        orders.extend(self.orders_in(&input));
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
}

fn one_for_each_read(mut orders: Vec<Order>) -> Vec<Order> {
    orders.sort_by_key(|order| order.disorder.read);
    orders.dedup_by_key(|order| order.disorder.read);
    orders
}
