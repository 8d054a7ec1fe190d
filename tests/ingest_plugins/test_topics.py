"""WMF-LDA."""

import random

import numpy as np
import pytest
from scipy.spatial.distance import jensenshannon

from ingest_plugins.plugin import Tools
from ingest_plugins.topics import FEWEST_TEXTS, TOPICS, TopicModel, Topics, jensen_shannon
from mappings.fields import unit

THEMES = (
    "loan mortgage bank deposit salary tax budget".split(),
    "oven garlic butter soup onion recipe kitchen".split(),
    "car automobile engine garage brake highway petrol".split(),
)


@pytest.fixture(scope="module")
def texts(analyser):
    chance = random.Random(0)
    samples = (chance.sample(theme, 4) for theme in THEMES * 30)
    return [analyser.analyse(f"the expensive {' '.join(words)} quickly") for words in samples]


@pytest.fixture(scope="module")
def model(texts, english_encoder):
    return TopicModel.fit(texts, english_encoder.encode, topics=6, passes=10)


def test_only_nouns_and_verbs_are_kept_and_near_words_are_merged(model, analyser):
    terms = {word: analyser.word(word).term for theme in THEMES for word in theme}
    assert set(model.merged) == set(terms.values())
    assert model.merged[terms["car"]] == model.merged[terms["automobile"]]
    assert model.merged[terms["car"]] != model.merged[terms["soup"]]


def test_texts_on_one_theme_are_nearer_than_texts_on_two(model, texts):
    shares = model.distributions(texts)
    distances = jensen_shannon(shares[:, None], shares[None])
    themes = np.arange(len(texts)) % len(THEMES)
    same = themes[:, None] == themes

    assert shares.sum(axis=1) == pytest.approx(1, abs=1e-5)
    assert distances[same].mean() < 0.6 * distances[~same].mean()


def test_a_text_has_one_vector_alone_in_a_batch_and_after_storage(model, texts, analyser):
    batch = [texts[0], analyser.analyse("zorblax"), texts[1]]
    stored = TopicModel.from_bytes(model.to_bytes())
    alone = np.vstack([stored.distributions([text]) for text in batch])

    np.testing.assert_array_equal(alone, model.distributions(batch))
    assert alone.any(axis=1).tolist() == [True, False, True]


def test_the_distance_is_jensen_and_shannons():
    first, second = np.random.default_rng(0).dirichlet([0.3] * 5, (2, 20))
    first[0], second[0] = np.eye(5)[:2]
    expected = jensenshannon(first, second, base=2, axis=1)
    np.testing.assert_allclose(jensen_shannon(first, second), expected, atol=1e-6)


def test_the_field_holds_square_roots(model, texts, analyser):
    plugin = Topics(Tools(None, {}, {}), model.to_bytes())
    known, unknown = plugin.values([texts[0], analyser.analyse("zorblax")])

    assert unit(known[TOPICS]) ** 2 == pytest.approx(model.distributions(texts[:1])[0], abs=0.01)
    assert plugin.fields[0].dimensions == len(known[TOPICS])
    assert unknown == {}


def test_there_is_no_field_until_there_is_enough_to_fit(texts, english_encoder):
    tools = Tools(english_encoder, {}, {})
    early, later, again = (
        Topics(tools, Topics.fit(tools, sample))
        for sample in (texts[: FEWEST_TEXTS - 1], texts, texts)
    )
    assert (early.fields, early.values(texts[:1])) == ([], [{}])
    assert early.fingerprint != later.fingerprint == again.fingerprint
