//! `prefixlint record`, against the stand-in and against servers of the tests' own.

mod command;
mod forwarding;
mod log;
mod rig;
mod tools;
mod verdicts;
