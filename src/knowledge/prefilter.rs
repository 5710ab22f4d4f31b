//! Picks the places in a source file that are worth parsing it for, so that most files never are.
//!
//! It has no words of its own and reads no syntax. It looks for the stems of the lists in `rules/`
//! and then tests the name around each, so a name that is added to a list is found with no change here.

use aho_corasick::{AhoCorasick, AhoCorasickKind, MatchKind};
use rustc_hash::FxHashMap;

use super::{Knowledge, MARKERS};
use crate::base::Span;
use crate::base::names::{Phrases, in_identifier, last_segment};
use crate::provider::request::CACHE_KEYS;

/// Byte offsets of names, in order. Comments and strings give some that lead to nothing.
#[derive(Default)]
pub struct Clues {
    pub sinks: Vec<u32>,
    pub markers: Vec<u32>,
    pub caches: Vec<u32>,
    /// Calls of a model, and names such as `llm` that may be one.
    pub models: Vec<u32>,
    pub makes_a_store: bool,
    /// Everyday words such as `tools` and `system_message` count only in such a file.
    pub speaks_of_models: bool,
    /// It has at least a word such as `embedding` or `answer`.
    pub is_near_models: bool,
}

/// Whether one of these offsets is in a span.
pub fn any_within(offsets: &[u32], span: Span) -> bool {
    offsets.get(offsets.partition_point(|&it| it < span.start)).is_some_and(|&it| it < span.end)
}

pub(super) struct Prefilter {
    stems: AhoCorasick,
    pub markers: Phrases,
    /// Fields that make a record a request, whatever else it has.
    options: Phrases,
}

impl Prefilter {
    pub fn new(known: &Knowledge) -> Self {
        let (sinks, caches, markers) = (known.sinks(), known.caches(), MARKERS.clues());
        let mut options = Phrases::default();
        let keys = CACHE_KEYS.iter().map(|&key| key.to_owned());
        options.extend(&keys.chain(sinks.clock_options.keys().cloned()).collect::<Vec<_>>());
        let lists =
            (sinks.clues().into_iter().chain(caches.clues()).chain(caches.calls())).chain([
                &markers,
                &options,
                &MARKERS.signs,
                &caches.neighbours,
                &caches.model_subjects,
            ]);
        let mut stems: Vec<_> = lists.flat_map(Phrases::stems).collect();
        stems.sort_unstable();
        stems.dedup();
        let mut search = AhoCorasick::builder();
        search.ascii_case_insensitive(true).match_kind(MatchKind::LeftmostFirst);
        search.kind(Some(AhoCorasickKind::DFA));
        Self { stems: search.build(stems).expect("short words always fit"), markers, options }
    }

    pub fn scan(&self, known: &Knowledge, path: &str, text: &str) -> Clues {
        let (sinks, caches) = (known.sinks(), known.caches());
        let speaks_of_models = sinks.speaks_of_models(path) || sinks.speaks_of_models(text);
        let mut clues =
            Clues { speaks_of_models, is_near_models: speaks_of_models, ..Clues::default() };
        let (mut is_telling, mut done) = (false, 0);
        // A file uses the same few names again and again.
        let mut kinds = FxHashMap::default();
        while let Some(found) = self.stems.find(&text[done..]) {
            let (dotted, end) = name_ending_after(text, done + found.start());
            let (name, offset) = (last_segment(dotted), (done + found.start()) as u32);
            done = end.max(done + found.end());
            // Nobody writes such a name. It is base64, or the like.
            if name.len() >= REACH {
                continue;
            }
            let path = whole_path(text, dotted, end);
            let (is_sink, is_marker, is_cache, is_model) = *kinds.entry((name, path)).or_insert_with(|| {
                let is_sink = sinks.may_name_a_sink(name) || self.options.is(name);
                is_telling = is_telling || is_sink && sinks.is_telling(name, text);
                clues.is_near_models = clues.is_near_models || caches.neighbours.within(name);
                clues.makes_a_store |=
                    text[end - dotted.len() + path.len()..].starts_with('(') && caches.store(path).is_some_and(|it| it.shared);
                (
                    is_sink || caches.model_calls.ends(path),
                    self.markers.within(name) || MARKERS.signs.is(name) && speaks_of_models,
                    caches.clues().any(|it| it.within(name)) && !caches.of_providers.within(name),
                    caches.model_subjects.within(name) || caches.calls().iter().any(|it| it.ends(path)),
                )
            });
            clues.sinks.extend(is_sink.then_some(offset));
            clues.models.extend(is_model.then_some(offset));
            clues.markers.extend(is_marker.then_some(offset));
            clues.caches.extend((is_cache && !is_marker).then_some(offset));
        }
        if !speaks_of_models && !is_telling {
            clues.sinks.clear();
        }
        clues
    }
}

/// How far a name is read on each side of a stem, which keeps a long run of letters linear.
const REACH: usize = 80;

fn in_path(byte: &&u8) -> bool {
    in_identifier(**byte) || **byte == b'.'
}

/// The dotted name that ends with the identifier at `offset`, and where it ends.
fn name_ending_after(text: &str, offset: usize) -> (&str, usize) {
    let bytes = text.as_bytes();
    let before = bytes[..offset].iter().rev().take(REACH).take_while(in_path).count();
    let after = bytes[offset..].iter().take(REACH).take_while(|&&it| in_identifier(it)).count();
    let end = text.floor_char_boundary(offset + after);
    (&text[text.ceil_char_boundary(offset - before)..end], end)
}

/// `client.messages.create`, given its start `client.messages`.
fn whole_path<'t>(text: &'t str, start: &str, end: usize) -> &'t str {
    let rest = text.as_bytes()[end..].iter().take(REACH).take_while(in_path).count();
    &text[end - start.len()..text.floor_char_boundary(end + rest)]
}
