import json
import random
import zipfile
from dataclasses import replace

import pytest
from typer.testing import CliRunner

from askalike import Collection, ConflictError, FormatError, InputError, NotReadyError
from askalike.cli import app
from indexer.attaching.attachments import Attachment, write_attachment
from indexer.catalog import Catalog
from indexer.decisions import write_decision
from indexer.stores import open_store
from ingest_plugins.encoder import MULTILINGUAL
from ingest_plugins.tokens import Tokens
from mappings.decisions import DECISIONS, Ruling
from tests.askalike.processes import kill_at
from tests.askalike.samples import (
    Interrupting,
    StoppedError,
    assert_whole,
    entries,
    question,
    questions_of,
)


def _catalog(collection):
    store = open_store(collection.settings.connection, collection.name)
    return Catalog(collection.name, store, collection.settings.resources)


def _everything(collection):
    catalog = _catalog(collection)
    manifest = catalog.read().manifest
    return (
        list(catalog.store.scan_records()),
        {item.key: item.value for item in catalog.store.scan_items(DECISIONS)},
        {key: catalog.read_blob(key) for key in manifest.blobs},
        replace(manifest, active=replace(manifest.active, name="")),
    )


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    """Has every kind of original, and a model of its own."""
    folder = tmp_path_factory.mktemp("original")
    rows = [it | {"answer": f"Answer {it['id']}", "team": "帮助"} for it in entries(40)]
    (folder / "faq.jsonl").write_text("\n".join(map(json.dumps, rows)))
    faq = Collection(store=folder / "store")
    faq.set_synonyms([["voucher", "coupon"]])
    faq.index(folder / "faq.jsonl")
    faq.put({"id": "e1", "questions": ["Edited by hand?", "Or by a moderator?"]})
    faq.delete("e2")
    faq.feedback("locked out", "e0")
    store = _catalog(faq).store
    write_decision(store, Ruling("e3", "e4", same=False))
    write_attachment(store, Attachment("posts", "posts", None, ["title"], None, None, [], {}))
    faq.maintain()
    assert faq.status().models
    return faq


@pytest.fixture(scope="module")
def file(original, tmp_path_factory):
    path = tmp_path_factory.mktemp("backups") / "faq.zip"
    original.backup(path)
    return path


@pytest.fixture
def used(embedded):
    embedded.add([{"id": "mine", "question": "Is there parking?"}])
    return embedded


def _rewritten(file, target, member, change):
    with zipfile.ZipFile(file) as old, zipfile.ZipFile(target, "w") as new:
        for name in old.namelist():
            new.writestr(
                name, change(old.read(name)) if name.startswith(member) else old.read(name)
            )
    return target


def test_everything_goes_to_any_store_and_comes_back(original, file, faq, tmp_path):
    back = Collection(store=tmp_path / "back")
    contents = faq.restore(file)
    assert (contents.entries, contents.decisions) == (39, 4)
    assert _everything(faq) == _everything(original)
    assert_whole(faq)

    faq.backup(tmp_path / "again.zip")
    back.restore(tmp_path / "again.zip")
    assert _everything(back) == _everything(original)
    for query in ("locked out", "reset my coupon"):
        (hit,), (expected,) = (it.search(query, top=1).hits for it in (back, original))
        assert (hit.id, hit.score) == (expected.id, pytest.approx(expected.score, abs=0.01))


def test_a_collection_with_data_is_replaced_only_when_told(original, file, used):
    with pytest.raises(ConflictError, match="--overwrite"):
        used.restore(file)
    assert list(questions_of(used)) == ["mine"]
    running = Collection(settings=used.settings)
    running.search("parking")
    used.restore(file, overwrite=True)
    assert _everything(used) == _everything(original)
    assert "mine" not in [hit.id for hit in running.search("parking").hits]


def test_a_killed_restore_goes_on_and_keeps_later_writes(original, file, embedded, encoded, caplog):
    kill_at("Restoring", 15, embedded, "restore", arguments=[file])
    done = questions_of(embedded)
    assert 15 <= len(done) < 39
    with pytest.raises(ConflictError, match="partly restored"):
        embedded.backup(file)
    embedded.status()
    assert "has not finished" in caplog.text
    embedded.delete("e0")

    encoded.clear()
    embedded.restore(file)
    assert not set(encoded) & set(done.values())
    assert questions_of(embedded) | {"e0": question(0)} == questions_of(original)
    assert not embedded.get("e0")
    assert_whole(embedded)
    with pytest.raises(ConflictError, match="--overwrite"):
        embedded.restore(file)


def test_a_file_that_is_cut_or_changed_anywhere_is_refused_before_any_write(file, used, tmp_path):
    data, chance, damaged = file.read_bytes(), random.Random(0), tmp_path / "damaged.zip"
    with zipfile.ZipFile(file) as archive:
        places = [it.header_offset + 50 + len(it.filename) for it in archive.infolist()]
    cuts = [data[:end] for end in (0, len(data) - 1, *chance.sample(range(len(data)), 5))]
    flips = [data[:at] + bytes([data[at] ^ 0x55]) + data[at + 1 :] for at in places]
    for content in (*cuts, *flips, b"id,question\n"):
        damaged.write_bytes(content)
        with pytest.raises(InputError, match="damaged or not a backup"):
            used.restore(damaged, overwrite=True)
    assert list(questions_of(used)) == ["mine"]


@pytest.mark.parametrize(
    ("member", "change", "error"),
    [
        ("askalike-backup", lambda it: it.replace(b'"format":1', b'"format":2'), FormatError),
        ("manifest", lambda it: it.replace(b'"format":1', b'"format":2'), FormatError),
        ("manifest", lambda it: it.replace(b'_revision":"', b'_revision":"0'), NotReadyError),
        ("records", lambda it: it.partition(b"\n")[2], InputError),
        ("decisions", lambda it: it.replace(b"decision/synonyms", b"manifest"), InputError),
        ("blobs", lambda it: b"another", InputError),
    ],
    ids=["newer", "newer manifest", "encoder", "record lost", "no decision", "other model"],
)
def test_a_backup_that_cannot_be_used_changes_nothing(file, used, tmp_path, member, change, error):
    offline = Collection(settings=used.settings, offline=True)
    with pytest.raises(error):
        offline.restore(_rewritten(file, tmp_path / "other.zip", member, change), overwrite=True)
    assert list(questions_of(used)) == ["mine"]


def test_a_backup_outlives_its_encoder_and_its_plugins(original, file, tmp_path, monkeypatch):
    other = Collection("other", store=tmp_path)
    other.restore(file, encoder="multilingual")
    assert other.status().encoder == MULTILINGUAL.name
    monkeypatch.setattr(Tokens, "fingerprint", "upgraded")
    upgraded = Collection("upgraded", store=tmp_path)
    upgraded.restore(file)
    for restored in (other, upgraded):
        assert _everything(restored)[:2] == _everything(original)[:2]
        assert "e5" in [hit.id for hit in restored.search(question(5), top=10).hits]


def test_a_restored_collection_is_clustered_anew(file, embedded, tmp_path):
    embedded.restore(file)
    clusters = embedded.cluster(3)
    embedded.backup(tmp_path / "clustered.zip")
    embedded.restore(tmp_path / "clustered.zip", overwrite=True)
    embedded.add([{"question": question(0)}])
    assert sum(it.size for it in embedded.cluster(3)) == sum(it.size for it in clusters) + 1


def test_an_interrupted_backup_leaves_the_earlier_one(file, used, tmp_path):
    path = tmp_path / "backups" / "faq.zip"
    path.parent.mkdir()
    path.write_bytes(file.read_bytes())
    used.progress = Interrupting("Backing up", after=1)
    with pytest.raises(StoppedError):
        used.backup(path)
    assert [it.read_bytes() for it in path.parent.iterdir()] == [file.read_bytes()]
    assert used.backup(path).entries == 1


def test_a_backup_replaces_no_other_file(original, tmp_path):
    (tmp_path / "faq.csv").write_text("question\n")
    with pytest.raises(InputError, match="is not a backup"):
        original.backup(tmp_path / "faq.csv")
    with pytest.raises(InputError, match="No such file"):
        original.backup(tmp_path / "missing" / "faq.zip")
    assert (tmp_path / "faq.csv").read_text() == "question\n"


def test_the_commands_back_up_and_restore(used, tmp_path):
    def run(*arguments):
        command = [*arguments, str(tmp_path / "faq.zip"), "--store", used.settings.store]
        return CliRunner().invoke(app, command, catch_exceptions=False).stdout

    assert json.loads(run("backup", "--json"))["entries"] == 1
    assert "as 'copy'" in run("restore", "-c", "copy")
    assert questions_of(Collection("copy", settings=used.settings)) == questions_of(used)
