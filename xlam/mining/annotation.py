"""Running a saved model over documents, and writing its answers into them."""

from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import chain, islice
from pathlib import Path

from xlam.account import note
from xlam.document import Document, Relation, Span
from xlam.errors import XlamError
from xlam.labels import without_labels
from xlam.mining.affixes import word_parter
from xlam.mining.config import Config, Thresholds, member_folders, model_config
from xlam.mining.folder import saved_network
from xlam.mining.inference import Answer, answers, read_passages, sure_arrows
from xlam.mining.int8 import Int8Bert
from xlam.mining.network import Network
from xlam.mining.passages import Passage
from xlam.mining.sections import with_sentences
from xlam.runtime.blocks import blocks
from xlam.runtime.device import torch_device
from xlam.runtime.models import model_identity
from xlam.text.sentences import segmented


@lru_cache(maxsize=1)
def _loaded(folder: Path, identity: str, device: str) -> list[Network]:
    """`identity` changes when the folder is trained anew."""
    return [_network(own, device) for own in member_folders(folder)]


def _network(folder: Path, device: str) -> Network:
    if (config := model_config(folder)) is None:
        raise XlamError(f"The model {folder} is no longer there.")
    network = saved_network(folder, config).to(device)
    if config.int8 and device == "cpu":
        network.int8 = Int8Bert(network.bert)
    return network


def annotate(
    folder: Path,
    config: Config,
    documents: Iterable[Document],
    lang: str | None,
    gold_spans: bool,
    device: str,
) -> Iterator[Document]:
    parted = word_parter(config.affixes)
    for block in blocks(documents):
        # Tokens are cut at the edges of spans, so the spans go first.
        bare = block if gold_spans else list(map(without_labels, block))
        bare = [with_sentences(document, lang) for document in bare]
        networks = _loaded(folder.resolve(), model_identity(str(folder)), torch_device(device))
        words = list(map(parted, bare))
        read = {network: [read_passages(network, document)[1] for document in words] for network in networks}
        flat = {network: list(chain(*passages)) for network, passages in read.items()}
        found = answers(flat, find=not gold_spans, relate=not gold_spans, given=gold_spans)
        for given, document, own in zip(block, bare, read[networks[0]], strict=True):
            both = zip(own, islice(found, len(own)), strict=True)
            if gold_spans:
                yield _related(document, both, config)
                continue
            mined = _mined(document, both, config.thresholds)
            yield _on_tokens(mined, given) if config.affixes else mined


def _on_tokens(mined: Document, given: Document) -> Document:
    """Tokens that xlam made give way to spans inside words, and those that came with the corpus stay."""
    if given.tokens is None:
        return segmented(mined.replace(tokens=None))
    for span in () if given.origin else mined.spans:
        if given.cuts_token(span):
            note("predicted spans that cut one of the corpus's tokens", f"{given.id} {span.id}")
    return mined


def _mined(document: Document, found: Iterable[tuple[Passage, Answer]], thresholds: Thresholds) -> Document:
    spans: list[Span] = []
    arrows = []
    for passage, answer in found:
        ids = [f"T{len(spans) + number + 1}" for number in range(len(answer.units))]
        for id, unit in zip(ids, answer.units, strict=True):
            start, end = passage.words[unit.first][0], passage.words[unit.last - 1][1]
            spans.append(
                Span(id=id, label=unit.label, start=start, end=end, confidence=round(unit.confidence, 4))
            )
        for head, tail, label, chance in sure_arrows(answer.arrows, answer.units, thresholds):
            arrows.append((ids[head], ids[tail], label, chance))
    return document.replace(spans=spans, relations=_relations(arrows))


def _related(document: Document, found: Iterable[tuple[Passage, Answer]], config: Config) -> Document:
    if config.settings.relations != "pairs":
        for span in document.spans:
            if span.label not in config.labels:
                note(f"spans labelled {span.label}, which the model never saw", f"{document.id} {span.id}")
    arrows = [
        (passage.units[head].id, passage.units[tail].id, label, chance)
        for passage, answer in found
        for head, tail, label, chance in sure_arrows(answer.given_arrows, passage.units, config.thresholds)
    ]
    return document.replace(relations=_relations(arrows))


def _relations(arrows: list[tuple[str, str, str, float]]) -> list[Relation]:
    return [
        Relation(id=f"R{number}", label=label, head=head, tail=tail, confidence=round(chance, 4))
        for number, (head, tail, label, chance) in enumerate(arrows, 1)
    ]
