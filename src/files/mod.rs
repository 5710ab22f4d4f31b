//! A project's files: which there are, their text, and the comments in them that speak to the linter.

pub mod decode;
pub mod directives;
mod embedded;
pub mod kinds;
mod replace;
mod source;
mod table;
pub mod walk;

use std::path::{MAIN_SEPARATOR, Path};

pub use embedded::CELL_MARK;
pub use replace::Replacement;
pub use source::{Repository, Source};
pub use table::{Files, Position};

/// The way from `base` to `path`, both absolute, with `/` between folders.
pub fn relative(path: &Path, base: &Path) -> String {
    let mut climbs = base.ancestors().enumerate();
    let way = climbs.find_map(|(up, ancestor)| Some((up, path.strip_prefix(ancestor).ok()?)));
    let (up, down) = way.unwrap_or((0, path));
    "../".repeat(up) + &down.to_string_lossy().replace(MAIN_SEPARATOR, "/")
}

/// What the paths in a folder start with.
pub fn as_prefix(folder: String) -> String {
    if folder.is_empty() { folder } else { folder + "/" }
}

/// The folders that hold `path`, the nearest first, each with its final `/`. The root is empty.
pub fn folders_above(path: &str) -> impl Iterator<Item = &str> {
    path.rmatch_indices('/').map(|(slash, _)| &path[..=slash]).chain([""])
}

/// Resolves `.` and `..` in `relative` as seen from `folder`, unless it leaves the project.
pub fn join(folder: &str, relative: &str) -> Option<String> {
    let mut segments = Vec::new();
    for segment in folder.split('/').chain(relative.split('/')) {
        match segment {
            "" | "." => {}
            ".." => drop(segments.pop()?),
            _ => segments.push(segment),
        }
    }
    Some(segments.join("/"))
}
