//! Code in notebooks and in Vue, Svelte and Astro files.

use prefixlint::files::Files;
use serde_json::{Value, json};

use crate::common::Sandbox;

const SCRIPT: &str =
    "function buildSystemPrompt() { return `You are a guide. It is ${Date.now()}.`; }";
const CELL: &str = "from datetime import datetime\n\
                    def system_prompt(): return f\"\"\"You are a guide.\n\t\"é😀\" {datetime.now()}.\"\"\"";

/// The text of the file at each warning, by the report's lines and columns.
#[track_caller]
fn marked(path: &str, text: &str) -> Vec<String> {
    let report = Sandbox::new(&[(path, text)]).run(&["check", "--format", "json"]).json();
    assert_eq!(report["skipped"], json!([]), "{text}");
    let cut = |finding: &Value| {
        let [line, start, end] =
            ["line", "column", "end_column"].map(|key| finding[key].as_u64().unwrap() as usize - 1);
        text.lines().nth(line).unwrap().chars().take(end).skip(start).collect()
    };
    let findings = report["findings"].as_array().unwrap().iter();
    findings.filter(|finding| finding["severity"] != "note").map(cut).collect()
}

fn reason(path: &str, text: &str) -> Value {
    let report = Sandbox::new(&[(path, text)]).run(&["check", "--format", "json"]).json();
    report["skipped"][0]["reason"].clone()
}

fn notebook(language: &str, cells: &[&str]) -> Value {
    let cell = |source: &&str| {
        let lines: Vec<_> = source.split_inclusive('\n').collect();
        json!({"cell_type": "code", "outputs": [{"text": [CELL]}], "source": lines})
    };
    let prose = json!({"cell_type": "markdown", "source": [CELL]});
    let cells: Vec<_> = [prose].into_iter().chain(cells.iter().map(cell)).collect();
    json!({"cells": cells, "metadata": {"kernelspec": {"language": language}}, "nbformat": 4})
}

#[test]
fn a_finding_in_a_notebook_has_its_place_however_the_file_is_saved() {
    let others =
        ["%pip install a\n!ls\nb = !pwd", "%%bash\nif true; then", "pip install a", "await b"];
    let mut notebook = notebook("python", &[&others[..], &[CELL]].concat());
    let pretty = format!("{notebook:#}");
    let escaped = pretty.replace('é', "\\u00e9").replace('😀', "\\ud83d\\ude00");
    let minified = notebook.to_string();
    notebook["cells"][5]["source"] = CELL.into();
    for text in
        [&pretty, &escaped, &pretty.replace('\n', "\r\n"), &minified, &format!("{notebook:#}")]
    {
        assert_eq!(marked("app.ipynb", text), ["datetime.now()"]);
    }
}

#[test]
fn cells_share_their_names_and_can_hold_comments() {
    let cells = [
        "%%time\nimport time\nstamp = lambda: time.time()",
        "def system_prompt(): return f'You are a guide. {stamp()}'",
    ];
    let text = format!("{:#}", notebook("python", &cells));
    assert_eq!(marked("app.ipynb", &text), ["stamp()"]);
    let ignored =
        text.replace("{stamp()}'", "{stamp()}'  # prefixlint: ignore[timestamp-in-prefix]");
    assert_eq!(marked("app.ipynb", &ignored), [""; 0]);
}

#[test]
fn a_notebook_that_may_hide_a_prompt_is_listed() {
    let said = |text: &str| reason("app.ipynb", text).as_str().unwrap_or_default().to_owned();
    assert!(said(&notebook("python", &["system_prompt = ("]).to_string()).contains("syntax error"));
    assert!(said(&notebook("R", &["system_prompt <- 1"]).to_string()).contains("are in R"));
    assert!(said("{\"cells\": [").starts_with("it is no notebook"));
    assert_eq!(said(&notebook("R", &["a <- 1"]).to_string()), "");
}

#[test]
fn the_scripts_of_components_are_read_and_their_markup_is_not() {
    let hidden = "<!-- <script>( --><p title=\"<script>\">It's é</p>";
    for (path, text) in [
        (
            "A.vue",
            format!(
                "{hidden}<script setup lang=\"ts\" generic=\"T extends A<B>\">{SCRIPT}</script>"
            ),
        ),
        (
            "A.vue",
            format!("<script>let a = 1</script><script lang='tsx'>let b = <p/>\n{SCRIPT}</script>"),
        ),
        (
            "A.vue",
            format!("<script src=\"a.js\" />\r\n<script>\r\nlet a = <T>b\r\n{SCRIPT}\r\n</script>"),
        ),
        (
            "A.svelte",
            format!(
                "<script type=\"application/ld+json\">{{:}}</script>\n<script module>\n$: a = 1\n{SCRIPT}\n</script>"
            ),
        ),
        (
            "A.astro",
            format!("---\nconst a = `\n---\n`;\nif (a) return b;\n{SCRIPT}\n---\n{hidden}"),
        ),
        (
            "A.astro",
            format!("{hidden}\n<script define:vars={{{{ a: () => 1 }}}}>{SCRIPT}</script>"),
        ),
    ] {
        assert_eq!(marked(path, &text), ["Date.now()"], "{text}");
    }
    assert_eq!(reason("A.vue", "\n<script>let a"), "the `<script>` on line 2 is never closed");
}

#[test]
fn a_component_that_is_cut_anywhere_keeps_its_lines() {
    let text =
        "<!-- é -->\n---\nlet a = `é`\n---\n<script a=\"é>\" b={1}>é</script><script/><!-- é";
    for (end, _) in text.char_indices() {
        let files = Files::in_memory([("a.astro", &text[..end])]);
        let code = files.ids().map(|file| files.text_or_empty(file)).collect::<String>();
        let is_in_place = |(ours, theirs)| [theirs, ' ', ';'].contains(&ours);
        assert!(code.chars().zip(text.chars()).all(is_in_place), "{code}");
    }
}

#[test]
fn a_fix_leaves_such_files_as_they_are() {
    let cell = "TOPICS = {'a', 'b'}\nsystem_prompt = f\"You are a guide to {', '.join(TOPICS)}.\"";
    let text = format!("{:#}", notebook("python", &[cell]));
    let sandbox = Sandbox::new(&[("app.ipynb", &text)]);
    let run = sandbox.run(&["check", "--fix", "--unsafe-fixes"]);
    assert!(run.code == 1 && run.stderr.contains("holds more than code"), "{run:#?}");
    assert_eq!(sandbox.run(&["check", "--diff"]).stdout, "");
    assert_eq!(sandbox.read("app.ipynb"), text);
}
