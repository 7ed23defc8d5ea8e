"""Finding spans: a recurrent layer and a CRF over words, after one over the section's sentences."""

from bisect import bisect
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn

from xlam.mining.crf import Crf, mean_crf, tag_names
from xlam.mining.decoding import decode
from xlam.mining.layers import BiRnn, Ints, Rows, dropout, means, offsets, pick
from xlam.mining.passages import Passage, Unit, place_features
from xlam.mining.presets import Settings

_CONTEXT = 256
_ALONE = 0.08
"""The share of training passages whose sentences are read without context, as CoNLL will bring them."""


def sentence_lengths(passages: Sequence[Passage]) -> Ints:
    return np.concatenate([passage.lengths for passage in passages])


class _Context(nn.Module):
    """What a sentence is within its section: from its neighbours, its place and the section's opening."""

    def __init__(self, width: int, rate: float) -> None:
        super().__init__()
        self.own, self.opening = nn.Linear(width, _CONTEXT), nn.Linear(width, _CONTEXT)
        self.place = nn.Linear(len(place_features(0, 1)), _CONTEXT)
        self.rnn = BiRnn(_CONTEXT, _CONTEXT // 2, rate=rate)

    def forward(self, words: Tensor, passages: Sequence[Passage]) -> Tensor:
        lengths, counts, places = sentence_lengths(passages), [], []
        for passage in passages:
            size = len(passage.lengths)
            alone = self.training and torch.rand(()).item() < _ALONE
            counts += [1] * size if alone else [size]
            places.append(
                np.tile(np.array(place_features(0, 1), np.float32), (size, 1)) if alone else passage.places
            )
        sentences = means(words, offsets(lengths), lengths)
        openings = pick(sentences, np.repeat(offsets(counts), counts))
        place = torch.as_tensor(np.concatenate(places), device=words.device)
        inputs = (self.own(sentences) + self.opening(openings) + self.place(place)).tanh()
        return pick(self.rnn(inputs, Rows(counts, words)), np.repeat(np.arange(len(lengths)), lengths))


class Tagger(nn.Module):
    def __init__(self, width: int, labels: Sequence[str], settings: Settings) -> None:
        super().__init__()
        self.settings, self.tags = settings, tag_names(labels, settings.scheme)
        self.numbers = {tag: number for number, tag in enumerate(self.tags)}
        self.context = _Context(width, settings.rnn_dropout) if settings.context else None
        inputs = width + _CONTEXT * settings.context
        self.rnn = BiRnn(inputs, settings.rnn_size, settings.rnn, settings.rnn_layers, settings.rnn_dropout)
        self.width = 2 * settings.rnn_size + inputs * settings.context
        self.emit = nn.Linear(self.width, len(self.tags))
        self.crf = Crf(self.tags, settings.scheme)

    def forward(self, words: Tensor, passages: Sequence[Passage]) -> Tensor:
        """A state for each word."""
        words = dropout(words, self.settings.dropout, self.training)
        rows = Rows(sentence_lengths(passages), words)
        if not self.context:
            return self.rnn(words, rows)
        words = torch.cat([words, self.context(words, passages)], 1)
        return torch.cat([self.rnn(words, rows), words], 1)

    def emissions(self, states: Tensor) -> Tensor:
        with torch.autocast(states.device.type, enabled=False):
            return self.emit(states.float())

    def loss(self, states: Tensor, passages: Sequence[Passage]) -> Tensor:
        tags = np.concatenate([passage.tags for passage in passages])
        return -self.crf.log_likelihood(self.emissions(states), tags, sentence_lengths(passages)).sum()


def find_units(read: Sequence[tuple[Tagger, Tensor]], passages: Sequence[Passage]) -> list[list[Unit]]:
    """Each passage's spans, by the mean scores of some taggers, each with its own states."""
    tagger = read[0][0]
    crf = mean_crf([own.crf for own, _ in read])
    emissions = torch.stack([own.emissions(states) for own, states in read]).mean(0)
    starts = offsets([len(passage.words) for passage in passages]).tolist()
    found: list[list[Unit]] = [[] for _ in passages]
    for unit in decode(crf, tagger.tags, emissions, sentence_lengths(passages), tagger.settings.span_chance):
        at = bisect(starts, unit.first) - 1
        found[at].append(unit._replace(first=unit.first - starts[at], last=unit.last - starts[at]))
    return found
