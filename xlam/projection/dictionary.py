"""Keeping words whole in scripts without spaces, where xlam's tokens are single characters."""

from itertools import accumulate, pairwise

import numpy as np
import regex
from icu4py.breakers import WordBreaker

from xlam.alignment.sentence import Sentence
from xlam.projection.evidence import Case
from xlam.runtime.encoder import Floats
from xlam.text.tokens import UNSPACED_LETTER

_HAN = regex.compile(r"\p{Han}")
_IN_HAN, _IN_LETTERS = 3, 10
"""A Han character means something alone, and dictionaries often join two wrongly. A Thai letter does not."""


def cut_costs(sentence: Sentence) -> Floats | None:
    """What a span loses, as a log, by an edge before each token and after the last. None if it never does."""
    inside = [index for index in sentence.joined if UNSPACED_LETTER.match(sentence.words[index])]
    if not inside:
        return None
    text, ranges = sentence.spelled()
    breaks = set(accumulate(map(len, WordBreaker(text, ""))))
    costs = np.zeros(len(sentence.words) + 1, np.float32)
    for index in inside:
        if ranges[index][0] not in breaks:
            costs[index] = _IN_HAN if _HAN.match(sentence.words[index]) else _IN_LETTERS
    return costs


def with_source_words(case: Case) -> Case:
    """The case with its source's characters joined into words, since a scorer knows runs of words."""
    (source, target), soft, runs = case
    if (costs := cut_costs(source)) is None:
        return case
    edges = costs == 0
    edges[np.ravel(runs)] = True
    numbers = edges.cumsum() - 1
    words = ("".join(source.words[first:last]) for first, last in pairwise(np.flatnonzero(edges)))
    return Case(
        (Sentence(tuple(words)), target),
        soft._replace(source=soft.source._replace(words=numbers[soft.source.words])),
        [(int(numbers[first]), int(numbers[last])) for first, last in runs],
    )
