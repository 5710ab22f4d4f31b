//! Finds and parses the files that templates include. Only the project's own files are reachable.

use std::sync::{Arc, OnceLock};

use rustc_hash::FxHashMap;

use crate::base::{FileId, Span};
use crate::files::{Files, folders_above, join};
use crate::form::{Name, Problem};
use crate::template::memo::Memo;
use crate::template::syntax::node::{self, Definition, Kind, Node};
use crate::template::{Syntax, tree, whole_text};

/// The most files that an include with a computed name is taken to choose among.
const MAX_CHOICES: usize = 12;
/// Folders in which loaders look for partials.
const PARTIAL_FOLDERS: &[&str] =
    &["", "partials/", "_partials/", "includes/", "_includes/", "templates/"];

pub type Definitions = FxHashMap<Name, Arc<Definition>>;

/// A file, or the string at a dotted key of a YAML file.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Partial {
    pub file: FileId,
    key: Name,
}

pub struct Library<'p> {
    files: &'p Files,
    parsed: Memo<(Partial, Syntax), Result<Vec<Node>, Problem>>,
    folder_definitions: Memo<String, Definitions>,
    /// Every file, in the order of its name without the folders.
    by_name: OnceLock<Vec<FileId>>,
}

impl<'p> Library<'p> {
    pub fn new(files: &'p Files) -> Self {
        let (parsed, folder_definitions) = Default::default();
        Self { files, parsed, folder_definitions, by_name: OnceLock::new() }
    }

    pub fn path(&self, file: FileId) -> &'p str {
        self.files.path(file)
    }

    pub fn parse(&self, partial: &Partial, syntax: Syntax) -> Arc<Result<Vec<Node>, Problem>> {
        self.parsed.get((partial.clone(), syntax), || {
            let file = partial.file;
            let unreadable =
                |why: &str| Problem { span: Span::new(file, 0..0), message: why.into() };
            let source = self.files.text(file).map_err(unreadable)?;
            if partial.key.is_empty() {
                return syntax.parse(&whole_text(source, file));
            }
            let root = tree::parse(tree::Format::Yaml, source, file)?;
            let text = root.at(&partial.key).and_then(|node| node.text(source));
            text.map_or(Ok(Vec::new()), |text| syntax.parse(&text))
        })
    }

    /// The file that `from` means by `name`. The loader's root is not known, so each folder above
    /// `from` is tried, the nearest first, and then the rest of the project.
    pub fn resolve(&self, from: FileId, name: &str) -> Option<Partial> {
        if let Some((module, key)) = name.split_once(':') {
            let path = module.trim_start_matches('.').replace('.', "/") + ".yaml";
            return Some(Partial { file: self.find_above(from, &[path])?, key: key.into() });
        }
        let name = name.trim_start_matches('/');
        let (folder, base) = name.split_at(name.rfind('/').map_or(0, |slash| slash + 1));
        let extension = self.path(from).rsplit('.').next().unwrap_or_default();
        let spellings = [
            name.to_owned(),
            format!("{name}.{extension}"),
            format!("{folder}_{base}.{extension}"),
        ];
        let near = self.find_above(from, &spellings).filter(|&file| file != from);
        let file = near
            .or_else(|| self.find_anywhere(from, &spellings))
            .or_else(|| self.find_above(from, &spellings))?;
        Some(Partial { file, key: Name::default() })
    }

    /// The files whose name, from the nearest folder that has any, has this start and end.
    pub fn matching(&self, from: FileId, start: &str, end: &str) -> Vec<(&'p str, Partial)> {
        let in_folder = |folder: &str| {
            let prefix = format!("{folder}{start}");
            let fits = |&file: &FileId| {
                let middle = self.path(file)[prefix.len()..].strip_suffix(end);
                file != from && middle.is_some_and(|middle| !middle.contains('/'))
            };
            let choice =
                |file| (&self.path(file)[folder.len()..], Partial { file, key: "".into() });
            self.files.under(&prefix).filter(fits).take(MAX_CHOICES).map(choice).collect::<Vec<_>>()
        };
        folders_above(self.path(from)).map(in_folder).find(|it| !it.is_empty()).unwrap_or_default()
    }

    /// What the Go templates beside `from` define. They are usually parsed as one set.
    pub fn definitions_beside(&self, from: FileId) -> Arc<Definitions> {
        let folder = folders_above(self.path(from)).next().unwrap_or_default();
        self.folder_definitions.get(folder.to_owned(), || {
            let is_template = |path: &str| {
                !path.contains('/')
                    && ["tmpl", "tpl", ".md", ".txt"].iter().any(|it| path.ends_with(it))
            };
            let mut definitions = Definitions::default();
            for file in
                self.files.under(folder).filter(|&it| is_template(&self.path(it)[folder.len()..]))
            {
                if self.files.text(file).is_ok_and(|text| text.contains("define \""))
                    && let Ok(nodes) = &*self.parse(&Partial { file, key: "".into() }, Syntax::Go)
                {
                    collect_definitions(nodes, &mut definitions);
                }
            }
            definitions
        })
    }

    fn find_above(&self, from: FileId, spellings: &[String]) -> Option<FileId> {
        folders_above(self.path(from)).find_map(|folder| {
            let mut paths = PARTIAL_FOLDERS.iter().flat_map(|partials| {
                spellings.iter().filter_map(move |name| join(folder, &format!("{partials}{name}")))
            });
            paths.find_map(|path| self.files.find(&path))
        })
    }

    /// A loader may have several roots. The file that shares most of its path with `from` is taken.
    fn find_anywhere(&self, from: FileId, spellings: &[String]) -> Option<FileId> {
        let by_name = self.by_name.get_or_init(|| {
            let mut by_name: Vec<_> = self.files.ids().collect();
            by_name.sort_by_cached_key(|&file| base_name(self.path(file)));
            by_name
        });
        let shared = |file: &FileId| {
            let pairs = self.path(*file).split('/').zip(self.path(from).split('/'));
            pairs.take_while(|(ours, theirs)| ours == theirs).count()
        };
        let found = spellings.iter().filter(|name| name.contains('.')).flat_map(|name| {
            let order = |file: &FileId| base_name(self.path(*file)).cmp(base_name(name));
            let first = by_name.partition_point(|file| order(file).is_lt());
            let files =
                by_name[first..].iter().copied().take_while(move |file| order(file).is_eq());
            files.filter(move |&file| file != from && self.path(file).ends_with(name.as_str()))
        });
        found.max_by_key(shared)
    }
}

pub fn collect_definitions(nodes: &[Node], definitions: &mut Definitions) {
    node::walk(nodes, &mut |node| {
        if let Kind::Define(definition) = &node.kind {
            definitions.insert(definition.name.clone(), Arc::clone(definition));
        }
    });
}

fn base_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}
