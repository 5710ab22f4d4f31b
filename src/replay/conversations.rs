//! Finds, for each request, the turn before it in its conversation. Logs seldom say.

use std::hash::BuildHasher;
use std::sync::LazyLock;

use regex::Regex;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::hash;
use super::index::{Index, Request};
use super::setup::is_standing;
use crate::model::Role;

/// How far into a message it says that it is a summary, and how far into the history that message stands.
const SUMMARY_REACH: usize = 200;
const SUMMARY_BLOCKS: usize = 3;

#[derive(Clone, Copy, Debug)]
pub struct Link {
    /// An index into the requests.
    pub earlier: u32,
    pub kind: Continuation,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Continuation {
    /// It sends all the earlier messages again.
    Extends,
    /// It sends all but the earlier request's newest turn, which has changed.
    ChangesNewest,
    /// It has dropped or edited older messages.
    Rewrites,
    /// It has cut the history far down in one step, often to a summary.
    Compacts,
}

/// The hashes by which a later turn can know a request.
#[derive(Default)]
struct Marks {
    /// Its messages up to each answer, and at last all of them.
    before_answers: Vec<u64>,
    /// Its messages up to the end of each answer.
    after_answers: Vec<u64>,
    /// The last block of each answer.
    answers: Vec<u64>,
}

pub fn link(index: &Index) -> Vec<Option<Link>> {
    if !index.requests.iter().any(|it| index.blocks_of(it).any(|id| is_answer(index, id))) {
        return vec![None; index.requests.len()];
    }
    let mut latest = FxHashMap::<u64, u32>::default();
    let mut marks = Marks::default();
    let link = |(number, request): (u32, &Request)| {
        marks.load(index, request);
        let previous = latest.insert(owner(request), number);
        let found = marks.find(&latest).and_then(|link| match link.kind {
            Continuation::Rewrites => rewrite(index, request, link.earlier),
            _ => Some(link),
        });
        let link = found.or_else(|| {
            let summarised = previous.filter(|_| opens_with_summary(index, request))?;
            rewrite(index, request, summarised).filter(|link| link.kind == Continuation::Compacts)
        });
        for list in [&marks.before_answers, &marks.after_answers, &marks.answers] {
            latest.extend(list.last().map(|&mark| (mark, number)));
        }
        link
    };
    (0..).zip(&index.requests).map(link).collect()
}

/// Whether a message begins as in `Here is a summary of the conversation so far`.
pub fn summarises(text: &str) -> bool {
    static OPENING: LazyLock<Regex> = LazyLock::new(|| {
        let (summary, past) = ("summary|compacted", "conversation|earlier|previous|so far|history");
        let pattern = format!(
            "(?i-u)^[ -/:-@\\[]*summary|<summary>|({summary})[ -~]*({past})|({past})[ -~]*({summary})"
        );
        Regex::new(&pattern).expect("a test uses it")
    });
    OPENING.is_match(&text[..text.floor_char_boundary(SUMMARY_REACH)])
}

fn opens_with_summary(index: &Index, request: &Request) -> bool {
    messages(index, request).take(SUMMARY_BLOCKS).any(|id| index.block(id).summarises)
}

fn owner(request: &Request) -> u64 {
    hash::chain(0, FxBuildHasher.hash_one((request.tenant, request.user)))
}

fn is_answer(index: &Index, block: u32) -> bool {
    index.block(block).role == Role::Assistant
}

fn messages<'a>(index: &'a Index, request: &Request) -> impl Iterator<Item = u32> + 'a {
    index.blocks_of(request).skip_while(|&id| is_standing(index.block(id).role))
}

impl Marks {
    fn load(&mut self, index: &Index, request: &Request) {
        for list in [&mut self.before_answers, &mut self.after_answers, &mut self.answers] {
            list.clear();
        }
        let owner = owner(request);
        let (mut so_far, mut answer) = (owner, None);
        for id in messages(index, request) {
            match (answer.take(), is_answer(index, id)) {
                (None, true) => self.before_answers.push(so_far),
                (Some(last), false) => {
                    self.after_answers.push(so_far);
                    self.answers.push(hash::chain(!owner, u64::from(last)));
                }
                _ => {}
            }
            answer = is_answer(index, id).then_some(id);
            so_far = hash::chain(so_far, id.into());
        }
        self.before_answers.push(so_far);
    }

    /// The request's own marks come last in each list, and would only find its siblings.
    fn find(&self, latest: &FxHashMap<u64, u32>) -> Option<Link> {
        let newest = |list: &[u64], kind| {
            let mut earlier = list.iter().enumerate().rev().skip(1);
            earlier
                .find_map(|(turn, mark)| Some((turn, Link { earlier: *latest.get(mark)?, kind })))
        };
        let extends = newest(&self.before_answers, Continuation::Extends);
        let changes = newest(&self.after_answers, Continuation::ChangesNewest);
        let rewrites = newest(&self.answers, Continuation::Rewrites);
        // The answer of a turn is first sent with the turn after it.
        let later = |found: Option<(usize, Link)>| found.map(|(turn, link)| (turn + 1, link));
        let found = [later(rewrites), later(changes), extends].into_iter().flatten();
        found.max_by_key(|&(turn, _)| turn).map(|(_, link)| link)
    }
}

/// One answer in common may be chance, when answers are as short as "Done."
fn rewrite(index: &Index, request: &Request, earlier: u32) -> Option<Link> {
    let ours: FxHashSet<_> = messages(index, request).collect();
    let (repeated, all) = messages(index, &index.requests[earlier as usize])
        .fold((0, 0), |(repeated, all), id| (repeated + usize::from(ours.contains(&id)), all + 1));
    // A sliding window keeps its length.
    let shrinks = messages(index, request).count() * 3 <= all * 2;
    if shrinks && (repeated >= 2 || opens_with_summary(index, request)) {
        return Some(Link { earlier, kind: Continuation::Compacts });
    }
    (repeated >= 2 && repeated * 2 > all).then_some(Link { earlier, kind: Continuation::Rewrites })
}
