//! The safe fixes, in each language.

use prefixlint::check::whole_project;
use prefixlint::fix::{self, Options};
use prefixlint::project::Project;

/// Puts each body in the frame, and compares the fixed file with the expected body in that frame.
/// An expected body that starts with `!` is a part of the reason why there is no fix.
fn assert_fixes(path: &str, frame: &str, cases: &[(&str, &str)]) {
    assert_fixes_among(&[("go.mod", "module app\n\ngo 1.24.1\n")], path, frame, cases);
}

/// The same in a project whose other files must stay as they are.
fn assert_fixes_among(others: &[(&str, &str)], path: &str, frame: &str, cases: &[(&str, &str)]) {
    let mut failures = Vec::new();
    for (before, after) in cases {
        let text = frame.replace("BODY", before);
        let mut project = Project::in_memory([&[(path, text.as_str())], others].concat());
        let findings = whole_project(&project, None).1;
        let fixed = fix::run(&mut project, &findings, Options { unsafe_fixes: false, model: None });
        let file = project.files.find(path).unwrap();
        let result = project.files.text_or_empty(file);
        let reasons: Vec<_> = fixed.declined.iter().map(|declined| &declined.1).collect();
        let holds = match after.strip_prefix('!') {
            Some(reason) => result == text && reasons.iter().any(|it| it.contains(reason)),
            None => result == frame.replace("BODY", after) && reasons.is_empty(),
        };
        if !holds || fixed.originals.keys().any(|&it| it != file) {
            failures.push(format!("{before}\n{reasons:?}\n{result}"));
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n---\n"));
}

#[test]
fn python() {
    let frame = "import json, os, random\nfrom pathlib import Path\n\n\
        def system_prompt(tags: set[str], things: set, raw):\n    BODY\n    return f'You are a guide. {text}'\n";
    assert_fixes(
        "app.py",
        frame,
        &[
            ("text = ', '.join(tags)", "text = ', '.join(sorted(tags))"),
            ("text = ', '.join(list(tags))", "text = ', '.join(sorted(tags))"),
            (
                "text = ''.join(f'- {t}' for t in tags)",
                "text = ''.join(f'- {t}' for t in sorted(tags))",
            ),
            ("text = ', '.join(tags | {'a'})", "text = ', '.join(sorted(tags | {'a'}))"),
            ("text = ', '.join(os.listdir('d'))", "text = ', '.join(sorted(os.listdir('d')))"),
            (
                "text = ''.join(p.read_text() for p in Path('d').glob('*'))",
                "text = ''.join(p.read_text() for p in sorted(Path('d').glob('*')))",
            ),
            (
                "text = json.dumps(raw.json(),\n  indent=2,  # wide\n)",
                "text = json.dumps(raw.json(),\n  indent=2, sort_keys=True,  # wide\n)",
            ),
            ("text = ', '.join(str(t) for t in things)", "!may not be sortable"),
            ("text = ', '.join(e.name for e in os.scandir('d'))", "!"),
            ("sorted = 1; text = ', '.join(tags)", "!means something else"),
            ("text = tags", "!no place is sure"),
            ("text = ', '.join(things)", "text = ', '.join(sorted(things))"),
            (
                "text = ', '.join((tags | {'a'}) - {'b'})",
                "text = ', '.join(sorted((tags | {'a'}) - {'b'}))",
            ),
            ("text = ', '.join(list(tags)[:2])", "text = ', '.join(sorted(tags)[:2])"),
            (
                "a = ['Know these.', 'And more:']; a.extend(tags); text = '\\n'.join(a)",
                "a = ['Know these.', 'And more:']; a.extend(sorted(tags)); text = '\\n'.join(a)",
            ),
            (
                "text = ' '.join(tags) + ' '.join(os.listdir('d'))",
                "text = ' '.join(sorted(tags)) + ' '.join(sorted(os.listdir('d')))",
            ),
            (
                "sizes = [len(t) for t in tags]; text = ' '.join(tags)",
                "sizes = [len(t) for t in sorted(tags)]; text = ' '.join(sorted(tags))",
            ),
            ("text = ' '.join(raw if raw else tags)", "!no place is sure"),
            (
                "text = next(iter(tags)) + ' '.join(tags)",
                "text = next(iter(sorted(tags))) + ' '.join(sorted(tags))",
            ),
            ("text = tags.pop() + ' '.join(tags)", "!no single right way"),
            ("tags.add(None); text = ' '.join(str(t) for t in tags)", "!may not be sortable"),
            (
                "raw.keep(tags); text = ' '.join(f'{n} {t}' for n, t in enumerate(tags))",
                "!numbered",
            ),
            ("data = raw.json(); text = json.dumps(data['a']); data[1] = 2", "!no place is sure"),
        ],
    );
}

#[test]
fn typescript() {
    let frame = "import fs from 'node:fs';\nimport { readdir } from 'node:fs/promises';\n\
        export async function buildSystemPrompt(raw: Response) {\n  BODY\n  return `You are a guide. ${text}`;\n}\n";
    assert_fixes(
        "app.ts",
        frame,
        &[
            (
                "const text = fs.readdirSync('d').join();",
                "const text = fs.readdirSync('d').sort().join();",
            ),
            (
                "const text = (await readdir('d')).join();",
                "const text = (await readdir('d')).sort().join();",
            ),
            (
                "let text = ''; for (const f of await readdir('d')) text += f;",
                "let text = ''; for (const f of (await readdir('d')).sort()) text += f;",
            ),
            (
                "const all = await readdir('d'); const text = all.map((f) => `- ${f}`).join();",
                "const all = (await readdir('d')).sort(); const text = all.map((f) => `- ${f}`).join();",
            ),
            (
                "const text = JSON.stringify(await raw.json(), null, 2);",
                "const text = JSON.stringify(await raw.json(), (_, value) => value?.constructor === Object \
             ? Object.fromEntries(Object.keys(value).sort().map((key) => [key, value[key]])) : value, 2);",
            ),
            ("const text = (await readdir('d').catch(() => [])).join();", "!no single right way"),
            ("const text = fs.readdirSync('d', raw.options).join();", "!may not be sortable"),
            (
                "const text = fs.readdirSync('d', { withFileTypes: true }).map((e) => e.name).join();",
                "!",
            ),
        ],
    );
}

#[test]
fn go() {
    let frame = "package app\n\nimport (\n\t\"maps\"\n\t\"slices\"\n\t\"strings\"\n)\n\n\
        func BuildSystemPrompt(m map[string]string) string {\n\ttext := \"You are a guide. \"\n\tBODY\n\treturn text\n}\n";
    assert_fixes(
        "app.go",
        frame,
        &[
            (
                "for k := range m { text += k }",
                "for _, k := range slices.Sorted(maps.Keys(m)) { text += k }",
            ),
            (
                "for _, v := range m { // each\n\t\ttext += v\n\t}",
                "for _, key := range slices.Sorted(maps.Keys(m)) { // each\n\t\tv := m[key]\n\t\ttext += v\n\t}",
            ),
            (
                "for k := range maps.Keys(m) { text += k }",
                "for _, k := range slices.Sorted(maps.Keys(m)) { text += k }",
            ),
            (
                "text += strings.Join(slices.Collect(maps.Keys(m)), \",\")",
                "text += strings.Join(slices.Sorted(maps.Keys(m)), \",\")",
            ),
            ("for k := range m { text += k; delete(m, k) }", "!no single right way"),
            (
                "for _, v := range m {\n\t\tv := v + \"!\"\n\t\ttext += v\n\t}",
                "!no single right way",
            ),
            (
                "keys := slices.Collect(maps.Keys(m)); for _, k := range keys { text += k }",
                "keys := slices.Sorted(maps.Keys(m)); for _, k := range keys { text += k }",
            ),
            ("maps := 1; for k := range m { text += k }", "!means something else"),
        ],
    );
}

#[test]
fn rust() {
    let frame = "use std::collections::{HashMap, HashSet};\n\
        fn build_system_prompt(map: HashMap<String, String>, set: &HashSet<String>) -> String {\n    \
        let mut text = String::from(\"You are a guide. \");\n    BODY\n    text\n}\n";
    let set = ".collect::<std::collections::BTreeSet<_>>()";
    let map = ".collect::<std::collections::BTreeMap<_, _>>()";
    let joined =
        |items: &str| format!("text.push_str(&{items}.cloned().collect::<Vec<_>>().join(\",\"));");
    assert_fixes(
        "src/app.rs",
        frame,
        &[
            (
                "for (k, _) in &map { text.push_str(k); }",
                &format!("for (k, _) in map.iter(){map} {{ text.push_str(k); }}"),
            ),
            (
                "for t in set { text.push_str(t); }",
                &format!("for t in set.into_iter(){set} {{ text.push_str(t); }}"),
            ),
            (
                "for k in map.keys() { text.push_str(k); }",
                &format!("for k in map.keys(){set} {{ text.push_str(k); }}"),
            ),
            (&joined("set.iter()"), &joined(&format!("set.iter(){set}.into_iter()"))),
            (
                "let all: Vec<_> = map.iter().collect(); for (k, _) in &all { text.push_str(k); }",
                &format!(
                    "let all: Vec<_> = map.iter(){map}.into_iter().collect(); for (k, _) in &all {{ text.push_str(k); }}"
                ),
            ),
            (
                "let all = map.keys(); for k in all.clone() { text.push_str(k); }",
                "!no single right way",
            ),
            (&joined("map.values()"), &joined(&format!("map.iter(){map}.into_values()"))),
        ],
    );
}

#[test]
fn a_helper_or_caller_with_an_ordered_list_keeps_it() {
    let helpers = "def bullets(items):\n    return '\\n'.join(f'- {it}' for it in items)\n\n\
        def others(items):\n    return '\\n'.join(items - {'a'})\n";
    let frame = "from helpers import bullets, others\n\n\
        def system_prompt(tags: set[str]):\n    return 'You are a guide. ' + BODY\n";
    let cases = [
        ("bullets(['z', 'a']) + bullets(tags)", "bullets(['z', 'a']) + bullets(sorted(tags))"),
        ("others(tags)", "!no place is sure"),
        (
            "', '.join(tags)\n\nsystem_prompt({'a', 'b'})\nsystem_prompt(['z', 'a'])",
            "!no place is sure",
        ),
    ];
    assert_fixes_among(&[("helpers.py", helpers)], "app.py", frame, &cases);
}

#[test]
fn fields_and_constants_of_other_files() {
    let agent = "class Agent:\n    def __init__(self):\n        self.tags: set[str] = set()\n\nTAGS = {'a', 'b'}\n";
    let frame = "from agent import TAGS, Agent\n\ndef system_prompt(agent: Agent):\n    \
        return 'You are a guide. ' + ''.join(f'- {it}' for it in BODY)\n";
    let cases = [("agent.tags", "sorted(agent.tags)"), ("TAGS", "sorted(TAGS)")];
    assert_fixes_among(&[("agent.py", agent)], "app.py", frame, &cases);
}

#[test]
fn a_subclass_may_give_an_order() {
    let frame = "class Agent:\n    TAGS = {'a', 'b'}\n\n    def tags(self):\n        return {'a', 'b'}\n\n    \
        def system_prompt(self):\n        return 'You are a guide. ' + ', '.join(BODY)\n";
    let (attribute, method) = ("TAGS = ['z', 'a']", "def tags(self): return ['z', 'a']");
    for (member, kept, sorted) in
        [(attribute, "self.TAGS", "self.tags()"), (method, "self.tags()", "self.TAGS")]
    {
        let heir = format!(
            "from app import Agent\n\nclass Middle(Agent): pass\n\nclass Heir(Middle):\n    {member}\n"
        );
        let cases = [(kept, "!no place is sure"), (sorted, &format!("sorted({sorted})"))];
        assert_fixes_among(&[("heir.py", &heir)], "app.py", frame, &cases);
    }
}

#[test]
fn a_go_package_decides_what_compiles() {
    let frame = "package app\n\nfunc BuildSystemPrompt(m BODY) string {\n\ttext := \"You are a guide. \"\n\
        \tfor _, v := range m {\n\t\ttext += v\n\t\tdrop()\n\t}\n\treturn text\n}\n";
    for (other, declared, reason) in [
        ("var maps = 1", "map[string]string", "!means something else"),
        ("type slices int", "map[string]string", "!means something else"),
        ("func drop() { delete(m, 1) }", "map[int]string", "!no single right way"),
        ("", "map[*string]string", "!may not be sortable"),
        ("", "map[float64]string", "!may not be sortable"),
        ("", "map[[2]int]string", "!may not be sortable"),
        ("type Key struct{ string }", "map[Key]string", "!may not be sortable"),
    ] {
        let other = format!("package app\n\n{other}\n");
        let others = [("go.mod", "module app\n\ngo 1.23\n"), ("other.go", &other)];
        assert_fixes_among(&others, "app.go", frame, &[(declared, reason)]);
    }
}

#[test]
fn a_set_for_a_template_is_sorted_where_it_is_given() {
    let frame = "from jinja2 import Environment, FileSystemLoader\n\ndef system_prompt(tags: set[str]):\n    \
        return Environment(loader=FileSystemLoader('prompts')).get_template('system.j2').render(BODY)\n";
    let looped = "{% for tag in tags %}{{ tag }}{% endfor %}";
    for (text, before, after) in [
        (looped, "tags=tags", "tags=sorted(tags)"),
        (
            "{% if tags %}{{ tags | join(', ') }}{% endif %}",
            "{'tags': tags}",
            "{'tags': sorted(tags)}",
        ),
        (&format!("{looped}{{{{ tags.union([]) | length }}}}"), "tags=tags", "!no place is sure"),
    ] {
        let text = format!("You are a guide to {text}.\n");
        assert_fixes_among(&[("prompts/system.j2", &text)], "app.py", frame, &[(before, after)]);
    }
}
