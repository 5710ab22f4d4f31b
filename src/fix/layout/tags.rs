//! The tags of a template and how they nest, which is all that moving text needs to know of syntax.

use std::ops::Range;

/// Sections nested deeper than this are refused when a template is read.
const MAX_OPEN: usize = 128;
const GO_SECTIONS: &[&str] = &["if", "range", "with", "define", "block"];
/// What they print or allow depends on the tags before them.
const STATEFUL_TAGS: &[&str] = &["cycle", "increment", "decrement", "load", "liquid", "ifchanged"];
const STATEFUL_CALLS: &[&str] =
    &[".pop(", ".popleft(", ".next(", ".append(", ".extend(", ".update("];
const ARMS: &[&str] = &["else", "elif", "elsif", "when", "^"];

/// A tag, or a section from its opening tag to its closing one. No cut may fall inside it.
#[derive(Debug)]
pub struct Group<'a> {
    pub range: Range<usize>,
    /// What its first tag says, without delimiters.
    pub code: &'a str,
    /// A section's bodies, such as the two arms of an `if`.
    pub bodies: Vec<Level<'a>>,
}

/// A run of text with the groups that stand directly in it.
#[derive(Debug)]
pub struct Level<'a> {
    pub range: Range<usize>,
    pub groups: Vec<Group<'a>>,
}

#[derive(PartialEq)]
enum Effect {
    Opens,
    NextArm,
    Closes,
    None,
}

impl<'a> Group<'a> {
    pub fn keyword(&self) -> &'a str {
        keyword(self.code)
    }

    /// Its body is printed somewhere else, if at all.
    pub fn is_definition(&self) -> bool {
        !self.bodies.is_empty()
            && matches!(self.keyword(), "macro" | "define" | "set" | "capture" | "inline")
    }

    /// Whether it puts another template in its place, which can read any name.
    pub fn includes(&self) -> bool {
        matches!(self.keyword(), "include" | "render" | "template" | "block")
            || self.code.starts_with('>')
            || !self.is_definition() && self.inner().any(Self::includes)
    }

    /// Whether text that is written elsewhere may stand in its place, that of a macro included.
    pub fn may_include(&self) -> bool {
        let calls = self.keyword() == "call" || self.bodies.is_empty() && self.code.ends_with(')');
        calls && self.keyword() != "set"
            || self.includes()
            || !self.is_definition() && self.inner().any(Self::may_include)
    }

    /// Whether it is a single tag that may print a variable, which can hold text set elsewhere.
    pub fn may_print(&self) -> bool {
        self.bodies.is_empty() && !self.is_silent() && !matches!(self.keyword(), "import" | "from")
    }

    /// A comment or an assignment.
    pub fn is_silent(&self) -> bool {
        self.code.is_empty()
            || self.code.starts_with(['!', '/'])
            || matches!(self.keyword(), "comment" | "set" | "assign")
    }

    pub fn sets_any(&self) -> bool {
        let mut names = Vec::new();
        self.assigned(&mut names);
        !names.is_empty()
    }

    /// The names that it and the tags inside it give a value to.
    pub fn assigned(&self, names: &mut Vec<&'a str>) {
        let targets = match self.keyword() {
            "set" | "assign" | "capture" | "macro" | "do" => self.code.split(['=', '(']).next(),
            "import" | "from" => self.code.rsplit(['"', '\'']).next(),
            _ if self.bodies.is_empty() && self.code.contains(" as ") => {
                self.code.rsplit(' ').next()
            }
            _ if self.code.starts_with('$') => self.code.split_once('=').map(|it| it.0),
            _ => None,
        };
        let words = targets.unwrap_or_default().split(|c: char| !c.is_alphanumeric() && c != '_');
        names.extend(words.filter(|word| !["", "as", "import", self.keyword()].contains(word)));
        self.inner().for_each(|group| group.assigned(names));
    }

    /// The word that makes it, or a tag inside it, change what later tags do. `=` is Mustache's
    /// change of delimiters.
    pub fn stateful(&self) -> Option<&'a str> {
        let tag =
            STATEFUL_TAGS.iter().find(|&&it| it == self.keyword() && self.code.len() > it.len());
        let call = STATEFUL_CALLS.iter().find(|&it| self.code.contains(it));
        let own = tag.or(call).map(|it| it.trim_matches(['.', '(']));
        own.or(self.code.starts_with('=').then_some("="))
            .or_else(|| self.inner().find_map(Self::stateful))
    }

    fn inner(&self) -> impl Iterator<Item = &Self> {
        self.bodies.iter().flat_map(|body| &body.groups)
    }
}

impl<'a> Level<'a> {
    pub fn parse(source: &'a str, range: Range<usize>) -> Self {
        let mut level = Self { range: range.clone(), groups: Vec::new() };
        let mut open: Vec<(Level, Group)> = Vec::new();
        for (group, effect) in tags(&source[..range.end], range.start) {
            let body = Self { range: group.range.end..range.end, groups: Vec::new() };
            let has_room = open.len() < MAX_OPEN;
            match (&effect, open.last_mut()) {
                (Effect::NextArm | Effect::Closes, Some((_, section))) => {
                    level.range.end = group.range.start;
                    section.bodies.push(std::mem::replace(&mut level, body));
                    section.range.end = group.range.end;
                    if let Some((outer, section)) = open.pop_if(|_| effect == Effect::Closes) {
                        level = outer;
                        level.groups.push(section);
                    }
                }
                (Effect::Opens, _) if has_room => {
                    open.push((std::mem::replace(&mut level, body), group));
                }
                _ => level.groups.push(group),
            }
        }
        // What is never closed runs to the end, so nothing after it is cut.
        open.into_iter().next().map_or(level, |(mut outer, section)| {
            outer.groups.push(Group { range: section.range.start..range.end, ..section });
            outer
        })
    }

    /// The group that holds this offset.
    pub fn group_at(&self, at: usize) -> Option<&Group<'a>> {
        let index = self.groups.partition_point(|group| group.range.end <= at);
        self.groups.get(index).filter(|group| group.range.start <= at)
    }

    pub fn groups_in(&self, range: &Range<usize>) -> &[Group<'a>] {
        let first = self.groups.partition_point(|group| group.range.end <= range.start);
        let count = self.groups[first..].partition_point(|group| group.range.start < range.end);
        &self.groups[first..first + count]
    }
}

fn keyword(code: &str) -> &str {
    let code = code.trim_start_matches(['#', '*']);
    &code[..code.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(code.len())]
}

/// Each tag from `at` on, with what it does to the nesting.
fn tags(source: &str, mut at: usize) -> Vec<(Group<'_>, Effect)> {
    let mut found = Vec::new();
    let mut unclosed = Vec::new();
    while let Some(start) = source[at..].find('{').map(|offset| at + offset) {
        at = start + 1;
        let Some(closer) = closer(&source[start..]).filter(|it| !unclosed.contains(it)) else {
            continue;
        };
        let Some(end) = tag_end(source, start, closer) else {
            unclosed.push(closer);
            continue;
        };
        at = end;
        let padding = |c: char| c.is_whitespace() || "-+~".contains(c);
        let code = source[start + 2..end - 2].trim_matches(padding);
        let code = if closer == "#}" { "" } else { code };
        let effect = if closer == "%}" { statement(code) } else { expression(code) };
        found.push((Group { range: start..end, code, bodies: Vec::new() }, effect));
    }
    // Projects add tags of their own, so only its end tag shows that a statement opens a section.
    let ended: rustc_hash::FxHashSet<_> =
        found.iter().filter_map(|it| it.0.keyword().strip_prefix("end")).collect();
    for (group, effect) in &mut found {
        let end = if source[group.range.clone()].starts_with("{%") { group.keyword() } else { "" };
        if *effect == Effect::Opens && !group.code.starts_with(['#', '^']) && !ended.contains(end) {
            *effect = Effect::None;
        }
    }
    found
}

fn closer(text: &str) -> Option<&'static str> {
    let inside = text.get(2..)?.trim_start_matches(['-', '~', ' ']);
    match text.as_bytes()[1] {
        b'%' => Some("%}"),
        b'#' => Some("#}"),
        b'{' if inside.starts_with("!--") => Some("--}}"),
        b'{' if text.starts_with("{{{") => Some("}}}"),
        b'{' => Some("}}"),
        _ => None,
    }
}

/// A `raw` section counts as one tag, since what looks like tags in it is text.
fn tag_end(source: &str, start: usize, closer: &str) -> Option<usize> {
    let end = |from: usize| Some(from + source[from..].find(closer)? + closer.len());
    let first = end(start + 2)?;
    match source[start..first].trim_matches(['{', '}', '%', '-', '+', ' ']) {
        "raw" if closer == "%}" => end(first + source[first..].find("endraw")?),
        _ => Some(first),
    }
}

fn statement(code: &str) -> Effect {
    match keyword(code) {
        word if word.starts_with("end") => Effect::Closes,
        word if ARMS.contains(&word) => Effect::NextArm,
        "set" if code.contains('=') => Effect::None,
        "" => Effect::None,
        _ => Effect::Opens,
    }
}

fn expression(code: &str) -> Effect {
    match keyword(code) {
        word if ARMS.contains(&code) || word == "else" => Effect::NextArm,
        _ if code.starts_with(['#', '^']) && !code.ends_with('#') => Effect::Opens,
        _ if code == "end" || code.starts_with('/') && !code.starts_with("/*") => Effect::Closes,
        word if GO_SECTIONS.contains(&word)
            && code[word.len()..].starts_with(char::is_whitespace) =>
        {
            Effect::Opens
        }
        _ => Effect::None,
    }
}
