"""A translation that is labelled already: its spans take the ids of their sources, and so their relations."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import count, product
from typing import NamedTuple

from xlam.account import note
from xlam.document import GIVEN, Document, Range, Span, bridged, place, relations_among, touching
from xlam.formats.bitext import origin_of
from xlam.text.tags import Chunk

NOT_LABELLED = "the given translation does not label it"


class _Piece(NamedTuple):
    """A span's part of one sentence."""

    label: str
    stretch: Range
    text: str
    shares: tuple[float, float]
    """Where it starts and ends, as shares of the sentence."""
    id: str = ""


def _piece(document: Document, sentence: Range, label: str, stretch: Range, id: str = "") -> _Piece:
    low, high = sentence
    start, end = max(stretch[0], low), min(stretch[1], high)
    shares = (start - low) / (high - low), (end - low) / (high - low)
    return _Piece(label, (start, end), document.text[start:end].replace(" ", "").casefold(), shares, id)


def with_own_labels(document: Document, chunks: Sequence[Sequence[Chunk]]) -> Document:
    """A translated document with these spans, given for each segment as chunks of its tokens."""
    origin = origin_of(document)
    source = origin.source
    sentences = [segment.source for segment in origin.segments]
    theirs: list[list[_Piece]] = [[] for _ in sentences]
    for span in sorted(source.spans, key=lambda span: span.start):
        for index in range(*touching(sentences, (span.start, span.end))):
            theirs[index].append(
                _piece(source, sentences[index], span.label, (span.start, span.end), span.id)
            )

    by_id = {span.id: span for span in source.spans}
    fresh = (id for number in count(1) if (id := f"T{number}") not in by_id)
    found: dict[str, list[_Piece]] = defaultdict(list)
    for segment, originals, given in zip(origin.segments, theirs, chunks, strict=True):
        tokens = document.tokens_in(segment.target)
        ours = [
            _piece(document, segment.target, label, (tokens[first][0], tokens[last - 1][1]))
            for label, first, last in given
        ]
        partners = dict(_partners(ours, originals))
        for piece in ours:
            id = partners[piece].id if piece in partners else ""
            if not id or (id in found and found[id][0].label != piece.label):
                id = next(fresh)
                note("spans of the given translation that match no source span", f"{document.id} {id}")
            found[id].append(piece)

    spans = [
        Span(
            id=id,
            label=pieces[0].label,
            reviewed=True,
            meta=by_id[id].meta if id in by_id else {},
            **place(bridged(document.text, (piece.stretch for piece in pieces))),
        )
        for id, pieces in found.items()
    ]
    lost = {id: NOT_LABELLED for id in by_id if id not in found}
    for id in lost:
        note(f"spans lost: {NOT_LABELLED}", f"{document.id} {id}")
    relations = relations_among(source.relations, spans)
    if dropped := len(source.relations) - len(relations):
        note("relations lost with a span", document.id, dropped)
    segments = [segment.replace(reviewed=True) for segment in origin.segments]
    origin = origin.replace(segments=segments, projector=GIVEN, lost=lost)
    return document.replace(spans=spans, relations=relations, unknown=[], origin=origin)


def _partners(ours: Sequence[_Piece], theirs: Sequence[_Piece]) -> Iterator[tuple[_Piece, _Piece]]:
    """Pair by equal text; then in order where both sides have as many of a label; then by place."""
    ours, theirs = list(ours), list(theirs)

    def take(pairs: Sequence[tuple[_Piece, _Piece]]) -> Iterator[tuple[_Piece, _Piece]]:
        for one, other in pairs:
            if one in ours and other in theirs:
                ours.remove(one)
                theirs.remove(other)
                yield one, other

    def overlap(one: _Piece, other: _Piece) -> float:
        starts, ends = zip(one.shares, other.shares, strict=True)
        return (min(ends) - max(starts)) / (max(ends) - min(starts))

    yield from take([(a, b) for a, b in product(ours, theirs) if (a.label, a.text) == (b.label, b.text)])
    for label in {piece.label for piece in ours}:
        left, right = ([piece for piece in side if piece.label == label] for side in (ours, theirs))
        if len(left) == len(right):
            yield from take(list(zip(left, right, strict=True)))
    rest = [(a, b) for a, b in product(ours, theirs) if a.label == b.label or overlap(a, b) > 0.3]
    yield from take(sorted(rest, key=lambda pair: (pair[0].label != pair[1].label, -overlap(*pair))))
