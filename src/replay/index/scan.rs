//! Cuts a block's text into pieces and finds the words in it that may name someone.
//!
//! A system prompt with a clock in it is a new block every time, and nearly all of it is as before. So
//! only the sentences that differ from the last one are scanned.

use super::pieces::{Cut, Pieces};
use crate::replay::identifiers::{self, Candidate, REACH_BYTES};

/// A label and its value reach this far from the sign that they are found by.
const MARGIN: usize = 3 * REACH_BYTES;
/// Texts are compared so many bytes at a time.
const STEP: usize = 32;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Scan {
    pub cuts: Vec<Cut>,
    /// Each with its offset.
    pub words: Vec<(usize, Candidate)>,
}

/// The last text that was scanned finely.
#[derive(Default)]
pub struct Scanner {
    text: String,
    scan: Scan,
}

impl Scan {
    pub fn new(text: &str, finely: bool, pieces: &Pieces) -> Self {
        let all = 0..text.len();
        Self { cuts: pieces.cut(text, all.clone(), finely), words: identifiers::find(text, all) }
    }
}

impl Scanner {
    pub fn scan(&mut self, text: &str, pieces: &Pieces) -> Scan {
        let (old, new) = (self.text.as_bytes(), text.as_bytes());
        let same_start = agreeing(old.chunks(STEP), new.chunks(STEP));
        let same_end = agreeing(old[same_start..].rchunks(STEP), new[same_start..].rchunks(STEP));
        // Cutting starts afresh after each sentence.
        let ends = self.scan.cuts.iter().map(|cut| cut.range.end);
        let mut ends = ends.filter(|&end| matches!(old[end - 1..], [b'\n', ..] | [b'.', b' ', ..]));
        let head = ends.clone().rfind(|end| end + MARGIN <= same_start).unwrap_or(0);
        let tail = ends.find(|&end| end >= old.len() - same_end + MARGIN).unwrap_or(old.len());
        let moved = |offset: usize| offset + new.len() - old.len();

        let Scan { mut cuts, mut words } = std::mem::take(&mut self.scan);
        let changed = cuts.partition_point(|it| it.range.end <= head)
            ..cuts.partition_point(|it| it.range.end <= tail);
        for cut in &mut cuts[changed.end..] {
            cut.range = moved(cut.range.start)..moved(cut.range.end);
        }
        cuts.splice(changed, pieces.cut(text, head..moved(tail), true));
        words.retain(|(offset, _)| !(head..tail).contains(offset));
        words.iter_mut().filter(|it| it.0 >= tail).for_each(|it| it.0 = moved(it.0));
        words.extend(identifiers::find(text, head..moved(tail)));
        words.sort_unstable();

        self.scan = Scan { cuts, words };
        text.clone_into(&mut self.text);
        self.scan.clone()
    }
}

/// The bytes in the chunks that are equal from the first on.
fn agreeing<'a>(
    one: impl Iterator<Item = &'a [u8]>,
    other: impl Iterator<Item = &'a [u8]>,
) -> usize {
    one.zip(other).take_while(|(one, other)| one == other).map(|(chunk, _)| chunk.len()).sum()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;

    const TEXT: &str = "(user |is |Customer:|org-7f3a|09:15|word |é|。|\\. |\n| ){0,250}";

    proptest! {
        #![proptest_config(Config {
            rng_seed: RngSeed::Fixed(5),
            failure_persistence: None,
            cases: 100,
            ..Config::default()
        })]

        #[test]
        fn what_came_before_changes_nothing(start in TEXT, middles in [TEXT; 3], end in TEXT) {
            let (mut scanner, pieces) = (Scanner::default(), Pieces::default());
            for middle in middles.iter().chain([&String::new(), &String::new()]) {
                let text = format!("{start}{middle}{end}");
                prop_assert_eq!(scanner.scan(&text, &pieces), Scan::new(&text, true, &pieces));
            }
        }
    }
}
