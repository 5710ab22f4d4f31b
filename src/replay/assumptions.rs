//! What a replay had to take for granted, in sentences.

use std::collections::BTreeSet;
use std::time::Duration;

use super::index::{Index, MEDIA_TOKENS};
use super::leaks::Leaks;
use super::setup::Setup;
use crate::base::wording::{clean, counted, thousands};
use crate::provider::{Fact, Model, format_ttl};

const MOST_ABOUT_MODELS: usize = 10;

pub fn list(index: &Index, leaks: &Leaks) -> Vec<String> {
    let Index { requests, intake, .. } = index;
    let having =
        |has: fn(&Setup) -> bool| requests.iter().filter(|it| has(index.setup(it))).count();
    let counts = [
        (
            intake.untimed,
            "request",
            "without a time: played in the log's order, one second apart; `replay.time` names the field",
        ),
        (
            having(|setup| setup.marks_assumed),
            "request",
            "whose markers the log does not show: breakpoints are assumed after the system prompt \
             and on the newest turn of a conversation",
        ),
        (
            having(|it| it.rejected.is_some()),
            "request",
            "that the provider rejects: priced as uncached",
        ),
        (
            having(|setup| setup.has_stored_context),
            "request",
            "with context stored at the provider: only what the log holds is played",
        ),
        (intake.other_records, "record", "of no billed call to a model: left out"),
        (
            index.small.total().requests,
            "request",
            "too small to cache, late in a large log: counted in the totals, and not among the prompts or causes",
        ),
        (leaks.shared.len(), "identifier", "in text that many share: taken as static, and no leak"),
        (
            index.names.met_late(),
            "identifier",
            "first met late in a large log: not looked for in all the requests before",
        ),
    ];
    let counts = counts.into_iter().filter(|(count, ..)| *count > 0);
    let mut list: Vec<_> =
        counts.map(|(count, noun, clause)| format!("{} {clause}", counted(count, noun))).collect();
    list.extend(about_models(index).into_iter().take(MOST_ABOUT_MODELS));
    let anonymous = requests.iter().all(|it| it.tenant.is_none() && it.user.is_none());
    if anonymous {
        list.push(
            "no record names a tenant or a user; `replay.tenant` and `replay.user` name the fields"
                .into(),
        );
    }
    if intake.usage_omits_cache {
        list.push("the logged usage has no count of cached tokens, so it is not shown".into());
    }
    if intake.has_cut_text {
        list.push("the logger truncated long text: its size is restored, and a change or a leak in the gaps cannot be seen".into());
    }
    if intake.has_media {
        list.push(format!(
            "an image or a document counts as {} tokens",
            thousands(MEDIA_TOKENS.into())
        ));
    }
    list.push("simulated token counts are estimates".into());
    list
}

fn about_models(index: &Index) -> BTreeSet<String> {
    let unknown = index.models.iter().filter_map(Model::assumption).map(|it| clean(&it));
    let automatic = index.requests.iter().map(|request| index.setup(request));
    let lifetimes: BTreeSet<_> =
        automatic.filter_map(|it| Some((it.model, it.automatic_ttl?))).collect();
    let guessed = lifetimes.into_iter().filter_map(|(model, ttl)| {
        let (model, ttl) = (&index.models[model], format_ttl(Duration::from_micros(ttl as u64)));
        let provider = &model.provider.name;
        (!model.confirms(Fact::Ttls)).then(|| {
            format!("{provider} promises no lifetime, so entries are taken to last {ttl} unread")
        })
    });
    unknown.chain(guessed).collect()
}
