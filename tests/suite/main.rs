//! Tests of the whole program. They share one binary, so that there is one link step.

pub mod common;
mod optimiser;
mod probe;
mod providers;
mod tiers;
