"""What a corpus holds, and what in it will cause trouble later."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from hashlib import blake2b

from xlam.account import PLACES_KEPT
from xlam.document import DOUBTFUL, REMOVED, Document, touching

REMEDIES = {
    "corpus with no documents": "Check the path and its format.",
    "corpus with no spans": "If it should have some, check its format; JSON Lines has them under `spans`.",
    "repeated document ids": "Give each document its own id: eval, review and brat pair documents by it.",
    "empty documents": "Remove them; CoNLL output leaves them out.",
    "documents with unknown text": "Training ignores that text. Project or review it to get its labels.",
    "lost spans": "They stay in the origin. Place them with `xlam review`.",
    "flagged translations": "Read them with `xlam review`, or try another translator.",
    f"spans below confidence {DOUBTFUL}": "Review them, or give them up with --min-confidence.",
    "repeated spans": "Keep one of each: the copy counts as an extra span in scores.",
    "overlapping spans": "JSON Lines and brat keep them. CoNLL and taggers keep only the longer.",
    "spans with white space at an edge": "Trim them, or no prediction can match them exactly.",
    "spans that cut a token": "Move their edges, or tags will widen them to whole tokens.",
    "spans across sentences": "JSON Lines and brat keep them whole. CoNLL tags each part.",
    "repeated relations": "Keep one of each.",
    "relations from a span to itself": "Remove them, or mend one end.",
    "labels that differ only in case": "Join them with `xlam convert --map`.",
}


@dataclass
class Problem:
    remedy: str
    count: int = 0
    places: list[str] = field(default_factory=list)


@dataclass
class Findings:
    documents: int = 0
    sentences: int = 0
    tokens: int = 0
    spans: Counter[str] = field(default_factory=Counter)
    relations: Counter[str] = field(default_factory=Counter)
    problems: dict[str, Problem] = field(default_factory=dict)

    def add(self, kind: str, place: str) -> None:
        problem = self.problems.setdefault(kind, Problem(REMEDIES[kind]))
        problem.count += 1
        if len(problem.places) < PLACES_KEPT:
            problem.places.append(place)


def check(documents: Iterable[Document]) -> Findings:
    """Count a corpus by label, and list its problems with their remedies. Nothing is changed."""
    findings = Findings()
    ids: set[bytes] = set()
    for document in documents:
        findings.documents += 1
        findings.sentences += len(document.sentences or ())
        findings.tokens += len(document.tokens or ())
        if (digest := blake2b(document.id.encode(), digest_size=8).digest()) in ids:
            findings.add("repeated document ids", document.id)
        ids.add(digest)
        for span in document.spans:
            findings.spans[span.label] += 1
        for relation in document.relations:
            findings.relations[relation.label] += 1
        for kind, part in _problems(document):
            findings.add(kind, f"{document.id} {part}".rstrip())
    if not findings.documents:
        findings.add("corpus with no documents", "the input")
    elif not findings.spans:
        findings.add("corpus with no spans", "the input")
    for labels in (findings.spans, findings.relations):
        folded = Counter(label.casefold() for label in labels)
        for label in labels:
            if folded[label.casefold()] > 1:
                findings.add("labels that differ only in case", label)
    return findings


def _problems(document: Document) -> Iterator[tuple[str, str]]:
    if not document.text.strip():
        yield "empty documents", ""
    if document.unknown:
        yield "documents with unknown text", ""
    if document.origin:
        yield from (("lost spans", id) for id, reason in document.origin.lost.items() if reason != REMOVED)
        for number, segment in enumerate(document.origin.segments, 1):
            if segment.flags and not segment.reviewed:
                yield "flagged translations", f"sentence {number} ({', '.join(segment.flags)})"
    if document.spans:
        yield from _span_problems(document)
    arrows = set()
    for relation in document.relations:
        if (arrow := (relation.label, relation.head, relation.tail)) in arrows:
            yield "repeated relations", relation.id
        arrows.add(arrow)
        if relation.head == relation.tail:
            yield "relations from a span to itself", relation.id


def _span_problems(document: Document) -> Iterator[tuple[str, str]]:
    text = document.text
    seen, repeated = set(), set()
    for span in document.spans:
        if (key := (span.label, *span.ranges)) in seen:
            repeated.add(span.id)
            yield "repeated spans", span.id
        seen.add(key)
        if span.confidence is not None and span.confidence < DOUBTFUL and not span.reviewed:
            yield f"spans below confidence {DOUBTFUL}", span.id
        if text[span.start].isspace() or text[span.end - 1].isspace():
            yield "spans with white space at an edge", span.id
        # A translation's tokens give way when tags are written.
        if not document.origin and document.cuts_token(span):
            yield "spans that cut a token", span.id
        first, last = touching(document.sentences or [], (span.start, span.end))
        if last - first > 1:
            yield "spans across sentences", span.id
    reached = 0
    for (start, end), id in sorted(
        (r, s.id) for s in document.spans if s.id not in repeated for r in s.ranges
    ):
        if start < reached:
            yield "overlapping spans", id
        reached = max(reached, end)
