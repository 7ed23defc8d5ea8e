import random

import pytest

import xlam

SENTENCES = ["Ann/B-PER sings", "Yes", "in New/B-LOC York/I-LOC", "Yes", "Bo/B-PER does n't"]
NO_PREDICTION = "documents with no prediction: all that they hold counts as missed"


def score(gold, predicted):
    sides = (side if isinstance(side, list) else xlam.read(side) for side in (gold, predicted))
    micro = xlam.evaluate(*sides, resamples=0)["spans"]["exact"]["micro"]
    return micro["hits"], micro["false"], micro["missed"]


def test_documents_pair_by_id_in_any_order_even_with_equal_text(marked):
    gold = [marked("[X a] b", id="one"), marked("a [X b]", id="two"), marked("[X c]", id="three")]
    assert score(gold, gold[::-1]) == (3, 0, 0)


def test_a_document_with_no_prediction_is_missed_and_a_stray_one_is_reported(marked, account):
    gold = [marked("[X a]", id="one"), marked("[X b]", id="two")]
    assert score(gold, [gold[1], marked("[X c]", id="three")]) == (1, 0, 1)
    assert account.places[NO_PREDICTION] == ["one"]
    assert account.places["predictions not scored: no gold document is left with their id"] == ["three"]
    assert score(gold, []) == (0, 0, 2)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            "The dog sat.",
            r"gold d, character 4, reads 'The cat sat\.', and predicted d, character 4, reads 'The dog",
        ),
        ("The cat", "gold d, character 8, .* lacks the text"),
        ("The cat sat. More.", "gold text ends where predicted d, character 13"),
        ("", "lacks the text"),
    ],
)
def test_other_text_is_refused_with_the_first_difference(marked, text, message):
    with pytest.raises(xlam.XlamError, match=message):
        score([marked("The [X cat] sat.")], [marked(text)])


def test_other_line_ends_and_a_byte_order_mark_are_the_same_text(marked):
    assert score([marked("a\n[X b c]\nd")], [marked("\ufeffa\r\n[X b  c]\r\nd")]) == (1, 0, 0)


def test_conll_files_pair_whatever_their_names(conll, account):
    assert score(conll("gold.conll", *SENTENCES), conll("out.conll", *SENTENCES)) == (3, 0, 0)
    assert not account.notes


def test_a_sentence_left_out_of_conll_does_not_shift_the_rest(conll, account, tmp_path):
    (tmp_path / "run").mkdir()
    for name in ("out.conll", "run/gold.conll"):
        assert score(conll("gold.conll", *SENTENCES), conll(name, *SENTENCES[1:])) == (2, 0, 1)
    assert account.places[NO_PREDICTION] == ["gold:0"]


def test_shuffled_conll_sentences_are_found_by_their_text(conll):
    assert score(conll("gold.conll", *SENTENCES), conll("out.conll", *SENTENCES[::-1])) == (3, 0, 0)


@pytest.mark.parametrize("changed", ["in Old/B-LOC York/I-LOC", "in New/B-LOC", "New/B-LOC York/I-LOC"])
def test_a_changed_or_lost_conll_token_is_refused(conll, changed):
    with pytest.raises(xlam.XlamError, match="gold gold:2"):
        score(conll("gold.conll", *SENTENCES), conll("out.conll", *SENTENCES[:2], changed, *SENTENCES[3:]))


def test_a_prediction_that_goes_on_is_refused(conll):
    with pytest.raises(xlam.XlamError, match="out:5 reads 'More'"):
        score(conll("gold.conll", *SENTENCES), conll("out.conll", *SENTENCES, "More"))


def test_conll_pairs_with_running_text_over_the_same_tokens(conll, marked, account):
    sentences = conll("gold.conll", *SENTENCES)
    running = [
        marked("[PER Ann] sings Yes in [LOC New\nYork]", id="a"),
        marked("Yes Bo [PER doesn't]", id="b"),
    ]
    assert score(sentences, running) == (2, 1, 1)
    assert score(sentences, running[::-1]) == (2, 1, 1)
    assert score(running, sentences) == (2, 1, 1)
    assert NO_PREDICTION not in account.notes


def test_a_sentence_left_out_of_a_conll_document_is_missed(conll, account):
    gold = conll("gold.conll", "-DOCSTART-", *SENTENCES)
    assert score(gold, conll("out.conll", "-DOCSTART-", *SENTENCES[:2], *SENTENCES[3:])) == (2, 0, 1)
    assert account.notes["documents whose prediction has unknown text: gold spans there count as missed"] == 1


def test_relations_survive_other_spacing_and_ids(marked):
    gold = [marked("[C a], [P b]", "2 for 1", id="x"), marked("[C c] [P d]", "2 for 1", id="y")]
    found = [marked("[C a] , [P b] [C c]  [P d]", "2 for 1", "4 for 3", id="all")]
    assert xlam.evaluate(gold, found)["relations"]["exact"]["micro"]["f1"] == 1


def test_a_relation_between_two_gold_documents_is_false(marked, account):
    gold = [marked("[C a] [P b]", "2 for 1", id="x"), marked("[C c] [P d]", "2 for 1", id="y")]
    found = [marked("[C a] [P b] [C c] [P d]", "2 for 1", "4 for 1", "4 for 2", "3 parts_of_same 1", id="z")]
    scores = xlam.evaluate(gold, found, resamples=0)["relations"]
    for table in ("exact", "weak", "gold_spans"):
        assert [scores[table]["micro"][key] for key in ("hits", "false", "missed")] == [1, 2, 1]
    assert list(account.places.values()) == [["y"]]


@pytest.mark.parametrize("seed", range(5))
def test_regrouping_and_reordering_sentences_never_changes_the_score(conll, seed):
    chance = random.Random(seed)
    words = [[f"s{n}e", *chance.choices("ab", k=chance.randint(0, 4))] for n in range(40)]
    gold, found = (
        [" ".join(f"{word}/{chance.choice(['O', 'B-X', 'I-X'])}" for word in own) for own in words]
        for _ in "12"
    )
    expected = score(conll("gold.conll", *gold), conll("out.conll", *found))
    chance.shuffle(found)
    grouped = [line for sentence in found for line in ["-DOCSTART-"] * (chance.random() < 0.3) + [sentence]]
    assert score(conll("gold.conll", *gold), conll("out.conll", *grouped)) == expected


def test_shuffled_sentences_are_found_in_running_text(marked):
    sentences = [f"This is the very same opening, [X number {n}] of them." for n in range(12)]
    gold = [marked(" ".join(sentences[at : at + 3]), id=f"g{at}") for at in range(0, 12, 3)]
    random.Random(0).shuffle(sentences)
    assert score(gold, [marked(sentence, id=f"p:{n}") for n, sentence in enumerate(sentences)]) == (12, 0, 0)


@pytest.mark.parametrize(("name", "format"), [("rows.parquet", None), ("rows.jsonl", "hf")])
def test_a_table_s_rows_pair_with_documents_of_one_sentence_or_several(marked, tmp_path, name, format):
    texts = {"a": "[X Anna] laughs. [X Otto] cries.", "b": "[X Eva] sings."}
    gold = [marked(text, id=id).replace(lang="en") for id, text in texts.items()]
    for documents in (gold, gold[::-1]):
        xlam.write(documents, tmp_path / name, format)
        assert score(documents, tmp_path / name) == score(tmp_path / name, documents) == (3, 0, 0)
