"""Spans that begin or end inside a word: `London` in `London-based`, or a name before a Korean particle.

A model tags words, so it learns from its training spans where words come apart, and then parts every text so.
Cutting at each document's own spans would give their edges away, and cannot be done on new text.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from itertools import chain

import regex

from xlam.document import Document, touching
from xlam.text.tokens import cut_at, tokenize

Affix = str
"""`b…` is a prefix and `…s` a suffix. `…-…` is a mark that joins words."""

LEAST_SHARE = 0.01
"""An affix that is a span's edge less often than this is a slip of the annotator's."""
_REST, _LONGEST = "…", 24
_INNER_EDGE = regex.compile(r"(?!\A)(?=\P{M})")
_JOINER = regex.compile(r"[\p{P}\u00ad]")


def _outside(word: str, edge: int, opens: bool) -> Affix:
    """What is left out by a span that `opens` or ends at this edge."""
    if _JOINER.match(word, edge - opens):
        return _REST + word[edge - opens] + _REST
    return word[:edge] + _REST if opens else _REST + word[edge:]


def _places(word: str) -> Iterator[tuple[Affix, int]]:
    """Each affix that a word may have, and the edge that it would make."""
    for match in _INNER_EDGE.finditer(word):
        edge = match.start()
        for opens in (True, False):
            if (edge if opens else len(word) - edge) <= _LONGEST or _JOINER.match(word, edge - opens):
                yield _outside(word, edge, opens), edge


def learn_affixes(documents: Iterable[Document]) -> list[Affix]:
    words: Counter[str] = Counter()
    used: Counter[Affix] = Counter()
    # A model may meet this text with its own tokens, or raw.
    readings = ((d, tokens) for d in documents for tokens in (d.tokens or [], tokenize(d.text)))
    for document, tokens in readings:
        text = document.text
        words.update(text[start:end] for start, end in tokens)
        for piece in {piece for span in document.spans for piece in span.ranges}:
            for edge, opens in zip(piece, (True, False), strict=True):
                for start, end in tokens[slice(*touching(tokens, (edge, edge + 1)))]:
                    if start < edge:
                        used[_outside(text[start:end], edge - start, opens)] += 1
    possible: Counter[Affix] = Counter()
    for word, number in words.items() if used else ():
        for affix, _ in _places(word):
            if affix in used:
                possible[affix] += number
    return sorted(affix for affix in used if 0 < LEAST_SHARE * possible[affix] <= used[affix])


def word_parter(affixes: Iterable[Affix]) -> Callable[[Document], Document]:
    """A function that cuts a document's tokens at these affixes."""
    known = set(affixes)

    @lru_cache(1 << 16)
    def edges(word: str) -> list[int]:
        return [edge for affix, edge in _places(word) if affix in known]

    def parted(document: Document) -> Document:
        if not known:
            return document
        tokens = document.tokens or []
        cuts = ((start + edge for edge in edges(document.text[start:end])) for start, end in tokens)
        return document.replace(tokens=cut_at(tokens, chain.from_iterable(cuts)))

    return parted
