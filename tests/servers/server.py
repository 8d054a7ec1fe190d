"""A server process with a folder and a port of its own."""

import os
import pwd
import shutil
import socket
import subprocess
import tempfile
import time
from pathlib import Path

import psutil

from tests.servers.install import IS_ROOT

HOST = "127.0.0.1"
_START_SECONDS = 300


def free_port():
    with socket.create_server((HOST, 0)) as listener:
        return listener.getsockname()[1]


class Server:
    """`with` starts it and, at the end, removes it. In between it can stop and start again."""

    scheme = "http"

    def __init__(self, *, port=None):
        self.port = port or free_port()
        self.folder = Path(tempfile.mkdtemp(prefix="askalike-server-"))
        self._process = None

    @property
    def url(self):
        return f"{self.scheme}://{HOST}:{self.port}"

    def prepare(self):
        """Install and configure the server; return its command and environment."""
        raise NotImplementedError

    def is_ready(self):
        raise NotImplementedError

    def start(self, *, wait=True):
        """Start on the same port and data as before."""
        command, environment = self.prepare()
        with (self.folder / "output.log").open("ab") as log:
            self._process = psutil.Popen(
                command,
                cwd=self.folder,
                env={"PATH": os.defpath, "HOME": str(self.folder)} | environment,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                **self._hand_over(),
            )
        if wait:
            self.wait_until_ready()

    def wait_until_ready(self):
        deadline = time.monotonic() + _START_SECONDS
        while not self.is_ready():
            if self._process.poll() is not None or time.monotonic() > deadline:
                output = (self.folder / "output.log").read_text(errors="replace")
                raise RuntimeError(f"{type(self).__name__} did not start:\n{output[-4000:]}")
            time.sleep(0.2)

    def wait(self):
        self._process.wait()

    def stop(self):
        """Shut down in good order."""
        self._process.terminate()
        self._process.wait()

    def kill(self):
        """End at once, as in a crash."""
        if self._process and self._process.poll() is None:
            family = [*self._process.children(recursive=True), self._process]
            for process in family:
                process.kill()
            psutil.wait_procs(family, timeout=10)

    def remove(self):
        self.kill()
        shutil.rmtree(self.folder)

    def __enter__(self):
        try:
            self.start()
        except BaseException:
            self.remove()
            raise
        return self

    def __exit__(self, *_):
        self.remove()

    def _hand_over(self):
        """The engines refuse to run as root, so root gives the folder to `nobody`."""
        if not IS_ROOT:
            return {}
        nobody = pwd.getpwnam("nobody")
        for path in [self.folder, *self.folder.rglob("*")]:
            os.chown(path, nobody.pw_uid, nobody.pw_gid)
        return {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}
