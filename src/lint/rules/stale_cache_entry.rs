//! `stale-cache-entry`.

use humantime::format_duration;

use crate::base::Label;
use crate::lint::cache::severity;
use crate::lint::subject::Words;
use crate::model::Finding;
use crate::model::cache::{Cache, Changing, Frozen, Lifetime};

pub(in crate::lint) fn check(cache: &Cache) -> Option<Finding> {
    cache.frozen.iter().find_map(|frozen| judge(cache, frozen))
}

fn judge(cache: &Cache, frozen: &Frozen) -> Option<Finding> {
    let (what, advice) = match frozen.kind {
        Changing::Clock => {
            ("the time", "read the clock outside the cached work, or give the entry a TTL")
        }
        Changing::Permissions => {
            ("permissions", "put the permissions in the key, or give the entry a short TTL")
        }
        Changing::Data => (
            "data",
            "give the entry a TTL, put the data's version in the key, or remove the entry when the data changes",
        ),
    };
    let held = format!("the cached {} holds {what} from `{}`", cache.content.name(), frozen.name);
    // No event tells a cache that time has passed.
    let is_renewed = cache.is_invalidated && frozen.kind != Changing::Clock;
    let words = match (cache.lifetime, frozen.max_age) {
        _ if is_renewed => return None,
        (Lifetime::Forever, _) => Words::new(
            format!("{held} and never expires, so it is still served after that changes"),
            advice,
        ),
        (Lifetime::Fixed(ttl), Some(max_age)) if ttl > max_age => {
            let [ttl, max_age] = [ttl, max_age].map(format_duration);
            Words::new(
                format!("{held} for {ttl}, but that stays true for only {max_age}"),
                format!("lower the TTL to {max_age}, or put a version of it in the key"),
            )
        }
        _ => return None,
    };
    let primary = Label::new(cache.lookup, "its entries outlive what they hold");
    let trail = [Label::new(frozen.span, "this is read only on a miss")];
    let finding = cache.finding(severity(frozen.evidence), primary, trail, words);
    Some(Finding { variable: frozen.name.clone(), ..finding })
}
