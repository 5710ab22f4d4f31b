//! Applications that cannot be probed, and what a run leaves behind.

use std::process::{Command, Stdio};
use std::thread::sleep;
use std::time::Duration;

use serde_json::{Value, json};

use super::app::{Api, Flaw};
use super::rig::Rig;
use crate::common::{Run, command};

fn rig(settings: Value) -> Rig {
    Rig { settings, ..Rig::scripts(Flaw::None, Api::Chat, false) }
}

fn shell(script: &str) -> Value {
    json!(["sh", "-c", script])
}

#[track_caller]
fn assert_refused(run: &Run, cause: &str) {
    assert!(run.code == 2 && run.stderr.contains(cause), "{cause}: {run:#?}");
}

#[test]
fn what_cannot_be_probed_is_refused_with_its_cause() {
    let ask = json!(["true"]);
    for (settings, cause) in [
        (json!({}), "no `probe.ask`"),
        (json!({"ask": "python ask.py"}), "a list of arguments"),
        (json!({"ask": ask, "start": "python app.py"}), "a list of arguments"),
        (json!({"ask": []}), "needs a program"),
        (json!({"ask": {"url": "http://localhost/", "bdy": 1}}), "bdy"),
        (json!({"ask": {"url": "http://localhost/{{querstion}}"}}), "not among the placeholders"),
        (json!({"ask": ask, "concurrency": 101}), "4 to 100"),
        (json!({"ask": ask, "timeout": 5}), "unit"),
        (json!({"ask": ["./absent"]}), "cannot run `./absent`"),
        (
            json!({"ask": ["echo", "$PROBE_USER"]}),
            "never reached the stand-in: `ask` gave: $PROBE_USER",
        ),
        (json!({"ask": shell("echo no database >&2; exit 3")}), "exit status: 3: no database"),
        (json!({"ask": ["sleep", "60"], "timeout": "100ms"}), "no answer in 100ms"),
        (json!({"ask": ["sleep", "60"], "run_timeout": "100ms"}), "`probe.run_timeout`"),
        (json!({"ask": ask, "set_fact": ["false"]}), "`set_fact` ended with"),
        (json!({"ask": ["false"], "start": shell("echo port taken; exit 1")}), "port taken"),
        (
            json!({"ask": ["false"], "start": ["sleep", "60"], "start_timeout": "100ms"}),
            "start_timeout",
        ),
    ] {
        assert_refused(&rig(settings).json(), cause);
    }
}

#[test]
fn a_server_that_is_up_and_failing_is_not_waited_for() {
    let ask = shell("echo 'HTTP Error 500: Internal Server Error' >&2; exit 1");
    let run = rig(json!({"ask": ask, "start": ["sleep", "60"]})).json();
    assert_refused(&run, "error: the application never reached the stand-in");
}

#[test]
fn a_hook_that_breaks_midway_is_no_clean_run() {
    let rig = Rig::scripts(Flaw::NoCache, Api::Chat, false);
    let twice = shell("echo >> calls; test $(wc -l < calls) -le 2");
    let run = rig.with("set_fact", twice).json();
    assert_refused(&run, "cross-tenant could not finish: `set_fact` ended with");
    assert_eq!(run.json()["probes"][0]["status"], "skipped");
}

#[test]
fn children_get_no_real_key_and_their_secrets_are_masked() {
    let key = ["sk-", "q7Lm2Zr9Tb4Wc8Nd1Vf6Hs3K"].concat();
    let rig = rig(json!({"ask": shell("env > seen; echo $OTHER")}));
    rig.write_config();
    let mut probe = command(&rig.sandbox.path(""));
    probe
        .arg("probe")
        .envs(["OPENAI_API_KEY", "ANTHROPIC_AUTH_TOKEN", "OTHER"].map(|name| (name, &key)));
    let run = Run::of(&mut probe);
    assert_refused(&run, "gave: ****");
    let seen = rig.sandbox.read("seen");
    assert_eq!(
        seen.lines().filter(|line| line.contains(&key)).collect::<Vec<_>>(),
        [format!("OTHER={key}")]
    );
}

#[test]
fn an_interrupt_ends_even_a_stubborn_grandchild() {
    let stubborn = "trap '' TERM; (while :; do echo >> beats; sleep 0.05; done) & wait";
    let rig = rig(json!({"start": shell(stubborn), "ask": ["sleep", "60"]}));
    rig.write_config();
    let mut probe =
        command(&rig.sandbox.path("")).arg("probe").stderr(Stdio::null()).spawn().unwrap();
    while !rig.sandbox.path("beats").exists() {
        assert!(probe.try_wait().unwrap().is_none());
        sleep(Duration::from_millis(20));
    }
    Command::new("sh").args(["-c", &format!("kill -INT {}", probe.id())]).status().unwrap();
    assert_eq!(probe.wait().unwrap().code(), Some(2));
    sleep(Duration::from_millis(100));
    let beats = rig.sandbox.read("beats");
    sleep(Duration::from_millis(300));
    assert_eq!(rig.sandbox.read("beats"), beats);
}
