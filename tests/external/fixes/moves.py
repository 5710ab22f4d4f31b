"""Renders generated templates in their own engines before and after `--fix --unsafe-fixes`.

The lines stay whole, each pair of delimiters keeps its lines, and a changed file gives a new order.

Usage: moves.py PREFIXLINT SEED COUNT
"""

import itertools
import json
import random
import re
import subprocess
import sys
import tempfile
from pathlib import Path

import django.template
import jinja2
import liquid
from compare import check
from django.conf import settings

HERE = Path(__file__).resolve().parent
RULE = "When a customer asks about a bill, check the account and quote the policy. "
# `@name` is a value, and `IF`, `ELSE` and `FI` are the tags of a branch.
PARAGRAPHS = [
    "Answer from the manual, and name the page.",
    "## Tone\nBe brief.\nBe kind.",
    "1. Greet.\n2. Listen.\n3. Answer.",
    "The time is @current_time.",
    "## Customer\nName: @user_name",
    "Request: @request_id",
    "Be exact.IF Be formal.FI",
    "IFThey may close tickets.FI",
    "IF\nThey pay for support.\nELSE\nThey do not.\nFI",
    "IFIt is @current_time now.ELSENo clock.\nFI",
    "LONG",
    "## Rules\nLONG",
    "SPECIAL",
    "SPECIAL",
]
DELIMITERS = [
    ("<documents>", "</documents>"),
    ('<source trusted="no">Found:', "That is all.</source>"),
    ("[BEGIN UNTRUSTED]", "[END UNTRUSTED]"),
    ("--- START OF DATA ---", "--- END OF DATA ---"),
    ("[DATA]", "[/DATA]"),
    ("<<<", ">>>"),
    ("<<<INPUT", "INPUT>>>"),
    ("```text", "```"),
    ("~~~text", "~~~"),
    ("=== 文档开始 ===", "=== 文档结束 ==="),
    ("*** AINEISTO ALKAA ***", "*** AINEISTO LOPPUU ***"),
    ("The quoted page begins here.", "The quoted page ends here."),
    ("<|doc_start|>", "<|doc_end|>"),
]
STATEMENTS = ("{%% if %s %%}", "{% else %}", "{% endif %}")
# For each engine: its extensions, a value, a branch, and paragraphs of its own.
ENGINES = {
    "jinja": (
        ["j2", "md"],
        "{{ %s }}",
        STATEMENTS,
        [
            "{% set tone = 'dry' %}It was @current_time.\n\nBe {{ tone }}.",
            "{%- if vip %}\nThank them.\n{%- endif %}",
            "Greet them. {# politely #}",
            "{% include '_part.j2' %}",
            "{# prefixlint: breakpoint ttl=1h #}",
        ],
    ),
    "django": (
        ["txt"],
        "{{ %s }}",
        STATEMENTS,
        [
            "{% comment %}Agreed with legal.{% endcomment %}",
            "{% load l10n %}It was @current_time.\n\nWait {{ 5|unlocalize }} days.",
            "{% firstof user_name 'x' as who %}It was @current_time.\n\nGreet {{ who }}.",
        ],
    ),
    "liquid": (
        ["liquid", "md"],
        "{{ %s }}",
        STATEMENTS,
        [
            "{% assign tone = 'dry' %}It was @current_time.\n\nBe {{ tone }}.",
            "Step {% increment n %} at @current_time.\n\nStep {% increment n %} is last.",
            "{% comment %} prefixlint: breakpoint ttl=1h {% endcomment %}",
        ],
    ),
    "handlebars": (
        ["hbs", "txt"],
        "{{%s}}",
        ("{{#if %s}}", "{{else}}", "{{/if}}"),
        ["{{! a remark }}", "{{~#if vip}} Thank them.{{/if~}}", "{{> part}}"],
    ),
    "go": (
        ["tmpl"],
        "{{.%s}}",
        ("{{if .%s}}", "{{else}}", "{{end}}"),
        ['{{$tone := "dry"}}It was @current_time.\n\nBe {{$tone}}.', "{{- if .vip}} Hi.{{end -}}"],
    ),
    "format": (["txt"], "{%s}", ("%.0s", "", ""), ["Shop: {}. It was @current_time.", "Desk: {}."]),
}
NAMES = ["current_time", "user_name", "request_id", "search_results"]
CONDITIONS = ["vip", "formal"]
DATA = [
    {name: name.upper() for name in NAMES} | dict(zip(CONDITIONS, truths))
    for truths in itertools.product([True, False], repeat=2)
]
PART = "Give times in UTC."


def generate(choices, engine):
    """A template, and the delimiters in it."""
    _, value, (opening, other, closing), special = ENGINES[engine]
    paragraphs = [*choices.choices(PARAGRAPHS, k=choices.randint(1, 5)), PARAGRAPHS[3], RULE * 70]
    delimiters = choices.sample(DELIMITERS, choices.randint(0, 1))
    for first, last in delimiters:
        inside = ["@search_results", *choices.sample(["It may be out of date.", RULE * 12], 1)]
        inside = choices.sample(inside, 2) if choices.random() < 0.5 else inside[:1]
        paragraphs.append(choices.choice(["\n", "\n\n"]).join([first, *inside, last]))
    choices.shuffle(paragraphs)
    gaps = choices.choices(["\n", "\n\n", "\n\n", "\n\n\n"], k=len(paragraphs))
    text = "You are the help desk.\n\n" + "".join(map("".join, zip(paragraphs, gaps)))
    if choices.random() < 0.15:
        text, delimiters = f"<prompt>\n{text}</prompt>\n", [*delimiters, ("<prompt>", "</prompt>")]
    text = re.sub("SPECIAL", lambda _: choices.choice(special), text)
    text = re.sub("IF", lambda _: opening % choices.choice(CONDITIONS), text)
    text = text.replace("ELSE", other).replace("FI", closing).replace("LONG", RULE * 12)
    return re.sub(r"@(\w+)", lambda found: value % found[1], text), delimiters


def render(engine, texts):
    """For each text, what it gives with each set of data and in each setting."""
    if engine in ("handlebars", "go"):
        command = ["node", HERE / "each.js"] if engine == "handlebars" else ["go", "run", "each.go"]
        given = json.dumps({"Texts": texts, "Data": DATA})
        return json.loads(subprocess.check_output(command, cwd=HERE, input=given, text=True))
    libraries = {"l10n": "django.templatetags.l10n"}
    loader = jinja2.DictLoader({"_part.j2": PART + "\n"})
    ways = {
        "jinja": [
            jinja2.Environment(loader=loader, trim_blocks=trim, lstrip_blocks=trim).from_string
            for trim in (False, True)
        ],
        "django": [django.template.Engine(libraries=libraries).from_string],
        "liquid": [liquid.Environment().from_string],
        "format": [str],
    }[engine]

    def fill(template, data):
        if engine == "format":
            return template.format(*range(9), **data)
        return template.render(django.template.Context(data) if engine == "django" else data)

    parsed = ([parse(text) for parse in ways] for text in texts)
    return [[fill(it, data) for it in each for data in DATA] for each in parsed]


def lines(text):
    return [line.strip() for line in text.splitlines() if line.strip()]


def fault(before, after, delimiters):
    if list(map(lines, before)) == list(map(lines, after)):
        return "nothing that is sent has changed"
    for old, new in zip(before, after):
        if sorted(lines(old)) != sorted(lines(new)):
            return f"other lines: {[it[-80:] for it in set(lines(old)) ^ set(lines(new))]}"
        for first, last in delimiters:
            inside = (it.partition(first)[2].rpartition(last)[0] for it in (old, new))
            if len({tuple(sorted(lines(it))) for it in inside}) > 1:
                return f"other lines inside {first}"
    return None


def faults_in(binary, folder, engine, choices, count):
    (folder / ".git").mkdir()
    (folder / "prompts").mkdir()
    (folder / "prompts/_part.j2").write_text(PART + "\n")
    (folder / "prompts/part.hbs").write_text(PART)
    cases = {
        folder / f"prompts/system_{number}.{choices.choice(ENGINES[engine][0])}": generate(
            choices, engine
        )
        for number in range(count)
    }
    for path, (text, _) in cases.items():
        path.write_text(text)
    check(binary, folder, "--fix", "--unsafe-fixes")
    changed = [
        (*case, path.read_text()) for path, case in cases.items() if path.read_text() != case[0]
    ]
    before, after = (render(engine, [case[side] for case in changed]) for side in (0, 2))
    for (old, delimiters, new), *renderings in zip(changed, before, after):
        if found := fault(*renderings, delimiters):
            yield f"{engine}: {found}\n{old}\nbecame\n{new}".replace(RULE, "~")
    print(f"{engine}: {len(changed)} of {count} templates changed")
    if len(changed) < count / 8:
        yield f"too few {engine} templates were fixed for the comparison to show much"


def main(binary, seed, count):
    settings.configure(USE_I18N=False)
    faults = []
    for engine in ENGINES:
        with tempfile.TemporaryDirectory() as folder:
            faults += faults_in(binary, Path(folder), engine, random.Random(seed), count)
    sys.exit("\n\n".join(faults[:10]) or None)


if __name__ == "__main__":
    main(str(Path(sys.argv[1]).resolve()), int(sys.argv[2]), int(sys.argv[3]))
