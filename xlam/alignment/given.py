"""Links made elsewhere, checked against the sentences that they are for."""

from collections.abc import Iterable, Iterator

from xlam.account import count, note
from xlam.document import GIVEN, Document, Link, touching
from xlam.errors import XlamError
from xlam.files import StrPath
from xlam.formats.bitext import origin_of
from xlam.formats.links import read_links

_ENOUGH_TO_JUDGE = 20


def with_given_links(documents: Iterable[Document], path: StrPath) -> Iterator[Document]:
    """Each segment takes one line of the file. So does a blank document, which has no segment."""
    lines = read_links(path)
    number = linked = 0
    zero_seen = False
    for document in documents:
        origin = origin_of(document)
        segments = []
        for segment in [*origin.segments] if origin.segments else (None,):
            links, number = next(lines, None), number + 1
            if links is None:
                raise XlamError(
                    f"{path} ends after {number - 1} lines, and document {document.id} needs line {number}. "
                    "It takes one line for each sentence pair, a blank one where there are no links."
                )
            zero_seen = zero_seen or any(0 in link for link in links)
            linked += bool(links)
            sizes = (0, 0)
            if segment:
                source = touching(origin.source.tokens or [], segment.source)
                target = touching(document.tokens or [], segment.target)
                sizes = (source[1] - source[0], target[1] - target[0])
                segments.append(segment.model_copy(update={"links": links, "aligner": GIVEN}))
            _check(links, sizes, zero_seen, f"{path}, line {number}", document.id)
        count("sentence pairs with given links", len(segments))
        yield document.replace(origin=origin.replace(segments=segments))
    if extra := next((later for later, links in enumerate(lines, number + 1) if links), None):
        raise XlamError(
            f"{path}, line {extra}: the corpus has only {number} sentence pairs, so the file has lines too "
            "many. It takes one line for each pair, in order."
        )
    if linked >= _ENOUGH_TO_JUDGE and not zero_seen:
        raise XlamError(
            f"{path}, line 1 on: no link names a word 0, so they seem to be counted from 1. "
            "Subtract 1 from each."
        )
    if linked and not zero_seen:
        note("links files that never name a word 0, and may be counted from 1", str(path))


def _check(links: list[Link], sizes: tuple[int, int], zero_seen: bool, place: str, document: str) -> None:
    wrong = next(((i, j) for i, j in links if i >= sizes[0] or j >= sizes[1]), None)
    if wrong is None:
        return
    if not zero_seen and all(i <= sizes[0] and j <= sizes[1] for i, j in links):
        remedy = "The links seem to be counted from 1. Subtract 1 from each: xlam counts from 0."
    elif all(j < sizes[0] and i < sizes[1] for i, j in links):
        remedy = "Source and target may be swapped, or a line may be missing or extra before this one."
    else:
        remedy = (
            "A line may be missing or extra before this one, or the links count other tokens: align the text "
            "that `xlam convert CORPUS OUT --format bitext` writes."
        )
    raise XlamError(
        f"{place}: the link {wrong[0]}-{wrong[1]} is out of range, as this pair (document {document}) has "
        f"{sizes[0]} source and {sizes[1]} target words. {remedy}"
    )
