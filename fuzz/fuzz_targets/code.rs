//! Source code, through its front end, the evaluator and the rules.

#![no_main]

use prefixlint::form::language_of;
use prefixlint_fuzz::{check, in_pool, project};

libfuzzer_sys::fuzz_target!(|input: &[u8]| in_pool(|| {
    let project = project(input);
    if project.files.ids().any(|file| language_of(project.files.path(file)).is_some()) {
        check(project);
    }
}));
