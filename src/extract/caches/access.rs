//! Finds the lookups and stores of a function, and of the helpers that it calls for them.

use crate::base::names::last_segment;
use crate::extract::inspector::Inspector;
use crate::flow::value::{FrameId, Place};
use crate::form::{ExprKind, Language, Name, Operator};
use crate::knowledge::any_within;
use crate::model::cache::Content;
use crate::semantic::{Call, Definition, TermId, TermKind};

const MAX_HELPER_DEPTH: usize = 2;

#[derive(Clone)]
pub struct Access {
    pub place: Place,
    /// Absent where a function that cannot be read stands for the cache.
    pub container: Option<Place>,
    /// The container's last name.
    pub name: Name,
    /// The key of a lookup. For a store, the value and then its other arguments.
    pub operands: Vec<Place>,
    /// Some name on the way says that it is a cache.
    pub is_named: bool,
    /// A variable that holds one entry, with no key.
    pub is_slot: bool,
    /// The entry is a row or a file.
    pub is_durable: bool,
}

#[derive(Default)]
pub struct Accesses {
    pub lookups: Vec<Access>,
    pub stores: Vec<Access>,
}

impl Access {
    pub fn at(place: Place) -> Self {
        let (name, operands, is_named, is_slot, is_durable) = Default::default();
        Self { place, container: None, name, operands, is_named, is_slot, is_durable }
    }
}

impl Accesses {
    fn count(&self) -> usize {
        self.lookups.len() + self.stores.len()
    }
}

impl Inspector<'_> {
    pub fn accesses(&mut self, frame: FrameId) -> Accesses {
        let mut found = Accesses::default();
        self.collect(frame, 0, &mut found);
        self.slots(frame, &mut found);
        // Beside a lookup by key, a loop over the entries only sweeps them.
        let keyed: Vec<_> = found
            .lookups
            .iter()
            .filter(|it| !it.operands.is_empty())
            .map(|it| it.name.clone())
            .collect();
        found.lookups.retain(|it| {
            let is_loop = matches!(self.kind(it.place), TermKind::Current { .. });
            !(is_loop && keyed.contains(&it.name)) || self.is_similarity(it)
        });
        found
    }

    fn collect(&mut self, frame: FrameId, depth: usize, found: &mut Accesses) {
        let summary = self.summary(frame);
        for (id, term) in summary.terms() {
            let place = frame.at(id);
            if !self.spend() {
                return;
            }
            match &term.kind {
                TermKind::Index(container, key)
                | TermKind::Binary(Operator::In, key, container)
                    if !matches!(summary.term(*key).kind, TermKind::Number(_)) =>
                {
                    found.lookups.push(self.access(place, Some(*container), vec![*key]));
                }
                TermKind::Current { over } if self.is_cache(frame.at(*over)) => {
                    found.lookups.push(self.access(place, Some(*over), Vec::new()));
                }
                TermKind::Concat(pieces)
                    if let [container, entry] = pieces[..]
                        && let TermKind::Item { key: Some(key), value } =
                            summary.term(entry).kind =>
                {
                    found.stores.push(self.access(place, Some(container), vec![value, key]));
                }
                TermKind::Call(call) => self.collect_call(place, call, depth, found),
                TermKind::Closure(id) if depth < MAX_HELPER_DEPTH => {
                    // Work that is handed to a lock or a promise stores from inside a callback.
                    let inner = self
                        .enter_closure(place)
                        .filter(|_| self.reference(frame).id.0 > 0 && id.0 > 0);
                    let lookups = found.lookups.len();
                    inner.into_iter().for_each(|inner| self.collect(inner, depth + 1, found));
                    found.lookups.truncate(lookups);
                }
                _ => {}
            }
        }
    }

    fn access(&self, place: Place, container: Option<TermId>, operands: Vec<TermId>) -> Access {
        let container = container.map(|term| place.beside(term));
        let path = container.map(|container| self.container_path(container)).unwrap_or_default();
        Access {
            container,
            name: last_segment(&path).into(),
            operands: operands.into_iter().map(|term| place.beside(term)).collect(),
            is_named: self.known.names.within(&path)
                || self.chain(place).any(|it| self.is_cache_code(it.frame)),
            ..Access::at(place)
        }
    }

    pub(super) fn is_cache_code(&self, frame: FrameId) -> bool {
        let function = self.function(frame);
        let is_telling =
            |name: &Name| self.known.names.within(name) || self.known.similarity.within(name);
        function.owner.iter().chain([&function.name]).any(is_telling)
    }

    /// Whether something is named like a cache, or is the state of code that is.
    fn is_cache(&mut self, place: Place) -> bool {
        let path = self.container_path(place);
        let is_state = ["self.", "this."].iter().any(|it| path.starts_with(it))
            || match self.kind(self.unwrapped(place)) {
                // In `os.write(file, data)`, `os` keeps nothing.
                TermKind::Free(name) => !matches!(
                    self.program.global(self.reference(place.frame).file, name),
                    Some(Definition::Module(_))
                ),
                kind => matches!(kind, TermKind::Field { .. }),
            };
        self.known.names.within(&path)
            || is_state && !self.is_open(place.frame) && self.is_cache_code(place.frame)
            || is_state && self.is_made_as_cache(place)
    }

    /// In `cache.lock().unwrap()` the container is `cache`.
    fn container_path(&self, container: Place) -> Name {
        self.path(self.unwrapped(container))
    }

    pub fn unwrapped(&self, container: Place) -> Place {
        let inner = match self.kind(container) {
            TermKind::Call(call) if call.arguments.is_empty() || call.name == "entry" => {
                self.subject(container)
            }
            TermKind::Changed { before, .. } => Some(container.beside(*before)),
            TermKind::Named { value, .. } => {
                Some(container.beside(*value)).filter(|&value| self.unwrapped(value) != value)
            }
            _ => None,
        };
        inner.map_or(container, |inner| self.unwrapped(inner))
    }

    fn collect_call(&mut self, place: Place, call: &Call, depth: usize, found: &mut Accesses) {
        if self.collect_durable(place, call, found) {
            return;
        }
        let known = self.known;
        let subject =
            self.subject(place).filter(|&it| !matches!(self.path(it).as_str(), "self" | "this"));
        let verbs = [
            &known.lookups,
            &known.writes,
            &known.map_lookups,
            &known.map_stores,
            &known.read_through,
        ];
        let may_access = verbs.iter().any(|verbs| verbs.within(&call.name));
        let is_named = known.names.within(&self.path(place))
            || subject.is_some_and(|it| may_access && self.is_cache(it));
        let is_helper =
            is_named || known.read_through.is(&call.name) || known.similarity.within(&call.name);
        if depth < MAX_HELPER_DEPTH
            && !(is_named && may_access && self.is_behind_an_interface(place, call))
            && (is_helper || subject.is_none() && self.is_local_helper(place, call))
        {
            let before = found.count();
            for helper in self.enter(place) {
                self.collect(helper, depth + 1, found);
            }
            self.drop_incidental(place, before, found);
            if found
                .lookups
                .iter()
                .chain(&found.stores)
                .any(|it| self.chain(it.place).any(|on| on == place))
            {
                return;
            }
        }
        // `get_cache_key`, `get_cache_path`, `get_cache()` and a lock's `read()` read no entry.
        if known.digests.ends(&call.name) && call.name != "contains_key"
            || known.ordinary.ends(&call.name)
            || call.arguments.is_empty()
                && (known.names.ends(&call.name) || ["read", "write"].contains(&call.name.as_str()))
        {
            return;
        }
        let arguments: Vec<_> = call.arguments.iter().map(|argument| argument.value).collect();
        let mut access = self.access(place, subject.map(|it| it.term), arguments);
        access.is_named |= is_named;
        let is_map =
            |methods: &crate::base::names::Phrases| subject.is_some() && methods.is(&call.name);
        if self.library_product(place) == Some(Content::Resource) {
            found.stores.push(Access { operands: vec![place], ..access });
        } else if is_named && known.read_through.is(&call.name) {
            // The work is a closure or, in Rust, a block that is not run yet.
            let is_work = |it: &Place| {
                matches!(self.summary(it.frame).unnamed(it.term).kind, TermKind::Closure(_))
            };
            let mut key = access.operands.clone();
            let position = key.iter().position(is_work).or(key
                .len()
                .checked_sub(1)
                .filter(|&it| it > 0 && self.language(place.frame) == Language::Rust));
            let work = Vec::from_iter(position.map(|it| key.remove(it)));
            key.extend(subject);
            found.lookups.push(Access { operands: key.clone(), ..access.clone() });
            found.stores.push(Access { operands: [work, key].concat(), ..access });
        } else if is_map(&known.map_lookups) || is_named && known.lookups.within(&call.name) {
            found.lookups.push(access);
        } else if is_map(&known.map_stores)
            || is_named && (known.writes.within(&call.name) || call.name.starts_with("cache"))
        {
            let value = self.value_position(place, call);
            access.operands.rotate_left(value);
            found.stores.push(access);
        }
    }

    /// The call itself is then the access, whichever back ends the project has.
    fn is_behind_an_interface(&mut self, place: Place, call: &Call) -> bool {
        let class = self.subject(place).and_then(|subject| {
            let subject = self.evaluator.at(subject);
            self.evaluator.class_of(&subject)
        });
        class.is_some_and(|class| {
            self.program.method(class, &call.name).is_none_or(|it| self.evaluator.is_abstract(it))
        })
    }

    /// A helper indexes lists and reads options too. Only what outlives it can be its cache.
    fn drop_incidental(&mut self, call: Place, before: usize, found: &mut Accesses) {
        if found.count() == before {
            return;
        }
        for accesses in [&mut found.lookups, &mut found.stores] {
            accesses.retain(|access| {
                let is_inside = self.chain(access.place).skip(1).any(|on| on == call);
                !is_inside || access.container.is_none_or(|it| self.may_outlive(it, access))
            });
        }
    }

    fn may_outlive(&self, container: Place, access: &Access) -> bool {
        let path = self.container_path(container);
        let is_field = self
            .function(container.frame)
            .receiver
            .as_ref()
            .is_some_and(|it| path.starts_with(&format!("{it}.")));
        let is_global = matches!(self.kind(self.unwrapped(container)), TermKind::Free(_));
        let has_fixed_key = access
            .operands
            .first()
            .is_some_and(|it| self.summary(it.frame).literal(it.term).is_some());
        self.known.names.within(&path) || (is_field || is_global) && !has_fixed_key
    }

    /// A function of the same file whose text names a cache.
    fn is_local_helper(&self, place: Place, call: &Call) -> bool {
        let file = self.reference(place.frame).file;
        let clues = self.program.clues_in(file).map_or(&[][..], |clues| &clues.caches);
        !call.name.is_empty()
            && self
                .program
                .functions_called(file, &call.name)
                .any(|it| any_within(clues, self.program.function(it).span))
    }

    /// The value follows the key, but for a context before both or a TTL between them.
    fn value_position(&self, place: Place, call: &Call) -> usize {
        let is_context = |it: &crate::semantic::Operand| self.path(place.beside(it.value)) == "ctx";
        let skipped = usize::from(call.arguments.first().is_some_and(is_context))
            + usize::from(call.name.to_ascii_lowercase().ends_with("setex"));
        (1 + skipped).min(call.arguments.len().saturating_sub(1))
    }

    /// A variable from outside that is set only when a test finds it empty.
    fn slots(&mut self, frame: FrameId, found: &mut Accesses) {
        let (control, summary) = (self.control(frame), self.summary(frame));
        for (target, _) in &control.assignments {
            let Some(path) = target.path() else { continue };
            let is_own = |of: &crate::form::Expr| of.path() == self.function(frame).receiver;
            if matches!(&target.kind, ExprKind::Field(of, _) if !is_own(of)) {
                continue;
            }
            let is_slot = |place: Place| {
                matches!(self.kind(place), TermKind::Free(_) | TermKind::Field { .. })
                    && self.path(place) == path
            };
            let terms = || summary.terms().map(|(id, term)| (frame.at(id), term));
            let guards: Vec<_> =
                control.branches.iter().filter(|it| it.guards(target.span)).collect();
            let Some(test) = guards.iter().find(|branch| self.tests(frame, branch, is_slot)) else {
                continue;
            };
            let read = terms().find(|(place, _)| is_slot(*place));
            let write = terms().find(|(_, it)| {
                it.span == target.span && matches!(it.kind, TermKind::Named { .. })
            });
            let (Some((read, _)), Some((write, _))) = (read, write) else { continue };
            // `if self.prompt: self.prompt = expand(self.prompt)` is an update.
            if self.depends(write, is_slot) {
                continue;
            }
            // Whatever else the test compares says when the entry holds.
            let compared = terms().filter(|(_, it)| {
                matches!(it.kind, TermKind::Binary(Operator::Equal | Operator::NotEqual, ..))
                    && guards.iter().any(|it2| it2.condition.span.contains(it.span))
                    || test.condition.span.contains(it.span) && matches!(it.kind, TermKind::Call(_))
            });
            let key = compared.map(|(place, _)| place.term).collect();
            let slot = |access| Access { is_slot: true, ..access };
            found.lookups.push(slot(self.access(read, Some(read.term), key)));
            found.stores.push(slot(self.access(write, Some(read.term), vec![write.term])));
        }
    }

    /// What a function compares with the entry that it found, which so is part of the key.
    pub fn comparisons(&self, lookup: Place) -> Vec<Place> {
        let mut compared = Vec::new();
        for step in self.chain(lookup) {
            for (_, term) in self.summary(step.frame).terms() {
                if let TermKind::Binary(
                    Operator::Equal | Operator::NotEqual | Operator::In,
                    left,
                    right,
                ) = term.kind
                {
                    let sides = [left, right].map(|side| step.beside(side));
                    let [left, right] = sides.map(|side| self.depends(side, |it| it == step));
                    compared.extend((left != right).then_some(sides[usize::from(left)]));
                }
            }
        }
        compared
    }
}
