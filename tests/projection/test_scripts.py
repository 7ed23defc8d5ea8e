"""The same words, stored in another way, get the same spans."""

from unicodedata import normalize

import pytest
from tokenizers import Tokenizer, models

from xlam.alignment.sentence import Sentence
from xlam.projection.dictionary import with_source_words
from xlam.projection.evidence import Case
from xlam.projection.masses import from_links
from xlam.runtime.spelling import tolerant

ENGLISH = "She left [Warsaw]A and worked at the [United Nations]B."


@pytest.mark.parametrize(
    ("target", "expected"),
    [
        ("그녀는 바르샤바를 떠나 유엔에서 일했다.", ["바르샤바를", "유엔에서"]),
        ("Bà rời Warszawa và làm việc tại Liên Hợp Quốc.", ["Warszawa", "Liên Hợp Quốc"]),
    ],
)
def test_decomposed_letters(translation, carry, target, expected):
    found = carry(translation(ENGLISH, normalize("NFD", target)))[0]
    assert [normalize("NFC", text) for text in found.values()] == expected


def test_hebrew_vowel_points(translation, carry):
    found = carry(translation("She lives near [Jerusalem]A today.", "הִיא גָּרָה לְיַד יְרוּשָׁלַיִם הַיּוֹם."))[0]
    assert found == {"A": "יְרוּשָׁלַיִם"}


def test_yiddish_keeps_its_letters():
    normalizer = tolerant(Tokenizer(models.WordLevel())).normalizer
    assert normalizer.normalize_str("פֿאַר פּאָר שָׁלוֹם") == "פֿאַר פּאָר שלום"


def test_a_raw_source_is_joined_into_words_but_not_across_a_span_s_edge():
    pair = Sentence(tuple("我们喜欢北京"), (1, 2, 3, 4, 5)), Sentence(("we", "like", "Beijing"))
    case = with_source_words(Case(pair, from_links(pair, []), [(3, 6)]))
    assert (case.pair[0].words, case.runs) == (("我们", "喜", "欢", "北京"), [(2, 4)])
    assert case.soft.source.words[:, 0].tolist() == [0, 0, 1, 2, 3, 3]
