//! Lays an evaluated value out as a prompt: blocks, parts and scopes in wire order.

mod boundary;
mod call;
mod entry;
mod input;
mod model;
mod record;
mod request;
mod scope;

use rustc_hash::FxHashMap;

pub use model::model_named;
pub use request::role_of_constant;

use super::World;
use super::judge::Judge;
use crate::base::{FileId, Span, Text};
use crate::flow::Evaluator;
use crate::flow::trail::{StepKind, Trail};
use crate::flow::value::{Kind, Met, Place, Value};
use crate::form::Language;
use crate::model::{Block, BlockKind, Breakpoint, Origin, Part, PartKind, Prompt, Role, Skipped};
use crate::provider::request::role_named;

/// Far more than any real prompt has.
const MAX_PARTS: usize = 200_000;
/// Each branch that keeps a list repeats its items, so what gives this many parts and scopes is
/// left out the second time.
const LAID_OUT_ONCE: usize = 200;

pub struct Assembler<'r, 'w> {
    evaluator: &'r mut Evaluator<'w>,
    judge: &'r mut Judge<'w>,
    world: &'w World<'w>,
    prompt: Prompt,
    /// Where the prompt starts, in code.
    sink: Option<Place>,
    /// In a call of the AI SDK, the option that its provider takes markers from, if that is known.
    ai_sdk_option: Option<Option<&'static str>>,
    gaps: Vec<Skipped>,
    /// The template files whose text it holds.
    rendered: Vec<FileId>,
    role: Role,
    /// The role of a message that shows none. The one that opens a list is mostly its system prompt.
    unseen_role: Role,
    kind: BlockKind,
    message: u32,
    /// Blocks open with their first part, so that none is empty.
    is_block_open: bool,
    is_in_tail: bool,
    /// The role is a message's own, and not that of a request's field.
    is_in_a_message: bool,
    /// What is laid out goes to a template that cannot be read, and so may not be printed.
    is_in_doubt: bool,
    is_printing: bool,
    met: Met,
    /// The first name that each cause was met under.
    roots: FxHashMap<Span, String>,
    scope: Option<usize>,
    choices: FxHashMap<scope::Test, u32>,
    /// The trails of the values that hold the one being laid out, outermost first.
    holders: Vec<Trail>,
}

pub struct Assembled {
    pub prompt: Prompt,
    /// The template files whose text it holds.
    pub rendered: Vec<FileId>,
    /// What a limit cut short: the prompt, or values in its system prompt.
    pub gaps: Vec<Skipped>,
}

/// What the pieces of a sequence are.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Slot {
    Messages,
    /// Text, or a message's blocks.
    Content,
    Tools,
    /// A list of tools outside any request. Only its order counts, as each tool is a sink of its own.
    ToolOrder,
    /// One item of a list of tools.
    Tool,
    /// The inside of a tool or schema.
    Definition,
}

impl<'r, 'w> Assembler<'r, 'w> {
    pub fn new(
        evaluator: &'r mut Evaluator<'w>,
        judge: &'r mut Judge<'w>,
        prompt: Prompt,
        role: Role,
    ) -> Self {
        Self {
            evaluator,
            world: judge.world,
            sink: None,
            ai_sdk_option: None,
            gaps: Vec::new(),
            judge,
            prompt,
            rendered: Vec::new(),
            role,
            unseen_role: Role::Computed,
            kind: BlockKind::Text,
            message: 0,
            is_block_open: false,
            is_in_tail: false,
            is_in_a_message: false,
            is_in_doubt: false,
            is_printing: false,
            met: Met::default(),
            roots: FxHashMap::default(),
            scope: None,
            choices: FxHashMap::default(),
            holders: Vec::new(),
        }
    }

    pub fn at(self, sink: Place) -> Self {
        Self { sink: Some(sink), ..self }
    }

    pub fn finish(mut self) -> Assembled {
        if self.is_full() {
            let reason =
                format!("this prompt is not checked in full: it has {MAX_PARTS} parts or more");
            self.gaps.push(Skipped::gap(self.prompt.span, reason));
        }
        self.world.classifier.annotate(&mut self.prompt);
        Assembled { prompt: self.prompt, rendered: self.rendered, gaps: self.gaps }
    }

    fn is_code(&self) -> bool {
        self.prompt.origin == Origin::Code
    }

    fn is_in_template(&self, span: Span) -> bool {
        self.evaluator.program.language(span.file) == Language::Template
    }

    /// An object among text is printed by its own method. Those inside it are not, or a tree would never end.
    fn in_text(&mut self, piece: &Value) {
        let sink = self.sink.filter(|_| !self.is_printing && !piece.holds().text);
        let Some(text) = sink.and_then(|it| self.evaluator.printed(piece, it)) else {
            return self.lay_out(piece, Slot::Content);
        };
        self.is_printing = true;
        self.lay_out(&text, Slot::Content);
        self.is_printing = false;
    }

    pub fn lay_out(&mut self, value: &Value, slot: Slot) {
        let laid_out = |prompt: &Prompt| prompt.parts.len() + prompt.scopes.len();
        let before = laid_out(&self.prompt);
        // A file's own size bounds the work on it, but code can reach the whole project.
        if self.is_full()
            || self.is_code() && !self.evaluator.spend()
            || self.met.has(value)
            || value.is_met_again(&mut self.met)
        {
            return;
        }
        self.lay_out_anew(value, slot);
        // A value's size leaves out its items, as in `[{"content": huge}]`, so only this tells.
        if self.is_code() && laid_out(&self.prompt) >= before + LAID_OUT_ONCE {
            self.met.add(value);
        }
    }

    fn is_full(&self) -> bool {
        self.prompt.parts.len() >= MAX_PARTS
    }

    fn lay_out_anew(&mut self, value: &Value, slot: Slot) {
        if slot == Slot::Content && (self.retrieved_section(value) || self.marker_block(value)) {
            return;
        }
        if let Some(given) = self.given_to_an_unseen_template(value) {
            let outer = std::mem::replace(&mut self.is_in_doubt, true);
            self.lay_out(&given.within(value), slot);
            self.is_in_doubt = outer;
            return;
        }
        if self.is_one_input(value, slot) {
            return self.input(value, slot);
        }
        self.holders.push(value.trail.clone());
        match value.kind() {
            Kind::Choice { guard, then, otherwise } => self.choice(*guard, then, otherwise, slot),
            Kind::Repeat(repeat) => self.repeat(repeat, slot),
            _ if value.holds().records && !value.holds().text => self.record(value, slot),
            Kind::Join(list, written) if slot == Slot::Messages && is_written_first(written) => {
                self.lay_out(written, slot);
                self.lay_out(list, slot);
            }
            Kind::Join(left, right) if slot == Slot::Content && value.holds().text => {
                self.in_text(left);
                self.in_text(right);
            }
            Kind::Join(left, right) => {
                self.lay_out(left, slot);
                self.lay_out(right, slot);
            }
            Kind::View { of, .. } => self.lay_out(of, slot),
            Kind::Item { .. } if slot == Slot::ToolOrder => {}
            Kind::Item { value: item, .. } => {
                let item = self.evaluator.force(item);
                let role = if is_written_first(value) { Role::System } else { Role::Computed };
                let outer = std::mem::replace(&mut self.unseen_role, role);
                self.item(&item, slot);
                self.unseen_role = outer;
            }
            Kind::Collection { items, .. } => self.collection(value, items, slot),
            Kind::AnyOf(_) => {
                // A table of texts is a choice among them. Any other table holds unrelated things.
                let values = self.evaluator.expand(value.clone());
                if !values.is_opaque() || Self::is_printed(value) {
                    self.lay_out(&values, slot);
                }
            }
            Kind::Text(text) => self.text(text, slot),
            Kind::Template { file, context } => self.template(*file, context, slot),
            Kind::Role(role) => {
                let role = role.constant().and_then(|name| role_named(&name));
                self.start_message(role.unwrap_or(Role::Computed));
            }
            Kind::Breakpoint(breakpoint, span) => self.breakpoint(breakpoint.clone(), *span),
            _ => {}
        }
        self.holders.pop();
    }

    fn text(&mut self, text: &Text, slot: Slot) {
        let may_hide_a_clock =
            self.role == Role::System && slot == Slot::Content && !self.is_in_template(text.span());
        match may_hide_a_clock.then(|| self.with_clocks_bound(text)).flatten() {
            Some(bound) => bound.pieces().for_each(|piece| match piece.kind() {
                Kind::Text(text) => self.push(PartKind::Text(text.clone()), text.span()),
                _ => self.input(piece, slot),
            }),
            None if text.as_str().is_empty() && self.is_code() => {}
            None => self.push(PartKind::Text(text.clone()), text.span()),
        }
    }

    fn template(&mut self, file: FileId, context: &Value, slot: Slot) {
        let depth = self.rendered.iter().filter(|&&rendered| rendered == file).count();
        let Some(summary) = self.world.program.templates.summary(file).filter(|_| depth < 8) else {
            return;
        };
        self.rendered.push(file);
        let text = self.evaluator.fill(summary, context.clone());
        self.lay_out(&text, slot);
    }

    /// Frameworks take a function in place of a system prompt, and call it for each request.
    pub fn system(&mut self, prompt: &Value) {
        let called = prompt.map_pieces(&mut |piece| {
            let Kind::Function { function, .. } = piece.kind() else { return None };
            let frame = self.evaluator.open_frame(*function);
            self.evaluator.result(frame)
        });
        self.section(Role::System, called.as_ref().unwrap_or(prompt), Slot::Content);
    }

    fn start_message(&mut self, role: Role) {
        self.message += 1;
        self.role = role;
        self.start_block(BlockKind::Text);
    }

    fn start_block(&mut self, kind: BlockKind) {
        self.kind = kind;
        self.is_block_open = false;
    }

    fn push(&mut self, kind: PartKind, span: Span) {
        let blocks = &mut self.prompt.blocks;
        if !std::mem::replace(&mut self.is_block_open, true) {
            blocks.push(Block { role: self.role, kind: self.kind, message: self.message, span });
        }
        let index = blocks.len() - 1;
        if blocks[index].span.file == span.file {
            blocks[index].span.end = blocks[index].span.end.max(span.end);
        }
        self.prompt.parts.push(Part { kind, span, block: index, scope: self.scope });
    }

    /// A marker belongs to the block before it, even when it is a list item of its own.
    fn breakpoint(&mut self, breakpoint: Breakpoint, span: Span) {
        let follows_a_block =
            self.prompt.blocks.last().is_some_and(|block| block.message == self.message);
        self.is_block_open |= follows_a_block;
        self.push(PartKind::Breakpoint(breakpoint), span);
        self.is_block_open = false;
    }

    fn is_printed(value: &Value) -> bool {
        value.trail.steps().next().is_some_and(|step| step.kind == StepKind::Used)
    }
}

/// `turns[0] = …`, whose item follows its list in a value and opens it on the wire.
fn is_written_first(written: &Value) -> bool {
    let is_first = |key: &Value| matches!(key.kind(), Kind::Number(0.0));
    written.pieces().all(|it| {
        it.is_empty() || matches!(it.kind(), Kind::Item { key: Some(key), .. } if is_first(key))
    })
}
