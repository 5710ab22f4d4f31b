//! What each placeholder syntax lowers to.

use super::body;

#[track_caller]
fn assert_lowers(path: &str, cases: &[(&str, &str)]) {
    for (source, expected) in cases {
        assert_eq!(body(&[(path, source)]), *expected, "from {source}");
    }
}

#[test]
fn jinja_expressions() {
    assert_lowers(
        "prompts/a.j2",
        &[
            ("Hi {{ a.b['c'][0] }}.", "Hi «a.b.c[0]»."),
            ("{{ a | default('x') | upper }}", "«a.default('x').upper()»"),
            ("{{ now().strftime('%H:%M') }}", "«now().strftime('%H:%M')»"),
            ("{{ 'a' ~ b ~ \"}}\" }}", "a«b»}}"),
            ("{{ a if b is not none else c }}", "«if not b.none()»«a»«else»«c»«end»"),
            (
                "{{ a + b * 2 > 3 and not c or d }}",
                "«((((a Add (b Arithmetic 2)) Greater 3) And not c) Or d)»",
            ),
            ("{{ x not in ys[1:] }}", "«not (x In ys[:])»"),
            ("{{ f({'a': {'b': 1}}, n=-2) }}", "«f({a: {b: 1}}, n=-2)»"),
            ("{{ 用户.名字 }}", "«用户.名字»"),
        ],
    );
}

#[test]
fn jinja_statements() {
    assert_lowers(
        "prompts/a.j2",
        &[
            (
                "{% if a %}1{% elif b %}2{% else %}3{% endif %}",
                "«if a»1«else»«if b»2«else»3«end»«end»",
            ),
            (
                "{% for k, v in m.items() %}{{ loop.index }}{{ v }}{% endfor %}",
                "«for [k, v] in m.items()»«1»«v»«end»",
            ),
            (
                "{% for x in xs %}{{ x }}{% else %}none{% endfor %}",
                "«if xs»«for x in xs»«x»«end»«else»none«end»",
            ),
            ("{% set a = b %}{% set c %}[{{ a }}]{% endset %}", "«a = b»«c = '[«a»]'»"),
            ("a \n{%- if b -%}\n c {# note #}{% endif %}", "a«if b»c «end»"),
            ("{% raw %}{{ a }}{% endraw %}{{ b }}", "{{ a }}«b»"),
            ("{% generation %}{{ a }}{% endgeneration %}", "«a»"),
            ("{% now 'utc', '%H:%M' %}", "«now().strftime('%H:%M')»"),
        ],
    );
}

#[test]
fn the_rarer_forms_of_jinja_and_nunjucks() {
    assert_lowers(
        "prompts/a.j2",
        &[
            ("{{ fees[a, b] }}{{ rows[1:, c,] }}", "«fees[a][b]»«rows[:][c]»"),
            ("{{ a is in {'k': 1} }}{{ b is kit.even }}", "«a.in({k: 1})»«b.even()»"),
            ("{% if a, b: %}1{% endif %}{% print %}", "«if [a, b]»1«end»"),
            ("{% asyncEach x in xs %}{{ x }}{% endeach %}", "«for x in xs»«x»«end»"),
            ("{{ r/a/b }}", "«((r Arithmetic a) Arithmetic b)»"),
        ],
    );
    assert!(body(&[("prompts/a.njk", "{{ a | replace(r/^x+/g, b) }}")]).ends_with(", b)»"));
}

#[test]
fn the_rarer_forms_of_liquid() {
    assert_lowers(
        "prompts/a.liquid",
        &[
            ("{% doc %}Write {{ here{% enddoc %}{{ a }}{% echo %}", "«a»"),
            ("{% comment %}{% comment %}{% endcomment %}{% if %}{% endcomment %}{{ a }}", "«a»"),
            ("{% liquid\ncomment\nif\nendcomment\necho a %}{{ b }}", "«a»«b»"),
            ("{{ a | f: b, | g: }}{{ c | append: '\\' }}", "«a.f(b).g()»«c.append('\\')»"),
            ("{% capture 'a' %}{{ b }}{% endcapture %}", "«a = '«b»'»"),
            ("{% if a %}1{% else %}2{% elsif b %}3{% endif %}", "«if a»1«else»2«if b»3«end»«end»"),
        ],
    );
}

#[test]
fn the_rarer_forms_of_handlebars_and_mustache() {
    assert_lowers(
        "prompts/a.hbs",
        &[
            ("{{*tone 'brief'}}{{%FILTERS}}{{a}}", "«a»"),
            ("{{$tone}}Be {{how}}.{{/tone}} {{$index}}", "Be «how». «$index»"),
            ("{{else-where}}{{f a [b c]=d}}", "«else-where»«a.f(b c=d)»"),
            ("{{#each a as |an-item|}}{{an-item}}{{/each}}", "«for an-item in a»«an-item»«end»"),
            ("{{{{raw}}}}{{{{b}}}}{{a}}{{{{/b}}}}{{{{/raw}}}}", "{{{{b}}}}{{a}}{{{{/b}}}}"),
        ],
    );
}

#[test]
fn a_mustache_parent_gets_the_youngest_version_of_each_block() {
    let child = "{{<middle}}dropped{{$who}}{{name}}{{/who}}{{/middle}}";
    let middle = "{{<base}}{{$who}}nobody{{/who}}{{$when}}{{now}}{{/when}}{{/base}}";
    let base = "Help {{$who}}all{{/who}} at {{$when}}noon{{/when}}{{$end}}.{{/end}}";
    let files = [
        ("prompts/a.mustache", child),
        ("prompts/middle.mustache", middle),
        ("prompts/base.mustache", base),
    ];
    let outline = body(&files);
    assert!(outline.contains("Help «name» at «now».") && !outline.contains("dropped"), "{outline}");
}

#[test]
fn the_rarer_forms_of_go_templates() {
    assert_lowers(
        "prompts/a.gotmpl",
        &[
            ("{{-\n/* note */}}{{f .A +3 1e-3}}", "«A.f(3, 0.001)»"),
            ("{{if ($a := .B)}}1{{end}}", "«if B»1«end»"),
        ],
    );
}

#[test]
fn liquid() {
    assert_lowers(
        "prompts/a.liquid",
        &[
            ("{{ a.first-name | truncate: 9, '…' }}", "«a.first-name.truncate(9, '…')»"),
            (
                "{% unless a != empty %}1{% elsif b contains 'x' %}2{% endunless %}",
                "«if not (a NotEqual none)»1«else»«if ('x' In b)»2«end»«end»",
            ),
            ("{% for x in xs limit: 2 %}{{ forloop.index }}{% endfor %}", "«for x in xs»«1»«end»"),
            ("{{ 'now' | date: '%H' }}", "«now().strftime('%H')»"),
            ("{% assign a = b | size %}{% comment %}{{ c }}{% endcomment %}", "«a = b.size()»"),
            (
                "{% case a %}{% when 1 %}x{% else %}y{% endcase %}",
                "«if false»«else»«if (a Equal 1)»x«else»y«end»«end»",
            ),
            ("{% liquid\n if a\n echo b\n endif %}{{ c }}", "«if a»«b»«end»«c»"),
        ],
    );
}

#[test]
fn handlebars_and_mustache() {
    assert_lowers(
        "prompts/a.hbs",
        &[
            ("{{a.b}} {{{c}}} {{d.[0]}} {{@state.e}}", "«a.b» «c» «d.0» «state.e»"),
            ("{{json a indent=2}}", "«a.json(indent=2)»"),
            (
                "{{#if (eq a 1)}}x{{else if b}}y{{else}}z{{/if}}",
                "«if (a Equal 1)»x«else»«if b»y«else»z«end»«end»",
            ),
            (
                "{{#each xs}}{{@index}}{{name}}{{../top}}{{@root.r}}{{this}}{{/each}}",
                "«for $item0 in xs»«1»«$item0.name»«top»«r»«$item0»«end»",
            ),
            ("{{#each xs as |x i|}}{{x.name}}{{/each}}", "«for i, x in xs»«x.name»«end»"),
            ("{{#with user}}{{name}}{{/with}}", "«if user»«user.name»«end»"),
            (
                "{{#orders}}{{id}}{{/orders}}{{^orders}}none{{/orders}}",
                "«for $item0 in orders»«$item0.id»«end»«if not orders»none«end»",
            ),
            ("{{#vip}}{{name}}{{/vip}}", "«if vip»«name»«end»"),
            ("{{!-- {{a}} --}}{{! b }}\\{{c}} {{~d~}} .", "{{c}}«d»."),
            ("{{a}}{{=<% %>=}}<% b %>{{c}}", "«a»«b»{{c}}"),
            ("{{#message role=\"system\"}}Hi{{/message}}", "«role system»Hi"),
        ],
    );
}

#[test]
fn go() {
    assert_lowers(
        "prompts/a.tmpl",
        &[
            (
                "{{.A.B}} {{ .T.Format \"15:04\" }} {{ .C | trim }}",
                "«A.B» «T.Format('15:04')» «C.trim()»",
            ),
            (
                "{{if and .A (not .B)}}x{{else if eq .C 1}}y{{end}}",
                "«if (A And not B)»x«else»«if (C Equal 1)»y«end»«end»",
            ),
            ("{{range .Xs}}{{.Name}}{{$.Top}}{{end}}", "«for $item0 in Xs»«$item0.Name»«Top»«end»"),
            ("{{range $i, $x := .Xs}}{{$x.Name}}{{end}}", "«for $i, $x in Xs»«$x.Name»«end»"),
            ("{{with .User}}{{.Name}}{{end}}", "«if User»«User.Name»«end»"),
            ("{{$n := index .M \"k\"}}a {{- /* }} */ -}} b{{now}}", "«$n = M.k»ab«now()»"),
        ],
    );
}

#[test]
fn replaced_placeholders() {
    assert_lowers(
        "prompts/a.txt",
        &[
            ("{a.b} {c!r} {t:%H:%M} {{\"k\": 1}}", "«a.b» «c» «t.__format__('%H:%M')» {\"k\": 1}"),
            ("Reply as {\"k\": {\"n\": 1}} to {q}", "Reply as {\"k\": {\"n\": 1}} to «q»"),
            ("Put {q} in \\boxed{x} or ${HOME}", "Put «q» in \\boxed{x} or ${HOME}"),
            (
                "Use {q}, { and `GET /users/{id}` in `{cwd}`",
                "Use «q», { and `GET /users/{id}` in `«cwd»`",
            ),
            (
                "{{NAME}} {{ a.b }} {{\"k\": 1}} ${{ secrets.X }}",
                "«NAME» «a.b» {{\"k\": 1}} ${{ secrets.X }}",
            ),
            ("Greet ${name} for $5", "Greet «name» for $5"),
            (
                "{{$input}} {{time.now}} {{recall $q n='2'}}",
                "«input» «time.now()» «recall(q, n='2')»",
            ),
        ],
    );
}

#[test]
fn the_tags_outrank_the_extension() {
    assert_eq!(body(&[("prompts/a.md", "{{#if a}}{{b}}{{/if}}")]), "«if a»«b»«end»");
    assert_eq!(body(&[("prompts/a.tpl", "{% if a %}{{ b }}{% endif %}")]), "«if a»«b»«end»");
    assert_eq!(body(&[("prompts/a.j2", "Answer {question}")]), "Answer «question»");
}

#[test]
fn tags_in_code_examples_do_not_outvote_the_prose() {
    let explained = "Help with the templates of {site}. Write `{% if x %}` to branch.";
    assert_eq!(body(&[("prompts/a.md", explained)]), explained.replace("{site}", "«site»"));
    let manual = "A step may use Jinja, as in {{ query }}. Never nest a {{\n## Steps";
    assert_eq!(body(&[("prompts/a.md", manual)]), manual);
    let fenced = "```\n{% for d in docs %}{{ d }}{% endfor %}\n```\n{{ q }}";
    assert_eq!(body(&[("prompts/a.md", fenced)]), "```\n«for d in docs»«d»«end»\n```\n«q»");
}
