"""Reasons to doubt a translation, judged from the two texts alone and in any script."""

import re
from collections.abc import Iterable, Iterator
from itertools import islice
from unicodedata import normalize

import regex

from xlam.account import note
from xlam.translation.numbers import lacks_number

REASONS = {
    "empty": "sentences with no translation",
    "loop": "translations that repeat themselves",
    "unchanged": "translations that are the same as their source",
    "short": "translations far shorter than their source",
    "long": "translations far longer than their source",
    "cut": "translations that reached the model's length limit",
    "number": "translations that lack a number of their source",
    "symbol": "translations that lack a symbol of their source",
    "unk": "translations with a character that the translator does not know",
}

SHORTEST, LONGEST = 0.6, 2.0
"""A translation's size as a share of its source's, both with `_SLACK` added."""
SHORTEST_IF_UNFINISHED = 0.8
_SLACK = 20
"""Short sentences vary more: `Thanks` is `Je vous remercie`."""

# How many Latin letters one character of a denser script stands for.
_DENSE = [
    (regex.compile(r"\p{Han}+"), 2.8),
    (regex.compile(r"[\p{Hangul}\p{Ethiopic}]+"), 2.1),
    (regex.compile(r"[\p{Hiragana}\p{Katakana}]+"), 1.4),
    (regex.compile(r"[\p{Arabic}\p{Hebrew}]+"), 1.2),
]
_BEYOND_ALPHABETS = re.compile(r"[\u0590-\u1dff\u2e80-\U0010ffff]")
_LETTER = re.compile(r"[^\W\d_µμ]")
_WORDS = re.compile(r"[^\W\d_]+")
_UNKNOWN = re.compile("<unk>|⁇|\ufffd")
# Signs that change a statement's meaning and are rarely put into words, with their other spellings.
_SYMBOLS = {
    "≥": ("≧", "⩾", ">=", ">or=", ">/="),
    "≤": ("≦", "⩽", "<=", "<or=", "</="),
    "±": ("+/-", "+-", "+/−"),
    "≠": ("!=",),
    "≈": ("~", "∼"),
    "<": ("＜", "≤", "&lt;"),
    ">": ("＞", "≥", "&gt;"),
    "µ": ("μ", "micro", "mikro", "mcg", "мк", "微", "マイクロ", "ميكرو", "ไมโคร"),
}
_SYMBOLS["μ"] = ("µ", *_SYMBOLS["µ"])
_SYMBOL = re.compile("[≥≤±≠≈µμ<>]")
_WORDED = re.compile(r"(?<!\b\w)(?<!\b\w )[<>]|[<>](?! ?[.\d])")
"""`aged > 65` is often put into words, and `p < 0.05` is not."""
_SENTENCE_END = regex.compile(
    r"(?:(?<=\p{Ll}{3}|\p{Lo}|[\d)%] ?| )\p{STerm}\W{0,4}? (?=[\p{Lu}\p{Lo}])|[。！？](?=\w))"
)
_LAST_STOP = regex.compile(r"(?r)[\p{STerm}…;:]\W*$")
_WITHOUT_STOPS = regex.compile(r"[\p{Thai}\p{Lao}\p{Tibetan}]")
_PROBE = 4
_LONGEST_REPEAT = 400


def has_words(text: str) -> bool:
    """False for a blank, or for only digits and signs: an engine would invent a translation."""
    return bool(_LETTER.search(text))


def size(text: str) -> float:
    """A text's length without spaces, in Latin letters' worth."""
    length: float = len(text) - text.count(" ")
    if not text.isascii() and _BEYOND_ALPHABETS.search(text):
        length += sum((worth - 1) * sum(map(len, script.findall(text))) for script, worth in _DENSE)
    return length


def size_ratio(source: str, target: str) -> float:
    return (size(target) + _SLACK) / (size(source) + _SLACK)


def doubts(source: str, target: str) -> list[str]:
    """The flags of one sentence pair."""
    source, target = normalize("NFC", source), normalize("NFC", target)
    if not target.strip():
        return ["empty"]
    if target.replace(" ", "") == source.replace(" ", ""):
        return ["unchanged"] if _should_change(source) else []
    ratio = size_ratio(source, target)
    tests = {
        "loop": _loops(source, target),
        "short": ratio < SHORTEST or (ratio < SHORTEST_IF_UNFINISHED and _ends_early(source, target)),
        "long": ratio > LONGEST,
        "number": lacks_number(source, target),
        "symbol": _lacks_symbol(source, target),
        "unk": _UNKNOWN.search(target) and not _UNKNOWN.search(source),
    }
    return [flag for flag, failed in tests.items() if failed]


def report(flags: Iterable[str], place: str) -> None:
    for flag in flags:
        note(REASONS[flag], place)


def _should_change(source: str) -> bool:
    """One word, or a few capitalised ones, may be a name."""
    words = [word[0] for word in islice(_WORDS.finditer(source), 9)]
    letters = size("".join(words))
    return letters > 8 and (letters > 25 or len(words) > 4 or (len(words) > 1 and not source.istitle()))


def _ends_early(source: str, target: str) -> bool:
    """The target lacks the source's final stop, or one of its sentences."""
    if _WITHOUT_STOPS.search(target):
        return False
    unfinished = bool(_LAST_STOP.search(source)) and not _LAST_STOP.search(target)
    return unfinished or len(_SENTENCE_END.findall(target)) < len(_SENTENCE_END.findall(source))


def _repeats(text: str) -> Iterator[tuple[int, float]]:
    """For each stretch that says one thing over and over: how often, and its size. Signs count for less."""
    text = text.replace(" ", "").lower()
    start = 0
    while start + _PROBE < len(text):
        again = text.find(text[start : start + _PROBE], start + 1, start + _LONGEST_REPEAT)
        if again < 0 or not text.startswith(unit := text[start:again], again):
            start += _PROBE
            continue
        period, first, last = len(unit), start, again
        while first and text[first - 1] == text[first - 1 + period]:
            first -= 1
        while last < len(text) and text[last] == text[last - period]:
            last += 1
        yield (
            (last - first + 1) // period,
            size(text[first:last]) * (1 if any(map(str.isalnum, unit)) else 0.3),
        )
        start = last


def _loops(source: str, target: str) -> bool:
    found = (
        extent for times, extent in _repeats(target) if times >= 3 and extent >= (12 if times > 3 else 40)
    )
    longest = max(found, default=0)
    return bool(longest) and all(longest > 3 * extent for _, extent in _repeats(source))


def _lacks_symbol(source: str, target: str) -> bool:
    missing = [symbol for symbol in _SYMBOL.findall(source) if symbol not in target]
    if not missing:
        return False
    squeezed, strict = target.replace(" ", "").lower(), _WORDED.sub("", source)
    return any(
        symbol in strict and not any(other in squeezed for other in _SYMBOLS[symbol]) for symbol in missing
    )
