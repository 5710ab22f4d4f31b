//! What a prompt sends, as sentences and values, however its source is divided.

use std::hash::{Hash, Hasher};
use std::mem::discriminant;
use std::ops::Range;

use rustc_hash::{FxHashSet, FxHasher};

use super::version::{Place, Snapshot, Version};
use crate::base::changes::{self, Change};
use crate::base::{FileId, Span, Text};
use crate::model::{
    Breakpoint, Origin, Part, PartKind, Prompt, Repeats, Role, Setting, Tier, Usage, Value,
};
use crate::provider::{Fallback, Model};
use crate::tier::LITERAL_PREFIX;

pub(super) struct Outline<'a> {
    pub project: &'a Snapshot<'a>,
    pub prompt: &'a Prompt,
    pub place: Place,
    pub model: Model,
    pub units: Vec<Unit<'a>>,
    pub markers: Vec<Marker<'a>>,
    /// Equal for two prompts that send the same, and are judged and priced the same.
    pub digest: u64,
    /// The same of all but its text and values.
    pub frame: u64,
}

/// A sentence, a line or a value.
pub(super) struct Unit<'a> {
    /// Equal for units that send the same.
    pub key: u64,
    pub role: Role,
    /// The part in which it starts.
    pub part: &'a Part,
    /// A sentence may be put together from several literals.
    pieces: Vec<Text>,
}

#[derive(Clone, Copy)]
pub(super) struct Marker<'a> {
    /// How many units come before it.
    pub after: usize,
    pub span: Span,
    pub breakpoint: &'a Breakpoint,
}

/// Units of the old outline, and those of the new one that took their place.
pub(super) struct Edit {
    pub old: Range<usize>,
    pub new: Range<usize>,
    /// Both hold the same values, though their variables may have other names.
    pub keeps_values: bool,
}

pub(super) fn hash(item: impl Hash) -> u64 {
    let mut hasher = FxHasher::default();
    item.hash(&mut hasher);
    hasher.finish()
}

impl<'a> Unit<'a> {
    pub fn value(&self) -> Option<&'a Value> {
        self.part.value()
    }

    /// Without carriage returns, which git may add as it checks a file out.
    pub fn text(&self) -> String {
        self.pieces.iter().flat_map(|piece| piece.as_str().split('\r')).collect()
    }

    pub fn bytes(&self) -> usize {
        self.pieces.iter().map(|piece| piece.as_str().len()).sum()
    }

    pub fn is_blank(&self) -> bool {
        self.value().is_none() && self.pieces.iter().all(|it| it.as_str().trim().is_empty())
    }

    pub fn is_history(&self) -> bool {
        self.role == Role::Computed || self.value().is_some_and(|it| it.tier == Tier::History)
    }

    /// Where the byte at `offset` of its text is written, or else its last one.
    pub fn span_at(&self, mut offset: usize) -> Span {
        offset = offset.min(self.bytes().saturating_sub(1));
        for piece in &self.pieces {
            match offset.checked_sub(piece.as_str().len()) {
                Some(rest) => offset = rest,
                None => return piece.span_of(offset..offset + 1),
            }
        }
        self.part.span
    }

    /// Whether the text at `span` ends in it.
    pub fn holds_end_of(&self, span: Span) -> bool {
        let holds = |it: Span| it.file == span.file && it.start <= span.end && span.end <= it.end;
        match self.value() {
            Some(_) => self.part.span == span,
            None => !self.is_blank() && self.pieces.iter().map(Text::span).any(holds),
        }
    }
}

impl<'a> Outline<'a> {
    pub fn new(project: &'a Snapshot<'a>, prompt: &'a Prompt) -> Self {
        let (mut units, mut markers) = (Vec::<Unit>::new(), Vec::new());
        let mut is_open = false;
        for part in &prompt.parts {
            let unit = |pieces| Unit { key: 0, role: prompt.role(part), part, pieces };
            match &part.kind {
                PartKind::Text(text) => {
                    for (range, is_whole) in sentences(text.as_str()) {
                        let continues = |it: &&mut Unit| {
                            is_open && (it.part.block, it.part.scope) == (part.block, part.scope)
                        };
                        match units.last_mut().filter(continues) {
                            Some(last) => last.pieces.push(text.slice(range)),
                            None => units.push(unit(vec![text.slice(range)])),
                        }
                        is_open = !is_whole;
                    }
                    continue;
                }
                PartKind::Value(_) => units.push(unit(Vec::new())),
                PartKind::Breakpoint(breakpoint) => {
                    markers.push(Marker { after: units.len(), span: part.span, breakpoint });
                }
            }
            is_open = false;
        }
        for unit in &mut units {
            let shape = (unit.role, unit.part.scope.is_some());
            unit.key = match unit.value() {
                Some(value) => hash((shape, identity(value, unit.part.span, project))),
                None => hash((shape, unit.text())),
            };
        }
        let model = Model::of(prompt, project.settings.model, Fallback::Priced);
        let judged = units.iter().map(|it| (it.key, it.value().map(judgement)));
        let marked = markers.iter().map(|it| (&it.breakpoint.ttl, it.breakpoint.spelling));
        let frame = hash((
            Vec::from_iter(marked),
            Vec::from_iter(prompt.settings.iter().map(setting)),
            (&model.written, model.provider.name.as_str(), most_markers(prompt)),
        ));
        let places = markers.iter().map(|it| it.after);
        let digest = hash((Vec::from_iter(judged), Vec::from_iter(places), frame));
        let place = Place::new(project.files, prompt.span);
        Self { project, prompt, place, model, units, markers, digest, frame }
    }

    /// The files that its text is in, with repeats.
    pub fn files(&self) -> impl Iterator<Item = FileId> {
        self.prompt.parts.iter().map(|part| part.span.file).chain([self.prompt.span.file])
    }

    /// Whether its text, and all that its values pass through, is in files that both versions share.
    pub fn is_untouched(&self, old: &Version, new: &Version) -> bool {
        let trails = self.units.iter().filter_map(Unit::value).flat_map(|value| &value.trail);
        let files = FxHashSet::from_iter(self.files().chain(trails.map(|label| label.span.file)));
        let mut paths = files.into_iter().map(|file| self.project.files.shown(file));
        paths.all(|path| old.text(&path) == new.text(&path))
    }
}

/// What tells one value from another. A condition prints nothing, so its name is no matter. A date
/// or a secret that is written out has no name, and goes by its text.
fn identity(value: &Value, span: Span, project: &Snapshot) -> u64 {
    let name = match value.usage {
        Usage::Condition => "",
        _ if value.name.starts_with(LITERAL_PREFIX) => {
            project.files.text_or_empty(span.file).get(span.range()).unwrap_or_default()
        }
        _ => &value.name,
    };
    hash((name, discriminant(&value.usage), value.clock))
}

/// What is known of a value, as far as it bears on the cache.
pub(super) fn judgement(value: &Value) -> (Tier, bool, Option<u32>) {
    (value.tier, value.disorder.is_some(), value.tokens)
}

pub(super) fn setting(setting: &Setting) -> (&str, Option<&str>, Vec<Tier>) {
    let tiers = setting.values.iter().map(|value| value.tier).collect();
    (&setting.key, setting.fixed.as_deref(), tiers)
}

/// How often each counted marker can stand in a request, where that has a known bound.
pub(super) fn most_markers(prompt: &Prompt) -> Vec<Option<u32>> {
    let most = |times| if let Repeats::AtMost(most) = times { Some(most) } else { None };
    prompt.counted.iter().map(|marker| most(marker.times)).filter(|&it| it != Some(1)).collect()
}

/// The ranges of the lines and sentences, each with whether it ends in the text.
fn sentences(text: &str) -> impl Iterator<Item = (Range<usize>, bool)> {
    let ends = text.match_indices(['\n', ' ', '。']);
    let ends = ends.filter(|&(at, end)| end != " " || text[..at].ends_with('.'));
    let ends = ends.map(|(at, end)| (at + end.len(), true)).chain([(text.len(), false)]);
    let range =
        |start: &mut usize, (end, is_whole)| Some((std::mem::replace(start, end)..end, is_whole));
    ends.scan(0, range).filter(|(range, _)| !range.is_empty())
}

/// The changes to what is sent, in wire order.
pub(super) fn edits(was: &Outline, is: &Outline, now: &Version) -> Vec<Edit> {
    let [old, new] = [was, is].map(|it| Vec::from_iter(it.units.iter().map(|unit| unit.key)));
    let keeps_values = |old: Range<usize>, new: Range<usize>| {
        let [old, new] = [&was.units[old], &is.units[new]]
            .map(|it| Vec::from_iter(it.iter().filter(|unit| unit.value().is_some())));
        old.len() == new.len()
            && is.prompt.origin == Origin::Code
            && old.iter().zip(new).all(|(old, new)| is_renamed((old, was), (new, is), now))
    };
    let is_no_change = |edit: &Edit| {
        let mut units = was.units[edit.old.clone()].iter().chain(&is.units[edit.new.clone()]);
        edit.keeps_values && units.all(|unit| unit.value().is_some())
    };
    let edit = |Change { old, new }| Edit {
        keeps_values: keeps_values(old.clone(), new.clone()),
        old,
        new,
    };
    changes::between(&old, &new).into_iter().map(edit).filter(|edit| !is_no_change(edit)).collect()
}

/// `org.policy` for `tenant.policy` is a variable renamed, and `tenant.terms` is another value.
/// Two plain names are one if the old one is gone from the file.
fn is_renamed((old, was): (&Unit, &Outline), (new, is): (&Unit, &Outline), now: &Version) -> bool {
    let (Some(before), Some(after)) = (old.value(), new.value()) else { return false };
    let is_gone = || {
        let text = now.text(&is.project.files.shown(new.part.span.file)).unwrap_or_default();
        !text.split(|c: char| !c.is_alphanumeric() && c != '_').any(|word| word == before.name)
    };
    let is_same = match [before, after].map(|it| it.name.split_once('.').map(|it| it.1)) {
        [None, None] => matches!(after.tier, Tier::History | Tier::Request) || is_gone(),
        [old, new] => old == new,
    };
    let traits = |it: &Value| (judgement(it), it.usage, it.clock);
    (is_same || stands_for(after, before, is) || stands_for(before, after, was))
        && old.role == new.role
        && traits(before) == traits(after)
        && !before.name.starts_with(LITERAL_PREFIX)
}

/// Whether a value is only a variable for another, as after `policy = tenant.policy`.
fn stands_for(variable: &Value, value: &Value, outline: &Outline) -> bool {
    let (files, assignment) = (outline.project.files, format!("= {}", value.name));
    variable.trail.iter().any(|label| {
        let rest = files.text_or_empty(label.span.file).get(label.span.start as usize..);
        let line = rest.and_then(|it| it.lines().next()).unwrap_or_default();
        line.trim_end_matches([' ', ';']).ends_with(&assignment)
    })
}
