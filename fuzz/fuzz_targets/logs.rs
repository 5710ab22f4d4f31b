//! The log readers, through `replay` in every format.

#![no_main]

use std::sync::LazyLock;

use indicatif::ProgressBar;
use prefixlint::config::Config;
use prefixlint::replay::{Options, Source, replay};
use prefixlint::report::replay::{html, json, text};
use prefixlint_fuzz::{assert_inert, in_pool};

libfuzzer_sys::fuzz_target!(|input: &[u8]| in_pool(|| play(input)));

fn play(input: &[u8]) {
    static CONFIG: LazyLock<Config> = LazyLock::new(Config::default);
    let log = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&log, input).unwrap();
    let sources = Source::find(&[log.path().to_owned()]).unwrap();
    let options = Options {
        config: &CONFIG.replay,
        model: CONFIG.model_choice(None),
        show_values: true,
        progress: ProgressBar::hidden(),
    };
    if let Ok(summary) = replay(&sources, &options) {
        assert!((0.0..=1.0).contains(&summary.simulated.hit_rate));
        assert_inert(&text(&summary, false));
        assert_inert(&html(&summary));
        json(&summary).unwrap();
    }
}
