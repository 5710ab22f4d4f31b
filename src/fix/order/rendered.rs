//! A collection that Python gives to a template is sorted in the call that renders it.
//!
//! A filter in the template would also sort what other callers give, and no filter suits Jinja,
//! Django and Liquid alike.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::outline::{Origin, Site};
use super::sources::Sources;
use crate::base::{FileId, Span};
use crate::fix::memo::Memo;
use crate::form::{Expr, ExprKind, Language, Operator};
use crate::project::Project;
use crate::template::Reader;

const RENDERING: &[&str] = &["render", "render_async", "render_template", "render_to_string"];
/// Filters that give the same for a set and for a list of its items.
const TAKING_ANY_ITERABLE: &[&str] =
    &["join", "length", "count", "list", "sort", "map", "select", "reject"];
/// From a call back to the name of its template, as in `page = env.get_template(NAME)`.
const MAX_STEPS: usize = 6;

/// For each name in a template, whether all that is done with it is to go through its items.
type Iterated = FxHashMap<crate::form::Name, bool>;

pub struct Templates<'a> {
    reader: Reader<'a>,
    iterated: Memo<FileId, Rc<Iterated>>,
    arguments: Memo<FileId, Rc<FxHashMap<&'a str, Vec<Site<'a>>>>>,
}

impl<'a> Templates<'a> {
    pub fn new(project: &'a Project) -> Self {
        Self {
            reader: Reader::new(&project.files, project.template_settings()),
            iterated: Memo::default(),
            arguments: Memo::default(),
        }
    }

    /// What the rendering calls in `files` give to the variable that a template reads at `read`.
    pub fn arguments(&self, sources: &Sources<'a>, read: Span, files: &[FileId]) -> Vec<Site<'a>> {
        let text = &sources.project.files.text_or_empty(read.file)[read.range()];
        let name = crate::fix::edit::words(text).next().unwrap_or_default();
        let code = files.iter().filter_map(|&file| sources.outline(file));
        let given = code.filter(|it| it.module.language == Language::Python).flat_map(|file| {
            let by_name = self.arguments.get(file.module.file, || {
                let mut by_name: FxHashMap<_, Vec<_>> = FxHashMap::default();
                let calls = RENDERING.iter().flat_map(|name| file.calls(name));
                for (name, value) in calls.flat_map(variables) {
                    by_name.entry(name).or_default().push(value);
                }
                Rc::new(by_name)
            });
            by_name.get(name).cloned().unwrap_or_default()
        });
        given.collect()
    }

    /// Whether the expression is given to a template among `files` that only goes through its items.
    pub fn only_iterate(&self, sources: &Sources<'a>, site: Site<'a>, files: &[FileId]) -> bool {
        let mut around = std::iter::successors(site.parent(), |it| it.parent()).take(3);
        let found = around.find(|it| RENDERING.contains(&it.called())).and_then(|call| {
            let (name, _) = variables(call).into_iter().find(|it| it.1.is(site.expr))?;
            let start = call.receiver().filter(|_| call.called().len() <= "render_async".len());
            let written = literal(sources, start.or_else(|| call.argument(0))?, MAX_STEPS)?;
            Some(self.names(sources, written, files)?.get(name) == Some(&true))
        });
        site.file.module.language == Language::Python && found == Some(true)
    }

    /// `written` is the template's path, or its text.
    fn names(&self, sources: &Sources, written: &Expr, files: &[FileId]) -> Option<Rc<Iterated>> {
        let ExprKind::Text(text) = &written.kind else { return None };
        let mut names = Iterated::default();
        if text.as_str().contains('{') {
            note(&self.reader.lower_string(text, None).ok()?, false, &mut names);
            return Some(names.into());
        }
        let is_named = |&&file: &&FileId| {
            std::path::Path::new(sources.project.files.path(file)).ends_with(text.as_str())
        };
        let &file = files.iter().find(is_named)?;
        Some(self.iterated.get(file, || {
            let document = self.reader.read(file);
            // A partial that could not be read may do anything with the value.
            let is_whole = document.problems.is_empty() && document.gaps.is_empty();
            let templates = document.templates.iter().filter(|_| is_whole);
            templates.for_each(|it| note(&it.body, false, &mut names));
            names.into()
        }))
    }
}

/// The variables of a rendering call: keywords, or the entries of a mapping that is written in it.
fn variables<'a>(call: Site<'a>) -> Vec<(&'a str, Site<'a>)> {
    let mut found = Vec::new();
    for argument in call.call().into_iter().flat_map(|it| it.1) {
        let value = call.with(&argument.value);
        let context = value.argument(0).filter(|_| value.called() == "Context").unwrap_or(value);
        match (argument.keyword.as_deref(), &context.expr.kind) {
            (None | Some("context"), ExprKind::Record(_, entries)) => found.extend(
                entries
                    .iter()
                    .filter_map(|it| Some((it.key.as_ref()?.as_text()?, call.with(&it.value)))),
            ),
            (Some(keyword), _) => found.push((keyword, value)),
            _ => {}
        }
    }
    found
}

/// The one literal from which a template is loaded or made.
fn literal<'a>(sources: &Sources<'a>, site: Site<'a>, steps: usize) -> Option<&'a Expr> {
    let next = match (&site.expr.kind, sources.variable(site)) {
        (ExprKind::Text(_), _) => return Some(site.expr),
        (_, Some((file, _, [only]))) => match only.origin {
            Origin::Value(value) => file.site(value),
            _ => return None,
        },
        _ if matches!(site.called(), "get_template" | "from_string" | "Template") => {
            site.argument(0)?
        }
        _ => return None,
    };
    literal(sources, next, steps.checked_sub(1)?)
}

/// Notes how each name in a template is used. `is_iterated` holds for `expr` itself.
fn note(expr: &Expr, is_iterated: bool, names: &mut Iterated) {
    let iterated: Option<&Expr> = match &expr.kind {
        ExprKind::Name(name) => return *names.entry(name.clone()).or_insert(true) &= is_iterated,
        ExprKind::Loop(it) => it.over.as_ref(),
        ExprKind::Field(of, filter) if TAKING_ANY_ITERABLE.contains(&filter.as_str()) => Some(of),
        ExprKind::Branch { condition: it, .. }
        | ExprKind::Not(it)
        | ExprKind::Binary(Operator::In, _, it) => Some(it),
        _ => None,
    };
    expr.for_each_child(&mut |child| {
        note(child, iterated.is_some_and(|it| std::ptr::eq(it, child)), names);
    });
}
