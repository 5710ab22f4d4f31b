//! Ranges over `slices.Sorted(maps.Keys(m))`, with the imports that this needs.

use std::rc::Rc;

use super::outline::{Outline, Site};
use super::sources::Sources;
use super::{NO_SINGLE_WAY, Use};
use crate::base::FileId;
use crate::files::Files;
use crate::fix::edit::{Batch, Edit, Proposal, indentation, line_end, mentions};
use crate::fix::memo::Memo;
use crate::form::{Expr, ExprKind, Loop};

/// The release that brought `slices.Sorted` and `maps.Keys`.
const NEEDED_VERSION: [u32; 2] = [1, 23];
const PACKAGES: [&str; 2] = ["maps", "slices"];
const REMOVING: [&str; 3] = ["delete", "clear", "DeleteFunc"];

/// What each file and its package mean for a sort.
#[derive(Default)]
pub(super) struct Packages {
    imports: Memo<FileId, Option<Proposal>>,
    /// The names from which anything in the package removes entries.
    shrinking: Memo<FileId, Rc<Vec<crate::form::Name>>>,
}

pub(super) fn use_of<'a>(sources: &Sources<'a>, packages: &Packages, map: Site<'a>) -> Use {
    let calls = |site: Site<'a>, name: &str| {
        site.passed_to()
            .filter(|it| it.call().and_then(|it| it.0.imported()).as_deref() == Some(name))
    };
    let keys = calls(map, "maps.Keys");
    let site = keys.unwrap_or(map);
    let edits = match (site.parent().map(|it| &it.expr.kind), calls(site, "slices.Collect")) {
        (Some(ExprKind::Loop(it)), _) if may_shrink(sources, packages, map, &it.body) => None,
        (Some(ExprKind::Loop(it)), _) => ranged(site, it, keys.is_some()),
        (_, Some(call)) => call.call().map(|(collect, _)| {
            vec![Edit {
                span: collect.expr.span,
                text: collect.text().replace("Collect", "Sorted"),
            }]
        }),
        _ => return Use::Escapes,
    };
    let file = map.file.module.file;
    let imports = packages.imports.get(file, || Some(prepare(sources, map.file)));
    let sort = match (edits, imports) {
        (_, Some(Err(reason))) => Err(reason),
        (Some(edits), Some(Ok(imports))) => Ok([edits, imports].concat()),
        _ => Err(NO_SINGLE_WAY.to_owned()),
    };
    Use::Reads { sort, is_numbered: false }
}

/// The files of a package that hold one of these words. Those that do not parse are `None`.
fn package<'a>(
    sources: &Sources<'a>,
    file: FileId,
    words: &[&str],
) -> Vec<Option<&'a Outline<'a>>> {
    let files = &sources.project.files;
    let folder = &files.path(file)[..files.path(file).rfind('/').map_or(0, |slash| slash + 1)];
    let is_member = |&it: &FileId| {
        let name = &files.path(it)[folder.len()..];
        name.ends_with(".go")
            && !name.contains('/')
            && words.iter().any(|word| files.text_or_empty(it).contains(word))
    };
    files.under(folder).filter(is_member).map(|it| sources.outline(it)).collect()
}

/// The imports that a sort needs, if the file can have them.
fn prepare<'a>(sources: &Sources<'a>, outline: &'a Outline<'a>) -> Proposal {
    let (files, file) = (&sources.project.files, outline.module.file);
    let is_held_back =
        outline.source.lines().any(|it| it.starts_with("//go:build") && it.contains("go1."));
    if is_held_back || version(files, files.path(file)).is_none_or(|it| it < NEEDED_VERSION) {
        return Err("`slices.Sorted` needs a go.mod that asks for Go 1.23 or later".to_owned());
    }
    let others = package(sources, file, &PACKAGES);
    let is_taken = |name: &&'a str| {
        let is_global = |it: &'a Outline<'a>| {
            it.global(name).is_some() || it.module.types.iter().any(|it| it.name == *name)
        };
        outline.declares(name)
            || outline.module.imports.iter().any(|it| it.local == *name && it.module != *name)
            || others.iter().any(|it| it.is_none_or(is_global))
    };
    match PACKAGES.into_iter().find(is_taken) {
        Some(name) => Err(format!("`{name}` means something else in this package")),
        None => imports(outline)
            .filter(|it| takes_effect(files, outline, it))
            .ok_or_else(|| NO_SINGLE_WAY.to_owned()),
    }
}

/// Imports are placed by lines, and a line may stand in a comment or a string.
fn takes_effect(files: &Files, outline: &Outline, imports: &[Edit]) -> bool {
    let (file, mut batch) = (outline.module.file, Batch::default());
    batch.add(imports.iter());
    let module = crate::code::lower(file, files.path(file), &batch.apply(file, outline.source));
    module.is_ok_and(|it| PACKAGES.iter().all(|name| it.imports.iter().any(|it| it.local == *name)))
}

fn version(files: &Files, path: &str) -> Option<[u32; 2]> {
    let folders = path.rmatch_indices('/').map(|(end, _)| &path[..=end]).chain([""]);
    let manifest = folders.into_iter().find_map(|folder| files.find(&format!("{folder}go.mod")))?;
    let line = files.text(manifest).ok()?.lines().find_map(|line| line.strip_prefix("go "))?;
    let mut numbers = line.trim().split(|c: char| !c.is_ascii_digit()).map(str::parse);
    Some([numbers.next()?.ok()?, numbers.next()?.ok()?])
}

fn ranged(site: Site, it: &Loop, is_keys: bool) -> Option<Vec<Edit>> {
    let (source, whole) = (site.file.source, site.parent()?.expr.span);
    let head = source.get(whole.start as usize..site.expr.span.start as usize)?;
    let names = head
        .strip_prefix("for ")?
        .trim_end()
        .strip_suffix("range")?
        .trim_end()
        .strip_suffix(":=")?;
    let (key, value) = names
        .split_once(',')
        .map_or((names.trim(), "_"), |(key, value)| (key.trim(), value.trim()));
    let header = |key: &str, keys: &str| {
        let range = whole.start as usize..site.expr.span.end as usize;
        Edit::replace(whole.file, range, format!("for _, {key} := range slices.Sorted({keys})"))
    };
    let map = site.text();
    if is_keys || value == "_" && key != "_" {
        let keys = if is_keys { map.to_owned() } else { format!("maps.Keys({map})") };
        return Some(vec![header(key, &keys)]);
    }
    // The map is named again in the body, so it must be a plain name that means the same there.
    let path = site.expr.path()?;
    let root = path.split('.').next()?;
    let opening = source[site.expr.span.end as usize..].lines().next()?;
    let is_rebound = |target: &Expr| {
        target
            .path()
            .is_some_and(|it| it == value || format!("{path}.").starts_with(&format!("{it}.")))
    };
    let rebinds = |expr: &Expr| match &expr.kind {
        ExprKind::Assign { target, .. } => match &target.kind {
            ExprKind::List(targets) => targets.iter().any(is_rebound),
            _ => is_rebound(target),
        },
        _ => false,
    };
    let starts_a_line = opening.split("//").next()?.trim() == "{";
    if value == "_" || !starts_a_line || [key, value].contains(&root) || any(&it.body, &rebinds) {
        return None;
    }
    let unused = ["key", "mapKey"].into_iter().find(|name| !mentions(&source[whole.range()], name));
    let key = if key == "_" { unused? } else { key };
    let indent = indentation(source, whole.start as usize);
    let lookup = format!("{}{indent}\t{value} := {map}[{key}]", line_end(source));
    let at = site.expr.span.end as usize + opening.len();
    Some(vec![header(key, &format!("maps.Keys({map})")), Edit::insert(whole.file, at, lookup)])
}

/// A `range` skips what is deleted while it runs, and a sorted copy of the keys does not.
fn may_shrink<'a>(
    sources: &Sources<'a>,
    packages: &Packages,
    map: Site<'a>,
    body: &'a Expr,
) -> bool {
    let file = map.file.module.file;
    let shrinking = packages.shrinking.get(file, || {
        let outlines = package(sources, file, &REMOVING).into_iter().flatten();
        let calls = outlines.flat_map(|it| REMOVING.iter().flat_map(move |name| it.calls(name)));
        Rc::new(calls.filter_map(|it| it.argument(0)?.expr.last_name().cloned()).collect())
    });
    let is_removed_from = map.expr.last_name().is_some_and(|it| shrinking.contains(it));
    let is_map = |expr: &Expr| expr.path().is_some() && expr.path() == map.expr.path();
    any(body, &|expr| {
        let Some((callee, arguments)) = map.with(expr).call() else { return false };
        let name = map.with(expr).called();
        let is_harmless = callee.imported().is_some()
            || matches!(name, "len" | "append")
            || name.to_lowercase().starts_with("write");
        REMOVING.contains(&name)
            || !is_harmless && (is_removed_from || arguments.iter().any(|it| is_map(&it.value)))
    })
}

/// Whether the expression or any inside it passes the test.
fn any<'a>(expr: &'a Expr, test: &impl Fn(&'a Expr) -> bool) -> bool {
    let mut found = test(expr);
    expr.for_each_child(&mut |child| found = found || any(child, test));
    found
}

/// Adds the missing packages where gofmt would put them.
fn imports(outline: &Outline) -> Option<Vec<Edit>> {
    let (source, file, end) = (outline.source, outline.module.file, line_end(outline.source));
    let imported = |name: &&str| outline.module.imports.iter().any(|it| it.local == *name);
    let missing = PACKAGES.into_iter().filter(|name| !imported(name));
    let mut lines = source
        .split_inclusive('\n')
        .scan(0, |at, line| Some((std::mem::replace(at, *at + line.len()), line)));
    let Some((start, line)) = lines.clone().find(|(_, line)| line.trim_end() == "import (") else {
        let single = lines.clone().filter(|(_, line)| line.starts_with("import \"")).last();
        let (start, line) =
            single.or_else(|| lines.find(|(_, line)| line.starts_with("package ")))?;
        let gap = if single.is_some() { "" } else { end };
        let added: String = missing.map(|name| format!("import \"{name}\"{end}")).collect();
        let edit = Edit::insert(file, start + line.len(), format!("{gap}{added}"));
        return Some(Vec::from_iter((!added.is_empty()).then_some(edit)));
    };
    let group = lines.skip_while(move |it| it.0 < start + line.len());
    let insertion = |name: &str| {
        let quoted = format!("\"{name}\"");
        let ends_group = |line: &str| line.trim().is_empty() || line.starts_with(')');
        let follows = |line: &str| line.find('"').is_some_and(|at| line[at..] > *quoted);
        let (at, _) = group.clone().find(|(_, line)| ends_group(line) || follows(line))?;
        Some(Edit::insert(file, at, format!("\t{quoted}{end}")))
    };
    missing.map(insertion).collect()
}
