//! One file a rule. Each has a `check` that returns the findings of a prompt or of a cache.

pub(super) mod cache_before_authorization;
pub(super) mod cache_stampede;
pub(super) mod cached_failure;
pub(super) mod changing_tools;
pub(super) mod incomplete_cache_key;
pub(super) mod invalid_breakpoint;
pub(super) mod miscounted_usage;
pub(super) mod missing_breakpoint;
pub(super) mod prefix_too_short;
pub(super) mod principal_in_prefix;
pub(super) mod rewritten_history;
pub(super) mod secret_in_prefix;
pub(super) mod stale_cache_entry;
pub(super) mod stale_model_gate;
pub(super) mod stranded_static_text;
pub(super) mod timestamp_in_prefix;
pub(super) mod too_many_breakpoints;
pub(super) mod ttl_exceeds_budget;
pub(super) mod ttl_order;
pub(super) mod unclassified_variable;
pub(super) mod unscoped_semantic_cache;
pub(super) mod unstable_order;
pub(super) mod volatile_cache_key;
pub(super) mod volatile_in_prefix;
