"""Pairs of argument components, one a line: `__label__Support<TAB>first text<TAB>second text`."""

import re
from collections.abc import Iterable, Iterator
from itertools import islice, permutations
from pathlib import Path

from pydantic import ValidationError

from xlam.account import count, note
from xlam.document import Document, Relation, Span
from xlam.errors import XlamError, explain
from xlam.files import output_text, read_lines
from xlam.formats.options import Options

PREFIX, UNRELATED = "__label__", "noRel"
ONLY_PAIR = "only_pair"
"""A document with this key in its meta says only what its first span does to its second."""
_QUOTED, _ANY_QUOTED = re.compile(r'"[^"]*+(?:""[^"]*+)++"'), re.compile(r'".*"')


def _cells(line: str) -> list[str]:
    """A spreadsheet quotes a text that has quotation marks, and doubles those. Some quote every cell."""
    quoted = _ANY_QUOTED if line.startswith('"') else _QUOTED
    cells = (cell.strip() for cell in line.split("\t"))
    return [cell[1:-1].replace('""', '"').strip() if quoted.fullmatch(cell) else cell for cell in cells]


def read(path: Path, options: Options) -> Iterator[Document]:
    index = 0
    for number, line in enumerate(read_lines(path), 1):
        if not line.strip():
            continue
        cells = _cells(line.strip())
        if len(cells) != 3 or not all(cells) or not cells[0].startswith(PREFIX):
            raise XlamError(
                f"{path}, line {number}: {line[:60]!r} is not a pair. Write {PREFIX}NAME and the two texts, "
                "with a tab between each."
            )
        label, first, second = cells[0].removeprefix(PREFIX), cells[1], cells[2]
        ranges = [(0, len(first)), (len(first) + 1, len(first) + 1 + len(second))]
        try:
            yield Document(
                id=f"{path.stem}:{index}",
                text=f"{first}\n{second}",
                lang=options.lang,
                spans=[
                    Span(id=f"T{n}", label="Component", start=a, end=b) for n, (a, b) in enumerate(ranges, 1)
                ],
                relations=[]
                if label == UNRELATED
                else [Relation(id="R1", label=label, head="T1", tail="T2")],
                sentences=ranges,
                meta={ONLY_PAIR: True},
            )
        except ValidationError as error:
            raise XlamError(f"{path}, line {number}: {explain(error)}.") from None
        index += 1


def write(documents: Iterable[Document], path: Path, options: Options) -> None:
    """Every ordered pair of each document's spans."""
    with output_text(path) as file:
        for document in documents:
            labels: dict[tuple[str, str], str] = {}
            for relation in document.relations:
                ends = relation.head, relation.tail
                if (
                    relation.head == relation.tail
                    or labels.setdefault(ends, relation.label) != relation.label
                ):
                    note(
                        "relations left out: a line has two spans and one label",
                        f"{document.id} {relation.id}",
                    )
            spans = sorted(document.spans, key=lambda span: (span.start, span.end))
            texts = {span.id: " ".join(document.covered(span).split()) for span in spans}
            texts |= {id: '"' + t.replace('"', '""') + '"' for id, t in texts.items() if _QUOTED.fullmatch(t)}
            if ONLY_PAIR not in document.meta:
                count("span labels left out: pairs hold only the spans' texts", len(spans))
            pairs = permutations(texts, 2)
            for head, tail in islice(pairs, 1) if ONLY_PAIR in document.meta else pairs:
                file.write(f"{PREFIX}{labels.get((head, tail), UNRELATED)}\t{texts[head]}\t{texts[tail]}\n")
