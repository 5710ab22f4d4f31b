//! Windows that a store makes: a query for the newest rows of a conversation.
//!
//! ```python
//! Message.objects.order_by("-created_at")[:20]
//! redis.lrange(key, -20, -1)
//! ```

use super::Candidate;
use super::sizes::Size;
use crate::extract::inspector::Inspector;
use crate::flow::value::Place;
use crate::knowledge::REQUESTS;
use crate::model::request::RewriteKind;
use crate::semantic::{Term, TermId, TermKind};

impl Inspector<'_> {
    pub(super) fn newest_rows(&mut self, at: Place) -> Option<Candidate> {
        let summary = self.summary(at.frame);
        let distance = match self.call(at) {
            Some(call) if REQUESTS.list_ranges.is(&call.name) => {
                self.distance_at(at.beside(call.arguments.get(1)?.value))?
            }
            _ => self.limit_of_a_query(at).filter(|_| self.asks_for_the_newest_turns(at))?,
        };
        let is_from_it = |term| summary.depends(term, |it| it == at.term);
        let readers =
            summary.calls().filter(|it| REQUESTS.row_readers.is(&it.1.name) && is_from_it(it.0));
        let results = readers.map(|it| it.0).chain([at.term]).collect();
        let is_named = |(id, it): &(TermId, &Term)| {
            matches!(it.kind, TermKind::Named { .. }) && is_from_it(*id)
        };
        let list = summary
            .terms()
            .skip(at.term.0 as usize)
            .find(is_named)
            .map_or(at, |it| at.beside(it.0));
        (distance != Size::Fixed(1.0)).then_some(Candidate {
            at,
            list,
            kind: RewriteKind::Window,
            distance,
            results,
        })
    }

    fn limit_of_a_query(&mut self, at: Place) -> Option<Size> {
        let summary = self.summary(at.frame);
        let limit = match &summary.term(at.term).kind {
            &TermKind::Slice { from: None, to: Some(to), .. } => at.beside(to),
            TermKind::Call(call) if REQUESTS.row_limits.is(&call.name) => {
                at.beside(call.arguments.first()?.value)
            }
            TermKind::Call(call) => {
                let sql = call
                    .arguments
                    .iter()
                    .find_map(|it| summary.literal(it.value))
                    .unwrap_or_default();
                let mut words =
                    sql.split_whitespace().skip_while(|it| !it.eq_ignore_ascii_case("limit"));
                if let Some(count) = words.nth(1) {
                    return Some(
                        count
                            .trim_end_matches([';', ')'])
                            .parse()
                            .map_or(Size::Unknown, Size::Fixed),
                    );
                }
                self.given(at).into_iter().find(|it| REQUESTS.row_limits.is(&it.name))?.place
            }
            _ => return None,
        };
        Some(self.size_at(limit))
    }

    fn asks_for_the_newest_turns(&self, query: Place) -> bool {
        let says = |is_it: &dyn Fn(&str) -> bool| {
            self.depends(query, |it| match self.kind(it) {
                TermKind::Text(text) => is_it(text.as_str()),
                TermKind::Field { name, .. } | TermKind::Free(name) => is_it(name),
                _ => false,
            })
        };
        says(&|it| it.starts_with('-') && it.len() > 2 || REQUESTS.descending.within(it))
            && says(&|it| REQUESTS.turn_tables.within(it))
    }
}
