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
mod installed;
mod key;
mod memo;
mod permission;
mod purpose;
mod reads;
mod scan;
mod site;
mod sources;
mod tracer;
mod vocabulary;

use rayon::prelude::*;

pub use vocabulary::{CacheSettings, Vocabulary};

use super::World;
use crate::form::Language;
use crate::prompt::FileId;
use crate::prompt::cache::Cache;
use tracer::Tracer;

/// Every cache, in file order.
pub fn find<'w>(world: &'w World<'w>) -> Vec<Cache> {
    let project = world.program.project;
    let uses_models = scan::uses_models(&world.program);
    let in_file = |file| match world.program.language(file) {
        Language::Template => installed::in_proxy_config(project, file).into_iter().collect(),
        _ => in_source_file(world, file, uses_models),
    };
    let files: Vec<_> = project.files.ids().collect();
    files.into_par_iter().with_max_len(64).flat_map_iter(in_file).collect()
}

fn in_source_file<'w>(world: &'w World<'w>, file: FileId, uses_models: bool) -> Vec<Cache> {
    let (program, settings) = (&world.program, &world.program.project.config.caches);
    let offsets = scan::offsets(program.text(file), uses_models, settings);
    if offsets.is_empty() {
        return Vec::new();
    }
    let known = world.caches.get_or_init(|| Vocabulary::new(settings));
    let mut caches = Vec::new();
    for function in program.functions_at(file, offsets) {
        let mut tracer = Tracer::new(world, known);
        let visit = tracer.open(function);
        let mut sites = tracer.memoised(visit);
        sites.extend(tracer.sites(visit));
        caches.extend(sites.iter().filter_map(|site| tracer.describe(site)));
        caches.extend(tracer.installed(visit));
    }
    caches
}
