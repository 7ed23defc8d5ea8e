"""Judging a network on held-out passages: to choose its epoch, its thresholds and its precision."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence

import numpy as np

from xlam.mining.config import Scores, Thresholds
from xlam.mining.crf import UNKNOWN
from xlam.mining.inference import Answer, Arrow, answers, sure_arrows
from xlam.mining.int8 import Int8Bert
from xlam.mining.loop import merit
from xlam.mining.network import Network
from xlam.mining.passages import Passage, Unit
from xlam.runtime.blocks import portions

Fact = tuple[str, int, object]
"""A label, the number of a passage, and a place in it."""

TRIAL_WORDS = 50_000
"""The most text on which int8 is tried."""
FEWEST_RELATIONS = 50
"""With fewer held-out relations than this, tuned thresholds would be noise."""


def _f1(gold: set[Fact], found: set[Fact]) -> float:
    """Midway between micro and macro F1, so that neither a common label nor a rare one decides alone."""
    if not gold:
        return 0.0
    hits, totals = Counter(fact[0] for fact in gold & found), Counter(fact[0] for fact in [*gold, *found])
    macro = np.mean([2 * hits[label] / totals[label] for label in sorted({fact[0] for fact in gold})])
    return float(macro + 2 * hits.total() / totals.total()) / 2


def _is_known(passage: Passage, unit: Unit) -> bool:
    return UNKNOWN not in passage.tags[unit.first : unit.last]


def _span_f1(passages: Sequence[Passage], found: Sequence[Answer]) -> float:
    def facts(units: Iterable[list[Unit]]) -> set[Fact]:
        return {
            (unit.label, number, unit.id if unit.id in passages[number].widened else unit[:2])
            for number, own in enumerate(units)
            for unit in own
            if _is_known(passages[number], unit)
        }

    return _f1(facts(passage.units for passage in passages), facts(answer.units for answer in found))


def _relation_f1(
    network: Network,
    passages: Sequence[Passage],
    found: Sequence[Answer],
    thresholds: Thresholds,
    given: bool,
) -> float:
    def facts(number: int, units: list[Unit], arrows: Iterable[Arrow]) -> Iterator[Fact]:
        for head, tail, label, _ in arrows:
            if _is_known(passages[number], units[head]) and _is_known(passages[number], units[tail]):
                ends = units[head][:3], units[tail][:3]
                yield label, number, frozenset(ends) if label in network.settings.symmetric else ends

    gold: set[Fact] = set()
    said: set[Fact] = set()
    for number, (passage, answer) in enumerate(zip(passages, found, strict=True)):
        if passage.links is not None:
            gold.update(
                facts(number, passage.units, (Arrow(*p, label, 1) for p, label in passage.links.items()))
            )
            units, arrows = (passage.units, answer.given_arrows) if given else (answer.units, answer.arrows)
            said.update(facts(number, units, sure_arrows(arrows, units, thresholds)))
    return _f1(gold, said)


def dev_scores(
    network: Network,
    passages: Sequence[Passage],
    *,
    spans: bool,
    relations: bool,
    thresholds: Thresholds | None = None,
) -> Scores:
    relations = relations and bool(network.relater) and any(passage.links for passage in passages)
    found = list(answers({network: passages}, find=spans, relate=False, given=relations))
    scores = {"span F1": _span_f1(passages, found)} if spans else {}
    if relations:
        scores["relation F1"] = _relation_f1(network, passages, found, thresholds or Thresholds(), given=True)
    return scores


def _peak(grid: Sequence[float], score: Callable[[float], float]) -> float:
    """The best value, judged together with its neighbours, since a dev set is small."""
    scores = np.pad([score(value) for value in grid], 2, "edge")
    return grid[int(np.convolve(scores, [1, 2, 3, 2, 1], "valid").argmax())]


def best_thresholds(network: Network, passages: Sequence[Passage]) -> Thresholds:
    if not network.relater or sum(len(passage.links or ()) for passage in passages) < FEWEST_RELATIONS:
        return Thresholds()
    find = bool(network.tagger)
    found = list(answers({network: passages}, find=find, relate=find, given=True))

    def score(given: bool, **values: float) -> float:
        return _relation_f1(network, passages, found, Thresholds(**values), given)

    relation = _peak([step / 20 for step in range(2, 15)], lambda value: score(True, relation=value, chain=0))
    chain = _peak(
        [step / 40 for step in range(13)], lambda value: score(False, relation=relation, chain=value)
    )
    return Thresholds(relation=relation, chain=chain if find else 0)


def int8_cost(network: Network, passages: Sequence[Passage], thresholds: Thresholds) -> float:
    """The F1 that the int8 encoder loses, as the mean over the tasks that are quick to score."""
    trial = next(portions(passages, lambda passage: len(passage.words), TRIAL_WORDS))
    spans = bool(network.tagger)
    relations = network.settings.relations == "joint" or not spans
    merits = []
    for encoder in (Int8Bert(network.bert), None):
        network.int8 = encoder
        merits.append(
            merit(dev_scores(network, trial, spans=spans, relations=relations, thresholds=thresholds))
        )
    return merits[1] - merits[0]
