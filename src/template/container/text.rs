//! Plain text, Markdown and template files.

use super::{Source, front_matter, model_at, roles, template};
use crate::base::Text;
use crate::form::{Expr, ExprKind, Template};
use crate::model::{Extent, Role};
use crate::template::Syntax;
use crate::template::detect::{Naming, words};
use crate::template::syntax::cursor::Parsed;
use crate::template::syntax::guess;

/// `usual` is the syntax that the file's extension stands for.
pub(super) fn read(source: &mut Source, usual: Syntax) -> Parsed<()> {
    let (header, text) = front_matter::split(source);
    let model = header.ok().flatten().and_then(|header| model_at(&header, &["model"]));
    let is_kernel_function = source.path().to_ascii_lowercase().ends_with("skprompt.txt");
    let usual = if is_kernel_function { Syntax::SemanticKernel } else { usual };
    for text in variants(source, text) {
        let syntax = choose(usual, text.as_str());
        let mut prompt = prompt(source, &text, syntax);
        if let Err(problem) = &mut prompt
            && syntax != usual
            && source.overrides.syntax.is_none()
        {
            problem.message +=
                &format!(" (read as {syntax:?}; `templates` in the config can set another syntax)");
        }
        source.add(prompt.map(|prompt| Template { model: model.clone(), ..prompt }));
    }
    Ok(())
}

/// The usual syntax, unless the text has the tags of another.
pub fn choose(usual: Syntax, text: &str) -> Syntax {
    match (usual, guess(text)) {
        (Syntax::Plain, Syntax::Bare) if words().wording.template_engines.occur_in(text) => usual,
        (Syntax::Plain, guessed) => guessed,
        (Syntax::Poml, _) | (Syntax::Liquid, Syntax::Jinja) => usual,
        (Syntax::Jinja, Syntax::Liquid) if text.contains("{% elif") || text.contains("{% set") => {
            usual
        }
        (_, guessed) if guessed.has_logic() => guessed,
        (Syntax::SemanticKernel, _) => usual,
        (_, guessed @ Syntax::SemanticKernel) => guessed,
        (_, guessed @ Syntax::Format) if !text.contains("{{") && !text.contains("{%") => guessed,
        _ => usual,
    }
}

pub(super) fn prompt(source: &mut Source, text: &Text, syntax: Syntax) -> Parsed<Template> {
    let mut body = source.lower(text, syntax)?;
    // The markers may all be in a parent template or a partial.
    let rendered = (!source.linker.includes.is_empty()).then(|| opening_text(&body));
    roles::mark(
        &mut body,
        rendered.as_deref().filter(|it| roles::are_marked(it)).unwrap_or(text.as_str()),
    );
    if text.as_str().contains("endchat") {
        drop_text_outside_messages(&mut body);
    }
    let naming = Naming::of_file(source.path());
    let (extent, role) = match roles::has_role(&body) {
        true => (Extent::Messages, Role::System),
        false if naming.is_tail && source.overrides.role.is_none() => (Extent::Tail, naming.role),
        false => (Extent::Piece, naming.role),
    };
    Ok(Template { extent, role, ..template(text.span(), "", body) })
}

/// The first fixed texts of a template, end to end.
fn opening_text(body: &Expr) -> String {
    fn collect(expr: &Expr, opening: &mut String) {
        const LENGTH: usize = 500;
        if opening.len() < LENGTH {
            opening.extend(expr.as_text().map(|text| &text[..text.floor_char_boundary(LENGTH)]));
            expr.for_each_child(&mut |child| collect(child, opening));
        }
    }
    let mut opening = String::new();
    collect(body, &mut opening);
    opening
}

/// Banks sends only what stands inside its `chat` blocks.
fn drop_text_outside_messages(body: &mut Expr) {
    if let ExprKind::Concat(items) = &mut body.kind
        && items.iter().any(roles::has_role)
    {
        items.retain(|item| item.as_text().is_none());
    }
}

/// promptfoo keeps several prompts in one `.txt` file, with `---` between them.
fn variants(source: &Source, text: Text) -> Vec<Text> {
    const SEPARATOR: &str = "\n---\n";
    let folder = &source.path()[..source.path().rfind('/').map_or(0, |slash| slash + 1)];
    let is_divided = source.path().ends_with(".txt")
        && text.as_str().contains(SEPARATOR)
        && source.reader.files.under(&format!("{folder}promptfooconfig")).next().is_some();
    if !is_divided {
        return vec![text];
    }
    let mut start = 0;
    let variant = |part: &str| {
        let range = start..start + part.len();
        start = range.end + SEPARATOR.len();
        text.slice(range)
    };
    text.as_str().split(SEPARATOR).map(variant).collect()
}
