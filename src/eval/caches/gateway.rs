//! Similarity lookups whose work is out of sight, as in a gateway that answers a hit itself and
//! passes a miss on.

use super::access::Access;
use super::key::{Key, in_scope};
use super::reads::Root;
use super::tracer::{Spot, Tracer, Visit};
use crate::base::FileId;
use crate::eval::program::{TypeRef, Usage};
use crate::model::cache::{Cache, Content, KeyPart, Unkeyed};

impl Tracer<'_> {
    /// A function that knows who is asking, and returns what it finds without saying so.
    pub fn gateway(&mut self, visit: Visit) -> Option<Cache> {
        let summary = self.summary(visit);
        let mut calls = summary.calls().map(|(term, _)| visit.at(term));
        let spot = calls.find(|&call| self.searches_a_cache(call))?;
        let span = self.span(spot);
        let is_served = self.depends(visit.at(summary.result), |it| it == spot);
        if !is_served || !self.speaks_of_models(span.file) || self.is_partitioned(spot) {
            return None;
        }
        let lookup = Access { container: self.subject(spot), ..Access::at(spot) };
        let made = self.container(&lookup).made;
        let key = self.key_of_lookups(&[lookup], made, true);
        if key.is_given || key.is_scoped() {
            return None;
        }
        let principal =
            self.principal_in_scope(visit).or_else(|| self.principal_in_request(visit, &key))?;
        let cache = Cache::new(self.function(visit).name.as_str(), Content::Answer, span, span);
        Some(Cache { is_semantic: true, unkeyed: vec![principal], ..cache })
    }

    fn searches_a_cache(&self, spot: Spot) -> bool {
        let known = self.known;
        self.call(spot).is_some_and(|call| {
            known.lookups.within(&call.name) && !known.ordinary.ends(&call.name)
        }) && self.subject(spot).is_some_and(|it| known.names.ends(&self.path(it)))
            && known.similarity.within(&self.path(spot))
    }

    /// A tenant or user among the declared fields of a parameter that the lookup is not given.
    fn principal_in_request(&self, visit: Visit, key: &Key) -> Option<Unkeyed> {
        let file = self.reference(visit).file;
        let parameters = self.function(visit).parameters.iter().enumerate();
        let mut unused =
            parameters.filter(|(index, _)| !key.holds_whole(&Root::Parameter(visit, *index)));
        unused.find_map(|(_, parameter)| {
            let class = self.type_named(file, &parameter.declared.as_ref()?.name)?;
            self.world.program.definition(class).fields.iter().find_map(|field| {
                let part = self.known.part(&field.name)?;
                let name = format!("{}.{}", parameter.name, field.name);
                matches!(part, KeyPart::Tenant | KeyPart::User)
                    .then(|| in_scope(&name, part, field.span))
            })
        })
    }

    fn type_named(&self, file: FileId, name: &str) -> Option<TypeRef> {
        let program = &self.world.program;
        let defines = |&file: &FileId| {
            program.mentions_in(file, name).iter().any(|it| it.usage == Usage::Definition)
        };
        let mut beside = program.package_of(file).into_iter().filter(defines);
        let near = program.type_in(file, name).or_else(|| program.type_in(beside.next()?, name));
        near.or_else(|| program.only_type_named(program.language(file), name))
    }
}
