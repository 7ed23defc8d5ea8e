"""Three ways to label pairs of units.

Each gives scores over the classes: no relation, each label from the pair's first unit to its second, and
(with `reversed_relations`) each label the other way.
"""

from collections import Counter
from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional

from xlam.mining.bert import Window
from xlam.mining.crf import tag_names
from xlam.mining.layers import BiRnn, Ints, Rows, dropout, indices, means, offsets, pick, runs
from xlam.mining.passages import Passage
from xlam.mining.presets import Settings
from xlam.mining.tagger import sentence_lengths
from xlam.text.tags import Chunk, write_tags

_GAP_WORDS = 8
_BUCKETS = 16
_KERNELS = (3, 5, 7, 10)


class Question(NamedTuple):
    """Some pairs of a passage's units, as rows of two unit numbers."""

    passage: Passage
    pairs: Ints


def candidates(passage: Passage, settings: Settings) -> Ints:
    """The pairs to label. Each unit meets a bounded number of others, so the cost is linear in length."""
    size = len(passage.units)
    if passage.only_pair:
        return np.array([(0, 1)] * (size == 2), np.int64).reshape(-1, 2)
    following = np.minimum(size - 1 - np.arange(size), settings.reach)
    pairs = np.stack([np.repeat(np.arange(size), following), runs(np.arange(size) + 1, following)], 1)
    if settings.relations == "window":
        pieces = passage.unit_pieces()
        pairs = pairs[pieces[pairs[:, 1], 0] - pieces[pairs[:, 0], 1] <= settings.relation_distance]
    return pairs if settings.relations == "joint" else np.concatenate([pairs, pairs[:, ::-1]])


def _shared_pieces(question: Question) -> NDArray[np.float32]:
    """For each pair, the share of either unit's word pieces that the other has. Rare pieces weigh more."""
    ids = question.passage.ids
    bags = [set(ids[start:end]) for start, end in question.passage.unit_pieces().tolist()]
    weights = {piece: 1 / units for piece, units in Counter(chain(*bags)).items()}
    totals = np.array([sum(map(weights.__getitem__, bag)) for bag in bags])
    common = [
        sum(map(weights.__getitem__, bags[one] & bags[other])) for one, other in question.pairs.tolist()
    ]
    return (np.array(common)[:, None] / totals[question.pairs]).astype(np.float32)


class _UnitTags(nn.Module):
    """A vector for each position, saying where it stands in which kind of unit."""

    def __init__(self, labels: Sequence[str], size: int) -> None:
        super().__init__()
        self.numbers = {tag: number for number, tag in enumerate(tag_names(labels, "bioul"))}
        self.table = nn.Embedding(len(self.numbers), size)

    def tags(self, chunks: Sequence[Chunk], length: int) -> list[int]:
        longest_first = sorted(chunks, key=lambda chunk: chunk.first - chunk.last)
        return [self.numbers.get(tag, 0) for tag in write_tags(longest_first, length, "bioul")]

    def forward(self, tags: Sequence[int] | Ints) -> Tensor:
        return pick(self.table.weight, tags)


class JointRelater(nn.Module):
    """Reads the tagger's states again with the units marked, then the units in turn, then all near pairs."""

    def __init__(
        self, width: int, states: int, labels: Sequence[str], classes: int, settings: Settings
    ) -> None:
        super().__init__()
        size, self.rate = 2 * -(-settings.relation_size // 2), settings.relation_dropout
        self.narrow, self.marks = nn.Linear(states, size), _UnitTags(labels, size)
        self.word_rnn = BiRnn(size, size // 2, rate=self.rate)
        self.unit = nn.Sequential(nn.Linear(6 * size + width, size), nn.LayerNorm(size))
        self.unit_rnn = BiRnn(size, size // 2, layers=settings.relation_layers, rate=self.rate)
        self.roles, self.topic = nn.Linear(2 * size, 4 * size), nn.Linear(width, size)
        self.distances = nn.Embedding(3 * _BUCKETS, size)
        nn.init.normal_(self.distances.weight, std=0.3)
        self.match = nn.Linear(2 * size + 4, size)
        self.rivals, self.again = nn.Linear(2 * size, 2 * size), nn.Linear(size, size)
        self.classify = nn.Linear(2 * size, classes)

    def forward(self, words: Tensor, states: Tensor, questions: Sequence[Question]) -> Tensor:
        passages = [question.passage for question in questions]
        counts, lengths = [len(passage.units) for passage in passages], sentence_lengths(passages)
        sizes = [len(passage.words) for passage in passages]
        low = np.repeat(offsets(sizes), counts)
        first, last = np.array([unit[:2] for passage in passages for unit in passage.units]).T + low
        one, other = np.concatenate(
            [q.pairs + at for q, at in zip(questions, offsets(counts), strict=True)]
        ).T

        chunks = [[Chunk(unit.label, *unit[:2]) for unit in passage.units] for passage in passages]
        marks = self.marks(list(chain(*map(self.marks.tags, chunks, sizes))))
        marked = self.word_rnn(self.narrow(states) + marks, Rows(lengths, words))
        # The words between units, such as "because" and "however", often name the relation.
        opens, closes = np.diff(low, prepend=-1) > 0, np.diff(low, append=len(words)) > 0
        before = (first - np.where(opens, low, np.roll(last, 1))).clip(0, _GAP_WORDS)
        after = (np.where(closes, low + np.repeat(sizes, counts), np.roll(first, -1)) - last).clip(
            0, _GAP_WORDS
        )
        content = means(words, first, last - first)
        parts = [
            *(pick(marked, first), pick(marked, last - 1), means(marked, first, last - first)),
            *(means(marked, first - before, before), means(marked, last, after)),
            *(pick(marks, first), self._drop(content)),
        ]
        units = self._drop(self.unit(torch.cat(parts, 1)))
        units = torch.cat([units, self.unit_rnn(units, Rows([n for n in counts if n], words))], 1)

        left, right, query, key = self.roles(units).chunk(4, 1)
        topic = self.topic(self._drop(content)).tanh()
        # Less the passage's mean, a vector says what sets its unit apart.
        owner = np.repeat(np.arange(len(sizes)), counts)
        own = content - pick(means(words, offsets(sizes), sizes), owner)
        likeness = [
            functional.cosine_similarity(pick(v, one), pick(v, other))[:, None] for v in (content, own)
        ]
        shared = torch.as_tensor(np.concatenate(list(map(_shared_pieces, questions))), device=words.device)
        match = [pick(query, one) * pick(key, other), pick(topic, one) * pick(topic, other)]
        match += [4 * likeness[0] - 2, 8 * likeness[1], 12 * shared]
        sentence = np.searchsorted(np.cumsum(lengths), first, "right")
        gap = 2 * np.log2(1 + (first[other] - last[one]).clip(0))
        apart = (
            np.stack([other - one, sentence[other] - sentence[one], gap], 1).astype(int).clip(0, _BUCKETS - 1)
        )
        distances = self.distances(indices(apart + _BUCKETS * np.arange(3), words)).sum(1)
        pairs = functional.gelu(
            pick(left, one) + pick(right, other) + self.match(torch.cat(match, 1)) + distances
        )

        # A premise seldom supports two claims, so each pair also hears of its units' strongest other pairs.
        strongest = [
            pairs.new_zeros(len(units), pairs.shape[1]).scatter_reduce(
                0, indices(side, words)[:, None].expand_as(pairs), pairs, "amax"
            )
            for side in (one, other)
        ]
        left, right = self.rivals(self._drop(torch.cat(strongest, 1))).chunk(2, 1)
        second = functional.gelu(self.again(pairs) + pick(left, one) + pick(right, other))
        return self.classify(self._drop(torch.cat([pairs, second], 1)))

    def _drop(self, values: Tensor) -> Tensor:
        return dropout(values, self.rate, self.training)


class PairRelater(nn.Module):
    """The encoder reads the two units' texts as a sentence pair, with no context."""

    def __init__(self, width: int, classes: int, settings: Settings) -> None:
        super().__init__()
        self.rate = settings.relation_dropout
        self.pool, self.classify = nn.Linear(width, width), nn.Linear(width, classes)

    def forward(self, openings: Tensor) -> Tensor:
        return self.classify(dropout(self.pool(openings).tanh(), self.rate, self.training))


def pair_windows(question: Question, size: int) -> list[Window]:
    """The pairs as the encoder takes them. The longer text gives way if they do not fit."""
    ids = question.passage.ids
    texts = [ids[start:end] for start, end in question.passage.unit_pieces()]
    room, windows = size - 4, []
    for one, other in question.pairs:
        first = texts[one][: max(room // 2, room - len(texts[other]))]
        windows.append(Window(first, texts[other][: room - len(first)]))
    return windows


class WindowRelater(nn.Module):
    """A BiLSTM and a CNN over the word pieces around a pair, with all units and the pair itself marked."""

    def __init__(self, width: int, labels: Sequence[str], classes: int, settings: Settings) -> None:
        super().__init__()
        self.settings, size, filters = settings, settings.relation_size, settings.relation_filters
        self.marks, self.roles = _UnitTags(labels, 13), nn.Embedding(5, 3)
        # These few numbers alone say which pair is meant. At the usual size the text's vectors drown them,
        # and the model learns nothing but how common each class is.
        nn.init.normal_(self.roles.weight, std=width**0.5)
        nn.init.normal_(self.marks.table.weight, std=width**0.5 / 5)
        self.rnn = BiRnn(width + 16, size, "lstm", settings.relation_layers, settings.rnn_dropout)
        self.convolutions = nn.ModuleList(nn.Conv1d(2 * size, filters, kernel) for kernel in _KERNELS)
        self.hidden, self.classify = (
            nn.Linear(len(_KERNELS) * filters, 2 * size),
            nn.Linear(2 * size, classes),
        )

    def forward(self, pieces: Tensor, questions: Sequence[Question]) -> Tensor:
        rows, tags, roles, done = [], [], [], 0
        for passage, pairs in questions:
            units = passage.unit_pieces()
            chunks = [Chunk(unit.label, *edges) for unit, edges in zip(passage.units, units, strict=True)]
            marks = np.array(self.marks.tags(chunks, passage.size))
            for head, tail in units[pairs]:
                size = min(self.settings.relation_window, passage.size)
                centre = (max(head[0], tail[0]) + min(head[1], tail[1])) // 2
                window = np.arange(size) + np.clip(centre - size // 2, 0, passage.size - size)
                role = np.zeros(size, np.int64)
                for number, (start, end) in [(1, head), (3, tail)]:
                    role[(start < window) & (window < end)] = number + 1
                    role[window == start] = number
                rows.append(window + done)
                tags.append(marks[window])
                roles.append(role)
            done += passage.size
        lengths = np.array([len(window) for window in rows])
        seen = dropout(pick(pieces, np.concatenate(rows)), self.settings.relation_dropout, self.training)
        inputs = [seen, self.marks(np.concatenate(tags)), pick(self.roles.weight, np.concatenate(roles))]
        states = self.rnn(torch.cat(inputs, 1), Rows(lengths, pieces))
        padded = nn.utils.rnn.pad_sequence(list(states.split(lengths.tolist())), batch_first=True).mT
        real = indices(np.arange(lengths.max()) < lengths[:, None], pieces)[:, None]
        pooled = [
            (convolve(functional.pad(padded, (0, kernel - 1))).relu() * real).amax(2)
            for kernel, convolve in zip(_KERNELS, self.convolutions, strict=True)
        ]
        return self.classify(self.hidden(torch.cat(pooled, 1)).relu())
