//! Front ends for source code.

use crate::form::{Language, Module, Problem};
use crate::prompt::{FileId, Span};

/// The language of a source file, by its name.
pub fn language_of(_path: &str) -> Option<Language> {
    None
}

/// Whether a source file is minified or generated, and so nobody's to fix.
pub fn is_machine_written(_path: &str, _text: &str) -> bool {
    false
}

pub fn lower(file: FileId, _path: &str, _text: &str) -> Result<Module, Problem> {
    Err(Problem { span: Span::new(file, 0..0), message: "no front end".to_owned() })
}
