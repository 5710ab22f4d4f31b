//! Builds prompts from the common form. It knows no syntax, and what libraries do is data.
//!
//! Each function and template is [summarised](summary) once. From each template and each
//! [sink](sinks) in code, the [resolver](resolve) follows only what the prompt depends on, and the
//! [assembler](assemble) lays the result out, with a tier for each input from the [judge].

mod assemble;
pub mod caches;
mod cover;
mod judge;
pub mod library;
mod markers;
mod placeholder;
pub mod program;
mod resolve;
mod roots;
pub mod sinks;
mod summary;
mod templates;
mod trail;
mod value;

use std::panic::{self, AssertUnwindSafe};
use std::sync::OnceLock;

use rayon::prelude::*;
use rustc_hash::FxHashSet;

use crate::files::Files;
use crate::form::Language;
use crate::model::{Facts, Prompt, Role, Skipped, Tier};
use crate::tier::{Classifier, Context, Verdict};
use program::Program;
use sinks::Sinks;
use templates::{Templates, file_name};

/// The sections of the config that bear on analysis.
pub struct Settings<'a> {
    pub templates: crate::template::Settings<'a>,
    pub tiers: crate::tier::Settings<'a>,
    pub calls: &'a library::Calls,
    pub sinks: &'a sinks::Names,
    pub caches: &'a caches::CacheSettings,
}

/// What all threads share.
pub struct World<'p> {
    program: Program<'p>,
    templates: Templates<'p>,
    classifier: Classifier<'p>,
    own_sinks: &'p sinks::Names,
    own_caches: &'p caches::CacheSettings,
    sinks: OnceLock<Sinks>,
    caches: OnceLock<caches::Vocabulary>,
}

impl World<'_> {
    fn sinks(&self) -> &Sinks {
        self.sinks.get_or_init(|| Sinks::new(self.own_sinks))
    }

    fn guess(&self, name: &str, label: &str, context: Context) -> Option<Verdict> {
        self.classifier.guess(name, label, context)
    }

    fn is_history(&self, name: &str) -> bool {
        let is_messages = || {
            name.ends_with("essages") && !self.sinks().is_system_prompt(name.trim_end_matches('s'))
        };
        self.guess(name, "", Context::Template).is_some_and(|guess| guess.tier == Tier::History)
            || is_messages()
    }
}

pub fn analyse(files: &Files, settings: Settings) -> Facts {
    let world = World {
        program: Program::scan(files, settings.calls),
        templates: Templates::new(files, settings.templates),
        classifier: Classifier::new(files, settings.tiers),
        own_sinks: settings.sinks,
        own_caches: settings.caches,
        sinks: OnceLock::new(),
        caches: OnceLock::new(),
    };
    let ids: Vec<_> = files.ids().collect();
    let in_file = |file| match world.program.language(file) {
        Language::Template => roots::in_template_file(&world, file),
        _ => roots::in_source_file(&world, file),
    };
    // A bug that one file meets should not hide the findings of all the others.
    let guarded = |file| {
        panic::catch_unwind(AssertUnwindSafe(|| in_file(file)))
            .unwrap_or_else(|_| roots::Found::failed(file))
    };
    let found: Vec<_> = ids.into_par_iter().with_max_len(16).map(guarded).collect();

    let templates = found.iter().flat_map(|found| &found.templates);
    let included: FxHashSet<_> = templates
        .flat_map(|(prompt, includes)| {
            includes.iter().copied().filter(|&file| file != prompt.span.file)
        })
        .collect();
    let rendered: FxHashSet<_> =
        found.iter().flat_map(|found| found.rendered.iter().copied()).collect();
    let stands_alone = |prompt: &Prompt| {
        let file = prompt.span.file;
        !rendered.contains(&file)
            && (!included.contains(&file) || is_more_than_a_partial(files, prompt))
    };

    let mut analysis = Facts::default();
    let mut in_code = Vec::new();
    for found in found {
        analysis
            .prompts
            .extend(found.templates.into_iter().map(|(prompt, _)| prompt).filter(stands_alone));
        analysis.skipped.extend(found.skipped);
        in_code.extend(found.in_code);
    }
    analysis.prompts.extend(cover::drop_pieces(in_code));
    analysis.prompts.extend(markers::prompts(&world.program));
    analysis.prompts.sort_by_key(|prompt| prompt.span);
    analysis.caches = caches::find(&world);
    analysis.skipped.extend(world.program.problems().map(|problem| Skipped {
        file: problem.span.file,
        span: Some(problem.span),
        reason: problem.message.clone(),
        is_gap: false,
    }));
    analysis.skipped.sort();
    analysis.skipped.dedup();
    analysis
}

/// One system prompt may extend another, and one key of a file may be included while the rest are not.
fn is_more_than_a_partial(files: &Files, prompt: &Prompt) -> bool {
    let is_system = prompt.blocks.iter().any(|block| block.role == Role::System);
    !prompt.symbol.is_empty()
        || is_system && !file_name(files.path(prompt.span.file)).starts_with('_')
}
