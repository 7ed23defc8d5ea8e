"""From a CRF's scores to spans, each with the chance that it is exactly right."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray
from torch import Tensor

from xlam.mining.crf import Crf
from xlam.mining.layers import Ints
from xlam.mining.passages import Unit
from xlam.text.tags import read_tags

Weights = NDArray[np.float64]


def decode(
    crf: Crf, tags: Sequence[str], emissions: Tensor, lengths: Ints, least_chance: float | None
) -> list[Unit]:
    """Spans that do not overlap, in order, with their words counted through all the sequences.

    Those with at least `least_chance` are taken first, the likeliest foremost. The best path fills the gaps.
    F1 gains from that, since a span's chance adds up all the paths that hold it.
    """
    chances = _Chances(crf, tags, emissions, lengths)
    likely = [] if least_chance is None else sorted(chances.above(least_chance), key=lambda u: -u.confidence)
    taken, units = np.zeros(len(emissions), bool), []
    for unit in [*likely, *chances.on_path(crf.best_paths(emissions, lengths))]:
        if not taken[unit.first : unit.last].any():
            taken[unit.first : unit.last] = True
            units.append(unit)
    return sorted(units)


class _Chances:
    """A span is grown word by word. Its `weight` is the log weight of all that leads to its latest tag."""

    def __init__(self, crf: Crf, tags: Sequence[str], emissions: Tensor, lengths: Ints) -> None:
        self.before, self.emissions, self.after, self.moves = (
            part.cpu().numpy() for part in crf.lattice(emissions, lengths)
        )
        self.tags = tags
        self.opening = np.flatnonzero([tag[0] in "BU" for tag in tags])
        self.inner = np.flatnonzero([tag[0] in "IL" for tag in tags])
        self.closes = np.zeros(len(emissions), bool)
        self.closes[np.cumsum(lengths) - 1] = True

    def _step(self, word: Ints, tag: Ints, weight: Weights) -> tuple[Weights, Weights, Weights]:
        """The chance that each span ends here; and for each inner tag, the weight and chance of going on."""
        onward = np.ix_(word + ~self.closes[word], self.inner)
        weights = weight[:, None] + self.moves[np.ix_(tag, self.inner)] + self.emissions[onward]
        weights[self.closes[word]] = -np.inf
        longer = np.exp(weights + self.after[onward])
        return (np.exp(weight + self.after[word, tag]) - longer.sum(1)).clip(0, 1), weights, longer

    def _units(self, first: Ints, word: Ints, tag: Ints, chance: Weights) -> Iterator[Unit]:
        for start, end, number, own in zip(*(a.tolist() for a in (first, word, tag, chance)), strict=True):
            yield Unit(start, end + 1, self.tags[number][2:], confidence=own)

    def above(self, least: float) -> Iterator[Unit]:
        """At most `1 / least` spans are growing at any word, so the cost is linear in length."""
        reached = (self.before + self.emissions)[:, self.opening]
        first, column = np.nonzero(reached + self.after[:, self.opening] >= np.log(least))
        word, tag, weight = first, self.opening[column], reached[first, column]
        while len(first):
            ending, weights, longer = self._step(word, tag, weight)
            sure = ending >= least
            yield from self._units(first[sure], word[sure], tag[sure], ending[sure])
            row, column = np.nonzero(longer >= least)
            first, word, tag, weight = first[row], word[row] + 1, self.inner[column], weights[row, column]

    def on_path(self, path: Ints) -> Iterator[Unit]:
        chunks = read_tags([self.tags[number] for number in path])[0]
        first, word = np.array([(chunk.first, chunk.last - 1) for chunk in chunks], np.int64).reshape(-1, 2).T
        # Only moves within a span are summed: one between two sequences may be barred.
        moves = np.where(np.isin(path, self.inner), self.moves[np.roll(path, 1), path], 0)
        sums = np.cumsum(self.emissions[np.arange(len(path)), path] + moves)
        weight = (self.before + self.emissions)[first, path[first]] + sums[word] - sums[first]
        return self._units(first, word, path[word], self._step(word, path[word], weight)[0])
