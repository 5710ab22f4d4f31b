//! The reports of `audit`. Those for people lay out the same sections, whose users' text stands
//! between backticks.

mod html;
mod json;
mod markdown;
mod text;

use std::cmp::Reverse;
use std::time::Duration;

pub use html::html;
pub use json::json;
pub use markdown::markdown;
pub use text::text;

use super::check::{Place, skip_reason};
use crate::audit::{Audience, Entry, Inventory, Keyed, Marked};
use crate::base::Span;
use crate::base::wording::{clean, counted};
use crate::check::Checked;
use crate::files::Files;
use crate::model::cache::Lifetime;
use crate::model::{Finding, Severity, Tier};
use crate::provider::format_ttl;

const TITLE: &str = "Who shares what";
const MOST_FIXES: usize = 5;
/// The rules about one caller's data reaching another, or reaching the provider, gravest first.
const PRIVACY_RULES: [&str; 5] = [
    "secret-in-prefix",
    "cache-before-authorization",
    "unscoped-semantic-cache",
    "incomplete-cache-key",
    "principal-in-prefix",
];

pub struct Audit<'a> {
    pub checked: &'a [Checked],
    /// One for each of `checked`.
    pub inventories: Vec<Inventory<'a>>,
}

struct Section {
    id: &'static str,
    title: &'static str,
    lead: String,
    columns: &'static [&'static str],
    rows: Vec<Vec<String>>,
}

/// A count for the top of the page.
struct Total {
    count: usize,
    name: &'static str,
    detail: String,
}

const ENTRY_COLUMNS: &[&str] = &["Place", "Shared by", "Lives", "Tenant and user values", "Also"];

impl<'a> Audit<'a> {
    fn each<'s, T: 's>(
        &'s self,
        items: impl Fn(&'s Inventory<'a>) -> &'s Vec<T>,
    ) -> impl Iterator<Item = (&'s Files, &'s T)> {
        self.checked.iter().zip(&self.inventories).flat_map(move |(one, inventory)| {
            items(inventory).iter().map(|item| (&one.project.files, item))
        })
    }

    fn breakpoints(&self) -> impl Iterator<Item = (&Files, &Marked<'a>, &Entry<'a>)> {
        entries(self.each(|it| &it.marked))
    }

    fn automatic(&self) -> impl Iterator<Item = (&Files, &Marked<'a>, &Entry<'a>)> {
        entries(self.each(|it| &it.automatic))
    }

    /// Warnings and errors, in the order in which to fix them.
    fn faults(&self) -> Vec<(&Files, &Finding)> {
        let all = self
            .checked
            .iter()
            .flat_map(|one| one.findings.iter().map(|it| (&one.project.files, it)));
        let mut faults: Vec<_> = all.filter(|(_, it)| it.severity > Severity::Note).collect();
        faults.sort_by_key(|(_, it)| {
            let privacy = PRIVACY_RULES.iter().position(|&rule| rule == it.rule);
            (privacy.unwrap_or(usize::MAX), Reverse((it.severity, it.tokens_lost)))
        });
        faults
    }

    fn totals(&self) -> [Total; 4] {
        let breakpoints = Vec::from_iter(self.breakpoints().map(|it| it.2.audience));
        let caches = Vec::from_iter(self.each(|it| &it.caches).map(|it| it.1.audience));
        let faults = self.faults();
        let private = faults.iter().filter(|(_, it)| PRIVACY_RULES.contains(&it.rule)).count();
        [
            Total {
                count: breakpoints.len(),
                name: "Breakpoints",
                detail: by_audience(breakpoints),
            },
            Total { count: caches.len(), name: "Application caches", detail: by_audience(caches) },
            Total {
                count: faults.len(),
                name: "To fix",
                detail: format!("{private} about who shares what"),
            },
            Total {
                count: self.each(|it| &it.skipped).count(),
                name: "Not followed",
                detail: "calls, caches and files".to_owned(),
            },
        ]
    }

    fn scope(&self) -> String {
        let prompts = self.checked.iter().map(|one| one.analysis.prompts.len()).sum();
        let unmarked: usize = self.inventories.iter().map(|it| it.unmarked).sum();
        let rest = match unmarked {
            0 => String::new(),
            _ => format!(" No marker or automatic caching shows for {unmarked} of them."),
        };
        format!("Read {} from the source.{rest}", counted(prompts, "prompt"))
    }

    /// Those that have rows.
    fn sections(&self) -> Vec<Section> {
        let faults = self.faults();
        let fix = |&(files, it): &(&Files, &Finding)| {
            let rule = format!("{} `{}`", it.severity.name(), it.rule);
            vec![place(files, it.primary.span), rule, clean(&it.message), clean(&it.advice)]
        };
        let skipped = self
            .each(|it| &it.skipped)
            .map(|(files, it)| vec![quoted(&files.shown(it.file)), skip_reason(files, it)]);
        let sections = [
            Section {
                id: "fixes",
                title: "Fix first",
                lead: match faults.len() > MOST_FIXES {
                    true => format!("{MOST_FIXES} of {}; `prefixlint check` shows all.", faults.len()),
                    false => "`prefixlint check` shows each with its source.".to_owned(),
                },
                columns: &["Place", "Rule", "Fault", "Help"],
                rows: faults.iter().take(MOST_FIXES).map(fix).collect(),
            },
            Section {
                id: "breakpoints",
                title: "Breakpoints",
                lead: "The provider keeps the text above each, and only a request that sends the same text can read it.".to_owned(),
                columns: ENTRY_COLUMNS,
                rows: self.breakpoints().map(|(files, _, it)| entry_row(files, it)).collect(),
            },
            Section {
                id: "automatic",
                title: "Cached without a marker",
                lead: "The provider may keep the whole request unasked. The audience is that of the text before the turns.".to_owned(),
                columns: ENTRY_COLUMNS,
                rows: self.automatic().map(|(files, _, it)| entry_row(files, it)).collect(),
            },
            Section {
                id: "caches",
                title: "Application caches",
                lead: "Whoever has the same key is served the same entry, whoever it was made for.".to_owned(),
                columns: &["Place", "Shared by", "Lives", "Holds", "Key", "Not in the key"],
                rows: self.each(|it| &it.caches).map(|(files, it)| cache_row(files, it)).collect(),
            },
            Section {
                id: "skipped",
                title: "Not followed",
                lead: "Nothing above vouches for these.".to_owned(),
                columns: &["File", "Why"],
                rows: skipped.collect(),
            },
        ];
        sections.into_iter().filter(|section| !section.rows.is_empty()).collect()
    }
}

fn entries<'s, 'a: 's>(
    prompts: impl Iterator<Item = (&'s Files, &'s Marked<'a>)>,
) -> impl Iterator<Item = (&'s Files, &'s Marked<'a>, &'s Entry<'a>)> {
    prompts.flat_map(|(files, prompt)| prompt.entries.iter().map(move |it| (files, prompt, it)))
}

fn who(audience: Audience) -> &'static str {
    match audience {
        Audience::Everyone => "everyone",
        Audience::Tenant => "one tenant",
        Audience::User => "one user",
        Audience::Unknown => "not known",
        Audience::Conversation => "one conversation",
        Audience::Nobody => "nobody",
    }
}

fn by_audience(mut audiences: Vec<Audience>) -> String {
    audiences.sort_unstable();
    let count = |alike: &[Audience]| match alike[0] {
        Audience::Unknown => format!("{} not known", alike.len()),
        audience => format!("{} for {}", alike.len(), who(audience)),
    };
    let counts: Vec<_> = audiences.chunk_by(PartialEq::eq).map(count).collect();
    if counts.is_empty() { "none found".to_owned() } else { counts.join(", ") }
}

fn ttl(ttl: Option<Duration>) -> String {
    ttl.map_or_else(|| "unknown".to_owned(), format_ttl)
}

fn lifetime(lifetime: Lifetime) -> String {
    match lifetime {
        Lifetime::Forever => "forever".to_owned(),
        Lifetime::Fixed(fixed) => ttl(Some(fixed)),
        Lifetime::Unknown => ttl(None),
    }
}

fn quoted(text: &str) -> String {
    format!("`{}`", clean(text).replace('`', "'"))
}

fn place(files: &Files, span: Span) -> String {
    let Place { path, line, .. } = Place::new(files, span);
    quoted(&format!("{path}:{line}"))
}

fn list(items: impl Iterator<Item = String>) -> String {
    items.collect::<Vec<_>>().join(", ")
}

fn entry_row(files: &Files, entry: &Entry) -> Vec<String> {
    const MOST_UNKNOWN: usize = 5;
    let personal = entry.values.iter().filter(|it| matches!(it.tier, Tier::Tenant | Tier::User));
    let personal = list(personal.map(|it| format!("{} ({})", quoted(&it.name), it.tier.name())));
    let unknown = Vec::from_iter(entry.values.iter().filter(|it| it.tier == Tier::Unknown));
    let rest = unknown.len().checked_sub(MOST_UNKNOWN + 1).map(|more| format!("{} more", more + 1));
    let names = list(unknown.iter().take(MOST_UNKNOWN).map(|it| quoted(&it.name)).chain(rest));
    let unknown = (!names.is_empty()).then(|| format!("of unknown tier: {names}"));
    let notes = Vec::from_iter(entry.caveat.map(str::to_owned).into_iter().chain(unknown));
    let audience = who(entry.audience).to_owned();
    vec![place(files, entry.span), audience, ttl(entry.ttl), personal, notes.join("; ")]
}

fn cache_row(files: &Files, Keyed { cache, key, audience }: &Keyed) -> Vec<String> {
    let matched = if cache.is_semantic { ", matched by meaning" } else { "" };
    let unkeyed =
        cache.unkeyed.iter().map(|it| format!("{} ({})", quoted(&it.name), it.part.name()));
    vec![
        place(files, cache.lookup),
        who(*audience).to_owned(),
        lifetime(cache.lifetime),
        format!("{}{matched}", cache.content.name()),
        list(key.iter().map(|name| quoted(name))),
        list(unkeyed),
    ]
}
