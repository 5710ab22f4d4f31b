//! What the names on a value's way, and those of the calls that make it, say about it.

use super::{Judge, Judgement, sources};
use crate::base::Span;
use crate::base::names::{last_segment, split};
use crate::extract::World;
use crate::flow::trail::{Step, StepKind};
use crate::flow::value::Value;
use crate::form::{Language, Name};
use crate::knowledge::HINTS;
use crate::model::{Evidence, Tier};
use crate::tier::{Context, Purpose, Verdict};

impl Judge<'_> {
    /// Weighs the names that a value had, latest first, against what is known of it.
    pub fn by_names<'a>(
        world: &World,
        known: Judgement,
        steps: impl Iterator<Item = &'a Step>,
        mut label: &str,
    ) -> Judgement {
        let mut best: Option<Verdict> = None;
        let (mut named_at, mut named_as) = (None, "");
        for step in steps.filter(|step| !step.name.is_empty() && !step.name.starts_with('$')) {
            let name = step.name.trim_end_matches("()");
            if let Some(verdict) = world.classifier.declared(name, step.span.file) {
                return Judgement { verdict, is_random: false, ..known };
            }
            let is_template = world.program.language(step.span.file) == Language::Template;
            // Code that passes a value knows more of it than the placeholder's name does.
            let is_outranked = known.is_sure()
                && (is_template || known.list.is_some() || known.verdict.evidence > Evidence::Name)
                && !known.is_random;
            let is_final =
                |it: &Verdict| it.evidence >= Evidence::Name && it.purpose != Some(Purpose::Place);
            if is_outranked || best.as_ref().is_some_and(is_final) {
                continue;
            }
            if is_a_constructor(step) {
                continue;
            }
            let context = if is_template { Context::Template } else { Context::Code };
            let label = if step.kind == StepKind::Used { std::mem::take(&mut label) } else { "" };
            let guess = guess_with_owner(world, name, label, context)
                .filter(|guess| guess.tier != Tier::Unknown || guess.secret);
            let guess = sources::is_authentication(step).then(sources::authenticated).or(guess);
            let beats = |guess: &Verdict, best: &Verdict| {
                guess.evidence > best.evidence || is_owner_of(guess, best)
            };
            if let Some(guess) = guess.filter(|it| best.as_ref().is_none_or(|best| beats(it, best)))
            {
                (best, named_at, named_as) = (Some(guess), Some(step.span), name);
            }
        }
        let outranks = |guess: &Verdict| match known.verdict.tier {
            _ if known.is_random => {
                matches!(guess.tier, Tier::User | Tier::Tenant) && guess.evidence >= Evidence::Name
            }
            Tier::Unknown => true,
            _ if is_owner_of(&known.verdict, guess) => false,
            _ => guess.evidence >= Evidence::Name || !known.is_sure() && known.list.is_none(),
        };
        match best.filter(outranks) {
            Some(mut verdict) => {
                // A format that was seen outranks the precision that a name suggests.
                verdict.clock = verdict.clock.map(|named| known.verdict.clock.unwrap_or(named));
                let named_at =
                    known.named_at.filter(|_| known.verdict.tier == verdict.tier).or(named_at);
                Judgement {
                    verdict,
                    named_at,
                    named_as: named_as.into(),
                    is_random: false,
                    ..known
                }
            }
            None => known,
        }
    }

    /// The judgement of a value whose latest names say that it was looked up for one request.
    pub fn as_retrieved(world: &World, value: &Value) -> Option<Judgement> {
        const MAX_NAMES: usize = 6;
        let names = value.trail.steps().take(MAX_NAMES).take_while(is_name_of_a_part);
        let mut judged = Self::by_names(world, Judgement::unknown(), names, "");
        judged.trail = value.trail.clone();
        (judged.is_sure() && judged.verdict.purpose == Some(Purpose::Retrieved)).then_some(judged)
    }

    pub(super) fn by_call_name(
        world: &World,
        passed: Judgement,
        call: &Name,
        span: Span,
    ) -> Judgement {
        let step = Step { kind: StepKind::Returned, name: call.clone(), span };
        let passed = Judgement { list: None, ..passed.at_most(Evidence::Name) };
        Self::by_names(world, passed, [&step].into_iter(), "")
    }
}

/// Go's `NewMessage()` makes a message, and is not the new one.
fn is_a_constructor(step: &Step) -> bool {
    let made = last_segment(&step.name).strip_prefix("New");
    made.is_some_and(|it| it.starts_with(char::is_uppercase))
        && (step.kind == StepKind::Returned || step.name.ends_with("()"))
}

/// After `cwd = user.home`, the folder is that user's own.
fn is_owner_of(owner: &Verdict, folder: &Verdict) -> bool {
    folder.purpose == Some(Purpose::Place)
        && owner.is_about_someone()
        && owner.evidence >= Evidence::Name
}

/// Other calls that take a time, such as a query for recent rows, do not return it.
pub(super) fn formats_a_time(call: &str) -> bool {
    HINTS.time_formatters.within(call)
}

/// A field such as `created_at` was a clock once, and is data since. A `timestamp` that is seen to
/// come straight from the clock is still one.
pub(super) fn is_stored_time(value: &Value) -> bool {
    const SHORT_WAY: usize = 24;
    let is_fresh = || {
        let mut steps = Vec::new();
        value.trail.collect(&mut steps);
        steps.len() < SHORT_WAY
            && !steps.iter().any(|it| {
                matches!(it.kind, StepKind::Stored | StepKind::Added | StepKind::Constructed)
            })
    };
    value.trail.steps().filter(|it| it.kind == StepKind::Read).any(|step| {
        let is_own = step.name.starts_with("self.") || step.name.starts_with("this.");
        let field = last_segment(&step.name);
        let words = split(field);
        let has = |word: &str| words.iter().any(|it| it == word);
        HINTS.stamps.within(field)
            || (has("timestamp") || has("at") && !is_own) && !(value.is_a_time() && is_fresh())
    })
}

/// `user_data.plan` says less than `user_data` does.
fn guess_with_owner(world: &World, name: &str, label: &str, context: Context) -> Option<Verdict> {
    let is_machinery = |own: &Verdict| {
        context == Context::Code
            && own.purpose == Some(Purpose::Retrieved)
            && HINTS.machinery.within(name)
    };
    let is_many_turns = |own: &Verdict| {
        context == Context::Code && own.purpose == Some(Purpose::Question) && world.is_history(name)
    };
    let own =
        world.guess(name, label, context).filter(|own| !is_machinery(own) && !is_many_turns(own));
    let of_owner = || world.guess(name.rsplit_once('.')?.0, "", context);
    match own {
        Some(own)
            if own.evidence < Evidence::Name && matches!(own.tier, Tier::User | Tier::Tenant) =>
        {
            let agrees =
                |owner: &Verdict| owner.tier == own.tier && owner.purpose != Some(Purpose::Place);
            Some(of_owner().filter(agrees).unwrap_or(own))
        }
        own => own,
    }
}

/// A name with "prompt" in it is that of the whole, which holds many things.
pub fn is_name_of_a_part(step: &&Step) -> bool {
    !step.name.as_bytes().windows(6).any(|letters| letters.eq_ignore_ascii_case(b"prompt"))
}
