"""CSV files that people open, fill in and save again with a spreadsheet."""

import csv
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from pathlib import Path

from xlam.errors import XlamError
from xlam.files import open_text, output_text

_FORMULA_STARTS = tuple("=+-@'＝＋－＠")


def write_sheet(path: Path, rows: Iterable[Sequence[object]]) -> None:
    """A backslash keeps a spreadsheet from running a text as a formula.

    The usual apostrophe would not do: some spreadsheets keep it on saving and others drop it.
    """
    with output_text(path) as file:
        file.write("\ufeff")  # Without it, Excel reads the file in the machine's own encoding.
        csv.writer(file, quoting=csv.QUOTE_ALL).writerows(map(_inert, row) for row in rows)


def _inert(cell: object) -> object:
    return f"\\{cell}" if isinstance(cell, str) and cell.lstrip().startswith(_FORMULA_STARTS) else cell


def read_sheet(path: Path, needed: Sequence[str]) -> Iterator[tuple[str, dict[str, str]]]:
    """The place and cells of each filled row. The separator is whichever gives the `needed` headings."""
    with open_text(path, newline="") as file:
        try:
            for above, line in enumerate(file):  # noqa: B007
                headers = {mark: next(csv.reader([line.lower()], delimiter=mark), []) for mark in ",;\t"}
                if found := [m for m, names in headers.items() if set(needed) <= set(map(str.strip, names))]:
                    break
            else:
                raise XlamError(f"{path} has no row with the headings {' and '.join(needed)}. Put it back.")
            rows = csv.reader(chain([line], file), delimiter=found[0])
            names = [name.strip().lower() for name in next(rows)]
            for number, row in enumerate(rows, above + 2):
                if any(map(str.strip, row)):
                    cells = dict.fromkeys(names, "") | dict(zip(names, row, strict=False))
                    yield f"{path}, row {number}", cells
        except csv.Error as error:
            raise XlamError(
                f"{path} cannot be read as CSV ({error}). Look for a quotation mark left open, or a cell of "
                f"over {csv.field_size_limit():,} characters."
            ) from None
