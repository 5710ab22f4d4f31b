//! Writes requests in the plain format of `replay`.

use std::fs::File;
use std::io::{self, Write};
use std::ops::Range;
use std::path::Path;

use anyhow::Context;
use jiff::Timestamp;
use memchr::memmem;
use rustc_hash::FxHashMap;
use serde::Serialize;
use serde_json::Value;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::base::secret;

const SHORTEST_REMEMBERED: usize = 100;
const MOST_REMEMBERED: usize = 100_000;

/// What a line says about its request.
#[derive(Clone, Copy, Serialize)]
pub struct Line<'a> {
    pub timestamp: Timestamp,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub first_token: Option<Timestamp>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tenant: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub user: Option<&'a str>,
    /// Without its query, which may hold a key. Gemini and Azure name the model here.
    pub url: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub usage: Option<&'a Value>,
}

impl Line<'_> {
    /// The whole line, for a request that is valid JSON. Copying it is faster than writing it anew.
    pub fn with_request(&self, request: &[u8]) -> Vec<u8> {
        let head = serde_json::to_vec(self).expect("its keys are strings");
        let mut line = [&head[..head.len() - 1], br#","request":"#, request, b"}\n"].concat();
        // The request may be indented. In JSON, a line end can only be white space.
        let start = line.len() - request.len() - 2;
        memchr::memchr2_iter(b'\n', b'\r', request).for_each(|at| line[start + at] = b' ');
        line
    }
}

/// A log that only its owner can read, with no secret in it and never a part of a line.
pub struct LogFile {
    file: File,
    length: u64,
    /// Keeps a secret from being guessed from its alias.
    salt: u64,
    /// The secrets of each long text, by its hash. Most of a request was in the one before it too.
    scanned: FxHashMap<u64, Vec<Range<usize>>>,
}

impl LogFile {
    /// What the file holds stays until the first line is written.
    pub fn open(path: &Path) -> anyhow::Result<Self> {
        let file = open_private(path);
        let file = file.with_context(|| format!("cannot create {}", path.display()))?;
        Ok(Self { file, length: 0, salt: fastrand::u64(..), scanned: FxHashMap::default() })
    }

    /// `keys` are the request's own, which are masked whatever they look like.
    pub fn write(&mut self, line: Line, request: Value, keys: &[String]) -> io::Result<()> {
        let mut fields = serde_json::to_value(line)?;
        fields["request"] = request;
        for name in ["tenant", "user", "url", "request", "usage"] {
            fields.get_mut(name).into_iter().for_each(|field| self.mask(field, name, keys));
        }
        let line = format!("{fields}\n");
        if self.length == 0 {
            self.drop_the_rest();
        }
        self.file.write_all(line.as_bytes()).inspect_err(|_| self.drop_the_rest())?;
        self.length += line.len() as u64;
        Ok(())
    }

    /// It fails on a pipe or a device, which keeps nothing.
    fn drop_the_rest(&self) {
        self.file.set_len(self.length).ok();
    }

    fn mask(&mut self, node: &mut Value, name: &str, keys: &[String]) {
        match node {
            Value::String(text) => *text = self.masked(text, name, keys),
            Value::Array(items) => items.iter_mut().for_each(|item| self.mask(item, name, keys)),
            Value::Object(fields) => {
                let mask = |(name, mut field): (String, Value)| {
                    self.mask(&mut field, &name, keys);
                    (self.masked(&name, "", keys), field)
                };
                *fields = std::mem::take(fields).into_iter().map(mask).collect();
            }
            _ => {}
        }
    }

    fn masked(&mut self, text: &str, name: &str, keys: &[String]) -> String {
        let own = keys
            .iter()
            .flat_map(|key| memmem::find_iter(text.as_bytes(), key).map(|at| at..at + key.len()));
        let mut secrets = self.secrets(text, name);
        secrets.extend(own);
        secrets.sort_by_key(|range| range.start);
        let (mut masked, mut done) = (String::with_capacity(text.len()), 0);
        for Range { start, end } in secrets {
            if end > done {
                masked.extend([&text[done..start.max(done)], &self.alias(&text[start..end])]);
                done = end;
            }
        }
        masked + &text[done..]
    }

    fn secrets(&mut self, text: &str, name: &str) -> Vec<Range<usize>> {
        if text.len() < SHORTEST_REMEMBERED {
            return scan(text, name);
        }
        if self.scanned.len() >= MOST_REMEMBERED {
            self.scanned.clear();
        }
        let hash =
            xxh3_64_with_seed(text.as_bytes(), xxh3_64_with_seed(name.as_bytes(), self.salt));
        self.scanned.entry(hash).or_insert_with(|| scan(text, name)).clone()
    }

    /// Stars would make two values equal, and a miss would then be replayed as a hit.
    fn alias(&self, secret: &str) -> String {
        format!("masked{:012x}", xxh3_64_with_seed(secret.as_bytes(), self.salt) >> 16)
    }
}

/// What masking would hide. The field's name goes before its text, since a label gives some secrets away.
fn scan(text: &str, name: &str) -> Vec<Range<usize>> {
    let labelled = format!("{name}: {text}");
    let starred = secret::mask(&labelled);
    let stars = &starred.as_bytes()[labelled.len() - text.len()..];
    let (mut secrets, mut end) = (Vec::new(), 0);
    while let Some(start) = (end..text.len()).find(|&at| stars[at] != text.as_bytes()[at]) {
        end = start + stars[start..].iter().take_while(|&&byte| byte == b'*').count();
        secrets.push(start..end);
    }
    secrets
}

fn open_private(path: &Path) -> io::Result<File> {
    let mut options = File::options();
    options.write(true).create(true);
    #[cfg(unix)]
    {
        use std::os::unix::fs::{OpenOptionsExt, PermissionsExt};
        let file = options.mode(0o600).open(path)?;
        if file.metadata()?.is_file() {
            file.set_permissions(PermissionsExt::from_mode(0o600))?;
        }
        Ok(file)
    }
    #[cfg(not(unix))]
    options.open(path)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn secrets_get_aliases_that_keep_them_apart() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("log");
        let (one, other) = ("q7Lm2Zr9Tb4Wc8Nd1Vf6Hs3K", "open-sesame");
        let request = |one: &str, other: &str| {
            let system = format!("Be **brief**, café.\nThe password is {one} and {other}\n");
            json!({"system": system.repeat(3), "mcp_servers": [{"authorization_token": one}]})
        };
        let (timestamp, first_token) = (Timestamp::UNIX_EPOCH, Some(Timestamp::UNIX_EPOCH));
        let line = Line { timestamp, first_token, tenant: None, user: None, url: "/", usage: None };
        let mut log = LogFile::open(&path).unwrap();
        for _ in 0..2 {
            log.write(line, request(one, other), &[other.to_owned()]).unwrap();
        }
        assert_ne!(log.alias(one), log.alias(other));
        let expected = request(&log.alias(one), &log.alias(other)).to_string();
        let expected = line.with_request(expected.as_bytes()).repeat(2);
        assert_eq!(std::fs::read_to_string(path).unwrap().as_bytes(), expected);
    }
}
