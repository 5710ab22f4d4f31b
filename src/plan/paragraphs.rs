//! Cuts text into the pieces that may move on their own, and puts those in the best order.
//!
//! A value takes its surroundings along: its whole section if that is short, else its paragraph,
//! and only its line if that states a fact by itself. Plans and fixes both cut here, so that they agree.

use std::ops::Range;

use crate::model::Tier;

/// Up to this many fixed tokens stay with a value, since they are likely to be about it.
const SHORT: u32 = 120;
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
    let mut found = Vec::new();
    if !lines.is_empty() {
        Cutter { lines, seams: seams(lines) }.cut(0..lines.len(), 0, &mut found);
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
    /// For each line, the seam above it and the number of elements that are open there.
    seams: Vec<Option<(usize, Seam)>>,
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
        let varies = |line: &Line| line.tier != Tier::Static;
        let inner = range.start + 1..range.end;
        let weakest = self.seams[inner.clone()].iter().flatten().min()?;
        let is_short = depth > 0 && tokens(lines) <= SHORT && !lines.iter().all(varies);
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
        (weakest.1 <= Seam::Blank || pieces.iter().all(stands_alone)).then_some(pieces)
    }
}

fn seams(lines: &[Line]) -> Vec<Option<(usize, Seam)>> {
    let (mut fenced, mut open) = (false, 0_usize);
    let nesting = element_nesting(lines);
    let mut seams = Vec::with_capacity(lines.len());
    for (index, line) in lines.iter().enumerate() {
        let above = index.checked_sub(1).filter(|_| !fenced).map(|above| &lines[above]);
        seams.push(above.and_then(|above| seam(above, line)).map(|seam| (open, seam)));
        open = open.saturating_add_signed(nesting[index]);
        fenced ^= line.text.lines().filter(|line| is_fence(line.trim())).count() % 2 == 1;
    }
    seams
}

fn is_fence(line: &str) -> bool {
    ["```", "\"\"\""]
        .iter()
        .any(|fence| line.strip_prefix(fence).is_some_and(|rest| !rest.contains(fence)))
}

fn seam(above: &Line, line: &Line) -> Option<Seam> {
    let blank = above.text[above.text.trim_end().len()..].matches('\n').count() > 1;
    if let Some(level) = line.heading_level() {
        return Some(Seam::Heading(level));
    }
    // An element's own tags stay behind, whatever leaves it.
    if above.tag().is_some_and(|tag| !tag.starts_with('/'))
        || line.tag().is_some_and(|tag| tag.starts_with('/'))
    {
        return Some(Seam::Blank);
    }
    let indented = line.indent() > above.indent() && above.heading_level().is_none();
    let start = line.text.trim_start();
    if line.is_numbered() || indented || start.starts_with('|') || line.is_rule() && !blank {
        None
    } else if line.is_bullet() {
        (line.indent() == above.indent() || line.indent() == 0).then_some(Seam::Bullet)
    } else if above.leads_in() || is_fence(start.lines().next().unwrap_or_default()) && !blank {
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

/// 1 for a line that opens an element, and -1 for the line that closes it.
fn element_nesting(lines: &[Line]) -> Vec<isize> {
    let mut nesting = vec![0; lines.len()];
    let mut open: Vec<(&str, usize)> = Vec::new();
    for (index, line) in lines.iter().enumerate() {
        let Some(tag) = line.tag() else { continue };
        let Some(name) = tag.strip_prefix('/') else {
            open.push((tag, index));
            continue;
        };
        if let Some(skipped) = open.iter().rev().take(MAX_DEPTH).position(|it| it.0 == name) {
            let opened = open.len() - 1 - skipped;
            (nesting[open[opened].1], nesting[index]) = (1, -1);
            open.truncate(opened);
        }
    }
    nesting
}

fn tokens(lines: &[Line]) -> u32 {
    lines.iter().fold(0, |sum, line| sum.saturating_add(line.tokens))
}

impl Line<'_> {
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

    fn is_rule(&self) -> bool {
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

    fn leads_in(&self) -> bool {
        self.text.trim_end().trim_end_matches('*').ends_with([':', '：'])
    }

    /// A closing brace counts, as after a template's tag or a value.
    fn ends_sentence(&self) -> bool {
        let text = self.text.trim_end().trim_end_matches(['*', '"', '\'', ')', '`']);
        text.ends_with(['.', '!', '?', '。', '！', '？', '}', '>'])
    }

    /// It says nothing by itself, and only heads or encloses other text.
    fn is_frame(&self) -> bool {
        let is_heading = self.heading_level().is_some() && !self.text.trim().contains('\n');
        is_heading || self.tag().is_some() || self.leads_in() || self.is_rule()
    }
}
