"""Making an encoder's tokenizer read text as people store it."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from tokenizers import Tokenizer

_YIDDISH = "(?<=[\u05d0\u05f2])[\u05b7\u05b8]|(?<=\u05e4)\u05bc"
"""Points that are part of a Yiddish letter, and of its words in a vocabulary."""
_HEBREW_POINTS = f"(?!{_YIDDISH})[\u0591-\u05bd\u05c1\u05c2\u05c4\u05c5\u05c7]"


def tolerant(tokenizer: "Tokenizer") -> "Tokenizer":
    """Decomposed letters (NFD) and Hebrew's vowel points turn known words into unknown ones, or crumbs.

    The tokenizer is changed in place. Its offsets still count into the text as given.
    """
    from tokenizers import Regex, normalizers

    steps = [normalizers.NFC(), normalizers.Replace(Regex(_HEBREW_POINTS), "")]
    tokenizer.normalizer = normalizers.Sequence([*steps, *filter(None, [tokenizer.normalizer])])
    tokenizer.encode_special_tokens = True  # A `[SEP]` in users' text is text.
    return tokenizer
