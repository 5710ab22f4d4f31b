//! Everything that is worked out for one prompt. Prompts are audited in parallel.

use super::causes::{self, Causes};
use super::conversations::Link;
use super::family::{Blocks, Family};
use super::playback::Playback;
use super::proposal;
use super::rearrange::Rearranger;
use super::study::Study;
use super::summary::{Breakpoint, Prompt, Run, Strip};
use super::timeline::{Periods, Series};
use crate::model::{Role, Tier};
use crate::provider::format_ttl;

/// A new layout must save this share of the cost to be worth proposing.
const LEAST_SAVING: f64 = 0.005;
/// How many static pieces stand for a prompt when it is looked for in a project.
const FIXED_CLUES: usize = 24;
const SHORTEST_CLUE_TOKENS: u32 = 5;

pub struct Audit {
    pub prompt: Prompt,
    pub causes: Causes,
    pub proposed: Series,
    /// Some of its static pieces.
    pub fixed: Vec<u32>,
}

impl Audit {
    pub fn new(
        family: &Family,
        playback: &Playback,
        links: &[Option<Link>],
        periods: Periods,
    ) -> Self {
        let study = Study::new(family, &playback.outcomes, links);
        let (rearranger, example) = (Rearranger::new(&study), example(&study));
        let (causes, proposal) = rayon::join(
            || causes::find(&study),
            || proposal::propose(&study, &rearranger, example, periods),
        );
        let mut simulated = Series::default();
        for &number in &family.members {
            let period = periods.of(family.request(number).time);
            simulated.add(period, playback.outcomes[number as usize].charge());
        }
        let saves =
            proposal.charges.total().cost_usd < simulated.total().cost_usd * (1.0 - LEAST_SAVING);
        let proposed = if saves { proposal.charges } else { simulated.clone() };
        let prompt = Prompt {
            model: family.index.model(family.request(example)).name().to_owned(),
            requests: family.members.len(),
            tenants: study.tenants,
            users: study.users,
            simulated: simulated.total().into(),
            proposed: proposed.total().into(),
            current: strip(&study, &rearranger, example),
            rearranged: saves.then_some(proposal.strip),
            sharing: playback.sharing(family.index, &family.members),
            traffic: study.measured_traffic(),
        };
        Self { prompt, causes, proposed, fixed: fixed_pieces(&study, example) }
    }
}

/// The request of middling size.
fn example(study: &Study) -> u32 {
    let mut members = study.family.members.clone();
    let size = |&number: &u32| (study.outcomes[number as usize].charge().total() as u32, number);
    *members.select_nth_unstable_by_key(study.family.members.len() / 2, size).1
}

fn strip(study: &Study, rearranger: &Rearranger, example: u32) -> Strip {
    let (index, request) = (study.family.index, study.family.request(example));
    let (model, mut blocks) = (index.model(request), Blocks::default());
    study.family.load(request, &mut blocks);
    let last_answer = blocks.ids.iter().rposition(|&id| index.block(id).role == Role::Assistant);
    let (mut strip, mut so_far) = (Strip::default(), index.setup(request).lead);
    strip.push(Run { tier: Tier::Static, tokens: model.tokenizer.scale(so_far).likely });
    for (position, &id) in blocks.ids.iter().enumerate() {
        let (is_standing, end) = (position < blocks.standing, so_far + index.block(id).size(model));
        let rest = if !is_standing && Some(position) <= last_answer {
            Tier::History
        } else {
            Tier::Request
        };
        let mut reach = |tier, tokens| {
            strip.push(Run { tier, tokens: model.tokenizer.scale(tokens).likely - strip.tokens() });
        };
        so_far = end - index.block(id).tokens;
        for (piece, tier) in study.tiers.of(index.sorted(id)).filter(|_| position < blocks.opening)
        {
            so_far = end.min(so_far + index.piece(piece).tokens);
            let tier = rearranger.tier(tier, is_standing);
            let is_label = !is_standing && index.piece(piece).tokens < SHORTEST_CLUE_TOKENS;
            reach(if tier == Tier::Request || is_label { rest } else { tier }, so_far);
        }
        so_far = end;
        reach(rest, end);
        let marks = index.setup(request).marks.iter().filter(|mark| mark.block == position);
        strip.breakpoints.extend(marks.map(|mark| Breakpoint {
            prefix_tokens: model.tokenizer.scale(end).likely,
            ttl: format_ttl(model.provider.ttls[mark.lifetime].ttl),
        }));
    }
    strip
}

fn fixed_pieces(study: &Study, example: u32) -> Vec<u32> {
    let (index, mut blocks) = (study.family.index, Blocks::default());
    study.family.load(study.family.request(example), &mut blocks);
    let prose =
        blocks.ids[..blocks.opening].iter().filter(|&&id| index.block(id).role != Role::Tools);
    let pieces = prose.flat_map(|&id| study.tiers.of(id));
    let telling = |&(id, tier): &(u32, Tier)| {
        tier == Tier::Static && index.piece(id).tokens >= SHORTEST_CLUE_TOKENS
    };
    pieces.filter(telling).map(|(id, _)| id).take(FIXED_CLUES).collect()
}
