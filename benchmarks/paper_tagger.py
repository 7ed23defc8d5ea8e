"""Why `tagger` scores above the AbstRCT paper: train it in the paper's way, then decode that model in ours.

    python benchmarks/paper_tagger.py TRAIN.tsv TEST.tsv... [--checkpoint FILE]

The paper copies each word's tag to its word pieces, lets the CRF take any path, and scores the tags as they
come, even where a span opens with `I`. The first row does so with the preset's encoder, layers and loop.
The others turn the same model's answers into well-formed spans, and go through `xlam.evaluate`.
"""

import argparse
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from mining_scores import cell

import xlam
from xlam.mining.bert import pretrained_bert
from xlam.mining.courses import span_course
from xlam.mining.crf import Crf
from xlam.mining.examples import labelled_passages
from xlam.mining.loop import fit
from xlam.mining.network import Network
from xlam.mining.passages import Passage
from xlam.mining.presets import preset_settings
from xlam.score import figure
from xlam.score.pieces import ABSTRCT_PIECES
from xlam.text.tags import chunk_spans, read_tags

LABELS = ["Claim", "Premise"]
COLUMNS = ["abstrct.f1", *(f"abstrct.labels.{label}.f1" for label in LABELS), "spans.exact.macro.f1"]


def read(network, path):
    """Each sentence as a document, as a passage of words, and as one in which every piece is a word."""
    for document in xlam.read(path):
        (words,) = labelled_passages(network, document, has_relations=False, for_training=True)
        (sentence,) = words.sentences
        pieces = np.arange(words.size)
        owners = np.searchsorted(words.pieces[:, 0], pieces, "right") - 1
        split = sentence._replace(words=[words.words[at] for at in owners], pieces=np.stack([pieces] * 2, 1))
        yield document, words, replace(words, sentences=[split], tags=words.tags[owners])


def paper_scores(gold, found, tags):
    """The paper's F1 and that of each label, from tags on pieces. Padding counts as always right."""
    gold, found = (np.concatenate([path[:ABSTRCT_PIECES] for path in paths]) for paths in (gold, found))

    def f1(*names):
        wanted, said = (np.isin(path, [tags.index(name) for name in names]) for path in (gold, found))
        return 2 * (wanted & (gold == found)).sum() / (wanted.sum() + said.sum())

    return [np.mean([*map(f1, tags), 1]), *(f1(f"B-{label}", f"I-{label}") for label in LABELS), None]


def span_scores(documents, passages: list[Passage], paths, tags):
    """Each word takes its first piece's tag."""
    found = []
    for document, passage, path in zip(documents, passages, paths, strict=True):
        chunks = read_tags([tags[number] for number in path[passage.pieces[:, 0]]])[0]
        found.append(document.replace(spans=chunk_spans(chunks, passage.words)))
    result = xlam.evaluate(documents, found, protocol="abstrct", resamples=0)
    return [figure(result, key) for key in COLUMNS]


@torch.inference_mode()
def rows(network, path):
    documents, words, pieces = zip(*read(network, path), strict=True)
    tagger, lengths = network.eval().tagger, np.array([passage.size for passage in pieces])
    states = [network.read(pieces[at : at + 64]).states for at in range(0, len(pieces), 64)]
    emissions = tagger.emit(torch.cat(states).float())
    constrained = Crf(tagger.tags, "iob2")
    constrained.load_state_dict(tagger.crf.state_dict())
    free, formed = (
        np.split(crf.best_paths(emissions, lengths), np.cumsum(lengths)[:-1])
        for crf in (tagger.crf, constrained)
    )
    return {
        "any path, tags as they come": paper_scores([p.tags for p in pieces], free, tagger.tags),
        "any path, read as spans": span_scores(documents, words, free, tagger.tags),
        "well-formed paths, read as spans": span_scores(documents, words, formed, tagger.tags),
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("train")
    parser.add_argument("tests", nargs="+")
    parser.add_argument("--checkpoint", type=Path, help="where to keep the run, so that it can go on")
    given = parser.parse_args()
    settings = preset_settings("tagger", {})
    bert = pretrained_bert(settings.encoder, settings.layers)
    bert.tune(settings.tuned_layers)
    torch.manual_seed(0)
    network = Network(bert, settings, LABELS, [])
    network.tagger.crf = Crf(network.tagger.tags, None)
    with xlam.Account(), tempfile.TemporaryDirectory() as folder:
        course = span_course(network, [pieces for *_, pieces in read(network, given.train)], [])
        outcome = fit(network, course, 0, given.checkpoint or Path(folder, "run.safetensors"))
        network.load_state_dict(outcome.weights, strict=False)
        results = [rows(network, path) for path in given.tests]
    print("| decoding |", " | ".join(COLUMNS), "|")
    for name in results[0]:
        print(
            f"| {name} |", " | ".join(map(cell, zip(*(result[name] for result in results), strict=True))), "|"
        )


if __name__ == "__main__":
    main()
