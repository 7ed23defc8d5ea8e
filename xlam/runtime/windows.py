"""Reading sequences of any length with a model that sees only so many pieces at once."""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

from xlam.document import Range
from xlam.runtime.device import halving

Forward = Callable[[Sequence[Sequence[int]]], list[NDArray[np.float32]]]


def windows(length: int, size: int) -> list[tuple[Range, Range]]:
    """The pieces that each window sees, and those of them that it answers for, away from its cut edges."""
    margin = size // 8
    found, done = [], 0
    while done < length:
        start = max(done - margin, 0)
        end = min(start + size, length)
        kept = end if end == length else end - margin
        found.append(((start, end), (done, kept)))
        done = kept
    return found


class Windowed:
    """Sequences of piece ids cut into numbered windows. `results` gets a row for each piece."""

    def __init__(self, sequences: Sequence[Sequence[int]], size: int, width: int) -> None:
        self._sequences = sequences
        self._parts = [
            (at, *window) for at, ids in enumerate(sequences) for window in windows(len(ids), size)
        ]
        self.lengths = [end - start for _, (start, end), _ in self._parts]
        self.results = [np.empty((len(ids), width), np.float32) for ids in sequences]

    def run(self, forward: Forward, batch: Sequence[int]) -> int:
        """Run the windows with these numbers, and return how many pieces that finished."""
        parts = [self._parts[number] for number in batch]
        outputs = halving(forward, [self._sequences[at][slice(*seen)] for at, seen, _ in parts])
        for (at, (offset, _), (start, end)), output in zip(parts, outputs, strict=True):
            self.results[at][start:end] = output[start - offset : end - offset]
        return sum(end - start for _, _, (start, end) in parts)
