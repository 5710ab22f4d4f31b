//! The report as one page, with no script and no use of the network.

use super::chart::{self, Chart};
use super::{USAGE_COLUMNS, dollars, heading, percent};
use crate::base::wording::{counted, thousands};
use crate::replay::Summary;
use crate::replay::summary::{Cause, Finding, Period, Place, Prompt, Strip, Usage};
use crate::report::html::{self as page, card, escape, prose};

const MOST_PROMPTS: usize = 50;
const MOST_TENANTS: usize = 200;

pub fn html(summary: &Summary) -> String {
    let findings: String = summary.findings.iter().map(finding).collect();
    let sections = [
        totals(summary),
        findings,
        causes(summary),
        unavoidable(summary),
        tenants(summary),
        over_time(summary),
        prompts(summary),
        notes(summary),
        traffic(summary),
    ];
    page::page("replay", "Prompt cache audit", &super::scope(summary), &sections.concat())
}

fn table(columns: &[&str], rows: impl Iterator<Item = Vec<String>>) -> String {
    page::table(columns, rows, escape)
}

fn totals(summary: &Summary) -> String {
    let Summary { overall, simulated, proposed, .. } = summary;
    let saving = super::saving(simulated, proposed);
    let then = |figure: String| match saving {
        Some(_) => format!("<em>{figure}</em> with the proposed layout"),
        None if overall.cost_usd != simulated.cost_usd => "by the provider's counts".to_owned(),
        None => "as simulated".to_owned(),
    };
    let (saved, share) = match &saving {
        Some((saved, share)) => {
            (saved.as_str(), format!("<em>{share}</em> of input cost, on this traffic"))
        }
        None => ("None", "no layout that was tried costs less".to_owned()),
    };
    let cards = [
        card("Hit rate", &percent(overall.hit_rate), &then(percent(proposed.hit_rate))),
        card("Input cost", &dollars(overall.cost_usd), &then(dollars(proposed.cost_usd))),
        card("Possible saving", saved, &share),
    ];
    let rows = super::totals(summary)
        .into_iter()
        .map(|(name, cells)| [name].into_iter().chain(cells).collect());
    let table = table(&[&["Traffic"][..], &USAGE_COLUMNS].concat(), rows);
    format!(
        "<section id=\"totals\"><dl class=\"cards\">{}</dl>\n{table}</section>\n",
        cards.concat()
    )
}

fn finding(finding: &Finding) -> String {
    let examples: Vec<_> = finding.examples.iter().map(ToString::to_string).collect();
    format!(
        "<section class=\"finding\"><h2>Error <code>{}</code></h2><p><b>{}</b> {}</p>\
         <p class=\"where\">{}, at {}</p>{}</section>\n",
        finding.rule,
        prose(&finding.message),
        prose(finding.advice),
        escape(&finding.position),
        escape(&examples.join(", ")),
        excerpt(finding.excerpt.as_deref()),
    )
}

fn excerpt(text: Option<&str>) -> String {
    text.map(|text| format!("<pre>{}</pre>", escape(text))).unwrap_or_default()
}

fn causes(summary: &Summary) -> String {
    let dearest = summary.causes.first().map_or(0.0, |it| it.cost_lost_usd).max(f64::MIN_POSITIVE);
    let cause = |cause: &Cause| {
        format!(
            "<li><h3><code>{}</code><b>{}</b></h3>\
             <div class=\"bar\" aria-hidden=\"true\"><i style=\"width:{:.1}%\"></i></div>\
             <p class=\"where\">{}</p>{}</li>\n",
            cause.rule,
            dollars(cause.cost_lost_usd),
            100.0 * cause.cost_lost_usd / dearest,
            super::extent(cause),
            super::places(cause)
                .map(|(message, it)| place(message, it, summary))
                .collect::<String>(),
        )
    };
    let body = if summary.causes.is_empty() {
        format!("<p class=\"lead\">{}</p>", super::NO_WASTE)
    } else {
        format!(
            "<p class=\"lead\">Text that an earlier request had sent, and that was paid for again.</p>\n\
             <ol class=\"causes\">\n{}</ol>",
            summary.causes.iter().map(cause).collect::<String>()
        )
    };
    format!("<section id=\"causes\"><h2>Why requests missed</h2>{body}</section>\n")
}

fn unavoidable(summary: &Summary) -> String {
    let item = |cause: &Cause| {
        let message = cause.places.first().map_or("", |place| &place.message);
        let (cost, extent) = (dollars(cause.cost_lost_usd), super::extent(cause));
        format!("<li><code>{}</code> {cost}, {extent}. {}</li>\n", cause.rule, prose(message))
    };
    match summary.unavoidable.iter().map(item).collect::<String>() {
        items if items.is_empty() => items,
        items => format!(
            "<section id=\"unavoidable\"><h2>Misses that no layout avoids</h2><ul>\n{items}</ul></section>\n"
        ),
    }
}

fn tenants(summary: &Summary) -> String {
    let tenants = &summary.by_tenant;
    if tenants.len() < 2 {
        return String::new();
    }
    format!(
        "<section id=\"tenants\"><h2>Tenants</h2>{}{}</section>\n",
        table(&super::TENANT_COLUMNS, tenants.iter().take(MOST_TENANTS).map(super::tenant_row)),
        not_shown(tenants.len().saturating_sub(MOST_TENANTS), "cheaper tenant"),
    )
}

fn not_shown(more: usize, noun: &str) -> String {
    match more {
        0 => String::new(),
        _ => format!("<p class=\"lead\">Not shown: {}.</p>", counted(more, noun)),
    }
}

fn traffic(summary: &Summary) -> String {
    let section = |(lead, block): (String, String)| {
        format!(
            "<section id=\"traffic\"><h2>Traffic</h2><p class=\"lead\">{}</p>{}</section>\n",
            prose(&lead),
            excerpt(Some(&block))
        )
    };
    super::traffic(summary).map(section).unwrap_or_default()
}

fn place(message: Option<String>, place: &Place, summary: &Summary) -> String {
    let source = place
        .source
        .as_ref()
        .map(|it| format!("<code class=\"source\">{}</code> ", escape(&it.to_string())));
    format!(
        "<div class=\"place\">{}<p class=\"where\">{}{}</p>{}</div>",
        message.map(|it| format!("<p>{}</p>", prose(&it))).unwrap_or_default(),
        source.unwrap_or_default(),
        escape(&super::whereabouts(place, summary)),
        excerpt(place.excerpt.as_deref()),
    )
}

fn over_time(summary: &Summary) -> String {
    let key = |(name, _): chart::Line| {
        format!(
            "<li><svg viewBox=\"0 0 32 8\" aria-hidden=\"true\"><path class=\"line {name}\" d=\"M1 4H31\"/></svg>{name}</li>"
        )
    };
    let row = |period: &Period| {
        let usages = [period.simulated, period.proposed].into_iter();
        let figures = usages.flat_map(|it| [percent(it.hit_rate), dollars(it.cost_usd)]);
        [chart::label(summary, period), thousands(period.requests as u64)]
            .into_iter()
            .chain(figures)
            .collect()
    };
    let columns = ["From", "Requests", "Hit rate", "Cost", "Proposed hit rate", "Proposed cost"];
    format!(
        "<section id=\"time\"><h2>Over time</h2><ul class=\"key\">{}</ul>\n<div class=\"charts\">{}{}</div>\
         <details><summary>The figures</summary>{}</details></section>\n",
        chart::lines(summary).rev().map(key).collect::<String>(),
        Chart::hit_rate(summary).html(),
        Chart::cost(summary).html(),
        table(&columns, summary.timeline.periods.iter().filter(|it| it.requests > 0).map(row)),
    )
}

fn prompts(summary: &Summary) -> String {
    let shown = &summary.prompts[..summary.prompts.len().min(MOST_PROMPTS)];
    let strips = shown.iter().flat_map(|it| it.rearranged.iter().chain([&it.current]));
    let tiers = Vec::from_iter(strips.flat_map(|it| &it.runs).map(|run| run.tier));
    let more = not_shown(summary.prompts.len() - shown.len(), "cheaper prompt");
    format!(
        "<section id=\"prompts\"><h2>Layout and sharing</h2>\
         <p class=\"lead\">A typical request of each prompt, by what its text changes with.</p>\
         {}{}{more}</section>\n",
        page::tier_key(&tiers),
        (1..).zip(shown).map(|(number, it)| prompt(number, it)).collect::<String>(),
    )
}

fn prompt(number: usize, prompt: &Prompt) -> String {
    let figures = |it: &Usage| format!("{} read, {}", percent(it.hit_rate), dollars(it.cost_usd));
    let proposed =
        prompt.rearranged.as_ref().map(|it| strip("Proposed", &figures(&prompt.proposed), it));
    let rows = prompt.sharing.iter().map(super::sharing_row);
    let sharing = if prompt.sharing.is_empty() {
        String::new()
    } else {
        table(&super::SHARING_COLUMNS, rows)
    };
    format!(
        "<article><h3>Prompt {number} <span>{}</span></h3>\n{}{}{sharing}</article>\n",
        escape(&heading(prompt)),
        strip("As sent", &figures(&prompt.simulated), &prompt.current),
        proposed.unwrap_or_else(
            || "<p class=\"where\">No layout that was tried costs less.</p>".to_owned()
        ),
    )
}

fn strip(name: &str, figures: &str, strip: &Strip) -> String {
    let runs = Vec::from_iter(strip.runs.iter().map(|run| (run.tier, run.tokens)));
    let marks = strip.breakpoints.iter().map(|it| (it.prefix_tokens, it.ttl.to_string()));
    page::strip(name, figures, &runs, &Vec::from_iter(marks))
}

fn notes(summary: &Summary) -> String {
    let read_as = format!("read as: {}", summary.formats.join(", "));
    let problems = summary.problems.iter().map(|it| format!("unreadable: {it}"));
    let notes = problems.chain(summary.assumptions.iter().cloned()).chain([read_as]);
    let items: String = notes.map(|note| format!("<li>{}</li>\n", prose(&note))).collect();
    format!("<section id=\"notes\"><h2>Notes</h2><ul>\n{items}</ul></section>\n")
}
