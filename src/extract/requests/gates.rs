//! Finds the tests of a model's name that decide on markers, and tries each known Claude model on them.
//!
//! ```python
//! if model in {"claude-sonnet-4-5", "claude-opus-4-1"}:  # claude-sonnet-5 gets no marker
//!     block["cache_control"] = EPHEMERAL
//! ```

use regex::RegexBuilder;

use crate::base::Span;
use crate::extract::inspector::{Inspector, leaves};
use crate::flow::value::{FrameId, Kind, Lazy, Making, Place, Provenance, Value};
use crate::form::{Expr, Operator};
use crate::knowledge::{MARKERS, REQUESTS};
use crate::model::request::Gate;
use crate::provider::{self, Release};
use crate::semantic::{TermId, TermKind};

/// Every Claude model from this version on caches, wherever it is served.
const CACHING_VERSION: &[u32] = &[4];

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Outcome {
    Fails,
    Unknown,
    Holds,
}

/// A condition, with only its tests of the model's name left in.
enum Test {
    Fixed(Outcome),
    /// The name is, or holds, one of these.
    Among(Vec<(String, Span)>),
    Not(Box<Test>),
    Any(Vec<Test>),
    Branch(Box<[Test; 3]>),
}

impl Inspector<'_> {
    /// The conditions about a model of the branches that lead to a marker on one side only.
    pub(super) fn gates_of_markers(&mut self, frame: FrameId) -> Vec<Gate> {
        let (summary, reach) = (self.summary(frame), &self.world.reach);
        let markers = Vec::from_iter(summary.terms().filter_map(|(_, term)| match &term.kind {
            TermKind::Named { name, .. } => MARKERS.spelling(name).map(|_| term.span),
            TermKind::Call(call) => {
                (reach.may_mark(&call.name) || MARKERS.blocks.ends(&call.name)).then_some(term.span)
            }
            _ => None,
        }));
        let control = self.control(frame);
        // A block that is marked for every model leaves none without a cache.
        let marks_always = |before: Span| {
            summary.terms().any(|(_, term)| {
                matches!(&term.kind, TermKind::Named { name, value, .. }
                    if MARKERS.spelling(name).is_some()
                        && !summary.variables.contains_key(name)
                        && matches!(summary.term(*value).kind, TermKind::Record { .. }))
                    && term.span.end <= before.start
                    && !control.branches.iter().any(|it| it.guards(term.span))
            })
        };
        let of_branches = control.branches.iter().filter_map(|branch| {
            let is_in = |arm: &Expr| {
                markers
                    .iter()
                    .any(|&it| branch.arm_with(it).is_some_and(|it| std::ptr::eq(it, arm)))
            };
            // A test that only lengthens the life of a marker leaves it to every model.
            if markers.iter().any(|it| it.end <= branch.span.start)
                && (self.program.written(branch.then.span).contains("ttl")
                    || marks_always(branch.span))
            {
                return None;
            }
            let follows = markers.iter().any(|it| it.start >= branch.span.end);
            let marks = |arm, other| is_in(arm) || follows && leaves(other) && !leaves(arm);
            let [then, otherwise] =
                [marks(branch.then, branch.otherwise), marks(branch.otherwise, branch.then)];
            Some((self.condition(frame, branch).filter(|_| then != otherwise)?, then))
        });
        // `...(isListed && { cache_control })`.
        let of_spreads = summary.terms().filter_map(|(_, term)| match term.kind {
            TermKind::Binary(Operator::And, test, then)
                if markers.iter().any(|&it| summary.term(then).span.contains(it))
                    && summary.is_record(then) =>
            {
                Some((frame.at(test), true))
            }
            _ => None,
        });
        let is_of_a_model = |it: Place| REQUESTS.models.within(&self.path(it));
        let conditions = Vec::from_iter(
            of_branches.chain(of_spreads).filter(|it| self.depends(it.0, is_of_a_model)),
        );
        let gate = |(condition, marks): (Place, bool)| {
            let value = self.evaluator.at(condition);
            let test = self.test(&value);
            self.gate(condition, &if marks { test } else { Test::Not(test.into()) })
        };
        conditions.into_iter().filter_map(gate).collect()
    }

    /// A function or a list whose name says that it picks the models that cache.
    pub(super) fn named_gates(&mut self, frame: FrameId) -> Vec<Gate> {
        let summary = self.summary(frame);
        let lists = summary.terms().filter(
            |(_, it)| matches!(&it.kind, TermKind::Named { name, .. } if REQUESTS.is_gate(name)),
        );
        let result = REQUESTS.is_gate(&self.function(frame).name).then_some(summary.result);
        let gate = |term: TermId| {
            let value = self.evaluator.at(frame.at(term));
            let test = if value.holds().items || value.holds().records {
                self.among([value])
            } else {
                self.test(&value)
            };
            self.gate(frame.at(term), &test)
        };
        lists.map(|it| it.0).chain(result).filter_map(gate).collect()
    }

    fn gate(&mut self, at: Place, test: &Test) -> Option<Gate> {
        let patterns = test.patterns();
        let span =
            patterns.iter().find(|it| it.0.contains(char::is_numeric)).or(patterns.first())?.1;
        let tried = Vec::from_iter(provider::claude_releases().map(|it| (test.on(it.id), it)));
        let best = tried.iter().map(|it| it.0).max()?;
        let accepted = || tried.iter().filter(|it| it.0 == best).map(|it| &it.1);
        let (oldest, newest) =
            (accepted().min_by_key(|it| it.version)?, accepted().max_by_key(|it| it.version)?);
        let is_newer = |it: &&Release| it.version > oldest.version && it.version >= CACHING_VERSION;
        let rejected = || tried.iter().filter(|it| it.0 < best).map(|it| &it.1).filter(is_newer);
        let named = rejected().find_map(|it| Some((it, Some(self.naming(it.id, &patterns)?))));
        let (rejected, named_at) =
            named.or_else(|| Some((rejected().find(|it| it.version > newest.version)?, None)))?;
        let accepted =
            accepted().filter(|it| it.version < rejected.version).max_by_key(|it| it.version)?.id;
        // One list serves many tests, and is the place to edit.
        let site = if span.file == self.span(at).file {
            self.site_in(at.frame, span)
        } else {
            crate::model::request::Site { span, symbol: String::new() }
        };
        Some(Gate { site, accepted, rejected: rejected.id, named_at })
    }

    /// A string of the project that names a model, outside the test itself.
    fn naming(&self, id: &str, patterns: &[&(String, Span)]) -> Option<Span> {
        let program = self.program;
        let dotted = id.rsplit_once('-').map(|(start, minor)| format!("{start}.{minor}"));
        let in_files = |spelling: &str| {
            let files = program.files_mentioning(spelling);
            let mut functions =
                files.iter().flat_map(|&file| program.functions_mentioning(file, spelling));
            functions.find_map(|function| {
                let is_it =
                    |text: &str| !text.contains(' ') && provider::known_id(text) == Some(id);
                let mut terms = program.summary(function).terms().map(|it| it.1);
                let named = terms.find(|term| match &term.kind {
                    _ if patterns.iter().any(|it| term.span.contains(it.1)) => false,
                    TermKind::Text(text) => is_it(text.as_str()),
                    TermKind::Record { entries, .. } => entries.iter().any(|it| is_it(&it.0)),
                    _ => false,
                });
                named.map(|term| term.span)
            })
        };
        in_files(id).or_else(|| in_files(&dotted?))
    }

    fn test(&mut self, condition: &Value) -> Test {
        match condition.kind() {
            _ if !self.spend() => Test::Fixed(Outcome::Unknown),
            Kind::Bool(false) => Test::Fixed(Outcome::Fails),
            _ if condition.is_empty() => Test::Fixed(Outcome::Fails),
            Kind::Bool(true) | Kind::Text(_) | Kind::Record(_) | Kind::Item { .. } => {
                Test::Fixed(Outcome::Holds)
            }
            Kind::Choice { guard: None, then, otherwise } => {
                Test::Any(vec![self.test(then), self.test(otherwise)])
            }
            Kind::Choice { guard: Some(guard), then, otherwise } => {
                let guard = self.evaluator.at(guard.condition);
                Test::Branch([&guard, then, otherwise].map(|it| self.test(it)).into())
            }
            Kind::AnyOf(table) => self.among([table.clone()]),
            Kind::Input(input) if let Provenance::Made { from, how, .. } = &input.origin => {
                let inputs = Vec::from_iter(from.iter().map(|it| self.evaluator.force(it)));
                match how {
                    Making::Negated => Test::Not(self.test(&inputs[0]).into()),
                    Making::Compared(Operator::NotEqual) => Test::Not(self.among(inputs).into()),
                    Making::Compared(Operator::Equal | Operator::In)
                    | Making::Measured
                    | Making::Unread => self.among(inputs),
                    _ => Test::Fixed(Outcome::Unknown),
                }
            }
            _ => Test::Fixed(Outcome::Unknown),
        }
    }

    /// A comparison or a search, by the names of models among its inputs.
    fn among(&mut self, inputs: impl IntoIterator<Item = Value>) -> Test {
        let (mut waiting, mut patterns, mut tests) =
            (Vec::from_iter(inputs), Vec::new(), Vec::new());
        // `model or DEFAULT` is what is tested, and no pattern.
        waiting.retain(|it| {
            !it.holds().inputs
                && (it.size() == 1
                    || !it.holds().text
                    || !it.name().is_some_and(|it| REQUESTS.models.ends(it)))
                || it.holds().items
        });
        while let Some(value) = waiting.pop() {
            for piece in value.pieces() {
                match piece.kind() {
                    _ if !self.spend() => return Test::Fixed(Outcome::Unknown),
                    Kind::Text(text) => patterns.push((text.as_str().to_owned(), text.span())),
                    // `names.some(name => name.includes("-4-"))`.
                    Kind::Function { function, scope: Some(_), .. } => {
                        let callback = self.open(*function);
                        let result = self.evaluator.result(callback);
                        tests.extend(result.map(|it| self.test(&it)));
                    }
                    Kind::AnyOf(table) => waiting.push(table.clone()),
                    Kind::Record(entries) => {
                        for (key, value) in entries {
                            let Lazy::At(place) = *value else { continue };
                            let (summary, span) = (self.summary(place.frame), self.span(place));
                            let names = [Some(key.as_str()), summary.literal(place.term)];
                            patterns
                                .extend(names.iter().flatten().map(|&it| (it.to_owned(), span)));
                        }
                    }
                    // `any(name in model for name in NAMES)`.
                    Kind::Item { key: None, value } => match self.evaluator.force(value) {
                        item if item.origin().is_some() => tests.push(self.test(&item)),
                        item => waiting.push(item),
                    },
                    _ => {}
                }
            }
        }
        patterns.retain(|it| is_of_claude(&it.0));
        tests.retain(|it| !it.patterns().is_empty());
        patterns.sort_by_key(|it| it.1);
        tests.extend((!patterns.is_empty()).then_some(Test::Among(patterns)));
        if tests.is_empty() { Test::Fixed(Outcome::Unknown) } else { Test::Any(tests) }
    }
}

impl Test {
    fn on(&self, id: &str) -> Outcome {
        match self {
            Self::Fixed(outcome) => *outcome,
            Self::Among(patterns) if patterns.iter().any(|it| matches(&it.0, id)) => Outcome::Holds,
            Self::Among(_) => Outcome::Fails,
            Self::Not(inner) => match inner.on(id) {
                Outcome::Holds => Outcome::Fails,
                Outcome::Fails => Outcome::Holds,
                Outcome::Unknown => Outcome::Unknown,
            },
            Self::Any(tests) => tests.iter().map(|it| it.on(id)).max().unwrap_or(Outcome::Fails),
            Self::Branch(parts) => match parts.each_ref().map(|it| it.on(id)) {
                [Outcome::Holds, outcome, _] | [Outcome::Fails, _, outcome] => outcome,
                [_, then, otherwise] => {
                    if then == otherwise {
                        then
                    } else {
                        Outcome::Unknown
                    }
                }
            },
        }
    }

    fn patterns(&self) -> Vec<&(String, Span)> {
        match self {
            Self::Fixed(_) => Vec::new(),
            Self::Among(patterns) => patterns.iter().collect(),
            Self::Not(inner) => inner.patterns(),
            Self::Any(tests) => tests.iter().flat_map(Self::patterns).collect(),
            Self::Branch(parts) => parts.iter().flat_map(Self::patterns).collect(),
        }
    }
}

/// `claude-3-5-haiku`, `sonnet`, `anthropic/` and `-4-`.
fn is_of_claude(text: &str) -> bool {
    let text = text.to_ascii_lowercase();
    let has_a_version = text.contains(char::is_numeric);
    let is_a_version =
        text.starts_with('-') && has_a_version && !text.contains(char::is_alphabetic);
    let mut words = provider::claude_releases().flat_map(|it| it.words).chain(&["anthropic"]);
    let names_it = |word: &&str| text.contains(word) && (has_a_version || text.starts_with(word));
    !text.contains(' ') && (is_a_version || words.any(names_it))
}

/// Hosts put their own words around an id, so a doubt counts for the model.
fn matches(pattern: &str, id: &str) -> bool {
    if pattern.contains(['|', '(', '[', '\\'])
        && let Ok(regex) = RegexBuilder::new(pattern).case_insensitive(true).build()
    {
        let dotted = id
            .rsplit_once('-')
            .map_or_else(String::new, |(start, minor)| format!("{start}.{minor}"));
        let hosts = ["", "anthropic/", "anthropic.", "us.anthropic."];
        let spellings = [id, &dotted, &format!("{id}-20250101-v1:0")];
        return hosts
            .iter()
            .any(|host| spellings.iter().any(|it| regex.is_match(&format!("{host}{it}"))));
    }
    let spelled = pattern.to_ascii_lowercase().replace(['.', '_'], "-");
    let own =
        spelled.rsplit_once("anthropic").map_or(spelled.as_str(), |it| &it.1[it.1.len().min(1)..]);
    provider::known_id(pattern) == Some(id)
        || format!("{id}-").contains(own.trim_matches(['*', '^']))
}
