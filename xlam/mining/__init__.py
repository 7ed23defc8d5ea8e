"""Models that find spans and relations: presets, one training loop and one inference path."""

from typing import TYPE_CHECKING, Any

from xlam.mining.combining import combine
from xlam.mining.config import Config, model_config
from xlam.mining.prediction import predict
from xlam.mining.presets import PRESETS, preset_settings

if TYPE_CHECKING:
    from xlam.mining.training import train

__all__ = ["PRESETS", "Config", "combine", "model_config", "predict", "preset_settings", "train"]


def __getattr__(name: str) -> Any:
    if name != "train":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from xlam.mining.training import train  # It brings torch, which nothing else here needs at once.

    return train
