//! The template front end: each syntax and container, detection, and input that is broken or hostile.

mod bad_input;
mod containers;
mod detection;
mod includes;
mod outline;
mod positions;
mod properties;
mod syntaxes;

use prefixlint::config::Config;
use prefixlint::form::Expr;
use prefixlint::project::Project;
use prefixlint::template::{Document, Reader};

/// Reads the first of these files. One named `prefixlint.yaml` is the config.
fn discover(files: &[(&str, &str)]) -> (Project, Document) {
    let mut project = Project::in_memory(files.iter().copied());
    if let Some((_, config)) = files.iter().find(|(path, _)| *path == "prefixlint.yaml") {
        project.config = Config::parse(config).unwrap();
    }
    let document = Reader::new(&project.files, project.template_settings())
        .discover(project.files.find(files[0].0).unwrap());
    (project, document)
}

/// The outline of each prompt in the first file, which must have no problem.
#[track_caller]
fn prompts(files: &[(&str, &str)]) -> Vec<String> {
    let (_, document) = discover(files);
    assert_eq!(document.problems, []);
    document.templates.iter().map(outline::template).collect()
}

/// The outline of the body of the first file's only prompt.
#[track_caller]
fn body(files: &[(&str, &str)]) -> String {
    let (_, document) = discover(files);
    assert_eq!(document.problems, []);
    assert_eq!(document.templates.len(), 1);
    outline::text(&document.templates[0].body)
}

/// The first file's only problem, as `path:line:column: message`.
#[track_caller]
fn problem(files: &[(&str, &str)]) -> String {
    let (project, document) = discover(files);
    let [problem] = document.problems.as_slice() else { panic!("{:?}", document.problems) };
    let at = project.files.position(problem.span.file, problem.span.start);
    format!(
        "{}:{}:{}: {}",
        project.files.path(problem.span.file),
        at.line,
        at.column,
        problem.message
    )
}

fn walk<'a>(expr: &'a Expr, visit: &mut impl FnMut(&'a Expr)) {
    visit(expr);
    expr.for_each_child(&mut |child| walk(child, visit));
}
