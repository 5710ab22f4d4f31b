//! Semantic caches that a library or a proxy puts under every model call.
//!
//! Their exact caches need no look: LangChain and LiteLLM key them on the whole request.

use super::reads::Side;
use super::unkeyed::in_scope;
use crate::base::FileId;
use crate::extract::inspector::Inspector;
use crate::files::Files;
use crate::flow::value::{FrameId, Place};
use crate::model::cache::{Cache, Content, KeyPart};
use crate::template::tree::{self, Format};

impl Inspector<'_> {
    pub fn installed(&mut self, frame: FrameId) -> Option<Cache> {
        let mut calls = self.summary(frame).calls().map(|(term, _)| frame.at(term));
        let installer = calls.find(|&call| self.installs_semantic_cache(call))?;
        let arguments = self.reads(Side::Key, [installer]);
        if arguments.inputs.iter().any(|it| self.part_of(it).is_some_and(KeyPart::is_principal)) {
            return None;
        }
        let span = self.span(installer);
        self.program.functions(span.file).find_map(|(function, definition)| {
            let caller = self.open(function);
            let principal = self.principal_in_scope(caller)?;
            let mut calls = self.summary(caller).calls().map(|(term, _)| caller.at(term));
            let call =
                calls.find(|&call| self.calls_a_model(call) && !self.is_partitioned(call))?;
            let cache =
                Cache::new(definition.name.as_str(), Content::Answer, span, self.span(call));
            Some(Cache { is_semantic: true, unkeyed: vec![principal], ..cache })
        })
    }

    fn installs_semantic_cache(&mut self, call: Place) -> bool {
        let known = self.known;
        let path = self.qualified(call);
        let is_installer =
            known.installers.ends(&path) || path.starts_with("litellm") && path.ends_with(".Cache");
        let is_semantic = |this: &Self, place| {
            known.semantic_markers.within(this.program.written(this.span(place)))
        };
        is_installer
            && (is_semantic(self, call)
                || self.given(call).iter().any(|given| {
                    let origin = self.origin(given.place);
                    is_semantic(self, origin)
                }))
    }

    pub fn is_partitioned(&mut self, call: Place) -> bool {
        let partitions = &self.known.partitions;
        self.given(call).iter().any(|given| {
            partitions.is(&given.name)
                || given.name.is_empty() && partitions.ends(&self.path(given.place))
        })
    }
}

/// The LiteLLM proxy keeps a semantic cache apart by API key, and by end user only when told to.
pub fn in_proxy_config(files: &Files, file: FileId) -> Option<Cache> {
    let (_, extension) = files.path(file).rsplit_once('.')?;
    Format::of_extension(extension).filter(|&format| format == Format::Yaml)?;
    let is_likely = |text: &str| text.contains("-semantic") && text.contains("litellm_settings");
    let text = files.text_if(file, is_likely).ok()??;
    let config = tree::parse(Format::Yaml, text, file).ok()?;
    let switch = config.at("litellm_settings.cache")?;
    let is_on = matches!(switch.kind, tree::Kind::Bool(true))
        || switch.as_str().is_some_and(|it| it.eq_ignore_ascii_case("true"));
    let options = config.at("litellm_settings.cache_params")?;
    let kind =
        options.get("type").filter(|it| it.as_str().is_some_and(|it| it.ends_with("-semantic")))?;
    let is_scoped = options.str_at("semantic_cache_scope") == Some("end_user");
    let unkeyed = vec![in_scope("semantic_cache_scope: end_user", KeyPart::User, kind.span)];
    let cache = Cache::new("litellm_settings", Content::Answer, kind.span, switch.span);
    (is_on && !is_scoped).then_some(Cache { is_semantic: true, unkeyed, ..cache })
}
