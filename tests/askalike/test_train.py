import json
import random
import sys

import pytest
from typer.testing import CliRunner

from askalike import BusyError, Collection, InputError, NotReadyError, Progress
from askalike.cli import app
from askalike.evaluation.measures import Outcome
from askalike.training import judgement
from askalike.training.pairs import Division
from askalike.training.phrasings import relevance_examples
from indexer.decisions import write_decision
from indexer.lease import leased
from indexer.readers import Pair
from ingest_plugins.encoder import ENGLISH
from mappings.decisions import Ruling
from rescorer import tuning
from rescorer.examples import is_held_out
from tests.askalike.samples import Interrupting, StoppedError, entries, question

PROBE = "How do I reset my invoice?", "How do I hide my invoice?"
QUERY = "the invoice needs doing"


def house_rule(count):
    """Pairs of entry numbers. In this house, questions about one thing are the same question."""
    chance = random.Random(0)
    for turn in range(count):
        first, is_same = chance.randrange(100), turn % 2 == 0
        step = chance.randrange(1, 10)
        second = (first + 10 * step) % 100 if is_same else first // 10 * 10 + (first + step) % 10
        yield first, second, is_same


PAIRS = [{"a": question(a), "b": question(b), "label": same} for a, b, same in house_rule(300)]
# One entry for each thing, with thirteen questions as phrasings.
FAQ = [
    {"id": f"thing{thing}", "questions": [question(it) for it in range(thing, 130, 10)]}
    for thing in range(10)
]


@pytest.fixture
def faq(tmp_path, monkeypatch):
    monkeypatch.setattr(tuning, "_EPOCHS", 1)
    with Collection(store=tmp_path / "store") as collection:
        collection.add(FAQ)
        collection.maintain()
        yield collection


def run(store, *arguments):
    command = ["train", *map(str, arguments), "--store", str(store)]
    return CliRunner().invoke(app, command, catch_exceptions=False).stdout


def test_pairs_teach_compare_a_house_rule_where_there_is_no_collection_yet(tmp_path):
    file, store = tmp_path / "pairs.jsonl", tmp_path / "store"
    file.write_text("\n".join(map(json.dumps, PAIRS)))
    with Collection(store=store) as collection:
        shipped = collection.compare(*PROBE)
        report = json.loads(run(store, "--pairs", file, "--json"))
        assert report["kept"]
        assert report["after"]["accuracy"] > max(report["before"]["accuracy"], 0.8)
        assert (shipped.duplicate, collection.compare(*PROBE).duplicate) == (False, True)
        assert (collection.status().entries, collection.status().encoder) == (0, ENGLISH.name)

        collection.add(entries(25))
        collection.rebuild()
        assert collection.compare(*PROBE).duplicate
        run(store, "--reset")
        assert collection.compare(*PROBE) == shipped


def test_training_compare_leaves_search_alone_and_a_repeat_is_not_kept(faq):
    found = faq.search(QUERY)
    (first,) = faq.train(PAIRS)
    trained = faq.compare(*PROBE)
    (second,) = faq.train(PAIRS)
    assert (first.kept, second.kept) == (True, False)
    assert faq.compare(*PROBE) == trained
    assert faq.search(QUERY) == found


def test_a_better_search_model_comes_into_use_and_leaves_compare_alone(faq, monkeypatch):
    monkeypatch.setattr(judgement, "is_better", lambda *_: True)
    found, compared = faq.search(QUERY, explain=True), faq.compare(*PROBE)
    printed = run(faq.settings.store)
    assert all(word in printed for word in ("before", "after", "search now uses it"))

    trained = faq.search(QUERY, explain=True)
    assert trained.hits[0].id == found.hits[0].id == "thing1"
    assert trained.hits[0].explanation.mimm != found.hits[0].explanation.mimm
    assert faq.compare(*PROBE) == compared
    manifest = faq._catalog.read().manifest
    faq.maintain()  # The ranker was fitted with the switch, so no refit is due.
    assert faq._catalog.read().manifest == manifest
    spare = [text for entry in FAQ for text in entry["questions"][1:]]
    assert faq.evaluate().queries == sum(map(is_held_out, spare))

    faq.reset_training()
    assert faq.search(QUERY, explain=True) == found


def test_a_model_that_is_no_better_leaves_the_store_as_it_was(faq, monkeypatch):
    monkeypatch.setattr(judgement, "is_better", lambda *_: False)
    items = [(it.key, it.version) for it in faq._store.scan_items("")]
    assert "nothing has changed" in run(faq.settings.store)
    assert [(it.key, it.version) for it in faq._store.scan_items("")] == items


def test_an_interrupted_run_leaves_the_store_as_it_was(faq):
    keys, faq.progress = faq._store.item_keys(""), Interrupting("Training MIMM", after=2)
    with pytest.raises(StoppedError):
        faq.train()
    assert faq._store.item_keys("") == keys


def test_moderators_rulings_train_compare(tmp_path):
    with Collection(store=tmp_path) as forum:
        forum.add(entries(100))
        for a, b, same in house_rule(200):
            write_decision(forum._store, Ruling(f"e{a}", f"e{b}", same))
        forum.delete("e0")
        (report,) = forum.train()
    assert (report.use, report.kept) == ("compare", True)


def test_examples_follow_peoples_decisions_and_hold_no_held_out_text(faq):
    faq.add([entry | {"answer": "Ask us."} for entry in FAQ[2:4]])
    write_decision(faq._store, Ruling("thing0", "thing1", same=True))
    queries = [f"trouble with a voucher, case {number}" for number in range(20)]
    for number, query in enumerate(queries):
        faq.feedback(query, "thing8" if number % 2 else "thing9", right=bool(number % 2))
    faq.maintain()
    owners = {text: entry["id"][-1] for entry in FAQ for text in entry["questions"]}
    owners |= {query: "+" if number % 2 else "-" for number, query in enumerate(queries)}

    examples = relevance_examples(faq._store, faq._stages())
    kinds = {
        ("".join(sorted(owners[text.text] for text in it.pair)), it.relevant) for it in examples
    }
    assert kinds >= {("55", True), ("01", True), ("+8", True), ("-9", False)}
    assert kinds.isdisjoint({("55", False), ("01", False), ("23", False), ("+8", False)})
    assert any(is_held_out(query) for query in queries)
    assert not any(is_held_out(text.text) for it in examples for text in it.pair)


def test_each_held_out_pair_has_an_unseen_text_and_contradictions_are_dropped():
    pairs = [Pair(*row.values()) for row in PAIRS]
    shouted = [Pair(it.b.upper(), it.a.upper(), it.label) for it in pairs]
    division = Division.of(
        [*pairs, *shouted, Pair("x", "y", True), Pair("y", "x", False)], Progress()
    )
    seen = {text.lower() for it in division.training for text in (it.a, it.b)}
    assert division.is_enough
    assert not any(seen >= {it.a.lower(), it.b.lower()} for it in division.held_out)
    assert "x" not in {it.a for it in (*division.training, *division.held_out)}


@pytest.mark.parametrize(
    ("after", "expected"),
    [
        ([(True, 0.8)] * 10, True),
        ([(True, 0.6)] * 10, False),
        ([(True, 0.99)] * 9 + [(False, 0.45)], False),  # A lower loss, but less accurate.
        ([(True, 0.7), (True, 0.52)] * 5, False),  # A lower loss, but within the noise.
    ],
)
def test_better_means_clearly_lower_loss_at_no_lower_accuracy(after, expected):
    before = [Outcome(True, 0.6)] * 10
    assert judgement.is_better(before, [Outcome(*it) for it in after]) is expected


@pytest.mark.parametrize("pairs", [PAIRS[:10], PAIRS[::2]], ids=["few", "one label"])
def test_too_few_pairs_are_refused_before_a_collection_is_made(pairs, tmp_path):
    with Collection(store=tmp_path) as collection:
        with pytest.raises(InputError, match="too little to train on"):
            collection.train(pairs)
        assert not collection.exists()


def test_one_phrasing_an_entry_is_too_little(tmp_path):
    with Collection(store=tmp_path) as collection:
        collection.add(entries(10))
        with pytest.raises(InputError, match="--pairs"):
            collection.train()


def test_two_runs_do_not_overlap(faq):
    with leased(faq._store, "training"), pytest.raises(BusyError, match="already running"):
        faq.train()


def test_without_pytorch_the_error_says_what_to_install(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    with pytest.raises(NotReadyError, match=r"pip install 'askalike\[train\]'"):
        Collection(store=tmp_path).train(PAIRS)
