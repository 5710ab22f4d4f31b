//! Reads one file's syntax, for what the facts do not hold.

use crate::base::FileId;
use crate::code;
use crate::files::Files;
use crate::form::{Expr, Module, language_of};

pub(super) fn lower(files: &Files, file: FileId) -> Option<Module> {
    language_of(files.path(file))?;
    code::lower(file, files.path(file), files.text(file).ok()?).ok()
}

/// A path with the module that its first name is imported from.
pub(super) fn qualified(module: &Module, path: &str) -> String {
    let (first, rest) = path.split_at(path.find('.').unwrap_or(path.len()));
    match module.imports.iter().find(|import| import.local == first) {
        Some(import) => match import.member.as_deref() {
            Some("default") => format!("{}.{first}{rest}", import.module),
            Some(member) if member != "*" => format!("{}.{member}{rest}", import.module),
            _ => format!("{}{rest}", import.module),
        },
        None => path.to_owned(),
    }
}

/// Visits each expression, outer ones first.
pub(super) fn walk<'e>(body: &'e [Expr], visit: &mut dyn FnMut(&'e Expr)) {
    for expr in body {
        visit(expr);
        expr.for_each_child(&mut |child| walk(std::slice::from_ref(child), visit));
    }
}
