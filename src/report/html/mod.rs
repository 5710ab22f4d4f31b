//! What the HTML reports are built from. A page has no script, and makes no use of the network.

pub use super::output::escape_html as escape;
use super::replay::{TIERS, breakpoints_after};
use crate::base::wording::{counted, thousands};
use crate::model::Tier;

/// A prompt of more runs than this is drawn with its smallest joined to their neighbours.
const MOST_RUNS: usize = 60;

/// All four are HTML.
pub fn page(command: &str, title: &str, lead: &str, body: &str) -> String {
    format!(
        "<!doctype html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n\
         <meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n\
         <meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; style-src 'unsafe-inline'\">\n\
         <title>{title}</title>\n<style>\n{}</style>\n</head>\n<body>\n<main>\n\
         <header><p class=\"brand\">prefixlint {command}</p><h1>{title}</h1><p>{lead}</p></header>\n\
         {body}</main>\n</body>\n</html>\n",
        include_str!("page.css"),
    )
}

/// Escapes a sentence, and sets what stands between backticks as code.
pub fn prose(text: &str) -> String {
    let part = |(number, part): (usize, &str)| match number % 2 {
        0 => escape(part),
        _ => format!("<code>{}</code>", escape(part)),
    };
    text.split('`').enumerate().map(part).collect()
}

/// The first cell of each row is its heading. On a narrow screen each other cell shows its column's name.
pub fn table(
    columns: &[&str],
    rows: impl Iterator<Item = Vec<String>>,
    to_html: fn(&str) -> String,
) -> String {
    let head: String =
        columns.iter().map(|name| format!("<th scope=\"col\">{name}</th>")).collect();
    let row = |cells: Vec<String>| {
        let cell = |(name, text): (&&str, &String)| {
            format!("<td data-name=\"{name}\">{}</td>", to_html(text))
        };
        let rest: String = columns.iter().zip(&cells).skip(1).map(cell).collect();
        format!("<tr><th scope=\"row\">{}</th>{rest}</tr>\n", to_html(&cells[0]))
    };
    format!(
        "<table><thead><tr>{head}</tr></thead><tbody>\n{}</tbody></table>\n",
        rows.map(row).collect::<String>()
    )
}

pub fn card(name: &str, figure: &str, detail: &str) -> String {
    format!("<div><dt>{name}</dt><dd><b>{figure}</b><span>{detail}</span></dd></div>")
}

/// The legend of the strips that show these tiers.
pub fn tier_key(used: &[Tier]) -> String {
    let tiers = TIERS.into_iter().filter(|tier| used.contains(tier));
    let key: String =
        tiers.map(|it| format!("<li><i class=\"{0}\"></i>{0}</li>", it.name())).collect();
    format!("<ul class=\"key\">{key}<li><i class=\"pin\"></i>breakpoint</li></ul>\n")
}

/// Runs of tokens, and each breakpoint's prefix and TTL. Each run has a least width, so breakpoints
/// stand between runs and not at a share of the whole.
pub fn strip(name: &str, figures: &str, runs: &[(Tier, u32)], marks: &[(u32, String)]) -> String {
    let total = runs.iter().fold(0_u32, |sum, run| sum.saturating_add(run.1));
    let smallest = if runs.len() > MOST_RUNS { total / MOST_RUNS as u32 } else { 0 };
    let mut ends = marks.iter().peekable();
    let (mut cells, mut drawn, mut reached) = (String::new(), 0, 0_u32);
    for &(tier, tokens) in runs {
        reached = reached.saturating_add(tokens);
        while let Some((prefix, ttl)) = ends.next_if(|it| it.0 <= reached) {
            cells += &cell(tier, prefix - drawn);
            cells += &format!("<i class=\"pin\" title=\"breakpoint, {ttl}\"></i>");
            drawn = *prefix;
        }
        if reached - drawn >= smallest {
            cells += &cell(tier, reached - drawn);
            drawn = reached;
        }
    }
    format!(
        "<figure class=\"strip\"><figcaption><b>{name}</b><span>{figures}</span></figcaption>\
         <div aria-hidden=\"true\">{cells}</div><p class=\"where\">{}</p><p class=\"where\">{}</p></figure>\n",
        order(runs),
        breakpoints_after(marks.iter().map(|(prefix, ttl)| (*prefix, ttl.as_str()))),
    )
}

fn cell(tier: Tier, tokens: u32) -> String {
    if tokens == 0 {
        return String::new();
    }
    let (name, size) = (tier.name(), counted(tokens as usize, "token"));
    format!("<i class=\"{name}\" style=\"flex:{tokens}\" title=\"{name}, {size}\"></i>")
}

/// The strip in words.
fn order(all: &[(Tier, u32)]) -> String {
    const MOST_NAMED: usize = 12;
    let runs = all.iter().take(MOST_NAMED);
    let runs = runs.map(|run| format!("{}&nbsp;{}", run.0.name(), thousands(run.1.into())));
    let more = (all.len() > MOST_NAMED).then(|| "…".to_owned());
    runs.chain(more).collect::<Vec<_>>().join(" › ")
}
