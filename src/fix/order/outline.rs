//! An index of one source file: where each expression stands, and where each name is set and used.

use std::ptr;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::base::Span;
use crate::fix::edit::Edit;
use crate::form::{Argument, Expr, ExprKind, Function, Language, Module, Operator, Type};

pub struct Outline<'a> {
    pub module: &'a Module,
    pub source: &'a str,
    places: FxHashMap<*const Expr, Place<'a>>,
    by_span: FxHashMap<Span, &'a Expr>,
    /// By the index of the function that declares them.
    variables: FxHashMap<(usize, &'a str), Variable<'a>>,
    declared: FxHashSet<&'a str>,
    /// Every `x.name`, whatever `x` is.
    fields: FxHashMap<&'a str, Vec<&'a Expr>>,
    /// By the last name of what they call.
    calls: FxHashMap<&'a str, Vec<&'a Expr>>,
    methods: FxHashMap<&'a str, Vec<&'a Function>>,
    results: FxHashMap<*const Function, Vec<&'a Expr>>,
}

#[derive(Clone, Copy)]
struct Place<'a> {
    parent: Option<&'a Expr>,
    function: usize,
}

#[derive(Default)]
pub struct Variable<'a> {
    /// In the order of the text.
    pub bindings: Vec<Binding<'a>>,
    /// Every mention, as the target of an assignment too.
    pub uses: Vec<&'a Expr>,
    function: usize,
    /// Another function assigns to it, so the order of the text says nothing.
    is_shared: bool,
}

pub struct Binding<'a> {
    pub origin: Origin<'a>,
    pub declared: Option<&'a Type>,
    /// The code that only runs after it.
    reach: Span,
}

#[derive(Clone, Copy)]
pub enum Origin<'a> {
    Parameter(&'a Function, usize),
    Value(&'a Expr),
    /// Each item of this collection.
    Item(&'a Expr),
    /// Some part of this value, as in `a, b = pair`.
    Part(&'a Expr),
}

/// An expression in its file.
#[derive(Clone, Copy)]
pub struct Site<'a> {
    pub file: &'a Outline<'a>,
    pub expr: &'a Expr,
}

/// A binding that waits until the variables of all functions are known.
type Assignment<'a> = (usize, &'a str, Binding<'a>);

impl<'a> Outline<'a> {
    pub fn new(module: &'a Module, source: &'a str) -> Self {
        let mut outline = Self {
            module,
            source,
            places: Default::default(),
            by_span: Default::default(),
            variables: Default::default(),
            declared: module.types.iter().map(|it| it.name.as_str()).collect(),
            fields: Default::default(),
            calls: Default::default(),
            methods: Default::default(),
            results: Default::default(),
        };
        let (mut names, mut assignments) = (Vec::new(), Vec::new());
        for (index, function) in module.functions.iter().enumerate() {
            if function.owner.is_some() {
                outline.methods.entry(&function.name).or_default().push(function);
            }
            for (position, parameter) in function.parameters.iter().enumerate() {
                let (origin, declared) =
                    (Origin::Parameter(function, position), parameter.declared.as_ref());
                let binding = Binding { origin, declared, reach: function.span };
                outline.declare(index, &parameter.name, binding);
            }
            let defaults = function.parameters.iter().flat_map(|it| &it.default);
            let fields = module.types.iter().take_while(|_| index == 0).flat_map(|it| &it.fields);
            for root in
                function.body.iter().chain(defaults).chain(fields.flat_map(|it| &it.default))
            {
                let place = Place { parent: None, function: index };
                outline.add(root, place, function.span.end, &mut names, &mut assignments);
            }
        }
        for (function, name, binding) in assignments {
            let owner = outline.owner(function, name).unwrap_or(0);
            outline.declare(owner, name, binding).is_shared |= owner != function;
        }
        for (name, expr) in names {
            if let Some(owner) = outline.owner(outline.places[&ptr::from_ref(expr)].function, name)
            {
                outline.variables.entry((owner, name)).or_default().uses.push(expr);
            }
        }
        for variable in outline.variables.values_mut() {
            variable.bindings.sort_by_key(|binding| binding.reach.start);
        }
        outline
    }

    /// `end` is where the block that holds the expression ends.
    fn add(
        &mut self,
        expr: &'a Expr,
        place: Place<'a>,
        mut end: u32,
        names: &mut Vec<(&'a str, &'a Expr)>,
        assignments: &mut Vec<Assignment<'a>>,
    ) {
        self.places.insert(expr, place);
        if !matches!(expr.kind, ExprKind::Return(_) | ExprKind::Block(_)) {
            self.by_span.entry(expr.span).or_insert(expr);
        }
        match &expr.kind {
            ExprKind::Name(name) => names.push((name, expr)),
            ExprKind::Field(_, name) => self.fields.entry(name).or_default().push(expr),
            ExprKind::Call(callee, _) => {
                let name = callee.last_name().map_or("", |name| name);
                self.calls.entry(name).or_default().push(expr);
            }
            ExprKind::Return(_) | ExprKind::Yield(_) => {
                self.results.entry(&self.module.functions[place.function]).or_default().push(expr);
            }
            ExprKind::Block(statements) => {
                end = statements.iter().map(|it| it.span.end).max().unwrap_or(end);
            }
            ExprKind::Assign { target, value, declared, is_local }
                if !updates_a_set(expr) && (*is_local || !self.is_typed()) =>
            {
                let is_sure = place.parent.is_none_or(|it| matches!(it.kind, ExprKind::Block(_)));
                let (start, end) = (expr.span.end, if is_sure { end } else { expr.span.end });
                for (name, is_whole) in bound_names(target) {
                    let binding = Binding {
                        origin: if is_whole { Origin::Value(value) } else { Origin::Part(value) },
                        declared: declared.as_deref().filter(|_| is_whole),
                        reach: Span { start, end, ..expr.span },
                    };
                    if *is_local {
                        self.declare(place.function, name, binding);
                    } else {
                        assignments.push((place.function, name, binding));
                    }
                }
            }
            ExprKind::Loop(it) => {
                let items = it.item.iter().flat_map(bound_names);
                let keys = it.key.iter().flat_map(bound_names).map(|(name, _)| (name, false));
                for (name, is_item) in items.chain(keys) {
                    let over = it.over.as_ref().unwrap_or(expr);
                    let origin = if is_item { Origin::Item(over) } else { Origin::Part(over) };
                    let binding = Binding { origin, declared: None, reach: expr.span };
                    self.declare(place.function, name, binding);
                }
            }
            _ => {}
        }
        let place = Place { parent: Some(expr), ..place };
        expr.for_each_child(&mut |child| self.add(child, place, end, names, assignments));
    }

    fn declare(&mut self, function: usize, name: &'a str, it: Binding<'a>) -> &mut Variable<'a> {
        self.declared.insert(name);
        let variable = self.variables.entry((function, name)).or_default();
        variable.function = function;
        variable.bindings.push(it);
        variable
    }

    fn owner(&self, function: usize, name: &'a str) -> Option<usize> {
        self.outwards(function).find(|&it| self.variables.contains_key(&(it, name)))
    }

    fn outwards(&self, function: usize) -> impl Iterator<Item = usize> {
        let parent = |&it: &usize| Some(self.module.functions[it].parent?.0 as usize);
        std::iter::successors(Some(function), parent)
    }

    /// Whether a variable keeps the type with which it is declared.
    pub fn is_typed(&self) -> bool {
        matches!(self.module.language, Language::Go | Language::Rust)
    }

    /// Whether any scope has a variable, function or type of this name.
    pub fn declares(&self, name: &str) -> bool {
        self.declared.contains(name)
    }

    /// Whether the name still means what the language says it does.
    pub fn is_built_in(&self, name: &str) -> bool {
        !self.declares(name) && !self.module.imports.iter().any(|it| it.local == name)
    }

    pub fn global(&'a self, name: &'a str) -> Option<&'a Variable<'a>> {
        self.variables.get(&(0, name))
    }

    pub fn site(&'a self, expr: &'a Expr) -> Site<'a> {
        Site { file: self, expr }
    }

    /// The outermost expression here, without the brackets and `await` that leave no trace.
    pub fn at(&'a self, span: Span) -> Option<Site<'a>> {
        let text = self.source.get(span.range())?;
        let inner = text.strip_prefix('(').and_then(|it| it.strip_suffix(')'));
        let end = span.end - u32::from(inner.is_some());
        let start = end - inner.unwrap_or(text).trim_start_matches("await ").len() as u32;
        let found = [span, Span { start, end, ..span }].map(|it| self.by_span.get(&it));
        Some(self.site(found.into_iter().flatten().next()?))
    }

    pub fn fields(&'a self, name: &str) -> impl Iterator<Item = Site<'a>> + use<'a> {
        self.fields.get(name).into_iter().flatten().map(|it| self.site(it))
    }

    pub fn calls(&'a self, name: &str) -> impl Iterator<Item = Site<'a>> + use<'a> {
        self.calls.get(name).into_iter().flatten().map(|it| self.site(it))
    }

    pub fn methods(&self, name: &str) -> &[&'a Function] {
        self.methods.get(name).map_or(&[], Vec::as_slice)
    }

    /// The variable of a function's parameter.
    pub fn parameter(&'a self, function: &Function, name: &'a str) -> Option<&'a Variable<'a>> {
        self.variables.get(&(self.module.functions.element_offset(function)?, name))
    }

    /// The function's `return`s and `yield`s.
    pub fn results(&'a self, function: &Function) -> impl Iterator<Item = Site<'a>> + use<'a> {
        self.results.get(&ptr::from_ref(function)).into_iter().flatten().map(|it| self.site(it))
    }
}

impl<'a> Site<'a> {
    pub fn with(self, expr: &'a Expr) -> Self {
        Self { expr, ..self }
    }

    pub fn is(self, expr: &Expr) -> bool {
        ptr::eq(self.expr, expr)
    }

    fn place(self) -> Place<'a> {
        self.file.places[&ptr::from_ref(self.expr)]
    }

    pub fn parent(self) -> Option<Self> {
        Some(self.with(self.place().parent?))
    }

    /// The functions around it, innermost first.
    pub fn functions(self) -> impl Iterator<Item = &'a Function> {
        self.file.outwards(self.place().function).map(|it| &self.file.module.functions[it])
    }

    pub fn text(self) -> &'a str {
        &self.file.source[self.expr.span.range()]
    }

    pub fn before(self) -> &'a str {
        self.file.source[..self.expr.span.start as usize].trim_end()
    }

    pub fn after(self) -> &'a str {
        self.file.source[self.expr.span.end as usize..].trim_start()
    }

    pub fn wrapped(self, opening: &str, closing: &str) -> Edit {
        Edit { span: self.expr.span, text: format!("{opening}{}{closing}", self.text()) }
    }

    /// The callee and the arguments, if it is a call.
    pub fn call(self) -> Option<(Self, &'a [Argument])> {
        match &self.expr.kind {
            ExprKind::Call(callee, arguments) => Some((self.with(callee), arguments)),
            _ => None,
        }
    }

    /// The last name of what it calls, or nothing.
    pub fn called(self) -> &'a str {
        self.call().and_then(|(callee, _)| callee.expr.last_name()).map_or("", |name| name)
    }

    /// The `x` of `x.f()`.
    pub fn receiver(self) -> Option<Self> {
        match &self.call()?.0.expr.kind {
            ExprKind::Field(of, _) => Some(self.with(of)),
            _ => None,
        }
    }

    pub fn argument(self, position: usize) -> Option<Self> {
        Some(self.with(&self.call()?.1.get(position)?.value))
    }

    /// The call of which it is the receiver.
    pub fn method_call(self) -> Option<Self> {
        self.parent()?.parent().filter(|call| call.receiver().is_some_and(|it| it.is(self.expr)))
    }

    /// The call of which it is an argument.
    pub fn passed_to(self) -> Option<Self> {
        self.parent().filter(|it| it.call().is_some_and(|(callee, _)| !callee.is(self.expr)))
    }

    /// The value and the declared type, if it is the target of an assignment.
    pub fn assigned(self) -> Option<(Self, Option<&'a Type>)> {
        match &self.parent()?.expr.kind {
            ExprKind::Assign { target, value, declared, .. } if self.is(target) => {
                Some((self.with(value), declared.as_deref()))
            }
            _ => None,
        }
    }

    pub fn variable(self) -> Option<&'a Variable<'a>> {
        let ExprKind::Name(name) = &self.expr.kind else { return None };
        self.file.variables.get(&(self.file.owner(self.place().function, name)?, name.as_str()))
    }

    /// The bindings that may give a name its value here.
    pub fn bindings(self) -> &'a [Binding<'a>] {
        let Some(Variable { bindings, function, is_shared, .. }) = self.variable() else {
            return &[];
        };
        let span = self.expr.span;
        let earlier = bindings.partition_point(|it| it.reach.start <= span.start);
        let reaches = |binding: &Binding| match binding.origin {
            Origin::Item(over) | Origin::Part(over) if over.span.contains(span) => false,
            _ => binding.reach.contains(span),
        };
        let is_in_loop = || {
            let mut around = std::iter::successors(self.parent(), |it| it.parent());
            around.any(|it| matches!(it.expr.kind, ExprKind::Loop(_)))
        };
        match bindings[..earlier].iter().rposition(reaches) {
            Some(last) if self.file.is_typed() => &bindings[last..=last],
            Some(last) if *function == self.place().function && !is_shared => {
                &bindings[last..if is_in_loop() { bindings.len() } else { earlier }]
            }
            // The name may belong to a block, with another variable of that name outside it.
            None if *function != 0 && self.file.module.language != Language::Python => &[],
            _ => bindings,
        }
    }

    /// The full name of what an import brings, such as `os.listdir` or `fs.promises.readdir`.
    pub fn imported(self) -> Option<String> {
        match &self.expr.kind {
            ExprKind::Field(of, name) => Some(format!("{}.{name}", self.with(of).imported()?)),
            ExprKind::Name(name) if self.variable().is_none() => {
                let imports = self.file.module.imports.iter().filter(|it| it.local == *name);
                let mut names = imports.map(|import| {
                    let module = import.module.trim_start_matches("node:").replace('/', ".");
                    match import.member.as_deref().filter(|&member| member != "default") {
                        Some(member) => format!("{module}.{member}"),
                        None => module,
                    }
                });
                let first = names.next()?;
                names.all(|other| other == first).then_some(first)
            }
            _ => None,
        }
    }
}

/// `tags |= more`, which leaves a set a set.
pub fn updates_a_set(assignment: &Expr) -> bool {
    use Operator::{Arithmetic, Subtract, Union};
    matches!(&assignment.kind, ExprKind::Assign { value, .. }
        if value.span == assignment.span
            && matches!(value.kind, ExprKind::Binary(Union | Subtract | Arithmetic, ..)))
}

/// The names that a target binds, each with whether it takes the whole value.
fn bound_names(target: &Expr) -> Vec<(&str, bool)> {
    match &target.kind {
        ExprKind::Name(name) => vec![(name, true)],
        ExprKind::Field(..) | ExprKind::Index(..) => Vec::new(),
        _ => {
            let mut names = Vec::new();
            target.for_each_child(&mut |part| {
                names.extend(bound_names(part).into_iter().map(|(name, _)| (name, false)));
            });
            names
        }
    }
}
