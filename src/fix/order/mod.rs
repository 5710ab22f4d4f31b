//! The safe fixes: sorting a collection where its order is first read.

mod go;
mod jinja;
mod python;
mod rust;
mod typescript;

use super::edit::{Edit, Proposal};
use crate::code;
use crate::form::{Argument, Expr, ExprKind, Language, Loop, Module};
use crate::project::Project;
use crate::prompt::{Disorder, DisorderCause, Span};
use crate::template::syntax_of;

const NO_SINGLE_WAY: &str = "there is no single right way to sort it here";

pub fn propose(project: &Project, disorder: &Disorder) -> Proposal {
    use DisorderCause::{Completion, JsonKeys, Query, Shuffle};
    match disorder.cause {
        Shuffle => return Err("the shuffle may be meant".to_owned()),
        Query | Completion => return Err("only you know which order is meant".to_owned()),
        cause if cause != JsonKeys && !disorder.sortable => {
            return Err("its items may not be sortable".to_owned());
        }
        _ => {}
    }
    let (files, file) = (&project.files, disorder.read.file);
    let (path, source) = (files.path(file), files.text_or_empty(file));
    if code::language_of(path).is_none() {
        return jinja::sort(syntax_of(project, file), source, disorder)
            .ok_or_else(|| NO_SINGLE_WAY.to_owned());
    }
    let module = code::lower(file, path, source).map_err(|problem| problem.message)?;
    let site = Site::find(&module, source, disorder).ok_or(NO_SINGLE_WAY)?;
    let edits = match module.language {
        Language::Python => python::sort(&site),
        Language::Go => go::sort(&site, files)?,
        Language::Rust => rust::sort(&site),
        _ => typescript::sort(&site),
    };
    edits.ok_or_else(|| NO_SINGLE_WAY.to_owned())
}

/// The expression to sort, in its surroundings.
struct Site<'a> {
    module: &'a Module,
    source: &'a str,
    cause: DisorderCause,
    expr: &'a Expr,
    /// The expressions around it, outermost first.
    around: Vec<&'a Expr>,
}

/// What takes the items of an expression.
enum Reader<'a> {
    Loop(&'a Loop),
    /// A function or method of this name, as an argument of this call.
    Function(&'a str, &'a Expr),
    /// A method of its own.
    Method(&'a str),
    Spread,
    Other,
}

impl<'a> Site<'a> {
    fn find(module: &'a Module, source: &'a str, disorder: &Disorder) -> Option<Self> {
        let mut statements = module.functions.iter().flat_map(|function| &function.body);
        let mut around = Vec::new();
        let expr = statements.find_map(|it| descend(it, disorder.read, &mut around))?;
        Some(Self { module, source, cause: disorder.cause, expr, around })
    }

    fn text(&self) -> &'a str {
        self.text_of(self.expr)
    }

    fn text_of(&self, expr: &Expr) -> &'a str {
        &self.source[expr.span.range()]
    }

    fn before(&self) -> &'a str {
        self.source[..self.expr.span.start as usize].trim_end()
    }

    /// The callee and the arguments, if it is a call.
    fn call(&self) -> Option<(&'a Expr, &'a [Argument])> {
        match &self.expr.kind {
            ExprKind::Call(callee, arguments) => Some((callee, arguments)),
            _ => None,
        }
    }

    /// The last name of what it calls, or nothing.
    fn called(&self) -> &'a str {
        self.call().and_then(|(callee, _)| callee.last_name()).map_or("", |name| name)
    }

    fn reader(&self) -> Reader<'a> {
        let is_it = |expr: &Expr| std::ptr::eq(expr, self.expr);
        let Some(&parent) = self.around.last() else { return Reader::Other };
        match &parent.kind {
            ExprKind::Loop(it) if it.over.as_ref().is_some_and(is_it) => Reader::Loop(it),
            ExprKind::Call(callee, _) if !is_it(callee) => {
                callee.last_name().map_or(Reader::Other, |name| Reader::Function(name, parent))
            }
            ExprKind::Field(_, name) => Reader::Method(name),
            ExprKind::Spread(_) => Reader::Spread,
            _ => Reader::Other,
        }
    }

    /// Whether the file gives a meaning of its own to a name that a fix needs.
    fn rebinds(&self, name: &str) -> bool {
        self.module.functions.iter().any(|function| {
            function.parameters.iter().any(|parameter| parameter.name == name)
                || function.body.iter().any(|statement| binds(statement, name))
        })
    }

    fn wrapped(&self, opening: &str, closing: &str) -> Vec<Edit> {
        vec![Edit { span: self.expr.span, text: format!("{opening}{}{closing}", self.text()) }]
    }
}

/// The outermost expression with this span. `around` is left with the way to it.
fn descend<'a>(expr: &'a Expr, span: Span, around: &mut Vec<&'a Expr>) -> Option<&'a Expr> {
    let is_wrapper = matches!(expr.kind, ExprKind::Return(_) | ExprKind::Block(_));
    if expr.span == span && !is_wrapper {
        return Some(expr);
    }
    around.push(expr);
    let mut found = None;
    expr.for_each_child(&mut |child| found = found.or_else(|| descend(child, span, around)));
    if found.is_none() {
        around.pop();
    }
    found
}

/// Whether the expression or any inside it passes the test.
fn any(expr: &Expr, test: &impl Fn(&Expr) -> bool) -> bool {
    let mut found = test(expr);
    expr.for_each_child(&mut |child| found = found || any(child, test));
    found
}

fn binds(statement: &Expr, name: &str) -> bool {
    let names = |target: &Expr| {
        !matches!(target.kind, ExprKind::Field(..) | ExprKind::Index(..))
            && any(target, &|it| matches!(&it.kind, ExprKind::Name(bound) if bound == name))
    };
    any(statement, &|expr| match &expr.kind {
        ExprKind::Assign { target, .. } => names(target),
        ExprKind::Loop(it) => it.item.iter().chain(&it.key).any(names),
        _ => false,
    })
}

/// Adds arguments to the end of a call, before any trailing comma or comment.
fn add_arguments(site: &Site, added: &str) -> Option<Vec<Edit>> {
    let last = site.call()?.1.last()?.value.span;
    let rest =
        site.source.get(last.end as usize..site.expr.span.end as usize)?.strip_suffix(')')?;
    let code = |line: &str| {
        line.split(['#', '/'])
            .next()
            .is_some_and(|it| !it.trim_matches([',', ' ', '\t', '\r']).is_empty())
    };
    // The form leaves out the brackets and casts around an argument.
    let at = match rest.lines().any(code) {
        false => last.end as usize,
        true if rest.contains(['#', '/']) => return None,
        true => last.end as usize + rest.trim_end().trim_end_matches(',').len(),
    };
    Some(vec![Edit::insert(last.file, at, format!(", {added}"))])
}
