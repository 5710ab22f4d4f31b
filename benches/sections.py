"""The sections of the benchmark. Each prints a table, and yields the floors that it tests."""

import csv
import json
import os
import shutil
import signal
import subprocess
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from inputs import hook, logs, markers, monorepo, plan, probe, record, source, templates
from measure import Floor, Timing, at_most, faster, measure, row, run, table, within

PEERS = ["ruff==0.17.8", "pcdlint==0.3.0", "promptcachelint==0.1.0"]
# Ten times the input may take this many times as long, and still count as linear.
LINEAR = 13
CHECK_FORMATS = ["text", "concise", "json", "sarif", "github"]


@dataclass
class Bench:
    binary: Path
    # An empty folder for the section's inputs, and the peers' virtual environment.
    scratch: Path
    environment: Path
    scale: float
    trees: Path | None
    peer_timeout: float

    def sized(self, usual: float) -> int:
        return max(2, round(usual * self.scale))

    def ours(self, folder: Path, *arguments: str | Path) -> Timing:
        return measure([self.binary, *arguments], folder)

    @cached_property
    def peers(self) -> Path:
        installed = self.environment / "packages"
        if not installed.exists() or installed.read_text().split() != PEERS:
            subprocess.run(["python3", "-m", "venv", self.environment], check=True)
            pip = self.environment / "bin" / "pip"
            subprocess.run(
                [pip, "install", "-q", "--disable-pip-version-check", *PEERS], check=True
            )
            installed.write_text(" ".join(PEERS))
        return self.environment / "bin"

    def ruff(self, folder: Path) -> Timing:
        command: list[str | Path] = [self.peers / "ruff", "check", "--no-cache", "--silent"]
        # The config of a tree may ask for fixes.
        command += ["--no-fix"]
        # One config that does not parse, as in a project template, would stop it.
        if (
            subprocess.run(
                [*command, "--show-files"], cwd=folder, capture_output=True, check=False
            ).returncode
            > 1
        ):
            command += ["--isolated"]
        return measure(command, folder)

    def pcdlint(self, folder: Path, path: str | Path, timeout: float) -> Timing:
        # It ends with 2 when any file does not parse, but has checked the rest.
        return measure([self.peers / "pcdlint", path], folder, timeout, worst_code=2)


def growth(title: str, small: str, large: str) -> None:
    table(title, "Command", small, "Memory", large, "Memory", "Growth")


def grown(name: str, small: Timing, large: Timing) -> None:
    row(name, small, small.memory, large, large.memory, large.times(small))


def start(bench: Bench) -> Iterator[Floor]:
    """One clean file, and the commands that read none."""
    folder = templates.repository(bench.scratch / "template", files=2)
    template = bench.ours(folder, "check", next(folder.rglob("task_*")))
    python = bench.scratch / "python"
    (python / ".git").mkdir(parents=True)
    (python / "ask.py").write_text(hook.CALLER.format(rules=hook.RULES))
    code = bench.ours(python, "check", "ask.py")
    peer = bench.pcdlint(python, "ask.py", bench.peer_timeout)
    timings = {
        "`check`, a template": template,
        "`check`, a Python file": code,
        "ruff, the same file": bench.ruff(python),
        "pcdlint, the same file": peer,
        "`plan`, a template": bench.ours(folder, "plan"),
        "`explain`": bench.ours(folder, "explain"),
        "`explain RULE`": bench.ours(folder, "explain", "timestamp-in-prefix"),
        "`completions`": bench.ours(folder, "completions", "bash"),
    }
    table("One file", "Command", "Time", "Memory")
    for name, timing in timings.items():
        row(name, timing, timing.memory)
    yield within("One clean prompt file", template, 0.01)
    yield faster("One clean file against pcdlint", 10, code, peer)


def prompts(bench: Bench) -> Iterator[Floor]:
    """Clean prompt files in seven formats."""
    sizes = [bench.sized(1000), bench.sized(10_000)]
    folders = [templates.repository(bench.scratch / str(size), size) for size in sizes]
    small, large = (bench.ours(folder, "check") for folder in folders)
    growth("Clean prompt files", *(f"{size:,} files" for size in sizes))
    grown("`check`", small, large)
    grown("`plan`", *(bench.ours(folder, "plan") for folder in folders))
    yield within(f"{sizes[1]:,} prompt files", large, 1, 200)


def formats(bench: Bench) -> Iterator[Floor]:
    """Every output of `check` and `plan`, on prompts that all have findings."""
    sizes = [bench.sized(100), bench.sized(1000)]
    folders = [plan.repository(bench.scratch / str(size), size) for size in sizes]
    commands = [
        *(f"check --format {name}" for name in CHECK_FORMATS),
        "check --write-baseline accepted.baseline",
        "check --baseline accepted.baseline",
        "check --diff --unsafe-fixes",
        "plan --format text",
        "plan --format json",
    ]
    growth("Misordered prompts", *(f"{size:,} prompts" for size in sizes))
    for command in commands:
        grown(f"`{command}`", *(bench.ours(folder, *command.split()) for folder in folders))
    # Only the first run has anything to write.
    fix: list[str | Path] = [bench.binary, "check", "--fix", "--unsafe-fixes"]
    grown("`check --fix --unsafe-fixes`", *(measure(fix, it, repeat=False) for it in folders))
    yield from ()


def commit(bench: Bench) -> Iterator[Floor]:
    """The hook, `diff` and `audit`, after an edit to a partial that every template includes."""
    sizes = [bench.sized(2000), bench.sized(20_000)]
    changed = [hook.repository(bench.scratch / str(size), size) for size in sizes]
    for path in changed:
        commit_all(path.parents[1])
        path.write_text("Be brief, exact and kind.\n")
    growth("An edit to one partial", *(f"{size:,} files" for size in sizes))
    small, large = (bench.ours(path.parents[1], "check", "--changed", path) for path in changed)
    grown("`check --changed FILE`", small, large)
    yield within(f"The hook in {sizes[0]:,} files", small, 0.2)
    for command in "diff", "audit":
        small, large = (bench.ours(path.parents[1], command) for path in changed)
        grown(f"`{command}`", small, large)
        yield at_most(f"`{command}` on ten times the files", LINEAR, large, small)


def services(bench: Bench) -> Iterator[Floor]:
    """Monorepos whose services have modules of the same names, or a config each."""
    for count, configs, options in (400, False, []), (300, True, ["--write-baseline", "base.json"]):
        sizes, kind = (
            [bench.sized(count), bench.sized(10 * count)],
            "configs" if configs else "services",
        )
        folders = [monorepo.repository(bench.scratch / f"{kind}-{it}", it, configs) for it in sizes]
        small, large = (bench.ours(folder, "check", *options) for folder in folders)
        growth(f"Many {kind}", *(f"{size:,} {kind}" for size in sizes))
        grown(f"`{' '.join(['check', *options])}`", small, large)
        yield at_most(f"Ten times the {kind}", LINEAR, large, small)


def code(bench: Bench) -> Iterator[Floor]:
    """Generated Python, beside ruff and pcdlint."""
    sizes = [bench.sized(400), bench.sized(4000)]
    folders = [source.repository(bench.scratch / str(size), size) for size in sizes]
    ours = [bench.ours(folder, "check") for folder in folders]
    ruff = [bench.ruff(folder) for folder in folders]
    pcdlint = bench.pcdlint(folders[0], ".", bench.peer_timeout)
    growth("Generated Python", *(f"{size:,} files" for size in sizes))
    grown("`check`", *ours)
    grown("ruff", *ruff)
    row("pcdlint", pcdlint, pcdlint.memory, "", "", "")
    yield at_most("Generated Python against ruff", 2, ours[1], ruff[1])
    yield faster("Generated Python against pcdlint", 20, ours[0], pcdlint)


def branches(bench: Bench) -> Iterator[Floor]:
    """Branches in a row, whose paths are too many to list."""
    count, sizes = bench.sized(100), [4, 40, 400]
    kinds: dict[str, Callable[[Path, int], Path]] = {
        "text": lambda folder, size: source.branching(folder, size, count),
        "markers": lambda folder, size: markers.repository(folder, count, size),
    }
    table(f"Branches in a row, in {count} prompts", "Around", *map(str, sizes), "Memory")
    for kind, write in kinds.items():
        folders = [write(bench.scratch / f"{kind}-{size}", size) for size in sizes]
        few, forty, many = (bench.ours(folder, "check") for folder in folders)
        row(kind, few, forty, many, many.memory)
        yield at_most(f"40 branches around {kind} against 4", LINEAR, forty, few)


def replay(bench: Bench) -> Iterator[Floor]:
    """Logs of a gigabyte."""
    sizes = [bench.sized(100), bench.sized(1000)]
    growth("Logs", *(f"{size:,} MB" for size in sizes))
    log = bench.scratch / "log.jsonl"
    for kind in ["questions", "conversations", "short", "tiny"]:
        timings = []
        for size in sizes:
            logs.log_of_size(log, kind, size)
            timings.append(bench.ours(bench.scratch, "replay", log))
        small, large = timings
        grown(f"`replay`, {kind}", small, large)
        yield within(f"{sizes[1]:,} MB of {kind}", large, 30 if kind == "tiny" else 10, 300)
        yield at_most(f"Ten times the {kind}", LINEAR, large, small)


def requests(bench: Bench) -> Iterator[Floor]:
    """Every output of `replay`, beside promptcachelint on the same requests."""
    count = bench.sized(20_000)
    ours, theirs = bench.scratch / "ours.jsonl", bench.scratch / "theirs.jsonl"
    logs.logs_to_compare(ours, theirs, "questions", count)
    command: list[str | Path] = [bench.peers / "promptcachelint", "report", theirs]
    peer = measure(command, bench.scratch, 2 * bench.peer_timeout)
    table(f"{count:,} requests", "Command", "Time", "Memory", "promptcachelint takes")
    row("`promptcachelint report`", peer, peer.memory, "")
    for name in ["text", "json", "html"]:
        timing = bench.ours(bench.scratch, "replay", ours, "--format", name)
        row(f"`replay --format {name}`", timing, timing.memory, peer.times(timing))
        if name == "text":
            yield faster("`replay` against promptcachelint", 20, timing, peer)


def probes(bench: Bench) -> Iterator[Floor]:
    """`probe`, against an HTTP application on loopback."""
    probe.full_run(bench.scratch / "full")
    table("Probes", "Command", "Time", "Memory")
    for name in ["text", "json"]:
        timing = bench.ours(bench.scratch / "full", "probe", "--format", name)
        row(f"`probe --format {name}`", timing, timing.memory)
    yield within("A full run of `probe`", timing, 15)

    crowd, folder = bench.sized(1000), bench.scratch / "crowd"
    probe.crowd(folder, crowd)
    command: list[str | Path] = [bench.binary, "probe", "--format", "json"]
    report = subprocess.run(command, cwd=folder, stdout=subprocess.PIPE, check=False).stdout
    held = json.loads(report)["metrics"]["most_concurrent_calls"]
    yield Floor(f"The stand-in holds {crowd:,} calls at once", f"{held:,}", held >= crowd)


def records(bench: Bench) -> Iterator[Floor]:
    """`record`, between a client and an instant server on loopback."""

    def recorded(path: str, kilobytes: int, count: int, *options: str) -> Timing:
        command: list[str | Path] = [bench.binary, "record", "--format", "json", *options]
        pipe = subprocess.PIPE
        with subprocess.Popen(command, cwd=bench.scratch, stdout=pipe, stderr=pipe) as recorder:
            assert recorder.stdout and recorder.stderr
            port = int(next(it for it in recorder.stderr if b"=" in it).split(b":")[-1])
            try:
                seconds = record.first_byte(port, path, record.bodies(kilobytes, count))
            finally:
                os.kill(recorder.pid, signal.SIGINT)
            assert json.load(recorder.stdout)["requests"] == count
            peak = os.wait4(recorder.pid, 0)[2].ru_maxrss
        return Timing(seconds, peak * (1 if sys.platform == "darwin" else 1024) / 1e6)

    many = bench.sized(100_000)
    table("Recording", "Requests", "Direct", "Through `record`", "Times", "Memory")
    with record.upstream() as port:
        forward = ["--upstream", f"http://127.0.0.1:{port}"]

        def compared(name: str, path: str, size: int, count: int, *options: str) -> list[Timing]:
            direct = Timing(record.first_byte(port, path, record.bodies(size, min(count, 2000))))
            ours = recorded(path, size, count, *options)
            times = [f"{it.seconds * 1000:.2f} ms" for it in (direct, ours)]
            row(name, *times, ours.times(direct), ours.memory)
            return [ours, direct]

        path, count = "/v1/messages", bench.sized(2000)
        large = compared("200 KB, forwarded", path, 200, count, *forward)
        compared("200 KB, forwarded, `--out`", path, 200, count, *forward, "--out", "log")
        stream, _ = compared("A stream's first byte", f"{path}?stream", 8, 60, *forward)
        forwarded, _ = compared(f"{many:,} of 8 KB, forwarded", path, 8, many, *forward)
        offline, _ = compared(f"{many:,} of 8 KB, to the stand-in", path, 8, many)
    yield at_most("200 KB through `record`", 2, *large)
    yield within("A stream's first byte", stream, record.STREAM_SECONDS / 10)
    peak = max(forwarded, offline, key=lambda timing: timing.megabytes)
    yield Floor(f"{many:,} recorded requests: under 300 MB", peak.memory, peak.megabytes < 300)


def trees(bench: Bench) -> Iterator[Floor]:
    """The Python repositories of `trees.tsv`, from the folder given with `--trees`."""
    if bench.trees is None:
        return
    table(
        "Real trees",
        "Tree",
        "`check`",
        "Memory",
        "ruff",
        "Ours / ruff",
        "pcdlint",
        "pcdlint / ours",
    )
    results = []
    folders = python_trees(bench.trees)
    for folder in folders:
        # Whichever went first would otherwise pay for reading the disk.
        run([bench.binary, "check"], folder, timeout=120, worst_code=1)
        ours, ruff = bench.ours(folder, "check"), bench.ruff(folder)
        # The peer needs minutes in all, so it is stopped once it is known to be past the floor.
        pcdlint = bench.pcdlint(folder, ".", min(bench.peer_timeout, 21 * ours.seconds))
        row(folder.name, ours, ours.memory, ruff, ours.times(ruff), pcdlint, pcdlint.times(ours))
        results.append((ours, ruff, pcdlint))
    ours, ruff, pcdlint = map(total, zip(*results, strict=True))
    row("All", ours, ours.memory, ruff, ours.times(ruff), pcdlint, pcdlint.times(ours))
    yield at_most("All trees against ruff", 2, ours, ruff)
    yield each([at_most("Each tree against ruff", 2, it[0], it[1]) for it in results])
    yield each([faster("Each tree against pcdlint", 20, it[0], it[2]) for it in results])
    slowest = max(it[0].seconds for it in results)
    yield within("Each tree, at worst", Timing(slowest, ours.megabytes), 2, 500)


def review(bench: Bench) -> Iterator[Floor]:
    """`diff`, `audit` and the hook beside `check`, on the largest of those repositories."""
    if bench.trees is None:
        return
    largest = max(python_trees(bench.trees), key=lambda it: len(list(it.rglob("*.py"))))
    folder = shutil.copytree(largest, bench.scratch / "tree", ignore=shutil.ignore_patterns(".git"))
    commit_all(folder)
    (folder / "guide.py").write_text('SYSTEM_PROMPT = "You are a guide to this repository."\n')
    check, diff = bench.ours(folder, "check"), bench.ours(folder, "diff", "main")
    audit, changed = (
        bench.ours(folder, "audit"),
        bench.ours(folder, "check", "--changed", "guide.py"),
    )
    table(f"Reviews of {largest.name}", "Command", "Time", "Memory", "Beside `check`")
    for name, timing in (
        ("check", check),
        ("diff", diff),
        ("audit", audit),
        ("check --changed", changed),
    ):
        row(f"`{name}`", timing, timing.memory, timing.times(check))
    yield at_most("`diff` against `check`", 2.5, diff, check)
    yield at_most("`audit` against `check`", 1.5, audit, check)


def commit_all(folder: Path) -> None:
    git = ["git", "-c", "user.name=bench", "-c", "user.email=bench@example.com", "-c", "gc.auto=0"]
    for arguments in ["init", "-q", "-b", "main"], ["add", "-A"], ["commit", "-qm", "Start"]:
        subprocess.run([*git, *arguments], cwd=folder, check=True)


def python_trees(parent: Path) -> list[Path]:
    with Path(__file__).with_name("trees.tsv").open(encoding="utf-8") as listing:
        listed = [
            it for it in csv.DictReader(listing, delimiter="\t") if it["language"] == "python"
        ]
    names = [f"{it['repository'].replace('/', '+')}@{it['commit'][:10]}" for it in listed]
    found = [parent / name for name in names if (parent / name).is_dir()]
    if not found:
        raise SystemExit(f"{parent} holds none of the trees, such as {names[0]}")
    return found


def total(timings: tuple[Timing, ...]) -> Timing:
    seconds, peak = sum(it.seconds for it in timings), max(it.megabytes for it in timings)
    return Timing(seconds, peak, any(it.timed_out for it in timings))


def each(floors: list[Floor]) -> Floor:
    verdicts = [floor.holds for floor in floors]
    holds = False if False in verdicts else None if None in verdicts else True
    return Floor(floors[0].name, f"{verdicts.count(True)} of {len(floors)}", holds)


SECTIONS: dict[str, Callable[[Bench], Iterator[Floor]]] = {
    section.__name__: section
    for section in (
        start,
        prompts,
        formats,
        commit,
        services,
        code,
        branches,
        replay,
        requests,
        probes,
        records,
        trees,
        review,
    )
}
