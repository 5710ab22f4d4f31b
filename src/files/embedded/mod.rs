//! Source code that stands inside a file of another kind.
//!
//! Such a file is read as its code alone, each line at its own number, so that nothing after this
//! layer knows of cells or markup.

mod component;
mod notebook;

use super::Position;

/// The line that starts each cell of a notebook's code.
pub const CELL_MARK: &str = "# %% cell\n";

pub(super) struct Code {
    pub text: String,
    /// From each of these offsets on, the text follows the file from that position. Empty if it does
    /// so throughout.
    pub origins: Vec<(usize, Position)>,
}

type Extract = fn(&str) -> Result<Code, String>;

/// How to get the code out of the file at `path`, if it is of such a kind.
pub(super) fn extractor(path: &str) -> Option<Extract> {
    match path.rsplit_once('.')?.1.to_ascii_lowercase().as_str() {
        "ipynb" => Some(notebook::code),
        "vue" | "svelte" => Some(|text| component::code(text, None)),
        "astro" => Some(|text| component::code(text, component::front_matter(text))),
        _ => None,
    }
}
