"""The corrections that would be lost if a file were replaced."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from types import ModuleType

from xlam import formats
from xlam.account import Account
from xlam.document import GIVEN, Document
from xlam.errors import XlamError
from xlam.review.cards import Answer, digest, is_export
from xlam.review.corrections import marks_of
from xlam.review.items import is_accepted, items_of
from xlam.review.journal import History, is_journal
from xlam.review.pairs import cut


def settled_in(tool: ModuleType, path: Path) -> dict[str, list[Answer]]:
    """By document, the items that a person has settled in an earlier export at this path."""
    answers: dict[str, list[Answer]] = {}
    if not path.is_file() and not path.is_dir():
        return answers
    try:
        with Account():
            for answer in tool.read(path):
                if answer.checked or answer.changed:
                    answers.setdefault(answer.key.document, []).append(answer)
    except XlamError as error:  # Any other file is replaced, as any output is.
        if is_export(path):
            raise XlamError(
                f"The export would replace {path}, a review that may hold corrections. Write to another "
                f"path, or delete it. It cannot be read: {error}"
            ) from None
    return answers


def not_imported(document: Document, answers: list[Answer]) -> list[Answer]:
    items = {item.segments: item for item in items_of(document, (answer.key.segments for answer in answers))}

    def is_imported(answer: Answer) -> bool:
        if answer.key.segments not in items:
            return False
        pair = cut(document, items[answer.key.segments])
        same = digest(pair.text, marks_of(pair.spans)) == digest(answer.text, answer.marks or [])
        return same and is_accepted(pair)

    return [answer for answer in answers if not is_imported(answer)]


def keeping_reviews(
    documents: Iterable[Document], output: Path, review: Path | None = None
) -> Iterator[Document]:
    """The documents. At their end, it is an error if `output` has a reviewed sentence that they lack."""
    earlier: set[tuple[str, int]] = set()
    if output.suffix.lower() == ".jsonl" and output.is_file():
        with Account(), suppress(XlamError):  # Any other file is replaced, as any output is.
            earlier.update(sentence for document in formats.read(output) for sentence in _reviewed(document))
    if earlier and review and is_journal(review):  # What was undone on the page is meant to go.
        earlier -= {(id, index) for id, run in History.read(review).touched() for index in range(*run)}
    for document in documents:
        earlier.difference_update(_reviewed(document))
        yield document
    if earlier:
        id, index = min(earlier)
        remedy = "Write elsewhere, or delete it first."
        if review:
            remedy = f"To join the two, run: xlam review import {output} {review} -o NEW.jsonl"
        raise XlamError(
            f"{output} holds another review (document {id}, sentence {index + 1}), and this would replace "
            f"it. {remedy}"
        )


def _reviewed(document: Document) -> Iterator[tuple[str, int]]:
    """Labels that came with a given translation count as reviewed, but their file is still there."""
    origin = document.origin
    segments = origin.segments if origin and origin.projector != GIVEN else []
    return ((document.id, index) for index, segment in enumerate(segments) if segment.reviewed)
