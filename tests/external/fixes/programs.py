"""Seeded programs that put an unordered collection into a prompt.

An unordered item is written `u-…`. All other text, the ranked list too, has an order that matters.
"""

ITEMS = '"u-fig", "u-ash", "u-oak", "u-elm", "u-yew"'
RANKED = '"zebra", "mole", "ant"'

PYTHON = """\
import enum, glob, itertools, os, pathlib
from dataclasses import dataclass, field
from typing import Optional

import django.template, jinja2, liquid

RANKED = [%(ranked)s]
%(top)s

def bullets(entries):
    return "\\n".join(f"- {entry}" for entry in entries)

def without_first(entries):
    return "\\n".join(entries - {"u-none"})

def build_system_prompt(%(parameter)s):
    %(setup)s
    %(use)s
    return "You are a tutor.\\n" + text + "\\nAnswer briefly."

def main():
    return "\\n".join([%(calls)s])
"""
COLOURS = 'class Tree(enum.Enum):\n    FIG = "u-fig"\n    ASH = "u-ash"\n    OAK = "u-oak"'
# Top-level code, a parameter, the arguments of each call, a first statement, and the collection.
PYTHON_SOURCES = [
    ("", "", [""], f"tags = {{{ITEMS}}}", "tags"),
    ("", "", [""], f"tags = set([{ITEMS}])", "tags"),
    ("", "", [""], f"tags = {{t.lower() for t in [{ITEMS}]}}", "tags"),
    ("", "", [""], f'tags = set(); tags.update([{ITEMS}]); tags.add("u-box")', "tags"),
    ("", "", [""], f"tags = {{{ITEMS}}}; tags.add(None)", "tags"),
    ("", "", [""], f"tags = {{{ITEMS}}}; alias = tags; alias.add(7)", "tags"),
    ("", "", [""], f"tags = {{{ITEMS}}}; tags |= {{None}}", "tags"),
    ("", "", [""], f'tags = {{{ITEMS}}}; more = {{"u-box"}}', '(tags | more) - {"u-fig"}'),
    (f"TAGS = frozenset({{{ITEMS}}})", "", [""], "pass", "TAGS"),
    (f"TAGS = {{{ITEMS}}}\nsorted = list", "", [""], "pass", "TAGS"),
    (f"def load():\n    return {{{ITEMS}}}", "", [""], "pass", "load()"),
    ("", "tags: set[str]", [f"{{{ITEMS}}}"], "pass", "tags"),
    ("", "tags: set[str]", [f"{{{ITEMS}}}", "RANKED"], "pass", "tags"),
    ("", "tags: set[str]", [f"{{{ITEMS}, None}}"], "pass", "tags"),
    ("", "tags: set[Optional[str]]", [f"{{{ITEMS}, None}}"], "pass", "tags"),
    ("", "tags: set[str | int]", [f"{{{ITEMS}, 7}}"], "pass", "tags"),
    ("", "tags: set[str] | None = None", [f"{{{ITEMS}}}", ""], "pass", "tags or []"),
    ("", "tags", [f"{{{ITEMS}}}"], "pass", "tags"),
    ("", "tags", [f"{{{ITEMS}}}", "RANKED"], "pass", "tags"),
    ("", "tags: list[str]", [f"[{ITEMS}]"], "tags = set(tags)", "tags"),
    ("", "best", ["[]", "RANKED"], f"tags = best or {{{ITEMS}}}", "tags"),
    ("", "best", ["[]", "RANKED"], f"tags = {{{ITEMS}}}\n    if best: tags = best", "tags"),
    (COLOURS, "", [""], "tags = {Tree.FIG, Tree.ASH, Tree.OAK}", "(t.value for t in tags)"),
    (COLOURS, "tags: set[Tree]", ["set(Tree)"], "pass", "[t.value for t in tags]"),
    (
        "@dataclass\nclass Agent:\n    tags: set[str] = field(default_factory=set)",
        "agent: Agent",
        [f"Agent({{{ITEMS}}})"],
        "pass",
        "agent.tags",
    ),
    (
        "@dataclass\nclass Agent:\n    tags: set[str]",
        "agent: Agent",
        [f"Agent({{{ITEMS}}})", "Agent(tags=RANKED)"],
        "pass",
        "agent.tags",
    ),
    ("", "", [""], "pass", 'os.listdir("skills")'),
    ("", "", [""], 'tags = os.listdir("skills"); tags.insert(0, "zebra")', "tags"),
    ("", "", [""], 'tags = RANKED + glob.glob("skills/*")', "tags"),
    ("", "", [""], 'tags = pathlib.Path("skills").iterdir()', "[t.name for t in tags]"),
    ("", "", [""], 'tags = os.scandir("skills")', "[t.name for t in tags]"),
    ('def load():\n    return os.scandir("skills")', "", [""], "pass", "[t.name for t in load()]"),
]
LOOP = "{% for t in tags %}{{ t }} {% endfor %}"
PYTHON_USES = [
    'text = ", ".join(@)',
    'text = ", ".join(str(t) for t in (@))',
    'text = ", ".join(map(str, @))',
    'text = ", ".join(map(str, list(@)[:2]))',
    'text = ", ".join(map(str, itertools.islice(@, 2)))',
    'text = ", ".join(map(str, [*RANKED, *(@)]))',
    'text = ", ".join(map(str, itertools.chain(RANKED, @)))',
    'text = ""\n    for t in (@):\n        text += f"- {t}\\n"',
    'lines = ["Skills:"]; lines.extend(@); lines.append("End"); text = "\\n".join(map(str, lines))',
    'lines = list(RANKED); lines += @; text = "\\n".join(map(str, lines))',
    "text = bullets(RANKED) + bullets(@)",
    "text = without_first(@)",
    'text = "\\n".join(f"{n}. {t}" for n, t in enumerate(@))',
    'names = list(@); text = "\\n".join(f"{a} {a == b}" for a, b in zip(names, [t for t in (@)]))',
    'text = "\\n".join(f"{t} {list(@)[n] == t}" for n, t in enumerate(@))',
    'text = f"{@}"',
    (
        'page = jinja2.Environment(loader=jinja2.FileSystemLoader("prompts")).get_template("list.j2")\n'
        "    text = page.render(tags=RANKED) + page.render(tags=(@))"
    ),
    f'text = jinja2.Template("{LOOP}{{{{ tags.union([]) | length }}}}").render(tags=(@))',
    f'text = liquid.Template("{LOOP}").render(tags=list(@))',
    (
        f'page = django.template.Engine().from_string("{LOOP}")\n'
        '    text = page.render(django.template.Context({"tags": (@)}))'
    ),
]

JAVASCRIPT = """\
import fs, { readdirSync } from "node:fs"
import { readdir, opendir } from "node:fs/promises"

const RANKED = [%(ranked)s]
const bullets = (entries) => entries.map((entry) => `- ${entry}`).join("\\n")
const load = async (folder) => await readdir(folder)

async function buildSystemPrompt() {
  let text = ""
  %(setup)s
  %(use)s
  return "You are a tutor.\\n" + text + "\\nAnswer briefly."
}

export const main = buildSystemPrompt
"""
JAVASCRIPT_SOURCES = [
    ("", 'readdirSync("skills")'),
    ("", 'fs.readdirSync("skills", "utf8")'),
    ("", '(await readdir("skills"))'),
    ("", '(await fs.promises.readdir("skills").catch(() => []))'),
    ("", '(await readdir("skills").then((all) => [...RANKED, ...all]))'),
    ("", '(await load("skills"))'),
    ('const tags = await readdir("skills")', "tags"),
    ('const tags = readdirSync("skills"); tags.unshift("zebra")', "tags"),
    ('const [tags] = await Promise.all([readdir("skills")])', "tags"),
    ('const later = readdir("skills"); const tags = await later', "tags"),
    ('const tags = text ? readdirSync("skills") : RANKED', "tags"),
    ("", 'readdirSync("skills", { withFileTypes: true }).map((entry) => entry.name)'),
    ('const tags = []; for await (const e of await opendir("skills")) tags.push(e.name)', "tags"),
]
JAVASCRIPT_USES = [
    'text = @.join(", ")',
    'text = @.slice(0, 2).join(", ")',
    'text = [...RANKED, ...@].join(", ")',
    'text = RANKED.concat(@).join(", ")',
    "for (const tag of @) text += `- ${tag}\\n`",
    'const lines = ["Skills:"]; lines.push(...@, "End"); text = lines.join("\\n")',
    "text = bullets(RANKED) + bullets(@)",
    "text = `${@}`",
]

GO = """\
package %(name)s

import (
\t"fmt"
\t"strings"
)

%(top)s

func buildSystemPrompt(%(parameter)s) string {
\ttext := "You are a tutor. " + strings.Join([]string{%(ranked)s}, " ")
\t%(use)s
\treturn fmt.Sprintf("%%s Answer briefly.", text)
}

func Main() string {
\tbuild := []func(%(parameter)s) string{buildSystemPrompt}
\treturn build[0](%(argument)s)
}
"""
PAIRS = '{"u-fig": "u-1", "u-ash": "u-2", "u-oak": "u-3", "u-elm": "u-4"}'
TABLE = f"map[string]string{PAIRS}"
GO_SOURCES = [
    ("", "m map[string]string", TABLE, "m"),
    ("type Name string", "m map[Name]string", f"map[Name]string{PAIRS}", "m"),
    ("", "m map[any]string", f"map[any]string{PAIRS}", "m"),
    ("", "m map[bool]string", 'map[bool]string{true: "u-1"}', "m"),
    ("", "m map[*int]string", 'map[*int]string{nil: "u-1"}', "m"),
    ("type Key struct{}", "m map[Key]string", 'map[Key]string{{}: "u-1"}', "m"),
    ("", "m *map[string]string", f"&{TABLE}", "*m"),
    (f"var table = {TABLE}", "", "", "table"),
    (f"var table = {TABLE}\nvar slices = 1", "", "", "table"),
    (f"func load() map[string]string {{ return {TABLE} }}", "", "", "load()"),
    ("type Agent struct{ skills map[string]string }", "a *Agent", f"&Agent{{{TABLE}}}", "a.skills"),
]
GO_USES = [
    'for k := range @ {\n\t\ttext += fmt.Sprintf(" %v", k)\n\t}',
    'for k, v := range @ {\n\t\ttext += fmt.Sprintf(" %v %s", k, v)\n\t}',
    (
        "var all []string\n\tfor _, v := range @ {\n\t\tall = append(all, v)\n\t}\n"
        '\ttext += strings.Join(all[:1], " ")'
    ),
    'for _, v := range @ {\n\t\tv := v + "!"\n\t\ttext += v\n\t}',
    "for _, v := range @ {\n\t\ttext += v\n\t\tclear(@)\n\t}",
    "drop := func() { clear(@) }\n\tfor _, v := range @ {\n\t\ttext += v\n\t\tdrop()\n\t}",
]

RUST = """\
use std::collections::{HashMap, HashSet};

%(top)s

fn build_system_prompt(%(parameter)s) -> String {
    let mut text = format!("You are a tutor. {}", [%(ranked)s].join(" "));
    %(use)s
    text + " Answer briefly."
}

pub fn main() -> String {
    let items = [%(items)s];
    build_system_prompt(%(argument)s)
}
"""
TEXTS = "items.map(String::from).into()"
RUST_SOURCES = [
    ("", "tags: HashSet<String>", TEXTS, "tags"),
    ("", "tags: &HashSet<&str>", "&items.into()", "tags"),
    ("", "tags: HashSet<Option<&str>>", "items.map(Some).into()", "tags"),
    ("", "tags: Option<HashSet<String>>", f"Some({TEXTS})", "tags.clone().unwrap()"),
    ("", "tags: HashMap<&str, &str>", "items.map(|it| (it, it)).into()", "tags"),
    ("", "tags: &HashMap<&str, &str>", "&items.map(|it| (it, it)).into()", "tags.values()"),
    ("", "tags: &HashMap<&str, &str>", "&items.map(|it| (it, it)).into()", "tags.keys()"),
    ("struct Agent { tags: HashSet<String> }", "a: Agent", f"Agent {{ tags: {TEXTS} }}", "a.tags"),
    (
        "#[derive(Debug, PartialEq, Eq, Hash)]\nstruct Tag(&'static str);",
        "tags: HashSet<Tag>",
        "items.map(Tag).into()",
        "tags",
    ),
]
RUST_USES = [
    'for tag in @ { text.push_str(&format!("{tag:?}")); }',
    'for tag in @.iter() { text.push_str(&format!("{tag:?}")); }',
    'text.push_str(&@.iter().map(|tag| format!("{tag:?}")).collect::<Vec<_>>().join(" "));',
    'text.push_str(&@.iter().take(2).map(|tag| format!("{tag:?}")).collect::<Vec<_>>().join(" "));',
    'let all = @; for (n, tag) in all.into_iter().enumerate() { text.push_str(&format!("{n}{tag:?}")); }',
    'for (a, b) in @.iter().zip(@.iter()) { text.push_str(&format!("{a:?} {}", a == b)); }',
    'text.push_str(&@.iter().cycle().take(7).map(|tag| format!("{tag:?}")).collect::<Vec<_>>().join(" "));',
]


def python(random, _):
    top, parameter, arguments, setup, collection = random.choice(PYTHON_SOURCES)
    calls = ", ".join(f"build_system_prompt({it})" for it in arguments)
    use = random.choice(PYTHON_USES).replace("@", collection)
    return PYTHON % {**locals(), "ranked": RANKED}


def javascript(random, _):
    setup, collection = random.choice(JAVASCRIPT_SOURCES)
    use = random.choice(JAVASCRIPT_USES).replace("@", collection)
    return JAVASCRIPT % {**locals(), "ranked": RANKED}


def go(random, name):
    top, parameter, argument, collection = random.choice(GO_SOURCES)
    use = random.choice(GO_USES).replace("@", collection)
    return GO % {**locals(), "ranked": RANKED}


def rust(random, _):
    top, parameter, argument, collection = random.choice(RUST_SOURCES)
    use = random.choice(RUST_USES).replace("@", collection).replace("s().iter()", "s()")
    return RUST % {**locals(), "ranked": RANKED, "items": ITEMS}
