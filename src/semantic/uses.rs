//! The call graph, read backwards: where a function may be called, and where a field may be set.
//!
//! These are candidates, matched by name in the summaries. Which of them reach the function often
//! depends on the type of a value, so the evaluator confirms each.

use rustc_hash::FxHashSet;

use super::program::Memo;
use super::{Definition, FunctionRef, Program, TermId, TermKind, TypeRef};
use crate::base::FileId;
use crate::form::{Language, Name, Operator};
use crate::semantic::{Call, Operand};

/// A name that stands in more files than this has namesakes.
const MANY_FILES: usize = 48;
/// One search parses at most this many files.
const MAX_FILES: usize = 200;

/// A name stands in too many files to search them all.
#[derive(Clone, Copy, Debug)]
pub struct TooCommon;

impl Program<'_> {
    /// The files that mention a word of `home`. If there are many, those that also
    /// mention one of the hints: `build` is common, but seldom beside `PromptBuilder`.
    fn search(&self, home: FileId, word: &str, hints: &[&str]) -> Found<FileId> {
        let (language, is_for_show) = (self.language(home), self.is_for_show(home));
        self.uses.searches.get((language, is_for_show, word.into(), hints.join("/").into()), || {
            let mut files = self.files_in(language, word);
            // What an example passes to a library says nothing of what its users do.
            files.retain(|&file| is_for_show || !self.is_for_show(file));
            self.narrowed(files, hints)
        })
    }

    fn files_in(&self, language: Language, word: &str) -> Vec<FileId> {
        let files = self.files_mentioning(word);
        files.iter().copied().filter(|&file| self.language(file) == language).collect()
    }

    fn narrowed(&self, mut files: Vec<FileId>, hints: &[&str]) -> Found<FileId> {
        if files.len() > MANY_FILES && !hints.is_empty() {
            files.retain(|&file| hints.iter().any(|hint| self.mentions(file, hint)));
        }
        if files.len() > MAX_FILES { Err(TooCommon) } else { Ok(files) }
    }

    /// The functions and methods with a name.
    pub fn functions_named(
        &self,
        language: Language,
        name: &str,
        hint: Option<&str>,
    ) -> Found<FunctionRef> {
        self.uses.named.get((language, name.into(), hint.unwrap_or_default().into()), || {
            // Most files only use the name, and need no parsing here.
            let may_define = |&file: &FileId| {
                self.offsets_of(file, name).into_iter().any(|at| {
                    let (before, after) = self.text(file).split_at(at as usize);
                    let is_assigned = after[name.len()..].trim_start().starts_with('=');
                    match language.traits().function_keyword.filter(|_| !is_assigned) {
                        Some(keyword) => before.trim_end().ends_with(keyword),
                        None => !before.ends_with('.'),
                    }
                })
            };
            let files = self.files_in(language, name).into_iter().filter(may_define).collect();
            let files = self.narrowed(files, hint.as_slice())?;
            Ok(files.into_iter().flat_map(|it| self.functions_called(it, name)).collect())
        })
    }

    /// The calls that may run a function, each as a term of its caller.
    pub fn calls_of(&self, function: FunctionRef) -> Found<(FunctionRef, TermId)> {
        self.uses.calls.get(function, || self.find_calls(function))
    }

    fn find_calls(&self, function: FunctionRef) -> Found<(FunctionRef, TermId)> {
        let mut calls = Vec::new();
        let mut users = self.users_of(function)?;
        // A decorator is written in its function's head, and called by the code around that.
        let decorates = |it: &&(FunctionRef, Name)| {
            let summary = self.summary(it.0);
            summary.decorators.iter().any(|&term| summary.path(term) == it.1)
        };
        let around = users.iter().filter(decorates).filter_map(|(user, name)| {
            Some((FunctionRef { id: self.function(*user).parent?, ..*user }, name.clone()))
        });
        let mut around = Vec::from_iter(around);
        around.dedup();
        users.extend(around);
        for (caller, name) in users {
            let summary = self.summary(caller);
            // After `build = wording.compose`, a call of `build` is one too.
            let is_it = |call: &Call| {
                call.name == name
                    || matches!(&summary.unnamed(call.callee).kind, TermKind::Field { name: own, .. } | TermKind::Free(own) if *own == name)
            };
            calls.extend(summary.calls().filter(|it| is_it(it.1)).map(|(term, _)| (caller, term)));
        }
        // After `def section(title): … return register`, `section("Clock")(build)` calls `register`.
        if let Some(maker) = self.enclosing(function)
            && let summary = self.summary(maker)
            && matches!(summary.unnamed(summary.result).kind, TermKind::Closure(id) if id == function.id)
        {
            for made in self.calls_of(maker)?.chunk_by(|first, second| first.0 == second.0) {
                let (caller, summary) = (made[0].0, self.summary(made[0].0));
                let made = FxHashSet::from_iter(made.iter().map(|it| summary.term(it.1).span));
                let is_made = |it: &Call| made.contains(&summary.unnamed(it.callee).span);
                calls.extend(summary.calls().filter(|it| is_made(it.1)).map(|it| (caller, it.0)));
            }
        }
        for table in self.tables_with(function) {
            for (caller, name) in self.users_of_name(function.file, table, None)? {
                let summary = self.summary(caller);
                let is_table =
                    |term| matches!(&summary.term(term).kind, TermKind::Free(own) if *own == name);
                let picked = summary.calls().filter(|it| summary.depends(it.1.callee, is_table));
                calls.extend(picked.map(|(term, _)| (caller, term)));
            }
        }
        calls.sort_unstable();
        calls.dedup();
        Ok(calls)
    }

    /// The calls that are handed a function by its name, as `turns.map(mark)` is.
    pub fn calls_given(&self, function: FunctionRef) -> Vec<(FunctionRef, TermId)> {
        let mut calls = Vec::new();
        for (caller, name) in self.users_of(function).unwrap_or_default() {
            let summary = self.summary(caller);
            let is_it = |it: &Operand| matches!(&summary.term(it.value).kind, TermKind::Free(own) if *own == name);
            let given = summary.calls().filter(|it| it.1.arguments.iter().any(is_it));
            calls.extend(given.map(|(term, _)| (caller, term)));
        }
        calls
    }

    /// The top-level mappings of its file that have a function as an entry, as `{"short": build_short}` does.
    fn tables_with(&self, function: FunctionRef) -> Vec<&Name> {
        let definition = self.function(function);
        if definition.owner.is_some() || self.enclosing(function).is_some() {
            return Vec::new();
        }
        let summary = self.summary(FunctionRef::top_level(function.file));
        let is_it = |entry: &(Name, TermId)| match &summary.unnamed(entry.1).kind {
            TermKind::Closure(id) => *id == function.id,
            TermKind::Free(name) => *name == definition.name,
            _ => false,
        };
        let has_it = |term| matches!(&summary.unnamed(term).kind, TermKind::Record { entries, .. } if entries.iter().any(is_it));
        summary.variables.iter().filter(|it| has_it(*it.1)).map(|it| it.0).collect()
    }

    /// The other functions that may use this one, each with the name that it has there.
    pub fn users_of(&self, function: FunctionRef) -> Found<(FunctionRef, Name)> {
        let definition = self.function(function);
        let mut users = match self.owner(function).filter(|_| self.is_constructor(function)) {
            Some(class) => self.users_of_constructor(class, function)?,
            None if definition.owner.is_none() && self.enclosing(function).is_some() => {
                let around = self.functions_mentioning(function.file, &definition.name);
                around.into_iter().map(|user| (user, definition.name.clone())).collect()
            }
            None => {
                self.users_of_name(function.file, &definition.name, definition.owner.as_deref())?
            }
        };
        users.retain(|(user, _)| *user != function);
        Ok(users)
    }

    /// A constructor runs for its class, for subclasses that have none, and for `super()`.
    fn users_of_constructor(
        &self,
        class: TypeRef,
        constructor: FunctionRef,
    ) -> Found<(FunctionRef, Name)> {
        let mut users = self.users_of_name(class.file, &self.definition(class).name, None)?;
        for subclass in self.subclasses(class)? {
            match self.constructor(subclass).filter(|&own| own != constructor) {
                Some(own) => {
                    users.extend([&self.function(own).name, "super"].map(|it| (own, it.into())))
                }
                None => users.extend(self.users_of_name(
                    subclass.file,
                    &self.definition(subclass).name,
                    None,
                )?),
            }
        }
        Ok(users)
    }

    pub fn subclasses(&self, class: TypeRef) -> Found<TypeRef> {
        self.uses.subclasses.get(class, || self.find_subclasses(class))
    }

    fn find_subclasses(&self, class: TypeRef) -> Found<TypeRef> {
        let files = self.search(class.file, &self.definition(class).name, &[])?;
        let count = |file| self.module(file).map_or(0, |module| module.types.len());
        let types = files
            .into_iter()
            .flat_map(|file| (0..count(file)).map(move |index| TypeRef { file, index }));
        Ok(types.filter(|&it| self.ancestry(it)[1..].contains(&class)).collect())
    }

    /// The functions that mention a top-level name or a method of `home`, under any name that an
    /// import gives it.
    pub fn users_of_name(
        &self,
        home: FileId,
        name: &str,
        owner: Option<&str>,
    ) -> Found<(FunctionRef, Name)> {
        let module = self.imported_as(home);
        let hints: Vec<_> = [module, self.stem(home)].into_iter().chain(owner).collect();
        let mut files = self.search(home, name, &hints)?;
        if self.is_default_export(home, name) {
            files.extend(self.search(home, module, &[])?);
        }
        files.push(home);
        files.sort_unstable();
        files.dedup();
        let mut users = Vec::new();
        for file in files {
            let renames = Vec::from_iter(
                self.module(file)
                    .into_iter()
                    .flat_map(|it| &it.imports)
                    .filter(|import| {
                        import.local != name
                            && match import.member.as_deref() {
                                Some("default") | None => {
                                    self.traits(file).has_default_export
                                        && self.is_default_export(home, name)
                                        && self.imports.resolve(file, &import.module) == [home]
                                }
                                Some(member) => member == name,
                            }
                    })
                    .map(|import| import.local.as_str()),
            );
            let mut add = |file, local: &str| {
                users.extend(
                    self.functions_mentioning(file, local).into_iter().map(|it| (it, local.into())),
                );
            };
            add(file, name);
            for local in renames {
                // A file that does not use the new name itself passes it on.
                let is_passed_on = self.offsets_of(file, local).len() == 1 || self.is_index(file);
                let others =
                    is_passed_on.then(|| self.search(file, local, &[self.imported_as(file)]).ok());
                others
                    .flatten()
                    .unwrap_or_else(|| vec![file])
                    .into_iter()
                    .for_each(|it| add(it, local));
            }
        }
        Ok(users)
    }

    /// The functions that may write to a top-level variable, each with its own name for it. Only a
    /// table that starts empty is taken to be filled by other files.
    pub fn writers_of_variable(
        &self,
        home: FileId,
        name: &Name,
        is_empty: bool,
    ) -> Vec<(FunctionRef, Name)> {
        let is_it = |(user, local): &(FunctionRef, Name)| {
            user.file == home
                || matches!(self.global(user.file, local), Some(Definition::Variable(file, _)) if file == home)
        };
        match is_empty.then(|| self.users_of_name(home, name, None)) {
            Some(Ok(users)) => users.into_iter().filter(is_it).collect(),
            _ => self
                .functions_mentioning(home, name)
                .into_iter()
                .map(|it| (it, name.clone()))
                .collect(),
        }
    }

    /// Whether a file may use another: it stands in its package, or names it as an import would.
    pub fn may_use(&self, file: FileId, other: FileId) -> bool {
        self.traits(file).folder_is_scope && self.imported_as(file) == self.imported_as(other)
            || self.mentions(file, self.imported_as(other))
    }

    /// The last word of the path by which other files import this one.
    fn imported_as(&self, file: FileId) -> &str {
        let is_a_folder = self.is_index(file) || self.traits(file).folder_is_scope;
        let folder = self.files.path(file).rsplit('/').nth(1).filter(|_| is_a_folder);
        folder.unwrap_or_else(|| self.stem(file))
    }

    fn is_default_export(&self, file: FileId, name: &str) -> bool {
        let value = |name| match self.global(file, name)? {
            Definition::Variable(file, term) => {
                Some(self.summary(FunctionRef::top_level(file)).unnamed(term).span)
            }
            _ => None,
        };
        self.traits(file).has_default_export
            && value("default").is_some_and(|it| Some(it) == value(name))
    }

    /// The functions that may set a type's field: its methods, and those that construct it.
    pub fn writers_of(&self, class: TypeRef, field: &str) -> Vec<FunctionRef> {
        self.answers(class).writers.get(field.into(), || self.find_writers(class, field))
    }

    /// The class's own methods among them.
    pub fn setters_of(&self, class: TypeRef, field: &str) -> impl Iterator<Item = FunctionRef> {
        self.writers_of(class, field).into_iter().filter(move |&it| self.owner(it) == Some(class))
    }

    /// Whether a method has `self.field += …`.
    pub fn is_added_to(&self, class: TypeRef, field: &str) -> bool {
        self.setters_of(class, field).any(|setter| {
            let summary = self.summary(setter);
            let is_it = |term| match &summary.unnamed(term).kind {
                TermKind::Field { name, .. } => name == field,
                _ => false,
            };
            summary.terms().any(|(_, it)| match &it.kind {
                TermKind::Named { name, value, .. } if name == field => {
                    let sum = &summary.term(*value).kind;
                    matches!(sum, TermKind::Binary(Operator::Add, before, _) if is_it(*before))
                }
                _ => false,
            })
        })
    }

    fn find_writers(&self, class: TypeRef, field: &str) -> Vec<FunctionRef> {
        let owner = &self.definition(class).name;
        // A class with a constructor of its own is filled there, and its callers are found from that.
        let mut files = match self.constructor(class) {
            Some(_) => Vec::new(),
            None => self.search(class.file, owner, &[field]).unwrap_or_default(),
        };
        files.retain(|&file| self.mentions(file, field));
        // What is built in so many files is plain data, of which no one construction says anything.
        if files.len() > MANY_FILES {
            files.clear();
        }
        files.extend(self.homes_of(class, field));
        files.sort_unstable();
        files.dedup();
        let sets_it = |&function: &FunctionRef| {
            let summary = self.summary(function);
            summary.terms().any(|(id, term)| match &term.kind {
                TermKind::Call(call) => {
                    call.name == owner && call.keywords().any(|it| it.0 == field)
                }
                other => other.sets(field) && summary.before_lending(id) == id,
            })
        };
        let functions = files.into_iter().flat_map(|file| self.functions_mentioning(file, field));
        functions.filter(sets_it).collect()
    }
}

/// The answers that have been worked out.
#[derive(Default)]
pub(super) struct Uses {
    searches: Memo<(Language, bool, Name, Name), Found<FileId>>,
    calls: Memo<FunctionRef, Found<(FunctionRef, TermId)>>,
    subclasses: Memo<TypeRef, Found<TypeRef>>,
    named: Memo<(Language, Name, Name), Found<FunctionRef>>,
}

type Found<T> = Result<Vec<T>, TooCommon>;
