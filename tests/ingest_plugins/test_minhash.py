"""Semantic MinHash, against exact Jaccard similarity and datasketch used plainly."""

import random

import numpy as np
import pytest
from datasketch import MinHash

from ingest_plugins.lexicons import Relation
from ingest_plugins.minhash import BANDS, SIGNATURE, SemanticMinHash, Sketcher, jaccard
from ingest_plugins.plugin import Tools

WORDS = """account address battery bill card charge delivery discount email fee invoice limit loan
order parcel password payment phone price printer receipt refund screen ticket transfer""".split()


def enriched(sketcher, text):
    return set().union(*map(sketcher.enrich, text.content_words))


def plugin(relation="synonyms", concepts=3, lexicons=()):
    options = {"minhash_relation": relation, "minhash_concepts": concepts}
    return SemanticMinHash(Tools(None, dict(lexicons), options), None)


@pytest.mark.parametrize("relation", list(Relation))
def test_signatures_estimate_the_jaccard_similarity_of_the_enriched_sets(analyser, relation):
    sketcher, chance, errors = Sketcher(relation, 3, hashes=512), random.Random(0), []
    for shared in [*range(9)] * 5:
        words = chance.sample(WORDS, 16)
        texts = [analyser.analyse(" ".join(words[start : start + 8])) for start in (0, 8 - shared)]
        first, second = (enriched(sketcher, text) for text in texts)
        exact = len(first & second) / len(first | second)
        errors.append(jaccard(*map(sketcher.signature, texts)) - exact)

    assert np.abs(errors).max() < 4 * 0.5 / np.sqrt(512)  # Four standard errors, at their largest.
    assert abs(np.mean(errors)) < 0.02


def test_hashing_word_by_word_gives_the_signature_of_the_whole_set(analyser):
    sketcher, text = Sketcher(Relation.SYNONYMS, 3, 64), analyser.analyse("cancel my 自行车 order")
    whole = MinHash(64, seed=1, scheme="affine32")
    whole.update_batch([member.encode() for member in enriched(sketcher, text)])
    assert sketcher.signature(text).tolist() == whole.hashvalues.tolist()


def test_stored_values_do_not_change_while_the_fingerprint_does_not(analyser):
    """If this fails after an upgrade, old and new signatures would be compared unnoticed."""
    plain = plugin(concepts=0)
    (values,) = plain.values([analyser.analyse("How do I reset my password?")])
    start = np.frombuffer(values[SIGNATURE], "<u4")[:3].tolist()
    assert plain.fingerprint == "83f164ec9926ac825f90"
    assert (start, values[BANDS][0]) == ([1315148922, 125501437, 1379038991], "07feff9fc")


def test_concepts_bring_together_texts_that_share_no_word(analyser):
    texts = [analyser.analyse(text) for text in ("buy a car", "purchase an automobile")]
    plain, semantic = (Sketcher(Relation.SYNONYMS, concepts, 256) for concepts in (0, 3))

    assert jaccard(*map(plain.signature, texts)) == 0
    assert jaccard(*map(semantic.signature, texts)) > 0.3
    assert len(semantic.enrich(analyser.word("car"))) == 1 + 3


def test_similar_texts_share_bands_and_unrelated_ones_do_not(analyser):
    texts = [" ".join(words) for words in (WORDS[:8], WORDS[:7], WORDS[-6:])]
    text, similar, unrelated = (
        set(values[BANDS]) for values in plugin().values([*map(analyser.analyse, texts)])
    )
    assert text & similar
    assert not text & unrelated


def test_texts_of_stop_words_get_no_signature(analyser):
    assert plugin().values([*map(analyser.analyse, ["why not?", "是不是", "😀"])]) == [{}, {}, {}]


def test_every_setting_and_lexicon_changes_the_fingerprint():
    variants = plugin(), plugin("antonyms"), plugin(concepts=2), plugin(lexicons={"hownet": "a"})
    assert len({it.fingerprint for it in variants}) == len(variants)
