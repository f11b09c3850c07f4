"""Each tutorial's `sh` blocks run in order in one empty folder, each in a new shell, and print what the page shows.

A `text` block straight after an `sh` block is its output, both streams together. There `...` stands for any text, and a
number may be off by one in its last decimal. A block must exit with 0, or with 2 if its output starts with `error:`.
A comment on the line above an `sh` block changes that:

    <!-- skip: the reason -->     it is not run
    <!-- within 1% -->            numbers may differ by that much
    <!-- any numbers -->          only the words count
"""

import os
import re
import subprocess
import sys
from decimal import Decimal
from pathlib import Path

import pytest

pytestmark = pytest.mark.slow

TUTORIALS = sorted((Path(__file__).parent.parent / "docs").glob("tutorial-*.md"))
STEP = re.compile(r"(?ms)^(?:<!-- ([^\n]*) -->\n)?```sh\n(.*?)^```\n(?:\n```text\n(.*?)^```$)?")
NUMBER = r"(?<![\w.])(-?\d+(?:\.\d+)?(?:e[-+]?\d+)?)"


def agrees(shown, printed, mark=""):
    share = float(re.fullmatch(r"within (.+)%", mark)[1]) / 100 if mark not in ("", "any numbers") else 1e-9
    parts = re.split(NUMBER, shown)
    words = (re.escape(part).replace(re.escape("...\n"), "...").replace(re.escape("..."), "...") for part in parts[::2])
    match = re.fullmatch(NUMBER.join(words).replace("...", ".*?"), printed, re.S)
    if not match or mark == "any numbers":
        return bool(match)
    for expected, found in zip(map(Decimal, parts[1::2]), map(Decimal, match.groups()), strict=True):
        decimals = expected.as_tuple().exponent
        if abs(found - expected) > max(Decimal(10) ** decimals if decimals else 0, share * abs(float(expected))):
            return False
    return True


@pytest.mark.parametrize("page", TUTORIALS, ids=lambda page: page.stem)
def test_a_tutorial_prints_what_its_page_shows(page, tmp_path):
    steps = [step for step in STEP.findall(page.read_text("utf-8")) if not step[0].startswith("skip: ")]
    assert any(shown for _, _, shown in steps)
    for mark, commands, shown in steps:
        done = subprocess.run(
            ["bash", "-e", "-o", "pipefail", "-c", commands],
            cwd=tmp_path,
            env=os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            timeout=600,
        )
        story = f"{commands}printed:\n{done.stdout}the page shows:\n{shown}"
        assert done.returncode == (2 if shown.startswith("error:") else 0), story
        assert not shown or agrees(shown, done.stdout, mark), story


@pytest.mark.parametrize(
    ("shown", "printed", "mark", "same"),
    [
        ("K 0.80\n", "K 0.8071\n", "", True),
        ("K 0.80\n", "K 0.82\n", "", False),
        ("K 0.80\n", "K -0.80\n", "", False),
        ("8 valid\n", "7 valid\n", "", False),
        ("K 0.80\n", "K 0.80\nwarning\n", "", False),
        ("K 0.800\n", "K 0.807\n", "within 1%", True),
        ("K 0.800\n", "K 0.809\n", "within 1%", False),
        ("...\nconverged 3\n...\n", "round 1\nround 2\nconverged 5\n", "any numbers", True),
        ("...\nconverged 3\n", "round 1\nfailed 3\n", "any numbers", False),
    ],
)
def test_output_agrees_only_as_far_as_its_mark_allows(shown, printed, mark, same):
    assert agrees(shown, printed, mark) == same
