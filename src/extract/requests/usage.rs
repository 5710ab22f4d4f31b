//! Finds where a count of input tokens meets the count of cached ones: in a sum, or in the fields of
//! another usage object. The rule then says which convention each side follows.

use crate::extract::inspector::Inspector;
use crate::flow::Arguments;
use crate::flow::value::{FrameId, Kind, Lazy, Making, Place, Provenance, Value};
use crate::form::{Expr, ExprKind, Name, Operator};
use crate::knowledge::{Effect, REQUESTS};
use crate::model::request::{UsageKind, UsageUse};
use crate::provider::usage::includes_cached;
use crate::semantic::{TermId, TermKind};

/// A field of a usage object, as one addend of a sum.
#[derive(Clone, PartialEq)]
struct Addend {
    name: Name,
    /// The field that holds it, such as `prompt_tokens_details`.
    holder: Name,
    is_cached: bool,
    is_negative: bool,
}

impl Inspector<'_> {
    pub(super) fn reads_cached_counts(&self, frame: FrameId) -> bool {
        self.summary(frame).terms().any(|(_, term)| match &term.kind {
            TermKind::Field { name, .. } => REQUESTS.is_cached_count(name),
            TermKind::Text(text) => {
                !text.as_str().contains(' ') && REQUESTS.is_cached_count(text.as_str())
            }
            _ => false,
        })
    }

    pub(super) fn usages(&mut self, frame: FrameId) -> Vec<UsageUse> {
        let summary = self.summary(frame);
        let (mut found, mut wholes) = (Vec::<UsageUse>::new(), Vec::new());
        // Only the last step of a sum or an object counts, since it may put an earlier one right.
        for (term, _) in summary.terms().rev() {
            let at = frame.at(term);
            let is_sum = self.is_arithmetic(at) || self.hands_on_counts(at);
            let Some(usage) = (if is_sum { self.summed(at) } else { self.filled(at) }) else {
                continue;
            };
            if !wholes
                .iter()
                .any(|&(whole, kind)| kind == is_sum && summary.depends(whole, |it| it == term))
            {
                wholes.push((term, is_sum));
                found.extend(usage);
            }
        }
        let control = self.control(frame);
        let asks_who = Vec::from_iter(
            control
                .branches
                .iter()
                .filter(|it| REQUESTS.providers.within(self.program.written(it.condition.span))),
        );
        // `if total == 0 { total = … }` makes up for a report that is seldom missing.
        let is_a_last_resort = |sum| {
            control
                .branches
                .iter()
                .any(|it| it.then.span.contains(sum) && is_a_test_for_zero(it.condition))
        };
        found.retain(|it| {
            matches!(it.kind, UsageKind::Filled { .. })
                || !asks_who.iter().any(|branch| branch.guards(it.site.span))
                    && !is_a_last_resort(it.site.span)
        });
        found
    }

    fn is_arithmetic(&self, at: Place) -> bool {
        match &self.summary(at.frame).term(at.term).kind {
            TermKind::Binary(operator, ..) => {
                matches!(operator, Operator::Add | Operator::Subtract | Operator::Divide)
            }
            TermKind::Call(call) => {
                self.may_have(at, call, |it| matches!(it, Effect::Subtract | Effect::Add))
            }
            _ => false,
        }
    }

    /// `price(usage.prompt_tokens, cached)`, where a function of the project does the sum.
    fn hands_on_counts(&mut self, at: Place) -> bool {
        let Some(call) = self.call(at).filter(|it| it.keywords().next().is_none()) else {
            return false;
        };
        let reads = |is_count: &dyn Fn(&str) -> bool| {
            let is_read =
                |it| matches!(self.kind(it), TermKind::Field { name, .. } if is_count(name));
            call.arguments.iter().rposition(|it| self.depends(at.beside(it.value), is_read))
        };
        let positions =
            reads(&|it| REQUESTS.is_input_count(it)).zip(reads(&|it| REQUESTS.is_cached_count(it)));
        positions.is_some_and(|(input, cached)| input != cached) && !self.enter(at).is_empty()
    }

    /// Absent if the two counts do not meet here, and empty if they meet in a way that suits either convention.
    fn summed(&mut self, at: Place) -> Option<Option<UsageUse>> {
        let value = self.evaluator.at(at);
        let (addends, is_a_share) = match value.origin() {
            Some(Provenance::Made { how: Making::Computed(Operator::Divide), from, .. })
                if let [part, whole] = &from[..]
                    && let (Some(part), Some(whole)) =
                        (self.addends_at(part), self.addends_at(whole))
                    && matches!((&part[..], &whole[..]), ([part], [whole]) if part.is_cached && !whole.is_cached) =>
            {
                ([whole, part].concat(), true)
            }
            _ => (self.addends(&value)?, false),
        };
        let (input, cached) = (the_input(&addends)?, addends.iter().find(|it| it.is_cached)?);
        let kind = match balance(&addends) {
            _ if is_a_share => UsageKind::Divided,
            0 => return Some(None),
            1.. => UsageKind::Added,
            _ => UsageKind::Subtracted,
        };
        let on_the_wire = includes_cached(&input.name, &cached.holder, &cached.name);
        let (input, cached) = (input.name.to_string(), cached.name.to_string());
        Some(Some(UsageUse { site: self.site_at(at), input, cached, on_the_wire, kind }))
    }

    /// A record or a call that has a field for each count, and fills them from a provider's.
    fn filled(&mut self, at: Place) -> Option<Option<UsageUse>> {
        let summary = self.summary(at.frame);
        let has_counts = |keys: &mut dyn Iterator<Item = &Name>| {
            keys.filter(|it| REQUESTS.is_input_count(it) || REQUESTS.is_cached_count(it)).count()
                > 0
        };
        let names_a_count = |term: TermId| matches!(&summary.term(term).kind, TermKind::Record { entries, .. } if has_counts(&mut entries.iter().map(|it| &it.0)));
        let record = match &summary.term(at.term).kind {
            TermKind::Call(call) if has_counts(&mut call.keywords().map(|it| it.0)) => {
                self.evaluator.record_of(&Arguments::of(at, call), |_| false)
            }
            TermKind::Concat(pieces) if pieces.iter().any(|&it| names_a_count(it)) => {
                self.evaluator.at(at)
            }
            _ if names_a_count(at.term) => self.evaluator.at(at),
            _ => return None,
        };
        let fields = self.fields(&record, &Name::default());
        let (_, input_key, written) =
            fields.iter().find(|it| it.0.is_empty() && REQUESTS.is_input_count(&it.1))?;
        let (holder, cached_key, cached) =
            fields.iter().find(|it| REQUESTS.is_cached_count(&it.1))?;
        let input = self.evaluator.written_field(&record, input_key)?;
        let (addends, cached) = (self.addends(&input)?, self.addends_at(cached)?);
        let (input, [cached]) = (the_input(&addends)?, &cached[..]) else { return None };
        let is_in_source = includes_cached(&input.name, &cached.holder, &cached.name)?;
        let kind = UsageKind::Filled {
            includes_cached: balance(&addends) + i32::from(is_in_source) > 0,
            is_converted: balance(&addends) != 0,
        };
        let Lazy::At(written) = *written else { return None };
        let on_the_wire = includes_cached(input_key, holder, cached_key);
        // A bare mapping with keys of its own is as often a line of a log.
        let is_typed = record.declared.is_some()
            || self
                .function(at.frame)
                .returns
                .as_ref()
                .is_some_and(|it| self.program.class_named(it).is_some())
                && std::ptr::eq(summary.unnamed(summary.result), summary.term(at.term))
            || self.call(at).is_some_and(|it| it.name.starts_with(char::is_uppercase));
        Some((is_typed || on_the_wire.is_some()).then(|| UsageUse {
            site: self.site_in(at.frame, self.span_of_field(at, written)),
            on_the_wire,
            input: input_key.to_string(),
            cached: cached_key.to_string(),
            kind,
        }))
    }

    /// A variable's term stands where it is assigned, which is the place to edit. A parameter's is not.
    fn span_of_field(&self, record: Place, value: Place) -> crate::base::Span {
        let term = self.evaluator.term(value);
        if value.frame == record.frame { term.span } else { self.span(record) }
    }

    /// Each field with the one that holds it, the latest first.
    fn fields(&mut self, record: &Value, holder: &Name) -> Vec<(Name, Name, Lazy)> {
        let mut fields = Vec::new();
        for piece in record.pieces() {
            let Kind::Record(entries) = piece.kind() else { continue };
            for (key, value) in entries {
                if holder.is_empty() && key.to_ascii_lowercase().ends_with("details") {
                    let details = self.evaluator.force(value);
                    fields.extend(self.fields(&details, key));
                }
                fields.push((holder.clone(), key.clone(), value.clone()));
            }
        }
        fields.reverse();
        fields
    }

    fn addends_at(&mut self, number: &Lazy) -> Option<Vec<Addend>> {
        let number = self.evaluator.force(number);
        self.addends(&number)
    }

    /// The counts that a number is a sum of, whatever they are multiplied by. Absent if it may be
    /// made of them in another way.
    fn addends(&mut self, number: &Value) -> Option<Vec<Addend>> {
        let (by, from, how) = match (number.kind(), number.origin()) {
            _ if !self.spend() || number.holds().text => return None,
            (Kind::Join(first, second), _) => {
                return Some([self.addends(first)?, self.addends(second)?].concat());
            }
            (Kind::Choice { then, otherwise, .. }, _) => {
                return the_only([self.addends(then)?, self.addends(otherwise)?]);
            }
            // Rust's `details.map(|it| it.cached_tokens)`.
            (Kind::Repeat(repeat), _) => return self.addends(&repeat.body),
            (Kind::Item { value, .. }, _) => return self.addends_at(value),
            (_, Some(Provenance::Field(of, name))) => {
                return Some(Vec::from_iter(self.addend(of, name)));
            }
            (_, Some(Provenance::ItemOf(option))) => return self.addends(option),
            (_, Some(Provenance::Made { by, from, how })) => (by, from, *how),
            _ => return Some(Vec::new()),
        };
        let inputs = Vec::from_iter(from.iter().map(|it| self.evaluator.force(it)));
        // `usage.input_tokens()` and `read_int(usage, "input_tokens")`.
        let key = inputs.iter().find_map(Value::constant);
        let read = inputs
            .iter()
            .find(|it| !it.is_empty())
            .and_then(|of| self.addend(of, key.as_deref().unwrap_or(by)));
        if how == Making::Unread && (read.is_some() || key.is_some()) {
            return Some(Vec::from_iter(read));
        }
        let is_a_difference = |it: &Value| {
            matches!(
                it.origin(),
                Some(Provenance::Made { how: Making::Computed(Operator::Subtract), .. })
            )
        };
        let mut parts = inputs.iter().map(|it| self.addends(it)).collect::<Option<Vec<_>>>()?;
        match how {
            Making::Computed(Operator::Add) => Some(parts.concat()),
            Making::Computed(Operator::Subtract) => {
                parts.last_mut()?.iter_mut().for_each(|it| it.is_negative ^= true);
                Some(parts.concat())
            }
            // `cached * (CACHED_PRICE - PRICE)` takes off.
            Making::Computed(_)
                if inputs
                    .iter()
                    .zip(&parts)
                    .any(|(it, part)| part.is_empty() && is_a_difference(it)) =>
            {
                None
            }
            // `min(cached, input)` only guards against a wrong report.
            Making::Least => parts
                .iter()
                .find(|it| it.iter().any(|it| it.is_cached))
                .cloned()
                .or_else(|| the_only(parts)),
            _ if how.is_a_measure() => Some(Vec::new()),
            _ => the_only(parts),
        }
    }

    /// The name may be a path, as in `gjson.Get(body, "usage.prompt_tokens")`.
    fn addend(&mut self, of: &Value, path: &str) -> Option<Addend> {
        let mut names = path.rsplit(['.', '/']);
        let name = names.next()?;
        let is_cached = REQUESTS.is_cached_count(name);
        let addend = || Addend {
            name: name.into(),
            holder: names.next().map_or_else(|| self.holder_name(of), Name::from),
            is_cached,
            is_negative: false,
        };
        (is_cached || REQUESTS.is_input_count(name)).then(addend)
    }

    fn holder_name(&mut self, holder: &Value) -> Name {
        match holder.pieces().find_map(Value::origin) {
            Some(Provenance::Field(_, name)) => name.clone(),
            Some(Provenance::ItemOf(option)) => self.holder_name(option),
            _ => Name::default(),
        }
    }
}

fn is_a_test_for_zero(condition: &Expr) -> bool {
    let ExprKind::Binary(Operator::Equal, _, right) = &condition.kind else { return false };
    matches!(right.kind, ExprKind::Number(0.0))
}

/// What all those parts have that have anything.
fn the_only(parts: impl IntoIterator<Item = Vec<Addend>>) -> Option<Vec<Addend>> {
    let mut parts = parts.into_iter().filter(|it| !it.is_empty());
    let first = parts.next().unwrap_or_default();
    parts.all(|it| it == first).then_some(first)
}

fn the_input(addends: &[Addend]) -> Option<&Addend> {
    let mut inputs = addends.iter().filter(|it| !it.is_cached);
    inputs.next().filter(|it| !it.is_negative && inputs.next().is_none())
}

/// How many times more the cached count is added than taken off.
fn balance(addends: &[Addend]) -> i32 {
    addends.iter().filter(|it| it.is_cached).map(|it| if it.is_negative { -1 } else { 1 }).sum()
}
