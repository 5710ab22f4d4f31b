//! Gives a value its tier: from a declaration, else from data flow, else from the names on its way.

use rustc_hash::FxHashMap;

use super::World;
use super::library::last_segment;
use super::resolve::Resolver;
use super::trail::{Step, StepKind, Trail};
use super::value::{Input, Kind, Lazy, Making, Order, Origin, Value};
use crate::form::{Language, Name};
use crate::prompt::{Evidence, Label, Precision, Span, Tier};
use crate::tier::words::Word;
use crate::tier::{self, Context, Purpose, Verdict};

#[derive(Clone)]
pub struct Judgement {
    pub verdict: Verdict,
    /// The call that it is born in.
    pub birth: Option<Label>,
    /// Where the name that gave its tier is written.
    pub named_at: Option<Span>,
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
            named_at: None,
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

    fn used_for(mut self, purpose: Purpose) -> Self {
        self.verdict.purpose = Some(purpose);
        self
    }

    fn at_most(mut self, evidence: Evidence) -> Self {
        self.verdict.evidence = self.verdict.evidence.min(evidence);
        self
    }

    /// What holds of a field or item of this value. What is found at a place or by a time is neither.
    fn of_part(self) -> Self {
        let is_key = self.verdict.clock.is_some()
            || self.is_random
            || matches!(self.verdict.purpose, Some(Purpose::Place | Purpose::Bookkeeping));
        if is_key { Self { list: self.list, ..Self::unknown() } } else { self }
    }

    /// What holds of the result of a call that is given this value and cannot be read.
    fn as_argument_of(mut self, call: &str) -> Self {
        let is_shown = self.verdict.clock.is_some() && formats_a_time(call)
            || self.is_random && self.verdict.clock.is_none();
        self.verdict.secret = false;
        let was_indirect = std::mem::replace(&mut self.is_indirect, true);
        let passed = if is_shown { self } else { self.of_part() };
        if was_indirect { passed.at_most(Evidence::WeakName) } else { passed }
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
        let mut named_at = None;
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
                (best, named_at) = (Some(guess), Some(step.span));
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
                let named_at =
                    known.named_at.filter(|_| known.verdict.tier == verdict.tier).or(named_at);
                Judgement { verdict, named_at, is_random: false, ..known }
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
                    .used_for(Purpose::Bookkeeping)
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
        let inputs: Vec<_> = from.iter().map(|input| resolver.force(input)).collect();
        if how == Making::Unread && !is_template {
            return self.unread(resolver, by, &inputs, span);
        }
        let mut judged: Vec<_> =
            inputs.iter().map(|input| self.judge(resolver, input, "")).collect();
        if how == Making::Measured && !is_template {
            judged.retain(|input| input.verdict.clock.is_none());
        }
        let narrowest = Judgement::narrowest(judged).unwrap_or_else(Judgement::unknown);
        match how {
            Making::Computed | Making::Measured => narrowest,
            Making::Filled => narrowest.at_most(Evidence::Name),
            Making::Unread => Self::by_call_name(resolver, narrowest, by, span),
        }
    }

    /// A call that cannot be read passes on the facts of its receiver and arguments, as weak evidence.
    fn unread(
        &mut self,
        resolver: &mut Resolver,
        call: &Name,
        inputs: &[Value],
        span: Span,
    ) -> Judgement {
        let Some((receiver, arguments)) = inputs.split_first() else {
            return Self::by_call_name(resolver, Judgement::unknown(), call, span);
        };
        let mut passed = vec![Judgement::unknown(), self.judge(resolver, receiver, "")];
        // Long text that a call takes, as a model takes a prompt, need not show in its result.
        for argument in
            arguments.iter().filter(|argument| !argument.holds().text || argument.size() <= 3)
        {
            let judged = self.judge(resolver, argument, "");
            // Beside a search, even `message` or `text` is telling.
            let is_asked = |name: &Name| {
                let guess = resolver.world.guess(name, "", Context::Template);
                guess.is_some_and(|it| it.tier == Tier::Request && it.clock.is_none())
            };
            if looks_up(call, receiver)
                && (judged.verdict.purpose == Some(Purpose::Question)
                    || argument.name().is_some_and(is_asked))
            {
                let found = Judgement::new(
                    Tier::Request,
                    Evidence::Name,
                    format!("`{call}()` looks it up for each request"),
                );
                return Judgement {
                    birth: Some(Label::new(span, "it is looked up here")),
                    ..found.used_for(Purpose::Retrieved)
                };
            }
            passed.push(judged.as_argument_of(call));
        }
        let narrowest = Judgement::narrowest(passed).unwrap_or_else(Judgement::unknown);
        Self::by_call_name(resolver, narrowest, call, span)
    }

    fn by_call_name(resolver: &Resolver, passed: Judgement, call: &Name, span: Span) -> Judgement {
        let step = Step { kind: StepKind::Returned, name: call.clone(), span };
        let passed = Judgement { list: None, ..passed.at_most(Evidence::Name) };
        Self::by_names(resolver, passed, [&step].into_iter(), "")
    }
}

/// Other calls that take a time, such as a query for recent rows, do not return it.
fn formats_a_time(call: &str) -> bool {
    has_word(call, &["format", "fmt", "iso", "str", "string", "localtime", "pretty", "humanize"])
}

/// A regular expression searches too.
fn looks_up(call: &str, receiver: &Value) -> bool {
    let is_pattern = receiver
        .name()
        .is_some_and(|name| has_word(name, &["re", "regex", "pattern"]))
        || matches!(receiver.kind(), Kind::Module { path, .. } if path == "re" || path == "regex");
    has_word(call, &["search", "query", "retrieve", "lookup", "recall"]) && !is_pattern
}

fn has_word(name: &str, words: &[&str]) -> bool {
    tier::words::split(name).iter().any(|word| words.contains(&word.as_str()))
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
    // `recall_header` is the fixed text above what is recalled.
    let is_framing = |last: &Word| {
        ["prefix", "header", "preamble", "template", "marker"].contains(&last.as_str())
    };
    let own = world.guess(name, label, context).filter(|own| {
        context == Context::Template
            || own.purpose != Some(Purpose::Retrieved)
            || !tier::words::split(name).last().is_some_and(is_framing)
    });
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
