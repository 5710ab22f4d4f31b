//! The JSON report. Scripts rely on its fields, so it has types of its own.

use serde::Serialize;

use super::Audit;
use crate::audit::{Audience, Entry, Keyed, Marked};
use crate::base::wording::clean;
use crate::files::Files;
use crate::model::Tier;
use crate::report::check::Place;
use crate::report::check::json::SkippedRow;

#[derive(Serialize)]
struct Document {
    version: u32,
    breakpoints: Vec<EntryRow>,
    automatic: Vec<EntryRow>,
    caches: Vec<CacheRow>,
    skipped: Vec<SkippedRow>,
}

#[derive(Serialize)]
struct EntryRow {
    path: String,
    line: u32,
    symbol: String,
    audience: Audience,
    ttl: String,
    values: Vec<ValueRow>,
    caveat: Option<&'static str>,
}

#[derive(Serialize)]
struct ValueRow {
    name: String,
    tier: Tier,
}

#[derive(Serialize)]
struct CacheRow {
    path: String,
    line: u32,
    symbol: String,
    audience: Audience,
    ttl: String,
    key: Vec<String>,
    unkeyed: Vec<String>,
    holds: &'static str,
    semantic: bool,
}

pub fn json(audit: &Audit) -> serde_json::Result<String> {
    let document = Document {
        version: 1,
        breakpoints: audit.breakpoints().map(entry).collect(),
        automatic: audit.automatic().map(entry).collect(),
        caches: audit.each(|it| &it.caches).map(cache).collect(),
        skipped: audit.each(|it| &it.skipped).map(SkippedRow::new).collect(),
    };
    Ok(serde_json::to_string_pretty(&document)? + "\n")
}

fn entry((files, prompt, entry): (&Files, &Marked, &Entry)) -> EntryRow {
    let Place { path, line, .. } = Place::new(files, entry.span);
    let values = entry.values.iter().map(|it| ValueRow { name: clean(&it.name), tier: it.tier });
    EntryRow {
        path,
        line,
        symbol: clean(&prompt.plan.prompt.symbol),
        audience: entry.audience,
        ttl: super::ttl(entry.ttl),
        values: values.collect(),
        caveat: entry.caveat,
    }
}

fn cache((files, Keyed { cache, key, audience }): (&Files, &Keyed)) -> CacheRow {
    let Place { path, line, .. } = Place::new(files, cache.lookup);
    CacheRow {
        path,
        line,
        symbol: clean(&cache.symbol),
        audience: *audience,
        ttl: super::lifetime(cache.lifetime),
        key: key.iter().map(|name| clean(name)).collect(),
        unkeyed: cache.unkeyed.iter().map(|it| clean(&it.name)).collect(),
        holds: cache.content.name(),
        semantic: cache.is_semantic,
    }
}
