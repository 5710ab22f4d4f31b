//! Picks the functions that may hold a sink from a file's text, so that most files are never parsed.

use std::sync::LazyLock;

use aho_corasick::AhoCorasick;

use super::Sinks;
use crate::eval::program::words::{surroundings, word_around};
use crate::eval::program::{FunctionRef, Program};
use crate::prompt::FileId;

/// Every word that makes a sink has one of these in it. They are spelt out in each case because
/// exact patterns are searched several times faster.
const STEMS: &[&str] = &[
    "sys",
    "Sys",
    "SYS",
    "nstruction",
    "NSTRUCTION",
    "eveloper",
    "tool",
    "Tool",
    "preamble",
    "escription(",
    "backstory",
    "dynamic_prompt",
    "\"properties\"",
    "\"enum\"",
    "_cache_key",
    "promptCacheKey",
    "cache_salt",
    "add_datetime",
    "unction_decl",
];

static SEARCH: LazyLock<AhoCorasick> = LazyLock::new(|| {
    let mut builder = AhoCorasick::builder();
    builder
        .match_kind(aho_corasick::MatchKind::LeftmostFirst)
        .build(STEMS)
        .expect("a few short words always fit")
});

/// The functions worth summarising, and whether the file speaks of models.
pub fn functions_with_sinks(
    sinks: &Sinks,
    program: &Program,
    file: FileId,
) -> (Vec<FunctionRef>, bool) {
    let text = program.text(file);
    let mut offsets: Vec<_> = (SEARCH.find_iter(text))
        .map(|found| word_around(text, found.start() + 1))
        .filter(|word| {
            let (before, after) = surroundings(text, word.clone());
            may_be_sink(sinks, before, &text[word.clone()], after)
        })
        .map(|word| word.start as u32)
        .collect();
    for name in &sinks.declared {
        offsets.extend(program.mentions_in(file, name).iter().map(|mention| mention.offset));
    }
    if offsets.is_empty() {
        return (Vec::new(), false);
    }
    let is_near_models = sinks.speaks_of_models(text)
        || sinks.speaks_of_models(program.project.files.path(file))
        || !sinks.declared.is_empty();
    let is_sure = |&offset: &u32| {
        let word = &text[word_around(text, offset as usize)];
        word == "system" || sinks.is_system_prompt(word)
    };
    if !is_near_models && !offsets.iter().any(is_sure) {
        return (Vec::new(), false);
    }
    (program.functions_at(file, offsets), is_near_models)
}

fn may_be_sink(sinks: &Sinks, before: &str, word: &str, after: &str) -> bool {
    let is_import = ["import ", "from ", "use ", "pub use ", "//", "# ", "* "]
        .iter()
        .any(|start| before.starts_with(start));
    if is_import {
        return false;
    }
    let vocabulary = &sinks.vocabulary;
    let is_quoted = before.ends_with(['"', '\'']) && after.starts_with(['"', '\'']);
    let next = after.trim_start_matches(['"', '\'', ']']).trim_start();
    let is_set =
        next.starts_with([':', '=', '(']) && !next.starts_with("==") && !next.starts_with("::")
            || next.starts_with("+=");
    let is_shorthand = before.len() <= 1 + before.trim_end_matches([' ', '{', ',']).len()
        && after.starts_with(',')
        && before.is_empty()
        || (before.ends_with(", ") || before.ends_with("{ "))
            && (after.starts_with(',') || after.starts_with(" }"));
    let has_stem = |stem: &str| word.contains(stem);
    if word.eq_ignore_ascii_case("description") {
        return before.starts_with("func (") && before.contains("Tool)")
            || before.ends_with("fn ")
            || before == "def ";
    }
    if has_stem("ool") {
        let is_list_result = (before.ends_with("[]")
            || before.ends_with(['[', '<', '.', ':', '*', ' '])
            || after.starts_with("[]"))
            && (before.contains("->") || before.contains("):") || before.starts_with("func "))
            && (before.contains(['[', '<']) || after.starts_with("[]"));
        return (is_set || is_shorthand) && vocabulary.tools.has(word)
            || (after.starts_with('(') || before.starts_with('@'))
                && vocabulary.tool_makers.has(word)
            || (is_list_result || after.trim_start().starts_with(['(', '{']))
                && word.starts_with(char::is_uppercase)
                && vocabulary.tool_types.ends(word);
    }
    if word.eq_ignore_ascii_case("system") || word == "developer" {
        let is_compared =
            before.trim_end_matches(['"', '\'', ' ']).ends_with("==") || before.contains("!=");
        return !is_compared
            && (is_quoted || is_set || is_shorthand || before.ends_with(['.', ':']));
    }
    if word.ends_with("System") && before.contains("ole") {
        return true;
    }
    sinks.is_system_prompt(word)
        || has_stem("SystemMessage")
        || vocabulary.system_keys.has(word) && (is_set || is_shorthand || before.starts_with('@'))
        || ["properties", "enum"].contains(&word) && is_quoted && is_set
        || [
            "dynamic_prompt",
            "prompt_cache_key",
            "promptCacheKey",
            "cache_salt",
            "function_declarations",
        ]
        .contains(&word)
        || vocabulary.clock_options.contains_key(word)
}
