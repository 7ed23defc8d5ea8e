"""The one way from passages to spans and relations. Prediction and the scoring of epochs both take it."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray

from xlam.document import Document
from xlam.formats.pairs import ONLY_PAIR
from xlam.mining.config import Thresholds
from xlam.mining.network import Network, Reading
from xlam.mining.passages import Passage, Unit, read_sentences, spans_by_passage
from xlam.mining.relaters import Question, candidates
from xlam.mining.sections import sections
from xlam.mining.tagger import find_units
from xlam.runtime.blocks import portions


class Arrow(NamedTuple):
    """The likeliest relation between two units, given that both are right."""

    head: int
    tail: int
    label: str
    chance: float


class Answer(NamedTuple):
    units: list[Unit]
    """The units found."""
    arrows: list[Arrow]
    """Between the units found."""
    given_arrows: list[Arrow]
    """Between the passage's own units."""


class _View(NamedTuple):
    """Some passages as one network sees them."""

    network: Network
    passages: Sequence[Passage]
    reading: Reading | None

    def with_units(self, units: Sequence[list[Unit]]) -> "_View":
        return self._replace(
            passages=[replace(p, units=own) for p, own in zip(self.passages, units, strict=True)]
        )


def read_passages(network: Network, document: Document) -> tuple[Document, list[Passage]]:
    """A passage for each section, and the document with the sequences that are tagged as its sentences."""
    parts = sections(document)
    if network.settings.scope == "section":
        parts = [[(part[0][0], part[-1][1])] for part in parts]
    if (sequences := [sentence for part in parts for sentence in part]) != document.sentences:
        document = document.replace(sentences=sequences)
    found = (read_sentences(document, part, network.bert.tokenizer, network.window) for part in parts)
    passages = [Passage(sentences, only_pair=ONLY_PAIR in document.meta) for sentences in found if sentences]
    shares = spans_by_passage(document.spans, [passage.stretch for passage in passages])
    for passage, spans in zip(passages, shares, strict=True):
        passage.place(spans)
    return document, passages


def answers(
    models: Mapping[Network, Sequence[Passage]], *, find: bool, relate: bool, given: bool
) -> Iterator[Answer]:
    """For each passage, as asked: `find` units, `relate` those, and relate the `given` ones.

    Several networks answer as one. Each brings the same passages, cut into its own word pieces.
    """
    leader = next(iter(models))
    kind = leader.settings.relations
    for portion in portions(zip(*models.values(), strict=True), lambda own: own[0].size, 8 * leader.budget):
        nothing: list[list] = [[] for _ in portion]
        units = arrows = given_arrows = nothing
        with torch.inference_mode():
            views = [
                _View(
                    network.eval(),
                    passages,
                    network.read(passages, find or kind == "joint") if find or kind != "pairs" else None,
                )
                for network, passages in zip(models, zip(*portion, strict=True), strict=True)
            ]
            if find:
                read = [(n.tagger, reading.states) for n, _, reading in views if n.tagger and reading]
                units = find_units(read, views[0].passages)
            if relate and leader.relater:
                arrows = _arrows([view.with_units(units) for view in views])
            if given and leader.relater:
                given_arrows = _arrows(views)
        yield from map(Answer, units, arrows, given_arrows)


def sure_arrows(arrows: Sequence[Arrow], units: Sequence[Unit], thresholds: Thresholds) -> list[Arrow]:
    return [
        arrow
        for arrow in arrows
        if arrow.chance >= thresholds.relation
        and arrow.chance * units[arrow.head].confidence * units[arrow.tail].confidence >= thresholds.chain
    ]


def _arrows(views: Sequence[_View]) -> list[list[Arrow]]:
    leader, passages, _ = views[0]
    pairs = [candidates(passage, leader.settings) for passage in passages]
    chances = [
        network.pair_chances(list(map(Question, own, pairs)), reading) for network, own, reading in views
    ]
    return [
        _likeliest(leader, Question(passage, asked), np.mean(each, 0))
        for passage, asked, *each in zip(passages, pairs, *chances, strict=True)
    ]


def _likeliest(network: Network, question: Question, chances: NDArray[np.float32]) -> list[Arrow]:
    pairs, labels = question.pairs, network.relations
    if not len(pairs):
        return []
    ahead, back = chances[:, 1 : 1 + len(labels)], chances[:, 1 + len(labels) :]
    if question.passage.only_pair:
        back = np.zeros_like(ahead)
    elif network.settings.relations != "joint":  # The second half asks about the same pairs, turned round.
        half = len(pairs) // 2
        pairs = pairs[:half]
        if back.size:
            ahead, back = (ahead[:half] + back[half:]) / 2, (back[:half] + ahead[half:]) / 2
        else:
            ahead, back = ahead[:half], ahead[half:]
    symmetric = np.isin(labels, network.settings.symmetric)
    either = np.where(symmetric, np.minimum(ahead + back, 1), np.maximum(ahead, back))
    rows, best = np.arange(len(pairs)), either.argmax(1)
    pairs = np.where((ahead >= back)[rows, best, None], pairs, pairs[:, ::-1])
    return [
        Arrow(head, tail, labels[label], chance)
        for (head, tail), label, chance in zip(pairs.tolist(), best, either[rows, best].tolist(), strict=True)
        if chance >= 0.02
    ]
