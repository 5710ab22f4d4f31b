//! What the name of a file, key or function says about the prompt in it.

use super::words;
use crate::form::Name;
use crate::model::Role;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Naming {
    pub role: Role,
    /// It follows the cached text.
    pub is_tail: bool,
    /// The words that say neither role nor kind. Keys with one topic form one request.
    pub topic: Vec<Name>,
}

impl Naming {
    pub fn of(name: &str) -> Self {
        let (names, paths) = (&words().names, &words().paths);
        let mut topic = split_words(name);
        let is_tail = topic.iter().any(|word| names.tail.contains(word.as_str()));
        let is_kind = |word: &Name| {
            paths.prompt_words.contains(word.as_str())
                || paths.trailing_words.contains(word.as_str())
        };
        // In `system_info` and `file_system`, the word has another sense.
        let is_other =
            |word: Option<&Name>| word.is_some_and(|it| names.other_systems.contains(it.as_str()));
        let is_system = |at: &usize| {
            let (before, after) = (topic[..*at].last(), topic.get(at + 1));
            names.system.contains(topic[*at].as_str())
                && (after.is_some_and(is_kind) || !is_other(before) && !is_other(after))
        };
        // `user_profile` is about the user, where `user_prompt` and `search_user` are a turn.
        let is_user = |at: &usize| match topic.get(at + 1) {
            Some(next) => names.user.contains(topic[*at].as_str()) && is_kind(next),
            None => {
                [&names.user, &names.user_last].iter().any(|it| it.contains(topic[*at].as_str()))
            }
        };
        let is_alone = |at: &usize| {
            names.system_alone.contains(topic[*at].as_str())
                && topic.iter().filter(|word| !is_kind(word)).count() == 1
        };
        let system = (0..topic.len()).find(|at| is_system(at) || is_alone(at));
        let user = (0..topic.len()).find(is_user);
        let (role, at) = match (system, user) {
            (Some(at), _) => (Role::System, Some(at)),
            (None, Some(at)) => (Role::User, Some(at)),
            (None, None) => (Role::Unstated, None),
        };
        if let Some(at) = at {
            topic.remove(at);
        }
        topic.retain(|word| !is_kind(word));
        Self { role, is_tail, topic }
    }

    /// A file's name decides, and else a folder named only for a role, such as `system_prompts`.
    pub fn of_file(path: &str) -> Self {
        let mut segments = path.rsplit('/');
        let name = segments.next().unwrap_or_default();
        let mut naming = Self::of(name.rsplit_once('.').map_or(name, |(stem, _)| {
            let inner = stem
                .rsplit_once('.')
                .filter(|(_, it)| words().extensions.text.contains(&it.to_ascii_lowercase()));
            inner.map_or(stem, |(stem, _)| stem)
        }));
        if naming.role == Role::Unstated
            && let Some(folder) =
                segments.next().filter(|folder| folder.to_ascii_lowercase().contains("system"))
            && let Self { role: role @ Role::System, topic, .. } = Self::of(folder)
            && topic.is_empty()
        {
            naming.role = role;
        }
        naming
    }
}

/// The words of a name in lower case, split at separators, digits and capitals.
pub fn split_words(name: &str) -> Vec<Name> {
    let mut words: Vec<Name> = Vec::new();
    let mut previous = ' ';
    for character in name.chars() {
        if character.is_alphabetic() {
            if !previous.is_alphabetic() || previous.is_lowercase() && character.is_uppercase() {
                words.push(Name::default());
            }
            if let Some(word) = words.last_mut() {
                word.push(character.to_ascii_lowercase());
            }
        }
        previous = character;
    }
    words
}
