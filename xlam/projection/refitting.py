"""The projector learns from corrections."""

import random
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from xlam.account import count, note, progress, tell
from xlam.document import GIVEN, REMOVED, Document, Range, touching
from xlam.errors import XlamError
from xlam.files import StrPath
from xlam.formats.bitext import origin_of
from xlam.projection.dictionary import with_source_words
from xlam.projection.evidence import Case
from xlam.projection.network import ABSENT
from xlam.projection.plan import Plan
from xlam.projection.spans import known_place, soft_alignments, spans
from xlam.projection.stage import aligner_choice
from xlam.projection.task import Placement, Task
from xlam.projection.weights import Weights, shipped_weights, write_weights

if TYPE_CHECKING:
    from xlam.projection.fitting import Example

FEWEST_SPANS = 20
MOST_SENTENCES = 2_000
"""More are sampled: they would cost minutes, and add little."""
_FOLDS = 4
_INSIDE_WORDS = (
    "reviewed spans with an edge inside a word, which count as wrong: projection takes whole words"
)


class Reviewed(NamedTuple):
    """A sentence pair as if it were never projected, and what the review says of its runs."""

    task: Task
    places: dict[int, Range | None]
    """By run. None for a span that the review removed."""
    widened: set[int]
    """The runs whose span has an edge inside a word. No projection of them is exactly right."""


def refit(documents: Iterable[Document], output: StrPath, *, device: str = "auto") -> dict[str, Any]:
    """Fit the `spans` projector to the reviewed spans of translated documents, and write it to `output`.

    Returns the number of `spans` learnt from, and the shares of them that were exactly right `before` and
    `after`. For `after`, each was held out of the fit in turn. If that shows no gain, `output` is the
    shipped projector, and `after` equals `before`.
    """
    reviewed = _sample(found for document in documents for found in _reviewed(document, device))
    total = sum(len(sentence.places) for sentence in reviewed)
    if total < FEWEST_SPANS or len(reviewed) < _FOLDS:
        raise XlamError(
            f"The corpus has {total} reviewed spans that need alignment, in {len(reviewed)} sentences. "
            f"Learning takes {FEWEST_SPANS} or more, in at least {_FOLDS}. Review more with `xlam review`."
        )
    shipped = shipped_weights()
    before = _right(reviewed, shipped)
    lessons = _examples(reviewed, shipped)
    after = 0
    with progress("Refitting", _FOLDS + 1) as advance:
        # Repeats of a sentence share a fold, or one would give the other away.
        numbers = {pair: n for n, pair in enumerate(dict.fromkeys(found.task.pair for found in reviewed))}
        folds = [numbers[found.task.pair] % _FOLDS for found in reviewed]
        for fold in range(_FOLDS):
            seen = [lesson for lesson, own in zip(lessons, folds, strict=True) if own != fold]
            held_out = [found for found, own in zip(reviewed, folds, strict=True) if own == fold]
            after += _right(held_out, _fitted(shipped, seen, device))
            advance(1)
        if after > before:
            write_weights(_fitted(shipped, lessons, device), output)
        else:
            tell("These reviews taught nothing that holds for other spans, so the projector is unchanged.")
            write_weights(shipped, output)
            after = before
        advance(1)
    count("reviewed spans learnt from", total)
    return {"spans": total, "before": before / total, "after": after / total}


def _reviewed(document: Document, device: str) -> Iterator[Reviewed]:
    origin = origin_of(document)
    # Labels that came with a translation have ids of their own, which do not name the source's spans.
    if origin.projector == GIVEN:
        return
    settled = Plan(document).kept
    if not (settled or origin.lost):
        return
    segments = [segment.replace(reviewed=False) for segment in origin.segments]
    fresh = Plan(
        document.model_copy(update={"spans": [], "origin": origin.replace(segments=segments, lost={})})
    )
    tasks = fresh.tasks(aligner_choice(None, None, device))
    places: dict[int, dict[int, Range | None]] = {}
    widened: defaultdict[int, set[int]] = defaultdict(set)
    for id, [(segment, run), *others] in fresh.parts.items():
        if others or known_place(tasks[segment].runs[run], tasks[segment]):
            continue
        if span := settled.get(id):
            first, last = touching(document.tokens_in(segments[segment].target), (span.start, span.end))
            if first < last:
                places.setdefault(segment, {})[run] = first, last
                if document.cuts_token(span):
                    widened[segment].add(run)
                    note(_INSIDE_WORDS, f"{document.id} {id}")
        elif origin.segments[segment].reviewed or origin.lost.get(id) == REMOVED:
            places.setdefault(segment, {})[run] = None
    yield from (Reviewed(tasks[segment], own, widened[segment]) for segment, own in places.items())


def _sample(stream: Iterable[Reviewed]) -> list[Reviewed]:
    chance, kept = random.Random(0), []
    for seen, found in enumerate(stream):
        if seen < MOST_SENTENCES:
            kept.append(found)
            continue
        count("reviewed sentences beyond those that refitting samples")
        if (slot := chance.randint(0, seen)) < MOST_SENTENCES:
            kept[slot] = found
    return kept


def _right(reviewed: Sequence[Reviewed], weights: Weights) -> int:
    answers = spans([found.task for found in reviewed], weights)
    return sum(
        (outcome[:2] if isinstance(outcome := answer.outcomes[run], Placement) else None) == place
        for found, answer in zip(reviewed, answers, strict=True)
        for run, place in found.places.items()
        if run not in found.widened
    )


def _examples(reviewed: Sequence[Reviewed], weights: Weights) -> list[tuple[str, list["Example"]]]:
    """For each sentence, the kind of scorer that it is for, and its examples."""
    from xlam.projection.fitting import Truth, examples

    aligned = soft_alignments([found.task for found in reviewed], range(len(reviewed)), weights)
    lessons = []
    for index, (task, places, _) in enumerate(reviewed):
        kind, soft = aligned[index]
        known = {run: Truth(place) if place else Truth(None, ABSENT) for run, place in places.items()}
        truths = [known.get(run) for run in range(len(task.runs))]
        case = with_source_words(Case(task.pair, soft, [run[:2] for run in task.runs]))
        lessons.append((kind, examples([case], [truths]) if soft.similarity.size else []))
    return lessons


def _fitted(start: Weights, lessons: Sequence[tuple[str, list["Example"]]], device: str) -> Weights:
    from xlam.projection.fitting import REFITTING, fit
    from xlam.runtime.device import torch_device

    fitted = dict(start)
    for kind, scorer in start.items():
        if found := [example for own, some in lessons if own == kind for example in some]:
            fitted[kind] = fit(scorer, found, REFITTING, torch_device(device))
    return fitted
