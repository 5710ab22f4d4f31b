//! What all threads share, and how far a prompt's code is followed.

use super::judge::Judge;
use super::markers::Reach;
use super::{caches, sinks};
use crate::base::FileId;
use crate::files::Files;
use crate::flow::value::{Kind, Value};
use crate::flow::{Evaluator, Focus};
use crate::form::Language;
use crate::knowledge::{Additions, Knowledge, Sinks, any_within};
use crate::model::{Evidence, Tier};
use crate::semantic::{Call, FunctionRef, Program, Summary, TermId, TermKind};
use crate::template;
use crate::tier::{self, Classifier, Context, Verdict};

/// The sections of the config that bear on analysis.
pub struct Settings<'a> {
    pub templates: template::Settings<'a>,
    pub tiers: tier::Settings<'a>,
    pub additions: Additions<'a>,
}

pub struct World<'p> {
    pub program: Program<'p>,
    pub classifier: Classifier<'p>,
    pub reach: Reach,
    /// The files from which others may import a cache under any name.
    pub stores: Vec<FileId>,
}

impl<'p> World<'p> {
    pub fn new(files: &'p Files, settings: Settings<'p>) -> Self {
        let program = Program::scan(files, Knowledge::new(settings.additions), settings.templates);
        Self {
            classifier: Classifier::new(files, settings.tiers),
            reach: Reach::of(&program),
            stores: caches::files_with_stores(&program),
            program,
        }
    }

    pub fn evaluator(&'p self) -> Evaluator<'p> {
        Evaluator::new(&self.program, self)
    }

    pub fn sinks(&self) -> &Sinks {
        self.program.known.sinks()
    }

    pub fn guess(&self, name: &str, label: &str, context: Context) -> Option<Verdict> {
        self.classifier.guess(name, label, context)
    }

    pub fn is_history(&self, name: &str) -> bool {
        let is_named =
            self.guess(name, "", Context::Template).is_some_and(|it| it.tier == Tier::History);
        (is_named || name.ends_with("essages"))
            && !self.sinks().is_system_prompt(name.trim_end_matches('s'))
    }

    /// A list that is named like a history, unless what is seen to be in it has no role, or no order.
    pub fn is_list_of_turns(&self, evaluator: &mut Evaluator, list: &Value) -> bool {
        let step = list.trail.steps().find(|step| !step.name.is_empty());
        let is_in_code = |file| self.program.language(file) != Language::Template;
        let mut is_no_turn = |piece: &Value| {
            let Kind::Item { value, .. } = piece.kind() else { return false };
            let item = evaluator.force(value);
            matches!(item.kind(), Kind::Record(_))
                && evaluator.field_in_any_spelling(&item, "role").is_none()
        };
        step.is_some_and(|step| is_in_code(step.span.file) && self.is_history(&step.name))
            && !list.pieces().next().is_some_and(&mut is_no_turn)
            && !matches!(list.kind(), Kind::Repeat(repeat) if repeat.orders.iter().any(|it| it.disorder.evidence == Evidence::Flow))
    }
}

impl Focus for World<'_> {
    fn watches(&self, call: &str) -> bool {
        self.reach.may_mark(call)
    }

    /// What a model answers has nothing of the code that unpacks it.
    fn follows(&self, function: FunctionRef) -> bool {
        let (program, summary) = (&self.program, self.program.summary(function));
        let clues = program.clues_in(function.file).map_or(&[][..], |it| &it.models);
        let is_answer = |term| {
            let is_a_call = matches!(summary.term(term).kind, TermKind::Call(_));
            is_a_call
                && any_within(clues, summary.term(term).span)
                && program.known.caches().model_calls.ends(&summary.path(term))
        };
        !(any_within(clues, program.function(function).span)
            && summary.depends(summary.result, is_answer))
    }

    /// Following the turns back would load most of an agent, and they are history wherever they start.
    fn ascends(&self, parameter: Option<&str>) -> bool {
        !parameter.is_some_and(|name| self.is_history(name))
    }

    /// Each of several system prompts is judged where it is made, not all as one.
    fn leaves_out(&self, parameter: &str, caller: &Summary, call: &Call, argument: TermId) -> bool {
        self.sinks().is_system_prompt(parameter)
            && sinks::is_named_system(self.sinks(), caller, call, argument)
    }

    /// Turns are history, and what a search finds is new with each request, however they are made.
    fn looks_into(&self, evaluator: &mut Evaluator, list: &Value) -> bool {
        let is_in_code = || {
            list.trail
                .steps()
                .next()
                .is_some_and(|it| self.program.language(it.span.file) != Language::Template)
        };
        let is_retrieved =
            list.holds().items && is_in_code() && Judge::as_retrieved(self, list).is_some();
        !is_retrieved && !self.is_list_of_turns(evaluator, list)
    }
}
