from itertools import product

import numpy as np
import pytest
import torch
import torchcrf
from torch.nn.utils.rnn import pad_sequence

from xlam.mining.bert import Window
from xlam.mining.crf import UNKNOWN, Crf, tag_names
from xlam.mining.passages import Passage, Sentence
from xlam.mining.presets import Settings
from xlam.mining.tagger import Tagger, find_units
from xlam.text.tags import read_tags, write_tags


def randomised(crf, seed):
    torch.manual_seed(seed)
    for weights in crf.parameters():
        weights.data.normal_()
    return crf


def path_chances(crf, emissions, names, scheme):
    """Every well-formed path and its probability, by enumeration."""
    scores = {}
    for path in product(range(len(names)), repeat=len(emissions)):
        tags = [names[number] for number in path]
        if write_tags(read_tags(tags)[0], len(tags), scheme) == tags:
            moves = crf.moves[list(path[:-1]), list(path[1:])].sum()
            scores[path] = (
                crf.start[path[0]] + emissions[range(len(path)), list(path)].sum() + moves + crf.end[path[-1]]
            )
    return dict(zip(scores, torch.stack(list(scores.values())).softmax(0).tolist(), strict=True))


@pytest.mark.parametrize("seed", range(5))
def test_agrees_with_pytorch_crf(seed):
    ours, peer = randomised(Crf(tag_names("XY", "iob2"), None), seed), torchcrf.CRF(5, batch_first=True)
    peer.load_state_dict(
        {"start_transitions": ours.start, "end_transitions": ours.end, "transitions": ours.moves}
    )
    lengths = np.array([7, 1, 30, 7, 2, 12])
    emissions, tags = torch.randn(lengths.sum(), 5, requires_grad=True), torch.randint(5, (lengths.sum(),))
    padded, padded_tags, mask = (
        pad_sequence(values.split(lengths.tolist()), batch_first=True)
        for values in (emissions, tags, torch.ones_like(tags).bool())
    )
    found = ours.log_likelihood(emissions, tags.numpy(), lengths)
    expected = peer(padded, padded_tags, mask, reduction="none")
    torch.testing.assert_close(found, expected, atol=1e-4, rtol=1e-5)
    gradients = [torch.autograd.grad(value.sum(), emissions)[0] for value in (found, expected)]
    torch.testing.assert_close(*gradients, atol=1e-4, rtol=1e-4)
    assert ours.best_paths(emissions, lengths).tolist() == [
        tag for path in peer.decode(padded, mask) for tag in path
    ]


@pytest.mark.parametrize("scheme", ["iob2", "bioul"])
def test_no_path_has_o_and_then_i(scheme):
    names = tag_names("XY", scheme)
    crf, lengths = randomised(Crf(names, scheme), 0), np.arange(1, 40)
    emissions = torch.randn(lengths.sum(), len(names)) * 5
    emissions[:, [names.index("O"), names.index("I-X")]] += 10
    for path in np.split(crf.best_paths(emissions, lengths), np.cumsum(lengths)[:-1]):
        tags = [names[number] for number in path]
        assert write_tags(read_tags(tags)[0], len(tags), scheme) == tags


def test_unknown_tags_are_summed_over_and_alone_give_no_loss():
    names = tag_names("X", "bioul")
    crf = randomised(Crf(names, "bioul"), 1)
    emissions = torch.randn(7, len(names), requires_grad=True)
    found = crf.log_likelihood(
        emissions, np.array([1, UNKNOWN, UNKNOWN, 0, *[UNKNOWN] * 3]), np.array([4, 3])
    )
    chances = path_chances(crf, emissions[:4], names, "bioul")
    assert found[0].exp().item() == pytest.approx(
        sum(p for path, p in chances.items() if path[::3] == (1, 0)), 1e-4
    )
    found.sum().backward()
    assert found[1] == 0
    assert emissions.grad[4:].abs().max() < 1e-6 < emissions.grad[:4].abs().max()


@pytest.mark.parametrize(("scheme", "seed"), list(product(["iob2", "bioul"], range(4))))
def test_a_span_s_confidence_is_the_chance_of_exactly_that_span(scheme, seed):
    settings = Settings(scheme=scheme, context=False, rnn_size=2)
    tagger = randomised(Tagger(4, ["X"], settings), seed).requires_grad_(False)
    tagger.emit.bias[0] -= 2
    sentence = Sentence([(n, n + 1) for n in range(4)], [Window((0,) * 4)], np.zeros((4, 2), int), [0] * 6)
    states = torch.randn(8, tagger.width)
    [units] = find_units([(tagger, states)], [Passage([sentence, sentence])])
    assert units
    for first, last, label, _, confidence in units:
        start = first // 4 * 4
        chances = path_chances(tagger.crf, tagger.emit(states[start : start + 4]), tagger.tags, scheme)
        chunk = label, first - start, last - start
        right = sum(p for path, p in chances.items() if chunk in read_tags([tagger.tags[n] for n in path])[0])
        assert confidence == pytest.approx(right, abs=1e-5)


def test_sure_and_wrong_emissions_still_give_the_exact_loss_and_a_gradient():
    names = tag_names("X", "bioul")
    emissions = torch.zeros(2, len(names))
    emissions[0, names.index("O")] = emissions[1, names.index("L-X")] = (
        200  # The second cannot follow the first.
    )
    emissions.requires_grad_()
    found = Crf(names, "bioul").log_likelihood(emissions, np.array([names.index("U-X"), 0]), np.array([2]))
    found.backward()
    assert found.item() == pytest.approx(-200 - np.log(3))
    assert emissions.grad[0, names.index("U-X")] == pytest.approx(1)
