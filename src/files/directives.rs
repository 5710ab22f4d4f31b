//! Comments that speak to the linter, in whatever comment syntax a file has.

use std::time::Duration;

use crate::base::{FileId, Span, spelling};
use crate::model::{Tier, Ttl};

const MARK: &str = "prefixlint:";
const OPENERS: [&str; 9] = ["{% comment %}", "{{/*", "{{- /*", "{{!", "<!", "{#", "/*", "//", "#"];
const CLOSERS: [&str; 8] = ["#}", "*/", "-->", "}}", "{%", "%}", "\\n", "\""];
const VERBS: [&str; 3] = ["breakpoint", "tier", "ignore"];

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Directive {
    /// From `prefixlint:` to its last word, without the comment's delimiters.
    pub span: Span,
    /// No other text stands before the comment on its line.
    pub own_line: bool,
    pub kind: DirectiveKind,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum DirectiveKind {
    /// `breakpoint ttl=1h`: the cached prefix ends here.
    Breakpoint { ttl: Ttl },
    /// `tier plan=tenant entitlements=user max_age=1m tokens=300`.
    Tier(Vec<Declaration>),
    /// `ignore[RULE, RULE] reason`.
    Ignore { rules: Vec<String> },
    /// What is wrong with it.
    Malformed(String),
}

/// What a `tier` comment says about one variable.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Declaration {
    /// A dotted name, in which `*` stands for any text.
    pub name: String,
    pub tier: Tier,
    pub max_age: Option<Duration>,
    pub tokens: Option<u32>,
}

/// The directives of a file, in order.
pub fn parse(file: FileId, text: &str) -> Vec<Directive> {
    let starts: Vec<_> = memchr::memmem::find_iter(text.as_bytes(), MARK).collect();
    // Each is read no further than its neighbours, which keeps a long line of them linear.
    let directive = |(index, &start): (usize, &usize)| {
        let floor = index.checked_sub(1).map_or(0, |previous| starts[previous]);
        let ceiling = starts.get(index + 1).copied().unwrap_or(text.len());
        let before = text[floor..start].rsplit('\n').next().unwrap_or_default();
        let body = body(&text[start + MARK.len()..ceiling]);
        let (kind, own_line) = read(before, body.trim_start())?;
        let span = Span::new(file, start..start + MARK.len() + body.len());
        Some(Directive { span, own_line, kind })
    };
    starts.iter().enumerate().filter_map(directive).collect()
}

/// The text up to the end of the comment or the line.
fn body(rest: &str) -> &str {
    let line = rest.lines().next().unwrap_or_default();
    let end = CLOSERS.iter().filter_map(|closer| line.find(closer)).min().unwrap_or(line.len());
    line[..end].trim_end_matches(|c: char| c.is_whitespace() || matches!(c, '-' | '~' | '+'))
}

/// Outside a comment only a known verb counts: `prefixlint:` is also a YAML key, and a word in prose.
fn read(before: &str, body: &str) -> Option<(DirectiveKind, bool)> {
    let is_padding = |c: char| c.is_whitespace() || matches!(c, '-' | '~' | '+');
    let before = before.trim_end_matches(is_padding);
    let outside = OPENERS.iter().find_map(|opener| before.strip_suffix(opener));
    // In JSON, a comment is a string of its own.
    let is_json = outside.is_none() && before.ends_with('"');
    let is_margin = |c: char| is_padding(c) || matches!(c, '#' | '/' | '*' | ';');
    let own_line = is_json || outside.unwrap_or(before).chars().all(is_margin);
    let (verb, rest) = body.split_at(body.find(|c: char| !c.is_alphabetic()).unwrap_or(body.len()));
    let is_quoted = outside.unwrap_or(before).ends_with('`');
    if is_quoted || outside.is_none() && !(own_line || before.ends_with('*')) {
        return None;
    }
    let kind = match verb.to_ascii_lowercase().as_str() {
        "breakpoint" => breakpoint(rest),
        "tier" => tier(rest),
        "ignore" => ignore(rest),
        _ if outside.is_none() => return None,
        _ => Err(spelling::unknown("directive", verb, VERBS)),
    };
    Some((kind.unwrap_or_else(DirectiveKind::Malformed), own_line))
}

/// The `name=value` pairs at the start of `text`. Any words after them are a remark.
fn pairs(text: &str) -> impl Iterator<Item = (&str, &str)> {
    let is_gap = |c: char| c.is_whitespace() || c == ',';
    let mut rest = text;
    std::iter::from_fn(move || {
        let (name, after) = rest.split_once('=')?;
        let (name, after) = (name.trim_matches(is_gap), after.trim_start());
        let (value, after) = after.split_once(is_gap).unwrap_or((after, ""));
        rest = after;
        (!name.is_empty() && !name.contains(is_gap)).then_some((name, value.trim_matches('\'')))
    })
}

fn breakpoint(rest: &str) -> Result<DirectiveKind, String> {
    let mut ttl = Ttl::Default;
    for (name, value) in pairs(rest) {
        if !name.eq_ignore_ascii_case("ttl") {
            return Err(spelling::unknown("option", name, ["ttl"]));
        }
        ttl = Ttl::parse(&value.to_ascii_lowercase());
    }
    let first_word = rest.split_whitespace().next().unwrap_or_default();
    if ttl == Ttl::Default
        && (first_word.starts_with("ttl") || first_word.starts_with(char::is_numeric))
    {
        return Err("a TTL is written as `ttl=1h`".to_owned());
    }
    Ok(DirectiveKind::Breakpoint { ttl })
}

fn tier(rest: &str) -> Result<DirectiveKind, String> {
    const TIERS: [Tier; 5] = [Tier::Static, Tier::Tenant, Tier::User, Tier::History, Tier::Request];
    let mut declarations: Vec<Declaration> = Vec::new();
    for (name, value) in pairs(rest) {
        let tier = TIERS.into_iter().find(|tier| tier.name().eq_ignore_ascii_case(value));
        match (tier, name, declarations.last_mut()) {
            (Some(tier), ..) => {
                let name = name.trim_start_matches(['.', '$']).to_owned();
                declarations.push(Declaration { name, tier, max_age: None, tokens: None });
            }
            (None, "max_age", Some(last)) => {
                let wrong = |_| format!("`{value}` is no duration, such as `5m` or `1h`");
                last.max_age = Some(humantime::parse_duration(value).map_err(wrong)?);
            }
            (None, "tokens", Some(last)) => {
                last.tokens = Some(value.parse().map_err(|_| format!("`{value}` is no count"))?);
            }
            _ => return Err(spelling::unknown("tier", value, TIERS.map(Tier::name))),
        }
    }
    if declarations.is_empty() {
        return Err("a tier is declared as `tier NAME=tenant`".to_owned());
    }
    Ok(DirectiveKind::Tier(declarations))
}

fn ignore(rest: &str) -> Result<DirectiveKind, String> {
    let list = rest.trim_start().strip_prefix('[').and_then(|rest| rest.split_once(']'));
    let names = list.map_or("", |(names, _reason)| names).split([',', ' ']);
    let rules: Vec<_> =
        names.filter(|name| !name.is_empty()).map(str::to_ascii_lowercase).collect();
    if rules.is_empty() {
        return Err(
            "an ignore comment names its rule, as in `ignore[timestamp-in-prefix]`".to_owned()
        );
    }
    Ok(DirectiveKind::Ignore { rules })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn kinds(text: &str) -> Vec<DirectiveKind> {
        parse(FileId(0), text).into_iter().map(|directive| directive.kind).collect()
    }

    #[test]
    fn every_comment_syntax_reads_alike() {
        for comment in [
            "# @\r\n",
            "// @",
            "/* @ */",
            "/*\n * @\n */",
            "{# @ #}",
            "{#- @ -#}",
            "{{! @ }}",
            "{{!-- @ --}}",
            "{{- /* @ */ -}}",
            "<!-- @ -->",
            "{% comment %} @ {% endcomment %}",
            r#""_comment": "@","#,
        ] {
            let text = comment.replace('@', "prefixlint: breakpoint ttl=1h");
            let [directive] = &parse(FileId(0), &text)[..] else { panic!("{text}") };
            assert_eq!(&text[directive.span.range()], "prefixlint: breakpoint ttl=1h");
            assert_eq!(directive.kind, DirectiveKind::Breakpoint { ttl: Ttl::parse("1h") });
        }
    }

    #[test]
    fn options_belong_to_the_variable_before_them() {
        let found =
            kinds("# prefixlint: tier .plan = Tenant, roles=user max_age=1m tokens=30 as agreed");
        let [DirectiveKind::Tier(declared)] = &found[..] else { panic!("{found:?}") };
        assert_eq!((declared[0].name.as_str(), declared[0].tier), ("plan", Tier::Tenant));
        assert_eq!((declared[0].tokens, declared[1].tokens), (None, Some(30)));
        assert_eq!(declared[1].max_age, Some(Duration::from_secs(60)));
    }

    #[test]
    fn a_comment_after_text_is_not_on_its_own_line() {
        let text = "{{ now }} {# prefixlint: ignore[a, b] why #}\n  {# prefixlint: ignore[c] #}";
        let own: Vec<_> = parse(FileId(0), text).iter().map(|found| found.own_line).collect();
        assert_eq!(own, [false, true]);
    }

    #[test]
    fn mistakes_are_named() {
        for (text, hint) in [
            ("# prefixlint: brekpoint", "`breakpoint`"),
            ("# prefixlint: breakpoint 1h", "ttl=1h"),
            ("# prefixlint: tier plan=tenat", "`tenant`"),
            ("# prefixlint: ignore", "names its rule"),
        ] {
            assert!(
                matches!(&kinds(text)[..], [DirectiveKind::Malformed(why)] if why.contains(hint))
            );
        }
    }

    #[test]
    fn keys_and_prose_are_no_directives() {
        let text = "jobs:\n  prefixlint:\n    name: prefixlint: tier check\nWrite `# prefixlint: breakpoint`.";
        assert_eq!(kinds(text), []);
    }
}
