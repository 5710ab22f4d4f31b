//! The markers that frameworks add, through middleware and options.

use std::time::Duration;

use super::guards::Guards;
use super::knowledge::{KNOWN, Section, SectionOption};
use super::requests::{Mark, Place};
use super::run::Run;
use super::value::{Atom, Case, ObjectId, Value};
use crate::model::{Spelling, Ttl};

const LONG_TTL: Duration = Duration::from_secs(3600);

impl Run<'_, '_> {
    pub(super) fn add_framework_marks(&self, request: ObjectId, marks: &mut Vec<Mark>) {
        for option in &KNOWN.options {
            let cases = self.get(request, &option.key).into_iter().flat_map(|value| &value.0);
            marks.extend(cases.filter_map(|case| self.option_mark(request, option, case)));
        }
        let lists = self.get(request, "middleware").into_iter().flat_map(Value::objects);
        let items = lists
            .flat_map(|(_, list)| &self.objects[list].slots)
            .flat_map(|slot| slot.value.objects());
        for (guards, id) in items {
            let Some((known, span)) =
                KNOWN.middleware(&self.objects[id].name).zip(self.middleware.get(&id))
            else {
                continue;
            };
            for &section in &known.sections {
                if !self.may_have(request, section) {
                    continue;
                }
                // Its marker replaces one that is on the last block already.
                marks.retain(|mark| mark.place.section != section || !mark.place.is_last);
                let place = Place::new(section, guards.clone());
                marks.push(Mark {
                    span: *span,
                    time: id,
                    spelling: Spelling::Framework,
                    ttls: self.ttls(id),
                    place,
                });
            }
        }
    }

    /// An agent is given its messages later, and its tools and system prompt now or never.
    fn may_have(&self, request: ObjectId, section: Section) -> bool {
        let is_filled = |value: &Value| {
            let is_empty =
                |id: ObjectId| !self.objects[id].is_open && self.objects[id].slots.is_empty();
            value.objects().any(|(_, id)| !is_empty(id)) || value.text().is_some()
        };
        let key = if section == Section::Tools { "tools" } else { "system_prompt" };
        section == Section::Messages || self.get(request, key).is_some_and(is_filled)
    }

    fn option_mark(&self, request: ObjectId, option: &SectionOption, case: &Case) -> Option<Mark> {
        let flag = option.long_with.as_ref().and_then(|key| self.get(request, key));
        let ttl = match (&case.atom, flag.map(|flag| flag.only().and_then(outcome))) {
            (Atom::Text(written), _) if option.needs_ttl => Ttl::parse(written),
            (value, _) if option.needs_ttl || outcome(value) != Some(true) => return None,
            (_, None | Some(Some(false))) => Ttl::Default,
            (_, Some(Some(true))) => Ttl::Fixed(LONG_TTL),
            (_, Some(None)) => Ttl::Computed,
        };
        let (stamp, place) =
            (case.stamp.as_ref()?, Place::new(option.section, case.guards.clone()));
        Some(Mark {
            span: stamp.span,
            time: stamp.time,
            spelling: Spelling::Framework,
            ttls: vec![(Guards::default(), ttl)],
            place,
        })
    }
}

fn outcome(value: &Atom) -> Option<bool> {
    match value {
        Atom::Test(test) if test.yes.is_some() != test.no.is_some() => Some(test.yes.is_some()),
        _ => None,
    }
}
