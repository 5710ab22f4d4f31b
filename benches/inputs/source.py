"""Python projects for timing `prefixlint check` beside other linters."""

from pathlib import Path

RULES = "".join(
    f"Rule {number}: answer from the manual, and name the page.\n" for number in range(60)
)
ORDINARY = '''
@dataclass
class Ledger{0}:
    """The open rows of one account."""

    rows: list[dict[str, float]]

    def total(self, floor: float = {0}.0) -> float:
        amounts = [row["amount"] for row in self.rows if row["amount"] > floor]
        try:
            return sum(amounts) / len(amounts)
        except ZeroDivisionError:
            logging.warning("ledger {0} has no rows over %s", floor)
            return 0.0

'''
CONTEXT = """from datetime import datetime

RULES = {rules!r}


def describe(account):
    return f"Plan: {{account.plan}}\\nTime: {{datetime.now().isoformat()}}"
"""
CALLER = """from anthropic import Anthropic

from app.part_{group}.context_{context} import RULES, describe


def build_system_prompt(account, options):
    sections = [describe(account)]
{branches}    sections.append(RULES)
    return "\\n".join(sections)


def ask(account, options, question):
    system = build_system_prompt(account, options)
    messages = [{{"role": "user", "content": question}}]
    return Anthropic().messages.create(model="claude-sonnet-4-6", system=system, messages=messages)
"""
BRANCH = """    if options.feature_{0}:
        sections.append("Offer feature {0} where it helps.")
    else:
        sections.append("Never mention feature {0}.")
"""


def repository(folder: Path, files: int = 2000) -> Path:
    """Writes a project in which one file in twenty sends a prompt with a clock from another."""
    (folder / ".git").mkdir(parents=True)
    for number in range(files):
        if number % 20 == 0:
            write_prompt(folder, number, branches=4)
        elif number % 20 > 1:
            classes = "".join(ORDINARY.format(number + index) for index in range(20))
            imports = "import logging\nfrom dataclasses import dataclass\n\n"
            write(folder, number, "ledger", imports + classes)
    return folder


def branching(folder: Path, branches: int = 40, prompts: int = 100) -> Path:
    """Writes a project whose prompts are each built through that many branches in a row."""
    (folder / ".git").mkdir(parents=True)
    for number in range(prompts):
        write_prompt(folder, number, branches)
    return folder


def write_prompt(folder: Path, number: int, branches: int) -> None:
    choices = "".join(map(BRANCH.format, range(branches)))
    write(folder, number, "context", CONTEXT.format(rules=f"Desk {number}.\n{RULES}"))
    write(
        folder, number, "ask", CALLER.format(group=number // 100, context=number, branches=choices)
    )


def write(folder: Path, number: int, name: str, text: str) -> None:
    path = folder / "app" / f"part_{number // 100}" / f"{name}_{number}.py"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")
