"""Finding the prediction for each gold document, and putting it on the gold text."""

from bisect import bisect_left
from collections import deque
from collections.abc import Iterable, Iterator
from itertools import chain, zip_longest

from xlam.account import note
from xlam.document import Document, numbering
from xlam.errors import XlamError
from xlam.score.overlay import overlay

Pair = tuple[Document, Document | None]


def paired(gold: Iterable[Document], predicted: Iterable[Document]) -> Iterator[Pair]:
    """Each gold document, in order, with its prediction on the very same text, or with None.

    Both sides stream while they keep step. From the first disagreement on, the rest is held in memory.
    """
    gold, predicted = iter(gold), iter(predicted)
    named = False
    for expected, found in zip_longest(gold, predicted):
        if expected and found and expected.text == found.text:
            if _numbered(expected) or _numbered(found):
                yield expected, found
                continue
            if expected.id == found.id:
                named = True
                yield expected, found
                continue
        rest = [expected, *gold] if expected else []
        others = [found, *predicted] if found else []
        numbered = any(side and all(map(_numbered, side)) for side in (rest, others))
        numbered = numbered or _holds_parts(rest, others) or _holds_parts(others, rest)
        shared = named or not {document.id for document in rest}.isdisjoint(other.id for other in others)
        yield from _by_id(rest, others) if shared and not numbered else _by_text(rest, others)
        return


def _numbered(document: Document) -> bool:
    """Readers number documents that have no id. Such an id changes with the file's name and contents."""
    return numbering(document.id) is not None


def _holds_parts(side: list[Document], other: list[Document]) -> bool:
    """A table has a row for each sentence, numbered after its document."""
    wholes = {found[0] for document in side if (found := numbering(document.id))}
    return not wholes.isdisjoint({d.id for d in other} - {d.id for d in side})


def _by_id(gold: list[Document], predicted: list[Document]) -> Iterator[Pair]:
    waiting: dict[str, deque[Document]] = {}
    for document in predicted:
        waiting.setdefault(document.id, deque()).append(document)
    for expected in gold:
        found = waiting[expected.id].popleft() if waiting.get(expected.id) else None
        if found and found.text != expected.text:
            [found] = overlay([expected], [found], in_order=True)
        yield expected, found
    for left in chain.from_iterable(waiting.values()):
        note("predictions not scored: no gold document is left with their id", left.id)


def _by_text(gold: list[Document], predicted: list[Document]) -> Iterator[Pair]:
    if predicted and not gold:
        if extra := next((document for document in predicted if document.text.strip()), None):
            raise XlamError(
                f"The prediction goes on where the gold corpus ends: {extra.id} reads {extra.text[:60]!r}. "
                "Score a prediction against the corpus that it was made from."
            )
        return iter(())
    found = _same_texts(gold, predicted)
    return zip(gold, overlay(gold, predicted) if found is None else found, strict=True)


def _same_texts(gold: list[Document], predicted: list[Document]) -> list[Document | None] | None:
    """The quick way, for when whole documents were only left out or moved. None if that is not all."""
    places: dict[str, list[int]] = {}
    for index, document in enumerate(gold):
        places.setdefault(document.text, []).append(index)
    by_id = {document.id: index for index, document in enumerate(gold)}
    # Where every id still leads to its own text, the ids also tell equal texts apart.
    trusted = all(d.id in by_id and gold[by_id[d.id]].text == d.text for d in predicted)
    found: list[Document | None] = [None] * len(gold)
    index = -1
    for document in predicted:
        if not (free := places.get(document.text)):
            return None
        index = free.pop(bisect_left(free, by_id[document.id] if trusted else index + 1) % len(free))
        found[index] = document
    return found
