"""Misordered prompts, for timing `prefixlint plan` and `check --diff --unsafe-fixes`."""

from pathlib import Path

OPENING = "You are the agent of {{ tenant.name }}.\n\nThe time is {{ current_time }}.\n\n"
CLOSING = "## Customer\n\nName: {{ user.name }}\n"


def repository(folder: Path, prompts: int = 1000, sections: int = 30, traffic: bool = True) -> Path:
    """Writes a project whose prompts all differ and all need a move, and returns its root."""
    (folder / ".git").mkdir(parents=True)
    (folder / "prompts").mkdir()
    if traffic:
        (folder / "prefixlint.yaml").write_text("traffic: {requests_per_hour: 600}\n")
    for number in range(prompts):
        body = "".join(section(number, index) for index in range(sections))
        (folder / "prompts" / f"desk_{number}_system.j2").write_text(OPENING + body + CLOSING)
    return folder


def section(prompt: int, index: int) -> str:
    return (
        f"## Rule {index}\n\nFor case {prompt}-{index}, answer from the handbook and name the page.\n"
        "If the handbook is silent, say so and offer to open a ticket.\n\n"
    )
