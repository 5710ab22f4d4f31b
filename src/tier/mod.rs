//! Tier inference from declarations, names, labels and literal text.

mod breakpoints;
pub mod config;
mod declared;
mod heading;
mod label;
mod literal;
mod name;
mod time_format;
mod vocabulary;
mod words;

use std::borrow::Cow;
use std::ops::Range;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use indexmap::IndexMap;
use rustc_hash::FxHashMap;

pub use crate::model::Purpose;
pub use heading::of_heading;
pub use literal::{Literal, literals};
pub use time_format::precision_of_format;

use self::config::{Budgets, DeclaredBreakpoint, Variable};
use self::declared::Declarations;
use self::label::Lead;
use crate::base::{FileId, Text};
use crate::files::Files;
use crate::model::{Evidence, Origin, Part, PartKind, Precision, Prompt, Role, Tier, Value};

/// A tier with its grounds.
#[derive(Clone, Debug)]
pub struct Verdict {
    pub tier: Tier,
    pub evidence: Evidence,
    /// A clause, such as "its name says that it is the user's question".
    pub reason: Cow<'static, str>,
    pub clock: Option<Precision>,
    pub purpose: Option<Purpose>,
    pub secret: bool,
    pub may_be_large: bool,
    pub tokens: Option<u32>,
    pub max_age: Option<Duration>,
}

impl Verdict {
    pub fn new(tier: Tier, evidence: Evidence, reason: impl Into<Cow<'static, str>>) -> Self {
        Self {
            tier,
            evidence,
            reason: reason.into(),
            clock: None,
            purpose: None,
            secret: false,
            may_be_large: false,
            tokens: None,
            max_age: None,
        }
    }

    /// It tells who is served, and not only where they work.
    pub fn is_about_someone(&self) -> bool {
        matches!(self.tier, Tier::User | Tier::Tenant) && self.purpose != Some(Purpose::Place)
    }

    /// A printed value of which only this is known.
    pub fn into_value(self, name: impl Into<String>) -> Value {
        let Self { tier, evidence, reason, clock, purpose, secret, may_be_large, tokens, max_age } =
            self;
        let unknown = Value::unknown(name);
        Value {
            tier,
            evidence,
            reason: reason.into_owned(),
            clock,
            purpose,
            secret,
            may_be_large,
            tokens,
            max_age,
            ..unknown
        }
    }
}

/// Where a name was met. Programs use words such as `text`, `content` and `result` for anything,
/// so fewer names count there.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Context {
    Template,
    Code,
}

/// What the config declares.
#[derive(Clone, Copy)]
pub struct Settings<'a> {
    pub variables: &'a IndexMap<String, Variable>,
    pub breakpoints: &'a [DeclaredBreakpoint],
    pub budgets: &'a Budgets,
}

/// Shared by all threads.
pub struct Classifier<'p> {
    files: &'p Files,
    pub settings: Settings<'p>,
    in_config: Declarations,
    /// Only for the few files that have such comments.
    in_comments: Mutex<FxHashMap<FileId, Arc<Declarations>>>,
}

impl<'p> Classifier<'p> {
    pub fn new(files: &'p Files, settings: Settings<'p>) -> Self {
        Self {
            files,
            settings,
            in_config: Declarations::of_config(settings.variables),
            in_comments: Mutex::default(),
        }
    }

    /// What a comment in `file`, or the config, declares for a dotted name.
    pub fn declared(&self, name: &str, file: FileId) -> Option<Verdict> {
        let in_comments = self.comments_of(file).and_then(|declared| declared.find(name));
        let mut verdict = in_comments.or_else(|| self.in_config.find(name))?;
        // A declaration gives the tier. The name may still say that it is a clock or a secret.
        if let Some(hint) = guess(name, "", Context::Template) {
            verdict.clock = hint.clock.filter(|_| verdict.tier == Tier::Request);
            verdict.secret |= hint.secret && hint.evidence > Evidence::WeakName;
        }
        verdict.may_be_large = verdict.tier == Tier::Static && verdict.tokens.is_none();
        Some(verdict)
    }

    /// What a dotted name suggests, helped by the fixed text just before it (`Customer: `).
    pub fn guess(&self, name: &str, text_before: &str, context: Context) -> Option<Verdict> {
        guess(name, text_before, context)
    }

    /// Finishes an evaluated prompt: times, ids, people and secrets written as fixed text become
    /// values, and breakpoints declared in comments or the config are put in.
    pub fn annotate(&self, prompt: &mut Prompt) {
        breakpoints::insert(self.files, self.settings.breakpoints, prompt);
        mark_literals(prompt);
    }

    fn comments_of(&self, file: FileId) -> Option<Arc<Declarations>> {
        let directives = Some(self.files.directives(file)).filter(|it| !it.is_empty())?;
        let mut known = self.in_comments.lock().unwrap_or_else(PoisonError::into_inner);
        Some(
            known
                .entry(file)
                .or_insert_with(|| Declarations::of_comments(directives).into())
                .clone(),
        )
    }
}

/// What a name and the text before it suggest. Either may be empty.
pub fn guess(name: &str, text_before: &str, context: Context) -> Option<Verdict> {
    let named = name::of_name(name, context);
    if !text_before.is_empty()
        && named.is_none_or(|named| named.evidence == Evidence::WeakName)
        && let Some(labelled) = Lead::before(text_before).guess(name, context)
        && named.is_none_or(|named| labelled.evidence > named.evidence)
    {
        return labelled.verdict("its label");
    }
    named?.verdict("its name")
}

/// What a per-request value is for, going by the search that made it or else by its name.
pub fn purpose(value: &Value) -> Option<Purpose> {
    if value.name.starts_with(LITERAL_PREFIX) {
        return Some(Purpose::Bookkeeping);
    }
    let mut names = [&value.root, &value.name].into_iter();
    let by_name = names.find_map(|name| name::of_name(name, Context::Template)?.purpose());
    value.purpose.filter(|&it| it == Purpose::Retrieved).or(by_name)
}

/// Whether all that gives a value its tier is a word that programs use for many things.
pub fn rests_on_a_common_word(value: &Value) -> bool {
    let sure = |name, context| guess(name, "", context).filter(|it| it.evidence == Evidence::Name);
    value.evidence == Evidence::Name
        && value.clock.is_none()
        && [&value.name, &value.root].into_iter().any(|name| {
            sure(name, Context::Template).is_some_and(|it| it.reason == value.reason)
                && sure(name, Context::Code).is_none()
        })
}

/// Whether a value is surely only a few tokens long, as a name, an id or a time is.
pub fn is_short(value: &Value) -> bool {
    let is_short_word = |word: &words::Word| vocabulary::vocabulary().short.contains(word.as_str());
    value.clock.is_some()
        || value.name.starts_with(LITERAL_PREFIX)
        || words::split(&value.name).last().is_some_and(is_short_word)
}

/// A clock that shows only the month or the year changes less often than a deploy.
pub fn tier_of_clock(precision: Precision) -> Tier {
    if precision > Precision::Day { Tier::Static } else { Tier::Request }
}

fn mark_literals(prompt: &mut Prompt) {
    let is_lone_turn = prompt.origin == Origin::Request && !prompt.has_reply();
    let mut scanner = (0, literal::Scanner::default());
    for part in std::mem::take(&mut prompt.parts) {
        if scanner.0 != part.block {
            scanner = (part.block, literal::Scanner::default());
        }
        // A string in a program is never a saved request, and answered turns may be few-shot examples.
        let read_labels = prompt.origin != Origin::Code
            && match prompt.role(&part) {
                Role::System | Role::Unstated => true,
                Role::User => is_lone_turn,
                _ => false,
            };
        let found = part.text().map(|text| (text, scanner.1.find(text.as_str(), read_labels)));
        match found {
            Some((text, found)) if !found.is_empty() => {
                prompt.parts.extend(split_at_literals(&part, text, found));
            }
            _ => prompt.parts.push(part),
        }
    }
}

fn split_at_literals(part: &Part, text: &Text, literals: Vec<Literal>) -> Vec<Part> {
    let mut parts = Vec::new();
    let mut done = 0;
    for Literal { range, name, verdict } in literals {
        parts.push(text_part(part, text, done..range.start));
        done = range.end;
        let value = verdict.into_value(format!("{LITERAL_PREFIX}{name}"));
        let kind = PartKind::Value(Box::new(value));
        parts.push(Part { kind, span: text.span_of(range), ..*part });
    }
    parts.push(text_part(part, text, done..text.as_str().len()));
    parts.retain(|part| part.text().is_none_or(|text| !text.as_str().is_empty()));
    parts
}

/// Starts the name of a value that is written as text, which no variable's name can.
pub const LITERAL_PREFIX: &str = "literal ";

fn text_part(whole: &Part, text: &Text, range: Range<usize>) -> Part {
    let text = text.slice(range);
    Part { span: text.span(), kind: PartKind::Text(text), ..*whole }
}
