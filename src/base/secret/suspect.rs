//! Text that may be a secret, told by the words around it or by its shape.
//!
//! A false finding costs trust, while masking too much costs little. So this takes in far more than
//! [`super::find`] does, in three ways:
//!
//! | The text | Example |
//! |---|---|
//! | Is given to a word for a secret | `DB_PASS=swordfish`, `<password>swordfish<`, `-u admin:swordfish` |
//! | Is no word or name, and stands near such a word | `the key for staging is 7d6c5b4a3928` |
//! | Looks random, wherever it stands | `q7Lm2Zr9Tb4Wc8Nd1Vf6` |

use std::ops::Range;

use super::{WORDS, bounded, is_expression, is_mixed, is_name, is_placeholder};

/// How far a cue reaches in bytes: onward, at most to the end of the next line, and back.
const REACH: usize = 120;
const REACH_BACK: usize = 40;
/// A longer word is no label, and a longer value is judged by its start.
const LONGEST_WORD: usize = 80;

/// What a word says about the text near it, weakest first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Cue {
    /// `key` and `session` have other senses, so only an odd value is masked.
    Hint,
    Key,
    /// A user's name comes first, and then the password.
    Login,
    Password,
}

pub(super) fn ranges(text: &str) -> Vec<Range<usize>> {
    let mut scan =
        Scan { text, found: Vec::new(), reach: 0, url_end: 0, previous: "", unclaimed: None };
    let mut at = 0;
    while let Some(word) = next_word(text, at) {
        let secret = scan.secret_at(word.clone());
        scan.previous = &text[word.clone()];
        at = secret.as_ref().map_or(word.end, |secret| secret.end.max(word.end));
        scan.found.extend(secret);
    }
    scan.found
}

struct Scan<'t> {
    text: &'t str,
    found: Vec<Range<usize>>,
    /// Where the reach of the last cue ends.
    reach: usize,
    url_end: usize,
    previous: &'t str,
    /// The last odd word that no cue reached, as in "use 7d6c5b4a3928 as the key".
    unclaimed: Option<Range<usize>>,
}

impl Scan<'_> {
    /// The secret that this word is, or leads to.
    fn secret_at(&mut self, word: Range<usize>) -> Option<Range<usize>> {
        let (text, written) = (self.text, &self.text[word.clone()]);
        let is_near = word.start < self.reach;
        if word.start >= self.url_end && text[word.end..].starts_with("://") {
            self.url_end =
                word.end + run(&text[word.end..], |c| !c.is_whitespace() && !is_quote(c));
        }
        if let Some(value) = self.option_value(&word, is_near) {
            return Some(value);
        }
        if let Some(password) = self.user_info(&word).filter(|it| is_odd(&text[it.clone()])) {
            return Some(password);
        }
        let is_value = || !text[word.end..].starts_with('(') && !self.is_path(&word);
        let is_odd = is_odd(written) && is_value();
        let is_in_query = word.start < self.url_end && text[..word.start].ends_with('=');
        if is_odd && (is_near || is_in_query)
            || self.is_random(&word) && is_value() && !self.is_identifier(written)
        {
            let end =
                word.end + run(&text[word.end..], |c| is_bare_value(c) && !"&]}>".contains(c));
            return Some(word.start..text[..end].trim_end_matches('.').len());
        }
        if is_odd {
            self.unclaimed = Some(word.clone());
        }
        let (cue, is_last) = cue(self.previous, written)?;
        self.open_reach(&word);
        match cue {
            _ if !is_last => None,
            Cue::Hint => None,
            Cue::Login => second_of_pair(text, word.end),
            _ => given_value(text, word, cue),
        }
    }

    fn open_reach(&mut self, word: &Range<usize>) {
        let is_close = |odd: &Range<usize>| {
            word.start <= odd.end + REACH_BACK
                && self.text.get(odd.end..word.start).is_some_and(|it| !it.contains('\n'))
        };
        self.found.extend(self.unclaimed.take().filter(is_close));
        let near = bounded(&self.text[word.end..], REACH);
        let lines = near.match_indices('\n').nth(1).map_or(near.len(), |(end, _)| end);
        // Within a table's reach, another look at its rows would make the scan quadratic.
        if self.reach <= word.end + lines {
            self.reach = table_end(self.text, word).max(word.end + lines);
        }
    }

    /// As in `curl -u admin:VALUE`, and `mysql -pVALUE`, where the command is the cue.
    fn option_value(&self, word: &Range<usize>, is_near: bool) -> Option<Range<usize>> {
        let written = Some(&self.text[word.clone()]).filter(|it| it.starts_with('-'))?;
        // Short options run together, as in `-sSu admin:VALUE` and `-uadmin:VALUE`.
        let is_short = !written.starts_with("--");
        if is_short && written.starts_with("-u") && self.text[word.end..].starts_with(':') {
            return value_at(self.text, word.end + 1);
        }
        let names_user =
            is_short && written.ends_with(['u', 'U', 'a']) || written.ends_with("-user");
        if names_user && let Some(password) = second_of_pair(self.text, word.end) {
            return Some(password);
        }
        let mut options = WORDS.password_options.iter().filter(|_| is_near);
        match options.find_map(|option| written.strip_prefix(option))? {
            "" => given_value(self.text, word.clone(), Cue::Password),
            value => value_at(self.text, word.end - value.len()),
        }
    }

    /// A report must keep the names of files, which may well be hashes.
    fn is_path(&self, word: &Range<usize>) -> bool {
        let is_extension = |it: &str| {
            let letters = it.trim_end_matches('2');
            (1..=10).contains(&letters.len()) && letters.bytes().all(|it| it.is_ascii_lowercase())
        };
        let has_extension =
            |name: &str| name.rsplit_once('.').is_some_and(|(_, it)| is_extension(it));
        let near = bounded(&self.text[word.start..], 2 * REACH);
        let path = &near[..run(near, |c| is_word(c) || c == '/')];
        word.start >= self.url_end
            && !path.contains('@')
            && has_extension(path.trim_end_matches('.'))
    }

    /// As in Go's `root:VALUE@tcp(db)`, and in `https://VALUE@host`.
    fn user_info(&self, word: &Range<usize>) -> Option<Range<usize>> {
        let before = &self.text[..word.start];
        let is_placed =
            before.ends_with(':') && self.previous != "mailto" || before.ends_with("://");
        let length = self.text[word.clone()].rfind('@').filter(|_| is_placed)?;
        Some(word.start..word.start + length)
    }

    fn is_random(&self, word: &Range<usize>) -> bool {
        // In Base64, `/` and `+` are letters too.
        let near = bounded(&self.text[word.start..], LONGEST_WORD);
        let base64 = &near[..run(near, |c| c.is_ascii_alphanumeric() || c == '/' || c == '+')];
        pieces(&self.text[word.clone()]).any(is_random)
            || base64.len() >= 24
                && base64.contains(char::is_uppercase)
                && is_random(base64)
                && pieces(base64).take(1).chain([base64]).all(is_wordless)
    }

    /// As in `trace id: VALUE` and `req_VALUE`, which `replay` is asked to show.
    fn is_identifier(&self, written: &str) -> bool {
        let names_one = |word: Option<&str>| word.is_some_and(|it| lists(&WORDS.identifiers, it));
        names_one(parts(self.previous).last()) || names_one(written.split(['_', '-']).next())
    }
}

fn next_word(text: &str, mut at: usize) -> Option<Range<usize>> {
    loop {
        let rest = &text[at..];
        let first = rest.chars().next()?;
        at += match rest.as_bytes() {
            // `\n` in a string and `%3D` in a URL divide words.
            [b'\\', b'n' | b'r' | b't', ..] => 2,
            [b'%', b'0'..=b'7', low, ..] if low.is_ascii_hexdigit() => 3,
            _ if is_word(first) => return Some(at..at + run(rest, is_word_like(rest))),
            _ => first.len_utf8(),
        };
    }
}

fn is_word(character: char) -> bool {
    character.is_alphanumeric() || "-_.!@#$^*+~".contains(character)
}

/// Chinese and Japanese put no space before a value, so their letters and ours make separate words.
fn is_word_like(start: &str) -> impl Fn(char) -> bool {
    let is_wide = |character| character >= '\u{2e80}';
    let starts_wide = start.starts_with(is_wide);
    move |character| is_word(character) && is_wide(character) == starts_wide
}

fn is_quote(character: char) -> bool {
    matches!(character, '"' | '\'' | '`')
}

fn is_bare_value(character: char) -> bool {
    character.is_ascii_graphic() && !is_quote(character) && !"\\,;<)|".contains(character)
}

/// The length of the start of `text` that is made of such characters.
fn run(text: &str, accepts: impl Fn(char) -> bool) -> usize {
    text.find(|character| !accepts(character)).unwrap_or(text.len())
}

/// The words of a name, as in `db`, `Pass` of `dbPass2`.
fn parts(name: &str) -> impl Iterator<Item = &str> {
    let mut rest = bounded(name, LONGEST_WORD);
    std::iter::from_fn(move || {
        rest = rest.trim_start_matches(|c: char| !c.is_alphabetic());
        let capitals = run(rest, char::is_uppercase);
        let length = capitals + run(&rest[capitals..], |c| c.is_alphabetic() && !c.is_uppercase());
        let part;
        (part, rest) = rest.split_at(length);
        (length > 0).then_some(part)
    })
}

fn lists(list: &[String], word: &str) -> bool {
    list.iter().any(|ours| ours.eq_ignore_ascii_case(word))
}

/// The strongest cue in a name, and whether the name ends in it. `password_hint` holds none itself.
fn cue(previous: &str, name: &str) -> Option<(Cue, bool)> {
    let is_constant = name.contains('_') && !name.contains(char::is_lowercase);
    let mut folded = parts(previous).last().unwrap_or_default().to_lowercase();
    let mut strongest = None;
    for part in parts(name) {
        let (start, is_foreign) = (folded.len(), !part.is_ascii());
        folded.extend(part.chars().flat_map(char::to_lowercase));
        // `PGPASSWORD` and "API key" end in a label, and `数据库密码是` holds one.
        let has = |labels: &[String]| {
            let holds = |it: &str| is_foreign && !it.is_ascii() && folded[start..].contains(it);
            labels.iter().any(|label| folded.ends_with(label) || holds(label))
        };
        let here = match () {
            () if has(&WORDS.password_labels) => Some(Cue::Password),
            () if lists(&WORDS.password_words, part) => Some(Cue::Password),
            () if lists(&WORDS.login_words, part) => Some(Cue::Login),
            () if has(&WORDS.key_labels) || has(&WORDS.token_labels) => Some(Cue::Key),
            () if lists(&WORDS.hint_words, part) => Some(Cue::Hint),
            () => None,
        };
        strongest = match (strongest, here) {
            // `DB_PASSWORD_LIVE` is still a secret's name.
            (Some((known, _)), _) if here.is_none() => Some((known, is_constant)),
            (known, here) => here.max(known.map(|(known, _)| known)).map(|cue| (cue, true)),
        };
    }
    strongest
}

/// The value that a label is given, whatever stands between them in the language at hand.
fn given_value(text: &str, label: Range<usize>, cue: Cue) -> Option<Range<usize>> {
    let (before, name) = (&text[..label.start], &text[label.clone()]);
    let content = bounded(&text[label.end..], REACH).strip_prefix('>');
    let is_element = !before.ends_with('/') && content.is_some_and(|it| it.contains("</"));
    let is_markup = name.starts_with('-') || is_element;
    let mut rest = text[label.end..].trim_start_matches(|c| is_quote(c) || c == '\\' || c == ']');
    let is_argument = rest.len() < text.len() - label.end;
    // As in `--password VALUE`, and in a Dockerfile's `ENV DB_PASSWORD VALUE`.
    let mut is_given = name.starts_with('-') || before.ends_with("ENV ");
    for _ in 0..LONGEST_WORD {
        let word = &rest[..run(bounded(rest, LONGEST_WORD), char::is_alphabetic)];
        let length = match rest.chars().next()? {
            separator @ (':' | '=' | '：' | '>') => {
                is_given |= separator != '>' || is_markup;
                separator.len_utf8()
            }
            '-' if rest.starts_with("->") => 2,
            ',' if is_argument && !is_given => 1,
            '|' if before.ends_with("| ") && !is_given => {
                is_given = true;
                1
            }
            ' ' | '\t' | '*' | '&' | '(' | '\\' | '?' | '|' => 1,
            _ if lists(&WORDS.types, word) || lists(&WORDS.linking_words, word) => {
                is_given |= word == "is";
                word.len()
            }
            _ => break,
        };
        rest = &rest[length..];
    }
    let start = text.len() - rest.len();
    let is_quoted = rest.starts_with(is_quote);
    let head = value_at(bounded(rest, LONGEST_WORD), 0)?;
    let (value, after) = (&rest[head.clone()], &rest[head.end..]);
    let is_long_enough = match cue {
        Cue::Password => value.len() >= 4,
        _ => is_given && value.len() >= if is_quoted || is_mixed(value) { 6 } else { 12 },
    };
    let is_meant = if is_quoted {
        is_given || !rest.starts_with('`')
    } else {
        // Code passes `password=db_password`, where a shell and markup hold the value itself.
        let gap = &text[label.end..start];
        let is_literal = is_markup || gap == "=" && !name.contains(char::is_lowercase);
        let goes_on = after.strip_prefix(' ').is_some_and(|it| it.starts_with(char::is_alphabetic));
        let is_prose = gap.contains(' ') && is_name(value) && goes_on;
        let is_code = is_expression(value) || is_name(value) && self::cue("", value).is_some();
        is_given && !value.starts_with('-') && (is_literal || !is_prose && !is_code)
    };
    let is_secret = is_long_enough && is_meant && !lists(&WORDS.plain_values, value);
    value_at(text, if is_secret { start } else { return None })
}

/// The password of `admin:VALUE`, `admin / VALUE` or `("admin", "VALUE")`, which follows `start`.
fn second_of_pair(text: &str, start: usize) -> Option<Range<usize>> {
    let near = bounded(&text[start..], REACH);
    let pair = near.trim_start_matches([' ', '=', ':', '(', '[']);
    let is_call = near[..near.len() - pair.len()].contains(['(', '[']);
    let name = pair.trim_start_matches(is_quote);
    let after_name = Some(run(name, is_word)).filter(|&length| length > 0).map(|it| &name[it..])?;
    let second = if is_call {
        let rest = after_name.trim_start_matches(is_quote).strip_prefix(',')?.trim_start();
        Some(rest.trim_start_matches("Some(")).filter(|it| it.starts_with(is_quote))?
    } else {
        let is_apart = near.starts_with([' ', '=']) || near.starts_with(": ");
        let rest = after_name.strip_prefix(':').or_else(|| after_name.strip_prefix(" / "));
        rest.filter(|it| is_apart && !it.starts_with('/'))?
    };
    value_at(text, start + near.len() - second.len())
}

/// The quoted or bare value that starts at `start`, unless it only stands in for one.
fn value_at(text: &str, start: usize) -> Option<Range<usize>> {
    let quote = text[start..].chars().next().filter(|&first| is_quote(first));
    let start = start + usize::from(quote.is_some());
    let rest = &text[start..];
    let length_in = |rest: &str| match quote {
        Some(quote) => rest[..run(rest, |c| c != quote && c != '\n')].trim_end_matches('\\').len(),
        None => rest[..run(rest, is_bare_value)].trim_end_matches('.').len(),
    };
    let head = &rest[..length_in(bounded(rest, LONGEST_WORD))];
    // In `"Password: " + value`, the quote ends a string.
    let is_value = !head.starts_with([' ', ',', ')']) && !is_placeholder(head);
    is_value.then(|| start..start + length_in(rest))
}

/// A cue that is a whole cell of a table's heading reaches over all of its rows.
fn table_end(text: &str, cell: &Range<usize>) -> usize {
    let before = text[..cell.start].trim_end_matches([' ', '"']).chars().next_back();
    let after = text[cell.end..].trim_start_matches([' ', '"']).chars().next();
    let is_edge = |it: &Option<char>| it.is_none_or(|c| "|,;\t\r\n".contains(c));
    let mut edges = [before, after].into_iter().flatten();
    let divider =
        edges.find(|c| "|,;\t".contains(*c)).filter(|_| [before, after].iter().all(is_edge));
    let Some(divider) = divider else { return cell.end };
    let lines = text[cell.end..].split_inclusive('\n').enumerate();
    let rows = lines.take_while(|(number, line)| *number == 0 || line.contains(divider));
    cell.end + rows.map(|(_, line)| line.len()).sum::<usize>()
}

/// The runs of letters and digits in a word.
fn pieces(word: &str) -> impl Iterator<Item = &str> {
    word.split(|c: char| !c.is_ascii_alphanumeric())
}

/// How often a letter follows a digit, which names such as `sha256` and `gpt-4o` do once at most.
fn strewn(word: &str) -> usize {
    let pairs = word.as_bytes().windows(2);
    pairs.filter(|pair| pair[0].is_ascii_digit() && pair[1].is_ascii_alphabetic()).count()
}

/// Whether less than half of a piece could be words, as `build`, `Prompt` and `HTTP` could.
fn is_wordless(piece: &str) -> bool {
    let runs = piece.as_bytes().chunk_by(|a, b| {
        a.is_ascii_lowercase() == b.is_ascii_lowercase() && a.is_ascii_digit() == b.is_ascii_digit()
    });
    let is_vowel = |letter: &u8| b"aeiou".contains(&letter.to_ascii_lowercase());
    let in_words = runs.map(|run| match run[0] {
        _ if run.split(is_vowel).any(|consonants| consonants.len() > 4) => 0,
        b'a'..=b'z' if !run.iter().any(is_vowel) => 0,
        b'a'..=b'z' if run.len() >= 3 => run.len() + 1,
        b'A'..=b'Z' if run.len() >= 4 => run.len(),
        _ => 0,
    });
    in_words.sum::<usize>() * 2 < piece.len()
}

/// No word, name, number or version: `7d6c5b4a`, or as people make them up, `hunter22` and `p@ss-W0rd`.
fn is_odd(word: &str) -> bool {
    let is_odd = |piece: &str| {
        let has_cases = piece.contains(char::is_uppercase) && piece.contains(char::is_lowercase);
        piece.len() >= 7 && is_mixed(piece)
            || piece.len() >= if has_cases { 8 } else { 20 } && (!has_cases || is_wordless(piece))
    };
    let has_symbol = word.trim_start_matches(['@', '#', '$']).contains(['!', '@', '#', '$', '^']);
    word.len() >= 7
        && (pieces(word).any(is_odd) || is_mixed(word) && (has_symbol || strewn(word) >= 3))
}

fn is_random(piece: &str) -> bool {
    let has_cases = || piece.contains(char::is_lowercase) && piece.contains(char::is_uppercase);
    match piece.len() {
        0..10 => false,
        10..20 => has_cases() && strewn(piece) >= 2 && is_wordless(piece),
        _ if has_cases() => strewn(piece) >= 3 || is_wordless(piece),
        length => length >= 32 && strewn(piece) >= 3,
    }
}
