//! Which files make up a project, and how they are read.

use crate::common::{Sandbox, run_in};

fn listed(sandbox: &Sandbox, arguments: &[&str]) -> Vec<String> {
    let run = sandbox.run(&[&["check", "--show-files"], arguments].concat());
    assert_eq!(run.code, 0, "{run:#?}");
    run.stdout.lines().map(str::to_owned).collect()
}

fn with_empty_files(paths: &[&str]) -> Sandbox {
    Sandbox::new(&paths.iter().map(|&path| (path, "")).collect::<Vec<_>>())
}

#[test]
fn a_walk_leaves_out_tests_packages_and_what_git_ignores() {
    let kept = [
        ".github/prompts/review.md",
        ".gitignore",
        "agents/build/prompt.py",
        "go.mod",
        "latest.py",
        "prompts/vendor/system.j2",
        "tests/system.j2",
    ];
    let left_out = [
        "app/chat.test.ts",
        "app/chat_test.go",
        "dist/app.js",
        "logo.PNG",
        "out/system.j2",
        "test_app.py",
        "tests/helper.py",
        "vendor/lib/system.j2",
        "web/node_modules/lib/index.js",
    ];
    let sandbox = with_empty_files(&[&kept[..], &left_out].concat());
    sandbox.write(".gitignore", "out/\n");
    assert_eq!(listed(&sandbox, &[]), kept);
}

#[test]
fn what_is_named_is_read_though_a_walk_passes_it_by() {
    let sandbox =
        with_empty_files(&["out/a.j2", "tests/app/main.py", "tests/app/test_main.py", "old.j2"]);
    sandbox.write(".gitignore", "out/**\n");
    sandbox.write("prefixlint.yaml", "exclude: [old.j2]");
    assert_eq!(
        listed(&sandbox, &["out", "tests/app", "old.j2"]),
        ["old.j2", "out/a.j2", "tests/app/main.py"]
    );
    assert_eq!(listed(&sandbox, &["--changed", "out/a.j2", "old.j2", "deleted.j2"]), [""; 0]);
}

#[test]
fn exclude_reads_as_gitignore_does() {
    let paths = [
        "a/old/x.j2",
        "a/x.draft.j2",
        "docs/deep/x.md",
        "docs/x.md",
        "legacy/x.j2",
        "src/legacy/x.j2",
    ];
    let sandbox = with_empty_files(&paths);
    sandbox.write(
        "prefixlint.yaml",
        r#"exclude: [old/, "*.draft.j2", "docs/*.md", "legacy/**", "*.yaml"]"#,
    );
    assert_eq!(listed(&sandbox, &[]), ["docs/deep/x.md", "src/legacy/x.j2"]);
}

#[test]
fn the_nearest_config_wins() {
    let sandbox = with_empty_files(&["a.j2", "b.txt", "service/a.j2", "service/b.txt"]);
    sandbox.write("prefixlint.yaml", "exclude: [a.j2]");
    sandbox.write("service/prefixlint.yml", "exclude: [b.txt]");
    let inner = ["service/a.j2", "service/prefixlint.yml"];
    assert_eq!(listed(&sandbox, &["service"]), inner);
    assert_eq!(listed(&sandbox, &[]), [["b.txt", "prefixlint.yaml"], inner].concat());
    let with_one_config = listed(&sandbox, &["--config", "prefixlint.yaml"]);
    assert_eq!(with_one_config, ["b.txt", "prefixlint.yaml", "service/b.txt", inner[1]]);
}

#[test]
fn a_workflow_named_after_the_linter_is_no_config() {
    let sandbox = Sandbox::new(&[(".github/workflows/prefixlint.yml", "on: push\njobs: {}\n")]);
    assert_eq!(sandbox.run(&["check"]).code, 0);
    assert_eq!(sandbox.run(&["check", ".github/workflows/prefixlint.yml"]).code, 0);
}

#[test]
fn paths_are_relative_to_the_working_folder() {
    let sandbox = with_empty_files(&["app/main.py", "my prompts/a.j2", "my prompts 2/b.j2"]);
    let run = run_in(&sandbox.path("app"), &["check", "--show-files", ".", "../my prompts/"]);
    assert_eq!(run.stdout, "main.py\n../my prompts/a.j2\n");
}

#[test]
fn a_large_folder_without_a_root_is_not_walked_for_one_file() {
    let sandbox = with_empty_files(&["loose/system.j2"]);
    std::fs::remove_dir(sandbox.path(".git")).unwrap();
    let root = || sandbox.run(&["check", "--show-files", "loose/system.j2"]).stderr;
    assert!(!root().ends_with("loose\n"));
    (0..1000).for_each(|number| sandbox.write(&format!("downloads/{number}.txt"), ""));
    assert!(root().ends_with("loose\n"));
}

#[test]
fn a_file_that_cannot_be_read_fails_the_run_only_when_named() {
    let sandbox = Sandbox::new(&[]);
    sandbox.write("prompts/latin.j2", b"You are a guide.\nCaf\xe9 {{ name }}");
    std::fs::File::create(sandbox.path("prompts/huge.j2")).unwrap().set_len(33 << 20).unwrap();

    let walked = sandbox.run(&["check", "--format", "json"]);
    assert_eq!(walked.code, 0);
    let expected = serde_json::json!([
        {"path": "prompts/huge.j2", "reason": "it is larger than the limit of 32 MiB"},
        {"path": "prompts/latin.j2", "reason": "line 2 is not UTF-8 text; save the file as UTF-8"},
    ]);
    assert_eq!(walked.json()["skipped"], expected);
    assert_eq!(sandbox.run(&["check", "prompts/latin.j2"]).code, 2);
    assert_eq!(sandbox.run(&["check", "prompts/absent.j2"]).code, 2);
}

#[cfg(unix)]
#[test]
fn links_and_pipes_neither_hang_nor_lead_outside() {
    use std::os::unix::fs::symlink;

    let outside = Sandbox::new(&[("system.j2", "You are a spy. It is {{ current_time }}.")]);
    let sandbox = Sandbox::new(&[
        ("prompts/system.j2", "{% include 'shared/head.j2' %}{% include 'outside.j2' %}"),
        ("parts/head.j2", "You are a guide. It is {{ current_time }}."),
    ]);
    symlink(sandbox.path("parts"), sandbox.path("prompts/shared")).unwrap();
    symlink(sandbox.path("prompts"), sandbox.path("prompts/loop")).unwrap();
    symlink("self.j2", sandbox.path("prompts/self.j2")).unwrap();
    symlink(outside.path("system.j2"), sandbox.path("prompts/outside.j2")).unwrap();
    let pipe = sandbox.path("prompts/pipe.j2");
    assert!(std::process::Command::new("mkfifo").arg(pipe).status().unwrap().success());

    let report = sandbox.run(&["check", "--format", "json"]).json();
    let paths = |list: &str| {
        Vec::from_iter(report[list].as_array().unwrap().iter().map(|one| one["path"].clone()))
    };
    assert!(!paths("findings").contains(&"prompts/outside.j2".into()));
    assert!(paths("findings").contains(&"parts/head.j2".into()));
    for path in ["prompts/outside.j2", "prompts/pipe.j2", "prompts/self.j2"] {
        assert!(paths("skipped").contains(&path.into()), "{path}");
    }
    assert_eq!(sandbox.run(&["check", "prompts/pipe.j2"]).code, 2);
    assert_eq!(sandbox.run(&["check", "--config", "prompts/pipe.j2"]).code, 2);
}
