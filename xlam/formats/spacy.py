"""spaCy's `DocBin`, for `spacy train`. Spans are entities, and unknown text has missing tags, not `O`."""

from collections.abc import Iterable
from functools import cache
from itertools import pairwise
from pathlib import Path

import numpy as np

from xlam.account import note
from xlam.document import Document, Range, touching
from xlam.errors import XlamError
from xlam.files import output_path
from xlam.formats.options import Options, leave_out, not_written
from xlam.text.sentences import taggable
from xlam.text.tags import sentence_chunks

# The values of spaCy's `Token.ent_iob`.
MISSING, INSIDE, OUTSIDE, BEGIN = range(4)
WITHIN = 2**64 - 1
"""`SENT_START` of a token that starts no sentence: -1, stored unsigned."""


def write(documents: Iterable[Document], path: Path, options: Options) -> None:
    try:
        from spacy.attrs import IDS
        from spacy.strings import get_string_id
        from spacy.tokens import DocBin
        from srsly.msgpack import Packer
    except ImportError:
        raise XlamError(
            "Writing .spacy needs spaCy. Install xlam with its `spacy` extra: pip install '.[spacy]'."
        ) from None

    names = ["ORTH", "ENT_IOB", "ENT_TYPE", "SENT_START"]
    corpus = DocBin(names[1:], store_user_data=True)
    corpus.attrs = [IDS[name] for name in names]

    @cache
    def hashed(text: str) -> int:
        corpus.strings.add(text)
        return get_string_id(text)

    # `DocBin.add` takes a `Doc` apart token by token. Filling its documented fields is far quicker.
    packer = Packer(default=str)
    for document in documents:
        leave_out(document, "spaCy", holds=("meta",))
        words, spaces, tags, labels, starts = _tokens(taggable(document, options.lang))
        if not words:
            note("empty documents left out", document.id)
            not_written("documents", 1)
            continue
        not_written("spans", len(document.spans) - tags.count(BEGIN))
        columns = [list(map(hashed, words)), tags, list(map(hashed, labels)), starts]
        corpus.tokens.append(np.array(columns, np.uint64).T)
        corpus.spaces.append(np.array(spaces, bool)[:, None])
        corpus.cats.append({})
        corpus.span_groups.append(b"")
        corpus.flags.append({"has_unknown_spaces": False})
        corpus.user_data.append(packer.pack({"id": document.id, **document.meta}))
    with output_path(path) as temporary:
        temporary.write_bytes(corpus.to_bytes())


def _tokens(document: Document) -> tuple[list[str], list[bool], list[int], list[str], list[int]]:
    """The tokens' texts, whether a space follows each, their tags and labels, and which start a sentence."""
    text, tokens = document.text, _spelling(document.text, document.tokens or [])
    tags, labels, starts = [OUTSIDE] * len(tokens), [""] * len(tokens), [WITHIN] * len(tokens)
    for stretch in document.unknown:
        first, last = touching(tokens, stretch)
        tags[first:last] = [MISSING] * (last - first)
    for number, (sentence, chunks) in enumerate(
        zip(document.sentences or [], sentence_chunks(document), strict=True)
    ):
        if words := document.tokens_in(sentence):
            starts[touching(tokens, words[0])[0] if number else 0] = 1
        for label, first, last in chunks:
            first, last = touching(tokens, (words[first][0], words[last - 1][1]))
            tags[first:last] = [BEGIN] + [INSIDE] * (last - first - 1)
            labels[first:last] = [label] * (last - first)
    spaces = [end < start for (_, end), (start, _) in pairwise([*tokens, (len(text), 0)])]
    return [text[start:end] for start, end in tokens], spaces, tags, labels, starts


def _spelling(text: str, tokens: list[Range]) -> list[Range]:
    """spaCy's tokens spell the whole text, so a gap that is not one space after a token is a token too."""
    if not tokens:
        return []
    gaps = [
        (end + (text[end] == " "), start)
        for (_, end), (start, _) in pairwise([*tokens, (len(text), 0)])
        if text[end:start] not in " "
    ]
    return sorted([*tokens, *gaps, *([(0, tokens[0][0])] if tokens[0][0] else [])])
