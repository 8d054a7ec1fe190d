"""MIMM in ONNX Runtime, against the PyTorch network that it was exported from."""

import numpy as np
import pytest

from rescorer.matcher import MOST_WORDS, SAME, Matcher, shipped_matcher
from rescorer.mimm import Mimm, Shape
from rescorer.training import Trainer

PAIRS = [
    ("How do I reset my password?", "How can I reset my password?"),
    ("How do I reset my password?", "When will my parcel arrive?"),
    ("怎么修改密码", "如何修改密码"),
    ("怎么修改密码", "快递什么时候到"),
    ("refund", "Can I get my money back if the zorblax breaks within a year?"),
    ("😀", "APP登录不上"),
    ("?", "!"),
    ("my card was declined " * MOST_WORDS, "card"),
]


@pytest.fixture(scope="module")
def pairs(analyser):
    return [(analyser.analyse(first), analyser.analyse(second)) for first, second in PAIRS]


@pytest.fixture(scope="module")
def logits(pairs):
    return shipped_matcher().logits(pairs)


def test_the_shipped_graph_is_the_shipped_network(pairs, logits):
    trainer = Trainer.from_bundle(shipped_matcher().bundle)
    np.testing.assert_allclose(logits, trainer.logits(pairs), atol=1e-3)


def test_a_new_export_computes_what_pytorch_does(pairs):
    vectors = shipped_matcher().vectors
    trainer = Trainer(vectors, Mimm(Shape(vectors.table.shape[1])))
    exported = Matcher(trainer.bundle())
    np.testing.assert_allclose(exported.logits(pairs), trainer.logits(pairs), atol=1e-4)


def test_the_order_of_the_two_texts_does_not_matter(pairs, logits):
    swapped = shipped_matcher().logits([pair[::-1] for pair in pairs])
    np.testing.assert_allclose(swapped, logits, atol=1e-3)


def test_a_pair_scores_the_same_alone_or_among_many(pairs, logits):
    alone = np.vstack([shipped_matcher().logits([pair]) for pair in pairs])
    np.testing.assert_allclose(alone, logits, atol=1e-3, equal_nan=False)
    among_many = shipped_matcher().logits(pairs * 12)
    np.testing.assert_allclose(among_many, np.tile(logits, (12, 1)), atol=1e-3)
    assert shipped_matcher().logits([]).shape == (0, 2)


def test_the_shipped_weights_know_both_languages(logits):
    english, other_english, chinese, other_chinese = logits[:4, SAME]
    assert min(english, chinese) > 0 > max(other_english, other_chinese)


def test_words_are_aligned_with_their_like(analyser):
    texts = map(analyser.analyse, ["Can I buy a car in Zorblax?", "automobile purchase"])
    assert shipped_matcher().alignment(*texts) == [("buy", "purchase"), ("car", "automobile")]
