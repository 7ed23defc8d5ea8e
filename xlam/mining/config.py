"""`xlam.json`: what a model folder says about its model."""

from operator import not_
from pathlib import Path
from typing import Literal

from pydantic import Field, ValidationError

from xlam.document import Record
from xlam.errors import XlamError, explain
from xlam.files import StrPath
from xlam.mining.presets import Settings

CONFIG = "xlam.json"
CHECKPOINTS = ".checkpoints"
MEMBERS = "members"

Scores = dict[str, float]


class Corpus(Record):
    name: str
    documents: int
    languages: list[str]
    spans: dict[str, int]
    relations: dict[str, int]


class Run(Record):
    """One run of the training loop."""

    name: str
    epochs: list[Scores]
    best: int
    """The epoch that did best on held-out text, or else the last. Counted from 1."""
    kept: bool = True
    """False for a fold that another beat."""


class Thresholds(Record):
    relation: float = 0.35
    """The least probability of a relation, given its spans."""
    chain: float = 0.15
    """The least product of a relation's probability and those of its two predicted spans."""


class Config(Record):
    xlam: Literal[1] = 1
    preset: str
    settings: Settings
    labels: list[str]
    relations: list[str]
    affixes: list[str] = Field(default_factory=list, exclude_if=not_)
    """Where words are parted before they are tagged."""
    thresholds: Thresholds = Field(default_factory=Thresholds)
    int8: bool = False
    """Whether a CPU runs the encoder in int8."""
    int8_cost: float | None = None
    """The F1, as a fraction, that int8 lost when it was tried."""
    seed: int = 0
    corpora: list[Corpus] = Field(default_factory=list)
    dev: Corpus | None = None
    runs: list[Run] = Field(default_factory=list)
    members: int = Field(default=0, ge=0, exclude_if=not_)
    """How many models `combine` put in the folder's `members`. The settings are then the first one's."""


def model_config(model: StrPath) -> Config | None:
    """The config of a folder from `train`, or None for any other name."""
    path = Path(model) / CONFIG
    if not path.is_file():
        if (Path(model) / CHECKPOINTS).is_dir():
            raise XlamError(f"The training of {model} is not finished. Run the same `xlam train` to go on.")
        return None
    try:
        return Config.model_validate_json(path.read_bytes())
    except ValidationError as error:
        raise XlamError(f"{path}: {explain(error)}. If a later xlam wrote it, upgrade xlam.") from None


def member_folders(model: Path) -> list[Path]:
    """The trained models that answer for a folder: those combined in it, or itself."""
    config = model_config(model)
    return [model / MEMBERS / str(n + 1) for n in range(config.members if config else 0)] or [model]
