"""MIMM's equations, against examples small enough to work by hand."""

from math import log, sqrt

import pytest
import torch

from ingest_plugins.lexicons import Part
from rescorer import mimm

ABLATIONS = {"plain": (False, False), "M1": (True, False), "M2": (False, True), "M3": (True, True)}


def one(*rows):
    """A batch of one."""
    return torch.tensor([rows], dtype=torch.float32)


def network_of(matching, differential_attention):
    torch.manual_seed(0)
    shape = mimm.Shape(6, 8, 4, matching=matching, differential_attention=differential_attention)
    return mimm.Mimm(shape).eval()


def random_pair():
    torch.manual_seed(1)
    parts = torch.tensor([[1, 2, 0]]), torch.tensor([[5, 1, 0, 3]])
    return torch.randn(1, 3, 6), parts[0], torch.randn(1, 4, 6), parts[1], torch.rand(1, 3, 4)


def test_a_words_share_of_its_text_follows_its_part_of_speech():
    weights = torch.tensor([1.0, 3.0, 4.0]).log()
    shares = mimm.weigh_parts(torch.tensor([[1, 0, 2, 2]]), one(1, 1, 1, 0), weights)
    torch.testing.assert_close(shares, one(3 / 8, 1 / 8, 4 / 8, 0))


def test_key_parts_of_speech_start_heavier_than_the_rest():
    weights = network_of(True, True).part_weights
    assert weights[Part.NOUN] == weights[Part.VERB] > weights[Part.OTHER]


def test_word_similarity_is_the_lexicons_or_else_the_cosine():
    first, second = one([3, 4], [0, 2]), one([1, 0], [1, 1])
    similarity = mimm.word_similarity(first, second, lexical=one([0.9, 0.1], [0, 0]))
    torch.testing.assert_close(similarity, one([0.9, 7 / (5 * sqrt(2))], [0, 1 / sqrt(2)]))


def test_a_matching_vector_is_the_other_text_weighted_by_softmax_similarity():
    similarity, other = one([log(3), 0, 9], [0, 0, 9]), one([4, 0], [0, 8], [99, 99])
    matches = mimm.matching_vectors(similarity, other, other_mask=one(1, 1, 0))
    torch.testing.assert_close(matches, one([3, 2], [2, 4]))


def test_feature_differences_are_manhattan_distances():
    differences = mimm.feature_differences(one([1, 2], [0, -1]), one([1, 2], [4, 0], [0, 0]))
    torch.testing.assert_close(differences, one([0, 5, 3], [4, 5, 1]))


def test_attention_goes_to_the_states_least_like_the_other_text():
    states = one([4, 0], [0, 4], [99, 99])
    differences = one([0, 0, 50], [0, 2 * log(3), 0], [50, 50, 50])  # Means of 0 and log 3.
    vector = mimm.differential_attention(states, differences, one(1, 1, 0), one(1, 1, 0))
    torch.testing.assert_close(vector, one(1, 3))


def test_the_contrastive_loss_draws_the_same_together_and_pushes_the_rest_to_the_margin():
    losses = mimm.contrastive_loss(one(0, 0.4, 0.4, 1.5), same=one(1, 1, 0, 0))
    torch.testing.assert_close(losses, one(0, 0.4**2 / 2, 0.6**2 / 2, 0))


def test_the_bilstm_is_pytorchs_own_whatever_the_padding():
    torch.manual_seed(0)
    ours, theirs = mimm.BiLstm(3, 2), torch.nn.LSTM(3, 2, batch_first=True, bidirectional=True)
    backwards = {f"{name}_reverse": it for name, it in ours.backwards.state_dict().items()}
    theirs.load_state_dict(ours.forwards.state_dict() | backwards)
    inputs = torch.randn(1, 5, 3)
    torch.testing.assert_close(ours(inputs, one(1, 1, 1, 0, 0))[:, :3], theirs(inputs[:, :3])[0])


@pytest.mark.parametrize("ablation", ABLATIONS)
def test_the_network_is_symmetric_and_blind_to_padding(ablation):
    network = network_of(*ABLATIONS[ablation])
    first, first_parts, second, second_parts, lexical = pair = random_pair()
    pad = torch.nn.functional.pad
    padded = pad(first, (0, 0, 0, 2), value=7), pad(first_parts, (0, 2), value=-1)

    expected = network(*pair)[:2]
    swapped = network(second, second_parts, first, first_parts, lexical.mT)
    lengthened = network(*padded, second, second_parts, pad(lexical, (0, 0, 0, 2)))
    torch.testing.assert_close(swapped[:2], expected)
    torch.testing.assert_close(lengthened[:2], expected)


def test_a_text_is_at_no_distance_from_itself():
    text = random_pair()[:2]
    assert network_of(True, True)(*text, *text, torch.eye(3)[None])[1].item() < 1e-3


def test_every_parameter_of_the_full_network_is_trained():
    network = network_of(True, True)
    logits, distance, _ = network(*random_pair())
    (logits.sum() + mimm.contrastive_loss(distance, torch.ones(1))).backward()
    assert [name for name, it in network.named_parameters() if not it.grad.any()] == []
