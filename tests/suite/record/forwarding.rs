//! `--upstream`: what passes, and what a failure on either side leaves alone.

use std::io::{Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Barrier, mpsc};

use flate2::Compression;
use flate2::read::{GzEncoder, ZlibEncoder};
use serde_json::json;

use super::rig::{Message, Recorder, lines, marked, post, read_until, respond, upstream};
use crate::common::Sandbox;

const USAGE: &str = r#"{"usage":{"input_tokens":10,"cache_read_input_tokens":90}}"#;
const STREAM_HEAD: &str = "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n";

fn question(headers: &str) -> String {
    post("/v1/messages", headers, &marked("Be brief.", "Hello"))
}

fn send_chunk(socket: &mut TcpStream, text: &str) {
    write!(socket, "{:x}\r\n{text}\r\n", text.len()).unwrap();
}

fn through(url: &str) -> (Sandbox, Recorder) {
    let sandbox = Sandbox::new(&[]);
    let recorder = Recorder::start(&sandbox, &["--upstream", url, "--out", "log"]);
    (sandbox, recorder)
}

#[test]
fn bytes_headers_and_statuses_pass_unchanged() {
    let (seen, requests) = mpsc::channel();
    let headers = "Request-ID: r1\r\nSet-Cookie: a=1\r\nSet-Cookie: b=2\r\n";
    let url = upstream(move |request, socket| {
        seen.send(request).unwrap();
        respond(socket, "201 Quite Fine", headers, USAGE.as_bytes());
    });
    let (_sandbox, recorder) = through(&url);
    let body = "{ \"model\" : \"claude-sonnet-4-6\",\r\n\t\"messages\":[{\"role\":\"user\",\"content\":\"caf\\u00e9\"}], \"n\":1.0 }";
    let sent = post(
        "/v1/messages?beta=true&a=%20",
        "X-Api-Key: k\r\naccept-encoding: br\r\nX-A: 1\r\nX-A: 2\r\n",
        &body,
    );
    let response = recorder.send(&sent);

    let sorted = |text: &str| {
        let mut lines: Vec<_> = text.lines().map(str::to_owned).collect();
        lines.sort();
        lines
    };
    let Message { head, body } = requests.recv().unwrap();
    let expected = sent.replace("Host: here", &url.replace("http://", "Host: "));
    assert_eq!(sorted(&(head + str::from_utf8(&body).unwrap())), sorted(&expected));
    let head =
        format!("HTTP/1.1 201 Quite Fine\r\n{headers}Content-Length: {}\r\n\r\n", USAGE.len());
    assert_eq!((response.head, &*response.body), (head, USAGE.as_bytes()));
    assert_eq!(recorder.interrupt().json()["observed"]["hit_rate"], 0.9);
}

#[test]
fn usage_is_read_from_every_encoding() {
    let all = |mut reader: Box<dyn Read>| {
        let mut bytes = Vec::new();
        reader.read_to_end(&mut bytes).unwrap();
        bytes
    };
    let (plain, length) = (USAGE.as_bytes(), USAGE.len());
    // Brotli and Zstandard can both hold a block as it is.
    let brotli = ((length as u32 - 1) << 4 | 1 << 20).to_le_bytes();
    let zstd = [0x28, 0xb5, 0x2f, 0xfd, 0x20, length as u8];
    let bodies = [
        ("gzip", all(Box::new(GzEncoder::new(plain, Compression::fast())))),
        ("deflate", all(Box::new(ZlibEncoder::new(plain, Compression::fast())))),
        ("br", [&brotli[..3], plain, &[3]].concat()),
        ("zstd", [&zstd, &((length as u32) << 3 | 1).to_le_bytes()[..3], plain].concat()),
    ];
    for (name, body) in bodies {
        let (headers, sent) = (format!("Content-Encoding: {name}\r\n"), body.clone());
        let url = upstream(move |_, socket| respond(socket, "200 OK", &headers, &sent));
        let (sandbox, recorder) = through(&url);
        assert_eq!(recorder.send(question("")).body, body);
        recorder.interrupt();
        assert_eq!(lines(&sandbox, "log")[0]["usage"]["cache_read_input_tokens"], 90, "{name}");
    }
}

#[test]
fn requests_go_to_the_upstream_and_nowhere_else() {
    let elsewhere = TcpListener::bind("127.0.0.1:0").unwrap();
    let other = elsewhere.local_addr().unwrap();
    let location = format!("Location: http://{other}/v1/messages\r\n");
    let headers = location.clone();
    let url = upstream(move |_, socket| respond(socket, "307 Temporary Redirect", &headers, b""));
    let (_sandbox, recorder) = through(&url);
    for request in [
        question(""),
        question("").replace("Host: here", &format!("Host: {other}")),
        question("").replace("POST /", &format!("POST http://{other}/")),
    ] {
        let response = recorder.send(request);
        assert!(
            response.head.contains(" 307 ") && response.head.contains(&location),
            "{response:?}"
        );
    }
    assert!(recorder.send(format!("CONNECT {other} HTTP/1.1\r\n\r\n")).head.contains(" 501 "));
    let run = recorder.interrupt();
    assert!(run.code == 2 && run.stderr.contains("3 requests that failed"), "{run:#?}");
    elsewhere.set_nonblocking(true).unwrap();
    assert!(elsewhere.accept().is_err());
}

#[test]
fn five_hundred_streams_are_open_at_once_and_none_is_held_back() {
    const STREAMS: usize = 500;
    let mut limit = rustix::process::getrlimit(rustix::process::Resource::Nofile);
    limit.current = limit.current.map(|current| current.max(4096));
    rustix::process::setrlimit(rustix::process::Resource::Nofile, limit).unwrap();

    let all_begun = Arc::new(Barrier::new(STREAMS + 1));
    let barrier = Arc::clone(&all_begun);
    let url = upstream(move |_, socket| {
        socket.write_all(STREAM_HEAD.as_bytes()).unwrap();
        send_chunk(socket, &format!("data: {{\"message\":{USAGE}}}\n\n"));
        barrier.wait();
        send_chunk(socket, "data: {\"usage\":{\"output_tokens\":5}}\n\n");
        send_chunk(socket, "");
    });
    let (sandbox, recorder) = through(&url);
    let begin = |_| {
        let mut stream = recorder.open(question(""));
        read_until(&mut stream, "input_tokens").unwrap();
        stream
    };
    let streams: Vec<_> = (0..STREAMS).map(begin).collect();
    all_begun.wait();
    for mut stream in streams {
        assert!(read_until(&mut stream, "\r\n0\r\n").unwrap().contains("output_tokens"));
    }
    assert_eq!(recorder.interrupt().json()["observed"]["requests"], STREAMS);
    let usage = json!({"input_tokens": 10, "cache_read_input_tokens": 90, "output_tokens": 5});
    assert!(lines(&sandbox, "log").iter().all(|line| line["usage"] == usage));
}

#[test]
fn a_stall_a_drop_or_a_client_that_leaves_loses_no_other_request() {
    let (events, happened) = mpsc::channel();
    let url = upstream(move |request, socket| {
        let asks = |word: &str| request.head.contains(word);
        if asks("begin") {
            socket.write_all(STREAM_HEAD.as_bytes()).unwrap();
            send_chunk(socket, &format!("data: {USAGE}\n\n"));
        }
        if asks("stall") {
            events.send("stalled").unwrap();
            socket.read_exact(&mut [0]).unwrap_err();
            events.send("closed").ok();
        } else if !asks("drop") {
            respond(socket, "200 OK", "", USAGE.as_bytes());
        }
    });
    let (sandbox, recorder) = through(&url);
    let asking = |what: &str| question(&format!("X-Do: {what}\r\n"));
    let is_well = || assert_eq!(recorder.send(question("")).body, USAGE.as_bytes());

    let _stalled_to_the_end = recorder.open(asking("stall"));
    assert_eq!(happened.recv(), Ok("stalled"));
    is_well();

    assert!(recorder.send(asking("drop")).head.contains(" 502 "));
    is_well();

    // A stream that breaks must not look whole to the client.
    let broken = std::io::read_to_string(recorder.open(asking("begin drop"))).unwrap();
    assert!(broken.contains(USAGE) && !broken.ends_with("0\r\n\r\n"), "{broken}");
    is_well();

    // The provider stops generating, and billing, only when it hears that the client has left.
    let mut leaving = recorder.open(asking("begin stall"));
    read_until(&mut leaving, "usage").unwrap();
    drop(leaving);
    assert_eq!([happened.recv(), happened.recv()], [Ok("stalled"), Ok("closed")]);
    is_well();

    let report = recorder.interrupt().json();
    assert_eq!([&report["requests"], &report["observed"]["requests"]], [7, 6]);
    assert_eq!(lines(&sandbox, "log").len(), 7);
}

#[test]
fn what_cannot_be_recorded_is_forwarded_and_counted() {
    let url = upstream(|request, socket| {
        let status = if request.head.contains("AWS4") { "403 Forbidden" } else { "200 OK" };
        respond(socket, status, "", &request.body);
    });
    let (_sandbox, recorder) = through(&url);
    let deep = format!("{{\"messages\":{}", "[".repeat(5000));
    for body in ["not JSON", "[1]", r#"{"messages":"\ud83d"}"#, &deep] {
        assert_eq!(recorder.send(post("/v1/messages", "", &body)).body, body.as_bytes());
    }
    recorder.send(question("Authorization: AWS4-HMAC-SHA256 Credential=none\r\n"));
    recorder.send(question(""));
    let report = recorder.interrupt().json();
    assert_eq!([&report["requests"], &report["unreadable"]], [1, 4]);
    assert!(report["assumptions"].to_string().contains("a signed request cannot be forwarded"));
}
