"""Valkey, as Celery's broker."""

import socket

from tests.servers.install import conda_environment
from tests.servers.server import HOST, Server


class Valkey(Server):
    scheme = "redis"

    def __init__(self, *, settings=None, port=None):
        super().__init__(port=port)
        self.settings = {"bind": HOST, "port": self.port, "appendonly": "yes"} | (settings or {})

    def prepare(self):
        command = [conda_environment("valkey-server") / "bin" / "valkey-server"]
        for name, value in self.settings.items():
            command += [f"--{name}", str(value)]
        return command, {}

    def is_ready(self):
        try:
            with socket.create_connection((HOST, self.port), timeout=5) as connection:
                connection.sendall(b"PING\r\n")
                return connection.recv(64).startswith((b"+PONG", b"-NOAUTH"))
        except OSError:
            return False
