"""Finding spans: a recurrent layer and a CRF over words, after one over the section's sentences."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn

from xlam.mining.crf import Crf, mean_crf, tag_names
from xlam.mining.layers import BiRnn, Ints, Rows, dropout, means, offsets, pick
from xlam.mining.passages import Passage, Unit, place_features
from xlam.mining.presets import Settings
from xlam.text.tags import read_tags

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
    """Each passage's spans, with the chance that each is exactly right.

    `read` pairs each tagger with its states. Their scores are averaged.
    """
    tagger = read[0][0]
    crf = mean_crf([own.crf for own, _ in read])
    emissions = torch.stack([own.emissions(states) for own, states in read]).mean(0)
    lengths = sentence_lengths(passages)
    path = crf.best_paths(emissions, lengths)
    before, scores, after, moves = (part.cpu().numpy() for part in crf.lattice(emissions, lengths))
    ends = set(np.cumsum(lengths).tolist())
    found, done = [], 0
    for passage in passages:
        units = []
        names = [tagger.tags[number] for number in path[done : done + len(passage.words)]]
        for label, first, last in read_tags(names)[0]:
            start, end = done + first, done + last
            tags = path[start:end]
            chance = before[start, tags[0]] + scores[range(start, end), tags].sum()
            chance += moves[tags[:-1], tags[1:]].sum()
            exact = np.exp(chance + after[end - 1, tags[-1]])
            if tagger.settings.scheme == "iob2" and end not in ends:  # Less the paths on which it goes on.
                inside = tagger.numbers[f"I-{label}"]
                exact -= np.exp(chance + moves[tags[-1], inside] + scores[end, inside] + after[end, inside])
            units.append(Unit(first, last, label, confidence=float(np.clip(exact, 0, 1))))
        found.append(units)
        done += len(passage.words)
    return found
