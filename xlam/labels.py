"""Changing a corpus's labels: renaming them, and giving up the doubtful ones."""

from collections.abc import Iterable, Iterator, Mapping

from xlam.account import count, note
from xlam.document import Document, difference, relations_among, touching, union
from xlam.errors import XlamError


def relabel(documents: Iterable[Document], mapping: Mapping[str, str | None]) -> Iterator[Document]:
    """Rename span and relation labels. A label mapped to nothing is dropped, and its text becomes `O`."""
    unused = set(mapping)
    for document in documents:
        labels = {span.label for span in document.spans} | {relation.label for relation in document.relations}
        if document.origin:
            labels.update(part.label for part in document.origin.source.spans)
        unused -= labels
        changed = _relabelled(document, mapping)
        for what, dropped in [
            ("spans", len(document.spans) - len(changed.spans)),
            ("relations", len(document.relations) - len(changed.relations)),
        ]:
            if dropped:
                count(f"{what} dropped by the label map", dropped)
        yield changed
    for label in sorted(unused):
        note("labels in the map that the corpus does not have", label)


def _relabelled(document: Document, mapping: Mapping[str, str | None]) -> Document:
    spans = [s.replace(label=label) for s in document.spans if (label := mapping.get(s.label, s.label))]
    relations = [
        r.replace(label=label) for r in document.relations if (label := mapping.get(r.label, r.label))
    ]
    origin = document.origin
    if origin:  # Otherwise projecting again would bring the old labels back.
        source = _relabelled(origin.source, mapping)
        lost = {span.id: origin.lost[span.id] for span in source.spans if span.id in origin.lost}
        origin = origin.replace(source=source, lost=lost)
    return document.replace(spans=spans, relations=relations_among(relations, spans), origin=origin)


def drop_doubtful(documents: Iterable[Document], min_confidence: float) -> Iterator[Document]:
    """Give up the unreviewed spans below a confidence. Their text becomes unknown, never `O`."""
    if not 0 <= min_confidence <= 1:
        raise XlamError(f"A confidence runs from 0 to 1, so {min_confidence} cannot be the least. Try 0.8.")
    return (_without_doubtful(document, min_confidence) for document in documents)


def _without_doubtful(document: Document, least: float) -> Document:
    if unrated := sum(span.confidence is None and not span.reviewed for span in document.spans):
        note("spans kept whatever --min-confidence says: they have no confidence", document.id, unrated)
    doubtful = {
        span.id: span
        for span in document.spans
        if span.confidence is not None and span.confidence < least and not span.reviewed
    }
    if not doubtful:
        return document
    spans = [span for span in document.spans if span.id not in doubtful]
    relations = relations_among(document.relations, spans)
    for id in doubtful:
        note(f"spans below confidence {least:g}, now unknown text", f"{document.id} {id}")
    if dropped := len(document.relations) - len(relations):
        note("relations left out with those spans", document.id, dropped)
    # A doubtful span may truly lie anywhere in its sentence, so only the spans that stay are still known.
    own = [piece for span in doubtful.values() for piece in span.ranges]
    sentences = document.sentences or []
    around = union(sentence for piece in own for sentence in sentences[slice(*touching(sentences, piece))])
    known = union(piece for span in spans for piece in span.ranges)
    origin = document.origin
    if origin:
        origin = origin.replace(lost=origin.lost | dict.fromkeys(doubtful, f"confidence below {least:g}"))
    unknown = union([*document.unknown, *own, *difference(around, known)])
    return document.replace(spans=spans, relations=relations, unknown=unknown, origin=origin)


def without_labels(document: Document) -> Document:
    """The document before a model labels it. What a projection lost says nothing of the labels to come."""
    origin = document.origin and document.origin.replace(lost={})
    return document.replace(spans=[], relations=[], unknown=[], origin=origin)
