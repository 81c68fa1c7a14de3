"""The Python in the docs runs, each page as one script, from the root of the checkout."""

import re
import runpy
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def code_of(page):
    return "".join(re.findall(r"(?ms)^```python\n(.*?)^```", page.read_text("utf-8")))


@pytest.mark.parametrize("page", list(filter(code_of, PAGES)), ids=lambda page: page.stem)
def test_the_code_runs(page, tmp_path):
    for name in ("examples", "tests"):
        (tmp_path / name).symlink_to(ROOT / name)
    (tmp_path / "page.py").write_text(code_of(page), "utf-8")
    subprocess.run([sys.executable, "page.py"], cwd=tmp_path, check=True)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\(([\w./-]+)(?:#[\w-]+)?\)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_op_reference_is_current():
    script = runpy.run_path(str(ROOT / "scripts" / "op_reference.py"))
    assert script["TARGET"].read_text("utf-8") == (reference := script["reference"]())
    assert "| `conv2d(" in reference
