"""A file of sentences that a user brings: plain lines, or a corpus with tokens and labels."""

from collections.abc import Iterator, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

from xlam import formats
from xlam.document import Range, clipped
from xlam.errors import XlamError
from xlam.files import StrPath, read_lines
from xlam.text.sentences import segmented
from xlam.text.tags import Chunk, sentence_chunks
from xlam.text.tokens import UNSPACED_LETTER, split_on_spaces
from xlam.translation.flags import size
from xlam.translation.layout import stripped

_LINES_SAMPLED = 100
_LONGEST_MEAN_WORD = 14
"""In Latin letters' worth."""


class Line(NamedTuple):
    text: str
    tokens: Sequence[Range] | None = None
    chunks: Sequence[Chunk] = ()


def is_corpus(path: StrPath) -> bool:
    """Any other name, such as `train.es`, is plain lines."""
    kind = formats.SUFFIXES.get(Path(path).suffix.lower())
    return kind in ("conll", "jsonl", "parquet") or formats.is_conll_text(Path(path))


def read_sentences(path: StrPath, pretokenized: bool = False, lang: str | None = None) -> Iterator[Line]:
    if is_corpus(path):
        for document in formats.read(path, lang=lang):
            document = segmented(document)
            for (low, high), chunks in zip(document.sentences or [], sentence_chunks(document), strict=True):
                tokens = clipped(document.tokens or [], (low, high))
                yield Line(document.text[low:high], tokens, chunks)
        return
    for line in read_lines(path):
        if pretokenized and line.strip():
            text = line.strip(" \t")
            yield Line(text, split_on_spaces(text))
        else:
            yield Line(stripped(line))


def with_spaced_words(lines: Iterator[Line], path: StrPath) -> Iterator[Line]:
    """Lines said to be tokenised. In Chinese or Thai as people write it, each would be one token."""
    first = list(islice(lines, _LINES_SAMPLED))
    unspaced = [line for line in first if UNSPACED_LETTER.search(line.text)]
    letters = sum(size(line.text) for line in unspaced)
    tokens = sum(len(line.tokens or ()) for line in unspaced)
    if 2 * len(unspaced) > len(first) and letters > _LONGEST_MEAN_WORD * max(tokens, 2):
        raise XlamError(
            f"{path} has no spaces between its words, as in {unspaced[0].text[:40]!r}. "
            "Leave out --pretokenized."
        )
    yield from chain(first, lines)
