import json
import random
import tracemalloc

import pytest
import urllib3
from hypothesis import given, settings
from hypothesis import strategies as st
from typer.testing import CliRunner

from askalike import Collection, ConflictError, InputError, NotFoundError, StoreError
from askalike.cli import app
from indexer.attaching import scan, sync
from indexer.attaching.attachments import Attachment, query_of
from tests.askalike.processes import kill_at
from tests.askalike.samples import (
    Interrupting,
    assert_whole,
    nearest,
    question,
    questions_of,
)
from tests.servers.proxy import Proxy


class Forum:
    """An index of someone else's."""

    def __init__(self, url, name):
        self.url, self.name = url, name
        self.call("PUT", "", {"settings": {"number_of_shards": 2, "number_of_replicas": 0}})

    def call(self, method, path, body=None):
        reply = urllib3.request(method, f"{self.url}/{self.name}{path}", json=body, timeout=60)
        assert reply.status < 300, reply.data
        return reply.json()

    def write(self, documents):
        """By id; None deletes."""
        lines = []
        for id, source in documents.items():
            lines += (
                [{"delete": {"_id": id}}] if source is None else [{"index": {"_id": id}}, source]
            )
        reply = urllib3.request(
            "POST",
            f"{self.url}/{self.name}/_bulk?refresh=true",
            body="".join(json.dumps(line) + "\n" for line in lines),
            headers={"content-type": "application/x-ndjson"},
            timeout=60,
        )
        assert not reply.json()["errors"]
        return self

    def state(self):
        hits = self.call("GET", "/_search?size=100&version=true&sort=_doc")["hits"]["hits"]
        return self.call("GET", ""), {hit["_id"]: hit["_version"] for hit in hits}


def posts(count):
    return {f"p{n}": {"title": question(n), "status": "open"} for n in range(count)}


@pytest.fixture
def forum(opensearch_url, collection_name):
    return Forum(opensearch_url, f"posts-{collection_name}").write(posts(12))


@pytest.fixture
def attached(embedded, forum):
    embedded.attach(forum.name, field="title", url=forum.url)
    return embedded


@pytest.fixture
def proxy(forum, monkeypatch):
    monkeypatch.setattr(scan, "_PAGE", 5)
    monkeypatch.setenv("ASKALIKE_SOURCE_ENGINE_TIMEOUT", "30")
    with Proxy(forum.url) as proxy:
        yield proxy


def test_an_index_is_searchable_beside_itself_and_later_syncs_take_only_changes(
    engine_url, collection_name, monkeypatch, encoded
):
    monkeypatch.setattr(scan, "_PAGE", 5)
    forum = Forum(engine_url, f"posts-{collection_name}").write(posts(12))
    before = forum.state()
    with Collection(collection_name, store=engine_url) as faq:
        assert faq.attach(forum.name, field="title", query="status:open").added == 12
        assert nearest(faq, "resetting the calendar") == ["p3"]
        assert forum.state() == before

        edited, new = "Where is the nearest bakery?", "Can dogs travel by train?"
        forum.write(
            {
                "p1": {"title": edited, "status": "open"},
                "p2": None,
                "p3": {"title": question(3), "status": "hidden"},
                "new": {"title": new, "status": "open"},
            }
        )
        encoded.clear()
        report = faq.sync()
        assert (report.added, report.updated, report.pruned, report.unchanged) == (1, 1, 2, 9)
        assert sorted(encoded) == [new, edited]
        assert set(questions_of(faq)) == {"new", *posts(12)} - {"p2", "p3"}
        assert_whole(faq)
        assert list(faq.status().last_sync) == [forum.name]


def test_nested_fields_give_the_question_body_answer_and_metadata(embedded, forum):
    post = {
        "post": {"title": ["Printer is offline", "Printer not found"], "text": "Since Monday."},
        "replies": [{"text": "Restart it."}, {"text": "Check the cable."}],
        "author.team": "support",
        "tags": ["hardware"],
        "email": "not asked for",
    }
    forum.write({" odd/id 中 ": post})
    embedded.attach(
        forum.name,
        field="post.title",
        body="post.text",
        answer="replies.text",
        metadata=["author.team", "tags"],
        query={"exists": {"field": "post.title"}},
        url=forum.url,
    )
    (entry,) = embedded.entries()
    assert (entry.id, entry.questions) == (" odd/id 中 ", tuple(post["post"]["title"]))
    assert (entry.body, entry.answer) == ("Since Monday.", "Restart it.\n\nCheck the cable.")
    assert entry.metadata == {"author.team": "support", "tags": ["hardware"]}
    assert embedded.search("printer", filter={"author.team": "support"}).hits


@settings(derandomize=True, deadline=None, max_examples=50)
@given(st.lists(st.tuples(st.sampled_from("ab"), st.sampled_from(".{[")), max_size=4))
def test_a_field_is_found_however_its_levels_are_written(levels):
    document, name = {"z": "found", "zz": "other"}, "z"
    for key, form in levels:
        flat = {f"{key}.{inner}": value for inner, value in document.items()}
        document = {".": flat, "{": {key: document}, "[": {key: [{}, document]}}[form]
        name = f"{key}.{name}"
    attachment = Attachment("posts", "posts", None, [name], None, None, [], {})
    assert attachment.values_in(document) == {name: "found"}


def test_windows_pair_each_document_with_its_entry(embedded, forum, monkeypatch):
    monkeypatch.setattr(sync, "WINDOW", 3)
    chance, expected = random.Random(0), {id: it["title"] for id, it in posts(12).items()}
    ids = [*expected, "P", "p", "p1 ", "é", "中", "\uff21", "😀", "0", "10", "9"]
    for _ in range(4):
        changes = {
            id: chance.choice([None, question(chance.randrange(99))])
            for id in chance.sample(ids, 12)
        }
        forum.write({id: title and {"title": title} for id, title in changes.items()})
        expected = {id: title for id, title in (expected | changes).items() if title}
        embedded.attach(forum.name, field="title", url=forum.url, force=True)
        assert questions_of(embedded) == expected


def test_many_deletions_need_force_and_do_not_hold_up_additions(attached, forum):
    forum.write({"p0": None, "p1": None, "p2": None, "new": {"title": "Is there parking?"}})
    synced_at = attached.attachments()[0].synced_at
    with pytest.raises(InputError, match=r"3 of the 12 entries.*--force"):
        attached.sync()
    assert set(questions_of(attached)) == {"new", *posts(12)}
    assert attached.attachments()[0].synced_at == synced_at
    assert attached.sync(force=True).pruned == 3


def test_a_document_that_became_unusable_is_reported_and_keeps_its_entry(attached, forum):
    forum.write({"p0": {"title": " "}, "p1": None})
    report = attached.sync()
    assert [str(it) for it in report.skipped] == [
        f"{forum.name}, document 'p0': it has no question"
    ]
    assert set(questions_of(attached)) == set(posts(12)) - {"p1"}
    assert attached.sync(force=True).pruned == 1


def test_an_entry_edited_elsewhere_is_left_alone(attached, forum):
    attached.put({"id": "p0", "question": "Reworded by a moderator?"})
    forum.write({"p0": {"title": "Reworded by its author?"}})
    assert attached.sync().kept == ("p0",)
    assert attached.sync(overwrite=True).updated == 1


def test_an_id_of_another_source_is_refused(embedded, forum):
    embedded.add([{"id": "p0", "question": "Is this mine?"}])
    with pytest.raises(ConflictError, match="--overwrite"):
        embedded.attach(forum.name, field="title", url=forum.url)
    assert embedded.get("p0").question == "Is this mine?"


def test_of_two_indices_with_one_id_the_later_gives_the_entry(embedded, forum):
    Forum(forum.url, f"{forum.name}-2").write({"p0": {"title": "Is this newer?"}})
    report = embedded.attach(f"{forum.name}*", field="title", url=forum.url)
    assert embedded.get("p0").questions == ("Is this newer?",)
    assert [it.place for it in report.skipped] == [f"{forum.name}, document 'p0'"]


def test_a_closed_index_is_not_taken_for_an_empty_one(embedded, forum):
    other = Forum(forum.url, f"{forum.name}-2").write({"x": {"title": "Is this open?"}})
    embedded.attach(f"{forum.name}*", field="title", url=forum.url)
    other.call("POST", "/_close")
    with pytest.raises(StoreError, match="closed"):
        embedded.sync(force=True)
    assert embedded.get("x")


def _fail_a_shard(request, forward):
    status, reply = forward()
    failure = {"shard": 1, "reason": {"type": "i_o_exception", "reason": "bad disk"}}
    reply["hits"]["hits"].pop()
    return status, reply | {"_shards": {"total": 2, "successful": 1, "failures": [failure]}}


def _time_out(request, forward):
    status, reply = forward()
    return status, reply | {"timed_out": bool(reply.get("hits", {}).get("hits"))}


def _lose_the_reply(request, forward):
    forward()


@pytest.mark.parametrize("fault", [_fail_a_shard, _time_out])
def test_an_incomplete_scan_deletes_nothing_even_by_force(embedded, forum, proxy, fault):
    embedded.attach(forum.name, field="title", url=proxy.url)
    forum.write({"p0": None})
    proxy.rule = lambda request, forward: (
        fault(request, forward)
        if (request.method, request.path) == ("POST", "/_search/scroll")
        else forward()
    )
    with pytest.raises(StoreError, match=r"bad disk|5 of 11 documents"):
        embedded.sync(force=True)
    assert set(questions_of(embedded)) == set(posts(12))


def test_a_scan_that_loses_a_page_starts_again_and_only_reads(embedded, forum, proxy):
    proxy.fail(_lose_the_reply, on="/_search/scroll")
    assert embedded.attach(forum.name, field="title", url=proxy.url).added == 12
    assert {(it.method, it.path.partition("?")[0]) for it in proxy.requests} == {
        ("POST", f"/{forum.name}/_search"),
        ("POST", "/_search/scroll"),
        ("DELETE", "/_search/scroll"),
    }


def test_credentials_are_not_kept_and_the_stores_are_not_sent_elsewhere(
    tmp_path, forum, proxy, monkeypatch
):
    faq = Collection(store=tmp_path, engine_api_key="for-the-store")
    faq.attach(forum.name, field="title", url=proxy.url.replace("//", "//ann:hunter2@"))
    assert proxy.requests[-1].headers["authorization"].startswith("Basic")
    assert not any(b"hunter2" in it.read_bytes() for it in tmp_path.rglob("*") if it.is_file())
    faq.sync()
    assert "authorization" not in proxy.requests[-1].headers
    monkeypatch.setenv("ASKALIKE_SOURCE_ENGINE_API_KEY", "for-the-source")
    proxy.rule = lambda request, forward: (401, {})
    with pytest.raises(StoreError, match="ASKALIKE_SOURCE_ENGINE_USERNAME"):
        faq.sync()
    assert proxy.requests[-1].headers["authorization"] == "ApiKey for-the-source"


def test_a_killed_attach_goes_on_without_encoding_again(embedded, forum, encoded):
    kill_at("Indexing", 1, embedded, "attach", index=forum.name, field="title", url=forum.url)
    done = set(questions_of(embedded).values())
    assert len(done) == 10
    assert embedded.status().last_sync == {forum.name: None}

    encoded.clear()
    assert embedded.sync().added == 2
    assert sorted(encoded) == sorted({question(n) for n in range(12)} - done)


def test_memory_does_not_grow_with_the_index(embedded, forum, monkeypatch):
    monkeypatch.setattr(scan, "_PAGE", 50)
    monkeypatch.setattr(sync, "WINDOW", 50)
    monkeypatch.setattr("indexer.stores.embedded.store._PAGE", 50)
    monkeypatch.setattr(Collection, "maintain", lambda _: None)  # Its samples have their own bound.

    def peak(count):
        forum.write({f"p{n}": {"title": "Is it the same?"} for n in range(count)})
        embedded.attach(forum.name, field="title", url=forum.url)
        tracemalloc.start()
        assert embedded.sync().unchanged == count
        _, size = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        return size

    assert 1.5 * peak(200) > peak(1_600)


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        ({"field": "titel"}, "has 'titel' in its _source"),
        ({"answer": "reply"}, "has 'reply' in its _source"),
        ({"index": "no-such-index"}, "no such index"),
        ({"index": "no-such-*"}, "no such index"),
        ({"index": "_template"}, "cannot name an index"),
        ({"query": '{"term": '}, "not JSON"),
        ({"query": {"trem": {"status": "open"}}}, "unknown query"),
        ({"url": None}, "--from URL"),
    ],
)
def test_a_mistake_is_named_and_makes_no_collection(embedded, forum, mistake, message):
    with pytest.raises((InputError, StoreError), match=message):
        embedded.attach(**{"index": forum.name, "field": "title", "url": forum.url} | mistake)
    assert embedded.collections() == []


def test_an_index_of_mostly_other_documents_needs_a_query_or_force(embedded, forum):
    forum.write({f"reply{n}": {"text": "Me too."} for n in range(3)})
    with pytest.raises(InputError, match=r"3 of 15 documents.*--query"):
        embedded.attach(forum.name, field="title", url=forum.url)
    assert embedded.attach(forum.name, field="title", url=forum.url, force=True).added == 12
    assert len(embedded.sync().skipped) == 3


def test_a_query_may_come_with_its_wrapper():
    assert query_of('{"query": {"term": {"a": 1}}}') == query_of({"term": {"a": 1}})


def test_one_failing_index_does_not_hold_up_the_others(attached, forum):
    first = Forum(forum.url, f"a-{forum.name}").write({"x": {"title": "Is this first?"}})
    attached.attach(first.name, field="title", url=forum.url)
    first.call("DELETE", "")
    forum.write({"new": {"title": "Is there parking?"}})
    with pytest.raises(StoreError, match="no such index"):
        attached.sync()
    assert attached.get("new")
    assert attached.get("x")


def test_a_second_sync_at_once_does_nothing(attached, forum):
    forum.write({"new": {"title": "Is there parking?"}})
    other, reports = Collection(settings=attached.settings), []
    attached.progress = Interrupting("Indexing", then=lambda: reports.append(other.sync()))
    assert attached.sync().added == 1
    assert [(it.added, it.unchanged) for it in reports] == [(0, 0)]


def test_sync_without_an_attachment_does_nothing(embedded):
    assert embedded.sync().added == 0
    assert embedded.collections() == []
    with pytest.raises(NotFoundError, match="not attached"):
        embedded.sync("posts")


def test_the_commands_attach_sync_and_detach(tmp_path, forum):
    def run(*arguments):
        command = [*arguments, "--store", str(tmp_path)]
        return CliRunner().invoke(app, command, catch_exceptions=False).stdout

    first = run("attach", forum.name, "--field", "title", "--from", forum.url, "--json")
    assert json.loads(first)["added"] == 12
    forum.write({"p0": None})
    assert json.loads(run("attach", "--json"))["pruned"] == 1
    assert f"{forum.name} (" in run("status")
    run("detach", forum.name)
    status = json.loads(run("status", "--json"))
    assert (status["last_sync"], status["entries"]) == ({}, 11)
