//! Library calls that make, walk, order and join collections.

use super::Site;
use crate::eval::library::{Effect, last_segment};

use crate::eval::resolve::collection::Walk;
use crate::eval::resolve::{Arguments, Entry, Resolver};
use crate::eval::value::{Input, Kind, Making, Origin, Value};
use crate::form::Language;
use crate::model::DisorderCause;

impl Resolver<'_> {
    pub(super) fn on_collection(
        &mut self,
        effect: Effect,
        subject: &Value,
        site: &Site,
    ) -> Option<Value> {
        let (arguments, span) = (&site.arguments, site.span);
        let walk = Walk { read: site.read, span };
        let pair =
            |first: Value, second: Value| Value::item(Value::item(first).join(Value::item(second)));
        let first = arguments.all().next();
        let is_unordered_query = effect == Effect::Query && self.is_unordered_query(subject);
        let mut unordered = |cause| {
            let items = Value::made(site.name.clone(), Vec::new(), Making::Unread, span);
            Some(self.unordered(items, cause, span))
        };
        Some(match effect {
            Effect::Listing => return unordered(DisorderCause::DirectoryListing),
            Effect::RemoteListing if is_remote(subject) => {
                return unordered(DisorderCause::RemoteListing);
            }
            Effect::Query if is_unordered_query => return unordered(DisorderCause::Query),
            Effect::Completion => self.unordered(subject.clone(), DisorderCause::Completion, span),
            Effect::Set => self.unordered(subject.clone(), DisorderCause::Set, span),
            Effect::HashMap => self.unordered(subject.clone(), DisorderCause::HashMap, span),
            Effect::Shuffle => self.unordered(subject.clone(), DisorderCause::Shuffle, span),
            Effect::Sorted => match subject.kind() {
                Kind::Collection { items, .. } => {
                    Kind::Collection { order: None, items: items.clone() }.into()
                }
                _ => Kind::Collection { order: None, items: subject.clone() }.into(),
            },
            Effect::Sort | Effect::SortInPlace => {
                let items = self.iterated(subject.clone(), site.place, span);
                self.sorted(&items, span)
            }
            Effect::Keys => self.map_entries(subject, walk, &mut |_, entry| {
                Value::item(entry.key.unwrap_or(entry.value))
            }),
            Effect::Values => {
                self.map_entries(subject, walk, &mut |_, entry| Value::item(entry.value))
            }
            Effect::Items => self.map_entries(subject, walk, &mut |_, Entry { key, value }| {
                pair(key.unwrap_or_else(|| value.clone()), value)
            }),
            Effect::Enumerate => self.map_entries(subject, walk, &mut |_, entry| {
                pair(
                    Value::input(Origin::Fixed("a position".into()), span),
                    entry.item(site.language),
                )
            }),
            Effect::Map | Effect::FlatMap => {
                let function = self.force(&first?);
                self.map(subject, &function, effect == Effect::FlatMap, site)
            }
            Effect::Pick if subject.holds().text => subject.clone(),
            Effect::Pick if let Some(position) = first.as_ref().filter(|_| site.name == "at") => {
                self.index(subject, position, site.place, span)
            }
            Effect::Pick if matches!(site.name.as_str(), "shift" | "first" | "next") => {
                self.unpack(subject, 0, site.language, span)
            }
            Effect::Pick => self.any_entry(subject, span).value,
            Effect::Get | Effect::Take if first.is_none() => self.any_entry(subject, span).value,
            Effect::Get | Effect::Take => {
                let found = self.index(subject, &first?, site.place, span);
                arguments
                    .positional
                    .get(1)
                    .map_or_else(|| found.clone(), |(default, _)| self.or(found.clone(), default))
            }
            Effect::Concat => arguments.all().fold(subject.clone(), |all, more| {
                let more = self.force(&more);
                all.join(self.iterated(more, site.place, span))
            }),
            Effect::Reduce if !subject.is_opaque() => {
                let seed = arguments
                    .positional
                    .get(1)
                    .map_or_else(Value::nothing, |(seed, _)| self.force(seed));
                if !seed.holds().text && !matches!(seed.kind(), Kind::Text(_)) {
                    return None;
                }
                seed.join(self.joined(subject, walk))
            }
            Effect::ConcatItems => subject.clone().join(self.list_of(arguments, 0)),
            Effect::Merge => {
                let merged = arguments
                    .positional
                    .iter()
                    .fold(subject.clone(), |all, (more, _)| all.join(self.force(more)));
                merged.join(self.record_of(arguments, |_| false))
            }
            Effect::Join
                if subject.is_empty()
                    || subject.holds().text
                        && site.language == Language::Template
                        && first.is_some()
                        && !subject.holds().items =>
            {
                let items = self.force(&first?);
                self.joined(&items, walk)
            }
            Effect::Join => self.joined(subject, walk),
            Effect::JoinOnto => {
                let items = self.force(&first?);
                self.joined(&items, Walk { read: arguments.positional.first()?.1, span })
            }
            _ => return None,
        })
    }

    /// Whether a chain of calls selects rows, in SQL or through a builder, and never orders them.
    fn is_unordered_query(&mut self, query: &Value) -> bool {
        let (mut selects, mut link) = (false, query.clone());
        while let Kind::Input(Input {
            origin: Origin::Made { by, from, how: Making::Unread },
            ..
        }) = link.kind()
        {
            let sql =
                from.get(1).and_then(|first| self.force(first).constant()).unwrap_or_default();
            let words = format!("{by} {sql}").to_ascii_lowercase();
            if words.contains("order") || words.contains("limit 1") {
                return false;
            }
            selects |= words.starts_with("select ")
                || words.contains(" select ")
                || words.contains("\nselect ");
            let Some(receiver) = from.first() else { break };
            link = self.force(receiver);
        }
        selects
    }

    fn map(&mut self, subject: &Value, function: &Value, flattens: bool, site: &Site) -> Value {
        let call = |resolver: &mut Self, item| {
            resolver.invoke(
                function.clone(),
                &Arguments::ready([item], site.read),
                site.place.frame,
                site.span,
            )
        };
        // Rust maps an optional value with the same word, and that has no items.
        let is_single = !subject.holds().items
            && (subject.holds().text || subject.holds().records && site.language == Language::Rust);
        if is_single && !matches!(subject.kind(), Kind::Collection { .. }) {
            return call(self, subject.clone());
        }
        self.map_entries(
            subject,
            Walk { read: site.read, span: site.span },
            &mut |resolver, entry| {
                let result = call(resolver, entry.value);
                if flattens { result } else { Value::item(result) }
            },
        )
    }

    pub(super) fn joined(&mut self, items: &Value, walk: Walk) -> Value {
        if items.is_opaque() && self.orders_of(items, walk.read).is_empty() {
            return items.clone();
        }
        let language = self.world.program.language(walk.span.file);
        self.map_entries(items, walk, &mut |_, entry| entry.item(language))
    }
}

/// A server lists its own tools with the same word as its clients do.
fn is_remote(lister: &Value) -> bool {
    let is_client = |name: &str| {
        let name = name.to_ascii_lowercase();
        ["client", "session", "conn", "mcp"].iter().any(|word| last_segment(&name).contains(word))
    };
    let is_itself = matches!(lister.first_piece().kind(), Kind::Input(Input { origin: Origin::Hole(name), .. }) if name == "self");
    !is_itself
        && (lister.trail.steps().take(2).any(|step| is_client(&step.name))
            || lister.declared.as_ref().is_some_and(|declared| is_client(&declared.name)))
}
