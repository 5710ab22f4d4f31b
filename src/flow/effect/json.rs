//! Values written out as JSON.

use rustc_hash::FxHashSet;

use super::Site;
use crate::flow::Evaluator;
use crate::flow::collection::Traversal;
use crate::flow::trail::StepKind;
use crate::flow::value::{Input, Kind, Provenance, Value};
use crate::knowledge::TypeEffect;
use crate::model::{DisorderCause, Evidence};

impl Evaluator<'_> {
    /// A mapping from outside may come with its keys in another order each time.
    pub(super) fn json(&mut self, subject: Value, sorts_keys: bool, site: &Site) -> Value {
        let subject = self.unaliased(&subject).unwrap_or(subject);
        let mut source = &subject;
        while let Kind::Input(Input {
            origin: Provenance::Field(of, _) | Provenance::ItemOf(of),
            ..
        }) = source.kind()
        {
            source = of;
        }
        let born = match source.kind() {
            Kind::Input(Input { origin: Provenance::OutsideMapping, span, .. }) if !sorts_keys => {
                *span
            }
            _ => {
                let is_sorted_map = |piece: &Value| matches!(piece.kind(), Kind::Collection { order: Some(it), .. } if it.disorder.cause == DisorderCause::HashMap);
                let maps = (!sorts_keys).then(|| self.unordered_fields(&subject, site));
                let printed = maps.into_iter().fold(self.entry_values(&subject), Value::join);
                return match subject.kind() {
                    _ if sorts_keys && (is_sorted_map(&subject) || subject.is_mapping()) => {
                        let entry = self.any_entry(&printed, site.span);
                        let entry = entry.key.unwrap_or_else(Value::nothing).join(entry.value);
                        self.sorted(&Value::item(entry), site.place)
                    }
                    Kind::Collection { .. } => self.joined(
                        &printed,
                        Traversal { at: site.place, read: site.read, span: site.span },
                    ),
                    _ => printed,
                };
            }
        };
        let items = self.unordered(subject, DisorderCause::JsonKeys, born);
        let mut text =
            self.joined(&items, Traversal { at: site.place, read: site.span, span: site.span });
        if let Kind::Repeat(repeat) = text.kind() {
            let mut repeat = repeat.clone();
            repeat.orders.iter_mut().for_each(|order| order.disorder.evidence = Evidence::Name);
            text = Kind::Repeat(repeat).into();
        }
        text
    }

    /// The hash maps and sets that an object from elsewhere is declared to hold, as text.
    fn unordered_fields(&mut self, object: &Value, site: &Site) -> Value {
        let program = self.program;
        let class = self.class_of(object).filter(|_| object.is_opaque());
        let fields = class.into_iter().flat_map(|it| &program.definition(it).fields);
        let mut text = Value::nothing();
        for field in fields {
            let effect = field.declared.as_ref().and_then(|it| self.type_effect(it));
            if matches!(effect, Some(TypeEffect::Set | TypeEffect::HashMap)) {
                let map = self.field(object, &field.name, site.place, site.span);
                let walk = Traversal { at: site.place, read: site.read, span: site.span };
                text = text.join(self.joined(&map, walk));
            }
        }
        text
    }

    /// A record as text: the last value under each key, end to end.
    fn entry_values(&mut self, subject: &Value) -> Value {
        let mut printed = FxHashSet::default();
        let mut print = |piece: &Value| {
            let Kind::Record(entries) = piece.kind() else { return None };
            let keys =
                entries.iter().map(|(key, _)| key).filter(|&key| printed.insert(key.clone()));
            let values = keys.filter_map(|key| {
                let value = self.written_field(subject, key)?;
                let span = value.trail.steps().next().map(|step| step.span);
                Some(
                    span.into_iter()
                        .fold(value, |value, span| value.step(StepKind::Read, key, span)),
                )
            });
            Some(values.fold(Value::nothing(), Value::join))
        };
        subject.map_pieces(&mut print).unwrap_or_else(|| subject.clone())
    }
}

impl Value {
    /// Whether all that it holds has a key, as after `{key: 1 for key in keys}`.
    pub(in crate::flow) fn is_mapping(&self) -> bool {
        self.holds().items
            && !self.pieces().any(|it| matches!(it.kind(), Kind::Item { key: None, .. }))
    }
}
