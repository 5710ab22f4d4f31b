//! Plays request logs through the provider's cache rules.
//!
//! `log` reads records, and `index` reduces them to hashes in time order. `playback` plays them through
//! the `cache`. Each prompt then gets an `audit`: its `tiers`, the `causes` of its misses and a
//! `proposal`. All of it ends in a [`Summary`].

mod assumptions;
mod audit;
mod cache;
mod causes;
mod config;
mod conversations;
mod family;
mod hash;
mod identifiers;
mod index;
mod leaks;
mod ledger;
mod log;
pub mod manual;
mod origin;
mod playback;
mod prefix;
mod proposal;
mod rearrange;
mod render;
mod setup;
mod study;
mod summarise;
pub mod summary;
mod tiers;
mod timeline;
mod wire;

use indicatif::ProgressBar;
use rayon::prelude::*;

pub use causes::Reason;
pub use config::ReplayConfig;
pub use log::Source;
pub use origin::locate;
pub use summary::Summary;

use self::audit::Audit;
use self::family::Family;
use self::index::Index;
use self::playback::Playback;
use self::summarise::Summariser;
use self::timeline::Periods;
use crate::provider::ModelChoice;

pub struct Options<'a> {
    pub config: &'a ReplayConfig,
    pub model: ModelChoice<'a>,
    /// Put the text around each cause, and leaked identifiers, into the summary.
    pub show_values: bool,
    /// Counts the bytes that have been read.
    pub progress: ProgressBar,
}

pub fn replay(sources: &[Source], options: &Options) -> anyhow::Result<Summary> {
    let index = &Index::read(sources, options)?;
    let Some((first, last)) = index.intake.span else {
        let problems = summarise::problems(index, sources);
        let reasons: String = problems.iter().map(|it| format!("\n  {it}")).collect();
        anyhow::bail!("found no request to a model in the logs{reasons}");
    };
    let periods = Periods::covering(first, last, index.requests.len());
    let (playback, (links, families)) =
        rayon::join(|| Playback::run(index), || (conversations::link(index), Family::all(index)));
    let audits = families.par_iter().map(|it| Audit::new(it, &playback, &links, periods)).collect();
    let (outcomes, show_values) = (&playback.outcomes, options.show_values);
    let leaks = &leaks::find(index, &families);
    Ok(Summariser { index, sources, outcomes, leaks, periods, show_values }.summarise(audits))
}
