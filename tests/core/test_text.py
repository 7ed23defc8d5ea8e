import pytest
from hypothesis import given
from hypothesis import strategies as st

from xlam import Document, Span, XlamError
from xlam.text.sentences import segmented, split_sentences
from xlam.text.tokens import tokenize


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("great!", ["great", "!"]),
        ("long-term use of 3.2 mg, twice", ["long-term", "use", "of", "3.2", "mg", ",", "twice"]),
        ("于1891年到Paris", ["于", "1891", "年", "到", "Paris"]),
        ("กินข้าว", ["กิ", "น", "ข้", "า", "ว"]),
        ("हिन्दी भाषा", ["हिन्दी", "भाषा"]),
        ('ג\'ון האו"ם ב"הארץ"', ["ג'ון", 'האו"ם', "ב", '"', "הארץ", '"']),
        ("l'eau 👩‍👩‍👧", ["l", "'", "eau", "👩‍👩‍👧"]),
    ],
)
def test_tokens(text, words):
    assert [text[start:end] for start, end in tokenize(text)] == words


@given(st.text('Ab .?!\n\r\t。😀"()1\ufeff', max_size=60), st.sampled_from(["en", "zh", "pt-BR", "xx"]))
def test_sentences_hold_every_visible_character(text, lang):
    def visible(value):
        return "".join(value.replace("\ufeff", "").split())

    assert visible("".join(text[start:end] for start, end in split_sentences(text, lang))) == visible(text)


def test_new_tokens_are_cut_at_span_edges():
    document = Document(
        id="d", text="Oslo-based firms. Yes.", spans=[Span(id="T1", label="LOC", start=0, end=4)]
    )
    with pytest.raises(XlamError, match="--from"):
        segmented(document)
    found = segmented(document, "en")
    assert [found.words_in(sentence) for sentence in found.sentences] == [
        ["Oslo", "-based", "firms", "."],
        ["Yes", "."],
    ]


@pytest.mark.parametrize(
    "sentences",
    [
        ["It fell (P < .05).", "Pain rose (P > .1).", "Done."],
        ["We take (a) this and (b) that from x (t), as in Eq. (2).", "It works.", "Really."],
        ["• One item.", "More of it.", "• Another.", "The end."],
        ["# Head\n", "Text here\nruns on\n", "1. An item\n", "2. A second\n \n", "After."],
        ['A stray " mark.', *["This goes on and on."] * 30, 'Another " one.'],
        ["他来了。", "她走了！"],
    ],
)
def test_lists_brackets_and_headings(sentences):
    text = " ".join(sentences)
    found = split_sentences(text, "en" if text[0] != "他" else "zh")
    assert [text[start:end] for start, end in found] == [sentence.strip() for sentence in sentences]
