"""`eval`."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from xlam.errors import XlamError
from xlam_cli import options as o

if TYPE_CHECKING:
    from xlam_cli.jobs import Input


def evaluate(
    gold: Annotated[Path, typer.Argument(help="The corpus with the right labels.", show_default=False)],
    predicted: Annotated[
        list[Path] | None,
        typer.Argument(help="Predictions, in any format. Each further one is tested against the first."),
    ] = None,
    models: Annotated[
        list[str] | None,
        typer.Option("--model", metavar="MODEL", help="Predict with this model, and score that."),
    ] = None,
    protocol: Annotated[
        str | None, typer.Option(help="abstrct or sciarg: also score as that corpus's paper did.")
    ] = None,
    tokenizer: Annotated[
        str | None, typer.Option(metavar="MODEL", help="Also score the tags of this model's word pieces.")
    ] = None,
    as_json: Annotated[
        bool, typer.Option("--json", help="Print every figure as JSON, in fractions.")
    ] = False,
    confusion: Annotated[bool, typer.Option("--confusion", help="Show the confusion matrices.")] = False,
    errors: Annotated[bool, typer.Option("--errors", help="List each error with its context.")] = False,
    resamples: Annotated[
        int, typer.Option(min=0, max=100_000, help="Draws for intervals and tests; 0 for none.")
    ] = 1000,
    seed: Annotated[int, typer.Option(min=0, help="The seed of those draws.")] = 0,
    source: o.Source = None,
    device: o.Device = "auto",
    input_format: o.InputFormat = None,
    encoding: o.Encoding = None,
    labels: o.Labels = None,
    tag_column: o.TagColumn = None,
) -> None:
    """Score predictions or a model against a gold corpus: spans and relations, by label, with intervals."""
    from xlam.score import differences, summary
    from xlam.score.counting import count_matches
    from xlam.score.protocols import find_protocol
    from xlam_cli import scores

    if not predicted and not models:
        raise XlamError(
            "There is nothing to score. Name a prediction after the gold corpus, or pass --model."
        )
    rules = find_protocol(protocol)
    expected, *files = _inputs([gold, *(predicted or [])], input_format, source, labels, tag_column)
    names = [*map(str, predicted or []), *(models or [])]
    tallies, results = [], []
    for index, name in enumerate(names):
        mistakes: list[dict[str, Any]] | None = [] if errors else None
        if index < len(files):
            tallies.append(
                count_matches(expected.read(), files[index].read(), rules, tokenizer, None, mistakes)
            )
        else:
            from xlam.experiments.predictions import predict_for

            documents = list(expected.read())
            tallies.append(predict_for(documents, name, device).tally(documents, rules, tokenizer, mistakes))
        results.append(summary(tallies[-1], rules, tokenizer, mistakes, resamples, seed))
    tests = [differences(tallies[0], other, resamples, seed) for other in tallies[1:] if resamples]

    if as_json:
        several = {
            "predictions": [{"name": name, **result} for name, result in zip(names, results, strict=True)],
            "comparisons": [
                {"first": names[0], "second": names[at], **test} for at, test in enumerate(tests, 1)
            ],
        }
        print(json.dumps(results[0] if len(results) == 1 else several, indent=2, ensure_ascii=False))
        return
    for name, result in zip(names, results, strict=True):
        scores.show_result(name, result, confusion)
    for at, test in enumerate(tests, 1):
        scores.show_test(names[0], names[at], test)


def _inputs(
    paths: list[Path], format: str | None, lang: str | None, labels: str | None, tag_column: str | None
) -> list["Input"]:
    """`format` is for the names that do not tell theirs, or else for all. `tag_column` is for the first."""
    from xlam.formats import SUFFIXES, input_format
    from xlam_cli.jobs import Input

    def tells(path: Path) -> bool:
        return path.is_dir() or SUFFIXES.get(path.suffix.lower(), "text") not in ("text", "brat")

    inputs = []
    for index, path in enumerate(paths):
        if path.is_dir():
            input_format(path)  # Refuses a model's folder, whatever --input-format says.
        own = input_format(path, format if not tells(path) or all(map(tells, paths)) else None)
        if own == "text":
            raise XlamError(
                f"{path} is read as plain text, which has no labels. For CoNLL: --input-format conll."
            )
        inputs.append(Input(path, own, lang, labels, None if index else tag_column))
    return inputs
