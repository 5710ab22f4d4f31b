//! Tells what a call is for: a model, a retrieval, a clock, or data that can change.

use super::Inspector;
use crate::base::Span;
use crate::base::names::{Words, last_segment};
use crate::flow::value::{Place, Value};
use crate::flow::{Evaluator, Target};
use crate::form::Name;
use crate::knowledge::{Effect, REQUESTS, any_within};
use crate::model::cache::{Changing, Content, KeyPart};
use crate::semantic::{Call, Operand, Passing, TermKind};

/// An argument, or an entry of an object literal that stands for several.
pub struct Given {
    /// Its keyword or key; empty if it has none.
    pub name: Name,
    pub place: Place,
    pub span: Span,
}

impl Inspector<'_> {
    pub fn given(&mut self, call: Place) -> Vec<Given> {
        let mut given = Vec::new();
        for argument in self.call(call).into_iter().flat_map(|call| &call.arguments) {
            let place = call.beside(argument.value);
            let origin = self.origin(place);
            let is_literal = origin == place || argument.passing == Passing::Spread;
            match (&argument.passing, self.kind(origin)) {
                (Passing::Keyword(name), _) => {
                    given.push(Given { name: name.clone(), place, span: argument.span })
                }
                (_, TermKind::Record { entries, .. }) if is_literal => {
                    given.extend(entries.iter().map(|(name, value)| Given {
                        name: name.clone(),
                        place: origin.beside(*value),
                        span: argument.span,
                    }))
                }
                _ => given.push(Given { name: Name::default(), place, span: argument.span }),
            }
        }
        given
    }

    /// What a library's call has a model make.
    pub fn library_product(&mut self, place: Place) -> Option<Content> {
        let (known, endpoint) = (self.known, self.endpoint(place));
        // `with_retries(client.chat.completions.create, model=…)` makes the call that it is given.
        let first =
            self.call(place).and_then(|it| it.positional().next()).map(|it| place.beside(it.value));
        let passed = first.filter(|&it| {
            matches!(self.kind(it), TermKind::Field { .. })
                && known.model_calls.ends(&self.path(it))
        });
        let path = endpoint.clone().unwrap_or_else(|| self.qualified(passed.unwrap_or(place)));
        // Chat and mail services have a `messages.create` too.
        let is_for_model = |this: &mut Self| {
            endpoint.is_some()
                || !path.ends_with("messages.create")
                || this.given(place).iter().any(|it| it.name.is_empty() || it.name == "model")
        };
        if known.model_calls.ends(&path) {
            is_for_model(self).then_some(Content::Answer)
        } else if known.resource_calls.ends(&path) {
            Some(Content::Resource)
        } else {
            known.embedding_calls.ends(&path).then_some(Content::Embedding)
        }
    }

    /// The SDK's name for a call that picks its endpoint by a URL, or by `getattr` and a constant.
    fn endpoint(&mut self, place: Place) -> Option<Name> {
        let call = self.call(place)?;
        if let Some(endpoint) = http_endpoint(&mut self.evaluator, place, call) {
            return Some(endpoint.into());
        }
        let subject = self.subject(place)?;
        // `post(url).json(body).send()`.
        if call.name == "send" && call.arguments.is_empty() {
            let chain =
                Vec::from_iter(std::iter::successors(Some(subject), |&it| self.subject(it)));
            return chain.into_iter().find_map(|it| self.endpoint(it));
        }
        let picker = self.call(subject).filter(|it| it.name == "getattr")?;
        let attribute = self.evaluator.at(place.beside(picker.arguments.get(1)?.value));
        Some(format!("{}.{}", attribute.constant()?, call.name).into())
    }

    /// Whether its names say that it calls a model, as `llm.invoke` and `ask_model` do.
    pub fn seems_to_call_a_model(&mut self, place: Place) -> bool {
        let (known, path) = (self.known, self.path(place));
        let mut names = path.rsplit('.');
        let (method, subject) =
            (names.next().unwrap_or_default(), names.next().unwrap_or_default());
        if known.model_subjects.is(method) {
            return method.starts_with(char::is_lowercase);
        }
        if !known.model_verbs.at_an_edge(method) || known.ordinary.ends(method) {
            return false;
        }
        // `create_llm` makes a client, and `llm_prompt` a text.
        let is_maker = known.prompts.ends(method) && !known.prompts.is(method)
            || method.starts_with("create") && !method.ends_with("stream") && method != "create";
        let is_vague = known.vague_subjects.ends(subject)
            || known.vague_subjects.within(method) && Words::of(method).count() == 2;
        let takes_a_prompt = |this: &mut Self| {
            let is_prompt = |it: &Given| {
                known.model_arguments.is(&it.name) || known.model_arguments.is(&this.path(it.place))
            };
            let arguments = this.call(place).into_iter().flat_map(|call| &call.arguments);
            let name = |passing: &Passing| match passing {
                Passing::Keyword(name) => name.clone(),
                _ => Name::default(),
            };
            arguments
                .map(|it| Given {
                    name: name(&it.passing),
                    place: place.beside(it.value),
                    span: it.span,
                })
                .any(|it| is_prompt(&it))
        };
        !is_maker
            && (known.model_subjects.within(method)
                || known.model_subjects.within(subject)
                || (is_vague || takes_a_prompt(self))
                    && self.program.speaks_of_models(self.span(place).file))
    }

    /// In `CachingLLM` or `embed`, the call that is handed a parameter and whose result is stored does the model's work.
    pub fn work_of_a_named_cache(&self, place: Place, call: &Call) -> Option<Content> {
        let (known, function) = (self.known, self.function(place.frame));
        let is_for_answers = |name: &Name| {
            (known.names.within(name) || REQUESTS.caching.within(name))
                && known.model_subjects.within(name)
                && !known.ordinary.ends(name)
        };
        let content = match () {
            () if !self.is_open(place.frame) => return None,
            () if known.embedding_verbs.ends(&function.name) => Content::Embedding,
            () if function.owner.iter().any(is_for_answers)
                && !known.ordinary.ends(&function.name) =>
            {
                Content::Answer
            }
            () if known.model_verbs.at_an_edge(&call.name) && self.takes_a_request(place, call) => {
                Content::Answer
            }
            () => return None,
        };
        let is_a_parameter = |it| matches!(self.kind(it), TermKind::Parameter(_));
        let is_handed_one =
            call.arguments.iter().any(|it| self.depends(place.beside(it.value), is_a_parameter));
        (is_handed_one && !self.may_have(place, call, |_| true)).then_some(content)
    }

    /// Whether a call is handed a request whose type has a model and messages.
    fn takes_a_request(&self, place: Place, call: &Call) -> bool {
        let parameters = self.summary(place.frame).terms().map(|it| place.beside(it.0));
        let has =
            |request, part| self.fields_of(request).any(|it| self.known.part(it) == Some(part));
        let mut requests = parameters.filter(|&it| {
            has(it, KeyPart::Model)
                && has(it, KeyPart::History)
                && self.known.requests.ends(&self.path(it))
        });
        requests.any(|request| {
            call.arguments.iter().any(|it| self.depends(place.beside(it.value), |it| it == request))
        })
    }

    /// The fields that a parameter's type declares.
    pub fn fields_of(&self, parameter: Place) -> impl Iterator<Item = &Name> {
        let program = self.program;
        let declared = match self.kind(parameter) {
            TermKind::Parameter(index) => {
                &self.function(parameter.frame).parameters[*index].declared
            }
            _ => &None,
        };
        let class = declared.as_ref().and_then(|it| program.class_named(it));
        let classes = class.into_iter().flat_map(|it| program.ancestry(it).iter().copied());
        classes.flat_map(|it| &program.definition(it).fields).map(|it| &it.name)
    }

    /// In a decorator's wrapper, whether a call runs the decorated function, and some such function calls a model.
    pub fn runs_a_decorated_model_call(&mut self, place: Place, call: &Call) -> bool {
        let program = self.program;
        if !matches!(self.kind(place.beside(call.callee)), TermKind::Free(_))
            || !self.is_open(place.frame)
        {
            return false;
        }
        let callee = self.origin(place.beside(call.callee));
        if !matches!(self.kind(callee), TermKind::Parameter(0)) {
            return false;
        }
        let around =
            std::iter::successors(Some(self.reference(callee.frame)), |&it| program.enclosing(it));
        let Some(name) =
            around.last().map(|it| &program.function(it).name).filter(|it| !it.is_empty())
        else {
            return false;
        };
        program.files_mentioning(name).iter().any(|&file| {
            let models = program.clues_in(file).map_or(&[][..], |it| &it.models);
            !models.is_empty()
                && program.functions(file).any(|(decorated, function)| {
                    let is_it = |&it| last_segment(&program.summary(decorated).path(it)) == name;
                    !function.decorators.is_empty()
                        && any_within(models, function.span)
                        && program.summary(decorated).decorators.iter().any(is_it)
                })
        })
    }

    pub fn calls_a_model(&mut self, place: Place) -> bool {
        self.library_product(place).is_some_and(|content| content != Content::Embedding)
            || self.seems_to_call_a_model(place)
    }

    pub fn may_have(&self, place: Place, call: &Call, wanted: impl Fn(Effect) -> bool) -> bool {
        self.program.library().may_have(self.language(place.frame), &call.name, wanted)
    }

    /// What a call reads that can change while its arguments stay the same.
    pub fn changing(&mut self, place: Place, call: &Call) -> Option<Changing> {
        let reads_clock = |effect| match effect {
            Effect::Clock | Effect::ClockDay => true,
            Effect::ClockIfBare => call.arguments.is_empty(),
            Effect::ClockFormat => call.arguments.len() == 1,
            _ => false,
        };
        if self.may_have(place, call, reads_clock)
            && matches!(self.evaluator.target(place, call), Target::Library(effect, _) if reads_clock(effect))
        {
            return Some(Changing::Clock);
        }
        let (known, path) = (self.known, self.path(place));
        let is_permission = known.part(&call.name) == Some(KeyPart::Permissions)
            && known.lookups.within(&call.name);
        let is_stored = path.rsplit('.').skip(1).any(|name| known.databases.ends(name))
            || known.databases.ends(&path) && path.contains('.');
        (is_permission.then_some(Changing::Permissions)).or(is_stored.then_some(Changing::Data))
    }

    /// Whether a call gives something of the request being served, which it is not passed.
    pub fn is_ambient(&self, call: &Call) -> bool {
        let known = self.known;
        call.arguments.is_empty()
            && (known.ambient_calls.is(&call.name)
                || known.present.within(&call.name) && known.part(&call.name).is_some())
    }
}

/// The SDK's name for the endpoint whose URL a call takes first, or after `"POST"`.
pub fn http_endpoint<'w>(
    evaluator: &mut Evaluator<'w>,
    place: Place,
    call: &Call,
) -> Option<&'w str> {
    let (known, summary) =
        (evaluator.program.known.caches(), &evaluator.frame(place.frame).summary);
    let is_the_method = |it: &Operand| {
        summary.literal(it.value) == Some("POST") || summary.path(it.value) == "http.MethodPost"
    };
    let position = match call.arguments.iter().take(2).position(is_the_method) {
        Some(method) => method + 1,
        None => known.http_calls.is(&call.name).then_some(0)?,
    };
    let url = evaluator.at(place.beside(call.arguments.get(position)?.value));
    url.pieces().filter_map(Value::constant).find_map(|text| {
        known
            .endpoints
            .iter()
            .find(|(end, _)| text.contains(end.as_str()))
            .map(|(_, call)| call.as_str())
    })
}
