//! Model names reduced to what tells models apart, so that every way to write one compares equal.

/// Words from which on a name only says which snapshot is meant.
const SNAPSHOT_WORDS: &[&str] = &["latest", "preview", "exp", "beta"];
/// Larger numbers are sizes or dates.
const HIGHEST_VERSION: u32 = 19;

/// `claude-3-5-sonnet-20241022` and `Claude Sonnet 3.5` are both `claude sonnet`, version 3.5.
#[derive(Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct Name<'a> {
    pub words: Vec<&'a str>,
    pub version: Vec<u32>,
}

impl<'a> Name<'a> {
    pub fn new(pieces: &[&'a str]) -> Self {
        let mut name = Self::default();
        for (index, &piece) in pieces.iter().enumerate() {
            let revision = piece == "v" && index > 1;
            let number = piece.parse::<u32>().ok();
            let date = number.is_some() && piece.len() > 2;
            if revision || date || SNAPSHOT_WORDS.contains(&piece) {
                break;
            }
            match number {
                Some(0) => {}
                Some(number @ ..=HIGHEST_VERSION) => name.version.push(number),
                _ => name.words.push(piece),
            }
        }
        name
    }

    pub fn shared_words(&self, other: &Self) -> usize {
        self.words.iter().filter(|word| other.words.contains(word)).count()
    }
}

/// The runs of letters and the runs of digits in a lower-case id.
pub(super) fn pieces(id: &str) -> Vec<&str> {
    let mut pieces = Vec::new();
    for mut word in id.split(|c: char| !c.is_ascii_alphanumeric()) {
        while let Some(first) = word.bytes().next() {
            let length =
                word.bytes().take_while(|it| it.is_ascii_digit() == first.is_ascii_digit());
            let (piece, rest) = word.split_at(length.count());
            pieces.push(piece);
            word = rest;
        }
    }
    pieces
}
