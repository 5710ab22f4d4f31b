//! Sinks among the arguments of calls and the keys of records.

use super::{Search, SinkKind};
use crate::eval::library::Effect;
use crate::eval::summary::{Call, TermId, TermKind};
use crate::form::Name;
use crate::provider::request;

type Entries<'a> = [(&'a Name, TermId)];

fn has(entries: &Entries, test: impl Fn(&str) -> bool) -> bool {
    entries.iter().any(|(key, _)| test(key))
}

fn is_among(keys: &[&str]) -> impl Fn(&str) -> bool {
    |key| keys.iter().any(|known| key.eq_ignore_ascii_case(known))
}

impl Search<'_> {
    pub(super) fn may_have(&self, call: &Call, wanted: &[Effect]) -> bool {
        let language = self.program.language(self.function.file);
        self.program.library().may_have(language, &call.name, |effect| wanted.contains(&effect))
    }

    pub(super) fn call(&mut self, id: TermId, call: &Call) {
        self.entries(id, &call.name, &call.keywords().collect::<Vec<_>>());
        self.messages_in_call(id, call);
        let vocabulary = &self.sinks.vocabulary;
        if let TermKind::Field { path: Some(path), .. } = &self.summary.term(call.callee).kind
            && let Some(template) = path.rsplit('.').nth(1)
            && self.may_have(call, &[Effect::Format, Effect::Render])
            && self.names_system(template)
        {
            return self.add(SinkKind::System, id, template);
        }
        let first = call.positional().next().map_or(TermId::NOTHING, |first| first.value);
        let is_method = matches!(self.summary.term(call.callee).kind, TermKind::Field { .. });
        let is_setter =
            is_method && self.is_near_models && vocabulary.system_methods.has(&call.name);
        if is_setter || self.sinks.takes_system_prompt(&call.name, self.is_near_models) {
            self.add(SinkKind::System, first, &call.name);
        } else if !self.is_near_models {
        } else if vocabulary.tools.has(&call.name) {
            self.add(SinkKind::Tools, first, &call.name);
        } else if vocabulary.tool_makers.has(&call.name) {
            let keywords = call.keywords().next().map(|_| id);
            for part in call.positional().take(2).map(|argument| argument.value).chain(keywords) {
                self.add(SinkKind::Tool, part, &call.name);
            }
        } else if vocabulary.agents.ends(&call.name) {
            for options in call.positional().map(|argument| argument.value) {
                if let TermKind::Record { entries, .. } = &self.summary.term(options).kind {
                    let entries: Vec<_> =
                        entries.iter().map(|(key, value)| (key, *value)).collect();
                    self.found.retain(|sink| sink.term != options);
                    self.entries(options, &call.name, &entries);
                }
            }
        }
    }

    /// The keywords of a call to `owner`, or the keys of a record of that type.
    pub(super) fn entries(&mut self, id: TermId, owner: &str, entries: &Entries) {
        if self.is_system_message(id) {
            let is_returned =
                std::ptr::eq(self.summary.unnamed(self.summary.result), self.summary.term(id));
            self.add(if is_returned { SinkKind::Messages } else { SinkKind::Message }, id, "");
        } else if entries.is_empty() {
        } else if self.is_agent(owner, entries) {
            self.add(SinkKind::Agent, id, "");
        } else if self.is_request(entries) {
            self.add(SinkKind::Request, id, "");
        } else if self.is_near_models {
            self.parts_of_a_request(id, owner, entries);
            self.tool_or_schema(id, owner, entries);
        }
    }

    fn is_agent(&self, owner: &str, entries: &Entries) -> bool {
        let vocabulary = &self.sinks.vocabulary;
        let is_option = |key: &str| {
            vocabulary.system_keys.has(key)
                || vocabulary.tools.has(key)
                || vocabulary.clock_options.contains_key(key)
        };
        self.is_near_models && vocabulary.agents.ends(owner) && has(entries, is_option)
    }

    fn is_request(&self, entries: &Entries) -> bool {
        let vocabulary = &self.sinks.vocabulary;
        let has_turns =
            has(entries, is_among(request::MESSAGES)) && has(entries, is_among(request::MODEL));
        let has_system = || {
            has(entries, |key| vocabulary.system_keys.has(key))
                && has(entries, |key| vocabulary.companions.has(key))
        };
        let is_option = |key: &str| {
            vocabulary.clock_options.contains_key(key)
                || key == "promptCacheKey"
                || request::CACHE_KEYS.contains(&key)
        };
        has(entries, |key| self.names_system(key) || is_option(key))
            || self.is_near_models && (has_turns || has_system())
    }

    fn parts_of_a_request(&mut self, id: TermId, owner: &str, entries: &Entries) {
        let vocabulary = &self.sinks.vocabulary;
        // `request.system = text` has no companion.
        let is_stored_alone = entries.len() == 1 && owner.is_empty();
        for &(key, value) in entries {
            let has_companion =
                || has(entries, |other| other != key && vocabulary.companions.has(other));
            if key == "system" && is_stored_alone {
                self.add(SinkKind::System, value, key);
            } else if vocabulary.tools.has(key)
                && (has_companion()
                    || is_stored_alone && self.is_stored_in_another(id)
                    || self.sinks.declared.iter().any(|it| it == key))
            {
                self.add(SinkKind::Tools, value, key);
            }
        }
    }

    fn tool_or_schema(&mut self, id: TermId, owner: &str, entries: &Entries) {
        let has_schema = has(entries, is_among(&["parameters", "input_schema", "inputSchema"]));
        if has(entries, is_among(&["description"]))
            && (has_schema || self.sinks.vocabulary.tool_types.ends(owner))
        {
            self.add(SinkKind::Tool, id, "");
        } else if has(entries, |key| key == "type")
            && has(entries, is_among(&["properties", "enum"]))
        {
            self.add(SinkKind::Schema, id, "");
        }
    }

    /// An object keeps tools for many ends, and a bare `{tools}` may be any reply. What is stored
    /// in something else is put in a request.
    fn is_stored_in_another(&self, store: TermId) -> bool {
        let written =
            self.program.text(self.function.file).get(self.summary.term(store).span.range());
        let holder = written.and_then(|place| place.split(['.', '[']).next()).unwrap_or_default();
        !holder.contains('{')
            && Some(holder) != self.program.function(self.function).receiver.as_deref()
    }
}
