//! The inventory for a terminal.

use super::{Audit, Section, Total};
use crate::report::plan::strip::Paint;

pub fn text(audit: &Audit, colour: bool) -> String {
    let paint = Paint(colour);
    let total =
        |Total { count, name, detail }| format!("{name:<19}{count:>4}  {}\n", paint.dim(&detail));
    let totals = audit.totals().map(total).concat();
    let sections = audit.sections().into_iter().map(|it| section(&it, paint));
    format!("{totals}{}\n{}", audit.scope(), sections.collect::<String>())
}

/// Each row starts with its place and its short cells. A longer cell gets a line of its own.
fn section(section: &Section, paint: Paint) -> String {
    let mut text = format!("\n{}\n{}\n", paint.bold(section.title), paint.dim(&section.lead));
    for row in &section.rows {
        text += &format!("  {}", paint.bold(row[0].trim_matches('`')));
        for (&name, cell) in section.columns.iter().zip(row).skip(1).filter(|it| !it.1.is_empty()) {
            text += &match name {
                "Shared by" | "Lives" => {
                    format!("  {} {cell}", paint.dim(&format!("{}:", name.to_lowercase())))
                }
                "Rule" | "Why" => format!("  {cell}"),
                _ => format!("\n    {} {cell}", paint.dim(&format!("{}:", name.to_lowercase()))),
            };
        }
        text.push('\n');
    }
    text
}
