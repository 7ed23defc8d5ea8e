"""Whole experiments on a tiny encoder. The target language is the source's words, copied by `cat`."""

# ruff: noqa: F811

import csv
import json
import shutil

import pytest

import xlam
from tests.mining.conftest import corpus, tiny_encoder  # noqa: F401
from xlam.experiments import experiment
from xlam.mining import model_config

FILE = """
title = "<script>Tea</script>"
setups = ["model-transfer", "data-transfer", "multilingual", "translate-test"]

[source]
lang = "en"
train = "train.jsonl"
tests = {{ "=news|x" = "test.jsonl" }}

[target]
lang = "es"
tests = {{ "=news|x" = "test.es.jsonl" }}

[transfer]
translator = "command:cat"
aligner = "simalign"
encoder = "{aligner}"
projector = "easy"

[translate-test]
translator = "command:cat"
aligner = "simalign"
encoder = "{aligner}"
projector = "easy"

[models.tiny]
encoder = "{encoder}"
layers = 2
tuned_layers = 0
rnn_size = 16
relation_size = 32
rate = 0.02
batch_words = 80
precision = "float32"
epochs = 5
"""


@pytest.fixture(scope="module")
def finished(tmp_path_factory, corpus, tiny_encoder):
    import transformers

    folder = tmp_path_factory.mktemp("experiment")
    aligner = shutil.copytree(tiny_encoder, tmp_path_factory.mktemp("aligner") / "eight-layers")
    transformers.BertModel.from_pretrained(tiny_encoder, num_hidden_layers=8).save_pretrained(aligner)
    xlam.write(corpus(30), folder / "train.jsonl")
    xlam.write(corpus(20, 1), folder / "test.jsonl")
    xlam.write([document.replace(lang="es") for document in corpus(20, 1)], folder / "test.es.jsonl")
    (folder / "x.toml").write_text(FILE.format(encoder=tiny_encoder, aligner=aligner))
    with pytest.MonkeyPatch.context() as patch, xlam.Account() as account:
        patch.setenv("XLAM_CACHE", str(tmp_path_factory.mktemp("cache")))
        patch.setenv("XLAM_NO_CACHE", "1")
        experiment(folder / "x.toml", folder / "out", shard="0/2")
        halfway = (folder / "out/report.md").read_text()
        report = experiment(folder / "x.toml", folder / "out", shard="1/2")
    return folder, report, halfway, account


@pytest.fixture
def moved(finished, tmp_path):
    return shutil.copytree(finished[0], tmp_path / "moved")


def edit(folder, old, new):
    text = (folder / "x.toml").read_text()
    assert old in text
    (folder / "x.toml").write_text(text.replace(old, new))


def test_shards_share_the_cells_and_a_cell_that_was_not_run_stays_empty(finished):
    folder, report, halfway, account = finished
    assert account.counts["cells run"] == len(report.cells) == 3
    assert "| data-transfer | projected | tiny |  |  |" in halfway
    assert "1 of 3 cells have not been run" in halfway
    assert "not been run" not in (folder / "out/report.md").read_text()


def test_every_set_up_learns(finished):
    tables = {(table.tested_on, table.figure): table for table in finished[1].tables}
    for figure in ("spans.exact.micro.f1", "relations.gold_spans.micro.f1"):
        scores = {row.setup: own["=news|x"].value for row, own in tables["target", figure].rows.items()}
        assert list(scores) == ["model-transfer", "translate-test", "data-transfer", "multilingual"]
        assert min(scores.values()) > 0.6
    assert [row.setup for row in tables["source", figure].rows] == [
        "monolingual",
        "data-transfer",
        "multilingual",
    ]


def test_the_csv_leads_to_the_model_and_agrees_with_eval(finished, cli):
    folder = finished[0]
    with (folder / "out/results.csv").open(encoding="utf-8-sig") as file:
        lines = [line for line in csv.DictReader(file) if line["folder"] and line["setup"] == "monolingual"]
    assert lines[0]["test"] == r"\=news|x"
    model = folder / "out" / lines[0]["folder"] / "model"
    result = json.loads(cli("eval", folder / "test.jsonl", "--model", model, "--json").out)
    assert len(lines) == 4
    for line in lines:
        assert float(line["value"]) == pytest.approx(xlam.score.figure(result, line["figure"]), abs=1e-6)


def test_eval_names_a_label_that_training_never_saw(finished, cli, tmp_path):
    with xlam.Account():
        xlam.write(
            xlam.relabel(xlam.read(finished[0] / "test.jsonl"), {"Claim": "New"}), tmp_path / "gold.jsonl"
        )
    outcome = cli("eval", tmp_path / "gold.jsonl", "--model", finished[1].cells[0].folder / "model", "--json")
    assert json.loads(outcome.out)["spans"]["exact"]["labels"]["New"]["missed"] == 20
    assert "20 gold spans with the label New, which training never saw" in outcome.err


def test_names_stay_text_in_the_reports(finished):
    page = (finished[0] / "out/report.html").read_text()
    assert "<script" not in page
    assert "<circle" in page
    assert (finished[0] / "out/report.md").read_text().startswith("# \\<script\\>Tea")
    assert "=news\\|x" in (finished[0] / "out/report.md").read_text()


def test_finished_cells_survive_moving_and_renaming(cli, moved):
    edit(moved, "models.tiny", "models.small")
    outcome = cli("experiment", moved / "x.toml", "-o", moved / "out")
    assert "3 cells that were finished already" in outcome.err
    assert "cells run" not in outcome.err
    assert "small" in outcome.out


@pytest.mark.parametrize(
    ("old", "new", "waiting"),
    [
        ("epochs = 5", "epochs = 4", 3),
        ("[transfer]", "[transfer]\npostprocess = false", 2),
        ("setups =", "seeds = [0, 1]\nsetups =", 3),
    ],
)
def test_a_changed_setting_reruns_just_the_cells_that_it_touches(cli, moved, old, new, waiting):
    edit(moved, old, new)
    assert (
        cli("experiment", moved / "x.toml", "-o", moved / "out", "--dry-run").out.count("to run") == waiting
    )


def test_changed_training_data_reruns_and_a_changed_test_only_predicts(cli, moved):
    def shorten(name):
        xlam.write(list(xlam.read(moved / name))[1:], moved / name)

    shorten("test.jsonl")
    edit(moved, "setups =", "keep_models = false\nsetups =")
    outcome = cli("experiment", moved / "x.toml", "-o", moved / "out")
    assert "3 cells run" in outcome.err
    assert "epoch" not in outcome.err
    assert not list(moved.glob("out/cells/*/model"))
    assert "to run" not in cli("experiment", moved / "x.toml", "-o", moved / "out", "--dry-run").out
    shorten("train.jsonl")
    assert cli("experiment", moved / "x.toml", "-o", moved / "out", "--dry-run").out.count("to run") == 3


def test_a_failed_cell_stops_no_other_and_a_model_gets_only_the_scores_that_it_can_have(
    cli, moved, tiny_encoder
):
    (moved / "empty").mkdir()
    models = [
        ("broken", "document", "empty"),
        ("tagger", "tagger", tiny_encoder),
        ("pairs", "pairs", tiny_encoder),
    ]
    (moved / "y.toml").write_text(
        'limit = 4\n[source]\ntrain = "train.jsonl"\ntests = "test.jsonl"\n'
        + "".join(
            f'[models.{n}]\npreset = "{p}"\nencoder = "{e}"\nepochs = 1\nrnn_size = 8\n' for n, p, e in models
        )
    )
    error = cli("experiment", moved / "y.toml", "-o", moved / "out", fails=True).err
    assert "1 of 3 cells failed" in error
    with (moved / "out/results.csv").open(encoding="utf-8-sig") as file:
        found = {(line["model"], line["figure"].rsplit(".", 2)[0]) for line in csv.DictReader(file)}
    assert found == {("tagger", "spans.exact"), ("pairs", "relations.gold_spans")}


def test_a_label_that_is_never_predicted_is_reported_for_each_cell(moved):
    first, *rest = xlam.read(moved / "test.jsonl")
    rare = first.replace(spans=[span.replace(label="Rare") for span in first.spans])
    xlam.write([rare, *rest], moved / "test.jsonl")
    with xlam.Account() as account:
        experiment(moved / "x.toml", moved / "out")
    places = account.places["tests of a model that have gold spans with a label that is never predicted"]
    assert any(
        place.startswith("monolingual (tiny), seed 0, on source") and "Rare" in place for place in places
    )
    assert "Rare" in (moved / "out/report.md").read_text()


def test_files_and_tests_with_no_relations_neither_teach_nor_score_them(corpus, tiny_encoder, tmp_path):
    xlam.write(corpus(8), tmp_path / "related.jsonl")
    xlam.write([document.replace(relations=[]) for document in corpus(4, 1)], tmp_path / "bare.jsonl")
    both = '["related.jsonl", "bare.jsonl"]'
    model = f'encoder = "{tiny_encoder}"\nepochs = 1\nrnn_size = 8\nrelation_size = 8'
    (tmp_path / "x.toml").write_text(f"[source]\ntrain = {both}\ntests = {both}\n[models.tiny]\n{model}")
    with xlam.Account():
        report = experiment(tmp_path / "x.toml", tmp_path / "out")
    [folder] = (tmp_path / "out/cells").glob("*/model")
    assert [(c.documents, bool(c.relations)) for c in model_config(folder).corpora] == [(8, True), (4, False)]
    columns = {table.figure: table.columns for table in report.tables}
    assert columns["spans.exact.micro.f1"] == ["related", "bare", "mean"]
    assert columns["relations.gold_spans.micro.f1"] == ["related"]
    assert "Nothing has been run" not in (tmp_path / "out/report.md").read_text()


def test_a_corpus_of_unknown_language_is_refused_before_training(corpus, tmp_path):
    xlam.write([document.replace(lang=None) for document in corpus(2)], tmp_path / "a.jsonl")
    (tmp_path / "x.toml").write_text('[source]\ntrain = "a.jsonl"\ntests = ["a.jsonl"]')
    with pytest.raises(xlam.XlamError, match=r"Add lang .* to \[source\]"):
        experiment(tmp_path / "x.toml", tmp_path / "out")
