"""WordNet and Cilin as they are published, and HowNet from a tiny folder."""

import gzip
from dataclasses import replace

import nltk
import pytest

from askalike import InputError, Progress
from ingest_plugins.lexicons import Relation, available_lexicons, load_table, packed_table
from ingest_plugins.resources import Resources
from rescorer.word_similarity import SYNONYMOUS, lexicon_similarity
from tests.language import analyser_with

SEMEMES = "0 thing|物 0\n1 vehicle|车 0\n2 food|食 0\n"
GLOSSARY = (
    "单车/N/vehicle|车,pedal|踏\n自行车/N/vehicle|车,pedal|踏\n汽车/N/vehicle|车\n面包/N/food|食\n"
)


class Notes(Progress, list):
    def note(self, message):
        self.append(message)


def similarity(analyser, first, second):
    return lexicon_similarity(analyser.word(first), analyser.word(second))


def hownet_of(folder):
    resources = Resources(folder / "cache", hownet=folder)
    return available_lexicons(resources, Progress(), besides=["cilin", "wordnet"]), resources


@pytest.mark.parametrize(
    ("word", "relation", "other"),
    [
        ("bought", Relation.SYNONYMS, "purchase"),
        ("dogs", Relation.HYPERNYMS, "canine"),
        ("footwear", Relation.HYPONYMS, "boot"),
        ("cheap", Relation.ANTONYMS, "expensive"),
        ("自行车", Relation.SYNONYMS, "单车"),
    ],
)
def test_a_word_has_its_relations(analyser, word, relation, other):
    assert analyser.word(other).term in analyser.word(word).related(relation)


@pytest.mark.parametrize(
    "words", ["car automobile truck banana", "自行车 单车 汽车 香蕉"], ids=["wordnet", "cilin"]
)
def test_similarity_falls_with_the_distance_between_concepts(analyser, words):
    word, *others = words.split()
    synonym, cousin, stranger = (similarity(analyser, word, other) for other in others)
    assert 1 > synonym > cousin > stranger == 0


def test_a_slip_of_the_finger_is_alike_but_another_word_or_number_is_not(analyser):
    assert similarity(analyser, "password", "pasword") > 0.8
    assert similarity(analyser, "horse", "house") < 0.5
    assert similarity(analyser, "e40120", "e40121") == 0


@pytest.mark.parametrize(
    ("glossary", "sememes", "save"),
    [
        ("glossary.txt", "WHOLE.DAT", str.encode),
        ("glossary.dat", "WHOLE.DAT", lambda text: text.encode("gbk")),
        ("hownet_glossary.txt.gz", "hownet_sememes.txt.gz", lambda it: gzip.compress(it.encode())),
    ],
)
def test_hownet_is_read_from_a_folder(tmp_path, glossary, sememes, save):
    (tmp_path / glossary).write_bytes(save(GLOSSARY))
    (tmp_path / sememes).write_bytes(save(SEMEMES))
    analyser = analyser_with(*hownet_of(tmp_path))

    assert similarity(analyser, "单车", "自行车") == SYNONYMOUS
    assert similarity(analyser, "单车", "汽车") == pytest.approx(1.6 / (1.6 + 1))
    assert similarity(analyser, "单车", "面包") == pytest.approx(1.6 / (1.6 + 3))


def test_a_folder_without_hownet_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"ASKALIKE_HOWNET names .* which has no"):
        hownet_of(tmp_path)
    for name in ("glossary.txt", "WHOLE.DAT"):
        (tmp_path / name).write_text("something else")
    with pytest.raises(InputError, match="are not HowNet's"):
        hownet_of(tmp_path)


def test_a_host_without_wordnet_says_so_and_still_analyses(tmp_path, monkeypatch):
    monkeypatch.setattr(nltk.data, "path", [])
    resources, notes = Resources(tmp_path, offline=True), Notes()

    assert available_lexicons(resources, notes, besides=["cilin"]) == {}
    assert [note.partition(":")[0] for note in notes] == ["Going without WordNet"]
    words = analyser_with({}, resources).analyse("charged cards").words
    assert [word.term for word in words] == ["charg", "card"]


def test_a_new_host_takes_a_lexicon_from_the_collection_once(tmp_path, resources, lexicon_digests):
    digest, new_host = lexicon_digests["wordnet"], replace(resources, cache=tmp_path)
    fetches = [packed_table(digest, resources)]

    for _ in range(2):
        table = load_table(digest, new_host, fetches.pop)
        assert table.word(table.find("geese")) == "goose"
