import numpy as np
import pytest

import xlam
from xlam.alignment import rules
from xlam.alignment.aligners import MAX_PIECES, METHODS, Aligner
from xlam.alignment.sentence import Sentence
from xlam.errors import XlamError
from xlam.runtime.encoder import load_encoder
from xlam.runtime.windows import windows

HOUSE = ["The", "red", "house", "burned", "."], ["La", "casa", "roja", "ardió", "."]
HOUSE_LINKS = [(0, 0), (1, 2), (2, 1), (3, 3), (4, 4)]


def links(*pairs, **options):
    return list(xlam.align_pairs(pairs, **options))


@pytest.mark.parametrize("aligner", METHODS)
def test_every_aligner_links_reordered_words(aligner):
    [found] = links(HOUSE, aligner=aligner)
    assert found == [link for link in HOUSE_LINKS if aligner != "simalign:argmax" or link != (1, 2)]


@pytest.mark.parametrize("blank", ["\u200b", "\u00ad", "\ufeff"])
def test_a_word_with_no_piece_shifts_no_link(blank):
    [found] = links(([blank, *HOUSE[0]], [*HOUSE[1][:2], blank, *HOUSE[1][2:]]))
    assert found == [(i + 1, j + (j >= 2)) for i, j in HOUSE_LINKS]


def test_an_empty_side_has_no_links():
    assert links(([], ["a"]), (["\u200b"], ["a"]), HOUSE) == [[], [], HOUSE_LINKS]


def test_a_special_token_in_the_text_is_text():
    encoder = load_encoder(METHODS["labse"].model, METHODS["labse"].layer)
    assert len(encoder.split(["[SEP]"])[0].ids) > 1


def test_the_tail_beyond_the_window_is_aligned():
    numbers = [str(number) for number in range(100, 700)]
    [found] = links((numbers + HOUSE[0], numbers + HOUSE[1]))
    assert {(600 + i, 600 + j) for i, j in HOUSE_LINKS} <= set(found)


@pytest.mark.parametrize("length", [0, 1, 510, 511, 1500])
def test_windows_answer_for_each_piece_once(length):
    found = windows(length, 510)
    assert [piece for _, kept in found for piece in range(*kept)] == list(range(length))
    assert all(low <= start and end <= high <= low + 510 for (low, high), (start, end) in found)


def test_vectors_do_not_depend_on_the_batch():
    encoder = load_encoder(METHODS["labse"].model, METHODS["labse"].layer)
    sequences = [pieces.ids for pieces in encoder.split(["A red house.", "Tea", "It rained all day today."])]
    for together, sequence in zip(encoder.encode(sequences), sequences, strict=True):
        np.testing.assert_array_equal(together, encoder.encode([sequence])[0])


def test_a_second_run_comes_from_the_cache_and_is_the_same(monkeypatch):
    pair = Sentence(tuple(HOUSE[0])), Sentence(tuple(HOUSE[1]))
    first, [soft] = links(HOUSE), Aligner().soft([pair], ["here"])
    monkeypatch.setattr("xlam.alignment.aligners.load_encoder", None)
    with xlam.Account() as account:
        assert links(HOUSE) == first
        [again] = Aligner().soft([pair], ["here"])
    assert account.counts["alignments found in the cache"] == 2
    assert again.links == HOUSE_LINKS
    np.testing.assert_array_equal(again.similarity, soft.similarity)


@pytest.mark.parametrize("seed", range(20))
def test_the_simalign_rules_are_the_packages(seed):
    from simalign import SentenceAligner

    random = np.random.default_rng(seed)
    source, target = (random.normal(size=(random.integers(1, 9), 6)).astype("f") for _ in range(2))
    similarity = SentenceAligner.get_similarity(source, target)
    forward, backward = SentenceAligner.get_alignment_matrix(similarity)
    np.testing.assert_array_equal(rules.argmax(source, target), forward * backward > 0)
    np.testing.assert_array_equal(rules.itermax(source, target), SentenceAligner.iter_max(similarity) > 0)
    np.testing.assert_array_equal(
        rules.match(source, target), SentenceAligner.get_max_weight_match(similarity) > 0
    )


def test_bad_input_is_refused_with_its_place():
    with pytest.raises(XlamError, match=r"Pair 2: .*list of words"):
        links(HOUSE, ("a house", "una casa"))
    with pytest.raises(XlamError, match=r"Pair 1: .*over the aligner's limit"):
        links((["a"] * (MAX_PIECES + 1), ["b"]))
    with pytest.raises(XlamError, match="model of the type t5"):
        links(HOUSE, encoder="google-t5/t5-small")


def test_a_bitext_keeps_its_lines_and_tokens(cli, tmp_path):
    (tmp_path / "a.txt").write_text(f"\n{' '.join(HOUSE[0])} ||| {' '.join(HOUSE[1])}\nalone |||\n", "utf-8")
    cli("align", tmp_path / "a.txt", "-o", tmp_path / "a.talp")
    assert (tmp_path / "a.talp").read_text() == "\n0-0 1-2 2-1 3-3 4-4\n\n"
