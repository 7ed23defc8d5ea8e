"""Sentences as offsets into a text."""

from collections.abc import Mapping

import regex
import sentencex

from xlam.document import Document, Range, union
from xlam.errors import XlamError
from xlam.text.tokens import cut_at, tokenize

_CONTENT = regex.compile(r"[^\s\ufeff\u200b](?:.*[^\s\ufeff\u200b])?", regex.DOTALL)
_MARKER = regex.compile(r"(?:[-*+•·▪]|#{1,6}|\d{1,2}[.)])[ \t]++")
# A blank line, the start of a list item or Markdown heading, or the end of that heading.
_BREAK = regex.compile(rf"\n[^\S\n]*+\n|\n(?=[ \t]*+{_MARKER.pattern})|(?m:^#{{1,6}} .*+)")

# sentencex cuts before anything that looks like a list's marker, such as the `(t)` of a formula, and nowhere
# between two of them or between `<` and `>`. It is shown a copy of the same length that has none of these.
_NO_LISTS = str.maketrans("()<>•·▪", "{}==+++")
# It never cuts within quotes or brackets either, so one stray mark joins whole paragraphs.
_NO_QUOTES = str.maketrans(dict.fromkeys("\"'“”‘’«»()[]{}<>•·▪", "="))
_LONG = 500
_CONTINUES = regex.compile(r"\s*+[,;:]|(?<=\b(?:Eqn?s?|Figs)\.\s*)\s*+\(?\d")


def trimmed(text: str, stretch: Range) -> Range | None:
    """A range without the white space at its ends, or None if nothing else is in it."""
    match = _CONTENT.search(text, *stretch)
    return match.span() if match else None


def split_sentences(text: str, lang: str) -> list[Range]:
    """Ranges that hold every visible character of the text."""
    language = regex.split("[-_]", lang)[0].lower()
    paragraphs = cut_at([(0, len(text))], (match.end() for match in _BREAK.finditer(text)))
    return [
        sentence
        for paragraph in paragraphs
        for found in _split(text, paragraph, language, _NO_LISTS)
        for sentence in (
            _split(text, found, language, _NO_QUOTES) if found[1] - found[0] > _LONG else [found]
        )
    ]


def _split(text: str, stretch: Range, language: str, disguise: Mapping[int, int | str]) -> list[Range]:
    content = trimmed(text, stretch)
    if content is None:
        return []
    marker = _MARKER.match(text, *content)
    start = marker.end() if marker else content[0]
    found = sentencex.get_sentence_boundaries(language, text[start : content[1]].translate(disguise))
    starts = (start + sentence["start_index"] for sentence in found[1:])
    stretches = cut_at([content], (at for at in starts if not _CONTINUES.match(text, at)))
    return [sentence for stretch in stretches if (sentence := trimmed(text, stretch))]


def segmented(document: Document, lang: str | None = None) -> Document:
    """The document with sentences and tokens. Those that it already has are kept.

    New tokens are cut at the edges of spans, so labels can be shown as tags. To predict, drop the spans
    first: the cuts would give their edges away.
    """
    if document.sentences is not None and document.tokens is not None:
        return document
    text, lang = document.text, lang or document.lang
    sentences, tokens = document.sentences, document.tokens
    if sentences is None:
        if lang is None:
            raise XlamError(
                f"Document {document.id} must be split into sentences, and does not state its language. "
                "Pass it with --from, such as --from en."
            )
        sentences = split_sentences(text, lang)
        if tokens:
            sentences = union([*sentences, *tokens])
    if tokens is None:
        tokens = cut_at(
            [token for sentence in sentences for token in tokenize(text, sentence)], _edges(document)
        )
    return document.replace(lang=lang, sentences=sentences, tokens=tokens)


def taggable(document: Document, lang: str | None = None) -> Document:
    """`segmented`, for writing tags. A translation's tokens are xlam's own, so they give way to its spans."""
    document = segmented(document, document.lang or lang)
    if not (document.origin and document.spans):
        return document
    return document.model_copy(update={"tokens": cut_at(document.tokens or [], _edges(document))})


def _edges(document: Document) -> list[int]:
    return [edge for span in document.spans for piece in span.ranges for edge in piece]
