//! Just enough HTTP for the test applications.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::thread;

use serde_json::Value;

/// Answers each JSON request on a thread of its own, for as long as the process lives.
pub fn serve(
    listener: TcpListener,
    handle: impl Fn(&str, &Value) -> Result<String, String> + Sync,
) {
    thread::scope(|scope| {
        for socket in listener.incoming().flatten() {
            scope.spawn(|| {
                let mut reader = BufReader::new(socket);
                let head = read_head(&mut reader);
                let length = head.iter().find_map(|line| line.strip_prefix("content-length: "));
                let body = reader.by_ref().take(length.unwrap().parse().unwrap());
                let path = head[0].split(' ').nth(1).unwrap();
                let (status, text) = match handle(path, &serde_json::from_reader(body).unwrap()) {
                    Ok(text) => ("200 OK", text),
                    Err(text) => ("500 Internal Server Error", text),
                };
                let reply = format!("HTTP/1.1 {status}\r\nconnection: close\r\n\r\n{text}");
                reader.get_mut().write_all(reply.as_bytes()).unwrap();
            });
        }
    });
}

/// The body of a 200 reply, as far as it came, or that of another as an error.
pub fn post(url: &str, body: &Value) -> Result<String, String> {
    let (host, path) = url.strip_prefix("http://").unwrap().split_once('/').unwrap();
    let mut socket = TcpStream::connect(host).map_err(|error| error.to_string())?;
    let body = body.to_string();
    // Replies to HTTP/1.0 are not chunked.
    let request = format!("POST /{path} HTTP/1.0\r\ncontent-length: {}\r\n\r\n{body}", body.len());
    socket.write_all(request.as_bytes()).unwrap();
    let mut reader = BufReader::new(socket);
    let head = read_head(&mut reader);
    let mut text = String::new();
    reader.read_to_string(&mut text).ok();
    if head[0].contains(" 200 ") { Ok(text) } else { Err(text) }
}

fn read_head(reader: &mut impl BufRead) -> Vec<String> {
    let lines = reader.lines().map(|line| line.unwrap().to_lowercase());
    lines.take_while(|line| !line.is_empty()).collect()
}
