//! Why the items of a collection may come in another order each time.

use super::Evaluator;
use super::trail::Trail;
use super::value::{Kind, Making, Met, Order, Place, Provenance, Repeat, Value};
use crate::base::Span;
use crate::model::{Disorder, DisorderCause, Evidence};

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
        Kind::Repeat(Repeat {
            walk,
            passes: Vec::new(),
            over: items.clone(),
            orders: Vec::new(),
            body,
            span,
        })
        .into()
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
            Kind::Collection { order: Some(order), .. } => {
                let disorder = Disorder { read, ..order.disorder.clone() };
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
            Kind::View { of, .. } => self.orders_in(of, read, met),
            Kind::Input(input) => self.orders_through(&input.origin, read),
            _ => Vec::new(),
        };
        orders.sort_by_key(|order| order.disorder.read);
        orders.dedup_by_key(|order| order.disorder.read);
        orders.iter_mut().for_each(|order| order.trail = order.trail.within(&collection.trail));
        orders
    }

    /// A call that cannot be read may keep the order of a list that it was given.
    fn orders_through(&mut self, origin: &Provenance, read: Span) -> Vec<Order> {
        let mut orders = Vec::new();
        match origin {
            Provenance::Coarsened { time: of, .. } => return self.orders_of(of, read),
            Provenance::Field(of, _) if matches!(of.first_piece().kind(), Kind::Input(_)) => {
                orders = self.orders_of(of, read)
            }
            Provenance::Made { from, how: Making::Unread, by } if !by.is_empty() => {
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
}
