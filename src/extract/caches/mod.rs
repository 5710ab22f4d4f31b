//! Finds the application's own caches on the way to or from a model.
//!
//! A cache is a [site](site): a [memoised function](memo), or [a lookup and a store](access) around
//! some work. Two backward [slices](reads) give what the work reads and what the [key] holds, and the rules
//! judge the difference.

mod access;
mod calls;
mod container;
mod control;
mod failure;
mod finder;
mod frozen;
mod gateway;
mod installed;
mod key;
mod memo;
mod permission;
mod purpose;
mod reads;
mod site;
mod sources;

use finder::CacheFinder;

use super::World;
use crate::base::{FileId, Label};
use crate::flow::Limit;
use crate::form::{Expr, ExprKind, Name};
use crate::knowledge::CacheNames;
use crate::model::Skipped;
use crate::model::cache::{Cache, KeyPart, Unkeyed};
use crate::semantic::{FunctionRef, Program};

pub fn in_file<'w>(world: &'w World<'w>, file: FileId, gaps: &mut Vec<Skipped>) -> Vec<Cache> {
    if world.program.clues_in(file).is_none() {
        return installed::in_proxy_config(world.program.files, file).into_iter().collect();
    }
    let (mut caches, mut gateways) = (Vec::new(), Vec::new());
    for function in likely_users(&world.program, file) {
        let mut finder = CacheFinder::new(world);
        let frame = finder.open(function);
        let mut sites = finder.memoised(frame);
        sites.extend(finder.sites(frame));
        for site in &mut sites {
            let Some(cache) = finder.describe(site) else { continue };
            add_use(&mut caches, cache, finder.key_maker(site).map(|it| (site.name.clone(), it)));
        }
        caches.extend(finder.installed(frame).map(|cache| (cache, None)));
        gateways.extend(finder.gateway(frame));
        let named = sites.iter().find(|site| finder.known.names.within(&site.name));
        if let Some(site) = named.filter(|_| !finder.has_spare_steps()) {
            gaps.push(Skipped::gap(
                site.span,
                format!("this cache is not checked in full: {}", Limit::Steps.reason()),
            ));
        }
    }
    let mut caches: Vec<_> = caches.into_iter().map(|(cache, _)| cache).collect();
    // A lookup whose store is in sight has been judged with its work.
    if !caches.iter().any(|cache| cache.is_semantic) {
        caches.extend(gateways);
    }
    caches
}

/// The functions that name a cache. In a file that makes one or calls a model, any map may be one.
fn likely_users(program: &Program, file: FileId) -> Vec<FunctionRef> {
    let Some(clues) = program.clues_in(file) else { return Vec::new() };
    let uses_a_caller =
        || program.clues().any(|(other, it)| it.calls_a_model && program.may_use(file, other));
    if !(clues.calls_a_model
        || !clues.caches.is_empty() && (clues.is_near_models || uses_a_caller()))
    {
        return Vec::new();
    }
    let mut users = program.functions_at(file, &clues.caches);
    if clues.calls_a_model || !users.is_empty() {
        let stores = |body: &[Expr]| body.iter().any(|it| may_store(program.known.caches(), it));
        users.extend(program.functions(file).filter(|(_, it)| stores(&it.body)).map(|it| it.0));
    }
    users.sort_unstable();
    users.dedup();
    users
}

fn may_store(known: &CacheNames, expr: &Expr) -> bool {
    let mut stores = match &expr.kind {
        ExprKind::Assign { target, .. } => matches!(target.kind, ExprKind::Index(..)),
        ExprKind::Call(callee, arguments) => {
            arguments.len() > 1 && callee.last_name().is_some_and(|name| known.map_stores.is(name))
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
