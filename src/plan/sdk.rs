//! Which SDK a prompt goes through.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use aho_corasick::AhoCorasick;
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use serde::Deserialize;
use toml::Table;

use super::Spelled;
use crate::base::FileId;
use crate::code;
use crate::files::Files;
use crate::files::kinds::is_test_source;
use crate::form::{Language, language_of};
use crate::model::{Dialect, Extent, Origin, Prompt, Spelling};
use crate::provider::Model;

/// An entry of `rules/snippets.toml`, which explains it.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Sdk {
    pub name: String,
    python: Vec<String>,
    typescript: Vec<String>,
    pub dialect: Option<Dialect>,
    spellings: Vec<Spelling>,
    is_framework: bool,
    pub one_marker: bool,
    pub marker: Option<String>,
    pub system_marker: Option<String>,
    pub tools_marker: Option<String>,
    pub request: String,
    #[serde(flatten)]
    pub holes: BTreeMap<String, [String; 2]>,
}

static SDKS: LazyLock<Vec<Sdk>> = LazyLock::new(|| {
    const VALID: &str = "the tests of `plan` read it";
    let mut file: BTreeMap<String, Vec<Table>> =
        toml::from_str(include_str!("../../rules/snippets.toml")).expect(VALID);
    let mut named = BTreeMap::<String, Table>::new();
    let complete = |mut own: Table| {
        let [id, like] = ["id", "like"].map(|key| Some(own.remove(key)?.as_str()?.to_owned()));
        let mut entry = like.map(|like| named[&like].clone()).unwrap_or_default();
        entry.remove("dialect");
        entry.extend(own);
        named.extend(id.map(|id| (id, entry.clone())));
        entry.try_into().expect(VALID)
    };
    file.remove("sdks").expect(VALID).into_iter().map(complete).collect()
});

impl Sdk {
    fn modules(&self, language: Language) -> &[String] {
        match language {
            Language::Python => &self.python,
            Language::TypeScript => &self.typescript,
            _ => &[],
        }
    }

    fn is_imported_by(&self, language: Language, import: &str) -> bool {
        let mut rests = self.modules(language).iter().filter_map(|it| import.strip_prefix(it));
        rests.any(|rest| rest.is_empty() || rest.starts_with(['.', '/']))
    }
}

/// The SDKs that a project's files import.
#[derive(Default)]
pub struct Imports<'a> {
    files: Option<&'a Files>,
    /// For each SDK in each language, the files that import it, in order.
    users: FxHashMap<(usize, Language), Vec<FileId>>,
}

const LANGUAGES: [Language; 2] = [Language::Python, Language::TypeScript];

impl<'a> Imports<'a> {
    pub fn new(files: &'a Files) -> Self {
        let python = SDKS.iter().flat_map(|it| &it.python).map(|it| format!(" {it}"));
        let quoted =
            |it: &String| ["\"{}\"", "'{}'", "\"{}/", "'{}/"].map(|form| form.replace("{}", it));
        let typescript = SDKS.iter().flat_map(|it| &it.typescript).flat_map(quoted);
        let mentions = AhoCorasick::new(python.chain(typescript)).expect("short names always fit");
        let in_file = |file: FileId| {
            let path = files.path(file);
            let language = language_of(path).filter(|it| LANGUAGES.contains(it))?;
            (!is_test_source(path)).then_some(())?;
            let text = files.text_if(file, |text| mentions.is_match(text)).ok()??;
            let imports = code::lower(file, path, text).ok()?.imports;
            let is_used =
                |sdk: &Sdk| imports.iter().any(|it| sdk.is_imported_by(language, &it.module));
            let used = (0..SDKS.len()).filter(|&index| is_used(&SDKS[index]));
            Some(Vec::from_iter(used.map(|index| ((index, language), file))))
        };
        let found: Vec<_> =
            Vec::from_iter(files.ids()).into_par_iter().filter_map(in_file).collect();
        let mut users = FxHashMap::<_, Vec<_>>::default();
        found
            .into_iter()
            .flatten()
            .for_each(|(key, file)| users.entry(key).or_default().push(file));
        Self { files: Some(files), users }
    }

    /// The SDK that the prompt's file imports, or else the one that the request's shape shows or that
    /// the project imports most. A request in a data file is sent as it is.
    pub(super) fn sdk(&self, prompt: &Prompt, model: &Model) -> Option<Spelled> {
        let file = prompt.span.file;
        let own = language_of(self.files?.path(file)).filter(|_| prompt.origin == Origin::Code);
        let is_direct = prompt.extent == Extent::Whole;
        let mut best = (Default::default(), None);
        for (index, sdk) in SDKS.iter().enumerate().filter(|_| prompt.origin != Origin::Request) {
            // Only a model's name shows that the OpenAI SDK leads to Claude, through a gateway.
            let is_a_guess = model.written.is_empty() && !sdk.is_framework;
            let spellings = if is_a_guess { &sdk.spellings[..1] } else { &sdk.spellings };
            let fits = model.spelling(sdk.dialect).is_some_and(|it| spellings.contains(&it));
            let speaks =
                |&it: &Language| own.is_none_or(|own| own == it) && !sdk.modules(it).is_empty();
            for language in LANGUAGES.into_iter().filter(speaks).filter(|_| fits) {
                let users = self.users.get(&(index, language));
                let users = users.map_or(&[][..], Vec::as_slice);
                let is_here = users.binary_search(&file).is_ok();
                let has_shape = sdk.dialect.is_some() && sdk.dialect == prompt.dialect;
                let evidence = (
                    is_here && sdk.is_framework != is_direct,
                    is_here,
                    has_shape && !users.is_empty(),
                    if is_direct { 0 } else { users.len() },
                    has_shape && own.is_some(),
                );
                if evidence > best.0 {
                    best = (evidence, Some(Spelled { sdk, language }));
                }
            }
        }
        best.1
    }
}
