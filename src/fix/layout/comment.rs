//! Declares the breakpoint in a template that cannot hold the provider's own marker.

use super::passage::Passage;
use super::{Subject, hosts, varies};
use crate::fix::edit::{Edit, Proposal, indentation, line_end, line_start};
use crate::prompt::{Part, Tier};
use crate::provider::tokens::estimate;
use crate::template::{Syntax, syntax_of};

const DIRECTIVE: &str = "prefixlint: breakpoint";
/// So much fixed text may always stand below a breakpoint, with the values that it explains.
const EXPLAINING_TOKENS: u32 = 200;

pub(super) fn declare(subject: Subject) -> Proposal {
    let (files, parts) = (&subject.project.files, &subject.prompt.parts);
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
    let passages = hosts(subject, first).into_iter();
    let mut passages =
        passages.filter_map(|file| Passage::around(files, subject.prompt, first, file));
    let (passage, at) = passages
        .find_map(|passage| {
            let seam = passage.paragraphs.iter().position(|it| it.tier != Tier::Static)?;
            let has_text_above = passage.paragraphs[..seam].iter().any(|it| it.fixed_tokens > 0);
            let at = passage.paragraphs[seam].range.start;
            has_text_above.then_some((passage, at))
        })
        .ok_or("no fixed text stands apart from the value")?;
    let syntax = syntax_of(subject.project, passage.file);
    let comment = comment(&passage, at, syntax).ok_or(
        "this syntax has no comment that could mark the end of the shared text; \
         declare it under `breakpoints` in prefixlint.yaml",
    )?;
    Ok(vec![Edit::insert(passage.file, at, comment)])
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
