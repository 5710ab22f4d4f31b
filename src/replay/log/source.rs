//! Finds logs and opens them: files, folders, gzip, zstd and standard input.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use anyhow::Context;
use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::bufread::MultiGzDecoder;
use indicatif::ProgressBar;

use super::frames::{self, Chunk};

const GZIP_MAGIC: u8 = 0x1f;
const ZSTD_MAGIC: [u8; 4] = [0x28, 0xb5, 0x2f, 0xfd];
/// What a file in a folder is called when it is a log. Rotation adds a number or date after these.
const EXTENSIONS: [&str; 7] = ["json", "jsonl", "ndjson", "log", "har", "gz", "zst"];

pub struct Source {
    /// `-` is standard input.
    pub path: PathBuf,
    /// Unknown for a pipe.
    pub bytes: Option<u64>,
    /// What is read in place of the file, once.
    stream: Mutex<Option<Box<dyn Read + Send>>>,
}

impl Source {
    /// The logs that `paths` name, each once, with the files of a folder in the order of their names.
    pub fn find(paths: &[PathBuf]) -> anyhow::Result<Vec<Self>> {
        let mut sources = Vec::new();
        for path in paths {
            if path.is_dir() {
                let found = logs_in(path)?;
                let wanted = EXTENSIONS.join(", .");
                anyhow::ensure!(!found.is_empty(), "{} holds no logs (.{wanted})", path.display());
                sources.extend(found);
            } else {
                sources.push(path.clone());
            }
        }
        let mut seen = rustc_hash::FxHashSet::default();
        sources.retain(|path| seen.insert(path.canonicalize().unwrap_or_else(|_| path.clone())));
        sources.into_iter().map(Self::new).collect()
    }

    /// A log that is in no file. Reports call it `name`.
    pub fn stream(name: &Path, log: impl Read + Send + 'static) -> Self {
        Self { path: name.to_owned(), bytes: None, stream: Mutex::new(Some(Box::new(log))) }
    }

    fn new(path: PathBuf) -> anyhow::Result<Self> {
        if path == Path::new("-") {
            return Ok(Self::stream(&path, io::stdin()));
        }
        let about = path.metadata().with_context(|| format!("cannot read {}", path.display()))?;
        Ok(Self { path, bytes: about.is_file().then_some(about.len()), stream: Mutex::default() })
    }

    /// What reports call it.
    pub fn name(&self) -> String {
        match self.path.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/") {
            path if path == "-" => "stdin".to_owned(),
            path => path,
        }
    }

    fn open(&self, progress: &ProgressBar) -> io::Result<impl Read> {
        let raw = match self.stream.lock().ok().and_then(|mut stream| stream.take()) {
            Some(stream) => stream,
            None => Box::new(File::open(&self.path)?),
        };
        let mut raw = BufReader::with_capacity(1 << 16, progress.wrap_read(raw));
        let plain: Box<dyn Read> = if raw.fill_buf()?.first() == Some(&GZIP_MAGIC) {
            Box::new(MultiGzDecoder::new(raw))
        } else if raw.fill_buf()?.starts_with(&ZSTD_MAGIC) {
            Box::new(zstd::Decoder::with_buffer(raw)?)
        } else {
            Box::new(raw)
        };
        Ok(DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(plain))
    }
}

fn logs_in(folder: &Path) -> anyhow::Result<Vec<PathBuf>> {
    let mut walk = ignore::WalkBuilder::new(folder);
    walk.standard_filters(false).hidden(true).sort_by_file_path(Path::cmp);
    let mut logs = Vec::new();
    for entry in walk.build() {
        let entry = entry?;
        let name = entry.file_name().to_string_lossy().to_lowercase();
        if name.split('.').skip(1).any(|it| EXTENSIONS.contains(&it)) && entry.path().is_file() {
            logs.push(entry.into_path());
        }
    }
    Ok(logs)
}

/// Sends the records of every source, in chunks, for as long as `send` takes them.
pub fn read_all(
    sources: &[Source],
    progress: &ProgressBar,
    send: &mut dyn FnMut(Chunk) -> bool,
) -> anyhow::Result<()> {
    let mut sent = 0;
    let send = &mut |mut chunk: Chunk| {
        chunk.preceded_by = sent;
        sent += chunk.records().count();
        send(chunk)
    };
    for (index, source) in sources.iter().enumerate() {
        let read = source.open(progress).and_then(|reader| frames::split(reader, index, send));
        read.with_context(|| format!("cannot read {}", source.name()))?;
    }
    Ok(())
}
