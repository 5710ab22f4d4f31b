//! Slices of lists and texts.

use super::Evaluator;
use super::field::fixed_items;
use super::value::{Kind, Lazy, Making, Provenance, Value, Window};
use crate::base::Span;

impl Evaluator<'_> {
    pub(super) fn slice(
        &mut self,
        of: Value,
        from: Option<Lazy>,
        to: Option<Lazy>,
        span: Span,
    ) -> Value {
        if matches!(of.origin(), Some(Provenance::Coarsened { .. })) {
            return self.slice_of_time(&of, from, to, span).unwrap_or(of);
        }
        if of.holds().text {
            return self.slice_at_a_mark(&of, &from, &to).unwrap_or(of);
        }
        if from.is_none() && to.is_none()
            || of.is_empty()
            || matches!(of.kind(), Kind::Collection { .. })
        {
            return of;
        }
        let exact =
            fixed_items(&of).and_then(|items| {
                let count = items.len() as i64;
                let mut bound = |bound: &Option<Lazy>, absent| {
                    let position =
                        bound.as_ref().map_or(Some(absent), |it| self.linear_at(it)?.fixed())?;
                    Some(if position < 0 { count + position } else { position }.clamp(0, count)
                        as usize)
                };
                // A list that a loop goes on filling is seen here as it is in the first round.
                let kept = items
                    .get(bound(&from, 0)?..bound(&to, count)?)
                    .filter(|it| (1..items.len()).contains(&it.len()))?;
                Some(
                    kept.iter()
                        .map(|it| Kind::Item { key: None, value: it.clone() }.into())
                        .fold(Value::nothing(), Value::join),
                )
            });
        let view =
            || Kind::View { of: of.clone(), window: Window::Slice { from, to }, span }.into();
        exact.unwrap_or_else(view).instead_of(&of).declared_as(&of)
    }

    /// `text[:text.index(MARK)]` and `text[text.index(MARK) + len(MARK):]`.
    fn slice_at_a_mark(
        &mut self,
        text: &Value,
        from: &Option<Lazy>,
        to: &Option<Lazy>,
    ) -> Option<Value> {
        let (is_head, mark) = match to.as_ref().and_then(|to| self.mark_sought(to)) {
            Some(mark) => (true, mark),
            None => (false, self.mark_sought(from.as_ref()?)?),
        };
        let (head, tail) = halves(text, &mark)?;
        Some(if is_head { head } else { tail }.instead_of(text))
    }

    pub(super) fn mark_sought(&mut self, position: &Lazy) -> Option<String> {
        let position = self.force(position);
        let Provenance::Made { from, how, .. } = position.first_piece().origin()? else {
            return None;
        };
        match (how, &from[..]) {
            (Making::Measured, [_, mark]) => self.force(mark).constant(),
            (Making::Computed(_), [position, _]) => self.mark_sought(position),
            _ => None,
        }
    }
}

/// The parts of a text that is split into blocks at a fixed mark, such as `<!-- cache -->`.
pub(super) fn split_at_a_mark(text: &Value, mark: &str) -> Option<Value> {
    let (head, tail) = halves(text, mark)?;
    let rest = split_at_a_mark(&tail, mark).unwrap_or_else(|| Value::item(tail));
    Some(Value::item(head).join(rest))
}

/// Lines and words are split for many ends, so a mark is more than spaces and a punctuation sign.
fn halves(text: &Value, mark: &str) -> Option<(Value, Value)> {
    let (head, tail) = match text.kind() {
        _ if mark.trim().len() < 3 || text.size() > 1000 => return None,
        Kind::Text(whole) => {
            let (start, length) = (whole.as_str().find(mark)?, whole.as_str().len());
            (
                Kind::Text(whole.slice(0..start)).into(),
                Kind::Text(whole.slice(start + mark.len()..length)).into(),
            )
        }
        Kind::Join(left, right) => match halves(left, mark) {
            Some((head, tail)) => (head, tail.join(right.clone())),
            None => halves(right, mark).map(|(head, tail)| (left.clone().join(head), tail))?,
        },
        _ => return None,
    };
    Some((head.within(text), tail.within(text)))
}
