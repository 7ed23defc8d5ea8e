"""Text as a network takes it: runs of sentences, with words tied to word pieces and spans to words."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer

from xlam.document import Document, Range, Span, touching
from xlam.mining.bert import Window
from xlam.mining.layers import Ints


class Unit(NamedTuple):
    """A span as the words from `first` up to, not including, `last`."""

    first: int
    last: int
    label: str
    id: str = ""
    confidence: float = 1.0


class Sentence(NamedTuple):
    """The words that are tagged as one sequence."""

    words: list[Range]
    windows: list[Window]
    pieces: Ints
    """Each word's first and last piece, counted through the windows."""
    place: list[float]
    """Where it stands in its section."""


@dataclass
class Passage:
    """Sentences that are read together. The fields after `only_pair` are filled for training only."""

    sentences: list[Sentence]
    units: list[Unit] = field(default_factory=list)
    only_pair: bool = False
    """The one question is what the first unit does to the second, as in a file of pairs."""
    borrowed: bool = False
    """The first sentence is only context: it opens the section, of which this is a later part."""
    tags: Ints = field(default_factory=lambda: np.zeros(0, np.int64))
    links: dict[tuple[int, int], str] | None = None
    """The relations' labels by the numbers of their head and tail. None if the corpus marks no relations."""
    unsure: set[int] = field(default_factory=set)
    """The units that touch unknown text."""
    widened: set[str] = field(default_factory=set)
    """The ids of the units that have an edge inside a word, which no tagger can find exactly."""

    def __post_init__(self) -> None:
        self.words = [word for sentence in self.sentences for word in sentence.words]
        self.windows = [window for sentence in self.sentences for window in sentence.windows]
        self.lengths = np.array([len(sentence.words) for sentence in self.sentences], np.int64)
        self.places: NDArray[np.float32] = np.array([s.place for s in self.sentences], np.float32)
        pieces, self.size = [], 0
        for sentence in self.sentences:
            pieces.append(sentence.pieces + self.size)
            self.size += sum(len(window.first) for window in sentence.windows)
        self.pieces = np.concatenate(pieces)

    @cached_property
    def ids(self) -> tuple[int, ...]:
        return tuple(piece for window in self.windows for piece in window.first)

    @property
    def stretch(self) -> Range:
        return self.words[0][0], self.words[-1][1]

    def place(self, spans: Iterable[Span]) -> None:
        """Take these spans as the units, in the order of the text. Each is clipped to the passage."""
        units = (Unit(*touching(self.words, (span.start, span.end)), span.label, span.id) for span in spans)
        self.units = sorted(unit for unit in units if unit.first < unit.last)

    def unit_pieces(self) -> Ints:
        """Each unit as a half-open range of pieces."""
        edges = np.array([(unit.first, unit.last - 1) for unit in self.units], np.int64).reshape(-1, 2)
        return np.stack([self.pieces[edges[:, 0], 0], self.pieces[edges[:, 1], 1] + 1], 1)


def read_sentences(
    document: Document, section: list[Range], tokenizer: Tokenizer, window: int
) -> list[Sentence]:
    """The sentences of a section that have words. One longer than the encoder's window gets several."""
    sentences = []
    for before, sentence in enumerate(section):
        words = document.tokens_in(sentence)
        if not words:
            continue
        start = words[0][0]
        encoding = tokenizer.encode(document.text[start : words[-1][1]], add_special_tokens=False)
        ids, edges = encoding.ids or [0], np.array(encoding.offsets or [(0, 0)]) + start
        bounds = np.array(words)
        # A word that yields no piece, such as a soft hyphen, borrows its neighbour's.
        first = np.searchsorted(edges[:, 1], bounds[:, 0], "right").clip(max=len(ids) - 1)
        last = np.maximum(np.searchsorted(edges[:, 0], bounds[:, 1]) - 1, first)
        place = place_features(before, len(section))
        sentences.append(Sentence(words, _windows(ids, window - 2), np.stack([first, last], 1), place))
    return sentences


def place_features(before: int, total: int) -> list[float]:
    after = total - 1 - before
    return [before / total, after / total, 1 / (1 + before), 1 / (1 + after), 0.8**before, 0.8**after]


def _windows(ids: Sequence[int], size: int) -> list[Window]:
    cuts = np.linspace(0, len(ids), -(-len(ids) // size) + 1).round().astype(int)
    return [Window(tuple(ids[start:end])) for start, end in pairwise(cuts)]


def spans_by_passage(spans: Iterable[Span], stretches: Sequence[Range]) -> list[list[Span]]:
    """Each span goes to the first of the ordered stretches that it touches."""
    found: list[list[Span]] = [[] for _ in stretches]
    for span in spans:
        first, last = touching(stretches, (span.start, span.end))
        if first < last:
            found[first].append(span)
    return found
