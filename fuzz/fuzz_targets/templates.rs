//! Template syntaxes, containers and the config, through `check` and `plan`.

#![no_main]

use prefixlint_fuzz::{check, in_pool, plan, project};

libfuzzer_sys::fuzz_target!(|input: &[u8]| in_pool(|| plan(&check(project(input)))));
