//! Which of the work's inputs a key leaves out, and how sure that is.

use super::container::Owner;
use super::key::Key;
use super::reads::{Extent, Read, Reads, Root, Side, Way};
use super::site::Site;
use crate::base::names::{last_segment, same};
use crate::base::{Label, Span};
use crate::extract::inspector::Inspector;
use crate::flow::value::{FrameId, Place};
use crate::form::{Name, ParameterKind, TypeDefinition};
use crate::knowledge::Effect;
use crate::model::cache::{Content, KeyPart, Unkeyed};
use crate::model::{Evidence, Tier};
use crate::semantic::{TermId, TermKind};

impl Inspector<'_> {
    /// The inputs of the work. Around a model's answer, only text about the caller counts.
    pub fn inputs<'r>(&self, reads: &'r Reads) -> Vec<&'r Read> {
        let counts = |read: &&Read| {
            reads.products.is_empty()
                || read.way.is_sent
                || read.way.is_a_filter && reads.products[0].0 == Content::Embedding
                || read.way.printed.is_some()
                    && self.part_of(read).is_some_and(KeyPart::is_principal)
        };
        reads.inputs.iter().filter(counts).collect()
    }

    pub fn unkeyed(&mut self, site: &Site, reads: &Reads, content: Content) -> Vec<Unkeyed> {
        let inputs = self.inputs(reads);
        let mut forwarded = self.declared_fields(&site.key, reads);
        forwarded.extend(self.forwarded(&site.key, reads));
        let mut found: Vec<_> = inputs
            .into_iter()
            .chain(&forwarded)
            .filter_map(|read| self.lacking(site, read, content))
            .collect();
        if !site.key.is_scoped()
            && !site.key.is_given
            && !found.iter().any(|it| it.part.is_principal())
        {
            let is_shared = matches!(site.owner, Owner::Caller | Owner::Everyone);
            let in_scope = self.principal_in_scope(site.frame).filter(|_| site.is_semantic);
            let held =
                || self.held_tenant(site.frame).filter(|_| is_shared && content == Content::Answer);
            found.extend(in_scope.or_else(held));
        }
        if content == Content::Answer {
            found.extend(self.forgotten_system_prompt(site));
            found.extend(self.forgotten_options(site, reads));
        }
        found.sort_by_key(|it| {
            (
                std::cmp::Reverse(it.evidence.min(Evidence::Name)),
                it.part,
                std::cmp::Reverse(it.evidence),
                it.name.contains('['),
            )
        });
        found.dedup_by_key(|it| it.part);
        found
    }

    /// A request or its options, sent whole, brings every field that its type declares.
    fn declared_fields(&self, key: &Key, reads: &Reads) -> Vec<Read> {
        use KeyPart::*;
        let mut fields = Vec::new();
        for read in &reads.inputs {
            let way = &read.way;
            let is_sent_whole = way.is_sent && !way.is_blurred && way.path.is_empty();
            // Other objects with a model in them, such as a config, are the same for every call.
            let may_vary = || {
                key.held.iter().any(|it| it.root == read.root)
                    || self.known.requests.ends(&self.names_of(read)[0])
            };
            if is_sent_whole && way.printed.is_none() && may_vary() {
                let is_for_model = |name: &&Name| {
                    let part = self.known.part(name);
                    matches!(part, Some(Model | SystemPrompt | Tools | History | Settings))
                };
                fields.extend(self.fields_of(read.place).filter(is_for_model).map(|name| Read {
                    way: Way { path: vec![name.clone()], is_implied: true, ..way.clone() },
                    ..read.clone()
                }));
            }
        }
        fields
    }

    /// A request body that is sent whole has more fields than the `messages` that a key picks from it.
    fn forwarded(&mut self, key: &Key, reads: &Reads) -> Vec<Read> {
        let Some(&(_, call)) = reads.products.first() else { return Vec::new() };
        let field = if self.path(call).ends_with("messages.create") { "system" } else { "tools" };
        let names_its_model = reads
            .inputs
            .iter()
            .any(|it| self.part_of(it) == Some(KeyPart::Model))
            || self.given(call).iter().any(|it| self.known.part(&it.name) == Some(KeyPart::Model));
        let fields = if names_its_model { &[field][..] } else { &["model", field] };
        let mut sent = reads.inputs.iter().filter(|it| {
            it.way.is_sent && !it.way.is_guessed && it.way.printed.is_none() && !key.holds(it)
        });
        let body = sent.find_map(|read| {
            let mut held = key.held.iter().filter(|it| it.root == read.root);
            held.find_map(|held| {
                let turns = held.path.iter().position(|it| same(it, "messages"))?;
                held.path[..=turns].starts_with(&read.way.path).then(|| (read, &held.path[..turns]))
            })
        });
        let Some((read, path)) = body else { return Vec::new() };
        let is_keyed =
            |field: &str| key.held.iter().flat_map(|it| &it.path).any(|it| same(it, field));
        let of_field = |field: &&str| {
            let path = [path, &[Name::from(*field)]].concat();
            Read { way: Way { path, ..read.way.clone() }, ..read.clone() }
        };
        fields.iter().filter(|it| !is_keyed(it)).map(of_field).collect()
    }

    fn lacking(&mut self, site: &Site, read: &Read, content: Content) -> Option<Unkeyed> {
        let (key, way) = (&site.key, &read.way);
        let named = self.part_of(read);
        let part = named.unwrap_or(if way.is_a_filter { KeyPart::Filter } else { KeyPart::Text });
        let names = self.names_of(read);
        let is_service = self.known.services.ends(&names[0])
            && named.is_none_or(|_| way.path.is_empty())
            || names == ["session"];
        let is_question = site.is_semantic && matches!(part, KeyPart::Text | KeyPart::History);
        let is_cut_short = key.held.iter().any(|it| {
            it.root == read.root && matches!(it.extent, Extent::Part(_)) && it.path == way.path
        });
        let is_text = way.printed.is_some() || way.is_content && !way.is_blurred || is_cut_short;
        let is_plumbing = part == KeyPart::Text && !is_text;
        if is_service
            || is_question
            || is_plumbing
            || key.settles(part)
            || key.held.iter().any(|it| it.covers(read, named))
            || matches!(part, KeyPart::Tools | KeyPart::Settings) && self.bypasses(site, read, part)
        {
            return None;
        }
        let varies = self.variation(site, read, part, content)?;
        let is_root_keyed = key.held.iter().any(|held| held.root == read.root);
        let is_field = !way.path.is_empty();
        let is_distant =
            way.used.is_some_and(|used| !self.function(site.frame).span.contains(used));
        let is_renamed =
            named.is_some() && names.iter().all(|name| self.known.part(name).is_none());
        let is_a_result = names.iter().any(|it| it.ends_with(')'));
        let is_sure = match part {
            _ if key.is_given => false,
            // What a client reads from its own settings is seldom different for each caller.
            _ if is_distant && self.known.services.ends(&names[0]) => false,
            // In code that is only partly read, a `role` is mostly that of a message.
            KeyPart::Permissions if way.is_guessed && is_field && !self.names_a_caller(&names) => {
                false
            }
            _ if part.is_principal() => true,
            // Deep in the work, a language is as often that of a file, or of a message about an error.
            KeyPart::Locale
                if is_distant
                    && (is_renamed || is_field || matches!(read.root, Root::Ambient(_))) =>
            {
                false
            }
            KeyPart::Filter => !is_distant && !key.has_id && !is_root_keyed,
            KeyPart::Model | KeyPart::History if content == Content::Context => false,
            // `config.active_model()` is the same for every caller.
            KeyPart::Model if is_a_result => false,
            // It is stored beside the entry, to be compared on the next lookup.
            KeyPart::Version if !way.is_sent => false,
            // A name met deep in code that is only partly read says little about the input.
            _ if way.is_guessed && is_distant && is_field && !is_root_keyed => false,
            _ if way.is_guessed
                && is_renamed
                && (is_distant || is_field || part == KeyPart::History) =>
            {
                false
            }
            KeyPart::History if is_distant && is_field && is_root_keyed => false,

            KeyPart::Text => {
                let is_unclear = way.is_blurred || is_a_result || way.is_guessed && is_distant;
                !is_unclear && !key.has_id && content != Content::Context && !key.held.is_empty()
            }
            KeyPart::History | KeyPart::SystemPrompt => !key.has_id,
            KeyPart::Session => way.printed.is_some() && !way.is_guessed,
            _ => true,
        };
        let evidence = match is_sure {
            false => Evidence::WeakName,
            true if way.is_guessed => Evidence::Name,
            true => Evidence::Flow,
        };
        let (name, used) = (self.shown_name(read), way.used.unwrap_or(self.span(read.place)));
        let mut trail = vec![Label::new(used, format!("the work reads `{name}`"))];
        trail.extend(way.printed.map(|span| Label::new(span, "it is put into the text here")));
        Some(Unkeyed { name, part, evidence: evidence.min(varies), is_read: true, trail })
    }

    /// After `if tools or temperature > 0: return ask(..)`, neither differs among cached requests.
    fn bypasses(&mut self, site: &Site, read: &Read, part: KeyPart) -> bool {
        let control = self.control(site.frame);
        let guards = control.branches.iter().filter(|it| it.guards(site.span));
        let tests: Vec<_> = guards.filter_map(|it| self.condition(site.frame, it)).collect();
        self.reads(Side::Key, tests).inputs.iter().any(|tested| {
            let is_same = tested.root == read.root && tested.way.path.starts_with(&read.way.path);
            self.part_of(tested) == Some(part) && (is_same || part == KeyPart::Tools)
        })
    }

    fn names_a_caller(&self, names: &[Name]) -> bool {
        names.iter().any(|it| self.known.part(it) == Some(KeyPart::User))
    }

    /// How sure it is that an input differs between the requests that share the cache.
    fn variation(
        &mut self,
        site: &Site,
        read: &Read,
        part: KeyPart,
        content: Content,
    ) -> Option<Evidence> {
        match (&read.root, site.owner) {
            (Root::Changing(..), _) => None,
            // A program's settings may have a section for its one user. LangGraph's are a request's.
            (Root::Ambient(name), _)
                if self.known.settings.within(name)
                    && read.way.path.first().is_none_or(|it| it != "configurable") =>
            {
                (part != KeyPart::Text).then_some(Evidence::WeakName)
            }
            (Root::Ambient(_), _) => (part != KeyPart::Text).then_some(Evidence::Flow),
            (Root::Parameter(frame, _), _) if *frame == site.frame => Some(Evidence::Flow),
            (Root::Parameter(..), Owner::Everyone) => Some(Evidence::Name),
            (Root::Parameter(..), _) | (Root::Receiver, Owner::Run(_)) => None,
            (Root::Receiver, owner) => {
                let field = read.way.path.first()?;
                let way_names_a_part = self.known.part(field).is_some() || read.way.is_an_option;
                let is_per_request = field == "request" && part.is_principal();
                let is_set = way_names_a_part
                    && (read.way.is_an_option || self.field(site.frame, field).0 == Owner::Caller);
                let is_shared =
                    owner == Owner::Everyone || owner == Owner::Caller && part.is_principal();
                // Entries that outlast the object meet the next model that it is given.
                let is_outlasted = part == KeyPart::Model
                    && (site.is_durable
                        || read.way.path.len() == 1 && self.is_handed_its_cache(site))
                    && !site.key.has_id
                    && (read.way.is_an_option
                        || self.is_handed(site.frame, field)
                        || site.is_durable
                            && content == Content::Embedding
                            && self.is_a_setting(site.frame, field));
                ((is_shared && (is_per_request || is_set) || is_outlasted)
                    && !self.is_set_up_for(site, part)
                    || way_names_a_part && self.has_a_setter(site, field))
                .then_some(Evidence::Name)
            }
        }
    }

    /// `self.model = settings.MODEL` can change with no change to the code.
    fn is_a_setting(&mut self, method: FrameId, field: &Name) -> bool {
        self.assigned_to_field(method, field).is_some_and(|value| {
            self.depends(value, |it| {
                self.known.settings.within(&self.path(it))
                    || self.call(it).is_some_and(|call| {
                        self.may_have(it, call, |it| it == Effect::Fixed) && call.name != "get"
                    })
            })
        })
    }

    /// The fields of the receiver through which the cache is reached.
    fn cache_fields(&self, site: &Site) -> Vec<Name> {
        let steps = site.lookups.iter().flat_map(|it| self.chain(it.place));
        let holders = steps.filter_map(|it| self.subject(it)).map(|it| self.path(it));
        holders.map(|it| last_segment(&it).into()).chain([site.name.clone()]).collect()
    }

    fn is_handed_its_cache(&mut self, site: &Site) -> bool {
        site.owner == Owner::Caller
            && self.cache_fields(site).iter().any(|it| self.is_handed(site.frame, it))
    }

    /// Whether the cache, or a field in the key, is made for one value of a part, as with
    /// `self.prefix = f"vectors:{model}"`. A namespace is there to be made so.
    fn is_set_up_for(&mut self, site: &Site, part: KeyPart) -> bool {
        let held = site.key.held.iter().filter(|it| it.root == Root::Receiver);
        let mut fields = self.cache_fields(site);
        fields.extend(held.flat_map(|it| it.path.iter().cloned()));
        fields.iter().any(|field| {
            let names_it = |this: &Self, it| this.known.part(last_segment(&this.path(it)));
            part == KeyPart::Model && self.known.namespaces.ends(field)
                || self
                    .assigned_to_field(site.frame, field)
                    .is_some_and(|value| self.depends(value, |it| names_it(self, it) == Some(part)))
        })
    }

    /// Whether a method gives a field a new value and leaves the cache as it is.
    fn has_a_setter(&self, site: &Site, field: &str) -> bool {
        let program = self.program;
        let Some(class) = program.owner(self.reference(site.frame)) else { return false };
        program.setters_of(class, field).any(|writer| {
            let summary = program.summary(writer);
            let is_given = |it| matches!(summary.unnamed(it).kind, TermKind::Parameter(_));
            let sets_it = summary
                .receiver_after
                .is_some_and(|after| summary.entry(after, field).is_some_and(is_given));
            // A builder's `with_model` returns the object before its first use.
            let is_a_builder = summary.result != TermId::NOTHING;
            sets_it
                && !is_a_builder
                && !program.is_constructor(writer)
                && summary.calls().all(|it| !self.known.removals.within(&it.1.name))
                && !self.known.names.within(program.written(program.function(writer).span))
        })
    }

    /// `**options` that go on to the model whole, while the key holds a few of them or none.
    fn forgotten_options(&self, site: &Site, reads: &Reads) -> Option<Unkeyed> {
        let parameters = &self.function(site.frame).parameters;
        let index = parameters.iter().position(|it| {
            it.kind == ParameterKind::Keywords
                || it.kind == ParameterKind::Rest && self.known.requests.ends(&it.name)
        })?;
        let root = Root::Parameter(site.frame, index);
        let read = reads
            .inputs
            .iter()
            .find(|it| it.root == root && it.way.is_sent && it.way.path.is_empty())?;
        let name = parameters[index].name.to_string();
        let trail = vec![Label::new(read.way.used?, format!("the work reads `{name}`"))];
        let is_lacking =
            !site.key.is_given && !site.key.holds_whole(&root) && !site.key.has(KeyPart::Settings);
        is_lacking.then_some(Unkeyed {
            name,
            part: KeyPart::Settings,
            evidence: Evidence::Name,
            is_read: true,
            trail,
        })
    }

    /// A key that picks the model from an object's settings, but not the system prompt that
    /// is declared beside them. Subclasses send it, out of sight.
    fn forgotten_system_prompt(&mut self, site: &Site) -> Option<Unkeyed> {
        let key = &site.key;
        // A list of messages may bring its own system prompt.
        let mut parameters = self.function(site.frame).parameters.iter();
        let has_messages = parameters.any(|it| self.known.part(&it.name) == Some(KeyPart::History));
        if key.is_given || key.has(KeyPart::SystemPrompt) || has_messages {
            return None;
        }
        let model = key.held.iter().find(|it| {
            it.root == Root::Receiver
                && it.path.len() == 2
                && self.known.part(&it.path[1]) == Some(KeyPart::Model)
        })?;
        let holder = &model.path[0];
        let picked: Vec<_> = key
            .held
            .iter()
            .filter(|it| it.root == Root::Receiver && it.path.first() == Some(holder))
            .map(|it| it.path.get(1))
            .collect::<Option<_>>()?;
        let receiver = site.frame.at(self
            .summary(site.frame)
            .terms()
            .find(|it| matches!(it.1.kind, TermKind::Receiver))?
            .0);
        let (receiver, span) = (self.evaluator.at(receiver), site.span);
        let settings =
            self.evaluator.field(&receiver, holder, site.frame.at(TermId::NOTHING), span);
        let (program, own) = (self.program, self.program.module(span.file)?);
        let has_fields = |class: &&TypeDefinition| {
            picked.iter().all(|&name| class.fields.iter().any(|it| it.name == name))
        };
        let declared = self.evaluator.class_of(&settings).map(|class| program.definition(class));
        let fields = &declared.or_else(|| own.types.iter().find(has_fields))?.fields;
        let field = fields.iter().find(|it| program.known.sinks().is_prompt_proper(&it.name))?;
        let name = format!("{holder}.{}", field.name);
        Some(in_scope(&name, KeyPart::SystemPrompt, field.span))
    }

    /// The tenant or user that a term names.
    pub fn principal_named(&self, place: Place) -> Option<KeyPart> {
        let name = match self.kind(place) {
            TermKind::Parameter(_) | TermKind::Named { .. } => self.path(place),
            TermKind::Field { name, .. } => name.clone(),
            TermKind::Call(call) if self.is_ambient(call) => call.name.clone(),
            _ => return None,
        };
        self.known.part(&name).filter(|part| part.is_principal())
    }

    pub fn principal_in_scope(&self, frame: FrameId) -> Option<Unkeyed> {
        let places = self.summary(frame).terms().map(|(term, _)| frame.at(term));
        let named = places.filter_map(|place| Some((self.principal_named(place)?, place)));
        let (part, place) =
            named.filter(|it| it.0 != KeyPart::Permissions).min_by_key(|it| it.0)?;
        Some(in_scope(&self.path(place), part, self.span(place)))
    }

    /// The tenant of an object that is handed its cache, and so may share it with other tenants'.
    fn held_tenant(&self, method: FrameId) -> Option<Unkeyed> {
        let (program, class) = (self.program, self.program.owner(self.reference(method))?);
        let parameters =
            program.constructor(class).into_iter().flat_map(|it| &program.function(it).parameters);
        let fields = program.definition(class).fields.iter().map(|it| (&it.name, it.span));
        let held: Vec<_> = parameters.map(|it| (&it.name, it.span)).chain(fields).collect();
        // Beside an API key, an account or an organisation is the one at the provider.
        let is_a_client = held.iter().any(|(name, _)| self.known.credentials.ends(name));
        let is_tenant =
            |(name, span): &(&Name, Span)| match self.world.classifier.declared(name, span.file) {
                Some(declared) => declared.tier == Tier::Tenant,
                None => {
                    self.known.part(name) == Some(KeyPart::Tenant)
                        && !(is_a_client && self.known.accounts.within(name))
                }
            };
        held.into_iter().find(is_tenant).map(|(name, span)| in_scope(name, KeyPart::Tenant, span))
    }
}

pub fn in_scope(name: &str, part: KeyPart, span: Span) -> Unkeyed {
    let trail = vec![Label::new(span, format!("the {} is known here", part.name()))];
    Unkeyed { name: name.to_owned(), part, evidence: Evidence::Name, is_read: false, trail }
}
