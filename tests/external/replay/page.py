"""Opens the HTML report in Chromium, wide and narrow. Screenshots go into the given folder."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

from playwright.sync_api import sync_playwright

EXAMPLE = Path("fixtures/replay")
MARKUP = "<img src=x onerror=alert(1)>"
PATTERNS = """() => [...document.querySelectorAll('#prompts .key i:not(.pin)')]
    .map(swatch => getComputedStyle(swatch).backgroundImage)"""
DASHES = """() => [...document.querySelectorAll('#time .key path')]
    .map(line => getComputedStyle(line).strokeDasharray)"""


def log():
    """The example log with usage, and a second prompt whose model name is markup and which leaks."""
    for line in (EXAMPLE / "support.jsonl").read_text().splitlines():
        record = json.loads(line)
        record["usage"] = {"input_tokens": 15, "cache_creation_input_tokens": 690}
        yield json.dumps(record)
        rules = record["request"]["system"][0]
        rules["text"] = (
            f"Account: user-1.\nNote: {MARKUP} {record['timestamp']}\n" + "Sell well. " * 400
        )
        record["request"] |= {"model": f"claude-sonnet-4-6 {MARKUP}", "tools": []}
        yield json.dumps(record)
    yield "{cut"


def report(*arguments):
    command = [os.environ["PREFIXLINT"], "replay", "-", "--show-values", *arguments]
    run = subprocess.run(
        command, check=False, cwd=EXAMPLE, input="\n".join(log()), capture_output=True, text=True
    )
    assert run.returncode == 1, run.stderr
    return run.stdout


def check(page, figures):
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth"), (
        "it scrolls sideways"
    )
    rules = page.locator("#causes h3 code").all_inner_texts()
    assert rules == [cause["rule"] for cause in figures["causes"]], rules
    assert f"{figures['proposed']['hit_rate']:.1%}" in page.locator(".cards").inner_text()
    assert page.locator(".finding").is_visible()
    assert page.locator("#prompts .strip").count() == 4
    assert page.locator("#prompts table").count() == 2
    for line in page.locator(".chart path.line").all():
        assert line.bounding_box()["width"] > 150
    assert page.locator(".chart path.line").count() == 6

    for looks in (page.evaluate(PATTERNS), page.evaluate(DASHES)):
        assert len(set(looks)) == len(looks) >= 3, f"only colour tells these apart: {looks}"
    assert page.locator("img, script").count() == 0
    assert MARKUP in page.locator("#prompts").inner_text()
    assert MARKUP in page.locator("#causes").inner_text()

    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    assert page.locator("details table").is_visible()
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def main(work):
    path = work / "report.html"
    path.write_text(report("--format=html"))
    figures = json.loads(report("--format=json"))
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for width, scheme in ((1280, "light"), (768, "dark"), (320, "light")):
            page = browser.new_page(viewport={"width": width, "height": 900}, color_scheme=scheme)
            events = []
            page.on("request", lambda request, events=events: events.append(request.url))
            page.on("console", lambda message, events=events: events.append(message.text))
            page.goto(path.as_uri())
            page.screenshot(path=work / f"{width}.png", full_page=True)
            check(page, figures)
            assert events == [path.as_uri()], events
            print(f"{width} pixels wide, {scheme}: fine")


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
