//! Functions that make a cache's key, judged on their own where the lookup cannot be followed.
//!
//! ```python
//! def cache_key(self, text): return (text, random.random())  # a base class does the lookup
//! ```

use rustc_hash::FxHashSet;

use crate::extract::fresh;
use crate::extract::inspector::{Inspector, Reading};
use crate::extract::world::World;
use crate::model::cache::{Cache, Content};
use crate::semantic::FunctionRef;

/// The cache whose key a function makes, if that key is new on every call.
pub fn with_a_new_key<'w>(world: &'w World<'w>, maker: FunctionRef) -> Option<Cache> {
    let (known, function) = (world.program.known.caches(), world.program.function(maker));
    let is_a_maker = known.names.within(&function.name) && known.digests.ends(&function.name);
    // With nothing to make it from, it is meant to give a new key.
    if !is_a_maker || function.parameters.iter().all(|it| it.name == "self") {
        return None;
    }
    let mut reader = Inspector::new(world, &Reading::Values);
    let frame = reader.open(maker);
    let (key, result) = (reader.evaluator.result(frame)?, frame.at(reader.summary(frame).result));
    let renewed_by = fresh::renewal(&mut reader.evaluator, world, &key, result, None)?;
    let place = renewed_by.trail.first()?.span;
    let cache = Cache::new(function.name.as_str(), Content::Answer, place, function.name_span);
    Some(Cache { renewed_by: Some(renewed_by), ..cache })
}

/// Keeps a maker only if no cache in sight shows its fault.
pub fn drop_repeats(caches: &mut Vec<Cache>) {
    let birth = |cache: &Cache| Some(cache.renewed_by.as_ref()?.trail.first()?.span);
    let is_a_maker = |cache: &Cache| birth(cache) == Some(cache.lookup);
    let mut shown =
        FxHashSet::from_iter(caches.iter().filter(|it| !is_a_maker(it)).filter_map(birth));
    caches.retain(|cache| !is_a_maker(cache) || shown.insert(cache.lookup));
}
