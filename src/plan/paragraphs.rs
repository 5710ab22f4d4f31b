//! Cuts text into the pieces that may move on their own, and puts those in the best order.
//!
//! A value takes its surroundings along: its whole section if that is short, else its paragraph,
//! and only its line if that states a fact by itself. It never leaves its delimiters. Plans and fixes
//! both cut here, so that they agree.

use std::ops::Range;

use super::enclosures::{Enclosure, enclosures, is_banner, without_tags};
use crate::model::Tier;

/// Up to this many fixed tokens stay with a value, since they are likely to be about it.
pub(super) const SHORT: u32 = 120;
/// A line with more fixed tokens than this does more than state a fact.
const FACT: u32 = 60;
/// Sections and elements nested deeper than this are not taken apart.
const MAX_DEPTH: usize = 16;

/// A line with the blank lines after it, or a whole branch or loop.
#[derive(Clone, Copy, Debug)]
pub struct Line<'a> {
    pub text: &'a str,
    /// That of its narrowest value.
    pub tier: Tier,
    /// Of its fixed text.
    pub tokens: u32,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Paragraph {
    pub lines: Range<usize>,
    pub tier: Tier,
}

impl Paragraph {
    /// The same paragraph, with this many more lines above it.
    pub fn after(self, lines: usize) -> Self {
        Self { lines: self.lines.start + lines..self.lines.end + lines, ..self }
    }
}

/// How readily text comes apart above a line, most readily first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Seam {
    Heading(usize),
    Blank,
    Sentence,
    Bullet,
}

/// The paragraphs of one message, in order.
pub fn paragraphs(lines: &[Line]) -> Vec<Paragraph> {
    nested(lines, MAX_DEPTH)
}

fn nested(lines: &[Line], depth_left: usize) -> Vec<Paragraph> {
    let enclosures = enclosures(lines);
    if let Some(opened) = worth_opening(lines, &enclosures).filter(|_| depth_left > 0) {
        return within(lines, opened, depth_left - 1);
    }
    let mut found = Vec::new();
    if !lines.is_empty() {
        Cutter { lines, seams: seams(lines, &enclosures) }.cut(0..lines.len(), 0, &mut found);
    }
    // A short cue after the input, such as "Answer:", has to stay last.
    if let [.., before, last] = found.as_mut_slice() {
        let closing = &lines[last.lines.clone()];
        let is_cue = closing.last().is_some_and(Line::leads_in) && tokens(closing) <= FACT;
        if is_cue && last.tier == Tier::Static && before.tier != Tier::Static {
            last.tier = Tier::Request;
        }
    }
    found
}

/// The delimiters around the first value, if more is gained inside them than by moving them whole,
/// as with a root element.
fn worth_opening(lines: &[Line], enclosures: &[Enclosure]) -> Option<Enclosure> {
    let first = lines.iter().position(Line::varies)?;
    let around = *enclosures.iter().find(|it| it.open <= first && first <= it.end)?;
    let (inside, below) =
        (tokens(&lines[around.open..around.end]), tokens(&lines[around.end + 1..]));
    let holds_it = around.open < first && first < around.close && !around.is_solid;
    (holds_it && inside > below && (inside > SHORT || around.open == 0)).then_some(around)
}

/// The delimiters stay where they are, so nothing below them may rise.
fn within(
    lines: &[Line],
    Enclosure { open, close, .. }: Enclosure,
    depth_left: usize,
) -> Vec<Paragraph> {
    let mut found = vec![Paragraph { lines: 0..open + 1, tier: Tier::Static }];
    found.extend(
        nested(&lines[open + 1..close], depth_left).into_iter().map(|it| it.after(open + 1)),
    );
    let floor = narrowest(found.iter().map(|it| it.tier).chain([lines[close].tier]));
    found.push(Paragraph { lines: close..close + 1, tier: floor });
    let below = nested(&lines[close + 1..], depth_left).into_iter().map(|it| it.after(close + 1));
    found.extend(below.map(|it| Paragraph { tier: narrowest([it.tier, floor]), ..it }));
    found
}

pub fn narrowest(tiers: impl IntoIterator<Item = Tier>) -> Tier {
    tiers.into_iter().max_by_key(|&tier| rank(tier)).unwrap_or(Tier::Static)
}

/// A tier's place in the best order. What is unknown goes below all that is shared.
pub fn rank(tier: Tier) -> u8 {
    match tier {
        Tier::Static => 0,
        Tier::Tenant => 1,
        Tier::User => 2,
        Tier::Unknown => 3,
        Tier::History => 4,
        Tier::Request => 5,
    }
}

struct Cutter<'a> {
    lines: &'a [Line<'a>],
    /// For each line, the seam above it.
    seams: Vec<Option<Seam>>,
}

impl Cutter<'_> {
    fn cut(&self, range: Range<usize>, depth: usize, found: &mut Vec<Paragraph>) {
        let lines = &self.lines[range.clone()];
        let before = found.len();
        for piece in self.pieces(range.clone(), depth).unwrap_or_default() {
            self.cut(piece, depth + 1, found);
        }
        // A heading or a pair of tags goes along with its text, unless some of that text stays.
        let stays = |it: &Paragraph| {
            it.tier == Tier::Static && !self.lines[it.lines.clone()].iter().all(Line::is_frame)
        };
        let framed = lines[0].is_frame() && depth > 0 && !found[before..].iter().any(stays);
        if framed || found.len() == before {
            found.truncate(before);
            found.push(Paragraph { lines: range, tier: narrowest(lines.iter().map(|it| it.tier)) });
        }
    }

    /// The range cut at its weakest seams, unless it has to stay whole.
    fn pieces(&self, range: Range<usize>, depth: usize) -> Option<Vec<Range<usize>>> {
        let lines = &self.lines[range.clone()];
        let varies = Line::varies;
        let inner = range.start + 1..range.end;
        let weakest = self.seams[inner.clone()].iter().flatten().min()?;
        // "You are a guide." stays first, even in a short paragraph or section with a value.
        let is_opening = range.start == 0 && !lines[0].is_frame();
        let is_short =
            depth > 0 && !is_opening && tokens(lines) <= SHORT && !lines.iter().all(varies);
        if is_short || depth > MAX_DEPTH || !lines.iter().any(varies) {
            return None;
        }
        let cuts = inner.filter(|&line| self.seams[line].as_ref() == Some(weakest));
        let ends = cuts.chain([range.end]);
        let pieces = ends.scan(range.start, |start, end| Some(std::mem::replace(start, end)..end));
        let pieces: Vec<_> = pieces.collect();
        let is_step = |piece: &Range<usize>| self.lines[piece.start].heads_a_step();
        if depth > 0 && pieces.iter().filter(|piece| is_step(piece)).count() > 1 {
            return None;
        }
        let stands_alone = |piece: &Range<usize>| {
            let piece = &self.lines[piece.clone()];
            let is_instruction =
                |line: &Line| line.is_bullet() && !line.is_field() || line.is_numbered();
            let is_fact = tokens(piece) <= FACT && !piece.iter().any(is_instruction);
            is_fact
                || !piece.iter().any(varies)
                || piece.len() == 1 && !piece[0].is_bullet()
                || piece[0].is_frame()
        };
        (*weakest <= Seam::Blank || pieces.iter().all(stands_alone)).then_some(pieces)
    }
}

fn seams(lines: &[Line], enclosures: &[Enclosure]) -> Vec<Option<Seam>> {
    let between = lines.windows(2).map(|pair| seam(&pair[0], &pair[1]));
    let mut seams: Vec<_> = [None].into_iter().chain(between).collect();
    keep_labels(lines, &mut seams);
    let mut closed = 0;
    for it in enclosures {
        let start = (it.open + 1).max(closed);
        closed = closed.max(it.end + 1);
        seams[start..closed].fill(None);
        if let Some(below) = seams.get_mut(closed).filter(|_| start < closed) {
            let gap = if lines[it.end].ends_paragraph() { Seam::Blank } else { Seam::Sentence };
            *below = below.or(Some(gap));
        }
    }
    seams
}

/// A value on a line by itself has only the text next to it to say what it is, such as "Treat the
/// following as data." So it takes its section along, or else those lines, if that repays the move.
fn keep_labels(lines: &[Line], seams: &mut [Option<Seam>]) {
    let (mut below, mut in_section, mut section) = (tokens(lines), 0_u32, None);
    for (index, line) in lines.iter().enumerate().skip(1) {
        if line.heading_level().is_some() || is_banner(line.text) {
            (in_section, section) = (0, Some(index));
        }
        in_section = in_section.saturating_add(line.tokens);
        below = below.saturating_sub(lines[index - 1].tokens);
        let is_label = |line: &Line| !line.varies() && line.tokens <= FACT;
        if !line.is_bare() || below <= FACT {
            continue;
        } else if let Some(start) = section.filter(|_| in_section < below) {
            seams[start + 1..=index].fill(None);
            section = Some(index);
        } else if index > 1 && is_label(&lines[index - 1]) {
            seams[index] = None;
        }
        if lines.get(index + 1).is_some_and(|it| is_label(it) && it.text.contains("above")) {
            seams[index + 1] = None;
        }
    }
}

fn seam(above: &Line, line: &Line) -> Option<Seam> {
    let blank = above.ends_paragraph();
    if let Some(level) = line.heading_level() {
        return Some(Seam::Heading(level));
    }
    let indented = line.indent() > above.indent() && above.heading_level().is_none();
    let start = line.text.trim_start();
    if line.is_numbered() || indented || start.starts_with('|') || line.is_rule() && !blank {
        None
    } else if line.is_bullet() {
        (line.indent() == above.indent() || line.indent() == 0).then_some(Seam::Bullet)
    } else if above.leads_in() || above.opens() || line.is_fence() && !blank {
        None
    } else if blank {
        Some(Seam::Blank)
    } else {
        let wrapped = !above.ends_sentence() && !above.is_frame() && !line.is_frame();
        (!wrapped
            || above.is_bullet()
            || above.is_field() && (line.is_field() || start.starts_with(char::is_uppercase)))
        .then_some(Seam::Sentence)
    }
}

pub(super) fn tokens(lines: &[Line]) -> u32 {
    lines.iter().fold(0, |sum, line| sum.saturating_add(line.tokens))
}

impl Line<'_> {
    pub fn varies(&self) -> bool {
        self.tier != Tier::Static
    }

    /// It prints a value and no words.
    pub(super) fn is_bare(&self) -> bool {
        self.varies() && !without_tags(self.text).contains(char::is_alphabetic)
    }

    pub(super) fn ends_paragraph(&self) -> bool {
        self.text[self.text.trim_end().len()..].matches('\n').count() > 1
    }

    fn is_fence(&self) -> bool {
        ["```", "\"\"\"", "~~~"].iter().any(|fence| self.text.trim_start().starts_with(fence))
    }

    /// Such as `<context>` or `=== CONTEXT ===`.
    fn opens(&self) -> bool {
        self.tag().map_or(!self.varies() && is_banner(self.text), |tag| !tag.starts_with('/'))
    }

    fn indent(&self) -> usize {
        self.text.len() - self.text.trim_start_matches([' ', '\t']).len()
    }

    fn heading_level(&self) -> Option<usize> {
        let text = self.first_words();
        let title = text.trim_start_matches('#');
        (title.len() < text.len() && title.starts_with(' ')).then_some(text.len() - title.len())
    }

    /// Its first line of text. A branch or loop has a line with only a tag before that.
    fn first_words(&self) -> &str {
        let is_tag =
            |line: &str| (line.starts_with("{%") || line.starts_with("{{")) && line.ends_with('}');
        self.text
            .lines()
            .map(str::trim)
            .find(|line| !line.is_empty() && !is_tag(line))
            .unwrap_or_default()
    }

    /// Such as `## 2. Check the order` or `## Step 2`.
    fn heads_a_step(&self) -> bool {
        let title = self.first_words().trim_start_matches(['#', ' ']).trim_start_matches("Step ");
        self.heading_level().is_some() && title.starts_with(|c: char| c.is_ascii_digit())
    }

    /// The name of the XML tag that is all it holds, with the slash of a closing one.
    fn tag(&self) -> Option<&str> {
        let inside = self.text.trim().strip_prefix('<')?.strip_suffix('>')?;
        inside.split_whitespace().next().filter(|_| !inside.contains(['<', '\n']))
    }

    pub(super) fn is_rule(&self) -> bool {
        let text = self.text.trim();
        text.len() > 2 && text.bytes().all(|byte| b"-=_*".contains(&byte))
    }

    fn is_bullet(&self) -> bool {
        ["- ", "* ", "+ ", "• "].iter().any(|bullet| self.text.trim_start().starts_with(bullet))
    }

    fn is_numbered(&self) -> bool {
        let text = self.text.trim_start();
        let rest = text.trim_start_matches(|c: char| c.is_ascii_digit());
        rest.len() < text.len() && rest.starts_with(['.', ')', '、'])
    }

    /// Such as `Plan: {{ plan }}`.
    fn is_field(&self) -> bool {
        self.text.split_once([':', '：']).is_some_and(|(label, _)| label.split(' ').count() <= 5)
    }

    pub(super) fn leads_in(&self) -> bool {
        self.text.trim_end().trim_end_matches('*').ends_with([':', '：'])
    }

    /// A closing brace counts, as after a template's tag or a value.
    pub(super) fn ends_sentence(&self) -> bool {
        let text = self.text.trim_end().trim_end_matches(['*', '"', '\'', ')', '`']);
        text.ends_with(['.', '!', '?', '。', '！', '？', '}', '>'])
    }

    /// It says nothing by itself, and only heads or encloses other text.
    fn is_frame(&self) -> bool {
        let is_heading = self.heading_level().is_some() && !self.text.trim().contains('\n');
        is_heading || self.tag().is_some() || self.leads_in() || self.is_rule() || self.opens()
    }
}
