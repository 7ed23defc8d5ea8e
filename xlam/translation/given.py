"""A translation that the user already has. It is flagged like any other, and never changed."""

from collections.abc import Iterable, Iterator

from xlam.account import count, note
from xlam.document import GIVEN, Document
from xlam.files import StrPath
from xlam.translation.by_text import paired_by_text
from xlam.translation.fields import QUESTIONS, texts_in
from xlam.translation.flags import doubts
from xlam.translation.in_order import paired_in_order
from xlam.translation.kept_labels import with_own_labels
from xlam.translation.layout import Translation, assemble, sentences_of
from xlam.translation.lines import read_sentences, with_spaced_words


def with_given_translations(
    documents: Iterable[Document],
    path: StrPath,
    *,
    target: str | None,
    pretokenized: bool,
    sources: StrPath | None,
    keep_labels: bool,
) -> Iterator[Document]:
    lines = read_sentences(path, pretokenized, target)
    if pretokenized:
        lines = with_spaced_words(lines, path)
    if sources is None:
        pairs = paired_in_order(documents, lines, path)
    else:
        pairs = paired_by_text(documents, lines, path, sources)
    for document, taken in pairs:
        translations = [
            Translation(line.text, doubts(sentence, line.text), line.tokens)
            for sentence, line in zip(sentences_of(document), taken, strict=True)
        ]
        count("sentences with a given translation", sum(bool(line.text) for line in taken))
        if questions := texts_in(document.meta, [QUESTIONS]):
            reason = "questions left in the source language: --translations has no translator for them"
            note(reason, document.id, len(questions))
        translated = assemble(document, translations, target, GIVEN)
        yield with_own_labels(translated, [line.chunks for line in taken]) if keep_labels else translated
