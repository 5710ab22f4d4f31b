//! Tests of the whole program. They share one binary, so that there is one link step.

mod audit;
mod baseline;
mod changed;
mod check;
mod code;
pub mod common;
mod config;
mod diff;
mod discovery;
mod embedded;
mod evaluator;
mod fix_moves;
mod fix_order;
mod fixes;
mod fixtures;
mod harmless_edits;
mod layers;
mod markers;
mod mishaps;
mod optimiser;
mod plan;
mod probe;
mod providers;
mod readme;
#[cfg(unix)]
mod record;
mod replay;
mod reports;
mod rule_properties;
mod rules;
mod stake;
mod templates;
mod tiers;
mod unread;
