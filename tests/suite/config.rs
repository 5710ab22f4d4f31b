//! The config file: its errors, its schema and its manual.

use prefixlint::config::Config;

use crate::common::{Sandbox, assert_generated, repository};

#[test]
fn the_schema_is_up_to_date() {
    let schema = serde_json::to_string_pretty(&schemars::schema_for!(Config)).unwrap();
    assert_generated("prefixlint.schema.json", &(schema + "\n"));
}

#[test]
fn the_manual_names_every_key_and_its_examples_are_valid() {
    let manual = std::fs::read_to_string(repository("docs/config.md")).unwrap();
    let schema = schemars::schema_for!(Config).to_value();
    for key in schema["properties"].as_object().unwrap().keys() {
        assert!(manual.contains(&format!("| `{key}` |")), "docs/config.md lacks `{key}`");
    }
    for block in manual.split("```yaml\n").skip(1) {
        Config::parse(block.split("```").next().unwrap()).unwrap();
    }
}

#[test]
fn a_mistake_gets_its_position_and_the_nearest_name() {
    for (config, message) in [
        ("model: gpt-5\nexlude: []", "2:1: unknown key `exlude`; did you mean `exclude`?"),
        (
            "rules:\n  ttl-order: note\n  timestamp-in-prefx: off",
            "3:3: unknown rule `timestamp-in-prefx`; did you mean `timestamp-in-prefix`?",
        ),
        ("rules: {ttl-order: warn}", "1:20: unknown value `warn`; did you mean `warning`?"),
        ("variables:\n  plan: tennant", "2:3: unknown value `tennant`; did you mean `tenant`?"),
        (
            "variables:\n  plan: {tier: user, maxage: 1m}",
            "2:22: unknown key `maxage`; did you mean `max_age`?",
        ),
        ("model: a\nexclude: ['[a']", "2:10: bad pattern `[a`"),
        ("model:\u{a0}a", "1:1: expected `key: value` entries, with a plain space"),
        ("model: a\nmodel: b", "2:1: "),
    ] {
        let run = Sandbox::new(&[("prefixlint.yaml", config)]).run(&["check"]);
        assert_eq!(run.code, 2);
        assert!(
            run.stderr.starts_with(&format!("error: prefixlint.yaml:{message}")),
            "{}",
            run.stderr
        );
    }
}

#[test]
fn a_config_may_be_empty_or_have_empty_sections() {
    for text in [
        "",
        "# nothing yet\n",
        "---\n",
        "rules:\nexclude:\nvariables:\n",
        "rules: {ttl-order: off}\r\n",
    ] {
        Config::parse(text).unwrap_or_else(|error| panic!("{text:?}: {error}"));
    }
}

#[test]
fn aliases_that_multiply_are_refused() {
    let level = |n: usize| format!("  - &a{n} [{}]\n", vec![format!("*a{}", n - 1); 9].join(", "));
    let bomb = format!("exclude:\n  - &a0 x\n{}", (1..12).map(level).collect::<String>());
    assert!(Config::parse(&bomb).is_err());
}
