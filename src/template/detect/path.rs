//! What a path says about a file, before it is opened.

use super::{Naming, split_words, words};
use crate::files::Files;
use crate::form::Name;
use crate::model::Role;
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

    /// For a file that a person named, which says more than its folder does. A README or a table of
    /// translations stays one, and a file of no known kind, or among manuals, needs a sign in its text.
    pub fn named(path: &str) -> Option<Self> {
        let name = path.rsplit('/').next().unwrap_or(path);
        if !name.contains('.') {
            let is_other = sign("", name, true) == Sign::Against;
            return (!is_other)
                .then_some(Self { container: Container::Document, sign: Sign::Hint });
        }
        let found = Self::of(path)?;
        let sign = match found.sign {
            Sign::Against if matches!(found.container, Container::Data(_)) => Sign::Against,
            Sign::Against if Self::of(name)?.sign == Sign::Against => Sign::Against,
            Sign::Against => Sign::Hint,
            sign => sign.max(Sign::Strong),
        };
        Some(Self { sign, ..found })
    }

    /// Takes in what the files beside it say: Promptflow's templates stand next to their flow, and
    /// a `user.md` next to a `system.md` is its other half.
    pub fn among(self, path: &str, files: &Files) -> Self {
        let (folder, name) = path.split_at(path.rfind('/').map_or(0, |slash| slash + 1));
        let has = |name: &str| files.find(&format!("{folder}{name}")).is_some();
        let is_signed = (Sign::None..Sign::Strong).contains(&self.sign)
            && match (self.container, name.split_once('.')) {
                (Container::Data(_), _) => false,
                (_, Some(("user", extension))) => has(&format!("system.{extension}")),
                (_, Some(("system", extension))) => has(&format!("user.{extension}")),
                (container, _) => container != Container::Document && has("flow.dag.yaml"),
            };
        if is_signed { Self { sign: Sign::Strong, ..self } } else { self }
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
    // `prompts/claude.md` is a prompt for one model, where `CLAUDE.md` is a note to a coding agent.
    let is_note = is_document && paths.document_files.contains(&first_name);
    match folder_sign(folders, is_document) {
        Sign::Strong if is_note && stem.starts_with(char::is_uppercase) => Sign::Against,
        sign @ (Sign::Strong | Sign::Against) => sign,
        _ if is_note => Sign::Against,
        sign => sign.max(name_sign(stem, is_document)),
    }
}

fn folder_sign(folders: &str, is_document: bool) -> Sign {
    let paths = &words().paths;
    let mut sign = Sign::None;
    let mut is_in_prompts = false;
    for folder in folders.rsplit('/') {
        let (folder_words, folder) = (split_words(folder), folder.to_ascii_lowercase());
        let holds_documents = paths.document_folders.contains(&folder)
            || folder_words.last().is_some_and(|it| paths.document_folders.contains(it.as_str()));
        if is_document && holds_documents && !(is_in_prompts && folder.starts_with('.')) {
            // `docs/prompts/` may hold prompts, or pages about them.
            return if is_in_prompts { Sign::Hint } else { Sign::Against };
        } else if !is_in_prompts && paths.other_folders.contains(&folder) {
            return Sign::Against;
        } else if names_prompts(&folder_words) {
            sign = Sign::Strong;
            is_in_prompts |= paths.prompt_words.contains(&folder);
        } else if has_hint(&folder_words) {
            sign = sign.max(Sign::Hint);
        } else if paths.template_folders.contains(&folder) {
            sign = sign.max(Sign::Templates);
        }
    }
    sign
}

fn name_sign(stem: &str, is_document: bool) -> Sign {
    let name = split_words(stem);
    let has_prompt_word = name.iter().any(|it| words().paths.prompt_words.contains(it.as_str()));
    let role = Naming::of(stem).role;
    // A manual is named `prompt-caching.md` as often as a prompt is named `prompt_summary.j2`.
    if names_prompts(&name) || has_prompt_word && (!is_document || role != Role::Unstated) {
        Sign::Strong
    } else if has_prompt_word || has_hint(&name) || role == Role::System {
        Sign::Hint
    } else {
        Sign::None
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
