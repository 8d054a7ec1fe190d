"""Streams in bounded pieces."""

import heapq
import random
from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

Element = TypeVar("Element")


def batched(
    elements: Iterable[Element], size: int, weight: Callable[[Element], int] = lambda _: 1
) -> Iterator[list[Element]]:
    """Each batch ends as soon as its weights reach `size`."""
    batch, total = [], 0
    for element in elements:
        batch.append(element)
        if (total := total + weight(element)) >= size:
            yield batch
            batch, total = [], 0
    if batch:
        yield batch


def sampled(elements: Iterable[Element], size: int) -> list[Element]:
    """A uniform sample in random order, the same for the same stream."""
    chance = random.Random(0)
    return heapq.nsmallest(size, elements, key=lambda _: chance.random())
