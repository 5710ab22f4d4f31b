//! Asks the evaluator for what the rules need: prompts, the markers on requests, and the
//! application's own caches.
//!
//! ```python
//! def build_system_prompt(user):
//!     return f"You help {user.name}."
//! ```
//!
//! The function's name makes its result a [sink](sinks): a term at which a prompt starts. The
//! evaluator gives its value, the [assembler](assemble) lays that out as text and inputs, and the
//! [judge] gives `user.name` its tier. A prompt that is only a piece of a larger one is [dropped](cover).

mod assemble;
mod caches;
mod cover;
mod fate;
mod fresh;
mod inspector;
mod judge;
mod markers;
mod requests;
mod roots;
mod sinks;
mod world;

use std::panic::{self, AssertUnwindSafe};

use rayon::prelude::*;
use rustc_hash::FxHashSet;

pub use world::Settings;
use world::World;

use crate::base::{FileId, Span};
use crate::files::Files;
use crate::form::Language;
use crate::model::{Facts, Prompt, Role, Skipped};
use crate::semantic::file_name;

/// A bug that one file meets should not hide the findings of all the others.
fn guarded<T>(file: FileId, work: impl FnOnce() -> T) -> Result<T, Skipped> {
    panic::catch_unwind(AssertUnwindSafe(work)).map_err(|_| {
        let reason = "it could not be read, through a bug in prefixlint";
        Skipped { is_gap: false, ..Skipped::gap(Span::new(file, 0..0), reason) }
    })
}

pub fn trace(files: &Files, settings: Settings, place: Span) -> Vec<Prompt> {
    roots::at(&World::new(files, settings), place)
}

pub fn facts(files: &Files, settings: Settings) -> Facts {
    let world = &World::new(files, settings);
    let in_file = |file| {
        let mut found = match world.program.language(file) {
            Language::Template => roots::in_template_file(world, file),
            _ => roots::in_source_file(world, file),
        };
        found.caches = caches::in_file(world, file, &mut found.skipped);
        found
    };
    let failed = |skipped| roots::Found { skipped: vec![skipped], ..roots::Found::default() };
    let found = Vec::from_iter(files.ids()).into_par_iter().with_max_len(4);
    let found = found.map(|file| guarded(file, || in_file(file)).unwrap_or_else(failed));
    // Side by side, so that no thread idles while another ends a long function.
    let (found, (marked, answers)) = rayon::join(
        || found.reduce(roots::Found::default, roots::Found::and),
        || rayon::join(|| markers::read(world), || requests::answers(world)),
    );
    let roots::Found { templates, in_code, rendered, caches, skipped } = found;

    let included: FxHashSet<_> = (templates.iter())
        .flat_map(|(prompt, includes)| includes.iter().filter(|&&it| it != prompt.span.file))
        .copied()
        .collect();
    let rendered = FxHashSet::from_iter(rendered);
    let stands_alone = |prompt: &Prompt| {
        let file = prompt.span.file;
        !rendered.contains(&file)
            && (!included.contains(&file) || is_more_than_a_partial(files, prompt))
    };
    let prompts = templates.into_iter().map(|(prompt, _)| prompt).filter(stands_alone).collect();
    let mut facts = Facts { prompts, caches, skipped, ..Facts::default() };
    caches::drop_repeats(&mut facts.caches);
    let mut in_code = cover::drop_pieces(in_code);
    facts.skipped.extend(markers::join(world, marked, &mut in_code));
    facts.prompts.extend(in_code);
    requests::add_to(answers, &mut facts);
    facts.prompts.sort_by_key(|prompt| prompt.span);
    facts.skipped.extend(world.program.problems().map(|problem| Skipped {
        file: problem.span.file,
        span: Some(problem.span),
        reason: problem.message.clone(),
        is_gap: false,
    }));
    facts.skipped.sort();
    facts.skipped.dedup();
    facts
}

/// One system prompt may extend another, and one key of a file may be included while the rest are not.
fn is_more_than_a_partial(files: &Files, prompt: &Prompt) -> bool {
    let is_system = prompt.blocks.iter().any(|block| block.role == Role::System);
    !prompt.symbol.is_empty()
        || is_system && !file_name(files.path(prompt.span.file)).starts_with('_')
}
