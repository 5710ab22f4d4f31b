//! YAML, JSON and TOML files, told apart by their keys.

use super::{Source, crewai, dify, langchain, maps, n8n, semantic_kernel};
use crate::files::kinds::speaks_of_prompts;
use crate::template::detect::{Sign, is_chart, is_sentence, may_hold_prompts, words};
use crate::template::syntax::cursor::Parsed;
use crate::template::syntax::{Syntax, guess};
use crate::template::tree::{self, Format, Node};

/// Reads the file's prompts if it has the format's keys, and says whether it did.
type Attempt = fn(&mut Source, &Node) -> bool;

const FORMATS: &[Attempt] =
    &[dify::read, n8n::read, langchain::read, semantic_kernel::read, crewai::read];

pub(super) fn read(source: &mut Source, format: Format) -> Parsed<()> {
    let parsed = match tree::parse_templated(format, source.raw, source.file) {
        Ok(parsed) => parsed,
        Err(problem) if looks_like_prompts(source) => return Err(problem),
        Err(problem) => {
            if speaks_of_prompts(source.raw) && !is_chart(source.raw) {
                source.document.gaps.push(problem);
            }
            return Ok(());
        }
    };
    let root = &parsed.root;
    let is_other = root.fields().any(|(key, value)| {
        words().keys.other_documents.contains(key) && !value.as_str().is_some_and(is_sentence)
    });
    if is_other && source.candidate.sign < Sign::Certain {
        return Ok(());
    }
    if !FORMATS.iter().any(|read| read(source, root)) {
        maps::read(source, root, &parsed.statements);
    }
    Ok(())
}

/// For a file that does not parse, and so cannot show its keys.
fn looks_like_prompts(source: &Source) -> bool {
    let has_keys = || may_hold_prompts(Sign::None, source.raw) || source.raw.contains("\"role\"");
    let is_template = || speaks_of_prompts(source.raw) && guess(source.raw) != Syntax::Plain;
    source.candidate.sign == Sign::Certain
        || !is_chart(source.raw) && is_template()
        || source.is_signed()
            && !is_chart(source.raw)
            && (has_keys() || !source.path().ends_with(".json"))
}
