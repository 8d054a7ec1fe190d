"""The data and tools that every stage shares, and how the data is divided between the stages.

MIMM learns from one part of each set. The comparer and the ranker, which learn how far to trust
MIMM, learn from the other. No stage reads a split that the benchmarks report.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any
from zlib import crc32

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from benchmarks.datasets import read_rows
from ingest_plugins.analysis import Analyser, Analysis
from ingest_plugins.encoder import ENGLISH, MULTILINGUAL, Encoder, load_encoder
from ingest_plugins.lexicons import available_lexicons
from ingest_plugins.resources import Resources
from mappings.entries import digest_of
from mappings.fields import Floats
from mappings.progress import Progress
from scripts.corpus import FOLDER, WrittenFaq, WrittenPair, read_faq, read_forum, read_pairs

PUBLIC_PAIRS = {"qqp.train": 0.15, "afqmc.train": 0.15, "oppo_xiaobu.dev": 0.4}
"""With the share that MIMM does not see."""
_RIVALS = 2


class Workshop:
    def __init__(self, data: Path, work: Path, resources: Resources) -> None:
        self.data, self.work, self.resources = data, work, resources
        work.mkdir(parents=True, exist_ok=True)
        self.analyser = Analyser.on_host(resources, available_lexicons(resources, Progress()))
        self.analyse = cache(self.analyser.analyse)
        self.english = load_encoder(ENGLISH, resources)
        self.multilingual = load_encoder(MULTILINGUAL, resources)

    def rows(self, name: str) -> list[dict[str, Any]]:
        return read_rows(self.data, name)

    def encode(self, encoder: Encoder, texts: Sequence[Analysis]) -> Floats:
        strings = [text.text for text in texts]
        file = self.work / f"vectors-{digest_of(encoder.pin.revision, strings)}.npy"
        if not file.exists():
            np.save(file, encoder.encode(strings))
        vectors: Floats = np.load(file)
        return vectors

    def encode_pairs(self, encoder: Encoder, pairs: Sequence[WrittenPair]) -> Floats:
        sides = ([self.analyse(getattr(it, side)) for it in pairs] for side in "ab")
        return np.stack([self.encode(encoder, texts) for texts in sides], axis=1)

    def encoder_for(self, name: str) -> Encoder:
        return self.english if name.startswith(("en", "qqp")) else self.multilingual

    def pool(self) -> list[str]:
        """Unlabelled questions, without any text of a reported split."""
        names = ["pairs/qqp.dev", "pairs/afqmc.dev", "pairs/lcqmc.dev", "clustering/stackoverflow"]
        names += ["faq/insurance_zh.faq", "faq/insurance_zh.queries"]
        columns = ("a", "b", "text", "question")
        reported = {
            _key(row[it])
            for name in names
            for row in self.rows(name)
            for it in columns
            if it in row
        }
        pooled = (row["text"] for it in ("en", "zh") for row in self.rows(f"pools/questions_{it}"))
        return [text for text in pooled if _key(text) not in reported]

    def pairs(self, *, for_mimm: bool) -> dict[str, list[WrittenPair]]:
        sets = {}
        for name, unseen in PUBLIC_PAIRS.items():
            rows = self.rows(f"pairs/{name}")
            pairs = [WrittenPair(it["a"], it["b"], bool(it["label"]), "public") for it in rows]
            # As in its reported split, no Quora question is on both sides.
            keys = _components(pairs) if name.startswith("qqp") else [it.a + it.b for it in pairs]
            sets[name] = [
                it
                for it, key in zip(pairs, keys, strict=True)
                if (_chance(key) >= unseen) == for_mimm
            ]
        for language in ("en", "zh"):
            files = sorted((FOLDER / "pairs").glob(f"{language}-*.txt"))
            written = [pair for file in files for pair in read_pairs(file)]
            sets[language] = [it for it in written if (_chance(it.a) >= 0.6) == for_mimm]
        if not for_mimm:  # MIMM has no common space for the two languages.
            sets["both"] = read_pairs(FOLDER / "pairs" / "both-1.txt")
            for faq in self.faqs(for_mimm=False):
                sets.setdefault(f"{faq.name[:2]} neighbours", []).extend(_neighbours(faq))
            sets["zh forum"] = list(self._forum_pairs())
            sets["zh pool"] = self._pool_pairs()
        return sets

    def _pool_pairs(self) -> list[WrittenPair]:
        """Real questions, each with the one most like it in spelling, model-labelled.

        The texts are not ours to publish, so the file names them by their digests.
        """
        texts = {digest_of(row["text"]): row["text"] for row in self.rows("pools/questions_zh")}
        labelled = read_pairs(FOLDER / "pool-labels.txt")
        return [replace(it, a=texts[it.a], b=texts[it.b]) for it in labelled]

    def _forum_pairs(self) -> Iterator[WrittenPair]:
        """What a search for duplicates would meet there: rewordings, and the nearest others."""
        files = sorted((FOLDER / "forums").glob("zh-*.txt"))
        questions = [it for file in files for block in read_forum(file) for it in block]
        texts, owners = zip(
            *((text, number) for number, each in enumerate(questions) for text in each), strict=True
        )
        vectors = self.encode(self.multilingual, [*map(self.analyse, texts)])
        is_same = np.equal.outer(owners, owners)
        nearest = np.where(is_same, -1, vectors @ vectors.T).argsort(axis=1)[:, -_RIVALS:]
        rivals = sorted({(min(a, b), max(a, b)) for a, row in enumerate(nearest) for b in row})
        for one, other in (*np.argwhere(np.triu(is_same, 1)), *rivals):
            yield WrittenPair(texts[one], texts[other], bool(is_same[one, other]), "forum")

    def faqs(self, *, for_mimm: bool) -> list[WrittenFaq]:
        files = sorted((FOLDER / "faqs").glob("*.txt"))
        return [read_faq(it) for place, it in enumerate(files) if (place % 5 < 3) == for_mimm]


def _neighbours(faq: WrittenFaq) -> Iterator[WrittenPair]:
    """Questions on nearby matters, and on none: most of what a search for duplicates meets."""
    for place, entry in enumerate(faq.entries):
        nearby, further = faq.entries[place - 1], faq.entries[place - 7]
        yield WrittenPair(entry.question, nearby.question, False, "nearby")
        yield WrittenPair(entry.queries[place % 7], further.queries[place % 5], False, "further")
        for number in (2, 3, 4, 5):  # Longer and looser than a title.
            rival = faq.entries[place - number // 2].queries[(place + number) % 7]
            yield WrittenPair(entry.queries[number], rival, False, "nearby")
        yield WrittenPair(entry.question, faq.unanswered[place], False, "unanswered")


def _key(text: str) -> str:
    return re.sub(r"\W+", "", text.lower())


def _chance(key: str) -> float:
    return crc32(key.encode()) / 2**32


def _components(pairs: Sequence[WrittenPair]) -> list[str]:
    numbers: dict[str, int] = {}
    ends = np.array(
        [[numbers.setdefault(_key(it), len(numbers)) for it in (p.a, p.b)] for p in pairs]
    )
    links = coo_array((np.ones(len(pairs)), ends.T), shape=(len(numbers), len(numbers)))
    return [f"component {it}" for it in connected_components(links, directed=False)[1][ends[:, 0]]]
