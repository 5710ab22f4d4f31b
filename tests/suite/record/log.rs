//! `--out`.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use super::rig::{Recorder, lines, marked, post, rules};
use crate::common::Sandbox;

#[test]
fn the_log_is_private_holds_no_key_and_replays_the_same() {
    let sandbox = Sandbox::new(&[("log", &"an older log\n".repeat(10_000))]);
    let recorder = Recorder::start(&sandbox, &["--out", "log"]);
    let keys = ["plain-words-as-key", "bearer-words-too", "in-the-query"];
    for number in 0..4 {
        // It looks like a secret, and differs on each request.
        let system = format!("Ticket q7Lm2Zr9Tb4Wc8Nd1Vf6Hs3K{number}\n{}", rules(2000));
        let headers = format!(
            "x-api-key: {}\r\nAuthorization: Bearer {}\r\nX-User-Id: u-{}\r\n",
            keys[0],
            keys[1],
            number / 4
        );
        let request = format!("{:#}", marked(&system, &keys.join(" ")));
        recorder.send(post(&format!("/v1/messages?key={}", keys[2]), &headers, &request));
    }
    let recorded = recorder.interrupt().json();
    let log = sandbox.read("log");
    assert!(keys.iter().chain(&["q7Lm", "older"]).all(|key| !log.contains(key)));
    assert_eq!(fs::metadata(sandbox.path("log")).unwrap().permissions().mode() & 0o777, 0o600);
    assert!(lines(&sandbox, "log").iter().all(|it| it["user"] == "u-0" && it["usage"].is_null()));
    let replayed = sandbox.run(&["replay", "log", "--format", "json"]).json();
    for pointer in
        ["/requests", "/simulated/hit_rate", "/causes/0/rule", "/causes/0/places/0/example"]
    {
        assert_eq!(replayed.pointer(pointer).unwrap(), recorded.pointer(pointer).unwrap());
    }
}

#[test]
fn nothing_is_written_unasked() {
    let sandbox = Sandbox::new(&[]);
    let mut command = crate::common::command(&sandbox.path(""));
    let recorder = Recorder::of(command.arg("record").env("TMPDIR", sandbox.path("absent")));
    recorder.post("/v1/messages", &marked("Be brief.", "Hello"));
    assert_eq!(recorder.interrupt().code, 0);
    assert_eq!(fs::read_dir(sandbox.path("")).unwrap().count(), 1);
}

#[test]
fn a_full_disk_fails_no_request_and_leaves_whole_lines() {
    let sandbox = Sandbox::new(&[]);
    let script = r#"ulimit -f 32; exec "$0" record --format json --out log"#;
    let mut command = Command::new("sh");
    command.args(["-c", script, env!("CARGO_BIN_EXE_prefixlint")]).current_dir(sandbox.path(""));
    let recorder = Recorder::of(&mut command);
    (0..8).for_each(|_| _ = recorder.post("/v1/messages", &marked(&rules(2000), "Hello")));
    let run = recorder.interrupt();
    assert!(run.code == 2 && run.stderr.contains("cannot write the log"), "{run:#?}");
    assert_eq!(run.json()["requests"], 8);
    assert!((1..8).contains(&lines(&sandbox, "log").len()));
}
