//! Lookups and stores in a database's table or in a folder, which are a cache's if that is named like one.
//!
//! ```python
//! db.execute("SELECT reply FROM llm_cache WHERE prompt = ?", (prompt,))
//! CachedReply.objects.create(prompt=prompt, reply=reply)
//! (CACHE_DIR / digest(prompt)).write_text(reply)
//! ```

use super::access::{Access, Accesses};
use crate::base::names::last_segment;
use crate::extract::inspector::Inspector;
use crate::flow::value::Place;
use crate::form::{Language, Name};
use crate::semantic::{Call, TermKind};

impl Inspector<'_> {
    /// Says whether the call is such an access.
    pub(super) fn collect_durable(&self, place: Place, call: &Call, found: &mut Accesses) -> bool {
        let Some((access, is_lookup)) = self.row(place, call).or_else(|| self.file(place, call))
        else {
            return false;
        };
        let accesses = if is_lookup { &mut found.lookups } else { &mut found.stores };
        accesses.push(Access { is_named: true, is_durable: true, ..access });
        true
    }

    /// Whether its file writes a whole map out, as with `json.dump(self.cache, file)`.
    pub(super) fn is_saved(&self, map: &Access) -> bool {
        let (program, file) = (self.program, self.span(map.place).file);
        let users = map.is_named.then(|| program.functions_mentioning(file, &map.name));
        users.into_iter().flatten().map(|it| program.summary(it)).any(|summary| {
            let is_it = |it| last_segment(&summary.path(it)) == map.name;
            let writes = summary.calls().filter(|it| self.known.file_writes.is(&it.1.name));
            writes.flat_map(|it| &it.1.arguments).any(|it| summary.depends(it.value, is_it))
        })
    }

    /// The access, and whether it is a lookup.
    fn row(&self, place: Place, call: &Call) -> Option<(Access, bool)> {
        let (name, is_lookup) =
            self.in_sql(place, call).or_else(|| self.through_a_mapper(place, call))?;
        let is_prepared = call.arguments.len() == 1 && !self.known.row_lookups.is(&call.name);
        let mut operands = Vec::new();
        // A prepared statement gets its values later, as in `prepare(sql).get(key)`.
        let summary = self.summary(place.frame);
        let is_on_it = |call: Place| {
            let receiver = |&it: &Place| {
                let subject = it.beside(summary.object(self.subject(it)?.term));
                Some(match self.kind(subject) {
                    TermKind::Named { value, .. } => it.beside(*value),
                    _ => subject,
                })
            };
            call == place
                || is_prepared && std::iter::successors(Some(call), receiver).any(|it| it == place)
        };
        let calls = summary.calls().filter(|it| is_on_it(place.beside(it.0)));
        for argument in calls.flat_map(|it| &it.1.arguments) {
            self.add_columns(place.beside(argument.value), &mut operands);
        }
        // A row's key comes first, and what it holds last.
        if !is_lookup {
            operands.reverse();
        }
        Some((Access { name, operands, ..Access::at(place) }, is_lookup))
    }

    fn file(&self, place: Place, call: &Call) -> Option<(Access, bool)> {
        let is_lookup = self.known.file_reads.is(&call.name);
        if !is_lookup && !self.known.file_writes.is(&call.name) {
            return None;
        }
        let arguments = || call.arguments.iter().map(|it| place.beside(it.value));
        let file = self.subject(place).into_iter().chain(arguments()).find(|&it| {
            // A file with no digest in its name may hold the whole cache, and not one entry.
            (self.is_cache_code(place.frame)
                || self.depends(it, |it| self.names_a_cache_folder(it)))
                && self.depends(it, |it| self.is_a_digest(it))
        })?;
        let values = arguments().filter(|&it| !is_lookup && it != file);
        // It goes by the name of the object whose method was called for it.
        let holder = self.chain(place).skip(1).last().and_then(|it| self.subject(it));
        let holder = holder.map(|it| self.path(self.unwrapped(it))).unwrap_or_default();
        let name = Some(last_segment(&holder)).filter(|it| !["self", "this"].contains(it));
        let (name, operands) = (name.unwrap_or_default().into(), values.chain([file]).collect());
        Some((Access { name, operands, ..Access::at(place) }, is_lookup))
    }

    fn names_a_cache_folder(&self, place: Place) -> bool {
        let (known, path) = (self.known, self.path(place));
        match self.summary(place.frame).literal(place.term) {
            Some(text) => !text.contains(' ') && known.names.within(text),
            None => known.names.within(&path) && known.locations.ends(&path),
        }
    }

    /// A key or a hash, or a call of a helper beside it that makes one.
    fn is_a_digest(&self, place: Place) -> bool {
        let (program, file) = (self.program, self.span(place).file);
        let hashes = |(_, call): (_, &Call)| self.known.hashes.within(&call.name);
        let path = self.path(place);
        self.known.digests.ends(&path) && !self.known.locations.ends(&path)
            || self.call(place).is_some_and(|call| {
                let mut helpers = program.functions_called(file, &call.name);
                hashes((place.term, call))
                    || helpers.any(|it| program.summary(it).calls().any(hashes))
            })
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
        if (is_lookup || self.known.row_adders.is(&call.name))
            && let Some(table) = self.mapped_class(place)
        {
            return Some((table.clone(), is_lookup));
        }
        let subject =
            self.subject(place).filter(|_| is_lookup || self.known.row_stores.is(&call.name))?;
        let table = self.path(subject);
        let is_in_a_database = table.split('.').any(|it| self.known.databases.ends(it));
        (is_in_a_database && self.known.names.within(&table)).then_some((table, is_lookup))
    }

    /// `Cached` in SQLAlchemy's `session.query(Cached).filter_by(…)` and `session.add(Cached(…))`.
    fn mapped_class(&self, call: Place) -> Option<&Name> {
        let summary = self.summary(call.frame);
        std::iter::successors(Some(call), |&it| self.subject(it)).find_map(|it| {
            let first = summary.unnamed(self.call(it)?.arguments.first()?.value);
            let (TermKind::Free(name) | TermKind::Call(Call { name, .. })) = &first.kind else {
                return None;
            };
            let is_a_class =
                name.starts_with(char::is_uppercase) && name.contains(char::is_lowercase);
            (is_a_class
                && self.known.names.within(name)
                && self.language(call.frame) == Language::Python)
                .then_some(name)
        })
    }

    /// The values in `{where: {hash}}` and in `(prompt, model)`.
    fn add_columns(&self, argument: Place, columns: &mut Vec<Place>) {
        match self.kind(argument) {
            kind @ (TermKind::Record { .. } | TermKind::Concat(_) | TermKind::Item { .. }) => {
                kind.operands()
                    .into_iter()
                    .for_each(|it| self.add_columns(argument.beside(it), columns));
            }
            _ if let TermKind::Call(row) =
                &self.summary(argument.frame).unnamed(argument.term).kind
                && row.name.starts_with(char::is_uppercase)
                && row.keywords().next().is_some() =>
            {
                row.arguments
                    .iter()
                    .for_each(|it| self.add_columns(argument.beside(it.value), columns));
            }
            TermKind::Text(_) => {}
            TermKind::Free(name) if self.known.names.within(name) => {}
            _ if self.known.connections.ends(&self.path(argument)) => {}
            _ => columns.push(argument),
        }
    }
}
