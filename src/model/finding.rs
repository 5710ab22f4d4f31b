//! What rules say. Reports, baselines and fixes read only this.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::base::{Label, Span};
use crate::model::Disorder;

#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    JsonSchema,
    clap::ValueEnum,
)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    /// Little is at stake, or it rests on a weak guess.
    Note,
    /// Enough is lost or exposed to be worth a change.
    Warning,
    /// Proven, or rejected by the provider.
    Error,
}

impl Severity {
    pub fn name(self) -> &'static str {
        match self {
            Self::Note => "note",
            Self::Warning => "warning",
            Self::Error => "error",
        }
    }
}

#[derive(Clone, Debug)]
pub struct Finding {
    /// The name of a file in `rules/lints/`.
    pub rule: &'static str,
    pub severity: Severity,
    /// One sentence on what is lost or exposed.
    pub message: String,
    /// One line on what to do.
    pub advice: String,
    /// Where the value enters the prompt.
    pub primary: Label,
    /// Its trail, from where it is born to the boundary, and further uses with the same cause.
    pub related: Vec<Label>,
    /// Those of the related places that are a boundary, which all findings of a prompt share.
    pub boundaries: Vec<Span>,
    /// Those of the related places that only pass a value on, which a short report leaves out.
    pub steps: Vec<Span>,
    /// An estimate of the tokens that a request could read from the cache and does not.
    pub tokens_lost: Option<u32>,
    /// What those tokens cost in 1,000 requests.
    pub usd_lost_per_1000: Option<f64>,
    /// Where the prompt that it is about is defined.
    pub prompt: Option<Span>,
    /// The prompt's symbol. With the rule, the path and the variable it identifies the finding
    /// when lines move, so neither holds prompt text.
    pub symbol: String,
    pub variable: String,
    pub remedy: Option<Remedy>,
    /// The findings of other values that the same edit moves. Their places are among the related.
    pub merged: Vec<Finding>,
    /// What it gathers, itself included. Empty if it is about no prompt.
    pub instances: Vec<Instance>,
}

/// One value that breaks a rule in one prompt. Baselines accept these, however findings group them.
#[derive(Clone, Debug)]
pub struct Instance {
    /// Where the prompt is defined.
    pub prompt: Span,
    pub symbol: String,
    pub variable: String,
    pub span: Span,
    pub severity: Severity,
}

/// What a fix would have to do.
#[derive(Clone, Debug)]
pub enum Remedy {
    Sort(Disorder),
    /// Carry out the plan of the prompt defined here.
    Relayout(Span),
}

impl Finding {
    /// One that has only a place and its words.
    pub fn new(severity: Severity, primary: Label, message: String, advice: String) -> Self {
        Self {
            rule: "",
            severity,
            message,
            advice,
            primary,
            related: Vec::new(),
            boundaries: Vec::new(),
            steps: Vec::new(),
            tokens_lost: None,
            usd_lost_per_1000: None,
            prompt: None,
            symbol: String::new(),
            variable: String::new(),
            remedy: None,
            instances: Vec::new(),
            merged: Vec::new(),
        }
    }

    /// The finding alone, before it is merged with others.
    pub fn instance(&self, prompt: Span) -> Instance {
        let (symbol, variable) = (self.symbol.clone(), self.variable.clone());
        Instance { prompt, symbol, variable, span: self.primary.span, severity: self.severity }
    }

    /// The primary label, then the related ones.
    pub fn labels(&self) -> impl Iterator<Item = &Label> {
        std::iter::once(&self.primary).chain(&self.related)
    }
}
