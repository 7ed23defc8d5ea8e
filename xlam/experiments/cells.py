"""A cell is one training, with every test of the model that it gives. Its folder is named by its key."""

import json
import shutil
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from xlam import formats
from xlam.document import Document
from xlam.experiments.corpora import Corpus, identity
from xlam.experiments.design import Model
from xlam.experiments.predictions import Predictions, predict_for, predict_through
from xlam.files import output_folder, output_text
from xlam.runtime.cache import fingerprint

_TRAINED = "cell.json"


class Row(NamedTuple):
    """One way of getting a model. Its seeds are averaged."""

    setup: str
    version: str
    model: str

    def __str__(self) -> str:
        return f"{self.setup} ({', '.join(filter(None, (self.version, self.model)))})"


class Test(NamedTuple):
    row: Row
    tested_on: str
    name: str
    gold: Corpus
    translated: Corpus | None = None
    """With translate-test: the gold text in the source language."""
    projecting: dict[str, Any] | None = None

    @property
    def key(self) -> str:
        options = {name: identity(value) for name, value in (self.projecting or {}).items()}
        return fingerprint(self.gold.key, self.translated and self.translated.key, options)


@dataclass
class Cell:
    title: str
    train: list[Corpus]
    dev: list[Corpus]
    model: Model
    seed: int
    output: Path
    tests: list[Test] = field(default_factory=list)

    @cached_property
    def folder(self) -> Path:
        settings = self.model.settings.model_dump()
        settings["encoder"] = identity(settings["encoder"])
        corpora = [[corpus.key for corpus in own] for own in (self.train, self.dev)]
        return self.output / "cells" / fingerprint(corpora, settings, self.model.folds, self.seed)

    def waiting(self) -> list[Test]:
        return [test for test in self.tests if not self._home(test).is_dir()]

    def inputs(self) -> list[Corpus]:
        """The corpora that the rest of its work needs."""
        tested = [corpus for test in self.waiting() for corpus in (test.gold, test.translated) if corpus]
        return tested if self._is_trained() else [*self.train, *self.dev, *tested]

    def run(self, keep_model: bool, device: str) -> None:
        model = self.folder / "model"
        if not self._is_trained():
            self._train(model, device)
        for test in self.tests:
            if self._home(test).is_dir():
                continue
            gold = test.gold.documents()
            if test.translated:
                found = predict_through(
                    gold, test.translated.documents(), model, test.projecting or {}, device
                )
            else:
                found = predict_for(gold, model, device)
            with output_folder(self._home(test)) as folder:
                for name, documents in found._asdict().items():
                    if documents is not None:
                        formats.write(documents, folder / f"{name}.jsonl")
        if not keep_model:
            (self.folder / _TRAINED).unlink()
            shutil.rmtree(model)

    def predictions(self, test: Test) -> Predictions | None:
        def stored(name: str) -> list[Document] | None:
            path = self._home(test) / f"{name}.jsonl"
            return list(formats.read(path)) if path.exists() else None

        return Predictions(*map(stored, Predictions._fields)) if self._home(test).is_dir() else None

    def _home(self, test: Test) -> Path:
        return self.folder / "predictions" / test.key

    def _is_trained(self) -> bool:
        return (self.folder / _TRAINED).is_file() and (self.folder / "model").is_dir()

    def _train(self, model: Path, device: str) -> None:
        from xlam.mining import train

        (self.folder / _TRAINED).unlink(missing_ok=True)
        train(
            _by_file(self.train),
            model,
            dev=_by_file(self.dev) or None,
            preset=self.model.preset,
            settings=self.model.changes,
            folds=self.model.folds,
            seed=self.seed,
            device=device,
        )
        with output_text(self.folder / _TRAINED) as file:  # Written last: it says that the model is whole.
            file.write(json.dumps({"xlam": 1, "title": self.title}, ensure_ascii=False) + "\n")


def _by_file(corpora: list[Corpus]) -> dict[str, list[Document]]:
    return {name: documents for corpus in corpora for name, documents in corpus.by_file().items()}
