"""The embedded store under kills, a full disk and many processes.

`TEST_KILLS=1000` kills at every step of the work, where the default picks a few.
"""

import json
import os
import random
import resource
import shutil
import sqlite3
from contextlib import ExitStack, closing
from pathlib import Path

import pytest

from askalike import AskalikeError, Collection, ConflictError, StoreError
from tests.askalike.processes import KILLED, call_and_die, finished, received, started
from tests.askalike.samples import assert_whole, entries, question, questions_of

_KILLS = int(os.environ.get("TEST_KILLS", "4"))
_OLD = entries(30)
_NEW = [
    *({**it, "question": question(200 + n)} for n, it in enumerate(_OLD[:12])),
    *entries(65)[15:],
]


def _write(path, rows):
    path.parent.mkdir(exist_ok=True)
    path.write_text("\n".join(map(json.dumps, rows)))
    return path


def _by_id(rows):
    return {row["id"]: row["question"] for row in rows}


@pytest.fixture(scope="module")
def base(tmp_path_factory):
    """A store with acknowledged writes of every kind."""
    folder = tmp_path_factory.mktemp("base")
    with Collection(store=folder / "store") as faq:
        faq.index(_write(folder / "faq.jsonl", _OLD))
        faq.add([{"id": it, "question": f"Is {it} still here?"} for it in ("kept", "deleted")])
        faq.delete("deleted")
        faq.set_synonyms([["voucher", "coupon"]])
    return faq


def _copy(base, folder):
    return Collection(store=shutil.copytree(base.settings.store, folder) if base else folder)


def _assert_opens_whole(collection):
    for file in Path(collection.settings.store).glob("*/*.sqlite3"):
        with closing(sqlite3.connect(file)) as connection:
            assert connection.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
    if not collection.exists():
        return {}
    assert_whole(collection)
    found = questions_of(collection)
    for entry_id, text in list(found.items())[::9]:
        assert entry_id in [hit.id for hit in collection.search(text, top=10).hits]
    return found


def _killed_copies(base, folder, method, **options):
    """Copies of the store, in each of which the work was killed at another point."""
    code, (steps,) = finished(call_and_die, _copy(base, folder / "0"), 0, 0, method, options)
    assert code == 0
    chance = random.Random(method)
    for step in chance.sample(range(1, steps + 1), min(_KILLS, steps)):
        with _copy(base, folder / str(step)) as collection:
            delay = chance.choice([0, chance.uniform(0, 0.003)])
            assert finished(call_and_die, collection, step, delay, method, options)[0] == KILLED
            yield collection
        shutil.rmtree(collection.settings.store)


def test_a_killed_first_index_can_be_run_again(tmp_path):
    file = _write(tmp_path / "faq.jsonl", [{"question": it["question"]} for it in _OLD])
    for collection in _killed_copies(None, tmp_path, "index", arguments=[file]):
        written = _assert_opens_whole(collection)
        assert collection.index(file).added == len(_OLD) - len(written)
        assert sorted(_assert_opens_whole(collection).values()) == sorted(_by_id(_OLD).values())


def test_a_killed_index_leaves_each_entry_old_or_new(base, tmp_path):
    file = _write(tmp_path / "faq.jsonl", _NEW)
    old, new = questions_of(base), _by_id(_NEW) | {"kept": base.get("kept").question}
    for collection in _killed_copies(base, tmp_path, "index", arguments=[file], prune=True):
        found = _assert_opens_whole(collection)
        assert all(found.get(it) in (old.get(it), new.get(it)) for it in {*found, *old, *new})
        collection.index(file, prune=True)
        assert _assert_opens_whole(collection) == new
        assert collection.status().building is None


def test_a_killed_rebuild_loses_nothing_and_can_be_run_again(base, tmp_path):
    for collection in _killed_copies(base, tmp_path, "rebuild"):
        assert _assert_opens_whole(collection) == questions_of(base)
        collection.rebuild()
        assert _assert_opens_whole(collection) == questions_of(base)
        assert collection.synonyms() == base.synonyms()


def _published_clusters(collection):
    """By id, the entries of each; which a filter on that id must find too."""
    members = {}
    for cluster in collection.stored_clusters().items:
        listed = {it.id for it in collection.cluster_members(cluster.cluster).items}
        found = collection.search(question(0), top=50, filter={"_cluster": cluster.cluster}).hits
        assert {hit.id for hit in found} == listed
        members[cluster.cluster] = listed
    return members


def test_a_killed_clustering_shows_the_old_clusters_or_the_new(base, tmp_path):
    with _copy(base, tmp_path / "clustered") as clustered:
        clustered.cluster(2)
        old = _published_clusters(clustered)
    with _copy(clustered, tmp_path / "undisturbed") as undisturbed:
        undisturbed.cluster(4)
        new = _published_clusters(undisturbed)
    assert old != new
    for collection in _killed_copies(clustered, tmp_path, "cluster", k=4):
        assert _assert_opens_whole(collection) == questions_of(base)
        assert _published_clusters(collection) in (old, new)
        collection.cluster(4)
        assert _published_clusters(collection) == new


def _fill_the_disk(collection, pipe, room, method, options):
    """No file may grow past `room`. Then there is room again, for the same process."""
    collection.search(question(0))
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (room, limits[1]))
    acknowledged, errors = {}, []
    try:
        getattr(collection, method)(*options)
    except AskalikeError as error:
        errors.append(error)
    try:
        for row in entries(1_000)[300:]:
            collection.put(row)
            acknowledged |= _by_id([row])
    except AskalikeError as error:
        errors.append(error)
    assert collection.search(question(20)).hits
    resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    collection.put({"id": "after", "question": "Is there room again?"})
    pipe.send((acknowledged | {"after": "Is there room again?"}, errors))


@pytest.mark.parametrize(
    ("method", "room"), [("index", 0), ("index", 400_000), ("rebuild", 200_000)]
)
def test_a_full_disk_is_an_error_that_loses_nothing(base, tmp_path, method, room):
    collection = _copy(base, tmp_path / "store")
    arguments = [_write(tmp_path / "faq.jsonl", _NEW)] if method == "index" else []
    code, [(acknowledged, errors)] = finished(_fill_the_disk, collection, room, method, arguments)
    assert (code, [type(it) for it in errors]) == (0, [StoreError, StoreError])
    found = _assert_opens_whole(collection)
    assert found.items() >= acknowledged.items()
    assert found.keys() >= questions_of(base).keys()
    getattr(collection, method)(*arguments)
    assert _assert_opens_whole(collection).keys() >= found.keys()


def _fail_without_room(collection, pipe, method, path):
    resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))
    with pytest.raises(AskalikeError) as raised:
        getattr(collection, method)(path)
    pipe.send(str(raised.value))


def test_a_full_disk_spares_the_earlier_backup(base, tmp_path):
    base.backup(path := tmp_path / "faq.zip")
    earlier = path.read_bytes()
    assert finished(_fail_without_room, base, "backup", path)[1] == [
        f"cannot write {path}: File too large"
    ]
    assert [it.read_bytes() for it in tmp_path.iterdir()] == [earlier]


def test_a_full_temporary_folder_is_named(base, tmp_path):
    file = _write(
        tmp_path / "long.jsonl", [it | {"answer": "Yes. " * 20_000} for it in entries(40)]
    )
    _, (message,) = finished(_fail_without_room, base, "index", file)
    assert "TMPDIR" in message


def _write_and_count(collection, pipe, name, count):
    """Entries of its own, and a count that it shares with the other writer."""
    pipe.send("ready")
    pipe.recv()
    for number in range(count):
        collection.add([{"id": f"{name}{number}", "question": question(100 + number)}])
        while True:
            record = collection.record("kept")
            tally = record.entry.metadata.get("tally", 0) + 1
            try:
                row = {"id": "kept", "question": record.entry.question, "tally": tally}
                collection.put(row, if_revision=record.revision)
                break
            except ConflictError:
                continue
        if number % 2:
            collection.delete(f"{name}{number - 1}")
            collection.maintain()


def _read(collection, pipe):
    pipe.send("ready")
    pipe.recv()
    tally = 0
    while True:
        assert "e7" in [hit.id for hit in collection.search(question(7), top=10).hits]
        before, tally = tally, collection.get("kept").metadata.get("tally", 0)
        assert tally >= before
        if pipe.poll(0.05) and pipe.recv() == "stop":
            return


def test_two_writers_and_two_readers_at_once(base, tmp_path):
    collection, count = _copy(base, tmp_path / "store"), 32  # Enough to bring on a refit.
    with ExitStack() as stack:
        writers = [
            stack.enter_context(started(_write_and_count, collection, it, count)) for it in "ab"
        ]
        readers = [stack.enter_context(started(_read, collection)) for _ in range(2)]
        assert [pipe.recv() for _, pipe in writers + readers] == ["ready"] * 4
        for _, pipe in writers + readers:
            pipe.send("go")
        for process, pipe in writers + readers:
            if (process, pipe) in readers:
                pipe.send("stop")
            received(pipe)
            process.join()
            assert process.exitcode == 0
    added = {f"{name}{number}" for name in "ab" for number in range(1, count, 2)}
    assert _assert_opens_whole(collection).keys() == questions_of(base).keys() | added
    assert collection.get("kept").metadata == {"tally": 2 * count}
    assert collection.status().generation != base.status().generation
