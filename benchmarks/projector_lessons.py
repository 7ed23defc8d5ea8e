"""What the shipped projector learns from: the corpora's gold spans, and further spans derived from them.

Gold spans are mostly short, in tokenised text, from English and fully translated. Users bring the other kinds
too, so each is derived here: clauses, raw tokens, the opposite direction, and translations that lack words.
"""

import random
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import regex
from parallel import Corpus, gold_links
from scipy.optimize import linear_sum_assignment

from xlam.alignment.aligners import METHODS, Aligner
from xlam.alignment.sentence import Pair, Sentence, pair_of, sentence_in
from xlam.alignment.soft import SoftAlignment
from xlam.document import Document, Link, Range, touching
from xlam.projection.fitting import Truth
from xlam.projection.masses import SMOOTH, masses_of
from xlam.projection.network import ABSENT, PARTIAL
from xlam.projection.words import CLASSES
from xlam.runtime.encoder import load_encoder
from xlam.text.tokens import UNSPACED_LETTER, tokenize

ENGLISH = {
    "article": "the a an",
    "adposition": "of in on at for to from with by about into over under between through during without "
    "against near",
    "coordinator": "and or but nor",
    "subordinator": "that because although though while whereas if whether since unless when which who",
    "pronoun": "i you he she it we they me him us them",
    "determiner": "my your his her its our their this these those",
    "auxiliary": "is are was were be been am has have had will would can could should must "
    "may might do does did",
}
ARTICLE, ADPOSITION, COORDINATOR, SUBORDINATOR, _, _, AUXILIARY = range(len(CLASSES))
NOMINAL, LINKING = slice(ARTICLE, ADPOSITION + 1), slice(COORDINATOR, SUBORDINATOR + 1)

is_mark = regex.compile(r"[^\p{L}\p{N}]*").fullmatch
ends_in_mark = regex.compile(r"(?:^[^\p{L}\p{N}]*|\p{P})$").search
is_unspaced = UNSPACED_LETTER.search


class Lesson(NamedTuple):
    pair: Pair
    runs: list[Range]
    truths: list[Truth | None]

    def weighted(self, weight: float) -> "Lesson":
        return self._replace(truths=[t and t._replace(weight=t.weight * weight) for t in self.truths])


def class_probe(aligner: Aligner, sentences: Sequence[Sentence]) -> np.ndarray:
    """Ridge regression from English pieces to their classes. The encoder carries it to other languages."""
    method = METHODS[aligner.method]
    encoder = load_encoder(method.model, method.layer)
    classes = {word: CLASSES.index(name) for name, words in ENGLISH.items() for word in words.split()}
    texts = [" ".join(sentence.words) for sentence in sentences]
    split = encoder.split(texts)
    vectors = np.concatenate(encoder.encode([pieces.ids for pieces in split]))
    inputs = np.column_stack([vectors / np.linalg.norm(vectors, axis=1)[:, None], np.ones(len(vectors), "f")])
    labels = [
        classes.get(text[start:end].lower(), -1) if f" {text} "[start] == f"{text} "[end] == " " else -1
        for text, pieces in zip(texts, split, strict=True)
        for start, end in pieces.offsets
    ]
    outputs = (np.array(labels)[:, None] == np.arange(len(CLASSES))).astype("f")
    probe = np.linalg.solve(inputs.T @ inputs + 10 * np.eye(inputs.shape[1]), inputs.T @ outputs)
    return probe.round(3).astype(np.float32)


class Teacher:
    """Derives lessons with the default aligner's help, whichever aligner they are then shown through."""

    def __init__(self, probe: np.ndarray) -> None:
        self.probe = probe

    def _soft(self, pairs: Sequence[Pair]) -> Iterator[SoftAlignment]:
        return Aligner().soft(pairs, ["A lesson"] * len(pairs), self.probe)

    def from_spans(self, corpus: Corpus, data: Path) -> list[Lesson]:
        chance = random.Random(corpus.title)
        documents = [d for d in corpus.read(data) if d.origin and d.origin.source.spans]
        pairs = [pair_of(document, document.origin.segments[0]) for document in documents]
        lessons, golds = [], []
        for document, pair, soft in zip(documents, pairs, self._soft(pairs), strict=True):
            gold = gold_lesson(document, pair, soft)
            if gold.runs[0][0] == 0 and gold.runs[0][1] >= len(pair[0].words) - 1:
                continue
            golds.append(gold)
            lessons.append(gold)
            for _ in range(3 if corpus.name == "Europarl" else 1):
                lessons.append(_clauses(pair, soft.links, _classes(pair, soft), chance).weighted(0.7))
            if all(truth and truth.place for truth in gold.truths):
                if chance.random() < 0.5:
                    lessons.append(_reversed(gold).weighted(0.3))
                if chance.random() < 0.25:
                    lessons.append(_shortened(gold, chance).weighted(0.5))
                if (raw := _retokenized(gold)).pair != pair and (
                    corpus.lang == "zh" or chance.random() < 0.3
                ):
                    lessons.append(raw.weighted(0.5))
        chance = random.Random(corpus.lang)
        long = [
            own for own in lessons if any(t and t.place and t.place[1] - t.place[0] > 5 for t in own.truths)
        ]
        lessons += [_halved(lesson, chance) for lesson in chance.sample(long, len(long) // 4)]
        balance = (1000 / sum(len(gold.runs) for gold in golds)) ** 0.5
        return [lesson.weighted(balance) for lesson in lessons if lesson.runs]

    def from_links(self, name: str, data: Path) -> list[Lesson]:
        """Phrases and clauses, placed by gold word links."""
        chance, lessons = random.Random(name), []
        found = gold_links(name, data)
        if not name.startswith("en"):
            found = [(p[::-1], *({(j, i) for i, j in links} for links in both)) for p, *both in found]
        pairs = [pair for pair, _, _ in found]
        for (pair, sure, possible), soft in zip(found, self._soft(pairs), strict=True):
            classes = _classes(pair, soft)
            own = [_clauses(pair, sorted(possible), classes, chance).weighted(1.4) for _ in range(2)]
            own.append(_phrases(pair, sure, classes, chance).weighted(0.8))
            if name == "jaen":
                own = [_retokenized(lesson) if chance.random() < 0.5 else lesson for lesson in own]
            lessons += own
        return [lesson for lesson in lessons if lesson.runs]


def gold_lesson(document: Document, pair: Pair, soft: SoftAlignment) -> Lesson:
    """The corpora do not say which span became which, so those of one label are paired by shared mass."""
    sides = document.origin.source, document
    runs, places = ([touching(d.tokens, (span.start, span.end)) for span in d.spans] for d in sides)
    mass = masses_of([pair], [soft]).views[SMOOTH, 0]
    affinity = np.zeros((len(runs), len(places)))
    for i, (a, b) in enumerate(runs):
        for j, (c, d) in enumerate(places):
            if sides[0].spans[i].label == sides[1].spans[j].label:
                affinity[i, j] = 1e-3 + mass[a:b, c:d].sum() / (b - a + d - c)
    matched = {i: j for i, j in zip(*linear_sum_assignment(affinity, True), strict=True) if affinity[i, j]}
    truths = [Truth(places[matched[i]]) if i in matched else Truth(None, ABSENT) for i in range(len(runs))]
    return Lesson(pair, runs, truths)


def _reversed(lesson: Lesson) -> Lesson:
    return Lesson(lesson.pair[::-1], [t.place for t in lesson.truths], [Truth(run) for run in lesson.runs])


def _shortened(lesson: Lesson, chance: random.Random) -> Lesson:
    """The translation without one span's words, or without its start or its end."""
    size = len(lesson.pair[1].words)
    cut = chance.randint(size // 3, 2 * size // 3)
    return _without(lesson, *chance.choice([chance.choice(lesson.truths).place, (cut, size), (0, cut)]))


def _halved(lesson: Lesson, chance: random.Random) -> Lesson:
    """The translation stops inside its longest span, with its final mark, or starts there."""
    if not all(truth and truth.place for truth in lesson.truths):
        return Lesson(lesson.pair, [], [])
    words = lesson.pair[1].words
    first, last = max((truth.place for truth in lesson.truths), key=lambda place: place[1] - place[0])
    cut = first + round((last - first) * chance.uniform(0.3, 0.7))
    return _without(
        lesson, *((0, cut) if chance.random() < 0.2 else (cut, len(words) - bool(is_mark(words[-1]))))
    )


def _without(lesson: Lesson, start: int, end: int) -> Lesson:
    words = lesson.pair[1].words
    if not 0 < end - start < len(words):
        return Lesson(lesson.pair, [], [])
    truths: list[Truth | None] = []
    for truth in lesson.truths:
        first, last = (edge - min(max(edge - start, 0), end - start) for edge in truth.place)
        kept = (last - first) / (truth.place[1] - truth.place[0])
        if kept == 1:
            truths.append(Truth((first, last)))
        else:
            truths.append(Truth(None, PARTIAL if kept else ABSENT) if kept < 0.75 else None)
    return Lesson((lesson.pair[0], Sentence(words[:start] + words[end:])), lesson.runs, truths)


def _retokenized(lesson: Lesson) -> Lesson:
    """The target as xlam would split it: punctuation apart, and unspaced scripts a character at a time."""
    source, target = lesson.pair
    text, old = "", []
    for word in target.words:
        text += "" if not text or (is_unspaced(text[-1]) and is_unspaced(word[0])) else " "
        old.append((len(text), len(text) + len(word)))
        text += word
    tokens = tokenize(text)
    sentence = sentence_in(Document(id="", text=text, tokens=tokens), (0, len(text)))
    truths: list[Truth | None] = []
    for (start, end), truth in zip(lesson.runs, lesson.truths, strict=True):
        first, last = touching(tokens, (old[truth.place[0]][0], old[truth.place[1] - 1][1]))
        while first < last and is_mark(sentence.words[first]) and source.words[start][0].isalnum():
            first += 1
        while first < last and is_mark(sentence.words[last - 1]) and source.words[end - 1][-1].isalnum():
            last -= 1
        # Where the source's own token has a mark stuck to it, nothing says whether the span meant it.
        unclear = ends_in_mark(source.words[end - 1]) and not is_mark(source.words[end - 1])
        truths.append(truth._replace(place=(first, last)) if first < last and not unclear else None)
    return Lesson((source, sentence), lesson.runs, truths)


def _classes(pair: Pair, soft: SoftAlignment) -> list[np.ndarray]:
    """For each side, words by classes."""
    masses = masses_of([pair], [soft])
    return [side.traits[-len(CLASSES) :, 0].T for side in (masses.source, masses.target)]


def _free(run: Range, runs: list[Range]) -> bool:
    return all(run[1] <= first or last <= run[0] for first, last in runs)


def _clauses(pair: Pair, links: list[Link], classes: list[np.ndarray], chance: random.Random) -> Lesson:
    """Long stretches between marks and conjunctions, and noun phrases without their article."""
    words, kinds, size = pair[0].words, classes[0], len(pair[0].words)
    marks = [index for index, word in enumerate(words) if word in ",;:.!?"]
    joints = [index for index in range(1, size - 1) if kinds[index, LINKING].sum() > 0.5]
    starts = [0, 0, *joints, *(at + 1 for at in marks * 2 + joints), *(at + 2 for at in marks)]
    ends = [size, *marks, *joints, *(at + 1 for at in marks)]
    nouns = [index for index in range(1, size) if kinds[index - 1, ARTICLE] > 0.5]
    stops = [
        i for i in range(1, size) if kinds[i, [ADPOSITION, COORDINATOR, SUBORDINATOR, AUXILIARY]].sum() > 0.5
    ]
    lesson = Lesson(pair, [], [])
    for _ in range(7):
        first, last, shortest = chance.choice(starts), chance.choice(ends), 6
        if nouns and chance.random() < 0.25:
            first, shortest = chance.choice(nouns), 3
            last = chance.choice(sorted(end for end in [*stops, *marks, size] if end > first)[:4])
            if kinds[last - 1].sum() > 0.5:
                continue
        usable = last - first >= shortest and (first or last < size - 1) and _free((first, last), lesson.runs)
        if usable and (place := _clause_place(pair, links, classes, first, last)):
            lesson.runs.append((first, last))
            lesson.truths.append(Truth(place))
    return lesson


def _clause_place(pair: Pair, links: list[Link], classes: list[np.ndarray], a: int, b: int) -> Range | None:
    """The linked words, if no other link falls among them, widened over unlinked words to the marks."""
    (source, target), (own, other) = (side.words for side in pair), classes
    inside = sorted({j for i, j in links if a <= i < b})
    outside, linked = {j for i, j in links if not a <= i < b}, {i for i, _ in links}
    if 2 * len(inside) < b - a or any(inside[0] <= j <= inside[-1] for j in outside):
        return None
    first, last, opens = inside[0], inside[-1] + 1, own[a, LINKING].sum()
    while first and first - 1 not in outside and not ends_in_mark(target[first - 1]):
        if other[first - 1, LINKING].sum() > 0.3 > opens:
            break
        first -= 1
    if first < inside[0] and a and a - 1 not in linked and not is_mark(source[a - 1]):
        return None
    if a and other[first, SUBORDINATOR] > 0.3 and opens < 0.2:
        first += 1
    if a and own[a - 1, NOMINAL].sum() > 0.5 > own[a].sum():
        while first < last - 1 and other[first, NOMINAL].sum() > 0.4:
            first += 1
    if a == 0 and not any(j < first for j in outside):
        first = 0

    def at_a_mark(end: int) -> bool:
        return bool(end == len(target) or is_mark(target[end]) or ends_in_mark(target[end - 1]))

    end = last
    while not at_a_mark(end) and end not in outside:
        end += 1
    last = end if at_a_mark(end) else last
    if is_mark(source[b - 1]):
        if b - 1 not in linked and last < len(target) and is_mark(target[last]) and last not in outside:
            last += 1
    elif is_mark(target[last - 1]):
        return None
    if b == len(source) and not any(j >= last for j in outside):
        last = len(target)
    return (first, last) if first < last else None


def _phrases(pair: Pair, links: set[Link], classes: list[np.ndarray], chance: random.Random) -> Lesson:
    """Short stretches that begin and end in a content word on both sides."""
    words, linked = pair[0].words, {i for i, _ in links}
    function = [kinds.sum(1) > 0.5 for kinds in classes]
    content = [i in linked and not function[0][i] and not is_mark(word) for i, word in enumerate(words)]
    lesson = Lesson(pair, [], [])
    for _ in range(8):
        a = chance.randrange(len(words))
        b = min(len(words), a + chance.choice([1, 2, 2, 3, 3, 4, 5]))
        if not (content[a] and content[b - 1]) or any(content[b : b + 1]) or any(map(is_mark, words[a:b])):
            continue
        inside = [j for i, j in links if a <= i < b]
        first, last = min(inside), max(inside) + 1
        crossed = any(first <= j < last and not a <= i < b for i, j in links)
        if not (crossed or function[1][first] or function[1][last - 1]) and _free((a, b), lesson.runs):
            lesson.runs.append((a, b))
            lesson.truths.append(Truth((first, last)))
    return lesson
