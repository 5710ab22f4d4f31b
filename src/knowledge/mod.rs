//! What is known of libraries and of customary names: the files of `rules/`, merged with the
//! user's config. Each part is read on first use, so that a run over one template pays for none.

mod caches;
mod effect;
mod hints;
mod library;
mod markers;
mod prefilter;
mod requests;
mod sinks;

use std::sync::OnceLock;

pub use caches::{CacheNames, CacheSettings, KeyedOn, Memoiser, Store};
pub use effect::{Effect, TypeEffect};
pub use hints::HINTS;
pub use library::{Calls, Library};
pub use markers::{MARKERS, Section, SectionOption};
use prefilter::Prefilter;
pub use prefilter::{Clues, SeenNames, any_within};
pub use requests::REQUESTS;
pub use sinks::{Naming, SinkSettings, Sinks};

/// The sections of the config that add to `rules/`.
#[derive(Clone, Copy)]
pub struct Additions<'a> {
    pub calls: &'a Calls,
    pub sinks: &'a SinkSettings,
    pub caches: &'a CacheSettings,
}

pub struct Knowledge<'a> {
    own: Additions<'a>,
    library: OnceLock<Library>,
    sinks: OnceLock<Sinks>,
    caches: OnceLock<CacheNames>,
    prefilter: OnceLock<Prefilter>,
}

impl<'a> Knowledge<'a> {
    pub fn new(own: Additions<'a>) -> Self {
        let (library, sinks, caches, prefilter) = Default::default();
        Self { own, library, sinks, caches, prefilter }
    }

    pub fn library(&self) -> &Library {
        self.library.get_or_init(|| Library::new(self.own.calls))
    }

    pub fn sinks(&self) -> &Sinks {
        self.sinks.get_or_init(|| Sinks::new(self.own.sinks))
    }

    pub fn caches(&self) -> &CacheNames {
        self.caches.get_or_init(|| CacheNames::new(self.own.caches))
    }

    /// Whether a name, or a word in a string, may put a marker on a request.
    pub fn may_mark(&self, name: &str) -> bool {
        self.prefilter.get_or_init(|| Prefilter::new(self)).markers.within(name)
    }

    /// The places in a source file that are worth parsing it for.
    pub fn clues<'t>(&self, path: &str, text: &'t str, seen: &mut SeenNames<'t>) -> Clues {
        self.prefilter.get_or_init(|| Prefilter::new(self)).scan(self, path, text, seen)
    }
}

fn parse<T: serde::de::DeserializeOwned>(rules: &str) -> T {
    toml::from_str(rules).expect("the tests read every file of rules/")
}
