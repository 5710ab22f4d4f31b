//! Reads the smallest step of a clock from its format.

use crate::model::Precision;

/// The precision of a time format: strftime, a Go layout, Rust's `[year]`, or moment, Luxon and date-fns tokens.
/// Text that is no format gives none.
pub fn precision_of_format(format: &str) -> Option<Precision> {
    if format.contains('%') {
        strftime(format)
    } else {
        bracketed(format).or_else(|| go_layout(format)).or_else(|| letter_tokens(format))
    }
}

fn strftime(format: &str) -> Option<Precision> {
    let mut finest = None;
    let mut characters = format.chars();
    while characters.any(|character| character == '%') {
        let is_flag = |c: &char| c.is_ascii_digit() || "-_^#:.EO".contains(*c);
        let unit = match characters.find(|character| !is_flag(character)) {
            Some('S' | 's' | 'f' | 'T' | 'X' | 'c' | 'r' | '+' | 'N' | 'L') => Precision::Second,
            Some('M' | 'R') => Precision::Minute,
            Some('H' | 'I' | 'k' | 'l' | 'p' | 'P') => Precision::Hour,
            Some('d' | 'e' | 'j' | 'a' | 'A' | 'u' | 'w' | 'D' | 'F' | 'x' | 'v') => Precision::Day,
            Some('U' | 'W' | 'V') => Precision::Day,
            Some('m' | 'b' | 'B' | 'h' | 'q') => Precision::Month,
            Some('Y' | 'y' | 'C' | 'G' | 'g') => Precision::Year,
            _ => continue,
        };
        finest = Some(finest.map_or(unit, |finest: Precision| finest.min(unit)));
    }
    finest
}

/// The components of Rust's `time` crate, as in `[year]-[month repr:short]`.
fn bracketed(format: &str) -> Option<Precision> {
    let unit = |rest: &str| match rest.split([']', ' ']).next()? {
        "second" | "subsecond" | "unix_timestamp" => Some(Precision::Second),
        "minute" => Some(Precision::Minute),
        "hour" | "period" => Some(Precision::Hour),
        "day" | "weekday" | "ordinal" | "week_number" => Some(Precision::Day),
        "month" => Some(Precision::Month),
        "year" => Some(Precision::Year),
        _ => None,
    };
    // moment's brackets hold words, between tokens of its own.
    let has_tokens = without_quoted(format).contains(|it: char| it.is_alphabetic() && it != 'T');
    format.split('[').skip(1).filter_map(unit).min().filter(|_| !has_tokens)
}

/// Go writes a layout as one fixed moment, Monday 2 January 2006 at 15:04:05.
fn go_layout(layout: &str) -> Option<Precision> {
    const PIECES: &[(&str, Precision)] = &[
        ("05", Precision::Second),
        ("04", Precision::Minute),
        ("15", Precision::Hour),
        ("3PM", Precision::Hour),
        ("3 PM", Precision::Hour),
        ("3pm", Precision::Hour),
        ("2", Precision::Day),
        ("Mon", Precision::Day),
        ("01", Precision::Month),
        ("Jan", Precision::Month),
    ];
    let rest = layout.replace("2006", " ");
    let found = PIECES.iter().find(|(piece, _)| rest.contains(piece));
    found.map(|&(_, unit)| unit).or((rest != layout).then_some(Precision::Year))
}

fn letter_tokens(format: &str) -> Option<Precision> {
    let letters = without_quoted(format);
    let mut units = Vec::new();
    for run in letters.as_bytes().chunk_by(|a, b| a == b) {
        let stands_alone = run.len() == letters.trim().len();
        units.push(match (run[0], run.len()) {
            (b's' | b'S', _) => Precision::Second,
            (b'X' | b'x', _) if stands_alone => Precision::Second,
            (b'm', _) => Precision::Minute,
            (b'H' | b'h' | b'k' | b'K' | b'a' | b'A', _) => Precision::Hour,
            // Luxon's local times. In a longer format, `T` only parts the date from the time.
            (b't' | b'f' | b'F' | b'p', _) => Precision::Minute,
            (b'T', _) if stands_alone || letters.trim_start_matches('L').starts_with('T') => {
                Precision::Minute
            }
            // moment's local formats have the time from three letters on. In a longer format,
            // `LLLL` is Luxon's and date-fns's month.
            (b'L' | b'l', 3..) if stands_alone => Precision::Minute,
            (b'L' | b'l', _) if stands_alone => Precision::Day,
            (b'D' | b'd' | b'E' | b'e' | b'c' | b'i' | b'P' | b'w' | b'W', _) => Precision::Day,
            (b'M' | b'L' | b'Q' | b'q', _) => Precision::Month,
            (b'Y' | b'y' | b'u' | b'G' | b'g', _) => Precision::Year,
            (b'T' | b'Z' | b'z' | b'X' | b'x' | b'O' | b'o' | b'V', _) => continue,
            (other, _) if other.is_ascii_alphabetic() => return None,
            _ => continue,
        });
    }
    units.into_iter().min()
}

/// moment escapes words with brackets, and Luxon and date-fns with single quotes.
fn without_quoted(format: &str) -> String {
    let mut closer = None;
    let keep = |&character: &char| {
        let was_open = closer.is_some();
        closer = match (closer, character) {
            (Some(closer), _) if closer == character => None,
            (None, '[') => Some(']'),
            (None, '\'') => Some('\''),
            (unchanged, _) => unchanged,
        };
        !was_open && closer.is_none()
    };
    format.chars().filter(keep).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn formats_show_their_smallest_step() {
        let cases: &[(Option<Precision>, &[&str])] = &[
            (Some(Precision::Second), &["%F %T", "%c", "%.3f", "2006-01-02T15:04:05Z07:00", "LTS"]),
            (Some(Precision::Second), &["yyyy-MM-dd'T'HH:mm:ssXXX", "X"]),
            (Some(Precision::Minute), &["%-I:%M %p", "3:04PM", "LLLL", "LT", "PPpp", "h:mm a"]),
            (Some(Precision::Hour), &["%Y-%m-%d %H:00", "2006-01-02 15:00", "YYYY-MM-DD HH:00"]),
            (
                Some(Precision::Day),
                &["%A, %B %-d, %Y (%Z)", "%d 100%%M", "Monday, January 2, 2006"],
            ),
            (Some(Precision::Day), &["2006-01-02 MST", "dddd, MMMM Do YYYY", "LL", "d LLLL yyyy"]),
            (Some(Precision::Day), &["[Today is] YYYY-MM-DD", "YYYY年MM月DD日", "PPP"]),
            (Some(Precision::Month), &["%B %Y", "January 2006", "MMMM yyyy", "LLLL yyyy"]),
            (Some(Precision::Year), &["%Y", "2006", "YYYY"]),
            (None, &["", "%Z", "en-US", "plain words"]),
        ];
        for &(expected, formats) in cases {
            for format in formats {
                assert_eq!(precision_of_format(format), expected, "{format}");
            }
        }
    }
}
