//! Sinks among the arguments of calls and the keys of records.

use super::{SinkKind, SinkSearch};
use crate::base::Span;
use crate::base::names::same;
use crate::form::Name;
use crate::knowledge::{Effect, REQUESTS};
use crate::provider::request;
use crate::semantic::{Call, TermId, TermKind};

/// A shorter text after an option is its help, in a program that takes that option itself.
const OPTION_HELP_BYTES: usize = 300;

const SCHEMA_TYPES: &[&str] = &["object", "array", "string", "number", "integer", "boolean"];

type Entries<'a> = [(&'a Name, TermId)];

fn has(entries: &Entries, test: impl Fn(&str) -> bool) -> bool {
    entries.iter().any(|(key, _)| test(key))
}

fn is_among(keys: &[&str]) -> impl Fn(&str) -> bool {
    |key| keys.iter().any(|known| same(key, known))
}

impl SinkSearch<'_> {
    pub(super) fn may_have(&self, call: &Call, wanted: &[Effect]) -> bool {
        let language = self.program.language(self.function.file);
        self.program.library().may_have(language, &call.name, |effect| wanted.contains(&effect))
    }

    pub(super) fn call(&mut self, id: TermId, call: &Call) {
        // `headers.set("x-session-id", id)`.
        if let [.., name, value] = &call.arguments[..]
            && !self.summary.path(call.callee).split('.').any(|it| REQUESTS.responses.is(it))
        {
            self.header(
                self.summary.literal(name.value).unwrap_or_default(),
                value.value,
                value.span,
            );
        }
        if self.is_sent_as_is(call) {
            return self.add(SinkKind::Sent, id, "");
        }
        self.entries(id, &call.name, &call.keywords().collect::<Vec<_>>());
        self.messages_in_call(id, call);
        let known = self.sinks;
        if let TermKind::Field { path: Some(path), .. } = &self.summary.term(call.callee).kind
            && let Some(template) = path.rsplit('.').nth(1)
            && self.may_have(call, &[Effect::Format, Effect::Render])
            && self.names_system(template)
        {
            return self.add(SinkKind::System, id, template);
        }
        let first = call.positional().next().map_or(TermId::NOTHING, |first| first.value);
        let is_method = matches!(self.summary.term(call.callee).kind, TermKind::Field { .. });
        // `ChatCompletionRequestSystemMessageArgs::default().content(text)`.
        let builds_a_message = || {
            call.name == "content"
                && self.summary.path(call.callee).split('.').any(|it| known.system_roles.ends(it))
        };
        let is_setter = is_method
            && self.is_near_models
            && (known.system_methods.is(&call.name) || builds_a_message());
        if is_setter || self.sinks.takes_system_prompt(&call.name, self.is_near_models) {
            self.add(SinkKind::System, first, &call.name);
        } else if !self.is_near_models {
        } else if known.tools.is(&call.name) {
            self.add(SinkKind::Tools, first, &call.name);
        } else if known.tool_makers.is(&call.name)
            && !known.tool_results.ends(&self.summary.path(id))
        {
            let keywords = call.keywords().next().map(|_| id);
            for part in call.positional().take(2).map(|argument| argument.value).chain(keywords) {
                self.add(SinkKind::Tool, part, &call.name);
            }
        } else if known.agents.ends(&call.name) {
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

    /// The value after an option such as `--append-system-prompt`, in a list or among a call's arguments.
    pub(super) fn command_line(&mut self, kind: &TermKind) {
        let summary = self.summary;
        let value_of = |it: &TermId| match summary.term(*it).kind {
            TermKind::Item { value, .. } => Some(value),
            _ => None,
        };
        let words: Vec<_> = match kind {
            TermKind::Concat(pieces) => pieces.iter().filter_map(value_of).collect(),
            TermKind::Call(call) => call.positional().map(|it| it.value).collect(),
            _ => return,
        };
        for pair in words.windows(2) {
            let option = summary.literal(pair[0]).and_then(|it| it.strip_prefix("--"));
            if let Some(option) =
                option.filter(|it| self.sinks.is_system_prompt(it) && !it.contains(' '))
                && summary.literal(pair[1]).is_none_or(|it| it.len() > OPTION_HELP_BYTES)
            {
                self.add(SinkKind::System, pair[1], option);
            }
        }
    }

    fn header(&mut self, name: &str, value: TermId, span: Span) {
        if REQUESTS.is_routing_header(name) {
            self.add_at(SinkKind::Header, value, name, span);
        }
    }

    /// `client.messages.create(..)`, and not `db.agents.create(..)`.
    fn is_sent_as_is(&self, call: &Call) -> bool {
        let path = || self.summary.path(call.callee);
        self.sinks.provider_calls.is(&call.name)
            && self.program.known.caches().model_calls.ends(&path())
            || self.sinks.plain_framework_calls.ends(&path())
            || self.sinks.ai_sdk_calls.is(&call.name)
                && call.arguments.first().is_some_and(|it| self.summary.is_record(it.value))
    }

    /// The keywords of a call to `owner`, or the keys of a record of that type.
    pub(super) fn entries(&mut self, id: TermId, owner: &str, entries: &Entries) {
        // The headers of a request that has no conversation's id are only a fallback.
        let is_an_arm = |it: &TermKind| matches!(it, TermKind::Choice { then, otherwise, .. } if [then, otherwise].contains(&&id));
        let headers = entries.iter().filter(|it| REQUESTS.is_routing_header(it.0));
        for &(key, value) in
            headers.filter(|_| !self.summary.terms().any(|it| is_an_arm(&it.1.kind)))
        {
            let (record, own) = (self.summary.term(id).span, self.summary.term(value).span);
            self.header(key, value, if record.contains(own) { own } else { record });
        }
        if self.is_system_message(id) {
            let is_returned =
                std::ptr::eq(self.summary.unnamed(self.summary.result), self.summary.term(id));
            self.add(if is_returned { SinkKind::Messages } else { SinkKind::Message }, id, "");
        } else if entries.is_empty() {
        } else if self.is_agent(owner, entries) {
            self.add(
                if self.sinks.servers.ends(owner) { SinkKind::Server } else { SinkKind::Agent },
                id,
                "",
            );
        } else if self.is_request(entries) && !self.is_a_kept_key(id, entries) {
            self.add(SinkKind::Request, id, "");
        } else if self.is_near_models {
            self.parts_of_a_request(id, owner, entries);
            self.tool_or_schema(id, owner, entries);
        }
    }

    fn is_agent(&self, owner: &str, entries: &Entries) -> bool {
        let known = self.sinks;
        let is_option = |key: &str| {
            known.system_keys.is(key)
                || known.tools.is(key)
                || known.clock_options.contains_key(key)
        };
        self.is_near_models && known.agents.ends(owner) && has(entries, is_option)
    }

    fn is_request(&self, entries: &Entries) -> bool {
        let known = self.sinks;
        let has_turns =
            has(entries, is_among(request::MESSAGES)) && has(entries, is_among(request::MODEL));
        let has_system = || {
            has(entries, |key| known.system_keys.is(key))
                && has(entries, |key| known.companions.is(key))
        };
        let is_option =
            |key: &str| known.clock_options.contains_key(key) || is_among(request::CACHE_KEYS)(key);
        // A function is a sink by its own name.
        let is_function = |value| matches!(self.summary.term(value).kind, TermKind::Closure(_));
        entries
            .iter()
            .any(|&(key, value)| self.names_system(key) && !is_function(value) || is_option(key))
            || self.is_near_models && (has_turns || has_system())
    }

    /// `self.prompt_cache_key = uuid4()` starts a conversation, whose requests then share the key.
    fn is_a_kept_key(&self, id: TermId, entries: &Entries) -> bool {
        let is_passed_on = |call: &Call| {
            call.arguments.iter().any(|it| self.summary.depends(it.value, |it| it == id))
        };
        matches!(entries, [(key, _)] if is_among(request::CACHE_KEYS)(key))
            && self.holder_of(id).is_some_and(|it| self.is_own(&it))
            && !self.summary.calls().any(|it| is_passed_on(it.1))
    }

    fn parts_of_a_request(&mut self, id: TermId, owner: &str, entries: &Entries) {
        let known = self.sinks;
        // `request.system = text` has no companion.
        let is_stored_alone = entries.len() == 1 && owner.is_empty();
        for &(key, value) in entries {
            let has_companion = || has(entries, |other| other != key && known.companions.is(other));
            if key == "system" && is_stored_alone {
                self.add(SinkKind::System, value, key);
            } else if known.tools.is(key)
                && (has_companion()
                    || is_stored_alone && self.is_stored_in_another(id)
                    || self.sinks.declared_tools.is(key))
            {
                self.add(SinkKind::Tools, value, key);
            }
        }
    }

    fn tool_or_schema(&mut self, id: TermId, owner: &str, entries: &Entries) {
        let has_schema = has(entries, |key| self.sinks.schemas.is(key));
        // Other records have a `type` and `properties` too, as a node of a graph has.
        let is_a_type = |&(key, value): &(&Name, TermId)| {
            let term = self.summary.untouched(value);
            let is_spelled = || {
                let written = self.program.written(term.span).to_ascii_lowercase();
                SCHEMA_TYPES.iter().any(|it| written.contains(it))
            };
            let is_passed_on = self.summary.literal(value).is_none()
                && !matches!(term.kind, TermKind::Parameter(_))
                && (owner.is_empty() || owner.contains("Schema"));
            key == "type" && (is_passed_on || is_spelled())
        };
        if has(entries, is_among(&["description"]))
            && (has_schema || self.sinks.tool_types.ends(owner))
        {
            self.add(SinkKind::Tool, id, "");
        } else if entries.iter().any(is_a_type)
            && has(entries, is_among(&["properties", "enum"]))
            && !self.writes_a_document()
        {
            self.add(SinkKind::Schema, id, "");
        }
    }

    /// A schema that names its dialect is a document for editors, unless its file is about tools.
    fn writes_a_document(&self) -> bool {
        let text = self.program.files.text_or_empty(self.function.file);
        text.contains("$schema") && !text.contains("tool") && !text.contains("Tool")
    }

    /// An object keeps tools for many ends, and a bare `{tools}` may be any reply. What is stored
    /// in something else is put in a request.
    fn is_stored_in_another(&self, store: TermId) -> bool {
        self.holder_of(store).is_some_and(|it| !it.is_empty() && !self.is_own(&it))
    }

    /// The path of the object, if a record stands for the setting of one of its fields.
    fn holder_of(&self, store: TermId) -> Option<Name> {
        let (_, next) = self.summary.terms().nth(store.0 as usize + 1)?;
        let TermKind::Concat(pieces) = &next.kind else { return None };
        let [holder, _] = pieces[..] else { return None };
        (next.span == self.summary.term(store).span).then(|| self.summary.path(holder))
    }

    fn is_own(&self, path: &str) -> bool {
        path.split('.').next() == self.program.function(self.function).receiver.as_deref()
    }
}
