"""`train`: from corpora to a model folder."""

import hashlib
import shutil
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any

import torch

from xlam.account import count, note, tell
from xlam.document import Document
from xlam.errors import XlamError
from xlam.files import StrPath, output_folder
from xlam.mining.affixes import learn_affixes
from xlam.mining.bert import pretrained_bert
from xlam.mining.card import CARD, model_card
from xlam.mining.config import CHECKPOINTS, CONFIG, MEMBERS, Config, Corpus, Run
from xlam.mining.courses import pair_course, span_course
from xlam.mining.folder import ENCODER, HEADS, save_network
from xlam.mining.loop import Course, Outcome, fit, merit
from xlam.mining.network import Network
from xlam.mining.passages import Passage
from xlam.mining.presets import Settings, preset_settings
from xlam.mining.selection import best_thresholds, int8_cost
from xlam.mining.splits import Split, make_splits
from xlam.runtime.cache import fingerprint
from xlam.runtime.device import torch_device
from xlam.runtime.models import model_identity

INT8_MOST_COST = 0.003
SEEDS = 2**63

Corpora = Iterable[Document] | Mapping[str, Iterable[Document]]


def train(
    documents: Corpora,
    output: StrPath,
    *,
    dev: Corpora | None = None,
    preset: str = "document",
    encoder: StrPath | None = None,
    epochs: int | None = None,
    seed: int = 0,
    folds: int | None = None,
    settings: Mapping[str, Any] | None = None,
    device: str = "auto",
) -> Config:
    """Train a model, and write it to the folder `output`. The same call goes on after an interruption.

    Give several corpora as a mapping from their names: one that marks no relations then teaches only spans.
    `dev`, given in the same way, chooses the epoch. `folds` holds out each part of the documents in turn
    instead, and keeps the best model. `settings` change the preset's.
    """
    named = {"encoder": encoder and str(encoder), "epochs": epochs}
    changes = {name: value for name, value in named.items() if value is not None}
    chosen, folder = preset_settings(preset, {**(settings or {}), **changes}), Path(output)
    if folds is not None and (folds < 2 or dev is not None):
        raise XlamError(
            "--folds takes 2 or more, and holds out its own dev text. Give it or --dev, not both."
        )
    if not 0 <= seed < SEEDS:
        raise XlamError(f"The seed {seed} is negative or too large. Use a number from 0 to {SEEDS - 1}.")
    _check_output(folder)
    corpora = _listed(documents)
    judges = [] if dev is None else list(_listed(dev).values())
    held = None if dev is None else list(chain(*judges))
    config = _described(preset, chosen, seed, corpora, held)

    device = torch_device(device)
    bert = pretrained_bert(chosen.encoder, chosen.layers)
    bert.tune(chosen.tuned_layers)
    with torch.random.fork_rng(range(torch.cuda.device_count() * (device == "cuda"))):
        network = Network(bert, chosen, config.labels, config.relations).to(device)
        splits = make_splits(network, config.affixes, list(corpora.values()), judges, folds, seed)
        job = fingerprint(
            config.model_dump(), model_identity(chosen.encoder), folds, _digest(*corpora.values(), held)
        )
        if any(not file.name.startswith(job) for file in (folder / CHECKPOINTS).glob("*.safetensors")):
            tell(f"{folder} holds an unfinished run with other data or settings, which this run replaces.")
        network.keep_frozen(passage for part in splits[0] for passage in part)
        makers = [span_course] if network.tagger else []
        makers += [pair_course] if network.relater and chosen.relations != "joint" else []
        runs: list[Run] = []
        for number, make in enumerate(makers):
            split, own = _best_of(network, make, splits, seed, folder / CHECKPOINTS / f"{job}-{number}")
            runs += own
    config = config.replace(runs=runs, thresholds=best_thresholds(network, split.dev))
    network.keep_frozen([])
    network.cpu()
    if chosen.relations != "pairs" and chosen.precision == "auto":
        cost = int8_cost(network, split.dev or split.train, config.thresholds)
        config = config.replace(int8=cost < INT8_MOST_COST, int8_cost=round(cost, 5))
    with output_folder(folder) as new:
        save_network(network, new)
        (new / CARD).write_text(model_card(config), encoding="utf-8")
        (new / CONFIG).write_text(config.model_dump_json(indent=2) + "\n", encoding="utf-8")
    shutil.rmtree(folder / CHECKPOINTS)
    return config


def _listed(corpora: Corpora) -> dict[str, list[Document]]:
    named = corpora if isinstance(corpora, Mapping) else {"corpus": corpora}
    return {name: list(corpus) for name, corpus in named.items()}


def _check_output(folder: Path) -> None:
    if folder.exists() and not folder.is_dir():
        raise XlamError(f"{folder} is a file, and a model is a folder. Name a folder.")
    if (folder / MEMBERS / "1" / CONFIG).exists():
        raise XlamError(f"The model would replace the combined one in {folder}. Name another folder.")
    if not (folder / CONFIG).exists() and not (folder / CHECKPOINTS).exists():
        for name in (CARD, HEADS, ENCODER):
            if (folder / name).exists():
                raise XlamError(f"The model would replace {folder / name}. Name another folder.")


def _summary(name: str, documents: Sequence[Document]) -> Corpus:
    if not documents:
        raise XlamError(f"{name}: there are no documents in it. Name a corpus that has some.")
    return Corpus(
        name=name,
        documents=len(documents),
        languages=sorted({document.lang for document in documents if document.lang}),
        spans=Counter(span.label for document in documents for span in document.spans),
        relations=Counter(relation.label for document in documents for relation in document.relations),
    )


def _described(
    preset: str, settings: Settings, seed: int, corpora: dict[str, list[Document]], dev: list[Document] | None
) -> Config:
    """The config before training. It refuses corpora from which this model can learn nothing."""
    summaries = [_summary(name, corpus) for name, corpus in corpora.items()]
    labels = sorted({label for corpus in summaries for label in corpus.spans})
    relations = sorted({label for corpus in summaries for label in corpus.relations})
    if not labels:
        raise XlamError(
            f"{', '.join(corpora)}: there are no spans to learn from. If this is a translation, run "
            "`xlam project` on it first."
        )
    if not relations and not settings.spans:
        raise XlamError(
            f"{', '.join(corpora)}: there are no relations, and the preset {preset} learns only those."
        )
    if not settings.relations:
        count(
            f"relations not used: the preset {preset} learns spans only",
            sum(sum(c.relations.values()) for c in summaries),
        )
        relations = []
    held = None if dev is None else _summary("dev", dev)
    if held and not (held.spans if settings.spans else held.relations):
        raise XlamError("The dev corpus has no labels to score, so it cannot choose an epoch. Name another.")
    for document in dev or []:
        for span in document.spans if settings.spans else []:
            if span.label not in labels:
                note(f"dev spans labelled {span.label}, which training never saw", f"{document.id} {span.id}")
        for relation in document.relations if relations else []:
            if relation.label not in relations:
                note(
                    f"dev relations labelled {relation.label}, which training never saw",
                    f"{document.id} {relation.id}",
                )
    return Config(
        preset=preset,
        settings=settings,
        labels=labels,
        relations=relations,
        affixes=learn_affixes(chain(*corpora.values())) if settings.spans else [],
        seed=seed,
        corpora=summaries,
        dev=held,
    )


def _digest(*corpora: list[Document] | None) -> str:
    digest = hashlib.sha256()
    for corpus in corpora:
        for document in corpus or []:
            digest.update(document.model_dump_json(exclude={"origin"}).encode())
    return digest.hexdigest()


def _best_of(
    network: Network,
    make: Callable[[Network, list[Passage], list[Passage]], Course],
    splits: list[Split],
    seed: int,
    checkpoints: Path,
) -> tuple[Split, list[Run]]:
    """Run a course on each split from a fresh start, and leave the network with the best one's weights."""
    tuned = [
        (name, weights) for name, weights in network.bert.named_parameters("bert") if weights.requires_grad
    ]
    pretrained = {name: weights.detach().clone() for name, weights in tuned} if len(splits) > 1 else {}
    best: tuple[float, int, Outcome] | None = None
    runs = []
    for fold, split in enumerate(splits):
        course = make(network, *split)
        if len(splits) > 1:
            course = replace(course, name=f"{course.name}, fold {fold + 1}")
        torch.manual_seed(seed + fold)
        fresh = (
            Network(network.bert, network.settings, network.labels, network.relations).state_dict()
            | pretrained
        )
        network.load_state_dict({name: fresh[name] for name in course.parameters}, strict=False)
        outcome = fit(network, course, seed + fold, Path(f"{checkpoints}-{fold}.safetensors"))
        runs.append(Run(name=course.name, epochs=outcome.history, best=outcome.best + 1))
        score = merit(outcome.history[outcome.best])
        if best is None or score > best[0]:
            best = score, fold, outcome
    assert best
    network.load_state_dict(best[2].weights, strict=False)
    return splits[best[1]], [run.replace(kept=fold == best[1]) for fold, run in enumerate(runs)]
