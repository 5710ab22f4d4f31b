"""Many small services in one repository, which all use the same names for their modules."""

from pathlib import Path

from .hook import RULES, write

PROMPTS = """from app.clock import stamp

RULES = {rules!r}


def build_system_prompt():
    return f"It is {{stamp()}}. You serve desk {number}. {{RULES}}"
"""
CLOCK = "from datetime import datetime\n\n\ndef stamp():\n    return datetime.now().isoformat()\n"
MAIN = """from anthropic import Anthropic

from app.prompts import build_system_prompt


def ask(messages):
    system = build_system_prompt()
    return Anthropic().messages.create(model="claude-sonnet-4-6", system=system, messages=messages)
"""


def repository(folder: Path, services: int, configs: bool = False) -> Path:
    """Each service has one finding. With `configs`, each is also a project of its own."""
    (folder / ".git").mkdir(parents=True)
    for number in range(services):
        service = folder / "services" / f"desk_{number}"
        write(service / "app" / "__init__.py", "")
        write(service / "app" / "clock.py", CLOCK)
        write(service / "app" / "prompts.py", PROMPTS.format(rules=RULES, number=number))
        write(service / "app" / "main.py", MAIN)
        if configs:
            write(service / "prefixlint.yaml", "model: claude-sonnet-4-6\n")
    return folder
