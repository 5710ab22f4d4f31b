//! Collects the markers that each request holds once a function has run.

use super::guards::{Guards, LoopId, Symbol, symbol};
use super::knowledge::{KNOWN, Section, fold};
use super::run::Run;
use super::value::{Atom, Case, Object, ObjectId, Slot, Step, Value};
use crate::base::Span;
use crate::model::{Role, Spelling, Ttl};
use crate::provider::request::role_named;

const DEEPEST_MARKER: usize = 14;
const MOST_VISITS: usize = 200_000;

pub struct Request {
    pub model: Option<String>,
    pub marks: Vec<Mark>,
}

#[derive(Clone)]
pub struct Mark {
    pub span: Span,
    /// The step at which it was put on, which tells it from others of the same span.
    pub time: usize,
    pub spelling: Spelling,
    /// Each TTL that it may have, and when.
    pub ttls: Vec<(Guards, Ttl)>,
    pub place: Place,
}

/// The way from a request to a block.
#[derive(Clone)]
pub struct Place {
    pub section: Section,
    pub guards: Guards,
    pub loops: Vec<LoopId>,
    /// Names the block, which carries one marker however many are put on it.
    pub block: Symbol,
    /// Whether its order among the blocks of its section is known, and whether it is the last.
    pub is_ordered: bool,
    pub is_last: bool,
    /// It is an item of a list, so a list here would be another conversation, not its content.
    is_item: bool,
    /// A framework turns what is here into the marker of the provider in use.
    is_translated: bool,
    depth: usize,
}

struct Search<'s, 'r, 'p> {
    run: &'s Run<'r, 'p>,
    marks: Vec<Mark>,
    visits: usize,
}

impl Place {
    pub fn new(section: Section, guards: Guards) -> Self {
        let (loops, block) = (Vec::new(), symbol(section));
        Self {
            section,
            guards,
            loops,
            block,
            is_ordered: true,
            is_last: true,
            is_item: false,
            is_translated: false,
            depth: 0,
        }
    }
}

impl Run<'_, '_> {
    /// Records shaped like a request, and then the marked lists that are in none of them.
    pub fn requests(&self) -> Vec<Request> {
        let mut search = Search { run: self, marks: Vec::new(), visits: 0 };
        let objects = || (0..self.objects.len()).filter(|id| !self.scopes.contains_key(id));
        let mut requests: Vec<_> = objects().filter_map(|id| search.request(id)).collect();
        requests.extend(objects().filter_map(|id| search.list(id)));
        requests.sort_by_key(|request| std::cmp::Reverse(request.marks.len()));
        requests
    }

    pub(super) fn get<'v>(&'v self, id: ObjectId, key: &str) -> Option<&'v Value> {
        Some(&self.objects[id].slots[self.find(id, &Step::Key(fold(key)))?].value)
    }

    /// The TTLs that the `ttl` field of a marker or of a middleware may give.
    pub(super) fn ttls(&self, id: ObjectId) -> Vec<(Guards, Ttl)> {
        let object = &self.objects[id];
        let Some(value) = KNOWN.ttl_keys.iter().find_map(|key| self.get(id, key)) else {
            let is_unknown = object.is_open && !KNOWN.has_sign(&object.name);
            return vec![(
                Guards::default(),
                if is_unknown { Ttl::Computed } else { Ttl::Default },
            )];
        };
        let ttl = |case: &Case| match &case.atom {
            Atom::Nothing => Ttl::Default,
            Atom::Text(text) if text.is_empty() => Ttl::Default,
            Atom::Text(text) => Ttl::parse(text),
            Atom::Object(id) => {
                KNOWN.ttl_constant(&self.objects[*id].name).unwrap_or(Ttl::Computed)
            }
            _ => Ttl::Computed,
        };
        value.0.iter().map(|case| (case.guards.clone(), ttl(case))).collect()
    }
}

impl Search<'_, '_, '_> {
    fn request(&mut self, id: ObjectId) -> Option<Request> {
        let object = &self.run.objects[id];
        let mut filled = Vec::new();
        for slot in &object.slots {
            let Step::Key(key) = &slot.step else { continue };
            let Some(section) = KNOWN.section(key).filter(|it| !filled.contains(it)) else {
                continue;
            };
            let before = self.marks.len();
            self.value(&slot.value, &Place::new(section, Guards::default()));
            filled.extend((self.marks.len() > before).then_some(section));
        }
        if ["model", "messages"].iter().all(|key| self.run.get(id, key).is_some()) {
            let place = Place::new(Section::Request, Guards::default());
            object.slots.iter().for_each(|slot| self.marker(slot, &place));
        }
        let mut marks = std::mem::take(&mut self.marks);
        self.run.add_framework_marks(id, &mut marks);
        let model = self.run.get(id, "model").and_then(Value::text).map(ToString::to_string);
        (!marks.is_empty()).then_some(Request { model, marks })
    }

    fn list(&mut self, id: ObjectId) -> Option<Request> {
        let object = &self.run.objects[id];
        let place =
            Place::new(KNOWN.section(&object.name).unwrap_or(Section::Messages), Guards::default());
        self.items(object, id, &place);
        let marks = std::mem::take(&mut self.marks);
        (!marks.is_empty()).then_some(Request { model: None, marks })
    }

    fn value(&mut self, value: &Value, place: &Place) {
        for (guards, id) in value.objects() {
            self.visits += 1;
            let is_in_budget = place.depth < DEEPEST_MARKER && self.visits < MOST_VISITS;
            if let Some(guards) = place.guards.and(guards).filter(|_| is_in_budget) {
                self.object(id, Place { guards, depth: place.depth + 1, ..place.clone() });
            }
        }
    }

    fn object(&mut self, id: ObjectId, mut place: Place) {
        let object = &self.run.objects[id];
        let role = self.run.get(id, "role").and_then(Value::text).and_then(|role| role_named(role));
        if role == Some(Role::System) || object.name == "systemmessage" {
            place.section = Section::System;
        }
        for slot in &object.slots {
            match &slot.step {
                Step::Key(key) if KNOWN.is_carrier(key) => {
                    let is_translated = place.is_translated || KNOWN.is_translated(key);
                    self.value(
                        &slot.value,
                        &Place { is_item: false, is_translated, ..place.clone() },
                    );
                }
                _ => self.marker(slot, &place),
            }
        }
        if !place.is_item {
            self.items(object, id, &place);
        }
    }

    fn items(&mut self, list: &Object, id: ObjectId, place: &Place) {
        let last =
            list.slots.iter().rposition(|slot| matches!(slot.step, Step::Item | Step::Items));
        let mut slots: Vec<_> = list.slots.iter().enumerate().collect();
        slots.sort_by_key(
            |(_, slot)| if let Step::FromEnd(back) = slot.step { -back } else { i64::MIN },
        );
        for (at, slot) in slots {
            let (is_ordered, is_last) = match slot.step {
                Step::Key(_) => continue,
                Step::Item | Step::Items => (true, Some(at) == last),
                Step::FromEnd(back) => (true, back == 1),
                Step::At(_) => (false, false),
            };
            let inner = Place {
                loops: [&place.loops[..], &slot.loops].concat(),
                block: if let Step::At(index) = slot.step { index } else { symbol((id, at)) },
                is_ordered: place.is_ordered && is_ordered,
                is_last: place.is_last && is_last,
                is_item: slot.step != Step::Items,
                ..place.clone()
            };
            self.value(&slot.value, &inner);
        }
    }

    fn marker(&mut self, slot: &Slot, place: &Place) {
        let Step::Key(key) = &slot.step else { return };
        let Some(spelling) = KNOWN.spelling(key) else { return };
        for case in &slot.value.0 {
            let (Atom::Object(id), Some(stamp)) = (&case.atom, &case.stamp) else { continue };
            let Some(guards) = place.guards.and(&case.guards) else { continue };
            if stamp.time < self.run.swept_at || !self.is_marker(*id, spelling, stamp.span) {
                continue;
            }
            let mut place = Place { guards, ..place.clone() };
            place.loops.retain(|id| stamp.loops.contains(id));
            place.loops.sort_unstable();
            place.loops.dedup();
            if place.guards.facts().iter().any(|fact| self.run.logic.about_system.contains(fact)) {
                place.section = Section::System;
            }
            let ttls =
                self.run.ttls(*id).into_iter().filter(|(guards, _)| guards.allows(&place.guards));
            let spelling = if place.is_translated { Spelling::Framework } else { spelling };
            self.marks.push(Mark {
                span: stamp.span,
                time: stamp.time,
                spelling,
                ttls: ttls.collect(),
                place,
            });
        }
    }

    /// An unknown value counts unless it comes with each item, whose marker is only passed on.
    fn is_marker(&self, id: ObjectId, spelling: Spelling, span: Span) -> bool {
        let marker = &self.run.objects[id];
        let mut fields = marker.slots.iter().flat_map(|slot| &slot.value.0);
        let has_sign = fields.any(|field| match &field.atom {
            Atom::Text(text) => KNOWN.has_sign(text),
            Atom::Object(id) => KNOWN.has_sign(&self.run.objects[*id].name),
            _ => false,
        });
        if has_sign
            || (KNOWN.has_sign(&marker.name) && (marker.is_open || !marker.slots.is_empty()))
        {
            return true;
        }
        if !marker.is_open {
            return spelling != Spelling::CacheControl;
        }
        let text = self.run.program.text(span.file);
        marker.per_round.is_none()
            && !marker.picks
            && KNOWN.signs().iter().any(|sign| text.contains(sign.as_str()))
    }
}
