//! Finds the application's own caches on the way to or from a model.
//!
//! A cache is a [site](site): a [memoised function](memo), or [a lookup and a store](access) around
//! some work. Two backward [slices](reads) give what the work reads and what the [key] holds, and the rules
//! judge the difference.

mod access;
mod container;
mod durable;
mod failure;
mod frozen;
mod gateway;
mod installed;
mod key;
mod maker;
mod memo;
mod permission;
mod purpose;
mod reads;
mod site;
mod sources;
mod unkeyed;

use rayon::prelude::*;

use super::World;
use super::inspector::{Inspector, Reading};
use crate::base::{FileId, Label};
use crate::flow::Limit;
use crate::form::{Expr, ExprKind, Name};
use crate::knowledge::{CacheNames, Clues};
use crate::model::Skipped;
use crate::model::cache::{Cache, KeyPart, Unkeyed};
use crate::semantic::{FunctionRef, Program, TermKind};

pub use maker::drop_repeats;

pub fn in_file<'w>(world: &'w World<'w>, file: FileId, gaps: &mut Vec<Skipped>) -> Vec<Cache> {
    if world.program.clues_in(file).is_none() {
        return installed::in_proxy_config(world.program.files, file).into_iter().collect();
    }
    let users = likely_users(world, file).into_par_iter();
    let (mut caches, mut gateways) = (Vec::new(), Vec::new());
    for found in users.map(|function| in_function(world, function)).collect::<Vec<_>>() {
        found.caches.into_iter().for_each(|(cache, key)| add_use(&mut caches, cache, key));
        gateways.extend(found.gateway);
        gaps.extend(found.gap);
    }
    let mut caches: Vec<_> = caches.into_iter().map(|(cache, _)| cache).collect();
    // A lookup whose store is in sight has been judged with its work.
    if !caches.iter().any(|cache| cache.is_semantic) {
        caches.extend(gateways);
    }
    caches
}

struct Found {
    caches: Vec<(Cache, SharedKey)>,
    gateway: Option<Cache>,
    gap: Option<Skipped>,
}

fn in_function<'w>(world: &'w World<'w>, function: FunctionRef) -> Found {
    let mut inspector = Inspector::new(world, &Reading::Callees);
    let frame = inspector.open(function);
    let mut sites = inspector.memoised(frame);
    sites.extend(inspector.sites(frame));
    let described = sites.iter_mut().filter_map(|site| {
        Some((
            inspector.describe(site)?,
            inspector.key_maker(site).map(|it| (site.name.clone(), it)),
        ))
    });
    let mut caches: Vec<_> = described.collect();
    let others =
        inspector.installed(frame).into_iter().chain(maker::with_a_new_key(world, function));
    caches.extend(others.map(|cache| (cache, None)));
    let is_cut_short = !inspector.has_spare_steps();
    let named = sites.iter().find(|site| is_cut_short && inspector.known.names.within(&site.name));
    let reason = || format!("this cache is not checked in full: {}", Limit::Steps.reason());
    let gap = named.map(|site| Skipped::gap(site.span, reason()));
    Found { caches, gateway: inspector.gateway(frame), gap }
}

/// The functions that name a cache. In a file that makes one, imports one or calls a model, any map
/// may be one.
fn likely_users(world: &World, file: FileId) -> Vec<FunctionRef> {
    let program = &world.program;
    let Some(clues) = program.clues_in(file) else { return Vec::new() };
    let callers = || program.clues().filter(|it| !it.1.models.is_empty()).map(|it| it.0);
    let leads_to_a_model =
        |(other, its): (FileId, &Clues)| its.names_a_model && program.may_use(file, other);
    let is_near = || clues.is_near_models || program.clues().any(leads_to_a_model);
    let imports_a_store = || {
        world.stores.iter().any(|&other| program.may_use(file, other))
            && callers().any(|other| program.may_use(other, file))
    };
    let has_maps = !clues.models.is_empty()
        || if clues.caches.is_empty() { imports_a_store() } else { is_near() };
    if !has_maps {
        return Vec::new();
    }
    let mut users = program.functions_at(file, &clues.caches);
    let stores = |body: &[Expr]| body.iter().any(|it| may_store(program.known.caches(), it));
    users.extend(program.functions(file).filter(|(_, it)| stores(&it.body)).map(|it| it.0));
    users.sort_unstable();
    users.dedup();
    users
}

/// The files that keep a shared store under a name that does not say so, as in `r = redis.Redis()`.
pub fn files_with_stores(program: &Program) -> Vec<FileId> {
    let known = program.known.caches();
    let has_one = |&file: &FileId| {
        let summary = program.summary(FunctionRef::top_level(file));
        summary.terms().any(|(_, term)| {
            matches!(&term.kind, TermKind::Named { name, value, .. } if !known.names.within(name)
                && known.store(&summary.path(*value)).is_some_and(|it| it.shared))
        })
    };
    let files: Vec<_> = program.clues().filter(|it| it.1.makes_a_store).map(|it| it.0).collect();
    files.into_par_iter().filter(|&file| program.module(file).is_some()).filter(has_one).collect()
}

fn may_store(known: &CacheNames, expr: &Expr) -> bool {
    let mut stores = match &expr.kind {
        ExprKind::Assign { target, .. } => matches!(target.kind, ExprKind::Index(..)),
        ExprKind::Call(callee, arguments) => {
            arguments.len() > 1
                && callee
                    .last_name()
                    .is_some_and(|name| known.map_stores.is(name) || known.read_through.is(name))
        }
        _ => false,
    };
    expr.for_each_child(&mut |child| stores = stores || may_store(known, child));
    stores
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
