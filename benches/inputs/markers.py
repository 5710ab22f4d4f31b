"""Source files that put cache markers on requests, for timing `prefixlint check`."""

from pathlib import Path

MARK = '{"type": "ephemeral"}'


def builder(branches: int) -> str:
    """A function that marks a request within the limits, after many branches in a row."""
    options = "".join(
        f"    if options.flag_{number}:\n        body['tools'][-1]['cache_control'] = {MARK}\n"
        for number in range(branches)
    )
    return (
        f"def mark(body, options):\n{options}"
        "    for turn in body['messages'][-3:]:\n"
        f"        turn['cache_control'] = {MARK}\n"
    )


def repository(folder: Path, files: int = 500, branches: int = 40) -> Path:
    """Writes a project of such functions, and returns its folder."""
    (folder / ".git").mkdir(parents=True)
    for number in range(files):
        (folder / f"provider_{number}.py").write_text(builder(branches))
    return folder
