//! Prompts under telling keys, at any depth of a data file.

use std::ops::Range;
use std::slice;

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Source, messages, model_at, roles, template};
use crate::base::Span;
use crate::form::{Problem, Template};
use crate::model::{Extent, Role};
use crate::template::detect::{Naming, addresses_model, is_prose, is_sentence, split_words, words};
use crate::template::syntax::cursor::Parsed;
use crate::template::syntax::{guess, make};
use crate::template::tree::Node;
use crate::template::{Document, Syntax};

/// A longer list is a data set, unless most of its items have placeholders.
const MAX_LIST: usize = 60;
/// Without placeholders, a shorter string under an ordinary key is a label or a message.
const LONG_TEXT: usize = 200;
const MODEL: &[&str] =
    &["model", "model.id", "model.name", "model.model_name", "model_name", "llm", "config.model"];

pub(super) fn read(source: &mut Source, root: &Node, statements: &[Range<usize>]) {
    let file = Naming::of_file(source.path());
    let place =
        Place { symbol: String::new(), role: file.role, model: None, is_under_prompts: false };
    Walk { source, statements }.node(root, place);
}

/// What the keys above a node say about it.
pub(super) struct Place {
    pub symbol: String,
    role: Role,
    pub model: Option<String>,
    pub is_under_prompts: bool,
}

impl Place {
    fn child(&self, key: &str, role: Role) -> Self {
        let is_joined = self.symbol.is_empty() || key.starts_with('[');
        Self {
            symbol: [self.symbol.as_str(), if is_joined { "" } else { "." }, key].concat(),
            role,
            model: self.model.clone(),
            is_under_prompts: self.is_under_prompts || names_prompt(key),
        }
    }
}

/// A string that may be a prompt.
struct Leaf<'n> {
    key: &'n str,
    key_span: Span,
    value: &'n Node,
    text: &'n str,
    naming: Naming,
    syntax: Syntax,
}

struct Walk<'s, 'a> {
    source: &'s mut Source<'a>,
    statements: &'s [Range<usize>],
}

impl Walk<'_, '_> {
    fn node(&mut self, node: &Node, place: Place) {
        if is_recording(node) && !self.source.is_signed() {
            return;
        }
        if messages::is_request(node) || messages::is_list(node) {
            messages::read(self.source, node, &place, self.statements);
        } else if !node.entries().is_empty() {
            let model = model_at(node, MODEL).or_else(|| first_provider(node)).or(place.model);
            self.map(node, &Place { model, ..place });
        } else if place.role == Role::System && is_lines(node) {
            self.add(node.items(), node.span, &place, Extent::Piece);
        } else if self.is_data_set(node.items()) {
            self.data_set(node, &place);
        } else {
            self.list(node.items(), &place);
        }
    }

    fn is_data_set(&self, items: &[Node]) -> bool {
        fn has_tags(node: &Node) -> bool {
            node.as_str().is_some_and(is_templated_sentence) || node.children().any(has_tags)
        }
        let source = &self.source;
        items.len() > MAX_LIST
            && source.overrides.is_prompt.is_none()
            && !source.reader.settings.named.contains(&source.file)
            && items.iter().filter(|item| has_tags(item)).count() * 2 < items.len()
    }

    /// Leaves a gap if any item would have given a prompt.
    fn data_set(&mut self, list: &Node, place: &Place) {
        let mut document = std::mem::take(&mut self.source.document);
        let holds_prompt = |item| {
            self.list(slice::from_ref(item), place);
            let Document { templates, problems, gaps } = &self.source.document;
            templates.len() + problems.len() + gaps.len() > 0
        };
        if list.items().iter().any(holds_prompt) {
            let message = format!(
                "a list of over {MAX_LIST} items is taken for a data set; name the file, or list it under `templates`"
            );
            document.gaps.push(Problem { span: list.span, message });
        }
        self.source.document = document;
    }

    fn list(&mut self, items: &[Node], place: &Place) {
        for (index, item) in items.iter().enumerate() {
            let inner = || place.child(&format!("[{index}]"), place.role);
            match item.as_str() {
                None => self.node(item, inner()),
                Some(text) if place.is_under_prompts && is_templated_sentence(text) => {
                    self.add(slice::from_ref(item), item.span, &inner(), Extent::Piece);
                }
                Some(_) => {}
            }
        }
    }

    fn map(&mut self, map: &Node, place: &Place) {
        let mut leaves = Vec::new();
        for (key, value) in map.entries() {
            let (key_span, key) = (key.span, key.as_str().unwrap_or_default());
            match value.as_str() {
                _ if words().keys.skipped.contains(key) => {}
                Some(text) if is_sentence(text) || text.contains('{') => {
                    let (naming, syntax) = (Naming::of(key), guess(text));
                    leaves.push(Leaf { key, key_span, value, text, naming, syntax });
                }
                None if value.children().next().is_some() => {
                    self.node(value, place.child(key, self.role_of_branch(key)));
                }
                _ => {}
            }
        }
        let has_model = map.has("model");
        let has_system = leaves.iter().any(|leaf| self.is_system(leaf, has_model));
        leaves.retain(|it| self.is_system(it, has_model) || self.is_prompt(it, place, has_system));
        self.requests(&leaves, place);
    }

    /// The role of the texts under a key, as of the languages under `system_prompt`.
    fn role_of_branch(&self, key: &str) -> Role {
        let naming = Naming::of(key);
        let is_about_prompts =
            names_prompt(key) || naming.topic.is_empty() && self.source.is_signed();
        if is_about_prompts { naming.role } else { Role::Unstated }
    }

    fn is_system(&self, leaf: &Leaf, has_model: bool) -> bool {
        let is_evident = || {
            names_prompt(leaf.key)
                || leaf.key.to_lowercase().ends_with("template")
                || leaf.naming.topic.is_empty() && has_model
                || addresses_model(leaf.text)
        };
        leaf.naming.role == Role::System
            && (self.source.is_signed() || is_sentence(leaf.text) && is_evident())
    }

    fn is_prompt(&self, leaf: &Leaf, place: &Place, has_system: bool) -> bool {
        let Leaf { key, text, .. } = *leaf;
        let (has_tags, is_long) = (leaf.syntax != Syntax::Plain, text.len() >= LONG_TEXT);
        let is_named = names_prompt(key) || leaf.naming.role == Role::User;
        if self.source.is_signed() {
            is_named || is_long || is_sentence(text) && (has_tags || addresses_model(text))
        } else if has_system && is_named {
            true
        } else if names_prompt(key) || place.is_under_prompts {
            // A shell and a dialogue box have prompts too.
            let is_text =
                || text.lines().count() > 2 || leaf.syntax != Syntax::Go && is_prose(text);
            has_tags && is_long && is_text()
                || (has_tags || place.role == Role::System) && addresses_model(text)
        } else {
            has_tags && is_long && addresses_model(text) && is_prose(text)
        }
    }

    /// A system prompt and the user's turn on the same topic form one request.
    fn requests(&mut self, leaves: &[Leaf], place: &Place) {
        let is_turn =
            |it: &&Leaf| it.naming.role == Role::User || it.key.eq_ignore_ascii_case("prompt");
        let turns = leaves.iter().rev().filter(is_turn).map(|turn| (&turn.naming.topic, turn));
        let mut turns: FxHashMap<_, _> = turns.collect();
        let systems = leaves.iter().filter(|leaf| leaf.naming.role == Role::System);
        let turn_of: FxHashMap<_, _> =
            systems.filter_map(|it| Some((it.key, turns.remove(&it.naming.topic)?))).collect();
        let paired: FxHashSet<_> = turn_of.values().map(|turn| turn.key).collect();
        for leaf in leaves.iter().filter(|leaf| !paired.contains(leaf.key)) {
            match turn_of.get(leaf.key) {
                Some(turn) => self.pair(leaf, turn, place.child(leaf.key, Role::Unstated)),
                None => self.single(leaf, place),
            }
        }
    }

    fn pair(&mut self, system: &Leaf, turn: &Leaf, Place { symbol, model, .. }: Place) {
        // One engine renders both, so the turn's tags tell how to read the system prompt's braces.
        let syntax = match turn.syntax {
            Syntax::Format if !system.syntax.has_logic() => {
                Some(guess(&[system.text, turn.text].join("\n")))
            }
            syntax => Some(syntax).filter(|syntax| syntax.has_logic()),
        };
        let messages = [("system", system.value), ("user", turn.value)];
        let body = self.source.lower_messages(messages, syntax, system.value.span);
        self.source
            .add(body.map(|body| Template { model, ..template(system.key_span, &symbol, body) }));
    }

    fn single(&mut self, leaf: &Leaf, place: &Place) {
        let inherits = leaf.naming.role == Role::Unstated && leaf.naming.topic.len() <= 1;
        let place = place.child(leaf.key, if inherits { place.role } else { leaf.naming.role });
        let extent = if leaf.naming.is_tail { Extent::Tail } else { Extent::Piece };
        self.add(slice::from_ref(leaf.value), leaf.key_span, &place, extent);
    }

    /// Adds one prompt, which is made of these strings.
    fn add(&mut self, strings: &[Node], span: Span, place: &Place, extent: Extent) {
        let mut items = Vec::new();
        for string in strings {
            items.extend((!items.is_empty()).then(|| Ok(make::implied("\n", string.span))));
            items.push(self.source.lower_node(string, None));
        }
        let prompt = items.into_iter().collect::<Parsed<_>>().map(|items| {
            let mut body = make::concat(items, span);
            roles::mark(&mut body, strings[0].as_str().unwrap_or_default());
            let (role, model) = (place.role, place.model.clone());
            Template { extent, role, model, ..template(span, &place.symbol, body) }
        });
        self.source.add(prompt);
    }
}

/// The model in promptfoo's `providers`, which are ids such as `openai:chat:gpt-4o` or maps with one.
fn first_provider(node: &Node) -> Option<String> {
    let providers = node.get("providers").filter(|_| node.has("prompts"))?;
    let mut ids = providers.items().iter().chain([providers]).filter_map(|provider| {
        let keyed = || provider.fields().next().map(|(id, _)| id);
        provider.as_str().or_else(|| provider.str_at("id")).or_else(keyed)
    });
    // The others are scripts, addresses and variables.
    let is_model = |id: &&str| {
        id.contains(':')
            && !id.contains(['{', '$'])
            && !id.contains("://")
            && !["exec:", "python:", "golang:", "ruby:"].iter().any(|it| id.starts_with(it))
    };
    ids.find(is_model).map(str::to_owned)
}

/// A request that is kept with its response is a record of the past, which nobody edits.
fn is_recording(node: &Node) -> bool {
    node.get("response").is_some_and(|response| !response.entries().is_empty())
        && (node.has("request") || messages::is_request(node))
}

/// Whether a list is one text written line by line, as is usual in JSON.
fn is_lines(list: &Node) -> bool {
    let mut lines = list.items().iter().map(Node::as_str);
    lines.clone().all(|line| line.is_some()) && lines.any(|line| line.is_some_and(is_sentence))
}

fn names_prompt(key: &str) -> bool {
    split_words(key).iter().any(|word| words().paths.prompt_words.contains(word.as_str()))
}

fn is_templated_sentence(text: &str) -> bool {
    is_sentence(text) && guess(text) != Syntax::Plain
}
