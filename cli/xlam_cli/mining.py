"""`train`, `combine` and `predict`."""

import json
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import xlam
from xlam.account import tell
from xlam.errors import XlamError
from xlam_cli import options as o

if TYPE_CHECKING:
    from xlam.document import Document

_WHOLE_TEXTS = (".txt", ".md", ".markdown")
_Folder = Annotated[Path, typer.Option("--output", "-o", metavar="FOLDER", help="Where to put the model.")]


def train(
    corpora: Annotated[list[Path], typer.Argument(help="Labelled corpora, in any languages and formats.")],
    output: _Folder,
    dev: Annotated[
        list[Path] | None, typer.Option(help="A held-out corpus that chooses the epoch. It may be repeated.")
    ] = None,
    preset: Annotated[str, typer.Option(help="document, tagger, pairs or sciarg.")] = "document",
    encoder: Annotated[
        str | None, typer.Option(help="A BERT, RoBERTa or XLM-R model, in place of the preset's.")
    ] = None,
    epochs: Annotated[int | None, typer.Option(min=1, help="Passes over the corpora.")] = None,
    seed: Annotated[int, typer.Option(min=0, help="The same seed gives the same model.")] = 0,
    folds: Annotated[
        int | None, typer.Option(min=2, help="Hold out each of this many parts in turn, and keep the best.")
    ] = None,
    changes: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="NAME=VALUE", help="Change a setting: `reversed_relations=false`."),
    ] = None,
    source: o.Source = None,
    input_format: o.InputFormat = None,
    encoding: o.Encoding = None,
    labels: o.Labels = None,
    tag_column: o.TagColumn = None,
    device: o.Device = "auto",
) -> None:
    """Train a model that finds spans and relations. After an interruption, the same command goes on."""
    from xlam.files import refuse_overwrite
    from xlam.mining import preset_settings
    from xlam_cli.jobs import Input, tallied

    settings = dict(map(_setting, changes or []))
    preset_settings(preset, settings)
    refuse_overwrite(output, *corpora, *(dev or []), encoder)

    def read(path: Path) -> "Iterator[Document]":
        return Input(path, input_format, source, labels, tag_column).read()

    xlam.train(
        {str(path): list(tallied(read(path), "in")) for path in dict.fromkeys(corpora)},
        output,
        dev={str(path): read(path) for path in dev} if dev else None,
        preset=preset,
        encoder=encoder,
        epochs=epochs,
        seed=seed,
        folds=folds,
        settings=settings,
        device=device,
    )
    tell(f"Wrote {output}")


def _setting(change: str) -> tuple[str, Any]:
    name, equals, value = (part.strip() for part in change.partition("="))
    if not equals:
        raise XlamError(f"--set {change} has no value. Write NAME=VALUE, such as --set rate=0.001.")
    if name == "symmetric" and not value.startswith("["):
        return name, o.split_list(value) or []
    try:
        return name, json.loads(value)
    except ValueError:
        return name, value


def combine(
    models: Annotated[list[Path], typer.Argument(help="Folders from `xlam train`, with the same labels.")],
    output: _Folder,
) -> None:
    """Make one model of several. It gains most where their encoders differ."""
    xlam.combine(models, output)
    tell(f"Wrote {output}")


def predict(
    model: Annotated[
        str, typer.Argument(help="A folder from `xlam train`, or a Hugging Face token classifier.")
    ],
    corpus: Annotated[
        Path, typer.Argument(metavar="INPUT", help="A corpus, or one document as a .txt or .md file.")
    ],
    output: o.Output,
    source: o.Source = None,
    gold_spans: Annotated[
        bool, typer.Option("--gold-spans", help="Keep the input's spans, and predict only their relations.")
    ] = False,
    merge_parts: Annotated[
        bool, typer.Option("--merge-parts", help="Join spans linked by parts_of_same into one.")
    ] = False,
    min_confidence: o.MinConfidence = None,
    keep_unknown: o.KeepUnknown = False,
    format: o.Format = None,
    input_format: o.InputFormat = None,
    encoding: o.Encoding = None,
    labels: o.Labels = None,
    tag_column: o.TagColumn = None,
    device: o.Device = "auto",
    shard: o.Shard = None,
    ray: o.Ray = None,
    workers: o.Workers = None,
) -> None:
    """Find spans and relations, each with its probability."""
    from xlam.formats import is_conll_text
    from xlam_cli.jobs import Destination, Input, run

    is_whole = not input_format and corpus.suffix.lower() in _WHOLE_TEXTS and not corpus.is_dir()
    is_whole = is_whole and not is_conll_text(corpus)
    if is_whole and gold_spans:
        raise XlamError(f"{corpus} is plain text, which has no spans to keep. Drop --gold-spans.")
    step = partial(
        _predicted,
        model=str(Path(model).resolve()) if ray and Path(model).is_dir() else model,
        lang=source,
        gold_spans=gold_spans,
        merge_parts=merge_parts,
        device=device,
    )
    run(
        Input(corpus, input_format, source, labels, tag_column),
        [step],
        Destination(output, format, keep_unknown, min_confidence),
        shard=shard,
        ray=ray,
        workers=workers,
        read=partial(_whole_text, corpus, source) if is_whole else None,
    )


def _predicted(
    documents: "Iterable[Document]", model: str, merge_parts: bool, **options: Any
) -> "Iterator[Document]":
    found = xlam.predict(model, documents, **options)
    return map(xlam.merge_parts, found) if merge_parts else found


def _whole_text(path: Path, lang: str | None) -> "Iterator[Document]":
    from xlam.account import note
    from xlam.files import read_document_text

    text = read_document_text(path)
    if not text.strip().strip("\ufeff"):
        note("files with no text", str(path))
    yield xlam.Document(id=path.stem, text=text, lang=lang)
