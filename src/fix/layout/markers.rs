//! Writes the plan's markers on a request's tools and system blocks. Those on messages stay.

use std::collections::BTreeMap;
use std::time::Duration;

use super::data::Request;
use crate::base::Span;
use crate::fix::edit::{Edit, Proposal};
use crate::model::{Role, Spelling};
use crate::plan::{Audience, Plan};
use crate::provider::{Marker, request};
use crate::template::tree::Node;

pub(super) fn write(request: &Request) -> Proposal {
    let super::Subject { project, prompt, model, .. } = request.subject;
    let plan = Plan::new(prompt, project.config.planning(model));
    let opening =
        prompt.parts.iter().take_while(|it| matches!(prompt.role(it), Role::Tools | Role::System));
    let is_opening = |span: Span| opening.clone().any(|part| part.span.contains(span));
    // A marker covers its whole block, also a value that could not be split off.
    let ends_its_block = |after: Span| {
        let block = request.item_at(after).map(|(list, index)| list.items()[index].span);
        let below = block.map_or(after, |it| Span { start: after.end, ..it });
        !opening.clone().any(|part| below.contains(part.span) && super::varies(part))
    };
    let planned: Vec<_> =
        plan.current.breakpoints.iter().filter(|it| ends_its_block(it.after)).collect();
    // A marker that the plan lacks stays if anything reads it, with a TTL that keeps the order.
    let kept = plan.written.breakpoints.iter().map(|written| {
        let next = planned.iter().find(|it| it.prefix_tokens >= written.prefix_tokens);
        let ttl = next.map_or(request.model.provider.default_lifetime().ttl, |next| next.ttl);
        (written.after, (written.audience != Audience::Nobody).then_some(ttl), false)
    });
    let mut wanted = BTreeMap::new();
    for (after, ttl, is_planned) in
        kept.chain(planned.iter().map(|it| (it.after, Some(it.ttl), true)))
    {
        if let Some((list, index)) = request.item_at(after).filter(|_| is_opening(after))
            && (is_planned || present(list, index).is_some())
        {
            wanted.insert((list.span, index), (list, ttl));
        }
    }
    if wanted.values().all(|(_, ttl)| ttl.is_none()) {
        return Err("no shared text that can carry a marker reaches the model's minimum".to_owned());
    }
    let edits =
        wanted.into_iter().filter_map(|((_, index), (list, ttl))| set(request, list, index, ttl));
    Ok(edits.collect())
}

/// The map that holds the marker of a list's item: the item, or on Bedrock the one after it.
fn present(list: &Node, index: usize) -> Option<usize> {
    let has = |index: usize, own_item: bool| {
        let marker = list.items().get(index).and_then(|item| request::marker(&item));
        marker.is_some_and(|it| (it.spelling == Spelling::CachePoint) == own_item).then_some(index)
    };
    has(index, false).or_else(|| has(index + 1, true))
}

/// Gives an item a marker with this TTL, or none.
fn set(request: &Request, list: &Node, index: usize, ttl: Option<Duration>) -> Option<Edit> {
    let (model, dialect) = (&request.model, request.subject.prompt.dialect);
    let Some(holder) = present(list, index) else {
        let (marker, item) = (model.marker(dialect, ttl?)?, &list.items()[index]);
        if model.spelling(dialect) == Some(Spelling::CachePoint) {
            let text = if request.is_flow(list) {
                format!("{{{}}}", marker.json())
            } else {
                yaml(&marker)
            };
            return Some(request.add_after(list, item.span.start, item, &text));
        }
        let (key, last) = item.entries().last()?;
        let text = if request.is_flow(item) { marker.json() } else { yaml(&marker) };
        return Some(request.add_after(item, key.span.start, last, &text));
    };
    let map = &list.items()[holder];
    let old = request::marker(&map)?;
    let entry = map.entries().iter().position(|entry| std::ptr::eq(&entry.1, old.node))?;
    let Some(ttl) = ttl else {
        let items = list.items().iter().map(|item| (item.span.start, item));
        let entries = map.entries().iter().map(|(key, value)| (key.span.start, value));
        return match holder == index {
            true => request.remove(&entries.collect::<Vec<_>>(), entry),
            false => request.remove(&items.collect::<Vec<_>>(), holder),
        };
    };
    let marker = model.marker(dialect, ttl)?;
    let range = map.entries()[entry].0.span.start as usize..request.end_of(old.node);
    let unchanged = model.provider.lifetime(&old.ttl).is_some_and(|it| it.ttl == ttl);
    let has_comment = request.source[range.clone()].contains(['#', '/']);
    let text = if request.is_flow(map) { marker.json() } else { yaml(&marker) };
    (!unchanged && !has_comment).then(|| Edit::replace(map.span.file, range, text))
}

fn yaml(marker: &Marker) -> String {
    let fields: Vec<_> =
        marker.fields.iter().map(|(name, value)| format!("{name}: {value}")).collect();
    format!("{}: {{{}}}", marker.key, fields.join(", "))
}
