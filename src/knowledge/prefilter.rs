//! Picks the places in a source file that are worth parsing it for, so that most files never are.
//!
//! It has no words of its own and parses nothing. It looks for the stems of the lists in `rules/`
//! and then tests the name around each, so a name that is added to a list is found with no change here.

use aho_corasick::{AhoCorasick, AhoCorasickKind, MatchKind};
use rustc_hash::FxHashMap;

use super::{Knowledge, MARKERS, REQUESTS};
use crate::base::Span;
use crate::base::names::{Phrases, in_identifier, last_segment};
use crate::provider::request::CACHE_KEYS;

/// Byte offsets of names, in order. Comments and strings give some that lead to nothing.
#[derive(Default)]
pub struct Clues {
    pub sinks: Vec<u32>,
    /// Names beside which a long text may be a prompt.
    pub texts: Vec<u32>,
    pub markers: Vec<u32>,
    pub caches: Vec<u32>,
    /// Calls of a model, and names such as `llm` that may be one.
    pub models: Vec<u32>,
    /// Lists of turns that may be cut or counted from their end.
    pub cuts: Vec<u32>,
    /// Counts of cached tokens.
    pub usages: Vec<u32>,
    /// Names that may say which models get markers.
    pub gates: Vec<u32>,
    pub makes_a_store: bool,
    /// It names a model's library, if only to pass a function on.
    pub names_a_model: bool,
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
    newest_first: AhoCorasick,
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
                &REQUESTS.histories,
                &REQUESTS.caching,
                &REQUESTS.routing_headers,
            ]);
        let mut stems: Vec<_> = lists.flat_map(Phrases::stems).collect();
        stems.sort_unstable();
        stems.dedup();
        let mut search = AhoCorasick::builder();
        search.ascii_case_insensitive(true).match_kind(MatchKind::LeftmostFirst);
        search.kind(Some(AhoCorasickKind::DFA));
        let [stems, newest_first] = [search.build(stems), AhoCorasick::new(&REQUESTS.newest_first)]
            .map(|it| it.expect("short words always fit"));
        Self { stems, newest_first, markers, options }
    }

    pub fn scan<'t>(
        &self,
        known: &Knowledge,
        path: &str,
        text: &'t str,
        seen: &mut SeenNames<'t>,
    ) -> Clues {
        let sinks = known.sinks();
        let speaks_of_models = sinks.speaks_of_models(path) || sinks.speaks_of_models(text);
        let mut clues =
            Clues { speaks_of_models, is_near_models: speaks_of_models, ..Clues::default() };
        let (mut has_a_prompt, mut has_a_role, mut done) = (false, false, 0);
        let mut histories = Vec::new();
        while let Some(found) = self.stems.find(&text[done..]) {
            let (dotted, end) = name_ending_after(text, done + found.start());
            let (name, offset) = (last_segment(dotted), (done + found.start()) as u32);
            done = end.max(done + found.end());
            // Nobody writes such a name. It is base64, or the like.
            if name.len() >= REACH {
                continue;
            }
            let path = whole_path(text, dotted, end);
            let kind = *seen.0.entry((name, path)).or_insert_with(|| self.kind(known, name, path));
            // Comments and strings say "LLM" too, but do not call it.
            let after_path = &text[end - dotted.len() + path.len()..];
            let is_called = after_path.starts_with(['(', '<', '?'])
                || after_path.starts_with("::")
                || after_path.trim_start().starts_with('.');
            let is_marker = kind.is_marker || kind.is_sign && speaks_of_models;
            has_a_prompt |= kind.is_prompt_proper;
            has_a_role |= kind.is_role;
            clues.is_near_models |= kind.is_neighbour;
            clues.names_a_model |= kind.is_model;
            clues.makes_a_store |= kind.is_store && is_called;
            let is_header = text[..end - name.len()].ends_with('-') || text[end..].starts_with('-');
            let is_sink = kind.is_sink
                || kind.is_tool_method && is_called
                || is_header && REQUESTS.is_routing_header(hyphenated(text, end));
            for (is_one, offsets) in [
                (is_sink, &mut clues.sinks),
                (kind.is_text && speaks_of_models || kind.is_model && is_called, &mut clues.texts),
                (is_marker, &mut clues.markers),
                (kind.is_cache && !is_marker, &mut clues.caches),
                (kind.is_model && is_called, &mut clues.models),
                (kind.is_history && may_cut(text, end), &mut clues.cuts),
                (kind.is_history, &mut histories),
                (kind.is_usage, &mut clues.usages),
                (kind.is_gate, &mut clues.gates),
            ] {
                offsets.extend(is_one.then_some(offset));
            }
        }
        // A store of conversations need not know of models, but it knows what a turn is.
        let keeps_turns = || ["role", "Role"].iter().any(|it| text.contains(it));
        if !speaks_of_models && !clues.cuts.is_empty() && !keeps_turns() {
            clues.cuts.clear();
        }
        if !histories.is_empty() {
            let orders = self.newest_first.find_iter(text).map(|it| it.start() as u32);
            let near = |at: u32| Span {
                start: at.saturating_sub(QUERY_BYTES),
                end: at + QUERY_BYTES,
                ..Span::default()
            };
            clues.cuts.extend(orders.filter(|&it| any_within(&histories, near(it))));
            clues.cuts.sort_unstable();
        }
        let is_telling = || has_a_prompt || has_a_role && keeps_turns();
        if !speaks_of_models && !is_telling() {
            clues.sinks.clear();
        }
        clues
    }

    /// `path` is the whole dotted name that `name` is a part of.
    fn kind(&self, known: &Knowledge, name: &str, path: &str) -> NameKind {
        let (sinks, caches) = (known.sinks(), known.caches());
        NameKind {
            is_sink: sinks.may_name_a_sink(name)
                || self.options.is(name)
                || caches.model_calls.ends(path),
            is_prompt_proper: sinks.is_prompt_proper(name),
            is_role: sinks.system_roles.ends(name),
            is_tool_method: sinks.tool_methods.is(name),
            is_text: sinks.texts.within(name) || sinks.turn_makers.ends(name),
            is_neighbour: caches.neighbours.within(name),
            is_marker: self.markers.within(name),
            is_sign: MARKERS.signs.is(name),
            is_cache: caches.clues().any(|it| it.within(name)) && !caches.of_providers.within(name),
            is_store: caches.store(path).is_some_and(|it| it.shared),
            is_model: caches.model_subjects.within(name)
                || caches.calls().iter().any(|it| it.ends(path)),
            is_history: REQUESTS.histories.ends(name),
            is_usage: REQUESTS.is_cached_count(name),
            is_gate: REQUESTS.is_gate(name),
        }
    }
}

/// A project uses the same few names again and again.
#[derive(Default)]
pub struct SeenNames<'t>(FxHashMap<(&'t str, &'t str), NameKind>);

#[derive(Clone, Copy)]
struct NameKind {
    is_sink: bool,
    is_prompt_proper: bool,
    is_role: bool,
    is_tool_method: bool,
    is_text: bool,
    is_neighbour: bool,
    is_sign: bool,
    is_marker: bool,
    is_cache: bool,
    is_store: bool,
    is_model: bool,
    is_history: bool,
    is_usage: bool,
    is_gate: bool,
}

/// Whether the line around an offset may count from the end of a list, or take something off its front.
fn may_cut(text: &str, offset: usize) -> bool {
    let near = text.ceil_char_boundary(offset.saturating_sub(REACH))
        ..text.floor_char_boundary(offset + REACH);
    let before = text[near.start..offset].rsplit('\n').next().unwrap_or_default();
    let after = text[offset..near.end].lines().next().unwrap_or_default();
    let mut words = [before, after]
        .into_iter()
        .flat_map(|it| it.split(|it: char| !it.is_alphanumeric() && it != '_'));
    ["[-", "(-", ":-", " - ", ")-", ":]", "..]"].iter().any(|it| after.contains(it))
        // A copy under another name has its last message changed on the next line.
        || ["(-1)", "- 1]", "-1]", "last_mut"].iter().any(|it| text[offset..near.end].contains(it))
        || words.any(|word| {
            REQUESTS.cut_words.iter().any(|it| it == word) || REQUESTS.windows.contains_key(word)
        })
}

/// The words around an offset that hyphens join, as in a header's name.
fn hyphenated(text: &str, offset: usize) -> &str {
    let is_inside = |byte: &&u8| byte.is_ascii_alphanumeric() || **byte == b'-';
    let (before, after) = text.as_bytes().split_at(offset);
    let start = offset - before.iter().rev().take(REACH).take_while(is_inside).count();
    &text[start..offset + after.iter().take(REACH).take_while(is_inside).count()]
}

/// How far the order of a query may stand from the name of its result.
const QUERY_BYTES: u32 = 300;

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
