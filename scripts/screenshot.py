"""Regenerate docs/report.png. Needs Playwright, and Chromium on the PATH.

python scripts/screenshot.py
"""

import shutil
import tempfile
from pathlib import Path

from playwright.sync_api import sync_playwright

import tossup

OUTPUT_PATH = Path(__file__).parents[1] / "docs/report.png"


def main() -> None:
    """Capture the top of the report on the 2016 election."""
    with tempfile.TemporaryDirectory() as directory, sync_playwright() as playwright:
        tossup.forecast("president-2016", out=directory)
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 700, "height": 1170})
        page.goto(Path(directory, "report.html").as_uri())
        page.screenshot(path=OUTPUT_PATH)


if __name__ == "__main__":
    main()
