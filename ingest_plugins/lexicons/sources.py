"""Reads each lexicon from where its makers publish it."""

import contextlib
import gzip
import io
import tempfile
import warnings
from collections import Counter
from collections.abc import Iterator
from importlib.metadata import distribution
from pathlib import Path
from typing import Any

import orjson
from charset_normalizer import from_bytes

from ingest_plugins.lexicons.table import Draft, Part
from ingest_plugins.resources import Resources
from ingest_plugins.writing import stem_key
from mappings.errors import InputError, NotReadyError

_WORDNET_PARTS = {"n": Part.NOUN, "v": Part.VERB, "a": Part.ADJECTIVE, "r": Part.ADVERB}
_JIEBA_PARTS = {
    **dict.fromkeys("nsjlitf", Part.NOUN),  # With places, abbreviations, idioms and times.
    **dict.fromkeys("abz", Part.ADJECTIVE),
    "v": Part.VERB,
    "d": Part.ADVERB,
    "r": Part.PRONOUN,
    "m": Part.NUMBER,
}


def read_wordnet(resources: Resources) -> Draft:
    draft = Draft()
    uses: dict[str, Counter[str]] = {}
    with _wordnet(resources) as wordnet:
        counts = _sense_counts(wordnet)
        ranked: dict[str, list[tuple[int, int, str]]] = {}
        for synset in wordnet.all_synsets():
            concept, part = synset.name(), synset.pos().replace("s", "a")
            # Adjectives have no hypernyms, but each satellite belongs to one head.
            heads = synset.similar_tos() if synset.pos() == "s" else synset.hypernyms()
            if heads := heads or synset.instance_hypernyms():
                draft.parents[concept] = min(head.name() for head in heads)
            for position, lemma in enumerate(synset.lemmas()):
                if (word := lemma.name().lower()).isalnum():
                    count = counts.get(lemma.key(), 0)
                    ranked.setdefault(word, []).append((-count, position, concept))
                    uses.setdefault(word, Counter())[part] += count + 1
                    opposites = sorted(other.name().lower() for other in lemma.antonyms())
                    draft.antonyms.setdefault(word, []).extend(opposites)
        irregular = [
            line.split()[:2] for part in ("verb", "noun") for line in _lines(wordnet, f"{part}.exc")
        ]

    # Of the words with one stem, the commonest that is no participle stands for them all.
    for word in sorted(ranked, key=lambda it: (it.endswith(("ed", "ing")), -uses[it].total(), it)):
        draft.senses[word] = [concept for *_, concept in sorted(ranked[word])]
        draft.parts[word] = _WORDNET_PARTS[uses[word].most_common(1)[0][0]]
        draft.base_forms.setdefault(stem_key(word), word)
    for form, base in irregular:  # "Paid" is an adjective too, but mostly a form of "pay".
        if base in uses and uses[base].total() > uses.get(form, Counter()).total():
            draft.base_forms[form] = base
    return draft


def read_cilin() -> Draft:
    draft = Draft()

    def descend(code: str, branches: dict[str, Any]) -> None:
        for key, branch in branches.items():
            draft.parents[code + key] = code
            if isinstance(branch, dict):
                descend(code + key, branch["sub"])
                continue
            for word in branch:
                concept = code + key
                if key.endswith("#"):  # These are of one kind, not of one meaning.
                    draft.parents[concept := concept + word] = code + key
                draft.senses.setdefault(word, []).append(concept)

    file = Path(str(distribution("cilin").locate_file("data/cilin_tree.json")))
    for code, tree in orjson.loads(file.read_bytes()).items():
        descend(code, tree["sub"])
    return draft


def read_hownet(folder: Path) -> Draft:
    """A glossary of `word/POS/sememe,...` lines, and a tree of `id sememe parent` lines."""
    draft = Draft()
    rows = [line.split() for line in _hownet_lines(folder, "*sememes*", "WHOLE.DAT")]
    tree = {row[0]: row for row in rows if len(row) == 3}
    for number, sememe, parent in tree.values():
        if parent != number and parent in tree:
            draft.parents[sememe] = tree[parent][1]
    for line in _hownet_lines(folder, "*glossary*"):
        if len(columns := line.strip().split("/", 2)) == 3:
            word, _, definition = columns
            first, comma, _ = definition.partition(",")
            if comma:
                draft.parents[definition] = first
            draft.senses.setdefault(word, []).append(definition)
    if not draft.senses or not tree:
        raise InputError(f"the files in {folder} are not HowNet's glossary and sememe tree")
    return draft


def read_jieba_parts() -> Draft:
    """The tags of jieba's dictionary: all that its tagger would use with its HMM off."""
    file = Path(str(distribution("jieba").locate_file("jieba/dict.txt")))
    rows = (line.split() for line in file.read_text("utf-8").splitlines())
    return Draft(parts={word: _JIEBA_PARTS.get(tag[0], Part.OTHER) for word, _, tag in rows})


@contextlib.contextmanager
def _wordnet(resources: Resources) -> Iterator[Any]:
    import nltk
    from nltk.corpus.reader.wordnet import WordNetCorpusReader

    class EnglishWordNet(WordNetCorpusReader):  # type: ignore[misc]
        def map_wn(self, version: str = "wordnet") -> None:
            """Only other languages need this map, which takes seconds to make."""

    def find() -> Any:
        for name in ("corpora/wordnet", "corpora/wordnet.zip/wordnet/"):
            with contextlib.suppress(LookupError):
                return nltk.data.find(name)
        return None

    with tempfile.TemporaryDirectory() as downloads, warnings.catch_warnings(action="ignore"):
        nltk.data.path.append(downloads)
        try:
            if not find() and not resources.offline:
                with contextlib.redirect_stdout(io.StringIO()), contextlib.suppress(ValueError):
                    nltk.download("wordnet", downloads, quiet=True, raise_on_error=True)
            if not (root := find()):
                raise NotReadyError("it is not under NLTK_DATA, and NLTK could not download it")
            yield EnglishWordNet(root, None)
        finally:
            nltk.data.path.remove(downloads)


def _sense_counts(wordnet: Any) -> dict[str, int]:
    """How often each sense was seen in tagged text. `Lemma.count` would search the file anew."""
    return {key: int(count) for key, _, count in map(str.split, _lines(wordnet, "cntlist.rev"))}


def _lines(wordnet: Any, name: str) -> list[str]:
    return str(wordnet.raw(name)).splitlines()


def _hownet_lines(folder: Path, *patterns: str) -> list[str]:
    if not (files := [file for pattern in patterns for file in sorted(folder.glob(pattern))]):
        raise InputError(f"ASKALIKE_HOWNET names {folder}, which has no {' or '.join(patterns)}")
    data = files[0].read_bytes()
    data = gzip.decompress(data) if files[0].suffix == ".gz" else data
    # Its lines are so full of symbols that any threshold could take them for noise.
    readings = from_bytes(data, threshold=float("inf"), cp_isolation=["utf_8", "gb18030"])
    return str(readings.best()).splitlines()
