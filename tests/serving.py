"""A real server in a process of its own, and a real browser."""

import re
import shutil
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

CHROMIUM = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
QUIET = ("--disable-quic", "--no-first-run", "--disable-background-networking", "--disable-component-update")


@contextmanager
def serving(*arguments, **options):
    """Run `visobj` on a free port. Yields the process, with the address that it printed as `url`."""
    command = [Path(sys.executable).with_name("visobj"), *map(str, arguments), "--port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, **options) as process:
        try:
            said = process.stderr.readline()
            found = re.search(r"http://\S+", said)
            assert found, said + process.stderr.read()
            process.url = found[0]
            yield process
        finally:
            process.terminate()
            process.said = process.stderr.read()
    assert "Traceback" not in process.said, process.said


@contextmanager
def chromium():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=["--disable-gpu", *QUIET])
