//! The breakpoints that a framework's own constants, calls and options stand for.

use super::Assembler;
use crate::flow::value::{Kind, Provenance, Value};
use crate::knowledge::MARKERS;
use crate::model::{Breakpoint, Part, PartKind, Placement, Role, Spelling, Ttl};
use crate::provider::request::role_named;

fn plain(spelling: Spelling, ttl: Ttl) -> Breakpoint {
    Breakpoint { spelling, ttl, placement: Placement::Block }
}

impl Assembler<'_, '_> {
    /// Lays out a block that is nothing but a marker, such as `create_cache_point()`, if it is one.
    pub(super) fn marker_block(&mut self, block: &Value) -> bool {
        let (name, span) = match (block.kind(), &block.declared) {
            (Kind::Record(_), Some(declared)) => (&declared.name, declared.span),
            (Kind::External(path, span), _) => (path, *span),
            (Kind::Input(input), _) if let Provenance::Made { by, .. } = &input.origin => {
                (by, input.span)
            }
            _ => return false,
        };
        let is_boundary = MARKERS.boundaries.ends(name);
        let is_marker = is_boundary || MARKERS.blocks.ends(name);
        if is_marker {
            let spelling = if is_boundary { Spelling::Framework } else { Spelling::CachePoint };
            self.breakpoint(plain(spelling, Ttl::Computed), span);
        }
        is_marker
    }

    /// LiteLLM marks the message at each point's `index`, or else those with its `role`.
    pub(super) fn injected_markers(&mut self, body: &Value) {
        let key = &MARKERS.injection_points;
        let Some(points) = self.evaluator.written_field(body, key) else { return };
        let span = self.place_of(body, key);
        for piece in points.pieces() {
            let Kind::Item { value, .. } = piece.kind() else { continue };
            let point = self.evaluator.force(value);
            let mut messages: Vec<_> =
                self.prompt.blocks.iter().map(|it| (it.message, it.role)).collect();
            messages.retain(|it| it.1 != Role::Tools);
            messages.dedup();
            if let Some(index) = self.evaluator.written_field(&point, "index") {
                let index = self.evaluator.linear(&index).and_then(|it| it.fixed());
                let index = index.map(|it| if it < 0 { it + messages.len() as i64 } else { it });
                messages = Vec::from_iter(
                    index.and_then(|it| messages.get(usize::try_from(it).ok()?).copied()),
                );
            } else {
                let role = self
                    .evaluator
                    .written_field(&point, "role")
                    .and_then(|it| role_named(&it.constant()?));
                messages.retain(|it| Some(it.1) == role);
            }
            for (message, _) in messages {
                let (parts, blocks) = (&mut self.prompt.parts, &self.prompt.blocks);
                let Some(last) = parts.iter().rposition(|it| blocks[it.block].message == message)
                else {
                    continue;
                };
                let kind = PartKind::Breakpoint(plain(Spelling::Framework, Ttl::Computed));
                parts.insert(last + 1, Part { kind, span, block: parts[last].block, scope: None });
            }
        }
    }
}
