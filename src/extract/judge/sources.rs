//! Tiers by where a value comes from, whatever it is called.
//!
//! ```python
//! who = authenticate(request)  # the person being served
//! pad = PAD.read_text()        # new on each turn, if a turn ends in `PAD.write_text(…)`
//! ```

use super::Judgement;
use crate::base::Span;
use crate::base::names::last_segment;
use crate::extract::World;
use crate::flow::trail::{Step, StepKind};
use crate::flow::value::Value;
use crate::knowledge::{Effect, HINTS, any_within};
use crate::model::{Evidence, Tier};
use crate::semantic::{Call, FunctionRef, Program, Summary, TermKind};
use crate::tier::{Context, Purpose, Verdict};

pub(super) fn authenticated() -> Verdict {
    Verdict::new(
        Tier::User,
        Evidence::Name,
        "it comes from the request's authentication".to_owned(),
    )
}

pub(super) fn is_authentication(step: &Step) -> bool {
    step.kind == StepKind::Returned && HINTS.authenticators.is(&step.name)
}

pub(super) fn count_of_turns() -> Judgement {
    let judgement = Judgement::new(Tier::Request, Evidence::Name, "it counts the turns");
    Judgement { named_as: "the number of turns".into(), ..judgement.used_for(Purpose::Bookkeeping) }
}

pub(super) fn newest_turn() -> Judgement {
    let judgement = Judgement::new(Tier::Request, Evidence::Name, "it is the newest turn")
        .used_for(Purpose::Question);
    Judgement { list: Some("the newest turn".into()), ..judgement }
}

/// `context.MustGet("claims")` gives what middleware has left there.
/// So does `Depends(get_current_user)`.
pub(super) fn gets_an_identity(call: &str, arguments: &[Value], written: &str) -> bool {
    let [given] = arguments else { return false };
    let names_one = |name| HINTS.identities.ends(name) || HINTS.authenticators.ends(name);
    HINTS.getters.is(call) && given.constant().is_some_and(|it| HINTS.identities.is(&it))
        || HINTS.injectors.is(call) && names_one(written.trim_end_matches(')'))
}

/// With `who: Customer`, `who.handle` says as much as `customer.handle`.
pub(super) fn by_declared_type(world: &World, of: &Value, field: &str) -> Option<Judgement> {
    let declared = of.declared.as_ref()?;
    let verdict = world.guess(&format!("{}.{field}", declared.name), "", Context::Code)?;
    let by_owner = world.guess(field, "", Context::Code).is_none_or(|it| it.tier != verdict.tier);
    (by_owner && verdict.is_about_someone()).then(|| Judgement {
        verdict,
        named_as: declared.name.clone(),
        ..Judgement::unknown()
    })
}

/// What a call reads from a file that the program writes whenever it calls a model.
pub(super) fn of_a_rewritten_file(program: &Program, read: Span) -> Option<Judgement> {
    let reader = program.summary(program.functions_at(read.file, &[read.start]).pop()?);
    let (_, call) = reader.calls().find(|it| reader.term(it.0).span == read)?;
    let language = program.language(read.file);
    if !program.library().may_have(language, &call.name, |it| it == Effect::Load) {
        return None;
    }
    let path = file_of(reader, call)?;
    let writes = |function: &FunctionRef| {
        let summary = program.summary(*function);
        let is_a_mode = |mode: &str| ["w", "a"].contains(&mode);
        summary.calls().any(|(_, call)| {
            let opens = call.name == "open"
                && call.arguments.iter().any(|it| summary.literal(it.value).is_some_and(is_a_mode));
            (opens || HINTS.file_writers.is(&call.name))
                && file_of(summary, call).as_ref() == Some(&path)
        })
    };
    let calls_a_model = |function: FunctionRef| {
        let span = program.function(function).span;
        function.id.0 > 0
            && program.clues_in(span.file).is_some_and(|it| any_within(&it.models, span))
    };
    let is_in_a_turn = |writer: FunctionRef| {
        calls_a_model(writer)
            || program
                .calls_of(writer)
                .is_ok_and(|calls| calls.iter().any(|it| calls_a_model(it.0)))
    };
    let mut writers =
        program.functions_mentioning(read.file, last_segment(&path)).into_iter().filter(writes);
    let reason = format!("the program rewrites `{path}` as it calls the model");
    writers.any(is_in_a_turn).then(|| Judgement::new(Tier::Request, Evidence::Name, reason))
}

/// The file in `PAD.read_text()` and in `fs.readFile(PAD)`, as it is written.
fn file_of(summary: &Summary, call: &Call) -> Option<String> {
    let file = match summary.term(call.callee).kind {
        TermKind::Field { of, .. } if call.name.ends_with("_text") || call.name == "open" => of,
        _ => call.arguments.first()?.value,
    };
    let is_shared = matches!(
        summary.untouched(file).kind,
        TermKind::Free(_) | TermKind::Field { .. } | TermKind::Text(_)
    );
    let path = summary.literal(file).map_or_else(|| summary.path(file).into(), str::to_owned);
    (is_shared && !path.is_empty()).then_some(path)
}
