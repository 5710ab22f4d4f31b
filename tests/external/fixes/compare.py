"""Fixes a copy of a folder, and checks the result with Jinja2 and Handlebars.

Usage: compare.py PREFIXLINT FOLDER
"""

import json
import subprocess
import sys
import tempfile
import tomllib
from collections import Counter
from pathlib import Path

import jinja2
import yaml

PLACEMENT = {
    "timestamp-in-prefix",
    "volatile-in-prefix",
    "principal-in-prefix",
    "stranded-static-text",
}
# What a template raises when it has another syntax, or needs real data.
NEEDS_MORE = (
    jinja2.TemplateError,
    subprocess.SubprocessError,
    yaml.YAMLError,
    TypeError,
    ValueError,
)
CONFIG = Path("prefixlint.yaml")
CODE = {".py", ".js", ".mjs", ".ts", ".tsx", ".go", ".rs"}
DATA = {
    ".json": json.loads,
    ".yaml": yaml.safe_load,
    ".yml": yaml.safe_load,
    ".toml": tomllib.loads,
}


def stand_in(truth):
    """A value that has any field, prints as its name, and is true or false in every test."""

    class Anything(jinja2.ChainableUndefined):
        def same(self, *_, **__):
            return self

        def test(self, *_):
            return truth

        def __str__(self):
            return f"<{self._undefined_name}>"

        def __iter__(self):
            return iter([self, self] if truth else [])

        def __len__(self):
            return 2 if truth else 0

        __call__ = __getitem__ = __add__ = __radd__ = __sub__ = __mul__ = __truediv__ = same
        __bool__ = __eq__ = __lt__ = __gt__ = __le__ = __ge__ = __contains__ = test
        __hash__ = object.__hash__

    return Anything


class AnyFilter(dict):
    def get(self, name, _=None):
        return self[name]

    def __missing__(self, _):
        return lambda value, *_, **__: value


def with_jinja(text, path, root, truth, trim):
    folders = [folder for folder in path.parents if folder.is_relative_to(root)]
    missing = jinja2.FunctionLoader(lambda name: f"<{name}>")
    engine = jinja2.Environment(
        loader=jinja2.ChoiceLoader([jinja2.FileSystemLoader(folders), missing]),
        undefined=stand_in(truth),
        trim_blocks=trim,
        lstrip_blocks=trim,
        extensions=["jinja2.ext.do", "jinja2.ext.loopcontrols"],
    )
    engine.filters = AnyFilter()
    return engine.from_string(text).render()


def with_handlebars(text, path, truth):
    script = Path(__file__).with_name("render.js")
    command = ["node", script, path.parent, json.dumps(truth)]
    return subprocess.run(command, input=text, capture_output=True, text=True, check=True).stdout


def strings(data):
    if isinstance(data, dict):
        marks = {"type", "cache_control", "cachePoint", "prompt_cache_breakpoint"}
        data = [value for key, value in data.items() if key not in marks]
    if isinstance(data, list):
        return [text for item in data for text in strings(item)]
    return [data] if isinstance(data, str) else []


def renderings(path, root, engine):
    """The lines of a file in each setting, as a multiset without blank ones."""
    text = path.read_text(encoding="utf-8-sig")
    texts = strings(DATA[path.suffix](text)) if path.suffix in DATA else [text]
    settings = {
        "jinja": [
            lambda text, truth=truth, trim=trim: with_jinja(text, path, root, truth, trim)
            for truth in (True, False)
            # With both kinds of trimming, lines run together before any fix.
            for trim in ((False,) if "{%-" in text else (True, False))
        ],
        "handlebars": [
            lambda text, truth=truth: with_handlebars(text, path, truth) for truth in (True, False)
        ],
        "source": [lambda text: text],
    }[engine]
    lines = ("\n".join(map(render, texts)).splitlines() for render in settings)
    return [
        Counter(line.strip() for line in each if line.strip() and "prefixlint: " not in line)
        if engine == "source"
        else Counter(line.strip() for line in each if line.strip())
        for each in lines
    ]


def compare(name, old, new):
    """The first engine that takes the old file, and the lines in which the new one differs."""
    text = (old / name).read_text(encoding="utf-8-sig")
    is_handlebars = name.suffix in {".hbs", ".handlebars"} or "{{#" in text or "{{role" in text
    for engine in ("handlebars" if is_handlebars else "jinja", "source"):
        try:
            before = renderings(old / name, old, engine)
        except NEEDS_MORE:
            continue
        after = renderings(new / name, new, engine)
        return engine, sorted({line for a, b in zip(before, after) for line in (a - b) + (b - a)})
    return "nothing", []


def check(binary, folder, *options):
    run = subprocess.run(
        [binary, "check", "--format", "json", *options],
        cwd=folder,
        capture_output=True,
        text=True,
        check=False,
    )
    assert run.returncode in (0, 1), run.stderr
    return json.loads(run.stdout)


def loud(report):
    found = (it for it in report["findings"] if it["severity"] != "note")
    return Counter((it["rule"], it["path"], it["symbol"], it["variable"]) for it in found)


def contents(folder):
    names = (path.relative_to(folder) for path in folder.rglob("*") if path.is_file())
    return {name: (folder / name).read_bytes() for name in names if ".git" not in name.parts}


def main(binary, folder, scratch):
    old, new = scratch / "old", scratch / "new"
    for copy in (old, new):
        (copy / ".git").mkdir(parents=True)
        for name, content in contents(Path(folder)).items():
            (copy / name).parent.mkdir(parents=True, exist_ok=True)
            (copy / name).write_bytes(content)
    before, after = check(binary, old), check(binary, new, "--fix", "--unsafe-fixes")
    original, fixed = contents(old), contents(new)
    check(binary, new, "--fix", "--unsafe-fixes")

    faults = [f"new finding: {key}" for key in loud(after) - loud(before)]
    faults += [
        f"a second run changed {it}" for it, text in contents(new).items() if text != fixed[it]
    ]
    skipped = {it["path"] for it in after["skipped"]} - {it["path"] for it in before["skipped"]}
    faults += [f"{path} no longer parses" for path in skipped]
    changed = [name for name in sorted(fixed) if fixed[name] != original.get(name)]
    faults += [] if changed else ["nothing was fixed, so nothing was compared"]
    engines = Counter()
    for name in (name for name in changed if name.suffix not in CODE and name != CONFIG):
        engine, lines = compare(name, old, new)
        engines[engine] += 1
        faults += [f"{name}: {engine} gives other lines: {lines[:4]}"] if lines else []

    found, left = (
        sum(n for key, n in loud(it).items() if key[0] in PLACEMENT) for it in (before, after)
    )
    print(f"{found - left} of {found} placement findings fixed; {len(changed)} files changed")
    print("compared with", ", ".join(f"{name}: {count}" for name, count in engines.most_common()))
    sys.exit("\n".join(faults) or None)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(str(Path(sys.argv[1]).resolve()), sys.argv[2], Path(scratch))
