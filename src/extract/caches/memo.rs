//! Functions that a decorator or a wrapper memoises.

use super::access::Access;
use super::container::Owner;
use super::key::{Held, Key};
use super::reads::{Root, Side};
use super::site::Site;
use crate::extract::inspector::{Given, Inspector};
use crate::flow::value::{FrameId, Place};
use crate::form::{Language, Name, ParameterKind};
use crate::knowledge::{KeyedOn, Memoiser};
use crate::model::cache::Lifetime;
use crate::semantic::FunctionRef;
use crate::semantic::TermKind;

/// The options that replace a memoiser's own key.
const KEY_OPTIONS: &[&str] = &["key", "key_builder", "make_cache_key", "cacheKey", "normalizer"];

impl Inspector<'_> {
    /// The function itself if it is decorated, and those that it wraps.
    pub fn memoised(&mut self, frame: FrameId) -> Vec<Site> {
        let summary = self.summary(frame);
        let name = &self.function(frame).name;
        let mut sites = Vec::new();
        for &decorator in &summary.decorators {
            sites.extend(self.memo_site(frame.at(decorator), frame, name.clone()));
        }
        for (_, term) in summary.terms() {
            if let TermKind::Named { name, value, .. } = &term.kind
                && let Some(first) =
                    self.call(frame.at(*value)).and_then(|it| it.positional().next())
                && self.known.memoiser(&self.qualified(frame.at(*value))).is_some()
                && let Some(wrapped) = self.function_held(frame.at(first.value))
            {
                sites.extend(self.memo_site(frame.at(*value), wrapped, name.clone()));
            }
        }
        sites
    }

    fn function_held(&mut self, place: Place) -> Option<FrameId> {
        let mut place = self.origin(place);
        if let TermKind::Free(name) = self.kind(place) {
            let global = self.global(place.frame, name)?;
            place = self.origin(global);
        }
        let TermKind::Closure(id) = *self.kind(place) else { return None };
        Some(self.open(FunctionRef { id, ..self.reference(place.frame) }))
    }

    fn memo_site(&mut self, wrapper: Place, frame: FrameId, name: Name) -> Option<Site> {
        let memoiser = self.known.memoiser(&self.qualified(wrapper))?;
        // The project's own decorator of the same name may put anything in its key.
        let callee = self.call(wrapper).map_or(wrapper, |call| wrapper.beside(call.callee));
        let own =
            self.function_held(callee).map(|own| self.program.written(self.function(own).span));
        let is_principal = |word: &str| self.known.part(word).is_some_and(|it| it.is_principal());
        if own.is_some_and(|text| crate::base::names::split(text).iter().any(|it| is_principal(it)))
        {
            return None;
        }
        let options = self.given(wrapper);
        let key_function = options.iter().enumerate().find(|(position, option)| {
            let is_resolver = *position == 1 && option.name.is_empty() && !memoiser.shared;
            KEY_OPTIONS.contains(&option.name.as_str())
                || is_resolver && matches!(self.kind(option.place), TermKind::Closure(_))
        });
        let mut key = match key_function {
            Some((_, option)) => self.key_of_function(option.place, frame),
            None => self.key_of_arguments(wrapper, frame, memoiser.keyed_on),
        };
        if memoiser.shared {
            let parts = self.reads(Side::Key, options.iter().skip(1).map(|it| it.place));
            self.add_to_key(&mut key, &parts);
        }
        let parent = self.function(frame).parent.filter(|id| id.0 > 0 && !memoiser.shared);
        let parent = parent.map(|id| self.open(FunctionRef { id, ..self.reference(frame) }));
        let is_per_instance = self.path(wrapper).ends_with("cachedmethod");
        let owner = if is_per_instance { Owner::Instance } else { Owner::Everyone };
        Some(Site {
            frame,
            name,
            span: self.span(wrapper),
            lookups: Vec::new(),
            stores: Vec::new(),
            key,
            owner: parent.map_or(owner, Owner::Run),
            lifetime: if own.is_some() {
                Lifetime::Unknown
            } else {
                self.memo_lifetime(wrapper, memoiser, &options)
            },
            is_semantic: false,
            is_durable: false,
            is_single_flight: memoiser.single_flight
                || options.iter().any(|it| it.name == "condition"),
        })
    }

    fn key_of_arguments(&self, wrapper: Place, frame: FrameId, keyed_on: KeyedOn) -> Key {
        let parameters = self.function(frame).parameters.iter().enumerate();
        // Rust's `cached` takes the code of its key as a string.
        let converted =
            self.program.written(self.span(wrapper)).split_once("convert").map(|(_, code)| code);
        let keyed = parameters.filter(|(index, parameter)| match keyed_on {
            KeyedOn::Arguments => {
                converted.is_none_or(|code| code.contains(parameter.name.as_str()))
            }
            KeyedOn::FirstArgument => *index == 0,
            KeyedOn::PublicArguments => !parameter.name.starts_with('_'),
            KeyedOn::Url => parameter.name != "request",
        });
        let whole = |(index, parameter): (usize, &crate::form::Parameter)| {
            Held::whole(Root::Parameter(frame, index), self.known.part(&parameter.name))
        };
        Key::of(keyed.map(whole).chain([Held::whole(Root::Receiver, None)]).collect())
    }

    /// A key function takes the same arguments as the memoised one.
    fn key_of_function(&mut self, function: Place, frame: FrameId) -> Key {
        if self.summary(function.frame).literal(function.term).is_some()
            && self.language(frame) == Language::Python
        {
            return Key::of(Vec::new());
        }
        let Some(maker) = self.function_held(function) else {
            return self.key_of_arguments(function, frame, KeyedOn::Arguments);
        };
        let mut reads = self.reads(Side::Key, [maker.at(self.summary(maker).result)]);
        let (theirs, ours) = (&self.function(maker).parameters, self.function(frame));
        for read in &mut reads.inputs {
            let Root::Parameter(owner, index) = read.root else { continue };
            if owner != maker {
                continue;
            }
            let parameter = &theirs[index];
            let is_all = parameter.kind != ParameterKind::Single
                || theirs.len() == 1
                    && ours.parameters.len() > 1
                    && self.language(frame) == Language::TypeScript
                    && parameter.name != ours.parameters[0].name;
            let by_name = ours.parameters.iter().position(|it| it.name == parameter.name);
            let position = if is_all {
                let Some(position) = read.way.path.first().and_then(|it| it.parse().ok()) else {
                    return self.key_of_arguments(function, frame, KeyedOn::Arguments);
                };
                read.way.path.remove(0);
                Some(position)
            } else {
                by_name.or(index.checked_sub(usize::from(ours.receiver.is_some())))
            };
            let position = position.filter(|&position| position < ours.parameters.len());
            read.root =
                position.map_or(Root::Receiver, |position| Root::Parameter(frame, position));
        }
        let mut key = Key::of(Vec::new());
        self.add_to_key(&mut key, &reads);
        key
    }

    fn memo_lifetime(
        &mut self,
        wrapper: Place,
        memoiser: &Memoiser,
        options: &[Given],
    ) -> Lifetime {
        let language = self.language(wrapper.frame);
        if let Some(ttl) = options.iter().find(|it| self.known.ttl_options.is(&it.name)) {
            return self.duration(ttl.place, if ttl.name == "maxAge" { 0.001 } else { 1.0 });
        }
        let is_store =
            |it: &&Given| it.name == "cache" || it.name.is_empty() && language == Language::Python;
        let text = self.program.written(self.span(wrapper));
        match (options.iter().find(is_store), memoiser.ttl) {
            (Some(_), Some(_)) => Lifetime::Unknown,
            // `cache.memoize()` of a known store keeps entries as that store does.
            (None, Some(ttl)) => {
                let store = Access { container: self.subject(wrapper), ..Access::at(wrapper) };
                match self.container(&store).lifetime {
                    Lifetime::Unknown => Lifetime::Fixed(ttl.0),
                    lifetime => lifetime,
                }
            }
            (Some(store), None) if !self.path(wrapper).ends_with("_cache") => {
                let access = Access { container: Some(store.place), ..Access::at(store.place) };
                self.container(&access).lifetime
            }
            _ if language == Language::Rust && (text.contains("time") || text.contains("ttl")) => {
                Lifetime::Unknown
            }
            _ => Lifetime::Forever,
        }
    }
}
