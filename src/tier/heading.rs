//! Reads the heading of the short lines that a value stands in, in any major language.
//!
//! ```text
//! ## Perfil del cliente
//! - Nombre: {a}
//! - Plan: {b}
//! ```

use super::vocabulary::vocabulary;
use super::{Context, Verdict, name};
use crate::model::{Evidence, Tier};

/// A longer line is prose, which ends what a heading speaks for.
const LONGEST_LINE: usize = 60;
const MOST_LINES: usize = 16;
const MOST_WORDS: usize = 5;

/// What the heading at the end of a text says about the value that follows.
pub fn of_heading(text: &str) -> Option<Verdict> {
    of_foreign_label(text).or_else(|| of_profile(text))
}

/// `Heure actuelle :` or `## Suchergebnisse`, just before the value.
fn of_foreign_label(text: &str) -> Option<Verdict> {
    let label = text.trim_end().rsplit('\n').next()?.trim().to_lowercase();
    let is_a_label = label.chars().count() <= LONGEST_LINE
        && label.split_whitespace().count() <= MOST_WORDS
        && is_heading(&label)
        && !label.starts_with("</");
    let has = |list: &String| list.split_whitespace().any(|word| label.contains(word));
    let mut known = vocabulary().headings.labels.iter().filter(|_| is_a_label);
    name::of_name(&known.find(|it| it.words.iter().all(has))?.like, Context::Template)?
        .verdict("its label")
}

fn of_profile(text: &str) -> Option<Verdict> {
    let is_short = |line: &&str| line.chars().count() <= LONGEST_LINE;
    let lines = text.rsplit('\n').map(str::trim).take(MOST_LINES).take_while(is_short);
    let mut lines = lines.enumerate().filter(|(index, line)| *index > 0 || !line.is_empty());
    let (_, heading) = lines.find(|(index, line)| *index > 0 && is_heading(line))?;
    let heading = heading.to_lowercase();
    let has = |list: &str| list.split_whitespace().any(|word| heading.contains(word));
    let known = vocabulary().headings;
    let is_short = heading.split_whitespace().filter(|it| it.contains(char::is_alphabetic)).count()
        <= MOST_WORDS;
    (is_short
        && has(&known.people)
        && has(&known.facts)
        && !has(&known.others)
        && !heading.starts_with("</"))
    .then(|| {
        Verdict::new(
            Tier::User,
            Evidence::Name,
            "its heading says that it is about the person being served".to_owned(),
        )
    })
}

/// `## Profile`, `<profile>`, `[Profile]`, `**Profile**`, `=== Profile ===` and `Profile:`.
fn is_heading(line: &str) -> bool {
    line.starts_with(['#', '<', '[', '=', '【'])
        || line.ends_with([':', '：'])
        || line.ends_with("**")
        || line.starts_with("---")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_heading_speaks_for_the_short_lines_under_it() {
        for heading in [
            "## User profile",
            "[사용자 정보]",
            "Perfil del cliente:",
            "<Kundendaten>",
            "# Данные пользователя",
        ] {
            assert!(
                of_heading(&format!("Be brief.\n{heading}\n- a: x\n- b: ")).is_some(),
                "{heading}"
            );
        }
        let prose = "Answer in plain words, and keep to the facts that you were given.";
        for text in [
            format!("## User profile\n{prose}\n"),
            "## User profile\n- a: x\n## Shop\n- b: ".to_owned(),
            "<user_info>\nx\n</user_info>\n".to_owned(),
            "## Rules for user data\n- ".to_owned(),
        ] {
            assert!(of_heading(&text).is_none(), "{text}");
        }
    }
}
