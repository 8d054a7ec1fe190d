import os

import httpx
import opensearchpy
import pytest
from typer.testing import CliRunner

from askalike.cli import app
from tests.servers.engines import OpenSearch
from tests.service.running import PATIENCE, until

# Maven Central has no neural-search plugin for 3.5.0.
VERSION = "2.19.1"
PLUGINS = ["neural-search", "opensearch-job-scheduler", "opensearch-knn", "opensearch-ml-plugin"]
QUERY = 'I "forgot" my password\\\n", "top_n": 1, "a": "'
TITLES = ['Where is "my" parcel?', "How do I reset my password?", "Is C:\\my\tfolder safe?"]


def register(engine, service, *options):
    arguments = ["--store", engine, "--service", service.url, "--field", "title", *options]
    return CliRunner().invoke(app, ["pipeline", *arguments])


def test_an_engine_without_the_plugins_is_told_which_it_lacks(opensearch_url, service):
    assert "opensearch-ml" in str(register(opensearch_url, service).exception)


@pytest.mark.all_engines
def test_opensearch_reranks_through_the_pipeline(service):
    with OpenSearch(VERSION, plugins=PLUGINS, heap="1g") as server:
        engine = opensearchpy.OpenSearch(server.url, timeout=PATIENCE)
        # Until the new cluster has made this key, ml-commons hangs on a model with a credential.
        until(
            lambda: (
                httpx.get(f"{server.url}/.plugins-ml-config/_doc/master_key", timeout=60).is_success
            )
        )
        assert "--allow-private" in str(register(server.url, service).exception)
        assert "ASKALIKE_READ_KEY" in str(
            register(server.url, service, "--allow-private").exception
        )
        os.environ["ASKALIKE_READ_KEY"] = "reader"
        for _ in range(2):
            result = register(server.url, service)
            assert result.exit_code == 0, result.exception
        models = engine.transport.perform_request(
            "POST", "/_plugins/_ml/models/_search", body={"query": {"match_all": {}}}
        )
        assert models["hits"]["total"]["value"] == 1

        for number, title in enumerate(TITLES):
            engine.index(index="articles", id=number, body={"title": title}, refresh=True)
        body = {
            "query": {"match_all": {}},
            "ext": {"rerank": {"query_context": {"query_text": QUERY}}},
        }
        hits = engine.search(index="articles", body=body, search_pipeline="askalike")["hits"][
            "hits"
        ]
        direct = opensearchpy.OpenSearch(service.url, http_auth=("", "reader")).transport
        results = direct.perform_request(
            "POST", "/v2/rerank", body={"query": QUERY, "documents": TITLES}
        )["results"]
        assert hits[0]["_id"] == "1"
        assert {int(it["_id"]): it["_score"] for it in hits} == pytest.approx(
            {it["index"]: it["relevance_score"] for it in results}, abs=1e-5
        )

        engine.transport.perform_request(
            "PUT", "/_search/pipeline/theirs", body={"description": "A"}
        )
        assert "another pipeline" in str(
            register(server.url, service, "--name", "theirs").exception
        )
