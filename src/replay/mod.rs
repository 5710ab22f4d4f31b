//! Plays request logs through a provider's cache rules.
