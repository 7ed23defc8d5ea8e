"""The few best places for each run, as a scorer sees them one run at a time."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from xlam.alignment.rules import softmax
from xlam.alignment.sentence import Integers
from xlam.projection.dictionary import cut_costs, with_source_words
from xlam.projection.evidence import (
    LENGTH,
    PLAIN_END,
    PLAIN_START,
    SHARE_BEFORE,
    SHARE_SO_FAR,
    STRENGTH,
    UNLINKED,
    Case,
    Evidence,
    gather,
)
from xlam.projection.joint import Chances
from xlam.projection.network import IMPOSSIBLE, Scores, edge_scores, forward, length_scores, span_scores
from xlam.projection.task import Run
from xlam.projection.weights import Scorer
from xlam.runtime.encoder import Floats

KEPT = 8


class Candidates(NamedTuple):
    """Arrays with a row for each run."""

    places: Integers
    """By candidate: its first word and the one after its last."""
    chances: Chances
    """By candidate, if the translation holds the run at all."""
    support: Floats
    """By candidate: its chance by the gain alone and by the least sure member of the ensemble, its share of
    the run's mass, and how far its length is from the expected one."""
    presence: Floats
    """The chances of `WHOLE`, `PARTIAL` and `ABSENT`."""
    strength: Floats
    """The run's own signs: its length, its best cosines, and its share of unlinked words."""

    @staticmethod
    def blank(runs: int) -> "Candidates":
        floats = (np.zeros((runs, *size), np.float32) for size in ([KEPT, 4], [3], [3]))
        return Candidates(np.zeros((runs, KEPT, 2), np.intp), np.zeros((runs, KEPT)), *floats)

    def reordered(self, order: Integers) -> "Candidates":
        at = np.arange(len(order))[:, None], order
        return self._replace(places=self.places[at], chances=self.chances[at], support=self.support[at])


def lexicon_key(word: str) -> str:
    return word.casefold()


def propose(
    scorer: Scorer,
    cases: Sequence[Case],
    rows: Sequence[Sequence[int]],
    runs: Sequence[Run],
    into: Candidates,
) -> None:
    """Fill in the rows of `into` that `rows` names for each case. `runs` has a row for each of its rows."""
    cuts = [cut_costs(case.pair[1]) for case in cases]
    for batch in gather(list(map(with_source_words, cases))):
        own = [rows[case][number] for case, number in batch.keys]
        evidence = batch.evidence
        members = forward(scorer.network, evidence)
        for index, (row, (case, _), offset) in enumerate(
            zip(own, batch.keys, batch.offsets.tolist(), strict=True)
        ):
            if (costs := cuts[case]) is not None:
                seen = costs[offset : offset + members.words.shape[2] + 1]
                members.words[:, index, : len(seen) - 1, :2] -= np.stack([seen[:-1], seen[1:]], 1)
            if scorer.lexicon or runs[row].continued or runs[row].continues:
                _adjust(members.words[:, index], scorer, runs[row], cases[case].pair[1].words, offset)
        words, length, presence = (part.mean(0) for part in members)
        scores = span_scores(words, length, evidence).reshape(len(own), -1)
        weights = np.exp(np.maximum(scores - scores.max(1, keepdims=True), -60))
        total, each = weights.sum(1, keepdims=True), np.arange(len(own))
        best, chances = np.zeros((len(own), KEPT), np.intp), np.zeros((len(own), KEPT))
        for rank in range(KEPT):
            best[:, rank] = top = scores.argmax(1)
            possible = scores[each, top] > IMPOSSIBLE / 2
            chances[:, rank] = weights[each, top] * possible
            scores[each, top] = -np.inf
        first, last = np.divmod(np.where(chances > 0, best, best[:, :1]), words.shape[1])
        into.places[own] = np.stack([first, last + 1], 2) + batch.offsets[:, None, None]
        into.chances[own] = chances / total
        into.support[own] = _support(members, evidence, first, last, chances > 0)
        into.presence[own] = softmax(presence, 1)
        into.strength[own] = evidence.runs[:, [LENGTH, STRENGTH, UNLINKED]]


def _adjust(scores: Floats, scorer: Scorer, run: Run, words: Sequence[str], offset: int) -> None:
    """Add the lexicon to a run's scores, and tie it to the sentence's edge where its span goes on."""
    seen = words[offset : offset + scores.shape[1]]
    for index, word in enumerate(seen):
        if extra := scorer.lexicon.get(lexicon_key(word)):
            scores[:, index] += extra
    if run.continued and not offset:
        scores[:, 1:, 0] += IMPOSSIBLE
    if run.continues and offset + len(seen) == len(words):
        scores[:, : len(seen) - 1, 1] += IMPOSSIBLE


def _support(
    members: Scores, evidence: Evidence, first: Integers, last: Integers, real: np.ndarray
) -> Floats:
    run, features = np.arange(len(first))[:, None], evidence.words
    stretch = np.log(last - first + 1) - evidence.expected[:, None]
    starts, ends = edge_scores(members.words)
    scores = starts[:, run, first] + ends[:, run, last] + length_scores(members.length[..., None, :], stretch)
    columns = [
        features[run, first, PLAIN_START] * features[run, last, PLAIN_END],
        softmax(scores + IMPOSSIBLE * ~real, 2).min(0),
        features[run, last, SHARE_SO_FAR] - features[run, first, SHARE_BEFORE],
        abs(stretch),
    ]
    return np.stack(columns, 2)
