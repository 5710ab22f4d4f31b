//! Includes, inheritance, macros and partials.

use super::{body, discover};

#[test]
fn an_include_resolves_from_any_folder_above() {
    let files = [
        ("prompts/chat/a.j2", "{% include 'shared/top.j2' %}{% include '../end.j2' %}"),
        ("prompts/shared/top.j2", "{{ now }}"),
        ("prompts/end.j2", "Bye"),
    ];
    assert_eq!(body(&files), "«include»«now»«end»«include»Bye«end»");
    let (project, document) = discover(&files);
    let included = document.templates[0].includes.iter().map(|&file| project.files.path(file));
    assert_eq!(included.collect::<Vec<_>>(), ["prompts/shared/top.j2", "prompts/end.j2"]);
}

#[test]
fn the_parent_orders_the_blocks() {
    let files = [
        (
            "prompts/c.j2",
            "{% extends 'b.j2' %}lost{% set n = 1 %}{% block y %}C{{ super() }}{% endblock %}{% block x %}X{% endblock %}",
        ),
        ("prompts/b.j2", "{% extends 'a.j2' %}{% block y %}B{{ super() }}{% endblock %}"),
        ("prompts/a.j2", "{% block x %}-{% endblock %}|{% block y %}A{% endblock %}"),
    ];
    assert_eq!(body(&files), "«n = 1»«include»«include»X|CBA«end»«end»");
}

#[test]
fn macros_take_their_arguments_and_defaults() {
    let files = [
        (
            "prompts/a.j2",
            "{% import 'm.j2' as m %}{% from 'm.j2' import row as r %}{{ m.row(user) }}{{ r(1, end=e) }}",
        ),
        ("prompts/m.j2", "{% macro row(x, end='.') %}{{ x }}{% endmacro %}"),
    ];
    assert_eq!(body(&files), "«include x=user end='.'»«x»«end»«include x=1 end=e»«x»«end»");
}

#[test]
fn a_computed_name_chooses_among_the_files_that_fit() {
    let files =
        [("prompts/a.j2", "{% include 'tone/' ~ tone ~ '.j2' %}"), ("prompts/tone/dry.j2", "Dry")];
    assert_eq!(body(&files), "«if ('tone/«tone».j2' Equal 'tone/dry.j2')»«include»Dry«end»«end»");
}

#[test]
fn a_partial_sees_the_current_item_and_its_arguments() {
    let files = [
        (
            "prompts/a.hbs",
            "{{#each xs}}{{> row mark=../sign}}{{/each}}{{> row user}}{{> registered}}",
        ),
        ("prompts/partials/_row.hbs", "{{mark}}{{name}}"),
    ];
    assert_eq!(
        body(&files),
        "«for $item0 in xs»«include mark=sign»«mark»«$item0.name»«end»«end»«include»«user.mark»«user.name»«end»"
    );
}

#[test]
fn a_go_template_is_a_file_or_a_definition_beside_it() {
    let files = [
        ("prompts/a.tmpl", "{{template \"top.tmpl\" .}}{{template \"who\" .User}}"),
        ("prompts/top.tmpl", "{{.Time}}"),
        ("prompts/parts.tmpl", "{{define \"who\"}}{{.Name}}{{end}}"),
    ];
    assert_eq!(body(&files), "«include»«Time»«end»«include»«User.Name»«end»");
}

#[test]
fn bare_text_and_yaml_keys_can_be_included() {
    let bare = [("prompts/a.md", "{{ include \"b.md\" }}"), ("prompts/b.md", "{{date}}")];
    assert_eq!(body(&bare), "«include»«date»«end»");
    let keyed = [
        ("app/prompts.yaml", "system: \"{% include 'app.share:rules.short' %}\""),
        ("app/share.yaml", "rules:\n  short: Be {{ tone }}"),
    ];
    assert_eq!(body(&keyed), "«include»Be «tone»«end»");
}

#[test]
fn recursion_under_a_condition_is_followed_once() {
    let tree = "{% macro t(n) %}{% for c in n %}{{ t(c) }}{% endfor %}{% endmacro %}{{ t(root) }}";
    assert_eq!(
        body(&[("prompts/a.j2", tree)]),
        "«include n=root»«for c in n»«include n=c»«end»«end»«end»"
    );
}

#[test]
fn a_name_that_is_not_found_is_a_gap_unless_the_template_allows_for_it() {
    let gaps = |path, text| discover(&[(path, text)]).1.gaps.len();
    assert_eq!(gaps("prompts/a.j2", "{% extends 'b.j2' %}{% import 'c.j2' as c %}{{ a }}"), 2);
    assert_eq!(gaps("prompts/a.j2", "{% include 'b.j2' ignore missing with context %}{{ a }}"), 0);
    assert_eq!(gaps("prompts/a.hbs", "{{> b}}{{#> c}}Else{{/c}}{{> @partial-block}}"), 1);
    assert_eq!(gaps("prompts/a.tmpl", "{{template \"b\" .}}{{.A}}"), 1);
}
