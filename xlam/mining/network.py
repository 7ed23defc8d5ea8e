"""An encoder with a tagger, a relater or both: its losses, and its answers."""

from collections.abc import Iterable, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional

from xlam.account import progress
from xlam.mining.bert import Bert, Window
from xlam.mining.int8 import Int8Bert
from xlam.mining.layers import Ints, computing_in, fast_type, indices, offsets, pick, runs
from xlam.mining.passages import Passage
from xlam.mining.presets import Settings
from xlam.mining.relaters import JointRelater, PairRelater, Question, WindowRelater, candidates, pair_windows
from xlam.mining.tagger import Tagger
from xlam.runtime.blocks import portions

IGNORED = -100
RELATION_WEIGHT = 2
KEPT_BYTES = 1_500_000_000
"""The most memory that the frozen layers' results may take. The rest are computed again in each epoch."""
_PIECES = {"cpu": 2_048, "cuda": 16_384}


class Reading(NamedTuple):
    """Vectors of some passages, one passage after another."""

    pieces: Tensor
    words: Tensor
    states: Tensor
    """The tagger's, for each word."""


class Network(nn.Module):
    def __init__(self, bert: Bert, settings: Settings, labels: list[str], relations: list[str]) -> None:
        super().__init__()
        self.bert, self.settings, self.labels, self.relations = bert, settings, labels, relations
        self.window = min(settings.window, bert.longest)
        self.tagger = Tagger(bert.width, labels, settings) if settings.spans else None
        self.relater: nn.Module | None = None
        classes = 1 + len(relations) * (1 + settings.reversed_relations)
        if relations and settings.relations == "joint" and self.tagger:
            self.relater = JointRelater(bert.width, self.tagger.width, labels, classes, settings)
        elif relations and settings.relations == "pairs":
            self.relater = PairRelater(bert.width, classes, settings)
        elif relations and settings.relations == "window":
            self.relater = WindowRelater(bert.width, labels, classes, settings)
        self.int8: Int8Bert | None = None
        """Stands in for `bert`, if set."""
        self._kept: dict[Window, Tensor] = {}

    @property
    def device(self) -> str:
        return next(self.parameters()).device.type

    @property
    def dtype(self) -> torch.dtype:
        return torch.float32 if self.settings.precision == "float32" else fast_type(self.device)

    @property
    def budget(self) -> int:
        """The word pieces to compute at once."""
        return _PIECES[self.device]

    def keep_frozen(self, passages: Iterable[Passage]) -> None:
        """Run the frozen layers over these passages now, once for all epochs. Given none, free the memory."""
        self._kept = {}
        if not self.bert.frozen or self.settings.relations == "pairs":
            return
        windows = dict.fromkeys(window for passage in passages for window in passage.windows)
        room = KEPT_BYTES // (self.bert.width * self.dtype.itemsize)
        chosen = sorted(next(portions(windows, self._length, room), []), key=self._length)
        self.eval()
        with progress("Frozen layers", len(chosen)) as advance, computing_in(self.dtype, self.device):
            for portion in portions(chosen, self._length, self.budget // 2):
                states = self.bert.lower(portion).to(self.dtype).split(list(map(self._length, portion)))
                self._kept.update(zip(portion, states, strict=True))
                advance(len(portion))

    def _length(self, window: Window) -> int:
        return len(self.bert.framed(window))

    def _encode(self, windows: Sequence[Window]) -> Tensor:
        """The last layer's states, special tokens included."""
        states = []
        with computing_in(self.dtype, self.device):
            for portion in portions(windows, self._length, self.budget):
                kept = [self._kept[window] for window in portion if window in self._kept]
                lower = torch.cat(kept) if len(kept) == len(portion) else self.bert.lower(portion)
                states.append(self.bert.upper(lower, list(map(self._length, portion))))
        return torch.cat(states)

    def _pieces(self, passages: Sequence[Passage]) -> Tensor:
        windows = [window for passage in passages for window in passage.windows]
        if self.int8:
            return torch.from_numpy(np.concatenate(self.int8.encode([window.first for window in windows])))
        lengths = np.array([len(window.first) for window in windows])
        return pick(self._encode(windows), runs(offsets(lengths + 2) + 1, lengths))

    def read(self, passages: Sequence[Passage], tagging: bool = True) -> Reading:
        pieces = self._pieces(passages).float()
        starts = offsets([passage.size for passage in passages])
        edges = np.concatenate([p.pieces + start for p, start in zip(passages, starts, strict=True)])
        words = (pick(pieces, edges[:, 0]) + pick(pieces, edges[:, 1])) / 2
        return Reading(pieces, words, self.tagger(words, passages) if self.tagger and tagging else words)

    def _pair_scores(self, questions: Sequence[Question], reading: Reading | None) -> Tensor:
        assert self.relater
        if isinstance(self.relater, PairRelater):
            windows = list(chain(*(pair_windows(question, self.window) for question in questions)))
            return self.relater(pick(self._encode(windows), offsets(list(map(self._length, windows)))))
        if isinstance(self.relater, WindowRelater):
            return self.relater(self._pieces([question.passage for question in questions]), questions)
        assert reading
        return self.relater(reading.words, reading.states, questions)

    def classes(self, question: Question) -> Ints:
        """The right class of each pair, or `IGNORED` where that is not known."""
        passage, found = question.passage, []
        for one, other in question.pairs.tolist():
            if passage.links is None or one in passage.unsure or other in passage.unsure:
                found.append(IGNORED)
            elif (label := passage.links.get((one, other))) in self.relations:
                found.append(1 + self.relations.index(label))
            elif (
                label := passage.links.get((other, one))
            ) in self.relations and self.settings.reversed_relations:
                found.append(1 + len(self.relations) + self.relations.index(label))
            else:
                found.append(0)
        return np.array(found, np.int64)

    def span_loss(self, passages: Sequence[Passage]) -> Tensor:
        """The tagger's summed loss, and with it that of a relater that shares its states."""
        assert self.tagger
        reading = self.read(passages)
        loss = self.tagger.loss(reading.states, passages)
        if isinstance(self.relater, JointRelater):
            questions = [Question(passage, candidates(passage, self.settings)) for passage in passages]
            if any(len(question.pairs) for question in questions):
                loss = loss + RELATION_WEIGHT * self.pair_loss(questions, reading)
        return loss

    def pair_loss(
        self, questions: Sequence[Question], reading: Reading | None = None, kept: float = 1
    ) -> Tensor:
        """The summed loss of some pairs. `kept` is the share of unrelated pairs that training samples.

        Allowing for it here leaves the model's probabilities true of all pairs.
        """
        scores = self._pair_scores(questions, reading).float()
        scores = torch.cat([scores[:, :1] + np.log(kept), scores[:, 1:]], 1)
        classes = indices(np.concatenate([self.classes(question) for question in questions]), scores)
        return functional.cross_entropy(scores, classes, ignore_index=IGNORED, reduction="sum")

    def pair_chances(
        self, questions: Sequence[Question], reading: Reading | None
    ) -> list[NDArray[np.float32]]:
        """For each question, its pairs' probabilities by class."""
        sizes = [len(question.pairs) for question in questions]
        if not any(sizes):
            return [np.zeros((0, 1), np.float32) for _ in questions]
        if isinstance(self.relater, WindowRelater) and reading:
            step = max(4 * self.budget // self.settings.relation_window, 1)
            each = reading.pieces.split([question.passage.size for question in questions])
            with computing_in(self.dtype, self.device):
                parts = [
                    self.relater(pieces, [Question(passage, pairs[start : start + step])])
                    for pieces, (passage, pairs) in zip(each, questions, strict=True)
                    for start in range(0, len(pairs), step)
                ]
        elif isinstance(self.relater, PairRelater):
            single = [
                Question(passage, pairs[at : at + 64])
                for passage, pairs in questions
                for at in range(0, len(pairs), 64)
            ]
            parts = [self._pair_scores(some, None) for some in portions(single, lambda q: len(q.pairs), 64)]
        else:
            parts = [self._pair_scores(questions, reading)]
        return np.split(torch.cat(parts).float().softmax(1).cpu().numpy(), np.cumsum(sizes)[:-1])
