//! Finds the markers in a value, each with the branches and loops on the way to it.

use rustc_hash::FxHashMap;

use super::Reach;
use super::bounds::Looping;
use super::conditions::{Loops, Symbol, Taken, Test, Weight, are_compatible, symbol};
use crate::base::{Span, Text};
use crate::extract::assemble::model_named;
use crate::flow::Evaluator;
use crate::flow::trail::StepKind;
use crate::flow::value::{Guard, Kind, Lazy, Making, Place, Provenance, Value};
use crate::form::Name;
use crate::knowledge::{MARKERS, Section};
use crate::model::{Repeats, Role, Severity, Spelling, Ttl};
use crate::provider::request::{MODEL, role_named};
use crate::semantic::{FunctionRef, TermId, TermKind};
use crate::template::tree;

/// Blocks nest no deeper than this, but objects that refer to each other do.
const MAX_NESTING: usize = 16;
/// One marker is found once for each way to it, and branches multiply the ways.
const MOST_MARKS: usize = 200;

pub struct MarkerSearch<'e, 'w> {
    pub(super) evaluator: &'e mut Evaluator<'w>,
    pub(super) reach: &'e Reach,
    pub(super) marks: Vec<FoundMarker>,
    sweeps: FxHashMap<FunctionRef, Vec<TermId>>,
    /// Which values hold a marker. Each is kept, so that its identity is not used again.
    marked: FxHashMap<(usize, bool, bool), (Value, bool)>,
    /// One tested value, list or loop is met again on the way to each marker.
    pub(super) weights: FxHashMap<Test, ([Value; 2], Option<Weight>)>,
    loops: FxHashMap<usize, (Value, Looping)>,
    pub(super) lengths: FxHashMap<(usize, Option<Name>), (Value, Repeats)>,
}

pub struct MarkedRequest {
    pub model: Option<String>,
    /// It is a record with sections, and not one list on its own.
    pub is_shaped: bool,
    pub marks: Vec<FoundMarker>,
}

#[derive(Clone)]
pub struct FoundMarker {
    pub span: Span,
    /// The write that put it on, which tells it from others of the same span.
    pub put: Option<Place>,
    pub spelling: Spelling,
    /// Each TTL that it may have, and when.
    pub ttls: Vec<(Vec<Taken>, Ttl)>,
    pub route: Route,
}

/// The way from a request to a block.
#[derive(Clone, Default)]
pub struct Route {
    /// Absent while the walk is in the request's own record.
    pub section: Option<Section>,
    pub facts: Vec<Taken>,
    pub loops: Vec<Looping>,
    /// Code that counts its markers leaves this one out when the slots are full.
    pub is_optional: bool,
    /// A test picks its item from among others that are in sight.
    pub is_picked: bool,
    /// Names the block, which carries one marker however many are put on it.
    pub block: Symbol,
    /// Its item's distance from the end of the list, if it was written by that.
    pub from_end: i64,
    /// Its item was written at a position that does not show.
    pub is_unordered: bool,
    /// Another item follows it.
    pub is_followed: bool,
    /// What a slice on the way leaves of the next loop.
    pub width: Option<Repeats>,
    /// It is an item of a list, so a list here would be another conversation, not its content.
    pub is_item: bool,
    /// A framework turns what is here into the marker of the provider in use.
    pub is_translated: bool,
    /// Where options that are made elsewhere are put on the block.
    pub options: Option<Place>,
    /// The keys that a later write replaces.
    pub replaced: Vec<Name>,
    pub put: Option<Place>,
    pub depth: usize,
    /// The conditions on the way, and the role that they give a message.
    pub conditions: Vec<Place>,
    pub role: Option<(Role, Symbol)>,
    /// Where its block is picked, if that may be a thinking block.
    pub on_thinking: Option<(Span, Severity)>,
}

impl Route {
    pub fn to(section: Section) -> Self {
        Self { section: Some(section), block: symbol(section), ..Self::default() }
    }

    fn under(&self, weight: Option<Weight>) -> Option<Self> {
        let weight = weight.filter(|it| are_compatible(&it.facts, &self.facts))?;
        let mut route = self.clone();
        route.facts.extend(weight.facts);
        route.is_optional |= weight.is_budgeted;
        route.role = weight.role.or(route.role);
        if matches!(weight.role, Some((Role::System, _))) && route.section.is_some() {
            route.section = Some(Section::System);
        }
        for (rounds, repeats) in weight.limits {
            // A loop over a list that was built in sight cannot always be told from its items.
            let is_known = route.loops.iter().any(|it| rounds.may_be(it));
            route.is_picked |= !is_known || !matches!(rounds, Loops::Any);
            for looping in route.loops.iter_mut().filter(|it| !is_known || rounds.may_be(it)) {
                looping.repeats =
                    looping.repeats.tighter(if is_known { repeats } else { Repeats::Limited });
            }
        }
        Some(route)
    }

    /// The way to a field or an item.
    fn to_part(&self, inner: &Lazy, is_item: bool) -> Self {
        let put = if let Lazy::At(place) = inner { Some(*place) } else { None };
        Self { put, is_item, replaced: Vec::new(), depth: self.depth + 1, ..self.clone() }
    }
}

impl<'e, 'w> MarkerSearch<'e, 'w> {
    pub fn new(evaluator: &'e mut Evaluator<'w>, reach: &'e Reach) -> Self {
        Self {
            evaluator,
            reach,
            marks: Vec::new(),
            sweeps: FxHashMap::default(),
            marked: FxHashMap::default(),
            weights: FxHashMap::default(),
            lengths: FxHashMap::default(),
            loops: FxHashMap::default(),
        }
    }

    /// The markers of a record that is shaped like a request, or else of a list.
    pub fn request(&mut self, value: &Value) -> Option<MarkedRequest> {
        let parsed = match value.kind() {
            Kind::Text(text) => json_request(text),
            // One message on its own is a part of some request's turns.
            _ => self
                .evaluator
                .field_in_any_spelling(value, "role")
                .filter(|_| !value.holds().items)
                .map(|_| Value::item(value.clone())),
        };
        let value = parsed.as_ref().unwrap_or(value);
        let is_shaped = value.holds().records;
        let section =
            value.name().and_then(|name| MARKERS.section(name)).unwrap_or(Section::Messages);
        self.walk(value, &if is_shaped { Route::default() } else { Route::to(section) });
        if is_shaped {
            // A block on its own has a marker's key too.
            if self.evaluator.field_in_any_spelling(value, "messages").is_none() {
                self.marks.retain(|mark| mark.route.section.is_some());
            }
            self.add_framework_marks(value);
            self.add_relayed_marks(value);
        }
        let marks = Some(std::mem::take(&mut self.marks)).filter(|marks| !marks.is_empty())?;
        let model = MODEL.iter().find_map(|key| self.evaluator.field_in_any_spelling(value, key));
        let model = model.and_then(|model| model_named(self.evaluator, &model));
        Some(MarkedRequest { model, is_shaped, marks })
    }

    fn walk(&mut self, value: &Value, route: &Route) {
        if route.depth > MAX_NESTING || self.marks.len() >= MOST_MARKS || !self.evaluator.spend() {
            return;
        }
        if value.declared.as_ref().is_some_and(|it| MARKERS.blocks.ends(&it.name)) {
            let span = value.declared.as_ref().map(|it| it.span).unwrap_or_default();
            return self.add(span, Spelling::CachePoint, None, route);
        }
        match value.kind() {
            Kind::Join(first, second) => {
                let mut before = Route {
                    is_followed: route.is_followed || second.holds().items,
                    ..route.clone()
                };
                if let Kind::Record(entries) = second.kind() {
                    before.replaced.extend(entries.iter().map(|(key, _)| key.clone()));
                }
                self.walk(first, &before);
                self.walk(second, route);
            }
            Kind::Choice { guard, then, otherwise } => {
                for (arm, holds) in [(then, true), (otherwise, false)] {
                    // Most branches have no marker, and their conditions need no weighing.
                    if self.has_marks(arm, route)
                        && let Some(route) = self.arm(route, *guard, value, holds)
                    {
                        self.walk(arm, &route);
                    }
                }
            }
            Kind::Repeat(repeat) if self.has_marks(&repeat.body, route) => {
                if !self.loops.contains_key(&value.identity()) {
                    let looping = self.looping(repeat);
                    self.loops.insert(value.identity(), (value.clone(), looping));
                }
                let (mut route, mut looping) =
                    (route.clone(), self.loops[&value.identity()].1.clone());
                looping.repeats =
                    looping.repeats.tighter(route.width.take().unwrap_or(Repeats::Unbounded));
                route.loops.push(looping);
                self.walk(&repeat.body, &route);
            }
            Kind::View { of, window, .. } => {
                let width = Some(self.width(of, window));
                self.walk(of, &Route { width, ..route.clone() });
            }
            Kind::Collection { items, .. } => self.walk(items, route),
            Kind::Item { key, value: item } if !route.is_item && route.section.is_some() => {
                self.item(key.as_ref(), item, symbol(value.identity()), route);
            }
            Kind::Record(entries) => {
                for (key, field) in entries.iter().filter(|it| !route.replaced.contains(&it.0)) {
                    self.field(key, field, route);
                }
            }
            Kind::Input(input)
                if let Provenance::Made { by, from, how: Making::Unread } = &input.origin =>
            {
                self.built(by, from, input.span, route);
            }
            _ => {}
        }
    }

    /// Whether a marker stands in a value on any path. The search that tells is not guarded.
    fn has_marks(&mut self, value: &Value, route: &Route) -> bool {
        let key = (value.identity(), route.section.is_some(), route.is_item);
        if let Some((_, known)) = self.marked.get(&key) {
            return *known;
        }
        self.marked.insert(key, (value.clone(), false));
        let earlier = std::mem::take(&mut self.marks);
        let plain = Route {
            section: route.section,
            is_item: route.is_item,
            depth: route.depth,
            ..Route::default()
        };
        let has_marks = value.pieces().any(|piece| {
            self.walk(piece, &plain);
            !self.marks.is_empty()
        });
        self.marks = earlier;
        self.marked.insert(key, (value.clone(), has_marks));
        has_marks
    }

    fn arm(
        &mut self,
        route: &Route,
        guard: Option<Guard>,
        choice: &Value,
        holds: bool,
    ) -> Option<Route> {
        let mut route = route.under(self.weigh_arm(guard, symbol(choice.identity()), holds))?;
        route.conditions.extend(guard.map(|it| it.condition));
        if let Some(guard) = guard.filter(|_| holds) {
            let condition = self.evaluator.term(guard.condition).span;
            for looping in route.loops.iter_mut().filter(|it| it.breaks.contains(&condition)) {
                looping.repeats = looping.repeats.tighter(Repeats::AtMost(1));
            }
        }
        Some(route)
    }

    fn item(&mut self, key: Option<&Value>, item: &Lazy, own: Symbol, route: &Route) {
        let turn = route.from_end;
        let mut route = Route { block: symbol((route.block, own)), ..route.to_part(item, true) };
        let offset = key.and_then(|key| self.evaluator.linear(key)?.offset_from_an_end());
        if key.is_some() {
            route.block = offset.map_or(route.block, |offset| {
                symbol((route.section, route.depth, route.from_end, offset))
            });
            route.is_unordered |= offset.is_none_or(|offset| offset >= 0);
            route.is_followed = offset != Some(-1);
            if route.from_end == 0 {
                route.from_end = offset.unwrap_or(0).min(0);
            }
        }
        let item = self.evaluator.force(item);
        let role = self.evaluator.field_in_any_spelling(&item, "role").and_then(|it| it.constant());
        if role.and_then(|role| role_named(&role)) == Some(Role::System) {
            route.section = Some(Section::System);
        }
        route.on_thinking = offset.and_then(|at| self.may_be_thinking(&item, turn, at, &route));
        self.walk(&item, &route);
    }

    fn field(&mut self, key: &str, field: &Lazy, route: &Route) {
        let mut inner = route.to_part(field, false);
        if let Some(spelling) = MARKERS.spelling(key) {
            let marker = self.evaluator.force(field);
            let written = marker.trail.steps().next().map(|step| step.span);
            inner.put = route.options.or(inner.put);
            let put = inner.put.map(|it| self.evaluator.term(it).span);
            let span = written.filter(|_| route.options.is_none()).or(put).unwrap_or_default();
            return self.marker(&marker, span, spelling, &inner);
        }
        match (route.section, MARKERS.section(key)) {
            (None, Some(section)) => {
                (inner.section, inner.block) = (Some(section), symbol(section))
            }
            (Some(_), _) if MARKERS.is_carrier(key) => {
                inner.on_thinking = None;
                let is_shared =
                    |it: &Place| matches!(self.evaluator.term(*it).kind, TermKind::Named { .. });
                if MARKERS.translated.is(key) {
                    (inner.is_translated, inner.options) = (true, inner.put.filter(is_shared));
                }
            }
            _ => return,
        }
        let value = self.evaluator.force(field);
        self.walk(&value, &inner);
    }

    /// What an SDK's constructor or builder makes: `NewUserMessage(block)`, `builder.system(blocks)`.
    fn built(&mut self, by: &str, from: &[Lazy], span: Span, route: &Route) {
        let Some((receiver, arguments)) = from.split_first() else { return };
        let is_type = by.starts_with(char::is_uppercase);
        if route.section.is_some()
            && (MARKERS.blocks.ends(by)
                || is_type && MARKERS.spelling(by) == Some(Spelling::CachePoint))
        {
            let settings = arguments.first().map(|it| self.evaluator.force(it));
            return self.add(span, Spelling::CachePoint, settings.as_ref(), route);
        }
        match arguments {
            _ if is_type && MARKERS.constructors.ends(by) => {
                for argument in arguments {
                    let content = self.evaluator.force(argument);
                    self.walk(
                        &content,
                        &Route {
                            block: symbol((route.block, content.identity())),
                            ..route.to_part(argument, false)
                        },
                    );
                }
            }
            [] if by != "build" => {}
            _ if !is_type && arguments.len() < 2 => {
                let builder = self.evaluator.force(receiver);
                if matches!(builder.origin(), Some(Provenance::Made { .. })) {
                    self.walk(&builder, route);
                    arguments.iter().for_each(|value| self.field(by, value, route));
                }
            }
            _ => {}
        }
    }

    fn marker(&mut self, marker: &Value, span: Span, spelling: Spelling, route: &Route) {
        match marker.kind() {
            Kind::Choice { guard, then, otherwise } if self.evaluator.spend() => {
                for (arm, holds) in [(then, true), (otherwise, false)] {
                    if !arm.is_empty()
                        && let Some(route) = self.arm(route, *guard, marker, holds)
                    {
                        self.marker(arm, span, spelling, &route);
                    }
                }
            }
            _ if self.is_marker(marker, spelling, span) => {
                self.add(span, spelling, Some(marker), route)
            }
            _ => {}
        }
    }

    /// An unknown value counts unless it comes with each item, whose marker is only passed on.
    fn is_marker(&mut self, marker: &Value, spelling: Spelling, span: Span) -> bool {
        let is_named = |name: &str| MARKERS.signs.within(name);
        let mut has_sign =
            marker.holds().records && marker.declared.as_ref().is_some_and(|it| is_named(&it.name));
        for piece in marker.pieces() {
            has_sign |= match piece.kind() {
                Kind::Record(entries) if entries.iter().any(|it| self.is_copied(&it.1)) => {
                    return false;
                }
                Kind::Record(entries) => entries.iter().any(|(_, field)| {
                    let field = self.evaluator.force(field);
                    matches!(field.kind(), Kind::External(name, _) if is_named(name))
                        || field.constant().is_some_and(|text| is_named(&text))
                }),
                Kind::External(name, _) => is_named(name),
                _ => matches!(piece.origin(), Some(Provenance::Made { by, .. }) if is_named(by)),
            };
        }
        match marker.first_piece().kind() {
            _ if has_sign => true,
            Kind::Record(_) => spelling != Spelling::CacheControl,
            Kind::Input(_) | Kind::External(..) => {
                let mut signs = MARKERS.signs.stems().iter();
                signs.any(|sign| self.evaluator.program.mentions(span.file, sign))
                    && !self.comes_with_an_item(marker)
            }
            _ => false,
        }
    }

    /// `Type: block.CacheControl.Type` only gives a marker another type.
    fn is_copied(&mut self, field: &Lazy) -> bool {
        let Lazy::At(place) = field else { return false };
        let path = self.evaluator.frame(place.frame).summary.path(place.term);
        let mut names = path.rsplit('.');
        names.next().is_some_and(|it| MARKERS.is_kind_field(it))
            && names.next().is_some_and(|it| MARKERS.spelling(it).is_some())
    }

    fn comes_with_an_item(&mut self, value: &Value) -> bool {
        match value.first_piece().origin() {
            Some(Provenance::ItemOf(_)) => true,
            Some(Provenance::Field(of, _)) => self.comes_with_an_item(of),
            Some(Provenance::Made { from, .. }) => from.iter().any(|input| {
                let input = self.evaluator.force(input);
                self.evaluator.spend() && self.comes_with_an_item(&input)
            }),
            _ => false,
        }
    }

    fn add(&mut self, span: Span, spelling: Spelling, marker: Option<&Value>, route: &Route) {
        let mut route = route.clone();
        // A marker that was on an item before a loop went through the list is not put on again.
        if let Some(put) = route.put {
            route
                .loops
                .retain(|it| it.walks.iter().any(|&walk| self.evaluator.is_in_walk(put, walk)));
            route.is_optional |= self.is_swept_later(put);
        }
        route.on_thinking = route.on_thinking.filter(|it| !self.is_type_tested(it.0, &route));
        let ttls =
            marker.map_or_else(|| vec![(Vec::new(), Ttl::Default)], |marker| self.ttls(marker));
        let spelling = if route.is_translated { Spelling::Framework } else { spelling };
        self.marks.push(FoundMarker { span, put: route.put, spelling, ttls, route });
    }

    fn is_swept_later(&mut self, put: Place) -> bool {
        let (evaluator, sweeps) = (&*self.evaluator, &mut self.sweeps);
        evaluator.chain(put).any(|step| {
            let Some(function) = evaluator.frame(step.frame).function else { return false };
            let sweeps = sweeps
                .entry(function)
                .or_insert_with(|| self.reach.sweeps(evaluator.program, function));
            sweeps.last().is_some_and(|&sweep| {
                sweep > step.term && !is_in_the_same_loop(evaluator, step, sweep)
            })
        })
    }

    /// The TTLs that the `ttl` field of a marker or of a middleware may give.
    pub(super) fn ttls(&mut self, marker: &Value) -> Vec<(Vec<Taken>, Ttl)> {
        let mut keys = MARKERS.ttl_keys.iter();
        let written = keys.find_map(|key| self.evaluator.field_in_any_spelling(marker, key));
        let is_plain = match marker.first_piece().origin() {
            Some(Provenance::Made { by, from, .. }) => {
                by.starts_with(char::is_uppercase) && (from.len() < 2 || marker.holds().records)
            }
            _ => marker.holds().records,
        };
        let mut ttls = Vec::new();
        match written {
            Some(ttl) => self.each_ttl(&ttl, &Route::default(), &mut ttls),
            None => ttls.push((Vec::new(), if is_plain { Ttl::Default } else { Ttl::Computed })),
        }
        ttls
    }

    fn each_ttl(&mut self, ttl: &Value, route: &Route, ttls: &mut Vec<(Vec<Taken>, Ttl)>) {
        let ttl = match ttl.kind() {
            Kind::Choice { guard, then, otherwise } if self.evaluator.spend() => {
                for (arm, holds) in [(then, true), (otherwise, false)] {
                    self.arm(route, *guard, ttl, holds)
                        .inspect(|route| self.each_ttl(arm, route, ttls));
                }
                return;
            }
            _ if ttl.is_empty() => Ttl::Default,
            Kind::Text(text) => Ttl::parse(text.as_str()),
            Kind::External(name, _) => MARKERS.ttl_constant(name).unwrap_or(Ttl::Computed),
            _ => Ttl::Computed,
        };
        ttls.push((route.facts.clone(), ttl));
    }
}

/// A loop that marks some items and clears the others leaves its own markers in place.
fn is_in_the_same_loop(evaluator: &Evaluator, mark: Place, sweep: TermId) -> bool {
    let summary = &evaluator.frame(mark.frame).summary;
    summary.loops_around(mark.term).any(|(current, rounds)| (current..rounds.end).contains(&sweep))
}

/// A request that is written as JSON inside a string.
fn json_request(text: &Text) -> Option<Value> {
    fn value(node: &tree::Node, text: &Text) -> Value {
        let span = text.span_of(node.span.range());
        let items = node.items().iter().map(|item| Value::item(value(item, text)));
        let fields =
            node.fields().map(|(key, field)| (key.into(), Lazy::Ready(value(field, text))));
        let own = match node.as_str() {
            Some(text) => Value::text(text, span),
            None if node.entries().is_empty() => items.fold(Value::nothing(), Value::join),
            None => Kind::Record(fields.collect()).into(),
        };
        own.step(StepKind::Read, "", span)
    }
    let json = Some(text.as_str()).filter(|it| it.trim_start().starts_with('{'))?;
    Some(value(&tree::parse(tree::Format::Json, json, text.span().file).ok()?, text))
}
