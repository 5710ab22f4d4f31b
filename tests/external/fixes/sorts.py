"""Runs generated programs before and after `--fix`. Only the order of unordered items may differ.

Usage: sorts.py PREFIXLINT SEED COUNT
"""

import json
import os
import random
import re
import subprocess
import sys
import tempfile
from pathlib import Path

import programs
from compare import check, loud

HERE = Path(__file__).resolve().parent
UNORDERED = re.compile(r"u-\w+|\bNone\b|\b7\b")
RUNS = 3


def output(folder, *command, **environment):
    """Each program's prompt by its name, which a runner prints with a form feed after each."""
    run = subprocess.run(
        command,
        cwd=folder,
        env=os.environ | environment,
        capture_output=True,
        text=True,
        check=False,
    )
    assert run.returncode == 0, run.stderr
    return dict(it.split("\n", 1) for it in run.stdout.split("\f")[:-1])


def run_python(folder, names):
    command = [sys.executable, HERE / "run.py", *names]
    return [output(folder, *command, PYTHONHASHSEED=str(seed + 1)) for seed in range(RUNS)]


def run_javascript(folder, names):
    return [output(folder, "node", HERE / "run.mjs", str(seed), *names) for seed in range(RUNS)]


def run_go(folder, names):
    imports = "".join(f'import "app/{name}"\n' for name in names)
    calls = "".join(f'fmt.Print("{name}\\n", {name}.Main(), "\\f")\n' for name in names)
    (folder / "main.go").write_text(
        f'package main\nimport "fmt"\n{imports}func main() {{\n{calls}}}'
    )
    output(folder, "go", "build", "-buildvcs=false", "-o", "program", ".")
    return [output(folder, "./program") for _ in range(RUNS)]


def run_rust(folder, names):
    modules = "".join(f'#[path = "{name}/app.rs"] mod {name};\n' for name in names)
    calls = "".join(f'print!("{name}\\n{{}}\\x0c", {name}::main());\n' for name in names)
    (folder / "main.rs").write_text(f"{modules}fn main() {{\n{calls}}}")
    output(folder, "rustc", "--edition", "2021", "-A", "warnings", "-o", "program", "main.rs")
    return [output(folder, "./program") for _ in range(RUNS)]


# The extension, the generator, the runner, and the share of the count, since compilers are slow.
LANGUAGES = [
    ("py", programs.python, run_python, 1),
    ("mjs", programs.javascript, run_javascript, 1 / 3),
    ("go", programs.go, run_go, 1 / 6),
    ("rs", programs.rust, run_rust, 1 / 6),
]


def outline(prompt):
    """All that a sort must keep. A slice may pick other items, but no fewer."""
    return UNORDERED.sub("_", prompt), len(set(UNORDERED.findall(prompt)))


def faults_in(binary, folder, extension, texts, run):
    files = {f"{name}/app.{extension}": text for name, text in texts.items()}
    files |= {f"skills/{item}": "" for item in json.loads(f"[{programs.ITEMS}]")}
    files |= {
        "go.mod": "module app\n\ngo 1.23\n",
        "prompts/list.j2": programs.LOOP,
        ".git/HEAD": "",
    }
    for path, text in files.items():
        (folder / path).parent.mkdir(exist_ok=True)
        (folder / path).write_text(text)
    before = run(folder, list(texts))[0]
    left = {key[1] for key in loud(check(binary, folder, "--fix"))}
    after = run(folder, list(texts))
    fixed = 0
    for name, old in before.items():
        path = f"{name}/app.{extension}"
        new, text = [each[name] for each in after], (folder / path).read_text()
        fixed += text != files[path]
        if text == files[path] or old.startswith("raises"):
            continue
        if any(outline(it) != outline(old) for it in new):
            yield f"{text}\ngives {new[0]!r}\nand gave {old!r}"
        elif path not in left and len(set(new)) > 1:
            yield f"{text}\ncounts as fixed, and still gives {new}"
    print(f".{extension}: {fixed} of {len(texts)} programs changed, {len(left)} still reported")
    if fixed < len(texts) / 8:
        yield f"too few .{extension} programs were fixed for the comparison to show much"


def main(binary, seed, count):
    faults = []
    for extension, generate, run, share in LANGUAGES:
        choices = random.Random(seed)
        names = [f"case{number}" for number in range(round(count * share))]
        texts = {name: generate(choices, name) for name in names}
        with tempfile.TemporaryDirectory() as folder:
            faults += faults_in(binary, Path(folder), extension, texts, run)
    sys.exit("\n\n".join(faults[:10]) or None)


if __name__ == "__main__":
    main(str(Path(sys.argv[1]).resolve()), int(sys.argv[2]), int(sys.argv[3]))
