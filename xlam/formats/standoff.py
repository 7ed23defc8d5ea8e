"""The lines of a brat `.ann` file."""

import re
from collections.abc import Callable, Iterator, Sequence
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import ValidationError

from xlam.account import note
from xlam.document import Document, Range, Relation, Span, bridged, place, union
from xlam.errors import XlamError, explain
from xlam.files import open_text
from xlam.formats.options import leave_out, leave_out_meta
from xlam.formats.unknown import UNKNOWN, unknown_as_spans

_SPAN = re.compile(r"(T\S*)\s+(\S+) (\d{1,12} \d{1,12}(?:; ?\d{1,12} \d{1,12})*)(?:[\t ](.*))?", re.DOTALL)
_RELATION = re.compile(r"(R\S*)\s+(\S+) ([^\s:]+):(\S+) ([^\s:]+):(\S+)\s*")
_ATTRIBUTE = re.compile(r"[AM]\S*\s+(\S+) (\S+)(?: (\S+))?\s*")
_NOTE = re.compile(r"#\S*\s+AnnotatorNotes (\S+)\t(.*)", re.DOTALL)
_OTHER = re.compile(r"[AEMNR*#]\S*\t.*", re.DOTALL)
_REFERENCE = re.compile(r"(?<=[ :])[TER]\d+\b")
_LINE = re.compile(r"[^\r\n]+")


class Mark(NamedTuple):
    """A `T` line."""

    line: int
    id: str
    label: str
    ranges: list[Range]
    quoted: str | None


def read_annotations(path: Path, document: Document) -> Document:
    """The document with its spans and relations. Attributes and notes go to their owner's `meta`.

    Events, normalisations and equivalences have no place in the record; their lines are kept in `meta`.
    """
    with open_text(path, newline="") as file:
        lines = [line.rstrip("\r") for line in file.read().split("\n")]
    marks: list[Mark] = []
    arrows: list[tuple[int, re.Match[str]]] = []
    rest: list[str] = []
    for number, line in enumerate(lines, 1):
        if match := _SPAN.fullmatch(line):
            offsets = [int(offset) for offset in re.findall(r"\d+", match[3])]
            ranges = list(zip(offsets[::2], offsets[1::2], strict=True))
            marks.append(Mark(number, match[1], match[2], ranges, match[4]))
        elif (match := _RELATION.fullmatch(line)) and match[4][0] != "E" and match[6][0] != "E":
            arrows.append((number, match))
        elif _OTHER.fullmatch(line) or _ATTRIBUTE.fullmatch(line):
            rest.append(line)
        elif line.strip():
            raise XlamError(
                f"{path}, line {number}: {line[:60]!r} is not a brat line. A span reads "
                "'T1<TAB>Label 0 5<TAB>text', and a relation 'R1<TAB>Label Arg1:T1 Arg2:T2'."
            )
    marks = _verified(marks, document.text, path)
    metas: dict[str, dict[str, Any]] = {mark.id: {} for mark in marks if mark.label != UNKNOWN}
    for number, match in arrows:
        if missing := {match[4], match[6]} - metas.keys():
            raise XlamError(
                f"{path}, line {number}: relation {match[1]} names {min(missing)}, and there is no such "
                "span. Add the span or remove the relation."
            )
    metas |= {match[1]: {} for _, match in arrows}
    kept = [line for line in rest if not _attach(line, metas)]
    try:
        return document.replace(
            spans=[
                Span(id=m.id, label=m.label, meta=metas[m.id], **place(_joined(m.ranges, document.text)))
                for m in marks
                if m.label != UNKNOWN
            ],
            relations=[_relation(match, metas[match[1]]) for _, match in arrows],
            unknown=union(r for m in marks if m.label == UNKNOWN for r in _joined(m.ranges, document.text)),
            meta={"brat": kept} if kept else {},
        )
    except ValidationError as error:
        raise XlamError(f"{path}: {explain(error)}.") from None


def _relation(match: re.Match[str], meta: dict[str, Any]) -> Relation:
    head, tail = (match[6], match[4]) if (match[3], match[5]) == ("Arg2", "Arg1") else (match[4], match[6])
    return Relation(id=match[1], label=match[2], head=head, tail=tail, meta=meta)


def _attach(line: str, metas: dict[str, dict[str, Any]]) -> bool:
    if match := _ATTRIBUTE.fullmatch(line):
        owner, key, value = match[2], match[1], match[3] or True
    elif match := _NOTE.fullmatch(line):
        owner, key, value = match[1], "note", match[2]
    else:
        return False
    if owner not in metas or key in metas[owner]:
        return False
    metas[owner][key] = value
    return True


def _joined(ranges: list[Range], text: str) -> list[Range]:
    """brat cuts a span at each line break. Such pieces are one stretch again."""
    return bridged(text, union(ranges), "\r\n")


def _verified(marks: list[Mark], text: str, path: Path) -> list[Mark]:
    """The marks, each checked against the text that its line quotes.

    An editor that adds CRs or a byte-order mark after annotation shifts every offset, as does a tool that
    counts UTF-16 units. Such a count is adopted only if it makes every quotation in the file match.
    """

    def fits(mark: Mark) -> bool:
        if not all(0 <= start < end <= len(text) for start, end in mark.ranges):
            return False
        return not mark.quoted or mark.quoted.split() == _covered(text, mark.ranges).split()

    wrong = next((mark for mark in marks if not fits(mark)), None)
    if wrong is None:
        return marks
    for cause, width in _MISCOUNTS.items():
        at = [index for index, letter in enumerate(text) for _ in range(width(letter))] + [len(text)]
        if all(0 < end < len(at) and start < end and m.quoted for m in marks for start, end in m.ranges):
            moved = [
                m._replace(ranges=[(at[start], at[end - 1] + 1) for start, end in m.ranges]) for m in marks
            ]
            if all(map(fits, moved)):
                note(f"brat files whose offsets were corrected: they {cause}", str(path))
                return moved
    raise XlamError(
        f"{path}, line {wrong.line}: span {wrong.id} quotes {(wrong.quoted or '')[:60]!r}, but the text at "
        f"its offsets is {_covered(text, wrong.ranges)[:60]!r}. If the .txt file was edited after "
        "annotation, restore it; otherwise mend the offsets."
    )


_MISCOUNTS: dict[str, Callable[[str], int]] = {
    "did not count the byte-order mark": lambda letter: letter != "\ufeff",
    "did not count CRs": lambda letter: letter != "\r",
    "did not count CRs or the byte-order mark": lambda letter: letter not in "\r\ufeff",
    "counted CRs that are gone": lambda letter: 1 + (letter == "\n"),
    "counted UTF-16 units": lambda letter: 1 + (letter > "\uffff"),
}


def _covered(text: str, ranges: list[Range]) -> str:
    return " ".join(text[start:end] for start, end in ranges)


def write_annotations(document: Document) -> str:
    leave_out(document, "brat", holds=("relations", "meta", "span meta"))
    for key in document.meta.keys() - {"brat"}:
        leave_out_meta(key, document.id, "brat")
    spans = _numbered("T", [*document.spans, *unknown_as_spans(document, "brat")])
    relations = _numbered("R", document.relations)
    names = {span.id: id for id, span in spans}
    lines = [_span_line(id, _label(span.label, document), span.ranges, document.text) for id, span in spans]
    for id, relation in relations:
        label = _label(relation.label, document)
        lines.append(f"{id}\t{label} Arg1:{names[relation.head]} Arg2:{names[relation.tail]}")
    kept = _kept_lines(document, {id for id, _ in [*spans, *relations]})
    used = {line.split("\t")[0] for line in kept}
    attributes, notes = _fresh("A", used), _fresh("#", used)
    for id, owner in [*spans, *relations]:
        for key, value in owner.meta.items():
            if key == "note" and isinstance(value, str) and not re.search(r"[\r\n]", value):
                lines.append(f"{next(notes)}\tAnnotatorNotes {id}\t{value}")
            elif isinstance(value, str | int | float) and re.fullmatch(r"\S+ \S+", f"{key} {value}"):
                lines.append(f"{next(attributes)}\t{key} {id}" + ("" if value is True else f" {value}"))
            else:
                leave_out_meta(key, f"{document.id} {owner.id}", "brat")
    return "".join(f"{line}\n" for line in [*lines, *kept])


def _fresh(prefix: str, used: set[str]) -> Iterator[str]:
    return (id for number in count(1) if (id := f"{prefix}{number}") not in used)


def _numbered(prefix: str, parts: Sequence[Any]) -> list[tuple[str, Any]]:
    """Each part under its own id if brat allows that one, or else a new one."""
    spare = _fresh(prefix, {part.id for part in parts})
    numbered: dict[str, Any] = {}
    for part in parts:
        allowed = re.fullmatch(rf"{prefix}\d[^\s:]*", part.id) and part.id not in numbered
        numbered[part.id if allowed else next(spare)] = part
    return list(numbered.items())


def _label(label: str, document: Document) -> str:
    written = re.sub(r"\s", "_", label)
    if written != label:
        note(f"labels {label!r} written as {written}: brat allows no spaces", document.id)
    return written


def _span_line(id: str, label: str, ranges: list[Range], text: str) -> str:
    pieces = [match.span() for stretch in ranges for match in _LINE.finditer(text, *stretch)] or ranges
    offsets = ";".join(f"{start} {end}" for start, end in pieces)
    quoted = re.sub(r"[\r\n]", " ", _covered(text, pieces))
    return f"{id}\t{label} {offsets}\t{quoted}"


def _kept_lines(document: Document, ids: set[str]) -> list[str]:
    """The lines kept from a brat source, less those that name something which is no longer there."""
    found = document.meta.get("brat")
    kept = [line for line in found if _OTHER.fullmatch(line)] if isinstance(found, list) else []
    while True:
        known = ids | {line.split("\t")[0] for line in kept}
        whole = [line for line in kept if known.issuperset(_REFERENCE.findall(line.split("\t")[1]))]
        if len(whole) == len(kept):
            return kept
        note("brat lines left out: they name a span that is gone", document.id, len(kept) - len(whole))
        kept = whole
