//! Library calls that show a part of a time.

use super::Site;
use crate::flow::time::{coarsened, precision_of_unit};
use crate::flow::value::{Provenance, Value};
use crate::flow::{Arguments, Evaluator};
use crate::form::Language;
use crate::knowledge::Effect;
use crate::model::Precision;

impl Evaluator<'_> {
    pub(super) fn on_time(
        &mut self,
        effect: Effect,
        subject: &Value,
        site: &Site,
    ) -> Option<Value> {
        let (arguments, span) = (&site.arguments, site.span);
        let precision = match effect {
            Effect::ClockIfBare => return Some(subject.clone()),
            Effect::ClockFormat => {
                let time = self.force(&arguments.all().next()?);
                return self
                    .format_time(&time, &Arguments::ready([subject.clone()], span), span)
                    .or(Some(time));
            }
            // LangChain for Go fills a template with the word that formats a time.
            Effect::TimeFormat if subject.holds().text && site.language == Language::Go => {
                return Some(self.render(subject.clone(), arguments, None, span));
            }
            Effect::TimeFormat if subject.holds().text => return Some(subject.clone()),
            // date-fns's `formatISO(now, {representation: "date"})`.
            Effect::TimeFull if self.shows_only_the_date(arguments) => Precision::Day,
            Effect::TimeFormat => {
                return self
                    .format_time(subject, arguments, span)
                    .or_else(|| Some(subject.clone()));
            }
            Effect::Format if subject.is_opaque() && arguments.keywords.is_empty() => {
                let whole = || arguments.positional.is_empty().then(|| subject.clone());
                return self.format_time(subject, arguments, span).or_else(whole);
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
                    Provenance::Clock(site.name.clone(), Precision::Minute),
                    span,
                ));
            }
            Effect::TimeSplit if subject.is_a_time() => {
                return Some(self.split(subject.clone(), arguments, span));
            }
            Effect::TimeTruncate => {
                let unit = arguments.positional.first()?.1;
                precision_of_unit(self.program.written(unit))
            }
            Effect::Replace
                if arguments
                    .positional
                    .first()
                    .is_some_and(|it| self.cuts_off_the_time(subject, it.1)) =>
            {
                Precision::Day
            }
            Effect::Replace => return Self::truncate_time(subject, arguments, span),
            Effect::ReplaceLast | Effect::ReplaceFirst => {
                let text = arguments.positional.get(usize::from(effect == Effect::ReplaceLast))?;
                let time = self.force(&text.0);
                return self
                    .cuts_off_the_time(&time, site.read)
                    .then(|| coarsened(time, Precision::Day, span));
            }
            _ => return self.part_of_time(effect, subject, span),
        };
        Some(coarsened(subject.clone(), precision, span))
    }

    fn shows_only_the_date(&mut self, arguments: &Arguments) -> bool {
        let options = arguments.all().next().map(|it| self.force(&it));
        let shown = options.and_then(|it| self.written_field(&it, "representation")?.constant());
        shown.is_some_and(|it| it == "date")
    }
}
