"""From the finished cells to tables of scores, with intervals and a verdict."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from xlam.account import PLACES_KEPT, Account, note, progress
from xlam.document import Document
from xlam.experiments.cells import Cell, Row, Test
from xlam.experiments.design import SOURCE, TARGET, Design
from xlam.score.figures import Numbers
from xlam.score.protocols import find_protocol
from xlam.score.resampling import RESAMPLES, bootstrap, defined, interval, observed
from xlam.score.tally import Tally
from xlam.score.wording import SIGNIFICANCE, p_value, title

MEAN = "mean"
FEWEST_DOCUMENTS = 20
"""With fewer test documents, resampling them says too little."""


class Score(NamedTuple):
    """The mean over seeds. `samples` holds it again for each draw of documents and seeds."""

    value: float
    by_seed: dict[int, float]
    samples: Numbers

    @property
    def interval(self) -> list[float]:
        return [min(max(end, 0.0), 1.0) for end in interval(self.samples)]


@dataclass
class Table:
    """One figure on one set of tests."""

    figure: str
    tested_on: str
    title: str
    columns: list[str]
    """The tests' names, then that of their mean if there are several."""
    rows: dict[Row, dict[str, Score]] = field(default_factory=dict)
    """A row that was not run has no scores."""
    published: dict[str, dict[str, float]] = field(default_factory=dict)
    verdict: str = ""

    @property
    def best(self) -> Row | None:
        return next(iter(self.ranked()), None)

    def ranked(self) -> list[Row]:
        last = self.columns[-1]
        return sorted(
            (row for row in self.rows if last in self.rows[row]), key=lambda row: -self.rows[row][last].value
        )


class Run(NamedTuple):
    test: Test
    seed: int
    tally: Tally


def tables(design: Design, cells: Sequence[Cell]) -> tuple[list[Table], list[str]]:
    """The tables, and sentences on what needs a look in the scoring."""
    protocol = find_protocol(design.protocol)
    figures = design.figures or list(protocol.figures)
    if "abstrct.f1" in figures and not any(figure.startswith("spans.exact") for figure in figures):
        figures = [*figures, "spans.exact.macro.f1"]  # Alone, it would be taken for a span score.
    tests = [(cell, test) for cell in cells for test in cell.tests]
    runs: defaultdict[str, list[Run]] = defaultdict(list)
    doubts: defaultdict[str, list[str]] = defaultdict(list)
    with progress("Scoring", len(tests)) as advance:
        for cell, test in tests:
            if found := cell.predictions(test):
                gold = test.gold.documents()
                with Account() as account:  # Its numbers would mean nothing, added up over cells.
                    tally = found.tally(gold, protocol, design.tokenizer)
                for reason, places in account.places.items():
                    row = test.row if design.target else test.row.model
                    place = f"{row}, seed {cell.seed}, on {test.gold.name}: {', '.join(places)}"
                    note(f"tests of a model that have {reason}", place)
                    doubts[reason].append(place)
                runs[test.tested_on].append(Run(test, cell.seed, tally))
            advance(1)
    found_tables = []
    for index, group in enumerate(dict.fromkeys(test.tested_on for _, test in tests)):
        own = [test for _, test in tests if test.tested_on == group]
        for table in _group_tables(design, figures, own, runs[group]):
            table.published = {
                p.name: _with_mean({test: score / 100 for test, score in p.scores.items()}, table.columns)
                for p in design.published
                if p.figure == table.figure and (p.tested_on == group or not (p.tested_on or index))
            }
            found_tables.append(table)
    for figure in design.figures:
        if any(runs.values()) and all(table.figure != figure for table in found_tables):
            note("figures left out: no finished cell has them", figure)
    return found_tables, [_doubt(reason, places) for reason, places in doubts.items()]


def _doubt(reason: str, places: list[str]) -> str:
    more = [f"and {len(places) - PLACES_KEPT} more"] if len(places) > PLACES_KEPT else []
    return f"There are {reason}. See {'; '.join(places[:PLACES_KEPT] + more)}."


def _with_mean(scores: dict[str, float], columns: list[str]) -> dict[str, float]:
    scores = {test: score for test, score in scores.items() if test in columns}
    whole = len(columns) > 1 and len(scores) == len(columns) - 1
    return scores | {columns[-1]: sum(scores.values()) / len(scores)} if whole else scores


def _group_tables(design: Design, figures: list[str], tests: list[Test], runs: list[Run]) -> list[Table]:
    every_name = list(dict.fromkeys(test.name for test in tests))
    mean = MEAN if MEAN not in every_name else "mean of all"
    identities = {run.test.name: run.test.gold.documents() for run in runs}
    documents = {name: _identities(own) for name, own in identities.items()}
    draws = (
        bootstrap([run.tally for run in runs], RESAMPLES, 0, [documents[run.test.name] for run in runs])
        if runs
        else ()
    )
    # Figure and row -> test -> seed -> the observed value, followed by its resamples.
    values: defaultdict[tuple[str, Row], dict[str, dict[int, Numbers]]] = defaultdict(dict)
    for run, samples in zip(runs, draws, strict=True):
        for key, value in observed(run.tally).items():
            if (figure := ".".join(key)) in figures:
                values[figure, run.test.row].setdefault(run.test.name, {})[run.seed] = np.append(
                    value, samples[key]
                )
    finished = {run.test.row for run in runs}
    group, found = tests[0].tested_on, []
    for figure in figures:
        scored = {name for (own, _), by_test in values.items() if own == figure for name in by_test}
        # A test that cannot have this figure gets no column.
        names = [name for name in every_name if name in scored or name not in documents]
        table = Table(
            figure,
            group,
            f"{title(figure)}, on {_described(design, group)}",
            names + [mean] * (len(names) > 1),
        )
        for row in dict.fromkeys(test.row for test in tests):
            by_test = values.get((figure, row), {})
            if len(by_test) == len(names) > 1 and (seeds := set.intersection(*map(set, by_test.values()))):
                by_test[mean] = {
                    s: np.mean([own[s] for own in by_test.values()], axis=0) for s in sorted(seeds)
                }
            if by_test or row not in finished:  # A model that cannot have this figure gets no row.
                table.rows[row] = {name: _over_seeds(own, row) for name, own in by_test.items()}
        if any(table.rows.values()) or (not runs and figure == figures[0]):
            table.verdict = _verdict(
                table, len({name for own in documents.values() for name in own}), bool(design.target)
            )
            found.append(table)
    return found


def _identities(documents: list[Document]) -> list[Hashable]:
    """A document is known across test sets by its original text, and how often that came before."""
    seen: Counter[str] = Counter()
    names: list[Hashable] = []
    for document in documents:
        text = (document.origin.source if document.origin else document).text
        names.append((text, seen[text]))
        seen[text] += 1
    return names


def _over_seeds(by_seed: dict[int, Numbers], row: Row) -> Score:
    """Seeds are drawn again as documents are, apart for each row, so luck in training widens the interval."""
    stacked = np.array(list(by_seed.values()))
    size, samples = len(stacked), stacked[:, 1:]
    picks = np.random.default_rng(list(str(row).encode())).integers(size, size=samples.shape)
    luck = np.take_along_axis(samples, picks, axis=0).mean(axis=0) - samples.mean(axis=0)
    # A few seeds, drawn again, vary less than new seeds would.
    spread = samples.mean(axis=0) + luck * (size / max(size - 1, 1)) ** 0.5
    return Score(float(stacked[:, 0].mean()), {seed: float(own[0]) for seed, own in by_seed.items()}, spread)


def _described(design: Design, group: str) -> str:
    side = design.source if group == SOURCE else design.target
    tests = f"the {side.lang} tests" if side and side.lang else "the tests"
    if group in (SOURCE, TARGET):
        return tests
    given = group in design.versions and design.versions[group].is_given
    return f"{tests} of the version {group}" + ("" if given else " (their labels are projected, not gold)")


def _verdict(table: Table, documents: int, crosses: bool) -> str:
    """The best row against the best of another set-up, or else against the second best."""
    ranked, last = table.ranked(), table.columns[-1]
    if not ranked:
        return "Nothing has been run yet."
    first = ranked[0]
    name = str if crosses else lambda row: row.model
    best = table.rows[first][last]
    waiting = " Rows that are empty have not been run." if len(ranked) < len(table.rows) else ""
    if len(ranked) == 1:
        return f"{name(first)} scores {100 * best.value:.1f}. There is no other result to compare.{waiting}"
    second = next((row for row in ranked if row.setup != first.setup), ranked[1])
    other = table.rows[second][last]
    gaps = defined(best.samples - other.samples)
    p = min(2 * (1 + min(np.sum(gaps <= 0), np.sum(gaps >= 0))) / (len(gaps) + 1), 1.0)
    low, high = (100 * end for end in interval(gaps))
    evidence = f"(95% interval {low:+.1f} to {high:+.1f}, p = {p_value(p)})"
    if best.value == other.value:
        return f"{name(first)} and {name(second)} tie at {100 * best.value:.1f}.{waiting}"
    if documents < FEWEST_DOCUMENTS:
        judged = f"With only {documents} test documents, it cannot be told whether that is significant."
    elif p >= SIGNIFICANCE:
        judged = f"The lead is not significant {evidence}."
    elif min(len(best.by_seed), len(other.by_seed)) == 1:
        judged = f"The lead is significant {evidence}, but one seed does not show how much training varies."
    else:
        judged = f"The lead is significant {evidence}."
    lead = f"{round(100 * best.value, 1) - round(100 * other.value, 1):.1f} points ahead of {name(second)}"
    verb = "wins" if documents >= FEWEST_DOCUMENTS and p < SIGNIFICANCE else "comes first"
    return f"{name(first)} {verb} with {100 * best.value:.1f}, {lead}. {judged}{waiting}"
