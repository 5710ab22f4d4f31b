//! Which files an import names.

use prefixlint::code::imports::Resolver;
use prefixlint::project::{Project, Request};

/// Each case is a module as `from` writes it, and its files.
#[track_caller]
fn assert_resolves(project: &Project, from: &str, cases: &[(&str, &str)]) {
    let (resolver, from) = (Resolver::new(&project.files), project.files.find(from).unwrap());
    for (module, expected) in cases {
        let found: Vec<_> =
            resolver.resolve(from, module).into_iter().map(|it| project.files.path(it)).collect();
        assert_eq!(found.join(" "), *expected, "{module}");
    }
}

/// A project of these manifests, and of empty files at the paths in `sources`.
fn project(manifests: &[(&str, &str)], sources: &str) -> Project {
    Project::in_memory(sources.split(' ').map(|path| (path, "")).chain(manifests.iter().copied()))
}

#[test]
fn python() {
    let sources = "a/src/app/__init__.py a/src/app/json.py a/src/app/chat/run.py b/kit/__init__.py b/kit/text.py";
    assert_resolves(
        &project(&[], sources),
        "a/src/app/chat/run.py",
        &[
            ("..", "a/src/app/__init__.py"),
            ("..json", "a/src/app/json.py"),
            ("app.json", "a/src/app/json.py"),
            ("kit.text", "b/kit/text.py"),
            ("json", ""),
            ("........x", ""),
        ],
    );
}

#[test]
fn typescript() {
    let manifest =
        r#"{"name": "@us/kit", "exports": {".": "./dist/main.js", "./x/*": "./dist/more/*.js"}}"#;
    let sources = "app/a.ts app/b.tsx app/c/index.ts kit/src/main.ts kit/src/more/y.ts";
    assert_resolves(
        &project(&[("kit/package.json", manifest)], sources),
        "app/a.ts",
        &[
            ("./b.js", "app/b.tsx"),
            ("./c", "app/c/index.ts"),
            ("@us/kit", "kit/src/main.ts"),
            ("@us/kit/x/y", "kit/src/more/y.ts"),
            ("../../outside", ""),
            ("react", ""),
        ],
    );
}

#[test]
fn tsconfig_paths() {
    let folder = tempfile::tempdir().unwrap();
    let config = r#"{"compilerOptions": {"paths": {"$text/*": ["./words/*"]}}}"#;
    for (path, text) in
        [(".git/HEAD", ""), ("tsconfig.json", config), ("a.ts", ""), ("words/b.ts", "")]
    {
        let path = folder.path().join(path);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, text).unwrap();
    }
    let request = Request { paths: &[folder.path().to_owned()], config: None, changed: false };
    assert_resolves(
        &Project::discover(request).unwrap()[0],
        "a.ts",
        &[("$text/b.js", "words/b.ts")],
    );
}

#[test]
fn go() {
    let project =
        project(&[("s/go.mod", "module host/s\n")], "s/main.go s/p/a.go s/p/b.go s/p/q/c.go");
    assert_resolves(
        &project,
        "s/main.go",
        &[("host/s/p", "s/p/a.go s/p/b.go"), (".", "s/main.go"), ("fmt", "")],
    );
}

#[test]
fn rust() {
    let sources = "a/src/lib.rs a/src/m.rs a/src/m/n.rs a/src/o/mod.rs k/src/lib.rs";
    let project = project(&[("k/Cargo.toml", "[package]\nname = \"my-kit\"")], sources);
    assert_resolves(
        &project,
        "a/src/m.rs",
        &[
            ("crate::o", "a/src/o/mod.rs"),
            ("super", "a/src/lib.rs"),
            ("self::n", "a/src/m/n.rs"),
            ("n::Kind", "a/src/m/n.rs"),
            ("my_kit", "k/src/lib.rs"),
            ("std::fmt", ""),
        ],
    );
}

#[test]
fn each_service_imports_its_own_module_of_a_shared_name() {
    let sources = "a/app/rules.py a/tools/run.py b/app/rules.py b/old/app/rules.py b/run.py \
                   b/yaml.py c/run.py yaml.py";
    let project = project(&[], sources);
    assert_resolves(&project, "a/tools/run.py", &[("app.rules", "a/app/rules.py")]);
    assert_resolves(
        &project,
        "b/run.py",
        &[("app.rules", "b/app/rules.py"), ("yaml", "b/yaml.py")],
    );
    assert_resolves(&project, "b/yaml.py", &[("yaml", "yaml.py")]);
    assert_resolves(&project, "c/run.py", &[("yaml", "yaml.py"), ("run", ""), ("rules", "")]);
}
