//! The project's template files, as source code names and renders them.

use std::sync::{Arc, OnceLock};

use rustc_hash::FxHashMap;

use super::Summary;
use crate::base::FileId;
use crate::files::{Files, folders_above};
use crate::template::{self, Reader, is_template_file};

/// Programs also read such files from their users' folders, under names like the project's own.
const TEXT_ENDINGS: &[&str] = &["md", "txt"];

/// These hold prompts by key. Code binds their placeholders, but they are judged on their own.
const DATA_ENDINGS: &[&str] = &["yaml", "yml", "json", "toml"];

pub struct Templates<'p> {
    pub reader: Reader<'p>,
    by_name: OnceLock<FxHashMap<&'p str, Vec<FileId>>>,
    /// By file id.
    linked: Vec<OnceLock<Option<Linked>>>,
}

struct Linked {
    /// Absent for a data file.
    summary: Option<Arc<Summary>>,
    is_discovered: bool,
}

pub fn file_name(path: &str) -> &str {
    path.rsplit(['/', '\\']).next().unwrap_or(path)
}

fn has_ending(path: &str, endings: &[&str]) -> bool {
    path.rsplit_once('.')
        .is_some_and(|(_, ending)| endings.iter().any(|it| it.eq_ignore_ascii_case(ending)))
}

fn may_be_template(path: &str) -> bool {
    is_template_file(path) || has_ending(path, TEXT_ENDINGS) || has_ending(path, DATA_ENDINGS)
}

impl<'p> Templates<'p> {
    pub fn new(files: &'p Files, settings: template::Settings<'p>) -> Self {
        let linked = files.ids().map(|_| OnceLock::new()).collect();
        Self { reader: Reader::new(files, settings), by_name: OnceLock::new(), linked }
    }

    /// The files with a name that may be templates.
    pub fn called(&self, name: &str) -> &[FileId] {
        let files = self.reader.files;
        let by_name = self.by_name.get_or_init(|| {
            let mut by_name = FxHashMap::<_, Vec<_>>::default();
            for file in files.ids().filter(|&file| may_be_template(files.path(file))) {
                by_name.entry(file_name(files.path(file))).or_default().push(file);
            }
            by_name
        });
        by_name.get(name).map_or(&[], Vec::as_slice)
    }

    /// The template that a string in `from` names, the nearest if several have that name.
    pub fn named(&self, from: FileId, written: &str) -> Option<FileId> {
        if written.len() > 200 || !may_be_template(written) {
            return None;
        }
        let files = self.reader.files;
        let (caller, tail) = (files.path(from), written.trim_start_matches(['.', '/']));
        let nearness = |file: &FileId| {
            let path = files.path(*file);
            let shared = path
                .bytes()
                .zip(caller.bytes())
                .take_while(|(ours, theirs)| ours == theirs)
                .count();
            (path.ends_with(tail), shared, std::cmp::Reverse(path.len()))
        };
        let all = self.called(file_name(written));
        let nearest_in = |folder: &str| {
            let inside = all[all.partition_point(|&it| files.path(it) < folder)..].iter().copied();
            inside.take_while(|&it| files.path(it).starts_with(folder)).max_by_key(nearness)
        };
        let mut outwards = folders_above(caller).filter_map(nearest_in);
        let file = outwards.find(|file| nearness(file).0).or_else(|| nearest_in(""))?;
        let path = files.path(file);
        let folder = &caller[..caller.len() - file_name(caller).len()];
        let is_beside = path.starts_with(folder)
            && file_name(path) != file_name(path).to_uppercase().replace("MD", "md");
        let linked = self.linked(file)?;
        (linked.is_discovered || is_beside || is_template_file(path)).then_some(file)
    }

    /// An engine may know a template by its name without the ending.
    pub fn known_to_an_engine(&self, from: FileId, written: &str) -> Option<FileId> {
        let is_bare = !written.contains(['.', ' ']);
        let mut endings = template::endings().filter(|_| is_bare);
        self.named(from, written)
            .or_else(|| endings.find_map(|it| self.named(from, &format!("{written}.{it}"))))
    }

    /// A bundler can import a template as text.
    pub fn imported(&self, from: FileId, module: &str) -> Option<FileId> {
        self.named(from, module.split('?').next()?).filter(|_| module.contains('/'))
    }

    pub fn summary(&self, file: FileId) -> Option<Arc<Summary>> {
        self.linked(file)?.summary.clone()
    }

    fn linked(&self, file: FileId) -> Option<&Linked> {
        let link = || {
            let discovered = self.reader.discover(file).templates;
            let is_discovered = !discovered.is_empty();
            if has_ending(self.reader.files.path(file), DATA_ENDINGS) {
                return is_discovered.then_some(Linked { summary: None, is_discovered });
            }
            let templates =
                if is_discovered { discovered } else { self.reader.read(file).templates };
            let [template] = &templates[..] else { return None };
            Some(Linked {
                summary: Some(Arc::new(Summary::of_template(&template.body))),
                is_discovered,
            })
        };
        self.linked[file.0 as usize].get_or_init(link).as_ref()
    }
}
