//! Finds markers that are made, or that a caller sends, and that no request gets.

use crate::base::FileId;
use crate::extract::World;
use crate::extract::inspector::Inspector;
use crate::extract::markers;
use crate::flow::value::FrameId;
use crate::form::TypeDefinition;
use crate::knowledge::{Clues, Effect, MARKERS, REQUESTS};
use crate::model::Spelling;
use crate::model::request::{LostMarker, Site};
use crate::semantic::{FunctionRef, TermKind};

impl Inspector<'_> {
    /// Calls that are statements, of functions that return a marked copy and change nothing.
    pub(super) fn unused_copies(&mut self, frame: FrameId) -> Vec<LostMarker> {
        let (summary, reach) = (self.summary(frame), &self.world.reach);
        let mut found = Vec::new();
        for &term in &summary.statements {
            let Some(call) = self.call(frame.at(term)).filter(|it| reach.may_mark(&it.name)) else {
                continue;
            };
            let callees = self.enter(frame.at(term));
            let changes_nothing = |&callee: &FrameId| {
                let summary = self.summary(callee);
                let mut outputs =
                    summary.parameters_after.iter().chain([&summary.receiver_after]).flatten();
                let marked = reach.marked_terms(self.program, summary, false);
                outputs.all(|&it| !marked[it.0 as usize])
                    && summary.module_writes.is_empty()
                    && summary.statements.iter().all(|it| {
                        !marked[it.0 as usize]
                            || self.call(callee.at(*it)).is_some_and(|call| {
                                self.may_have(callee.at(*it), call, Effect::mutates)
                            })
                    })
            };
            if !callees.is_empty() && callees.iter().all(changes_nothing) {
                let copy = self.evaluator.at(frame.at(term));
                let source = call.name.to_string();
                let lost = LostMarker {
                    site: self.site_at(frame.at(term)),
                    source,
                    is_converted: false,
                    others: Vec::new(),
                };
                found.extend(
                    markers::holds_a_marker(&mut self.evaluator, reach, &copy).then_some(lost),
                );
            }
        }
        found
    }
}

/// A file that names no marker, and copies the text of blocks that may have a `cache_control` into
/// the request of an API that takes markers. The first such block stands for the others.
pub(super) fn converters(world: &World) -> Vec<LostMarker> {
    let program = &world.program;
    let has_a_marker = |class: &TypeDefinition| {
        class.fields.iter().any(|it| MARKERS.spelling(&it.name) == Some(Spelling::CacheControl))
    };
    let homes = program.clues().filter(|it| !it.1.markers.is_empty()).map(|it| it.0);
    let homes = Vec::from_iter(
        homes.filter(|&it| program.module(it).is_some_and(|it| it.types.iter().any(has_a_marker))),
    );
    let is_likely = |&(file, _): &(FileId, &Clues)| {
        homes.iter().any(|&home| program.may_use(file, home))
            && REQUESTS.marked_targets.iter().any(|it| program.mentions(file, it))
            && world.reach.functions.iter().all(|it| it.file != file)
    };
    let in_file = |(file, _)| {
        let mut copies = program.functions(file).filter_map(|it| copied_text(world, it.0, &homes));
        let first = copies.next()?;
        Some(LostMarker { others: copies.map(|it| it.site.span).collect(), ..first })
    };
    program.clues().filter(is_likely).filter_map(in_file).collect()
}

fn copied_text(world: &World, function: FunctionRef, homes: &[FileId]) -> Option<LostMarker> {
    let (program, definition) = (&world.program, world.program.function(function));
    let declared = definition.parameters.iter().filter_map(|it| it.declared.as_ref());
    let mut classes = declared
        .flat_map(|it| it.arguments.iter().chain([it]))
        .filter_map(|it| program.class_named(it));
    let class = classes.find(|it| homes.contains(&it.file))?;
    let summary = program.summary(function);
    let is_text = |name: &str| name.eq_ignore_ascii_case("text");
    let is_copied = |term| {
        summary.depends(
            term,
            |it| matches!(&summary.term(it).kind, TermKind::Field { name, .. } if is_text(name)),
        )
    };
    let (_, block) = summary.terms().rfind(|(_, term)| {
        matches!(&term.kind, TermKind::Record { entries, .. } if entries.iter().any(|it| is_text(&it.0) && is_copied(it.1)))
    })?;
    let site = Site { span: block.span, symbol: definition.name.to_string() };
    let source = program.definition(class).name.to_string();
    Some(LostMarker { site, source, is_converted: true, others: Vec::new() })
}
