//! What `record` reads of a request and of its response.

#![no_main]

use hyper::Request;
use hyper::body::Bytes;
use prefixlint::net::log::LogFile;
use prefixlint::net::standin::{Cue, Question, Tools};
use prefixlint::record::{Exchange, Meter, Scribe};
use prefixlint::replay::ReplayConfig;
use serde_json::value::RawValue;

const KEY: &str = "the-fuzzers-key";
/// The time that the first inputs show.
const SENT: &str = "2030-01-02T03:04:05Z";

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let [path, body, response] = input.splitn(3, |&it| it == b'\x0c').collect::<Vec<_>>()[..]
    else {
        return;
    };
    let Ok(request) = Request::post(path).header("x-api-key", KEY).body(()) else { return };
    let (head, body) = (request.into_parts().0, Bytes::copy_from_slice(body));

    if let Ok(question) = Question::read(head.clone(), body.clone()) {
        let tools = Tools(&question.fields);
        let tool = tools.forced().or(tools.offered().next());
        question.answer(&Cue { mark: "mark", serial: "1", tool, fault: None });
    }

    // The padding takes the response past what a meter holds at once.
    let padded = [&[b' '; 14_000], response, &[b' '; 20_000]].concat();
    let meter = |size| {
        let mut meter = Meter::default();
        padded.chunks(size).for_each(|piece| meter.feed(piece));
        meter
    };
    assert_eq!(meter(1000).finish(), meter(padded.len()).finish());

    let file = tempfile::NamedTempFile::new().unwrap();
    let exchange = Exchange {
        sent: SENT.parse().unwrap(),
        url: head.uri.path().to_owned(),
        headers: head.headers,
        body_bytes: body.len(),
        body: vec![body],
        meter: meter(padded.len()),
        ..Exchange::default()
    };
    let mut scribe = Scribe::new(&ReplayConfig::default(), LogFile::open(file.path()).ok());
    if let Some(line) = scribe.write(exchange) {
        assert_eq!(line.iter().position(|&byte| byte == b'\n'), Some(line.len() - 1));
        serde_json::from_slice::<&RawValue>(&line).unwrap();
    }
    for line in std::fs::read_to_string(&file).unwrap().lines() {
        assert!(!line.contains(KEY));
        serde_json::from_str::<&RawValue>(line).unwrap();
    }
});
