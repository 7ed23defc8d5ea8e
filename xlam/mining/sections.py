"""Cutting a long document into the sections that a model reads one at a time."""

import regex

from xlam.document import Document, Range, inside, overlaps, touching
from xlam.text.sentences import segmented, trimmed
from xlam.text.tokens import cut_at

WHOLE_CHARACTERS = 6_000
"""A text up to this size is never cut: the headings of an abstract do not part its argument."""
SECTION_WORDS = 8_000

_HEADING = regex.compile(
    r"""<H1>[^\n]{0,300}?</H1>
      | (?<=^\ufeff?) \#{1,2} [ \t] [^\r\n]{1,300}
      | (?<=(?:\A\ufeff?|\n[ \t\r]{0,80}\n)) (?:
            [^\s][^\r\n]{0,120} (?=\r?\n(?:={3,}|-{3,})[ \t\r]*$)
          | (?:\d{1,2}|[IVX]{1,4}) \.? [ \t]{1,8} \p{Lu} [^.\r\n]{2,80} (?=\r?$)
          | \p{Lu} [\p{L} &-]{2,40} (?=\r?\n[ \t\r]{0,80}\n)
        )""",
    regex.VERBOSE | regex.MULTILINE,
)
_FRONT_MATTER = regex.compile(r"\ufeff?---\r?\n.{0,5000}?\n(?:---|\.\.\.)(?=\s)", regex.DOTALL)


def with_sentences(document: Document, lang: str | None) -> Document:
    """The document with sentences and tokens. Those that it already has are kept."""
    if document.sentences is not None:
        return segmented(document)
    document = segmented(document, document.lang or lang)
    # A heading has no full stop, and is a sentence all the same.
    tokens = document.tokens or []
    found = (match.span() for match in _HEADING.finditer(document.text))
    headings = [heading for heading in found if not any(inside(tokens, edge) for edge in heading)]
    if not headings:
        return document
    parts = cut_at(document.sentences or [], [edge for heading in headings for edge in heading])
    parts = sorted([*headings, *(part for part in parts if not overlaps(headings, part))])
    return document.replace(sentences=[kept for part in parts if (kept := trimmed(document.text, part))])


def sections(document: Document) -> list[list[Range]]:
    """The sentences of each section. A section, or a sentence, with too many words for one reading is cut."""
    sentences, starts = document.sentences or [], set()
    if len(document.text) > WHOLE_CHARACTERS:
        starts = {touching(sentences, match.span())[0] for match in _HEADING.finditer(document.text)}
    # A model learns that a paper's title page argues nothing, and would say so of all that is read with it.
    if front := _FRONT_MATTER.match(document.text):
        starts.add(touching(sentences, (0, front.end()))[1])
    found: list[list[Range]] = []
    size = SECTION_WORDS
    for number, sentence in enumerate(sentences):
        words = document.tokens_in(sentence)
        if found and words and words[0][0] < found[-1][-1][1]:  # A given token straddles two given sentences.
            sentence = found[-1].pop()[0], sentence[1]
        elif number in starts or size >= SECTION_WORDS:
            found.append([])
            size = 0
        first, *more = cut_at([sentence], [start for start, _ in words[SECTION_WORDS::SECTION_WORDS]])
        found[-1].append(first)
        found += [[part] for part in more]
        size += len(words)
    return found
