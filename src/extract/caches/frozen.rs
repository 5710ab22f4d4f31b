//! What an entry holds that can change under its key.

use super::container::Owner;
use super::reads::{Read, Reads, Root};
use super::site::Site;
use crate::extract::inspector::Inspector;
use crate::model::Evidence;
use crate::model::cache::{Changing, Content, Frozen, KeyPart};

/// Through more functions than this, a read may well serve something other than the text.
const MAX_DISTANCE: usize = 3;

impl Inspector<'_> {
    pub fn frozen(&self, site: &Site, reads: &Reads, content: Content) -> Vec<Frozen> {
        let inputs = self.inputs(reads).into_iter().filter(|read| !site.key.holds(read));
        let mut frozen: Vec<_> =
            inputs.filter_map(|read| self.changes(site, read, content)).collect();
        for (name, place) in reads.variables.iter().filter(|it| !site.key.variables.contains(&it.1))
        {
            let span = self.span(*place);
            let max_age = self.world.classifier.declared(name, span.file).and_then(|it| it.max_age);
            let is_keyed = |read: &Read| site.key.holds(read) && self.path(read.place) == name;
            if max_age.is_some() && !reads.inputs.iter().any(is_keyed) {
                let (name, evidence) = (name.to_string(), Evidence::Declared);
                frozen.push(Frozen { name, kind: Changing::Data, span, evidence, max_age });
            }
        }
        frozen.sort_by_key(|it| (std::cmp::Reverse(it.evidence), it.kind, it.span));
        frozen
    }

    fn changes(&self, site: &Site, read: &Read, content: Content) -> Option<Frozen> {
        let way = &read.way;
        let part = self.part_of(read);
        let (kind, name, span) = match &read.root {
            Root::Changing(Changing::Clock, _) if way.printed.is_none() && !way.is_sent => {
                return None;
            }
            Root::Changing(Changing::Data, name) if part == Some(KeyPart::Permissions) => {
                (Changing::Permissions, name.to_string(), self.span(read.place))
            }
            Root::Changing(kind, name) => (*kind, name.to_string(), self.span(read.place)),
            // The user is in the key, but what they may do is not.
            _ if part == Some(KeyPart::Permissions)
                && site.key.has(KeyPart::User)
                && !site.key.has(KeyPart::Permissions) =>
            {
                (Changing::Permissions, self.shown_name(read), way.used?)
            }
            _ => return None,
        };
        // A prompt is frozen for one conversation on purpose: that keeps the provider's cache warm.
        let is_short_lived = matches!(site.owner, Owner::Run(_))
            || site.key.has(KeyPart::Session)
            || site.owner == Owner::Instance
                && !site.key.has(KeyPart::Tenant)
                && !site.key.has(KeyPart::User)
                && (content != Content::Answer
                    || site.key.held.iter().all(|it| it.root == Root::Receiver));
        let is_distant = self.chain(read.place).count() > MAX_DISTANCE;
        // What is looked up by a model's name describes that model, and is seldom text for it.
        let is_catalogue = content == Content::Context && site.key.has(KeyPart::Model);
        let is_weak = is_short_lived
            || is_catalogue
            || is_distant
            || site.key.is_given
            || content == Content::Embedding;
        let tiers = self.world.classifier.settings.budgets;
        let tier = if kind == Changing::Permissions {
            KeyPart::Permissions.tier()
        } else {
            part.and_then(KeyPart::tier)
        };
        Some(Frozen {
            name,
            kind,
            span,
            evidence: if is_weak { Evidence::WeakName } else { Evidence::Name },
            max_age: tier.and_then(|tier| tiers.get(&tier)).map(|budget| budget.max_age.0),
        })
    }
}
