"""The record that every stage takes and yields.

The text never changes. Half-open code-point offsets into it are the only truth; tags and links are views.
Records are frozen: a stage makes a changed copy with `replace`.
"""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from operator import itemgetter
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

Range = tuple[int, int]
Link = tuple[int, int]

MAX_DOCUMENT_CHARACTERS = 10_000_000
GIVEN = "given"
"""What is recorded in place of a translator, aligner or projector, for work that came from a file."""
DOUBTFUL = 0.5
"""The confidence below which a span is pointed out."""


class Record(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", coerce_numbers_to_str=True, defer_build=True)

    def replace(self, **changes: Any) -> Self:
        """A copy with some fields changed, validated like a new record."""
        return type(self)(**{**self.__dict__, **changes})


class Span(Record):
    """A labelled stretch of text. Spans may nest and overlap."""

    id: str
    label: str = Field(min_length=1)
    start: int
    end: int
    fragments: list[Range] = Field(default_factory=list)
    """The pieces of a discontinuous span, in order, from `start` to `end`. Empty for an ordinary span."""
    confidence: float | None = Field(default=None, ge=0, le=1)
    """The chance that a projected or predicted span is exactly right."""
    alternatives: list[tuple[int, int, float]] = Field(default_factory=list)
    """The projector's next-best places: start, end and probability, best first."""
    reviewed: bool = False
    """A person accepted or corrected this span. Projecting again leaves it alone."""
    meta: dict[str, Any] = Field(default_factory=dict)

    @property
    def ranges(self) -> list[Range]:
        return self.fragments or [(self.start, self.end)]

    def placed(self, ranges: Sequence[Range], **changes: Any) -> Span:
        """This span at other offsets, given as ordered, disjoint ranges."""
        return self.replace(**place(ranges), **changes)


class Relation(Record):
    """A labelled arrow from the span `head` to the span `tail`: a premise (head) supports a claim (tail)."""

    id: str
    label: str = Field(min_length=1)
    head: str
    tail: str
    confidence: float | None = Field(default=None, ge=0, le=1)
    meta: dict[str, Any] = Field(default_factory=dict)


class Segment(Record):
    """One source sentence and its translation. An empty translation has an empty `target` range."""

    source: Range
    target: Range
    links: list[Link] | None = None
    """Pairs of word numbers, counted from 0 within each side's range. None until aligned."""
    aligner: str | None = None
    """What made the links, in a form that loads that aligner again; `given` for links from a file."""
    flags: list[str] = Field(default_factory=list)
    """Reasons to doubt the translation. Only those in `FATAL_FLAGS` lose the sentence's spans."""
    reviewed: bool = False
    """A person looked at this pair and settled its spans."""


FATAL_FLAGS = frozenset({"empty", "loop"})
REMOVED = "removed in review"
"""The reason, in `Origin.lost`, for a span that a person deleted."""


class Origin(Record):
    """Where a translated document came from. Both sides have sentences and tokens."""

    source: Document
    segments: list[Segment]
    translator: str | None = None
    projector: str | None = None
    """None until the spans are projected."""
    lost: dict[str, str] = Field(default_factory=dict)
    """The reason, by id, for each source span that is not in the target."""


class Document(Record):
    id: str
    text: str = Field(max_length=MAX_DOCUMENT_CHARACTERS)
    lang: str | None = None
    spans: list[Span] = Field(default_factory=list)
    relations: list[Relation] = Field(default_factory=list)
    unknown: list[Range] = Field(default_factory=list)
    """Text whose labels are not known, which is not the same as text that has none."""
    sentences: list[Range] | None = None
    tokens: list[Range] | None = None
    meta: dict[str, Any] = Field(default_factory=dict)
    origin: Origin | None = None

    def covered(self, span: Span) -> str:
        """A span's text, with a space between fragments."""
        return " ".join(self.text[start:end] for start, end in span.ranges)

    def tokens_in(self, stretch: Range) -> list[Range]:
        """The tokens that touch a range. A segment's links count into this list."""
        tokens = self.tokens or []
        first, last = touching(tokens, stretch)
        return tokens[first:last]

    def words_in(self, stretch: Range) -> list[str]:
        return [self.text[start:end] for start, end in self.tokens_in(stretch)]

    def cuts_token(self, span: Span) -> bool:
        """Whether a span begins or ends inside one of this document's tokens."""
        return any(inside(self.tokens or [], edge) for edge in (span.start, span.end))

    @model_validator(mode="after")
    def _check(self) -> Self:
        size = len(self.text)
        ids = set()
        for span in self.spans:
            if span.id in ids:
                raise ValueError(f"two spans have the id {span.id}; give each its own")
            ids.add(span.id)
            if not 0 <= span.start < span.end <= size:
                raise ValueError(
                    f"span {span.id} runs from {span.start} to {span.end}, which is empty or outside the "
                    f"text's {size} characters; offsets count code points from 0, end excluded"
                )
            if span.fragments:
                _check_ranges(f"the fragments of span {span.id}", span.fragments, size)
                if (span.fragments[0][0], span.fragments[-1][1]) != (span.start, span.end):
                    raise ValueError(f"the fragments of span {span.id} must run from its start to its end")
        for relation in self.relations:
            for end in (relation.head, relation.tail):
                if end not in ids:
                    raise ValueError(f"relation {relation.id} names the span {end}, which does not exist")
        for name in ("unknown", "sentences", "tokens"):
            if ranges := getattr(self, name):
                _check_ranges(name, ranges, size)
        if self.origin:
            source = self.origin.source
            _check_ranges("segment sources", [s.source for s in self.origin.segments], len(source.text))
            _check_ranges("segment targets", [s.target for s in self.origin.segments], size, shortest=0)
        return self


def _check_ranges(name: str, ranges: list[Range], size: int, shortest: int = 1) -> None:
    reached = 0
    for start, end in ranges:
        if start < reached or end - start < shortest or end > size:
            raise ValueError(
                f"{name} must be non-empty, in order, apart and within the text's {size} characters; "
                f"[{start}, {end}] is not"
            )
        reached = end


def numbering(id: str) -> tuple[str, int] | None:
    """The parts of an id `NAME:NUMBER`, which stands for a place in a file or a longer document."""
    name, colon, number = id.rpartition(":")
    return (name, int(number)) if colon and number.isdecimal() and len(number) < 20 else None


def place(ranges: Sequence[Range]) -> dict[str, Any]:
    """The `start`, `end` and `fragments` of a span that covers these ordered, disjoint ranges."""
    fragments = list(ranges) if len(ranges) > 1 else []
    return {"start": ranges[0][0], "end": ranges[-1][1], "fragments": fragments}


def touching(ranges: Sequence[Range], stretch: Range) -> tuple[int, int]:
    """The half-open run of indices of the ordered, disjoint `ranges` that overlap `stretch`."""
    first = bisect_right(ranges, stretch[0], key=itemgetter(1))
    if stretch[0] >= stretch[1]:
        return first, first
    return first, bisect_left(ranges, stretch[1], lo=first, key=itemgetter(0))


def overlaps(ranges: Sequence[Range], stretch: Range) -> bool:
    first, last = touching(ranges, stretch)
    return first < last


def inside(ranges: Sequence[Range], offset: int) -> bool:
    """Whether an edge at this offset would cut one of the ordered, disjoint `ranges`."""
    first, last = touching(ranges, (offset, offset + 1))
    return first < last and ranges[first][0] < offset


def clipped(ranges: Sequence[Range], stretch: Range) -> list[Range]:
    """The parts of the ordered, disjoint `ranges` inside `stretch`, counted from its start."""
    low, high = stretch
    inside = ranges[slice(*touching(ranges, stretch))]
    return [(max(start, low) - low, min(end, high) - low) for start, end in inside]


def union(ranges: Iterable[Range]) -> list[Range]:
    """The same characters as ordered, disjoint, non-empty ranges."""
    joined: list[Range] = []
    for start, end in sorted(ranges):
        if joined and start <= joined[-1][1]:
            joined[-1] = (joined[-1][0], max(end, joined[-1][1]))
        elif start < end:
            joined.append((start, end))
    return joined


def bridged(text: str, ranges: Iterable[Range], blanks: str | None = None) -> list[Range]:
    """Ordered ranges, joined wherever only white space, or only these `blanks`, lies between them."""
    joined: list[Range] = []
    for start, end in ranges:
        if joined and not text[joined[-1][1] : start].strip(blanks):
            start = joined.pop()[0]
        joined.append((start, end))
    return joined


def difference(ranges: Iterable[Range], holes: Sequence[Range]) -> list[Range]:
    """The parts of `ranges` outside the ordered, disjoint `holes`."""
    left = []
    for start, end in ranges:
        for low, high in holes[slice(*touching(holes, (start, end)))]:
            left.append((start, low))
            start = high
        left.append((start, end))
    return [(start, end) for start, end in left if start < end]


def relations_among(relations: Iterable[Relation], spans: Iterable[Span]) -> list[Relation]:
    """The relations that have both ends among these spans."""
    ids = {span.id for span in spans}
    return [relation for relation in relations if relation.head in ids and relation.tail in ids]
