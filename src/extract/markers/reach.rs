//! The functions that have to do with markers: those that name one, and their callers.

use std::collections::{BTreeMap, BTreeSet};

use rayon::prelude::*;

use crate::base::FileId;
use crate::flow::Focus;
use crate::form::{FunctionId, Name};
use crate::knowledge::{Effect, MARKERS, any_within};
use crate::semantic::{FunctionRef, Program, Summary, TermId, TermKind};

/// Above this many callers, a request is only passed on.
const MOST_LEVELS: usize = 3;

#[derive(Default)]
pub struct Reach {
    pub functions: BTreeSet<FunctionRef>,
    /// Those that name a marker, and whose callers cannot be searched for.
    pub(super) too_common: Vec<FunctionRef>,
    /// The top-level names whose value holds a marker.
    constants: BTreeSet<Name>,
    /// By each name that they are called by.
    named: BTreeMap<Name, Vec<FunctionRef>>,
    /// The names of those that name a marker themselves, or are named for calling one that does.
    nearest: BTreeSet<Name>,
    /// The calls that give those functions a list to loop over, such as the positions to mark.
    listers: BTreeSet<Name>,
}

impl Reach {
    pub fn of(program: &Program) -> Self {
        let mut reach = Self::default();
        let clues: Vec<_> = program.clues().filter(|(_, it)| !it.markers.is_empty()).collect();
        let mut found: Vec<_> = clues
            .par_iter()
            .flat_map_iter(|(file, it)| program.functions_at(*file, &it.markers))
            .filter(|&function| names_a_marker(program, function))
            .collect();
        for (file, name) in found.clone().into_iter().flat_map(|it| marked_constants(program, it)) {
            for (user, local) in program.users_of_name(file, name, None).unwrap_or_default() {
                found.push(user);
                reach.constants.insert(local);
            }
        }
        found.sort_unstable();
        reach.listers = found.iter().flat_map(|&it| listers(program.summary(it))).collect();
        for level in 0..=MOST_LEVELS {
            let called: Vec<_> =
                found.into_iter().filter_map(|it| reach.add(program, it)).collect();
            let callers =
                called.par_iter().filter(|_| level < MOST_LEVELS).flat_map_iter(|&callee| {
                    let calls = program.calls_of(callee).unwrap_or_default().into_iter();
                    let calls = calls.filter(|&it| !picks_from_a_table(program, it));
                    let calls = calls.chain(program.calls_given(callee));
                    let likely =
                        calls.filter(move |&(caller, _)| is_likely(program, caller, callee));
                    likely.map(move |(caller, term)| (caller, term, callee))
                });
            found = Vec::new();
            for (caller, term, callee) in callers.collect::<Vec<_>>() {
                let summary = program.summary(caller);
                if let TermKind::Call(call) = &summary.term(term).kind
                    && !call
                        .arguments
                        .iter()
                        .any(|it| summary.path(it.value) == program.function(callee).name)
                {
                    reach.named.entry(call.name.clone()).or_default().push(callee);
                }
                found.push(caller);
            }
            if level == 0 {
                reach.too_common =
                    called.into_iter().filter(|&it| program.calls_of(it).is_err()).collect();
                reach.nearest = reach
                    .named
                    .keys()
                    .cloned()
                    .chain(
                        found
                            .iter()
                            .map(|&it| program.function(it).name.clone())
                            .filter(|it| MARKERS.tallies.within(it) || MARKERS.chosen.within(it)),
                    )
                    .collect();
            }
        }
        reach
    }

    /// Adds a function and those around it. Gives the one by which other code calls them, if new.
    fn add(&mut self, program: &Program, mut at: FunctionRef) -> Option<FunctionRef> {
        while self.functions.insert(at) {
            let function = program.function(at);
            self.named.entry(function.name.clone()).or_default().push(at);
            let parent = function.parent?;
            if function.owner.is_some()
                || parent == FunctionId::TOP_LEVEL && !function.name.is_empty()
            {
                return Some(at);
            }
            at.id = parent;
        }
        None
    }

    pub fn may_mark(&self, call: &str) -> bool {
        !call.is_empty() && self.nearest.contains(call)
    }

    /// For each term, whether a marker may be among what it is made from.
    pub fn marked_terms(&self, program: &Program, summary: &Summary, is_called: bool) -> Vec<bool> {
        let mut marked = Vec::new();
        for (id, term) in summary.terms() {
            let clues = program.clues_in(term.span.file).map_or(&[][..], |it| &it.markers);
            marked.push(
                id != TermId::NOTHING && any_within(clues, term.span)
                    || term.kind.operands().iter().any(|it| marked[it.0 as usize])
                    || match &term.kind {
                        TermKind::Call(call) => self.is_called_by(&call.name),
                        TermKind::Free(name) => {
                            self.is_called_by(name) || self.constants.contains(name)
                        }
                        TermKind::Parameter(_) | TermKind::Receiver => is_called,
                        _ => false,
                    },
            );
        }
        marked
    }

    pub fn is_called_by(&self, name: &str) -> bool {
        !name.is_empty() && self.named.contains_key(name)
    }

    /// The terms at which a function clears markers from many items at once, which is how code keeps
    /// their count down.
    pub(super) fn sweeps(&self, program: &Program, function: FunctionRef) -> Vec<TermId> {
        let removals = self.removals(program, function, &mut Vec::new()).into_iter();
        removals.filter(|&(_, is_sweep)| is_sweep).map(|(term, _)| term).collect()
    }

    /// Whether any code of the project takes a marker off.
    pub(super) fn removes_any(&self, program: &Program) -> bool {
        self.functions.iter().any(|&it| !self.removals(program, it, &mut Vec::new()).is_empty())
    }

    fn removals(
        &self,
        program: &Program,
        function: FunctionRef,
        callers: &mut Vec<FunctionRef>,
    ) -> Vec<(TermId, bool)> {
        if callers.contains(&function) || callers.len() > MOST_LEVELS {
            return Vec::new();
        }
        callers.push(function);
        let summary = program.summary(function);
        let mut found = Vec::new();
        for (id, term) in summary.terms() {
            let (inner, is_callback) = match &term.kind {
                TermKind::Call(call) => (
                    self.named
                        .get(&call.name)
                        .filter(|_| !call.name.is_empty())
                        .and_then(|it| it.first().copied()),
                    false,
                ),
                &TermKind::Closure(id) => (
                    Some(FunctionRef { id, ..function }).filter(|it| self.functions.contains(it)),
                    true,
                ),
                _ => (None, false),
            };
            let inside = inner.map(|it| self.removals(program, it, callers)).unwrap_or_default();
            if !inside.is_empty() || removes(program, summary, id) {
                let is_repeated = is_callback || summary.loops_around(id).next().is_some();
                found.push((id, is_repeated || inside.iter().any(|it| it.1)));
            }
        }
        callers.pop();
        found
    }
}

/// Other functions give unknown values, and a function's callers are asked about in their own right.
impl Focus for Reach {
    fn enters(&self, call: &str) -> bool {
        self.is_called_by(call) || self.listers.contains(call)
    }

    fn watches(&self, call: &str) -> bool {
        self.is_called_by(call)
    }

    fn ascends(&self, _: Option<&str>) -> bool {
        false
    }
}

/// Whether its code does, and not only a comment or a sentence in a string.
fn names_a_marker(program: &Program, function: FunctionRef) -> bool {
    let marks = |name: &str| program.known.may_mark(name);
    let summary = program.summary(function);
    let is_entry = |key: &Name, value| {
        marks(key) || summary.literal(value).is_some_and(|it| MARKERS.signs.is(it))
    };
    summary.terms().any(|(_, term)| match &term.kind {
        TermKind::Text(text) => {
            (!text.as_str().contains(' ') || text.as_str().contains("\":")) && marks(text.as_str())
        }
        TermKind::Field { name, .. } | TermKind::Free(name) | TermKind::Named { name, .. } => {
            marks(name)
        }
        TermKind::Call(call) => call.keywords().any(|(key, value)| is_entry(key, value)),
        TermKind::Record { declared, entries } => {
            declared.as_ref().is_some_and(|it| marks(&it.name))
                || entries.iter().any(|(key, value)| is_entry(key, *value))
        }
        _ => false,
    })
}

/// The calls whose items a loop uses as positions.
fn listers(summary: &Summary) -> impl Iterator<Item = Name> {
    summary.terms().filter_map(|(_, term)| {
        let (TermKind::Index(_, key) | TermKind::Item { key: Some(key), .. }) = term.kind else {
            return None;
        };
        let TermKind::Current { over } = summary.unnamed(key).kind else { return None };
        let TermKind::Call(call) = &summary.unnamed(over).kind else { return None };
        Some(call.name.clone())
    })
}

/// The variables that top-level code defines with a marker in them.
fn marked_constants<'p>(program: &'p Program, function: FunctionRef) -> Vec<(FileId, &'p Name)> {
    let (summary, clues) = (program.summary(function), program.clues_in(function.file));
    let is_marked = |term: TermId| {
        let value = summary.unnamed(term);
        !matches!(value.kind, TermKind::Closure(_))
            && clues.is_some_and(|it| any_within(&it.markers, value.span))
    };
    let variables = summary.variables.iter().filter(|_| function.id == FunctionId::TOP_LEVEL);
    variables.filter(|it| is_marked(*it.1)).map(|it| (function.file, it.0)).collect()
}

/// A method such as `send` has many namesakes, so a caller elsewhere must name its class too.
fn is_likely(program: &Program, caller: FunctionRef, callee: FunctionRef) -> bool {
    let function = program.function(callee);
    let is_about_markers =
        MARKERS.tallies.within(&function.name) || MARKERS.chosen.within(&function.name);
    caller.file == callee.file
        || is_about_markers
        || function.owner.as_ref().is_none_or(|owner| program.mentions(caller.file, owner))
}

/// `block.pop("cache_control")`, `delete block.cache_control`, or a test that tells that key from others.
fn removes(program: &Program, summary: &Summary, id: TermId) -> bool {
    let term = summary.term(id);
    let is_key = |term| summary.literal(term).is_some_and(|key| MARKERS.spelling(key).is_some());
    let is_blank = |term| match &summary.unnamed(term).kind {
        TermKind::Record { entries, .. } => entries.is_empty(),
        kind => matches!(kind, TermKind::Nothing),
    };
    let is_store = |id: TermId| {
        summary
            .terms()
            .nth(id.0 as usize + 1)
            .is_some_and(|it| matches!(it.1.kind, TermKind::Concat(_)))
    };
    match &term.kind {
        TermKind::Call(call) => {
            call.arguments.iter().any(|it| is_key(it.value))
                && program
                    .library()
                    .may_have(program.language(term.span.file), &call.name, |it| it == Effect::Take)
        }
        TermKind::Record { entries, declared: None } => {
            entries.iter().any(|(key, value)| MARKERS.spelling(key).is_some() && is_blank(*value))
                && is_store(id)
        }
        TermKind::Binary(
            crate::form::Operator::Equal | crate::form::Operator::NotEqual,
            _,
            key,
        ) => is_key(*key),
        _ => false,
    }
}

/// Such a caller shows no more of any one entry.
fn picks_from_a_table(program: &Program, (caller, term): (FunctionRef, TermId)) -> bool {
    let summary = program.summary(caller);
    let TermKind::Call(call) = &summary.term(term).kind else { return true };
    matches!(summary.unnamed(call.callee).kind, TermKind::Index(..))
}
