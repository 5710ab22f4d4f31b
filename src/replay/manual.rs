//! What `explain` says of the faults that only traffic shows.

use super::causes::Reason;

pub(super) const FOREIGN_PRINCIPAL: &str = "foreign-principal";
const CAUSES: [Reason; 10] = [
    Reason::Expired,
    Reason::EditedSystem,
    Reason::Model,
    Reason::LookBack,
    Reason::Parallel,
    Reason::Shortfall,
    Reason::FirstUse,
    Reason::NewText,
    Reason::Deploy,
    Reason::Compaction,
];

pub fn names() -> impl Iterator<Item = &'static str> {
    CAUSES.into_iter().map(Reason::rule).chain([FOREIGN_PRINCIPAL])
}

pub fn explanation(name: &str) -> Option<String> {
    let (what, advice) = match CAUSES.into_iter().find(|cause| cause.rule() == name) {
        Some(cause) => (cause.message(), cause.advice()),
        None if name == FOREIGN_PRINCIPAL => (
            "A request holds the identifier of another tenant or user.".to_owned(),
            "Look for a prompt builder or a retrieval that is cached under a key without the tenant or user.",
        ),
        None => return None,
    };
    Some(format!(
        "{name}\n\n{what}\n{advice}\n\nOnly `prefixlint replay` reports this. See docs/replay.md.\n"
    ))
}
