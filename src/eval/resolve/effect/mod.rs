//! Carries out what `rules/calls.toml` says that a library call does.

mod clock;
mod items;
mod json;
mod mutation;

use crate::base::{Span, Text};
use crate::eval::library::Effect;
use crate::eval::resolve::time::coarsened;
use crate::eval::resolve::{Arguments, Resolver};
use crate::eval::summary::{Call, TermKind};
use crate::eval::value::{Kind, Lazy, Making, Origin, Place, Value};
use crate::form::{Language, Name};
use crate::model::Precision;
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
    pub fn source(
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
}
