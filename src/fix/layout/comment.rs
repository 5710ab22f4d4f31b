//! Declares the breakpoint in a template that cannot hold the provider's own marker.

use super::passage::Passage;
use super::{Subject, config, engine, hosts, varies};
use crate::fix::edit::{Edit, Proposal, indentation, line_end, line_start};
use crate::model::{Part, Tier};
use crate::provider::tokens::estimate;
use crate::template::Syntax;

const DIRECTIVE: &str = "prefixlint: breakpoint";
/// So much fixed text may always stand below a breakpoint, with the values that it explains.
const EXPLAINING_TOKENS: u32 = 200;
/// So much of a partial's fixed text is given up to keep the comment out of a file that others include.
const LEAD_IN_TOKENS: u32 = 100;
/// Less shared text than this does not earn an entry in the config.
const WORTH_AN_ENTRY: u32 = 200;

pub(super) fn declare(subject: Subject) -> Proposal {
    let parts = &subject.prompt.parts;
    let Some(first) = parts.iter().position(varies) else { return Ok(Vec::new()) };
    let fixed = |parts: &[Part]| {
        parts.iter().filter_map(Part::text).map(|it| estimate(it.as_str())).sum::<u32>()
    };
    let in_block =
        parts[first..].iter().take_while(|part| part.block == parts[first].block).count();
    if fixed(&parts[first..first + in_block]) > (2 * fixed(&parts[..first])).max(EXPLAINING_TOKENS)
    {
        return Err(
            "most of the fixed text cannot be parted from the value, or is in another file"
                .to_owned(),
        );
    }
    if let Some(edit) = config::raise(subject, &parts[first]) {
        return Ok(vec![edit]);
    }
    let seams = hosts(subject, first).into_iter().filter_map(|file| {
        let passage = Passage::around(subject, first, file)?;
        let seam = passage.paragraphs.iter().position(|it| it.tier != Tier::Static)?;
        let has_text_above = passage.paragraphs[..seam].iter().any(|it| it.fixed_tokens > 0);
        has_text_above.then_some((passage, seam))
    });
    let suits_this_prompt_alone = |(passage, seam): &(Passage, usize)| {
        let start = passage.paragraphs[*seam].parts.first().map_or(first, |&it| it.min(first));
        passage.file == subject.prompt.span.file && fixed(&parts[start..first]) <= LEAD_IN_TOKENS
    };
    let (passage, seam) = seams
        .min_by_key(|it| !suits_this_prompt_alone(it))
        .ok_or("no fixed text stands apart from the value")?;
    let at = passage.paragraphs[seam].range.start;
    match engine::of(subject, &passage).and_then(|syntax| comment(&passage, at, syntax)) {
        Some(comment) => Ok(vec![Edit::insert(passage.file, at, comment)]),
        None if fixed(&parts[..first]) < WORTH_AN_ENTRY => {
            Err("too little fixed text is left for a breakpoint of its own".to_owned())
        }
        None => config::declare(subject, &parts[first]).ok_or_else(|| {
            "no comment is known to suit its engine, to mark the end of the shared text; \
             declare it under `breakpoints` in prefixlint.yaml"
                .to_owned()
        }),
    }
}

/// A comment that renders as nothing, not even as an empty line.
fn comment(passage: &Passage, at: usize, syntax: Syntax) -> Option<String> {
    let source = passage.source;
    // A tag that trimmed the white space before it no longer reaches that, so the comment does it.
    let trims =
        matches!(source[at..].trim_start().as_bytes(), [b'{', b'{' | b'%' | b'#', b'-' | b'~', ..]);
    let own_line = !passage.escaped && line_start(source, at) == at;
    let mark = |wanted: bool, mark| if wanted { mark } else { "" };
    let (left, right) = (mark(trims, "-"), mark(own_line, "-"));
    let comment = match syntax {
        Syntax::Jinja => format!("{{#{left} {DIRECTIVE} {right}#}}"),
        Syntax::Liquid => format!("{{%{left} comment %}} {DIRECTIVE} {{% endcomment {right}%}}"),
        Syntax::Go => {
            format!("{{{{{}/* {DIRECTIVE} */{}}}}}", mark(trims, "- "), mark(own_line, " -"))
        }
        Syntax::Handlebars => format!("{{{{{}! {DIRECTIVE} }}}}", mark(trims, "~")),
        _ => return None,
    };
    Some(if own_line {
        [indentation(source, at), &comment, line_end(source)].concat()
    } else {
        comment
    })
}
