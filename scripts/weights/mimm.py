"""Trains the shipped MIMM."""

import random

from safetensors.numpy import load_file, save_file

from mappings.progress import Progress
from rescorer.examples import Example, mined_examples
from rescorer.matcher import WEIGHTS
from rescorer.mimm import Mimm, Shape
from rescorer.training import Schedule, Trainer
from rescorer.word_vectors import WordVectors
from scripts.weights.vectors import DISTILLED, LEARNED, first_vectors
from scripts.weights.workshop import PUBLIC_PAIRS, Workshop

SCHEDULE = Schedule(epochs=4, word_rate=3e-3)
UNRELATED_SHARE = 0.04  # The public negatives are all near misses.


def train(shop: Workshop) -> None:
    trainer = Trainer(starting_vectors(shop), Mimm(Shape(DISTILLED + LEARNED)))
    trainer.fit(_examples(shop), SCHEDULE, Progress())
    (WEIGHTS / "mimm.safetensors").write_bytes(trainer.bundle())


def starting_vectors(shop: Workshop) -> WordVectors:
    file = shop.work / "word-vectors.safetensors"
    if not file.exists():
        written = [
            text
            for faq in shop.faqs(for_mimm=True)
            for entry in faq.entries
            for text in (entry.question, entry.answer, *entry.queries)
        ]
        texts = [shop.analyse(text) for text in shop.pool() + written * 3]
        save_file(first_vectors(texts, shop.english, shop.multilingual).arrays, file)
    return WordVectors(load_file(file))


def _examples(shop: Workshop) -> list[Example]:
    examples, chance = [], random.Random(0)
    for name, pairs in shop.pairs(for_mimm=True).items():
        texts = [(shop.analyse(it.a), shop.analyse(it.b)) for it in pairs]
        labelled = [
            Example(text, it.label, it.label or None) for text, it in zip(texts, pairs, strict=True)
        ]
        examples += labelled if name in PUBLIC_PAIRS else labelled * 2
        for _ in range(int(UNRELATED_SHARE * len(texts))):
            examples.append(
                Example((chance.choice(texts)[0], chance.choice(texts)[1]), False, False)
            )
    for faq in shop.faqs(for_mimm=True):
        phrasings = [(entry.question, *entry.queries) for entry in faq.entries]
        members = [shop.analyse(text) for each in phrasings for text in each]
        groups = [number for number, each in enumerate(phrasings) for _ in each]
        vectors = shop.encode(shop.encoder_for(faq.name), members)
        examples += mined_examples(members, groups, vectors, per_text=2)
    return examples
