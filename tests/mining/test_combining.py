import shutil
from pathlib import Path

import pytest

import xlam
from xlam.mining import model_config

STORED = Path(__file__).parents[1] / "stored"


@pytest.fixture(scope="module")
def other(train, corpus, tiny_encoder, tmp_path_factory):
    """A half-trained model whose encoder spells some words out, so its word pieces are not `model`'s."""
    folder = tmp_path_factory.mktemp("other")
    tokenizer = shutil.copytree(tiny_encoder, folder / "encoder") / "tokenizer.json"
    tokenizer.write_text(tokenizer.read_text().replace('"rained"', '"x1"').replace('"saw"', '"x2"'))
    train(corpus(60), folder / "model", encoder=str(folder / "encoder"), epochs=1, seed=1)
    return folder / "model"


def chances(model, documents):
    return [part.confidence for d in xlam.predict(model, documents) for part in [*d.spans, *d.relations]]


def relations(model, documents):
    found = xlam.predict(model, documents, gold_spans=True)
    return {
        (d.id, r.label, r.head, r.tail): r.confidence
        for d in found
        for r in d.relations
        if r.label == "supports"
    }


def test_models_with_different_word_pieces_answer_as_one(cli, model, other, corpus, facts, tmp_path):
    cli("combine", model, other, "-o", tmp_path / "both")
    gold = corpus(5, 2)
    assert facts(xlam.predict(tmp_path / "both", gold)) == facts(gold)
    first, second, both = (relations(own, gold) for own in (model, other, tmp_path / "both"))
    means = {key: (first[key] + second[key]) / 2 for key in first.keys() & second.keys()}
    assert min(means.values()) < 0.99
    assert {key: both[key] for key in means} == pytest.approx(means, abs=2e-4)
    assert chances(tmp_path / "both", gold)[0] not in (chances(model, gold)[0], chances(other, gold)[0])


def test_a_combination_stands_alone_and_can_be_combined_again(model, corpus, tmp_path):
    copies = [shutil.copytree(model, tmp_path / name) for name in "abc"]
    xlam.combine(copies[:2], tmp_path / "two")
    assert xlam.combine([tmp_path / "two", copies[2]], tmp_path / "three").members == 3
    for folder in [*copies, tmp_path / "two"]:
        shutil.rmtree(folder)
    gold = corpus(3, 2)
    assert chances(tmp_path / "three", gold) == pytest.approx(chances(model, gold), abs=2e-4)
    assert "(members/3/README.md)" in (tmp_path / "three" / "README.md").read_text()


def test_a_stored_combination_still_predicts(corpus, facts, tmp_path):
    folder = shutil.copytree(STORED / "combined-1", tmp_path / "both")
    for number in "12":
        shutil.copytree(STORED / "model-1", folder / "members" / number)
    gold = corpus(3, 2)
    assert model_config(folder).members == 2
    assert facts(xlam.predict(folder, gold)) == facts(xlam.predict(STORED / "model-1", gold)) != facts([])


def test_what_cannot_be_combined_is_named(train, model, other, corpus, tmp_path):
    train(corpus(2), tmp_path / "spans", settings={"relations": None})
    train(corpus(2), tmp_path / "iob2", settings={"scheme": "iob2"})
    for models, output, message in [
        ([model], "new", "two or more"),
        ([model, model], "new", "each named once"),
        ([model, tmp_path / "missing"], "new", "missing is not a model"),
        ([model, tmp_path / "spans"], "new", r"spans has the relation labels \[\]"),
        ([model, tmp_path / "iob2"], "new", "iob2 has the setting scheme at iob2"),
        ([model, other], "spans", "is not empty"),
        ([model, other], other / "inside", "part of the input"),
    ]:
        with pytest.raises(xlam.XlamError, match=message):
            xlam.combine(models, tmp_path / output)
    assert not (tmp_path / "new").exists()


def test_a_missing_member_is_named(model, other, corpus, tmp_path):
    xlam.combine([model, other], tmp_path / "both")
    shutil.rmtree(tmp_path / "both" / "members" / "2")
    with pytest.raises(xlam.XlamError, match="members/2 is no longer there"):
        list(xlam.predict(tmp_path / "both", corpus(1)))
