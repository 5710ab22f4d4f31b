//! The README's commands, picture and links, and the manual's configs.

use std::fs;

use prefixlint::config::Config;

use crate::common::{Run, Sandbox, assert_generated, command, repository, run_in};

fn pages() -> Vec<std::path::PathBuf> {
    let docs = fs::read_dir(repository("docs")).unwrap().map(|entry| entry.unwrap().path());
    docs.filter(|path| path.extension().is_some_and(|it| it == "md"))
        .chain([repository("README.md")])
        .collect()
}

/// The sample project, with the edit that the README's `diff` is about.
fn branch() -> Sandbox {
    let sandbox = Sandbox::new(&[]);
    for name in ["right.j2", "_handbook.j2", "prefixlint.yaml"] {
        sandbox.write(name, fs::read(repository("fixtures/support").join(name)).unwrap());
    }
    sandbox.git(&["init", "-q", "-b", "main"]);
    sandbox.commit();
    let edited = sandbox.read("right.j2").replacen("store.", "store. It is {{ current_time }}.", 1);
    sandbox.write("right.j2", edited);
    sandbox
}

#[test]
fn each_command_prints_what_is_shown() {
    let readme = fs::read_to_string(repository("README.md")).unwrap().replace("\r\n", "\n");
    let sessions = Vec::from_iter(readme.split("```console\n$ prefixlint ").skip(1));
    assert_eq!(sessions.len(), 3);
    for session in sessions {
        let (line, shown) = session.split("```").next().unwrap().split_once('\n').unwrap();
        let arguments = Vec::from_iter(line.split(' '));
        let (run, code) = match arguments[0] {
            "diff" => (branch().run(&arguments), 1),
            _ => (run_in(&repository(""), &arguments), 0),
        };
        assert_eq!(run.code, code, "{run:#?}");
        shown.split("…\n").fold(run.stdout.as_str(), |rest, piece| {
            rest.split_once(piece).unwrap_or_else(|| panic!("{piece}\nis not in\n{rest}")).1
        });
    }
}

#[test]
fn the_picture_is_real_output() {
    let mut check = command(&repository("fixtures/support"));
    let run = Run::of(check.arg("check").env_remove("NO_COLOR").env("CLICOLOR_FORCE", "1"));
    let finding = run.stdout.split("\n\n").find(|it| it.contains("timestamp-in-prefix")).unwrap();
    // The usual dark blue and brown are hard to read on black.
    let mut palette = anstyle_svg::VGA;
    palette.0.copy_within(11..13, 3);
    let picture = anstyle_svg::Term::new()
        .palette(palette)
        .render_svg(&format!("$ prefixlint check\n{finding}"));
    assert_generated("docs/check.svg", &picture);
}

#[test]
fn links_lead_to_files() {
    for page in pages() {
        let text = fs::read_to_string(&page).unwrap();
        let prose = text.split("```").step_by(2).flat_map(|prose| prose.split('`').step_by(2));
        for link in prose.flat_map(|prose| prose.split("](").skip(1)) {
            let target = link.split([')', '#']).next().unwrap();
            let exists =
                target.contains("://") || page.with_file_name(target).exists() || target.is_empty();
            assert!(exists, "{}: {target}", page.display());
        }
    }
}

#[test]
fn the_configs_in_the_manual_are_valid() {
    let schema = schemars::schema_for!(Config).to_value();
    let starts_with_a_key = |block: &&str| {
        let first =
            block.lines().find(|line| !line.starts_with('#')).and_then(|it| it.split_once(':'));
        first.is_some_and(|(key, _)| schema["properties"].get(key).is_some())
    };
    let mut checked = 0;
    // The rules page shows request bodies, whose examples run on their own.
    for page in pages().into_iter().filter(|page| !page.ends_with("rules.md")) {
        let text = fs::read_to_string(&page).unwrap();
        let blocks = text.split("```yaml\n").skip(1).filter_map(|rest| rest.split("```").next());
        for block in blocks.filter(starts_with_a_key) {
            assert!(Config::parse(block).is_ok(), "{}:\n{block}", page.display());
            checked += 1;
        }
    }
    assert!(checked >= 5);
}
