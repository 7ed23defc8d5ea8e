"""Words as offsets into a text."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from itertools import pairwise

import regex

from xlam.document import Range

UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}ー\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}"
"""Scripts written without spaces, for use in a `regex` character class."""
UNSPACED_LETTER = regex.compile(f"[{UNSPACED}]")

# Without a dictionary, the only safe word in an unspaced script is one grapheme. Elsewhere a hyphen joins
# (`long-term`), as does a separator between digits (`3.2`); an apostrophe does not, since a span may begin
# after `l'` or end before `'s`.
_LETTERS = rf"[[\w\u00ad]--[{UNSPACED}]]+"
# Hebrew spells foreign sounds with an apostrophe, and has a double one before an acronym's last letter.
_HEBREW = r"""(?<=\p{Hebrew})(?:['׳](?=\p{Hebrew})|["״](?=\p{Hebrew}\b))"""
_WORD = regex.compile(
    rf"{_LETTERS}(?:(?:-|(?<=\d)[.,:](?=\d)|{_HEBREW}){_LETTERS})*|(?![\s\ufeff\u200b])\X", regex.VERSION1
)
_SPACED = regex.compile(r"[^ \t\r\n]+")


def tokenize(text: str, within: Range | None = None) -> list[Range]:
    """The words and punctuation marks of a text, or of one range of it."""
    start, end = within or (0, len(text))
    return [match.span() for match in _WORD.finditer(text, start, end)]


def split_on_spaces(text: str, within: Range | None = None) -> list[Range]:
    """The tokens of text that is already tokenised. A no-break space does not split."""
    start, end = within or (0, len(text))
    return [match.span() for match in _SPACED.finditer(text, start, end)]


def join_words(words: Sequence[str], offset: int = 0) -> tuple[str, list[Range]]:
    """Words joined by spaces, and each word's range in that text, shifted by `offset`."""
    offset -= 1
    return " ".join(words), [(offset + 1, offset := offset + 1 + len(word)) for word in words]


def cut_at(tokens: Sequence[Range], offsets: Iterable[int]) -> list[Range]:
    """Split each token that has one of the offsets inside it, so that span edges fall between tokens."""
    cuts = sorted(set(offsets))
    if not cuts:
        return list(tokens)
    pieces: list[Range] = []
    for start, end in tokens:
        inside = cuts[bisect_right(cuts, start) : bisect_left(cuts, end)]
        pieces.extend(pairwise([start, *inside, end]) if inside else [(start, end)])
    return pieces
