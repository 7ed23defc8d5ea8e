"""Tuning an aligner's encoder on parallel text, by awesome-align's self-training (Dou and Neubig, 2021).

The model extracts its own links, and learns to give each of them more probability in both directions.
"""

import random
from collections.abc import Iterable
from typing import Any

import torch
from torch.nn.functional import normalize
from torch.nn.utils.rnn import pad_sequence

from xlam.account import count, note, progress, tell
from xlam.alignment.aligners import DEFAULT, METHODS, Aligner
from xlam.alignment.sentence import pair_of
from xlam.document import Document
from xlam.errors import XlamError
from xlam.files import StrPath, output_folder
from xlam.formats.bitext import origin_of
from xlam.runtime.blocks import length_batches
from xlam.runtime.device import torch_device
from xlam.runtime.encoder import REMEDY
from xlam.runtime.networks import load_network, mixed_precision
from xlam.runtime.spelling import tolerant

Pieces = tuple[list[int], list[int]]

RATE = 2e-5
BATCH_PIECES = 512
MAX_PIECES = 512
TEMPERATURE = 0.1
"""For cosines. The aligner's own is so low that only doubtful links would have a gradient."""


def tune(
    documents: Iterable[Document],
    output: StrPath,
    *,
    aligner: str = DEFAULT,
    encoder: str | None = None,
    epochs: int = 1,
    seed: int = 0,
    device: str = "auto",
) -> None:
    """Tune on the sentence pairs of translated documents or a bitext. The folder `output` is an `encoder`."""
    method = METHODS[Aligner(aligner, encoder, device).method]
    device = torch_device(device)
    texts = _texts(documents)
    network, tokenizer = load_network(encoder or method.model, REMEDY, layers=method.layer)
    tolerant(tokenizer.backend_tokenizer)
    pairs = _pieces(texts, tokenizer)
    batches = [
        [pairs[index] for index in batch]
        for batch in length_batches([2 * max(map(len, pair)) for pair in pairs], BATCH_PIECES)
    ]
    # Most of the weights are word embeddings, and a small corpus sees few of them.
    network.get_input_embeddings().requires_grad_(False)
    network.to(device).eval()  # No dropout: the links must be those that the aligner would find.
    weights = [weight for weight in network.parameters() if weight.requires_grad]
    optimizer = torch.optim.AdamW(weights, RATE, weight_decay=0, fused=True)
    steps = epochs * len(batches)
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimizer, lambda step: min((step + 1) / (steps / 10), 1 - step / steps)
    )
    order = random.Random(seed)
    with output_folder(output) as folder, progress("Tuning", steps) as advance:
        for epoch in range(1, epochs + 1):
            total = 0.0
            for batch in order.sample(batches, len(batches)):
                agreement = _agreement(network, batch, aligner, tokenizer.pad_token_id, device)
                optimizer.zero_grad()
                (-agreement / len(batch)).backward()
                torch.nn.utils.clip_grad_norm_(weights, 1)
                optimizer.step()
                schedule.step()
                total += agreement.item()
                advance(1)
            tell(f"Epoch {epoch}: the model gives its own links {total / len(pairs):.3f} of the probability.")
        network.save_pretrained(folder)
        tokenizer.save_pretrained(folder)
    count("sentence pairs tuned on", len(pairs))


def _texts(documents: Iterable[Document]) -> dict[tuple[str, str], str]:
    """Each distinct pair, and a document that has it."""
    texts: dict[tuple[str, str], str] = {}
    for document in documents:
        for segment in origin_of(document).segments:
            source, target = (side.spelled()[0] for side in pair_of(document, segment))
            if source and target:
                texts.setdefault((source, target), document.id)
    if not texts:
        raise XlamError("There are no sentence pairs to tune on. Give lines of 'source ||| target'.")
    return texts


def _pieces(texts: dict[tuple[str, str], str], tokenizer: Any) -> list[Pieces]:
    sides = (
        tokenizer(list(side), split_special_tokens=True)["input_ids"] for side in zip(*texts, strict=True)
    )
    pairs = []
    for place, source, target in zip(texts.values(), *sides, strict=True):
        if all(2 < len(side) <= MAX_PIECES for side in (source, target)):
            pairs.append((source, target))
        else:
            note(f"pairs not tuned on: a side has no word pieces, or over {MAX_PIECES}", place)
    if not pairs:
        raise XlamError(f"Every pair has a side of over {MAX_PIECES} word pieces. Split them into sentences.")
    return pairs


def _agreement(network: Any, batch: list[Pieces], aligner: str, padding: int, device: str) -> torch.Tensor:
    """The probability that each side gives to the extracted links, per piece, summed over the batch."""
    sequences = [torch.tensor(side, device=device) for pair in batch for side in pair]
    ids = pad_sequence(sequences, batch_first=True, padding_value=padding)
    with mixed_precision(device):
        states = network(input_ids=ids, attention_mask=ids != padding).last_hidden_state.float()
    vectors = [state[1 : len(sequence) - 1] for state, sequence in zip(states, sequences, strict=True)]
    total = states.new_zeros(())
    for source, target in zip(vectors[::2], vectors[1::2], strict=True):
        found = METHODS[aligner].rule(source.detach().cpu().numpy(), target.detach().cpu().numpy())
        links = torch.from_numpy(found).to(device)
        if aligner == "awesome":
            scores = source @ target.T
        else:
            scores = normalize(source) @ normalize(target).T / TEMPERATURE
        total += (
            scores.softmax(1)[links].sum() / len(source) + scores.softmax(0)[links].sum() / len(target)
        ) / 2
    return total
