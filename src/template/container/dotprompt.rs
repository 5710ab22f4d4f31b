//! Dotprompt: front matter and a Handlebars body. Other tools use `.prompt` for other syntaxes.

use super::{Source, front_matter, model_at, roles, template, text};
use crate::form::Template;
use crate::model::Role;
use crate::template::Syntax;
use crate::template::syntax::cursor::Parsed;

pub(super) fn read(source: &mut Source) -> Parsed<()> {
    let (header, text) = front_matter::split_strictly(source);
    let model = header.as_ref().and_then(|header| model_at(header, &["model"]));
    let usual = if header.is_some() { Syntax::Handlebars } else { Syntax::Plain };
    let syntax = text::choose(usual, text.as_str());
    if syntax != Syntax::Handlebars {
        let prompt = text::prompt(source, &text, syntax);
        source.add(prompt.map(|prompt| Template { model, ..prompt }));
        return Ok(());
    }
    let mut body = source.lower(&text, syntax)?;
    roles::mark_history(&mut body, &["history"]);
    let role = if roles::has_role(&body) { Role::User } else { Role::Unstated };
    source.add(Ok(Template { role, model, ..template(source.span(), "", body) }));
    Ok(())
}
