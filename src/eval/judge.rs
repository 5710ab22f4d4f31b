//! Gives a value its tier: from a declaration, else from data flow, else from the names on its way.

use rustc_hash::FxHashMap;

use super::World;
use super::library::last_segment;
use super::resolve::Resolver;
use super::trail::{Step, StepKind, Trail};
use super::value::{Input, Kind, Lazy, Making, Order, Origin, Value};
use crate::form::{Language, Name};
use crate::prompt::{Evidence, Label, Precision, Span, Tier};
use crate::tier::{self, Context, Purpose, Verdict};

#[derive(Clone)]
pub struct Judgement {
    pub verdict: Verdict,
    /// The call that it is born in.
    pub birth: Option<Label>,
    pub trail: Trail,
    /// For an item, the name of its list, whose tier no name of the item outranks.
    pub list: Option<Name>,
    /// It is drawn at random, as the id of a session or a user may be.
    is_random: bool,
    /// It was an argument of a call that could not be read. A second such call leaves only a hint.
    is_indirect: bool,
}

#[derive(Default)]
pub struct Judge {
    /// The value is kept, so that its identity is not used again.
    known: FxHashMap<usize, (Value, Judgement)>,
    depth: u32,
}

/// Evidence that has come this far through calls that cannot be read says nothing.
const MAX_DEPTH: u32 = 40;

impl Judgement {
    fn new(tier: Tier, evidence: Evidence, reason: impl Into<String>) -> Self {
        let verdict = Verdict::new(tier, evidence, reason.into());
        Self {
            verdict,
            birth: None,
            trail: Trail::default(),
            list: None,
            is_random: false,
            is_indirect: false,
        }
    }

    pub fn unknown() -> Self {
        Self::new(Tier::Unknown, Evidence::WeakName, "nothing shows what it changes with")
    }

    pub fn of_order(order: &Order) -> Self {
        let mut judgement =
            Self::new(Tier::Static, Evidence::Name, "only its order is judged here");
        judgement.verdict.may_be_large = true;
        Self { trail: order.trail.clone(), ..judgement }
    }

    fn constant() -> Self {
        Self::new(Tier::Static, Evidence::Flow, "it is a constant")
    }

    fn clock(call: &str, precision: Precision, span: Span) -> Self {
        let mut clock = Self::new(
            tier::tier_of_clock(precision),
            Evidence::Flow,
            format!("it is read from `{call}()`"),
        );
        clock.verdict.clock = Some(precision);
        Self { birth: Some(Label::new(span, "the clock is read here")), ..clock }
    }

    pub fn is_sure(&self) -> bool {
        self.verdict.evidence >= Evidence::Name
    }

    pub fn is_fine_clock(&self) -> bool {
        self.verdict.clock.is_some_and(|precision| precision < Precision::Day)
    }

    fn at_most(mut self, evidence: Evidence) -> Self {
        self.verdict.evidence = self.verdict.evidence.min(evidence);
        self
    }

    /// What holds of a field or item of this value. What is found at a place or by a time is neither.
    fn of_part(self) -> Self {
        let is_key = self.verdict.clock.is_some()
            || self.is_random
            || self.verdict.purpose == Some(Purpose::Place);
        if is_key { Self { list: self.list, ..Self::unknown() } } else { self }
    }

    /// Of a value's inputs, the one that ranks highest gives it its tier.
    fn rank(&self) -> impl Ord + use<> {
        let Verdict { tier, evidence, clock, secret, .. } = self.verdict;
        let is_fault = self.is_sure()
            && tier.narrowness() > Tier::Unknown.narrowness()
            && (clock.is_none() || self.is_fine_clock());
        (
            is_fault,
            self.is_fine_clock(),
            tier.narrowness(),
            secret,
            if tier == Tier::Static { 3 - evidence as u8 } else { evidence as u8 },
        )
    }

    fn narrowest(judgements: impl IntoIterator<Item = Self>) -> Option<Self> {
        judgements
            .into_iter()
            .reduce(|first, second| if second.rank() > first.rank() { second } else { first })
    }

    fn coarsened(mut self, precision: Precision) -> Self {
        if let Some(clock) = self.verdict.clock {
            // A name says only that it is a clock. The format says how fine.
            let shown = if self.birth.is_some() {
                clock.max(precision)
            } else {
                precision.max(clock.min(Precision::Day))
            };
            self.verdict.clock = Some(shown);
            self.verdict.tier = tier::tier_of_clock(shown);
        }
        self
    }
}

impl Judge {
    /// `label` is the fixed text just before the value.
    pub fn judge(&mut self, resolver: &mut Resolver, value: &Value, label: &str) -> Judgement {
        let mut judgement = self.by_flow(resolver, value);
        if judgement.birth.is_some()
            && judgement.verdict.clock.is_some()
            && value.trail.steps().any(is_stored_time)
        {
            judgement = Judgement::unknown();
        }
        judgement.trail = judgement.trail.within(&value.trail);
        Self::by_names(resolver, judgement, value.trail.steps(), label)
    }

    /// Weighs the names that a value had, latest first, against what is known of it.
    pub fn by_names<'a>(
        resolver: &Resolver,
        known: Judgement,
        steps: impl Iterator<Item = &'a Step>,
        mut label: &str,
    ) -> Judgement {
        let world = resolver.world;
        let mut best: Option<Verdict> = None;
        for step in steps.filter(|step| !step.name.is_empty() && !step.name.starts_with('$')) {
            let name = step.name.trim_end_matches("()");
            if let Some(verdict) = world.classifier.declared(name, step.span.file) {
                return Judgement { verdict, is_random: false, ..known };
            }
            let is_template = world.program.language(step.span.file) == Language::Template;
            // Code that passes a value knows more of it than the placeholder's name does.
            let is_outranked = known.is_sure()
                && (is_template || known.list.is_some() || known.verdict.evidence > Evidence::Name)
                && !known.is_random;
            if is_outranked || best.as_ref().is_some_and(|best| best.evidence >= Evidence::Name) {
                continue;
            }
            let context = if is_template { Context::Template } else { Context::Code };
            let label = if step.kind == StepKind::Used { std::mem::take(&mut label) } else { "" };
            let guess = guess_with_owner(world, name, label, context)
                .filter(|guess| guess.tier != Tier::Unknown || guess.secret);
            if let Some(guess) = guess
                .filter(|guess| best.as_ref().is_none_or(|best| guess.evidence > best.evidence))
            {
                best = Some(guess);
            }
        }
        let outranks = |guess: &Verdict| match known.verdict.tier {
            _ if known.is_random => {
                matches!(guess.tier, Tier::User | Tier::Tenant) && guess.evidence >= Evidence::Name
            }
            Tier::Unknown => true,
            _ => guess.evidence >= Evidence::Name || !known.is_sure() && known.list.is_none(),
        };
        match best.filter(outranks) {
            Some(mut verdict) => {
                // A format that was seen outranks the precision that a name suggests.
                verdict.clock = verdict.clock.map(|named| known.verdict.clock.unwrap_or(named));
                Judgement { verdict, is_random: false, ..known }
            }
            None => known,
        }
    }

    fn by_flow(&mut self, resolver: &mut Resolver, value: &Value) -> Judgement {
        if let Some((_, known)) = self.known.get(&value.identity()) {
            return known.clone();
        }
        if self.depth >= MAX_DEPTH || !resolver.spend() {
            return Judgement::unknown();
        }
        self.depth += 1;
        let judgement = match value.kind() {
            Kind::Input(input) => self.input(resolver, input),
            Kind::Join(..) | Kind::Choice { .. } => {
                let mut pieces = Vec::new();
                value.pieces().for_each(|piece| pieces.push(piece.clone()));
                let judged: Vec<_> =
                    pieces.iter().map(|piece| self.judge(resolver, piece, "")).collect();
                let narrowest = Judgement::narrowest(judged).unwrap_or_else(Judgement::constant);
                // An id may be built from the time at which its session began.
                let is_in_an_id =
                    narrowest.birth.is_some() && matches!(value.kind(), Kind::Join(..));
                Judgement { is_random: narrowest.is_random || is_in_an_id, ..narrowest }
            }
            Kind::Item { value, .. } => self.lazy(resolver, value),
            Kind::Repeat(repeat) => self.judge(resolver, &repeat.body, ""),
            Kind::Collection { items, .. } => self.judge(resolver, items, ""),
            Kind::AnyOf(_) => {
                let values = resolver.expand(value.clone());
                self.by_flow(resolver, &values)
            }
            Kind::History(..) => Judgement::new(
                Tier::History,
                Evidence::Flow,
                "the format puts the earlier turns here",
            ),
            Kind::Record(_) | Kind::Template { .. } | Kind::External(..) => Judgement::unknown(),
            // An empty list may be filled where no summary sees, so its name still counts.
            Kind::Nothing => Judgement::new(Tier::Static, Evidence::WeakName, "it is empty"),
            _ => Judgement::constant(),
        };
        self.depth -= 1;
        self.known.insert(value.identity(), (value.clone(), judgement.clone()));
        judgement
    }

    fn lazy(&mut self, resolver: &mut Resolver, lazy: &Lazy) -> Judgement {
        let value = resolver.force(lazy);
        self.judge(resolver, &value, "")
    }

    fn input(&mut self, resolver: &mut Resolver, input: &Input) -> Judgement {
        let is_template = resolver.world.program.language(input.span.file) == Language::Template;
        match &input.origin {
            // In a string too, a placeholder is named for the model's sake, and so says more than a variable.
            Origin::Placeholder(name)
                if !is_template
                    && let Some(verdict) = resolver.world.guess(name, "", Context::Template) =>
            {
                Judgement { verdict, ..Judgement::unknown() }
            }
            Origin::Hole(_)
            | Origin::Placeholder(_)
            | Origin::OutsideMapping
            | Origin::Formatter(_) => Judgement::unknown(),
            Origin::Fixed(call) => {
                Judgement::new(Tier::Static, Evidence::Flow, format!("it comes from `{call}`"))
            }
            Origin::Range => {
                Judgement::new(Tier::Static, Evidence::Name, "it is a position in a list")
            }
            Origin::Counter => {
                Judgement::new(Tier::Request, Evidence::Name, "it counts the rounds of a loop")
            }
            Origin::Clock(call, precision) => Judgement::clock(call, *precision, input.span),
            Origin::Random(call) => Judgement {
                birth: Some(Label::new(input.span, "a new value is made here")),
                is_random: true,
                ..Judgement::new(Tier::Request, Evidence::Flow, format!("it is made by `{call}()`"))
            },
            Origin::Coarsened(time, precision) => {
                self.judge(resolver, time, "").coarsened(*precision)
            }
            Origin::ItemOf(list) => {
                let of_list = self.judge(resolver, list, "");
                let list = of_list.list.clone().or(list.name().cloned());
                Judgement { list, ..if is_template { of_list } else { of_list.of_part() } }
            }
            Origin::Field(of, _) => match self.judge(resolver, of, "") {
                whole if is_template || whole.verdict.evidence == Evidence::Declared => whole,
                // A UUID's `hex` is as new as the UUID.
                whole if whole.birth.is_some() && is_source(of) => whole,
                whole if whole.list.is_some() => whole.of_part(),
                whole if whole.verdict.tier == Tier::Static => Judgement::unknown(),
                // Objects such as `request` and `session` also carry settings and services.
                whole if whole.verdict.tier == Tier::Request => {
                    whole.of_part().at_most(Evidence::WeakName)
                }
                whole => whole.of_part(),
            },
            Origin::Made { by, from, how } => self.made(resolver, by, from, *how, input.span),
        }
    }

    fn made(
        &mut self,
        resolver: &mut Resolver,
        by: &Name,
        from: &[Lazy],
        how: Making,
        span: Span,
    ) -> Judgement {
        let is_template = resolver.world.program.language(span.file) == Language::Template;
        let mut inputs = Vec::new();
        for (index, input) in from.iter().enumerate() {
            let input = resolver.force(input);
            // Long text that a call takes, as a model takes a prompt, need not show in its result.
            if how == Making::Unread && !is_template && input.holds().text && input.size() > 3 {
                continue;
            }
            let mut judged = self.judge(resolver, &input, "");
            // Beside such a call, even `message` or `text` is telling.
            let is_asked = |name: &Name| {
                resolver
                    .world
                    .guess(name, "", Context::Template)
                    .is_some_and(|it| it.tier == Tier::Request && it.clock.is_none())
            };
            if how == Making::Unread
                && index > 0
                && looks_up(by)
                && (judged.verdict.purpose == Some(Purpose::Question)
                    || input.name().is_some_and(is_asked))
            {
                let mut found = Judgement::new(
                    Tier::Request,
                    Evidence::Name,
                    format!("`{by}()` looks it up for each request"),
                );
                found.verdict.purpose = Some(Purpose::Retrieved);
                return Judgement {
                    birth: Some(Label::new(span, "it is looked up here")),
                    ..found
                };
            }
            let shows_time = match how {
                Making::Unread => index == 0 || is_template || formats_a_time(by),
                Making::Measured => is_template,
                _ => true,
            };
            let is_looked_in = how == Making::Unread
                && index > 0
                && judged.verdict.purpose == Some(Purpose::Place);
            if judged.verdict.clock.is_some() && !shows_time || is_looked_in {
                judged = Judgement::unknown();
            }
            if how == Making::Unread
                && index > 0
                && !is_template
                && std::mem::replace(&mut judged.is_indirect, true)
            {
                judged = judged.at_most(Evidence::WeakName);
            }
            judged.verdict.secret &= how != Making::Unread || index == 0;
            inputs.push(judged);
        }
        let narrowest = Judgement::narrowest(inputs).unwrap_or_else(Judgement::unknown);
        match how {
            Making::Computed | Making::Measured => narrowest,
            Making::Filled => narrowest.at_most(Evidence::Name),
            Making::Unread => {
                let is_telling = narrowest.verdict.tier != Tier::Static || is_template;
                let passed = if is_telling {
                    narrowest.at_most(Evidence::Name)
                } else {
                    Judgement::unknown()
                };
                let call = Step { kind: StepKind::Returned, name: by.clone(), span };
                Self::by_names(
                    resolver,
                    Judgement { list: None, ..passed },
                    [&call].into_iter(),
                    "",
                )
            }
        }
    }
}

/// Other calls that take a time, such as a query for recent rows, do not return it.
fn formats_a_time(call: &str) -> bool {
    let words = tier::words::split(call);
    words.iter().any(|word| {
        ["format", "fmt", "iso", "str", "string", "localtime", "pretty", "humanize"]
            .contains(&word.as_str())
    })
}

fn looks_up(call: &str) -> bool {
    tier::words::split(call)
        .iter()
        .any(|word| ["search", "query", "retrieve", "lookup", "recall"].contains(&word.as_str()))
}

fn is_source(value: &Value) -> bool {
    matches!(
        value.kind(),
        Kind::Input(Input {
            origin: Origin::Clock(..) | Origin::Random(_) | Origin::Coarsened(..),
            ..
        })
    )
}

/// A field such as `created_at` was a clock once, and is data since.
fn is_stored_time(step: &Step) -> bool {
    let is_own = step.name.starts_with("self.") || step.name.starts_with("this.");
    let is_stamp = |word: &str| {
        ["created", "updated", "modified", "timestamp"].contains(&word) || word == "at" && !is_own
    };
    step.kind == StepKind::Read
        && tier::words::split(last_segment(&step.name)).iter().any(|word| is_stamp(word))
}

/// `user_data.plan` says less than `user_data` does.
fn guess_with_owner(world: &World, name: &str, label: &str, context: Context) -> Option<Verdict> {
    let own = world.guess(name, label, context);
    let of_owner = || world.guess(name.rsplit_once('.')?.0, "", context);
    match own {
        Some(own)
            if own.evidence < Evidence::Name && matches!(own.tier, Tier::User | Tier::Tenant) =>
        {
            let agrees =
                |owner: &Verdict| owner.tier == own.tier && owner.purpose != Some(Purpose::Place);
            Some(of_owner().filter(agrees).unwrap_or(own))
        }
        own => own,
    }
}
