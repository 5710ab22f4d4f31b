//! Spans point at what is written, whatever stands between the text and the file.

use prefixlint::base::{FileId, Text};
use prefixlint::form::ExprKind;

use super::{discover, walk};

/// What is written at the span of each variable, branch and loop.
fn written(path: &str, source: &str) -> Vec<String> {
    let (_, document) = discover(&[(path, source)]);
    let mut found = Vec::new();
    walk(&document.templates[0].body, &mut |expr| {
        if matches!(expr.kind, ExprKind::Name(_) | ExprKind::Branch { .. } | ExprKind::Loop(_)) {
            found.push(source[expr.span.range()].to_owned());
        }
    });
    found
}

#[test]
fn variables_are_found_in_every_style_of_string() {
    for (path, source) in [
        ("prompts.yaml", "system: |\n    C:\\\\new \\n é\n\n      {{ one }}\n    {{ two }}\n"),
        ("prompts.yaml", "system: >-\r\n  当前 o n e\r\n  {{ one }}\r\n\r\n  {{\r\n  two }}\r\n"),
        ("prompts.yaml", "system: 'it''s {{ one }}\n  and {{ two }}'"),
        ("prompts.yaml", "system: \"\\u00e9\\n\\\"a\\\n  \\ {{ one }}\\x41\\t{{ two }}\""),
        ("prompts.yaml", "system: plain o\n  {{ one }} {{ two }}"),
        ("prompts.json", r#"{"system": "\ud83d\ude00\u003cb\\n\/{{ one }}\r\n\u007b{ two }}"}"#),
        ("prompts.toml", "system = \"\"\"\r\nA \\\r\n   {{ one }}\\u00e9\r\n{{ two }}\"\"\""),
        ("prompts.toml", "system = '''\n\\n{{ one }}\\\\{{ two }}'''"),
        ("a.prompty", "---\r\nname: é\r\n---\r\nsystem:\r\n{{ one }}\r\nuser:\r\n{{ two }}"),
    ] {
        assert_eq!(written(path, source), ["one", "two"], "in {source}");
    }
}

#[test]
fn a_block_runs_through_its_end_tag() {
    let source = "system: |\n  A\n  {% if a %}\n  B\n  {%- endif %}\n  C\n";
    assert_eq!(written("prompts.yaml", source), ["{% if a %}\n  B\n  {%- endif %}", "a"]);
}

#[test]
fn a_range_ends_after_its_last_escape_and_before_the_indentation() {
    let written = |text: &str, raw: &'static str, range| {
        &raw[Text::decoded(text, raw, FileId(0), 0).span_of(range).range()]
    };
    assert_eq!(written("aé\"b", r#"a\u00e9\"b"#, 1..3), r"\u00e9");
    assert_eq!(written("aé\"b", r#"a\u00e9\"b"#, 3..4), r#"\""#);
    assert_eq!(written("a\nb", "a\r\n    b", 0..2), "a\r\n");
    assert_eq!(written("a\nb", "a\r\n    b", 2..3), "b");
}
