//! `check --changed`: an edit that brings a new warning into a full run fails, and no other does.

use std::fs;

use prefixlint::check::whole_project;
use prefixlint::files::{Repository, Source};
use prefixlint::project::{Project, Request};
use rayon::prelude::*;

use crate::common::{Run, Sandbox, command};
use crate::fixtures::cases;

const APP: &str = "from datetime import datetime\nfrom settings import FORMAT\n\
                   def system_prompt(): return f'You are a guide. It is {datetime.now().strftime(FORMAT)}.'\n";
const YEAR: &str = "FORMAT = '%Y'\n";
const SECOND: &str = "FORMAT = '%H:%M:%S'\n";
/// A warning that is there from the start.
const OLD: (&str, &str) = ("prompts/old_system.j2", "You are a poet. It is {{ current_time }}.");
const SYSTEM: &str =
    "You are a guide.\n{% include 'parts/end.j2' %}\nIt is {{ current_time }}. Be kind.";
const END: &str = "Be brief.\n{# prefixlint: breakpoint #}\n";

fn repository(files: &[(&str, &str)]) -> Sandbox {
    let sandbox = Sandbox::new(files);
    sandbox.git(&["init", "-q", "-b", "main"]);
    sandbox.commit();
    sandbox
}

fn clock_project() -> Sandbox {
    repository(&[("app.py", APP), ("settings.py", YEAR), ("other.py", "a = 1"), OLD])
}

/// The exit code, and the paths of the warnings.
fn hook(sandbox: &Sandbox, paths: &[&str]) -> (i32, Vec<String>) {
    let run = sandbox.run(&[&["check", "--format", "json", "--changed"], paths].concat());
    (run.code, warnings(&run).into_iter().map(|[path, ..]| path).collect())
}

fn warnings(run: &Run) -> Vec<[String; 4]> {
    let report = run.json();
    let loud = report["findings"].as_array().unwrap().iter().filter(|it| it["severity"] != "note");
    let keys = ["path", "rule", "symbol", "variable"];
    loud.map(|finding| keys.map(|key| finding[key].as_str().unwrap().to_owned())).collect()
}

fn fails_in(path: &str) -> (i32, Vec<String>) {
    (1, vec![path.to_owned()])
}

const PASSES: (i32, Vec<String>) = (0, Vec::new());

#[test]
fn an_edit_is_blamed_for_what_it_brings_and_for_nothing_else() {
    let sandbox = clock_project();
    assert_eq!(hook(&sandbox, &["settings.py"]), PASSES);
    sandbox.write("settings.py", SECOND);
    sandbox.write("other.py", "a = 2");
    assert_eq!(hook(&sandbox, &["settings.py"]), fails_in("app.py"));
    assert_eq!(hook(&sandbox, &["other.py"]), PASSES);
    sandbox.commit();
    sandbox.write("settings.py", format!("{SECOND}b = 1\n"));
    assert_eq!(hook(&sandbox, &["settings.py"]), PASSES);
}

#[test]
fn an_accepted_finding_does_not_excuse_a_second_like_it() {
    let agent = |name| {
        format!("- system_prompt: \"You are a guide. {{% include '{name}.j2' %}} Be kind.\"\n")
    };
    let (agents, clock) = (agent("a") + &agent("b"), "It is {{ current_time }}.");
    let sandbox = repository(&[
        ("prompts/agents.yaml", &agents),
        ("a.j2", clock),
        ("b.j2", "{% include 'c.j2' %}{{ current_time }}"),
        ("c.j2", END),
    ]);
    sandbox.write("prefixlint.yaml", "baseline: base.json");
    sandbox.run(&["check", "--write-baseline", "base.json"]);
    sandbox.commit();
    assert_eq!(hook(&sandbox, &["c.j2"]), PASSES);
    sandbox.write("c.j2", "");
    assert_eq!(hook(&sandbox, &["c.j2"]).0, 1);
}

#[test]
fn a_committed_edit_is_judged_too() {
    let sandbox = clock_project();
    sandbox.write("settings.py", SECOND);
    sandbox.commit();
    sandbox.write("other.py", "a = 2");
    sandbox.commit();
    assert_eq!(hook(&sandbox, &["settings.py", "other.py"]), fails_in("app.py"));
    assert_eq!(hook(&sandbox, &["other.py"]), PASSES);

    // On a branch, a later commit to the same file does not hide it.
    let sandbox = clock_project();
    sandbox.git(&["switch", "-qc", "work"]);
    for text in [SECOND.to_owned(), format!("{SECOND}b = 1\n")] {
        sandbox.write("settings.py", text);
        sandbox.commit();
    }
    assert_eq!(hook(&sandbox, &["settings.py"]), fails_in("app.py"));
}

#[test]
fn without_history_every_finding_that_may_depend_on_the_file_counts() {
    let sandbox = clock_project();
    sandbox.write("settings.py", SECOND);
    sandbox.commit();
    let url = format!("file://{}", sandbox.path("").display());
    let shallow = Sandbox::new(&[]);
    fs::remove_dir(shallow.path(".git")).unwrap();
    shallow.git(&["clone", "-q", "--depth=1", &url, "."]);
    fs::remove_dir_all(sandbox.path(".git")).unwrap();
    for sandbox in [&shallow, &sandbox] {
        assert_eq!(hook(sandbox, &["settings.py"]), fails_in("app.py"));
        assert_eq!(hook(sandbox, &["other.py"]), PASSES);
    }
    let said = shallow.run(&["check", "--changed", "other.py"]).stderr;
    assert!(said.contains("the clone is shallow"), "{said}");

    sandbox.git(&["init", "-q"]);
    assert_eq!(hook(&sandbox, &["app.py", "settings.py"]), fails_in("app.py"));
    assert_eq!(hook(&sandbox, &["other.py"]), PASSES);
}

#[test]
fn deleting_or_renaming_a_file_is_an_edit() {
    let files = [("prompts/system.j2", SYSTEM), ("prompts/parts/end.j2", END), OLD];
    let sandbox = repository(&files);
    fs::remove_dir_all(sandbox.path("prompts/parts")).unwrap();
    sandbox.write("README.md", "A guide.");
    assert_eq!(hook(&sandbox, &["prompts/parts/end.j2"]), fails_in("prompts/system.j2"));
    assert_eq!(hook(&sandbox, &["README.md"]), PASSES);

    // Hook managers name only the new file.
    let sandbox = repository(&files);
    sandbox.git(&["mv", "prompts/parts/end.j2", "prompts/parts/last.j2"]);
    assert_eq!(hook(&sandbox, &["prompts/parts/last.j2"]), fails_in("prompts/system.j2"));
    sandbox.commit();
    assert_eq!(hook(&sandbox, &["prompts/parts/last.j2"]), fails_in("prompts/system.j2"));
}

#[test]
fn an_edit_to_what_steers_the_run_counts() {
    for (path, quiet) in [("prefixlint.yaml", "exclude: prompts"), (".gitignore", "prompts")] {
        let sandbox = repository(&[OLD, (path, quiet)]);
        fs::remove_file(sandbox.path(path)).unwrap();
        assert_eq!(hook(&sandbox, &[path]), fails_in(OLD.0));
    }
    let sandbox = repository(&[OLD, ("prefixlint.yaml", "baseline: base.json")]);
    sandbox.run(&["check", "--write-baseline", "base.json"]);
    assert_eq!(hook(&sandbox, &["base.json"]), PASSES);
    sandbox.write("base.json", "");
    assert_eq!(hook(&sandbox, &["base.json"]), fails_in(OLD.0));

    let tsconfig =
        |to| format!(r#"{{"compilerOptions": {{"paths": {{"@kit/clock": ["./{to}.ts"]}}}}}}"#);
    let sandbox = repository(&[
        ("tsconfig.json", &tsconfig("fixed")),
        ("fixed.ts", "export const stamp = () => 'noon';"),
        ("real.ts", "export const stamp = () => Date.now();"),
        (
            "app.ts",
            "import { stamp } from '@kit/clock';\nconst systemPrompt = () => `You are a guide. ${stamp()}`;",
        ),
    ]);
    sandbox.write("tsconfig.json", tsconfig("real"));
    assert_eq!(hook(&sandbox, &["tsconfig.json"]), fails_in("app.ts"));
}

#[test]
fn an_edited_prompt_or_helper_that_cannot_be_parsed_fails() {
    for (path, broken) in
        [(OLD.0, "{% if a %}"), ("settings.py", "FORMAT = ("), ("new.py", "system_prompt = (")]
    {
        let sandbox = clock_project();
        sandbox.write(path, broken);
        assert_eq!(hook(&sandbox, &[path]).0, 2, "{path}");
        assert_eq!(hook(&sandbox, &["other.py"]), PASSES, "{path}");
    }
    let sandbox = clock_project();
    sandbox.write("labels.json", b"{\"a\": \"\xe9\"}");
    sandbox.write("legacy.py", b"print '\xe9'");
    assert_eq!(hook(&sandbox, &["labels.json", "legacy.py"]), PASSES);
}

#[test]
fn a_git_hook_gets_the_same_result() {
    let sandbox = clock_project();
    sandbox.write("settings.py", SECOND);
    let mut hook = command(&sandbox.path("prompts"));
    hook.env("GIT_DIR", ".git").env("GIT_INDEX_FILE", ".git/index");
    let run = Run::of(hook.args(["check", "--format", "concise", "--changed", "../settings.py"]));
    assert!(run.stdout.starts_with("../app.py:3") && run.stdout.lines().count() == 1, "{run:#?}");
}

#[test]
fn a_revision_is_analysed_as_its_checkout_was() {
    let sandbox = repository(&[
        ("app.py", APP),
        ("settings.py", SECOND),
        ("prefixlint.yaml", "exclude: drafts"),
        ("drafts/system.j2", OLD.1),
        ("tests/test_app.py", APP),
        ("package.json", "{}"),
        ("dist/prompts/system.j2", OLD.1),
        ("inner/prefixlint.yaml", ""),
        ("inner/prompts/system.j2", OLD.1),
        OLD,
    ]);
    let open = || {
        let request = Request { paths: &[sandbox.path("")], ..Request::default() };
        Project::discover(request).unwrap().remove(0)
    };
    let outline = |project: &Project| {
        let path = |file| project.files.path(file).to_owned();
        let findings = whole_project(project, None).1.into_iter();
        (
            Vec::from_iter(project.files.ids().map(path)),
            Vec::from_iter(findings.map(|it| it.message)),
        )
    };
    let committed = outline(&open());
    assert_eq!((committed.0.len(), committed.1.len()), (5, 2));

    sandbox.git(&["rm", "-qr", "prompts", "package.json", "prefixlint.yaml"]);
    sandbox.write("settings.py", YEAR);
    sandbox.write("new/prompts/system.j2", OLD.1);
    let project = open();
    let source = Source::revision(Repository::around(&project.root).unwrap(), "main").unwrap();
    assert_eq!(outline(&project.reopen(source).unwrap()), committed);
    assert_eq!(sandbox.read("settings.py"), YEAR);
}

/// `text` without one of its lines or words, or emptied, or gone.
fn mutated(text: &str, random: &mut fastrand::Rng) -> Option<String> {
    let mut pieces: Vec<_> = match random.u8(..8) {
        0 => return None,
        1 => return Some(String::new()),
        2..5 => text.split_inclusive('\n').collect(),
        _ => text.split_inclusive([' ', ',', '.']).collect(),
    };
    pieces.remove(random.usize(..pieces.len()));
    Some(pieces.concat())
}

#[test]
fn every_edit_to_a_fixture_that_fails_a_full_run_fails_the_hook() {
    let projects: Vec<_> = cases().into_iter().filter(|case| case.files.len() > 1).collect();
    let far_findings = projects.par_iter().enumerate().map(|(seed, case)| {
        let mut random = fastrand::Rng::with_seed(seed as u64);
        let files: Vec<_> = case.files.iter().map(|(path, text)| (&**path, &**text)).collect();
        let sandbox = repository(&files);
        let all = || warnings(&sandbox.run(&["check", "--format", "json"]));
        let (mut before, mut far) = (all(), 0);
        let editable = files
            .iter()
            .filter(|(path, text)| !text.is_empty() && !path.ends_with("prefixlint.yaml"));
        for &(path, original) in random.choose_multiple(editable, 3) {
            // Undoing the edit brings back what it took away, which is an edit too.
            for text in [mutated(original, &mut random), Some(original.to_owned())] {
                match &text {
                    Some(text) => sandbox.write(path, text),
                    None => fs::remove_file(sandbox.path(path)).unwrap(),
                }
                let after = all();
                let new: Vec<_> = after.iter().filter(|it| !before.contains(it)).collect();
                let (code, paths) = hook(&sandbox, &[path]);
                assert!(new.is_empty() || code != 0, "{path} as {text:?} brings {new:?}");
                assert!(new.iter().all(|[path, ..]| paths.contains(path)), "{path} brings {new:?}");
                far += new.iter().filter(|[place, ..]| place != path).count();
                sandbox.commit();
                before = after;
            }
        }
        sandbox.write("NOTES.md", "Nothing of note.");
        assert_eq!(hook(&sandbox, &["NOTES.md"]), PASSES);
        far
    });
    assert!(far_findings.sum::<usize>() >= 10);
}
