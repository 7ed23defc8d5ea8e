"""One self-contained page: the text with its spans marked, and beside it the graph of their relations."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cached_property
from html import escape
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

from jinja2 import Environment, PackageLoader
from markupsafe import Markup

from xlam.account import Account
from xlam.document import DOUBTFUL, Document, Range, Relation, Span, overlaps, union
from xlam.files import output_text
from xlam.formats.colours import Colours
from xlam.formats.options import Options
from xlam.formats.outline import Outline, outlines
from xlam.parts import merge_parts

SHORTEST_ROW, LONGEST_ROW = 700, 2500
"""Characters of text beside one set of graphs."""
MAX_NESTING = 8

_CODE_OR_HEADING = re.compile(r"^(```|~~~)(?s:.*?)(?:^\1|\Z)|^\ufeff?#{1,6} [^\r\n]*", re.MULTILINE)
_BLANK_LINES = re.compile(r"\n\s*\n")
_WRAP = re.compile(r"(?<=[\w,;)\]])[ \t]?\r?\n(?=[ \t]*+[a-zà-ÿα-ωа-я(\[])")
_SENTENCE_END = re.compile(r"(?s:.*)(?:[.!?]\s|[。！？])")


class Row(NamedTuple):
    text: Markup
    outlines: list[Outline]


def write(documents: Iterable[Document], path: Path, options: Options) -> None:
    colours = Colours()
    totals: dict[str, Counter[str]] = {"spans": Counter(), "relations": Counter(), "other": Counter()}

    def views() -> Iterator[View]:
        for number, document in enumerate(map(merge_parts, documents)):
            totals["spans"].update(span.label for span in document.spans)
            totals["relations"].update(relation.label for relation in document.relations)
            totals["other"].update(documents=1, unknown=bool(document.unknown))
            yield View(document, f"d{number}", colours)

    templates = Environment(
        loader=PackageLoader("xlam.formats", "page"), autoescape=True, trim_blocks=True, lstrip_blocks=True
    )
    page = templates.get_template("page.html")
    with output_text(path) as file:
        file.writelines(page.generate(title=path.stem, views=views(), colours=colours, totals=totals))


class View:
    """A document as the template sees it. Spans go by number, so users' ids never become the page's."""

    def __init__(self, document: Document, name: str, colours: Colours) -> None:
        colours.see(document)
        self.document, self.name, self._colours = document, name, colours
        self._spans = sorted(document.spans, key=lambda span: (span.start, -span.end))
        self.numbers = {span.id: number for number, span in enumerate(self._spans, 1)}
        self._related = {end for relation in document.relations for end in (relation.head, relation.tail)}

    @cached_property
    def source(self) -> "View | None":
        if not (origin := self.document.origin):
            return None
        with Account():  # Its parts are the translation's, which have been counted.
            return View(merge_parts(origin.source), f"{self.name}s", self._colours)

    def words(self, span: Span) -> str:
        return " … ".join(self.document.text[start:end] for start, end in span.ranges)

    @staticmethod
    def about(part: Span | Relation) -> str:
        facts: dict[str, Any] = {} if part.confidence is None else {"confidence": f"{part.confidence:.2f}"}
        return ", ".join([f"{part.label} {part.id}", *(f"{k} {v}" for k, v in (facts | part.meta).items())])

    def rows(self, graphs: bool = True) -> list[Row]:
        """The text, cut so that each graph stands beside the passage where it starts."""
        text = self.document.text
        cuts: list[int] = [0]
        beside: list[list[Outline]] = [[]]
        for outline in outlines(self.document) if graphs and self._related else ():
            cut = text.rfind("\n", cuts[-1], outline.start) + 1
            if outline.start - max(cut, cuts[-1]) > LONGEST_ROW:
                sentence = _SENTENCE_END.match(text, outline.start - LONGEST_ROW, outline.start)
                cut = sentence.end() if sentence else outline.start
            if cut - cuts[-1] >= SHORTEST_ROW and len(text) > LONGEST_ROW:
                cuts.append(cut)
                beside.append([])
            beside[-1].append(outline)
        return [Row(*row) for row in zip(self._marked(cuts), beside, strict=True)]

    def _marked(self, cuts: list[int]) -> Iterator[Markup]:
        """The text from each cut to the next. Where spans overlap, their marks nest."""
        text, unknown = self.document.text, self.document.unknown
        blocks = list(_CODE_OR_HEADING.finditer(text))
        fixed, headings = union(m.span() for m in blocks), union(m.span() for m in blocks if not m[1])
        # Lines that an editor wrapped in mid-sentence flow again. Offsets stay as they are.
        text = _WRAP.sub(
            lambda m: m[0] if overlaps(fixed, (m.start() - 1, m.end())) else " " * len(m[0]), text
        )
        starts: dict[int, list[tuple[Range, Span]]] = {}
        ends: dict[int, list[Span]] = {}
        edges = {len(text), *cuts, *(edge for stretch in unknown + headings for edge in stretch)}
        for span in self._spans:
            ends.setdefault(span.end, []).insert(0, span)
            for stretch in span.ranges:
                starts.setdefault(stretch[0], []).append((stretch, span))
                edges.update(stretch)
        later = set(cuts[1:])
        parts: list[str] = []
        inside: list[tuple[Range, Span]] = []
        for start, end in pairwise(sorted(edges)):
            if start in later:
                yield Markup("".join(parts).strip())
                parts = []
            inside = [own for own in inside if own[0][1] > start] + starts.get(start, [])
            part = _BLANK_LINES.sub("\n\n", escape(text[start:end]))
            for _, span in inside[: -MAX_NESTING - 1 : -1]:
                part = f'<mark {self._attributes(span)} title="{escape(self.about(span))}">{part}</mark>'
            if unknown and overlaps(unknown, (start, end)):
                part = f'<span class="unknown" title="The labels of this text are not known">{part}</span>'
            if headings and overlaps(headings, (start, end)):
                part = f"<b>{part}</b>"
            parts.append(part)
            for span in ends.get(end, ()):
                # The style sheet writes the tag, so that copying or searching the text leaves it out.
                tag = f"{self.numbers[span.id]} {span.label}" if span.id in self._related else span.label
                parts.append(f'<i {self._attributes(span)} data-tag="{escape(tag)}"></i>')
        yield Markup("".join(parts).strip())

    def _attributes(self, span: Span) -> str:
        doubt = " doubtful" if span.confidence is not None and span.confidence < DOUBTFUL else ""
        unit = f"{self.name}-{self.numbers[span.id]}"
        return f'class="s{self._colours.spans[span.label]}{doubt}" data-unit="{unit}"'
