"""The service in this process, and askalike's long-running commands as real ones."""

import os
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager, suppress

import httpx
import psutil
from fastapi.testclient import TestClient

from askalike.service.app import create_app
from askalike.service.settings import ServiceSettings
from askalike.settings import Settings
from tests.servers.server import HOST, free_port

PATIENCE = 300
FAQ = [
    {
        "id": "reset",
        "question": "How do I reset my password?",
        "answer": "Open Settings, then Security.",
        "metadata": {"topic": "account", "rank": 1, "owner": {"team": "web", "site": "eu"}},
    },
    {
        "id": "parcel",
        "question": "Where is my parcel?",
        "answer": "Follow the tracking link.",
        "metadata": {"topic": "orders", "rank": 2},
    },
    {
        "id": "refund",
        "question": "How long does a refund take?",
        "answer": "Five working days.",
        "metadata": {"topic": "orders", "rank": 3},
    },
]


@contextmanager
def client_of(store, *, key=None, **own):
    """Refits are left to the tests that ask for them."""
    app = create_app(Settings.load(store=str(store)), ServiceSettings(**{"refit_after": 1e6} | own))
    with TestClient(app, f"http://{HOST}", headers=bearer(key) if key else {}) as client:
        yield client


def bearer(key):
    return {"Authorization": f"Bearer {key}"}


def until(look, patience=PATIENCE):
    """The first true value."""
    deadline = time.monotonic() + patience
    while not (seen := look()):
        assert time.monotonic() < deadline, "it did not happen"
        time.sleep(0.2)
    return seen


def ended(client, acknowledgement, patience=PATIENCE):
    assert acknowledgement.status_code == 202, acknowledgement.text

    def look():
        job = client.get(acknowledgement.headers["location"]).json()
        return job.get("state") in ("done", "failed") and job

    return until(look, patience)


class Program:
    """`askalike ARGUMENTS`, with keywords as its settings."""

    def __init__(self, *arguments, **settings):
        self._log = tempfile.TemporaryFile()  # noqa: SIM115
        variables = {f"ASKALIKE_{name.upper()}": str(value) for name, value in settings.items()}
        self.process = psutil.Popen(
            [sys.executable, "-m", "askalike", *arguments],
            env=os.environ | variables,
            stdin=subprocess.DEVNULL,
            stdout=self._log,
            stderr=self._log,
        )

    @property
    def log(self):
        return os.pread(self._log.fileno(), 10**7, 0).decode()

    def kill(self):
        if self.process.poll() is None:
            family = [self.process, *self.process.children(recursive=True)]
            for process in family:
                with suppress(psutil.NoSuchProcess):
                    process.kill()
            self.process.wait()

    def wait_for(self, url):
        def answers():
            assert self.process.poll() is None, self.log
            with suppress(httpx.TransportError):
                return httpx.get(url, timeout=PATIENCE).is_success

        until(answers)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.kill()
        print(self.log)  # Shown if the test fails.
        self._log.close()


@contextmanager
def served(*arguments, **settings):
    port = free_port()
    with Program("serve", "--port", str(port), *arguments, **settings) as program:
        program.url = f"http://{HOST}:{port}"
        program.wait_for(f"{program.url}/ready")
        yield program
