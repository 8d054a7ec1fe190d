"""The small network that weighs features, and its losses."""

import numpy as np
import pytest
from scipy.optimize import approx_fprime
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

from rescorer.network import Network, choice_loss, logistic_loss, sigmoid, softmax

FEATURES = np.random.default_rng(0).normal([0, 50, 0], [1, 20, 1], (300, 3)).astype(np.float32)
OPPOSED = (FEATURES[:, 0] > 0) != (FEATURES[:, 2] > 0)
EVENLY = np.ones(len(FEATURES), np.float32)


def fitted(labels, *, units, seed=0):
    start = Network.untrained(FEATURES, units, seed)
    return start.fitted(FEATURES, logistic_loss(labels, EVENLY), pull=0.01, afresh=True)


@pytest.fixture(scope="module")
def network():
    return fitted(OPPOSED, units=8)


def test_the_choice_loss_is_the_surprise_at_each_right_row():
    loss = choice_loss(np.array([2, 3]), np.array([0, 2]), np.array([1.0, 2.0]))
    value, _ = loss(np.log([3, 1, 1, 2, 5]))
    assert value == pytest.approx(-np.log(3 / 4) - 2 * np.log(5 / 8))


@pytest.mark.parametrize(
    "loss",
    [
        logistic_loss(np.array([1, 0, 0, 1, 1]), np.array([1, 2, 3, 4, 0.5])),
        choice_loss(np.array([2, 3]), np.array([1, 0]), np.array([1.0, 2.0])),
    ],
)
def test_a_loss_gives_its_own_gradient(loss):
    logits = np.array([0.3, -2, 1.5, 0, 4])
    assert loss(logits)[1] == pytest.approx(approx_fprime(logits, lambda it: loss(it)[0]), abs=1e-4)


def test_without_hidden_units_it_is_logistic_regression():
    labels = np.random.default_rng(1).random(len(FEATURES)) < expit(FEATURES @ [1, 0.05, 0] - 2)
    expected = LogisticRegression(C=1e6, tol=1e-8).fit(FEATURES.astype(float), labels)
    logits = fitted(labels, units=0).logits(FEATURES)
    np.testing.assert_allclose(logits, expected.decision_function(FEATURES), atol=0.02)


def test_hidden_units_learn_what_no_line_can(network):
    assert np.mean((network.logits(FEATURES) > 0) == OPPOSED) > 0.97


def test_a_strong_pull_keeps_the_present_weights(network):
    moved = network.fitted(FEATURES, logistic_loss(~OPPOSED, EVENLY), pull=1e8)
    np.testing.assert_allclose(moved.logits(FEATURES), network.logits(FEATURES), atol=0.1)


def test_rescaling_and_storage_do_what_they_say_to_the_logits(network):
    logits = network.logits(FEATURES)
    for changed, expected in [
        (network.rescaled(2, -1), 2 * logits - 1),
        (Network.from_arrays(network.to_arrays("head"), "head"), logits),
    ]:
        np.testing.assert_allclose(changed.logits(FEATURES), expected, atol=1e-3)


def test_extreme_logits_give_probabilities():
    logits = np.array([-1e4, 0, 1e4], np.float32)
    assert sigmoid(logits).tolist() == [0, 0.5, 1]
    assert softmax(logits).tolist() == [0, 0, 1]
