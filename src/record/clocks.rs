//! Reports a clock that happened not to tick, since a run is often shorter than a minute.
//!
//! Requests that show the present time are copied, each with another time. Whether that loses anything,
//! and where, is then for `replay` to say, as it does of any other clock.

use std::io::Cursor;
use std::path::Path;

use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp};
use rustc_hash::{FxHashMap, FxHashSet};
use serde_json::Value;
use xxhash_rust::xxh3::xxh3_64;

use super::live::Present;
use super::loud;
use crate::model::Role;
use crate::net::log::Line;
use crate::provider::request;
use crate::replay::summary::{Cause, Place, Prompt, dollars};
use crate::replay::{self, Options, Reason, Source, Summary};

const MOST_COPIES_OF_A_CLOCK: u32 = 100;
const MOST_COPIED_BYTES: usize = 16 << 20;
/// A turn is mostly new text, and a clock in it matters only ahead of what is shared.
const READ_OF_A_TURN: usize = 4096;
const MOST_REMEMBERED_TEXTS: usize = 100_000;
/// As many words as the largest minimum has tokens.
const LONG_HISTORY_WORDS: usize = 4096;

pub struct Clocks {
    started: Timestamp,
    zone: TimeZone,
    /// The hashes of texts that showed no clock when first sent. The present may catch up with them.
    fixed: FxHashSet<u64>,
    /// By the hash of the text before each clock.
    sightings: FxHashMap<u64, Sightings>,
    as_sent: Copies,
    /// A test's conversations are too short to lose much, so these copies have longer ones.
    lengthened: Copies,
}

#[derive(Default)]
struct Sightings {
    count: u32,
    with_history: bool,
}

#[derive(Default)]
struct Copies {
    log: Vec<u8>,
    /// The number of the request that each line was copied from.
    originals: Vec<u64>,
}

impl Default for Clocks {
    fn default() -> Self {
        Self {
            started: Timestamp::now(),
            zone: TimeZone::system(),
            fixed: FxHashSet::default(),
            sightings: FxHashMap::default(),
            as_sent: Copies::default(),
            lengthened: Copies::default(),
        }
    }
}

impl Clocks {
    pub fn watch(&mut self, line: Line, request: &Value, number: u64) {
        if self.as_sent.log.len() + self.lengthened.log.len() > MOST_COPIED_BYTES {
            return;
        }
        let present = Present { started: self.started, sent: line.timestamp, zone: &self.zone };
        let layout = Layout::of(request);
        let mut clocks = Vec::new();
        for (pointer, is_standing) in layout.parts() {
            each_text(request, pointer, &mut |pointer, text| {
                let read =
                    if is_standing { text.len() } else { text.floor_char_boundary(READ_OF_A_TURN) };
                let hash = xxh3_64(&text.as_bytes()[..read]);
                if self.fixed.contains(&hash) {
                    return;
                }
                match present.find(&text[..read]) {
                    Some(reading) => clocks.push((pointer.to_owned(), is_standing, text, reading)),
                    None if is_standing && self.fixed.len() < MOST_REMEMBERED_TEXTS => {
                        self.fixed.insert(hash);
                    }
                    None => {}
                }
            });
        }
        let Some((_, is_standing, text, reading)) = clocks.first() else { return };
        let seen = self.sightings.entry(site(&text[..reading.range.start], text)).or_default();
        seen.count += 1;
        let add = |copies: &mut Copies, request: &Value| {
            let later = present.sent + SignedDuration::from_mins(copies.originals.len() as i64 + 1);
            let mut request = request.clone();
            // A twin keeps the real time, which is the one that a report quotes.
            let is_twin = copies.originals.last() == Some(&number);
            for (pointer, _, _, reading) in clocks.iter().filter(|_| !is_twin) {
                if let Some(Value::String(text)) = request.pointer_mut(pointer) {
                    text.replace_range(reading.range.clone(), &reading.at(later));
                }
            }
            copies
                .log
                .extend(Line { usage: None, ..line }.with_request(request.to_string().as_bytes()));
            copies.originals.push(number);
        };
        // The first gets a twin, so that one request is enough to show the clock.
        let is_first = seen.count == 1 && *is_standing;
        for _ in 0..u32::from(seen.count <= MOST_COPIES_OF_A_CLOCK) + u32::from(is_first) {
            add(&mut self.as_sent, request);
        }
        if layout.has_history && !std::mem::replace(&mut seen.with_history, true) {
            let request = layout.lengthened(request);
            (0..2).for_each(|_| add(&mut self.lengthened, &request));
        }
    }

    /// Adds the clocks that the summary would call loud had they ticked. Returns whether there were any.
    pub fn report(
        self,
        summary: &mut Summary,
        name: &Path,
        options: &Options,
    ) -> anyhow::Result<bool> {
        let is_clock = |place: &&Place| place.reason == Reason::Clock;
        let known = summary.causes.iter().flat_map(|cause| &cause.places).filter(is_clock);
        let known = known.filter(|place| loud::is_loud(place, summary, options));
        let mut prompts: Vec<_> = known.map(|place| place.prompt).collect();
        let mut is_any_loud = false;
        for (copies, is_lengthened) in [(self.as_sent, false), (self.lengthened, true)] {
            if copies.log.is_empty() {
                continue;
            }
            let mut ticking =
                replay::replay(&[Source::stream(name, Cursor::new(copies.log))], options)?;
            let places = std::mem::take(&mut ticking.causes).into_iter().flat_map(|it| it.places);
            let mut added = Vec::new();
            for mut place in places.filter(|place| is_clock(&place)) {
                let prompt = original(&ticking.prompts[place.prompt - 1], &summary.prompts);
                if prompts.contains(&prompt) || !loud::is_loud(&place, &ticking, options) {
                    continue;
                }
                place.prompt = prompt;
                place.example.line = copies.originals[place.example.line as usize - 1];
                place.message = if is_lengthened {
                    (place.tokens_lost, place.cost_lost_usd) = (0, 0.0);
                    "A clock stands above the history, which is lost whenever it ticks."
                } else {
                    "A clock is in the prefix. It did not tick during the run, and loses this when it does."
                }
                .to_owned();
                added.push(prompt);
                add_place(&mut summary.causes, place);
                is_any_loud = true;
            }
            prompts.extend(added);
        }
        Ok(is_any_loud)
    }
}

/// Tells one clock from another by the text around it, whatever the time and date.
fn site(before: &str, text: &str) -> u64 {
    const REACH: usize = 200;
    let near = text.as_bytes()[before.len().saturating_sub(REACH)..].iter().take(2 * REACH);
    xxh3_64(&near.copied().filter(u8::is_ascii_alphabetic).take(REACH).collect::<Vec<_>>())
}

/// The number of the prompt that is most like a copy's: of the same model, with as much static text.
fn original(copy: &Prompt, prompts: &[Prompt]) -> usize {
    let distance =
        |it: &Prompt| (it.model != copy.model, it.current.tokens().abs_diff(copy.current.tokens()));
    (1..).zip(prompts).min_by_key(|(_, prompt)| distance(prompt)).map_or(1, |(number, _)| number)
}

fn add_place(causes: &mut Vec<Cause>, place: Place) {
    let rule = place.reason.rule();
    let at = causes.iter().position(|cause| cause.rule == rule).unwrap_or_else(|| {
        causes.push(Cause {
            rule,
            requests: 0,
            tokens_lost: 0,
            cost_lost_usd: 0.0,
            places: Vec::new(),
        });
        causes.len() - 1
    });
    let cause = &mut causes[at];
    cause.requests += place.requests;
    cause.tokens_lost += place.tokens_lost;
    cause.cost_lost_usd = dollars(cause.cost_lost_usd + place.cost_lost_usd);
    cause.places.push(place);
    cause.places.sort_by(|one, other| other.cost_lost_usd.total_cmp(&one.cost_lost_usd));
    causes.sort_by(|one, other| other.cost_lost_usd.total_cmp(&one.cost_lost_usd));
}

/// Where a request has the text that is written anew each time.
struct Layout {
    /// The field that holds the messages.
    field: &'static str,
    /// How many of them are system messages at the start.
    standing: usize,
    count: usize,
    has_history: bool,
}

impl Layout {
    fn of(request: &Value) -> Self {
        let field = request::MESSAGES.iter().find(|&&it| request.get(it).is_some());
        let field = field.copied().unwrap_or_default();
        let messages = request[field].as_array().map_or(&[][..], Vec::as_slice);
        let roles = || messages.iter().map(|message| request::role(&message));
        let standing = roles().take_while(|&role| role == Some(Role::System)).count();
        let has_history =
            roles().skip(standing).any(|role| !matches!(role, Some(Role::User | Role::System)));
        Self {
            field,
            standing,
            count: messages.len(),
            has_history: has_history && messages.len() > standing + 1,
        }
    }

    /// JSON pointers, each with whether it is tools or system text. A time in a conversation's earlier
    /// turn is stored with it, so user turns count only while there is no history.
    fn parts(&self) -> impl Iterator<Item = (String, bool)> {
        let fields = request::TOOLS.iter().chain(request::SYSTEM);
        let fields = fields.map(|path| (format!("/{}", path.replace('.', "/")), true));
        let read = if self.has_history { self.standing } else { self.count };
        let messages = (0..read).map(|at| (format!("/{}/{at}", self.field), at < self.standing));
        fields.chain(messages).chain((self.count == 0).then(|| (format!("/{}", self.field), false)))
    }

    fn lengthened(&self, request: &Value) -> Value {
        let text = "and ".repeat(LONG_HISTORY_WORDS);
        let message = match self.field {
            "contents" => serde_json::json!({"role": "user", "parts": [{"text": text}]}),
            _ => serde_json::json!({"role": "user", "content": text}),
        };
        let mut request = request.clone();
        if let Some(messages) = request[self.field].as_array_mut() {
            messages.insert(self.standing, message);
        }
        request
    }
}

fn each_text<'a>(request: &'a Value, mut pointer: String, visit: &mut impl FnMut(&str, &'a str)) {
    fn walk<'a>(node: &'a Value, pointer: &mut String, visit: &mut impl FnMut(&str, &'a str)) {
        let length = pointer.len();
        let mut enter = |key: &str, inner| {
            pointer.extend(["/", &key.replace('~', "~0").replace('/', "~1")]);
            walk(inner, pointer, visit);
            pointer.truncate(length);
        };
        match node {
            Value::String(text) => visit(pointer, text),
            Value::Array(items) => {
                (0..).zip(items).for_each(|(at, it)| enter(&format!("{at}"), it))
            }
            Value::Object(fields) => fields.iter().for_each(|(key, it)| enter(key, it)),
            _ => {}
        }
    }
    request.pointer(&pointer).into_iter().for_each(|node| walk(node, &mut pointer, visit));
}
