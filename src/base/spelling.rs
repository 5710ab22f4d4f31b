//! Messages for misspelt names.

/// The valid name that `written` most likely means.
pub fn nearest<'a>(written: &str, valid: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let written: String = written.chars().take(64).flat_map(char::to_lowercase).collect();
    let scored = valid.into_iter().map(|name| (strsim::jaro_winkler(&written, name), name));
    let (score, name) = scored.max_by(|a, b| a.0.total_cmp(&b.0))?;
    (score > 0.75).then_some(name)
}

/// Says that `written` is no known `kind` of name, and gives the nearest one or else all of them.
pub fn unknown<'a>(kind: &str, written: &str, valid: impl IntoIterator<Item = &'a str>) -> String {
    let valid: Vec<_> = valid.into_iter().collect();
    match nearest(written, valid.iter().copied()) {
        Some(name) => format!("unknown {kind} `{written}`; did you mean `{name}`?"),
        None => format!("unknown {kind} `{written}`; expected one of `{}`", valid.join("`, `")),
    }
}
