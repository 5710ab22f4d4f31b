//! BAML: functions with Jinja prompts, and the clients and template strings that its files share.

use std::ops::Range;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::{Source, roles, template};
use crate::base::{FileId, Span, Text};
use crate::form::{Argument, Expr, ExprKind, Name, Problem, Template};
use crate::model::{Role, Spelling, Ttl};
use crate::template::link::Definitions;
use crate::template::memo::Memo;
use crate::template::syntax::cursor::{Parsed, is_word_character, string_length};
use crate::template::syntax::make;
use crate::template::syntax::node::Definition;
use crate::template::{Syntax, whole_text};

/// What the files of each `baml_src` folder share.
pub type Projects = Memo<String, Shared>;

#[derive(Default)]
pub struct Shared {
    clients: FxHashMap<String, Client>,
    template_strings: Arc<Definitions>,
}

#[derive(Clone)]
struct Client {
    model: Option<String>,
    /// BAML drops a role's `cache_control` unless the client's options allow it.
    drops_markers: bool,
}

pub(super) fn read(source: &mut Source) -> Parsed<()> {
    let text = source.text();
    let shared = shared(source);
    source.linker.shared = Arc::clone(&shared.template_strings);
    for item in items(&text, &tokens(&text)?).filter(|item| item.keyword() == "function") {
        let Some(prompt) = item.value_of("prompt") else { continue };
        let client = shared.client(item.value_of("client").as_ref().map_or("", Text::as_str));
        let name = item.token(1);
        let prompt = source.lower(&prompt, Syntax::Jinja).map(|mut body| {
            mark_roles(&mut body, &client);
            let role = if roles::has_role(&body) { Role::System } else { Role::Unstated };
            Template { model: client.model, role, ..template(name.span(), name.as_str(), body) }
        });
        source.add(prompt);
    }
    Ok(())
}

fn shared(source: &Source) -> Arc<Shared> {
    const FOLDER: &str = "baml_src/";
    let (path, files) = (source.path(), source.reader.files);
    let end = path.rfind(FOLDER).map(|at| at + FOLDER.len()).or(path.rfind('/').map(|at| at + 1));
    let folder = &path[..end.unwrap_or(0)];
    let is_baml =
        |path: &str| path.rsplit('.').next().is_some_and(|it| it.eq_ignore_ascii_case("baml"));
    source.reader.baml.get(folder.to_owned(), || {
        let mut shared = Shared::default();
        for file in files.under(folder).filter(|&file| is_baml(files.path(file))) {
            if let Ok(raw) = files.text(file) {
                shared.add(raw, file);
            }
        }
        shared
    })
}

impl Shared {
    /// A client that is declared, or one written in short as `provider/model`.
    fn client(&self, name: &str) -> Client {
        let short =
            || Client { model: name.contains('/').then(|| name.to_owned()), drops_markers: false };
        self.clients.get(name).cloned().unwrap_or_else(short)
    }

    /// What does not parse is left out here, and reported for its own file.
    fn add(&mut self, raw: &Arc<str>, file: FileId) {
        let text = whole_text(raw, file);
        for item in items(&text, &tokens(&text).unwrap_or_default()) {
            if item.keyword() == "client" {
                let at = if item.word(1) == "<" { 4 } else { 1 };
                let model = item.value_of("model").map(|model| model.as_str().to_owned());
                // A client without a model hands each call to others, whose options decide.
                let drops_markers =
                    model.is_some() && item.value_of("allowed_role_metadata").is_none();
                let model = model.filter(|model| !model.starts_with("env."));
                self.clients.insert(item.word(at).to_owned(), Client { model, drops_markers });
            } else if item.keyword() == "template_string"
                && let Ok(body) = Syntax::Jinja.parse(&item.token(item.tokens.len() - 1))
            {
                let name = Name::from(item.word(1));
                let names = (3..item.tokens.len()).filter(|&at| item.word(at) == ":");
                let parameters = names.map(|colon| (item.word(colon - 1).into(), None)).collect();
                Arc::make_mut(&mut self.template_strings)
                    .insert(name.clone(), Definition { name, parameters, body }.into());
            }
        }
    }
}

/// A word, a symbol, or the inside of a string.
#[derive(Clone)]
struct Token {
    range: Range<usize>,
    is_string: bool,
}

fn tokens(text: &Text) -> Parsed<Vec<Token>> {
    let source = text.as_str();
    let (mut tokens, mut at) = (Vec::new(), 0);
    while let Some(first) = source[at..].chars().next() {
        let rest = &source[at..];
        let line = || rest.split('\n').next().unwrap_or(rest);
        let hashes = rest.bytes().take(8).take_while(|&byte| byte == b'#').count();
        let (length, quotes) = if hashes > 0 && rest[hashes..].starts_with('"') {
            let closer = format!("\"{}", &rest[..hashes]);
            let inside = rest[hashes + 1..].find(&closer).ok_or_else(|| Problem {
                span: text.span_of(at..at + hashes + 1),
                message: format!("this string is never closed by `{closer}`"),
            })?;
            (inside + 2 * closer.len(), closer.len())
        } else if first.is_whitespace() || rest.starts_with("//") {
            at += if first == '/' { line().len() } else { first.len_utf8() };
            continue;
        } else if first == '"' {
            string_length(rest).map_or((rest.len(), 0), |length| (length, 1))
        } else {
            let is_word = |c| is_word_character(c) || "-./".contains(c);
            (rest.find(|c| !is_word(c)).unwrap_or(rest.len()).max(first.len_utf8()), 0)
        };
        tokens.push(Token { range: at + quotes..at + length - quotes, is_string: quotes > 0 });
        at += length;
    }
    Ok(tokens)
}

/// A declaration at the top of a file.
struct Item<'a> {
    text: &'a Text,
    tokens: &'a [Token],
}

/// Each ends with the `}` of its body or, for a template string, with that string.
fn items<'a>(text: &'a Text, tokens: &'a [Token]) -> impl Iterator<Item = Item<'a>> {
    const KEYWORDS: &[&str] = &["function", "client", "template_string", "test", "class", "enum"];
    let mut depth = 0_usize;
    let spelling =
        |token: &Token| if token.is_string { "\"" } else { &text.as_str()[token.range.clone()] };
    let ends_item = move |token: &Token| {
        match spelling(token) {
            "{" | "(" => depth += 1,
            "}" | ")" => depth = depth.saturating_sub(1),
            _ => {}
        }
        let is_raw_string = token.is_string && text.as_str()[token.range.end..].starts_with("\"#");
        depth == 0 && (spelling(token) == "}" || is_raw_string)
    };
    tokens.split_inclusive(ends_item).filter_map(move |tokens| {
        let start = tokens.iter().position(|token| KEYWORDS.contains(&spelling(token)))?;
        Some(Item { text, tokens: &tokens[start..] })
    })
}

impl Item<'_> {
    fn token(&self, index: usize) -> Text {
        self.text.slice(self.tokens.get(index).map_or(0..0, |token| token.range.clone()))
    }

    /// Empty for a string.
    fn word(&self, index: usize) -> &str {
        let token = self.tokens.get(index).filter(|token| !token.is_string);
        token.map_or("", |token| &self.text.as_str()[token.range.clone()])
    }

    fn keyword(&self) -> &str {
        self.word(0)
    }

    /// The token after `key` in the body.
    fn value_of(&self, key: &str) -> Option<Text> {
        let mut body = (0..self.tokens.len()).skip_while(|&index| self.word(index) != "{");
        let at = body.find(|&index| self.word(index) == key)?;
        Some(self.token(if self.word(at + 1) == ":" { at + 2 } else { at + 1 }))
    }
}

/// Makes roles of the calls of `_.role`. A marker on one covers its whole message.
fn mark_roles(body: &mut Expr, client: &Client) {
    roles::for_each_sequence(body, &mut |items| {
        let mut marker = None;
        for item in std::mem::take(items) {
            let Some(arguments) = role_arguments(&item) else {
                items.push(item);
                continue;
            };
            let named =
                |name: &str| arguments.iter().find(|it| it.keyword.as_deref() == Some(name));
            items.extend(marker.take());
            items.extend(
                named("role")
                    .or(arguments.first())
                    .map(|it| make::role(it.value.clone(), item.span)),
            );
            let options = named("cache_control").filter(|_| !client.drops_markers);
            marker = options.map(|it| breakpoint(&it.value, item.span));
        }
        items.extend(marker);
    });
}

fn role_arguments(expr: &Expr) -> Option<&[Argument]> {
    let ExprKind::Call(callee, arguments) = &expr.kind else { return None };
    matches!(callee.path()?.as_str(), "_.role" | "_.chat").then_some(arguments)
}

fn breakpoint(options: &Expr, span: Span) -> Expr {
    let entries =
        if let ExprKind::Record(_, entries) = &options.kind { entries.as_slice() } else { &[] };
    let ttl =
        entries.iter().find(|entry| entry.key.as_ref().and_then(Expr::as_text) == Some("ttl"));
    let ttl =
        ttl.map_or(Ttl::Default, |entry| entry.value.as_text().map_or(Ttl::Computed, Ttl::parse));
    make::breakpoint(Spelling::Framework, ttl, span)
}
