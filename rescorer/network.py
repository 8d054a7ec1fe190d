"""The small network that weighs features, for the ranker and the comparer. Needs no PyTorch."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from ingest_plugins.runtime import one_blas_thread
from mappings.entries import digest_of
from mappings.fields import Floats

Loss = Callable[[Floats], tuple[float, Floats]]
"""From logits to a total loss and its gradient."""

_WEIGHTS = ("linear", "intercept", "hidden", "biases", "outputs")


@dataclass(frozen=True, slots=True, eq=False)
class Network:
    """A linear model beside one hidden layer, over standardised features."""

    mean: Floats
    spread: Floats
    linear: Floats
    intercept: Floats
    hidden: Floats
    biases: Floats
    outputs: Floats

    @classmethod
    def untrained(cls, features: Floats, units: int, seed: int = 0) -> Self:
        width = features.shape[1]
        chance = np.random.default_rng(seed)
        spread = features.std(axis=0)
        parts = (
            features.mean(axis=0),
            np.where(spread > 1e-6, spread, 1),
            np.zeros(width),
            np.zeros(1),
            chance.normal(0, 0.5 / np.sqrt(width), (width, units)),
            np.zeros(units),
            chance.normal(0, 0.1, units),
        )
        return cls(*(part.astype(np.float32) for part in parts))

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Any], name: str) -> Self:
        return cls(*(arrays[f"{name}.{field.name}"] for field in fields(cls)))

    def to_arrays(self, name: str) -> dict[str, Any]:
        return {
            f"{name}.{it.name}": np.ascontiguousarray(getattr(self, it.name)) for it in fields(self)
        }

    def logits(self, features: Floats) -> Floats:
        return self._forward((features - self.mean) / self.spread)[0]

    @one_blas_thread
    def fitted(
        self,
        features: Floats,
        loss: Loss,
        *,
        pull: float,
        afresh: bool = False,
        signs: Sequence[int] = (),
    ) -> Self:
        """Minimise the loss, with the weights pulled toward their present values or toward zero.

        `signs` holds each linear weight to one side of zero, or with 0 leaves it free.
        """
        from scipy.optimize import minimize

        inputs = ((features - self.mean) / self.spread).astype(np.float32)
        start = np.concatenate([getattr(self, name).ravel() for name in _WEIGHTS]).astype(float)
        sides = [*signs, *[0] * (len(start) - len(signs))]
        bounds = [(0 if side > 0 else None, 0 if side < 0 else None) for side in sides]
        anchor = np.zeros_like(start) if afresh else start

        def objective(flat: NDArray[np.float64]) -> tuple[float, NDArray[np.float64]]:
            network = self._with(flat)
            logits, active = network._forward(inputs)
            value, slope = loss(logits)
            inner = slope[:, None] * network.outputs * (1 - active**2)
            parts = slope @ inputs, slope.sum(), inputs.T @ inner, inner.sum(axis=0), slope @ active
            gradient = np.concatenate([np.ravel(part) for part in parts])
            away = flat - anchor
            return value + pull * float(away @ away) / 2, gradient + pull * away

        return self._with(
            minimize(
                objective,
                start,
                jac=True,
                method="L-BFGS-B",
                bounds=bounds,
                options={"maxiter": 200},
            ).x
        )

    def rescaled(self, slope: float, shift: float) -> Self:
        return replace(
            self,
            linear=self.linear * slope,
            outputs=self.outputs * slope,
            intercept=self.intercept * slope + shift,
        )

    def _forward(self, inputs: Floats) -> tuple[Floats, Floats]:
        active = np.tanh(inputs @ self.hidden + self.biases)
        return inputs @ self.linear + active @ self.outputs + self.intercept, active

    def _with(self, flat: NDArray[np.float64]) -> Self:
        shapes = [getattr(self, name).shape for name in _WEIGHTS]
        parts = np.split(flat.astype(np.float32), np.cumsum([np.prod(it) for it in shapes[:-1]]))
        return type(self)(self.mean, self.spread, *map(np.reshape, parts, shapes))


def stamp(features: Sequence[str]) -> dict[str, Any]:
    """An array to keep with fitted weights, which says what they were fitted over."""
    return {"features": np.frombuffer(digest_of(features).encode(), np.uint8)}


def is_over(arrays: Mapping[str, Any], features: Sequence[str]) -> bool:
    return np.array_equal(arrays.get("features", ()), stamp(features)["features"])


def sigmoid(logits: Floats) -> Floats:
    return np.asarray(0.5 + 0.5 * np.tanh(logits / 2), np.float32)


def softmax(logits: Floats) -> Floats:
    raised: Floats = np.exp(logits - logits.max(axis=-1, keepdims=True))
    raised /= raised.sum(axis=-1, keepdims=True)
    return raised


def logistic_loss(labels: NDArray[Any], weights: Floats) -> Loss:
    def loss(logits: Floats) -> tuple[float, Floats]:
        each = np.logaddexp(0, logits) - labels * logits
        return float(each.astype(float) @ weights), ((sigmoid(logits) - labels) * weights).astype(
            np.float32
        )

    return loss


def choice_loss(sizes: NDArray[np.intp], chosen: NDArray[np.intp], weights: Floats) -> Loss:
    """Rows come in runs of these sizes, and in each run the row at one place is right."""
    starts = np.cumsum(sizes) - sizes

    def loss(logits: Floats) -> tuple[float, Floats]:
        totals = np.logaddexp.reduceat(logits.astype(float), starts)
        slope = np.exp(logits - np.repeat(totals, sizes))
        slope[starts + chosen] -= 1
        value = float((totals - logits[starts + chosen]) @ weights)
        return value, (slope * np.repeat(weights, sizes)).astype(np.float32)

    return loss
