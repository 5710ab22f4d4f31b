//! The code cells of a Jupyter notebook.

use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;

use super::{CELL_MARK, Code};
use crate::files::{Position, kinds};

/// Cell magics whose body is Python. The body of any other is a shell script, SQL or the like.
const PYTHON_MAGICS: [&str; 7] =
    ["time", "timeit", "capture", "prun", "debug", "python", "python3"];

#[derive(Deserialize)]
struct Notebook<'a> {
    #[serde(borrow)]
    cells: Vec<Cell<'a>>,
    #[serde(default)]
    metadata: Value,
}

#[derive(Deserialize)]
struct Cell<'a> {
    cell_type: String,
    /// A string, or a list of strings.
    #[serde(borrow)]
    source: Option<&'a RawValue>,
}

/// The cells, end to end. Jupyter writes each line of a cell on a line of the file, so blank lines
/// between the cells keep the numbers equal.
pub(super) fn code(json: &str) -> Result<Code, String> {
    let code = Code { text: String::new(), origins: Vec::new() };
    let mut writer =
        Writer { json, read: 0, position: Position { line: 1, column: 1 }, lines: 0, code };
    if json.trim().is_empty() {
        return Ok(writer.code);
    }
    let invalid = |error| format!("it is no notebook of format 4: {error}");
    let Notebook { cells, metadata } = serde_json::from_str(json).map_err(invalid)?;
    for cell in cells.iter().filter(|cell| cell.cell_type == "code") {
        cell.source.map_or(Ok(()), |source| writer.cell(source)).map_err(invalid)?;
    }
    let language = metadata["language_info"]["name"].as_str();
    match language.or(metadata["kernelspec"]["language"].as_str()) {
        Some(language) if !language.to_ascii_lowercase().contains("python") => {
            if kinds::speaks_of_prompts(&writer.code.text) {
                return Err(format!("its cells are in {language}, and only Python cells are read"));
            }
            Ok(Code { text: String::new(), origins: Vec::new() })
        }
        _ => Ok(writer.code),
    }
}

struct Writer<'a> {
    json: &'a str,
    /// How far the file has been followed, and the position there.
    read: usize,
    position: Position,
    /// The finished lines of `code`.
    lines: u32,
    code: Code,
}

impl Writer<'_> {
    fn cell(&mut self, source: &RawValue) -> serde_json::Result<()> {
        let is_list = source.get().starts_with('[');
        let strings = if is_list { serde_json::from_str(source.get())? } else { vec![source] };
        let decoded = strings.iter().map(|string| serde_json::from_str(string.get()));
        let texts: Vec<String> = decoded.collect::<Result<_, _>>()?;
        let Some(first) = strings.first().filter(|_| is_python(&texts.concat())) else {
            return Ok(());
        };
        self.move_to(first.get());
        let padding = (self.position.line - 1).saturating_sub(self.lines + 1);
        self.push(&("\n".repeat(padding as usize) + CELL_MARK));
        strings.iter().zip(&texts).for_each(|(string, text)| self.string(string.get(), text));
        if !self.code.text.ends_with('\n') {
            self.push("\n");
        }
        Ok(())
    }

    /// Adds `text`, which the file spells as the JSON string `written`.
    fn string(&mut self, written: &str, mut text: &str) {
        let mut written = &written[1..written.len() - 1];
        while !text.is_empty() {
            self.move_to(written);
            self.code.origins.push((self.code.text.len(), self.position));
            let plain = written.find('\\').unwrap_or(written.len());
            let escaped = text[plain..].chars().next();
            let spelling = match escaped {
                Some(escaped) if written[plain..].starts_with("\\u") => 6 * escaped.len_utf16(),
                Some(_) => 2,
                None => 0,
            };
            let piece;
            (piece, text) = text.split_at(plain + escaped.map_or(0, char::len_utf8));
            self.push(piece);
            written = &written[plain + spelling..];
        }
    }

    fn push(&mut self, text: &str) {
        self.lines += text.matches('\n').count() as u32;
        self.code.text += text;
    }

    /// Follows the file up to `part`, which is a slice of it.
    fn move_to(&mut self, part: &str) {
        let offset = part.as_ptr().addr() - self.json.as_ptr().addr();
        for character in self.json[self.read..offset].chars() {
            let Position { line, column } = self.position;
            self.position = match character {
                '\n' => Position { line: line + 1, column: 1 },
                _ => Position { line, column: column + 1 },
            };
        }
        self.read = offset;
    }
}

fn is_python(cell: &str) -> bool {
    let Some(magic) = cell.trim_start().strip_prefix("%%") else { return true };
    let mut words = magic.lines().next().unwrap_or_default().split_whitespace();
    words.next().is_some_and(|name| PYTHON_MAGICS.contains(&name))
        || words.last().is_some_and(|file| magic.starts_with("writefile") && file.ends_with(".py"))
}
