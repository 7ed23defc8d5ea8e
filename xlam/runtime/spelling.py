"""Making an encoder's tokenizer read text as people store it."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from tokenizers import Tokenizer

_HEBREW_POINTS = "[\u0591-\u05bd\u05bf\u05c1\u05c2\u05c4\u05c5\u05c7]"


def tolerant(tokenizer: "Tokenizer") -> "Tokenizer":
    """Vocabularies lack decomposed letters (NFD) and Hebrew's vowel points, and one hides its whole word.

    The tokenizer is changed in place. Its offsets still count into the text as given.
    """
    from tokenizers import Regex, normalizers

    steps = [normalizers.NFC(), normalizers.Replace(Regex(_HEBREW_POINTS), "")]
    tokenizer.normalizer = normalizers.Sequence([*steps, *filter(None, [tokenizer.normalizer])])
    tokenizer.encode_special_tokens = True  # A `[SEP]` in users' text is text.
    return tokenizer
