//! Ranges over `slices.Sorted(maps.Keys(m))`, with the imports that this needs.

use super::{Reader, Site, any, binds};
use crate::files::Files;
use crate::fix::edit::{Edit, indentation, line_end, mentions};
use crate::form::{Expr, ExprKind, Loop};
use crate::model::DisorderCause;

/// The release that brought `slices.Sorted` and `maps.Keys`.
const NEEDED_VERSION: [u32; 2] = [1, 23];
const PACKAGES: [&str; 2] = ["maps", "slices"];

pub(super) fn sort(site: &Site, files: &Files) -> Result<Option<Vec<Edit>>, String> {
    if site.cause != DisorderCause::HashMap {
        return Ok(None);
    }
    if version(files, files.path(site.expr.span.file)).is_none_or(|it| it < NEEDED_VERSION) {
        return Err("`slices.Sorted` needs a go.mod that asks for Go 1.23 or later".to_owned());
    }
    let foreign =
        |name: &str| site.module.imports.iter().any(|it| it.local == name && it.module != name);
    if let Some(name) = PACKAGES.into_iter().find(|name| foreign(name) || site.rebinds(name)) {
        return Err(format!("`{name}` means something else in this file"));
    }
    let is_keys = |expr: &Expr| site.text_of(expr).starts_with("maps.Keys(");
    let outer = match site.reader() {
        Reader::Function("Keys", call) if is_keys(call) => site.outer(),
        _ => None,
    };
    let site = outer.as_ref().unwrap_or(site);
    let edits = match site.reader() {
        Reader::Function("Collect", call) if is_keys(site.expr) => collected(site, call),
        Reader::Loop(it) if is_keys(site.expr) => ranged(site, it, true),
        Reader::Loop(it) if site.is_declared_as(site.expr, &["map"]) => ranged(site, it, false),
        _ => None,
    };
    Ok(edits.and_then(|edits| Some([edits, imports(site)?].concat())))
}

fn version(files: &Files, path: &str) -> Option<[u32; 2]> {
    let folders = path.rmatch_indices('/').map(|(end, _)| &path[..=end]).chain([""]);
    let manifest = folders.into_iter().find_map(|folder| files.find(&format!("{folder}go.mod")))?;
    let line = files.text(manifest).ok()?.lines().find_map(|line| line.strip_prefix("go "))?;
    let mut numbers = line.trim().split(|c: char| !c.is_ascii_digit()).map(str::parse);
    Some([numbers.next()?.ok()?, numbers.next()?.ok()?])
}

fn collected(site: &Site, call: &Expr) -> Option<Vec<Edit>> {
    let rest = site.text_of(call).strip_prefix("slices.Collect")?;
    Some(vec![Edit { span: call.span, text: format!("slices.Sorted{rest}") }])
}

fn ranged(site: &Site, it: &Loop, is_keys: bool) -> Option<Vec<Edit>> {
    let (source, whole) = (site.source, site.around.last()?.span);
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
    if is_keys {
        return Some(vec![header(key, site.text())]);
    }
    // The map is named again in the body, so it must be a plain name that the body leaves alone.
    let map = site.text();
    if changes(&it.body, &site.expr.path()?) || [key, value].contains(&map.split('.').next()?) {
        return None;
    }
    let unused = ["key", "mapKey"].into_iter().find(|name| !mentions(&source[whole.range()], name));
    let key = if key == "_" { unused? } else { key };
    let mut edits = vec![header(key, &format!("maps.Keys({map})"))];
    if value != "_" {
        let opening = source[site.expr.span.end as usize..].lines().next()?;
        if !opening.split("//").next()?.trim().eq("{") || binds(&it.body, value) {
            return None;
        }
        let indent = indentation(source, whole.start as usize);
        let lookup = format!("{}{indent}\t{value} := {map}[{key}]", line_end(source));
        edits.push(Edit::insert(whole.file, site.expr.span.end as usize + opening.len(), lookup));
    }
    Some(edits)
}

/// Whether the body assigns to the map, or hands it to a function such as `delete`.
fn changes(body: &Expr, map: &str) -> bool {
    let is_map = |expr: &Expr| expr.path().is_some_and(|path| path == map);
    any(body, &|expr| match &expr.kind {
        ExprKind::Assign { target, .. } => any(target, &is_map),
        ExprKind::Call(callee, arguments) => {
            callee.path().is_none_or(|it| it != "len")
                && arguments.iter().any(|it| is_map(&it.value))
        }
        _ => false,
    })
}

/// Adds the missing packages where gofmt would put them.
fn imports(site: &Site) -> Option<Vec<Edit>> {
    let (source, file, end) = (site.source, site.expr.span.file, line_end(site.source));
    let imported = |name: &&str| site.module.imports.iter().any(|it| it.local == *name);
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
