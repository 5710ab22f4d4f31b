//! Whatever a file holds, reading it does not panic, and every position is inside it.

use prefixlint::base::Span;
use prefixlint::form::{Expr, ExprKind, MAX_DEPTH};
use prefixlint::project::Project;
use prefixlint::template::{Reader, Syntax};
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngAlgorithm, TestRng, TestRunner};

use super::walk;

const EXTENSIONS: &[&str] = &[
    "j2", "liquid", "hbs", "gotmpl", "md", "prompty", "prompt", "baml", "poml", "yaml", "json",
    "toml",
];
const SYNTAXES: &[Syntax] = &[
    Syntax::Jinja,
    Syntax::Liquid,
    Syntax::Handlebars,
    Syntax::Go,
    Syntax::Format,
    Syntax::Bare,
    Syntax::Dollar,
    Syntax::SemanticKernel,
    Syntax::Dify,
    Syntax::Script,
    Syntax::Poml,
];
/// Valid files, which the tests damage.
const SEEDS: &[&str] = &[
    "# system:\n{% macro m(a, b=1) %}{{ a|f(b)[1:] }}{% endmacro %}{%- for k, v in x if v -%}\n{{ v.role }}:\n{{ m('é') }}{% else %}{% raw %}{{{% endraw %}{% endfor %}{# c #}{% include 'a.j2' %}",
    "{% assign a = b | f: 1, k: 2 %}{% case a %}{% when 1 %}é{% endcase %}{% liquid\necho a %}{% comment %}{% endcomment %}{% render 'a', k: v %}",
    "---\nmodel: m\n---\n{{role \"user\"}}{{#each a as |x|}}{{../b.[0]}}{{else}}\\{{{c}}}{{/each}}{{!-- é --}}{{> a k=(f 1)}}{{{{r}}}}{{{{/r}}}}{{=< >=}}<a>",
    "{{define \"d\"}}{{.}}{{end}}{{range $i, $x := .A}}{{template \"d\" $x.B}}{{else}}{{- /* é */ -}}{{end}}{{(index . \"k\").C | f 1}}",
    "Hi {a.b!r:>8} {{x}} `{y}` ${z} $w {{$v}} {{f.g $h}} {{#1.k#}} {{ include \"a.md\" }} <message role=\"{{role}}\">é</message>",
    "client<llm> C { options { model \"m\" } }\ntemplate_string T(a: int) #\"{{ a }}\"#\nfunction F() -> X { client C prompt #\"{{ _.role('user', cache_control={}) }}{{ T(1) }}\"# }",
    "<poml><let name=\"a\" value=\"{{ b }}\"/><!-- é --><p for=\"x in y\" if=\"x ? 1 : 2\">{{ x }}</p><include src=\"a\"/></poml>",
    "a: &a\n  system: |\n    é {{ b }}\n  user: \"\\u00e9\\n{c}\"\nb:\n  <<: *a\nmessages:\n{% for m in h %}\n- role: user\n  content: {{ m }} x\n{% endfor %}\n",
    r#"{"model": "m", "messages": [{% if a %}{"role": "user", "content": {{ b }}},{% endif %}{"role": "user", "content.$": "States.Format('\u00e9{}', $.c)"}]}"#,
    "[a]\nsystem = \"\"\"\né \\\n {{ b }}\"\"\"\nuser = '{c}'\n",
];
const INSERTS: &[&str] = &[
    "", "{{", "}}", "{%", "%}", "{", "}", "-", "~", "\"", "'", "`", "\\", "(", ")", "[", "]", "<",
    ">", "#", "$", ".", ":", "|", "=", "!", "/", "*", "\n", "\r\n", "\r", " ", "é", "当", "😀",
    "\u{a0}", "---\n",
];

fn damaged() -> impl Strategy<Value = String> {
    let edit = (any::<prop::sample::Index>(), 0..6_usize, select(INSERTS));
    (select(SEEDS), prop::collection::vec(edit, 0..5)).prop_map(|(seed, edits)| {
        let mut text = seed.to_owned();
        for (place, removed, inserted) in edits {
            let start = text.floor_char_boundary(place.index(text.len() + 1));
            text.replace_range(start..text.floor_char_boundary(start + removed), inserted);
        }
        text
    })
}

fn for_damaged_texts(check: impl Fn(&str)) {
    let config = Config { cases: 1000, failure_persistence: None, ..Config::default() };
    let mut runner =
        TestRunner::new_with_rng(config, TestRng::deterministic_rng(RngAlgorithm::ChaCha));
    let outcome = runner.run(&damaged(), |text| {
        check(&text);
        Ok(())
    });
    outcome.unwrap();
}

fn assert_inside(span: Span, text: &str) {
    assert!(text.get(span.range()).is_some(), "{span:?} is no range of the file");
}

fn assert_sound(body: &Expr, text: &str) {
    fn depth(expr: &Expr) -> usize {
        let mut deepest = 0;
        expr.for_each_child(&mut |child| deepest = deepest.max(depth(child)));
        deepest + 1
    }
    assert!(depth(body) <= MAX_DEPTH);
    walk(body, &mut |expr| {
        assert_inside(expr.span, text);
        if let ExprKind::Text(fixed) = &expr.kind {
            assert_inside(fixed.span(), text);
        }
    });
}

#[test]
fn every_container_keeps_its_positions_inside_the_file() {
    for_damaged_texts(|text| {
        for extension in EXTENSIONS {
            let project = Project::in_memory([(format!("prompts/a.{extension}").as_str(), text)]);
            let document = Reader::new(&project.files, project.template_settings())
                .discover(project.files.ids().next().unwrap());
            document.problems.iter().for_each(|problem| assert_inside(problem.span, text));
            for template in &document.templates {
                assert_inside(template.span, text);
                assert_sound(&template.body, text);
            }
        }
    });
}

#[test]
fn every_syntax_keeps_its_positions_inside_the_text() {
    let project = Project::in_memory([("a.py", "")]);
    let reader = Reader::new(&project.files, project.template_settings());
    for_damaged_texts(|text| {
        let whole =
            prefixlint::base::Text::verbatim(text, Span::new(Default::default(), 0..text.len()));
        for &syntax in SYNTAXES {
            match reader.lower_string(&whole, Some(syntax)) {
                Ok(body) => assert_sound(&body, text),
                Err(problem) => assert_inside(problem.span, text),
            }
        }
    });
}
