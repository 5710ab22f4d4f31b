//! Tells prompt files from look-alikes: by path where that is enough, and else by a look at the text.

mod content;
mod naming;
mod path;
mod words;

pub(super) use content::{
    addresses_model, is_chart, is_prompt_text, is_prose, is_sentence, may_hold_prompts,
    size_refusal,
};
pub(super) use naming::{Naming, split_words};
pub(super) use path::{Candidate, Container, Sign};
pub(super) use words::words;
