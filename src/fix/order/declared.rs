//! The shape that a declared type stands for.
//!
//! The form leaves out `Optional`, `Option` and pointers, and each of those rules out a sort. So
//! the text around a type is read too.

use super::outline::Outline;
use super::shape::{Collection, Shape};
use super::sources::Sources;
use crate::form::{Language, Type};

const INTEGERS: &[&str] = &[
    "int", "int8", "int16", "int32", "int64", "uint", "uint8", "uint16", "uint32", "uint64",
    "rune", "byte", "i8", "i16", "i32", "i64", "isize", "u8", "u16", "u32", "u64", "usize", "char",
];
const PYTHON_SETS: &[&str] = &["set", "frozenset", "Set", "FrozenSet"];
const PYTHON_SEQUENCES: &[&str] = &["list", "List", "Sequence"];
/// Rust's pointers, through which methods are found.
const POINTERS: &[&str] = &["Arc<", "Rc<", "Box<"];

impl<'a> Sources<'a> {
    pub fn declared(&self, file: &'a Outline<'a>, declared: &'a Type) -> Shape<'a> {
        self.once(declared, "type", || {
            let shape = self.named_type(file, declared).unwrap_or_default();
            let before = file.source[..declared.span.start as usize].trim_end();
            let after = file.source[declared.span.end as usize..].trim_start();
            let is_bare = match file.module.language {
                // Iterating over `None` fails with or without a sort, and comparing with it only with.
                Language::Python => {
                    let optional = ["|", "Optional[", "Union[", "None,", "None]"];
                    !shape.is_comparable()
                        || !optional.iter().any(|it| before.ends_with(it))
                            && !after.starts_with('|')
                            && !file.source[declared.span.range()].contains('|')
                }
                Language::Go => matches!(shape, Shape::Object(_)) || !before.ends_with('*'),
                _ => !is_wrapped(before),
            };
            if is_bare { shape } else { Shape::Unknown }
        })
    }

    fn named_type(&self, file: &'a Outline<'a>, declared: &'a Type) -> Option<Shape<'a>> {
        let (name, language) = (declared.name.as_str(), file.module.language);
        if let Some(class) = self.class(file, (&declared.qualifier, name)) {
            // `type Name string` in Go, whose order is that of what it stands for.
            return Some(match class.definition.bases.as_slice() {
                [base] if language == Language::Go && !is_struct(class.file, class.definition) => {
                    Some(self.declared(class.file, base))
                        .filter(|it| !matches!(it, Shape::Object(_)))?
                }
                _ => Shape::Object(class),
            });
        }
        let items = || {
            let first = declared.arguments.first().filter(|it| is_first_argument(file, it));
            first.map(|it| self.declared(file, it)).unwrap_or_default().into()
        };
        let is_from = |module: &str| {
            let local = if declared.qualifier.is_empty() { name } else { &declared.qualifier };
            file.module.imports.iter().any(|it| it.local == local && it.module == module)
        };
        Some(match (language, name) {
            (_, "Path" | "PathBuf") if is_from("pathlib") || is_from("std::path") => Shape::Path,
            (Language::Python, _) if PYTHON_SETS.contains(&name) => {
                Shape::Unordered(Collection::Set, items())
            }
            (Language::Python, _) if PYTHON_SEQUENCES.contains(&name) => Shape::Ordered(items()),
            (Language::Go, "map") => Shape::Unordered(Collection::Map, items()),
            (Language::Rust, _) if name.contains("Hash") => {
                Shape::Unordered(hashed(file, name)?, items())
            }
            _ if !declared.qualifier.is_empty() || !file.is_built_in(name) => return None,
            (_, "str" | "string" | "String") => Shape::Text,
            _ if INTEGERS.contains(&name) => Shape::Number,
            _ => return None,
        })
    }
}

/// The kind of one of Rust's hash tables that yield plain items, unless the name is another's.
pub fn hashed(file: &Outline, name: &str) -> Option<Collection> {
    let is_renamed =
        file.module.imports.iter().any(|it| it.local == name && it.member.as_deref() != Some(name));
    match name.trim_start_matches("Fx").trim_start_matches('A') {
        _ if is_renamed || file.declares(name) => None,
        "HashMap" => Some(Collection::Map),
        "HashSet" => Some(Collection::Set),
        _ => None,
    }
}

fn is_struct(file: &Outline, definition: &crate::form::TypeDefinition) -> bool {
    file.source[definition.span.range()].contains('{')
}

/// The form drops an argument that it cannot read, so the second may stand in place of the first.
fn is_first_argument(file: &Outline, argument: &Type) -> bool {
    without_reference(&file.source[..argument.span.start as usize]).ends_with(['[', '<'])
}

/// Whether a Rust type that follows this text stands in an `Option`, a `Result` or a raw pointer.
fn is_wrapped(before: &str) -> bool {
    let before = without_reference(before);
    match POINTERS.iter().find_map(|it| before.strip_suffix(it)) {
        Some(outer) => is_wrapped(outer),
        None => ["Option<", "Result<", "*", "*const"].iter().any(|it| before.ends_with(it)),
    }
}

/// The text without the `&`, `&mut` or `&'a` at its end.
fn without_reference(before: &str) -> &str {
    let before = before.trim_end();
    let before = before.strip_suffix("mut").unwrap_or(before).trim_end();
    let unnamed = before.trim_end_matches(|c: char| c.is_alphanumeric() || c == '_');
    unnamed.strip_suffix("&'").unwrap_or(before).trim_end_matches('&').trim_end()
}
