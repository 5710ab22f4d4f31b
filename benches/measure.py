"""Times commands, and prints figures as Markdown."""

import os
import signal
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

Command = Sequence[str | Path]

# A command is run again until it has had this much time, or this many runs.
ENOUGH_SECONDS = 0.6
MOST_RUNS = 15
# A child of this script would start with the script's own memory as its peak.
GNU_TIME = "gtime" if sys.platform == "darwin" else "time"


@dataclass(frozen=True)
class Timing:
    seconds: float
    megabytes: float = 0
    # It was stopped, so `seconds` is a lower bound.
    timed_out: bool = False

    def __str__(self) -> str:
        time = f"{self.seconds * 1000:.1f} ms" if self.seconds < 1 else f"{self.seconds:.2f} s"
        return f"over {time}" if self.timed_out else time

    @property
    def memory(self) -> str:
        return f"{self.megabytes:.0f} MB" if self.megabytes else "not measured"

    def times(self, other: "Timing") -> str:
        return f"{'over ' * self.timed_out}{self.seconds / other.seconds:.2f}x"


def measure(
    command: Command, folder: Path, timeout: float = 120, worst_code: int = 1, repeat: bool = True
) -> Timing:
    """The median wall time of a command, and its peak memory. A higher exit code is a failure."""
    with tempfile.NamedTemporaryFile("r") as peak:
        watched = [GNU_TIME, "--quiet", "--format=%M", f"--output={peak.name}", *command]
        first = run(watched, folder, timeout, worst_code)
        if first is None:
            return Timing(timeout, timed_out=True)
        megabytes = int(peak.read()) * 1024 / 1e6
    # The wrapper costs a millisecond, which matters only to runs that are short enough to repeat.
    runs = (
        min(MOST_RUNS, int(ENOUGH_SECONDS / first) + 1)
        if repeat and first < 2 * ENOUGH_SECONDS
        else 0
    )
    again = [run(command, folder, timeout, worst_code) or timeout for _ in range(runs)]
    return Timing(statistics.median(again or [first]), megabytes)


def run(command: Command, folder: Path, timeout: float, worst_code: int) -> float | None:
    """The seconds that one run took, unless it had to be stopped."""
    with tempfile.TemporaryFile("w+", errors="replace") as errors:
        started = time.perf_counter()
        with subprocess.Popen(
            command, cwd=folder, stdout=subprocess.DEVNULL, stderr=errors, start_new_session=True
        ) as child:
            # Waiting with a timeout would poll, and round short times up.
            timer = threading.Timer(timeout, os.killpg, [child.pid, signal.SIGKILL])
            timer.daemon = True
            timer.start()
            try:
                code = child.wait()
            except KeyboardInterrupt:
                os.killpg(child.pid, signal.SIGKILL)
                raise
            seconds = time.perf_counter() - started
            timer.cancel()
        if seconds >= timeout:
            return None
        if not 0 <= code <= worst_code:
            errors.seek(0)
            sys.exit(f"{' '.join(map(str, command))} ended with {code}:\n{errors.read()}")
    return seconds


def row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def table(title: str, *columns: str) -> None:
    print(f"\n## {title}\n")
    row(*columns)
    row(*["---"] * len(columns))


@dataclass(frozen=True)
class Floor:
    name: str
    measured: str
    # Unknown when a peer was stopped too soon to tell.
    holds: bool | None

    @property
    def verdict(self) -> str:
        return {True: "met", False: "**missed**", None: "not settled"}[self.holds]


def within(name: str, timing: Timing, seconds: float, megabytes: float | None = None) -> Floor:
    limit = f"{seconds * 1000:g} ms" if seconds < 1 else f"{seconds:g} s"
    limit += f" and {megabytes:g} MB" if megabytes else ""
    holds = timing.seconds < seconds and (megabytes is None or timing.megabytes < megabytes)
    return Floor(f"{name}: under {limit}", f"{timing}, {timing.memory}", holds)


def at_most(name: str, factor: float, timing: Timing, other: Timing) -> Floor:
    holds = timing.seconds <= factor * other.seconds
    return Floor(f"{name}: at most {factor:g}x the time", timing.times(other), holds)


def faster(name: str, factor: float, ours: Timing, peer: Timing) -> Floor:
    holds = peer.seconds >= factor * ours.seconds
    settled = holds or not peer.timed_out
    return Floor(
        f"{name}: at least {factor:g}x as fast", peer.times(ours), holds if settled else None
    )
