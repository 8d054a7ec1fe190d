"""Finds a browser for the console's tests, and installs one on a machine that has none."""

import os
import shutil
import subprocess
import sys
from functools import partial

import pytest
from playwright.sync_api import Error

from tests.servers.install import IS_ROOT

_NAMES = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "chrome")
_APT = ("apt-get", "-qq", "-o", "DPkg::Lock::Timeout=300")


def launch(playwright):
    """Skips the test if no browser can be had, but never for root with apt."""
    start = partial(playwright.chromium.launch, args=["--disable-gpu", "--disable-quic"])
    path = os.environ.get("TEST_CHROMIUM") or _on_path()
    has_apt = IS_ROOT and shutil.which("apt-get")
    if not path and has_apt:
        _run(*_APT, "update")
        _run(*_APT, "install", "--yes", "--no-install-recommends", "chromium")
        path = _on_path()
    if path:
        return start(executable_path=path)
    _run(sys.executable, "-m", "playwright", "install", "--only-shell", "chromium")
    try:
        return start()
    except Error as error:
        give_up = pytest.fail if has_apt else pytest.skip
        return give_up(f"put Chromium on PATH, or name it in TEST_CHROMIUM: {error.message}")


def _on_path():
    return next(filter(None, map(shutil.which, _NAMES)), None)


def _run(*command):
    """A failure shows when there is still no browser."""
    unattended = os.environ | {"DEBIAN_FRONTEND": "noninteractive"}
    subprocess.run(command, env=unattended, stdin=subprocess.DEVNULL)
