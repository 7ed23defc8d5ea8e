"""CoNLL: a token a line, a blank line after each sentence, and optionally `-DOCSTART-` before a document."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice, zip_longest
from pathlib import Path
from typing import Any, NamedTuple

from xlam.account import count, note
from xlam.document import MAX_DOCUMENT_CHARACTERS, Document
from xlam.errors import XlamError
from xlam.files import open_text, output_text, read_paragraphs
from xlam.formats.options import Options, leave_out, leave_out_meta
from xlam.formats.tagged import Sentence, build, sentence_meta, setting_aside, tagged_sentences
from xlam.text.tags import is_tag

DOCSTART = "-DOCSTART-"
SAMPLE_SENTENCES = 200

_NOT_LAYOUT = bytes(set(range(256)) - set(b" \t\n#"))
_HEADINGS = {"token", "tokens", "word", "words", "form", "text"}
_KEY = re.compile(r"[^\s=]+")
_KEYED_COMMENT = re.compile(rf"# ?({_KEY.pattern}) =(?: (.*))?", re.DOTALL)


class Columns(NamedTuple):
    token: int
    tag: int


class Paragraph(NamedTuple):
    """The lines between two blank lines."""

    line: int
    """The number of the first token line."""
    comments: list[str]
    columns: list[list[str]]
    """Short lines are filled up with empty cells."""
    opens_document: bool


def read(path: Path, options: Options) -> Iterator[Document]:
    paragraphs = _paragraphs(path)
    sample = list(islice(paragraphs, SAMPLE_SENTENCES))
    columns = _find_columns(sample, path, options.tag_column)
    stem, source = path.stem, f"{path}, line"
    for index, group in enumerate(_documents(chain(sample, paragraphs), path)):
        meta = _meta(group[0].comments)
        if later := {
            str(at): _meta(found.comments) for at, found in enumerate(group) if at and found.comments
        }:
            meta["sentence_meta"] = later
        sentences = [_sentence(paragraph, columns, path) for paragraph in group]
        yield build(f"{stem}:{index}", sentences, meta, options.lang, source)


def has_tags(path: Path) -> bool:
    """Whether many of a file's first lines have a tag in one column. `read` then names any that is bad."""
    with open_text(path) as file:
        lines = [line for line in file.read(1 << 14).split("\n") if line.strip() and line[0] != "#"]
    rows = [_cells(line)[1:] for line in lines]
    columns = [*_turned([row[:12] for row in rows]), [row[-1] for row in rows if row]]
    return any("O" in column and sum(map(is_tag, column)) > max(len(lines) / 3, 2) for column in columns)


def _cells(line: str) -> list[str]:
    if "\t" in line:
        return [cell.strip(" ") for cell in line.rstrip("\t ").split("\t")]
    return [cell for cell in line.split(" ") if cell]


def _is_comment(line: str) -> bool:
    """A line that starts with `#` is a token if a tag follows, unless it reads `# key = value`."""
    if line[0] != "#":
        return False
    return bool(_KEYED_COMMENT.fullmatch(line)) or not any(map(is_tag, _cells(line)[1:4]))


def _turned(table: list[list[str]]) -> list[list[str]]:
    return list(map(list, zip_longest(*table, fillvalue="")))


def _even_columns(text: str) -> list[list[str]] | None:
    """The columns of a plain table, which nearly every sentence is, with no Python loop over its lines."""
    layout = text.encode().translate(None, _NOT_LAYOUT).decode()
    line = layout.partition("\n")[0]
    separator = "\t" if "\t" in line else " "
    if line.strip(separator) or f"{layout}\n" != f"{line}\n" * (layout.count("\n") + 1) or DOCSTART in text:
        return None
    cells, width = text.replace("\n", separator).split(separator), len(line) + 1
    return [cells[column::width] for column in range(width)] if all(cells) else None


def _paragraphs(path: Path) -> Iterator[Paragraph]:
    comments: list[str] = []
    opens = False
    for number, text in read_paragraphs(path):
        if columns := _even_columns(text):
            yield Paragraph(number, comments, columns, opens)
            comments, opens = [], False
            continue
        rows: list[list[str]] = []
        first = number
        for at, line in enumerate(text.split("\n"), number):
            if line.startswith(DOCSTART):
                if rows:
                    yield Paragraph(first, comments, _turned(rows), opens)
                    comments, rows = [], []
                opens = True
            elif _is_comment(line) and (not rows or len(_cells(line)) > len(rows[-1])):
                comments.append(line)
            else:
                first = first if rows else at
                rows.append(_cells(line))
        if rows:
            yield Paragraph(first, comments, _turned(rows), opens)
            comments, opens = [], False
    if comments:
        note("comments left out: no sentence follows them", str(path), len(comments))


def _documents(paragraphs: Iterable[Paragraph], path: Path) -> Iterator[list[Paragraph]]:
    """Until the first `-DOCSTART-`, each sentence is a document."""
    group: list[Paragraph] = []
    marked, size = False, 0
    for paragraph in paragraphs:
        marked = marked or paragraph.opens_document
        if group and (paragraph.opens_document or not marked):
            yield group
            group, size = [], 0
        if paragraph.columns[0]:
            group.append(paragraph)
            size += len(paragraph.columns[0])
        if size > MAX_DOCUMENT_CHARACTERS // 4:
            raise XlamError(
                f"{path}, line {paragraph.line}: one document has over {MAX_DOCUMENT_CHARACTERS // 4:,} "
                f"tokens. Put a {DOCSTART} line before each document, or remove them all."
            )
    if group:
        yield group


def _find_columns(sample: list[Paragraph], path: Path, tag_column: str | None) -> Columns:
    """The tags are the last column that is mostly tags. Tokens are the first that is not a row number."""
    if not sample:
        return Columns(0, 1)
    heading = [column[0] for column in sample[0].columns]
    if len(heading) > 1 and not any(map(is_tag, heading)) and _HEADINGS & {c.lower() for c in heading}:
        sample[0] = sample[0]._replace(line=sample[0].line + 1, columns=[c[1:] for c in sample[0].columns])
    rows = [row for paragraph in sample for row in _turned(paragraph.columns)]
    if not rows:
        return Columns(0, 1)
    width = max(map(len, rows))
    tagged = [
        column
        for column in range(1, width)
        if 2 * sum(len(row) > column and is_tag(row[column]) for row in rows) >= len(rows)
    ]
    if tag_column is not None:
        if not tag_column.isdecimal() or not 2 <= int(tag_column) <= width:
            raise XlamError(f"{path} has {width} columns: --tag-column must be a number from 2 to {width}.")
        tag = int(tag_column) - 1
        if tagged and tag not in tagged:
            raise XlamError(
                f"{path}: column {tag + 1} holds no tags like B-PER. Try --tag-column {tagged[-1] + 1}."
            )
    elif not tagged:
        raise XlamError(
            f"{path}, line {sample[0].line}: no column holds tags such as O, B-PER and I-PER; the line reads "
            f"{' '.join(rows[0])[:80]!r}. Give a token and its tag on each line, with a tab or space between."
        )
    else:
        tag = tagged[-1]
        if len(tagged) > 1:
            reason = f"other columns of tags left out: column {tag + 1} was read (see --tag-column)"
            note(reason, str(path), len(tagged) - 1)
    numbered = tag > 1 and 2 * sum(row[0].isdecimal() for row in rows) > len(rows)
    if other := [str(at + 1) for at in range(1 + numbered, len(rows[0])) if at != tag]:
        count(f"CoNLL columns not read (number {', '.join(other)})", len(other))
    return Columns(int(numbered), tag)


def _sentence(paragraph: Paragraph, columns: Columns, path: Path) -> Sentence:
    token, tag = columns
    cells = paragraph.columns
    if len(cells) > tag and all(map(is_tag, set(cells[tag]))):
        return Sentence(paragraph.line, cells[token], cells[tag])
    at, row = next(
        (at, row) for at, row in enumerate(_turned(cells)) if len(row) <= tag or not is_tag(row[tag])
    )
    raise XlamError(
        f"{path}, line {paragraph.line + at}: column {tag + 1} must hold a tag such as O, B-PER or I-PER, "
        f"and the line reads {' '.join(row).rstrip()[:80]!r}. Mend the tag; if a token has a space in "
        "it, use tabs."
    )


def _meta(comments: list[str]) -> dict[str, Any]:
    meta: dict[str, Any] = {}
    for comment in comments:
        keyed = _KEYED_COMMENT.fullmatch(comment)
        if keyed and keyed[1] not in meta and keyed[1] not in ("comments", "sentence_meta"):
            meta[keyed[1]] = keyed[2] or ""
        else:
            meta.setdefault("comments", []).append(comment[1:].removeprefix(" "))
    return meta


def write(documents: Iterable[Document], path: Path, options: Options) -> None:
    marked = False
    with setting_aside(path) as set_aside, output_text(path) as file:
        for document in documents:
            leave_out(document, "CoNLL", holds=("meta",))
            sentences = tagged_sentences(document, options, set_aside)
            # Once one document is marked, all that follow must be, or they would be read as part of it.
            marked = marked or len(sentences) > 1
            if marked and sentences:
                file.write(f"{DOCSTART}\tO\n\n")
            for number, words, tags in sentences:
                if document.meta:
                    file.writelines(_comments(document, number, first=number == sentences[0].number))
                file.write(_rows(words, tags, document.id))


def _rows(words: list[str], tags: list[str], place: str) -> str:
    text = "\n".join(map("\t".join, zip(words, tags, strict=True)))
    if text.count("\t") != len(words) or text.count("\n") >= len(words) or "\r" in text or DOCSTART in text:
        note("sentences with a token respelt: it held a tab, a line break or -DOCSTART-", place)
        cells = ([re.sub(r"[\t\r\n]", " ", cell) for cell in column] for column in (words, tags))
        text = "\n".join(map("\t".join, zip(*cells, strict=True))).replace(DOCSTART, DOCSTART.lower())
    return text + "\n\n"


def _comments(document: Document, sentence: int, first: bool) -> Iterator[str]:
    for key, value in sentence_meta(document, sentence, inherit=first).items():
        if key == "comments" and isinstance(value, list):
            lines = [f"# {comment}" for comment in value]
        else:
            lines = (
                [f"# {key} = {value}"] if isinstance(value, str | int | float) and _KEY.fullmatch(key) else []
            )
        if not lines or any(re.search(r"[\r\n]", line) or not _is_comment(line) for line in lines):
            leave_out_meta(key, document.id, "CoNLL")
        else:
            yield from (f"{line}\n" for line in lines)
