"""The stage that carries spans and relations onto translated documents."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from functools import cache, partial

from xlam.account import count
from xlam.alignment.aligners import DEFAULT, Aligner
from xlam.document import GIVEN, Document, Segment
from xlam.errors import XlamError
from xlam.files import StrPath
from xlam.formats.bitext import origin_of
from xlam.projection.easy import easy
from xlam.projection.plan import Plan
from xlam.projection.spans import spans
from xlam.projection.task import Projector
from xlam.projection.weights import read_weights, shipped_weights
from xlam.projection.whole import needs_alignment
from xlam.runtime.blocks import blocks

AlignerFor = Callable[[Segment], Aligner | None]


def project(
    documents: Iterable[Document],
    *,
    projector: StrPath = "spans",
    aligner: str | None = None,
    encoder: str | None = None,
    postprocess: bool = True,
    device: str = "auto",
) -> Iterator[Document]:
    """Translated documents, with their sources' spans and relations. Reviewed work stays as it is.

    `projector` is `spans`, `easy`, or a file from `refit`. Only the sentences that need it are aligned: by
    `aligner` if one is named, else as each segment records, else by the default.
    """
    if projector == "easy":
        chosen: Projector = partial(easy, postprocess=postprocess)
    elif not postprocess:
        raise XlamError("--no-postprocess belongs to --projector easy. Add that, or leave it out.")
    else:
        chosen = partial(
            spans, weights=shipped_weights() if projector == "spans" else read_weights(projector)
        )
    aligner_for = aligner_choice(aligner, encoder, device)
    return (
        document
        for block in blocks(documents)
        for document in _project_block(block, chosen, str(projector), aligner_for)
    )


def aligner_choice(aligner: str | None, encoder: str | None, device: str) -> AlignerFor:
    """Which aligner serves a segment: None if its links were given, and no aligner is asked for."""
    asked = Aligner.named(aligner or DEFAULT, encoder, device)

    @cache
    def choose(recorded: str | None) -> Aligner | None:
        if aligner or recorded is None:
            return asked
        if recorded == GIVEN:
            return asked if encoder else None
        return Aligner.named(recorded, encoder, device)

    return lambda segment: choose(None if segment.links is None else segment.aligner or GIVEN)


def _project_block(
    block: list[Document], projector: Projector, name: str, aligner_for: AlignerFor
) -> Iterator[Document]:
    for document in block:
        if origin_of(document).projector is None and not all(span.reviewed for span in document.spans):
            raise XlamError(
                f"Document {document.id} has spans that were not projected, and projecting would replace "
                "them. To put predictions on the original text, add --back."
            )
    plans = [None if origin_of(document).projector == GIVEN else Plan(document) for document in block]
    asked = [plan.tasks(aligner_for) if plan else {} for plan in plans]
    answers = iter(projector([task for tasks in asked for task in tasks.values()]))
    tally: Counter[str] = Counter()
    for document, plan, tasks in zip(block, plans, asked, strict=True):
        if plan is None:
            tally["documents that keep the labels given with their translation"] += 1
            yield document
            continue
        partial_spans = sum(map(needs_alignment, tasks.values()))
        tally["sentences"] += len(plan.segments)
        tally["sentences with no span to place"] += len(plan.segments) - len(tasks)
        tally["sentences wholly inside a span"] += len(tasks) - partial_spans
        tally["sentences that need alignment"] += partial_spans
        tally["reviewed spans left as they are"] += len(plan.kept)
        yield plan.finished(tasks, {index: next(answers) for index in tasks}, name)
    for what, number in (+tally).items():
        count(what, number)
