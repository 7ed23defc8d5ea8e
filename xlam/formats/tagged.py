"""What the formats of one tag a token share: sentences of words and tags, to and from documents."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, NamedTuple, TextIO

from xlam.account import note
from xlam.document import MAX_DOCUMENT_CHARACTERS, Document, Range, Span, overlaps
from xlam.errors import XlamError
from xlam.files import output_text
from xlam.formats import jsonl
from xlam.formats.options import Options, not_written
from xlam.text.excerpts import excerpt
from xlam.text.sentences import taggable
from xlam.text.tags import Chunk, chunk_spans, read_tags, sentence_chunks, write_tags
from xlam.text.tokens import join_words

SetAside = Callable[[Document], None]


class Sentence(NamedTuple):
    number: int
    """Its place in the document from 0, or for a reader the line or row where it starts."""
    words: list[str]
    tags: list[str]


def build(
    id: str, sentences: Iterable[Sentence], meta: dict[str, Any], lang: str | None, source: str
) -> Document:
    """A document with spaces between words and a line a sentence. `source` plus a number names a place."""
    lines: list[str] = []
    ranges: list[Range] = []
    tokens: list[Range] = []
    spans: list[Span] = []
    offset = 0
    for number, words, tags in sentences:
        chunks, repairs = read_tags(tags)
        if repairs:
            note(
                "spans read from an I- tag with no B- before it (IOB1, or a slip)",
                f"{source} {number}",
                repairs,
            )
        if not all(map(str.strip, words)):
            words, chunks = _without_blanks(words, chunks, f"{source} {number}")
        if words:
            line, found = join_words(words, offset)
            lines.append(line)
            ranges.append((offset, offset + len(line)))
            tokens += found
            spans += chunk_spans(chunks, found, len(spans) + 1)
            offset += len(line) + 1
    if offset > MAX_DOCUMENT_CHARACTERS:
        raise XlamError(
            f"{source} {number}: the document is over the limit of {MAX_DOCUMENT_CHARACTERS:,} characters."
        )
    # These offsets are right by construction, and checking them again would be a fifth of reading.
    return Document.model_construct(
        id=id,
        text="\n".join(lines),
        lang=lang,
        spans=spans,
        relations=[],
        unknown=[],
        sentences=ranges,
        tokens=tokens,
        meta=meta,
        origin=None,
    )


def _without_blanks(words: list[str], chunks: list[Chunk], place: str) -> tuple[list[str], list[Chunk]]:
    kept: list[str] = []
    before = [0]
    for word in words:
        if word.strip():
            kept.append(word)
        before.append(len(kept))
    note("blank tokens left out", place, len(words) - len(kept))
    moved = [Chunk(label, before[first], before[last]) for label, first, last in chunks]
    if empty := sum(first == last for _, first, last in moved):
        note("spans left out: they cover only a blank token", place, empty)
    return kept, [chunk for chunk in moved if chunk.first < chunk.last]


def sentence_meta(document: Document, sentence: int, *, inherit: bool = True) -> dict[str, Any]:
    """What is known about one sentence: its own entry in `sentence_meta`, over its document's `meta`."""
    meta = dict(document.meta) if inherit else {}
    if isinstance(later := document.meta.get("sentence_meta"), dict):
        meta.pop("sentence_meta", None)
        meta.update(later.get(str(sentence), {}))
    if document.origin and "text" in meta and document.sentences:
        meta["text"] = document.text[slice(*document.sentences[sentence])]  # By custom, this very sentence.
    return meta


def unknown_path(path: Path) -> Path:
    return path.with_name(f"{path.name}.unknown.jsonl")


@contextmanager
def setting_aside(path: Path) -> Iterator[SetAside]:
    """Collect what the output `path` cannot hold in a file beside it, which exists only if needed."""
    aside = unknown_path(path)
    with ExitStack() as stack:
        files: list[TextIO] = []

        def set_aside(document: Document) -> None:
            if not files:
                files.append(stack.enter_context(output_text(aside)))
            files[0].write(jsonl.dump(document))
            note(f"texts with unknown labels set aside in {aside}", document.id)

        yield set_aside
        if not files:
            aside.unlink(missing_ok=True)  # It described the output that has just been replaced.


def tagged_sentences(document: Document, options: Options, set_aside: SetAside) -> list[Sentence]:
    """A document's sentences with IOB2 tags, less those with unknown text, which are set aside."""
    document = taggable(document, options.lang)
    sentences = document.sentences or []
    if not document.tokens:
        if document.origin and document.origin.segments:
            set_aside(document)
        else:
            note("empty documents left out", document.id)
        not_written("documents", 1)
        return []
    tagged, written = [], 0
    for index, (sentence, chunks) in enumerate(zip(sentences, sentence_chunks(document), strict=True)):
        if document.unknown and overlaps(document.unknown, sentence):
            if not options.keep_unknown:
                whole = len(sentences) == 1
                set_aside(document if whole else excerpt(document, sentence, f"{document.id}:{index}"))
                continue
            note("sentences whose unknown text is written as O", document.id)
        if words := document.words_in(sentence):
            tagged.append(Sentence(index, words, write_tags(chunks, len(words))))
            written += len(chunks)
    not_written("spans", len(document.spans) - written)
    not_written("documents", int(not tagged))
    return tagged
