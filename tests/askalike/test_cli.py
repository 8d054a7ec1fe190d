"""The command line: what it prints, how it exits, and what a mistake leaves behind."""

import io
import json
import sys
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path

import pytest

from askalike import Collection
from askalike.cli import main
from tests.askalike.help_centre import BANK, records_of, rows, saved
from tests.servers.server import HOST, free_port


@dataclass
class Run:
    code: int
    out: str
    err: str

    @property
    def objects(self):
        assert self.code == 0, self.err
        return [json.loads(line) for line in self.out.splitlines()]

    @property
    def complaint(self):
        """The one line of a failure, which may follow a note of how a file was read."""
        assert self.code in (1, 2)  # 2 is for arguments that cannot be parsed.
        assert self.out == ""
        *notes, line = self.err.splitlines()
        assert len(notes) <= 1
        assert line.startswith("askalike: ")
        return line


@pytest.fixture
def askalike(tmp_path, monkeypatch, capsys):
    """Runs a command in a folder that holds faq.csv."""
    monkeypatch.chdir(tmp_path)
    saved(Path("faq.csv"), [row | {"rank": rank} for rank, row in enumerate(rows()[:4])])

    def run(*arguments, stdin=""):
        monkeypatch.setattr(sys, "argv", ["askalike", *arguments])
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(stdin.encode())))
        with pytest.raises(SystemExit) as ending:
            main()
        return Run(ending.value.code, *capsys.readouterr())

    return run


@pytest.fixture
def indexed(askalike):
    assert askalike("index", "faq.csv").out == "4 added\n"
    with Collection() as collection:
        yield collection


def test_the_main_job_in_json_on_every_store(askalike, store_location, collection_name):
    place = "--store", store_location, "-c", collection_name, "--json"

    (report,) = askalike("index", "faq.csv", *place).objects
    expected = {"added": 4, "updated": 0, "unchanged": 0, "vanished": 0, "skipped": 0}
    assert report.items() >= expected.items()

    (result,) = askalike("search", BANK["lost"][0], "--top", "2", *place).objects
    assert (result["query"], result["verdict"]) == (BANK["lost"][0], "answer")
    hit, _ = result["hits"]
    assert hit.keys() >= {"id", "question", "answer", "score", "metadata"}
    assert (hit["id"], hit["answer"], hit["metadata"]) == ("lost", BANK["lost"][1], {"rank": "1"})

    assert askalike("delete", "lost", "hours", *place).objects == [{"deleted": 2}]
    exported = askalike("export", *place).objects
    assert [it["questions"] for it in exported] == [[BANK["abroad"][0]], [BANK["password"][0]]]
    assert exported[0].keys() >= {"id", "questions", "answer", "metadata"}
    assert askalike("status", *place).objects[0]["entries"] == 2

    assert askalike("delete", "--all", "--yes", *place).objects == [{"deleted": 2}]
    assert "there is no collection" in askalike("status", *place).complaint


def test_search_shows_the_verdict_the_answer_and_how_it_was_found(askalike, indexed):
    lines = askalike("search", *BANK["hours"][0].split(), "--explain").out.splitlines()
    assert lines[:2] == [BANK["hours"][0], "This is the answer (answer)"]
    assert lines[2].endswith(f"{BANK['hours'][0]}  [hours]")
    assert lines[3].strip() == BANK["hours"][1]
    assert "found by: embedding #1" in lines[4]
    assert "MIMM: " in lines[5]


def test_search_takes_a_file_of_queries_and_filters(askalike, indexed):
    def found(*conditions):
        filters = [part for it in conditions for part in ("--filter", it)]
        (result,) = askalike("search", "card", "--json", *filters).objects
        return {hit["id"] for hit in result["hits"]}

    assert found("rank=0", "rank=3") == {"password", "abroad"}
    assert found("rank>0", "rank<=2") == {"lost", "hours"}
    results = askalike("search", "--queries", "-", "--json", stdin="lost card\n\n密码\n").objects
    assert [it["query"] for it in results] == ["lost card", "密码"]


def test_compare_needs_no_collection(askalike):
    saved(Path("pairs.csv"), [{"a": "Why do I get error 4012?", "b": "Why do I get error 4021?"}])
    (pair,) = askalike("compare", "--pairs", "pairs.csv", "--json").objects
    assert pair.keys() >= {"a", "b", "score", "duplicate", "reasons"}
    assert (pair["duplicate"], pair["reasons"]) == (False, ["4012 against 4021"])
    assert "the same question" in askalike("compare", "Any fees?", "any fees").out
    assert not Path(".askalike").exists()


@pytest.mark.parametrize("name", ["out.jsonl", "out.csv", "out.xlsx"])
def test_an_export_is_indexed_back_unchanged(askalike, indexed, name):
    assert askalike("export", "-o", name).code == 0
    assert askalike("-c", "copy", "index", name).code == 0
    with Collection("copy") as copy:
        assert list(copy.entries()) == list(indexed.entries())


def test_a_dry_run_of_standard_input_shows_rows_and_makes_no_store(askalike):
    run = askalike("index", "-", "--dry-run", stdin=Path("faq.csv").read_text())
    assert f"  question: {BANK['password'][0]}" in run.out.splitlines()
    assert run.out.endswith("4 added\n")
    assert not Path(".askalike").exists()


def test_synonyms_and_feedback_reach_the_next_search(askalike, indexed):
    Path("synonyms.txt").write_text("# Ours\nPW, password\n押金，保证金\n", encoding="utf-8")
    assert askalike("synonyms", "synonyms.txt").out == "PW, password\n押金, 保证金\n"
    assert askalike("feedback", "the plastic went walkabout", "lost").code == 0
    for query in ("How do I reset my PW?", "the plastic went walkabout"):
        assert askalike("search", query, "--json").objects[0]["verdict"] == "answer"
    assert askalike("synonyms", "--clear", "--json").objects == []


def test_stored_text_cannot_steer_the_terminal(askalike, indexed):
    indexed.put({"id": "x", "question": "Cats \x1b]0;owned\x07?", "answer": "\x1b[2J\rYes"})
    out = askalike("search", "Cats \x1b]0;owned\x07?").out
    assert "[2J Yes" in out
    assert not set(out) & set("\x1b\x07\r")


MISTAKES = [
    ("index missing.csv", "missing.csv"),
    ("index empty.csv", "empty.csv holds no questions"),
    ("index figures.csv", "--question-column"),
    ("index broken.jsonl", "broken.jsonl, line 2"),
    ("index short.csv missing.csv", "missing.csv"),
    ("index short.csv --source faq.csv --prune", "would delete 3 of the 4 entries"),
    ("index short.csv", "the id 'password' belongs to faq.csv"),
    ("search", "give a question"),
    ("search card --filter rank", "--filter takes KEY=VALUE"),
    ("search card --filter rank=1 --filter rank>2", "both a value and a range"),
    ("search card --precision 90", "from 0.5 to 1"),
    ("search card --top many", "--top"),
    ("search card --tpo 3", "--tpo"),
    ("search card -c defualt", "there is no collection 'defualt' in"),
    ("search card -c ../up", "cannot name a collection"),
    ("search --queries missing.txt", "missing.txt"),
    ("index faq.csv --store faq.csv", "faq.csv"),
    ("compare one", "give two questions"),
    ("delete", "give one of"),
    ("delete lost losst", "there is no entry 'losst'"),
    ("delete --source other.csv", "no entry has the source"),
    ("delete --all", "nothing was deleted"),
    ("export -o faq.csv --format pdf", "pdf"),
    ("export -o missing/out.csv", "missing/out.csv"),
    ("synonyms empty.csv", "empty.csv holds no synonyms"),
    ("feedback card losst", "there is no entry 'losst'"),
]


def test_a_mistake_gets_one_line_and_changes_nothing(askalike, indexed, subtests):
    Path("empty.csv").touch()
    Path("figures.csv").write_text("year,total\n2023,5\n2024,7\n")
    Path("broken.jsonl").write_text('{"question": "Cats?"}\n{"question": "Dogs\n')
    saved(Path("short.csv"), [rows()[0] | {"answer": "Changed."}])
    before = records_of(indexed), Path("faq.csv").read_bytes()

    for command, cause in MISTAKES:
        with subtests.test(command):
            assert cause in askalike(*command.split()).complaint
            assert (records_of(indexed), Path("faq.csv").read_bytes()) == before


def test_an_engine_that_is_down_is_named_without_its_password(askalike):
    address = f"{HOST}:{free_port()}"
    complaint = askalike("index", "faq.csv", "--store", f"http://me:s3cret@{address}").complaint
    assert f"cannot reach the engine at http://{address}" in complaint


def test_the_demo_shows_an_answer_a_no_answer_and_a_duplicate(askalike):
    run = askalike("demo")
    assert run.code == 0
    for sight in ("(answer)", "(none)", "the same question", "different questions"):
        assert sight in run.out
    assert not Path(".askalike").exists()


def test_help_and_the_version_are_no_mistakes(askalike):
    assert askalike("--version") == Run(0, f"{version('askalike')}\n", "")
    assert "--prune" in askalike("index", "--help").out
    assert "Commands:" in askalike().out
