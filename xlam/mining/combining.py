"""`combine`: several trained models as one, which answers by the mean of their scores."""

import shutil
from collections.abc import Iterable
from pathlib import Path
from statistics import fmean

from xlam.errors import XlamError
from xlam.files import StrPath, output_folder, refuse_overwrite
from xlam.mining.card import CARD, combined_card
from xlam.mining.config import CHECKPOINTS, CONFIG, MEMBERS, Config, Thresholds, member_folders, model_config

_SHARED = ("spans", "scope", "scheme", "relations", "reversed_relations", "symmetric")
"""The settings that decide what a model's scores stand for."""


def combine(models: Iterable[StrPath], output: StrPath) -> Config:
    """Write a model folder that holds a copy of each of these. They must have learned the same labels."""
    members = [folder for model in models for folder in member_folders(Path(model))]
    configs = list(map(_config, members))
    if len({folder.resolve() for folder in members}) < max(len(members), 2):
        raise XlamError("Combining takes two or more models, each named once.")
    first = configs[0]
    for folder, config in zip(members, configs, strict=True):
        for name, value in _kind(config).items():
            if value != _kind(first)[name]:
                raise XlamError(
                    f"{folder} has {name} {value}, and {members[0]} has {_kind(first)[name]}. "
                    "Only models that agree on this can be combined."
                )
    refuse_overwrite(output, *members)
    if Path(output).is_dir() and any(Path(output).iterdir()):
        raise XlamError(f"{output} is not empty. Name a new folder, or delete it first.")
    thresholds = {
        name: round(fmean(getattr(config.thresholds, name) for config in configs), 4)
        for name in Thresholds.model_fields
    }
    combined = Config(
        preset=first.preset,
        settings=first.settings,
        labels=first.labels,
        relations=first.relations,
        affixes=sorted({affix for config in configs for affix in config.affixes}),
        thresholds=Thresholds(**thresholds),
        members=len(members),
    )
    with output_folder(output) as new:
        for number, folder in enumerate(members, 1):
            shutil.copytree(
                folder, new / MEMBERS / str(number), ignore=shutil.ignore_patterns(CHECKPOINTS, MEMBERS)
            )
        (new / CARD).write_text(combined_card(configs), encoding="utf-8")
        (new / CONFIG).write_text(combined.model_dump_json(indent=2) + "\n", encoding="utf-8")
    return combined


def _config(folder: Path) -> Config:
    if (config := model_config(folder)) is None:
        raise XlamError(f"{folder} is not a model from `xlam train`: it has no {CONFIG}.")
    return config


def _kind(config: Config) -> dict[str, object]:
    settings = {f"the setting {name} at": getattr(config.settings, name) for name in _SHARED}
    return {"the span labels": config.labels, "the relation labels": config.relations, **settings}
