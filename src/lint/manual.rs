//! The rules' texts as people read them: in a terminal, and as one page.

use std::fmt::Write;

use super::{RULES, Rule};

/// One line for each rule.
pub fn listing() -> String {
    let width = RULES.iter().map(|rule| rule.name.len()).max().unwrap_or_default();
    let line = |rule: &Rule| {
        format!("{:width$}  {:7}  {}\n", rule.name, rule.severity.name(), rule.summary())
    };
    RULES.iter().map(line).collect()
}

/// A rule's whole text, with its headings styled and its examples indented.
pub fn explanation(rule: &Rule) -> String {
    let bold = anstyle::Style::new().bold();
    let mut text = format!("{bold}{}{bold:#} ({})\n\n", rule.name, rule.severity.name());
    let mut in_example = false;
    for line in rule.text.lines() {
        let _ = match line.strip_prefix("## ") {
            _ if line.starts_with("```") => {
                in_example = !in_example;
                continue;
            }
            _ if in_example && !line.is_empty() => writeln!(text, "    {line}"),
            Some(heading) => writeln!(text, "{bold}{heading}{bold:#}"),
            None => writeln!(text, "{line}"),
        };
    }
    text
}

/// `docs/rules.md`.
pub fn page() -> String {
    let mut page = "# Rules\n\n\
        <!-- Generated from rules/lints/. Edit those files, then run `PREFIXLINT_UPDATE=1 cargo test`. -->\n\n\
        `prefixlint explain RULE` prints the same text. [Concepts](concepts.md) defines tiers, the boundary and\n\
        severities. In an example, `[... 300 tokens of instructions ...]` stands for that much fixed text.\n\n\
        | Rule | Usual severity | Reports |\n|---|---|---|\n"
        .to_owned();
    for rule in RULES {
        let (name, severity) = (rule.name, rule.severity.name());
        page += &format!("| [`{name}`](#{name}) | {severity} | {} |\n", rule.summary());
    }
    for rule in RULES {
        let text = rule.text.replace("\r\n", "\n").replace("\n## ", "\n### ");
        page += &format!("\n## {}\n\n{text}", rule.name);
    }
    page
}
