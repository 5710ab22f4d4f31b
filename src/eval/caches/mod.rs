//! Finds the application's own caches on the way to or from a model.
//!
//! A cache is a [site](site): a [memoised function](memo), or [a lookup and a store](access) around
//! some work. Two [walks](reads) give what the work reads and what the [key] holds, and the rules
//! judge the difference.

mod access;
mod calls;
mod container;
mod control;
mod failure;
mod frozen;
mod gateway;
mod installed;
mod key;
mod memo;
mod permission;
mod purpose;
mod reads;
mod scan;
mod site;
mod sources;
mod spelling;
mod tracer;
mod vocabulary;

use rayon::prelude::*;

pub use vocabulary::{CacheSettings, Vocabulary};

use super::World;
use super::program::FunctionRef;
use crate::base::{FileId, Label};
use crate::form::{Language, Name};
use crate::model::cache::{Cache, KeyPart, Unkeyed};
use tracer::Tracer;

/// Every cache, in file order.
pub fn find<'w>(world: &'w World<'w>) -> Vec<Cache> {
    let files = world.program.files;
    let uses_models = scan::uses_models(&world.program);
    let in_file = |file| match world.program.language(file) {
        Language::Template => installed::in_proxy_config(files, file).into_iter().collect(),
        _ => in_source_file(world, file, uses_models),
    };
    let ids: Vec<_> = files.ids().collect();
    ids.into_par_iter().with_max_len(64).flat_map_iter(in_file).collect()
}

fn in_source_file<'w>(world: &'w World<'w>, file: FileId, uses_models: bool) -> Vec<Cache> {
    let (program, settings) = (&world.program, world.own_caches);
    let offsets = scan::offsets(program.text(file), uses_models, settings);
    if offsets.is_empty() {
        return Vec::new();
    }
    let known = world.caches.get_or_init(|| Vocabulary::new(settings));
    let (mut caches, mut gateways) = (Vec::new(), Vec::new());
    for function in program.functions_at(file, offsets) {
        let mut tracer = Tracer::new(world, known);
        let visit = tracer.open(function);
        let mut sites = tracer.memoised(visit);
        sites.extend(tracer.sites(visit));
        for site in &mut sites {
            let Some(cache) = tracer.describe(site) else { continue };
            add_use(&mut caches, cache, tracer.key_maker(site).map(|it| (site.name.clone(), it)));
        }
        caches.extend(tracer.installed(visit).map(|cache| (cache, None)));
        gateways.extend(tracer.gateway(visit));
    }
    let mut caches: Vec<_> = caches.into_iter().map(|(cache, _)| cache).collect();
    // A lookup whose store is in sight has been judged with its work.
    if !caches.iter().any(|cache| cache.is_semantic) {
        caches.extend(gateways);
    }
    caches
}

/// A cache's name and the helper that makes its key.
type SharedKey = Option<(Name, FunctionRef)>;

/// What one helper's key lacks is one fault, however many functions use the key. So is a tenant
/// that a class holds and leaves out.
fn add_use(caches: &mut Vec<(Cache, SharedKey)>, mut cache: Cache, key: SharedKey) {
    for (earlier, earlier_key) in caches.iter_mut() {
        let is_same_key = key.is_some() && *earlier_key == key;
        for known in &mut earlier.unkeyed {
            let is_same = |it: &mut Unkeyed| {
                let place = |it: &Unkeyed| it.trail.first().map(|label| label.span);
                let is_held =
                    it.part == KeyPart::Tenant && !it.is_read && place(it) == place(known);
                (is_same_key || is_held)
                    && (&it.name, it.part) == (&known.name, known.part)
                    && it.evidence <= known.evidence
            };
            if cache.unkeyed.extract_if(.., is_same).count() > 0 {
                known.trail.push(Label::new(cache.lookup, "this key lacks it too"));
            }
        }
    }
    caches.push((cache, key));
}
