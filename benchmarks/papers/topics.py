"""The WMF-LDA paper's table: five categories of the Fudan corpus, clustered by topics alone.

python -m benchmarks.papers.topics DATA [--seeds N]
"""

import argparse
import math
import re
import time
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import numpy as np
from sklearn.cluster import KMeans
from sklearn.metrics.cluster import contingency_matrix

from askalike import Progress, Settings
from benchmarks.datasets import print_header, print_row, read_rows
from ingest_plugins.analysis import Analysis
from ingest_plugins.encoder import MULTILINGUAL, load_encoder
from ingest_plugins.topics import TopicModel
from mappings.batches import batched
from mappings.fields import Floats
from rescorer.standalone import Standalone

PAPERS_TOPICS = 400
PASSES = 5  # As the ingest plugin makes over a thousand texts.
PUBLISHED = {"LDA": 0.681, "WMF-LDA": 0.725}

# Each can name the category: a catalogue card, a journal's masthead, and a library class number.
_GIVEAWAYS = (
    re.compile(r"\A.*?【\s*正\s*文\s*】", re.DOTALL),
    re.compile(r"\A(?:.*\n){0,3}?.*(?:第\s*\d+\s*期|No\.?\s*\d).*\n"),
    re.compile(r"^.*分\s*类\s*[号名].*$", re.MULTILINE),
)


def stripped(article: str) -> str:
    for giveaway in _GIVEAWAYS:
        article = giveaway.sub("", article)
    return article


def plain_lda(texts: Sequence[Analysis], *, topics: int, seed: int) -> TopicModel | None:
    """Every word but the stop words, and vectors of zeros, so that none merges with another."""
    return TopicModel.fit(
        texts,
        lambda words: np.zeros((len(words), 1), np.float32),
        topics=topics,
        passes=PASSES,
        keep=lambda word: not word.is_stop,
        seed=seed,
    )


def clusters_of(model: TopicModel, texts: Sequence[Analysis], count: int, seed: int) -> list[int]:
    """By k-means on square roots, which is how the ingest plugin stores distributions."""
    shares: Floats = np.vstack([model.distributions(batch) for batch in batched(texts, 20)])
    return list(KMeans(count, n_init=10, random_state=seed).fit_predict(np.sqrt(shares)))


def clustering_f1(labels: Sequence[str], clusters: Sequence[int]) -> float:
    """The paper's measure: each category's best F1 over the clusters, weighted by its size."""
    counts = contingency_matrix(labels, clusters)
    sizes = counts.sum(axis=1)
    best = (2 * counts / (sizes[:, None] + counts.sum(axis=0))).max(axis=1)
    return float(best @ sizes / sizes.sum())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of public data sets")
    parser.add_argument("--seeds", type=int, default=3, help="runs to average")
    arguments = parser.parse_args()
    rows, resources = read_rows(arguments.data, "clustering/fudan5"), Settings.load().resources
    labels, started = [row["label"] for row in rows], time.process_time()
    analyse = Standalone.shipped(resources, None, Progress()).analyser.analyse
    encode = load_encoder(MULTILINGUAL, resources).encode
    texts = [analyse(stripped(row["text"])) for row in rows]
    reading = time.process_time() - started

    methods: dict[str, Callable[..., TopicModel | None]] = {
        "LDA": partial(plain_lda, texts),
        "WMF-LDA": partial(TopicModel.fit, texts, encode, passes=PASSES),
    }
    print_header(
        "Method", "Topics", "Paper's F1", "F1", "Lowest", "Highest", "Words", "CPU s a run"
    )
    for topics in (math.isqrt(len(texts)), PAPERS_TOPICS):  # The plugin's number, and the paper's.
        for name, fit in methods.items():
            runs, words, started = [], 0, time.process_time()
            for seed in range(arguments.seeds):
                model = fit(topics=topics, seed=seed)
                assert model
                words = len(model.likelihoods)
                runs.append(clustering_f1(labels, clusters_of(model, texts, len({*labels}), seed)))
            seconds = reading + (time.process_time() - started) / arguments.seeds
            published = PUBLISHED[name] if topics == PAPERS_TOPICS else ""
            spread = float(np.mean(runs)), min(runs), max(runs)
            print_row(name, topics, published, *spread, words, round(seconds))


if __name__ == "__main__":
    main()
