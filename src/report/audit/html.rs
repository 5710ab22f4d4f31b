//! The inventory as one page.

use super::{Audit, ENTRY_COLUMNS, Section, TITLE, Total};
use crate::audit::Marked;
use crate::files::Files;
use crate::model::Extent;
use crate::provider::format_ttl;
use crate::report::html::{self as page, card, escape, prose};
use crate::report::plan::sentences::dollars;

pub fn html(audit: &Audit) -> String {
    let total = |Total { count, name, detail }| card(name, &count.to_string(), &detail);
    let mut body = format!(
        "<section id=\"totals\"><dl class=\"cards\">{}</dl></section>\n",
        audit.totals().map(total).concat()
    );
    for Section { id, title, lead, columns, rows } in audit.sections() {
        let content = match id {
            "fixes" => format!(
                "<ol class=\"causes\">\n{}</ol>",
                rows.iter().map(|it| fix(it)).collect::<String>()
            ),
            "breakpoints" => prompts(audit),
            _ => format!("<article>{}</article>", page::table(columns, rows.into_iter(), prose)),
        };
        body += &format!(
            "<section id=\"{id}\" class=\"inventory\"><h2>{title}</h2><p class=\"lead\">{}</p>\n{content}</section>\n",
            prose(&lead)
        );
    }
    page::page("audit", TITLE, &audit.scope(), &body)
}

fn fix(row: &[String]) -> String {
    let [place, rule, fault, help] = [0, 1, 2, 3].map(|index| prose(&row[index]));
    format!("<li><h3>{place}</h3><p>{fault}</p><p class=\"where\">{rule}: {help}</p></li>\n")
}

fn prompts(audit: &Audit) -> String {
    let all = || audit.each(|it| &it.marked);
    let tiers = all().flat_map(|(_, it)| &it.plan.written.strip).map(|run| run.0);
    page::tier_key(&Vec::from_iter(tiers)) + &all().map(prompt).collect::<String>()
}

fn prompt((files, Marked { plan, entries, .. }): (&Files, &Marked)) -> String {
    let (prompt, written) = (plan.prompt, &plan.written);
    let marks = written.breakpoints.iter().map(|it| (it.prefix_tokens, format_ttl(it.ttl)));
    let figures = format!(
        "{:.0}% read, {} for 1,000 requests",
        written.charge.hit_rate() * 100.0,
        dollars(&written.charge)
    );
    let strip = (prompt.extent != Extent::Markers)
        .then(|| page::strip("As written", &figures, &written.strip, &Vec::from_iter(marks)));
    let rows = entries.iter().map(|entry| super::entry_row(files, entry));
    format!(
        "<article><h3>{} <span>{}</span></h3>\n{}{}</article>\n",
        prose(&super::place(files, prompt.span)),
        escape(&super::clean(
            format!("{}, {}", prompt.symbol, plan.model.name()).trim_start_matches(", ")
        )),
        strip.unwrap_or_default(),
        page::table(ENTRY_COLUMNS, rows, prose),
    )
}
