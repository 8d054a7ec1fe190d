"""Picks the pairs by which `rescorer.scales` calibrates an encoder."""

import orjson

from rescorer.scales import ANCHORS, levels_of
from scripts.weights.workshop import Workshop

PAIRS = 64


def train(shop: Workshop) -> None:
    anchors = {}
    for language in ("en", "zh"):
        entries = [
            it
            for faq in shop.faqs(for_mimm=True)
            if faq.name.startswith(language)
            for it in faq.entries
        ]
        pairs = [(it.question, it.queries[0]) for it in entries[:: len(entries) // PAIRS][:PAIRS]]
        anchors[language] = {"pairs": pairs, "levels": levels_of(shop.encoder_for(language), pairs)}
    ANCHORS.write_bytes(orjson.dumps(anchors, option=orjson.OPT_APPEND_NEWLINE))
