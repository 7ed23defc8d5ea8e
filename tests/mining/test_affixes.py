import random

import pytest

import xlam
from tests.mining.conftest import THINGS
from xlam.document import Document, Span
from xlam.mining.affixes import learn_affixes, word_parter
from xlam.text.sentences import segmented


def labelled(marked, id="d"):
    """One span, in brackets."""
    start, end = marked.index("["), marked.index("]") - 1
    text = marked.replace("[", "").replace("]", "")
    return Document(id=id, text=text, lang="en", spans=[Span(id="T1", label="X", start=start, end=end)])


def words(affixes, text):
    document = word_parter(affixes)(segmented(Document(id="d", text=text, lang="en")))
    return document.words_in((0, len(text)))


@pytest.mark.parametrize(
    ("taught", "stored", "text", "expected"),
    [
        ("a [London]-based firm", "…-…", "Paris-born", ["Paris", "-", "born"]),
        ("anti-[Trump] rally", "…-…", "pro-EU", ["pro", "-", "EU"]),
        ("[서울]에 산다", "…에", "부산에 에", ["부산", "에", "에"]),
        ("ب[القاهرة]", "ب…", "بباريس بِها", ["ب", "باريس", "بِها"]),
    ],
)
def test_a_word_is_parted_as_training_spans_part_others(taught, stored, text, expected):
    assert learn_affixes([labelled(taught)]) == [stored]
    assert words([stored], text) == expected


def test_whole_words_and_rare_slips_teach_no_affix():
    assert learn_affixes([labelled("[New York], 北京")]) == []
    assert learn_affixes([labelled("[cat]s " + "dogs " * 200)]) == []


def test_spans_inside_words_are_predicted_as_dev_promised(train, facts, tmp_path):
    rng = random.Random(0)
    forms = ["we saw [{}]-rose today", "so [{}]x fell", "it rained but [{}] helps"]
    corpus = [labelled(rng.choice(forms).format(rng.choice(THINGS)), f"d{n}") for n in range(90)]
    config, _ = train(corpus[:80], tmp_path, dev=corpus[80:], epochs=12, settings={"batch_words": 40})
    found = list(xlam.predict(tmp_path, corpus[80:]))
    assert config.runs[0].epochs[-1]["span F1"] == 1
    assert facts(found) == facts(corpus[80:])
    [one] = xlam.predict(tmp_path, [Document(id="new", text="so painx fell", lang="en")])
    assert one.words_in((0, 13)) == ["so", "pain", "x", "fell"]


def test_a_dev_span_that_no_model_could_find_counts_as_missed(train, tmp_path):
    corpus = [labelled(f"we saw [{thing}] today", thing) for thing in THINGS] * 8
    for marked, expected in [("we saw [pain] today", 1), ("we saw [pai]n today", 0)]:
        config, _ = train(corpus, tmp_path, dev=[labelled(marked)], epochs=8, settings={"batch_words": 40})
        assert config.runs[0].epochs[-1]["span F1"] == expected


def test_a_corpus_s_own_tokens_are_parted_too():
    document = labelled("l'[Europe]").replace(tokens=[(0, 8)], sentences=[(0, 8)])
    assert word_parter(learn_affixes([document]))(document).words_in((0, 8)) == ["l", "'", "Europe"]
