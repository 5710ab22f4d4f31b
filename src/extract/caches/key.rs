//! What a key holds.

use rustc_hash::FxHashSet;

use super::access::Access;
use super::reads::{Extent, ONE_ITEM, Read, Reads, Root, Side};
use crate::extract::inspector::Inspector;
use crate::flow::value::Place;
use crate::form::{Language, Name};
use crate::model::Tier;
use crate::model::cache::{KeyPart, Keyed};
use crate::semantic::{Operand, TermKind};

/// The longest expression that serves as a value's name.
const MAX_NAME: usize = 48;

#[derive(Default)]
pub struct Key {
    pub held: Vec<Held>,
    /// The variables that it is made from.
    pub variables: Vec<Place>,
    /// It is made elsewhere, and so may hold anything.
    pub is_given: bool,
    pub is_versioned: bool,
    /// It holds the id of something, which may stand for other inputs.
    pub has_id: bool,
    /// A call of Python's own `hash`, which salts text anew in each process.
    pub salted_by: Option<Place>,
}

pub struct Held {
    pub root: Root,
    pub path: Vec<Name>,
    /// The part that it settles, as `user.id` does the user and `user.plan` does not.
    pub part: Option<KeyPart>,
    /// It is the id of the object that holds it.
    is_id: bool,
    /// Only a setting that is taken from it is in the key.
    is_setting: bool,
    pub extent: Extent,
}

impl Held {
    pub fn whole(root: Root, part: Option<KeyPart>) -> Self {
        Self {
            root,
            path: Vec::new(),
            part,
            is_id: false,
            is_setting: false,
            extent: Extent::Whole,
        }
    }

    pub fn covers(&self, read: &Read, part: Option<KeyPart>) -> bool {
        let path = &read.way.path;
        let is_one_turn = |field: &Name| field == ONE_ITEM || field.parse::<u8>().is_ok();
        let needs_all = match part {
            Some(part) => matches!(part, KeyPart::History | KeyPart::SystemPrompt | KeyPart::Tools),
            // A test says all that there is to say of a flag.
            None => self.extent != Extent::Tested,
        };
        self.root == read.root
            && !(needs_all && self.extent < read.way.extent)
            && !(self.is_setting && part.is_some_and(KeyPart::is_principal))
            && (path.starts_with(&self.path[..self.path.len() - usize::from(self.is_id)])
                || self.path.strip_prefix(&path[..]).is_some_and(|rest| {
                    part != Some(KeyPart::History) || !rest.first().is_some_and(is_one_turn)
                }))
    }
}

impl Key {
    pub fn of(held: Vec<Held>) -> Self {
        let is_versioned = held.iter().any(|it| it.part == Some(KeyPart::Version));
        Self { held, is_versioned, ..Self::default() }
    }

    pub fn has(&self, part: KeyPart) -> bool {
        self.held.iter().any(|held| held.part == Some(part))
    }

    /// Whether the value itself is in the key.
    pub fn holds(&self, read: &Read) -> bool {
        self.held.iter().any(|held| held.root == read.root && read.way.path.starts_with(&held.path))
    }

    pub fn holds_whole(&self, root: &Root) -> bool {
        self.held.iter().any(|held| held.root == *root && held.path.is_empty())
    }

    /// Whether it keeps callers apart.
    pub fn is_scoped(&self) -> bool {
        self.settles(KeyPart::Tenant) || self.settles(KeyPart::User)
    }

    /// A session belongs to one user, and a user to one tenant.
    pub fn settles(&self, part: KeyPart) -> bool {
        use KeyPart::*;
        // The others can each be several values, such as `tools` and `tool_choice`.
        self.has(part) && !matches!(part, Tools | Settings | History | SystemPrompt | Filter)
            || self.has(Session) && part != Filter
            || self.has(User) && matches!(part, Tenant | Permissions | Session)
            || self.has(Version) && matches!(part, SystemPrompt | Tools)
    }
}

impl Inspector<'_> {
    pub fn key_of_lookups(
        &mut self,
        lookups: &[Access],
        made: Option<Place>,
        is_semantic: bool,
    ) -> Key {
        let mut places = Vec::new();
        for lookup in lookups {
            let is_search = is_semantic && self.call(lookup.place).is_some();
            places.extend(if is_search {
                self.filters(lookup.place)
            } else {
                lookup.operands.clone()
            });
            places.extend(self.comparisons(lookup.place));
        }
        let mut key = Key::default();
        let reads = self.reads(Side::Key, places);
        self.add_to_key(&mut key, &reads);
        key.salted_by = reads.passed.iter().copied().find(|&it| self.is_salted(it));
        // `caches[tenant]` and `session.cache` are scoped by the way to them.
        let containers = lookups.iter().filter(|it| !it.is_slot).filter_map(|it| it.container);
        let mut reads = self.reads(Side::Key, containers.chain(made.filter(|_| is_semantic)));
        reads.inputs.retain(|read| !matches!(read.root, Root::Changing(..)));
        for read in &mut reads.inputs {
            let is_attribute = read.way.path.last().is_some_and(|it| self.known.names.within(it));
            if is_attribute && (read.root != Root::Receiver || read.way.path.len() > 1) {
                read.way.path.pop();
            }
        }
        reads.inputs.retain(|read| read.root != Root::Receiver || !read.way.path.is_empty());
        self.add_to_key(&mut key, &reads);
        key
    }

    fn is_salted(&self, place: Place) -> bool {
        let Some(call) = self.call(place).filter(|it| it.name == "hash") else { return false };
        // A number has the same hash in every process, and a class may define its own.
        let is_no_text = |it: &Operand| {
            let it = place.beside(it.value);
            self.known.identifiers.ends(&self.path(it)) || self.fields_of(it).next().is_some()
        };
        self.language(place.frame) == Language::Python
            && matches!(self.kind(place.beside(call.callee)), TermKind::Free(_))
            && self.program.global(self.span(place).file, "hash").is_none()
            && !call.arguments.iter().all(is_no_text)
    }

    /// The arguments of a similarity search other than its question. A tenant that is written into
    /// the question only moves the vector a little.
    fn filters(&mut self, search: Place) -> Vec<Place> {
        let mut filters = Vec::new();
        for given in self.given(search) {
            let inputs = self.reads(Side::Key, [given.place]).inputs;
            let is_mixed =
                inputs.iter().any(|it| it.way.printed.is_some() && self.part_of(it).is_none());
            if !(self.known.questions.is(&given.name) || given.name.is_empty() && is_mixed) {
                filters.push(given.place);
            }
        }
        filters
    }

    pub fn add_to_key(&self, key: &mut Key, reads: &Reads) {
        let known = self.known;
        key.is_given |= reads.is_cut_short;
        key.variables.extend(reads.variables.iter().map(|(_, place)| *place));
        for read in &reads.inputs {
            let names = self.names_of(read);
            let last = names.last().map_or("", Name::as_str);
            let is_identifier = known.identifiers.ends(last);
            let is_itself = known.part(last).is_some()
                || is_identifier
                || read.way.path.is_empty()
                || last.ends_with(')');
            let part = self
                .part_of(read)
                .filter(|part| is_itself || !part.is_principal() && *part != KeyPart::Session);
            let is_id = !read.way.path.is_empty()
                && (["id", "pk", "uuid", "_id"].contains(&last.to_ascii_lowercase().as_str())
                    || known.identifiers.is(last) && part.is_some());
            let (part, is_setting) = (read.way.stands_for.or(part), read.way.stands_for.is_some());
            key.has_id |= is_identifier && part.is_none() && !known.contacts.ends(last);
            key.is_given |= matches!(read.root, Root::Parameter(..))
                && part.is_none()
                && known.digests.ends(last);
            key.is_versioned |= part == Some(KeyPart::Version);
            key.held.push(Held {
                root: read.root.clone(),
                path: read.way.path.clone(),
                part,
                is_id,
                is_setting,
                extent: read.way.extent,
            });
        }
        let is_version = |(name, _): &(Name, Place)| known.part(name) == Some(KeyPart::Version);
        key.is_versioned |= reads.variables.iter().any(is_version);
    }

    pub fn shown_key(&self, key: &Key) -> Vec<Keyed> {
        let mut seen = FxHashSet::default();
        let held = key.held.iter().filter(|it| it.root != Root::Receiver || !it.path.is_empty());
        let shown = held.map(|it| {
            let mut names = self.names(&it.root, &it.path);
            names.retain(|name| name.starts_with(|it: char| it.is_alphabetic() || it == '_'));
            Keyed { name: names.join("."), part: it.part.filter(|_| !it.is_setting) }
        });
        shown.filter(|it| seen.insert(it.name.clone())).collect()
    }

    pub fn names_of(&self, read: &Read) -> Vec<Name> {
        self.names(&read.root, &read.way.path)
    }

    /// An input's root and its fields.
    fn names(&self, root: &Root, path: &[Name]) -> Vec<Name> {
        let root = match root {
            Root::Parameter(frame, index) => self.function(*frame).parameters[*index].name.clone(),
            Root::Receiver => "self".into(),
            Root::Ambient(name) | Root::Changing(_, name) => name.clone(),
        };
        std::iter::once(root).chain(path.iter().cloned()).collect()
    }

    pub fn part_of(&self, read: &Read) -> Option<KeyPart> {
        let names = self.names_of(read);
        let parts: Vec<_> = names.iter().rev().filter_map(|name| self.known.part(name)).collect();
        // Beside `system`, `user` is the text of a turn.
        let is_turn = matches!(read.root, Root::Parameter(frame, _) if names == ["user"]
            && self.function(frame).parameters.iter().any(|it| it.name == "system"));
        let declared = self.world.classifier.declared(&names.join("."), self.span(read.place).file);
        match declared.map(|verdict| verdict.tier) {
            Some(Tier::Tenant) => Some(KeyPart::Tenant),
            Some(Tier::User) if parts.first() != Some(&KeyPart::Permissions) => Some(KeyPart::User),
            _ if is_turn => None,
            _ if parts.contains(&KeyPart::History) => Some(KeyPart::History),
            _ => parts.first().copied().or(read.way.alias.as_ref().map(|(_, part)| *part)),
        }
    }

    pub fn shown_name(&self, read: &Read) -> String {
        let written =
            read.way.used.filter(|_| !read.way.is_implied).map(|span| self.program.written(span));
        let is_plain =
            |text: &&str| text.len() <= MAX_NAME && !text.contains(['\n', ' ', '`', '{']);
        written.filter(is_plain).map_or_else(|| self.names_of(read).join("."), str::to_owned)
    }
}
