"""Sci-Arg (Lauscher, Glavaš and Ponzetto): 40 papers, split as Binder, Verma and Hennig split them."""

import hashlib
import re
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path

from xlam import formats
from xlam.account import count, note
from xlam.datasets.counts import check_counts
from xlam.datasets.sources import Sources
from xlam.document import Document, Span, bridged
from xlam.errors import XlamError
from xlam.text.excerpts import excerpt

CREDIT = """\
Sci-Arg was annotated by Anne Lauscher, Goran Glavaš and Simone Paolo Ponzetto ("An Argument-Annotated Corpus
of Scientific Publications", 2018). Its authors state no licence. The split and the sections are those of
Arne Binder, Bhuvanesh Verma and Leonhard Hennig ("Full-Text Argumentation Mining on Scientific
Publications").
"""
URL = "http://data.dws.informatik.uni-mannheim.de/sci-arg/compiled_corpus.zip"
CONTENT_SHA256 = "1fe68816ccd587182b5ff9a90784538c02ecdbe1ca63e997bfc5d272a29b0e9b"
"""Of the papers' files in the order of their names, so that an unpacked copy can be checked too."""

LEFT_OUT = "A28"
FIRST_TEST = "A32"
_COUNTED = (
    "documents",
    "background_claim",
    "own_claim",
    "data",
    "supports",
    "contradicts",
    "semantically_same",
    "parts_of_same",
)
COUNTS = {
    "train": dict(zip(_COUNTED, (30, 2563, 4608, 3346, 4426, 551, 36, 1000), strict=True)),
    "test": dict(zip(_COUNTED, (9, 661, 1241, 858, 1260, 133, 3, 269), strict=True)),
}

_HEADER = re.compile(r"\ufeff?<\?xml[^>]*>[^<]*<Document[^>]*>[^<]*")


def build(sources: Sources, output: Path) -> None:
    folder = sources.archive(URL, r"A\d\d\.(?:txt|ann)")
    splits: dict[str, list[Document]] = {"train": [], "test": []}
    for paper in formats.read(folder, lang="en"):
        if paper.id == LEFT_OUT:
            note("papers left out, as in the published split", paper.id)
        else:
            splits["train" if paper.id < FIRST_TEST else "test"].append(paper)
    for name, papers in splits.items():
        check_counts(papers, COUNTS[name], f"This Sci-Arg's {name} part")
    digest = hashlib.sha256(b"".join(file.read_bytes() for file in sorted(folder.iterdir()))).hexdigest()
    if digest != CONTENT_SHA256:
        raise XlamError(
            f"These files differ from the published Sci-Arg: their SHA-256 is {digest}, and should be "
            f"{CONTENT_SHA256}. Get {URL} again, and pass it with --copy."
        )
    for name, papers in splits.items():
        found = [section for paper in papers for section in sections(paper)]
        formats.write(found, output / f"{name}.jsonl")
        count(f"sections in {name}.jsonl, from {len(papers)} papers", len(found))
        for label, number in list(COUNTS[name].items())[1:]:
            count(f"{label} in the {name} papers", number)


def sections(paper: Document) -> Iterator[Document]:
    """The paper without its XML header, cut before each `<H1>`. `offset` in `meta` leads back to the file."""
    header = _HEADER.match(paper.text)
    cuts = {header.end() if header else 0, len(paper.text)}
    cuts.update(match.start() for match in re.finditer("<H1>", paper.text))
    paper = paper.replace(spans=[_unbroken(span, paper.text) for span in paper.spans])
    kept: set[str] = set()
    for start, end in pairwise(sorted(cuts)):
        section = excerpt(paper, (start, end), f"{paper.id}_{start}_{end}")
        kept.update([span.id for span in section.spans], [relation.id for relation in section.relations])
        yield section.replace(meta={"paper": paper.id, "offset": start})
    for span in paper.spans:
        if span.id not in kept:
            note("units left out: they are in the XML header", f"{paper.id} {span.id}")
    for relation in paper.relations:
        if relation.id not in kept:
            note(f"{relation.label} relations left out: they join two sections", f"{paper.id} {relation.id}")


def _unbroken(span: Span, text: str) -> Span:
    """A unit whose fragments have only white space between them is one stretch."""
    if span.fragments and len(bridged(text, span.fragments)) == 1:
        return span.replace(fragments=[])
    return span
