"""A repository for timing the commit hook: `prefixlint check --changed FILE`."""

from pathlib import Path

RULES = "".join(
    f"Rule {number}: answer from the manual, and name the page.\n" for number in range(60)
)
PYTHON = "def step_{0}(rows):\n    return [row.total * {0} for row in rows if row.is_open]\n\n\n"
TYPESCRIPT = (
    "export function step{0}(rows: Row[]) {{\n  return rows.map((row) => row.total * {0});\n}}\n"
)
CALLER = """from anthropic import Anthropic


def ask(question):
    system = {rules!r}
    messages = [{{"role": "user", "content": question}}]
    return Anthropic().messages.create(model="claude-sonnet-4-6", system=system, messages=messages)
"""


def repository(folder: Path, files: int = 2000) -> Path:
    """Writes a project in which one file in five has a prompt, and returns the one to name.

    That file is a partial which every template includes, the hardest case for the hook.
    """
    (folder / ".git").mkdir(parents=True)
    partial = folder / "prompts" / "_manner.j2"
    write(partial, "Be brief and exact.\n")
    for number in range(files - 1):
        path, text = source(number)
        write(folder / path, text)
    return partial


def source(number: int) -> tuple[str, str]:
    group, kind = number // 50, number % 10
    if kind == 0:
        template = f'You are a guide.\n{{% include "_manner.j2" %}}\n{RULES}{{{{ question }}}}\n'
        return f"prompts/task_{number}.j2", template
    if kind == 1:
        return f"app/part_{group}/ask_{number}.py", CALLER.format(rules=RULES)
    if kind < 6:
        return f"app/part_{group}/rows_{number}.py", "".join(map(PYTHON.format, range(80)))
    if kind < 9:
        return f"web/part_{group}/rows{number}.ts", "".join(map(TYPESCRIPT.format, range(80)))
    return f"docs/page_{number}.md", "# Rows\n\n" + "Open rows are summed each night.\n" * 80


def write(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")
