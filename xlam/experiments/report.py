"""An experiment's tables as Markdown, as CSV, and as one page with charts."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from jinja2 import Environment, PackageLoader

from xlam.experiments.cells import Cell, Row
from xlam.experiments.results import Score, Table
from xlam.files import output_text
from xlam.formats.sheets import write_sheet
from xlam.score.wording import ABSTRCT_F1
from xlam.text.markdown import plain

METHOD = (
    "Scores are percentages, and means over seeds. The 95% intervals, and p, come from drawing the "
    "test documents and the seeds again; a document that several tests share is drawn for all or for none."
)


@dataclass(frozen=True)
class Report:
    title: str
    tables: Sequence[Table]
    doubts: Sequence[str]
    cells: Sequence[Cell]
    crosses: bool
    """Whether there is a target language, and so set-ups to tell apart."""

    @property
    def remarks(self) -> list[str]:
        waiting = sum(bool(cell.waiting()) for cell in self.cells)
        return [
            *([f"{waiting} of {len(self.cells)} cells have not been run."] if waiting else []),
            *self.doubts,
            METHOD,
            *([ABSTRCT_F1] if any(table.figure.startswith("abstrct") for table in self.tables) else []),
        ]

    def names(self, table: Table) -> dict[str, int]:
        """The headings that tell a table's rows apart, each with its place in a row."""
        shown = [self.crosses, any(row.version for row in table.rows), True]
        return {name: at for at, name in enumerate(["Set-up", "Version", "Model"]) if shown[at]}

    def grid(self, table: Table) -> list[list[str]]:
        """A table as plain text, headings first."""
        names = self.names(table)
        lines = [[*names, "Seeds", *table.columns]]
        for row, scores in table.rows.items():
            cells = [_worded(scores[column]) if column in scores else "" for column in table.columns]
            lines.append([*(row[at] for at in names.values()), seeds(scores), *cells])
        for name, published in table.published.items():
            cells = [
                f"{100 * published[column]:.1f}" if column in published else "" for column in table.columns
            ]
            lines.append([name, *[""] * len(names), *cells])
        return lines

    def write(self, output: Path) -> None:
        with output_text(output / "report.md") as file:
            file.writelines(f"{line}\n" for line in self._markdown())
        write_sheet(output / "results.csv", self._lines(output))
        templates = Environment(
            loader=PackageLoader("xlam.experiments", "page"),
            autoescape=True,
            trim_blocks=True,
            lstrip_blocks=True,
        )
        with output_text(output / "report.html") as file:
            file.write(templates.get_template("report.html").render(report=self, axis=Axis, seeds=seeds))

    def _markdown(self) -> Iterator[str]:
        yield f"# {plain(self.title)}"
        for table in self.tables:
            yield from ["", f"## {plain(table.title)}", "", plain(table.verdict), ""]
            headings, *lines = (f"| {' | '.join(map(plain, line))} |" for line in self.grid(table))
            yield from [
                headings,
                "|---" * len(self.names(table)) + "|--:" * (len(table.columns) + 1) + "|",
                *lines,
            ]
        for remark in self.remarks:
            yield from ["", plain(remark)]

    def _lines(self, output: Path) -> Iterator[list[object]]:
        """A line for each seed's score, and one for their mean with its interval."""
        folders = {(test.row, cell.seed): cell.folder for cell in self.cells for test in cell.tests}
        yield ["figure", "tested_on", *Row._fields, "test", "seed", "value", "low", "high", "folder"]
        for table in self.tables:
            for row, scores in table.rows.items():
                for test, score in scores.items():
                    place = [table.figure, table.tested_on, *row, test]
                    for seed, value in score.by_seed.items():
                        yield [
                            *place,
                            seed,
                            round(value, 6),
                            "",
                            "",
                            folders[row, seed].relative_to(output).as_posix(),
                        ]
                    yield [*place, "mean", *(round(value, 6) for value in (score.value, *score.interval)), ""]


class Axis:
    """The scale of a table's chart, in points, wide enough for all that is drawn on it."""

    def __init__(self, table: Table) -> None:
        last = table.columns[-1]
        scores = [own[last] for own in table.rows.values() if last in own]
        values = [100 * value for score in scores for value in (*score.interval, *score.by_seed.values())]
        values += [100 * own[last] for own in table.published.values() if last in own]
        low, high = min(values, default=0), max(values, default=100)
        step = next(step for step in (1, 2, 5, 10, 20) if high - low <= 5 * step)
        first = math.floor(low / step)
        self.ticks = [step * at for at in range(first, max(math.ceil(high / step), first + 1) + 1)]

    def __call__(self, fraction: float) -> str:
        return f"{4 + 92 * (100 * fraction - self.ticks[0]) / (self.ticks[-1] - self.ticks[0]):.2f}%"


def seeds(scores: dict[str, Score]) -> str:
    return str(min((len(score.by_seed) for score in scores.values()), default=""))


def _worded(score: Score) -> str:
    low, high = score.interval
    return f"{100 * score.value:.1f} ({100 * low:.1f}–{100 * high:.1f})"
