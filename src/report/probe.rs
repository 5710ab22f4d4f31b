//! The results of `probe`, as text and as JSON.

use std::io::{self, Write};

use anstyle::{AnsiColor, Style};
use serde_json::json;

use crate::base::wording::clean;
use crate::probe::{Metrics, Rate, Report, Status};

const NAME_WIDTH: usize = 25;

fn status_name(status: Status) -> &'static str {
    match status {
        Status::Pass => "pass",
        Status::Fail => "fail",
        Status::Skipped | Status::Broken => "skipped",
    }
}

pub fn json(report: &Report, out: &mut impl Write) -> io::Result<()> {
    let probes = report.probes.iter().map(|probe| {
        json!({
            "name": probe.name,
            "status": status_name(probe.status),
            "evidence": probe.evidence,
            "advice": probe.advice,
        })
    });
    let metrics = &report.metrics;
    let document = json!({
        "version": 1,
        "probes": probes.collect::<Vec<_>>(),
        "metrics": {
            "hit_rate": metrics.hits.fraction(),
            "false_hit_rate": metrics.false_hits.fraction(),
            "stale_rate": metrics.stale.fraction(),
            "cross_tenant_violations": metrics.cross_tenant_violations,
            "invalidation_delay_seconds": metrics.invalidation_delay.map(|it| it.as_millis() as f64 / 1e3),
            "stampede_amplification": metrics.stampede_amplification,
            "questions": metrics.questions,
            "provider_calls": metrics.provider_calls,
            "most_concurrent_calls": metrics.most_concurrent_calls,
        },
    });
    writeln!(out, "{document:#}")
}

pub fn text(report: &Report, out: &mut impl Write) -> io::Result<()> {
    let (bold, dim) = (Style::new().bold(), Style::new().dimmed());
    for probe in &report.probes {
        let colour = match probe.status {
            Status::Pass => AnsiColor::Green,
            Status::Fail => AnsiColor::Red,
            Status::Skipped | Status::Broken => AnsiColor::Yellow,
        };
        let (style, status) = (colour.on_default().bold(), status_name(probe.status));
        writeln!(out, "{style}{status:<8}{style:#}{bold}{}{bold:#}", probe.name)?;
        for line in probe.evidence.split("; ") {
            writeln!(out, "        {}", clean(line))?;
        }
        if let Some(advice) = probe.advice {
            writeln!(out, "        {dim}help: {advice}{dim:#}")?;
        }
    }
    writeln!(out)?;
    for (name, figure) in figures(&report.metrics) {
        if let Some(figure) = figure {
            writeln!(out, "{name:<NAME_WIDTH$}{figure}")?;
        }
    }
    let (failed, passed) = (report.count(Status::Fail), report.count(Status::Pass));
    let skipped = report.probes.len() - failed - passed;
    writeln!(out, "\n{bold}{failed} failed, {passed} passed, {skipped} skipped{bold:#}")
}

fn figures(metrics: &Metrics) -> [(&'static str, Option<String>); 7] {
    let rate = |rate: Rate, of: &str| {
        rate.fraction()
            .map(|it| format!("{:.0}% ({} of {} {of})", it * 100.0, rate.count, rate.out_of))
    };
    let delay = metrics.invalidation_delay.map(|delay| format!("{:.1} s", delay.as_secs_f64()));
    let calls = format!("{} for {} questions", metrics.provider_calls, metrics.questions);
    [
        ("hit rate", rate(metrics.hits, "repeated questions")),
        ("false-hit rate", rate(metrics.false_hits, "near-identical questions")),
        ("stale rate", rate(metrics.stale, "answers after a change")),
        ("cross-tenant violations", metrics.cross_tenant_violations.map(|it| it.to_string())),
        ("invalidation delay", delay),
        ("stampede amplification", metrics.stampede_amplification.map(|it| format!("{it:.1}x"))),
        ("provider calls", Some(calls)),
    ]
}
