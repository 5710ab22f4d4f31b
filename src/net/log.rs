//! Writes requests in the plain format of `replay`.

use std::fs::File;
use std::io::{self, Write};
use std::path::Path;

use anyhow::Context;
use jiff::Timestamp;
use serde::Serialize;
use serde_json::Value;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::base::secret;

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
    pub request: &'a Value,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub usage: Option<&'a Value>,
}

impl Line<'_> {
    /// Adds it to a log in memory, unmasked.
    pub fn append_to(&self, log: &mut Vec<u8>) {
        serde_json::to_writer(&mut *log, self).expect("its keys are strings");
        log.push(b'\n');
    }
}

/// A log that only its owner can read, with no secret in it and never a part of a line.
pub struct LogFile {
    file: File,
    length: u64,
    /// Keeps a secret from being guessed from its alias.
    salt: u64,
}

impl LogFile {
    /// What the file holds stays until the first line is written.
    pub fn open(path: &Path) -> anyhow::Result<Self> {
        let file = open_private(path);
        let file = file.with_context(|| format!("cannot create {}", path.display()))?;
        Ok(Self { file, length: 0, salt: fastrand::u64(..) })
    }

    /// `keys` are the request's own, which are masked whatever they look like.
    pub fn write(&mut self, line: Line, keys: &[String]) -> io::Result<()> {
        let mut fields = serde_json::to_value(line)?;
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

    fn mask(&self, node: &mut Value, name: &str, keys: &[String]) {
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

    /// The field's name goes before its text, since a label is what gives some secrets away.
    fn masked(&self, text: &str, name: &str, keys: &[String]) -> String {
        let label = format!("{name}: ");
        let labelled = format!("{label}{text}");
        let mut starred = secret::mask(&labelled).into_owned();
        for (at, key) in keys.iter().flat_map(|key| labelled.match_indices(key)) {
            secret::hide(&mut starred, at..at + key.len());
        }
        let (mut text, mut stars) = (text, &starred.as_bytes()[label.len()..]);
        let mut masked = String::with_capacity(text.len());
        while let Some(start) = text.bytes().zip(stars).position(|(ours, &it)| ours != it) {
            let end = start + stars[start..].iter().take_while(|&&it| it == b'*').count();
            masked.extend([&text[..start], &self.alias(&text[start..end])]);
            (text, stars) = (&text[end..], &stars[end..]);
        }
        masked + text
    }

    /// Stars would make two values equal, and a miss would then be replayed as a hit.
    fn alias(&self, secret: &str) -> String {
        format!("masked{:012x}", xxh3_64_with_seed(secret.as_bytes(), self.salt) >> 16)
    }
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
            let system = format!("Be **brief**, café.\nThe password is {one} and {other}");
            json!({"system": system, "mcp_servers": [{"authorization_token": one}]})
        };
        let (timestamp, sent) = (Timestamp::UNIX_EPOCH, request(one, other));
        let first_token = Some(timestamp);
        let line = Line {
            timestamp,
            first_token,
            tenant: None,
            user: None,
            url: "/",
            request: &sent,
            usage: None,
        };
        let mut log = LogFile::open(&path).unwrap();
        log.write(line, &[other.to_owned()]).unwrap();
        assert_ne!(log.alias(one), log.alias(other));
        let mut expected = Vec::new();
        Line { request: &request(&log.alias(one), &log.alias(other)), ..line }
            .append_to(&mut expected);
        assert_eq!(std::fs::read_to_string(path).unwrap().as_bytes(), expected);
    }
}
