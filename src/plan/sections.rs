//! Where a layout's segments go in a request, and the blocks that its breakpoints cut them into.

use std::time::Duration;

use super::draft::Draft;
use super::{Audience, Mark, Spelled, Traffic, choose};
use crate::model::{BlockKind, Dialect, Role, Tier};

/// In wire order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Section {
    Tools,
    System,
    /// Examples and history.
    Earlier,
    Newest,
}

/// A block, a message or a list of messages in the code to write.
#[derive(Clone, Copy)]
pub(super) struct Block {
    pub section: Section,
    /// What the code calls it.
    pub name: &'static str,
    pub role: Role,
    pub ttl: Option<Duration>,
}

impl Draft<'_> {
    /// For each segment. Text that has moved below the history joins the newest turn.
    pub fn sections(&self) -> Vec<Section> {
        let segments = &self.layout.segments;
        let is_asked =
            |&it: &usize| self.block(it).role == Role::User && segments[it].tier != Tier::History;
        let question = (0..segments.len()).rfind(is_asked).map(|it| self.block(it).message);
        let is_last = |&message: &u32| self.prompt.blocks.iter().all(|it| it.message <= message);
        let question = question.filter(is_last);
        let (mut section, mut has_history) = (Section::Tools, false);
        let next = |(index, segment): (usize, &super::Segment)| {
            let is_history = segment.tier == Tier::History;
            section = section.max(match self.block(index).role {
                _ if has_history && !is_history => Section::Newest,
                Role::Tools => Section::Tools,
                Role::System | Role::Unstated => Section::System,
                _ if Some(self.block(index).message) == question => Section::Newest,
                _ => Section::Earlier,
            });
            has_history |= is_history && section == Section::Earlier;
            section
        };
        segments.iter().enumerate().map(next).collect()
    }

    /// Allows no marker on the tools of an SDK that has no way to write one.
    pub fn keep_to(&mut self, sdk: Option<Spelled>) {
        if sdk.is_some_and(|it| !it.marks_tools()) {
            let tools = self.sections().partition_point(|&it| it == Section::Tools);
            self.layout.segments[..tools].iter_mut().for_each(|it| it.markable = false);
        }
    }

    /// The best breakpoints. Where the SDK takes one in a section, that is the one that saves most.
    pub fn choose(&self, traffic: Option<&Traffic>, sdk: Option<Spelled>) -> Vec<Mark> {
        let mut marks = choose(&self.layout, self.model, traffic, self.prompt.dialect);
        if !sdk.is_some_and(|it| it.sdk.one_marker) {
            return marks;
        }
        let (sections, traffic) = (self.sections(), traffic.cloned().unwrap_or_default());
        let collide = |pair: &[Mark]| {
            let section = sections[pair[0].after];
            section == sections[pair[1].after] && section != Section::Newest
        };
        while let Some(first) = marks.windows(2).position(collide) {
            let [a, b] = [first, first + 1].map(|it| [&marks[..it], &marks[it + 1..]].concat());
            marks = if self.cost(&a, &traffic) < self.cost(&b, &traffic) { a } else { b };
        }
        marks
    }

    pub fn blocks(&self, marks: &[Mark]) -> Vec<Block> {
        let (sections, prefixes) = (self.sections(), self.layout.prefixes());
        let ttl_at = |index| marks.iter().find(|it| it.after == index).map(|it| it.ttl);
        let all = Vec::from_iter(0..sections.len());
        let mut blocks = Vec::new();
        for run in all.chunk_by(|&a, &b| sections[a] == sections[b] && ttl_at(a).is_none()) {
            let last = run[run.len() - 1];
            let (section, ttl, role) = (sections[last], ttl_at(last), self.block(last).role);
            let name = match (section, ttl.map(|_| prefixes[last].audience)) {
                (Section::Earlier, _) if prefixes[last].ends_in_history => {
                    blocks.extend(self.turns(last, marks));
                    continue;
                }
                (Section::Earlier, None) => "OPENING_MESSAGES",
                (Section::Newest, None) => "NEWEST_TURN",
                (Section::Newest, _) if prefixes[last].has_history => "QUESTION",
                (_, None) if run[0] > 0 && sections[run[0] - 1] == section => "REST_OF_SYSTEM_TEXT",
                (_, None) => "SYSTEM_TEXT",
                (_, Some(Audience::Everyone)) => "STATIC_TEXT",
                (_, Some(Audience::Tenant)) => "TENANT_TEXT",
                (_, Some(Audience::User)) => "USER_TEXT",
                (_, Some(_)) => "CONVERSATION_TEXT",
            };
            let is_several = self.block(run[0]).message != self.block(last).message;
            if section == Section::Earlier && ttl.is_some() && is_several {
                blocks.push(Block { section, name: "OPENING_MESSAGES", role, ttl: None });
            }
            blocks.push(Block { section, name, role, ttl });
        }
        blocks
    }

    /// The history that ends with a segment, with each message that takes a marker set apart.
    fn turns(&self, last: usize, marks: &[Mark]) -> Vec<Block> {
        let list = |name| Block { section: Section::Earlier, name, role: Role::User, ttl: None };
        let Some(mark) = marks.iter().find(|it| it.after >= last) else {
            return vec![list("HISTORY")];
        };
        let message = |name| Block { ttl: Some(mark.ttl), ..list(name) };
        let provider = self.model.provider;
        // An entry that is found only at a marker needs the one of the turn before, too.
        let repeats = provider.markers.as_ref().is_some_and(|it| it.look_back == 1);
        let marks_answers =
            provider.can_mark(Role::Assistant, BlockKind::Text, Some(Dialect::OpenAiResponses));
        let previous = [message("PREVIOUS_QUESTION"), list("PREVIOUS_ANSWER")];
        let mut blocks = vec![list("EARLIER_TURNS")];
        blocks.extend(previous.into_iter().filter(|_| repeats));
        let mut later = (last + 1..self.layout.segments.len()).map(|it| self.block(it).role);
        match () {
            () if mark.after > last && !repeats => return vec![list("HISTORY")],
            () if mark.after > last => {}
            // Only moved text follows, so the list ends with the question.
            () if later.all(|role| role == Role::System) => {
                blocks.push(Block { section: Section::Newest, ..message("QUESTION") });
            }
            () if marks_answers => {
                blocks.push(Block { role: Role::Assistant, ..message("LAST_ANSWER") })
            }
            () => blocks.extend([message("LAST_QUESTION"), list("LAST_ANSWER")]),
        }
        blocks
    }
}
