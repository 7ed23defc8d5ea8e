"""What the terminal shows: results on standard output; progress, errors and the account on standard error."""

import re
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import TYPE_CHECKING

from rich.console import Console
from rich.text import Text

from xlam.account import Account, Advance

if TYPE_CHECKING:
    from rich.progress import Progress

LOG_EVERY_SECONDS = 30
TOTALS = ("documents", "spans", "relations")

# Markup and emoji codes are off, so that users' text stays text.
out = Console(markup=False, emoji=False, highlight=False)
err = Console(markup=False, emoji=False, highlight=False, stderr=True, soft_wrap=True)

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ufeff]")


def printable(text: str) -> str:
    """The text, at the same length, with a space for each character that could steer a terminal."""
    return _CONTROL.sub(" ", text)


def show_error(message: str) -> None:
    err.print(Text.assemble(("Error: ", "bold red"), printable(message)))


class TerminalAccount(Account):
    _bars: "Progress | None" = None

    def tell(self, message: str) -> None:
        err.print(printable(message))

    @contextmanager
    def progress(self, task: str, total: int | None) -> Iterator[Advance]:
        if not err.is_terminal:
            yield self._logged(task, total)
            return
        if self._bars is None:
            from rich.progress import MofNCompleteColumn, Progress

            self._bars = Progress(
                *Progress.get_default_columns(), MofNCompleteColumn(), console=err, transient=True
            )
        bars = self._bars
        bars.start()
        bar = bars.add_task(task, total=total)
        try:
            yield lambda steps: bars.advance(bar, steps)
        finally:
            bars.remove_task(bar)
            if not bars.tasks:
                bars.stop()

    def _logged(self, task: str, total: int | None) -> Advance:
        """A log file gets a line now and then in place of a bar."""
        started = logged = time.monotonic()
        done = 0

        def advance(steps: int) -> None:
            nonlocal done, logged
            done += steps
            if done and (now := time.monotonic()) - logged > LOG_EVERY_SECONDS:
                logged = now
                left = timedelta(seconds=round((now - started) * ((total or done) - done) / done))
                self.tell(f"{task}: {done:,}" + (f" of {total:,}, about {left} left" if total else ""))

        return advance

    def show(self) -> None:
        """The closing account: in, out, other counts, and what needs a look."""
        counts = dict(self.counts)
        for what in TOTALS:
            if f"{what} out" in counts:
                counts[f"{what} out"] -= counts.pop(f"{what} not written", 0)
        for side in ("in", "out"):
            found = {what: counts.pop(key) for what in TOTALS if (key := f"{what} {side}") in counts}
            totals = [f"{number:,} {what[:-1] if number == 1 else what}" for what, number in found.items()]
            if totals:
                err.print(Text.assemble((f"{side.title():<5}", "bold"), ", ".join(totals)))
        for what, number in counts.items():
            if number:
                err.print(printable(f"{number:>9,} {what}"))
        if self.notes:
            err.print("Needs a look", style="bold yellow")
        for reason, number in self.notes.items():
            places = "; ".join(self.places[reason][:3]) + ("; …" if len(self.places[reason]) > 3 else "")
            err.print(Text.assemble(printable(f"{number:>9,} {reason} "), (printable(f"({places})"), "dim")))
