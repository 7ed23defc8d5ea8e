"""Reading and writing corpora. One module a format; the format follows the path."""

from collections.abc import Iterable, Iterator, Sequence
from importlib import import_module
from itertools import chain, islice
from pathlib import Path
from types import ModuleType
from typing import Any

from xlam.document import Document
from xlam.errors import XlamError
from xlam.files import StrPath, open_text, read_lines
from xlam.formats.jsonl import read_objects
from xlam.formats.options import Options

MODULES = {
    "jsonl": "jsonl",
    "conll": "conll",
    "brat": "brat",
    "text": "text",
    "bitext": "bitext",
    "links": "links",
    "pairs": "pairs",
    "hf": "hf",
    "parquet": "parquet",
    "squad": "squad",
    "spacy": "spacy",
    "label-studio": "label_studio",
    "doccano": "doccano",
    "html": "html",
    "dot": "dot",
}
SUFFIXES = {
    **dict.fromkeys([".conll", ".tsv", ".iob", ".iob2", ".bio"], "conll"),
    ".jsonl": "jsonl",
    ".json": "json",
    ".txt": "text",
    ".talp": "links",
    ".parquet": "parquet",
    ".spacy": "spacy",
    ".html": "html",
    ".dot": "dot",
    ".ann": "brat",
    "": "brat",
}
SAMPLE_LINES = 1_000


def read(
    path: StrPath,
    format: str | None = None,
    *,
    lang: str | None = None,
    labels: Sequence[str] | None = None,
    tag_column: str | int | None = None,
) -> Iterator[Document]:
    """The documents of a corpus, as a stream. `lang` is the language of those that state none."""
    path = Path(path)
    format = input_format(path, format)
    module = _module(format)
    if not hasattr(module, "read"):
        raise XlamError(f"Cannot read {path}: xlam writes the format {format}, but not the other way.")
    column = None if tag_column is None else str(tag_column)
    return iter(module.read(path, Options(lang=lang, labels=labels, tag_column=column)))


def write(
    documents: Iterable[Document],
    path: StrPath,
    format: str | None = None,
    *,
    lang: str | None = None,
    labels: Sequence[str] | None = None,
    keep_unknown: bool = False,
    like: StrPath | None = None,
) -> None:
    """Write a corpus. It appears whole or not at all, and what the format cannot hold is noted."""
    format = output_format(path, format)
    if format == "json":
        documents = iter(documents)
        first = list(islice(documents, 1))
        format = "squad" if first and "questions" in first[0].meta else "label-studio"
        documents = chain(first, documents)
    options = Options(lang, labels, keep_unknown=keep_unknown, like=Path(like) if like else None)
    _module(format).write(documents, Path(path), options)


def input_format(path: StrPath, format: str | None = None) -> str:
    """The format of an existing corpus. Where a suffix has several, the content decides."""
    path = Path(path)
    if not path.exists():
        raise XlamError(f"Cannot read {path}: there is no such file or folder.")
    is_model = any((path / name).is_file() for name in ("xlam.json", "config.json"))
    if is_model and not format and not any(path.glob("*.ann")):
        raise XlamError(
            f"{path} is a model, not a corpus. `predict` takes a model first, and `eval` as --model {path}."
        )
    if format or path.is_dir():
        return format or "brat"
    if path.suffix.lower() in (".pdf", ".docx", ".doc", ".xlsx"):
        raise XlamError(f"xlam cannot read {path}. Save its text as a .txt file first.")
    format = _by_suffix(path, "--input-format")
    if format == "json":
        with open_text(path) as file:
            return "label-studio" if file.read(4096).lstrip().startswith("[") else "squad"
    if is_conll_text(path):
        return "conll"
    if path.suffix.lower() == ".tsv" and path.is_file():
        first = next((line for line in read_lines(path) if line.strip()), "")
        return "pairs" if first.startswith(("__label__", '"__label__')) else format
    if format == "jsonl" and path.is_file():
        kinds = (_json_lines_kind(found) for _, found in islice(read_objects(path), SAMPLE_LINES))
        return next(filter(None, kinds), format)
    return format


def is_conll_text(path: Path) -> bool:
    """Whether a `.txt` file holds CoNLL, as those of CoNLL-2003 and many other corpora do."""
    return path.suffix.lower() == ".txt" and path.is_file() and _module("conll").has_tags(path)


def _json_lines_kind(found: dict[str, Any]) -> str | None:
    """None if the record could be any tool's: it has a text and no spans."""

    def first(key: str) -> object:
        return value[0] if isinstance(value := found.get(key), list) and value else None

    if found.keys() & {"xlam", "spans"}:
        return "jsonl"
    if isinstance(first("tokens") or first("words"), str) or (
        found.get("tokens") == [] and "text" not in found
    ):
        return "hf"
    if "entities" in found or isinstance(first("label") or first("labels"), list):
        return "doccano"
    return None


def output_format(path: StrPath, format: str | None = None) -> str:
    """The format that `write` would use: `json` stands for SQuAD or Label Studio, as the documents decide."""
    if format:
        _module(format)
        return format
    if Path(path).is_dir() or str(path).endswith(("/", "\\")):
        return "brat"
    return _by_suffix(Path(path), "--format")


def _by_suffix(path: Path, option: str) -> str:
    if (format := SUFFIXES.get(path.suffix.lower())) is None:
        raise XlamError(
            f"The name {path} does not tell its format. End it in {', '.join(filter(None, SUFFIXES))} "
            f"(brat is a folder), or pass {option}."
        )
    return format


def _module(format: str) -> ModuleType:
    if format not in MODULES:
        raise XlamError(f"There is no format {format!r}. Use one of: {', '.join(MODULES)}.")
    return import_module(f"xlam.formats.{MODULES[format]}")
