"""An aligner is an encoder, cut at a layer, and a rule that turns similarities into links."""

import hashlib
import json
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from xlam.account import count, progress
from xlam.alignment import rules
from xlam.alignment.sentence import Integers, Pair, Sentence, piece_words
from xlam.alignment.soft import Side, SoftAlignment
from xlam.document import Link
from xlam.errors import XlamError
from xlam.runtime.cache import Results
from xlam.runtime.encoder import Encoder, Floats, encoder_config, load_encoder
from xlam.runtime.models import model_identity

DEFAULT = "labse"
MAX_PIECES = 5_000
"""In one sentence. Time and memory grow with the product of the two sides' lengths."""

_PIECES_AT_ONCE = 50_000  # 150 MB of vectors.
_RESULTS_VERSION = 3
_WIDTH = 768
_LABSE = ("labse", "sentence-transformers/LaBSE", 501_153, 6)
_MBERT = ("mbert", "google-bert/bert-base-multilingual-cased", 119_547, 8)


class Method(NamedTuple):
    family: str
    model: str
    vocabulary: int
    """Its size, by which a tuned copy of the model is known."""
    layer: int
    rule: Callable[[Floats, Floats], rules.Linked]


METHODS = {
    "labse": Method(*_LABSE, rules.labse),
    "simalign": Method(*_MBERT, rules.itermax),
    "simalign:argmax": Method(*_MBERT, rules.argmax),
    "simalign:itermax": Method(*_MBERT, rules.itermax),
    "simalign:match": Method(*_MBERT, rules.match),
    "awesome": Method(*_MBERT, rules.awesome),
}


class Encoded(NamedTuple):
    """A sentence's pieces: their ids, their first and last words, and their vectors."""

    ids: list[int]
    words: Integers
    vectors: Floats


@dataclass(frozen=True)
class Aligner:
    """The encoder is loaded only when a pair is not in the results cache."""

    method: str = DEFAULT
    encoder: str | None = None
    device: str = "auto"
    full_precision: bool = False

    def __post_init__(self) -> None:
        if self.method not in METHODS:
            raise XlamError(f"There is no aligner {self.method!r}. Use one of {', '.join(METHODS)}.")
        if self.device not in ("auto", "cpu", "cuda"):
            raise XlamError(f"There is no device {self.device!r}. Use auto, cpu or cuda.")

    @property
    def name(self) -> str:
        """What a segment records: `labse`, or `labse@ENCODER`. `named` reads it."""
        if self.encoder is None:
            return self.method
        return (
            f"{self.method}@{Path(self.encoder).resolve() if Path(self.encoder).is_dir() else self.encoder}"
        )

    @staticmethod
    def named(name: str, encoder: str | None = None, device: str = "auto") -> "Aligner":
        method, _, recorded = name.partition("@")
        return Aligner(method, encoder or recorded or None, device)

    def links(self, pairs: Sequence[Pair], places: Sequence[str]) -> list[list[Link]]:
        """The word links of each pair. `places` name the pairs in messages."""

        def compute(source: Encoded, target: Encoded) -> bytes:
            return np.array(self._link(source, target), "<i4").tobytes()

        stored = self._cached("alignments", pairs, places, compute)
        return [[(i, j) for i, j in np.frombuffer(found, "<i4").reshape(-1, 2).tolist()] for found in stored]

    def soft(
        self, pairs: Sequence[Pair], places: Sequence[str], probe: Floats | None = None
    ) -> Iterator[SoftAlignment]:
        """The soft alignment of each pair. A new one is rounded as a cached one is, so the two are equal.

        `probe` is a linear map of unit vectors, its last row the bias. It gives each piece's traits.
        """

        def side(encoded: Encoded) -> Side:
            vectors = rules.units(encoded.vectors)
            traits = vectors[:, :0] if probe is None else vectors @ probe[:-1] + probe[-1]
            return Side(np.array(encoded.ids, np.intp), encoded.words, traits)

        def compute(source: Encoded, target: Encoded) -> bytes:
            similarity = rules.cosines(source.vectors, target.vectors)
            return SoftAlignment(
                self._link(source, target), similarity, side(source), side(target)
            ).to_bytes()

        probed = "" if probe is None else hashlib.sha256(probe.tobytes()).hexdigest()
        return map(SoftAlignment.from_bytes, self._cached("soft alignments", pairs, places, compute, probed))

    @property
    def family(self) -> str | None:
        """`labse` or `mbert` if the vectors are that model's, tuned or not, at its usual layer."""
        method = METHODS[self.method]
        if self.encoder is None:
            return method.family
        config = encoder_config(self.encoder)
        same = (config.get("vocab_size"), config.get("hidden_size")) == (method.vocabulary, _WIDTH)
        return method.family if same else None

    @property
    def _model(self) -> str:
        return self.encoder or METHODS[self.method].model

    def _link(self, source: Encoded, target: Encoded) -> list[Link]:
        """Two words are linked if any of their pieces are."""
        if not source.ids or not target.ids:
            return []
        rows, columns = np.nonzero(METHODS[self.method].rule(source.vectors, target.vectors))
        ends = zip(source.words[rows].tolist(), target.words[columns].tolist(), strict=True)
        return sorted({(i, j) for (a, b), (c, d) in ends for i in range(a, b + 1) for j in range(c, d + 1)})

    def _cached(
        self,
        kind: str,
        pairs: Sequence[Pair],
        places: Sequence[str],
        compute: Callable[[Encoded, Encoded], bytes],
        *options: str,
    ) -> list[bytes]:
        if not pairs:
            return []
        settings = (self.method, model_identity(self._model), self.device, self.full_precision)
        results = Results(kind, _RESULTS_VERSION, *settings, *options)
        keys = [json.dumps(pair) for pair in pairs]
        found = results.get(set(keys))
        count("sentence pairs aligned", len(pairs))
        if found:
            count("alignments found in the cache", sum(key in found for key in keys))
        missing = {key: index for index, key in enumerate(keys) if key not in found}
        if missing:
            layer = METHODS[self.method].layer
            encoder = load_encoder(self._model, layer, self.device, self.full_precision)
            wanted = [(pairs[index], places[index]) for index in missing.values()]
            new = {key: compute(*sides) for key, sides in zip(missing, _encode(encoder, wanted), strict=True)}
            results.put(new)
            found |= new
        return [found[key] for key in keys]


def _encode(encoder: Encoder, pairs: Sequence[tuple[Pair, str]]) -> Iterator[tuple[Encoded, Encoded]]:
    """Both sides of each pair, in order. Only so many pieces' vectors are in memory at once."""
    split: dict[Sentence, tuple[list[int], Integers]] = {}
    groups: list[dict[Sentence, None]] = [{}]
    group_of, size = [], 0
    for pair, place in pairs:
        if size >= _PIECES_AT_ONCE:
            groups.append({})
            size = 0
        for sentence in pair:
            if sentence not in split:
                split[sentence] = _split(encoder, sentence, place)
            groups[-1][sentence] = None
            size += len(split[sentence][0])
        group_of.append(len(groups) - 1)
    with progress(
        "Aligning", sum(len(split[sentence][0]) for group in groups for sentence in group)
    ) as advance:
        vectors: dict[Sentence, Floats] = {}
        current = -1
        for ((source, target), _), group in zip(pairs, group_of, strict=True):
            if group != current:
                vectors.clear()
                sequences = [split[sentence][0] for sentence in groups[group]]
                vectors.update(zip(groups[group], encoder.encode(sequences, advance), strict=True))
                current = group
            yield Encoded(*split[source], vectors[source]), Encoded(*split[target], vectors[target])


def _split(encoder: Encoder, sentence: Sentence, place: str) -> tuple[list[int], Integers]:
    text, words = sentence.spelled()
    if len(words) <= MAX_PIECES and len(text) <= 20 * MAX_PIECES:
        [pieces] = encoder.split([text])
        if len(pieces.ids) <= MAX_PIECES:
            return pieces.ids, piece_words(words, pieces.offsets)
    raise XlamError(
        f"{place}: a sentence of {len(words):,} words is over the aligner's limit of {MAX_PIECES:,} words or "
        f"word pieces (it begins {text[:40]!r}). Split it into shorter sentences."
    )
