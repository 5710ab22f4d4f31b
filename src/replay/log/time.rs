//! Times, as logs spell them.

use jiff::civil::DateTime;
use jiff::tz::TimeZone;
use jiff::{Timestamp, fmt::rfc2822};

use super::Json;

/// A time since the epoch, or a length of time.
pub type Micros = i64;

pub const SECOND: Micros = 1_000_000;
/// No time in seconds is this large before the year 5000, so a larger one has a finer unit.
const LARGEST_SECONDS: f64 = 1e11;
/// Long enough for any TTL or wait, and short enough to add to any time.
const LONGEST: Micros = 1 << 56;

pub fn micros(duration: std::time::Duration) -> Micros {
    Micros::try_from(duration.as_micros()).map_or(LONGEST, |micros| micros.min(LONGEST))
}

/// ISO 8601 (UTC unless it says otherwise), an HTTP date, or a count from the epoch in any unit.
pub(super) fn parse(value: &Json) -> Option<Micros> {
    if let Some(count) = value.as_f64() {
        let units = [1.0, 1e3, 1e6, 1e9];
        let per_second = units.into_iter().find(|unit| count.abs() / unit < LARGEST_SECONDS)?;
        return Some((count * (1e6 / per_second)).round() as Micros);
    }
    parse_text(value.as_str()?)
}

pub(super) fn parse_text(text: &str) -> Option<Micros> {
    let text = text.trim();
    let civil = || {
        let time: DateTime = text.trim_end_matches(" UTC").parse().ok()?;
        TimeZone::UTC.to_timestamp(time).ok()
    };
    let http = || Some(rfc2822::parse(text).ok()?.timestamp());
    // Ruby, Go and Git write `09:00:00 +0000`, and Go adds the zone's name.
    let spaced = || match text.split(' ').collect::<Vec<_>>()[..] {
        [date, time, offset, ..] => format!("{date}T{time}{offset}").parse().ok(),
        _ => None,
    };
    text.parse().ok().or_else(civil).or_else(spaced).or_else(http).map(Timestamp::as_microsecond)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_of_one_moment_agrees() {
        for spelling in [
            "1790845200",
            "1790845200.0",
            "1790845200000",
            r#""1790845200000000000""#,
            r#""2026-10-01T09:00:00Z""#,
            r#""2026-10-01t11:00:00+02:00""#,
            r#""2026-10-01 09:00:00.000000""#,
            r#""2026-10-01 09:00:00 UTC""#,
            r#""2026-10-01 11:00:00 +0200""#,
            r#""2026-10-01 04:00:00.0 -0500 CDT""#,
            r#""2026-10-01 09:00:00,000""#,
            r#""Thu, 01 Oct 2026 09:00:00 GMT""#,
        ] {
            let time = parse(&Json::parse(spelling).unwrap());
            assert_eq!(time, Some(1_790_845_200 * SECOND), "{spelling}");
        }
    }

    #[test]
    fn an_ambiguous_date_is_not_guessed() {
        assert_eq!(parse(&Json::Text("01/10/2026 09:00".into())), None);
    }
}
