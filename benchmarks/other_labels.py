"""The default preset on labels that are no arguments: trained in English, and tested in each language.

    python benchmarks/other_labels.py [CORPUS...] [--dev] [--peer] [--set NAME=VALUE]

Every fourth sentence is the test, in all languages. `--dev` leaves those out, and scores the next fourth.
`--peer` trains a plain token classifier instead: XLM-R in transformers, with that library's default rate and
batch, for three epochs or 400 steps, whichever is more.
"""

import argparse
import tempfile
import time
from itertools import chain, count, islice

import torch
from parallel import DATA, FITTED

import xlam
from xlam.document import touching
from xlam.mining.layers import computing_in, fast_type
from xlam.score import figure
from xlam.text.tags import Chunk, chunk_spans, read_tags, write_tags

CORPORA = ["opinion targets", "Europarl", "xSID"]
PEER, BATCH, IGNORED = "FacebookAI/xlm-roberta-base", 8, -100


def languages(name):
    files = {corpus.lang: corpus.files[0] for corpus in FITTED if corpus.name == name}
    paths = {"en": next(iter(files.values()))[0]} | {lang: pair[1] for lang, pair in files.items()}
    return {lang: list(xlam.read(DATA / path)) for lang, path in paths.items()}


def tags_of(document):
    chunks = (
        Chunk(span.label, *touching(document.tokens, (span.start, span.end))) for span in document.spans
    )
    return write_tags(chunks, len(document.tokens), "iob2")


def train_peer(documents):
    import transformers

    tags = sorted({tag for document in documents for tag in tags_of(document)})
    tokenizer = transformers.AutoTokenizer.from_pretrained(PEER)
    model = transformers.AutoModelForTokenClassification.from_pretrained(
        PEER, num_labels=len(tags), attn_implementation="eager"
    )
    model.get_input_embeddings().requires_grad_(False)

    def word_scores(batch):
        """A row for each word, from its first piece."""
        words = [[d.text[start:end] for start, end in d.tokens] for d in batch]
        pieces = tokenizer(words, is_split_into_words=True, padding=True, return_tensors="pt")
        with computing_in(fast_type("cpu"), "cpu"):
            scores = model(**pieces).logits.float()
        firsts = (
            [(pieces.word_to_tokens(n, at) or [0])[0] for at in range(len(own))]
            for n, own in enumerate(words)
        )
        return [own[first] for own, first in zip(scores, firsts, strict=True)]

    steps = max(3 * len(documents) // BATCH, 400)
    optimizer = torch.optim.AdamW(model.train().parameters(), 5e-5, weight_decay=0, fused=True)
    schedule = torch.optim.lr_scheduler.LinearLR(optimizer, 1, 0, steps)
    for numbers in islice(
        chain.from_iterable(torch.randperm(len(documents)).split(BATCH) for _ in count()), steps
    ):
        batch = [documents[number] for number in numbers]
        wanted = torch.tensor([tags.index(tag) for document in batch for tag in tags_of(document)])
        torch.nn.functional.cross_entropy(torch.cat(word_scores(batch)), wanted).backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), 1, foreach=True)
        optimizer.step()
        schedule.step()
        optimizer.zero_grad()
    model.eval()

    @torch.inference_mode()
    def predict(tests):
        for at in range(0, len(tests), BATCH):
            for document, scores in zip(batch := tests[at : at + BATCH], word_scores(batch), strict=True):
                chunks = read_tags([tags[number] for number in scores.argmax(1)])[0]
                yield document.replace(spans=chunk_spans(chunks, document.tokens))

    return predict


def row(name, given, folder):
    corpus, held = languages(name), int(given.dev)
    train = [document for number, document in enumerate(corpus["en"]) if number % 4 > held]
    started = time.process_time()
    if given.peer:
        torch.manual_seed(given.seed)
        predict = train_peer(train)
    else:
        xlam.train(train, folder, seed=given.seed, settings=dict(one.split("=") for one in given.set))
        predict = lambda tests: xlam.predict(folder, tests)  # noqa: E731
    minutes, cells = (time.process_time() - started) / 60, []
    for lang, documents in corpus.items():
        tests = documents[held::4]
        f1 = figure(xlam.evaluate(tests, predict(tests), resamples=0), "spans.exact.micro.f1")
        cells.append(f"{lang} {100 * f1:.1f}")
    return f"| {name} | {len(train):,} | {minutes:.1f} | {', '.join(cells)} |"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", nargs="*", default=CORPORA)
    parser.add_argument("--dev", action="store_true")
    parser.add_argument("--peer", action="store_true")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--set", action="append", default=[], metavar="NAME=VALUE")
    given = parser.parse_args()
    print("| corpus | training sentences | CPU minutes | exact span F1 |")
    for name in given.corpora:
        with xlam.Account(), tempfile.TemporaryDirectory() as folder:
            print(row(name, given, folder), flush=True)


if __name__ == "__main__":
    main()
