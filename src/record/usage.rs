//! Picks the provider's usage out of a response, whether it is JSON, events or Bedrock's frames.

use memchr::memmem;
use serde::Deserialize;
use serde_json::{Deserializer, Map, Value};

use crate::net::encoding::{Encoding, LONGEST_BODY};

/// No usage object is longer, so no more of a plain response needs to be held.
const WINDOW: usize = 16 << 10;

#[derive(Default)]
pub struct Meter {
    encoding: Encoding,
    held: Vec<u8>,
    usage: Map<String, Value>,
}

impl Meter {
    pub fn new(encoding: Encoding) -> Self {
        Self { encoding, ..Self::default() }
    }

    pub fn held(&self) -> usize {
        self.held.len()
    }

    pub fn feed(&mut self, data: &[u8]) {
        if self.held.len() < LONGEST_BODY {
            self.held.extend_from_slice(data);
        }
        if self.encoding == Encoding::Plain && self.held.len() > 2 * WINDOW {
            let settled = self.held.len() - WINDOW;
            scan(&self.held, settled, &mut self.usage);
            self.held.drain(..settled);
        }
    }

    pub fn finish(mut self) -> Option<Value> {
        let rest = self.encoding.decode(self.held.into());
        scan(&rest, rest.len(), &mut self.usage);
        (!self.usage.is_empty()).then_some(self.usage.into())
    }
}

/// Reads the usage objects that start before `end`. The answer's own text never matches, since the
/// quotes in it are escaped.
fn scan(bytes: &[u8], end: usize, usage: &mut Map<String, Value>) {
    const KEY: &[u8] = b"\"usage";
    for at in memmem::find_iter(bytes, KEY).take_while(|&at| at < end) {
        let rest = &bytes[at + KEY.len()..bytes.len().min(at + WINDOW)];
        let Some(found) = object_after(rest) else { continue };
        // A tool may have an argument called `usage`.
        let counts =
            |(name, it): (&String, &Value)| it.is_u64() && name.to_lowercase().contains("token");
        if found.iter().any(counts) {
            // A stream's last event may hold only the output, or repeat the input as zero.
            for (name, value) in found {
                if !usage.contains_key(&name) || !(value.is_null() || value == 0) {
                    usage.insert(name, value);
                }
            }
        }
    }
}

/// The object after the end of the key `usage` or `usageMetadata`.
fn object_after(rest: &[u8]) -> Option<Map<String, Value>> {
    let rest = rest.strip_prefix(b"Metadata").unwrap_or(rest).strip_prefix(b"\"")?;
    Map::deserialize(&mut Deserializer::from_slice(rest.trim_ascii_start().strip_prefix(b":")?))
        .ok()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_stream_gives_the_same_usage_however_it_is_cut() {
        let text = json!({"delta": {"text": r#"say "usage": {"input_tokens": 1}"#}});
        let events = [
            json!({"message": {"usage": {"input_tokens": 7, "cache_read_input_tokens": 90}}})
                .to_string(),
            format!("{text}\n").repeat(2000),
            json!({"input": {"usage": {"rooms": 2}}, "usage": null}).to_string(),
            format!("{:#}", json!({"usage": {"input_tokens": 0, "output_tokens": 5}})),
        ];
        let stream = events.join("\n\ndata: ");
        for size in [1, 7, WINDOW - 1, WINDOW + 1, stream.len()] {
            let mut meter = Meter::default();
            stream.as_bytes().chunks(size).for_each(|piece| meter.feed(piece));
            assert!(meter.held() <= 2 * WINDOW);
            let expected =
                json!({"input_tokens": 7, "cache_read_input_tokens": 90, "output_tokens": 5});
            assert_eq!(meter.finish(), Some(expected), "{size}");
        }
    }
}
