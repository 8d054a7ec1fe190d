"""Nodes of OpenSearch and Elasticsearch."""

import json
import os
import shutil
import warnings

import urllib3

from tests.servers.install import JAVA, cached, conda_environment, java_home, unpack_from_maven
from tests.servers.server import HOST, Server, free_port

_LOG_TO_CONSOLE = """
appender.console.type = Console
appender.console.name = console
appender.console.layout.type = PatternLayout
appender.console.layout.pattern = %d %p %c{1} %m%n
rootLogger.level = info
rootLogger.appenderRef.console.ref = console
"""


class Engine(Server):
    """One node.

    `settings` go into its YAML file, where None removes a default, and `files` (name to bytes)
    go beside that. Without `optimise`, Java skips its optimising compiler, which takes more CPU
    than a test run gives back.
    """

    program = ""
    variable_prefix = ""

    def __init__(
        self, version, *, settings=None, files=None, heap="512m", optimise=False, port=None
    ):
        super().__init__(port=port)
        self.version = version
        self.transport_port = free_port()
        self.files = files or {}
        self.java_options = [f"-Xms{heap}", f"-Xmx{heap}", "--add-modules=jdk.incubator.vector"]
        if not optimise:
            self.java_options += ["-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"]
        self.settings = {
            "node.name": f"node-{self.port}",
            "network.host": HOST,
            "http.port": self.port,
            "transport.port": self.transport_port,
            "discovery.type": "single-node",
            "path.data": str(self.folder / "data"),
            "path.logs": str(self.folder / "logs"),
            "cluster.routing.allocation.disk.threshold_enabled": False,
        } | (settings or {})

    def home(self):
        """Install the engine, and return its folder."""
        raise NotImplementedError

    def prepare(self):
        config, temporary = self.folder / "config", self.folder / "tmp"
        for folder in (config, temporary, self.folder / "logs"):
            folder.mkdir(exist_ok=True)
        settings = {name: value for name, value in self.settings.items() if value is not None}
        java_options = [*self.java_options, f"-Djava.io.tmpdir={temporary}"]
        (config / f"{self.program}.yml").write_text(json.dumps(settings))
        (config / "jvm.options").write_text("\n".join(java_options))
        (config / "log4j2.properties").write_text(_LOG_TO_CONSOLE)
        for name, content in self.files.items():
            (config / name).write_bytes(content)
        paths = {"JAVA_HOME": java_home(), "PATH_CONF": config, "TMPDIR": temporary}
        environment = {f"{self.variable_prefix}_{name}": str(path) for name, path in paths.items()}
        return [self.home() / "bin" / self.program], environment

    def is_ready(self):
        health = f"{self.url}/_cluster/health?wait_for_status=yellow&timeout=1s"
        with (
            warnings.catch_warnings(action="ignore"),
            urllib3.PoolManager(cert_reqs="NONE") as http,
        ):
            try:
                return http.request("GET", health, retries=False, timeout=5).status in (200, 401)
            except urllib3.exceptions.HTTPError:
                return False


class OpenSearch(Engine):
    """`plugins` are artifacts of the Maven group `org.opensearch.plugin`."""

    program = "opensearch"
    variable_prefix = "OPENSEARCH"

    def __init__(self, version, *, plugins=(), **options):
        super().__init__(version, **options)
        self.plugins = sorted(plugins)
        if version.startswith("2."):
            self.java_options.append("-Djava.security.manager=allow")
        else:
            self.java_options.append("-javaagent:agent/opensearch-agent.jar")

    def home(self):
        def build(home):
            environment = conda_environment(JAVA, f"opensearch={self.version}")
            shutil.copytree(environment / "libexec" / "opensearch", home, copy_function=os.link)
            (home / "plugins").mkdir(exist_ok=True)
            for plugin in self.plugins:
                coordinates = f"org.opensearch.plugin:{plugin}:{self.version}.0"
                unpack_from_maven(coordinates, home / "plugins" / plugin)

        # Not with "+": Java reads the path as a URL, where that means a space.
        return cached("_".join([f"opensearch-{self.version}", *self.plugins]), build)


class Elasticsearch(Engine):
    """The bare build that Elastic publishes for plugin tests: the core, and security."""

    program = "elasticsearch"
    variable_prefix = "ES"

    def __init__(self, version, **options):
        super().__init__(version, **options)
        self.settings.setdefault("xpack.security.enabled", False)
        if self.settings.get("xpack.security.http.ssl.enabled"):
            self.scheme = "https"

    def home(self):
        name = f"elasticsearch-{self.version}"

        def build(folder):
            group = "org.elasticsearch.distribution.integ-test-zip"
            unpack_from_maven(f"{group}:elasticsearch:{self.version}", folder)
            for script in (folder / name / "bin").iterdir():
                script.chmod(0o755)

        return cached(name, build) / name
