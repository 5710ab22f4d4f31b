//! Tells a text's syntax from its tags, since file extensions mislead.

use super::Syntax;
use super::cursor::is_word_character;
use super::placeholder::{format_field, is_foreign_brace};
use super::prose::CodeRanges;

/// The tags of each kind that a text has outside its code examples.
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
}

/// The syntax that the text's own tags show, or [`Syntax::Plain`] if it has none.
pub fn guess(source: &str) -> Syntax {
    let mut braces = memchr::memchr_iter(b'{', source.as_bytes()).peekable();
    if braces.peek().is_none() {
        return Syntax::Plain;
    }
    let code = CodeRanges::of(source);
    let mut counts = Counts::default();
    let mut next = 0;
    for start in braces {
        if start >= next {
            next = start + counts.take(source, start, &code);
        }
    }
    counts.verdict()
}

impl Counts {
    /// Counts the tag at `start`, if it is one, and gives the number of bytes to pass over.
    fn take(&mut self, source: &str, start: usize, code: &CodeRanges) -> usize {
        let rest = &source[start..];
        let window = &rest[..rest.floor_char_boundary(200)];
        if let Some(inside) = window.strip_prefix("{{") {
            let inside = inside.split_once("}}").map_or(inside, |(inside, _)| inside);
            let end = source.ceil_char_boundary(start + inside.len() + 4);
            let is_workflow_expression = source[..start].ends_with('$') && inside.starts_with(' ');
            let is_shown =
                code.is_example(start..end) || code.contains(start) && !is_name(inside.trim());
            if !is_shown && !is_workflow_expression {
                self.take_double(inside.trim_matches(['-', '~', '{']).trim());
            }
            return 2;
        }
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
            _ => return,
        };
        *count += 1;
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
        } else if self.bare > 0 && self.bare * 2 >= self.format {
            Syntax::Bare
        } else if self.format > 0 && self.format >= self.dollar {
            Syntax::Format
        } else if self.dollar > 0 {
            Syntax::DollarBraces
        } else {
            Syntax::Plain
        }
    }
}

fn first_word(text: &str) -> &str {
    text.split(|c| !is_word_character(c)).next().unwrap_or_default()
}

fn is_name(text: &str) -> bool {
    text.starts_with(|c: char| is_word_character(c) && !c.is_numeric())
        && text.chars().all(|c| is_word_character(c) || c == '.' || c == '-')
}
