"""A BERT or XLM-R encoder, cut at a layer, on CTranslate2: a vector for each word piece."""

import json
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache, partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from xlam.account import Advance
from xlam.document import Range
from xlam.errors import XlamError
from xlam.files import read_json
from xlam.runtime.blocks import length_batches
from xlam.runtime.device import cores, on_device
from xlam.runtime.models import converted, model_folder
from xlam.runtime.spelling import tolerant
from xlam.runtime.windows import Windowed

Floats = NDArray[np.float32]

_CONVERSION = 1
_BATCH_PIECES = {"cpu": 512, "cuda": 16_384}
_PRECISION = {"cpu": "int8", "cuda": "float16"}
_PADDING_STEP = 8
REMEDY = "Name another encoder with --encoder: the hub id or folder of a BERT or XLM-R model."


class Pieces(NamedTuple):
    """A text's word pieces, without special tokens, and the characters that each stands for."""

    ids: list[int]
    offsets: list[Range]


class Encoder:
    def __init__(self, folder: Path, device: str) -> None:
        import ctranslate2
        from tokenizers import Tokenizer

        settings = json.loads((folder / "encoder.json").read_text())
        self._first, self._last, self._window = settings["first"], settings["last"], settings["window"]
        self._device = device
        # Several workers of one thread beat one worker of several, and share the weights.
        self._workers = cores() if device == "cpu" else 1
        with ThreadPoolExecutor(1) as pool:
            loading = pool.submit(
                ctranslate2.Encoder, str(folder), device, inter_threads=self._workers, intra_threads=1
            )
            self._tokenizer = tolerant(Tokenizer.from_file(str(folder / "tokenizer.json")))
            self._model = loading.result()
        self.width = self._forward([[]])[0].shape[1]

    def split(self, texts: Sequence[str]) -> list[Pieces]:
        found = (self._tokenizer.encode(text, add_special_tokens=False) for text in texts)
        return [Pieces(encoding.ids, encoding.offsets) for encoding in found]

    def encode(self, sequences: Sequence[Sequence[int]], advance: Advance | None = None) -> list[Floats]:
        """For each sequence of piece ids, of any length, a matrix of pieces by `width`.

        `advance` is told how many pieces each batch finished.
        """
        windowed = Windowed(sequences, self._window, self.width)
        # A window's padding depends on its own length alone. Otherwise rounding, which int8 magnifies, would
        # let a sentence's vectors depend on the others in its batch.
        by_length: dict[int, list[int]] = {}
        for number, length in enumerate(windowed.lengths):
            by_length.setdefault(self._padded(length), []).append(number)
        batches = [
            [group[index] for index in batch]
            for length, group in sorted(by_length.items(), reverse=True)
            for batch in length_batches([length] * len(group), _BATCH_PIECES[self._device])
        ]
        run = partial(windowed.run, self._forward)
        pool = ThreadPoolExecutor(self._workers)
        try:
            # One worker stays in this thread, where the open account hears of a halved batch.
            for done in (pool.map if self._workers > 1 else map)(run, batches):
                if advance:
                    advance(done)
        finally:
            pool.shutdown(cancel_futures=True)
        return windowed.results

    def _padded(self, pieces: int) -> int:
        return min(-(-(pieces + 2) // _PADDING_STEP) * _PADDING_STEP, self._window + 2)

    def _forward(self, batch: Sequence[Sequence[int]]) -> list[Floats]:
        from ctranslate2 import DataType, Device, StorageView

        lengths = np.array([len(pieces) + 2 for pieces in batch], np.int32)
        ids = np.zeros((len(batch), self._padded(max(map(len, batch)))), np.int32)
        for row, pieces in zip(ids, batch, strict=True):
            row[: len(pieces) + 2] = [self._first, *pieces, self._last]
        inputs = [StorageView.from_array(ids), StorageView.from_array(lengths)]
        if self._device == "cuda":
            inputs = [view.to_device(Device.cuda) for view in inputs]
        states = self._model.forward_batch(*inputs).last_hidden_state
        if self._device == "cuda":
            states = states.to(DataType.float32).to_device(Device.cpu)
        return [row[1 : length - 1] for row, length in zip(np.array(states), lengths, strict=True)]


@cache
def load_encoder(model: str, layer: int, device: str = "auto", full_precision: bool = False) -> Encoder:
    """A model up to `layer`, or all of it if it has fewer: in int8 on CPU and half precision on CUDA."""

    def start(chosen: str) -> Encoder:
        precision = "float32" if full_precision else _PRECISION[chosen]
        settings = ("encoder", _CONVERSION, layer, precision)
        return Encoder(converted(model, settings, partial(_convert, model, layer, precision)), chosen)

    return on_device(device, start)


def encoder_config(model: str) -> dict[str, Any]:
    return read_json(model_folder(model, REMEDY, weights=False) / "config.json")


def _convert(model: str, layer: int, precision: str, output: Path) -> None:
    kind = encoder_config(model).get("model_type")
    if kind not in ("bert", "xlm-roberta"):
        raise XlamError(f"{model} is a model of the type {kind}, which xlam cannot run here. {REMEDY}")

    import torch
    from ctranslate2.converters.transformers import BertLoader

    from xlam.runtime.networks import load_network

    network, tokenizer = load_network(model, REMEDY, layers=layer)
    config = network.config
    with torch.no_grad():
        # XLM-R is BERT with positions counted from after the padding id.
        spec = BertLoader().get_model_spec(network.requires_grad_(False))
        skipped = config.pad_token_id + 1 if kind == "xlm-roberta" else 0
        positions = spec.encoder.position_encodings
        positions.encodings = network.embeddings.position_embeddings.weight[skipped:]
        spec.config.layer_norm_epsilon = config.layer_norm_eps
        spec.register_vocabulary([""] * config.vocab_size)
        spec.validate()
        spec.optimize(quantization=precision)
    spec.register_vocabulary([])  # Input is ids, and reading half a million names would slow every start.
    spec.save(str(output))

    tokenizer.backend_tokenizer.no_truncation()
    tokenizer.backend_tokenizer.no_padding()
    tokenizer.backend_tokenizer.save(str(output / "tokenizer.json"), pretty=False)
    window = min(config.max_position_embeddings - skipped, 512) - 2
    settings = {"first": tokenizer.cls_token_id, "last": tokenizer.sep_token_id, "window": window}
    (output / "encoder.json").write_text(json.dumps(settings))
