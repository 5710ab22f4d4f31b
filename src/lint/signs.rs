//! What a whole project shows, which decides whether a judgement call is loud.

use rustc_hash::FxHashSet;

use crate::base::{FileId, Label};
use crate::model::{Block, Extent, Facts, Origin, Prompt, Role};
use crate::provider::request::{CACHE_KEYS, CACHE_OPTIONS};

pub(super) struct Signs {
    /// The files that make a request with a marker or a cache key, or read counts of cached tokens.
    caching: FxHashSet<FileId>,
    /// The files in which a request can be seen.
    requesting: FxHashSet<FileId>,
    /// Some marker stands on the turns, or on a request as a whole.
    pub marks_conversations: bool,
}

impl Signs {
    pub fn of(facts: &Facts) -> Self {
        let prompts = facts.prompts.iter();
        let caching = prompts.clone().filter(|it| asks_for_caching(it)).map(|it| it.span.file);
        Self {
            caching: caching.chain(facts.requests.reading_cached_counts.iter().copied()).collect(),
            requesting: prompts
                .clone()
                .filter(|it| is_request(it))
                .map(|it| it.span.file)
                .collect(),
            marks_conversations: prompts
                .flat_map(marked_roles)
                .any(|it| !matches!(it, Role::Tools | Role::System)),
        }
    }

    pub fn wants_caching(&self) -> bool {
        !self.caching.is_empty()
    }

    /// Whether it wants caching for what `file` hands to a model by way of some labelled places. A
    /// marker in another file is mostly for another request, unless there is no other.
    pub fn wants_caching_in(&self, file: FileId, way: &[Label]) -> bool {
        let is_on_the_way =
            |&it: &FileId| it == file || way.iter().any(|step| step.span.file == it);
        self.caching.contains(&file)
            || self.wants_caching() && self.requesting.iter().all(is_on_the_way)
    }

    /// Whether it wants caching, or leaves that to its users.
    pub fn may_want_caching(&self) -> bool {
        self.wants_caching() || !self.sends_requests()
    }

    /// A library of prompts leaves requests and markers to its users.
    pub fn sends_requests(&self) -> bool {
        !self.requesting.is_empty()
    }
}

fn marked_roles(prompt: &Prompt) -> impl Iterator<Item = Role> {
    let shown = prompt.parts.iter().filter(|it| it.breakpoint().is_some());
    shown.map(|it| prompt.role(it)).chain(prompt.counted.iter().map(|it| it.role))
}

fn asks_for_caching(prompt: &Prompt) -> bool {
    let is_about_caching = |key: &str| CACHE_KEYS.contains(&key) || CACHE_OPTIONS.contains(&key);
    marked_roles(prompt).next().is_some()
        || prompt.settings.iter().any(|setting| is_about_caching(&setting.key))
}

fn is_request(prompt: &Prompt) -> bool {
    let is_turn = |block: &Block| matches!(block.role, Role::User | Role::Computed);
    prompt.extent == Extent::Whole
        || prompt.origin == Origin::Code && prompt.blocks.iter().any(is_turn)
}
