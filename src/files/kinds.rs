//! Which folders and files are left out, and which of them may hold a prompt all the same.

use std::path::Path;
use std::sync::LazyLock;

use aho_corasick::AhoCorasick;
use rustc_hash::FxHashMap;
use serde::Deserialize;

use super::Source;

/// The lists of `rules/files.toml`, which explains them.
#[derive(Deserialize)]
struct Names {
    foreign_folders: Vec<String>,
    package_folders: Vec<String>,
    manifests: Vec<String>,
    test_folders: Vec<String>,
    example_folders: Vec<String>,
    output_folders: Vec<String>,
    test_names: Vec<String>,
    test_prefixes: Vec<String>,
    test_suffixes: Vec<String>,
    other_kinds: Vec<String>,
    other_languages: FxHashMap<String, String>,
    prompt_signs: Vec<String>,
}

static NAMES: LazyLock<Names> = LazyLock::new(|| {
    toml::from_str(include_str!("../../rules/files.toml"))
        .expect("every walk in the tests reads it")
});

pub fn is_foreign_folder(folder: &Path, source: &Source) -> bool {
    let name = folder.file_name().and_then(|name| name.to_str()).unwrap_or_default();
    let has_manifest =
        || NAMES.manifests.iter().any(|file| source.is_file(&folder.with_file_name(file)));
    lists(&NAMES.foreign_folders, name) || lists(&NAMES.package_folders, name) && has_manifest()
}

pub fn is_readable(path: &str) -> bool {
    !path.rsplit_once('.').is_some_and(|(_, extension)| lists(&NAMES.other_kinds, extension))
}

/// The name of a source file's language, if it has no front end.
pub fn other_language(path: &str) -> Option<&'static str> {
    NAMES.other_languages.get(path.rsplit_once('.')?.1).map(String::as_str)
}

/// Whether a text that cannot be analysed has the words of a prompt.
pub fn speaks_of_prompts(text: &str) -> bool {
    static SIGNS: LazyLock<AhoCorasick> = LazyLock::new(|| {
        let signs = AhoCorasick::builder().ascii_case_insensitive(true).build(&NAMES.prompt_signs);
        signs.expect("a few short words are within its limits")
    });
    SIGNS.is_match(text)
}

pub fn is_test_source(path: &str) -> bool {
    if crate::form::language_of(path).is_none() && other_language(path).is_none() {
        return false;
    }
    let name = path.rsplit('/').next().unwrap_or(path).to_ascii_lowercase();
    let stem = name.rsplit_once('.').map_or("", |(stem, _)| stem);
    is_in_test_folder(path)
        || lists(&NAMES.test_names, stem)
        || NAMES.test_prefixes.iter().any(|prefix| stem.starts_with(prefix))
        || NAMES.test_suffixes.iter().any(|suffix| stem.ends_with(suffix))
}

pub fn is_in_test_folder(path: &str) -> bool {
    path.rsplit('/').skip(1).any(|folder| lists(&NAMES.test_folders, folder))
}

/// Nobody pays for the requests of such a file.
pub fn is_for_show(path: &str) -> bool {
    let is_saved = || {
        crate::form::language_of(path).is_none()
            && path.rsplit('/').skip(1).any(|it| lists(&NAMES.output_folders, it))
    };
    example_folder(path).is_some() || is_in_test_folder(path) || is_saved()
}

/// The path of the outermost folder of examples that a file lies in.
pub fn example_folder(path: &str) -> Option<&str> {
    let mut folders = path.match_indices('/').map(|(end, _)| &path[..end]);
    folders.find(|folder| {
        let last_word = folder.rsplit(['/', '-', '_']).next().unwrap_or(folder);
        // `com/example/` is the start of a package's name.
        lists(&NAMES.example_folders, last_word) && !folder.ends_with("com/example")
    })
}

fn lists(names: &[String], name: &str) -> bool {
    names.iter().any(|ours| ours.eq_ignore_ascii_case(name))
}
