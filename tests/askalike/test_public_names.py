"""The public namespace, and what importing it costs."""

import subprocess
import sys

import pytest

import askalike
from askalike import AskalikeError, Collection, InputError
from tests.askalike.help_centre import rows

PUBLIC = """
    AskalikeError BusyError Collection Comparison ConflictError Entry Field FormatError Hit
    IndexReport InputError Kind LimitError NotFoundError NotReadyError PairEvaluation Plugin
    Progress ReadOptions Role SearchEvaluation SearchResult Settings StoreError
    StoreUnavailableError TrainingReport Cluster DuplicateGroup DuplicatePair Gap Page
""".split()


def imported_by(code):
    report = "import sys; print(*sys.modules)"
    return set(
        subprocess.check_output([sys.executable, "-c", f"{code}\n{report}"], text=True).split()
    )


def test_the_public_names_are_these_and_each_can_be_imported():
    assert sorted(askalike.__all__) == sorted(PUBLIC)
    assert [getattr(askalike, name).__name__ for name in PUBLIC] == PUBLIC
    assert not hasattr(askalike, "Stages")


def test_every_error_is_in_one_tree():
    errors = [getattr(askalike, name) for name in PUBLIC if name.endswith("Error")]
    assert all(issubclass(error, AskalikeError) for error in errors)


def test_the_command_line_starts_without_heavy_imports():
    assert imported_by("import askalike.cli") & {"numpy", "pydantic", "fastapi", "celery"} == set()


def test_a_search_imports_nothing_that_only_fits_or_trains(embedded):
    embedded.add(rows()[:2])
    search = (
        f"import askalike; askalike.Collection(store={embedded.settings.store!r}).search('card')"
    )
    heavy = {
        "torch",
        "transformers",
        "sklearn",
        "gensim",
        "nltk",
        "jieba",
        "huggingface_hub",
        "onnx",
    }
    assert imported_by(search) & heavy == set()


def test_onnx_runtimes_telemetry_is_off_before_it_can_start(monkeypatch):
    monkeypatch.delenv("ORT_DISABLE_TELEMETRY")
    check = "import os, ingest_plugins.runtime; assert os.environ['ORT_DISABLE_TELEMETRY'] == '1'"
    assert "onnxruntime" not in imported_by(check)


def test_arguments_come_before_the_environment(monkeypatch, tmp_path):
    for name, value in {
        "STORE": str(tmp_path / "store"),
        "COLLECTION": "help",
        "DEPTH": "7",
    }.items():
        monkeypatch.setenv(f"ASKALIKE_{name}", value)
    assert (Collection().name, Collection().settings.depth) == ("help", 7)
    assert (Collection("shop").name, Collection(depth=3).settings.depth) == ("shop", 3)
    assert not Collection().exists()
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"name": "My FAQ"}, "cannot name a collection"),
        ({"depth": 0}, r"the setting depth \(ASKALIKE_DEPTH\)"),
        ({"dept": 3}, "the setting dept"),
    ],
)
def test_a_mistaken_setting_is_named(options, cause):
    with pytest.raises(InputError, match=cause):
        Collection(**options)


def test_a_password_in_the_address_is_not_shown():
    collection = Collection(store="http://admin:s3cret@127.0.0.1:1")
    assert "s3cret" not in f"{collection!r} {collection.settings!r}"
