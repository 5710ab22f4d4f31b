//! One file a rule. Each has a `check` that returns a prompt's findings.

pub(super) mod invalid_breakpoint;
pub(super) mod missing_breakpoint;
pub(super) mod prefix_too_short;
pub(super) mod principal_in_prefix;
pub(super) mod secret_in_prefix;
pub(super) mod stranded_static_text;
pub(super) mod timestamp_in_prefix;
pub(super) mod too_many_breakpoints;
pub(super) mod ttl_exceeds_budget;
pub(super) mod ttl_order;
pub(super) mod unclassified_variable;
pub(super) mod unstable_order;
pub(super) mod volatile_cache_key;
pub(super) mod volatile_in_prefix;
