//! Broken files say where and why, and input past a limit is refused.

use super::{discover, problem, prompts};
use crate::common::Sandbox;

#[test]
fn a_broken_template_gives_its_position_and_cause() {
    for (file, expected) in [
        (("a.j2", "A\n{% if a %}{% elif b %}"), "2:1: this `if` is never closed"),
        (("a.j2", "{% if a %}\n{% endfor %}"), "2:1: this closes `for`, but `if` is still open"),
        (("a.j2", "{{ a }} {{ b"), "1:9: this `{{` is never closed by `}}`"),
        (("a.j2", "{{ a }}{{ b c }}"), "1:13: expected the end of the tag, but found `c`"),
        (("a.hbs", "{{a}}{{else}}"), "1:6: this `else` belongs to no open block"),
        (("a.gotmpl", "{{.A}}{{end}}"), "1:7: this end tag closes no open block"),
        (
            ("a.baml", "function F() -> X { prompt #\"A"),
            "1:28: this string is never closed by `\"#`",
        ),
        (("a.yaml", "system: |\n  A\n  {% for x in y %}"), "3:3: this `for` is never closed"),
        (("a.json", "{\"system\": \"A\" \"b\": 1}"), "1:15: invalid JSON: Expected comma"),
        (
            ("a.md", "{{#if a}}"),
            "1:1: this `if` is never closed (read as Handlebars; `templates` in the config can set another syntax)",
        ),
    ] {
        let path = format!("prompts/{}", file.0);
        assert_eq!(problem(&[(&path, file.1)]), format!("{path}:{expected}"));
    }
}

#[test]
fn the_rest_of_a_broken_file_is_still_read() {
    for file in [
        ("prompts.yaml", "a_prompt: '{% if x %}'\nb_prompt: '{{ y }}'"),
        ("a.prompt", "---\nmodel: [a\n---\n{{y}}"),
    ] {
        let (_, document) = discover(&[file]);
        assert_eq!((document.templates.len(), document.problems.len()), (1, 1), "{}", file.0);
    }
}

#[test]
fn an_include_cycle_is_named() {
    let files =
        [("prompts/a.j2", "{% include 'b.j2' %}"), ("prompts/b.j2", "{% extends 'a.j2' %}")];
    assert_eq!(problem(&files), "prompts/a.j2:1:1: `prompts/b.j2` includes itself without end");
}

/// Each file includes the next one this many times.
fn chain(length: usize, copies: usize, last: &str) -> String {
    let text = |number: usize| match number + 1 {
        next if next < length => format!("{{% include '{next}.j2' %}}").repeat(copies),
        _ => last.to_owned(),
    };
    let files: Vec<_> = (0..length).map(|it| (format!("prompts/{it}.j2"), text(it))).collect();
    problem(&files.iter().map(|(path, text)| (path.as_str(), text.as_str())).collect::<Vec<_>>())
}

#[test]
fn includes_that_multiply_or_go_deep_are_refused() {
    assert!(chain(12, 10, &"{{ a }}".repeat(100)).ends_with("more than 500000 parts"));
    assert!(chain(4, 10, &"word ".repeat(20_000)).ends_with("is over 32 MiB"));
    assert!(chain(12, 10, "A").ends_with("includes others more than 10000 times"));
    assert!(chain(40, 1, "end").ends_with("includes are nested more than 32 deep"));
}

#[test]
fn aliases_that_multiply_are_refused() {
    let level = |it: usize| format!("k{it}: &k{it} [{}]\n", format!("*k{}, ", it - 1).repeat(9));
    let yaml = format!("k0: &k0 word\n{}", (1..12).map(level).collect::<String>());
    assert!(problem(&[("prompts.yaml", &yaml)]).ends_with("aliases expand to more than 16 MiB"));
}

#[test]
fn deep_nesting_is_refused() {
    for (path, start, repeated, end, expected) in [
        ("a.j2", "", "{% if a %}", "", "blocks are nested more than 120 deep"),
        ("a.j2", "{{ a }}{{ ", "(", "}}", "nested more than 32 deep"),
        ("a.j2", "{{ a }}{{ ", "not ", "a }}", "nested more than 32 deep"),
        ("a.j2", "{{ a ", "| f ", "}}", "more than 300 operations"),
        ("a.hbs", "{{a}}{{f ", "(f ", "}}", "nested more than 32 deep"),
        ("a.gotmpl", "{{.A}}{{ ", "(", "}}", "nested more than 32 deep"),
        ("a.poml", "", "<p>", "", "blocks are nested more than 120 deep"),
        ("a.yaml", "system:\n", "- ", "a", "nested more than 100 deep"),
    ] {
        let text = format!("{start}{}{end}", repeated.repeat(20_000));
        let found = problem(&[(&format!("prompts/{path}"), &text)]);
        assert!(found.ends_with(expected), "{found}");
    }
}

#[test]
fn a_megabyte_line_is_read() {
    let text = format!("{{{{ a }}}}{}", "word ".repeat(250_000));
    assert_eq!(prompts(&[("prompts/a.j2", &text)]).len(), 1);
}

#[test]
fn line_ends_change_nothing() {
    for (path, text) in [
        ("a.prompty", "---\nmodel: m\n---\nsystem:\nA\n{{ a }}\nuser:\nB\n"),
        ("chat.jinja2", "# system:\nA\n{% for t in h %}\n{{ t.role }}:\n{% endfor %}\n"),
        ("prompts/a.md", "A { stray\n```\n{diff}\n```\n"),
        ("agent/a.j2", "Keep each answer short for {{ a }}.\n\nName the page that it is from.\n"),
        ("prompts.yaml", "system: |\n  A\n  {{ a }}\nuser: >\n  B\n  C\n"),
        ("prompts.toml", "system = '''\nA\n{{ a }}'''\n"),
    ] {
        let clean = prompts(&[(path, text)]);
        assert_eq!(clean.len(), 1, "{path}");
        assert_eq!(prompts(&[(path, &text.replace('\n', "\r\n"))]), clean);
    }
}

#[test]
fn an_include_never_leaves_the_project() {
    let sandbox = Sandbox::new(&[("outside.j2", "{{ now() }}"), ("project/prefixlint.yaml", "")]);
    let outside = sandbox.path("outside.j2");
    let template = format!(
        "{{% include '../outside.j2' %}}{{% include '{}' %}}Be kind to all.",
        outside.display()
    );
    sandbox.write("project/system_prompt.j2", template);
    let report = sandbox.run(&["check", "project", "--format", "json"]).json();
    assert_eq!(report["prompts"].as_array().unwrap().len(), 1);
    assert_eq!(report["findings"], serde_json::json!([]));
}
