//! Library calls that make, walk, order and join collections.

use super::Site;
use crate::flow::collection::{Element, Traversal};
use crate::flow::field::fixed_items;
use crate::flow::value::{Input, Kind, Lazy, Making, Place, Provenance, Value, Window};
use crate::flow::{Arguments, Evaluator, StepKind};
use crate::form::Language;
use crate::knowledge::{Effect, HINTS};
use crate::model::DisorderCause;
use crate::semantic::TermKind;

impl Evaluator<'_> {
    pub(super) fn on_collection(
        &mut self,
        effect: Effect,
        subject: &Value,
        site: &Site,
    ) -> Option<Value> {
        let (arguments, span) = (&site.arguments, site.span);
        let walk = Traversal { at: site.place, read: site.read, span };
        let pair =
            |first: Value, second: Value| Value::item(Value::item(first).join(Value::item(second)));
        let first = arguments.all().next();
        let is_unordered_query = effect == Effect::Query && self.is_unordered_query(subject);
        let is_sorted_walk = effect == Effect::Listing && self.sorts_its_folders(site.place);
        let mut unordered = |cause| {
            let items = Value::made(site.name.clone(), Vec::new(), Making::Unread, span);
            Some(self.unordered(items, cause, span))
        };
        Some(match effect {
            Effect::Listing if is_sorted_walk => Value::unread(span),
            Effect::Listing => return unordered(DisorderCause::DirectoryListing),
            Effect::RemoteListing if is_remote(subject) => {
                return unordered(DisorderCause::RemoteListing);
            }
            Effect::Query if is_unordered_query => return unordered(DisorderCause::Query),
            Effect::Completion => self.unordered(subject.clone(), DisorderCause::Completion, span),
            Effect::Finished => {
                let done = self.unordered(subject.clone(), DisorderCause::Set, span);
                Value::item(done).join(Value::item(Value::unread(span)))
            }
            // Python hashes a number to itself, in every process.
            Effect::Set if matches!(subject.origin(), Some(Provenance::Range { .. })) => {
                subject.clone()
            }
            Effect::Set => self.unordered(subject.clone(), DisorderCause::Set, span),
            Effect::HashMap => self.unordered(subject.clone(), DisorderCause::HashMap, span),
            Effect::Shuffle => self.unordered(subject.clone(), DisorderCause::Shuffle, span),
            Effect::Sorted => match subject.kind() {
                Kind::Collection { items, .. } => {
                    Kind::Collection { order: None, items: items.clone() }.into()
                }
                _ => Kind::Collection { order: None, items: subject.clone() }.into(),
            },
            Effect::Sort | Effect::SortInPlace
                if fixed_items(subject).is_some() && self.compares_at_random(arguments, site) =>
            {
                self.unordered(subject.clone(), DisorderCause::Shuffle, span)
            }
            Effect::Sort | Effect::SortInPlace => {
                let items = self.iterated(subject.clone(), site.place, span);
                self.sorted(&items, site.place)
            }
            Effect::Keys => self.map_entries(subject, walk, &mut |_, entry| {
                Value::item(entry.key.unwrap_or(entry.value))
            }),
            Effect::Values => {
                self.map_entries(subject, walk, &mut |_, entry| Value::item(entry.value))
            }
            Effect::Items => {
                self.map_entries(subject, walk, &mut |_, Element { key, value, .. }| {
                    pair(key.unwrap_or_else(|| value.clone()), value)
                })
            }
            Effect::Enumerate => self.map_entries(subject, walk, &mut |_, entry| {
                let position = match &entry.position {
                    Some(known) if matches!(known.kind(), Kind::Number(_)) => known.clone(),
                    _ => Value::input(Provenance::Position(site.place, None), span),
                };
                pair(position, entry.item(site.language))
            }),
            Effect::Map | Effect::FlatMap => {
                let function = self.force(&first?);
                self.map(subject, &function, effect == Effect::FlatMap, site)
            }
            Effect::Pick | Effect::First | Effect::Shift | Effect::Last if subject.holds().text => {
                subject.clone()
            }
            Effect::First | Effect::Shift => self.unpack(subject, 0, site.language, span),
            Effect::Last => {
                self.index(subject, &Lazy::Ready(Kind::Number(-1.0).into()), site.place, span)
            }
            Effect::Pick | Effect::Filter => {
                let accepts = first
                    .map(|it| self.force(&it))
                    .filter(|it| matches!(it.kind(), Kind::Function { .. }));
                // A set keeps its place as the thing to sort, and a filter changes nothing about that.
                let is_list =
                    !matches!(subject.kind(), Kind::Collection { .. }) && !subject.holds().text;
                let view = |accepts| {
                    Value::from(Kind::View {
                        of: subject.clone(),
                        window: Window::Filter(accepts, site.place),
                        span,
                    })
                };
                let accepted = accepts
                    .filter(|_| is_list)
                    .map(|it| view(it).instead_of(subject).declared_as(subject));
                match accepted {
                    _ if effect == Effect::Filter => accepted?,
                    Some(accepted) if subject.holds().items => {
                        let items = self
                            .map_entries(&accepted, walk, &mut |_, entry| Value::item(entry.value));
                        self.any_entry(&items.declared_as(subject), span).value
                    }
                    _ => self.any_entry(subject, span).value,
                }
            }
            Effect::Reverse => {
                let items = fixed_items(subject)?.into_iter().rev();
                let items = items.map(|value| Value::from(Kind::Item { key: None, value }));
                items.fold(Value::nothing(), Value::join).instead_of(subject).declared_as(subject)
            }
            Effect::Get | Effect::Take if first.is_none() => self.any_entry(subject, span).value,
            Effect::Get | Effect::Take => {
                let key = self.force(&first?);
                let mut found = self.index(subject, &Lazy::Ready(key.clone()), site.place, span);
                // `state.get("todos")` says as much as `state.todos`.
                if let (Some(owner), Kind::Text(key)) = (subject.name(), key.kind())
                    && span.contains(key.span())
                    && subject.is_opaque()
                    && site.language != Language::Template
                {
                    found = found.step(StepKind::Read, &format!("{owner}.{}", key.as_str()), span);
                }
                arguments
                    .positional
                    .get(1)
                    .map_or_else(|| found.clone(), |(default, _)| self.or(found.clone(), default))
            }
            Effect::Concat => {
                let lists = [Lazy::Ready(subject.clone())].into_iter().chain(arguments.all());
                lists.fold(Value::nothing(), |all, more| {
                    let more = self.force(&more);
                    all.join(self.iterated(more, site.place, span))
                })
            }
            Effect::Reduce if !subject.is_opaque() => {
                let seed = arguments
                    .positional
                    .get(1)
                    .map_or_else(Value::nothing, |(seed, _)| self.force(seed));
                if !seed.holds().text && !matches!(seed.kind(), Kind::Text(_)) {
                    return None;
                }
                if let (Some(items), Some(step)) = (fixed_items(subject), first) {
                    let step = self.force(&step);
                    return Some(items.iter().fold(seed, |so_far, item| {
                        let given = Arguments::ready([so_far, self.force(item)], span);
                        self.invoke(step.clone(), &given, site.place, span)
                    }));
                }
                seed.join(self.joined(subject, walk))
            }
            Effect::ConcatItems => subject.clone().join(self.list_of(arguments, 0)),
            Effect::Merge | Effect::MergeInPlace => {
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
            // `text.split("{{name}}").join(value)`.
            Effect::Join
                if let (Some(parts), Some(between)) =
                    (fixed_items(subject), first.as_ref().map(|it| self.force(it)))
                    && between.holds().inputs =>
            {
                let between = between.step(StepKind::Used, "", arguments.positional.first()?.1);
                parts
                    .iter()
                    .map(|it| self.force(it))
                    .reduce(|text, part| text.join(between.clone()).join(part))?
            }
            Effect::Join => self.joined(subject, walk),
            Effect::JoinOnto => {
                let items = self.force(&first?);
                self.joined(&items, Traversal { read: arguments.positional.first()?.1, ..walk })
            }
            _ => return None,
        })
    }

    /// `os.walk` goes on in the order that the loop leaves each round's folders in.
    fn sorts_its_folders(&self, walk: Place) -> bool {
        let frame = self.frame(walk.frame);
        let summary = &frame.summary;
        let is_its_folders = |term| match summary.unnamed(term).kind {
            TermKind::Unpacked(round, 1) => summary.depends(round, |it| it == walk.term),
            _ => false,
        };
        summary.calls().any(|(term, call)| {
            self.program
                .library()
                .may_have(frame.language, &call.name, |it| it == Effect::SortInPlace)
                && summary.depends(term, is_its_folders)
        })
    }

    /// `items.sort(() => Math.random() - 0.5)`.
    fn compares_at_random(&mut self, arguments: &Arguments, site: &Site) -> bool {
        let compare = arguments.all().next().map(|it| self.force(&it));
        let takes_nothing = |it: &Value| matches!(it.kind(), Kind::Function { function, .. } if self.program.function(*function).parameters.is_empty());
        compare.filter(takes_nothing).is_some_and(|compare| {
            let outcome = self.invoke(compare, &Arguments::default(), site.place, site.span);
            self.is_random(&outcome)
        })
    }

    /// Whether a chain of calls selects rows, in SQL or through a builder, and never orders them.
    fn is_unordered_query(&mut self, query: &Value) -> bool {
        let (mut selects, mut link) = (false, query.clone());
        while let Kind::Input(Input {
            origin: Provenance::Made { by, from, how: Making::Unread },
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
        let call = |evaluator: &mut Self, given: Vec<Value>| {
            evaluator.invoke(
                function.clone(),
                &Arguments::ready(given, site.read),
                site.place,
                site.span,
            )
        };
        // Rust maps an optional value with the same word, and that has no items.
        let is_single = !subject.holds().items
            && (subject.holds().text || subject.holds().records && site.language == Language::Rust);
        if is_single && !matches!(subject.kind(), Kind::Collection { .. })
            || subject.holds().orders && HINTS.of_optionals.is(site.name)
        {
            return call(self, vec![subject.clone()]);
        }
        self.map_entries(
            subject,
            Traversal { at: site.place, read: site.read, span: site.span },
            &mut |evaluator, entry| {
                let result = call(
                    evaluator,
                    [entry.value]
                        .into_iter()
                        .chain(entry.position)
                        .chain([subject.clone()])
                        .collect(),
                );
                if flattens { result } else { Value::item(result) }
            },
        )
    }

    pub(super) fn joined(&mut self, items: &Value, walk: Traversal) -> Value {
        if items.is_opaque() && self.orders_of(items, walk.read).is_empty() {
            return items.clone();
        }
        let language = self.program.language(walk.span.file);
        self.map_entries(items, walk, &mut |_, entry| entry.item(language))
    }
}

/// A server lists its own tools with the same word as its clients do.
fn is_remote(lister: &Value) -> bool {
    let is_client = |name: &str| HINTS.clients.within(crate::base::names::last_segment(name));
    let is_itself = matches!(lister.first_piece().kind(), Kind::Input(Input { origin: Provenance::Hole(name), .. }) if name == "self");
    !is_itself
        && (lister.trail.steps().take(2).any(|step| is_client(&step.name))
            || lister.declared.as_ref().is_some_and(|declared| is_client(&declared.name)))
}
