//! Jinja's `sort` filter. The other syntaxes have none, or sort maps by themselves.

use crate::fix::edit::Edit;
use crate::model::{Disorder, DisorderCause};
use crate::template::Syntax;

/// By default the filter folds case, which leaves `a` and `A` in the order in which they came.
const SORT: &str = " | sort(case_sensitive=true)";

pub(super) fn sort(syntax: Syntax, source: &str, disorder: &Disorder) -> Option<Vec<Edit>> {
    let read = disorder.read.range();
    let range = read.start..read.start + source[read].split('|').next()?.trim_end().len();
    let (before, text, after) = (
        source[..range.start].trim_end(),
        &source[range.clone()],
        source[range.end..].trim_start(),
    );
    let is_operand = text.chars().all(|c| c.is_alphanumeric() || "_.()".contains(c))
        && !text.ends_with("values()");
    let looped =
        before.ends_with(" in") && ["%}", "-%}", "if "].iter().any(|end| after.starts_with(end));
    let joined =
        after.strip_prefix('|').is_some_and(|filter| filter.trim_start().starts_with("join"));
    let applies = disorder.cause != DisorderCause::JsonKeys && syntax == Syntax::Jinja;
    (applies && is_operand && (looped || joined))
        .then(|| vec![Edit::insert(disorder.read.file, range.end, SORT)])
}
