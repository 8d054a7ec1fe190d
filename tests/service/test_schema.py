"""Requests made from the OpenAPI document, valid or not, never fail the service."""

import subprocess
import sys

import httpx

from tests.service.running import FAQ, PATIENCE, served

CONFIGURATION = """
[parameters]
"path.name" = "help"

[[operations]]
include-operation-id = "delete_collection"
parameters = { "path.name" = "other" }
"""


def test_schemathesis_finds_no_server_error(tmp_path, valkey_url, pytestconfig):
    (tmp_path / "schemathesis.toml").write_text(CONFIGURATION)
    examples = 30 if pytestconfig.getoption("--all-engines") else 5
    phases = "examples,coverage,fuzzing" if examples > 5 else "examples,fuzzing"
    # With a broker and no worker, the rebuilds that it asks for are accepted but take no time.
    with served("--workers", "1", store=tmp_path / "store", broker=f"{valkey_url}/1") as service:
        url = f"{service.url}/v1/collections/help/entries"
        httpx.post(url, json={"entries": FAQ}, timeout=PATIENCE).raise_for_status()
        run = subprocess.run(
            [
                *(sys.executable, "-m", "schemathesis.cli", "run", f"{service.url}/openapi.json"),
                *("--checks", "not_a_server_error,response_schema_conformance"),
                *("--phases", phases, "--max-examples", str(examples), "--seed", "1"),
                *("--suppress-health-check", "all", "--request-timeout", str(PATIENCE)),
            ],
            cwd=tmp_path,
            capture_output=True,
            text=True,
        )
        print(run.stdout, run.stderr)
        assert run.returncode == 0
        assert "Traceback" not in service.log
