//! Names what the key of an application's cache holds, and so who shares its entries.
//!
//! ```python
//! key = sha256(f"{tenant.id}:{question.lower()}".encode()).hexdigest()
//! if hit := cache.get(key): ...
//! ```
//!
//! The lookup's operands are read back through the variables and helpers of their file, to
//! `tenant.id` and `question`. What analysis found the key to lack overrules this reading.

use indexmap::IndexSet;

use super::Audience;
use super::syntax::{lower, qualified, walk};
use crate::base::Span;
use crate::base::names::{last_segment, split};
use crate::files::Files;
use crate::form::{Argument, Entry, Expr, ExprKind, Function, Module, Operator};
use crate::knowledge::{CacheNames, KeyedOn};
use crate::model::Tier;
use crate::model::cache::{Cache, KeyPart};
use crate::tier::Classifier;

/// Variables and helpers are followed no deeper than this, and in no more steps.
const MAX_DEPTH: usize = 12;
const MAX_STEPS: usize = 2000;
/// The options that replace a memoiser's own key.
const KEY_WORDS: [&str; 3] = ["key", "normalizer", "convert"];

pub struct Keyed<'a> {
    pub cache: &'a Cache,
    /// As written: `tenant.id`.
    pub key: Vec<String>,
    pub audience: Audience,
}

/// The caches are all in one file.
pub(super) fn in_file<'a>(
    caches: &[&'a Cache],
    files: &Files,
    known: &CacheNames,
    classifier: &Classifier,
) -> Vec<Keyed<'a>> {
    let file = caches[0].lookup.file;
    let module = lower(files, file);
    let keyed = |&cache: &&'a Cache| {
        let read =
            |module| Reader { module, known, names: IndexSet::new(), steps: 0 }.key(cache.lookup);
        let found = module.as_ref().and_then(read);
        let is_read = found.is_some();
        let part = |name: &str| match classifier.declared(name, file).map(|it| it.tier) {
            Some(Tier::Tenant) => Some(KeyPart::Tenant),
            Some(Tier::User) => Some(KeyPart::User),
            _ => identified(name, known),
        };
        let lacks = |part: KeyPart| cache.unkeyed.iter().any(|it| it.part == part);
        let mut key = found.unwrap_or_default();
        key.retain(|name| {
            !cache.unkeyed.iter().any(|it| it.name == *name)
                && !part(name).is_some_and(|it| it.is_principal() && lacks(it))
        });
        let scope = |name: &String| match part(name)? {
            _ if lacks(KeyPart::Tenant) => None,
            KeyPart::Tenant => Some(Audience::Tenant),
            _ if lacks(KeyPart::User) => None,
            KeyPart::User => Some(Audience::User),
            KeyPart::Session => Some(Audience::Conversation),
            _ => None,
        };
        let may_hold_anything = !is_read || key.iter().any(|name| is_opaque(name, known));
        let audience = match key.iter().filter_map(scope).max() {
            Some(audience) => audience,
            None if may_hold_anything && !lacks(KeyPart::Tenant) && !lacks(KeyPart::User) => {
                Audience::Unknown
            }
            None => Audience::Everyone,
        };
        Keyed { cache, key, audience }
    };
    caches.iter().map(keyed).collect()
}

/// The part that a name settles, as `user.id` does the user and `user.plan` does not.
fn identified(name: &str, known: &CacheNames) -> Option<KeyPart> {
    let mut segments = name.trim_end_matches("()").rsplit('.');
    let last = segments.next()?;
    known.part(last).or_else(|| known.part(segments.next().filter(|_| known.identifiers.is(last))?))
}

/// A key that is made elsewhere, or an object that may be one caller's.
fn is_opaque(name: &str, known: &CacheNames) -> bool {
    name.ends_with("()") || known.digests.ends(name) || matches!(name, "self" | "this")
}

struct Reader<'a> {
    module: &'a Module,
    known: &'a CacheNames,
    names: IndexSet<String>,
    steps: usize,
}

/// A function that is being read, and the call that led into it.
#[derive(Clone, Copy)]
struct Frame<'a> {
    function: &'a Function,
    call: Option<(&'a [Argument], &'a Frame<'a>)>,
    depth: usize,
}

impl<'a> Frame<'a> {
    fn of(function: &'a Function) -> Self {
        Self { function, call: None, depth: 0 }
    }
}

impl<'a> Reader<'a> {
    fn key(mut self, lookup: Span) -> Option<Vec<String>> {
        let functions = &self.module.functions;
        let decorated = functions.iter().find_map(|function| {
            let mut decorators = function.decorators.iter();
            Some((
                function,
                decorators.find(|it| it.span.contains(lookup) || lookup.contains(it.span))?,
            ))
        });
        if let Some((function, decorator)) = decorated {
            self.memoised(function, decorator);
            return Some(Vec::from_iter(self.names));
        }
        let (function, expr) = functions.iter().rev().find_map(|function| {
            let mut found = None;
            // Go's `hit, ok := cache[key]` is a list around the lookup.
            let is_it = |it: &Expr| it.span == lookup && !matches!(it.kind, ExprKind::List(_));
            walk(&function.body, &mut |it| found = found.or(is_it(it).then_some(it)));
            Some((function, found?))
        })?;
        let frame = Frame::of(function);
        match &expr.kind {
            ExprKind::Call(callee, arguments) => {
                let first = arguments.first().and_then(|it| self.function_held(&it.value));
                match first {
                    Some(wrapped) => self.memoised(wrapped, expr),
                    None => {
                        self.container(callee, &frame);
                        self.arguments(arguments, &frame);
                    }
                }
            }
            ExprKind::Index(container, key) | ExprKind::Binary(Operator::In, key, container) => {
                self.container(container, &frame);
                self.read(key, &frame, "");
            }
            // A single slot, such as `self._prompt`, has no key.
            ExprKind::Name(_) | ExprKind::Field(..) => self.container(expr, &frame),
            _ => return None,
        }
        Some(Vec::from_iter(self.names))
    }

    fn function_held(&self, expr: &Expr) -> Option<&'a Function> {
        match &expr.kind {
            ExprKind::Closure(id) => self.module.functions.get(id.0 as usize),
            _ => self.function_named(&expr.path()?),
        }
    }

    fn function_named(&self, path: &str) -> Option<&'a Function> {
        let (owner, name) = path.rsplit_once('.').unwrap_or(("", path));
        let is_called = |it: &&Function| {
            it.name == name && it.receiver.as_deref().map_or(owner.is_empty(), |own| own == owner)
        };
        self.module.functions.iter().skip(1).find(is_called)
    }

    fn memoised(&mut self, function: &'a Function, wrapper: &'a Expr) {
        let (callee, options) = match &wrapper.kind {
            ExprKind::Call(callee, options) => (&**callee, &options[..]),
            _ => (wrapper, &[][..]),
        };
        let mut key_option = None;
        let is_key = |name: &str| split(name).iter().any(|word| KEY_WORDS.contains(&word.as_str()));
        for (position, Argument { keyword, value }) in options.iter().enumerate() {
            let is_resolver = position == 1 && matches!(value.kind, ExprKind::Closure(_));
            if is_resolver || keyword.as_deref().is_some_and(is_key) {
                key_option = Some(value);
            } else if let ExprKind::Record(_, entries) = &value.kind {
                let named = |it: &&Entry| it.key.iter().filter_map(Expr::as_text).any(is_key);
                key_option = key_option.or(entries.iter().find(named).map(|it| &it.value));
            }
        }
        let parameters = function.parameters.iter().map(|it| it.name.to_string());
        if let Some(option) = key_option {
            match (self.function_held(option), option.as_text()) {
                (Some(maker), _) => _ = self.results(&Frame::of(maker)),
                // Rust's `cached` takes the code of its key as a string.
                (_, Some(code)) => self.names.extend(parameters.filter(|it| code.contains(it))),
                _ => self.names.extend(option.path().map(|it| format!("{it}()"))),
            }
            return;
        }
        let memoiser =
            self.known.memoiser(&qualified(self.module, &callee.path().unwrap_or_default()));
        let is_keyed = |(index, name): &(usize, String)| match memoiser.map(|it| it.keyed_on) {
            Some(KeyedOn::FirstArgument) => *index == 0,
            Some(KeyedOn::PublicArguments) => !name.starts_with('_'),
            Some(KeyedOn::Url) => name != "request",
            Some(KeyedOn::Arguments) | None => true,
        };
        self.names.extend(function.receiver.as_ref().map(ToString::to_string));
        self.names.extend(parameters.enumerate().filter(is_keyed).map(|it| it.1));
    }

    /// `caches[tenant.id]` and `session.cache` are scoped by the way to them.
    fn container(&mut self, expr: &Expr, frame: &Frame) {
        if !self.spend(frame) {
            return;
        }
        let is_scope =
            |path: &str| identified(path, self.known).is_some_and(|it| it.tier().is_some());
        match &expr.kind {
            _ if expr.path().is_some_and(|it| is_scope(&it)) => self.read(expr, frame, ""),
            ExprKind::Field(of, _) => self.container(of, frame),
            ExprKind::Index(_, key) => self.read(key, frame, ""),
            ExprKind::Call(_, arguments) => {
                let scopes =
                    arguments.iter().filter(|it| it.value.path().is_some_and(|it| is_scope(&it)));
                Vec::from_iter(scopes).into_iter().for_each(|it| self.read(&it.value, frame, ""));
            }
            ExprKind::Name(name) => {
                for source in sources(frame.function, name, expr.span, false) {
                    self.container(source, &Frame { depth: frame.depth + 1, ..*frame });
                }
            }
            _ => {}
        }
    }

    fn spend(&mut self, frame: &Frame) -> bool {
        self.steps += 1;
        self.steps < MAX_STEPS && frame.depth < MAX_DEPTH
    }

    fn arguments(&mut self, arguments: &[Argument], frame: &Frame) {
        let is_option =
            |it: &Argument| it.keyword.as_ref().is_some_and(|it| self.known.ttl_options.is(it));
        let given = Vec::from_iter(arguments.iter().filter(|it| !is_option(it)));
        given.into_iter().for_each(|it| self.read(&it.value, frame, ""));
    }

    /// Says whether the function returns anything.
    fn results(&mut self, frame: &Frame) -> bool {
        let mut results = Vec::new();
        walk(&frame.function.body, &mut |expr| {
            if let ExprKind::Return(value) = &expr.kind {
                results.push(&**value);
            }
        });
        results.iter().for_each(|result| self.read(result, frame, ""));
        !results.is_empty()
    }

    /// `fields` are what is taken from the value: `.id`.
    fn read(&mut self, expr: &Expr, frame: &Frame, fields: &str) {
        if !self.spend(frame) {
            return;
        }
        match &expr.kind {
            ExprKind::Name(name) => self.variable(name, expr.span, frame, fields),
            ExprKind::Field(of, name) => self.read(of, frame, &format!(".{name}{fields}")),
            ExprKind::Call(callee, arguments) => self.call(callee, arguments, frame, fields),
            _ => expr.for_each_child(&mut |child| self.read(child, frame, "")),
        }
    }

    fn variable(&mut self, name: &str, span: Span, frame: &Frame, fields: &str) {
        let (function, path) = (frame.function, format!("{name}{fields}"));
        let position = function.parameters.iter().position(|it| it.name == name);
        if let Some((index, (arguments, caller))) = position.zip(frame.call) {
            let named = arguments.iter().find(|it| it.keyword.as_deref() == Some(name));
            let given = named.or(arguments.get(index).filter(|it| it.keyword.is_none()));
            return given.into_iter().for_each(|it| self.read(&it.value, caller, fields));
        }
        // `tenant_id = request.headers["x-org"]` is best known by its own name.
        let is_telling = identified(&path, self.known).is_some_and(|it| it.tier().is_some());
        let sources = sources(function, name, span, true);
        if sources.is_empty() || is_telling || !fields.is_empty() {
            let is_plumbing = matches!(name, "ctx" | "str") && fields.is_empty();
            self.names.extend((!is_plumbing).then_some(path));
        } else {
            let frame = Frame { depth: frame.depth + 1, ..*frame };
            sources.into_iter().for_each(|source| self.read(source, &frame, ""));
        }
    }

    fn call(&mut self, callee: &Expr, arguments: &[Argument], frame: &Frame, fields: &str) {
        let path = callee.path().unwrap_or_default();
        if let Some(function) = self.function_named(&path) {
            let inner = Frame { function, call: Some((arguments, frame)), depth: frame.depth + 1 };
            if self.results(&inner) {
                return;
            }
        }
        let first = path.split('.').next().unwrap_or_default();
        let is_variable = frame.function.parameters.iter().any(|it| it.name == first)
            || frame.function.receiver.as_deref() == Some(first) && path.matches('.').count() > 1
            || !sources(frame.function, first, callee.span, false).is_empty();
        match &callee.kind {
            ExprKind::Field(subject, _) if path.is_empty() || is_variable => {
                // `request.headers.get("tenant-id")` and `user.getId()` each read a field.
                let named = arguments.first().and_then(|it| it.value.as_text());
                let method = callee.last_name().map_or("", |name| name.as_str());
                let field = match named.filter(|_| self.known.map_lookups.is(method)) {
                    Some(key) => format!(".{key}"),
                    None if self.known.part(method).is_some() => format!(".{method}()"),
                    None => String::new(),
                };
                self.read(subject, frame, &field);
            }
            // `current_tenant()` gives something, and `sha256.New()` nothing yet.
            _ if arguments.is_empty() && !is_maker(last_segment(&path)) => {
                self.names.insert(if fields.is_empty() {
                    format!("{path}()")
                } else {
                    format!("{path}(){fields}")
                });
            }
            _ => {}
        }
        self.arguments(arguments, frame);
    }
}

fn is_maker(name: &str) -> bool {
    let words = split(name);
    words.iter().any(|word| {
        ["new", "default", "sha", "md", "blake", "list", "dict"].contains(&word.as_str())
    })
}

/// What is assigned to a variable before `used`, and with `fed` what its methods are given, as in
/// `digest.update(question)`.
fn sources<'f>(function: &'f Function, name: &str, used: Span, fed: bool) -> Vec<&'f Expr> {
    let is_it = |expr: &Expr| matches!(&expr.kind, ExprKind::Name(own) if own == name);
    let (mut assigned, mut given) = (Vec::new(), Vec::new());
    walk(&function.body, &mut |expr| match &expr.kind {
        _ if expr.span.end > used.start => {}
        ExprKind::Assign { target, value, .. } => {
            // Go's `key, err := makeKey(question)`.
            let is_first =
                matches!(&target.kind, ExprKind::List(it) if it.first().is_some_and(is_it));
            assigned.extend((is_it(target) || is_first).then_some(&**value));
        }
        ExprKind::Call(callee, arguments) if fed => {
            if matches!(&callee.kind, ExprKind::Field(subject, _) if is_it(subject)) {
                given.extend(arguments.iter().map(|it| &it.value));
            }
        }
        _ => {}
    });
    if !assigned.is_empty() {
        assigned.append(&mut given);
    }
    assigned
}
