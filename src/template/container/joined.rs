//! Text files that the config joins into one request.

use std::sync::Arc;

use super::template;
use crate::base::{FileId, Span};
use crate::form::{Expr, ExprKind, Include, Problem, Template};
use crate::model::Role;
use crate::template::config::Request;
use crate::template::syntax::make;
use crate::template::{Document, Reader};

/// Absent unless the file is part of a request. Each request is given for its first file.
pub fn read(reader: &Reader, file: FileId) -> Option<Document> {
    let files = reader.files;
    let is_this = |path: &str| path == files.path(file);
    let requests = reader.settings.requests.iter();
    let mut requests = requests.filter(|request| request.paths().any(is_this)).peekable();
    requests.peek()?;
    let mut document = Document::default();
    for request in requests {
        if request.paths().find_map(|path| files.find(path)) == Some(file) {
            join(reader, request, Span::new(file, 0..0), &mut document);
        }
    }
    Some(document)
}

fn join(reader: &Reader, request: &Request, span: Span, document: &mut Document) {
    let (mut items, mut includes) = (Vec::new(), Vec::new());
    let mut last_role = None;
    for path in request.paths() {
        let Some(file) = reader.files.find(path) else {
            let message =
                format!("`requests` in the config lists `{path}`, which is not in the project");
            document.problems.push(Problem { span, message });
            continue;
        };
        let part = reader.read(file);
        document.problems.extend(part.problems);
        document.gaps.extend(part.gaps);
        includes.extend((file != span.file).then_some(file));
        for part in part.templates {
            // A file whose name gives no role continues the message before it.
            let role = match part.role {
                Role::User => "user",
                Role::Assistant => "assistant",
                Role::Tool => "tool",
                Role::Unstated => last_role.unwrap_or("system"),
                _ => "system",
            };
            if last_role.replace(role) != Some(role) {
                items.push(make::named_role(role, part.span));
            }
            let include = Include { bindings: Vec::new(), body: Arc::new(part.body) };
            items.push(Expr::new(ExprKind::Include(Box::new(include)), part.span));
            includes.extend(part.includes);
        }
    }
    let joined = template(span, "", make::concat(items, span));
    document.templates.push(Template { model: request.model.clone(), includes, ..joined });
}
