import json
import tempfile

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from selectolax.lexbor import LexborHTMLParser
from sklearn.metrics import precision_score, recall_score
from typer.testing import CliRunner

from askalike import Collection, Entry, Hit, InputError, NotFoundError, SearchResult
from askalike.cli import app
from askalike.evaluation.figures import widest_cuts
from askalike.evaluation.labelled import Case
from askalike.evaluation.measures import cuts_of
from askalike.evaluation.report import html_report
from askalike.evaluation.searches import Attempt, SearchEvaluation, Tally
from tests.askalike.samples import watch_encoding

MARKUP = '<script>alert("x")</script><img src=x onerror=alert(1)>'
PHRASINGS = {
    "password": ["How do I reset my password?", "I forgot my password", "need a new password"],
    "parcel": ["Where is my parcel?", "track my parcel please", "my parcel has not arrived"],
    "invoice": ["Can I get an invoice?", "send me the invoice", "download an invoice as a PDF"],
}
FAQ = [{"id": id, "questions": texts, "answer": f"On {id}."} for id, texts in PHRASINGS.items()]
QUERIES = [
    {"query": "my password needs resetting", "expected": "password"},
    {"query": "I am still waiting for the parcel", "expected": "where is my  PARCEL?"},
    {"query": "an invoice, if you would", "expected": "parcel"},
    {"query": "How long should I boil an egg?", "expected": None},
]
PAIRS = "a,b,label\nWhere is it?,where is it,1\nWho are you?,who are you,0\nCats,Tax returns,no\n"


@pytest.fixture(scope="module")
def faq(tmp_path_factory):
    with Collection(store=tmp_path_factory.mktemp("store")) as collection:
        collection.add(FAQ)
        yield collection


def run(collection, *arguments):
    command = ["evaluate", *map(str, arguments), "--store", collection.settings.store]
    return CliRunner().invoke(app, command, catch_exceptions=False).stdout


def attempt(expected, verdict, *hits):
    """Each hit is an id and a score. The ids `b` and `twin` share an answer."""
    answers = {"b": "Yes.", "twin": "Yes."}
    entries = [Entry(expected, (expected,), answers.get(expected, ""))] if expected else []
    listed = [Hit(id, id, answers.get(id, ""), score, {}, id) for id, score in hits]
    return Attempt.of(Case("query", entries), SearchResult("query", verdict, listed))


def test_the_figures_are_those_worked_out_by_hand():
    attempts = [
        attempt("a", "answer", ("a", 0.95)),
        attempt("b", "answer", ("twin", 0.95), ("b", 0.95)),
        attempt("a", "suggest", ("c", 0.55), ("a", 0.3)),
        attempt("a", "none", ("c", 0.15)),
        attempt(None, "answer", ("a", 0.95)),
        attempt(None, "none"),
    ]
    it = SearchEvaluation.of(attempts, 10, 0.9, cross_validated=False)
    assert (it.accuracy, it.mrr, it.recall) == (2 / 4, 2.5 / 4, 3 / 4)
    assert (it.answered, it.precision, it.out_of_scope_answered) == (3 / 6, 2 / 3, 1 / 2)
    assert it.calibration_error == pytest.approx((0.85 + 0.55 + 0.15) / 6)
    assert list(it.verdicts.values()) == [Tally(2, 0, 1), Tally(0, 1, 0), Tally(0, 1, 1)]
    assert [(c.expected.id, c.found.id, c.count) for c in it.confusions] == [("a", "c", 2)]
    assert [mistake.score for mistake in it.mistakes] == [0.95, 0.55, 0.15]


def test_a_threshold_is_offered_only_on_enough_cases():
    attempts = [attempt("a", "answer", ("a", 0.9))] * 12 + [attempt("a", "none", ("c", 0.2))] * 2
    cuts = widest_cuts(SearchEvaluation.of(attempts, 10, 0.9, cross_validated=False))
    assert {precision: cut.threshold for precision, cut in cuts.items()} == {0.9: 0.9, 0.8: 0.2}


@settings(max_examples=25, derandomize=True, deadline=None)
@given(st.lists(st.tuples(st.sampled_from([0, 0.2, 0.5, 1]), st.booleans()), min_size=1))
def test_every_cut_agrees_with_scikit_learn(cases):
    scores, right = map(np.array, zip(*cases, strict=True))
    cuts = cuts_of(scores, right)
    assert [cut.threshold for cut in cuts] == sorted(set(scores), reverse=True)
    for cut in cuts:
        accepted = scores >= cut.threshold
        assert cut.share == pytest.approx(accepted.mean())
        assert cut.precision == pytest.approx(precision_score(right, accepted))
        assert cut.recall == pytest.approx(recall_score(right, accepted, zero_division=0))


def test_a_label_is_an_id_or_a_question_and_a_blank_is_out_of_scope(faq):
    it = faq.evaluate(QUERIES)
    assert (it.queries, it.out_of_scope, it.accuracy, it.recall) == (4, 1, 2 / 3, 1)
    assert it.out_of_scope_answered == 0
    assert [(c.expected.id, c.found.id) for c in it.confusions] == [("parcel", "invoice")]


def test_labels_of_no_entry_and_queries_already_held_are_pointed_out(faq, caplog):
    rows = [{"query": "I forgot my password", "expected": label} for label in ("password", "gone")]
    assert faq.evaluate(rows).queries == 1
    assert "'gone'" in caplog.text
    assert "Already a phrasing" in caplog.text


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([{"query": "hello"}], "no query has a label"),
        ([{"query": "hello", "expected": "gone"}], "such as 'gone', are no entry's"),
        ([{"a": "one", "b": "two"}], "no pair has a label"),
        ([{"a": "one", "b": "two", "label": "maybe"}], "give 1 or 0"),
        ([("one", "two", 1)], "list of dictionaries"),
        ([], "no rows"),
    ],
)
def test_what_cannot_be_measured_is_refused(faq, rows, message):
    with pytest.raises(InputError, match=message):
        faq.evaluate(rows)


def test_queries_need_a_collection_and_pairs_do_not(tmp_path):
    (tmp_path / "pairs.csv").write_text(PAIRS)
    with Collection(store=tmp_path / "store") as nothing:
        with pytest.raises(NotFoundError):
            nothing.evaluate(QUERIES)
        it = nothing.evaluate(tmp_path / "pairs.csv")
        assert not nothing.exists()
    assert (it.pairs, it.duplicates, it.precision, it.recall, it.auc) == (3, 1, 0.5, 1, 0.75)
    assert [mistake.a for mistake in it.mistakes] == ["Who are you?"]


def test_pairs_of_one_label_have_no_auc_and_still_a_report(faq):
    it = faq.evaluate([{"a": "Cats", "b": "Tax returns", "label": False}])
    assert (it.accuracy, it.auc, it.precision, it.recall) == (1, None, None, None)
    assert "n/a" in html_report(it, "faq")


def test_cross_validation_never_lets_a_query_find_itself(store_location, collection_name):
    # Both are under the wrong entry, so only a leak could lead them there.
    misfiled = {"id": "odd", "questions": ["Do you sell gift cards?", "lost password, help"]}
    with Collection(collection_name, store=store_location) as collection:
        collection.add([*FAQ, misfiled])
        collection.feedback("when will the parcel come", "odd")
        collection.maintain()
        it = collection.evaluate()
    assert (it.cross_validated, it.queries) == (True, 8)
    assert {(c.expected.id, c.found.id) for c in it.confusions} >= {
        ("odd", "password"),
        ("odd", "parcel"),
    }


def test_cross_validation_encodes_only_queries_and_leaves_no_trace(faq, monkeypatch, tmp_path):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    before, encoded = faq.status(), watch_encoding(monkeypatch)
    faq.evaluate()
    assert sorted(encoded) == sorted(text for texts in PHRASINGS.values() for text in texts[1:])
    assert faq.status() == before
    assert not list(tmp_path.iterdir())


def test_cross_validation_needs_a_phrasing_to_spare(tmp_path):
    with Collection(store=tmp_path) as collection:
        collection.add([{"question": texts[0]} for texts in PHRASINGS.values()])
        with pytest.raises(InputError, match="give a file"):
            collection.evaluate()


@pytest.mark.parametrize(
    "row",
    [
        {"query": f"Can I get an invoice? {MARKUP}", "expected": MARKUP},
        {"a": MARKUP, "b": MARKUP, "label": 0},
    ],
)
def test_the_report_has_plots_loads_nothing_and_keeps_text_as_text(row, tmp_path):
    file, report = tmp_path / "labelled.jsonl", tmp_path / "report.html"
    file.write_text(json.dumps(row))
    with Collection(store=tmp_path / "store") as collection:
        collection.add([*FAQ, {"id": MARKUP, "question": "Do you sell gift cards? 礼品卡"}])
        run(collection, file, "--report", report)
    page = LexborHTMLParser(report.read_text("utf-8"))
    assert len(page.css("svg")) == 2
    assert page.css("polyline")
    assert not page.css("script, img, link, [src], [href], [onerror]")
    assert MARKUP in page.css("table")[-1].text()


def test_the_command_prints_figures_or_one_json_line(faq, tmp_path):
    file = tmp_path / "queries.csv"
    file.write_text('query,expected\n"an invoice, if you would",parcel\nmy password,password\n')
    printed = run(faq, file)
    assert "50.0%" in printed
    assert "[parcel]  ->  Can I get an invoice? [invoice]" in printed
    (line,) = run(faq, file, "--json", "--precision", "0.8").splitlines()
    assert json.loads(line).items() >= {"accuracy": 0.5, "asked_precision": 0.8}.items()


def test_the_report_never_replaces_a_data_file(faq, tmp_path):
    (file := tmp_path / "pairs.csv").write_text(PAIRS)
    with pytest.raises(InputError, match=r"ends in \.html"):
        run(faq, "--report", file)
    assert file.read_text() == PAIRS
