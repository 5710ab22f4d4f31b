//! Finds the functions that have to do with markers: those that name one, and their callers.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::OnceLock;

use aho_corasick::{AhoCorasick, Match, MatchKind};
use rayon::prelude::*;

use super::knowledge::{KNOWN, fold};
use crate::base::FileId;
use crate::eval::program::{FunctionRef, Program};
use crate::form::{Expr, ExprKind, FunctionId, Language, Name};

/// How many callers above a marker its request may be put together.
const MOST_LEVELS: usize = 3;
/// A name that more files use is a general entry point, above which nothing is added.
const MOST_CALLING_FILES: usize = 8;

/// Sorted offsets in each file.
type Places = BTreeMap<FileId, Vec<u32>>;

#[derive(Default)]
pub struct Reach {
    pub functions: BTreeSet<FunctionRef>,
    by_name: BTreeMap<Name, Vec<FunctionRef>>,
    files: BTreeSet<FileId>,
}

impl Reach {
    pub fn of(program: &Program) -> Self {
        let mut reach = Self::default();
        let mut places = clues(program);
        for level in 0..=MOST_LEVELS {
            let around = |(file, offsets): (&FileId, &Vec<u32>)| {
                program.functions_at(*file, offsets.clone())
            };
            let functions: Vec<_> = places.par_iter().flat_map_iter(around).collect();
            let mut names = BTreeSet::new();
            for function in functions {
                names.extend(reach.add(program, function).map(|name| (function.file, name)));
                if function.id == FunctionId::TOP_LEVEL {
                    let constants =
                        constants_at(&program.function(function).body, &places[&function.file]);
                    names.extend(constants.map(|name| (function.file, name)));
                }
            }
            let wanted = names.par_iter().filter(|_| level < MOST_LEVELS);
            places =
                by_file(wanted.flat_map_iter(|(file, name)| uses(program, *file, name)).collect());
        }
        reach
    }

    /// Adds a function and those around it. Gives the name by which other code calls them, if new.
    fn add(&mut self, program: &Program, mut at: FunctionRef) -> Option<Name> {
        self.files.insert(at.file);
        while self.functions.insert(at) {
            let function = program.function(at);
            let parent = function.parent?;
            if function.owner.is_some()
                || (parent == FunctionId::TOP_LEVEL && !function.name.is_empty())
            {
                self.by_name.entry(function.name.clone()).or_default().push(at);
                return Some(function.name.clone());
            }
            at.id = parent;
        }
        None
    }

    pub fn has(&self, function: FunctionRef) -> bool {
        self.functions.contains(&function)
    }

    pub fn touches(&self, file: FileId) -> bool {
        self.files.contains(&file)
    }

    /// The function that `callee` names in `caller`, if it is one of these.
    pub fn callee(
        &self,
        program: &Program,
        caller: FunctionRef,
        callee: &Expr,
    ) -> Option<FunctionRef> {
        let name = callee.last_name()?;
        let candidates = self.by_name.get(name)?;
        let holder = match &callee.kind {
            ExprKind::Field(of, _) => Some(of.last_name().map_or("", Name::as_str)),
            _ => None,
        };
        let imports = program.module(caller.file)?.imports.iter();
        let imports =
            imports.filter(|it| it.local == holder.unwrap_or(name) || it.local.is_empty());
        let mut near: Vec<_> =
            imports.flat_map(|it| program.imports.resolve(caller.file, &it.module)).collect();
        if program.language(caller.file) == Language::Go {
            near.extend(program.imports.resolve(caller.file, "."));
        }
        let around = std::iter::successors(Some(caller), |it| {
            Some(FunctionRef { id: program.function(*it).parent?, ..*it })
        });
        let method = around.map(|it| program.function(it)).find(|it| it.owner.is_some());
        let owner = method
            .filter(|it| it.receiver.as_deref() == holder)
            .and_then(|it| it.owner.as_deref())
            .or(holder);
        let rank = |candidate: &FunctionRef| {
            let its_owner = program.function(*candidate).owner.as_deref();
            let is_near = candidate.file == caller.file || near.contains(&candidate.file);
            match (its_owner, holder) {
                (Some(_), None) => None,
                (Some(_), _) if its_owner == owner => Some(2 + usize::from(is_near)),
                (None, None) if candidate.file == caller.file => Some(3),
                (None, _) if near.contains(&candidate.file) => Some(2),
                _ => (candidates.len() == 1 && is_particular(name)).then_some(1),
            }
        };
        candidates.iter().filter_map(|it| Some((rank(it)?, *it))).max().map(|(_, best)| best)
    }
}

/// Whether a name is unlikely to be a library's too.
fn is_particular(name: &str) -> bool {
    let name = fold(name);
    name.contains("cach") || name.contains("breakpoint") || name.len() > 14
}

fn by_file(places: Vec<(FileId, u32)>) -> Places {
    let mut by_file = Places::new();
    places.into_iter().for_each(|(file, offset)| by_file.entry(file).or_default().push(offset));
    by_file.values_mut().for_each(|offsets| offsets.sort_unstable());
    by_file
}

/// Where the project names a marker. A sign such as `ephemeral` has other uses, so it needs company.
fn clues(program: &Program) -> Places {
    let files: Vec<_> = program.files().collect();
    let finder = OnceLock::new();
    let places = files.par_iter().flat_map_iter(|&(file, _, text)| {
        let is_sign = |found: &Match| found.pattern().as_usize() < KNOWN.signs().len();
        let found: Vec<_> = finder.get_or_init(clue_finder).find_iter(text).collect();
        let is_about_caching = found.iter().any(|it| !is_sign(it) || is_type(text, it.start()));
        found.into_iter().filter(move |_| is_about_caching).map(move |it| (file, it.start() as u32))
    });
    by_file(places.collect())
}

fn clue_finder() -> AhoCorasick {
    let clues =
        KNOWN.signs().iter().map(Name::as_str).chain(KNOWN.clues.iter().map(String::as_str));
    let finder = AhoCorasick::builder().match_kind(MatchKind::LeftmostFirst).build(clues);
    finder.expect("a few short words fit an automaton")
}

/// Whether the word at `offset` is the value of `type`, as in a marker that is defined apart.
fn is_type(text: &str, offset: usize) -> bool {
    text[..offset].trim_end_matches(['"', '\'', ' ', ':', '=']).ends_with("type")
}

/// The names that the statements at these offsets set.
fn constants_at<'e>(statements: &'e [Expr], offsets: &'e [u32]) -> impl Iterator<Item = Name> + 'e {
    statements.iter().filter_map(|statement| {
        let ExprKind::Assign { target, .. } = &statement.kind else { return None };
        let next = offsets.get(offsets.partition_point(|&offset| offset < statement.span.start))?;
        target.path().filter(|_| *next < statement.span.end)
    })
}

fn uses(program: &Program, home: FileId, name: &str) -> Vec<(FileId, u32)> {
    let mut mentions = program.mentions_in(home, name);
    if is_particular(name) {
        let everywhere = program.mentions(program.language(home), name).unwrap_or_default();
        if everywhere.chunk_by(|first, second| first.file == second.file).count()
            <= MOST_CALLING_FILES
        {
            mentions = everywhere.to_vec();
        }
    }
    mentions.into_iter().map(|mention| (mention.file, mention.offset)).collect()
}
