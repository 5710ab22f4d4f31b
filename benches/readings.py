#!/usr/bin/env python3
"""Scores today's warnings on the public code in readings/, beside the first try on it."""

import argparse
import csv
import json
import subprocess
from collections import Counter
from pathlib import Path
from typing import Any

from measure import row, table

VERDICTS = ["act", "trivial", "false", "unread"]
# The rules that count as finding each kind of bug.
RULES = {
    "time": {"timestamp-in-prefix"},
    "request-value": {"volatile-in-prefix", "principal-in-prefix"},
    "principal": {"principal-in-prefix", "volatile-in-prefix"},
    "ordering": {"unstable-order"},
    "breakpoint": {"too-many-breakpoints", "ttl-order", "invalid-breakpoint", "volatile-in-prefix"},
    "cache-key": {"incomplete-cache-key", "volatile-cache-key", "unscoped-semantic-cache"},
}
SLACK_LINES = 2

Label = dict[str, str]
Finding = dict[str, Any]


def labels(name: str) -> list[Label]:
    with (Path(__file__).parent / "readings" / name).open(encoding="utf-8") as listing:
        return list(csv.DictReader(listing, delimiter="\t"))


def folder_of(label: Label) -> str:
    return f"{label['repository'].replace('/', '+')}@{label['commit']}"


def warnings(binary: Path, tree: Path) -> list[Finding]:
    command = [str(binary), "check", "--format", "json"]
    report = json.loads(subprocess.run(command, cwd=tree, capture_output=True, check=False).stdout)
    return [it for it in report["findings"] if it["severity"] != "note"]


def score_rounds(binary: Path, trees: Path) -> None:
    read, calls = labels("warnings.tsv"), labels("calls.tsv")
    known = {(folder_of(it), it["path"], it["line"], it["rule"]): it["verdict"] for it in read}
    table("Blind readings", "Round", "Run", *VERDICTS)
    for number in sorted({it["round"] for it in calls}):
        first = Counter(it["verdict"] for it in read if it["round"] == number)
        now = Counter(
            known.get((folder, it["path"], str(it["line"]), it["rule"]), "unread")
            for folder in {folder_of(it) for it in calls if it["round"] == number}
            for it in warnings(binary, trees / folder)
        )
        for name, counts in ("First try", first), ("Now", now):
            row(number, name, *(str(counts[verdict]) for verdict in VERDICTS))


def is_at(site: str, place: Finding) -> bool:
    path, lines = site.rsplit(":", 1)
    first, last = map(int, lines.split("-"))
    return bool(place["path"] == path and first - SLACK_LINES <= place["line"] <= last + SLACK_LINES)


def is_found(bug: Label, found: list[Finding]) -> bool:
    own = (it for it in found if it["rule"] in RULES[bug["kind"]])
    places = [place for it in own for place in [it, *it["related"]]]
    return any(is_at(site, place) for site in bug["sites"].split() for place in places)


def score_bugs(binary: Path, trees: Path) -> None:
    bugs = labels("bugs.tsv")
    table("Unseen bugs", "Kind or round", "Bugs", "First try", "Now")
    now = [it for it in bugs if is_found(it, warnings(binary, trees / folder_of(it)))]
    for column in "kind", "round":
        for group in dict.fromkeys(it[column] for it in bugs):
            own = [it for it in bugs if it[column] == group]
            first = sum(it["first_try"] == "found" for it in own)
            row(group, str(len(own)), str(first), str(sum(it in now for it in own)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path)
    parser.add_argument("trees", type=Path, help="holds checkouts named OWNER+NAME@COMMIT[:10]")
    options = parser.parse_args()
    score_rounds(options.binary.resolve(), options.trees)
    score_bugs(options.binary.resolve(), options.trees)


if __name__ == "__main__":
    main()
