//! The command: what it is given, how its end counts, and what is left of it.

use std::net::TcpListener;

use rustix::process::{Pid, test_kill_process};

use super::rig::{Recorder, marked};
use crate::common::{Run, Sandbox, command};

/// The test makes the script's request for it, and then lets it go on.
fn with_a_request(sandbox: &Sandbox, before: &str, after: &str) -> Recorder {
    let script = format!(
        "{before}\necho ANTHROPIC_BASE_URL=$ANTHROPIC_BASE_URL\nuntil test -e asked; do sleep 0.02; done\n{after}"
    );
    let recorder = Recorder::start(sandbox, &["--", "sh", "-c", &script]);
    recorder.post("/v1/messages", &marked("Be brief.", "Hello"));
    sandbox.write("asked", "");
    recorder
}

#[test]
fn the_commands_output_stays_out_of_the_report_and_its_failure_counts() {
    for (code, expected) in [(0, 0), (1, 2)] {
        let run =
            with_a_request(&Sandbox::new(&[]), "", &format!("echo its own; exit {code}")).wait();
        assert!(run.code == expected && run.stderr.starts_with("its own\n"), "{run:#?}");
        assert_eq!(run.json()["requests"], 1);
    }
}

#[test]
fn what_cannot_be_recorded_is_refused_with_its_cause() {
    let sandbox = Sandbox::new(&[("kept", "an older log")]);
    let taken = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = taken.local_addr().unwrap().port().to_string();
    for (arguments, cause) in [
        (&["--", "true"][..], "no request to a model"),
        (&["--", "false"], "the command ended with exit status: 1"),
        (&["--out", "kept", "--", "./absent"], "cannot run `./absent`"),
        (&["--out", "absent/log", "--", "touch", "ran"], "cannot create absent/log"),
        (&["--port", &port, "--", "touch", "ran"], "cannot listen"),
        (&["--upstream", "api.invalid", "--", "touch", "ran"], "expected a URL"),
    ] {
        let run = sandbox.run(&[&["record"], arguments].concat());
        assert!(run.code == 2 && run.stdout.is_empty() && run.stderr.contains(cause), "{run:#?}");
    }
    assert!(!sandbox.path("ran").exists() && sandbox.read("kept") == "an older log");
}

#[test]
fn only_an_upstream_gets_the_real_key() {
    let sandbox = Sandbox::new(&[]);
    for (upstream, key) in
        [(&[][..], "sk-prefixlint-dummy"), (&["--upstream", "http://127.0.0.1:1"], "real")]
    {
        let mut record = command(&sandbox.path(""));
        record.arg("record").args(upstream).env("OPENAI_API_KEY", "real");
        Run::of(record.args(["--", "sh", "-c", "echo $OPENAI_API_KEY $OPENAI_BASE_URL > seen"]));
        let seen = sandbox.read("seen");
        assert!(seen.starts_with(&format!("{key} http://127.0.0.1:")) && seen.ends_with("/v1\n"));
    }
}

/// Elsewhere a daemon is out of reach.
#[cfg(target_os = "linux")]
#[test]
fn stubborn_children_and_daemons_end_with_the_command_or_an_interrupt() {
    let children = "trap '' TERM; sleep 600 & echo $! > pids; (setsid sleep 600 & echo $! >> pids)";
    for is_interrupted in [false, true] {
        let sandbox = Sandbox::new(&[]);
        let recorder = with_a_request(&sandbox, children, if is_interrupted { "wait" } else { "" });
        let run = if is_interrupted { recorder.interrupt() } else { recorder.wait() };
        assert_eq!((run.code, &run.json()["requests"]), (2 * i32::from(is_interrupted), &1.into()));
        for pid in sandbox.read("pids").lines() {
            assert!(test_kill_process(Pid::from_raw(pid.parse().unwrap()).unwrap()).is_err());
        }
    }
}
