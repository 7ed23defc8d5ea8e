"""An experiment's corpora. Each has a key that follows from its content, or from how it is made."""

import hashlib
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

from filelock import FileLock

from xlam import formats
from xlam.account import tell
from xlam.document import Document
from xlam.errors import XlamError
from xlam.experiments.design import SOURCE, Corpora
from xlam.formats.jsonl import dump
from xlam.runtime.cache import fingerprint
from xlam.runtime.models import model_identity


class Corpus(NamedTuple):
    name: str
    key: str
    documents: Callable[[], list[Document]]
    seams: tuple[int, ...] = ()
    """Where each file after the first begins."""

    def by_file(self) -> dict[str, list[Document]]:
        documents = self.documents()
        if not self.seams:
            return {self.name: documents}
        parts = (documents[start:end] for start, end in pairwise([0, *self.seams, len(documents)]))
        return {f"{self.name} {number}": part for number, part in enumerate(parts, 1) if part}

    def first(self, limit: int | None) -> "Corpus":
        return (
            Corpus(self.name, fingerprint(self.key, limit), lambda: self.documents()[:limit], self.seams)
            if limit
            else self
        )


def given(name: str, files: Sequence[Path], table: Corpora, lang: str | None) -> Corpus:
    """Read at once, so that bad input fails before any training."""
    documents: list[Document] = []
    starts, related = [], []
    for file in files:
        if any(letter in str(file) for letter in "\b\t\n\f\r"):
            raise XlamError(f"The path {str(file)!r} has a backslash inside double quotes. Write / instead.")
        found = list(
            formats.read(file, table.format, lang=lang, labels=table.labels, tag_column=table.tag_column)
        )
        if not any(document.spans for document in found):
            raise XlamError(
                f'{file} has no labelled spans. If its name misleads, add format = "conll" or the like.'
            )
        if any(document.sentences is None and document.lang is None for document in found):
            table_name = "source" if name.startswith(SOURCE) else "target"
            raise XlamError(
                f'{file} does not state its language. Add lang = "en" or the like to [{table_name}].'
            )
        starts.append(len(documents))
        related.append(any(document.relations for document in found))
        documents += found
    # A file with no relations teaches none, so only then does it matter where the files meet.
    digest = hashlib.sha256(str(starts).encode() if len(set(related)) > 1 else b"")
    for document in documents:
        digest.update(dump(document).encode())
    return Corpus(name, digest.hexdigest()[:20], lambda: documents, tuple(starts[1:]))


def made(
    name: str,
    source: Corpus,
    stage: Callable[..., Iterable[Document]],
    options: Mapping[str, Any],
    folder: Path,
    device: str,
) -> Corpus:
    """What a stage makes of a corpus. The first shard that needs it writes it, and the others wait."""
    key = fingerprint(source.key, stage.__name__, {k: identity(value) for k, value in options.items()})
    path = folder / f"{key}.jsonl"

    @cache
    def load() -> list[Document]:
        if not path.exists():
            folder.mkdir(parents=True, exist_ok=True)
            with FileLock(folder / f".{key}.lock"):
                if not path.exists():
                    tell(f"Making {name}")
                    formats.write(stage(source.documents(), **options, device=device), path)
        return list(formats.read(path))

    return Corpus(name, key, load, source.seams)


def identity(value: Any) -> Any:
    """A setting as part of a key: a file counts by its content, and a model's folder by its files."""
    if isinstance(value, Path) and not value.is_file():
        raise XlamError(f"Cannot read {value}: there is no such file.")
    if isinstance(value, str | Path) and not str(value).startswith("command:"):
        if Path(value).is_file():
            with Path(value).open("rb") as file:
                return hashlib.file_digest(file, "sha256").hexdigest()
        return model_identity(str(value))
    return value
