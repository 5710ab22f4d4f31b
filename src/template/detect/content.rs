//! What a file's text says about whether it is a prompt.

use super::{Candidate, Container, Naming, Sign, words};
use crate::model::Role;
use crate::template::Syntax;
use crate::template::container::{front_matter, roles};
use crate::template::syntax::{guess, guess_from_prose};

/// A prompt says who the model is, or what it must do, within this many bytes.
const OPENING: usize = 600;
/// How much of a text is searched for wording.
const SAMPLE: usize = 4096;
/// Larger data files are data sets and dumps, unless their path says otherwise.
const MAX_UNSIGNED_DATA: usize = 1 << 20;

/// Whether a text or template file is a prompt.
pub fn is_prompt_text(candidate: Candidate, path: &str, whole: &str) -> bool {
    let text = &whole[front_matter::body_start(whole)..];
    let sample = start_of(text, SAMPLE);
    let is_document = candidate.container == Container::Document;
    let is_foreign = words().wording.other_templates.occur_in(text) || is_manual(sample);
    if is_foreign && !addresses_model(sample) || words().wording.chat_templates.occur_in(text) {
        return false;
    }
    if candidate.sign >= Sign::Strong {
        let is_page = || !is_document && sample.contains("</") && is_markup(sample);
        let has_tags = !is_document && text.contains("{{") || guess(text) != Syntax::Plain;
        return has_tags && !is_page()
            || roles::are_marked(text)
            || is_prose(sample)
            || addresses_model(sample);
    }
    let syntax = guess_from_prose(text);
    let is_suggested = if is_document {
        is_prompt_document(candidate.sign, &Naming::of_file(path), syntax, whole, sample)
    } else if roles::are_marked(text) {
        return true;
    } else {
        candidate.sign == Sign::Hint || words().wording.addresses.find(sample).is_some()
    };
    is_suggested
        && !is_letter(sample)
        && (addresses_model(sample) || is_prose(sample) && !is_markup(sample))
}

/// Markdown and text are mostly manuals, so a weak sign in the path needs a clear one in the text.
fn is_prompt_document(
    sign: Sign,
    naming: &Naming,
    syntax: Syntax,
    whole: &str,
    sample: &str,
) -> bool {
    let is_system = naming.role == Role::System;
    // Coding agents send their subagents and commands, which have a description, as they stand.
    let is_subagent = whole[..front_matter::body_start(whole)].contains("\ndescription:");
    match syntax {
        _ if syntax.has_logic() => sign == Sign::Hint || addresses_model(sample),
        _ if is_subagent => false,
        Syntax::Plain => is_system && addresses_model(sample),
        _ => is_system && naming.topic.is_empty() || addresses_model(sample),
    }
}

/// A search for the keys of prompts, which spares parsing nearly every other data file.
pub fn may_hold_prompts(sign: Sign, text: &str) -> bool {
    const KEY_PARTS: &[&str] = &[
        "rompt",
        "ROMPT",
        "system",
        "SYSTEM",
        "nstruction",
        "backstory",
        "expected_output",
        "input_variables",
        "template_format",
        "execution_settings",
        "messages",
        "contents",
    ];
    let text = start_of(text, MAX_UNSIGNED_DATA);
    let is_key = |part: &str, at: usize| {
        let rest = start_of(&text[at + part.len()..], 40);
        let rest = rest.trim_start_matches(|c: char| c.is_ascii_alphanumeric() || c == '_');
        rest.trim_start_matches(['"', '\'', ' ']).starts_with([':', '='])
    };
    let is_role = |part: &str, at: usize| {
        let value = text[at + part.len()..].trim_start_matches(['"', '\'', ' ', ':', '=']);
        ["system", "developer", "user"].iter().any(|role| value.starts_with(role))
    };
    let finds = |part: &str, accepts: &dyn Fn(&str, usize) -> bool| {
        memchr::memmem::find_iter(text.as_bytes(), part).any(|at| accepts(part, at))
    };
    sign >= Sign::Strong
        || (KEY_PARTS.iter().any(|part| finds(part, &is_key))
            || finds("role", &is_role)
            || finds("You are a", &|_, _| true))
            && !is_chart(text)
}

/// Why a data file with the keys of prompts is not parsed.
pub fn size_refusal(candidate: Candidate, text: &str) -> Option<String> {
    let is_unsigned_data =
        matches!(candidate.container, Container::Data(_)) && candidate.sign < Sign::Strong;
    (is_unsigned_data && text.len() > MAX_UNSIGNED_DATA).then(|| {
        let limit = MAX_UNSIGNED_DATA >> 20;
        format!(
            "over {limit} MiB, it is taken for a data set; name it, or list it under `templates`"
        )
    })
}

/// A Helm template is YAML only once it is rendered.
pub fn is_chart(text: &str) -> bool {
    text.contains(".Values.")
}

pub fn addresses_model(text: &str) -> bool {
    let opening = start_of(text, OPENING);
    says_you_are(opening) || words().wording.addresses.find(opening).is_some()
}

/// Whether a string is at least a short sentence, not a name, path or label.
pub fn is_sentence(text: &str) -> bool {
    let sample = start_of(text, OPENING);
    sample.split_whitespace().count() >= 4
        || sample.chars().filter(|&c| is_unspaced(c)).count() >= 6
}

/// A line that gives the model a name: "You are Ada, …".
fn says_you_are(sample: &str) -> bool {
    start_of(sample, OPENING).lines().any(|line| {
        line.trim_start()
            .strip_prefix("You are ")
            .is_some_and(|it| it.starts_with(char::is_uppercase))
    })
}

/// Whether most of the text is words, as opposed to code, config or markup.
pub fn is_prose(text: &str) -> bool {
    let sample = start_of(text, SAMPLE);
    let (mut prose, mut all) = (0, 0);
    for line in sample.lines().map(str::trim).filter(|line| !line.starts_with(['#', '{'])) {
        let is_word = |token: &&str| {
            let word = token.trim_matches(|c: char| ".,:;!?()*\"'`".contains(c));
            !word.is_empty() && word.chars().all(|c| c.is_alphabetic() || c == '\'' || c == '-')
        };
        let word_count = line.split_whitespace().filter(is_word).count();
        let is_comment = line.starts_with("//") || line.starts_with("/*");
        if !is_comment && (word_count >= 4 || line.chars().any(is_unspaced)) {
            prose += line.len();
        }
        all += line.len();
    }
    prose > 0 && prose * 2 >= all
}

/// A letter of a script that is written without spaces.
fn is_unspaced(character: char) -> bool {
    matches!(character, '\u{0E00}'..='\u{0EFF}' | '\u{3040}'..='\u{9FFF}')
}

fn is_markup(sample: &str) -> bool {
    words().wording.markup.find(sample).is_some()
}

fn is_letter(sample: &str) -> bool {
    let first_line =
        sample.lines().map(str::trim).find(|it| !it.is_empty() && !it.starts_with("{%"));
    let first_line = start_of(first_line.unwrap_or_default(), 20).to_ascii_lowercase();
    words().wording.greetings.iter().any(|greeting| first_line.starts_with(greeting))
}

/// A page about prompts links to other pages, which a prompt has little use for.
fn is_manual(sample: &str) -> bool {
    sample.matches("](").count() >= 4
}

fn start_of(text: &str, length: usize) -> &str {
    &text[..text.floor_char_boundary(length)]
}
