"""BERT and its kin for training: no product is spent on padding, and frozen layers can be run apart.

The weights keep their Hugging Face names, so a tuned encoder is an ordinary model folder.
"""

import json
from collections.abc import Sequence
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from safetensors.torch import load_file, save_file
from tokenizers import Tokenizer
from torch import Tensor, nn
from torch.nn import functional

from xlam.errors import XlamError
from xlam.mining.layers import Rows, dropout, pick, runs
from xlam.runtime.spelling import tolerant

_REMEDY = "Name another with --encoder: the hub id or folder of a BERT, RoBERTa or XLM-R model."
_WORDS = "embeddings.word_embeddings.weight"
_ROW_STEP = 32


class Window(NamedTuple):
    """Word pieces that the encoder sees together, without its special tokens."""

    first: tuple[int, ...]
    second: tuple[int, ...] = ()
    """The other text of a pair."""


def _group(**modules: nn.Module) -> Any:
    return nn.ModuleDict(modules)


class _Layer(nn.Module):
    def __init__(self, config: dict[str, Any]) -> None:
        super().__init__()
        width, inner = config["hidden_size"], config["intermediate_size"]

        def closing(inputs: int) -> Any:
            return _group(
                dense=nn.Linear(inputs, width), LayerNorm=nn.LayerNorm(width, config["layer_norm_eps"])
            )

        projections = {name: nn.Linear(width, width) for name in ("query", "key", "value")}
        self.attention = _group(self=_group(**projections), output=closing(width))
        self.intermediate = _group(dense=nn.Linear(width, inner))
        self.output = closing(inner)
        self.heads, self.rate = config["num_attention_heads"], config["hidden_dropout_prob"]

    def forward(self, states: Tensor, rows: Rows) -> Tensor:
        projected = torch.cat([project(states) for project in self.attention["self"].values()], 1)
        attended = rows.apply(self._attend, projected)
        attended = functional.pad(attended, (0, 0, 0, len(states) - len(attended)))
        states = self._close(self.attention.output, attended, states)
        return self._close(self.output, functional.gelu(self.intermediate.dense(states)), states)

    def _attend(self, padded: Tensor, mask: Tensor) -> Tensor:
        query, key, value = padded.unflatten(2, (3, self.heads, -1)).permute(2, 0, 3, 1, 4)
        mask, rate = mask[:, None, None], self.rate * self.training
        if padded.is_cuda or padded.dtype == torch.float32:
            mixed = functional.scaled_dot_product_attention(query, key, value, mask, rate)
        else:  # The fused CPU kernel is six times as slow as this in bfloat16.
            scores = (query * query.shape[-1] ** -0.5 @ key.mT).masked_fill_(~mask, -torch.inf)
            mixed = dropout(scores.softmax(-1), rate, self.training) @ value
        return mixed.transpose(1, 2).flatten(2)

    def _close(self, block: Any, inner: Tensor, states: Tensor) -> Tensor:
        return block.LayerNorm(states + dropout(block.dense(inner), self.rate, self.training))


class Bert(nn.Module):
    """The embeddings and the first `frozen` layers never learn."""

    def __init__(self, config: dict[str, Any], weights: dict[str, Tensor], tokenizer: Tokenizer) -> None:
        super().__init__()
        self.config, self.tokenizer, self.width = config, tolerant(tokenizer), config["hidden_size"]
        self.depth = self.frozen = config["num_hidden_layers"]
        # RoBERTa and XLM-R count positions from after their padding id.
        self.first_position = 0 if config["model_type"] == "bert" else config["pad_token_id"] + 1
        self.longest = min(config["max_position_embeddings"] - self.first_position, 512)
        with torch.device("meta"):
            tables = {
                name: nn.Embedding.from_pretrained(weights[f"embeddings.{name}.weight"])
                for name in ("word_embeddings", "position_embeddings", "token_type_embeddings")
            }
            self.embeddings = _group(**tables, LayerNorm=nn.LayerNorm(self.width, config["layer_norm_eps"]))
            self.encoder = _group(layer=nn.ModuleList(_Layer(config) for _ in range(self.depth)))
        self.load_state_dict({name: weights[name] for name in self.state_dict()}, assign=True)
        self.requires_grad_(False)

    def tune(self, layers: int | None) -> None:
        """Let the last `layers` layers learn, or all of them."""
        self.frozen = 0 if layers is None else max(self.depth - layers, 0)
        self.encoder.layer[self.frozen :].requires_grad_(True)

    def train(self, mode: bool = True) -> "Bert":
        super().train(mode)
        self.encoder.layer[: self.frozen].eval()
        return self

    def framed(self, window: Window) -> tuple[int, ...]:
        """The ids with their special tokens."""
        opening, closing = self.config["cls_token_id"], self.config["sep_token_id"]
        between = (closing,) if self.first_position else ()
        return (
            opening,
            *window.first,
            closing,
            *((*between, *window.second, closing) if window.second else ()),
        )

    @torch.no_grad()
    def lower(self, windows: Sequence[Window]) -> Tensor:
        """The states after the frozen layers, special tokens included, one window after another."""
        framed = [self.framed(window) for window in windows]
        lengths = [len(ids) for ids in framed]
        places = runs(np.zeros(len(lengths)), lengths)
        second = places >= np.repeat([len(window.first) + 2 for window in windows], lengths)
        tables = self.embeddings
        states = pick(tables.word_embeddings.weight, list(chain(*framed))).float()
        states += pick(tables.position_embeddings.weight, places + self.first_position)
        states += pick(tables.token_type_embeddings.weight, second & (self.config["type_vocab_size"] > 1))
        return self._through(self.encoder.layer[: self.frozen], tables.LayerNorm(states), lengths)

    def upper(self, states: Tensor, lengths: Sequence[int]) -> Tensor:
        """From the result of `lower` to the last layer's states."""
        if self.frozen == self.depth:
            return states
        states = dropout(states, self.config["hidden_dropout_prob"], self.training)
        return self._through(self.encoder.layer[self.frozen :], states.float(), lengths)

    @staticmethod
    def _through(layers: nn.ModuleList, states: Tensor, lengths: Sequence[int]) -> Tensor:
        if not layers:
            return states
        rows, size = Rows(lengths, states), len(states)
        states = functional.pad(states, (0, 0, 0, -size % _ROW_STEP))  # Kernels are compiled for each shape.
        for layer in layers:
            states = layer(states, rows)
        return states[:size]

    def save(self, folder: Path) -> None:
        folder.mkdir()
        save_file(self.state_dict(), folder / "model.safetensors", {"format": "pt"})
        (folder / "config.json").write_text(json.dumps(self.config, indent=2), encoding="utf-8")
        self.tokenizer.save(str(folder / "tokenizer.json"), pretty=False)
        special = {
            f"{name}_token": self.tokenizer.id_to_token(self.config[f"{name}_token_id"])
            for name in ("cls", "sep", "pad")
        }
        about = {"tokenizer_class": "PreTrainedTokenizerFast", **special}
        (folder / "tokenizer_config.json").write_text(json.dumps(about, indent=2), encoding="utf-8")


def saved_bert(folder: Path) -> Bert:
    """What `Bert.save` wrote. The weights are mapped, so only those in use are ever read."""
    config = json.loads((folder / "config.json").read_text(encoding="utf-8"))
    return Bert(
        config, load_file(folder / "model.safetensors"), Tokenizer.from_file(str(folder / "tokenizer.json"))
    )


def pretrained_bert(model: str, layers: int | None) -> Bert:
    """A model from the hub or a folder, up to `layers`."""
    from xlam.runtime.networks import load_network

    network, tokenizer = load_network(model, _REMEDY, layers=layers)
    config = network.config
    if config.model_type not in ("bert", "roberta", "xlm-roberta") or config.hidden_act != "gelu":
        raise XlamError(f"{model} is a {config.model_type} model that xlam cannot train. {_REMEDY}")
    # The frozen vocabulary is most of a multilingual model, and loses nothing that matters at half the size.
    weights = {
        name: tensor.half() if name == _WORDS else tensor.clone()
        for name, tensor in network.state_dict().items()
    }
    backend = tokenizer.backend_tokenizer
    backend.no_truncation()
    backend.no_padding()
    described = json.loads(config.to_json_string(use_diff=False)) | {
        "_name_or_path": "",
        "architectures": [type(network).__name__],
        "cls_token_id": tokenizer.cls_token_id,
        "sep_token_id": tokenizer.sep_token_id,
    }
    return Bert(described, weights, backend)
