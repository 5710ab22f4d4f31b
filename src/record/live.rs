//! Finds the present time in a text. A fixed time, such as an opening hour, is told apart by the
//! clock on the wall and by the words around it.

use std::ops::Range;
use std::sync::LazyLock;

use jiff::civil::DateTime;
use jiff::tz::{Offset, TimeZone};
use jiff::{SignedDuration, Timestamp};
use regex::{Captures, Regex};

use super::KNOWN;

/// How many bytes on each side of a time may hold its date or its label.
const REACH: usize = 48;
/// A program reads its clock a little before it sends the request.
const LEAD: SignedDuration = SignedDuration::from_secs(20);
/// Zones that are no whole number of hours from UTC, in minutes.
const ODD_ZONES: [i32; 9] = [-210, -150, 210, 270, 330, 345, 390, 570, 630];
/// A text with more times than this is a timetable, and one of them is often the present.
const FEW_TIMES: usize = 2;

/// `9:41`, `09:41:07`, `9h41`, `9時41`, or a count from the epoch.
static TIME: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new("([0-9]{1,2})(?::|h|時|时|시 ?)([0-9]{2})(:[0-9]{2})?|1[0-9]{9}")
        .expect("it is fixed")
});

/// A date and an hour in one word, as in `2027-01-02T14` and `20270102_143005`.
static STAMP: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new("(20[0-9]{2}-?[0-9]{2}-?[0-9]{2}[T_-]?[0-9]{2})[0-9]*").expect("it is fixed")
});

/// The moments at which a program may have read its clock.
pub struct Present<'a> {
    pub started: Timestamp,
    pub sent: Timestamp,
    pub zone: &'a TimeZone,
}

/// Where a text shows the present time.
pub struct Reading {
    pub range: Range<usize>,
    is_epoch: bool,
}

impl Reading {
    /// What the clock would show at another time.
    pub fn at(&self, time: Timestamp) -> String {
        time.strftime(if self.is_epoch { "%s" } else { "%H:%M" }).to_string()
    }
}

impl Present<'_> {
    pub fn find(&self, text: &str) -> Option<Reading> {
        self.find_time(text).or_else(|| self.find_stamp(text))
    }

    fn moments(&self) -> [Timestamp; 3] {
        [self.sent, self.sent - LEAD, self.started]
    }

    /// The local time, and that in UTC.
    fn at_home(&self) -> impl Iterator<Item = DateTime> {
        let both = |moment| [self.zone.to_datetime(moment), TimeZone::UTC.to_datetime(moment)];
        self.moments().into_iter().flat_map(both)
    }

    fn find_stamp(&self, text: &str) -> Option<Reading> {
        STAMP.captures_iter(text).find_map(|found| {
            let (range, digits) =
                (found.get_match().range(), found[1].replace(['-', '_', 'T'], ""));
            let is_now = self.at_home().any(|now| now.strftime("%Y%m%d%H").to_string() == digits);
            (is_now && !text[range.end..].starts_with(':'))
                .then_some(Reading { range, is_epoch: false })
        })
    }

    fn find_time(&self, text: &str) -> Option<Reading> {
        let is_timetable = TIME.find_iter(text).nth(FEW_TIMES).is_some();
        TIME.captures_iter(text).find_map(|found| {
            let start = found.get_match().start();
            // The end of a longer number, or a zone's offset.
            if text[..start].ends_with(|it: char| it.is_ascii_digit() || it == '+') {
                return None;
            }
            let Some(minute) = found.get(2) else {
                let run = (self.started - LEAD).as_second()..=self.sent.as_second() + 1;
                let reading = Reading { range: found.get_match().range(), is_epoch: true };
                return run.contains(&found[0].parse().ok()?).then_some(reading);
            };
            let reading = Reading { range: start..minute.end(), is_epoch: false };
            self.is_shown(text, &found, is_timetable)?.then_some(reading)
        })
    }

    fn is_shown(&self, text: &str, found: &Captures, is_timetable: bool) -> Option<bool> {
        let (hour, minute): (i8, i8) = (found[1].parse().ok()?, found[2].parse().ok()?);
        let (before, after) = around(text, found.get_match().range());
        let near = format!("{before} {after}").to_lowercase();
        let numbers = || near.split(|it: char| !it.is_ascii_digit()).flat_map(str::parse::<i16>);
        let is_dated = |now: DateTime| {
            [now.year(), now.day().into()].iter().all(|part| numbers().any(|it| it == *part))
        };
        let has_year = numbers().any(|number| (1970..2100).contains(&number));
        let is_labelled = KNOWN.present.iter().any(|word| near.contains(word));
        let has_seconds = found.get(3).is_some_and(|it| it.as_str() != ":00");
        let is_hour = |now: DateTime| hour == now.hour() || hour == (now.hour() + 11) % 12 + 1;
        let is_minute = |now: DateTime| is_hour(now) && minute == now.minute();

        // People choose round times, so any other is seldom fixed text.
        let is_odd = minute % 5 != 0;
        let at_home = |now: DateTime| {
            let follows_date =
                before.trim_end_matches(['T', ' ']).ends_with(&now.date().to_string());
            let is_rounded = follows_date && hour > 0 && hour == now.hour() && minute == 0;
            let is_telling = is_labelled || has_seconds || is_odd && !is_timetable;
            is_rounded || is_minute(now) && if has_year { is_dated(now) } else { is_telling }
        };
        // Some zone nearly always has a round time, or the minute in question, so the date must agree.
        let abroad =
            |now| is_minute(now) && is_dated(now) && (is_odd || is_labelled || has_seconds);
        let zones = (-12..=14).map(|hours| hours * 60).chain(ODD_ZONES);
        let zones = zones.flat_map(|minutes| Offset::from_seconds(minutes * 60));
        let mut anywhere = zones.flat_map(|zone| self.moments().map(|it| zone.to_datetime(it)));
        Some(self.at_home().any(at_home) || anywhere.any(abroad))
    }
}

/// The text on the same line before and after a range, within reach.
fn around(text: &str, Range { start, end }: Range<usize>) -> (&str, &str) {
    let before = &text[text.ceil_char_boundary(start.saturating_sub(REACH))..start];
    let after = &text[end..text.floor_char_boundary(end + REACH)];
    (before.rsplit('\n').next().unwrap_or(before), after.split('\n').next().unwrap_or(after))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The run starts at this time of 4 March 2031 in UTC, on a machine two hours east of it.
    fn found<'a>(time: &str, text: &'a str) -> Option<&'a str> {
        let started = format!("2031-03-04T{time}Z").parse().unwrap();
        let zone = &TimeZone::fixed(Offset::constant(2));
        let present = Present { started, sent: started + SignedDuration::from_secs(3), zone };
        present.find(text).map(|reading| &text[reading.range])
    }

    #[test]
    fn the_present_is_found_in_any_zone_and_format() {
        for (text, expected) in [
            ("Stamp 2031-03-04T13:41:07.123+00:00", "13:41"),
            ("Tuesday, March 4, 2031 at 3:41 PM", "3:41"),
            ("04/03/2031 19:11 IST", "19:11"),
            ("2031年3月4日 22時41分", "22時41"),
            ("Il est 15h41.", "15h41"),
            ("Opens 9:00, closes 17:00, lunch 12:30.\nNow: 15:41", "15:41"),
            ("As of 2031-03-04 15:00", "15:00"),
            ("Hour 2031-03-04T13.", "2031-03-04T13"),
            ("run_20310304_154107", "20310304_154107"),
            ("t=1930398067123", "1930398067"),
        ] {
            assert_eq!(found("13:41:07", text), Some(expected), "{text}");
        }
        assert_eq!(found("09:00:00", "The current time is 09:00."), Some("09:00"));
    }

    #[test]
    fn fixed_times_are_not_the_present_even_when_they_match_it() {
        for text in [
            "We open at 9:00 and close at 17:00.",
            "Today is 2031-03-04. The shop opens at 8:00.",
            "Example: the current time is 2024-05-01T09:00:00Z",
            "Date: 2031-03-04T00:00:00+09:00",
            "Order 1700000000 of 21930381200",
        ] {
            assert_eq!(found("09:00:00", text), None, "{text}");
        }
        assert_eq!(found("09:41:00", "Trains: 9:11, 9:41, 10:11"), None);
    }
}
