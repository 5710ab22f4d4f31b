//! Reduces a chunk of records to hashes. Many threads do this at once, reading the index only.

use compact_str::CompactString;
use rustc_hash::FxHashMap;

use super::builder::Builder;
use super::scan::{Scan, Scanner};
use super::small;
use crate::model::{BlockKind, Dialect, Role, Spelling};
use crate::provider::{Fallback, Match, Model, Readable, Schemas, request};
use crate::replay::log::{self, Chunk, Entry, Flaw, Micros, Observed, Record, micros};
use crate::replay::render::Rendered;
use crate::replay::setup::{Reading, Setup, is_standing};
use crate::replay::wire::{self, Sent};
use crate::replay::{Options, hash};

pub struct Batch {
    pub source: usize,
    /// What each [`Setup::model`] of this batch stands for.
    pub models: Vec<Model>,
    /// With their lines.
    pub records: Vec<(u64, Result<Digest, Flaw>)>,
}

pub enum Digest {
    Request(Box<Draft>),
    Result(u64, Observed),
    Other,
}

pub struct Draft {
    pub format: &'static str,
    pub setup: Setup,
    pub blocks: Vec<Slot>,
    pub content: u64,
    pub partition_key: u64,
    pub time: Option<Micros>,
    pub wait: Micros,
    pub tenant: Option<CompactString>,
    pub user: Option<CompactString>,
    pub id: Option<u64>,
    pub usage: Option<Observed>,
    /// Its tokens, if it may be left out of the index. Its blocks are then all fresh.
    pub small: Option<u32>,
}

pub enum Slot {
    Known(u32),
    /// By hash: an earlier record of this batch brings it.
    Pending(u64),
    Fresh(Box<Fresh>),
}

/// A block with its text, which the index may lack.
pub struct Fresh {
    pub hash: u64,
    pub role: Role,
    pub kind: BlockKind,
    pub opens: bool,
    pub media: u16,
    pub text: String,
    pub scan: Scan,
}

/// What decides which model a record means.
type Route = (Option<CompactString>, Option<CompactString>, Option<Dialect>);

struct Digester<'a> {
    index: &'a Builder,
    options: &'a Options<'a>,
    routes: indexmap::IndexMap<Route, Model, rustc_hash::FxBuildHasher>,
    /// How often this batch has brought each fresh block.
    brought: FxHashMap<u64, u32>,
    system: Scanner,
}

pub fn digest(chunk: &Chunk, index: &Builder, options: &Options) -> Batch {
    let mut digester = Digester {
        index,
        options,
        routes: Default::default(),
        brought: FxHashMap::default(),
        system: Scanner::default(),
    };
    let is_crowded = chunk.preceded_by >= small::INDEXED_RECORDS;
    let mut read = |bytes: &[u8]| {
        let may_be_small = is_crowded && bytes.len() <= small::LARGEST_BYTES;
        log::read(bytes, options.config, |it| digester.record(it, may_be_small))
    };
    let records = chunk.records().map(|(line, bytes)| (line, bytes.and_then(&mut read))).collect();
    Batch { source: chunk.source, models: digester.routes.into_values().collect(), records }
}

impl Slot {
    pub fn fresh(&self) -> Option<&Fresh> {
        match self {
            Self::Fresh(fresh) => Some(fresh),
            _ => None,
        }
    }
}

impl Fresh {
    /// Whether it can hold instructions, which a better layout would move.
    pub fn is_layout(role: Role, kind: BlockKind) -> bool {
        is_standing(role) || (role == Role::User && kind == BlockKind::Text)
    }
}

impl Digester<'_> {
    fn record(&mut self, record: Record, may_be_small: bool) -> Digest {
        match record {
            Record::Request(entry) => Digest::Request(Box::new(self.draft(&entry, may_be_small))),
            Record::Result(id, usage) => Digest::Result(hash::of(&id), usage),
            Record::Other => Digest::Other,
        }
    }

    fn draft(&mut self, entry: &Entry, may_be_small: bool) -> Draft {
        let mut sent = wire::blocks(entry.body);
        let number = self.model_of(entry, &sent);
        let model = &self.routes[number];
        wire::strip(&mut sent, model);
        let schemas = model.framing.schemas;
        let hashes: Vec<_> = sent.iter().map(|block| block.hash(schemas)).collect();
        let is_foreign =
            |it: &Sent| it.marker.as_ref().is_some_and(|it| !model.accepts(it.spelling));
        let reading = Reading {
            body: entry.body,
            blocks: &sent,
            model,
            translated: self.options.model.forced.is_some() && sent.iter().any(is_foreign),
            may_hide_markers: entry
                .usage
                .filter(|usage| usage.mentions_cache)
                .map_or(entry.loses_markers, |usage| {
                    usage.cached() > 0 && self.options.model.forced.is_none()
                }),
        };
        let readable = match model.provider.readable {
            Readable::ResponseStart => entry.answered,
            Readable::ResponseEnd => entry.ended,
        };
        let waited = readable.zip(entry.time).map(|(readable, sent)| readable - sent);
        let mut draft = Draft {
            format: entry.format,
            setup: Setup::read(&reading, number),
            blocks: Vec::new(),
            content: hashes.iter().copied().fold(0, hash::chain),
            partition_key: reading.partition_key(),
            time: entry.time,
            wait: waited.unwrap_or(micros(self.options.config.time_to_first_token)),
            tenant: entry.tenant.as_deref().map(Into::into),
            user: entry.user.as_deref().map(Into::into),
            id: entry.id.as_deref().map(hash::of),
            usage: entry.usage,
            small: None,
        };
        let blocks = || sent.iter().zip(hashes.iter().copied());
        if may_be_small {
            draft.blocks = blocks().map(|(block, hash)| self.fresh(block, hash, schemas)).collect();
            draft.small = small::size(&draft, &self.routes[number]);
        }
        if draft.small.is_none() {
            draft.blocks = blocks().map(|(block, hash)| self.slot(block, hash, schemas)).collect();
        }
        draft
    }

    /// The text of a standing block is needed twice: the second time shows that it is worth keeping.
    fn slot(&mut self, block: &Sent, hash: u64, schemas: Schemas) -> Slot {
        let needed = if is_standing(block.role) { 2 } else { 1 };
        let known = self.index.find_block(hash);
        let uses = known.map_or(0, |(_, uses)| uses);
        if let Some((id, _)) = known.filter(|_| uses >= needed) {
            return Slot::Known(id);
        }
        let brought = self.brought.entry(hash).or_default();
        if uses + *brought >= needed {
            return Slot::Pending(hash);
        }
        *brought += 1;
        self.fresh(block, hash, schemas)
    }

    fn fresh(&mut self, block: &Sent, hash: u64, schemas: Schemas) -> Slot {
        let (&Sent { role, kind, opens, .. }, Rendered { text, media }) =
            (block, block.render(schemas));
        let scan = match role {
            Role::System => self.system.scan(&text, &self.index.pieces),
            _ => Scan::new(&text, Fresh::is_layout(role, kind), &self.index.pieces),
        };
        Slot::Fresh(Box::new(Fresh {
            hash,
            role,
            kind,
            opens,
            media,
            scan,
            text: text.into_owned(),
        }))
    }

    fn model_of(&mut self, entry: &Entry, sent: &[Sent]) -> usize {
        let spelling = sent.iter().find_map(|block| Some(block.marker.as_ref()?.spelling));
        let dialect = match (spelling, request::dialect(&entry.body.fields)) {
            (Some(Spelling::CachePoint), _) => Some(Dialect::BedrockConverse),
            (Some(Spelling::CacheControl), None) => Some(Dialect::Anthropic),
            (_, dialect) => dialect,
        };
        let choice = self.options.model;
        let name = choice.forced.or(entry.model.as_deref()).or(choice.default);
        let host = entry.host.filter(|_| choice.forced.is_none());
        let route = self.routes.entry((name.map(Into::into), host.map(Into::into), dialect));
        let number = route.index();
        route.or_insert_with(|| match name {
            Some(name) => hosted(name, host, |id| choice.models.resolve(id, dialect)),
            None => Model::assumed(dialect, Fallback::Priced),
        });
        number
    }
}

/// The model under its host's rules. Its bare name is tried too, since the config may describe it.
fn hosted(name: &str, host: Option<&str>, resolve: impl Fn(&str) -> Model) -> Model {
    let own = resolve(name);
    let Some(host) = host.filter(|_| !name.contains('/') || name.starts_with("arn:")) else {
        return own;
    };
    let routed = resolve(&format!("{host}/{name}"));
    let described = own.matched == Match::Exact && routed.matched != Match::Exact;
    if described || std::ptr::eq(own.provider, routed.provider) {
        return Model { converted: routed.converted, ..own };
    }
    Model { written: own.written, ..routed }
}
