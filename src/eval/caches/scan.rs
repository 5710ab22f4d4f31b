//! Picks the places that may use a cache from a file's text, so that few files are parsed for it.

use std::sync::LazyLock;

use aho_corasick::{AhoCorasick, MatchKind};

use super::CacheSettings;
use crate::eval::program::Program;
use crate::eval::program::words::{surroundings, word_around};

/// How far from a lookup its work is looked for, in bytes.
const REACH: usize = 2500;

/// Without their first letter where it comes in either case: exact patterns are searched faster.
const CACHES: &[&str] = &["cache", "Cache", "CACHE", "emoi", "memo", "MEMO", "edis", "rdb"];
/// A map needs no telling name to be a cache of what these give.
const MODEL_CALLS: &[&str] = &[
    "ompletions.",
    "essages.create",
    "essages.New",
    "esponses.create",
    "enerate_content",
    "enerateContent",
    "enerateText",
    "ChatCompletion(",
    "completion(",
    "llm.",
    "_llm(",
    "llm import",
    "/llm",
    "LLM(",
];
const MAP_STORES: &[&str] = &["] = ", ".set(", ".insert(", ".Store(", ".setex(", "global "];
const PROVIDERS: &[&str] = &[
    "openai",
    "OpenAI",
    "anthropic",
    "Anthropic",
    "genai",
    "litellm",
    "langchain",
    "langchain_core",
    "ollama",
    "generateText",
];
/// One of these stands near any cache that has to do with a model.
const NEIGHBOURS: &[&str] = &[
    "prompt",
    "Prompt",
    "PROMPT",
    "llm",
    "LLM",
    "Llm",
    "ompletion",
    "messages",
    "Messages",
    "mbed",
    "nstruction",
    "question",
    "Question",
    "answer",
    "Answer",
    "etriev",
    "imilar",
    "emantic",
    "enerateText",
    "enerateObject",
    "enerate_content",
    "openai",
    "OpenAI",
    "nthropic",
    "genai",
    "@tool",
    "_tool\n",
];

static STEMS: LazyLock<AhoCorasick> = LazyLock::new(|| search(&[CACHES, MODEL_CALLS].concat()));
static STORES: LazyLock<AhoCorasick> = LazyLock::new(|| search(MAP_STORES));
static NEAR: LazyLock<AhoCorasick> = LazyLock::new(|| search(NEIGHBOURS));

fn search(patterns: &[&str]) -> AhoCorasick {
    let mut builder = AhoCorasick::builder();
    builder.match_kind(MatchKind::LeftmostFirst).build(patterns).expect("a few short words fit")
}

/// Whether any source file names a provider or a framework. It reads no text.
pub fn uses_models(program: &Program) -> bool {
    program.files().any(|(file, ..)| PROVIDERS.iter().any(|word| program.may_mention(file, word)))
}

/// The offsets in a source file that are worth a closer look.
pub fn offsets(text: &str, uses_models: bool, settings: &CacheSettings) -> Vec<u32> {
    let is_short = text.len() < 2 * REACH;
    let is_near_models = |offset: usize| {
        let end = text.floor_char_boundary(offset + REACH);
        uses_models && is_short
            || NEAR.is_match(&text[text.floor_char_boundary(offset.saturating_sub(REACH))..end])
    };
    let (mut offsets, mut may_have_maps) = (Vec::new(), false);
    for found in STEMS.find_iter(text) {
        let start = found.start();
        if found.pattern().as_usize() >= CACHES.len() {
            may_have_maps = true;
        } else if may_be_lookup(text, start) && is_near_models(start) {
            offsets.push(start);
            let uses = variable_made_at(text, start).map(|name| text.match_indices(name));
            offsets.extend(uses.into_iter().flatten().map(|(start, _)| start));
        }
    }
    if may_have_maps {
        let stores = STORES.find_iter(text).map(|found| found.start());
        offsets
            .extend(stores.filter(|&start| follows_a_lookup(text, start) && is_near_models(start)));
    }
    for name in settings.names.iter().chain(&settings.model_calls) {
        offsets.extend(text.match_indices(name.as_str()).map(|(start, _)| start));
    }
    let memoisers = settings.memoisers.iter().flat_map(|memoiser| memoiser.names.spellings());
    let stores = settings.stores.iter().flat_map(|store| store.made_by.spellings());
    for start in memoisers.chain(stores).flat_map(|name| in_any_style(text, name)) {
        offsets.push(start);
        let uses = variable_made_at(text, start).map(|name| text.match_indices(name));
        offsets.extend(uses.into_iter().flatten().map(|(start, _)| start));
    }
    offsets.into_iter().map(|offset| offset as u32).collect()
}

/// The `answers` of `answers = new LRUCache(..)`.
fn variable_made_at(text: &str, offset: usize) -> Option<&str> {
    let range = word_around(text, offset);
    let is_maker =
        text[range.clone()].starts_with(char::is_uppercase) || text[range.clone()] == *"redis";
    let (before, _) = surroundings(text, range);
    let (target, rest) = before.split_once(" = ").filter(|_| is_maker)?;
    let target = target.split(':').next()?;
    let name = &target[word_around(target, target.len())];
    (!name.is_empty() && !rest.contains('(')).then_some(name)
}

/// Whether the map that is written at an offset is tested a little earlier.
fn follows_a_lookup(text: &str, store: usize) -> bool {
    let (line, _) = surroundings(text, store..store);
    let holder =
        if text[store..].starts_with(']') { line.split('[').next().unwrap_or(line) } else { line };
    let name = &holder[word_around(holder, holder.len())];
    let earlier = &text[text.floor_char_boundary(store.saturating_sub(REACH))..store];
    let is_lookup = |(start, _): (usize, &str)| {
        let (before, after) = surroundings(earlier, start..start + name.len());
        [".get(", ".has(", ".Load("].iter().any(|method| after.starts_with(method))
            || before.starts_with("if ") && (before.contains(" in ") || after.starts_with('['))
            || before.contains(", ok := ")
    };
    text[store..].starts_with("global ")
        || !name.is_empty() && earlier.match_indices(name).any(is_lookup)
}

/// Where a word stands that is `letters` in some case style.
fn in_any_style<'a>(text: &'a str, letters: &'a str) -> impl Iterator<Item = usize> + 'a {
    let words = text.split(|character: char| !character.is_alphanumeric() && character != '_');
    let is_it = move |word: &&str| {
        let own = word.bytes().filter(|&byte| byte != b'_').map(|byte| byte.to_ascii_lowercase());
        own.eq(letters.bytes())
    };
    words.filter(is_it).map(|word| word.as_ptr().addr() - text.as_ptr().addr())
}

/// Most mentions of a cache in such code are the provider's markers and token counts.
fn may_be_lookup(text: &str, offset: usize) -> bool {
    const OTHERS: &[&str] = &["ontrol", "oken", "emor", "EMOR", "oint", "rdb_", "edist", "edisp"];
    const COMMENTS: &[&str] = &["//", "# ", "* ", "/*", "import ", "from ", "use "];
    let range = word_around(text, offset);
    let word = &text[range.clone()];
    let (before, after) = surroundings(text, range);
    let is_other = OTHERS.iter().any(|other| word.contains(other))
        || COMMENTS.iter().any(|start| before.starts_with(start));
    let is_member = |rest: &str| rest.starts_with(char::is_alphabetic) || rest.is_empty();
    let is_used = after.starts_with(['(', '[', '<'])
        || after.trim_start_matches(['?', '!']).strip_prefix('.').is_some_and(is_member)
        || [" is ", " ??=", " == nil", " === "].iter().any(|test| after.starts_with(test))
        || before.starts_with("if ") && after.starts_with([':', ')'])
        || before.starts_with('@')
        || before.starts_with("#[")
        || before.ends_with(" in ");
    is_used && !is_other
}
