import numpy as np
import pytest

from rescorer.fitting import Trial, adapted, first_places, thresholds_for
from rescorer.signals import SIGNALS
from rescorer.weighing import Weights, shipped_weights


def random_signals(chance, entries):
    scorer = shipped_weights().scorer
    signals = scorer.mean + scorer.spread * chance.normal(size=(entries, len(scorer.mean)))
    return signals[:, : len(SIGNALS)].astype("f")


def test_probabilities_of_rivals_never_pass_one_together():
    chance = np.random.default_rng(0)
    for entries in chance.integers(1, 12, 100):
        signals = random_signals(chance, entries)
        signals[:, 1:][chance.random(signals[:, 1:].shape) < 0.2] = np.nan
        scores = shipped_weights().probabilities(signals, range(entries))
        assert scores.min() >= 0
        assert scores.sum() <= 1 + 1e-5


def test_entries_with_one_answer_do_not_lower_each_other():
    twins = np.repeat(random_signals(np.random.default_rng(1), 1), 2, axis=0)
    rivals, allies = (shipped_weights().probabilities(twins, it) for it in ([0, 1], [0, 0]))
    assert allies[0] > rivals[0]


def test_a_collection_teaches_the_ranker_which_signal_to_trust():
    chance, telling = np.random.default_rng(2), SIGNALS.index("minhash")
    shortlists = [random_signals(chance, 5) for _ in range(900)]
    trials = [Trial(it, range(5), int(it[:, telling].argmax())) for it in shortlists]
    fitted = Weights.from_bytes(adapted(shipped_weights(), trials[:600]).to_bytes())
    before, after = (
        first_places(it.scorer, it.expected, trials[600:])[1].mean()
        for it in (shipped_weights(), fitted)
    )
    assert after > before + 0.2


def test_a_few_trials_change_nothing():
    trials = [Trial(random_signals(np.random.default_rng(3), 4), range(4), 0)] * 10
    assert adapted(shipped_weights(), trials) is shipped_weights()


def test_answers_from_a_threshold_up_average_the_precision_asked():
    scores = np.random.default_rng(4).uniform(0.3, 1, 5_000).astype("f")
    assert scores[scores >= np.interp(0.9, *thresholds_for(scores))].mean() == pytest.approx(
        0.9, abs=0.005
    )
