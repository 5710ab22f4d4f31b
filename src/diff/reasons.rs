//! Says in what two versions of a prompt differ, and on which lines. No prompt text is quoted.

use rustc_hash::FxHashSet;

use super::markers;
use super::outline::{self, Edit, Marker, Outline, Unit};
use super::price::Priced;
use super::version::{Place, Version};
use crate::base::Span;
use crate::base::wording::counted;
use crate::form::{Language, language_of};
use crate::model::{Role, Setting, Tier, Ttl, Usage, Value};
use crate::plan::Audience;
use crate::provider::format_ttl;
use crate::tier::LITERAL_PREFIX;

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Reason {
    pub place: Place,
    pub message: String,
    /// The line that would declare a new value of unknown tier.
    pub declaration: Option<String>,
}

impl Reason {
    pub(super) fn new(place: Place, message: impl Into<String>) -> Self {
        Self { place, message: message.into(), declaration: None }
    }
}

struct Explainer<'a> {
    before: &'a Priced<'a>,
    after: &'a Priced<'a>,
    was: &'a Outline<'a>,
    is: &'a Outline<'a>,
    now: &'a Version<'a>,
    reasons: Vec<Reason>,
}

/// The model comes first and the wording last, as the first few are all that a comment shows.
pub(super) fn explain<'a>(
    before: &'a Priced<'a>,
    after: &'a Priced<'a>,
    edits: &[Edit],
    then: &Version<'a>,
    now: &'a Version<'a>,
) -> Vec<Reason> {
    let (was, is) = (before.outline, after.outline);
    let mut explainer = Explainer { before, after, was, is, now, reasons: Vec::new() };
    explainer.model(then);
    explainer.values(edits);
    explainer.judgements(edits);
    explainer.markers(edits);
    explainer.settings();
    explainer.texts(edits);
    let mut seen = FxHashSet::default();
    explainer.reasons.retain(|reason| seen.insert(reason.clone()));
    explainer.reasons
}

impl Explainer<'_> {
    fn say(&mut self, span: Span, message: impl Into<String>) {
        self.reasons.push(Reason::new(Place::new(self.is.project.files, span), message));
    }

    /// Of something that only the old version has.
    fn say_of_old(&mut self, span: Span, message: impl Into<String>) {
        let place = self.now.follow(self.was.project.files, span);
        self.reasons.push(Reason::new(place.unwrap_or_else(|| self.is.place.clone()), message));
    }

    fn model(&mut self, then: &Version) {
        let [old, new] = [&self.was.model, &self.is.model];
        if (&old.written, &old.provider.name) == (&new.written, &new.provider.name) {
            return;
        }
        let (files, file) = (self.is.project.files, self.is.prompt.span.file);
        let is_named = !new.written.is_empty() && old.written != new.written;
        let place = is_named.then(|| self.now.new_mention(&new.written, then, files, file));
        let mut message = match old.name() == new.name() {
            true => {
                format!("the provider changes from {} to {}", old.provider.name, new.provider.name)
            }
            false => format!("the model changes from `{}` to `{}`", old.name(), new.name()),
        };
        if self.is.markers.iter().any(|it| !new.accepts(it.breakpoint.spelling)) {
            message += ", which does not take these markers";
        } else if new.min_tokens > old.min_tokens {
            message += &format!(
                ", which caches no less than {}",
                counted(new.min_tokens as usize, "token")
            );
        }
        let place = place.flatten().unwrap_or_else(|| self.is.place.clone());
        self.reasons.push(Reason::new(place, message));
    }

    fn values(&mut self, edits: &[Edit]) {
        let (was, is) = (self.was, self.is);
        let names = |units: &mut dyn Iterator<Item = &Unit>| -> FxHashSet<String> {
            units.filter_map(Unit::value).map(|value| value.name.clone()).collect()
        };
        let edits = Vec::from_iter(edits.iter().filter(|edit| !edit.keeps_values));
        let removed = || edits.iter().flat_map(|edit| &was.units[edit.old.clone()]);
        let added = || edits.iter().flat_map(|edit| edit.new.clone());
        let gone = names(&mut removed());
        let come = names(&mut added().map(|index| &is.units[index]));
        // The fields that an adapter copies from each message are one change.
        let is_turn = |unit: &Unit| {
            unit.value().is_some_and(|it| it.tier == Tier::History) && unit.role != Role::System
        };
        let has_turns = [was, is].iter().all(|it| it.units.iter().any(is_turn));
        let is_listed = |unit: &Unit| !(has_turns && is_turn(unit));
        for index in added().filter(|&index| is_listed(&is.units[index])) {
            let Some(value) = is.units[index].value() else { continue };
            let (span, name) = (is.units[index].part.span, named(value));
            let audience = self.before.sharing(self.after, index);
            let entry = audience.map_or("", entry_of);
            let is_moved = gone.contains(&value.name);
            let verb = match value.usage {
                _ if is_moved && value.name.starts_with(LITERAL_PREFIX) => "changes",
                _ if is_moved => "moves here",
                Usage::Condition => "is a new condition",
                _ => "is new",
            };
            self.say(span, format!("{name} {verb}{entry}{}", varies(value)));
            let is_shared = audience.is_some_and(|it| it < Audience::Conversation);
            if value.tier == Tier::Unknown && is_shared {
                let path = is.project.files.path(span.file);
                self.reasons.last_mut().into_iter().for_each(|it| {
                    it.declaration = Some(declaration(path, &value.root));
                });
            }
        }
        const TURNS: &str = "the earlier turns are put together in another way";
        if let Some(unit) = added().map(|index| &is.units[index]).find(|it| !is_listed(it)) {
            self.say(unit.part.span, TURNS);
        } else if let Some(unit) = removed().find(|it| !is_listed(it)) {
            self.say_of_old(unit.part.span, TURNS);
        }
        for unit in removed().filter(|it| is_listed(it)) {
            if let Some(value) = unit.value().filter(|it| !come.contains(&it.name)) {
                self.say_of_old(unit.part.span, format!("{} is removed", named(value)));
            }
        }
    }

    /// Values that stay, of which something else is known now.
    fn judgements(&mut self, edits: &[Edit]) {
        let kept = |outline: &Outline, edited: &dyn Fn(&Edit) -> std::ops::Range<usize>| {
            let mut is_kept = vec![true; outline.units.len()];
            edits.iter().for_each(|edit| is_kept[edited(edit)].fill(false));
            (0..is_kept.len()).filter(move |&index| is_kept[index])
        };
        let (was, is) = (self.was, self.is);
        let pairs = kept(was, &|edit| edit.old.clone()).zip(kept(is, &|edit| edit.new.clone()));
        for (old, new) in pairs.map(|(old, new)| (&was.units[old], &is.units[new])) {
            let (Some(before), Some(after)) = (old.value(), new.value()) else { continue };
            let name = named(after);
            let message = if before.tier != after.tier {
                let (from, to) = (before.tier.name(), after.tier.name());
                format!("the tier of {name} changes from {from} to {to}: {}", after.reason)
            } else if before.disorder.is_some() != after.disorder.is_some() {
                let order = if after.disorder.is_some() { "no longer" } else { "now" };
                format!("the order of {name} is {order} stable")
            } else if before.tokens != after.tokens {
                format!("the size of {name} changes")
            } else {
                continue;
            };
            self.say(new.part.span, message);
        }
    }

    fn markers(&mut self, edits: &[Edit]) {
        let (was, is) = (self.was, self.is);
        let ttl = |marker: Marker, outline: &Outline| match &marker.breakpoint.ttl {
            Ttl::Default => format_ttl(outline.model.provider.default_lifetime().ttl),
            Ttl::Fixed(ttl) => format_ttl(*ttl),
            Ttl::Computed => "one worked out at run time".to_owned(),
            Ttl::Invalid(written) => format!("`{written}`"),
        };
        for pair in markers::follow(&was.markers, &is.markers, edits) {
            match pair {
                (Some(old), Some(new), has_moved) => {
                    if has_moved {
                        self.say(new.span, "a breakpoint moves here");
                    }
                    let (from, to) = (ttl(old, was), ttl(new, is));
                    if from != to && old.breakpoint.ttl != new.breakpoint.ttl {
                        self.say(new.span, format!("the TTL changes from {from} to {to}"));
                    }
                    if old.breakpoint.spelling != new.breakpoint.spelling {
                        self.say(new.span, "the breakpoint is written in another way");
                    }
                }
                (Some(old), None, _) => self.say_of_old(old.span, "a breakpoint is removed"),
                (None, new, _) => {
                    new.into_iter().for_each(|it| self.say(it.span, "a breakpoint is new"))
                }
            }
        }
        if outline::most_markers(was.prompt) != outline::most_markers(is.prompt) {
            let span = is.prompt.counted.last().map_or(is.prompt.span, |marker| marker.span);
            self.say(span, "the number of markers that a request can hold changes");
        }
    }

    fn settings(&mut self) {
        let [old, new] = [self.was, self.is].map(|it| &it.prompt.settings);
        let among = |all: &[Setting], one: &Setting| all.iter().any(|it| it.key == one.key);
        for setting in new {
            if !old.iter().any(|it| outline::setting(it) == outline::setting(setting)) {
                let verb = if among(old, setting) { "changes" } else { "is new" };
                self.say(setting.span, format!("the setting `{}` {verb}", setting.key));
            }
        }
        for setting in old.iter().filter(|it| !among(new, it)) {
            self.say_of_old(setting.span, format!("the setting `{}` is removed", setting.key));
        }
    }

    fn texts(&mut self, edits: &[Edit]) {
        let (was, is) = (self.was, self.is);
        let gone: FxHashSet<_> =
            edits.iter().flat_map(|it| wording(&was.units[it.old.clone()])).collect();
        let come: FxHashSet<_> =
            edits.iter().flat_map(|it| wording(&is.units[it.new.clone()])).collect();
        for edit in edits {
            let (old, new) = (&was.units[edit.old.clone()], &is.units[edit.new.clone()]);
            let is_moved = wording(old).chain(wording(new)).next().is_some()
                && wording(old).all(|key| come.contains(&key))
                && wording(new).all(|key| gone.contains(&key));
            if !is_moved {
                self.text(old, new);
            } else if let Some(span) = span_at(new, 0) {
                self.say(span, "text moves here");
            }
        }
    }

    fn text(&mut self, old: &[Unit], new: &[Unit]) {
        let [before, after] = [old, new].map(|it| it.iter().map(Unit::text).collect::<String>());
        // The spaces around a value come and go with it.
        let has_values = old.iter().chain(new).any(|unit| unit.value().is_some());
        if has_values && before.split_whitespace().eq(after.split_whitespace()) {
            return;
        }
        let same = before.bytes().zip(after.bytes()).take_while(|(a, b)| a == b).count();
        let [from, to] =
            [&before, &after].map(|text| self.is.model.tokenizer.estimate(text).likely);
        let size = counted(from.abs_diff(to) as usize, "token");
        let message = match to.cmp(&from) {
            _ if before == after => "text moves to another block, role or branch".to_owned(),
            _ if before.split_whitespace().eq(after.split_whitespace()) => {
                "white space changes".to_owned()
            }
            std::cmp::Ordering::Greater => format!("the text grows by about {size}"),
            std::cmp::Ordering::Less => format!("the text shrinks by about {size}"),
            std::cmp::Ordering::Equal => "the text changes".to_owned(),
        };
        match (span_at(new, same), span_at(old, same)) {
            (Some(span), _) => self.say(span, message),
            (None, Some(span)) => self.say_of_old(span, message),
            (None, None) => {}
        }
    }
}

fn wording(units: &[Unit]) -> impl Iterator<Item = u64> {
    units.iter().filter(|unit| unit.value().is_none() && !unit.is_blank()).map(|unit| unit.key)
}

/// Where the byte at `offset` of these units' text is written, or else their last one.
fn span_at(units: &[Unit], mut offset: usize) -> Option<Span> {
    let mut texts = units.iter().filter(|unit| unit.value().is_none()).peekable();
    loop {
        let unit = texts.next()?;
        match offset.checked_sub(unit.bytes()).filter(|_| texts.peek().is_some()) {
            Some(rest) => offset = rest,
            None => return Some(unit.span_at(offset)),
        }
    }
}

fn named(value: &Value) -> String {
    match value.name.starts_with(LITERAL_PREFIX) {
        true => format!("a {}", value.name),
        false => format!("`{}`", value.name),
    }
}

fn entry_of(audience: Audience) -> &'static str {
    match audience {
        Audience::Everyone => ", in the entry that everyone shared",
        Audience::Tenant => ", in the entry that a tenant shared",
        Audience::User => ", in a user's entry",
        Audience::Conversation => ", in a conversation's entry",
        Audience::Nobody => "",
    }
}

fn varies(value: &Value) -> &'static str {
    match value.tier {
        Tier::Static | Tier::History => "",
        Tier::Tenant => "; it differs for each tenant",
        Tier::User => "; it differs for each user",
        Tier::Request => "; it differs for each request",
        Tier::Unknown => "; its tier is not known, so it is priced as changing",
    }
}

/// A comment for source code. Templates differ in their comments, so they get a line of the config.
fn declaration(path: &str, name: &str) -> String {
    match language_of(path) {
        Some(Language::Python) => format!("# prefixlint: tier {name}=static"),
        Some(_) => format!("// prefixlint: tier {name}=static"),
        None => format!("variables: {{{name}: static}}  # in prefixlint.yaml"),
    }
}
