//! Turns a file into text, and text back into the bytes that the file would hold.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;
use std::sync::Arc;

use encoding_rs::{UTF_8, UTF_16BE, UTF_16LE};

pub const NOT_REGULAR: &str = "it is not a regular file";

/// Larger files are refused. This also keeps every offset within 32 bits.
pub(super) const MAX_FILE_BYTES: u64 = 32 << 20;

/// How a file stores its text.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Encoding {
    #[default]
    Utf8,
    Utf8WithMark,
    /// Each line ends in CR alone, and is read as if it ended in LF.
    Utf8WithCr,
    Utf16Le,
    Utf16Be,
}

impl Encoding {
    pub fn encode(self, text: &str) -> Vec<u8> {
        let units = || "\u{feff}".encode_utf16().chain(text.encode_utf16());
        match self {
            Self::Utf8 => text.into(),
            Self::Utf8WithMark => format!("\u{feff}{text}").into(),
            Self::Utf8WithCr => text.replace('\n', "\r").into(),
            Self::Utf16Le => units().flat_map(u16::to_le_bytes).collect(),
            Self::Utf16Be => units().flat_map(u16::to_be_bytes).collect(),
        }
    }
}

/// What a regular file holds.
pub(super) fn bytes(path: &Path) -> io::Result<Vec<u8>> {
    let file = File::open(path)?;
    let size = file.metadata()?.len();
    if size > MAX_FILE_BYTES {
        return Err(too_large());
    }
    let mut bytes = Vec::with_capacity(size as usize);
    file.take(size).read_to_end(&mut bytes)?;
    Ok(bytes)
}

pub(super) fn too_large() -> io::Error {
    io::Error::other(format!("it is larger than the limit of {} MiB", MAX_FILE_BYTES >> 20))
}

/// The text that was read, without its byte order mark, or why there is none.
pub(super) fn text(read: io::Result<Vec<u8>>) -> Result<(Arc<str>, Encoding), String> {
    let bytes = read.map_err(|error| error.to_string())?;
    let (text, found, malformed) = UTF_8.decode(&bytes);
    if malformed || memchr::memchr(0, text.as_bytes()).is_some() {
        let line = text.lines().position(|line| line.contains(['\0', '\u{fffd}'])).unwrap_or(0) + 1;
        return Err(format!("line {line} is not {} text; save the file as UTF-8", found.name()));
    }
    let encoding = match found {
        _ if found == UTF_16LE => Encoding::Utf16Le,
        _ if found == UTF_16BE => Encoding::Utf16Be,
        _ if text.len() < bytes.len() => Encoding::Utf8WithMark,
        _ => Encoding::Utf8,
    };
    let lines_end_in_cr = !text.contains('\n') && text.trim_end().contains('\r');
    match encoding {
        _ if !lines_end_in_cr => Ok((text.as_ref().into(), encoding)),
        Encoding::Utf8 => Ok((text.replace('\r', "\n").into(), Encoding::Utf8WithCr)),
        _ => Err("its lines end in CR alone; save the file with LF or CRLF".to_owned()),
    }
}
