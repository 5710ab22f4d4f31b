//! Carries out what `rules/calls.toml` says that a library call does.

mod clock;
mod items;
mod json;
mod mutation;

use crate::base::Span;
use crate::flow::time::coarsened;
use crate::flow::value::{Guard, Input, Kind, Lazy, Making, Place, Provenance, Value};
use crate::flow::{Arguments, Evaluator};
use crate::form::{Language, Name, Operator};
use crate::knowledge::Effect;
use crate::model::Precision;
use crate::semantic::{Call, Passing, TermKind};
use crate::template::Syntax;

/// A library call, with its subject apart from its other arguments.
struct Site<'a> {
    place: Place,
    name: &'a Name,
    span: Span,
    /// The subject of a method.
    subject: Option<Place>,
    /// Where the subject is written.
    read: Span,
    language: Language,
    arguments: Arguments,
}

impl Evaluator<'_> {
    pub fn apply(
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
        if let Some(source) = self.source(effect, path, &arguments, place) {
            return source;
        }
        // `gather(*tasks)` fans out over servers or documents, and is left unread.
        if effect == Effect::List && call.positional().next().is_some() {
            let given = call.arguments.iter().filter_map(|it| match it.passing {
                Passing::Position => Some(Value::item(self.at(place.beside(it.value)))),
                Passing::Spread => Some(self.at(place.beside(it.value))),
                Passing::Keyword(_) => None,
            });
            return given.fold(Value::nothing(), Value::join);
        }
        let (subject, read) = match receiver {
            Some(receiver) => (receiver, self.receiver_span(callee.span, &call.name)),
            // `ChatPromptTemplate(messages=[…])`.
            None if effect == Effect::Template
                && arguments.positional.is_empty()
                && let Some((_, first, read)) = arguments.keywords.first() =>
            {
                (self.force(first), *read)
            }
            None if arguments.positional.is_empty() => (Value::nothing(), span),
            None => {
                let (first, read) = arguments.positional.remove(0);
                (self.force(&first), read)
            }
        };
        let of = if let TermKind::Field { of, .. } = callee.kind {
            Some(place.beside(of))
        } else {
            None
        };
        let site = Site {
            place,
            subject: of,
            name: &call.name,
            span,
            read,
            language: frame.language,
            arguments,
        };
        let subject = self.expand_unless_kept(effect, subject);
        self.on_time(effect, &subject, &site)
            .or_else(|| self.on_collection(effect, &subject, &site))
            .unwrap_or_else(|| self.on_text(effect, subject, &site))
    }

    /// Substitution recognises a table by the lookups in it, so those stay as they are.
    fn expand_unless_kept(&mut self, effect: Effect, subject: Value) -> Value {
        if matches!(effect, Effect::Keep | Effect::Copy) { subject } else { self.expand(subject) }
    }

    /// `receiver` in `receiver.method`.
    fn receiver_span(&self, callee: Span, method: &str) -> Span {
        let written = self.program.written(callee);
        let receiver = written.rfind(method).map_or(written, |end| &written[..end]);
        let length = receiver.trim_end_matches(['.', '?']).trim_end().len();
        if length == 0 { callee } else { Span { end: callee.start + length as u32, ..callee } }
    }

    /// Calls whose result does not stem from their arguments.
    pub fn source(
        &mut self,
        effect: Effect,
        path: &Name,
        arguments: &Arguments,
        call: Place,
    ) -> Option<Value> {
        let span = self.term(call).span;
        let origin = match effect {
            Effect::Clock => Provenance::Clock(path.clone(), Precision::Second),
            Effect::ClockDay => Provenance::Clock(path.clone(), Precision::Day),
            Effect::ClockIfBare if arguments.positional.is_empty() => {
                Provenance::Clock(path.clone(), Precision::Second)
            }
            Effect::ClockFormat if arguments.positional.len() < 2 => {
                Provenance::Clock(path.clone(), Precision::Second)
            }
            Effect::Range => {
                let bounds: Vec<_> = arguments.all().collect();
                let one = || Lazy::Ready(Kind::Number(1.0).into());
                let next = |bound: &Lazy| {
                    Lazy::Ready(Value::made(
                        "",
                        vec![bound.clone(), one()],
                        Making::Computed(Operator::Add),
                        span,
                    ))
                };
                let zero = Lazy::Ready(Kind::Number(0.0).into());
                let step = bounds.get(2).map_or(Some(1), |it| self.linear_at(it)?.fixed());
                let (from, to) = match &bounds[..] {
                    [to] => (zero, to.clone()),
                    [high, low, _] if step.is_some_and(i64::is_negative) => (next(low), next(high)),
                    [from, to, ..] => (from.clone(), to.clone()),
                    [] => (zero, Lazy::Ready(Value::unread(span))),
                };
                Provenance::Range { from, to, stride: step.map(|it| it.unsigned_abs() as u32) }
            }
            Effect::Random => Provenance::Random(path.clone()),
            // The second argument of `os.getenv` is its default.
            Effect::Fixed if let Some((default, _)) = arguments.positional.get(1) => {
                let setting = Value::input(Provenance::Fixed(path.clone()), span);
                return Some(Value::choice(None, setting, self.force(default)));
            }
            Effect::Fixed => Provenance::Fixed(path.clone()),
            Effect::OutsideMapping if self.program.language(span.file) != Language::Template => {
                Provenance::OutsideMapping
            }
            Effect::TimeFormatter => Provenance::Formatter(
                self.precision_of_options(arguments).unwrap_or(Precision::Day),
            ),
            Effect::Empty => return Some(Value::text("", span)),
            _ => return None,
        };
        // Templates pass the format to the clock itself, as `time.strftime` does.
        let takes_format =
            effect == Effect::ClockFormat || self.program.language(span.file) == Language::Template;
        let precision = takes_format.then(|| self.precision_among(arguments)).flatten();
        let source = Value::from(Kind::Input(Input { origin, span, call: Some(call) }));
        Some(
            precision.map_or_else(
                || source.clone(),
                |precision| coarsened(source.clone(), precision, span),
            ),
        )
    }

    fn on_text(&mut self, effect: Effect, subject: Value, site: &Site) -> Value {
        let (arguments, span) = (&site.arguments, site.span);
        let argument =
            |index: usize| arguments.positional.get(index).map(|(value, _)| value.clone());
        let made = |how| {
            let inputs = [Lazy::Ready(subject.clone())].into_iter().chain(arguments.all());
            Value::made("", inputs.collect(), how, span)
        };
        match effect {
            // `settings.model_copy(update={…})`.
            Effect::Copy if let Some((changes, _)) = arguments.given(usize::MAX, "update") => {
                subject.join(self.force(changes))
            }
            Effect::Keep
            | Effect::Copy
            | Effect::Filter
            | Effect::Reverse
            | Effect::ShuffleInPlace
            | Effect::Map => subject,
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
                    Some(factory) => self.invoke(factory, &Arguments::default(), site.place, span),
                    None => self.written_field(&keywords, "default").unwrap_or(subject),
                }
            }
            Effect::Invoke => self.invoke(subject, &Arguments::default(), site.place, span),
            Effect::Count => made(Making::Measured),
            Effect::Length => made(Making::Length),
            Effect::KindTest => made(Making::KindTest),
            Effect::Least | Effect::Most if argument(0).is_none() => {
                self.any_entry(&subject, span).value
            }
            Effect::Least => made(Making::Least),
            Effect::Most => made(Making::Most),
            Effect::Add => made(Making::Computed(Operator::Add)),
            Effect::Subtract => made(Making::Computed(Operator::Subtract)),
            Effect::Then => {
                let value = argument(0).map_or_else(Value::nothing, |value| self.force(&value));
                let guard =
                    site.subject.map(|condition| Guard { condition, span, is_caller: false });
                Value::choice(guard, self.iterated(value, site.place, span), Value::nothing())
            }
            Effect::Head => self.slice(subject, None, argument(0), span),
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
            Effect::ReplaceFirst | Effect::ReplaceLast => {
                let (text, replacement) =
                    if effect == Effect::ReplaceFirst { (0, 1) } else { (1, 0) };
                let mut reordered = Arguments::ready([subject], site.read);
                reordered.positional.extend(arguments.positional.get(replacement).cloned());
                let text = argument(text).map_or_else(Value::nothing, |text| self.force(&text));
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

    fn message(&mut self, role: &str, subject: Value, site: &Site) -> Value {
        let role = Lazy::Ready(Value::text(role, site.span));
        let is_a_block =
            ["text", "OfText"].iter().any(|it| self.field_in_any_spelling(&subject, it).is_some());
        let content = if subject.holds().records && !is_a_block {
            subject
        } else {
            Value::record("content", subject)
        };
        content
            .join(self.record_of(&site.arguments, |_| false))
            .join(Kind::Record(vec![("role".into(), role)]).into())
    }
}
