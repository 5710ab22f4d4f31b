//! Where a name is defined, called or otherwise used, told from the text around it.

use std::sync::Arc;

use memchr::memmem::Finder;

use super::words::{self, WordHash};
use super::{FunctionRef, Program, TypeRef};
use crate::base::FileId;
use crate::form::{Language, Name};

/// A name that stands more often than this says nothing about any one definition.
const MAX_MENTIONS: usize = 3000;

#[derive(Clone, Copy, Debug)]
pub struct Mention {
    pub file: FileId,
    pub offset: u32,
    pub usage: Usage,
}

/// A guess, which parsing the file confirms.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Usage {
    Definition,
    /// The declaration of a variable or constant, in Go.
    Variable,
    /// A call, or a struct literal.
    Call,
    Other,
}

impl Program<'_> {
    /// Where a word stands in the files of one language, in order. Absent if it is too common.
    pub fn mentions(&self, language: Language, word: &str) -> Option<Arc<[Mention]>> {
        let key = (language, Name::from(word));
        if let Some(known) = self.mentions.read().ok()?.get(&key) {
            return known.clone();
        }
        let hash = WordHash::of(word.as_bytes());
        let finder = Finder::new(word);
        let found: Vec<_> = (self.code_files.iter().copied())
            .filter(|&file| {
                self.source(file)
                    .is_some_and(|it| it.language == language && it.words.may_contain(hash))
            })
            .flat_map(|file| self.find(file, &finder))
            .take(MAX_MENTIONS + 1)
            .collect();
        let found = (found.len() <= MAX_MENTIONS).then(|| Arc::from(found));
        self.mentions.write().ok()?.insert(key, found.clone());
        found
    }

    pub fn mentions_in(&self, file: FileId, word: &str) -> Vec<Mention> {
        if !self.may_mention(file, word) {
            return Vec::new();
        }
        self.find(file, &Finder::new(word)).collect()
    }

    fn find<'a>(&'a self, file: FileId, finder: &'a Finder) -> impl Iterator<Item = Mention> + 'a {
        let (text, language) = (self.text(file), self.language(file));
        words::occurrences(finder, text).filter_map(move |start| {
            let (before, after) = words::surroundings(text, start..start + finder.needle().len());
            let is_comment =
                before.starts_with("//") || before.starts_with("# ") || before.starts_with("* ");
            (!is_comment).then(|| Mention {
                file,
                offset: start as u32,
                usage: usage(language, before, after),
            })
        })
    }

    /// The files that seem to define a name, unless there are more than `limit`.
    pub fn files_defining(
        &self,
        language: Language,
        name: &str,
        limit: usize,
    ) -> Option<Vec<FileId>> {
        let mentions = self.mentions(language, name)?;
        let definitions = mentions.iter().filter(|mention| mention.usage == Usage::Definition);
        let mut files: Vec<_> = definitions.map(|mention| mention.file).collect();
        files.dedup();
        (files.len() <= limit).then_some(files)
    }

    /// The functions and methods with a name, unless more than `limit` files define one.
    pub fn functions_named(
        &self,
        language: Language,
        name: &str,
        limit: usize,
    ) -> Vec<FunctionRef> {
        let files = self.files_defining(language, name, limit).unwrap_or_default();
        let functions = files.into_iter().flat_map(|file| self.functions(file));
        functions.filter(|(_, function)| function.name == name).map(|(found, _)| found).collect()
    }

    /// The type with a name, if the project has only one.
    pub fn only_type_named(&self, language: Language, name: &str) -> Option<TypeRef> {
        self.type_in(*self.files_defining(language, name, 1)?.first()?, name)
    }

    /// The functions in which these mentions stand, each once.
    pub fn functions_around(
        &self,
        mentions: impl IntoIterator<Item = Mention>,
    ) -> Vec<FunctionRef> {
        let mentions: Vec<_> = mentions.into_iter().collect();
        let in_file = |of_file: &[Mention]| {
            self.functions_at(of_file[0].file, of_file.iter().map(|it| it.offset).collect())
        };
        mentions.chunk_by(|first, second| first.file == second.file).flat_map(in_file).collect()
    }

    /// The source files in which a file's name stands, with its offsets.
    pub fn files_naming(&self, name: &str) -> Vec<(FileId, Vec<u32>)> {
        let words =
            name.as_bytes().split(|&byte| !words::in_word(byte)).filter(|word| !word.is_empty());
        let hashes: Vec<_> = words.map(WordHash::of).collect();
        let finder = Finder::new(name);
        let naming = self.code_files.iter().filter_map(|&file| {
            let source = self
                .source(file)
                .filter(|it| hashes.iter().all(|&hash| it.words.may_contain(hash)))?;
            let offsets: Vec<_> =
                words::occurrences(&finder, source.text).map(|offset| offset as u32).collect();
            (!offsets.is_empty()).then_some((file, offsets))
        });
        naming.collect()
    }

    /// Whether a mention is written as `owner.name` or `owner::name`.
    pub fn is_qualified_by(&self, mention: &Mention, owner: &str) -> bool {
        self.text(mention.file)[..mention.offset as usize]
            .trim_end_matches(['.', ':'])
            .ends_with(owner)
    }

    /// The functions that may set a type's field: its methods, and those that construct it.
    pub fn writers_of(&self, class: TypeRef, field: &str) -> Vec<FunctionRef> {
        const MAX_FILES: usize = 8;
        let constructions = self.mentions(self.language(class.file), &self.definition(class).name);
        let mut files: Vec<_> = (constructions.iter().flat_map(|all| all.iter()))
            .filter(|mention| mention.usage == Usage::Call && self.may_mention(mention.file, field))
            .map(|mention| mention.file)
            .collect();
        files.dedup();
        if files.len() > MAX_FILES {
            files.clear();
        }
        files.extend(self.homes_of(class));
        files.sort_unstable();
        files.dedup();
        let is_write = |mention: &Mention| {
            let start = mention.offset as usize;
            let after = words::surroundings(self.text(mention.file), start..start + field.len())
                .1
                .trim_start();
            let method = after.strip_prefix('.').map(|rest| &rest[words::word_around(rest, 0)]);
            let mutates = |method| self.library().may_mutate(self.language(class.file), method);
            after.starts_with([':', '=', '+', '[', ',']) && !after.starts_with("==")
                || method.is_some_and(mutates)
        };
        self.functions_around(
            files.into_iter().flat_map(|file| self.mentions_in(file, field)).filter(is_write),
        )
    }
}

fn usage(language: Language, before: &str, after: &str) -> Usage {
    const KEYWORDS: &[&str] = &[
        "def",
        "class",
        "fn",
        "func",
        "function",
        "function*",
        "struct",
        "type",
        "interface",
        "enum",
        "trait",
    ];
    const MODIFIERS: &[&str] =
        &["async", "public", "private", "protected", "static", "override", "get"];

    let previous = before.split_ascii_whitespace().next_back().unwrap_or_default();
    let opens = after.starts_with(['(', '<']) || after.starts_with("::<");
    let is_definition = KEYWORDS.contains(&previous) && before.ends_with(' ')
        || match language {
            Language::Go => before.starts_with("func (") && before.ends_with(") ") && opens,
            Language::TypeScript => {
                let leads = before.split_ascii_whitespace().all(|word| MODIFIERS.contains(&word));
                let heads_body =
                    after.ends_with(['{', '(']) && !after.ends_with("({") && !after.contains("=>");
                let is_arrow = previous == "const"
                    && after.starts_with(" = ")
                    && (after.contains("=>") || after.ends_with(" ("));
                is_arrow || leads && opens && (heads_body || !before.is_empty())
            }
            _ => false,
        };
    if is_definition {
        Usage::Definition
    } else if language == Language::Go
        && (previous == "var" || previous == "const" || before.is_empty() && after.contains(" = "))
    {
        Usage::Variable
    } else if opens || after.trim_start().starts_with('{') {
        Usage::Call
    } else {
        Usage::Other
    }
}
