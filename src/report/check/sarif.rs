//! SARIF 2.1.0, as code scanning services read it.

use rustc_hash::FxHashMap;
use serde_json::{Value, json};
use xxhash_rust::xxh3::xxh3_64;

use super::{Place, Report, skip_reason};
use crate::base::wording::clean;
use crate::base::{Label, Span};
use crate::files::Files;
use crate::lint::{RULES, Rule};
use crate::model::Finding;

const SCHEMA: &str =
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";

pub fn sarif(report: &Report) -> String {
    let mut seen = FxHashMap::<u64, u32>::default();
    // A line a result keeps a large log small, and only one result at a time is held as a tree.
    let results = report.shown().map(|(files, finding)| {
        let identity = identity(files, finding);
        let occurrence = seen.entry(identity).and_modify(|count| *count += 1).or_insert(1);
        result(files, finding, &format!("{identity:016x}:{occurrence}")).to_string()
    });
    let results = results.collect::<Vec<_>>().join(",\n");
    let skipped = report.skipped().map(|(files, skipped)| {
        json!({
            "level": "warning",
            "message": message(&format!("Skipped: {}", skip_reason(files, skipped))),
            "locations": [{"physicalLocation": {"artifactLocation": artifact(&files.shown(skipped.file))}}],
        })
    });
    let invocations = json!([{"executionSuccessful": true, "toolExecutionNotifications": Value::from_iter(skipped)}]);
    let tool = json!({"driver": {
        "name": "prefixlint",
        "version": env!("CARGO_PKG_VERSION"),
        "semanticVersion": env!("CARGO_PKG_VERSION"),
        "rules": Value::from_iter(RULES.iter().map(descriptor)),
    }});
    format!(
        r#"{{"$schema":"{SCHEMA}","version":"2.1.0","runs":[{{
"tool":{tool},
"columnKind":"unicodeCodePoints",
"invocations":{invocations},
"results":[
{results}
]}}]}}
"#
    )
}

fn descriptor(rule: &Rule) -> Value {
    json!({
        "id": rule.name,
        "shortDescription": {"text": rule.summary()},
        "fullDescription": {"text": rule.summary()},
        "help": {"text": rule.text, "markdown": rule.text},
        "defaultConfiguration": {"level": rule.severity},
    })
}

/// The same for a finding wherever its lines move, and from whichever folder the run starts.
fn identity(files: &Files, finding: &Finding) -> u64 {
    let path = files.path(finding.primary.span.file);
    xxh3_64([finding.rule, path, &finding.symbol, &finding.variable].join("\0").as_bytes())
}

fn result(files: &Files, finding: &Finding, fingerprint: &str) -> Value {
    let location = |label: &Label| json!({"physicalLocation": physical(files, label.span), "message": message(&label.text)});
    let mut result = json!({
        "ruleId": finding.rule,
        "ruleIndex": RULES.iter().position(|rule| rule.name == finding.rule),
        "level": finding.severity,
        "message": message(&format!("{} (help: {})", finding.message, finding.advice)),
        "locations": [location(&finding.primary)],
        "partialFingerprints": {"prefixlint/v1": fingerprint},
    });
    if !finding.related.is_empty() {
        let numbered = finding.related.iter().zip(1..).map(|(label, id)| {
            let mut related = location(label);
            related["id"] = json!(id);
            related
        });
        result["relatedLocations"] = numbered.collect();
        // The flow is the value's own trail, then where it enters, then the boundary below it.
        let is_trail = |label: &&Label| !finding.boundaries.contains(&label.span);
        let boundary = finding.related.iter().find(|label| !is_trail(label));
        let trail = finding.related.iter().take_while(is_trail);
        let steps = trail.chain([&finding.primary]).chain(boundary);
        let steps: Value = steps.map(|label| json!({"location": location(label)})).collect();
        result["codeFlows"] = json!([{"threadFlows": [{"locations": steps}]}]);
    }
    if let Some(tokens) = finding.tokens_lost {
        result["properties"] = json!({"tokensLost": tokens});
    }
    result
}

fn physical(files: &Files, span: Span) -> Value {
    let Place { path, line, column, end_line, end_column } = Place::new(files, span);
    json!({
        "artifactLocation": artifact(&path),
        "region": {"startLine": line, "startColumn": column, "endLine": end_line, "endColumn": end_column},
    })
}

fn artifact(path: &str) -> Value {
    let mut uri = String::new();
    for byte in path.bytes() {
        if byte.is_ascii_alphanumeric() || b"/-._~".contains(&byte) {
            uri.push(char::from(byte));
        } else {
            uri += &format!("%{byte:02X}");
        }
    }
    json!({"uri": uri})
}

/// In a SARIF message, braces hold arguments and `[text](target)` is a link.
fn message(text: &str) -> Value {
    let mut text = clean(text).replace('{', "{{").replace('}', "}}");
    if text.contains("](") {
        text = text.replace('\\', r"\\").replace('[', r"\[").replace(']', r"\]");
    }
    json!({"text": text})
}
