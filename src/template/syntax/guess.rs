//! Tells a text's syntax from its tags, since file extensions mislead.

use super::Syntax;
use super::cursor::is_word_character;
use super::placeholder::{format_field, is_foreign_brace};
use super::prose::CodeRanges;
use crate::base::{Span, Text};

/// The tags of each kind that a text has.
#[derive(Default)]
struct Counts {
    jinja: usize,
    liquid: usize,
    handlebars: usize,
    go: usize,
    semantic_kernel: usize,
    dify: usize,
    bare: usize,
    format: usize,
    dollar: usize,
    /// Examples of JSON whose braces are doubled, as `str.format` needs, and those whose are not.
    doubled_json: usize,
    single_json: usize,
    /// Handlers such as `onClick={save}` outside code examples. They show that single braces are JSX.
    jsx: usize,
}

/// The syntax that a prompt's own tags show, or [`Syntax::Plain`] if it has none.
///
/// Tags in code examples may be live too, but they never outvote those in the prose.
pub fn guess(source: &str) -> Syntax {
    let in_prose = guess_from_prose(source);
    if !matches!(in_prose, Syntax::Plain | Syntax::Bare) || !source.contains('`') {
        return in_prose;
    }
    let parses = |syntax: Syntax| syntax.parse(&Text::verbatim(source, Span::default())).is_ok();
    match (in_prose, Counts::of(source, &CodeRanges::default()).verdict()) {
        (Syntax::Bare, syntax) if syntax.has_logic() && parses(syntax) => syntax,
        (Syntax::Plain, Syntax::Bare) => Syntax::Bare,
        // Only a text for `str.format` doubles the braces of its examples.
        (Syntax::Plain, Syntax::Format) if source.contains("{{") => Syntax::Format,
        _ => in_prose,
    }
}

/// As [`guess`], for a text that may be a manual, whose examples say nothing.
pub fn guess_from_prose(source: &str) -> Syntax {
    if !source.contains('{') {
        return Syntax::Plain;
    }
    Counts::of(source, &CodeRanges::of(source)).verdict()
}

impl Counts {
    fn of(source: &str, code: &CodeRanges) -> Self {
        let mut counts = Self::default();
        let mut next = 0;
        for start in memchr::memchr_iter(b'{', source.as_bytes()) {
            if start >= next {
                next = start + counts.take(source, start, code);
            }
        }
        counts
    }

    /// Counts the tag at `start`, if it is one, and gives the number of bytes to pass over.
    fn take(&mut self, source: &str, start: usize, code: &CodeRanges) -> usize {
        let rest = &source[start..];
        let window = &rest[..rest.floor_char_boundary(200)];
        if window.trim_start_matches('{').trim_start().starts_with('"') {
            *if window.starts_with("{{") {
                &mut self.doubled_json
            } else {
                &mut self.single_json
            } += 1;
        }
        if let Some(inside) = window.strip_prefix("{{") {
            let is_comment = inside.trim_start_matches(['-', '~', ' ']).starts_with(['!', '/']);
            let closed = inside.split_once("}}").map(|(inside, _)| inside);
            let Some(inside) = closed.or(is_comment.then_some(inside)) else { return 2 };
            let end = source.ceil_char_boundary(start + inside.len() + 4);
            let is_workflow_expression = source[..start].ends_with('$') && inside.starts_with(' ');
            let is_shown =
                code.is_example(start..end) || code.contains(start) && !is_name(inside.trim());
            if !is_shown && !is_workflow_expression {
                self.take_double(inside.trim_matches(['-', '~', '{']).trim());
            }
            return 2;
        }
        self.jsx += usize::from(is_a_handler(&source[..start]) && !code.contains(start));
        if let Some(inside) = window.strip_prefix("{%") {
            if !code.contains(start) {
                self.take_statement(inside.trim_start_matches(['-', '+']).trim_start());
            }
        } else if window.starts_with("{# ") || window.starts_with("{#-") {
            self.jinja += usize::from(!code.contains(start));
        } else if let Some(field) = format_field(rest)
            && !code.is_example(start..start + field.len() + 2)
        {
            if source[..start].ends_with('$') {
                self.dollar += usize::from(is_name(field));
            } else if !is_foreign_brace(source, start) {
                self.format += 1;
            }
        }
        1
    }

    fn take_statement(&mut self, inside: &str) {
        let tag = inside.split("%}").next().unwrap_or(inside);
        match first_word(inside) {
            "assign" | "capture" | "unless" | "elsif" | "render" | "comment" | "case" => {
                self.liquid += 1
            }
            "if" if tag.contains(" contains ") || tag.contains("= empty") => self.liquid += 1,
            "if" | "for" | "set" | "include" | "extends" | "block" | "macro" | "import"
            | "from" | "raw" | "chat" | "message" | "with" | "filter" | "now" | "endif"
            | "endfor" => {
                self.jinja += 1;
            }
            _ => {}
        }
    }

    fn take_double(&mut self, inside: &str) {
        let word = first_word(inside);
        let after_word = inside[word.len()..].trim_start();
        let has_go_operand =
            inside.contains(" .") || inside.contains("(.") || inside.contains(":=");
        let count = match inside.as_bytes() {
            [b'#', .., b'#'] => &mut self.dify,
            [b'/', b'*', ..] => &mut self.go,
            [b'#' | b'/' | b'>' | b'!' | b'^', _, ..] => &mut self.handlebars,
            [b'<', ..] if is_name(inside[1..].trim_start()) => &mut self.handlebars,
            [b'.', b'A'..=b'Z' | b'a'..=b'z', ..] => &mut self.go,
            [] => return,
            _ if inside == "end"
                || !word.is_empty() && has_go_operand && !inside.contains("..") =>
            {
                &mut self.go
            }
            _ if matches!(word, "template" | "define") && after_word.starts_with('"') => {
                &mut self.go
            }
            _ if word == "role" && after_word.starts_with(['"', '\'']) => &mut self.handlebars,
            [b'$', ..] if is_name(inside) => &mut self.semantic_kernel,
            _ if inside.contains(" $") && is_name(&inside.replace(' ', "")) => {
                &mut self.semantic_kernel
            }
            _ if is_name(inside) || word == "include" => &mut self.bare,
            _ if !word.is_empty() && after_word.starts_with(['|', '(', '[', '.']) => &mut self.bare,
            _ if !word.is_empty() && matches!(first_word(after_word), "if" | "or") => {
                &mut self.bare
            }
            _ => return,
        };
        *count += 1;
    }

    /// With both `{a}` and `{{a}}`, one of them is meant as it stands.
    fn favours_bare(&self) -> bool {
        self.single_json.cmp(&self.doubled_json).then(self.bare.cmp(&self.format)).is_ge()
    }

    fn verdict(&self) -> Syntax {
        let statements = self.jinja + self.liquid;
        if self.dify > 0 {
            Syntax::Dify
        } else if statements > 0 && statements >= self.handlebars.max(self.go) {
            if self.liquid > 0 { Syntax::Liquid } else { Syntax::Jinja }
        } else if self.go > 0 && self.go >= self.handlebars {
            Syntax::Go
        } else if self.handlebars > 0 {
            Syntax::Handlebars
        } else if self.semantic_kernel > 0 {
            Syntax::SemanticKernel
        } else if self.bare > 0 && (self.format == 0 || self.favours_bare()) {
            Syntax::Bare
        } else if self.format > 0 && self.format >= self.dollar && self.jsx == 0 {
            Syntax::Format
        } else if self.dollar > 0 {
            Syntax::DollarBraces
        } else {
            Syntax::Plain
        }
    }
}

fn is_a_handler(before: &str) -> bool {
    let attribute =
        before.strip_suffix('=').and_then(|it| it.rsplit(|c| !is_word_character(c)).next());
    attribute
        .and_then(|it| it.strip_prefix("on"))
        .is_some_and(|it| it.starts_with(char::is_uppercase))
}

fn first_word(text: &str) -> &str {
    text.split(|c| !is_word_character(c)).next().unwrap_or_default()
}

fn is_name(text: &str) -> bool {
    text.starts_with(|c: char| is_word_character(c) && !c.is_numeric())
        && text.chars().all(|c| is_word_character(c) || c == '.' || c == '-')
}
