"""Parting corpora into the passages that teach a model and those that judge it."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from xlam.document import Document, numbering
from xlam.errors import XlamError
from xlam.mining.affixes import Affix, word_parter
from xlam.mining.examples import labelled_passages
from xlam.mining.network import Network
from xlam.mining.passages import Passage

Corpora = Sequence[Sequence[Document]]


class Split(NamedTuple):
    train: list[Passage]
    dev: list[Passage]


def make_splits(
    network: Network, affixes: list[Affix], corpora: Corpora, dev: Corpora, folds: int | None, seed: int
) -> list[Split]:
    parted = word_parter(affixes)

    def read(corpora: Corpora, for_training: bool) -> list[list[Passage]]:
        """Each document's passages."""
        marked = [any(document.relations for document in corpus) for corpus in corpora]
        return [
            labelled_passages(network, document, parted, has_relations=related, for_training=for_training)
            for corpus, related in zip(corpora, marked, strict=True)
            for document in corpus
        ]

    learned = read(corpora, True)
    if not folds:
        return [Split([p for own in learned for p in own], [p for own in read(dev, False) for p in own])]
    homes, judged = document_folds(corpora, folds, seed), read(corpora, False)
    return [
        Split(
            [p for home, own in zip(homes, learned, strict=True) if home != fold for p in own],
            [p for home, own in zip(homes, judged, strict=True) if home == fold for p in own],
        )
        for fold in range(folds)
    ]


def document_folds(corpora: Corpora, folds: int, seed: int) -> list[int]:
    """The fold of each document. A paper's sections stay together, as do a document and its translations."""
    groups = _groups(corpora, folds)
    names = sorted(set(groups))
    if len(names) < folds:
        raise XlamError(
            f"{folds} folds need {folds} documents or papers, and there are {len(names)}. "
            + ("Use fewer." if len(names) > 1 else "Leave out --folds.")
        )
    fold_of = dict(zip(names, np.random.default_rng(seed).permutation(len(names)) % folds, strict=True))
    return [int(fold_of[group]) for group in groups]


def _groups(corpora: Corpora, folds: int) -> list[str]:
    """A translation has its source's id. A file with no ids has only its order, so then all go by that."""
    ids = {document.id for corpus in corpora for document in corpus}
    sizes: dict[str, int] = {}
    for corpus in corpora:
        numbers = defaultdict(list)
        for name, number in filter(None, (numbering(document.id) for document in corpus)):
            numbers[name].append(number)
        for name, own in numbers.items():
            # Neither the rows of one document nor ids such as `pmid:18923162` count through a file.
            if name not in ids and 10 * len(own) > len(corpus) and max(own) < 2 * len(own):
                sizes[name] = max(sizes.get(name, 0), max(own) + 1)

    runs: dict[str, str] = {}

    def group(document: Document, place: float) -> str:
        name, number = numbering(document.id) or (None, 0)
        own = str(document.meta.get("paper", name if name in ids else document.id))
        place = number / sizes[name] if name in sizes else place
        return runs.setdefault(own, f"run {min(int(place * folds), folds - 1)}") if sizes else own

    return [group(document, at / len(corpus)) for corpus in corpora for at, document in enumerate(corpus)]
