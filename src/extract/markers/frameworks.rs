//! The markers that the code does not write itself: a framework's, and those of a relay's caller.

use std::time::Duration;

use super::search::{FoundMarker, MarkerSearch, Route};
use crate::base::Span;
use crate::flow::Evaluator;
use crate::flow::value::{FrameId, Kind, Lazy, Place, Provenance, Value};
use crate::knowledge::{HINTS, MARKERS, Section, SectionOption};
use crate::model::{Spelling, Ttl};
use crate::semantic::TermKind;

const LONG_TTL: Duration = Duration::from_secs(3600);
/// A client that marks its requests at all often fills every slot.
const CALLERS_MARKERS: u64 = 4;

impl MarkerSearch<'_, '_> {
    pub(super) fn add_framework_marks(&mut self, request: &Value) {
        for holder in option_holders(self.evaluator, request) {
            for option in &MARKERS.options {
                if let Some((span, ttl)) = self.option_ttl(&holder, option) {
                    self.marks.push(plain(
                        span,
                        Spelling::Framework,
                        ttl,
                        Route::to(option.section),
                    ));
                }
            }
        }
        let Some(list) = self.evaluator.written_field(request, "middleware") else { return };
        for piece in list.pieces() {
            let Kind::Item { value, .. } = piece.kind() else { continue };
            let made = self.evaluator.force(value);
            let Kind::Input(input) = made.first_piece().kind() else { continue };
            let Provenance::Made { by, .. } = &input.origin else { continue };
            for &section in MARKERS.middleware(by).into_iter().flat_map(|it| &it.sections) {
                if self.may_have(request, section) {
                    // Its marker replaces one that is on the last block already.
                    self.marks
                        .retain(|it| it.route.section != Some(section) || it.route.is_followed);
                    let mark =
                        plain(input.span, Spelling::Framework, Ttl::Default, Route::to(section));
                    let ttls = self.ttls(&made);
                    self.marks.push(FoundMarker { ttls, ..mark });
                }
            }
        }
    }

    /// An agent is given its messages later, and its tools and system prompt now or never.
    fn may_have(&mut self, request: &Value, section: Section) -> bool {
        let key = if section == Section::Tools { "tools" } else { "system_prompt" };
        section >= Section::Messages
            || self.evaluator.field_in_any_spelling(request, key).is_some_and(|it| !it.is_empty())
    }

    fn option_ttl(&mut self, request: &Value, option: &SectionOption) -> Option<(Span, Ttl)> {
        let value = self.evaluator.written_field(request, &option.key)?;
        let flag =
            option.long_with.as_ref().and_then(|key| self.evaluator.written_field(request, key));
        let [is_on, is_off] = [&option.on_with, &option.off_with].map(|key| {
            key.as_ref().is_some_and(|key| self.evaluator.written_field(&value, key).is_some())
        });
        let ttl = match (value.kind(), flag.as_ref().map(Value::kind)) {
            _ if option.on_with.is_some() => (is_on && !is_off).then_some(Ttl::Computed)?,
            (Kind::Text(written), _) => Ttl::parse(written.as_str()),
            (Kind::Bool(true), _) if option.needs_ttl => return None,
            (Kind::Bool(true), None | Some(Kind::Bool(false))) => Ttl::Default,
            (Kind::Bool(true), Some(Kind::Bool(true))) => Ttl::Fixed(LONG_TTL),
            (Kind::Bool(true), Some(_)) => Ttl::Computed,
            _ => return None,
        };
        let written = request.pieces().find_map(|piece| match piece.kind() {
            Kind::Record(entries) => entries.iter().find(|it| it.0 == option.key),
            _ => None,
        });
        let (_, Lazy::At(place)) = written? else { return None };
        Some((self.evaluator.term(*place).span, ttl)).filter(|it| !matches!(it.1, Ttl::Invalid(_)))
    }

    /// A relay that always adds a marker to the body that it is sent keeps the caller's own too.
    pub(super) fn add_relayed_marks(&mut self, request: &Value) {
        let Kind::Input(body) = request.first_piece().kind() else { return };
        let is_always_added = |it: &FoundMarker| it.route.facts.is_empty() && !it.route.is_optional;
        let program = self.evaluator.program;
        let clears_any = |&function| !self.reach.sweeps(program, function).is_empty();
        let is_the_callers = match &body.origin {
            Provenance::OutsideMapping => true,
            Provenance::Made { by, .. } => HINTS.parsers.is(by),
            Provenance::Field(of, name) => {
                name == "body" && of.name().is_some_and(|it| HINTS.requests.is(it))
            }
            _ => false,
        };
        if is_the_callers
            && self.marks.iter().any(is_always_added)
            && !self.reach.functions.iter().any(clears_any)
        {
            let own = (0..CALLERS_MARKERS).map(|block| {
                plain(
                    body.span,
                    Spelling::CacheControl,
                    Ttl::Computed,
                    Route { block, ..Route::to(Section::Messages) },
                )
            });
            self.marks.extend(own);
        }
    }
}

/// The tools of the model whose method this is, as the field of a request.
pub(super) fn bound_tools(evaluator: &mut Evaluator, method: Place) -> Option<Value> {
    let TermKind::Field { of, .. } = evaluator.term(method).kind else { return None };
    let mut model = evaluator.at(method.beside(of));
    // Other settings may follow, as in `model.bind_tools(tools).with_retry()`.
    loop {
        let (by, from) = model.pieces().find_map(|it| match it.origin()? {
            Provenance::Made { by, from, .. } if evaluator.spend() => Some((by, from)),
            _ => None,
        })?;
        if MARKERS.binders.is(by) {
            return Some(Kind::Record(vec![("tools".into(), from.get(1)?.clone())]).into());
        }
        model = evaluator.force(from.first()?);
    }
}

/// A request or agent, and the objects in it that take options.
fn option_holders(evaluator: &mut Evaluator, request: &Value) -> Vec<Value> {
    let inner =
        MARKERS.option_holders.iter().filter_map(|key| evaluator.written_field(request, key));
    inner.chain([request.clone()]).collect()
}

/// Whether a function is one such as `@agent.instructions`, whose text its agent puts after its marker.
pub fn follows_a_marker(evaluator: &mut Evaluator, function: FrameId) -> bool {
    let summary = &evaluator.frame(function).summary;
    summary.decorators.iter().any(|&decorator| {
        let TermKind::Field { of, name, .. } = &summary.term(decorator).kind else { return false };
        MARKERS.options.iter().filter(|it| it.followed_by.as_deref() == Some(name)).any(|option| {
            let agent = evaluator.at(function.at(*of));
            option_holders(evaluator, &agent).iter().any(|holder| {
                let set = evaluator.written_field(holder, &option.key);
                set.is_some_and(|it| matches!(it.kind(), Kind::Bool(true) | Kind::Text(_)))
            })
        })
    })
}

fn plain(span: Span, spelling: Spelling, ttl: Ttl, route: Route) -> FoundMarker {
    FoundMarker { span, put: None, spelling, ttls: vec![(Vec::new(), ttl)], route }
}
