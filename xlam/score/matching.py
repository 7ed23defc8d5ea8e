"""Which predicted spans and relations of one document answer which gold ones."""

from collections.abc import Iterable, Mapping
from itertools import pairwise
from typing import NamedTuple, TypeVar

from xlam.document import Document, Range, Span, bridged
from xlam.parts import PARTS_OF_SAME, connected
from xlam.score.protocols import SCIARG, Protocol
from xlam.text.sentences import trimmed

Unit = tuple[tuple[Range, ...], str]
"""A span as it is scored: its ranges and its label. Plain tuples, because there are millions."""
Arrow = tuple[tuple[Unit, Unit], str]
"""A relation as it is scored: its head and tail, and its label."""

Item = TypeVar("Item", Unit, Arrow)
Match = tuple[Item | None, Item | None]
"""Gold and predicted. None on one side is a false alarm or a miss; their labels may differ."""


class Graph(NamedTuple):
    units: list[Unit]
    arrows: list[Arrow]


NOTHING = Graph([], [])


def graph(document: Document, protocol: Protocol) -> Graph:
    """What is scored in a document, in order and without repeats."""
    if not document.spans:
        return NOTHING
    text, folded = document.text, protocol.folded
    units = {span.id: (_ranges(span, text), folded.get(span.label, span.label)) for span in document.spans}
    arrows = [((units[r.head], units[r.tail]), folded.get(r.label, r.label)) for r in document.relations]
    found = Graph(sorted(set(units.values())), sorted(set(arrows)) if arrows else arrows)
    return _in_parts(found) if protocol is SCIARG else found


def _ranges(span: Span, text: str) -> tuple[Range, ...]:
    """White space at a span's ends, or between its fragments, makes no difference."""
    if not span.fragments and not text[span.start].isspace() and not text[span.end - 1].isspace():
        return ((span.start, span.end),)
    ranges = bridged(text, filter(None, (trimmed(text, stretch) for stretch in span.ranges)))
    return tuple(ranges or span.ranges)


def _in_parts(whole: Graph) -> Graph:
    """Undo `merge_parts`: each fragment is a unit again."""
    parts = {unit: [((stretch,), unit[1]) for stretch in unit[0]] for unit in whole.units}
    arrows: list[Arrow] = [((parts[head][0], parts[tail][0]), label) for (head, tail), label in whole.arrows]
    arrows += [(ends, PARTS_OF_SAME) for own in parts.values() for ends in pairwise(own)]
    return Graph(sorted({part for own in parts.values() for part in own}), arrows)


def match_exactly(gold: list[Item], predicted: list[Item]) -> list[Match[Item]]:
    """Hits first. What is left pairs up where only the label differs."""
    in_gold, in_predicted = set(gold), set(predicted)
    matches: list[Match[Item]] = []
    wrong: dict[object, list[Item]] = {}
    for item in predicted:
        if item in in_gold:
            matches.append((item, item))
        else:
            wrong.setdefault(item[0], []).append(item)
    for item in gold:
        if item not in in_predicted:
            others = wrong.get(item[0])
            matches.append((item, others.pop() if others else None))
    return matches + [(None, item) for items in wrong.values() for item in items]


def match_weakly(gold: list[Unit], predicted: list[Unit]) -> list[Match[Unit]]:
    """One to one, greedily, where two spans share half of the shorter: first within a label, then across."""
    same = set(gold).intersection(predicted)
    matches: list[Match[Unit]] = [(unit, unit) for unit in gold if unit in same]
    gold, predicted = [u for u in gold if u not in same], [u for u in predicted if u not in same]
    for any_label in (False, True):
        if gold and predicted:
            gold, predicted = _sweep(gold, predicted, any_label, matches)
    return matches + [(unit, None) for unit in gold] + [(None, unit) for unit in predicted]


def _sweep(
    gold: list[Unit], predicted: list[Unit], any_label: bool, matches: list[Match[Unit]]
) -> tuple[list[Unit], list[Unit]]:
    """Add to `matches`, and return what is left of both ordered lists."""
    ahead, near = gold[::-1], []
    taken, left = set(), []
    for unit in predicted:
        start, end = extent(unit)
        while ahead and ahead[-1][0][0][0] < end:
            near.append(ahead.pop())
        near = [other for other in near if other[0][-1][1] > start and other not in taken]
        for other in near:
            low, high = extent(other)
            shared = min(end, high) - max(start, low)
            if (any_label or other[1] == unit[1]) and 2 * shared >= min(end - start, high - low):
                matches.append((other, unit))
                taken.add(other)
                break
        else:
            left.append(unit)
    return [unit for unit in gold if unit not in taken], left


def extent(unit: Unit) -> Range:
    return unit[0][0][0], unit[0][-1][1]


def snapped(arrows: Iterable[Arrow], weak: Iterable[Match[Unit]]) -> list[Arrow]:
    """Predicted relations, moved onto the gold spans that their ends match weakly."""
    onto = {found: gold for gold, found in weak if gold and found and gold[1] == found[1]}
    return _moved(arrows, onto)


def _moved(arrows: Iterable[Arrow], onto: Mapping[Unit, Unit]) -> list[Arrow]:
    return [((onto.get(head, head), onto.get(tail, tail)), label) for (head, tail), label in arrows]


def between_wholes(arrows: list[Arrow], protocol: Protocol) -> list[Arrow]:
    """The relations that are scored, between units whose `parts_of_same` are merged."""
    joins = [ends for ends, label in arrows if label == PARTS_OF_SAME and ends[0][1] == ends[1][1]]
    wholes: dict[Unit, Unit] = {}
    for group in connected(joins):
        ranges = tuple(sorted(stretch for part in group for stretch in part[0]))
        wholes.update(dict.fromkeys(group, (ranges, group[0][1])))
    if protocol.relations is None:
        return sorted(set(_moved((arrow for arrow in arrows if arrow[1] != PARTS_OF_SAME), wholes)))
    # Binder et al. drop a pair that has two labels, and keep the repeats that merging makes.
    labels: dict[tuple[Unit, Unit], set[str]] = {}
    for ends, label in arrows:
        if label in protocol.relations:
            labels.setdefault(ends, set()).add(label)
    return sorted(_moved(((ends, own.pop()) for ends, own in labels.items() if len(own) == 1), wholes))
