//! Writes a proposal as the arguments of a call to an SDK.

use std::sync::LazyLock;
use std::time::Duration;

use regex::Regex;

use super::sdk::Sdk;
use super::sections::{Block, Section};
use super::{Plan, Planned};
use crate::form::Language;
use crate::model::{Role, Tier};
use crate::provider::format_ttl;

/// An SDK in one of its languages.
#[derive(Clone, Copy)]
pub struct Spelled {
    pub(super) sdk: &'static Sdk,
    pub(super) language: Language,
}

impl Spelled {
    pub fn name(self) -> &'static str {
        &self.sdk.name
    }

    pub(super) fn marks_tools(self) -> bool {
        self.sdk.holes.get("tools").is_some_and(|forms| !forms[1].is_empty())
    }
}

impl Plan<'_> {
    /// A breakpoint's marker as the prompt's SDK takes it, or else as it goes on the wire.
    pub fn marker(&self, breakpoint: &Planned) -> Option<String> {
        self.marker_in(breakpoint.section, breakpoint.ttl)
    }

    fn marker_in(&self, section: Section, ttl: Duration) -> Option<String> {
        let Some(Spelled { sdk, .. }) = self.sdk else {
            return Some(self.model.marker(self.prompt.dialect, ttl)?.json());
        };
        let wire = self.model.marker(sdk.dialect, ttl)?.json();
        let special = match section {
            Section::Tools => &sdk.tools_marker,
            Section::System => &sdk.system_marker,
            _ => &None,
        };
        let Some(form) = special.as_ref().or(sdk.marker.as_ref()) else { return Some(wire) };
        let is_default = ttl == self.model.provider.default_lifetime().ttl;
        let ttl = (!is_default).then(|| format!("\"{}\"", format_ttl(ttl)));
        let form = form.replace("$ttl_or_true", ttl.as_deref().unwrap_or("True"));
        let argument = ttl.map(|ttl| format!("ttl={ttl}")).unwrap_or_default();
        Some(form.replace("$ttl_argument", &argument).replace("$fields", wire.split_once(' ')?.1))
    }

    /// The blocks and markers to write, if the proposal has markers and the SDK is known.
    pub fn code(&self) -> Option<String> {
        let Spelled { sdk, language } = self.sdk?;
        if self.is_unchanged || self.proposed.breakpoints.is_empty() {
            return None;
        }
        let mut lines: Vec<String> = Vec::new();
        for line in sdk.request.lines() {
            let (indent, text) = line.split_at(line.len() - line.trim_start().len());
            if let Some(hole) = text.strip_prefix('$') {
                let items = self.items(sdk, hole);
                lines.extend(items.lines().map(|item| format!("{indent}{item}")));
            } else if text.starts_with([']', '}']) && lines.last()?.ends_with(['[', '{']) {
                lines.pop();
            } else {
                lines.push(line.to_owned());
            }
        }
        let code = lines.join("\n");
        Some(if language == Language::Python { code } else { in_typescript(&code) })
    }

    /// What fills a hole, with a comma and a line end after each item.
    fn items(&self, sdk: &Sdk, hole: &str) -> String {
        let forms = sdk.holes.get(hole).unwrap_or_else(|| &sdk.holes["block"]);
        let of = |section| self.blocks.iter().copied().filter(move |it| it.section == section);
        let blocks = match hole.split('_').next() {
            Some("tools") => of(Section::Tools).collect(),
            Some("system") => of(Section::System).collect(),
            Some("earlier") => of(Section::Earlier).collect(),
            Some("history") => {
                let mut marked = self.proposed.breakpoints.iter();
                let ttl = marked.rfind(|it| it.section == Section::Earlier).map(|it| it.ttl);
                let ttl = ttl.filter(|_| of(Section::Newest).all(|it| it.ttl.is_none()));
                let has_history = self.proposed.strip.iter().any(|run| run.0 == Tier::History);
                let name = if has_history { "HISTORY" } else { "OPENING_MESSAGES" };
                Vec::from_iter(of(Section::Earlier).next().map(|it| Block { name, ttl, ..it }))
            }
            Some("newest") => of(Section::Newest).collect(),
            _ if self.needs_explicit_mode => return format!("{},\n", forms[0]),
            _ => Vec::new(),
        };
        let item = |Block { section, name, role, ttl }| {
            let form =
                Some(&forms[usize::from(Option::is_some(&ttl))]).filter(|it| !it.is_empty())?;
            let marker = ttl.and_then(|ttl| self.marker_in(section, ttl)).unwrap_or_default();
            let role = if role == Role::Assistant { "assistant" } else { "user" };
            Some(
                form.replace("$text", name).replace("$role", role).replace("$marker", &marker)
                    + ",\n",
            )
        };
        blocks.into_iter().filter_map(item).collect()
    }
}

/// Keyword arguments become members, keys lose their quotes, and `*list` is `...list`.
fn in_typescript(python: &str) -> String {
    static KEY: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r#"(?m)^(\w+)=|"(\w+)": "#).expect("it is valid"));
    KEY.replace_all(python, "$1$2: ").replace("**", "...").replace('*', "...")
}
