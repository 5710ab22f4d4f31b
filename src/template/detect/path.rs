//! What a path says about a file, before it is opened.

use super::{Naming, split_words, words};
use crate::form::Name;
use crate::prompt::Role;
use crate::template::Syntax;
use crate::template::tree::Format;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Container {
    /// Markdown or plain text.
    Document,
    /// A file whose extension says that it is a template, and in which syntax, if any.
    Template(Syntax),
    Data(Format),
    Prompty,
    Dotprompt,
    Baml,
    Poml,
}

/// How strongly a path suggests a prompt, weakest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Sign {
    /// It says that the file is something else.
    Against,
    None,
    /// A `templates` folder, which holds web pages and e-mail as often.
    Templates,
    /// A word such as `agent` or `llm`.
    Hint,
    /// A file or folder named for prompts.
    Strong,
    /// The extension, the config or the code that sends it leaves no doubt.
    Certain,
}

#[derive(Clone, Copy, Debug)]
pub struct Candidate {
    pub container: Container,
    pub sign: Sign,
}

impl Candidate {
    /// Absent when no prompt format uses the file's extension.
    pub fn of(path: &str) -> Option<Self> {
        let (folders, name) = path.rsplit_once('/').unwrap_or(("", path));
        let (stem, extension) = name.rsplit_once('.')?;
        let outer = container(&extension.to_ascii_lowercase())?;
        let inner = stem.rsplit_once('.').map(|(_, inner)| inner.to_ascii_lowercase());
        let inner = inner.filter(|_| matches!(outer, Container::Template(_))).unwrap_or_default();
        let container = Format::of_extension(&inner).map_or(outer, Container::Data);
        let sign = match container {
            _ if words().extensions.generated.contains(&inner) || stem.is_empty() => Sign::Against,
            Container::Prompty | Container::Baml | Container::Poml => Sign::Certain,
            Container::Dotprompt => Sign::Strong,
            _ => sign(folders, stem, container == Container::Document),
        };
        Some(Self { container, sign })
    }

    pub fn is_worth_opening(self) -> bool {
        self.sign > if self.container == Container::Document { Sign::None } else { Sign::Against }
    }
}

fn container(extension: &str) -> Option<Container> {
    let extensions = &words().extensions;
    Some(match extension {
        "prompty" => Container::Prompty,
        "prompt" => Container::Dotprompt,
        "baml" => Container::Baml,
        "poml" => Container::Poml,
        _ if extensions.text.contains(extension) => Container::Document,
        _ => match Format::of_extension(extension) {
            Some(format) => Container::Data(format),
            None => Container::Template(*extensions.templates.get(extension)?),
        },
    })
}

fn sign(folders: &str, stem: &str, is_document: bool) -> Sign {
    let paths = &words().paths;
    let first_name = stem.split('.').next().unwrap_or(stem).to_ascii_lowercase();
    if paths.other_files.contains(&first_name) || first_name.starts_with("readme") {
        return Sign::Against;
    }
    // The nearest folder that says anything definite decides.
    let mut sign = Sign::None;
    for folder in folders.rsplit('/') {
        let (folder_words, folder) = (split_words(folder), folder.to_ascii_lowercase());
        if names_prompts(&folder_words) {
            return Sign::Strong;
        } else if paths.other_folders.contains(&folder)
            || is_document && paths.document_folders.contains(&folder)
        {
            return Sign::Against;
        } else if has_hint(&folder_words) {
            sign = Sign::Hint;
        } else if paths.template_folders.contains(&folder) {
            sign = sign.max(Sign::Templates);
        }
    }
    let stem_words = split_words(stem);
    let has_prompt_word = stem_words.iter().any(|word| paths.prompt_words.contains(word.as_str()));
    let naming = Naming::of(stem);
    if is_document && paths.document_files.contains(&first_name) {
        Sign::Against
    } else if names_prompts(&stem_words)
        || has_prompt_word && (!is_document || naming.role != Role::Unstated)
    {
        Sign::Strong
    } else if has_prompt_word || has_hint(&stem_words) || naming.role == Role::System {
        Sign::Hint
    } else {
        sign
    }
}

/// True for `prompts`, `chat_prompt_v2` and `prompt_templates`, but not for `prompt_toolkit`.
fn names_prompts(name: &[Name]) -> bool {
    let paths = &words().paths;
    let is_trailing =
        |word: &&Name| word.len() <= 2 || paths.trailing_words.contains(word.as_str());
    let last = name.iter().rfind(|word| !is_trailing(word));
    last.is_some_and(|word| paths.prompt_words.contains(word.as_str()))
}

fn has_hint(name: &[Name]) -> bool {
    name.iter().any(|word| words().paths.hint_words.contains(word.as_str()))
}
