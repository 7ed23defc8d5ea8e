"""Training and prediction speed beside the plain recipe, in one run.

    python benchmarks/mining_speed.py train  abstrct/en/train.jsonl
    python benchmarks/mining_speed.py predict abstrct/en/neoplasm.jsonl DOCUMENT_MODEL
    python benchmarks/mining_speed.py paper  sciarg/test.jsonl DOCUMENT_MODEL

The plain recipe is uncased mBERT in transformers and float32: the tagger padded to 128 pieces, with a BiGRU,
pytorch-crf and dense Adam; the pair model on every ordered pair, padded to 256. Its speed does not depend on
its weights, so it runs untrained, and on a few batches only.
"""

import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager, suppress
from itertools import permutations
from pathlib import Path

import torch
from plain_recipe import PlainRecipe

import xlam
from xlam.text.sentences import segmented
from xlam.text.tokens import split_on_spaces


def sentences_of(documents):
    return [d.text[start:end] for d in map(segmented, documents) for start, end in d.sentences]


def seconds(work):
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


class StepTimer(xlam.Account):
    """Notes when each step of training ends, and stops the run after some."""

    def __init__(self, steps):
        super().__init__()
        self.steps, self.times = steps, []

    @contextmanager
    def progress(self, task, total):
        def advance(_):
            self.times.append(time.perf_counter())
            if len(self.times) > self.steps:
                raise KeyboardInterrupt

        yield advance


def train(corpus):
    documents = list(xlam.read(corpus))
    with tempfile.TemporaryDirectory() as folder, suppress(KeyboardInterrupt):
        timer = StepTimer(5)
        with timer:
            xlam.train(documents, folder, preset="tagger", device="cpu")
    ours = 32 * timer.steps / (timer.times[-1] - timer.times[0])

    recipe, sentences = PlainRecipe().train(), sentences_of(documents[:9])
    optimizer = torch.optim.Adam(recipe.parameters(), 5e-5)

    def step(batch):
        scores = recipe.emissions(recipe.padded(128, batch))
        (-recipe.crf(scores, torch.zeros(scores.shape[:2], dtype=torch.long))).backward()
        optimizer.step()
        optimizer.zero_grad()

    step(sentences[:2])
    plain = 32 / seconds(lambda: step(sentences[:32]))
    print(f"{torch.get_num_threads()} threads")
    print(f"Training tagger, sentences a second: {ours:.1f}; plain {plain:.2f}; {ours / plain:.1f} times")


def predict(corpus, model):
    documents = list(xlam.read(corpus))
    list(xlam.predict(model, documents[:2], device="cpu"))
    ours = len(documents) / seconds(lambda: list(xlam.predict(model, documents, device="cpu")))

    recipe, sentences = PlainRecipe().eval(), sentences_of(documents)
    pairs = [pair for d in documents for pair in permutations(map(d.covered, d.spans), 2)]

    def tag(batch):
        recipe.crf.decode(recipe.emissions(recipe.padded(128, batch)))

    def relate(batch):
        recipe.bert(**recipe.padded(256, *map(list, zip(*batch, strict=True))))

    with torch.inference_mode():
        tag(sentences[:2])
        tagging = seconds(lambda: tag(sentences[:32])) / 32 * len(sentences)
        pairing = seconds(lambda: relate(pairs[:32])) / 32 * len(pairs)
    plain = len(documents) / (tagging + pairing)
    print(f"{torch.get_num_threads()} threads")
    print(f"Predicting, documents a second: {ours:.1f}; plain {plain:.3f}; {ours / plain:.0f} times")
    print(f"The plain tagger alone: {len(documents) / tagging:.2f}")


def paper(corpus, model):
    """The whole command, start-up included, on the corpus's text cut to 6,000 and 60,000 words."""
    text = "\n\n".join(document.text for document in xlam.read(corpus))
    ends = [end for _, end in split_on_spaces(text)]
    with tempfile.TemporaryDirectory() as folder:
        given, output = Path(folder, "paper.txt"), Path(folder, "paper.jsonl")
        command = [sys.executable, "-m", "xlam_cli", "predict", model, given, "--from", "en", "-o", output]
        for words in (1, 6_000, 60_000):
            given.write_text(text[: ends[words - 1]], encoding="utf-8")
            taken = seconds(lambda: subprocess.run(command, check=True, capture_output=True))
            print(f"{words:,} words: {taken:.1f} s, {len(next(xlam.read(output)).spans):,} units")


if __name__ == "__main__":
    with xlam.Account():
        {"train": train, "predict": predict, "paper": paper}[sys.argv[1]](*sys.argv[2:])
