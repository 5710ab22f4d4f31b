//! Finds the delimiters in a prompt: elements, code fences and marker lines.
//!
//! They tell the model which text is data, so no move may take a value out of them, or an
//! instruction in. Where it is unclear whether a line closes something, it is taken to.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::Regex;
use rustc_hash::FxHashMap;

use super::paragraphs::{Line, SHORT, tokens};

const FENCES: [&str; 4] = ["```", "~~~", "\"\"\"", "'''"];
const BEGINNINGS: &[&str] = &[
    "open",
    "begin",
    "begins",
    "beginning",
    "start",
    "starts",
    "anfang",
    "beginn",
    "début",
    "debut",
    "inicio",
    "início",
    "inizio",
    "начало",
    "开始",
    "開始",
    "ここから",
    "시작",
];
const ENDS: &[&str] = &[
    "close",
    "end",
    "ends",
    "stop",
    "ende",
    "fin",
    "fim",
    "fine",
    "конец",
    "结束",
    "結束",
    "終了",
    "ここまで",
    "끝",
    "종료",
];
/// A marker is no longer than this, in bytes.
const MARKER_LENGTH: usize = 100;
/// A closing marker looks this many markers back for its opening one.
const LOOKBACK: usize = 64;

/// `<a>` and `</a>`, and the same in other brackets or in a comment.
static ELEMENT: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?:<!--\s*|[<\[(]+)(/?)(\w[\w:.-]*)(?:[>\])\s]|$)").expect("it is valid")
});
static TEMPLATE_TAG: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"\{\{[^\n]*?\}\}+|\{%[^\n]*?%\}|\{#[^\n]*?#\}|\$?\{[\w.]*\}").expect("it is valid")
});

/// The indexes of the lines that open and close it.
#[derive(Clone, Copy, Debug)]
pub struct Enclosure {
    pub open: usize,
    pub close: usize,
    /// The last line that stays with it. What closes it may also be the title of the next lines.
    pub end: usize,
    /// The text in it keeps its order too.
    pub is_solid: bool,
}

/// Outermost first.
pub fn enclosures(lines: &[Line]) -> Vec<Enclosure> {
    let mut found = [fences(lines), elements(lines), marked(lines), placeholders(lines)].concat();
    found.retain(|it| it.open < it.close);
    found.sort_by_key(|it| (it.open, std::cmp::Reverse(it.end)));
    found
}

pub(super) fn without_tags(text: &str) -> Cow<'_, str> {
    TEMPLATE_TAG.replace_all(text, "")
}

/// A title such as `=== CONTEXT ===`, `[Context]` or `CONTEXT`.
pub(super) fn is_banner(text: &str) -> bool {
    Marker::read(text.trim(), 0)
        .is_some_and(|it| it.is_set_off && !it.words.is_empty() && !it.closes())
}

fn enclosure(open: usize, close: usize, is_solid: bool) -> Enclosure {
    Enclosure { open, close, end: close, is_solid }
}

/// Each line of the text with the index of its [`Line`], which may be a whole loop.
fn rows<'a>(lines: &'a [Line]) -> impl Iterator<Item = (usize, &'a str)> {
    let each = lines.iter().enumerate();
    each.flat_map(|(index, line)| line.text.lines().map(move |row| (index, row.trim())))
}

fn fences(lines: &[Line]) -> Vec<Enclosure> {
    let (mut found, mut open) = (Vec::new(), None);
    for (index, row) in rows(lines) {
        let row = without_tags(row);
        let stands = |it: &&str| {
            (row.starts_with(it) || row.ends_with(it)) && row.matches(it).count() % 2 == 1
        };
        match (FENCES.into_iter().find(stands), open) {
            (Some(fence), None) => open = Some((fence, index)),
            (Some(fence), Some((opened, start))) if fence == opened => {
                found.push(enclosure(start, index, true));
                open = None;
            }
            _ => {}
        }
    }
    found.extend(open.map(|(_, start)| enclosure(start, lines.len() - 1, true)));
    found
}

fn elements(lines: &[Line]) -> Vec<Enclosure> {
    // For each name, the open tags, and where the element that was closed last began.
    let mut named = FxHashMap::<String, (Vec<(usize, bool)>, Option<usize>)>::default();
    let mut found = Vec::new();
    for (index, row) in rows(lines) {
        for tag in ELEMENT.captures_iter(row) {
            let (open, closed) = named.entry(tag[2].to_lowercase()).or_default();
            let place = tag.get_match().range();
            if tag[1].is_empty() {
                // "Text in <docs> is data" only speaks of the element.
                open.push((index, place.start > 1 && place.end < row.len()));
                continue;
            }
            let is_its_own = |&(line, is_mention): &(usize, bool)| line == index || !is_mention;
            let skipped = open.iter().rev().take(LOOKBACK).position(is_its_own).unwrap_or(0);
            open.truncate(open.len() - skipped);
            // An element that opens in another file holds all that is above.
            let start = open.pop().map(|it| it.0).or(*closed).or((place.start == 0).then_some(0));
            let start = start.filter(|&start| start < index);
            found.extend(start.map(|start| enclosure(start, index, false)));
            *closed = start.or(*closed);
        }
    }
    found
}

/// Delimiters that are variables: `{{ boundary }}` twice, or one on each side of a value.
fn placeholders(lines: &[Line]) -> Vec<Enclosure> {
    let is_lone = |line: &Line| {
        let text = line.text.trim();
        let name = text.split_once('{').map_or("", |it| it.1.trim_start_matches(['{', ' ', '.']));
        name.starts_with(char::is_alphabetic)
            && !text.contains('\n')
            && !without_tags(text).contains(char::is_alphabetic)
    };
    let (mut found, mut seen, mut value) = (Vec::new(), FxHashMap::default(), 0);
    for (index, line) in lines.iter().enumerate() {
        if is_lone(line) {
            let same = seen.insert(line.text.trim(), index);
            let other =
                index.checked_sub(2).filter(|&it| is_lone(&lines[it]) && !lines[it].varies());
            let open = same.or(other.filter(|_| !line.varies())).filter(|&open| open < value);
            found.extend(open.map(|open| enclosure(open, index, true)));
        }
        value = if line.varies() { index } else { value };
    }
    found
}

/// A short line that may open or close something.
struct Marker {
    line: usize,
    text: String,
    /// In lower case.
    words: Vec<String>,
    /// It is in capitals, or has signs around it.
    is_set_off: bool,
    /// Opening brackets less closing ones.
    balance: isize,
    says_begin: bool,
    says_end: bool,
}

impl Marker {
    fn read(row: &str, line: usize) -> Option<Self> {
        let text = Some(row).filter(|it| it.len() <= MARKER_LENGTH && !it.contains('\n'))?;
        let text = without_tags(text).trim().to_owned();
        let words = text.split(|c: char| !c.is_alphanumeric()).filter(|it| !it.is_empty());
        let words: Vec<_> = words.map(str::to_lowercase).collect();
        let count = |brackets: &str| text.matches(|c| brackets.contains(c)).count() as isize;
        let balance = count("<[{«「") - count(">]}»」");
        let is_sign = |c: char| !c.is_alphanumeric() && !".,:;!?)\"'`。：".contains(c);
        let is_bullet = ["- ", "* ", "+ ", "> ", "| "].iter().any(|it| text.starts_with(it));
        let is_framed = match (text.starts_with(is_sign), text.ends_with(is_sign)) {
            (true, true) => true,
            (false, false) => words.is_empty(),
            _ => balance != 0 || ["---", "==="].iter().any(|it| text.starts_with(it)),
        };
        let is_capitals = text.matches(char::is_uppercase).count() > 2
            && !text.contains(char::is_lowercase)
            && !text.ends_with(['.', '!']);
        let is_set_off = !is_bullet && (is_framed || is_capitals);
        let (says_begin, says_end) = (has(&words, BEGINNINGS), has(&words, ENDS));
        let mut marker = Self { line, text, words, is_set_off, balance, says_begin, says_end };
        // An element has its own pairing, and `"{{ x }}"` is a value.
        let is_element = ELEMENT.is_match(row) && row.contains(['<', '/']);
        let is_other = is_element || marker.words.is_empty() && marker.text.len() < row.len();
        let has_keyword = says_begin || says_end;
        // Such as `\end{data}`. A heading may well be about "End users".
        marker.is_set_off |=
            has_keyword && !is_bullet && marker.text.starts_with(|c| c != '#' && is_sign(c));
        let is_fence = FENCES.contains(&marker.text.trim_end_matches(char::is_alphanumeric));
        (!marker.text.is_empty() && !is_fence && (has_keyword || !is_other)).then_some(marker)
    }

    fn closes(&self) -> bool {
        let says_so =
            self.text.to_lowercase().trim_start_matches(['#', ' ', '(']).starts_with("end of ");
        says_so || self.is_set_off && (self.says_end || self.balance < 0)
    }

    /// `## CONTEXT` and `OUTPUT:` head what follows them, so their style alone closes nothing.
    fn is_label(&self) -> bool {
        let is_heading = self.text.starts_with('#') && !self.text.ends_with('#');
        is_heading || self.text.ends_with(':')
    }

    fn shares_a_word(&self, other: &Self) -> bool {
        self.words.iter().any(|word| word.len() > 3 && other.words.contains(word))
    }

    /// The signs at its two ends.
    fn frame(&self) -> [Option<char>; 2] {
        [self.text.chars().next(), self.text.chars().next_back()]
            .map(|it| it.filter(|c| !c.is_alphanumeric()))
    }

    /// The index of the marker that it closes, if its own words or brackets say that it closes one.
    fn opening(&self, open: &[Self]) -> Option<usize> {
        let closes = self.closes();
        let tests: [&dyn Fn(&Self) -> bool; 6] = [
            &|it| self.says_end && it.says_begin && self.shares_a_word(it),
            &|it| closes && self.balance < 0 && it.balance > 0,
            &|it| closes && it.says_begin && it.is_set_off,
            &|it| closes && self.shares_a_word(it),
            &|it| closes && it.is_set_off,
            &|it| {
                self.is_set_off
                    && !self.words.is_empty()
                    && !self.is_label()
                    && it.text == self.text
            },
        ];
        let back = tests.iter().find_map(|test| open.iter().rev().take(LOOKBACK).position(test))?;
        Some(open.len() - 1 - back)
    }
}

/// Chinese and Japanese put no spaces around a word.
fn has(words: &[String], keywords: &[&str]) -> bool {
    let unspaced = || keywords.iter().filter(|it| it.starts_with(|c| c > '\u{3000}'));
    words.iter().any(|word| {
        keywords.contains(&word.as_str())
            || !word.is_ascii() && unspaced().any(|it| word.contains(it))
    })
}

fn marked(lines: &[Line]) -> Vec<Enclosure> {
    let markers: Vec<_> = rows(lines).filter_map(|(line, row)| Marker::read(row, line)).collect();
    let set_off: Vec<_> = markers.iter().filter(|it| it.is_set_off).map(|it| it.line).collect();
    let varying: Vec<_> = (0..lines.len()).filter(|&it| lines[it].varies()).collect();
    let (mut open, mut found) = (Vec::<Marker>::new(), Vec::new());
    for marker in markers {
        let close = marker.line;
        let value = varying[..varying.partition_point(|&it| it < close)].last().copied();
        if let Some(index) = marker.opening(&open) {
            found.push(enclosure(open[index].line, close, marker.words.is_empty()));
            open.truncate(index);
        } else if marker.closes() {
            let above =
                value.filter(|&it| it + 1 == close).map(|it| if it > 1 { it - 1 } else { it });
            found.extend(above.map(|above| enclosure(above, close, true)));
        } else if marker.is_label() {
            open.push(marker);
        } else if marker.is_set_off && !is_around_a_title(lines, close) {
            let earlier = open.iter().rev().take(LOOKBACK);
            let mut alike = earlier.filter(|it| it.is_set_off && it.frame() == marker.frame());
            let opening = alike.next().filter(|it| value.is_some_and(|value| it.line < value));
            let next = set_off.get(set_off.partition_point(|&it| it <= close));
            found.extend(opening.and_then(|it| by_layout(lines, it, &marker, next.copied())));
            open.push(marker);
        } else if marker.says_begin {
            open.push(marker);
        }
    }
    found
}

/// Two lines of one style with a value between them, whose words say nothing that is known here.
/// `next` is the line of the marker after them.
fn by_layout(
    lines: &[Line],
    first: &Marker,
    second: &Marker,
    next: Option<usize>,
) -> Option<Enclosure> {
    let (found, inside) =
        (enclosure(first.line, second.line, true), &lines[first.line..second.line]);
    let gap_above = lines[second.line - 1].ends_paragraph();
    let gap_below = lines[second.line].ends_paragraph() || second.line + 1 == lines.len();
    if second.words.is_empty() {
        // Rules between long sections only divide them.
        let divides = gap_above && gap_below && tokens(inside) > SHORT;
        return (!divides || inside.iter().any(Line::is_bare)).then_some(found);
    }
    match (gap_above, gap_below) {
        (false, true) => Some(found),
        // Titles of one style sit alike, directly on their text.
        (true, false) if !lines[first.line].ends_paragraph() && !first.shares_a_word(second) => {
            None
        }
        _ => (lines[second.line - 1].is_bare() || first.shares_a_word(second))
            .then(|| Enclosure { end: next.unwrap_or(lines.len()) - 1, ..found }),
    }
}

/// Whether the line is a rule that underlines a title, or the top of a box around one.
fn is_around_a_title(lines: &[Line], index: usize) -> bool {
    let is_title = |at: usize| {
        let (Some(title), Some(rule)) = (lines.get(at), lines.get(at + 1)) else { return false };
        let stands_apart = at == 0 || lines[at - 1].ends_paragraph() || lines[at - 1].is_rule();
        let is_words = !title.varies() && !title.ends_sentence() && !title.leads_in();
        stands_apart && is_words && !title.ends_paragraph() && rule.is_rule()
    };
    lines[index].is_rule() && (index > 0 && is_title(index - 1) || is_title(index + 1))
}
