//! The inventory as a page of Markdown.

use super::{Audit, Section, TITLE, Total};
use crate::report::markdown::prose;

pub fn markdown(audit: &Audit) -> String {
    let total = |Total { count, name, detail }| format!("- **{name}: {count}** ({detail})\n");
    let sections: String = audit.sections().iter().map(section).collect();
    format!("## {TITLE}\n\n{}\n\n{}{sections}", audit.scope(), audit.totals().map(total).concat())
}

fn section(Section { title, lead, columns, rows, .. }: &Section) -> String {
    let row = |cells: &Vec<String>| {
        format!("| {} |\n", cells.iter().map(|it| prose(it)).collect::<Vec<_>>().join(" | "))
    };
    let (head, rule) = (columns.join(" | "), "---|".repeat(columns.len()));
    format!(
        "\n### {title}\n\n{lead}\n\n| {head} |\n|{rule}\n{}",
        rows.iter().map(row).collect::<String>()
    )
}
