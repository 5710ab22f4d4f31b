"""Prompt files for timing `prefixlint check`, in the formats that are most common."""

import json
from pathlib import Path
from textwrap import indent


def rules(number: int) -> str:
    """About 3 KB of instructions, different in each file."""
    return "".join(
        f"{line}. For desk {number}, answer from the manual and name the page that you used.\n"
        for line in range(40)
    )


def prompt_file(number: int) -> tuple[str, str]:
    """An extension, and a clean prompt in that format."""
    text = f"You are a support assistant.\n{rules(number)}"
    turns = "{% for turn in history %}\n{{ turn.role }}:\n{{ turn.content }}\n{% endfor %}\n"
    request = {
        "model": "gpt-4o",
        "messages": [
            {"role": "system", "content": text},
            {"role": "user", "content": "{{question}}"},
        ],
    }
    formats = [
        ("j2", f'{text}{{% include "_manner.j2" %}}\n{{{{ question | trim }}}}\n'),
        ("md", f"{text}Question: {{question}}\n"),
        ("hbs", f"{text}{{{{#each documents}}}}{{{{title}}}}{{{{/each}}}}\n{{{{question}}}}\n"),
        ("tmpl", f"{text}{{{{range .Documents}}}}{{{{.Title}}}}{{{{end}}}}\n{{{{.Question}}}}\n"),
        ("prompty", f"---\nmodel: gpt-4o\n---\nsystem:\n{text}{turns}user:\n{{{{question}}}}\n"),
        ("yaml", f"system: |\n{indent(text, '  ')}user: '{{{{ question }}}}'\n"),
        ("json", json.dumps(request, indent=2)),
    ]
    return formats[number % len(formats)]


def repository(folder: Path, files: int = 10_000) -> Path:
    """Writes a project of prompt files that share one partial, and returns its folder."""
    (folder / ".git").mkdir(parents=True)
    (folder / "prompts").mkdir()
    (folder / "prompts" / "_manner.j2").write_text("Be brief and exact.\n")
    for number in range(files - 1):
        extension, text = prompt_file(number)
        group = folder / "prompts" / f"desk_{number // 100}"
        group.mkdir(exist_ok=True)
        (group / f"task_{number}.{extension}").write_text(text)
    return folder
