import json
import re
from pathlib import Path

import pytest

import xlam

GOLD = ["Ann/B-PER sings", "in New/B-LOC York/I-LOC", "Bo/B-PER too"]
FOUND = ["Ann/B-PER sings", "in New York/B-LOC", "Bo/B-PER too"]


def test_the_table_has_labels_means_confusion_and_errors(cli, conll):
    out = cli("eval", conll("gold.conll", *GOLD), conll("out.conll", *FOUND), "--confusion", "--errors").out
    assert re.search(r"PER +100\.0 +100\.0 +100\.0 .* 2 +0 +0", out)
    assert re.search(r"micro +66\.7 +66\.7 +66\.7", out)
    assert re.search(r"\nLOC +\. +\. +1", out)
    assert "gold:1: span, boundary" in out
    assert "gold      LOC [New York]" in out


def test_json_is_what_the_function_returns(cli, conll):
    files = conll("gold.conll", *GOLD), conll("out.conll", *FOUND)
    result = json.loads(cli("eval", *files, "--json").out)
    assert result == xlam.evaluate(*map(xlam.read, files))
    assert result["spans"]["exact"]["macro"]["f1"] == 0.5


def test_two_predictions_get_a_paired_test(cli, conll):
    gold, found = conll("gold.conll", *GOLD * 10), conll("out.conll", *FOUND * 10)
    result = json.loads(cli("eval", gold, found, gold, "--json").out)
    assert [own["name"] for own in result["predictions"]] == [str(found), str(gold)]
    assert result["comparisons"][0]["spans"]["exact"]["micro"]["f1"]["difference"] == pytest.approx(1 / 3)
    assert re.search(r"Spans, exact: micro F1 +\+33\.3 .* significant", cli("eval", gold, found, gold).out)


def test_one_file_with_a_gold_and_a_predicted_column(cli, conll):
    both = conll("both.conll", "Ann/B-PER/B-PER sings/O/B-PER")
    result = json.loads(cli("eval", both, both, "--tag-column", 2, "--json").out)
    assert result["spans"]["exact"]["micro"]["precision"] == 0.5


def test_a_txt_file_is_scored_if_it_holds_tags_and_refused_if_not(cli, conll, tmp_path):
    xlam.write(xlam.read(conll("gold.conll", *GOLD)), tmp_path / "gold.jsonl")
    files = tmp_path / "gold.jsonl", conll("out.txt", *FOUND)
    assert "66.7" in cli("eval", *files).out
    assert "66.7" in cli("eval", *files, "--input-format", "conll").out
    files[1].write_text("Ann sings.")
    assert "plain text, which has no labels" in cli("eval", *files, fails=True).err


def test_nothing_to_score_is_an_error(cli, conll):
    assert "--model" in cli("eval", conll("gold.conll", *GOLD), fails=True).err


def test_the_abstrct_figure_stands_beside_span_scores_and_is_explained(cli, conll, letters):
    gold = conll("gold.conll", *GOLD)
    out = cli("eval", gold, gold, "--protocol", "abstrct", "--tokenizer", letters).out
    assert out.index("Spans, exact") < out.index("AbstRCT protocol") < out.index("padding")


def test_a_label_stays_text_in_the_terminal(cli, marked, tmp_path):
    document = marked("[X a]")
    spans = [document.spans[0].replace(label="[red]\x1b[2J")]
    xlam.write([document.replace(spans=spans)], tmp_path / "gold.jsonl")
    xlam.write([document], tmp_path / "out.jsonl")
    outcome = cli("eval", tmp_path / "gold.jsonl", tmp_path / "out.jsonl", "--errors", "--confusion")
    assert "[red]" in outcome.out
    assert "\x1b" not in outcome.out + outcome.err


def test_a_model_in_the_place_of_a_prediction_is_named(cli, conll, tmp_path):
    model = Path(__file__).parents[1] / "stored" / "model-1"
    assert f"--model {model}" in cli("eval", conll("gold.conll", *GOLD), model, fails=True).err
    named = cli("eval", conll("gold.conll", *GOLD), model, "--input-format", "conll", fails=True)
    assert f"--model {model}" in named.err
    swapped = cli("predict", conll("gold.conll", *GOLD), model, "-o", tmp_path / "out.jsonl", fails=True)
    assert "is a model, not a corpus" in swapped.err
