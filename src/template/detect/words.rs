//! The names and phrases of `rules/formats.toml`.

use std::sync::{LazyLock, OnceLock};

use aho_corasick::{AhoCorasick, AhoCorasickKind};
use rustc_hash::{FxHashMap, FxHashSet};
use serde::Deserialize;

use crate::template::Syntax;

type Set = FxHashSet<String>;

#[derive(Deserialize)]
pub struct Words {
    pub extensions: Extensions,
    pub paths: Paths,
    pub names: Names,
    pub keys: Keys,
    pub wording: Wording,
}

#[derive(Deserialize)]
pub struct Extensions {
    pub templates: FxHashMap<String, Syntax>,
    pub text: Set,
    pub generated: Set,
}

#[derive(Deserialize)]
pub struct Paths {
    pub prompt_words: Set,
    pub trailing_words: Set,
    pub hint_words: Set,
    pub template_folders: Set,
    pub other_folders: Set,
    pub document_folders: Set,
    pub other_files: Set,
    pub document_files: Set,
}

#[derive(Deserialize)]
pub struct Names {
    pub system: Set,
    pub other_systems: Set,
    pub system_alone: Set,
    pub user: Set,
    pub user_last: Set,
    pub tail: Set,
}

#[derive(Deserialize)]
pub struct Keys {
    pub other_documents: Set,
    pub skipped: Set,
}

#[derive(Deserialize)]
pub struct Wording {
    pub addresses: Phrases,
    pub other_templates: Phrases,
    pub chat_templates: Phrases,
    pub template_engines: Phrases,
    pub markup: Phrases,
    pub greetings: Vec<String>,
}

#[derive(Deserialize)]
#[serde(transparent)]
pub struct Phrases {
    phrases: Vec<String>,
    #[serde(skip)]
    searcher: OnceLock<Option<AhoCorasick>>,
}

impl Phrases {
    /// Where the first of them starts, in any letter case.
    pub fn find(&self, text: &str) -> Option<usize> {
        let build = || {
            let mut builder = AhoCorasick::builder();
            builder.ascii_case_insensitive(true).kind(Some(AhoCorasickKind::ContiguousNFA));
            builder.build(&self.phrases).ok()
        };
        Some(self.searcher.get_or_init(build).as_ref()?.find(text)?.start())
    }

    /// Whether the text has one of them exactly.
    pub fn occur_in(&self, text: &str) -> bool {
        self.phrases.iter().any(|phrase| text.contains(phrase.as_str()))
    }
}

pub fn words() -> &'static Words {
    static WORDS: LazyLock<Words> = LazyLock::new(|| {
        toml::from_str(include_str!("../../../rules/formats.toml")).expect("a test parses it")
    });
    &WORDS
}
