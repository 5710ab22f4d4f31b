//! Sinks that are system messages, or lists that hold one.

use super::{SinkKind, SinkSearch};
use crate::extract::assemble::role_of_constant;
use crate::form::{Name, Operator};
use crate::knowledge::Effect;
use crate::model::Role;
use crate::provider::request;
use crate::semantic::{Call, TermId, TermKind};

impl SinkSearch<'_> {
    pub(super) fn messages_in_call(&mut self, id: TermId, call: &Call) {
        let holds_one = |term| self.is_system_message(term) || self.is_system_list(term);
        if self.may_have(call, &[Effect::ConcatItems])
            && call.arguments.iter().any(|it| holds_one(it.value))
        {
            self.add(SinkKind::Messages, id, "");
        } else if let Some(inner) = self.chat_template_in(id) {
            self.inner_templates.extend(inner);
            self.add(SinkKind::Messages, id, "");
        }
    }

    /// The steps by which a chat template was made and filled so far, if this is one.
    fn chat_template_in(&self, mut term: TermId) -> Option<Vec<TermId>> {
        let mut steps = Vec::new();
        while steps.len() < 16 {
            term = match &self.summary.term(term).kind {
                TermKind::Concat(_) => return self.is_system_list(term).then_some(steps),
                TermKind::Call(call) if self.may_have(call, &[Effect::Template]) => {
                    call.arguments.first()?.value
                }
                TermKind::Call(call) if self.may_have(call, &[Effect::Format, Effect::Fill]) => {
                    call.callee
                }
                TermKind::Field { of: inner, .. }
                | TermKind::Named { value: inner, .. }
                | TermKind::Binary(Operator::Union, inner, _) => *inner,
                _ => return None,
            };
            steps.push(term);
        }
        None
    }

    /// Middleware adds to a message's content once it has seen that its role is system.
    pub(super) fn edited_messages(&mut self) {
        for &(guard, content) in &self.summary.guarded_contents {
            if self.tests_for_system(guard) {
                self.add(SinkKind::System, content, "");
            }
        }
    }

    fn tests_for_system(&self, guard: TermId) -> bool {
        match self.summary.term(guard).kind {
            TermKind::Binary(Operator::And, outer, inner) => {
                self.tests_for_system(inner) || self.tests_for_system(outer)
            }
            TermKind::Binary(Operator::Equal, _, role) => self.is_system_role(role),
            _ => false,
        }
    }

    pub(super) fn is_system_list(&self, list: TermId) -> bool {
        let TermKind::Concat(pieces) = &self.summary.unnamed(list).kind else { return false };
        pieces.iter().filter_map(|&piece| self.item(piece)).any(|item| self.is_system_message(item))
    }

    fn item(&self, piece: TermId) -> Option<TermId> {
        match self.summary.term(piece).kind {
            TermKind::Item { value, .. } => Some(value),
            _ => None,
        }
    }

    pub(super) fn adds_system_message(&self, call: TermId) -> bool {
        let TermKind::Call(call) = &self.summary.term(call).kind else { return false };
        self.may_have(call, &[Effect::Append, Effect::Prepend, Effect::Insert])
            && call.arguments.last().is_some_and(|last| self.is_system_message(last.value))
    }

    pub(super) fn is_system_message(&self, term: TermId) -> bool {
        let is_system_role = |(key, role): (&Name, TermId)| {
            key.eq_ignore_ascii_case("role") && self.is_system_role(role)
        };
        match &self.summary.unnamed(term).kind {
            TermKind::Record { entries, .. } => {
                entries.iter().map(|(key, value)| (key, *value)).any(is_system_role)
            }
            TermKind::Call(call) => {
                call.keywords().any(is_system_role)
                    || self.is_near_models && self.makes_system_message(call)
            }
            // LangChain writes a message as a pair.
            TermKind::Concat(pair) if pair.len() == 2 && self.is_near_models => {
                self.item(pair[0]).and_then(|role| self.summary.literal(role)) == Some("system")
            }
            _ => false,
        }
    }

    fn makes_system_message(&self, call: &Call) -> bool {
        let path = match &self.summary.term(call.callee).kind {
            TermKind::Field { path: Some(path), .. } => path,
            _ => &call.name,
        };
        match self.program.library().overriding(self.program.language(self.function.file), path) {
            Some(Effect::SystemMessage) => true,
            effect => {
                let takes_a_role = effect == Some(Effect::Message)
                    || call.name.ends_with("Message") && call.arguments.len() > 1;
                takes_a_role
                    && call.positional().next().is_some_and(|role| self.is_system_role(role.value))
            }
        }
    }

    fn is_system_role(&self, role: TermId) -> bool {
        let role = match &self.summary.unnamed(role).kind {
            TermKind::Text(name) => request::role_named(name.as_str()),
            // Some models take their instructions as a user's turn.
            &TermKind::Choice { then, otherwise, .. } => {
                return [then, otherwise].iter().any(|&it| self.is_system_role(it));
            }
            TermKind::Field { name, .. } | TermKind::Free(name) => role_of_constant(name),
            // `"system".to_string()` and `String::from("system")`.
            TermKind::Call(call) => {
                match (&self.summary.term(call.callee).kind, call.arguments.first()) {
                    (_, Some(argument)) => {
                        self.summary.literal(argument.value).and_then(request::role_named)
                    }
                    (TermKind::Field { of, .. }, None) => {
                        self.summary.literal(*of).and_then(request::role_named)
                    }
                    _ => None,
                }
            }
            _ => None,
        };
        role == Some(Role::System)
    }
}
