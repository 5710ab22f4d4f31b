//! Prompts under telling keys, at any depth of a data file.

use std::ops::Range;

use super::{Source, messages, model_at, roles, template};
use crate::form::Template;
use crate::prompt::{Extent, Role, Span};
use crate::template::Syntax;
use crate::template::detect::{Naming, addresses_model, is_sentence, split_words, words};
use crate::template::syntax::guess;
use crate::template::tree::Node;

/// A longer list is a data set.
const MAX_LIST: usize = 60;
/// Without placeholders, a shorter string under an ordinary key is a label or a message.
const LONG_TEXT: usize = 200;
const MODEL: &[&str] =
    &["model", "model.id", "model.name", "model.model_name", "model_name", "llm", "config.model"];

pub(super) fn read(source: &mut Source, root: &Node, statements: &[Range<usize>]) {
    let file = Naming::of_file(source.path());
    let place =
        Place { symbol: String::new(), role: file.role, model: None, is_under_prompts: false };
    Walk { source, statements }.node(root, &place);
}

/// What the keys above a node say about it.
pub(super) struct Place {
    pub symbol: String,
    role: Role,
    pub model: Option<String>,
    pub is_under_prompts: bool,
}

impl Place {
    fn symbol_of(&self, key: &str) -> String {
        if self.symbol.is_empty() { key.to_owned() } else { format!("{}.{key}", self.symbol) }
    }
}

/// A string that is a prompt.
struct Leaf<'n> {
    key: &'n str,
    key_span: Span,
    value: &'n Node,
    naming: Naming,
    syntax: Syntax,
}

struct Walk<'s, 'a> {
    source: &'s mut Source<'a>,
    statements: &'s [Range<usize>],
}

impl Walk<'_, '_> {
    fn node(&mut self, node: &Node, place: &Place) {
        if messages::is_request(node) || messages::is_list(node) {
            return messages::read(self.source, node, place, self.statements);
        }
        if node.items().len() <= MAX_LIST {
            for (index, item) in node.items().iter().enumerate() {
                let symbol = format!("{}[{index}]", place.symbol);
                let inner = Place { symbol, model: place.model.clone(), ..*place };
                match item.as_str() {
                    Some(text) if place.is_under_prompts && is_templated_sentence(text) => {
                        self.listed(item, &inner);
                    }
                    _ => self.node(item, &inner),
                }
            }
        }
        if !node.entries().is_empty() {
            self.map(node, place);
        }
    }

    fn map(&mut self, map: &Node, place: &Place) {
        let model = model_at(map, MODEL).or_else(|| place.model.clone());
        let place = Place { symbol: place.symbol.clone(), model, ..*place };
        let mut leaves = Vec::new();
        for (key_node, value) in map.entries() {
            let Some(key) = key_node.as_str().filter(|it| !words().keys.skipped.contains(*it))
            else {
                continue;
            };
            if let Some(text) = value.as_str() {
                if is_sentence(text) || text.contains('{') {
                    let (naming, syntax) = (Naming::of(key), guess(text));
                    leaves.push(Leaf { key, key_span: key_node.span, value, naming, syntax });
                }
            } else if !value.items().is_empty() || !value.entries().is_empty() {
                let naming = Naming::of(key);
                let is_under_prompts = names_prompt(key);
                let is_role =
                    is_under_prompts || naming.topic.is_empty() && self.source.is_signed();
                let role = if is_role { naming.role } else { Role::Unstated };
                let model = place.model.clone();
                self.node(
                    value,
                    &Place { symbol: place.symbol_of(key), role, model, is_under_prompts },
                );
            }
        }
        let has_system = leaves.iter().any(|leaf| self.is_system(leaf, map));
        leaves.retain(|leaf| self.is_system(leaf, map) || self.is_prompt(leaf, &place, has_system));
        self.requests(leaves, &place);
    }

    fn is_system(&self, leaf: &Leaf, map: &Node) -> bool {
        let text = leaf.value.as_str().unwrap_or_default();
        let is_explicit = names_prompt(leaf.key) || leaf.key.to_lowercase().ends_with("template");
        leaf.naming.role == Role::System
            && (self.source.is_signed()
                || is_sentence(text)
                    && (is_explicit
                        || addresses_model(text)
                        || leaf.naming.topic.is_empty() && map.has("model")))
    }

    fn is_prompt(&self, leaf: &Leaf, place: &Place, has_system: bool) -> bool {
        let text = leaf.value.as_str().unwrap_or_default();
        let has_tags = leaf.syntax != Syntax::Plain;
        let is_named = names_prompt(leaf.key) || leaf.naming.role == Role::User;
        if self.source.is_signed() {
            return is_named
                || text.len() >= LONG_TEXT
                || is_sentence(text) && (has_tags || addresses_model(text));
        }
        has_system && is_named
            || (names_prompt(leaf.key) || place.is_under_prompts)
                && (has_tags && text.len() >= LONG_TEXT
                    || (has_tags || place.role == Role::System) && addresses_model(text))
    }

    /// A system prompt and the user's turn on the same topic form one request.
    fn requests(&mut self, leaves: Vec<Leaf>, place: &Place) {
        let mut turns = rustc_hash::FxHashMap::default();
        for (index, leaf) in leaves.iter().enumerate().rev() {
            let is_turn = leaf.naming.role == Role::User || leaf.key.eq_ignore_ascii_case("prompt");
            if is_turn {
                turns.insert(&leaf.naming.topic, index);
            }
        }
        let mut turn_of = vec![None; leaves.len()];
        let mut is_paired = vec![false; leaves.len()];
        for (index, leaf) in
            leaves.iter().enumerate().filter(|(_, it)| it.naming.role == Role::System)
        {
            if let Some(turn) = turns.remove(&leaf.naming.topic) {
                (turn_of[index], is_paired[turn]) = (Some(&leaves[turn]), true);
            }
        }
        for (index, leaf) in leaves.iter().enumerate().filter(|(index, _)| !is_paired[*index]) {
            match turn_of[index] {
                Some(turn) => self.pair(leaf, turn, place),
                None => self.single(leaf, place),
            }
        }
    }

    fn pair(&mut self, system: &Leaf, turn: &Leaf, place: &Place) {
        // One engine renders both, so a text without tags takes the other's word on `{{`.
        let is_format = turn.syntax == Syntax::Format && !system.syntax.has_logic();
        let both = [system, turn].map(|leaf| leaf.value.as_str().unwrap_or_default()).join("\n");
        let syntax =
            is_format.then(|| guess(&both)).or(turn.syntax.has_logic().then_some(turn.syntax));
        let messages = [("system", system.value), ("user", turn.value)];
        let body = self.source.lower_messages(messages, syntax, system.value.span);
        let (span, symbol) = (system.key_span, place.symbol_of(system.key));
        self.source.add(
            body.map(|body| Template {
                model: place.model.clone(),
                ..template(span, &symbol, body)
            }),
        );
    }

    fn single(&mut self, leaf: &Leaf, place: &Place) {
        let inherits = leaf.naming.role == Role::Unstated && (leaf.naming.topic.len() <= 1);
        let role = if inherits { place.role } else { leaf.naming.role };
        let extent = if leaf.naming.is_tail { Extent::Tail } else { Extent::Piece };
        let symbol = place.symbol_of(leaf.key);
        self.add(
            leaf.value,
            leaf.key_span,
            &Place { symbol, role, model: place.model.clone(), ..*place },
            extent,
        );
    }

    fn listed(&mut self, item: &Node, place: &Place) {
        self.add(item, item.span, place, Extent::Piece);
    }

    fn add(&mut self, value: &Node, span: Span, place: &Place, extent: Extent) {
        let prompt = self.source.lower_node(value, None).map(|mut body| {
            roles::mark(&mut body, value.as_str().unwrap_or_default());
            Template {
                extent,
                role: place.role,
                model: place.model.clone(),
                ..template(span, &place.symbol, body)
            }
        });
        self.source.add(prompt);
    }
}

fn names_prompt(key: &str) -> bool {
    split_words(key).iter().any(|word| words().paths.prompt_words.contains(word.as_str()))
}

fn is_templated_sentence(text: &str) -> bool {
    is_sentence(text) && guess(text) != Syntax::Plain
}
