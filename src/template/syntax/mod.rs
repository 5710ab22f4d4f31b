//! Placeholder syntaxes. Each parses text to the same nodes, and knows nothing of files.

pub(super) mod cursor;
mod expression;
mod go;
mod guess;
mod handlebars;
pub(super) mod jinja;
mod liquid;
pub(super) mod make;
pub(super) mod node;
pub(super) mod placeholder;
mod poml;
mod prose;
pub(super) mod tag;

pub(super) use guess::{guess, guess_from_prose};
use node::{Kind, Node};

use crate::base::Text;
use crate::form::Problem;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Syntax {
    /// Jinja and Nunjucks.
    #[serde(alias = "jinja2", alias = "nunjucks")]
    Jinja,
    Liquid,
    /// Handlebars and Mustache.
    #[serde(alias = "mustache")]
    Handlebars,
    /// Go's `text/template`.
    Go,
    /// Python's `str.format`.
    Format,
    /// `{{name}}`, replaced as it stands.
    Bare,
    /// `$name` and `${name}`, as in Python's `string.Template`.
    Dollar,
    /// `${name}` only.
    DollarBraces,
    /// `{{$name}}` and `{{plugin.function}}`.
    SemanticKernel,
    /// `{{#node.field#}}`.
    Dify,
    /// `{{ JavaScript }}`.
    Script,
    /// POML's elements, with `{{ JavaScript }}`.
    Poml,
    /// No placeholders.
    Plain,
}

impl Syntax {
    /// The syntax that a framework's setting, such as `template_format`, means by this word.
    pub fn named(name: &str) -> Option<Self> {
        Some(match name.to_ascii_lowercase().as_str() {
            "jinja" | "jinja2" | "nunjucks" => Self::Jinja,
            "liquid" => Self::Liquid,
            "handlebars" | "mustache" => Self::Handlebars,
            "f-string" => Self::Format,
            "semantic-kernel" => Self::SemanticKernel,
            _ => return None,
        })
    }

    /// Whether it has conditions and loops, whose tags no text has by chance.
    pub(super) fn has_logic(self) -> bool {
        matches!(self, Self::Jinja | Self::Liquid | Self::Handlebars | Self::Go)
    }

    pub(super) fn parse(self, text: &Text) -> Result<Vec<Node>, Problem> {
        Ok(match self {
            Self::Jinja => jinja::parse(text)?,
            Self::Liquid => liquid::parse(text)?,
            Self::Handlebars => handlebars::parse(text)?,
            Self::Go => go::parse(text)?,
            Self::Format => placeholder::format(text),
            Self::Bare => placeholder::bare(text),
            Self::Dollar => placeholder::dollar(text, false),
            Self::DollarBraces => placeholder::dollar(text, true),
            Self::SemanticKernel => placeholder::semantic_kernel(text),
            Self::Dify => placeholder::dify(text),
            Self::Script => placeholder::script(text),
            Self::Poml => poml::parse(text)?,
            Self::Plain => {
                vec![Node { kind: Kind::Emit(make::text(text.clone())), span: text.span() }]
            }
        })
    }
}
