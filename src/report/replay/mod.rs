//! The reports of `replay`.

mod chart;
mod html;
mod text;

pub use html::html;
pub use text::text;

use crate::base::wording::{clean, counted, thousands};
use crate::model::Tier;
use crate::replay::Summary;
use crate::replay::summary::{Cause, Place, Prompt, Sharing, Strip, Tenant, Usage};

/// The tiers in the order of a legend.
pub(super) const TIERS: [Tier; 6] =
    [Tier::Static, Tier::Tenant, Tier::User, Tier::History, Tier::Request, Tier::Unknown];
const USAGE_COLUMNS: [&str; 5] = ["Hit rate", "Read", "Written", "Uncached", "Input cost"];
const TENANT_COLUMNS: [&str; 4] = ["Tenant", "Requests", "Hit rate", "Input cost"];
const NO_WASTE: &str = "No miss comes from waste.";
const SHARING_COLUMNS: [&str; 5] =
    ["Breakpoint", "Entries", "Never read", "Reads", "One is shared by"];

pub fn json(summary: &Summary) -> serde_json::Result<String> {
    Ok(serde_json::to_string_pretty(summary)? + "\n")
}

/// Why the logs do not show a hit rate of at least this much.
pub fn failed_gate(summary: &Summary, least: f64) -> Option<String> {
    let [hit_rate, gate] = [summary.overall.hit_rate, least].map(percent);
    if summary.overall.hit_rate < least {
        return Some(format!("The hit rate of {hit_rate} is below {gate}.\n"));
    }
    (summary.guessed_times > 0 && least > 0.0).then(|| {
        format!(
            "The hit rate of {hit_rate} rests on guessed times for {}, so it does not pass the gate. \
             Name the field that holds the time in `replay.time`.\n",
            counted(summary.guessed_times, "request")
        )
    })
}

fn percent(share: f64) -> String {
    format!("{:.1}%", share * 100.0)
}

fn dollars(cost: f64) -> String {
    match (cost * 100.0).round() as u64 {
        _ if cost > 0.0 && cost < 0.01 => format!("${cost:.4}"),
        1..100 => format!("${cost:.3}"),
        cents => format!("${}.{:02}", thousands(cents / 100), cents % 100),
    }
}

/// How many requests there are, from whom and when.
fn scope(summary: &Summary) -> String {
    let mut scope = crowd(summary.requests, summary.tenants, summary.users);
    if let Some([first, last]) = &summary.span {
        let [first, last] = [first, last].map(|time| time.replace('T', " "));
        let minute = |time: &'_ str| time.rsplit_once(':').map_or(time, |it| it.0).to_owned();
        let day = first.split_inclusive(' ').next().unwrap_or_default();
        let last = last.strip_prefix(day).unwrap_or(&last);
        scope += &format!(", {} to {} UTC", minute(&first), minute(last));
    }
    scope
}

fn crowd(requests: usize, tenants: usize, users: usize) -> String {
    let known = [(tenants, "tenant"), (users, "user")].into_iter().filter(|it| it.0 > 0);
    let known: Vec<_> = known.map(|(count, noun)| counted(count, noun)).collect();
    let from = if known.is_empty() { "" } else { " from " };
    format!("{}{from}{}", counted(requests, "request"), known.join(" and "))
}

fn heading(prompt: &Prompt) -> String {
    format!("{}, {}", clean(&prompt.model), crowd(prompt.requests, prompt.tenants, prompt.users))
}

/// The rows of the table of totals, with a cell for each of [`USAGE_COLUMNS`].
fn totals(summary: &Summary) -> Vec<(String, [String; 5])> {
    let mut rows = vec![
        ("simulated".to_owned(), summary.simulated),
        ("proposed".to_owned(), summary.proposed),
    ];
    match &summary.observed {
        Some(observed) if observed.requests == summary.requests => {
            rows.insert(0, ("observed".to_owned(), observed.usage));
        }
        Some(observed) => drop(rows.splice(
            0..0,
            [
                (
                    format!("observed, {} with usage", thousands(observed.requests as u64)),
                    observed.usage,
                ),
                ("simulated, the same".to_owned(), observed.simulated),
                ("overall".to_owned(), summary.overall),
            ],
        )),
        None => {}
    }
    let cells = |it: Usage| {
        let [read, written, uncached] =
            [it.read_tokens, it.write_tokens, it.uncached_tokens].map(thousands);
        [percent(it.hit_rate), read, written, uncached, dollars(it.cost_usd)]
    };
    rows.into_iter().map(|(name, usage)| (name, cells(usage))).collect()
}

/// The dollars that the proposed plan saves, and their share of the cost.
fn saving(simulated: &Usage, proposed: &Usage) -> Option<(String, String)> {
    let saved = simulated.cost_usd - proposed.cost_usd;
    (saved > 0.0).then(|| (dollars(saved), format!("{:.0}%", 100.0 * saved / simulated.cost_usd)))
}

/// Where a cause is, in the request and in the logs.
fn whereabouts(place: &Place, summary: &Summary) -> String {
    let prompt = (summary.prompts.len() > 1)
        .then(|| format!("{} in prompt {}", dollars(place.cost_lost_usd), place.prompt));
    let first = format!("first at {}", place.example);
    let parts: Vec<_> =
        [prompt, place.position.clone(), Some(first)].into_iter().flatten().collect();
    parts.join(", ")
}

/// Each place, with what to say of it unless the place before said the same.
fn places(cause: &Cause) -> impl Iterator<Item = (Option<String>, &Place)> {
    let mut said = "";
    cause.places.iter().map(move |place| {
        let is_new = std::mem::replace(&mut said, &place.message) != place.message;
        (is_new.then(|| format!("{} {}", place.message, place.advice)), place)
    })
}

fn breakpoints(strip: &Strip) -> String {
    breakpoints_after(strip.breakpoints.iter().map(|it| (it.prefix_tokens, it.ttl.as_str())))
}

/// From the size of each one's prefix, and its TTL.
pub(super) fn breakpoints_after<'a>(each: impl Iterator<Item = (u32, &'a str)>) -> String {
    let each = each.map(|(prefix, ttl)| format!("{} tokens for {ttl}", thousands(prefix.into())));
    match each.collect::<Vec<_>>().as_slice() {
        [] => "no breakpoints".to_owned(),
        [one] => format!("breakpoint after {one}"),
        all => format!("breakpoints after {}", all.join("; ")),
    }
}

fn tenant_row(tenant: &Tenant) -> Vec<String> {
    let name = tenant.id.clone().unwrap_or_else(|| format!("as at {}", tenant.example));
    let Usage { hit_rate, cost_usd, .. } = tenant.usage;
    vec![name, thousands(tenant.requests as u64), percent(hit_rate), dollars(cost_usd)]
}

/// What a cause costs, and in how many requests.
fn extent(cause: &Cause) -> String {
    format!("{} tokens in {}", thousands(cause.tokens_lost), counted(cause.requests, "request"))
}

/// A sentence, and the config's `traffic` for the dearest prompt that has one.
fn traffic(summary: &Summary) -> Option<(String, String)> {
    let (number, traffic) = (1..)
        .zip(&summary.prompts)
        .find_map(|(number, it)| Some((number, it.traffic.as_ref()?)))?;
    let turns = traffic.turns_per_conversation.unwrap_or(1.0);
    let fields = [
        ("requests_per_hour", traffic.requests_per_hour),
        ("tenants", traffic.tenants),
        ("users", traffic.users),
        ("turns_per_conversation", turns),
    ];
    let gap = (turns > 1.0).then_some(("seconds_between_turns", traffic.seconds_between_turns));
    let lines: String =
        fields.into_iter().chain(gap).map(|(name, value)| format!("\n  {name}: {value}")).collect();
    let lead =
        format!("For `plan` to use the traffic of prompt {number}, add this to prefixlint.yaml:");
    Some((lead, format!("traffic:{lines}")))
}

fn sharing_row(sharing: &Sharing) -> Vec<String> {
    let counts = [sharing.entries, sharing.entries_never_read, sharing.reads];
    let counts = counts.map(|count| thousands(count as u64));
    [sharing.breakpoint.clone()].into_iter().chain(counts).chain([audience(sharing)]).collect()
}

/// Who shares the most shared entry of a breakpoint.
fn audience(sharing: &Sharing) -> String {
    match (sharing.reads, sharing.most_tenants, sharing.most_users) {
        (0, ..) => "nobody".to_owned(),
        (_, 0, 0) => "not known".to_owned(),
        (_, tenants, 0) => counted(tenants, "tenant"),
        (_, 0, users) => counted(users, "user"),
        (_, tenants, users) => {
            format!("{}, {}", counted(tenants, "tenant"), counted(users, "user"))
        }
    }
}
