//! Tests of the whole program. They share one binary, so that there is one link step.

pub mod common;
mod tiers;
mod optimiser;
mod providers;
