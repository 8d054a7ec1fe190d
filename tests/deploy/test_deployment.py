"""No container engine is needed: the files are validated, and their commands run as processes."""

import re
import subprocess
import sys
import tomllib
from contextlib import ExitStack
from datetime import datetime
from itertools import pairwise
from pathlib import Path
from unittest import mock

import httpx
import kubernetes_validate
import pytest
import typer
import yaml

from askalike import Settings
from askalike.cli import app
from askalike.service.settings import ServiceSettings
from tests.servers.server import HOST, free_port
from tests.service.running import FAQ, PATIENCE, Program, bearer, ended, until

ROOT = Path(__file__).parents[2]
KUBERNETES = ROOT / "deploy" / "kubernetes"
DOCKERFILE = (ROOT / "deploy" / "Dockerfile").read_text()
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())
COMPOSE = yaml.safe_load((ROOT / "deploy" / "compose.yaml").read_text())["services"]
MANIFESTS = [
    manifest
    for name in yaml.safe_load((KUBERNETES / "kustomization.yaml").read_text())["resources"]
    for manifest in yaml.safe_load_all((KUBERNETES / name).read_text())
]
CONTAINERS = [
    container
    for manifest in MANIFESTS
    if manifest["kind"] == "Deployment"
    for container in manifest["spec"]["template"]["spec"]["containers"]
    if container["image"] == "askalike"
]


def test_the_compose_file_follows_its_specification():
    check = ["-m", "check_jsonschema", "--builtin-schema", "compose-spec", "deploy/compose.yaml"]
    subprocess.run([sys.executable, *check], cwd=ROOT, check=True)


@pytest.mark.parametrize("manifest", MANIFESTS, ids=lambda it: it["metadata"]["name"])
def test_a_manifest_follows_the_kubernetes_schema(manifest):
    kubernetes_validate.validate(manifest, "1.33", strict=True)


def test_the_image_holds_every_package_and_does_not_run_as_root():
    lines = re.findall(r"^COPY (?!--from)(.+) \S+$", DOCKERFILE, re.MULTILINE)
    copied = {name for line in lines for name in line.split()}
    assert copied >= set(PROJECT["tool"]["hatch"]["build"]["targets"]["wheel"]["packages"])
    assert all((ROOT / name).exists() for name in copied)
    assert int(re.findall(r"^USER (\d+)$", DOCKERFILE, re.MULTILINE)[-1]) > 0


def test_every_setting_and_command_in_the_files_exists():
    text = " ".join(it.read_text() for it in (ROOT / "deploy").rglob("*") if it.is_file())
    named = {name.lower() for name in re.findall(r"ASKALIKE_([A-Z_]+)", text)}
    assert named <= {*Settings.model_fields, *ServiceSettings.model_fields}

    commands = typer.main.get_command(app).commands
    (default,) = map(yaml.safe_load, re.findall(r"^CMD (.+)$", DOCKERFILE, re.MULTILINE))
    (built,) = map(str.split, re.findall(r"^RUN askalike (.+)$", DOCKERFILE, re.MULTILINE))
    for name, *arguments in (default, built, *(it["args"] for it in CONTAINERS)):
        commands[name].make_context(name, arguments)


def test_the_composed_commands_ingest_search_and_keep_the_schedule(
    opensearch_url, valkey_url, collection_name
):
    """With two workers, and each address moved to this machine."""
    port, period = free_port(), 6
    here = {
        "0.0.0.0": HOST,
        "8000": str(port),
        "http://opensearch:9200": opensearch_url,
        "redis://valkey:6379": f"{valkey_url}/4",
        COMPOSE["service"]["environment"]["ASKALIKE_API_KEY"]: "key",
        COMPOSE["service"]["environment"]["ASKALIKE_READ_KEY"]: "",
    }

    def start(role):
        variables = {name: here[value] for name, value in COMPOSE[role]["environment"].items()}
        command = [here.get(it, it) for it in COMPOSE[role]["command"]]
        with mock.patch.dict("os.environ", variables):
            return stack.enter_context(Program(*command, cluster_every=period))

    def finished(kind):
        jobs = client.get(f"{base}/jobs").json()["jobs"]
        return [it for it in jobs if it["kind"] == kind and it["state"] == "done"]

    base, url = f"/v1/collections/{collection_name}", f"http://{HOST}:{port}"
    with ExitStack() as stack:
        service, *workers = map(start, ["service", "worker", "worker"])
        client = stack.enter_context(httpx.Client(base_url=url, timeout=PATIENCE))
        service.wait_for(f"{url}/health")
        for probe in ("startupProbe", "livenessProbe", "readinessProbe"):
            assert client.get(CONTAINERS[0][probe]["httpGet"]["path"]).is_success
        check = COMPOSE["service"]["healthcheck"]["test"][-1].replace("8000", str(port))
        subprocess.run([sys.executable, "-c", check], check=True)

        client.headers.update(bearer("key"))
        assert ended(client, client.post(f"{base}/bulk", json={"entries": FAQ}))["done"] == 3
        found = client.post(f"{base}/search", json={"query": "Where is my parcel?"}).json()
        assert found["hits"][0]["id"] == "parcel"
        assert 'route="search",status="200"} 1.0' in client.get("/metrics").text

        until(lambda: all("ready" in it.log for it in workers))
        assert not finished("cluster")
        scheduler = start("scheduler")
        until(lambda: finished("cluster"))
        for program in (scheduler, *workers):
            program.process.terminate()
            assert program.process.wait(PATIENCE) == 0
        jobs = finished("cluster")
        logs = "".join(it.log for it in workers)
        assert [logs.count(job["id"]) for job in jobs] == [1] * len(jobs)
        moments = sorted(datetime.fromisoformat(job["accepted"]) for job in jobs)
        assert all((b - a).total_seconds() > period / 2 for a, b in pairwise(moments))
        assert "Traceback" not in logs + service.log + scheduler.log
