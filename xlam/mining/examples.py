"""From labelled documents to passages with their right answers. What a model cannot learn is noted."""

from collections.abc import Callable, Iterator
from itertools import pairwise

import numpy as np

from xlam.account import count, note
from xlam.document import Document, overlaps, touching
from xlam.mining.crf import UNKNOWN
from xlam.mining.inference import read_passages
from xlam.mining.layers import Ints
from xlam.mining.network import Network
from xlam.mining.passages import Passage, spans_by_passage
from xlam.mining.relaters import candidates
from xlam.mining.sections import with_sentences
from xlam.text.tags import sentence_chunks, write_tags

PASSAGE_WORDS = 400
"""A section over twice this long is learned in passages of about this size, so that steps are many."""


def labelled_passages(
    network: Network,
    document: Document,
    parted: Callable[[Document], Document],
    *,
    has_relations: bool,
    for_training: bool,
) -> list[Passage]:
    """`has_relations` says that the corpus marks relations, so a pair with none is known to have none."""
    # A tagger gets the words that it would get without the labels.
    bare = with_sentences(document.replace(spans=[], relations=[]) if network.tagger else document, None)
    document = parted(bare).replace(spans=document.spans, relations=document.relations)
    document, passages = read_passages(network, document)
    if for_training and network.settings.context:
        passages = [part for passage in passages for part in _parts(document, passage)]
    tokens = document.tokens or []
    tags = (
        _token_tags(network, document) if for_training and network.tagger else np.zeros(len(tokens), np.int64)
    )
    for stretch in document.unknown:
        first, last = touching(tokens, stretch)
        tags[first:last] = UNKNOWN
        count("words of unknown text, which give no loss", (last - first) * for_training)
    homes: dict[str, tuple[Passage, int]] = {}
    widened = {span.id for span in document.spans if document.cuts_token(span)}
    for passage in passages:
        passage.widened = widened
        passage.links = {} if has_relations else None
        for number, unit in enumerate(passage.units):
            homes[unit.id] = passage, number
            if overlaps(document.unknown, (passage.words[unit.first][0], passage.words[unit.last - 1][1])):
                passage.unsure.add(number)
        starts = [touching(tokens, sentence.words[0])[0] for sentence in passage.sentences]
        passage.tags = np.concatenate(
            [tags[at : at + n] for at, n in zip(starts, passage.lengths, strict=True)]
        )
        if passage.borrowed:
            passage.tags[: passage.lengths[0]] = UNKNOWN
    if network.relater:
        _link(network, document, homes, for_training)
    return passages


def _token_tags(network: Network, document: Document) -> Ints:
    assert network.tagger
    tokens, numbers = document.tokens or [], network.tagger.numbers
    tags = np.zeros(len(tokens), np.int64)
    for sentence, chunks in zip(document.sentences or [], sentence_chunks(document), strict=True):
        first, last = touching(tokens, sentence)
        tags[first:last] = [numbers[tag] for tag in write_tags(chunks, last - first, network.settings.scheme)]
    for span in document.spans:  # What shows of a span that gave way to a longer one is not outside.
        for piece in span.ranges:
            covered = tags[slice(*touching(tokens, piece))]
            covered[covered == 0] = UNKNOWN
    return tags


def _parts(document: Document, section: Passage) -> Iterator[Passage]:
    """The section cut where the fewest relations cross. Later parts borrow its opening sentence."""
    if len(section.words) <= 2 * PASSAGE_WORDS:
        yield section
        return
    ends = np.cumsum(section.lengths)
    where = {unit.id: np.searchsorted(ends, [unit.first, unit.last - 1], "right") for unit in section.units}
    crossing = np.zeros(len(ends))  # Of a cut after each sentence.
    ties = [(id, id) for id in where] + [(relation.head, relation.tail) for relation in document.relations]
    for head, tail in ties:
        if head in where and tail in where:
            crossing[min(where[head][0], where[tail][0]) : max(where[head][1], where[tail][1])] += 1
    cuts, done = [0], 0
    while ends[-1] - done > 1.5 * PASSAGE_WORDS and cuts[-1] < len(ends) - 1:
        cost = crossing + np.square(2 * (ends - done - PASSAGE_WORDS) / PASSAGE_WORDS)
        cuts.append(cuts[-1] + 1 + int(cost[cuts[-1] : -1].argmin()))
        done = ends[cuts[-1] - 1]
    parts = [section.sentences[first:last] for first, last in pairwise([*cuts, len(ends)])]
    stretches = [(part[0].words[0][0], part[-1].words[-1][1]) for part in parts]
    shares = spans_by_passage((span for span in document.spans if span.id in where), stretches)
    for number, (part, spans) in enumerate(zip(parts, shares, strict=True)):
        passage = Passage(section.sentences[: bool(number)] + part, borrowed=bool(number))
        passage.place(spans)
        yield passage


def _link(network: Network, document: Document, homes: dict[str, tuple[Passage, int]], noting: bool) -> None:
    settings = network.settings
    near: dict[int, set[frozenset[int]]] = {}
    for relation in document.relations:
        (passage, head), (other, tail) = (homes.get(end, (None, 0)) for end in (relation.head, relation.tail))
        problem = None
        if passage is None or passage is not other or passage.links is None:
            problem = "their spans are in different sections or passages"
        elif (head, tail) in passage.links or (tail, head) in passage.links:
            if relation.label != passage.links.get((head, tail)) and not (
                relation.label in settings.symmetric and relation.label == passage.links.get((tail, head))
            ):
                problem = "their pair of spans already has another"
        else:
            passage.links[head, tail] = relation.label
            if id(passage) not in near:
                near[id(passage)] = set(map(frozenset, candidates(passage, settings).tolist()))
            if head == tail:
                problem = "they join a span to itself"
            elif frozenset((head, tail)) not in near[id(passage)]:
                problem = "their spans are too far apart (see the setting `reach`)"
            elif passage.unsure & {head, tail}:
                problem = "they touch unknown text"
        if problem and noting:
            note(f"relations not learned: {problem}", f"{document.id} {relation.id}")


def single_sentences(passage: Passage) -> Iterator[Passage]:
    for sentence, tags in zip(
        passage.sentences, np.split(passage.tags, np.cumsum(passage.lengths)), strict=False
    ):
        yield Passage([sentence], tags=tags)
