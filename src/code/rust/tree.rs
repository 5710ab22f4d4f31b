//! The syntax tree that rust-analyzer's parser describes, kept in one array.
//!
//! Its own tree, in `ra_ap_syntax`, takes longer to build than the text takes to parse.

use std::ops::Range;

use ra_ap_parser::{Edition, LexedStr, StrStep, SyntaxKind, T, TopEntryPoint};

/// Each node, followed by all that it holds. White space and comments are left out.
pub struct Tree(Vec<Element>);

struct Element {
    kind: SyntaxKind,
    start: u32,
    end: u32,
    /// How many of the elements after it are inside it.
    descendants: u32,
}

/// A node or a token.
#[derive(Clone, Copy)]
pub struct Node<'t>(&'t [Element]);

pub struct SyntaxError {
    pub at: usize,
    pub cause: String,
}

impl Tree {
    /// Parses one stretch of `source`.
    pub fn parse(
        source: &str,
        stretch: Range<usize>,
        entry: TopEntryPoint,
        edition: Edition,
    ) -> Result<Self, SyntaxError> {
        let text = source[stretch.clone()].trim_start_matches('\u{feff}');
        let (lexed, start) = (LexedStr::new(edition, text), stretch.end - text.len());
        // A string or comment that is never closed is the last token.
        if let Some((token, cause)) = lexed.errors().find(|(token, _)| token + 1 == lexed.len()) {
            let at = start + lexed.text_start(token);
            return Err(SyntaxError { at, cause: cause.to_owned() });
        }
        let steps = entry.parse(&lexed.to_input(edition));
        let mut tree = Self(Vec::with_capacity(2 * lexed.len()));
        let (mut open, mut at, mut error) = (Vec::new(), start, None);
        lexed.intersperse_trivia(&steps, &mut |step| match step {
            StrStep::Enter { kind } => {
                open.push(tree.0.len());
                tree.push(kind, at..at);
            }
            StrStep::Exit => tree.close(open.pop().expect("each exit follows an enter")),
            StrStep::Token { kind, text } => {
                if !kind.is_trivia() {
                    tree.token(kind, at..at + text.len());
                }
                at += text.len();
            }
            StrStep::Error { msg, .. } => {
                error.get_or_insert_with(|| SyntaxError { at, cause: msg.to_owned() });
            }
        });
        error.map_or(Ok(tree), Err)
    }

    pub fn root(&self) -> Node<'_> {
        Node(&self.0)
    }

    fn push(&mut self, kind: SyntaxKind, range: Range<usize>) {
        let (start, end) = (range.start as u32, range.end as u32);
        self.0.push(Element { kind, start, end, descendants: 0 });
    }

    /// In a macro's arguments each mark comes alone, but `a == b` must not be read as `a = …`.
    fn token(&mut self, kind: SyntaxKind, range: Range<usize>) {
        let Some(last) = self.0.last_mut().filter(|last| last.end as usize == range.start) else {
            return self.push(kind, range);
        };
        last.kind = match (last.kind, kind) {
            (T![:], T![:]) => T![::],
            (T![=], T![=]) => T![==],
            (T![=], T![>]) => T![=>],
            (T![-], T![>]) => T![->],
            _ => return self.push(kind, range),
        };
        last.end = range.end as u32;
    }

    /// A node starts after its attributes.
    fn close(&mut self, index: usize) {
        let inside = Node(&self.0[index..]);
        let Some(first) = inside.parts().next() else { return };
        let (start, end) = (first.0[0].start, self.0[self.0.len() - 1].end);
        let descendants = (self.0.len() - index - 1) as u32;
        self.0[index] = Element { kind: inside.kind(), start, end, descendants };
    }
}

impl<'t> Node<'t> {
    pub fn kind(self) -> SyntaxKind {
        self.0[0].kind
    }

    pub fn range(self) -> Range<usize> {
        self.0[0].start as usize..self.0[0].end as usize
    }

    fn is_token(self) -> bool {
        self.0.len() == 1
    }

    fn contents(self) -> impl Iterator<Item = Self> {
        let mut rest = &self.0[1..];
        std::iter::from_fn(move || rest.split_off(..=rest.first()?.descendants as usize).map(Node))
    }

    /// Its nodes and tokens, but for attributes.
    pub fn parts(self) -> impl Iterator<Item = Self> {
        self.contents().filter(|part| part.kind() != SyntaxKind::ATTR)
    }

    /// Its nodes, but for attributes.
    pub fn children(self) -> impl Iterator<Item = Self> {
        self.parts().filter(|part| !part.is_token())
    }

    pub fn first(self) -> Option<Self> {
        self.children().next()
    }

    pub fn last(self) -> Option<Self> {
        self.children().last()
    }

    pub fn find(self, kind: SyntaxKind) -> Option<Self> {
        self.contents().find(|part| part.kind() == kind)
    }

    /// The children of its part of this kind.
    pub fn children_of(self, kind: SyntaxKind) -> impl Iterator<Item = Self> {
        self.find(kind).into_iter().flat_map(Self::children)
    }

    /// The first node after `token`.
    pub fn after(self, token: SyntaxKind) -> Option<Self> {
        self.parts().skip_while(|part| part.kind() != token).find(|part| !part.is_token())
    }

    /// What stands in each `#[…]` before it. The parser puts those of `a = b;` into `a`.
    pub fn attributes(self) -> impl Iterator<Item = Self> {
        let is_attribute = |part: &Self| part.kind() == SyntaxKind::ATTR;
        let leftmost = |node: &Self| node.contents().next().filter(|it| !is_attribute(it));
        let holder = std::iter::successors(Some(self), leftmost).last().unwrap_or(self);
        holder.contents().take_while(is_attribute).filter_map(Self::first)
    }
}
