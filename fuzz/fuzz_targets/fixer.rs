//! The fixer, which must settle in one run and leave every file readable.

#![no_main]

use prefixlint::check::Checked;
use prefixlint::fix::{self, Options, patch};
use prefixlint_fuzz::{in_pool, project};

const OPTIONS: Options = Options { unsafe_fixes: true, model: None };

libfuzzer_sys::fuzz_target!(|input: &[u8]| in_pool(|| fix_twice(input)));

fn fix_twice(input: &[u8]) {
    let mut before = Checked::new(project(input), None);
    let fixed = fix::run(&mut before.project, &before.findings, OPTIONS);
    if fixed.originals.is_empty() {
        return;
    }
    for (&file, original) in &fixed.originals {
        _ = patch::of(&before.project.files, file, original);
    }

    let mut after = Checked::new(before.project, None);
    assert!(
        after.analysis.failures().count() <= before.analysis.failures().count(),
        "a fix broke a file"
    );
    let again = fix::run(&mut after.project, &after.findings, OPTIONS);
    assert!(again.originals.is_empty(), "a second run changed a file");
}
