"""Carry a span-labelled corpus into another language.

Names load on first use, so `import xlam` costs nothing and no stage pays for another's libraries.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from xlam.account import Account as Account
    from xlam.account import XlamWarning as XlamWarning
    from xlam.alignment import align as align
    from xlam.alignment import align_pairs as align_pairs
    from xlam.alignment.tuning import tune as tune
    from xlam.checks import check as check
    from xlam.datasets import fetch as fetch
    from xlam.document import Document as Document
    from xlam.document import Relation as Relation
    from xlam.document import Span as Span
    from xlam.errors import XlamError as XlamError
    from xlam.experiments import experiment as experiment
    from xlam.files import input_encoding as input_encoding
    from xlam.formats import read as read
    from xlam.formats import write as write
    from xlam.labels import drop_doubtful as drop_doubtful
    from xlam.labels import relabel as relabel
    from xlam.merging import merge as merge
    from xlam.mining import combine as combine
    from xlam.mining import predict as predict
    from xlam.mining import train as train
    from xlam.parts import merge_parts as merge_parts
    from xlam.pipeline import transfer as transfer
    from xlam.projection import project as project
    from xlam.projection import project_back as project_back
    from xlam.projection import refit as refit
    from xlam.score import compare as compare
    from xlam.score import evaluate as evaluate
    from xlam.translation import translate as translate

_HOMES = {
    "Account": "account",
    "XlamWarning": "account",
    "align": "alignment",
    "align_pairs": "alignment",
    "tune": "alignment.tuning",
    "check": "checks",
    "fetch": "datasets",
    "Document": "document",
    "Relation": "document",
    "Span": "document",
    "XlamError": "errors",
    "experiment": "experiments",
    "input_encoding": "files",
    "read": "formats",
    "write": "formats",
    "drop_doubtful": "labels",
    "relabel": "labels",
    "merge": "merging",
    "combine": "mining",
    "predict": "mining",
    "train": "mining",
    "merge_parts": "parts",
    "transfer": "pipeline",
    "project": "projection",
    "project_back": "projection",
    "refit": "projection",
    "compare": "score",
    "evaluate": "score",
    "translate": "translation",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'xlam' has no attribute {name!r}")
    return getattr(import_module(f"xlam.{_HOMES[name]}"), name)
