//! Finds a request's blocks in its YAML or JSON, and edits them in the style of the file.

use std::ops::Range;
use std::rc::Rc;

use super::Subject;
use crate::base::{FileId, Span};
use crate::fix::edit::{Edit, indentation, line_end, line_start};
use crate::model::{Origin, Role};
use crate::provider::{Fallback, Match, Model, request};
use crate::template::tree::{self, Format, Kind, Node, Style};

/// A request body whose provider takes markers.
pub struct Request<'a> {
    pub subject: Subject<'a>,
    pub model: Model,
    pub source: &'a str,
    tree: Rc<(Format, Node)>,
}

fn parse(Subject { project, parsed, .. }: Subject, file: FileId) -> Option<Rc<(Format, Node)>> {
    let format = Format::of_extension(project.files.path(file).rsplit_once('.')?.1)?;
    let root = || tree::parse(format, project.files.text_or_empty(file), file).ok();
    parsed.trees.get(file, || Some((format, root()?).into()))
}

/// The nodes from the root down to the one that holds `span`.
fn path_to(root: &Node, span: Span) -> Vec<&Node> {
    let start = Span { end: span.start + 1, ..span };
    let steps = std::iter::successors(Some(root), |node| {
        let is_before = |child: &Node| child.span.end <= span.start;
        let (items, entries) = (node.items(), node.entries());
        let item = items.get(items.partition_point(is_before));
        let value = entries.get(entries.partition_point(|it| is_before(&it.1))).map(|it| &it.1);
        // An alias or a merged key is out of the order of the file.
        let mut likely_first = item.into_iter().chain(value).chain(node.children());
        likely_first.find(|child| child.span.contains(start))
    });
    steps.collect()
}

/// The inside of the string that holds `span` in a data file, and whether its line ends are escapes.
pub fn string_around(subject: Subject, span: Span) -> Option<(Range<usize>, bool)> {
    let tree = parse(subject, span.file)?;
    let node = path_to(&tree.1, span).pop()?;
    let text = node.text(subject.project.files.text_or_empty(span.file))?;
    Some((text.span().range(), matches!(node.kind, Kind::String(_, Style::DoubleQuoted))))
}

impl<'a> Request<'a> {
    pub fn of(subject: Subject<'a>) -> Option<Self> {
        let Subject { project, prompt, model, .. } = subject;
        let model = Model::of(prompt, project.config.model_choice(model), Fallback::Cautious);
        let takes_markers = model.provider.markers.is_some() && model.matched != Match::Unknown;
        if prompt.origin != Origin::Request || !takes_markers {
            return None;
        }
        let tree = parse(subject, prompt.span.file).filter(|it| it.0 != Format::Toml)?;
        Some(Self { subject, model, source: project.files.text_or_empty(prompt.span.file), tree })
    }

    pub fn path_to(&self, span: Span) -> Vec<&Node> {
        path_to(&self.tree.1, span)
    }

    /// The list that holds the block or tool with `span` in it, and the index of that item.
    pub fn item_at(&self, span: Span) -> Option<(&Node, usize)> {
        let path = self.path_to(span);
        let is_block = |item: &Node| !item.entries().is_empty() && request::role(&item).is_none();
        let holds_blocks = |owner: &Node, list: &Node| {
            let named = |keys: &[&str]| {
                keys.iter().any(|key| {
                    key.rsplit('.')
                        .next()
                        .and_then(|it| owner.get(it))
                        .is_some_and(|it| std::ptr::eq(it, list))
                })
            };
            named(request::TOOLS) || named(request::SYSTEM) || named(&["content"])
        };
        let found = path.windows(3).find(|it| holds_blocks(it[0], it[1]) && is_block(it[2]))?;
        Some((found[1], found[1].items().iter().position(|item| std::ptr::eq(item, found[2]))?))
    }

    /// The index of each system block's first part.
    pub fn system_blocks(&self) -> impl Iterator<Item = usize> {
        let prompt = self.subject.prompt;
        (0..prompt.parts.len()).filter(move |&index| {
            let part = &prompt.parts[index];
            let opens = index == 0 || prompt.parts[index - 1].block != part.block;
            opens && prompt.role(part) == Role::System && part.breakpoint().is_none()
        })
    }

    /// Whether a list or map is written with brackets.
    pub fn is_flow(&self, node: &Node) -> bool {
        self.source[node.span.start as usize..].starts_with(['[', '{'])
    }

    /// Where a node ends, without the white space after a block scalar.
    pub fn end_of(&self, node: &Node) -> usize {
        let last = node.items().last().or(node.entries().last().map(|entry| &entry.1));
        match last.filter(|_| !self.is_flow(node)) {
            Some(last) => self.end_of(last),
            None => self.source[..node.span.end as usize].trim_end().len(),
        }
    }

    /// What goes between the member of `container` that starts at `at` and another.
    pub fn separator(&self, container: &Node, at: usize) -> String {
        let lead = &self.source[line_start(self.source, at)..at];
        let newline = line_end(self.source);
        match (self.is_flow(container), &container.kind) {
            (true, _) if lead.trim().is_empty() => format!(",{newline}{lead}"),
            (true, _) => ", ".to_owned(),
            (false, Kind::List(_)) => format!("{newline}{}- ", indentation(self.source, at)),
            (false, _) => format!("{newline}{:1$}", "", lead.chars().count()),
        }
    }

    /// Adds a member to `container`, after the one that runs from `start` to the end of `last`.
    pub fn add_after(&self, container: &Node, start: u32, last: &Node, text: &str) -> Edit {
        let mut end = self.end_of(last);
        if !self.is_flow(container) {
            end += self.source[end..].find(['\r', '\n']).unwrap_or(self.source.len() - end);
        }
        Edit::insert(last.span.file, end, self.separator(container, start as usize) + text)
    }

    /// Removes a member of `container`, given where each starts and the node with which it ends.
    pub fn remove(&self, members: &[(u32, &Node)], index: usize) -> Option<Edit> {
        let (start, node) = members[index];
        let range = match index.checked_sub(1) {
            Some(before) => self.end_of(members[before].1)..self.end_of(node),
            None => start as usize..members.get(1)?.0 as usize,
        };
        // A comment between the two members is not ours to remove.
        let has_comment = self.source[range.clone()].contains(['#', '/']);
        (!has_comment).then(|| Edit::replace(node.span.file, range, ""))
    }
}
