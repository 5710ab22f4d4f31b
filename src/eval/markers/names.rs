//! Variables, assignments, and constants from outside the running functions.

use super::knowledge::{KNOWN, fold};
use super::run::{Call, Run};
use super::value::{Atom, Linear, ObjectId, Slot, Step, Value};
use crate::base::{FileId, Span};
use crate::eval::program::FunctionRef;
use crate::form::{Expr, ExprKind, FunctionId, Language, Name, Operator};

/// How many re-exports are followed.
const MOST_HOPS: usize = 3;
const MOST_NESTED_CONSTANTS: usize = 16;

impl<'r> Run<'r, '_> {
    /// The scope that has the variable, and its slot there.
    fn locate(&mut self, name: &Name) -> Option<(ObjectId, usize)> {
        let step = Step::Key(name.clone());
        let innermost = self.running().variables;
        let mut scopes = std::iter::successors(Some(innermost), |scope| *self.scopes.get(scope)?);
        scopes.find_map(|scope| Some((scope, self.find(scope, &step)?)))
    }

    pub(super) fn defined(&mut self, name: &Name) -> Option<Value> {
        let (scope, at) = self.locate(name)?;
        Some(self.possible(&self.objects[scope].slots[at].value))
    }

    pub(super) fn variable(&mut self, name: &Name) -> Value {
        let function = self.running().function;
        self.defined(name).unwrap_or_else(|| {
            self.constant(function.file, name, |run| run.definition(function, name))
        })
    }

    /// `module.NAME` or `Class.NAME`, or a class's constant read through the receiver.
    pub(super) fn constant_member(&mut self, of: &Expr, name: &Name) -> Option<Value> {
        let ExprKind::Name(holder) = &of.kind else { return None };
        let (program, running) = (self.program, self.running().function);
        let function = program.function(running);
        let is_receiver = function.receiver.as_ref() == Some(holder);
        // Other fields' defaults may be replaced when the object is made.
        if (is_receiver && name.contains(char::is_lowercase))
            || (!is_receiver && self.locate(holder).is_some())
        {
            return None;
        }
        let module = program.module(running.file)?;
        let class = if is_receiver { function.owner.as_ref()? } else { holder };
        let mut fields =
            module.types.iter().filter(|it| it.name == *class).flat_map(|it| &it.fields);
        let value = match fields.find(|field| field.name == *name) {
            Some(field) => field.default.as_ref()?,
            None => {
                let import =
                    module.imports.iter().find(|it| it.local == *holder && it.member.is_none())?;
                let files = program.imports.resolve(running.file, &import.module);
                files.into_iter().find_map(|file| self.exported(file, name, MOST_HOPS))?
            }
        };
        Some(
            self.constant(value.span.file, &(class.clone() + "." + name.as_str()), |_| Some(value)),
        )
    }

    /// The value of the expression that `find` gives, worked out once and apart from this path.
    fn constant(
        &mut self,
        file: FileId,
        name: &Name,
        find: impl FnOnce(&Self) -> Option<&'r Expr>,
    ) -> Value {
        let key = (file, name.clone());
        if let Some(known) = self.constants.get(&key) {
            return known.clone();
        }
        let guards = std::mem::take(&mut self.guards);
        let (open_loops, first_made) = (std::mem::take(&mut self.open_loops), self.objects.len());
        let mut value = Value::object(self.outside(fold(name)));
        self.constants.insert(key.clone(), value.clone());
        if let Some(expr) =
            find(self).filter(|it| self.calls.len() < MOST_NESTED_CONSTANTS && !is_empty(it))
        {
            let function = FunctionRef { file: expr.span.file, id: FunctionId::TOP_LEVEL };
            let (variables, passed) = (self.empty(), self.passed.len());
            self.calls.push(Call { function, variables, result: Value::default() });
            value = self.eval(expr);
            self.name_value(&value, name);
            self.calls.pop();
            self.passed.truncate(passed);
            self.jump = None;
        }
        self.objects[first_made..].iter_mut().for_each(|object| object.born = 0);
        (self.guards, self.open_loops) = (guards, open_loops);
        self.constants.insert(key, value.clone());
        value
    }

    /// What a name that `function` does not set is given in the code around it.
    fn definition(&self, function: FunctionRef, name: &Name) -> Option<&'r Expr> {
        let program = self.program;
        let parent = |inner: &FunctionRef| {
            Some(FunctionRef { id: program.function(*inner).parent?, ..*inner })
        };
        let mut around =
            std::iter::successors(parent(&function), parent).map(|it| program.function(it));
        let found =
            around.find_map(|outer| match outer.parameters.iter().any(|it| it.name == *name) {
                true => Some(None),
                false => only_assignment(&outer.body, name).map(Some),
            });
        found.unwrap_or_else(|| self.exported(function.file, name, MOST_HOPS)).or_else(|| {
            let siblings = (program.language(function.file) == Language::Go)
                .then(|| program.imports.resolve(function.file, "."))?;
            siblings.into_iter().find_map(|file| self.exported(file, name, 0))
        })
    }

    /// Only files that have to do with markers are parsed for this.
    fn exported(&self, file: FileId, name: &Name, hops: usize) -> Option<&'r Expr> {
        let is_wanted =
            self.reach.touches(file) || fold(name).contains("cache") || fold(name).contains("ttl");
        let module = (is_wanted && self.program.may_mention(file, name))
            .then(|| self.program.module(file))??;
        only_assignment(&module.functions[0].body, name).or_else(|| {
            let import = module.imports.iter().find(|import| import.local == *name)?;
            let (member, hops) = (import.member.as_ref()?, hops.checked_sub(1)?);
            let files = self.program.imports.resolve(file, &import.module);
            files.into_iter().find_map(|file| self.exported(file, member, hops))
        })
    }

    pub(super) fn assignment(&mut self, target: &Expr, value: &Expr, is_local: bool) -> Value {
        if let ExprKind::Binary(Operator::Add, left, right) = &value.kind
            && matches!(right.kind, ExprKind::List(_))
            && left.path().is_some_and(|path| Some(path) == target.path())
        {
            let (list, more) = (self.eval(left), self.eval(right));
            self.push(&list, Step::Items, &more, false);
            return list;
        }
        // A list that is cut back on each round does not pile up.
        if matches!(&value.kind, ExprKind::Slice { of, .. } if of.path() == target.path()) {
            self.sweep(None);
        }
        let value = self.eval(value);
        self.bind(target, &value, is_local);
        value
    }

    pub(super) fn bind(&mut self, target: &Expr, value: &Value, is_local: bool) {
        match &target.kind {
            ExprKind::Name(name) => self.set_variable(name, value, is_local, target),
            ExprKind::Field(of, name) => {
                let of = self.eval(of);
                self.set_field(&of, fold(name), value, target.span);
            }
            ExprKind::Index(of, index) => {
                let (of, index) = (self.eval(of), self.eval(index));
                let (step, round) = self.step(&index);
                self.write(&of, &step, round, value, target.span);
            }
            ExprKind::List(targets) => {
                for (position, target) in targets.iter().enumerate() {
                    let item = self.nth(value, position);
                    self.bind(target, &item, is_local);
                }
            }
            ExprKind::Record(_, entries) => {
                let has_rest = entries.iter().any(|entry| entry.key.is_none());
                for entry in entries {
                    let key =
                        entry.key.as_ref().and_then(Expr::as_text).map(fold).unwrap_or_default();
                    if has_rest && KNOWN.spelling(&key).is_some() {
                        self.sweep(None);
                    }
                    let field = self.field(value, &key);
                    self.bind(&entry.value, &field, is_local);
                }
            }
            ExprKind::Spread(rest) => self.bind(rest, value, is_local),
            _ => {}
        }
    }

    pub(super) fn set_field(&mut self, of: &Value, key: Name, value: &Value, span: Span) {
        let is_blank = |atom: &Atom| match atom {
            Atom::Object(id) => !self.objects[*id].is_open && self.objects[*id].slots.is_empty(),
            _ => matches!(atom, Atom::Nothing),
        };
        if KNOWN.spelling(&key).is_some() && value.only().is_some_and(is_blank) {
            return self.unmark(of, key, span);
        }
        self.write(of, &Step::Key(key), None, value, span);
    }

    /// An item of a tuple.
    fn nth(&mut self, tuple: &Value, position: usize) -> Value {
        let mut found = Value::default();
        for (guards, id) in tuple.objects() {
            let items = self.objects[id].slots.iter().take_while(|slot| slot.step == Step::Item);
            found.add(items.map(|slot| slot.value.under(guards)).nth(position).unwrap_or_default());
        }
        if found.0.is_empty() {
            return Value::object(
                self.derived("item", &[tuple, &Linear::of(position as i64).into()]),
            );
        }
        found
    }

    fn set_variable(&mut self, name: &Name, value: &Value, is_local: bool, target: &Expr) {
        let (own, found) = (self.running().variables, self.locate(name));
        let Some((scope, at)) = found.filter(|(scope, _)| !is_local || *scope == own) else {
            return self.declare(name, value);
        };
        // Rust sets a field through the reference that a pattern took to it.
        let old = self.possible(&self.objects[scope].slots[at].value);
        if let Some(field) = old.objects().map(|(_, id)| &self.objects[id]).last()
            && let Some(holder) =
                field.parent.filter(|_| !is_local && KNOWN.spelling(&field.name).is_some())
            && self.program.language(target.span.file) == Language::Rust
        {
            return self.set_field(&Value::object(holder), field.name.clone(), value, target.span);
        }
        self.name_value(value, name);
        self.overwrite(scope, at, value, &self.guards.clone());
    }

    pub(super) fn declare(&mut self, name: &Name, value: &Value) {
        self.name_value(value, name);
        let slot = Slot {
            step: Step::Key(name.clone()),
            value: value.under(&self.guards),
            loops: Vec::new(),
        };
        let variables = self.running().variables;
        self.objects[variables].slots.push(slot);
    }

    fn name_value(&mut self, value: &Value, name: &str) {
        for (_, id) in value.objects().filter(|_| !name.starts_with('$')) {
            if self.objects[id].name.is_empty() {
                self.objects[id].name = fold(name);
            }
        }
    }
}

/// The value of the one statement that sets `name`.
fn only_assignment<'e>(statements: &'e [Expr], name: &Name) -> Option<&'e Expr> {
    let mut values = statements.iter().filter_map(|statement| match &statement.kind {
        ExprKind::Assign { target, value, .. } => {
            matches!(&target.kind, ExprKind::Name(it) if it == name).then_some(&**value)
        }
        _ => None,
    });
    values.next().filter(|_| values.next().is_none())
}

/// A variable that starts so is set elsewhere, and is no constant.
fn is_empty(value: &Expr) -> bool {
    match &value.kind {
        ExprKind::List(items) => items.is_empty(),
        ExprKind::Record(_, entries) => entries.is_empty(),
        _ => matches!(value.kind, ExprKind::Nothing),
    }
}
