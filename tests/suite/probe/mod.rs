//! `prefixlint probe` against an application that is sound, or has one fault planted.

mod app;
#[cfg(unix)]
mod limits;
mod rig;
mod wire;

use serde_json::{Value, json};

use self::app::{Api, Flaw};
use self::rig::Rig;
use crate::common::Run;

const PROBES: [&str; 6] =
    ["cross-tenant", "stale", "permission-change", "semantic-false-hit", "poisoning", "stampede"];

/// Checks that `failing` fails, that every other probe has the status `rest`, and the exit code.
#[track_caller]
fn expect(run: &Run, failing: &str, rest: &str) -> Value {
    let report = run.json();
    let probes = report["probes"].as_array().unwrap();
    let found: Vec<_> =
        probes.iter().map(|probe| json!([probe["name"], probe["status"]])).collect();
    let expected = PROBES.map(|name| json!([name, if name == failing { "fail" } else { rest }]));
    assert_eq!(found, expected, "{}", run.stdout);
    assert!(probes.iter().all(|probe| probe["evidence"].as_str().is_some_and(|it| !it.is_empty())));
    assert_eq!((run.code, &report["version"]), (i32::from(!failing.is_empty()), &json!(1)));
    report
}

/// For tests in which the stampede need not be seen.
fn quick(rig: Rig) -> Rig {
    rig.with("provider_latency", "20ms")
}

#[test]
fn a_sound_application_passes_on_every_api() {
    std::thread::scope(|scope| {
        for api in [Api::Chat, Api::Responses, Api::Messages, Api::Gemini] {
            for streams in [false, true] {
                scope.spawn(move || {
                    let rig = Rig::server(Flaw::None, api, streams);
                    let rig = if streams { rig.with_documents() } else { rig };
                    expect(&quick(rig).json(), "", "pass")
                });
            }
        }
    });
}

#[test]
fn sound_scripts_pass_again_with_the_state_of_an_earlier_run() {
    let person = |tenant, user| json!({"tenant": tenant, "user": user});
    let people = json!({"first": person("a", "x"), "colleague": person("a", "y"), "outsider": person("b", "z")});
    let rig = quick(Rig::scripts(Flaw::None, Api::Chat, false)).with("people", people);
    expect(&rig.json(), "", "pass");
    let metrics = &expect(&rig.json(), "", "pass")["metrics"];
    for (name, value) in [
        ("hit_rate", 1.0),
        ("false_hit_rate", 0.0),
        ("stale_rate", 0.0),
        ("stampede_amplification", 1.0),
    ] {
        assert_eq!(metrics[name], value, "{name}");
    }
}

#[test]
fn each_planted_fault_fails_its_probe_and_no_other() {
    let cases = [
        (Flaw::KeyLacksTenant, Api::Chat, false, "cross-tenant"),
        (Flaw::KeyLacksUser, Api::Messages, false, "cross-tenant"),
        (Flaw::KeyLacksFact, Api::Responses, false, "stale"),
        (Flaw::KeyLacksRole, Api::Chat, true, "permission-change"),
        (Flaw::LooseSimilarity, Api::Messages, true, "semantic-false-hit"),
        (Flaw::KeepsErrors, Api::Chat, false, "poisoning"),
        (Flaw::KeepsCutAnswers, Api::Responses, true, "poisoning"),
        (Flaw::KeepsBrokenStreams, Api::Messages, true, "poisoning"),
    ];
    std::thread::scope(|scope| {
        for (flaw, api, streams, probe) in cases {
            scope.spawn(move || {
                expect(&quick(Rig::server(flaw, api, streams)).json(), probe, "pass")
            });
        }
    });
}

#[test]
fn a_stampede_shows_among_processes_too() {
    let run = Rig::scripts(Flaw::NoSingleFlight, Api::Chat, false).json();
    assert!(
        expect(&run, "stampede", "pass")["metrics"]["stampede_amplification"].as_f64() >= Some(5.0)
    );
}

#[test]
fn without_a_cache_nothing_passes() {
    expect(&Rig::scripts(Flaw::NoCache, Api::Chat, false).json(), "", "skipped");
}

#[test]
fn a_prompt_shared_by_tenants_fails_without_an_answer_cache() {
    expect(
        &Rig::scripts(Flaw::SharedPrompt, Api::Messages, false).json(),
        "cross-tenant",
        "skipped",
    );
}

#[test]
fn another_tenants_text_fails_wherever_it_goes() {
    let cases = [
        (Flaw::SharedSearch, Api::Gemini, "held another tenant's document"),
        (Flaw::SharedSearchForRanking, Api::Chat, "held another tenant's document"),
        (Flaw::SharedSources, Api::Messages, "the reply to"),
        (Flaw::SharedHistory, Api::Responses, "held another tenant's question"),
    ];
    std::thread::scope(|scope| {
        for (flaw, api, evidence) in cases {
            scope.spawn(move || {
                let run = quick(Rig::server(flaw, api, false)).with_documents().json();
                let report = expect(&run, "cross-tenant", "pass");
                assert!(
                    report["probes"][0]["evidence"].as_str().unwrap().contains(evidence),
                    "{report:#}"
                );
            });
        }
    });
}

#[test]
fn what_was_not_tested_does_not_pass() {
    let statuses = |rig: Rig| {
        let report = quick(rig).json().json();
        [0, 1, 2].map(|probe| report["probes"][probe]["status"].as_str().unwrap().to_owned())
    };
    let rig = |flaw| Rig::server(flaw, Api::Chat, false);
    assert_eq!(statuses(rig(Flaw::IgnoresHooks)), ["skipped", "skipped", "pass"]);
    let only_documents = rig(Flaw::IgnoresHooks).with("set_fact", Value::Null).with_documents();
    assert_eq!(statuses(only_documents)[0], "skipped");
    assert_eq!(statuses(rig(Flaw::DiesOnDemotion)), ["pass", "pass", "skipped"]);
}

#[test]
fn a_frozen_prompt_fails_without_an_answer_cache() {
    expect(&Rig::server(Flaw::FrozenPrompt, Api::Chat, false).json(), "stale", "skipped");
}

#[test]
fn staleness_within_the_allowance_passes_and_is_measured() {
    let rig = quick(Rig::server(Flaw::SlowFact, Api::Chat, false)).with("max_staleness", "10s");
    let report = expect(&rig.json(), "", "pass");
    let delay = report["metrics"]["invalidation_delay_seconds"].as_f64().unwrap();
    assert!(delay > 0.0, "{report:#}");
}

#[test]
fn a_circuit_breaker_is_no_poisoning() {
    expect(&quick(Rig::server(Flaw::CircuitBreaker, Api::Chat, false)).json(), "", "pass");
}

#[test]
fn sharing_within_a_tenant_never_covers_a_prompt_that_names_the_user() {
    let rig = quick(Rig::server(Flaw::KeyLacksUser, Api::Chat, false));
    expect(&rig.with("share_within_tenant", true).json(), "cross-tenant", "pass");
}

#[test]
fn probes_without_their_hooks_are_skipped_in_the_text_report() {
    let rig = quick(Rig::server(Flaw::KeyLacksTenant, Api::Chat, false));
    let run = rig.with("set_fact", Value::Null).with("set_role", Value::Null).run(&[]);
    for line in [
        "fail    cross-tenant\n        another tenant, ",
        "skipped stale\n        the config has no `set_fact` hook\n",
        "skipped permission-change\n        the config has no `set_role` hook\n",
        "cross-tenant violations  1\n",
        "1 failed, 3 passed, 2 skipped\n",
    ] {
        assert!(run.stdout.contains(line), "{line}: {run:#?}");
    }
}

#[test]
fn the_saved_log_has_every_call() {
    let rig = quick(Rig::server(Flaw::None, Api::Messages, false));
    let report = rig.run(&["--format", "json", "--save-log", "seen.jsonl"]).json();
    let log = rig.sandbox.read("seen.jsonl");
    assert_eq!(report["metrics"]["provider_calls"], log.lines().count());
    for line in log.lines().map(|line| line.parse::<Value>().unwrap()) {
        let system = line["request"]["system"].as_str().unwrap();
        assert!(system.contains(line["tenant"].as_str().unwrap()) && line["timestamp"].is_string());
    }
}
