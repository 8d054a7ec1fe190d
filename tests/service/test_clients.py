"""The running service, as other products' own clients see it."""

import cohere
import httpx
import numpy as np
import openai
import opensearchpy
import pytest
from fastapi.testclient import TestClient

from rescorer.app import create_app
from tests.service.running import FAQ, PATIENCE, bearer

MATCH = {"match": {"question": "I forgot my password"}}
DOCUMENTS = ["Where is my parcel?", "How do I reset my password?", "Can I pay by card?"]


@pytest.fixture(scope="module")
def engine(service):
    return opensearchpy.OpenSearch(
        service.url, http_auth=("anyone", "reader"), http_compress=True, timeout=PATIENCE
    )


@pytest.fixture(scope="module")
def embeddings(service):
    return openai.OpenAI(base_url=f"{service.url}/v1", api_key="reader", max_retries=0).embeddings


def ids(reply):
    return [hit["_id"] for hit in reply["hits"]["hits"]]


def test_an_engine_client_gets_semantic_hits_and_the_verdict(engine, service):
    reply = engine.search(index="help", body={"query": MATCH})
    own = httpx.post(
        f"{service.url}/v1/collections/help/search",
        json={"query": "I forgot my password"},
        headers=bearer("reader"),
        timeout=PATIENCE,
    ).json()
    assert reply["verdict"] == own["verdict"]
    assert reply["hits"]["total"] == {"value": 3, "relation": "eq"}
    assert reply["hits"]["hits"][0] == {
        "_index": "help",
        "_id": "reset",
        "_score": own["hits"][0]["score"],
        "_source": {key: value for key, value in FAQ[0].items() if key != "id"},
    }
    assert "forgot" not in service.log


def test_the_clients_query_builder_works(engine):
    search = opensearchpy.Search(using=engine, index="help").query("match", question="a parcel")
    hits = search.filter("term", topic="orders").source(["answer"])[:1].execute().hits
    assert [(hit.meta.id, hit.answer) for hit in hits] == [("parcel", FAQ[1]["answer"])]


@pytest.mark.parametrize(
    ("filters", "expected"),
    [
        ([{"term": {"metadata.topic.keyword": {"value": "orders"}}}], {"parcel", "refund"}),
        ([{"terms": {"rank": [1, 3]}}], {"reset", "refund"}),
        ([{"range": {"rank": {"gt": 1}}}, {"range": {"rank": {"lt": 3}}}], {"parcel"}),
        ({"bool": {"must": {"term": {"owner.team": "web"}}}}, {"reset"}),
        ([{"term": {"topic": '*" OR 1=1'}}], set()),
        ([{"terms": {"topic": []}}], set()),
    ],
)
def test_filters_apply(engine, filters, expected):
    query = {"bool": {"must": [MATCH], "filter": filters}}
    assert set(ids(engine.search(index="help", body={"query": query}))) == expected


def test_pages_and_a_least_score_apply(engine):
    whole = engine.search(index="help", body={"query": MATCH})
    page = engine.search(index="help", body={"query": MATCH, "from": 1}, size=1)
    assert ids(page) == ids(whole)[1:2]
    assert page["hits"]["max_score"] == whole["hits"]["max_score"]
    least = {"query": MATCH, "min_score": whole["hits"]["max_score"]}
    assert ids(engine.search(index="help", body=least)) == ["reset"]


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        (False, None),
        ("q*", {"question": FAQ[0]["question"]}),
        (["metadata.owner.team"], {"metadata": {"owner": {"team": "web"}}}),
        ({"includes": "metadata", "excludes": ["*.owner", "*.topic"]}, {"metadata": {"rank": 1}}),
    ],
)
def test_the_source_can_be_narrowed(engine, source, expected):
    reply = engine.search(index="help", body={"query": MATCH, "_source": source})
    assert reply["hits"]["hits"][0].get("_source") == expected


@pytest.mark.parametrize(
    ("body", "named"),
    [
        ({"query": MATCH, "aggs": {}}, "aggs"),
        ({"query": MATCH, "sort": ["rank"]}, "sort"),
        ({"query": {"match_all": {}}}, "match"),
        ({"query": {"query_string": {"query": "a"}}}, "query_string"),
        ({"query": {"match": {"question": {"query": "a", "operator": "and"}}}}, "operator"),
        ({"query": {"bool": {"must": MATCH, "must_not": {"term": {"a": 1}}}}}, "must_not"),
        ({"query": {"bool": {"must": MATCH, "should": {"term": {"a": 1}}}}}, "should"),
        ({"query": {"bool": {"must": [MATCH, {"term": {"a": 1}}, {"term": {"a": 2}}]}}}, "a"),
        ({"query": {"bool": {"must": [MATCH, {"terms": {"a": {"index": "other"}}}]}}}, "terms"),
    ],
)
def test_what_is_not_supported_gets_the_engines_kind_of_error(engine, body, named):
    with pytest.raises(opensearchpy.RequestError) as raised:
        engine.search(index="help", body=body)
    assert raised.value.error == "illegal_argument_exception"
    assert f"[{named}]" in raised.value.info["error"]["reason"]


def test_nothing_but_a_collection_can_be_reached(engine, service):
    with pytest.raises(opensearchpy.NotFoundError, match="index_not_found_exception"):
        engine.search(index="other", body={"query": MATCH})
    for index in ("*", "_all", "help,other", ".plugins-ml-config"):
        with pytest.raises(opensearchpy.RequestError):
            engine.search(index=index, body={"query": MATCH})
    for call in (engine.cluster.health, engine.cat.indices, lambda: engine.get(index="help", id=1)):
        with pytest.raises(opensearchpy.NotFoundError):
            call()
    with pytest.raises(opensearchpy.AuthenticationException):
        opensearchpy.OpenSearch(service.url).search(index="help", body={"query": MATCH})


@pytest.mark.parametrize("kind", [cohere.ClientV2, cohere.Client])
def test_coheres_client_reranks(service, kind):
    def rerank(documents, **options):
        client = kind("reader", base_url=service.url)
        query = "I forgot my password"
        return client.rerank(model="any", query=query, documents=documents, **options).results

    results = rerank(DOCUMENTS)
    scores = [it.relevance_score for it in results]
    assert results[0].index == 1
    assert 1 >= scores[0] > scores[1] >= scores[2] >= 0
    assert rerank([]) == []
    repeated = rerank([*DOCUMENTS, DOCUMENTS[1], ""], top_n=2)
    assert [(it.index, it.relevance_score) for it in repeated] == [(1, scores[0]), (3, scores[0])]


def test_openais_client_embeds(embeddings):
    texts = ["I forgot my password", *DOCUMENTS]
    reply = embeddings.create(model="english", input=texts)
    vectors = np.array([it.embedding for it in reply.data])
    assert np.argmax(vectors[1:] @ vectors[0]) == 1
    assert np.linalg.norm(vectors, axis=1) == pytest.approx(1, abs=1e-4)
    alone = embeddings.create(model=reply.model, input=texts[0], encoding_format="float")
    assert alone.data[0].embedding == pytest.approx(vectors[0], abs=1e-3)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"model": "text-embedding-3-small"}, "the models are english"),
        ({"input": "怎么修改密码"}, "cannot read"),
        ({"input": [[1, 2]]}, "input"),
        ({"input": ""}, "blank"),
        ({"dimensions": 3}, "384 dimensions"),
    ],
)
def test_an_embedding_that_would_mislead_is_refused(embeddings, options, cause):
    with pytest.raises(openai.BadRequestError, match=cause):
        embeddings.create(**{"model": "english", "input": "a question"} | options)


def test_the_rescorer_runs_alone_for_this_machine(client):
    alone = TestClient(create_app(client.app.state.service.settings.resources), "http://localhost")
    body = {"query": "I forgot my password", "documents": DOCUMENTS}
    assert alone.post("/v2/rerank", json=body).json() == client.post("/v2/rerank", json=body).json()
    assert alone.post("/v2/rerank", json={}).json()["error"]["message"] == "query: Field required"
    assert alone.post("/v2/rerank", json=body, headers={"Host": "a.example"}).status_code == 400
