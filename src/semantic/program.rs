//! The project's source files. Each is scanned for words, and parsed only when needed.

use std::hash::Hash;
use std::sync::{Arc, OnceLock, PoisonError, RwLock};

use memchr::memmem::Finder;
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::Definition;
use super::summary::Summary;
use super::templates::Templates;
use super::uses::Uses;
use super::word_filter::{WordFilter, WordHash, occurrences};
use crate::base::names::in_identifier;
use crate::base::{FileId, Span};
use crate::files::{Files, kinds};
use crate::form::{
    Function, FunctionId, Language, Module, Name, Problem, Traits, TypeDefinition, language_of,
};
use crate::knowledge::{Clues, Knowledge, Library, SeenNames};
use crate::{code, template};

pub struct Program<'p> {
    pub files: &'p Files,
    pub known: Knowledge<'p>,
    pub templates: Templates<'p>,
    pub(super) imports: code::imports::Resolver<'p>,
    /// By file id; absent for anything but readable, hand-written source code.
    sources: Vec<Option<Source<'p>>>,
    parsed: ParsedFiles,
    code_files: Vec<FileId>,
    mentioning: Memo<Name, Arc<[FileId]>>,
    pub(super) uses: Uses,
}

/// Answers that threads share. Two may work one out at once, and none waits for another.
pub(super) struct Memo<K, V>(RwLock<FxHashMap<K, V>>);

impl<K, V> Default for Memo<K, V> {
    fn default() -> Self {
        Self(RwLock::default())
    }
}

impl<K: Hash + Eq, V: Clone> Memo<K, V> {
    pub fn get(&self, key: K, work_out: impl FnOnce() -> V) -> V {
        let known = self.0.read().unwrap_or_else(PoisonError::into_inner).get(&key).cloned();
        known.unwrap_or_else(|| {
            let answer = work_out();
            self.0.write().unwrap_or_else(PoisonError::into_inner).insert(key, answer.clone());
            answer
        })
    }
}

struct Source<'p> {
    language: Language,
    text: &'p str,
    words: WordFilter,
    clues: Clues,
    is_for_show: bool,
}

/// By file id.
struct ParsedFiles(Vec<OnceLock<Result<Parsed, Problem>>>);

struct Parsed {
    module: Module,
    summaries: Vec<OnceLock<Arc<Summary>>>,
    /// The functions, sorted by their names.
    by_name: Vec<FunctionId>,
    types: Vec<TypeAnswers>,
    mentioning: Memo<Name, Vec<FunctionRef>>,
    globals: Memo<Name, Option<Definition>>,
}

/// What has been worked out about one type.
#[derive(Default)]
pub(super) struct TypeAnswers {
    pub ancestry: OnceLock<Vec<TypeRef>>,
    pub methods: Memo<Name, Option<FunctionRef>>,
    pub writers: Memo<Name, Vec<FunctionRef>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct FunctionRef {
    pub file: FileId,
    pub id: FunctionId,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct TypeRef {
    pub file: FileId,
    pub index: usize,
}

impl FunctionRef {
    pub fn top_level(file: FileId) -> Self {
        Self { file, id: FunctionId::TOP_LEVEL }
    }
}

/// Freeing a large project takes a while, and nothing needs to wait for it.
impl Drop for ParsedFiles {
    fn drop(&mut self) {
        let files = std::mem::take(&mut self.0);
        rayon::spawn(|| drop(files));
    }
}

impl<'p> Program<'p> {
    pub fn scan(files: &'p Files, known: Knowledge<'p>, templates: template::Settings<'p>) -> Self {
        let scan = |seen: &mut SeenNames<'p>, file| {
            let path = files.path(file);
            let language = language_of(path)?;
            let text: &str = files.text(file).ok()?;
            (!code::is_machine_written(path, text)).then(|| {
                let (words, clues) = (WordFilter::of(text), known.clues(path, text, seen));
                let is_for_show = kinds::is_for_show(path);
                Source { language, text, words, clues, is_for_show }
            })
        };
        let sources: Vec<_> = Vec::from_iter(files.ids())
            .into_par_iter()
            .map_init(SeenNames::default, scan)
            .collect();
        Self {
            files,
            known,
            templates: Templates::new(files, templates),
            imports: code::imports::Resolver::new(files),
            code_files: files.ids().filter(|file| sources[file.0 as usize].is_some()).collect(),
            parsed: ParsedFiles(files.ids().map(|_| OnceLock::new()).collect()),
            sources,
            mentioning: Memo::default(),
            uses: Uses::default(),
        }
    }

    pub fn library(&self) -> &Library {
        self.known.library()
    }

    fn source(&self, file: FileId) -> Option<&Source<'p>> {
        self.sources[file.0 as usize].as_ref()
    }

    /// Every source file, with the places that are worth parsing it for.
    pub fn clues(&self) -> impl Iterator<Item = (FileId, &Clues)> {
        self.code_files.iter().filter_map(|&file| Some((file, &self.source(file)?.clues)))
    }

    pub fn clues_in(&self, file: FileId) -> Option<&Clues> {
        self.source(file).map(|source| &source.clues)
    }

    pub fn speaks_of_models(&self, file: FileId) -> bool {
        self.clues_in(file).is_some_and(|clues| clues.speaks_of_models)
    }

    pub(super) fn is_for_show(&self, file: FileId) -> bool {
        self.source(file).is_some_and(|it| it.is_for_show)
    }

    pub fn traits(&self, file: FileId) -> &'static Traits {
        self.language(file).traits()
    }

    pub fn language(&self, file: FileId) -> Language {
        self.source(file).map_or(Language::Template, |source| source.language)
    }

    pub fn text(&self, file: FileId) -> &'p str {
        self.source(file).map_or("", |source| source.text)
    }

    /// The source code at a place.
    pub fn written(&self, span: Span) -> &'p str {
        self.text(span.file).get(span.range()).unwrap_or_default()
    }

    /// Where a word, or a file's name, stands in a file. Comments and strings count too.
    pub fn offsets_of(&self, file: FileId, word: &str) -> Vec<u32> {
        let text = if self.may_hold(file, &hashes(word)) { self.text(file) } else { "" };
        occurrences(&Finder::new(word), text).map(|offset| offset as u32).collect()
    }

    pub fn mentions(&self, file: FileId, word: &str) -> bool {
        self.may_hold(file, &hashes(word))
            && occurrences(&Finder::new(word), self.text(file)).next().is_some()
    }

    /// The source files, of any language, in which a word stands.
    pub fn files_mentioning(&self, word: &str) -> Arc<[FileId]> {
        self.mentioning.get(word.into(), || {
            let (hashes, finder) = (hashes(word), Finder::new(word));
            let likely = self.code_files.iter().copied().filter(|&it| self.may_hold(it, &hashes));
            likely.filter(|&it| occurrences(&finder, self.text(it)).next().is_some()).collect()
        })
    }

    fn may_hold(&self, file: FileId, words: &[WordHash]) -> bool {
        let holds = |it: &Source| words.iter().all(|&word| it.words.may_contain(word));
        !words.is_empty() && self.source(file).is_some_and(holds)
    }

    fn parsed(&self, file: FileId) -> Option<&Parsed> {
        let source = self.source(file)?;
        let parse = || {
            let module = code::lower(file, self.files.path(file), source.text)?;
            let summaries = module.functions.iter().map(|_| OnceLock::new()).collect();
            let mut by_name = Vec::from_iter((0..module.functions.len() as u32).map(FunctionId));
            by_name.sort_by_key(|it| module.functions[it.0 as usize].name.as_str());
            let types = module.types.iter().map(|_| TypeAnswers::default()).collect();
            let (mentioning, globals) = Default::default();
            Ok(Parsed { module, summaries, by_name, types, mentioning, globals })
        };
        self.parsed.0[file.0 as usize].get_or_init(parse).as_ref().ok()
    }

    /// Parses the file on first use. Absent if it is no source code or has a syntax error.
    pub fn module(&self, file: FileId) -> Option<&Module> {
        self.parsed(file).map(|parsed| &parsed.module)
    }

    fn parsed_for_reference(&self, file: FileId) -> &Parsed {
        self.parsed(file).expect("references are only made to parsed files")
    }

    pub fn function(&self, function: FunctionRef) -> &Function {
        &self.parsed_for_reference(function.file).module.functions[function.id.0 as usize]
    }

    pub fn definition(&self, class: TypeRef) -> &TypeDefinition {
        &self.parsed_for_reference(class.file).module.types[class.index]
    }

    pub(super) fn answers(&self, class: TypeRef) -> &TypeAnswers {
        &self.parsed_for_reference(class.file).types[class.index]
    }

    /// What a name that no function binds stands for in a file.
    pub fn global(&self, file: FileId, name: &str) -> Option<Definition> {
        self.parsed(file)?.globals.get(name.into(), || self.find_global(file, name))
    }

    pub fn summary(&self, function: FunctionRef) -> &Arc<Summary> {
        let parsed = self.parsed_for_reference(function.file);
        parsed.summaries[function.id.0 as usize].get_or_init(|| {
            Arc::new(Summary::of_function(&parsed.module, function.id, self.library()))
        })
    }

    /// The function whose variables this one can see, unless that is the top-level code.
    pub fn enclosing(&self, function: FunctionRef) -> Option<FunctionRef> {
        let id = self.function(function).parent.filter(|&id| id != FunctionId::TOP_LEVEL)?;
        Some(FunctionRef { id, ..function })
    }

    /// The functions of a file in which a word stands.
    pub fn functions_mentioning(&self, file: FileId, word: &str) -> Vec<FunctionRef> {
        let search = || self.functions_at(file, &self.offsets_of(file, word));
        match self.parsed.0[file.0 as usize].get() {
            Some(Ok(parsed)) => parsed.mentioning.get(word.into(), search),
            _ => search(),
        }
    }

    /// The functions of a file, parsing it on first use.
    pub fn functions(&self, file: FileId) -> impl Iterator<Item = (FunctionRef, &Function)> {
        let functions = self.module(file).map_or(&[][..], |module| &module.functions);
        (0..).map(move |id| FunctionRef { file, id: FunctionId(id) }).zip(functions)
    }

    /// The functions and methods of a file that have a name.
    pub fn functions_called(&self, file: FileId, name: &str) -> impl Iterator<Item = FunctionRef> {
        let sorted = self.parsed(file).map_or(&[][..], |it| &it.by_name);
        let name_of = move |id| self.function(FunctionRef { file, id }).name.as_str();
        let rest = sorted[sorted.partition_point(|&it| name_of(it) < name)..].iter();
        rest.take_while(move |&&it| name_of(it) == name).map(move |&id| FunctionRef { file, id })
    }

    /// The innermost function around each of these rising offsets, which may be the top-level code. Each comes once.
    pub fn functions_at(&self, file: FileId, offsets: &[u32]) -> Vec<FunctionRef> {
        if offsets.is_empty() {
            return Vec::new();
        }
        let mut innermost = vec![None::<(usize, FunctionRef)>; offsets.len()];
        for (found, function) in self.functions(file) {
            let heads = function.decorators.iter().map(|it| it.span).chain([function.name_span]);
            let start = heads.fold(function.span.start, |start, head| start.min(head.start));
            let (start, end) = if found.id == FunctionId::TOP_LEVEL {
                (0, u32::MAX)
            } else {
                (start, function.span.end)
            };
            let inside =
                offsets.partition_point(|&it| it < start)..offsets.partition_point(|&it| it < end);
            let candidate = ((end - start) as usize, found);
            innermost[inside]
                .iter_mut()
                .for_each(|best| *best = Some(best.map_or(candidate, |best| best.min(candidate))));
        }
        let mut functions: Vec<_> =
            innermost.into_iter().flatten().map(|(_, function)| function).collect();
        functions.sort_unstable();
        functions.dedup();
        functions
    }

    /// The source files of the same language in a file's folder, which in Go are its package.
    pub(super) fn package_of(&self, file: FileId) -> Vec<FileId> {
        let files = self.files;
        let path = files.path(file);
        let folder = &path[..path.rfind('/').map_or(0, |slash| slash + 1)];
        let is_beside = |&other: &FileId| {
            self.language(other) == self.language(file)
                && !files.path(other)[folder.len()..].contains('/')
        };
        files.under(folder).filter(is_beside).collect()
    }

    pub fn type_in(&self, file: FileId, name: &str) -> Option<TypeRef> {
        let index = self.module(file)?.types.iter().position(|it| it.name == name)?;
        Some(TypeRef { file, index })
    }

    /// The syntax errors of the files that were needed.
    pub fn problems(&self) -> impl Iterator<Item = &Problem> {
        self.parsed.0.iter().filter_map(|parsed| parsed.get()?.as_ref().err())
    }
}

fn hashes(text: &str) -> Vec<WordHash> {
    let words = text.as_bytes().split(|&byte| !in_identifier(byte));
    words.filter(|word| !word.is_empty()).map(WordHash::of).collect()
}
