//! Runs one function over abstract values, with every path at once.

use rustc_hash::{FxHashMap, FxHashSet};

use super::guards::{Guards, Logic, LoopId, Test};
use super::knowledge::{KNOWN, fold};
use super::reach::Reach;
use super::value::{Atom, Linear, Object, ObjectId, Step, Value};
use crate::base::{FileId, Span};
use crate::eval::program::{FunctionRef, Program};
use crate::form::{Entry, Expr, ExprKind, Name, Type};
use crate::model::Repeats;

const MOST_STEPS: usize = 60_000;
/// Longer text is no key, role or TTL.
const LONGEST_WORD: usize = 80;
/// Free stack below which more is added, and how much.
const STACK: (usize, usize) = (256 << 10, 4 << 20);

pub struct Run<'r, 'p> {
    pub program: &'r Program<'p>,
    pub reach: &'r Reach,
    pub objects: Vec<Object>,
    pub logic: Logic,
    /// What holds at this point.
    pub guards: Guards,
    /// Every loop that has started.
    pub loops: Vec<LoopRun>,
    pub open_loops: Vec<LoopId>,
    /// For the object that stands for each item of a list: that list.
    pub items_of: FxHashMap<ObjectId, ObjectId>,
    /// The calls that are running, innermost last.
    pub calls: Vec<Call>,
    pub entered: FxHashSet<FunctionRef>,
    /// For the object that holds a call's variables: the one that holds those around it.
    pub scopes: FxHashMap<ObjectId, Option<ObjectId>>,
    /// The options of each middleware that was made, and where.
    pub middleware: FxHashMap<ObjectId, Span>,
    /// Names from outside the running functions, once looked up.
    pub constants: FxHashMap<(FileId, Name), Value>,
    pub steps: usize,
    /// The step at which markers were last cleared away.
    pub swept_at: usize,
    /// Set while the path at hand has left its block.
    pub jump: Option<Jump>,
    /// The arms opposite to those that jumped, which hold for the code that is still to come.
    pub passed: Vec<(Jump, Guards)>,
}

pub struct LoopRun {
    pub span: Span,
    pub repeats: Repeats,
    /// It runs until something ends it, as a conversation does.
    pub is_endless: bool,
    /// How many calls were running when it started.
    pub depth: usize,
}

pub struct Call {
    pub function: FunctionRef,
    pub variables: ObjectId,
    pub result: Value,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Jump {
    Continue,
    Break,
    Return,
}

impl<'r, 'p> Run<'r, 'p> {
    pub fn new(program: &'r Program<'p>, reach: &'r Reach) -> Self {
        Self {
            program,
            reach,
            objects: Vec::new(),
            logic: Logic::default(),
            guards: Guards::default(),
            loops: Vec::new(),
            open_loops: Vec::new(),
            items_of: FxHashMap::default(),
            calls: Vec::new(),
            entered: FxHashSet::default(),
            scopes: FxHashMap::default(),
            middleware: FxHashMap::default(),
            constants: FxHashMap::default(),
            steps: 1,
            swept_at: 0,
            jump: None,
            passed: Vec::new(),
        }
    }

    pub fn is_spent(&self) -> bool {
        self.steps > MOST_STEPS
    }

    pub(super) fn eval(&mut self, expr: &Expr) -> Value {
        // A step costs more where more is known.
        self.steps += 1 + self.guards.facts().len() / 32;
        if self.is_spent() {
            return Value::default();
        }
        stacker::maybe_grow(STACK.0, STACK.1, || self.eval_kind(expr))
    }

    fn eval_kind(&mut self, expr: &Expr) -> Value {
        let span = expr.span;
        match &expr.kind {
            ExprKind::Nothing => Value::nothing(),
            ExprKind::Bool(outcome) => Test::known(*outcome).into(),
            ExprKind::Number(number) if number.fract() == 0.0 => {
                Linear::of((*number as i32).into()).into()
            }
            ExprKind::Text(text) if text.as_str().len() <= LONGEST_WORD => {
                Atom::Text(text.as_str().into()).into()
            }
            ExprKind::Name(name) => self.variable(name),
            ExprKind::Field(of, name) => self.member(of, name),
            ExprKind::Index(of, index) => {
                let (of, index) = (self.eval(of), self.eval(index));
                let (step, round) = self.step(&index);
                self.read(&of, &step, round)
            }
            ExprKind::Slice { of, from, to } => {
                let of = self.eval(of);
                let [from, to] = [from, to].map(|bound| bound.as_ref().map(|it| self.eval(it)));
                self.slice(&of, from.as_ref(), to.as_ref())
            }
            ExprKind::Call(callee, arguments) => self.call(callee, arguments, span),
            ExprKind::Binary(operator, left, right) => self.binary(*operator, left, right),
            ExprKind::Not(inner) => self.condition(inner).negated().into(),
            ExprKind::List(items) => self.list(items),
            ExprKind::Record(declared, entries) => self.record(declared.as_deref(), entries, span),
            ExprKind::Closure(id) => {
                Atom::Closure(FunctionRef { file: span.file, id: *id }, self.running().variables)
                    .into()
            }
            ExprKind::Assign { target, value, is_local, .. } => {
                self.assignment(target, value, *is_local)
            }
            ExprKind::Branch { condition, then, otherwise } => {
                let test = self.condition(condition);
                self.choose(&test, |run| run.eval(then), |run| run.eval(otherwise))
            }
            ExprKind::Loop(it) => self.repeat(it, span),
            ExprKind::Block(statements) => self.block(statements),
            ExprKind::Try(body, handlers) => {
                let test = Test::open(self.logic.fresh());
                self.choose(
                    &test,
                    |run| run.eval(body),
                    |run| run.block(&handlers[..handlers.len().min(1)]),
                )
            }
            ExprKind::Return(value) => {
                let value = self.eval(value).under(&self.guards);
                self.running().result.add(value);
                self.leave(Jump::Return)
            }
            ExprKind::Raise(_) => self.leave(Jump::Return),
            ExprKind::Break => self.leave(Jump::Break),
            ExprKind::Continue => self.leave(Jump::Continue),
            ExprKind::Spread(inner) => self.eval(inner),
            _ => self.opaque(expr),
        }
    }

    /// A type test, as `typeof` and patterns are, picks no more than its subject does.
    fn opaque(&mut self, expr: &Expr) -> Value {
        let mut inputs = Vec::new();
        expr.for_each_child(&mut |child| inputs.push(self.eval(child)));
        let unknown = self.unknown();
        if let (ExprKind::Other(_), [subject], Some(&Atom::Object(id))) =
            (&expr.kind, &inputs[..], unknown.only())
        {
            self.objects[id].picks = self.picks(subject);
        }
        unknown
    }

    fn member(&mut self, of: &Expr, name: &Name) -> Value {
        if let Some(constant) = self.constant_member(of, name) {
            return constant;
        }
        let of = self.eval(of);
        match name.as_str() {
            "length" | "size" => self.length_of(&of),
            _ => self.field(&of, &fold(name)),
        }
    }

    fn list(&mut self, items: &[Expr]) -> Value {
        let values: Vec<_> = items.iter().map(|item| self.eval(item)).collect();
        let list = Value::object(self.empty());
        for (item, value) in items.iter().zip(&values) {
            let step =
                if matches!(item.kind, ExprKind::Spread(_)) { Step::Items } else { Step::Item };
            self.push(&list, step, value, false);
        }
        list
    }

    fn record(&mut self, declared: Option<&Type>, entries: &[Entry], span: Span) -> Value {
        let keys: Vec<_> =
            entries.iter().map(|it| it.key.as_ref().map(|key| self.eval(key))).collect();
        let values: Vec<_> = entries.iter().map(|entry| self.eval(&entry.value)).collect();
        let name = declared.map(|it| fold(&it.name)).unwrap_or_default();
        if KNOWN.makes_block(&name) {
            return self.marker_block(values.first(), span);
        }
        let record = Value::object(self.allocate(Object { name, ..Object::default() }));
        for ((entry, key), value) in entries.iter().zip(&keys).zip(&values) {
            match entry.key.as_ref().zip(key.as_ref()) {
                Some((written, key)) => {
                    let span =
                        Span { end: entry.value.span.end.max(written.span.end), ..written.span };
                    self.write(&record, &self.step(key).0, None, value, span);
                }
                None => self.spread(&record, value),
            }
        }
        record
    }

    /// A block that is nothing but a marker, with these settings.
    pub(super) fn marker_block(&mut self, settings: Option<&Value>, span: Span) -> Value {
        let settings = settings.filter(|it| it.objects().next().is_some()).cloned();
        let settings = settings.unwrap_or_else(|| Value::object(self.empty()));
        let block = Value::object(self.empty());
        self.write(&block, &Step::Key("cachepoint".into()), None, &settings, span);
        block
    }

    pub(super) fn running(&mut self) -> &mut Call {
        self.calls.last_mut().expect("code only runs inside a call")
    }
}
