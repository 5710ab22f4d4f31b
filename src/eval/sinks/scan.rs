//! Picks the functions that may hold a sink from a file's text, so that most files are never parsed.

use std::ops::Range;
use std::sync::LazyLock;

use aho_corasick::AhoCorasick;

use super::Sinks;
use crate::base::FileId;
use crate::eval::program::words::{surroundings, word_around};
use crate::eval::program::{FunctionRef, Program};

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
    "input_schema",
    "inputSchema",
    "parameters: {",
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
        .filter(|word| Spot::at(text, word.clone()).may_be_sink(sinks))
        .map(|word| word.start as u32)
        .collect();
    for name in &sinks.declared {
        offsets.extend(program.mentions_in(file, name).iter().map(|mention| mention.offset));
    }
    if offsets.is_empty() {
        return (Vec::new(), false);
    }
    let is_near_models = sinks.speaks_of_models(text)
        || sinks.speaks_of_models(program.files.path(file))
        || !sinks.declared.is_empty();
    let has_roles = text.contains("role") || text.contains("Role");
    let is_sure = |&offset: &u32| {
        let word = &text[word_around(text, offset as usize)];
        word == "system" && has_roles || sinks.is_system_prompt(word)
    };
    if !is_near_models && !offsets.iter().any(is_sure) {
        return (Vec::new(), false);
    }
    (program.functions_at(file, offsets), is_near_models)
}

/// A word with the text around it on its line, and the text that follows.
struct Spot<'a> {
    before: &'a str,
    word: &'a str,
    after: &'a str,
    ahead: &'a str,
}

impl<'a> Spot<'a> {
    fn at(text: &'a str, word: Range<usize>) -> Self {
        const LOOK_AHEAD: usize = 400;
        let (before, after) = surroundings(text, word.clone());
        let ahead = &text[word.end..text.floor_char_boundary(word.end + LOOK_AHEAD)];
        Self { before, word: &text[word], after, ahead }
    }

    fn is_quoted(&self) -> bool {
        self.before.ends_with(['"', '\'']) && self.after.starts_with(['"', '\''])
    }

    /// It is assigned, called or given as a key, if only as in `{ model, system }`.
    fn is_given(&self) -> bool {
        let next = self.after.trim_start_matches(['"', '\'', ']']).trim_start();
        let is_set =
            next.starts_with([':', '=', '(']) && !next.starts_with("==") && !next.starts_with("::");
        let follows_a_key =
            self.before.is_empty() || self.before.ends_with(", ") || self.before.ends_with("{ ");
        is_set
            || next.starts_with("+=")
            || follows_a_key && (self.after.starts_with(',') || self.after.starts_with(" }"))
    }

    fn may_be_sink(&self, sinks: &Sinks) -> bool {
        const NOT_CODE: &[&str] = &["import ", "from ", "use ", "pub use ", "//", "# ", "* "];
        let (word, vocabulary) = (self.word, &sinks.vocabulary);
        match word {
            _ if NOT_CODE.iter().any(|start| self.before.starts_with(start)) => false,
            "description" => self.before.ends_with("fn ") || self.before == "def ",
            "Description" => self.before.starts_with("func (") && self.before.contains("Tool)"),
            "input_schema" | "inputSchema" => self.is_given(),
            "parameters" => {
                self.is_given() && self.ahead.trim_start_matches(['"', ':', ' ']).starts_with('{')
            }
            "properties" | "enum" => self.is_quoted() && self.is_given(),
            "system" | "System" | "SYSTEM" | "developer" => self.may_be_system_role(),
            "dynamic_prompt"
            | "prompt_cache_key"
            | "promptCacheKey"
            | "cache_salt"
            | "function_declarations" => true,
            _ if word.contains("ool") => self.may_be_tools(sinks),
            _ if word.ends_with("System") || word.ends_with("_system") => {
                (self.before.contains("ole") || word.contains("ole") || word.contains("Message"))
                    && self.may_be_system_role()
                    || self.after.starts_with('(')
            }
            _ => {
                sinks.is_system_prompt(word)
                    || word.contains("SystemMessage")
                    || (self.is_given() || self.before.starts_with('@'))
                        && vocabulary.system_keys.has(word)
                    || vocabulary.clock_options.contains_key(word)
            }
        }
    }

    fn may_be_system_role(&self) -> bool {
        if self.before.contains("==") || self.before.contains("!=") {
            return ["+=", "ontent = ", "ontent\"] = "]
                .iter()
                .any(|edit| self.ahead.contains(edit));
        }
        self.is_quoted() && !self.before.ends_with("extern \"")
            || self.is_given()
            || self.before.ends_with('.') && self.after.starts_with(['.', '['])
            || self.before.ends_with(['.', ':', ' ']) && self.word.starts_with(char::is_uppercase)
    }

    fn may_be_tools(&self, sinks: &Sinks) -> bool {
        let (before, vocabulary) = (self.before, &sinks.vocabulary);
        if self.is_given() && vocabulary.tools.has(self.word)
            || (self.after.starts_with('(') || before.starts_with('@'))
                && vocabulary.tool_makers.has(self.word)
        {
            return true;
        }
        let is_in_result =
            before.contains("->") || before.contains("):") || before.starts_with("func ");
        let is_listed = before.contains(['[', '<']) || self.after.starts_with("[]");
        let is_made = self.after.starts_with(['(', '{'])
            || self.after.starts_with(" {") && !is_in_result
            || self.after.starts_with(".from_");
        (is_in_result && is_listed || is_made)
            && self.word.starts_with(char::is_uppercase)
            && vocabulary.tool_types.ends(self.word)
    }
}
