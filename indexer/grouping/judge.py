"""Do two entries ask the same thing? From a scorer that compares two texts."""

from collections import Counter
from collections.abc import Sequence
from typing import Protocol

import numpy as np
from rapidfuzz.distance import Indel

from indexer.grouping.candidates import Scale
from indexer.grouping.snapshot import Snapshot
from mappings.fields import Floats, Vector, unit

Pair = tuple[int, int]

UNSURE = 0.4
"""For a pair that a moderator should see, and that is not grouped without one."""

_PHRASINGS_COMPARED = 3

# No labelled set of posts was at hand, so these are set by reasoning, to err towards not grouping.
_SPECIFIC_TITLE_BYTES = 20
_TELLING_BODY_BYTES, _LONG_BODY_BYTES = 40, 400
_TEMPLATE_TITLES = 5  # A body under more titles than this is a form's boilerplate.
_ON_TOPIC = 0.3  # The cosine of a title and a body that is about it.
_RELATED_TITLES = 0.2
_ALIKE_BODIES, _COPIED_BODIES = 0.65, 0.9  # Cosines.
_COPIED_SPELLING = 0.7
_OPENING = 80  # Characters.
_SAME_BODY = 0.9


class Scorer(Protocol):
    def scores(
        self, pairs: Sequence[tuple[str, str]], vectors: Floats
    ) -> Sequence[tuple[float, bool]]:
        """For each, the probability that it asks one thing, and whether its texts conflict.

        `vectors` is [pairs, 2, dimensions].
        """


class Judge:
    """Scores each pair once."""

    def __init__(self, snapshot: Snapshot, scorer: Scorer, scale: Scale) -> None:
        self.scored: dict[Pair, float] = {}
        self._conflicting: set[Pair] = set()
        self._snapshot, self._scorer, self._scale = snapshot, scorer, scale
        posts = {(snapshot.question(entry), body) for entry, body in snapshot.bodies.items()}
        titles = Counter(body for _, body in posts)
        self._bodies = {
            entry: body
            for entry, body in snapshot.bodies.items()
            if titles[body] <= _TEMPLATE_TITLES
        }

    def scores(self, pairs: Sequence[Pair]) -> list[float]:
        ordered = [(min(pair), max(pair)) for pair in pairs]
        if new := [pair for pair in dict.fromkeys(ordered) if pair not in self.scored]:
            self.scored.update(zip(new, self._with_bodies(new, self._questions(new)), strict=True))
        return [self.scored[pair] for pair in ordered]

    def conflict(self, a: int, b: int) -> bool:
        """They have been scored, and their questions name different numbers or opposite actions."""
        return (min(a, b), max(a, b)) in self._conflicting

    def _questions(self, pairs: Sequence[Pair]) -> list[float]:
        """Their first phrasings agree, or several others do.

        Among hundreds of phrasings of two neighbouring entries, some one pair always looks alike.
        """
        texts, plans = self._snapshot.texts, [self._rows_to_compare(*pair) for pair in pairs]
        rows = list({it: None for plan in plans for it in plan})
        known = unit(self._snapshot.vectors[np.array(rows)])
        compared = self._scorer.scores([(texts[one], texts[other]) for one, other in rows], known)
        scores = {pair: score for pair, (score, _) in zip(rows, compared, strict=True)}
        conflicts = {pair for pair, (_, it) in zip(rows, compared, strict=True) if it}
        self._conflicting.update(
            pair for pair, plan in zip(pairs, plans, strict=True) if plan[0] in conflicts
        )
        return [
            max(scores[first], sum(scores[it] for it in rest) / max(len(rest), 1))
            for first, *rest in plans
        ]

    def _rows_to_compare(self, a: int, b: int) -> list[Pair]:
        fewer, more = sorted(map(self._snapshot.rows, (a, b)), key=len)
        if len(more) == 1:
            return [(fewer[0], more[0])]
        some, vectors = fewer[:_PHRASINGS_COMPARED], self._snapshot.vectors
        nearest = (unit(vectors[some]) @ unit(vectors[more]).T).argmax(axis=1)
        return [(fewer[0], more[0]), *zip(some, (more[it] for it in nearest), strict=True)]

    def _with_bodies(self, pairs: Sequence[Pair], titles: Sequence[float]) -> list[float]:
        scores, bodies, posts = list(titles), self._bodies, []
        for place, (a, b) in enumerate(pairs):
            if a in bodies and b in bodies:
                if titles[place] >= _RELATED_TITLES or self._may_share_a_body(a, b):
                    posts.append(place)
            elif (a in bodies or b in bodies) and not self._is_specific(a if a in bodies else b):
                scores[place] = min(scores[place], UNSURE)
        if posts:
            both = [pairs[place] for place in posts]
            compared = self._scorer.scores(
                [(bodies[a], bodies[b]) for a, b in both],
                unit(self._snapshot.contexts[np.array(both)]),
            )
            for place, (body, _) in zip(posts, compared, strict=True):
                scores[place] = self._of_posts(pairs[place], titles[place], body)
        return scores

    def _may_share_a_body(self, a: int, b: int) -> bool:
        """Nothing less outweighs unrelated titles, and long bodies are slow to score."""
        is_long = any(len(self._bodies[it].encode()) > _LONG_BODY_BYTES for it in (a, b))
        return not is_long or self._are_near_copies(a, b)

    def _of_posts(self, pair: Pair, title: float, body: float) -> float:
        is_telling = all(len(self._bodies[it].encode()) >= _TELLING_BODY_BYTES for it in pair)
        if body >= _SAME_BODY and is_telling:
            is_reworded = title >= _RELATED_TITLES or any(map(self._is_on_topic, pair))
            return max(title, body) if is_reworded else UNSURE
        if not all(map(self._is_specific, pair)):
            return min(title, body)
        # Two people describe one problem at length in ways that the scorer tells apart. Between
        # near copies, though, what it finds is the point: another error code, another product.
        # And a body's vector is of its start, so it says nothing where two open in the same words.
        is_copied = self._are_near_copies(*pair) or self._are_spelt_alike(*pair, _OPENING)
        if self._body_cosine(*pair) >= _ALIKE_BODIES and not is_copied:
            return title
        return min(title, max(body, UNSURE))

    def _are_near_copies(self, a: int, b: int) -> bool:
        return self._body_cosine(a, b) >= _COPIED_BODIES or self._are_spelt_alike(a, b)

    def _are_spelt_alike(self, a: int, b: int, end: int | None = None) -> bool:
        one, other = self._bodies[a][:end], self._bodies[b][:end]
        return Indel.normalized_similarity(one, other) >= _COPIED_SPELLING

    def _body_cosine(self, a: int, b: int) -> float:
        return self._cosine(self._snapshot.contexts[a], self._snapshot.contexts[b])

    def _is_specific(self, post: int) -> bool:
        """Its title says what it is about."""
        is_long = len(self._snapshot.question(post).encode()) >= _SPECIFIC_TITLE_BYTES
        return is_long and self._is_on_topic(post)

    def _is_on_topic(self, post: int) -> bool:
        snapshot = self._snapshot
        title = snapshot.vectors[snapshot.starts[post]]
        return self._cosine(title, snapshot.contexts[post]) >= _ON_TOPIC

    def _cosine(self, one: Vector, other: Vector) -> float:
        return float(self._scale(np.array([unit(one) @ unit(other)]))[0])
