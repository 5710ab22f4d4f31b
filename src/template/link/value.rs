//! Copies an expression into place, resolving the current item and calls of macros.

use super::Linker;
use crate::base::Span;
use crate::form::{Argument, Entry, Expr, ExprKind, Name};
use crate::template::syntax::cursor::Parsed;
use crate::template::syntax::make;
use crate::template::syntax::node::{CONTEXT, ROOT};

impl Linker<'_> {
    pub(super) fn value(&mut self, expr: &Expr) -> Parsed {
        self.descend(expr.span)?;
        let linked = match &expr.kind {
            ExprKind::Name(name) if is_context(name) => {
                Ok(self.context(name, expr.span)?.unwrap_or_else(|| make::name("this", expr.span)))
            }
            ExprKind::Field(of, name) => self.field(of, name, expr.span),
            ExprKind::Call(callee, arguments) => self.call(callee, arguments, expr.span),
            kind => self.children(kind).map(|kind| Expr::new(kind, expr.span)),
        };
        self.depth -= 1;
        linked
    }

    /// A value that becomes the current item. `None` is the data that the template was given.
    pub(super) fn context_value(&mut self, expr: &Expr) -> Parsed<Option<Expr>> {
        match &expr.kind {
            ExprKind::Name(name) if is_context(name) => self.context(name, expr.span),
            _ => self.value(expr).map(Some),
        }
    }

    fn context(&mut self, name: &str, used: Span) -> Parsed<Option<Expr>> {
        let level = self.contexts.len().checked_sub(name.len()).filter(|_| name != ROOT);
        let Some(context) = level.and_then(|level| self.contexts[level].clone()) else {
            return Ok(None);
        };
        // Copying it through `value` counts it against the limits.
        Ok(Some(Expr { span: used, ..self.value(&context)? }))
    }

    fn field(&mut self, of: &Expr, name: &Name, span: Span) -> Parsed {
        let is_bound =
            matches!(&of.kind, ExprKind::Name(it) if it == CONTEXT) && self.bound.contains(name);
        Ok(match self.context_value(of)? {
            Some(of) if !is_bound => make::field(of, name.clone(), span),
            _ => make::name(name.clone(), span),
        })
    }

    fn call(&mut self, callee: &Expr, arguments: &[Argument], span: Span) -> Parsed {
        match &callee.kind {
            ExprKind::Name(name) if name == "super" => return self.inherited_block(span),
            ExprKind::Name(name) if name == "caller" => return Ok(make::empty(span)),
            _ => {}
        }
        let find = |name: Name| self.definitions.get(&name).or(self.shared.get(&name)).cloned();
        if let Some(definition) = callee.path().and_then(find) {
            return self.call_macro(&definition, arguments, span);
        }
        let callee = self.value(callee)?;
        let arguments = arguments.iter().map(|argument| {
            Ok(Argument { keyword: argument.keyword.clone(), value: self.value(&argument.value)? })
        });
        Ok(make::call(callee, arguments.collect::<Parsed<_>>()?, span))
    }

    fn children(&mut self, kind: &ExprKind) -> Parsed<ExprKind> {
        use ExprKind::*;
        Ok(match kind {
            Text(text) => {
                self.size.bytes += text.as_str().len();
                Text(text.clone())
            }
            Not(inner) => Not(self.boxed(inner)?),
            Spread(inner) => Spread(self.boxed(inner)?),
            Role(inner) => Role(self.boxed(inner)?),
            Index(of, index) => Index(self.boxed(of)?, self.boxed(index)?),
            Binary(operator, left, right) => {
                Binary(*operator, self.boxed(left)?, self.boxed(right)?)
            }
            Slice { of, from, to } => Slice {
                of: self.boxed(of)?,
                from: from.as_ref().map(|bound| self.boxed(bound)).transpose()?,
                to: to.as_ref().map(|bound| self.boxed(bound)).transpose()?,
            },
            Concat(items) => Concat(self.values(items)?),
            List(items) => List(self.values(items)?),
            Other(items) => Other(self.values(items)?),
            Record(_, entries) => Record(None, self.entries(entries)?),
            Assign { target, value, .. } => {
                make::assign((**target).clone(), self.value(value)?, target.span).kind
            }
            Branch { condition, then, otherwise } => Branch {
                condition: self.boxed(condition)?,
                then: self.boxed(then)?,
                otherwise: self.boxed(otherwise)?,
            },
            leaf => leaf.clone(),
        })
    }

    fn boxed(&mut self, expr: &Expr) -> Parsed<Box<Expr>> {
        self.value(expr).map(Box::new)
    }

    fn values(&mut self, items: &[Expr]) -> Parsed<Vec<Expr>> {
        items.iter().map(|item| self.value(item)).collect()
    }

    fn entries(&mut self, entries: &[Entry]) -> Parsed<Vec<Entry>> {
        let entry = |it: &Entry| Ok(Entry { key: it.key.clone(), value: self.value(&it.value)? });
        entries.iter().map(entry).collect()
    }
}

fn is_context(name: &str) -> bool {
    name == ROOT || name.starts_with(CONTEXT)
}
