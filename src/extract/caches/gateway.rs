//! Similarity lookups whose work is out of sight, as in a gateway that answers a hit itself and
//! passes a miss on.

use super::access::Access;
use super::key::Key;
use super::reads::Root;
use super::unkeyed::in_scope;
use crate::extract::inspector::Inspector;
use crate::flow::value::{FrameId, Place};
use crate::model::cache::{Cache, Content, KeyPart, Unkeyed};

impl Inspector<'_> {
    /// A function that knows who is asking, and returns what it finds without saying so.
    pub fn gateway(&mut self, frame: FrameId) -> Option<Cache> {
        let summary = self.summary(frame);
        let mut calls = summary.calls().map(|(term, _)| frame.at(term));
        let place = calls.find(|&call| self.searches_a_cache(call))?;
        let span = self.span(place);
        let is_served = self.depends(frame.at(summary.result), |it| it == place);
        if !is_served || !self.program.speaks_of_models(span.file) || self.is_partitioned(place) {
            return None;
        }
        let lookup = Access { container: self.subject(place), ..Access::at(place) };
        let made = self.container(&lookup).made;
        let key = self.key_of_lookups(&[lookup], made, true);
        if key.is_given || key.is_scoped() {
            return None;
        }
        let principal =
            self.principal_in_scope(frame).or_else(|| self.principal_in_request(frame, &key))?;
        let cache = Cache::new(self.function(frame).name.as_str(), Content::Answer, span, span);
        Some(Cache { is_semantic: true, unkeyed: vec![principal], ..cache })
    }

    fn searches_a_cache(&self, place: Place) -> bool {
        let known = self.known;
        self.call(place).is_some_and(|call| {
            known.lookups.within(&call.name) && !known.ordinary.ends(&call.name)
        }) && self.subject(place).is_some_and(|it| known.names.ends(&self.path(it)))
            && known.similarity.within(&self.path(place))
    }

    /// A tenant or user among the declared fields of a parameter that the lookup is not given.
    fn principal_in_request(&self, frame: FrameId, key: &Key) -> Option<Unkeyed> {
        let parameters = self.function(frame).parameters.iter().enumerate();
        let mut unused =
            parameters.filter(|(index, _)| !key.holds_whole(&Root::Parameter(frame, *index)));
        unused.find_map(|(_, parameter)| {
            let class = self.program.class_named(parameter.declared.as_ref()?)?;
            self.program.definition(class).fields.iter().find_map(|field| {
                let part = self.known.part(&field.name)?;
                let name = format!("{}.{}", parameter.name, field.name);
                matches!(part, KeyPart::Tenant | KeyPart::User)
                    .then(|| in_scope(&name, part, field.span))
            })
        })
    }
}
