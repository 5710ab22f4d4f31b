//! What each language's syntax becomes.

use prefixlint::base::FileId;
use prefixlint::code;
use prefixlint::form::{Expr, ExprKind};

use super::print;

/// Each case is a source and its form. `around` holds the source at `@`.
#[track_caller]
fn assert_forms(path: &str, around: &str, cases: &[(&str, &str)]) {
    for (source, expected) in cases {
        let source = around.replace('@', source);
        for text in [source.clone(), source.replace('\n', "\r\n")] {
            let form = print::module(&code::lower(FileId(0), path, &text).expect(&text));
            assert!(form.contains(expected), "{text}\nbecame {form}\nwithout {expected}");
        }
    }
}

#[test]
fn python() {
    assert_forms(
        "a.py",
        "@",
        &[
            ("x = f'a {b:%H} {{' 'c'", "x := <'a ', b.__format__('%H'), ' {', 'c'>"),
            ("x = '''a\nb'''", r"x := 'a\nb'"),
            ("def f():\n 'doc'\n global g\n g += 1", "{g = (g Add 1)}"),
            ("@tool\ndef f():\n 'doc'", "{'doc'}"),
            ("with o() as h: del m['k']", "h := o()\nm.k = nil"),
            ("{k: v for k, v in d if k}", "loop item [k, v] in d if k #{k: v} else nil"),
            ("{1}, xs[-2:]", "[set([1]), xs[-2:]]"),
            (
                "match v:\n case 1 | 2: a\n case {'k': x}: b",
                "if ((v Equal 1) Or (v Equal 2)) {a} else if ?(v) {x := v.k, b}",
            ),
            ("class A(B):\n x: Optional[set[str]] = None", "type A(B) {x: set<str> = nil}"),
            ("class A:\n def f(me, a, *r): pass", "fn A.f(@me, a, *r)"),
            ("from ..c import d as e", "import e = ..c d"),
        ],
    );
}

#[test]
fn typescript() {
    assert_forms(
        "a.tsx",
        "@",
        &[
            ("x += dedent`a ${b}\nc`", r"x = (x Add <'a ', b, '\nc'>)"),
            ("const { a = 1, ...r } = o!", "#{'a': a, ...r} := o\na = (a Or 1)"),
            (
                "for (let i = n - 1; i >= 0 && ok; i--) f()",
                "loop item i in (0 Range n) while ok {f()}",
            ),
            ("for (const k in o) f()", "loop key k in o"),
            (
                "switch (a) { case 1: case 2: f(); break; default: g() }",
                "if ((a Equal 1) Or (a Equal 2)) {f()} else {g()}",
            ),
            ("class A { constructor(private o: T[] | null) {} }", "{this.o: list<T> = o}"),
            ("class A { g = (x) => x }", "fn A.g(@this, x) {return x}"),
            ("x = { m() {} }", "#{'m': fn m() {}}"),
            ("f(); function f() {}", "f := fn f() {}\nf()"),
            ("export default 1", "default := 1"),
            ("const { w: v } = await import('m')", "import v = m w"),
            ("exports.k = require('m').k", "k := $m.k"),
            ("<p id={a}>text {b}</p>", "?(a, b)"),
        ],
    );
}

#[test]
fn go() {
    assert_forms(
        "a.go",
        "package a\nfunc f() (out []T) {\n@\n}",
        &[
            (
                r#"fmt.Fprintf(&b, "%s 9%%"+"%[1]q %5.2f\n", x, y)"#,
                r"b.write(<x, ' 9%', x, ' ', y, '\n'>)",
            ),
            ("fmt.Sprintf(layout, x)", "fmt.Sprintf(layout, x)"),
            ("m := make(map[string]*T)", "m: map<string, T> := map<string, T>#{}"),
            ("var b strings.Builder", "b: strings.Builder := strings.Builder#{}"),
            ("t := []p.T{{Name: string(b)}}", "[p.T#{'Name': b}]"),
            (
                "if v, ok := m[k]; ok { return }",
                "{[v, ok] := [m[k], (k In m)], if ok {return out} else nil}",
            ),
            ("for k := range m { go g(k) }", "loop key k in m {go(g(k))}"),
            ("p := new(g(3))", "p := g(3)"),
            ("go func() { defer w.Done() }()", "go(fn () {w.Done()}())"),
            (
                "if a { f() } else if b := g(); b { h() }",
                "if a {f()} else {b := g(), if b {h()} else nil}",
            ),
            ("if x == y {\n}\nz := T{}", "if (x Equal y) {} else nil, z: T := T#{}"),
            ("for _, t := range []T{{A: 1}} { f(T{}) }", "item t in [T#{'A': 1}] {f(T#{})}"),
            ("for i := 0; i < n; i++ { L: break L }", "loop item i in (0 Range n) {break}"),
            ("x := a + b*c - d /* e\n */ f()", "x := ((a Add (b Multiply c)) Subtract d), f()"),
            ("x := m[a[i]][1:] + []byte(s)", "(m[a[i]][1:] Add s)"),
            ("p.Parse[T](s); handlers[name](s)", "p.Parse(s), handlers[name](s)"),
            (
                "switch v := x.(type) {\ncase nil, *T: f(v); break\ndefault: g()\n}",
                "v := x, if ?(x) {f(v)} else {g()}",
            ),
            ("select { case e = <-c: f() }", "{e = ?(c), f()}"),
            ("s := `\\x41\n` + \"\\\"\"", r#"('\x41\n' Add '"')"#),
        ],
    );
    assert_forms(
        "a.go",
        "package a\n@",
        &[
            ("//go:embed p.md\nvar P string", "P: string := embed('p.md')"),
            (
                r#"import "host/maker/widget-go/v2""#,
                "import widget = host/maker/widget-go/v2 itself",
            ),
            ("func (r *R) F(a, b int) {}", "fn R.F(@r, a: int, b: int)"),
            ("func F[T ~int | any](G[T], ...p.Q) {}", "fn F(_: G<T>, *_: list<p.Q>)"),
            (
                "type S[T any] struct { *p.B; G[T]; a, b [2]T `json:\"a\"` }",
                "type S(p.B, G<T>) {a: list<T>, b: list<T>}",
            ),
            ("type (\nI interface { J; M() }\nA [N * 2]T\n)", "type I(J) {}\ntype A(list<T>) {}"),
        ],
    );
}

#[test]
fn rust() {
    assert_forms(
        "a.rs",
        "impl R { fn f(&self) -> T {\n@\n} }",
        &[
            (
                r#"format!("{{{} {n} {k:?}", a.len() + 1, k = b::c())"#,
                "return <'{', (a.len() Add 1), ' ', n, ' ', b.c().__format__('?')>",
            ),
            (r#"writeln!(s, "x {0}{0}", a)?;"#, r"s.write(<'x ', a, a, '\n'>)"),
            (
                r#"vec![json!({"a": [null, x.y]}), Self { v, ..z }]"#,
                "[#{'a': [nil, x.y]}, R#{'v': v, ...z}]",
            ),
            ("if let Some(x) = n { g(x); };", "if (n NotEqual nil) {x := n, {g(x)}}"),
            ("let Some(P { q, .. }) = n else { bail!() };", "{raise ?()} else nil, #{'q': q} := n"),
            ("match a { 1 => Ok(s), _ => Err(e) }", "if (a Equal 1) return s else raise Err(e)"),
            ("log!(a == b, c::D { e, .. });", "log((a Equal b), ?())"),
            ("P { x, .. } = p;", "P#{'x': x} = p"),
            ("f(&v[*a..*b], t.0.1);", "f(v[a:b], t[0][1])"),
            ("#[cfg(test)] a = b; c", "{return c}"),
            ("let async = try!(a);", "async := try(a)"),
            ("log!(a = %b, |x, y| x, g::<A, B>());", "log(a=b, fn (x, y) {return x}, g())"),
        ],
    );
    assert_forms(
        "a.rs",
        "@",
        &[
            (
                "use crate::a::{b::C as D, e::*};",
                "import D = crate::a::b C\nimport  = crate::a::e *",
            ),
            ("\u{feff}fn f(a: &(dyn T + Send)) {}", "fn f(a: T)"),
            ("struct R { t: Arc<HashMap<String, Box<dyn T>>> }", "{t: HashMap<String, T>}"),
        ],
    );
}

#[test]
fn rust_tests_are_left_out_even_when_a_string_looks_like_their_end() {
    for inside in ["", "const J: &str = \"{\n}\n\n\";"] {
        let text = format!(
            "fn a() {{}}\n#[cfg(test)]\nmod tests {{\nfn t() {{}} {inside}\n}}\n\nfn z() {{}}"
        );
        let form = print::module(&code::lower(FileId(0), "a.rs", &text).unwrap());
        assert_eq!(form, "a := fn a() {}\nz := fn z() {}");
    }
}

#[test]
fn text_and_captures_keep_their_place_after_escapes() {
    fn collect(expr: &Expr, found: &mut Vec<std::ops::Range<usize>>) {
        match &expr.kind {
            ExprKind::Name(name) if name == "who" => found.push(expr.span.range()),
            ExprKind::Text(text) => {
                found.extend(text.as_str().find("who").map(|at| text.span_of(at..at + 3).range()));
            }
            _ => expr.for_each_child(&mut |child| collect(child, found)),
        }
    }
    for (path, text) in [
        ("a.py", r#"x = "é\n\t\"who""#),
        ("a.ts", r"x = `é\n\`${1} who`"),
        ("a.go", r#"package a; var x = fmt.Sprintf("é\n%d who", 1)"#),
        ("a.rs", "const X: T = format!(\"é\\n\\\n    {{ {who}\");"),
    ] {
        let mut found = Vec::new();
        collect(&code::lower(FileId(0), path, text).unwrap().functions[0].body[0], &mut found);
        assert_eq!(found.into_iter().map(|at| &text[at]).collect::<Vec<_>>(), ["who"], "{path}");
    }
}
