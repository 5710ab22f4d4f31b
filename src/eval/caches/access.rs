//! Finds the lookups and stores of a function, and of the helpers that it calls for them.

use super::tracer::{Spot, Tracer, Visit};
use crate::eval::library::last_segment;
use crate::eval::summary::{Call, TermId, TermKind};
use crate::form::{ExprKind, Name, Operator};
use crate::model::cache::Content;

const MAX_HELPER_DEPTH: usize = 2;

#[derive(Clone)]
pub struct Access {
    pub spot: Spot,
    /// Absent where a function that cannot be read stands for the cache.
    pub container: Option<Spot>,
    /// The container's last name.
    pub name: Name,
    /// The key of a lookup. For a store, the value and then its other arguments.
    pub operands: Vec<Spot>,
    /// Some name on the way says that it is a cache.
    pub is_named: bool,
    /// A variable that holds one entry, with no key.
    pub is_slot: bool,
}

#[derive(Default)]
pub struct Accesses {
    pub lookups: Vec<Access>,
    pub stores: Vec<Access>,
}

impl Access {
    pub fn at(spot: Spot) -> Self {
        let (name, operands) = Default::default();
        Self { spot, container: None, name, operands, is_named: false, is_slot: false }
    }
}

impl Accesses {
    fn count(&self) -> usize {
        self.lookups.len() + self.stores.len()
    }
}

impl Tracer<'_> {
    pub fn accesses(&mut self, visit: Visit) -> Accesses {
        let mut found = Accesses::default();
        self.collect(visit, 0, &mut found);
        self.slots(visit, &mut found);
        found
    }

    fn collect(&mut self, visit: Visit, depth: usize, found: &mut Accesses) {
        let summary = self.summary(visit);
        for (id, term) in summary.terms() {
            let spot = visit.at(id);
            if !self.spend(1) {
                return;
            }
            match &term.kind {
                TermKind::Index(container, key)
                | TermKind::Binary(Operator::In, key, container)
                    if !matches!(summary.term(*key).kind, TermKind::Number(_)) =>
                {
                    found.lookups.push(self.access(spot, Some(*container), vec![*key]));
                }
                TermKind::Current { over } if self.is_cache(visit.at(*over)) => {
                    found.lookups.push(self.access(spot, Some(*over), Vec::new()));
                }
                TermKind::Concat(pieces)
                    if let [container, entry] = pieces[..]
                        && let TermKind::Item { key: Some(key), value } =
                            summary.term(entry).kind =>
                {
                    found.stores.push(self.access(spot, Some(container), vec![value, key]));
                }
                TermKind::Call(call) => self.collect_call(spot, call, depth, found),
                TermKind::Closure(id) if depth < MAX_HELPER_DEPTH => {
                    // Work that is handed to a lock or a promise stores from inside a callback.
                    let inner = self
                        .enter_closure(spot, spot)
                        .filter(|_| self.reference(visit).id.0 > 0 && id.0 > 0);
                    let lookups = found.lookups.len();
                    inner.into_iter().for_each(|inner| self.collect(inner, depth + 1, found));
                    found.lookups.truncate(lookups);
                }
                _ => {}
            }
        }
    }

    fn access(&self, spot: Spot, container: Option<TermId>, operands: Vec<TermId>) -> Access {
        let container = container.map(|term| spot.beside(term));
        let path = container.map(|container| self.container_path(container)).unwrap_or_default();
        Access {
            spot,
            container,
            name: last_segment(&path).into(),
            operands: operands.into_iter().map(|term| spot.beside(term)).collect(),
            is_named: self.known.names.within(&path)
                || self.chain(spot).any(|it| self.is_cache_code(it.visit)),
            is_slot: false,
        }
    }

    fn is_cache_code(&self, visit: Visit) -> bool {
        let function = self.function(visit);
        let is_telling =
            |name: &Name| self.known.names.within(name) || self.known.similarity.within(name);
        function.owner.iter().chain([&function.name]).any(is_telling)
    }

    /// Whether something is named like a cache, or is the state of code that is.
    fn is_cache(&mut self, spot: Spot) -> bool {
        let path = self.container_path(spot);
        let is_state = ["self.", "this."].iter().any(|it| path.starts_with(it))
            || matches!(
                self.kind(self.unwrapped(spot)),
                TermKind::Free(_) | TermKind::Field { .. }
            );
        self.known.names.within(&path)
            || is_state && !self.is_open(spot.visit) && self.is_cache_code(spot.visit)
            || is_state && self.is_made_as_cache(spot)
    }

    /// In `cache.lock().unwrap()` the container is `cache`.
    fn container_path(&self, container: Spot) -> Name {
        self.path(self.unwrapped(container))
    }

    pub fn unwrapped(&self, container: Spot) -> Spot {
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

    fn collect_call(&mut self, spot: Spot, call: &Call, depth: usize, found: &mut Accesses) {
        let known = self.known;
        let subject =
            self.subject(spot).filter(|&it| !matches!(self.path(it).as_str(), "self" | "this"));
        let verbs = [
            &known.lookups,
            &known.writes,
            &known.map_lookups,
            &known.map_stores,
            &known.read_through,
        ];
        let may_access = verbs.iter().any(|verbs| verbs.within(&call.name));
        let is_named = known.names.within(&self.path(spot))
            || subject.is_some_and(|it| may_access && self.is_cache(it));
        let is_helper =
            is_named || known.read_through.is(&call.name) || known.similarity.within(&call.name);
        if depth < MAX_HELPER_DEPTH
            && (is_helper || subject.is_none() && self.is_local_helper(spot, call))
        {
            let before = found.count();
            for helper in self.enter(spot) {
                self.collect(helper, depth + 1, found);
            }
            self.drop_incidental(spot, before, found);
            if found
                .lookups
                .iter()
                .chain(&found.stores)
                .any(|it| self.chain(it.spot).any(|on| on == spot))
            {
                return;
            }
        }
        // `get_cache_key`, `get_cache_path` and `get_cache()` read no entry.
        if known.digests.ends(&call.name) && call.name != "contains_key"
            || known.ordinary.ends(&call.name)
            || call.arguments.is_empty() && known.names.ends(&call.name)
        {
            return;
        }
        let arguments: Vec<_> = call.arguments.iter().map(|argument| argument.value).collect();
        let mut access = self.access(spot, subject.map(|it| it.term), arguments);
        access.is_named |= is_named;
        let is_map =
            |methods: &super::vocabulary::Phrases| subject.is_some() && methods.is(&call.name);
        if self.library_product(spot) == Some(Content::Resource) {
            found.stores.push(Access { operands: vec![spot], ..access });
        } else if is_named && known.read_through.is(&call.name) {
            let (work, mut key): (Vec<_>, Vec<_>) = (access.operands.iter()).partition(|&&it| {
                matches!(self.summary(it.visit).unnamed(it.term).kind, TermKind::Closure(_))
            });
            key.extend(subject);
            found.lookups.push(Access { operands: key.clone(), ..access.clone() });
            found.stores.push(Access { operands: [work, key].concat(), ..access });
        } else if is_map(&known.map_lookups) || is_named && known.lookups.within(&call.name) {
            found.lookups.push(access);
        } else if is_map(&known.map_stores)
            || is_named && (known.writes.within(&call.name) || call.name.starts_with("cache"))
        {
            let value = self.value_position(spot, call);
            access.operands.rotate_left(value);
            found.stores.push(access);
        }
    }

    /// A helper indexes lists and reads options too. Only what outlives it can be its cache.
    fn drop_incidental(&mut self, call: Spot, before: usize, found: &mut Accesses) {
        if found.count() == before {
            return;
        }
        for accesses in [&mut found.lookups, &mut found.stores] {
            accesses.retain(|access| {
                let is_inside = self.chain(access.spot).skip(1).any(|on| on == call);
                !is_inside || access.container.is_none_or(|it| self.may_outlive(it, access))
            });
        }
    }

    fn may_outlive(&self, container: Spot, access: &Access) -> bool {
        let path = self.container_path(container);
        let is_field = self
            .function(container.visit)
            .receiver
            .as_ref()
            .is_some_and(|it| path.starts_with(&format!("{it}.")));
        let is_global = matches!(self.kind(self.unwrapped(container)), TermKind::Free(_));
        let has_fixed_key = access
            .operands
            .first()
            .is_some_and(|it| self.summary(it.visit).literal(it.term).is_some());
        self.known.names.within(&path) || (is_field || is_global) && !has_fixed_key
    }

    /// A function of the same file whose text names a cache.
    fn is_local_helper(&self, spot: Spot, call: &Call) -> bool {
        let mut functions = self.world.program.functions(self.reference(spot.visit).file);
        let names_a_cache =
            |text: &str| ["ache", "ACHE", "edis"].iter().any(|stem| text.contains(stem));
        !call.name.is_empty()
            && functions.any(|(_, it)| it.name == call.name && names_a_cache(self.source(it.span)))
    }

    /// The value follows the key, but for a context before both or a TTL between them.
    fn value_position(&self, spot: Spot, call: &Call) -> usize {
        let is_context =
            |it: &crate::eval::summary::Argument| self.path(spot.beside(it.value)) == "ctx";
        let skipped = usize::from(call.arguments.first().is_some_and(is_context))
            + usize::from(call.name.to_ascii_lowercase().ends_with("setex"));
        (1 + skipped).min(call.arguments.len().saturating_sub(1))
    }

    /// A variable from outside that is set only when a test finds it empty.
    fn slots(&mut self, visit: Visit, found: &mut Accesses) {
        let (control, summary) = (self.control(visit), self.summary(visit));
        for target in &control.assignments {
            let Some(path) = target.path() else { continue };
            let is_own = |of: &crate::form::Expr| of.path() == self.function(visit).receiver;
            if matches!(&target.kind, ExprKind::Field(of, _) if !is_own(of)) {
                continue;
            }
            let is_slot = |spot: Spot| {
                matches!(self.kind(spot), TermKind::Free(_) | TermKind::Field { .. })
                    && self.path(spot) == path
            };
            let terms = || summary.terms().map(|(id, term)| (visit.at(id), term));
            let guards: Vec<_> =
                control.branches.iter().filter(|it| it.guards(target.span)).collect();
            let Some(test) = guards.iter().find(|branch| self.tests(visit, branch, is_slot)) else {
                continue;
            };
            let read = terms().find(|(spot, _)| is_slot(*spot));
            let write = terms().find(|(_, it)| {
                it.span == target.span && matches!(it.kind, TermKind::Named { .. })
            });
            let (Some((read, _)), Some((write, _))) = (read, write) else { continue };
            // Whatever else the test compares says when the entry holds.
            let compared = terms().filter(|(_, it)| {
                matches!(it.kind, TermKind::Binary(Operator::Equal | Operator::NotEqual, ..))
                    && guards.iter().any(|it2| it2.condition.span.contains(it.span))
                    || test.condition.span.contains(it.span) && matches!(it.kind, TermKind::Call(_))
            });
            let key = compared.map(|(spot, _)| spot.term).collect();
            let slot = |access| Access { is_slot: true, ..access };
            found.lookups.push(slot(self.access(read, Some(read.term), key)));
            found.stores.push(slot(self.access(write, Some(read.term), vec![write.term])));
        }
    }

    /// What a function compares with the entry that it found, which so is part of the key.
    pub fn comparisons(&self, lookup: Spot) -> Vec<Spot> {
        let mut compared = Vec::new();
        for step in self.chain(lookup) {
            for (_, term) in self.summary(step.visit).terms() {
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
