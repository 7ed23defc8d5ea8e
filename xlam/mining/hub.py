"""Running any Hugging Face token classifier over documents of any length."""

import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
import regex
from safetensors.numpy import load_file, save_file

from xlam.account import progress
from xlam.document import Document, Range, Span, touching
from xlam.errors import XlamError
from xlam.labels import without_labels
from xlam.runtime.blocks import blocks, length_batches, portions
from xlam.runtime.device import torch_device
from xlam.runtime.encoder import Floats, Pieces, load_encoder
from xlam.runtime.models import converted, model_folder
from xlam.runtime.spelling import tolerant
from xlam.runtime.windows import Windowed
from xlam.text.sentences import segmented
from xlam.text.tags import is_tag, read_tags
from xlam.text.tokens import tokenize

_REMEDY = "Name a folder from `xlam train`, or the hub id or folder of a token classifier."
_KIND = "AutoModelForTokenClassification"
_PARAGRAPH = regex.compile(r"\S(?:[^\n]++|\n(?![ \t\r]*+\n))*+")
_PIECES_AT_ONCE = 30_000
_BATCH_PIECES = {"cpu": 1_024, "cuda": 16_384}


class Classifier(NamedTuple):
    tags: list[str]
    split: Callable[[Sequence[str]], list[Pieces]]
    logits: Callable[[list[list[int]]], list[Floats]]
    """For each sequence of piece ids, a matrix of pieces by tags."""


def predict_tokens(
    model: str, documents: Iterable[Document], *, lang: str | None = None, device: str = "auto"
) -> Iterator[Document]:
    """The documents with the model's spans in place of their own. A word takes its first piece's tag.

    The model reads a sentence at a time, or a paragraph where neither sentences nor the language are known.
    """
    classifier = _load(model, device)
    for block in blocks(documents):
        bare = list(map(without_labels, block))
        bare = [segmented(document, lang) if lang or document.lang else document for document in bare]
        places = [
            (number, stretch) for number, document in enumerate(bare) for stretch in _stretches(document)
        ]
        pieces = classifier.split([bare[number].text[slice(*stretch)] for number, stretch in places])
        spans: list[list[Span]] = [[] for _ in bare]
        for (number, stretch), split, logits in zip(places, pieces, _logits(classifier, pieces), strict=True):
            document = bare[number]
            words = document.tokens_in(stretch) if document.tokens else tokenize(document.text, stretch)
            for label, start, end, chance in _decode(words, stretch[0], split, logits, classifier.tags):
                id = f"T{len(spans[number]) + 1}"
                spans[number].append(Span(id=id, label=label, start=start, end=end, confidence=chance))
        yield from (document.replace(spans=found) for document, found in zip(bare, spans, strict=True))


def _stretches(document: Document) -> list[Range]:
    return document.sentences or [match.span() for match in _PARAGRAPH.finditer(document.text)]


def _logits(classifier: Classifier, pieces: list[Pieces]) -> Iterator[Floats]:
    """Only so many pieces' vectors are in memory at once."""
    with progress("Predicting", len(pieces)) as advance:
        for group in portions((split.ids for split in pieces), len, _PIECES_AT_ONCE):
            yield from classifier.logits(group)
            advance(len(group))


def _decode(
    words: list[Range], offset: int, pieces: Pieces, logits: Floats, names: list[str]
) -> Iterator[tuple[str, int, int, float]]:
    weights = np.exp(logits - logits.max(1, keepdims=True))
    best, chances = logits.argmax(1).tolist(), (1 / weights.sum(1)).tolist()
    tags: list[str] = []
    seen, firsts = [], [-1]
    for start, end in words:
        first, last = touching(pieces.offsets, (start - offset, end - offset))
        if first == last:
            continue  # A word with no piece is inside whatever surrounds it.
        tag = names[best[first]]
        if first == firsts[-1] and tag != "O":  # One piece covers several words in an unspaced script.
            tags[-1] = tags[-1].translate(_OPENED)[:2] + tags[-1][2:]
            tag = tag.translate(_CONTINUED)[:2] + tag[2:]
        seen.append((start, end))
        tags.append(tag)
        firsts.append(first)
    for label, first, last in read_tags(tags)[0]:
        chance = np.prod([chances[piece] for piece in set(firsts[first + 1 : last + 1])])
        yield label, seen[first][0], seen[last - 1][1], round(float(chance), 4)


_OPENED, _CONTINUED = str.maketrans("SUEL", "BBII"), str.maketrans("BSU", "IEE")


@cache
def _load(model: str, device: str) -> Classifier:
    config = json.loads((model_folder(model, _REMEDY) / "config.json").read_text(encoding="utf-8"))
    kinds = config.get("architectures") or ["a model of unknown kind"]
    if not kinds[0].endswith("ForTokenClassification"):
        raise XlamError(f"{model} is {kinds[0]}, not a token classifier. {_REMEDY}")
    names = [name for _, name in sorted((int(n), name) for n, name in config.get("id2label", {}).items())]
    if not names or names[0] == "LABEL_0":
        raise XlamError(f"{model} does not name its tags. Put them under id2label in its config.json.")
    tags = [name if is_tag(name) else f"I-{name}" for name in names]
    if config.get("model_type") in ("bert", "xlm-roberta"):
        return _on_ctranslate2(model, tags, config["num_hidden_layers"], device)
    return _on_torch(model, tags, torch_device(device))


def _on_ctranslate2(model: str, tags: list[str], layers: int, device: str) -> Classifier:
    def keep_head(folder: Path) -> None:
        from xlam.runtime.networks import load_network

        head = load_network(model, _REMEDY, kind=_KIND)[0].classifier.state_dict()
        save_file({name: weight.numpy() for name, weight in head.items()}, folder / "head.safetensors")

    head = load_file(converted(model, "token classifier", keep_head) / "head.safetensors")
    encoder = load_encoder(model, layers, device)

    def logits(sequences: list[list[int]]) -> list[Floats]:
        return [vectors @ head["weight"].T + head["bias"] for vectors in encoder.encode(sequences)]

    return Classifier(tags, encoder.split, logits)


def _on_torch(model: str, tags: list[str], device: str) -> Classifier:
    import torch

    from xlam.runtime.networks import load_network

    network, tokenizer = load_network(model, _REMEDY, kind=_KIND)
    network.to(device)
    tolerant(tokenizer.backend_tokenizer)
    probe = tokenizer("a", return_special_tokens_mask=True)
    special = probe["special_tokens_mask"]
    before, after = (
        probe["input_ids"][: special.index(0)],
        probe["input_ids"][len(special) - special[::-1].index(0) :],
    )
    # RoBERTa's family counts positions from 2.
    size = min(getattr(network.config, "max_position_embeddings", 514) - 2, 512) - len(before) - len(after)

    def split(texts: Sequence[str]) -> list[Pieces]:
        options = {"add_special_tokens": False, "return_offsets_mapping": True, "split_special_tokens": True}
        return [
            Pieces(found["input_ids"], found["offset_mapping"])
            for found in (tokenizer(t, **options) for t in texts)
        ]

    def forward(batch: Sequence[Sequence[int]]) -> list[Floats]:
        rows = [torch.tensor([*before, *ids, *after], device=device) for ids in batch]
        ids = torch.nn.utils.rnn.pad_sequence(
            rows, batch_first=True, padding_value=tokenizer.pad_token_id or 0
        )
        mask = torch.nn.utils.rnn.pad_sequence([torch.ones_like(row) for row in rows], batch_first=True)
        with torch.inference_mode():
            return list(network(input_ids=ids, attention_mask=mask).logits[:, len(before) :].cpu().numpy())

    def logits(sequences: list[list[int]]) -> list[Floats]:
        windowed = Windowed(sequences, size, len(tags))
        for batch in length_batches(windowed.lengths, _BATCH_PIECES[device]):
            windowed.run(forward, batch)
        return windowed.results

    return Classifier(tags, split, logits)
