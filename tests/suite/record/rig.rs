//! A `record` that listens, a client for it, and upstreams of the tests' own on loopback.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::process::{Child, ChildStderr, Command, Stdio};
use std::sync::Arc;
use std::thread;
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process};
use serde_json::{Value, json};

use crate::common::{Run, Sandbox, command, with_filler};

/// Only so that a broken build fails, and does not hang.
const PATIENCE: Option<Duration> = Some(Duration::from_secs(60));

pub struct Recorder {
    pub address: String,
    child: Child,
    stderr: BufReader<ChildStderr>,
}

impl Recorder {
    pub fn start(sandbox: &Sandbox, arguments: &[&str]) -> Self {
        Self::of(command(&sandbox.path("")).args(["record", "--format", "json"]).args(arguments))
    }

    /// The command must print `ANTHROPIC_BASE_URL=...` to standard error.
    pub fn of(command: &mut Command) -> Self {
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = command.spawn().unwrap();
        let mut stderr = BufReader::new(child.stderr.take().unwrap());
        let address = stderr.by_ref().lines().find_map(|line| {
            Some(line.unwrap().split_once("ANTHROPIC_BASE_URL=http://")?.1.to_owned())
        });
        Self { address: address.expect("it never listened"), child, stderr }
    }

    /// Sends bytes, and leaves the response to be read.
    pub fn open(&self, request: impl AsRef<[u8]>) -> BufReader<TcpStream> {
        let mut socket = TcpStream::connect(&self.address).unwrap();
        socket.set_read_timeout(PATIENCE).unwrap();
        socket.write_all(request.as_ref()).unwrap();
        BufReader::new(socket)
    }

    pub fn send(&self, request: impl AsRef<[u8]>) -> Message {
        Message::read(&mut self.open(request)).unwrap()
    }

    pub fn post(&self, path: &str, body: &Value) -> Value {
        let response = self.send(post(path, "", body));
        assert!(response.head.starts_with("HTTP/1.1 200"), "{response:?}");
        serde_json::from_slice(&response.body).unwrap()
    }

    pub fn interrupt(self) -> Run {
        kill_process(Pid::from_child(&self.child), Signal::INT).unwrap();
        self.wait()
    }

    pub fn wait(mut self) -> Run {
        let stdout = std::io::read_to_string(self.child.stdout.take().unwrap()).unwrap();
        let stderr = std::io::read_to_string(&mut self.stderr).unwrap();
        Run { code: self.child.wait().unwrap().code().unwrap(), stdout, stderr }
    }
}

impl Drop for Recorder {
    fn drop(&mut self) {
        self.child.kill().ok();
        self.child.wait().ok();
    }
}

/// A request or a response.
#[derive(Debug)]
pub struct Message {
    pub head: String,
    /// As long as `content-length` says, or else empty.
    pub body: Vec<u8>,
}

impl Message {
    pub fn read(reader: &mut impl BufRead) -> Option<Self> {
        let head = read_until(reader, "\r\n\r\n")?;
        let lower = head.to_lowercase();
        let length = lower.lines().find_map(|line| line.strip_prefix("content-length: "));
        let mut body = vec![0; length.map_or(0, |length| length.parse().unwrap())];
        reader.read_exact(&mut body).ok()?;
        Some(Self { head, body })
    }
}

/// Whole lines up to the one that completes `end`, unless the connection closes first.
pub fn read_until(reader: &mut impl BufRead, end: &str) -> Option<String> {
    let mut text = String::new();
    while !text.contains(end) {
        reader.read_line(&mut text).ok().filter(|&count| count > 0)?;
    }
    Some(text)
}

/// Each of `headers` ends with a line end.
pub fn post(path: &str, headers: &str, body: &impl ToString) -> String {
    let body = body.to_string();
    format!(
        "POST {path} HTTP/1.1\r\nHost: here\r\n{headers}Content-Length: {}\r\n\r\n{body}",
        body.len()
    )
}

/// Starts a server that takes one request on each connection, and returns its URL.
pub fn upstream(respond: impl Fn(Message, &mut TcpStream) + Send + Sync + 'static) -> String {
    let (listener, respond) = (TcpListener::bind("127.0.0.1:0").unwrap(), Arc::new(respond));
    let url = format!("http://{}", listener.local_addr().unwrap());
    thread::spawn(move || {
        for mut socket in listener.incoming().flatten() {
            let respond = Arc::clone(&respond);
            thread::spawn(move || {
                let request = Message::read(&mut BufReader::new(&socket));
                request.into_iter().for_each(|request| respond(request, &mut socket));
            });
        }
    });
    url
}

pub fn respond(socket: &mut TcpStream, status: &str, headers: &str, body: &[u8]) {
    let head = format!(
        "HTTP/1.1 {status}\r\n{headers}Content-Length: {}\r\nConnection: close\r\n\r\n",
        body.len()
    );
    socket.write_all(&[head.as_bytes(), body].concat()).unwrap();
}

pub fn rules(tokens: usize) -> String {
    with_filler(&format!("[... {tokens} tokens of instructions ...]"))
}

/// A request to Claude with a marked system prompt.
pub fn marked(system: &str, question: &str) -> Value {
    json!({
        "model": "claude-sonnet-4-6",
        "system": [{"type": "text", "text": system, "cache_control": {"type": "ephemeral"}}],
        "messages": [{"role": "user", "content": question}],
    })
}

pub fn lines(sandbox: &Sandbox, log: &str) -> Vec<Value> {
    sandbox.read(log).lines().map(|line| line.parse().unwrap()).collect()
}
