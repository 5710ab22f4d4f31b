//! Clocks, and how much of a time a format or a slice shows.

use super::view::split_at_a_mark;
use super::{Arguments, Evaluator};
use crate::base::Span;
use crate::flow::value::{Input, Kind, Lazy, Making, Provenance, Value};
use crate::knowledge::{Effect, HINTS};
use crate::model::Precision;
use crate::tier::precision_of_format;

/// The `Intl.DateTimeFormat` options that show a part of the time, finest first.
const INTL_OPTIONS: &[(&str, Precision)] = &[
    ("second", Precision::Second),
    ("minute", Precision::Minute),
    ("timeStyle", Precision::Minute),
    ("hour", Precision::Hour),
    ("day", Precision::Day),
    ("weekday", Precision::Day),
    ("dateStyle", Precision::Day),
    ("month", Precision::Month),
    ("year", Precision::Year),
];

/// How the formats start that open with an ISO date.
const ISO_FORMATS: &[&str] =
    &["%Y-%m-%d", "%F", "2006-01-02", "time.RFC3339", "time.DateTime", "YYYY-MM-DD", "yyyy-MM-dd"];

pub(super) fn coarsened(time: Value, precision: Precision, span: Span) -> Value {
    Value::input(Provenance::Coarsened { time, precision, is_spelled: false }, span)
}

pub(super) fn formatted(time: Value, precision: Precision, span: Span) -> Value {
    Value::input(Provenance::Coarsened { time, precision, is_spelled: true }, span)
}

impl Value {
    /// Whether a clock or a call that shows a time has made it.
    pub fn is_a_time(&self) -> bool {
        matches!(self.origin(), Some(Provenance::Clock(..) | Provenance::Coarsened { .. }))
    }
}

/// What is left of a count of seconds or milliseconds after a division.
pub(super) fn precision_of_divisor(divisor: &Value) -> Option<Precision> {
    match divisor.kind() {
        Kind::Number(86_400.0 | 86_400_000.0) => Some(Precision::Day),
        Kind::Number(3_600.0 | 3_600_000.0) => Some(Precision::Hour),
        _ => None,
    }
}

impl Evaluator<'_> {
    /// The result of a method or field that shows one part of a time.
    pub(super) fn part_of_time(&self, effect: Effect, time: &Value, span: Span) -> Option<Value> {
        let precision = match effect {
            Effect::TimeFull => Precision::Second,
            Effect::TimeHour => Precision::Hour,
            Effect::TimeDay => Precision::Day,
            Effect::TimeMonth => Precision::Month,
            Effect::TimeYear => Precision::Year,
            Effect::TimeZone if time.is_a_time() => {
                return Some(Value::input(Provenance::Fixed("the time zone".into()), span));
            }
            // `user.timezone` is left to its name.
            Effect::TimeZone => return Some(Value::made("", Vec::new(), Making::Measured, span)),
            _ => return None,
        };
        Some(coarsened(time.clone(), precision, span))
    }

    /// The finest precision that any of the formats among these arguments shows.
    pub(super) fn precision_among(&mut self, arguments: &Arguments) -> Option<Precision> {
        let mut shown = Vec::new();
        for argument in arguments.all() {
            let argument = self.force(&argument);
            argument.pieces().for_each(|piece| match piece.kind() {
                // A format that shows no part of the time, such as `%Z`, is as good as fixed.
                Kind::Text(format) if format.as_str().starts_with('%') => {
                    shown.push(precision_of_format(format.as_str()).unwrap_or(Precision::Year));
                }
                Kind::Text(format) => shown.extend(precision_of_format(format.as_str())),
                Kind::External(name, _) => shown.extend(precision_of_layout(name)),
                _ => {}
            });
        }
        shown.into_iter().min()
    }

    pub(super) fn precision_of_options(&mut self, arguments: &Arguments) -> Option<Precision> {
        // Luxon's presets stand alone, as in `DateTime.DATE_FULL`.
        let options = self.force(&arguments.positional.last()?.0);
        if matches!(options.kind(), Kind::External(preset, _) if preset.contains(".DATE_")) {
            return Some(Precision::Day);
        }
        let shown =
            INTL_OPTIONS.iter().find(|(option, _)| self.written_field(&options, option).is_some());
        shown.map(|&(_, precision)| precision)
    }

    /// `subject.format(..)`, where the subject is a time or a formatter.
    pub(super) fn format_time(
        &mut self,
        subject: &Value,
        arguments: &Arguments,
        span: Span,
    ) -> Option<Value> {
        if let Kind::Input(Input { origin: Provenance::Formatter(precision), .. }) = subject.kind()
        {
            let time = arguments.all().next().map(|time| self.force(&time));
            let now = || Value::input(Provenance::Clock("format".into(), Precision::Second), span);
            return Some(coarsened(time.unwrap_or_else(now), *precision, span));
        }
        Some(formatted(subject.clone(), self.precision_among(arguments)?, span))
    }

    /// The start of an ISO time shows less of it.
    pub(super) fn slice_of_time(
        &mut self,
        time: &Value,
        from: Option<Lazy>,
        to: Option<Lazy>,
        span: Span,
    ) -> Option<Value> {
        let mark = to.as_ref().filter(|_| !self.may_start_with_the_hour(time));
        if mark.and_then(|it| self.mark_sought(it)).is_some_and(|it| it == "T") {
            return Some(coarsened(time.clone(), Precision::Day, span));
        }
        let mut bound =
            |bound: Option<Lazy>| bound.map_or(Some(0), |it| self.linear_at(&it)?.fixed());
        let precision = match (bound(from)?, bound(to)?) {
            _ if self.may_start_with_the_hour(time) => return None,
            (0, 1..=4) => Precision::Year,
            (0, 5..=7) => Precision::Month,
            (0, 8..=11) => Precision::Day,
            (0, 12..=14) => Precision::Hour,
            _ => return None,
        };
        Some(coarsened(time.clone(), precision, span))
    }

    /// An ISO time starts with its date. `now.toTimeString()` does not, and a format need not.
    fn may_start_with_the_hour(&self, time: &Value) -> bool {
        let Kind::Input(input) = time.kind() else { return false };
        let written = self.program.written(input.span);
        let is_iso = |piece: &str| ISO_FORMATS.iter().any(|it| piece.starts_with(it));
        matches!(input.origin, Provenance::Coarsened { is_spelled: true, .. })
            && !written.split(['"', '\'', '(']).any(is_iso)
            || HINTS.times_of_day.within(written)
    }

    /// Whether a pattern, such as `/T.*/`, takes all that follows an ISO time's date.
    pub(super) fn cuts_off_the_time(&self, time: &Value, pattern: Span) -> bool {
        let pattern = self.program.written(pattern).trim_start_matches(['/', 'r', '"', '\'', '`']);
        ["T.*", "T.+", " .*"].iter().any(|it| pattern.starts_with(it))
            && time.is_a_time()
            && !self.may_start_with_the_hour(time)
    }

    /// Splitting an ISO time at its `T` or space gives the date first.
    pub(super) fn split(&mut self, subject: Value, arguments: &Arguments, span: Span) -> Value {
        let is_a_time = subject.is_a_time();
        let separator = match arguments.all().next() {
            Some(separator) => self.force(&separator).constant(),
            None => is_a_time.then(|| " ".to_owned()),
        };
        let follows_the_date =
            |it| matches!(it, "T" | " ") || is_a_time && matches!(it, "," | ", ");
        match separator.as_deref() {
            Some(it)
                if follows_the_date(it)
                    && subject.is_opaque()
                    && !self.may_start_with_the_hour(&subject) =>
            {
                Value::item(coarsened(subject.clone(), Precision::Day, span))
                    .join(Value::item(subject))
            }
            // What is cut off a time is its zone, or the fractions of its second.
            _ if is_a_time => Value::item(subject).join(Value::item(Value::unread(span))),
            _ if subject.is_opaque() => subject,
            Some(separator) if let Some(parts) = split_at_a_mark(&subject, separator) => parts,
            _ => Value::item(subject),
        }
    }

    /// Python's `time.replace(hour=0, ..)` clears the finer parts.
    pub(super) fn truncate_time(
        subject: &Value,
        arguments: &Arguments,
        span: Span,
    ) -> Option<Value> {
        let clears = |unit: &str| arguments.keywords.iter().any(|(keyword, ..)| keyword == unit);
        let units =
            [("hour", Precision::Day), ("minute", Precision::Hour), ("second", Precision::Minute)];
        let (_, precision) = units.into_iter().find(|(unit, _)| clears(unit))?;
        Some(coarsened(subject.clone(), precision, span))
    }
}

/// Go's named layouts. All but one show the time of day.
fn precision_of_layout(name: &str) -> Option<Precision> {
    name.strip_prefix("time.")
        .map(|layout| if layout == "DateOnly" { Precision::Day } else { Precision::Second })
}

/// A unit as it is written in code: `"day"`, `time.Hour` or `24 * time.Hour`.
pub(super) fn precision_of_unit(written: &str) -> Precision {
    let units = [
        ("year", Precision::Year),
        ("month", Precision::Month),
        ("week", Precision::Day),
        ("day", Precision::Day),
        ("24", Precision::Day),
        ("hour", Precision::Hour),
        ("minute", Precision::Minute),
    ];
    let written = written.to_ascii_lowercase();
    units
        .into_iter()
        .find(|(unit, _)| written.contains(unit))
        .map_or(Precision::Second, |(_, precision)| precision)
}
