"""The AbstRCT paper's tagger, trained and scored as its authors' scripts do, to stand beside `tagger`.

    python benchmarks/paper_tagger.py TRAIN.tsv TEST.tsv... [--batch 32] [--seed 42] [--weights FILE]

Each word's tag is copied to its pieces, and each sentence is padded to 128. Every weight learns, with no
warm-up or weight decay, and the last epoch counts. The first row is scikit-learn's F1 over all positions,
as in the paper. The second reads the same answers as spans, and goes through `xlam.evaluate`.
"""

import argparse
from pathlib import Path

import torch
from mining_scores import cell
from plain_recipe import TAGS, PlainRecipe
from sklearn.metrics import f1_score

import xlam
from xlam.mining.layers import computing_in, fast_type
from xlam.score import figure
from xlam.text.tags import chunk_spans, read_tags

EPOCHS, RATE, AT_ONCE = 3, 5e-5, 8
LABELS = ["Claim", "Premise"]
COLUMNS = ["abstrct.f1", *(f"abstrct.labels.{label}.f1" for label in LABELS), "spans.exact.macro.f1"]


class Corpus:
    def __init__(self, recipe, path):
        blocks = Path(path).read_text(encoding="utf-8").strip().split("\n\n")
        rows = [[line.split() for line in block.splitlines()] for block in blocks]
        self.pieces = recipe.padded(128, [[row[0] for row in own] for own in rows], is_split_into_words=True)
        self.tags = torch.tensor(
            [
                [TAGS.index("X" if word is None else own[word][-1]) for word in self.pieces.word_ids(number)]
                for number, own in enumerate(rows)
            ]
        )
        self.documents = list(xlam.read(path))

    def emissions(self, recipe, numbers):
        with computing_in(fast_type("cpu"), "cpu"):
            return recipe.emissions({name: values[numbers] for name, values in self.pieces.items()})


def train(recipe, corpus, size):
    batches = [batch for _ in range(EPOCHS) for batch in torch.randperm(len(corpus.tags)).split(size)]
    optimizer = torch.optim.AdamW(recipe.train().parameters(), RATE, weight_decay=0, fused=True)
    schedule = torch.optim.lr_scheduler.LinearLR(optimizer, 1, 0, len(batches))
    for step, batch in enumerate(batches, 1):
        for numbers in batch.split(AT_ONCE):
            loss = -recipe.crf(corpus.emissions(recipe, numbers), corpus.tags[numbers])
            loss.backward()
        torch.nn.utils.clip_grad_norm_(recipe.parameters(), 1, foreach=True)
        optimizer.step()
        schedule.step()
        optimizer.zero_grad()
        print(f"step {step} of {len(batches)}, loss {loss.item() / len(numbers):.1f}", flush=True)


def paper_scores(corpus, paths):
    gold, found = corpus.tags.flatten(), torch.tensor(paths).flatten()
    own = ([TAGS.index(f"{prefix}-{label}") for prefix in "BI"] for label in LABELS)
    by_label = (f1_score(gold, found, labels=tags, average="micro") for tags in own)
    return [f1_score(gold, found, average="macro"), *by_label, None]


def span_scores(corpus, paths):
    """Each word takes its first piece's tag."""
    found = []
    for number, (document, path) in enumerate(zip(corpus.documents, paths, strict=True)):
        pieces = (corpus.pieces.word_to_tokens(number, word) for word in range(len(document.tokens)))
        tags = [TAGS[path[own.start]] if own and path[own.start] else "O" for own in pieces]
        found.append(document.replace(spans=chunk_spans(read_tags(tags)[0], document.tokens)))
    result = xlam.evaluate(corpus.documents, found, protocol="abstrct", resamples=0)
    return [figure(result, key) for key in COLUMNS]


@torch.inference_mode()
def rows(recipe, corpus):
    batches = torch.arange(len(corpus.tags)).split(AT_ONCE)
    paths = [path for numbers in batches for path in recipe.crf.decode(corpus.emissions(recipe, numbers))]
    return {"tags as they come": paper_scores(corpus, paths), "read as spans": span_scores(corpus, paths)}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("train")
    parser.add_argument("tests", nargs="+")
    parser.add_argument("--batch", type=int, default=32)
    parser.add_argument("--seed", type=int, default=42)
    parser.add_argument("--weights", type=Path, help="where to keep the trained model, or to find it")
    given = parser.parse_args()
    torch.manual_seed(given.seed)
    recipe = PlainRecipe(attn_implementation="eager")  # The fused CPU kernel is slow in bfloat16.
    with xlam.Account():
        if given.weights and given.weights.exists():
            recipe.load_state_dict(torch.load(given.weights))
        else:
            train(recipe, Corpus(recipe, given.train), given.batch)
            if given.weights:
                torch.save(recipe.state_dict(), given.weights)
        results = [rows(recipe.eval(), Corpus(recipe, path)) for path in given.tests]
    print("| scoring |", " | ".join(COLUMNS), "|")
    for name in results[0]:
        cells = map(cell, zip(*(result[name] for result in results), strict=True))
        print(f"| {name} |", " | ".join(cells), "|")


if __name__ == "__main__":
    main()
