//! Who shares the entries of an application's cache, going by its key.

use super::Audience;
use crate::model::cache::{Cache, KeyPart};

pub struct Keyed<'a> {
    pub cache: &'a Cache,
    /// As written: `tenant.id`.
    pub key: Vec<String>,
    pub audience: Audience,
}

impl<'a> Keyed<'a> {
    pub(super) fn new(cache: &'a Cache) -> Self {
        let lacks = |part: KeyPart| cache.unkeyed.iter().any(|it| it.part == part);
        let scope = |part: KeyPart| match part {
            _ if lacks(KeyPart::Tenant) => None,
            KeyPart::Tenant => Some(Audience::Tenant),
            _ if lacks(KeyPart::User) => None,
            KeyPart::User => Some(Audience::User),
            KeyPart::Session => Some(Audience::Conversation),
            _ => None,
        };
        let is_known = cache.is_key_in_sight || lacks(KeyPart::Tenant) || lacks(KeyPart::User);
        let otherwise = if is_known { Audience::Everyone } else { Audience::Unknown };
        let audience = cache.key.iter().filter_map(|it| scope(it.part?)).max().unwrap_or(otherwise);
        Self { cache, key: cache.key.iter().map(|it| it.name.clone()).collect(), audience }
    }
}
