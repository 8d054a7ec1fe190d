"""What holds of stored data on every store. Ids and sources are in `test_importing`."""

import pickle
from dataclasses import replace

import orjson
import pytest
from safetensors.numpy import load

from askalike import Collection, ConflictError, FormatError, NotFoundError, NotReadyError
from indexer.catalog import Catalog
from ingest_plugins.encoder import ENGLISH, MULTILINGUAL
from mappings.fields import unit
from mappings.manifest import FORMAT
from mappings.store import MANIFEST_KEY, Match
from tests.askalike.help_centre import BANK, CHINESE_BANK, found, records_of, rows, saved
from tests.askalike.samples import Interrupting, StoppedError, assert_whole, entries


def elsewhere(collection, **settings):
    """The same collection, as another process would open it."""
    return Collection(settings=collection.settings, **settings)


def manifest_of(collection, store):
    return Catalog(collection.name, store, collection.settings.resources).read().manifest


def test_a_write_is_found_by_the_next_search_from_the_first_entry_on(faq):
    with elsewhere(faq) as reader:
        faq.add(rows()[:1])
        assert found(reader, "forgot my password") == ["password"]
        faq.add(rows()[1:3])
        assert found(reader, "my card is missing")[0] == "lost"
        faq.put({"id": "lost", "question": BANK["lost"][0], "answer": "Call us."})
        assert reader.search("my card is missing").hits[0].answer == "Call us."
        faq.delete("lost")
        assert sorted(found(reader, "my card is missing")) == ["hours", "password"]


def test_search_drops_the_documents_of_old_revisions_and_tombstones(faq, faq_store):
    faq.add(rows()[:3])
    generation = faq.status().generation
    old = faq_store.resolve(generation, [Match.of(it) for it in records_of(faq)]).values()
    before = faq_store.read_records(["password", "lost"])

    faq.put({"id": "password", "question": "Do you insure pets?"})
    assert faq.delete(["lost", "never there"]) == 1
    # As if the writer had died before it could remove them.
    faq_store.write_documents(generation, [it for each in old for it in each.documents])
    faq_store.refresh()

    after = faq_store.read_records(before)
    assert all(after[id].revision > before[id].revision for id in before)
    assert after["lost"].entry is None
    hits = faq.search("reset my password, I lost my card").hits
    assert sorted(it.phrasing for it in hits) == ["Do you insure pets?", BANK["hours"][0]]


def test_a_late_or_outdated_write_never_replaces_a_newer_one(faq):
    first = faq.put(rows()[0], if_revision=0)
    second = faq.put(rows()[0] | {"answer": "Second."}, if_revision=first.revision)
    with pytest.raises(ConflictError, match="changed since that revision"):
        faq.put(rows()[0], if_revision=first.revision)
    with pytest.raises(ConflictError, match="changed since that revision"):
        faq.delete("password", if_revision=first.revision)
    assert faq.record("password") == second

    faq.delete("password")
    faq.add(rows()[:1], as_of=second.revision)
    assert faq.get("password") is None


def test_a_new_host_needs_only_the_address_and_the_encoder(faq, faq_store, tmp_path):
    faq.index(saved(tmp_path / "faq.csv", rows() + entries(30)))
    cache = tmp_path / "cache"
    cache.mkdir()
    for folder in faq.settings.resources.cache.glob("encoder-*"):
        (cache / folder.name).symlink_to(folder)

    with elsewhere(faq, cache=cache, offline=True) as host:
        assert host.search("cancel a ticket", explain=True) == faq.search(
            "cancel a ticket", explain=True
        )
    assert not list(cache.glob("wordnet-*"))  # It came from the store, not from NLTK.

    manifest = manifest_of(faq, faq_store)
    assert manifest.format == FORMAT
    assert all(plugin.fingerprint for plugin in manifest.active.plugins.values())
    assert load(faq_store.read_item(f"blob/{manifest.active.plugins['topics'].fitted}").value)
    assert not any(is_pickle(item.value) for item in faq_store.scan_items(""))


def is_pickle(data):
    return data.startswith(pickle.PROTO) and data.endswith(pickle.STOP)


def test_a_host_without_the_encoder_is_not_ready_and_writes_nothing(
    faq, faq_store, tmp_path, monkeypatch
):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path / "hub"))
    with elsewhere(faq, cache=tmp_path / "cache", offline=True) as host:
        with pytest.raises(NotReadyError, match=f"{ENGLISH.name} is not on this host"):
            host.add(rows())
        assert faq.name not in faq.collections()

        faq.add(rows()[:2])
        before = records_of(faq), list(faq_store.scan_items(""))
        for attempt in (
            lambda: host.add(rows()),
            lambda: host.index(saved(tmp_path / "faq.csv", rows())),
            lambda: host.delete("lost"),
            lambda: host.search("lost card"),
            lambda: host.set_synonyms([["card", "plastic"]]),
        ):
            with pytest.raises(NotReadyError):
                attempt()
        assert (records_of(faq), list(faq_store.scan_items(""))) == before


def test_a_collection_of_a_newer_format_is_refused_and_left_alone(faq, faq_store, tmp_path):
    faq.add(rows()[:1])
    faq.search("password")
    item = faq_store.read_item(MANIFEST_KEY)
    newer = orjson.dumps({"format": FORMAT + 1, "unheard of": True})
    faq_store.write_item(MANIFEST_KEY, newer, replaces=item.version)
    before = list(faq_store.scan_records()), list(faq_store.scan_items(""))

    for attempt in (
        lambda: faq.search("password"),
        lambda: faq.add(rows()),
        lambda: faq.index(saved(tmp_path / "faq.csv", rows())),
        lambda: faq.delete("password"),
        lambda: faq.set_synonyms([["card", "plastic"]]),
        lambda: faq.feedback("locked out", "password"),
        faq.entries,
        faq.rebuild,
        faq.status,
    ):
        with pytest.raises(FormatError, match=f"format {FORMAT + 1}.*upgrade askalike"):
            attempt()
    assert (list(faq_store.scan_records()), list(faq_store.scan_items(""))) == before


def test_fits_wait_for_substantial_change_and_copy_the_fields_that_stand(faq, faq_store, encoded):
    faq.add(entries(30))
    unfitted = faq.status()
    assert "topics" not in unfitted.fields
    encoded.clear()

    faq.maintain()
    fitted = manifest_of(faq, faq_store)
    assert "topics" in faq.status().fields
    assert faq_store.generations() == [fitted.active.name] != [unfitted.generation]
    assert [text for text in encoded if " " in text] == []  # Topics encode single words.

    faq.add(rows()[:1])
    faq.maintain()
    assert manifest_of(faq, faq_store) == replace(fitted, has_answers=True)


def test_another_encoder_of_the_same_dimension_gets_a_generation_of_its_own(
    faq, faq_store, tmp_path, english_encoder, multilingual_encoder
):
    def assert_served_by(encoder):
        assert faq.status().encoder == encoder.pin.name
        for it in faq_store.scan_documents(faq.status().generation, ["embedding"]):
            assert encoder.encode([it.text])[0] @ unit(it.values["embedding"]) > 0.99
            assert found(faq, it.text, sources=["embedding"], top=1) == [it.entry_id]

    file = saved(tmp_path / "faq.csv", rows()[1:])
    faq.index(file)
    with elsewhere(faq, encoder="multilingual", progress=Interrupting("Switching")) as mover:
        assert mover.search("borrow money") == faq.search("borrow money")
        with pytest.raises(StoppedError):
            mover.index(file)
        faq.add(rows()[:1])
        assert_served_by(english_encoder)
        building = faq.status().building
        mover.maintain()

    assert faq.status().generation == building
    assert_served_by(multilingual_encoder)
    assert found(faq, "忘记密码了")[0] == "password"
    assert_whole(faq)


def test_entries_and_decisions_outlive_everything_derived(faq, faq_store):
    faq.add(rows())
    faq.set_synonyms([["zorblax", "interest rate"]])
    faq.feedback("the plastic went walkabout", "lost")
    faq.maintain()
    before = records_of(faq)

    faq_store.drop_generation(faq.status().generation)
    faq.rebuild()

    assert records_of(faq) == before
    assert found(faq, "what is the zorblax?")[0] == "interest"
    assert faq.search("the plastic went walkabout").verdict == "answer"


def test_unreadable_text_is_found_lexically_until_the_collection_moves(faq):
    faq.add(rows())
    faq.add(rows(CHINESE_BANK))
    assert faq.status().encoder == ENGLISH.name

    result = faq.search("发票在哪里开", explain=True)
    assert result.hits[0].id == "发票"
    assert "embedding" not in result.hits[0].explanation.sources
    for query in ("怎么修改支付密码？", "怎么做红烧肉？"):
        assert faq.search(query).verdict != "answer"

    faq.maintain()
    assert faq.status().encoder == MULTILINGUAL.name
    assert "embedding" in faq.search("发票在哪里开", explain=True).hits[0].explanation.sources


@pytest.mark.parametrize(
    ("first", "then", "setting", "encoder"),
    [
        ([], [], None, MULTILINGUAL),
        (rows(CHINESE_BANK), [], None, MULTILINGUAL),
        (entries(19), rows(CHINESE_BANK)[:1], None, ENGLISH),
        (entries(18), rows(CHINESE_BANK)[:1], None, MULTILINGUAL),
        (rows(CHINESE_BANK), [], "english", ENGLISH),
    ],
    ids=["no data", "chinese", "5% unreadable", "over 5%", "set explicitly"],
)
def test_the_encoder_follows_the_data_unless_it_was_set(embedded, first, then, setting, encoder):
    with elsewhere(embedded, encoder=setting) as maker:
        maker.add(first)
    embedded.add(then)
    embedded.maintain()
    assert embedded.status().encoder == encoder.name


def test_long_texts_that_differ_only_past_the_window_are_not_duplicates(embedded):
    opening = " ".join(f"{question} {answer}" for question, answer in BANK.values()) * 3
    endings = "Why was my mortgage application rejected?", "Does the travel insurance cover skiing?"
    assert not embedded.compare(*(f"{opening} {ending}" for ending in endings)).duplicate


def test_one_collection_changes_nothing_in_another(faq):
    faq.add(rows()[:4])
    before = faq.search("How can I change my password?", explain=True)
    with Collection(f"{faq.name}-other", store=faq.settings.store) as other:
        other.add([{"id": id, "question": f"password for {id}"} for id in BANK])
        other.set_synonyms([["password", "secret handshake"]])
        with elsewhere(faq) as reader:
            assert reader.search("How can I change my password?", explain=True) == before

        other.destroy()
        with pytest.raises(NotFoundError, match=f"there is no collection '{other.name}'"):
            other.search("password")
    assert faq.search("How can I change my password?", explain=True) == before
