#!/usr/bin/env python3
"""Times every command and output format beside the peers, and prints Markdown.

It needs GNU time, and 1 GB in the temporary folder. It ends with 1 if a floor is missed.
"""

import argparse
import os
import platform
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from measure import Floor, row, table
from sections import PEERS, SECTIONS, Bench

ROOT = Path(__file__).resolve().parents[1]
TARGET = Path(os.environ.get("CARGO_TARGET_DIR", ROOT / "target")).resolve()


def arguments() -> argparse.Namespace:
    listing = "".join(f"\n  {name:9} {section.__doc__}" for name, section in SECTIONS.items())
    parser = argparse.ArgumentParser(
        description=__doc__,
        epilog=f"sections:{listing}",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add = parser.add_argument
    add("sections", nargs="*", metavar="SECTION", help="what to run (default: all)")
    add("--binary", type=Path, help="time this, and do not build the release binary")
    add("--trees", type=Path, metavar="DIR", help="holds checkouts named OWNER+NAME@COMMIT[:10]")
    add("--scale", type=float, default=1, help="multiplies the size of generated inputs")
    add("--peer-timeout", type=float, default=10, metavar="SECONDS", help="stops a slow peer")
    parsed = parser.parse_args()
    if unknown := set(parsed.sections) - set(SECTIONS):
        parser.error(f"no such section: {', '.join(sorted(unknown))}")
    if {"trees", "review"} & set(parsed.sections) and parsed.trees is None:
        parser.error("the sections `trees` and `review` need --trees")
    return parsed


def build() -> Path:
    subprocess.run(["cargo", "build", "--release", "--locked"], cwd=ROOT, check=True)
    return TARGET / "release" / "prefixlint"


def main() -> int:
    options = arguments()
    binary = (options.binary or build()).resolve()
    trees = options.trees and options.trees.resolve()
    print(f"# Benchmark\n\n{os.cpu_count()} cores, {platform.platform()}; {', '.join(PEERS)}.")
    print("Wall times with warm files: the median of several runs, or one run if it is long.")
    floors: list[Floor] = []
    for name in options.sections or SECTIONS:
        started = time.perf_counter()
        # Outside the repository, so that no config or ignore file of its own applies.
        with tempfile.TemporaryDirectory() as scratch:
            peers = TARGET / "bench" / "peers"
            bench = Bench(binary, Path(scratch), peers, options.scale, trees, options.peer_timeout)
            floors += SECTIONS[name](bench)
        print(f"{name} took {time.perf_counter() - started:.0f} s", file=sys.stderr)
    table("Floors", "Floor", "Measured", "Verdict")
    for floor in floors:
        row(floor.name, floor.measured, floor.verdict)
    return int(any(floor.holds is False for floor in floors))


if __name__ == "__main__":
    sys.exit(main())
