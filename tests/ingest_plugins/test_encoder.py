"""The int8 encoder, against sentence-transformers."""

import json
import shutil

import numpy as np
import pytest

from askalike import InputError, NotReadyError
from ingest_plugins.embedding import is_readable
from ingest_plugins.encoder import load_encoder, pin_of
from ingest_plugins.resources import Resources
from mappings.fields import unit

ENGLISH_TEXTS = [
    "How do I reset my password?",
    "How do I close my account?",
    "refund",
    "Error E-4012: can't connect to the café's Wi-Fi (v3.11)",
    "My parcel was sent to the wrong address. " * 60,
]
CHINESE_TEXTS = [
    "怎么修改密码？",
    "发票",
    "APP登录不上，提示error 502怎么办",
    "押金一直没有退回。" * 40,
]
SHORT_TEXTS = ["how to pay?", "refund", "Where Is It", "a very long question " * 10]
PROMPTS = {"query": "query: ", "document": "passage: "}


@pytest.fixture(scope="module")
def tiny():
    """Imported here, because importing transformers would slow the collection of every test."""
    from tests.ingest_plugins import tiny_encoders

    return tiny_encoders


@pytest.fixture
def load(tmp_path):
    resources = Resources(tmp_path / "cache", offline=True)
    return lambda folder: load_encoder(pin_of(str(folder), resources), resources)


def assert_same_vectors(ours, theirs):
    """Each is far nearer to its reference than any two references are to each other."""
    theirs = unit(theirs)
    apart = 1 - (theirs @ theirs.T)[~np.eye(len(theirs), dtype=bool)].max()
    assert 1 - (ours * theirs).sum(axis=1).min() < min(0.01, apart / 10)


@pytest.mark.parametrize(
    ("name", "texts"),
    [("english_encoder", ENGLISH_TEXTS), ("multilingual_encoder", ENGLISH_TEXTS + CHINESE_TEXTS)],
    ids=["english", "multilingual"],
)
def test_a_default_encoder_agrees_with_sentence_transformers(request, name, texts):
    from sentence_transformers import SentenceTransformer

    encoder = request.getfixturevalue(name)
    reference = SentenceTransformer(encoder.pin.name, revision=encoder.pin.revision, device="cpu")
    assert_same_vectors(encoder.encode(texts), reference.encode(texts, batch_size=1))


def test_a_vector_does_not_depend_on_its_batch(multilingual_encoder):
    texts = [*ENGLISH_TEXTS[:4], *CHINESE_TEXTS[:3]]
    alone = np.vstack([multilingual_encoder.encode([text]) for text in texts])
    np.testing.assert_allclose(multilingual_encoder.encode(texts), alone, atol=1e-6)
    assert multilingual_encoder.encode([]).shape == (0, 384)


@pytest.mark.parametrize(
    "options",
    [
        {"pooling": "cls", "prompts": PROMPTS},
        {"pooling": "mean", "prompts": PROMPTS, "include_prompt": False},
        {"pooling": "max"},
        {"pooling": "lasttoken"},
    ],
    ids=lambda options: options["pooling"],
)
def test_a_bert_folder_keeps_its_pooling_prompts_and_window(tiny, load, tmp_path, options):
    reference = tiny.save_bert(tmp_path / "model", **options)
    encoder = load(tmp_path / "model")

    assert_same_vectors(encoder.encode(SHORT_TEXTS), reference.encode_query(SHORT_TEXTS))
    passages = encoder.encode_passages(SHORT_TEXTS, 64)
    assert_same_vectors(passages, reference.encode_document(SHORT_TEXTS))


def test_another_architecture_runs_from_its_own_onnx_file(tiny, load, tmp_path):
    reference = tiny.save_distilbert(tmp_path / "model", with_onnx=True)
    vectors = load(tmp_path / "model").encode(SHORT_TEXTS)
    np.testing.assert_allclose(vectors, unit(reference.encode(SHORT_TEXTS)), atol=1e-4)


def test_a_model_that_cannot_be_run_faithfully_is_refused(tiny, load, tmp_path):
    folder = tmp_path / "model"
    folder.mkdir()
    with pytest.raises(InputError, match="is not an encoder"):
        load(folder)
    tiny.save_distilbert(folder, with_onnx=False)
    with pytest.raises(InputError, match=r"has no model\.onnx"):
        load(folder)
    (folder / "modules.json").write_text(json.dumps([{"type": "models.Dense", "path": "2_Dense"}]))
    with pytest.raises(InputError, match="has a Dense module"):
        load(folder)


@pytest.mark.parametrize("file", ["config.json", "model.safetensors", "onnx/model.onnx_data"])
def test_a_folder_is_pinned_by_its_content(tmp_path, file):
    resources, folder = Resources(tmp_path / "cache"), tmp_path / "model"
    (folder / "onnx").mkdir(parents=True)
    (folder / file).write_text("one")
    pin = pin_of(str(folder), resources)
    assert (
        pin_of(str(shutil.copytree(folder, tmp_path / "copy")), resources).revision == pin.revision
    )

    (folder / file).write_text("two")
    with pytest.raises(NotReadyError, match="is missing or has changed"):
        load_encoder(pin, resources)


def test_an_encoder_that_is_not_on_an_offline_host_is_named(load):
    with pytest.raises(NotReadyError, match="the encoder no-such/model is not on this host"):
        load("no-such/model")


def test_only_the_multilingual_encoder_reads_chinese(english_encoder, multilingual_encoder):
    texts = ["Where is the café?", "中国人", "APP怎么登录", "?! 😀"]
    assert [is_readable(it, english_encoder) for it in texts] == [True, False, False, False]
    assert [is_readable(it, multilingual_encoder) for it in texts] == [True, True, True, False]
