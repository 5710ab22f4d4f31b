//! The safe fixes: sorting an unordered collection itself, before anything is mixed with it or cut
//! from it.
//!
//! A finding only says where to look. [`trace`] walks back from there to each expression that is
//! sure to be such a collection, by its [`shape`], and the language's own module sorts it there.

mod declared;
mod go;
mod outline;
mod python;
mod rendered;
mod rust;
mod shape;
mod sources;
mod trace;
mod typescript;
mod usage;

use std::ptr;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use self::outline::{Origin, Site};
use self::shape::Shape;
use self::sources::{Callee, Sources};
use self::usage::Usage;
use super::edit::{Edit, Proposal};
use super::memo::Memo;
use crate::base::{FileId, Span};
use crate::form::{ExprKind, Function, Language};
use crate::model::{Disorder, DisorderCause};
use crate::project::Project;

const NOT_PROVED: &str = "no place is sure to hold the unordered collection and nothing else";
const NOT_COMPARABLE: &str = "its items may not be sortable";
const NO_SINGLE_WAY: &str = "there is no single right way to sort it here";
const NUMBERED: &str = "its items are numbered or paired, and other code may rely on that order";

/// The edits that sort one collection. Findings with one cause share them.
pub type Sort = Rc<[Edit]>;

/// What one finding asks for.
pub struct Order<'a> {
    pub disorder: &'a Disorder,
    /// Those that are reported along with it, such as a second set on its line.
    pub merged: Vec<&'a Disorder>,
    /// The files on its trail.
    pub files: Vec<FileId>,
}

/// What one use of a collection does with its order.
enum Use {
    Ignores,
    /// It goes to code that is not understood.
    Escapes,
    Reads {
        sort: Proposal,
        is_numbered: bool,
    },
}

/// For each order, its sorts or why there are none.
pub fn propose(project: &Project, orders: &[Order]) -> Vec<Result<Vec<Sort>, String>> {
    let shelf: Vec<_> = project.files.ids().map(|_| Default::default()).collect();
    let sorter = Sorter {
        sources: Sources::new(project, &shelf),
        templates: rendered::Templates::new(project),
        packages: Default::default(),
        families: Memo::default(),
    };
    let all = |order: &Order| {
        let mut sorts = sorter.sorts(order.disorder, &order.files)?;
        sorts.extend(order.merged.iter().flat_map(|it| sorter.sorts(it, &order.files)).flatten());
        Ok(sorts)
    };
    orders.iter().map(all).collect()
}

/// The sorts of all reads of one variable, by the function that they stand in and by their text.
type Family<'a> = FxHashMap<(*const Function, &'a str), Result<Sort, String>>;

struct Sorter<'a> {
    sources: Sources<'a>,
    templates: rendered::Templates<'a>,
    packages: go::Packages,
    /// By the address of the variable, or by the file and the field's name.
    families: Memo<(*const (), &'a str), Rc<Family<'a>>>,
}

impl<'a> Sorter<'a> {
    fn sorts(&self, disorder: &Disorder, files: &[FileId]) -> Result<Vec<Sort>, String> {
        use DisorderCause::{Completion, JsonKeys, Query, RemoteListing, Shuffle};
        let at = |span: Span| self.sources.outline(span.file)?.at(span);
        let read = at(disorder.read);
        match disorder.cause {
            Shuffle => return Err("the shuffle may be meant".to_owned()),
            Query | Completion | RemoteListing => {
                return Err("only you know which order is meant".to_owned());
            }
            JsonKeys => return Ok(vec![self.sort_keys(read.ok_or(NO_SINGLE_WAY)?)?.into()]),
            _ => {}
        }
        let is_unordered = |site| {
            matches!(self.sources.shape(site), Shape::Unordered(..)) || self.listing(site).is_some()
        };
        let born = at(disorder.born).filter(|&it| self.listing(it).is_some());
        let starts = match read {
            Some(read) => vec![read],
            None => self.templates.arguments(&self.sources, disorder.read, files),
        };
        let feeding = starts.iter().flat_map(|&it| trace::feeding(&self.sources, it, is_unordered));
        let sorts = born.into_iter().chain(feeding).filter_map(|site| self.sort(site, files));
        let sorts = sorts.collect::<Result<Vec<_>, _>>()?;
        if sorts.is_empty() { Err(NOT_PROVED.to_owned()) } else { Ok(sorts) }
    }

    fn sort_keys(&self, call: Site<'a>) -> Proposal {
        if call.argument(0).is_none_or(|it| self.sources.shape(it) != Shape::Outside) {
            return Err(NOT_PROVED.to_owned());
        }
        let edit = match call.file.module.language {
            Language::Python => python::sort_keys(call),
            Language::TypeScript => typescript::sort_keys(call),
            _ => None,
        };
        Ok(vec![edit.ok_or(NO_SINGLE_WAY)?])
    }

    /// The sort of a call that lists a folder into a new list, which is best sorted as it is made.
    fn listing(&self, site: Site<'a>) -> Option<Proposal> {
        match site.file.module.language {
            Language::Python => python::sort_listing(site),
            Language::TypeScript => typescript::sort_listing(site),
            _ => None,
        }
    }

    /// Absent if the order is not read here.
    fn sort(&self, site: Site<'a>, files: &[FileId]) -> Option<Result<Sort, String>> {
        if let Some(sort) = self.listing(site) {
            let is_sorted = site.passed_to().is_some_and(|it| it.built_in() == "sorted");
            let is_repeated = || {
                site.file
                    .calls(site.called())
                    .any(|it| !it.is(site.expr) && it.text() == site.text())
            };
            let is_paired = matches!(self.sources.usage(site), Usage::Numbers) && is_repeated();
            return (!is_sorted)
                .then(|| if is_paired { Err(NUMBERED.to_owned()) } else { sort.map(Sort::from) });
        }
        match self.use_of(site) {
            Use::Escapes if self.templates.only_iterate(&self.sources, site, files) => {
                Some(python::sort(&self.sources, site).map(Sort::from))
            }
            Use::Ignores | Use::Escapes => None,
            Use::Reads { sort, is_numbered } => {
                let family = self.family(site).and_then(|it| it.get(&member(site)).cloned());
                let alone =
                    || if is_numbered { Err(NUMBERED.to_owned()) } else { sort.map(Sort::from) };
                Some(family.unwrap_or_else(alone))
            }
        }
    }

    fn use_of(&self, site: Site<'a>) -> Use {
        let Shape::Unordered(kind, items) = self.sources.shape(site) else { return Use::Ignores };
        let found = match site.file.module.language {
            Language::Python => return python::use_of(&self.sources, site),
            Language::Go => go::use_of(&self.sources, &self.packages, site),
            Language::Rust => rust::use_of(site, kind),
            _ => Use::Escapes,
        };
        match found {
            Use::Reads { is_numbered, .. } if !items.is_comparable() => {
                Use::Reads { sort: Err(NOT_COMPARABLE.to_owned()), is_numbered }
            }
            found => found,
        }
    }

    /// Two passes over one set give one order, on which `zip(names, sizes)` may rely. So a function's
    /// reads of a variable are sorted together. Go gives a new order each time.
    fn family(&self, site: Site<'a>) -> Option<Rc<Family<'a>>> {
        let file = Some(site.file).filter(|it| it.module.language != Language::Go)?;
        Some(match (site.variable(), &site.expr.kind) {
            (Some(variable), _) => self.families.get((ptr::from_ref(variable).cast(), ""), || {
                let is_lent = variable.bindings.iter().any(|it| match it.origin {
                    Origin::Parameter(function, position) => {
                        let given = self.sources.arguments(Callee { file, function }, position);
                        given.iter().any(|it| it.expr.path().is_some())
                    }
                    Origin::Value(value) => value.path().is_some(),
                    _ => true,
                });
                self.sort_together(variable.uses.iter().map(|it| file.site(it)), is_lent)
            }),
            (None, ExprKind::Field(_, name)) => {
                let key = (ptr::from_ref(file).cast(), name.as_str());
                self.families.get(key, || self.sort_together(file.fields(name), true))
            }
            _ => return None,
        })
    }

    /// `is_lent` says that code elsewhere has the same collection.
    fn sort_together(
        &self,
        uses: impl Iterator<Item = Site<'a>>,
        mut is_lent: bool,
    ) -> Rc<Family<'a>> {
        let (mut sorts, mut is_any_numbered) = (FxHashMap::<_, Vec<_>>::default(), false);
        for site in uses {
            match self.use_of(site) {
                Use::Ignores => {}
                Use::Escapes => is_lent = true,
                Use::Reads { sort, is_numbered } => {
                    is_any_numbered |= is_numbered;
                    sorts.entry(member(site)).or_default().push(sort);
                }
            }
        }
        let is_refused = is_any_numbered && (is_lent || sorts.len() > 1);
        let together = |sorts: Vec<Proposal>| match is_refused {
            true => Err(NUMBERED.to_owned()),
            false => Ok(sorts.into_iter().collect::<Result<Vec<_>, _>>()?.concat().into()),
        };
        Rc::new(sorts.into_iter().map(|(member, sorts)| (member, together(sorts))).collect())
    }
}

/// The outermost function around a use, and how the use is written.
fn member<'a>(site: Site<'a>) -> (*const Function, &'a str) {
    let function = site.functions().filter(|it| it.parent.is_some()).last();
    (function.map_or(ptr::null(), ptr::from_ref), site.text())
}

/// Adds arguments to the end of a call, before any trailing comma or comment.
fn add_arguments(call: Site, added: &str) -> Option<Edit> {
    let last = call.call()?.1.last()?.value.span;
    let rest =
        call.file.source.get(last.end as usize..call.expr.span.end as usize)?.strip_suffix(')')?;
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
    Some(Edit::insert(last.file, at, format!(", {added}")))
}
