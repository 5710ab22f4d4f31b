//! Lookups and stores in a table of a database, which are a cache's if the table is named like one.
//!
//! ```python
//! db.execute("SELECT reply FROM llm_cache WHERE prompt = ?", (prompt,))
//! CachedReply.objects.create(prompt=prompt, reply=reply)
//! ```

use super::access::{Access, Accesses};
use crate::extract::inspector::Inspector;
use crate::flow::value::Place;
use crate::form::Name;
use crate::semantic::{Call, TermKind};

impl Inspector<'_> {
    /// Says whether the call is such an access.
    pub(super) fn collect_row(&self, place: Place, call: &Call, found: &mut Accesses) -> bool {
        let Some((name, is_lookup)) =
            self.in_sql(place, call).or_else(|| self.through_a_mapper(place, call))
        else {
            return false;
        };
        let mut operands = Vec::new();
        call.arguments
            .iter()
            .for_each(|it| self.add_columns(place.beside(it.value), &mut operands));
        let accesses = if is_lookup { &mut found.lookups } else { &mut found.stores };
        // A row's key comes first, and what it holds last.
        if !is_lookup {
            operands.reverse();
        }
        accesses.push(Access { name, operands, is_named: true, ..Access::at(place) });
        true
    }

    /// The table, and whether it is read.
    fn in_sql(&self, place: Place, call: &Call) -> Option<(Name, bool)> {
        let summary = self.summary(place.frame);
        let sql = call.arguments.iter().take(2).find_map(|it| summary.literal(it.value))?;
        let mut words =
            sql.split(|it: char| it.is_whitespace() || it == '(').filter(|it| !it.is_empty());
        let is_lookup = match words.next()?.to_ascii_lowercase().as_str() {
            "select" => true,
            "insert" | "replace" => false,
            _ => return None,
        };
        let is_before =
            |word: &&str| !word.eq_ignore_ascii_case(if is_lookup { "from" } else { "into" });
        let table = words.skip_while(is_before).nth(1).filter(|it| self.known.names.within(it))?;
        Some((table.into(), is_lookup))
    }

    fn through_a_mapper(&self, place: Place, call: &Call) -> Option<(Name, bool)> {
        let is_lookup = self.known.row_lookups.is(&call.name);
        let subject =
            self.subject(place).filter(|_| is_lookup || self.known.row_stores.is(&call.name))?;
        let table = self.path(subject);
        let is_in_a_database = table.split('.').any(|it| self.known.databases.ends(it));
        (is_in_a_database && self.known.names.within(&table)).then_some((table, is_lookup))
    }

    /// The values in `{where: {hash}}` and in `(prompt, model)`.
    fn add_columns(&self, argument: Place, columns: &mut Vec<Place>) {
        match self.kind(argument) {
            kind @ (TermKind::Record { .. } | TermKind::Concat(_) | TermKind::Item { .. }) => {
                kind.operands()
                    .into_iter()
                    .for_each(|it| self.add_columns(argument.beside(it), columns));
            }
            TermKind::Text(_) => {}
            _ => columns.push(argument),
        }
    }
}
