#!/usr/bin/env python3
"""Counts today's warnings on the applications in readings/ by the verdicts that they were given."""

import argparse
import csv
import json
import subprocess
from collections import Counter
from pathlib import Path

from measure import row, table

VERDICTS = ["act", "trivial", "false", "unread"]


def labels(name: str) -> list[dict[str, str]]:
    with (Path(__file__).parent / "readings" / name).open(encoding="utf-8") as listing:
        return list(csv.DictReader(listing, delimiter="\t"))


def folder_of(label: dict[str, str]) -> str:
    return f"{label['repository'].replace('/', '+')}@{label['commit']}"


def warnings(binary: Path, tree: Path) -> list[tuple[str, str, str]]:
    command = [str(binary), "check", "--format", "json"]
    report = json.loads(subprocess.run(command, cwd=tree, capture_output=True, check=False).stdout)
    loud = (it for it in report["findings"] if it["severity"] != "note")
    return [(it["path"], str(it["line"]), it["rule"]) for it in loud]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path)
    parser.add_argument("trees", type=Path, help="holds checkouts named OWNER+NAME@COMMIT[:10]")
    options = parser.parse_args()
    read, calls = labels("warnings.tsv"), labels("calls.tsv")
    known = {(folder_of(it), it["path"], it["line"], it["rule"]): it["verdict"] for it in read}
    table("Blind readings", "Round", "Warnings", *VERDICTS)
    for number in sorted({it["round"] for it in calls}):
        first = Counter(it["verdict"] for it in read if it["round"] == number)
        now = Counter(
            known.get((folder, *warning), "unread")
            for folder in {folder_of(it) for it in calls if it["round"] == number}
            for warning in warnings(options.binary.resolve(), options.trees / folder)
        )
        for name, counts in ("First try", first), ("Now", now):
            row(number, name, *(str(counts[verdict]) for verdict in VERDICTS))


if __name__ == "__main__":
    main()
