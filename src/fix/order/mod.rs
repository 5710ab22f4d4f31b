//! The safe fixes: sorting a collection where its order is first read.

mod go;
mod jinja;
mod python;
mod rust;
mod typescript;

use super::edit::{Edit, Proposal, line_start, mentions};
use crate::base::Span;
use crate::code;
use crate::files::Files;
use crate::form::{Argument, Expr, ExprKind, Language, Loop, Module, Type};
use crate::model::{Disorder, DisorderCause};
use crate::project::Project;
use crate::template::syntax_of;

/// Go's functions and Rust's methods that give each item in its turn, so a sort can go before them.
const PASSING_ON: &[&str] =
    &["Collect", "cloned", "copied", "collect", "map", "filter", "filter_map"];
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
    if crate::form::language_of(path).is_none() {
        return jinja::sort(
            syntax_of(&project.files, &project.config.templates, file),
            source,
            disorder,
        )
        .ok_or_else(|| NO_SINGLE_WAY.to_owned());
    }
    let module = code::lower(file, path, source).map_err(|problem| problem.message)?;
    let mut site = Site::find(&module, files, disorder).ok_or(NO_SINGLE_WAY)?;
    // The order may be read only after steps that keep it, such as `.iter().cloned()`.
    loop {
        let edits = match module.language {
            Language::Python => python::sort(&site),
            Language::Go => go::sort(&site, files)?,
            Language::Rust => rust::sort(&site),
            _ => typescript::sort(&site),
        };
        match edits {
            Some(edits) => return Ok(edits),
            None => site = site.inner().ok_or(NO_SINGLE_WAY)?,
        }
    }
}

/// The expression to sort, in its surroundings.
struct Site<'a> {
    module: &'a Module,
    source: &'a str,
    cause: DisorderCause,
    /// The text before the place where the collection is declared or made, on its line.
    declaration: &'a str,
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
    fn find(module: &'a Module, files: &'a Files, disorder: &Disorder) -> Option<Self> {
        let statements = || module.functions.iter().flat_map(|function| &function.body);
        let mut around = Vec::new();
        let mut spans = [disorder.read, bare(files, disorder.read)].into_iter();
        let expr =
            spans.find_map(|span| statements().find_map(|it| descend(it, span, &mut around)))?;
        let (home, born) = (files.text_or_empty(disorder.born.file), disorder.born.start as usize);
        let (source, declaration) =
            (files.text_or_empty(module.file), &home[line_start(home, born)..born]);
        Some(Self { module, source, cause: disorder.cause, declaration, expr, around })
    }

    /// The site of what this call passes on: its only argument, or else its receiver.
    fn inner(mut self) -> Option<Self> {
        let (callee, arguments) = self.call().filter(|_| PASSING_ON.contains(&self.called()))?;
        self.around.push(self.expr);
        self.expr = match (&callee.kind, arguments) {
            (_, [only]) if self.module.language == Language::Go => &only.value,
            (ExprKind::Field(receiver, _), _) if self.module.language == Language::Rust => {
                self.around.push(callee);
                receiver
            }
            _ => return None,
        };
        Some(self)
    }

    fn outer(&self) -> Option<Self> {
        let (&expr, around) = self.around.split_last()?;
        Some(Self { expr, around: around.to_vec(), ..*self })
    }

    /// Whether a name or field is the map or set itself, and not a list that took on its order.
    /// Code for the one would not compile with the other.
    fn is_declared_as(&self, expr: &Expr, kinds: &[&str]) -> bool {
        let Some(name) = expr.last_name() else { return false };
        let is_kind = |declared: &Type| kinds.contains(&declared.name.as_str());
        let here =
            self.module.functions.iter().filter(|function| function.span.contains(expr.span));
        let parameters = here.clone().flat_map(|it| &it.parameters).filter(|it| it.name == *name);
        let mut bindings: Vec<_> =
            parameters.map(|it| it.declared.as_ref().is_some_and(is_kind)).collect();
        for statement in here.flat_map(|function| &function.body) {
            visit(statement, &mut |it| {
                if let ExprKind::Assign { target, value, declared, .. } = &it.kind
                    && target.last_name() == Some(name)
                {
                    let made = self.text_of(value).trim_start_matches("make(");
                    let starts = |kind: &&str| made.split(['[', ':']).next() == Some(kind);
                    bindings.push(
                        declared.as_deref().map_or_else(|| kinds.iter().any(starts), is_kind),
                    );
                }
            });
        }
        match expr.kind {
            ExprKind::Name(_) if !bindings.is_empty() => !bindings.contains(&false),
            _ => mentions(self.declaration, name),
        }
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

/// The span without the brackets and `await` around it, of which the form keeps no trace.
fn bare(files: &Files, span: Span) -> Span {
    let text = &files.text_or_empty(span.file)[span.range()];
    let (start, inner) =
        text.strip_prefix('(').and_then(|it| it.strip_suffix(')')).map_or((0, text), |it| (1, it));
    let end = span.start as usize + start + inner.len();
    Span::new(span.file, end - inner.trim_start_matches("await ").len()..end)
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

fn visit(expr: &Expr, each: &mut impl FnMut(&Expr)) {
    each(expr);
    expr.for_each_child(&mut |child| visit(child, each));
}

/// Whether the expression or any inside it passes the test.
fn any(expr: &Expr, test: &impl Fn(&Expr) -> bool) -> bool {
    let mut found = false;
    visit(expr, &mut |it| found = found || test(it));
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
