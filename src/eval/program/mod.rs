//! The project's source code. Every file is scanned for words, and parsed only when needed.

mod mentions;
pub mod words;

use std::sync::{Arc, OnceLock, RwLock};

use rayon::prelude::*;
use rustc_hash::FxHashMap;

pub use mentions::{Mention, Usage};
use words::{WordFilter, WordHash};

use super::library::Library;
use super::summary::Summary;
use crate::base::FileId;
use crate::code;
use crate::files::Files;
use crate::form::{Function, FunctionId, Language, Module, Name, Problem, TypeDefinition};

pub struct Program<'p> {
    pub files: &'p Files,
    calls: &'p super::library::Calls,
    pub imports: code::imports::Resolver<'p>,
    library: OnceLock<Library>,
    /// By file id; absent for anything but readable, hand-written source code.
    sources: Vec<Option<Source<'p>>>,
    code_files: Vec<FileId>,
    mentions: RwLock<FxHashMap<(Language, Name), Mentions>>,
}

/// Absent for a word that is too common.
type Mentions = Option<Arc<[Mention]>>;

struct Source<'p> {
    language: Language,
    text: &'p str,
    words: WordFilter,
    parsed: OnceLock<Result<Parsed, Problem>>,
}

struct Parsed {
    module: Module,
    summaries: Vec<OnceLock<Arc<Summary>>>,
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

impl<'p> Program<'p> {
    pub fn scan(files: &'p Files, calls: &'p super::library::Calls) -> Self {
        let ids: Vec<_> = files.ids().collect();
        let scan = |file| {
            let path = files.path(file);
            let language = crate::form::language_of(path)?;
            let text: &str = files.text(file).ok()?;
            let source =
                || Source { language, text, words: WordFilter::of(text), parsed: OnceLock::new() };
            (!code::is_machine_written(path, text)).then(source)
        };
        let sources: Vec<_> = ids.into_par_iter().map(scan).collect();
        Self {
            files,
            calls,
            imports: code::imports::Resolver::new(files),
            library: OnceLock::new(),
            code_files: files.ids().filter(|file| sources[file.0 as usize].is_some()).collect(),
            sources,
            mentions: RwLock::default(),
        }
    }

    pub fn library(&self) -> &Library {
        self.library.get_or_init(|| Library::new(self.calls))
    }

    fn source(&self, file: FileId) -> Option<&Source<'p>> {
        self.sources[file.0 as usize].as_ref()
    }

    /// Every source file with its language and text, in order.
    pub fn files(&self) -> impl Iterator<Item = (FileId, Language, &'p str)> + '_ {
        let described = |file| self.source(file).map(|it| (file, it.language, it.text));
        self.files.ids().filter_map(described)
    }

    pub fn language(&self, file: FileId) -> Language {
        self.source(file).map_or(Language::Template, |source| source.language)
    }

    pub fn text(&self, file: FileId) -> &'p str {
        self.source(file).map_or("", |source| source.text)
    }

    /// A quick test that is seldom wrongly true, and never wrongly false.
    pub fn may_mention(&self, file: FileId, word: &str) -> bool {
        self.source(file).is_some_and(|it| it.words.may_contain(WordHash::of(word.as_bytes())))
    }

    fn parsed(&self, file: FileId) -> Option<&Parsed> {
        let source = self.source(file)?;
        let parse = || {
            let module = code::lower(file, self.files.path(file), source.text)?;
            let summaries = module.functions.iter().map(|_| OnceLock::new()).collect();
            Ok(Parsed { module, summaries })
        };
        source.parsed.get_or_init(parse).as_ref().ok()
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

    pub fn summary(&self, function: FunctionRef) -> &Arc<Summary> {
        let parsed = self.parsed_for_reference(function.file);
        parsed.summaries[function.id.0 as usize].get_or_init(|| {
            Arc::new(Summary::of_function(&parsed.module, function.id, self.library()))
        })
    }

    /// The functions of a file, parsing it on first use.
    pub fn functions(&self, file: FileId) -> impl Iterator<Item = (FunctionRef, &Function)> {
        let functions = self.module(file).map_or(&[][..], |module| &module.functions);
        (0..).map(move |id| FunctionRef { file, id: FunctionId(id) }).zip(functions)
    }

    /// The innermost function around each offset, which may be the top-level code. Each comes once.
    pub fn functions_at(&self, file: FileId, mut offsets: Vec<u32>) -> Vec<FunctionRef> {
        offsets.sort_unstable();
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
    pub fn package_of(&self, file: FileId) -> Vec<FileId> {
        let files = self.files;
        let path = files.path(file);
        let folder = &path[..path.rfind('/').map_or(0, |slash| slash + 1)];
        let is_beside = |&other: &FileId| {
            self.language(other) == self.language(file)
                && !files.path(other)[folder.len()..].contains('/')
        };
        files.under(folder).filter(is_beside).collect()
    }

    /// The files that may hold a type's methods.
    pub fn homes_of(&self, class: TypeRef) -> Vec<FileId> {
        let mut files = vec![class.file];
        if matches!(self.language(class.file), Language::Go | Language::Rust) {
            let name = &self.definition(class).name;
            files.extend(
                self.package_of(class.file)
                    .into_iter()
                    .filter(|&it| it != class.file && self.may_mention(it, name)),
            );
        }
        files
    }

    /// A file that gathers a folder's exports, and so may give a name that it does not spell.
    pub fn is_index(&self, file: FileId) -> bool {
        let name = super::templates::file_name(self.files.path(file));
        name.starts_with("index.") || ["__init__.py", "mod.rs", "lib.rs"].contains(&name)
    }

    pub fn type_in(&self, file: FileId, name: &str) -> Option<TypeRef> {
        let index = self.module(file)?.types.iter().position(|it| it.name == name)?;
        Some(TypeRef { file, index })
    }

    /// The syntax errors of the files that were needed.
    pub fn problems(&self) -> impl Iterator<Item = &Problem> {
        self.sources.iter().flatten().filter_map(|source| source.parsed.get()?.as_ref().err())
    }
}
