"""Exact span F1 of projection onto and from xSID's Chinese, with the corpus's tokens and as raw text.

The weights are those of the fit that left it out. Run fit_projector.py first.
"""

from unittest.mock import patch

from parallel import FITTED, FOLD_FOLDER, arguments, table
from projection import left_out, measure

import xlam
from xlam.document import Document, Origin, Segment
from xlam.projection import candidates
from xlam.text.tokens import tokenize


def as_raw(document: Document) -> Document:
    """With spaces only between Latin words, and with xlam's own tokens."""
    text, moved = "", {}
    for start, end in document.tokens:
        word = document.text[start:end]
        text += " " * bool(text and text[-1].isascii() and word[0].isascii() and word[0].isalnum())
        moved |= {start: len(text), end: len(text) + len(word)}
        text += word
    segment = document.origin.segments[0].replace(target=(0, len(text)))
    return document.replace(
        text=text,
        tokens=tokenize(text),
        sentences=[segment.target],
        spans=[span.replace(start=moved[span.start], end=moved[span.end]) for span in document.spans],
        origin=document.origin.replace(segments=[segment]),
    )


def turned(document: Document) -> Document:
    """The English as the translation of the Chinese."""
    [segment] = document.origin.segments
    back = Segment(source=segment.target, target=segment.source)
    return document.origin.source.replace(
        origin=Origin(source=document.replace(origin=None), segments=[back])
    )


def main() -> None:
    [corpus] = (corpus for corpus in FITTED if corpus.lang == "zh")
    gold, weights = corpus.read(arguments(__doc__).parse_args().data), left_out(corpus, FOLD_FOLDER)
    rows = {}
    for name, direct in [("into Chinese", list), ("from Chinese", lambda own: list(map(turned, own)))]:
        raw = direct(map(as_raw, gold))
        rows[name] = [measure(documents, projector=weights).f1 for documents in (direct(gold), raw)]
        with patch.multiple(candidates, cut_costs=lambda _: None, with_source_words=lambda case: case):
            rows[name].append(measure(raw, projector=weights).f1)
    table([corpus.title, "given tokens", "raw", "raw, with no dictionary"], rows)


if __name__ == "__main__":
    with xlam.Account():
        main()
