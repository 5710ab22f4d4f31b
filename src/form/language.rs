//! What differs by language. A new one does not compile until its row here is filled in.

use super::Name;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Language {
    Python,
    /// JavaScript too.
    TypeScript,
    Go,
    Rust,
    Template,
}

pub struct Traits {
    pub extensions: &'static [&'static str],
    /// The stems of files that gather a folder's exports, and so may give a name that they do not spell.
    pub index_files: &'static [&'static str],
    /// The method that calling a class runs. Without one, methods may stand in any file of the
    /// type's folder, and calling a type only wraps the argument, as in Go's `Role("user")`.
    pub constructor: Option<&'static str>,
    /// The word before the name of every function that is not assigned to it.
    pub function_keyword: Option<&'static str>,
    /// The method that turns an object into text, as its result or in its first parameter.
    pub printer: &'static str,
    /// What stands between a module and a module inside it, where a field can name one.
    pub submodule_separator: Option<&'static str>,
    /// The files of one folder see each other's names with no import.
    pub folder_is_scope: bool,
    /// Importing a whole module may give one value, as with `module.exports = build`.
    pub has_default_export: bool,
    /// A function can change text that it is given, and assign through a parameter.
    pub has_pointers: bool,
    /// A value has the type that is declared for it.
    pub enforces_types: bool,
    /// A call gives an error or a truth beside its result: `text, err := load()`.
    pub returns_errors: bool,
    /// A plain loop over a mapping takes its keys.
    pub loops_over_keys: bool,
    /// A mapping gives its keys in the order in which they were put in.
    pub keeps_key_order: bool,
    pub prints_maps_sorted: bool,
    /// Handlers run on several threads, so a lock may be there for a map alone.
    pub runs_in_parallel: bool,
    /// A bare duration is by custom in milliseconds, and not in seconds.
    pub counts_milliseconds: bool,
}

impl Language {
    pub const OF_CODE: [Self; 4] = [Self::Python, Self::TypeScript, Self::Go, Self::Rust];

    pub const fn traits(self) -> &'static Traits {
        match self {
            Self::Python => &Traits {
                extensions: &["py", "pyw", "ipynb"],
                index_files: &["__init__"],
                constructor: Some("__init__"),
                function_keyword: Some("def"),
                printer: "__str__",
                submodule_separator: Some("."),
                folder_is_scope: false,
                has_default_export: false,
                has_pointers: false,
                enforces_types: false,
                returns_errors: false,
                loops_over_keys: true,
                keeps_key_order: true,
                prints_maps_sorted: false,
                runs_in_parallel: false,
                counts_milliseconds: false,
            },
            Self::TypeScript => &Traits {
                extensions: &[
                    "ts", "tsx", "mts", "cts", "js", "jsx", "mjs", "cjs", "vue", "svelte", "astro",
                ],
                index_files: &["index"],
                constructor: Some("constructor"),
                function_keyword: None,
                printer: "toString",
                submodule_separator: None,
                folder_is_scope: false,
                has_default_export: true,
                has_pointers: false,
                enforces_types: true,
                returns_errors: false,
                loops_over_keys: false,
                keeps_key_order: true,
                prints_maps_sorted: false,
                runs_in_parallel: false,
                counts_milliseconds: true,
            },
            Self::Go => &Traits {
                extensions: &["go"],
                index_files: &[],
                constructor: None,
                function_keyword: None,
                printer: "String",
                submodule_separator: None,
                folder_is_scope: true,
                has_default_export: false,
                has_pointers: true,
                enforces_types: true,
                returns_errors: true,
                loops_over_keys: false,
                keeps_key_order: false,
                prints_maps_sorted: true,
                runs_in_parallel: true,
                counts_milliseconds: false,
            },
            Self::Rust => &Traits {
                extensions: &["rs"],
                index_files: &["mod", "lib"],
                constructor: None,
                function_keyword: Some("fn"),
                printer: "fmt",
                submodule_separator: Some("::"),
                folder_is_scope: false,
                has_default_export: false,
                has_pointers: true,
                enforces_types: true,
                returns_errors: false,
                loops_over_keys: false,
                keeps_key_order: false,
                prints_maps_sorted: false,
                runs_in_parallel: true,
                counts_milliseconds: false,
            },
            Self::Template => &Traits {
                extensions: &[],
                index_files: &[],
                constructor: None,
                function_keyword: None,
                printer: "",
                submodule_separator: None,
                folder_is_scope: false,
                has_default_export: false,
                has_pointers: false,
                enforces_types: false,
                returns_errors: false,
                loops_over_keys: true,
                keeps_key_order: false,
                prints_maps_sorted: false,
                runs_in_parallel: false,
                counts_milliseconds: false,
            },
        }
    }
}

/// The language of a source file, by its name.
pub fn language_of(path: &str) -> Option<Language> {
    let extension = extension(path);
    Language::OF_CODE.into_iter().find(|it| it.traits().extensions.contains(&extension.as_str()))
}

pub fn extension(path: &str) -> Name {
    let written = path.rsplit_once('.').map_or("", |(_, extension)| extension);
    Name::new(written).to_ascii_lowercase()
}
