//! Carries out what `rules/calls.toml` says that a library call does.

use super::class::type_named;
use super::collection::Walk;
use super::time::{coarsened, precision_of_unit};
use super::{Arguments, Entry, Resolver};
use crate::eval::library::{Effect, last_segment};
use crate::eval::summary::{Call, TermKind};
use crate::eval::value::{Input, Kind, Lazy, Making, Origin, Place, Value};
use crate::form::{Language, Name};
use crate::prompt::{DisorderCause, Evidence, Precision, Span, Text};
use crate::template::Syntax;

/// A library call, with its subject apart from its other arguments.
struct Site<'a> {
    place: Place,
    name: &'a Name,
    span: Span,
    /// Where the subject is written.
    read: Span,
    language: Language,
    arguments: Arguments,
}

impl Resolver<'_> {
    pub(super) fn apply(
        &mut self,
        effect: Effect,
        receiver: Option<Value>,
        mut arguments: Arguments,
        place: Place,
        call: &Call,
    ) -> Value {
        let frame = self.frame(place.frame);
        let (span, callee) = (frame.summary.term(place.term).span, frame.summary.term(call.callee));
        let path = match &callee.kind {
            TermKind::Field { path: Some(path), .. } => path,
            _ => &call.name,
        };
        if let Some(source) = self.source(effect, path, &arguments, span) {
            return source;
        }
        let (subject, read) = match receiver {
            Some(receiver) => (receiver, self.receiver_span(callee.span, &call.name)),
            None if arguments.positional.is_empty() => (Value::nothing(), span),
            None => {
                let (first, read) = arguments.positional.remove(0);
                (self.force(&first), read)
            }
        };
        let site =
            Site { place, name: &call.name, span, read, language: frame.language, arguments };
        let subject = self.expand_unless_kept(effect, subject);
        self.on_time(effect, &subject, &site)
            .or_else(|| self.on_collection(effect, &subject, &site))
            .unwrap_or_else(|| self.on_text(effect, subject, &site))
    }

    /// Substitution recognises a table by the lookups in it, so those stay as they are.
    fn expand_unless_kept(&mut self, effect: Effect, subject: Value) -> Value {
        if effect == Effect::Keep { subject } else { self.expand(subject) }
    }

    /// `receiver` in `receiver.method`.
    fn receiver_span(&self, callee: Span, method: &str) -> Span {
        let written = self.world.program.text(callee.file).get(callee.range()).unwrap_or_default();
        let receiver = written.rfind(method).map_or(written, |end| &written[..end]);
        let length = receiver.trim_end_matches(['.', '?']).trim_end().len();
        if length == 0 { callee } else { Span { end: callee.start + length as u32, ..callee } }
    }

    /// Calls whose result does not stem from their arguments.
    pub(super) fn source(
        &mut self,
        effect: Effect,
        path: &Name,
        arguments: &Arguments,
        span: Span,
    ) -> Option<Value> {
        let origin = match effect {
            Effect::Clock => Origin::Clock(path.clone(), Precision::Second),
            Effect::ClockDay => Origin::Clock(path.clone(), Precision::Day),
            Effect::ClockIfBare if arguments.positional.is_empty() => {
                Origin::Clock(path.clone(), Precision::Second)
            }
            Effect::ClockFormat if arguments.positional.len() < 2 => {
                Origin::Clock(path.clone(), Precision::Second)
            }
            Effect::Range => Origin::Range,
            Effect::Random => Origin::Random(path.clone()),
            Effect::Fixed => Origin::Fixed(path.clone()),
            Effect::OutsideMapping
                if self.world.program.language(span.file) != Language::Template =>
            {
                Origin::OutsideMapping
            }
            Effect::TimeFormatter => {
                Origin::Formatter(self.precision_of_options(arguments).unwrap_or(Precision::Day))
            }
            Effect::Empty => return Some(Kind::Text(Text::verbatim("", span)).into()),
            _ => return None,
        };
        // Templates pass the format to the clock itself, as `time.strftime` does.
        let takes_format = effect == Effect::ClockFormat
            || self.world.program.language(span.file) == Language::Template;
        let precision = takes_format.then(|| self.precision_among(arguments)).flatten();
        let source = Value::input(origin, span);
        Some(
            precision.map_or_else(
                || source.clone(),
                |precision| coarsened(source.clone(), precision, span),
            ),
        )
    }

    fn on_time(&mut self, effect: Effect, subject: &Value, site: &Site) -> Option<Value> {
        let (arguments, span) = (&site.arguments, site.span);
        let precision = match effect {
            Effect::ClockIfBare => return Some(subject.clone()),
            Effect::ClockFormat => {
                let time = self.force(&arguments.all().next()?);
                return self
                    .format_time(&time, &Arguments::ready([subject.clone()], span), span)
                    .or(Some(time));
            }
            Effect::TimeFormat if subject.holds().text => return Some(subject.clone()),
            Effect::TimeFormat => {
                return self
                    .format_time(subject, arguments, span)
                    .or_else(|| Some(subject.clone()));
            }
            Effect::Format if subject.is_opaque() && arguments.keywords.is_empty() => {
                return self.format_time(subject, arguments, span);
            }
            // Liquid's `date` filter takes a format.
            Effect::TimeDay if !arguments.positional.is_empty() => {
                self.precision_among(arguments).unwrap_or(Precision::Day)
            }
            Effect::TimeLocale => self.precision_of_options(arguments).unwrap_or(Precision::Second),
            Effect::TimeLocaleDay => self
                .precision_of_options(arguments)
                .map_or(Precision::Day, |shown| shown.min(Precision::Day)),
            Effect::TimeSince => {
                return Some(Value::input(
                    Origin::Clock(site.name.clone(), Precision::Minute),
                    span,
                ));
            }
            Effect::TimeTruncate => {
                let unit = arguments.positional.first()?.1;
                precision_of_unit(self.world.program.text(unit.file).get(unit.range())?)
            }
            Effect::Replace => return Self::truncate_time(subject, arguments, span),
            _ => return self.part_of_time(effect, subject, span),
        };
        Some(coarsened(subject.clone(), precision, span))
    }

    fn on_collection(&mut self, effect: Effect, subject: &Value, site: &Site) -> Option<Value> {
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
            Effect::Pick => self.any_entry(subject, span).value,
            Effect::Get if first.is_none() => self.any_entry(subject, span).value,
            Effect::Get => {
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
            Effect::Collect => {
                let written = self
                    .world
                    .program
                    .text(span.file)
                    .get(site.read.end as usize..span.end as usize);
                let named =
                    written.and_then(|call| call.rsplit_once("::<")?.1.split(['<', '>']).next());
                let declared = named
                    .map(|path| type_named(&path.rsplit(':').next().unwrap_or(path).into(), span));
                self.declare(subject.clone(), declared.as_deref())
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

    fn joined(&mut self, items: &Value, walk: Walk) -> Value {
        if items.is_opaque() && self.orders_of(items, walk.read).is_empty() {
            return items.clone();
        }
        let language = self.world.program.language(walk.span.file);
        self.map_entries(items, walk, &mut |_, entry| entry.item(language))
    }

    fn on_text(&mut self, effect: Effect, subject: Value, site: &Site) -> Value {
        let (arguments, span) = (&site.arguments, site.span);
        let argument =
            |index: usize| arguments.positional.get(index).map(|(value, _)| value.clone());
        match effect {
            Effect::Keep if site.name == "default" || site.name == "d" => argument(0)
                .map_or_else(|| subject.clone(), |fallback| self.or(subject.clone(), &fallback)),
            Effect::Keep | Effect::ShuffleInPlace | Effect::Map => subject,
            Effect::Template => self.bind(&subject, &Value::nothing(), Some(Syntax::Format)),
            Effect::Fill if subject.holds().items => {
                self.render(subject, arguments, Some(Syntax::Format), span)
            }
            Effect::JsonSorted => self.json(subject, true, site),
            Effect::Json => {
                let sorts =
                    |(name, ..): &(Name, Lazy, Span)| name == "sort_keys" || name == "option";
                let has_replacer =
                    argument(0).is_some_and(|replacer| !self.force(&replacer).is_empty());
                self.json(subject, has_replacer || arguments.keywords.iter().any(sorts), site)
            }
            Effect::LastArgument => {
                arguments.positional.last().map_or(subject, |(last, _)| self.force(last))
            }
            Effect::Or => {
                let fallback =
                    argument(0).map_or_else(Value::nothing, |fallback| self.force(&fallback));
                let fallback = self.iterated(fallback, site.place, span);
                self.or(subject, &Lazy::Ready(fallback))
            }
            Effect::FieldDefault => {
                let keywords = self.record_of(arguments, |_| false);
                match self.written_field(&keywords, "default_factory") {
                    Some(factory) => {
                        self.invoke(factory, &Arguments::default(), site.place.frame, span)
                    }
                    None => self.written_field(&keywords, "default").unwrap_or(subject),
                }
            }
            Effect::Invoke => self.invoke(subject, &Arguments::default(), site.place.frame, span),
            Effect::Count => Value::made("", vec![Lazy::Ready(subject)], Making::Measured, span),
            Effect::Slice => self.slice(subject, argument(0), argument(1), span),
            Effect::Split => self.split(subject, arguments, span),
            Effect::Load => self.load(subject, site.name, arguments, span),
            Effect::Format => self.render(subject, arguments, Some(Syntax::Format), span),
            Effect::Render => self.render(subject, arguments, None, span),
            Effect::Printf => {
                let values = self.list_of(arguments, 0);
                self.printf(&subject, &values)
            }
            Effect::Replace => self.replace(subject, arguments, site.place, span),
            Effect::Replacer => self.replacer(&subject, arguments),
            Effect::ReplaceByTable => {
                let text = argument(0).map_or_else(Value::nothing, |text| self.force(&text));
                self.bind(&text, &subject, None)
            }
            Effect::ReplaceLast => {
                let mut reordered = Arguments::ready([subject], site.read);
                reordered.positional.extend(arguments.positional.first().cloned());
                let text = argument(1).map_or_else(Value::nothing, |text| self.force(&text));
                self.replace(text, &reordered, site.place, span)
            }
            Effect::Message => {
                let content = Kind::Record(vec![
                    ("role".into(), Lazy::Ready(subject)),
                    ("content".into(), Lazy::Ready(self.list_of(arguments, 0))),
                ]);
                content.into()
            }
            Effect::SystemMessage => self.message("system", subject, site),
            Effect::UserMessage => self.message("user", subject, site),
            Effect::AssistantMessage => self.message("assistant", subject, site),
            _ => self.unread_call(site.name, Some(subject), arguments, span),
        }
    }

    /// A mapping from outside may come with its keys in another order each time.
    fn json(&mut self, subject: Value, sorts_keys: bool, site: &Site) -> Value {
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

    fn message(&mut self, role: &str, subject: Value, site: &Site) -> Value {
        let role = Lazy::Ready(Kind::Text(Text::verbatim(role, site.span)).into());
        let content = if subject.holds().records {
            subject
        } else {
            Kind::Record(vec![("content".into(), Lazy::Ready(subject))]).into()
        };
        content
            .join(self.record_of(&site.arguments, |_| false))
            .join(Kind::Record(vec![("role".into(), role)]).into())
    }

    /// What a mutating call leaves in its receiver, or in the argument at an index.
    pub(super) fn mutate(
        &mut self,
        effect: Effect,
        before: Value,
        receiver: Option<Value>,
        arguments: Arguments,
        changed: Option<usize>,
        span: Span,
    ) -> Value {
        let skipped = usize::from(receiver.is_none());
        let subject = if receiver.is_none() || effect == Effect::Execute { Some(0) } else { None };
        if changed != subject {
            return before;
        }
        let rest = Arguments {
            positional: arguments.positional.iter().skip(skipped).cloned().collect(),
            ..arguments
        };
        let count = rest.positional.len();
        match effect {
            Effect::Append => before.join(self.list_of(&rest, 0)),
            Effect::Write => rest.all().fold(before, |all, more| all.join(self.force(&more))),
            Effect::Prepend => self.list_of(&rest, 0).join(before),
            Effect::Extend => {
                let extended = rest
                    .positional
                    .iter()
                    .fold(before, |all, (more, _)| all.join(self.force(more)));
                if rest.keywords.is_empty() {
                    extended
                } else {
                    extended.join(self.record_of(&rest, |_| false))
                }
            }
            Effect::Insert | Effect::Put => {
                let Some((first, _)) = rest.positional.first() else { return before };
                let key = self.force(first);
                let last = self.list_of(&rest, if count > 2 { 2 } else { count - 1 });
                match (key.kind(), last.kind()) {
                    (Kind::Number(0.0), _) if effect == Effect::Insert && count > 1 => {
                        last.join(before)
                    }
                    (Kind::Number(_), _) => before.join(last),
                    (_, Kind::Item { value, .. }) if count == 2 => {
                        before.join(Kind::Item { key: Some(key), value: value.clone() }.into())
                    }
                    _ => before.join(last),
                }
            }
            Effect::TimeClear => coarsened(before, Precision::Day, span),
            Effect::SortInPlace => self.sorted(&before, span),
            Effect::ShuffleInPlace => self.unordered(before, DisorderCause::Shuffle, span),
            Effect::Execute => {
                let data = Arguments {
                    positional: rest.positional.last().cloned().into_iter().collect(),
                    ..Arguments::default()
                };
                before.join(self.render(
                    receiver.unwrap_or_else(Value::nothing),
                    &data,
                    Some(Syntax::Go),
                    span,
                ))
            }
            _ => before,
        }
    }
}

/// A server lists its own tools with the same word as its clients do.
fn is_remote(lister: &Value) -> bool {
    let is_client = |name: &str| {
        let name = name.to_ascii_lowercase();
        ["client", "session", "conn", "mcp"].iter().any(|word| last_segment(&name).contains(word))
    };
    lister.trail.steps().take(2).any(|step| is_client(&step.name))
        || lister.declared.as_ref().is_some_and(|declared| is_client(&declared.name))
}
