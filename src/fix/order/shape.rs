//! What an expression is sure to be, from literals, declared types and what is stored in it.
//!
//! Analysis finds what a value *may* be, and a fix needs what it *must* be. So whatever is not
//! understood here is [`Shape::Unknown`], and a variable is all of its bindings at once:
//!
//! ```python
//! tags = {"a", "b"}                  # a set of text
//! tags.add(None)                     # now a set of mixed items, which `sorted` refuses
//! docs = ranked if ranked else tags  # unknown, since `ranked` may have an order that matters
//! ```

use std::ptr;
use std::rc::Rc;

use super::outline::{Binding, Origin, Outline, Site, updates_a_set};
use super::sources::{Callee, Class, Sources, argument, path_of};
use super::usage::Usage;
use crate::form::{ExprKind, Language, Operator};

/// Definitions that depend on one another more deeply than this are not followed.
const MAX_DEPTH: usize = 48;
const GIVES_TEXT: &[&str] = &[
    "lower",
    "upper",
    "casefold",
    "strip",
    "lstrip",
    "rstrip",
    "removeprefix",
    "removesuffix",
    "read_text",
    "as_posix",
    "to_string",
    "to_lowercase",
    "to_uppercase",
];
const GIVES_A_PATH: &[&str] = &["resolve", "absolute", "expanduser", "joinpath", "with_name"];

#[derive(Clone, Default, PartialEq)]
pub enum Shape<'a> {
    /// No value at all, as the items of `[]` are.
    Empty,
    Null,
    Text,
    Number,
    Path,
    Object(Class<'a>),
    /// Parsed JSON from another process, to which nothing was added.
    Outside,
    /// With its items, or a map's keys.
    Unordered(Collection, Rc<Self>),
    Ordered(Rc<Self>),
    /// It is known to be several of these.
    Mixed,
    #[default]
    Unknown,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Collection {
    Set,
    Map,
    /// A folder's entries as an iterator.
    Listing,
}

impl<'a> Shape<'a> {
    pub fn is_comparable(&self) -> bool {
        matches!(self, Self::Text | Self::Number | Self::Path)
    }

    pub fn items(&self) -> Self {
        match self {
            Self::Unordered(_, items) | Self::Ordered(items) => (**items).clone(),
            _ => Self::Unknown,
        }
    }

    fn with_items(&self, change: impl FnOnce(Self) -> Self) -> Self {
        match self {
            Self::Unordered(kind, _) => Self::Unordered(*kind, change(self.items()).into()),
            Self::Ordered(_) => Self::Ordered(change(self.items()).into()),
            _ => self.clone(),
        }
    }

    /// `None` and `[]`, which stand in for a collection in `tags or []`.
    fn is_absent(&self) -> bool {
        *self == Self::Null || matches!(self, Self::Ordered(items) if **items == Self::Empty)
    }

    fn is_like(&self, other: &Self) -> bool {
        self.with_items(|_| Self::Empty) == other.with_items(|_| Self::Empty)
    }

    /// What is sure of a value that may be either.
    fn or(self, other: Self) -> Self {
        match (self, other) {
            (Self::Empty, it) | (it, Self::Empty) => it,
            (ours, theirs) if ours.is_like(&theirs) => ours.with_items(|it| it.or(theirs.items())),
            (it @ Self::Unordered(..), other) | (other, it @ Self::Unordered(..))
                if other.is_absent() =>
            {
                it
            }
            (Self::Mixed, _) | (_, Self::Mixed) => Self::Mixed,
            (Self::Unknown, _) | (_, Self::Unknown) => Self::Unknown,
            _ => Self::Mixed,
        }
    }

    /// Python does not enforce a declared type, so it holds only while nothing is seen to break it.
    fn unless_broken_by(self, seen: Self) -> Self {
        match seen {
            Self::Unknown => self,
            _ if self.is_like(&seen) => self.with_items(|it| it.unless_broken_by(seen.items())),
            _ => self.or(seen),
        }
    }
}

/// The shape of a variable or field that is given these values.
fn holding<'a>(declared: Option<Shape<'a>>, seen: impl Iterator<Item = Shape<'a>>) -> Shape<'a> {
    match declared {
        Some(declared) => seen.fold(declared, Shape::unless_broken_by),
        None => seen.reduce(Shape::or).unwrap_or_default(),
    }
}

impl<'a> Sources<'a> {
    pub fn shape(&self, site: Site<'a>) -> Shape<'a> {
        self.once(site.expr, "", || self.work_out(site).unwrap_or_default())
    }

    pub fn once<T>(
        &self,
        of: &T,
        name: &'a str,
        work_out: impl FnOnce() -> Shape<'a>,
    ) -> Shape<'a> {
        if self.depth.get() > MAX_DEPTH {
            return Shape::Unknown;
        }
        self.depth.update(|depth| depth + 1);
        let shape = self.shapes.get((ptr::from_ref(of).cast(), name), work_out);
        self.depth.update(|depth| depth - 1);
        shape
    }

    fn work_out(&self, site: Site<'a>) -> Option<Shape<'a>> {
        let of = |expr| self.shape(site.with(expr));
        Some(match &site.expr.kind {
            ExprKind::Nothing => Shape::Null,
            ExprKind::Text(_) | ExprKind::Concat(_) => Shape::Text,
            ExprKind::Number(_) if !site.file.is_typed() => Shape::Number,
            ExprKind::Name(name) => self.named(site).or_else(|| self.own_object(site, name))?,
            ExprKind::Field(owner, name) => match (of(owner), name.as_str()) {
                (Shape::Object(class), _) => self.field(class, name),
                (Shape::Outside, _) => Shape::Outside,
                (Shape::Path, "name" | "stem" | "suffix") => Shape::Text,
                (Shape::Path, "parent") => Shape::Path,
                _ => self.named(site).or_else(|| self.class_constant(site.with(owner), name))?,
            },
            ExprKind::Index(owner, _) if of(owner) == Shape::Outside => Shape::Outside,
            ExprKind::Index(owner, _) if site.with(owner).text().ends_with(".parents") => {
                let ExprKind::Field(path, _) = &owner.kind else { return None };
                Some(of(path)).filter(|it| *it == Shape::Path)?
            }
            ExprKind::Call(..) => self.result(site)?,
            ExprKind::Record(Some(made), _) if site.file.is_typed() => {
                self.declared(site.file, made)
            }
            _ if site.file.module.language != Language::Python => return None,
            ExprKind::List(items) => {
                let item = |item: &'a crate::form::Expr| match &item.kind {
                    ExprKind::Spread(all) => of(all).items(),
                    _ => of(item),
                };
                Shape::Ordered(items.iter().map(item).fold(Shape::Empty, Shape::or).into())
            }
            ExprKind::Loop(it) => Shape::Ordered(self.produced(site.with(&it.body)).into()),
            ExprKind::Branch { then, otherwise, .. } => of(then).or(of(otherwise)),
            ExprKind::Binary(operator, left, right) => match (operator, of(left)) {
                (Operator::Or, left) => left.or(of(right)),
                (Operator::Divide, Shape::Path) => Shape::Path,
                (Operator::Add, Shape::Text) => Shape::Text,
                (Operator::Subtract, set @ Shape::Unordered(Collection::Set, _)) => set,
                (
                    Operator::Union | Operator::Arithmetic,
                    set @ Shape::Unordered(Collection::Set, _),
                ) => set.with_items(|items| items.or(of(right).items())),
                _ => return None,
            },
            _ => return None,
        })
    }

    /// The items that the body of a comprehension makes.
    fn produced(&self, body: Site<'a>) -> Shape<'a> {
        match &body.expr.kind {
            ExprKind::Branch { then, .. } => self.produced(body.with(then)),
            _ => self.shape(body).items(),
        }
    }

    fn own_object(&self, site: Site<'a>, name: &str) -> Option<Shape<'a>> {
        let method = site.functions().find(|it| it.receiver.as_deref() == Some(name))?;
        self.class(site.file, ("", method.owner.as_ref()?)).map(Shape::Object)
    }

    fn named(&self, site: Site<'a>) -> Option<Shape<'a>> {
        let (file, variable, bindings) = self.variable(site)?;
        let each = bindings.iter().map(|it| self.once(it, "binding", || self.bound(file, it)));
        let shape = holding(None, each);
        let uses = || variable.uses.iter().map(|it| file.site(it));
        if shape == Shape::Outside {
            let is_kept = || if uses().any(is_changed) { Shape::Unknown } else { Shape::Outside };
            return Some(self.once(variable, "outside", is_kept));
        }
        let is_declared = bindings.iter().all(|it| it.declared.is_some());
        Some(shape.with_items(|items| {
            let added = || self.once(variable, "added", || self.added(uses()));
            match file.module.language {
                Language::Python if is_declared => items.unless_broken_by(added()),
                Language::Python => items.or(added()),
                // All keys have one type, which `HashMap::new()` leaves to the first insertion.
                Language::Rust if items == Shape::Empty => self.once(variable, "inserted", || {
                    let calls = uses().filter_map(Site::method_call);
                    let mut keys = calls.filter(|it| matches!(it.called(), "insert" | "entry"));
                    let key = keys.next().and_then(|it| it.argument(0));
                    key.map(|it| self.shape(it)).unwrap_or_default()
                }),
                _ => items,
            }
        }))
    }

    fn bound(&self, file: &'a Outline<'a>, binding: &'a Binding<'a>) -> Shape<'a> {
        let declared = binding.declared.map(|it| self.declared(file, it));
        match (binding.origin, declared) {
            (_, Some(declared)) if file.is_typed() => declared,
            (Origin::Value(value), declared) => {
                let is_typescript = file.module.language == Language::TypeScript;
                let seen = self.shape(file.site(value));
                holding(declared.filter(|_| !is_typescript), [seen].into_iter())
            }
            (Origin::Item(over), _) if file.module.language == Language::Python => {
                self.shape(file.site(over)).items()
            }
            (Origin::Parameter(function, position), Some(declared))
                if function.parameters[position].kind == crate::form::ParameterKind::Single =>
            {
                let given = self.arguments(Callee { file, function }, position);
                holding(Some(declared), given.into_iter().map(|it| self.shape(it)))
            }
            _ => Shape::Unknown,
        }
    }

    /// The items that these uses of a Python collection may put in it.
    fn added(&self, uses: impl Iterator<Item = Site<'a>>) -> Shape<'a> {
        let added = uses.map(|it| match self.usage(it) {
            Usage::Adds(item) => self.shape(item),
            Usage::AddsAll(items) => self.shape(items).items(),
            Usage::Escapes => Shape::Unknown,
            _ => Shape::Empty,
        });
        // One that is known to be wrong must not be lost among those that are unknown.
        let (unknown, known): (Vec<_>, Vec<_>) = added.partition(|it| *it == Shape::Unknown);
        match known.into_iter().fold(Shape::Empty, Shape::or) {
            known if unknown.is_empty() => known,
            known if known == Shape::Empty || known.is_comparable() => Shape::Unknown,
            _ => Shape::Mixed,
        }
    }

    /// `Config.TAGS`. A class with a parent may be an enum, whose constants are not what they say.
    fn class_constant(&self, owner: Site<'a>, name: &'a str) -> Option<Shape<'a>> {
        let class = self.class(owner.file, path_of(owner)?)?;
        let bases = &class.definition.bases;
        match bases.iter().any(|it| it.name.ends_with("Enum")) {
            true => Some(Shape::Object(class)),
            false => bases.is_empty().then(|| self.field(class, name)),
        }
    }

    fn field(&self, class: Class<'a>, name: &'a str) -> Shape<'a> {
        let Class { file, definition } = class;
        let written = definition.fields.iter().enumerate().find(|(_, it)| it.name == name);
        let declared = written.and_then(|(_, it)| it.declared.as_ref());
        let declared = declared.map(|it| self.declared(file, it));
        if file.module.language != Language::Python {
            return declared.filter(|_| file.is_typed()).unwrap_or_default();
        }
        self.once(definition, name, || {
            let files = self.mentioning(Language::Python, name);
            let may_be_ours = |site: &Site<'a>| match &site.expr.kind {
                ExprKind::Field(of, _) => match self.shape(site.with(of)) {
                    Shape::Object(it) => self.descends(it, class),
                    _ => true,
                },
                _ => false,
            };
            let uses: Vec<_> =
                files.iter().flat_map(|it| it.fields(name)).filter(may_be_ours).collect();
            let is_store = |it: &&Site| it.parent().is_some_and(|it| !updates_a_set(it.expr));
            let stores = || uses.iter().filter(is_store).filter_map(|it| it.assigned());
            let annotated = || stores().find_map(|(at, it)| Some(self.declared(at.file, it?)));
            let declared = declared.or_else(annotated);
            let is_declared = declared.is_some();
            let heirs =
                self.heirs(class, name).into_iter().flat_map(|Class { file, definition }| {
                    definition
                        .fields
                        .iter()
                        .filter(|it| it.name == name)
                        .flat_map(|it| &it.default)
                        .map(|it| file.site(it))
                });
            let default = written.and_then(|(_, it)| Some(file.site(it.default.as_ref()?)));
            let made = self.calls(Language::Python, &definition.name, None).into_iter();
            let made =
                made.filter(|&it| !matches!(self.shape(it), Shape::Object(it) if it != class));
            let given = made.filter_map(|call| argument(call, written?.0, name));
            let values = stores()
                .map(|it| it.0)
                .chain(default)
                .chain(heirs)
                .chain(given.filter(|_| is_declared));
            holding(declared, values.map(|it| self.shape(it))).with_items(|items| {
                let added = self.added(uses.iter().copied());
                if is_declared { items.unless_broken_by(added) } else { items.or(added) }
            })
        })
    }

    fn result(&self, call: Site<'a>) -> Option<Shape<'a>> {
        if let Some(Callee { file, function }) = self.callee(call) {
            return Some(self.once(function, "result", || {
                let declared = function.returns.as_ref().map(|it| self.declared(file, it));
                let results = file.results(function).filter(|_| !file.is_typed());
                let seen = results.map(|result| match &result.expr.kind {
                    ExprKind::Return(value) => self.shape(result.with(value)),
                    _ => Shape::Mixed,
                });
                // One that may run off its end also gives `None`.
                let returns = |it: &crate::form::Expr| matches!(it.kind, ExprKind::Return(_));
                let ends = declared.is_some() || function.body.last().is_some_and(returns);
                let shape = holding(declared, seen.chain((!ends).then_some(Shape::Null)));
                if function.is_async { Shape::Unknown } else { shape }
            }));
        }
        let receiver = call.receiver().map(|it| self.shape(it)).unwrap_or_default();
        match (call.called(), call.file.module.language) {
            ("json" | "hgetall", _) if !matches!(receiver, Shape::Object(_)) => {
                Some(Shape::Outside)
            }
            (name, _) if GIVES_TEXT.contains(&name) && call.receiver().is_some() => {
                Some(Shape::Text)
            }
            (_, Language::Python) => self.python_result(call, receiver),
            ("clone" | "to_owned", Language::Rust) => Some(receiver),
            (name, Language::Rust) => match (call.receiver()?.expr.last_name()?.as_str(), name) {
                ("String", "from") => Some(Shape::Text),
                (made, "new" | "default" | "with_capacity") => Some(Shape::Unordered(
                    super::declared::hashed(call.file, made)?,
                    Shape::Empty.into(),
                )),
                _ => None,
            },
            _ => None,
        }
    }

    fn python_result(&self, call: Site<'a>, receiver: Shape<'a>) -> Option<Shape<'a>> {
        let (callee, arguments) = call.call()?;
        let items = || {
            let each = arguments.iter().filter(|it| it.keyword.is_none());
            each.map(|it| self.shape(call.with(&it.value)).items()).fold(Shape::Empty, Shape::or)
        };
        let listing = |items: Shape<'a>| Shape::Unordered(Collection::Listing, items.into());
        Some(match (callee.imported().as_deref(), call.built_in(), call.called(), &receiver) {
            (Some("pathlib.Path" | "pathlib.Path.cwd" | "pathlib.Path.home"), ..) => Shape::Path,
            (Some("os.listdir" | "glob.glob"), ..) => Shape::Ordered(Shape::Text.into()),
            (Some("glob.iglob"), ..) => listing(Shape::Text),
            (Some("os.scandir" | "os.walk"), ..) => listing(Shape::Mixed),
            (_, "str", ..) => Shape::Text,
            (_, "int" | "len", ..) => Shape::Number,
            (_, "set" | "frozenset", ..) => Shape::Unordered(Collection::Set, items().into()),
            (_, "list" | "tuple" | "sorted", ..) => Shape::Ordered(items().into()),
            (.., "iterdir" | "glob" | "rglob", Shape::Path) => listing(Shape::Path),
            (.., name, Shape::Path) if GIVES_A_PATH.contains(&name) => Shape::Path,
            (.., "split" | "splitlines", Shape::Text) => Shape::Ordered(Shape::Text.into()),
            (.., "join" | "format" | "replace", Shape::Text) => Shape::Text,
            (.., "copy" | "difference", Shape::Unordered(Collection::Set, _)) => receiver,
            (.., "union" | "intersection", Shape::Unordered(Collection::Set, _)) => {
                receiver.with_items(|own| own.or(items()))
            }
            _ => Shape::Object(self.class(call.file, path_of(callee)?)?),
        })
    }
}

/// Whether this use of a mapping stores something in it, or calls a method that may.
fn is_changed(site: Site) -> bool {
    let inner = |it: &Site| matches!(it.expr.kind, ExprKind::Field(..) | ExprKind::Index(..));
    let mut path = std::iter::successors(Some(site), |it| it.parent().filter(inner));
    let changes = |call: Site| !matches!(call.called(), "get" | "items" | "keys" | "values");
    path.clone().skip(1).any(|it| it.assigned().is_some())
        || path.any(|it| it.method_call().is_some_and(changes))
        || site.parent().is_some_and(|it| updates_a_set(it.expr))
        || site.passed_to().is_some_and(|call| call.called() == "assign")
}
