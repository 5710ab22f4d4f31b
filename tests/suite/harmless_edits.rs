//! An edit that does not change what a program does must not change its findings.

use std::collections::BTreeMap;

use prefixlint::base::FileId;
use prefixlint::check::whole_project;
use prefixlint::config::Config;
use prefixlint::form::{Expr, ExprKind, Function, Language, Module, language_of};
use prefixlint::model::Severity;
use prefixlint::project::Project;
use rayon::prelude::*;
use regex::Regex;

use crate::fixtures::Case;

type Tree = BTreeMap<String, String>;

#[test]
fn layout_and_comments() {
    holds_under(|tree| {
        each_module(tree, |text, module| {
            let mark = if module.language == Language::Python { "#" } else { "//" };
            let mut strings = Vec::new();
            each_expression(module, &mut |it| {
                strings.extend(
                    matches!(it.kind, ExprKind::Text(_) | ExprKind::Concat(_))
                        .then_some(it.span.range()),
                )
            });
            let is_in_code = |end: usize| !strings.iter().any(|it| it.contains(&end));
            let opens = Regex::new(r"(?m)^[^#/\n]*\) ?[{:]$").unwrap();
            let ends = opens.find_iter(text).map(|it| it.end()).filter(|&end| is_in_code(end));
            inserted(text, ends.map(|end| (end, format!("  {mark} as agreed\n"))).collect())
        })
    });
    holds_under(|tree| each_module(tree, |text, _| text.replace('\n', "\r\n")));
}

/// Digits make a name longer and give it no other meaning.
#[test]
fn longer_names() {
    holds_under(|tree| {
        let names = plain_functions(tree);
        let lengthen =
            |text: &String| names.iter().fold(text.clone(), |text, (_, name)| renamed(&text, name));
        tree.iter().map(|(path, text)| (path.clone(), lengthen(text))).collect()
    });
}

#[test]
fn imports_under_other_names() {
    holds_under(|tree| {
        let names = plain_functions(tree);
        each_module(tree, |text, module| {
            let imported = module
                .imports
                .iter()
                .filter(|it| it.member.as_ref() == Some(&it.local) && !text.contains("require("));
            let own = imported.filter(|import| names.iter().any(|it| it.1 == import.local));
            own.fold(text.to_owned(), |text, import| {
                let statement = Regex::new(&format!(
                    r"(?m)^((?:from|import|use) .*\b{})0{{16}}\b",
                    import.local
                ))
                .unwrap();
                let alias = format!("$1 as {}", renamed(&import.local, &import.local));
                let edited = renamed(&text, &import.local);
                if statement.is_match(&edited) {
                    statement.replace(&edited, alias).into_owned()
                } else {
                    text
                }
            })
        })
    });
}

#[test]
fn results_that_are_kept() {
    holds_under(|tree| {
        let names = plain_functions(tree);
        each_module(tree, |text, module| {
            let statements = module.functions.iter().flat_map(|function| &function.body);
            let calls = statements.filter(|it| {
                matches!(&it.kind, ExprKind::Call(callee, _) if names.iter().any(|it| callee.path().as_deref() == Some(&it.1)))
                    && text[..it.span.start as usize].trim_end_matches([' ', '\t']).ends_with('\n')
            });
            let keep = |at| match module.language {
                Language::Python => format!("kept{at} = "),
                Language::Go => format!("kept{at} := "),
                _ => format!("let kept{at} = "),
            };
            inserted(text, calls.map(|it| (it.span.start as usize, keep(it.span.start))).collect())
        })
    });
}

#[test]
fn definitions_in_another_file() {
    holds_under(|tree| {
        let mut edited = tree.clone();
        let Some((path, name)) = plain_functions(tree).into_iter().next() else { return edited };
        let (text, module) = (&tree[&path], lowered(&path, &tree[&path]).unwrap());
        let function = module.functions.iter().find(|it| it.name == name).unwrap();
        let (stem, ending) = path.rsplit_once('.').unwrap();
        let (own, definition) = (stem.rsplit('/').next().unwrap(), &text[function.span.range()]);
        let header =
            &text[..module.functions[1..].iter().map(|it| it.span.start).min().unwrap() as usize];
        let starts: &[_] = match module.language {
            Language::Go => &["import", "package ", "	\"", ")"],
            _ => &["import", "from "],
        };
        let imports = header.lines().filter(|it| starts.iter().any(|start| it.starts_with(start)));
        let imports: String = imports.map(|line| format!("{line}\n")).collect();
        // Everyday shapes, such as a schema, count only in a file that speaks of models.
        let topic = if findings(tree).0.is_empty() { "" } else { "# For the assistant." };
        let (moved, left) = match module.language {
            Language::Python if !own.contains('-') => (
                format!("{imports}from {own} import *\n{definition}\n{topic}\n"),
                format!("from {own}_moved import {name}"),
            ),
            Language::Go => (format!("{imports}{definition}\n"), String::new()),
            _ => return edited,
        };
        edited.insert(format!("{stem}_moved.{ending}"), moved);
        edited.insert(path, text.replacen(definition, &left, 1));
        edited
    });
}

fn holds_under(edit: impl Fn(&Tree) -> Tree + Sync) {
    let cases: Vec<_> = ["code", "markers", "caches"].into_iter().flat_map(Case::group).collect();
    let outcomes: Vec<_> = cases
        .par_iter()
        .filter_map(|case| {
            // Python imports no file with a hyphen in its name.
            let named = |path: &String| {
                if case.files.len() == 1 { path.replace('-', "_") } else { path.clone() }
            };
            let tree: Tree =
                case.files.iter().map(|(path, text)| (named(path), text.clone())).collect();
            let edited = Some(edit(&tree)).filter(|edited| *edited != tree)?;
            let (before, after) = (findings(&tree), findings(&edited));
            Some(
                (before != after)
                    .then(|| format!("{}: {before:?} became {after:?}", case.location.display())),
            )
        })
        .collect();
    assert!(outcomes.len() >= 4, "only {} cases were edited", outcomes.len());
    let faults: Vec<_> = outcomes.into_iter().flatten().collect();
    assert!(faults.is_empty(), "\n{}\n", faults.join("\n"));
}

/// How often each rule is loud, and how many files are skipped.
fn findings(tree: &Tree) -> (BTreeMap<(&'static str, Severity), usize>, usize) {
    let mut project = Project::in_memory(tree.iter().map(|(path, text)| (&**path, &**text)));
    project.config =
        tree.get("prefixlint.yaml").map(|it| Config::parse(it).unwrap()).unwrap_or_default();
    let (facts, findings) = whole_project(&project, None);
    let mut counts = BTreeMap::new();
    for finding in findings.iter().filter(|it| it.severity > Severity::Note) {
        *counts.entry((finding.rule, finding.severity)).or_default() += 1;
    }
    (counts, facts.skipped.len())
}

fn lowered(path: &str, text: &str) -> Option<Module> {
    language_of(path).and_then(|_| prefixlint::code::lower(FileId(0), path, text).ok())
}

fn each_module(tree: &Tree, edit: impl Fn(&str, &Module) -> String) -> Tree {
    let edited = |path, text: &String| {
        lowered(path, text).map_or(text.clone(), |module| edit(text, &module))
    };
    tree.iter().map(|(path, text)| (path.clone(), edited(path, text))).collect()
}

fn each_expression(module: &Module, visit: &mut impl FnMut(&Expr)) {
    let mut ahead: Vec<_> = module.functions.iter().flat_map(|function| &function.body).collect();
    while let Some(expression) = ahead.pop() {
        visit(expression);
        expression.for_each_child(&mut |child| ahead.push(child));
    }
}

/// The top-level functions whose name stands for nothing else, each with its file.
fn plain_functions(tree: &Tree) -> Vec<(String, String)> {
    let is_plain = |function: &Function| {
        let other_use =
            Regex::new(&format!(r#"[.'"]{0}\b|\b{0}(\s*[=:]|$)"#, regex::escape(&function.name)))
                .unwrap();
        function.owner.is_none()
            && function.decorators.is_empty()
            && function.parent.is_some_and(|parent| parent.0 == 0)
            && !["", "default"].contains(&function.name.as_str())
            && !tree.values().any(|text| other_use.is_match(text))
    };
    let modules = tree.iter().filter_map(|(path, text)| Some((path, lowered(path, text)?)));
    let functions =
        modules.flat_map(|(path, module)| module.functions.into_iter().map(move |it| (path, it)));
    functions
        .filter(|it| is_plain(&it.1))
        .map(|(path, it)| (path.clone(), it.name.to_string()))
        .collect()
}

fn renamed(text: &str, name: &str) -> String {
    let word = Regex::new(&format!(r"\b{name}\b")).unwrap();
    word.replace_all(text, format!("{name}{}", "0".repeat(16))).into_owned()
}

fn inserted(text: &str, mut additions: Vec<(usize, String)>) -> String {
    additions.sort();
    additions.into_iter().rev().fold(text.to_owned(), |mut text, (at, addition)| {
        text.insert_str(at, &addition);
        text
    })
}
