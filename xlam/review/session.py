"""A review in progress: the queue of items, what has been done to them, and what is left."""

from collections.abc import Container, Iterable
from functools import lru_cache
from typing import NamedTuple

from xlam.account import progress
from xlam.document import GIVEN, Document, Range
from xlam.errors import XlamError
from xlam.review.items import Doubt, Item, is_accepted, items_of, labels_of, origin_of, reviewable, whole
from xlam.review.journal import Action, Address, Journal, identity
from xlam.review.pairs import cut
from xlam.runtime.cache import fingerprint

_SEGMENTS_PARSED_AT_ONCE = 200
"""A document this short is kept as JSON, at a tenth of the memory, and parsed again when it is wanted."""


class Conflict(XlamError):
    """An action was meant for a state that is no longer the current one."""


class _Place(NamedTuple):
    doubt: Doubt
    address: Address


class Session:
    """Positions count from 0, least confident first. They follow the corpus alone, so they never shift."""

    def __init__(self, documents: Iterable[Document], journal: Journal, *, everything: bool = False) -> None:
        self.journal = journal
        self._packed: dict[str, str] = {}
        self._long: dict[str, tuple[Document, dict[Range, Item]]] = {}
        self._unpack = lru_cache(64)(lambda id: _indexed(Document.model_validate_json(self._packed[id])))
        touched = {entry.key: entry for entry in journal.history.latest()}
        self.aligner: str | None = None
        """The aligner that the corpus records, if any does."""
        labels: set[str] = set()
        places = []
        with progress("Reading") as advance:
            for document in reviewable(documents):
                labels |= labels_of(document)
                places += self._add(document, touched.keys(), everything)
                recorded = (segment.aligner for segment in origin_of(document).segments)
                self.aligner = self.aligner or next((a for a in recorded if a and a != GIVEN), None)
                advance(1)
        self.labels = sorted(labels)
        places.sort(key=lambda place: place.doubt.confidence)
        self._addresses = [place.address for place in places]
        self._positions = {address: position for position, address in enumerate(self._addresses)}
        self._doubts = [place.doubt for place in places]
        self._done = bytearray(len(places))
        self._unrated = sum(doubt.errors is None for doubt in self._doubts)
        self._errors = sum(doubt.errors or 0 for doubt in self._doubts)
        for address, entry in touched.items():
            if address not in self._positions:
                raise XlamError(
                    f"{entry.place} is about a sentence of {address[0]!r} that the corpus does not have. "
                    "Name the corpus that it was made from; to begin a new review, move the file away."
                )
            entry.verify(self._original(address))
            self._recount(self._positions[address])

    def _add(self, document: Document, touched: Container[Address], everything: bool) -> list[_Place]:
        indexed = _indexed(document)
        places = [_Place(item.doubt(document), (document.id, run)) for run, item in indexed[1].items()]
        wanted = [place for place in places if everything or place.doubt.open or place.address in touched]
        if len(origin_of(document).segments) > _SEGMENTS_PARSED_AT_ONCE:
            self._long[document.id] = indexed
        elif wanted:
            self._packed[document.id] = document.model_dump_json(exclude_defaults=True)
        return wanted

    def __len__(self) -> int:
        return len(self._addresses)

    @property
    def done(self) -> int:
        return self._done.count(1)

    @property
    def errors(self) -> float | None:
        """The number of wrong spans expected in what is left, if every span there has a confidence."""
        return None if self._unrated else max(self._errors, 0.0)

    def is_done(self, position: int) -> bool:
        return bool(self._done[position])

    def doubt(self, position: int) -> Doubt:
        return self._doubts[position]

    def segments(self, position: int) -> Range:
        return self._addresses[position][1]

    def next_open(self, position: int = 0) -> int | None:
        """The first item from here on that is not accepted, or else the first before."""
        found = self._done.find(0, position)
        found = self._done.find(0) if found < 0 else found
        return None if found < 0 else found

    def pair(self, position: int) -> Document:
        """The item as it now stands."""
        address = self._addresses[position]
        return self.journal.history.state(address) or self._original(address)

    def revision(self, position: int) -> str:
        """Names an item's state. It follows from the content, so it holds across restarts of the server."""
        return fingerprint(self._addresses[position], self.pair(position).model_dump_json())

    def require(self, position: int, revision: str) -> None:
        if not 0 <= position < len(self) or revision != self.revision(position):
            raise Conflict("This item was changed in another tab. Your last action was not applied.")

    def change(self, position: int, revision: str, action: str, pair: Document) -> None:
        """Put `pair` in the place of the state `revision`. It is on disk when this returns."""
        self.require(position, revision)
        address = self._addresses[position]
        made_from = identity(self._original(address))
        self.journal.record(Action(action=action, segments=address[1], made_from=made_from, pair=pair))
        self._recount(position)

    @property
    def last_action(self) -> str | None:
        """Names the action that `undo` would take back."""
        entries = self.journal.history.entries
        return f"{len(entries)}-{self.revision(self._positions[entries[-1].key])}" if entries else None

    def undo(self, last_action: str) -> tuple[int, str]:
        """Take back the last action, and return its item's position and its name."""
        if last_action != self.last_action:
            raise Conflict("The last action was made in another tab, so nothing was undone.")
        entry = self.journal.history.entries[-1]
        self.journal.undo()
        self._recount(position := self._positions[entry.key])
        return position, entry.action.action

    def _original(self, address: Address) -> Document:
        id, segments = address
        document, items = self._long.get(id) or self._unpack(id)
        return cut(document, items[segments])

    def _recount(self, position: int) -> None:
        pair = self.pair(position)
        old, new = self._doubts[position], whole(pair).doubt(pair)
        self._doubts[position] = new
        self._errors += (new.errors or 0) - (old.errors or 0)
        self._unrated += (new.errors is None) - (old.errors is None)
        acted = self.journal.history.state(self._addresses[position]) is not None
        self._done[position] = acted and is_accepted(pair)


def _indexed(document: Document) -> tuple[Document, dict[Range, Item]]:
    return document, {item.segments: item for item in items_of(document)}
