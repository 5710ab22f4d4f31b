//! Reads a body that may be compressed, within limits.

use std::io::Read;

use flate2::read::{MultiGzDecoder, ZlibDecoder};
use hyper::HeaderMap;
use hyper::body::Bytes;
use hyper::header::CONTENT_ENCODING;

/// Twice the largest request that Anthropic takes.
pub const LONGEST_BODY: usize = 64 << 20;
/// A parsed value takes a hundred bytes or more, so a body of `0,0,0,…` would fill gigabytes.
const MOST_VALUES: usize = 1_000_000;

/// Counts the commas and opening brackets of a JSON body, outside its strings.
pub fn has_too_many_values(body: &[u8]) -> bool {
    let (mut is_text, mut is_escaped) = (false, false);
    let starts_a_value = |&&byte: &&u8| {
        is_text ^= byte == b'"' && !is_escaped;
        is_escaped = byte == b'\\' && !is_escaped;
        !is_text && matches!(byte, b',' | b'[' | b'{')
    };
    body.len() > MOST_VALUES && body.iter().filter(starts_a_value).nth(MOST_VALUES).is_some()
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Encoding {
    #[default]
    Plain,
    Gzip,
    Deflate,
    Brotli,
    Zstd,
}

impl Encoding {
    /// A body in any other encoding is taken as plain, and turns out to be no JSON.
    pub fn of(headers: &HeaderMap) -> Self {
        let name = headers.get(CONTENT_ENCODING).map(|it| it.as_bytes().to_ascii_lowercase());
        match name.as_deref() {
            Some(b"gzip" | b"x-gzip") => Self::Gzip,
            Some(b"deflate") => Self::Deflate,
            Some(b"br") => Self::Brotli,
            Some(b"zstd") => Self::Zstd,
            _ => Self::Plain,
        }
    }

    /// As much of the body as can be read, since a stream may have been cut.
    pub fn decode(self, body: Bytes) -> Bytes {
        let decoder: Box<dyn Read> = match self {
            Self::Plain => return body,
            Self::Gzip => Box::new(MultiGzDecoder::new(&*body)),
            Self::Deflate => Box::new(ZlibDecoder::new(&*body)),
            Self::Brotli => Box::new(brotli_decompressor::Decompressor::new(&*body, 4096)),
            Self::Zstd => match zstd::Decoder::new(&*body) {
                Ok(decoder) => Box::new(decoder),
                Err(_) => return Bytes::new(),
            },
        };
        let mut plain = Vec::new();
        decoder.take(LONGEST_BODY as u64).read_to_end(&mut plain).ok();
        plain.into()
    }
}
