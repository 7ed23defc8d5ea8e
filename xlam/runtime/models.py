"""Finding a model's files, and converting a model once."""

import re
from collections.abc import Callable
from pathlib import Path

from xlam.account import tell
from xlam.errors import XlamError
from xlam.files import output_folder
from xlam.runtime.cache import cache_folder, fingerprint

# Settings and vocabularies. No pattern admits a .py file, so no remote code can run.
_SMALL_FILES = ["*.json", "*.txt", "*.model", "*.spm"]
_WEIGHTS = (["model.safetensors", "model-*.safetensors"], ["pytorch_model.bin", "pytorch_model-*.bin"])


class ModelUnavailableError(XlamError):
    """A name is neither a folder nor a model that can be downloaded."""

    def __init__(self, message: str, absent: bool = False) -> None:
        super().__init__(message)
        self.absent = absent
        """The hub answered that it has no such model, which a network's failure does not show."""


def model_folder(model: str, remedy: str, *, weights: bool = True) -> Path:
    """The folder of a Hugging Face model, given as a folder or a hub id. A local copy needs no network.

    `remedy` ends the message if the model cannot be had: it says what else to pass.
    """
    if Path(model).is_dir():
        if not (Path(model) / "config.json").is_file():
            if (inner := Path(model) / "encoder").is_dir():
                remedy = f"If you mean its encoder, name {inner}."
            raise ModelUnavailableError(f"The folder {model} holds no model (no config.json). {remedy}")
        return Path(model)
    from huggingface_hub import snapshot_download, try_to_load_from_cache
    from huggingface_hub.errors import RepositoryNotFoundError

    def complete(folder: Path) -> bool:
        found = (file for names in _WEIGHTS for name in names for file in folder.glob(name))
        return (not weights or any(found)) and any(folder.glob("tokenizer*.json"))

    try:
        config = try_to_load_from_cache(model, "config.json")
        if isinstance(config, str) and complete(Path(config).parent):
            return Path(config).parent
        for names in _WEIGHTS if weights else ([],):
            patterns = [*_SMALL_FILES, *names]
            folder = Path(snapshot_download(model, allow_patterns=patterns, ignore_patterns="*/*"))
            if not names or any(file for name in names for file in folder.glob(name)):
                return folder
        cause, absent = "it has no weights that xlam reads", False
    except Exception as error:  # The client raises its own, its HTTP library's and the system's errors.
        cause, absent = type(error).__name__, isinstance(error, RepositoryNotFoundError)
    message = f"{model} is not a folder and cannot be downloaded ({cause}). {remedy}"
    raise ModelUnavailableError(message, absent)


def model_identity(model: str) -> str:
    """A cache key for a model: its hub id, or for a folder a name that changes when its files do."""
    if not Path(model).is_dir():
        return model
    files = sorted(file for file in Path(model).iterdir() if file.is_file())
    stamps = [(file.name, file.stat().st_size, file.stat().st_mtime_ns) for file in files]
    return f"{Path(model).resolve().name}-{fingerprint(stamps)}"


def converted(model: str, settings: object, convert: Callable[[Path], None]) -> Path:
    """The cached conversion of a model. The first caller runs `convert` on an empty folder.

    Conversion is not atomic, so it happens under a lock and under another name.
    """
    identity = model_identity(model)
    name = re.sub(r"[^\w.-]+", "--", identity)[-80:].lstrip(".")
    folder = cache_folder() / "models" / f"{name}-{fingerprint(identity, settings)[:10]}"
    if not folder.is_dir():
        from filelock import FileLock

        folder.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(f"{folder}.lock"):
            if not folder.is_dir():
                tell(f"Preparing {model}. This happens once.")
                with output_folder(folder) as temporary:
                    convert(temporary)
    return folder
