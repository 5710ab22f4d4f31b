//! Values written out as JSON.

use super::Site;
use crate::eval::resolve::Resolver;
use crate::eval::resolve::collection::Walk;
use crate::eval::value::{Input, Kind, Origin, Value};
use crate::prompt::{DisorderCause, Evidence};

impl Resolver<'_> {
    /// A mapping from outside may come with its keys in another order each time.
    pub(super) fn json(&mut self, subject: Value, sorts_keys: bool, site: &Site) -> Value {
        let mut source = &subject;
        while let Kind::Input(Input { origin: Origin::Field(of, _) | Origin::ItemOf(of), .. }) =
            source.kind()
        {
            source = of;
        }
        let born = match source.kind() {
            Kind::Input(Input { origin: Origin::OutsideMapping, span }) if !sorts_keys => *span,
            _ => {
                let is_sorted_map = |piece: &Value| matches!(piece.kind(), Kind::Collection { order: Some(it), .. } if it.disorder.cause == DisorderCause::HashMap);
                let printed = self.entry_values(&subject);
                return match subject.kind() {
                    _ if sorts_keys && is_sorted_map(&subject) => self.sorted(&printed, site.span),
                    Kind::Collection { .. } => {
                        self.joined(&printed, Walk { read: site.read, span: site.span })
                    }
                    _ => printed,
                };
            }
        };
        let items = self.unordered(subject, DisorderCause::JsonKeys, born);
        let mut text = self.joined(&items, Walk { read: site.span, span: site.span });
        if let Kind::Repeat(repeat) = text.kind() {
            let mut repeat = repeat.clone();
            repeat.orders.iter_mut().for_each(|order| {
                (order.disorder.evidence, order.disorder.sortable) = (Evidence::Name, true)
            });
            text = Kind::Repeat(repeat).into();
        }
        text
    }

    /// A record as text: its values, end to end.
    fn entry_values(&mut self, subject: &Value) -> Value {
        let mut print = |piece: &Value| match piece.kind() {
            Kind::Record(entries) => {
                Some(entries.iter().fold(Value::nothing(), |all, (key, value)| {
                    let value = self.force(value);
                    let span = value.trail.steps().next().map(|step| step.span);
                    all.join(span.map_or_else(
                        || value.clone(),
                        |span| value.clone().step(crate::eval::trail::StepKind::Read, key, span),
                    ))
                }))
            }
            _ => None,
        };
        subject.map_pieces(&mut print).unwrap_or_else(|| subject.clone())
    }
}
