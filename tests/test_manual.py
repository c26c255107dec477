"""Each page's files, commands and examples, in order, in an empty directory."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r'^```(\w*)(?: title="(.+?)")?\n(.*?)^```$', re.MULTILINE | re.DOTALL)
RUNNERS = {"sh": ["bash", "-eo", "pipefail", "-c"], "python": [sys.executable, "-c"]}


def read_utf8(path):
    return path.read_text(encoding="utf-8")


@pytest.mark.parametrize(
    "page", [page for page in PAGES if BLOCK.search(read_utf8(page))], ids=lambda page: page.name
)
def test_page_runs_as_written(page, public_data, monkeypatch):
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    Path(".venv").symlink_to(sys.prefix)
    for kind, name, text in BLOCK.findall(read_utf8(page)):
        assert kind in (*RUNNERS, "csv"), f"Nothing checks a block of {kind!r}"
        if name:
            Path(name).write_text(text, encoding="utf-8")
        # `.ci/run` runs the README's two installs.
        elif kind in RUNNERS and not text.startswith("python3 -m venv"):
            process = subprocess.run([*RUNNERS[kind], text], capture_output=True, text=True)
            assert process.returncode == 0, text + process.stderr


def list_anchors(page):
    headings = re.findall(r"^#+ (.+)$", BLOCK.sub("", read_utf8(page)), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def test_every_link_target_exists():
    broken_links = []
    for page in PAGES:
        for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", read_utf8(page)):
            target = page.parent / path if path else page
            if not target.exists() or (anchor and anchor not in list_anchors(target)):
                broken_links.append(f"{page.name}: {path}#{anchor}")
    for source in (ROOT / "src").rglob("*.py"):
        page_paths = re.findall(r"docs/[\w-]+\.md", read_utf8(source))
        broken_links += [
            f"{source.name}: {name}" for name in page_paths if not (ROOT / name).exists()
        ]
    assert broken_links == []
