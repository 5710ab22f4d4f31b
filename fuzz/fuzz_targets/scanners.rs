//! The small scanners: directives, secrets, time formats, literals, variable and model names.

#![no_main]

use std::sync::LazyLock;

use prefixlint::base::{FileId, Text, secret, wording};
use prefixlint::config::Config;
use prefixlint::files::directives;
use prefixlint::tier::{self, Context};
use prefixlint_fuzz::assert_inert;

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let text = String::from_utf8_lossy(input);
    ranges_lie_inside(&text);
    masking_keeps_positions(&text);
    assert_inert(&wording::clean(&text));
    let (before, name) = text.rsplit_once('\n').unwrap_or(("", &text));
    read_as_a_name(before, name);
    Text::decoded(before, name, FileId(0), 0);
});

fn ranges_lie_inside(text: &str) {
    let directives = directives::parse(FileId(0), text).into_iter();
    let ranges = (directives.map(|it| it.span.start as usize..it.span.end as usize))
        .chain(secret::find(text).into_iter().map(|it| it.range))
        .chain(tier::literals(text).into_iter().map(|it| it.range));
    for range in ranges {
        assert!(text.get(range.clone()).is_some(), "{range:?} is no part of {text:?}");
    }
}

fn masking_keeps_positions(text: &str) {
    let masked = secret::mask(text);
    assert!(masked.split('\n').map(str::len).eq(text.split('\n').map(str::len)));
}

fn read_as_a_name(before: &str, name: &str) {
    static CONFIG: LazyLock<Config> = LazyLock::new(Config::default);
    CONFIG.models.resolve(name, None);
    tier::precision_of_format(name);
    tier::guess(name, before, Context::Template);
}
