"""Everything that decides a model and its training, and the named sets of those settings."""

from collections.abc import Mapping
from operator import not_
from typing import Any, Literal

from pydantic import Field, NonNegativeInt, PositiveFloat, PositiveInt, ValidationError

from xlam.document import Record
from xlam.errors import XlamError, explain
from xlam.parts import PARTS_OF_SAME
from xlam.text.tags import Scheme


class Settings(Record):
    """docs/training.md explains each setting.

    A model saved before a setting existed gets its default, so a new one must default to doing nothing. It is
    not written while unset, so that checkpoints and experiments' cells keep their keys.
    """

    encoder: str = "sentence-transformers/LaBSE"
    layers: PositiveInt | None = 8
    tuned_layers: NonNegativeInt | None = 4
    window: int = Field(default=256, ge=8)
    scope: Literal["sentence", "section"] = "sentence"
    precision: Literal["auto", "float32"] = "auto"

    spans: bool = True
    context: bool = True
    scheme: Scheme = "bioul"
    rnn: Literal["gru", "lstm"] = "lstm"
    rnn_size: PositiveInt = 192
    rnn_layers: PositiveInt = 1
    dropout: float = Field(default=0.3, ge=0, lt=1)
    rnn_dropout: float = Field(default=0.2, ge=0, lt=1)

    epochs: PositiveInt = 6
    min_steps: NonNegativeInt = 400
    batch: PositiveInt | None = None
    batch_words: PositiveInt = 600
    encoder_rate: PositiveFloat = 1e-4
    rate: PositiveFloat = 1e-3
    decay: bool = True
    clip: PositiveFloat = 1.0
    average_from: float | None = Field(default=None, gt=0, lt=1, exclude_if=not_)
    patience: PositiveInt | None = None

    relations: Literal["joint", "pairs", "window"] | None = "joint"
    symmetric: list[str] = Field(default_factory=lambda: ["contradicts", PARTS_OF_SAME, "semantically_same"])
    reversed_relations: bool = True
    reach: PositiveInt = 16
    negatives: PositiveFloat | None = None
    relation_size: PositiveInt = 256
    relation_layers: PositiveInt = 1
    relation_dropout: float = Field(default=0.2, ge=0, lt=1)
    relation_window: PositiveInt = 479
    relation_distance: PositiveInt = 177
    relation_filters: PositiveInt = 193
    relation_epochs: PositiveInt | None = None
    relation_batch: PositiveInt = 32
    relation_rate: PositiveFloat = 5e-5
    relation_clip: PositiveFloat = 1.0


_PAPER: dict[str, Any] = {"layers": None, "context": False, "min_steps": 0}
_ABSTRCT = _PAPER | {
    "encoder": "google-bert/bert-base-multilingual-uncased",
    "tuned_layers": None,
    "epochs": 3,
    "encoder_rate": 5e-5,
    "dropout": 0.1,
}
PRESETS: dict[str, dict[str, Any]] = {
    "document": {"average_from": 0.25},
    "tagger": _ABSTRCT
    | {
        "scheme": "iob2",
        "rnn": "gru",
        "rnn_size": 768,
        "rnn_dropout": 0,
        "batch": 32,
        "rate": 5e-5,
        "relations": None,
    },
    "pairs": _ABSTRCT
    | {
        "spans": False,
        "relations": "pairs",
        "reversed_relations": False,
        "reach": 32,
        "relation_dropout": 0.1,
    },
    "sciarg": _PAPER
    | {
        "encoder": "allenai/scibert_scivocab_uncased",
        "tuned_layers": 0,
        "window": 512,
        "scope": "section",
        "rnn_size": 300,
        "rnn_layers": 2,
        "dropout": 0.5,
        "rnn_dropout": 0.4394,
        "epochs": 100,
        "batch": 8,
        "rate": 0.005,
        "decay": False,
        "clip": 7.0,
        "patience": 20,
        "relations": "window",
        "reach": 64,
        "negatives": 3,
        "relation_size": 430,
        "relation_layers": 4,
        "relation_dropout": 0.3061,
        "relation_batch": 128,
        "relation_rate": 5e-4,
        "relation_clip": 4.12,
    },
}


def preset_settings(preset: str, changes: Mapping[str, Any]) -> Settings:
    if preset not in PRESETS:
        raise XlamError(f"There is no preset {preset!r}. Use one of: {', '.join(PRESETS)}.")
    if strange := sorted(set(changes) - set(Settings.model_fields)):
        raise XlamError(f"There is no setting {strange[0]!r}. Use: {', '.join(Settings.model_fields)}.")
    # Neither a command line nor TOML has a word of its own for None.
    unset = dict.fromkeys(name for name, value in changes.items() if str(value).lower() == "none")
    given: dict[str, Any] = {**PRESETS[preset], **changes, **unset}
    if "epochs" in changes:
        given = {**given, "min_steps": changes.get("min_steps", 0)}
    try:
        settings = Settings(**given)
    except ValidationError as error:
        raise XlamError(f"The setting {explain(error)}.") from None
    if settings.relations == "joint" and not (settings.spans and settings.reversed_relations):
        raise XlamError("With relations=joint, the settings spans and reversed_relations must stay true.")
    if not settings.spans and not settings.relations:
        raise XlamError("With neither spans nor relations there is nothing to learn. Keep one of them.")
    if settings.spans and settings.relations in ("pairs", "window") and settings.tuned_layers != 0:
        raise XlamError(
            f"With relations={settings.relations}, spans and relations train in turn, so they can share only "
            "a frozen encoder. Set tuned_layers=0, or spans=false."
        )
    return settings
