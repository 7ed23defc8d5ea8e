"""A linear-chain CRF that knows which tags may follow which. Its sequences lie end to end, with no mask."""

from collections.abc import Sequence
from copy import deepcopy
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from xlam.mining.layers import Ints, indices, offsets, pick, runs
from xlam.text.tags import Scheme

UNKNOWN = -1
_NEVER, _TINY = -1e5, 1e-280
_CELLS = {"cpu": 1 << 18, "cuda": 1 << 26}
"""How many moves are scored at once in the search for the best path."""


def tag_names(labels: Sequence[str], scheme: Scheme) -> list[str]:
    prefixes = "BILU" if scheme == "bioul" else "BI"
    return ["O", *(f"{prefix}-{label}" for label in labels for prefix in prefixes)]


def _may_follow(before: str, after: str, scheme: Scheme) -> bool:
    if after[0] in "IL":
        return before[0] in "BI" and before[2:] == after[2:]
    return scheme == "iob2" or before[0] not in "BI"


class _Steps:
    """The rows in order of time: the first word of every sequence, longest first, then every second word."""

    def __init__(self, lengths: Ints, backward: bool = False) -> None:
        longest_first = np.argsort(-lengths, kind="stable")
        sizes, starts = lengths[longest_first], offsets(lengths)[longest_first]
        times = runs(np.zeros_like(sizes), sizes)
        rows = np.repeat(starts + sizes - 1, sizes) - times if backward else runs(starts, sizes)
        self.order = rows[np.argsort(times, kind="stable")]
        self.sizes = np.bincount(times).tolist()

    def split(self, matrix: Tensor) -> tuple[Tensor, ...]:
        return pick(matrix, self.order).split(self.sizes)

    def join(self, steps: list[Tensor]) -> Tensor:
        return pick(torch.cat(steps), np.argsort(self.order))


class Lattice(NamedTuple):
    """Log weights for each word and tag. `before + emissions + after` is the log of that tag's chance."""

    before: Tensor
    emissions: Tensor
    after: Tensor
    moves: Tensor


class Crf(nn.Module):
    """With no `scheme`, every path is allowed."""

    def __init__(self, tags: Sequence[str], scheme: Scheme | None) -> None:
        super().__init__()
        self.start = nn.Parameter(torch.zeros(len(tags)))
        self.end = nn.Parameter(torch.zeros(len(tags)))
        self.moves = nn.Parameter(torch.zeros(len(tags), len(tags)))
        # The edges of a sequence allow what `O` allows.
        edged = ["O", *tags]
        allowed = [[not scheme or _may_follow(one, other, scheme) for other in edged] for one in edged]
        self.barred: Tensor
        self.register_buffer("barred", ~torch.tensor(allowed) * _NEVER, persistent=False)

    def _weights(self, dtype: torch.dtype = torch.float64) -> tuple[Tensor, Tensor, Tensor]:
        """Sums over paths leave the log scale for a moment, and need the range of float64 for that."""
        return (
            (self.start + self.barred[0, 1:]).to(dtype),
            (self.moves + self.barred[1:, 1:]).to(dtype),
            (self.end + self.barred[1:, 0]).to(dtype),
        )

    @staticmethod
    def _sweep(emissions: Tensor, steps: _Steps, start: Tensor, moves: Tensor) -> Tensor:
        """The log weight of all paths that arrive at each word and tag, before its own emission."""
        scores, chances = steps.split(emissions), moves.exp()
        arriving = [start.expand_as(scores[0])]
        for previous, size in zip(scores, steps.sizes[1:], strict=False):
            # As a product of matrices, a step needs no table of tags by tags for each sequence.
            left = (arriving[-1] + previous)[:size]
            scale = left.detach().amax(1, keepdim=True)
            arriving.append(((left - scale).exp() @ chances).clamp(min=_TINY).log() + scale)
        return steps.join(arriving)

    def _totals(self, emissions: Tensor, lengths: Ints) -> Tensor:
        start, moves, end = self._weights()
        reached = self._sweep(emissions, _Steps(lengths), start, moves) + emissions
        return (pick(reached, np.cumsum(lengths) - 1) + end).logsumexp(1)

    def log_likelihood(self, emissions: Tensor, tags: Ints, lengths: Ints) -> Tensor:
        """For each sequence, the log of the chance of all paths that agree with the tags that are known."""
        emissions, given = emissions.double(), indices(tags, emissions)[:, None]
        wrong = (given != UNKNOWN) & (given != torch.arange(emissions.shape[1], device=given.device))
        both = self._totals(torch.cat([emissions + wrong * _NEVER, emissions]), np.tile(lengths, 2))
        return (both[: len(lengths)] - both[len(lengths) :]).float()

    def best_paths(self, emissions: Tensor, lengths: Ints) -> Ints:
        """The tag of each word on its sequence's likeliest path."""
        start, moves, end = self._weights(torch.float32)
        steps, rows = _Steps(lengths), max(_CELLS[emissions.device.type] // moves.numel(), 1)
        scores = steps.split(emissions.float())
        best = [start + scores[0]]
        for score in scores[1:]:
            parts = best[-1][: len(score), :, None].split(rows)
            best.append(torch.cat([(part + moves).amax(1) for part in parts]) + score)
        path: list[Tensor] = []
        for reached in reversed(best):
            onward = end.repeat(len(reached), 1)
            if path:
                onward[: len(path[-1])] = moves.T[path[-1]]
            path.append((reached + onward).argmax(1))
        return steps.join(path[::-1]).cpu().numpy()

    def lattice(self, emissions: Tensor, lengths: Ints) -> Lattice:
        start, moves, end = self._weights()
        emissions = emissions.double()
        before = self._sweep(emissions, _Steps(lengths), start, moves)
        after = self._sweep(emissions, _Steps(lengths, backward=True), end, moves.T)
        return Lattice(before, emissions, after - (before + emissions + after).logsumexp(1, True), moves)


def mean_crf(crfs: Sequence[Crf]) -> Crf:
    if len(crfs) == 1:
        return crfs[0]
    mean = deepcopy(crfs[0])
    for name, weights in mean.named_parameters():
        weights.data = torch.stack([crf.get_parameter(name).data for crf in crfs]).mean(0)
    return mean
