import json
import shutil
from contextlib import contextmanager

import pytest
import torch
from safetensors.torch import load_file

import xlam
from xlam.document import Document, Relation, Span
from xlam.mining import loop, model_config, network
from xlam.mining.int8 import Int8Bert
from xlam.mining.splits import document_folds
from xlam.text.excerpts import excerpt
from xlam.text.sentences import segmented

SMALL_SCIARG = {
    "relation_layers": 1,
    "relation_size": 16,
    "relation_filters": 16,
    "rnn_layers": 1,
    "dropout": 0,
}
SMALL_SCIARG |= {"relation_dropout": 0, "rnn_dropout": 0, "relation_batch": 16, "relation_rate": 0.02}


def weights(folder):
    return load_file(folder / "heads.safetensors") | load_file(folder / "encoder" / "model.safetensors")


def same_weights(one, other):
    first, second = weights(one), weights(other)
    return all(torch.equal(first[name], second[name]) for name in first)


def overlap(one, other):
    return 2 * len(one & other) / (len(one) + len(other))


def test_document_learns_spans_and_relations(model, corpus, facts):
    test = corpus(20, 2)
    assert facts(xlam.predict(model, test)) == facts(test)


def test_the_folder_stands_alone_and_holds_no_pickle(model, corpus, facts, tiny_encoder, tmp_path):
    copy = shutil.copytree(model, tmp_path / "copy")
    assert {file.suffix for file in copy.rglob("*") if file.is_file()} == {".json", ".md", ".safetensors"}
    (copy / "xlam.json").write_text((copy / "xlam.json").read_text().replace(tiny_encoder, "gone/away"))
    assert facts(xlam.predict(copy, corpus(3))) == facts(corpus(3))
    config, card = model_config(copy), (copy / "README.md").read_text()
    [run] = config.runs
    assert f"| **{run.best}** | {run.epochs[run.best - 1]['loss']:.3f} | 1.000 | 1.000 |" in card
    assert "| train | corpus | en | 60 |" in card


def test_tagger_learns_spans_from_sentences_and_says_that_it_skips_relations(train, corpus, facts, tmp_path):
    config, account = train(corpus(40), tmp_path, preset="tagger", epochs=4, settings={"batch": 8})
    assert facts(xlam.predict(tmp_path, corpus(5, 2))) == (facts(corpus(5, 2))[0], set())
    assert account.counts["relations not used: the preset tagger learns spans only"] == len(
        facts(corpus(40))[1]
    )
    assert config.relations == []


def test_pairs_learns_from_a_pair_file(train, corpus, facts, tmp_path):
    with xlam.Account():
        xlam.write(corpus(40), tmp_path / "pairs.tsv", "pairs")
    settings = {"relation_rate": 0.01, "encoder_rate": 0.005, "relation_batch": 8, "negatives": 2}
    train(xlam.read(tmp_path / "pairs.tsv"), tmp_path / "m", preset="pairs", epochs=8, settings=settings)
    for test in (corpus(10, 2), list(xlam.read(tmp_path / "pairs.tsv"))):
        assert overlap(facts(xlam.predict(tmp_path / "m", test, gold_spans=True))[1], facts(test)[1]) > 0.9
    with pytest.raises(xlam.XlamError, match="--gold-spans"):
        xlam.predict(tmp_path / "m", test)


@pytest.mark.parametrize("reversed_relations", [True, False])
def test_sciarg_learns_end_to_end(train, corpus, facts, tmp_path, reversed_relations):
    settings = SMALL_SCIARG | {"reversed_relations": reversed_relations, "batch": 4}
    train(corpus(40), tmp_path, preset="sciarg", epochs=6, settings=settings)
    found, gold = facts(xlam.predict(tmp_path, corpus(10, 2))), facts(corpus(10, 2))
    assert min(map(overlap, found, gold)) > 0.85
    assert len(weights(tmp_path)["relater.classify.bias"]) == (5 if reversed_relations else 3)


def test_folds_keep_the_best_of_each_model_and_never_part_a_paper(train, corpus, tmp_path):
    papers = [d.replace(meta={"paper": f"p{number % 3}"}) for number, d in enumerate(corpus(12))]
    config, _ = train(papers, tmp_path, preset="sciarg", folds=3, epochs=2, settings=SMALL_SCIARG)
    for runs, name in [(config.runs[:3], "span F1"), (config.runs[3:], "relation F1")]:
        [kept] = [run for run in runs if run.kept]
        assert kept.epochs[kept.best - 1][name] == max(epoch[name] for run in runs for epoch in run.epochs)
    with pytest.raises(xlam.XlamError, match="4 folds need 4 documents or papers, and there are 3"):
        train(papers, tmp_path, folds=4)


def test_the_best_epoch_is_kept_and_patience_stops(train, corpus, tmp_path, monkeypatch):
    scores = iter([0.2, 0.9, 0.5, 0.4, 1.0])
    monkeypatch.setattr("xlam.mining.courses.dev_scores", lambda *_, **__: {"span F1": next(scores)})
    settings = {"decay": False, "patience": 2, "average_from": None}
    config, _ = train(corpus(4), tmp_path / "five", dev=corpus(2, 1), epochs=5, settings=settings)
    train(corpus(4), tmp_path / "two", epochs=2, settings=settings)
    assert (len(config.runs[0].epochs), config.runs[0].best) == (4, 2)
    assert same_weights(tmp_path / "five", tmp_path / "two")


def test_averaging_keeps_the_mean_of_the_later_steps_and_does_not_steer_them(train, corpus, tmp_path):
    settings = {"decay": False, "batch_words": 10**6, "average_from": None}
    for epochs in (2, 3, 4):
        train(corpus(4), tmp_path / str(epochs), epochs=epochs, settings=settings)
    train(corpus(4), tmp_path / "mean", epochs=4, settings=settings | {"average_from": 0.25})
    steps = [weights(tmp_path / str(epochs)) for epochs in (2, 3, 4)]
    for name, found in weights(tmp_path / "mean").items():
        torch.testing.assert_close(found, torch.stack([step[name] for step in steps]).mean(0))
    assert not same_weights(tmp_path / "mean", tmp_path / "4")


class Killer(xlam.Account):
    """Stops the run after some steps of training."""

    def __init__(self, steps):
        super().__init__()
        self.steps = steps

    @contextmanager
    def progress(self, task, total):
        def advance(_):
            self.steps -= "epoch" in task
            if not self.steps:
                raise KeyboardInterrupt

        yield advance


@pytest.mark.parametrize(
    "options",
    [
        {"settings": {"batch_words": 40, "precision": "auto"}},
        {"settings": {"batch_words": 40, "average_from": 0.1}},
        {"preset": "sciarg", "folds": 2, "settings": SMALL_SCIARG},
    ],
)
def test_a_killed_run_resumes_to_the_very_same_weights(train, corpus, tmp_path, monkeypatch, options):
    monkeypatch.setattr(loop, "SAVE_EVERY_SECONDS", 0)
    options = {**options, "epochs": 2, "seed": 3}
    whole, _ = train(corpus(8), tmp_path / "whole", **options)
    for steps in (3, 3):
        with Killer(steps), pytest.raises(KeyboardInterrupt):
            train(corpus(8), tmp_path / "killed", **options)
    with pytest.raises(xlam.XlamError, match="not finished"):
        xlam.predict(tmp_path / "killed", [])
    with Killer(10**6) as resumed, Killer(10**6) as fresh:
        assert train(corpus(8), tmp_path / "killed", **options)[0] == whole
        taken = 10**6 - fresh.steps
        train(corpus(8), tmp_path / "other", **options | {"seed": 4})
    assert resumed.steps == 10**6 and taken < 10**6 - fresh.steps - taken - 3
    assert same_weights(tmp_path / "whole", tmp_path / "killed")
    assert not same_weights(tmp_path / "whole", tmp_path / "other")
    assert not (tmp_path / "killed" / ".checkpoints").exists()


def test_a_checkpoint_of_other_data_is_not_resumed(train, corpus, tmp_path, monkeypatch):
    monkeypatch.setattr(loop, "SAVE_EVERY_SECONDS", 0)
    changed = [document.replace(text=document.text.replace("pain", "mood")) for document in corpus(12)]
    with Killer(1), pytest.raises(KeyboardInterrupt):
        train(changed, tmp_path / "killed")
    for name in ("killed", "clean"):
        train(corpus(12), tmp_path / name)
    assert same_weights(tmp_path / "killed", tmp_path / "clean")


def test_labels_in_unknown_text_change_nothing(train, corpus, tmp_path):
    """Neither do the relations that touch it."""
    base = corpus(6)
    doubtful = segmented(base[0])
    doubtful = doubtful.replace(unknown=[doubtful.sentences[-1]])
    other = doubtful.replace(relations=[r.replace(head=r.tail, tail=r.head) for r in doubtful.relations])
    _, account = train([doubtful, *base[1:]], tmp_path / "one")
    train([other, *base[1:]], tmp_path / "other")
    assert same_weights(tmp_path / "one", tmp_path / "other")
    assert account.notes["relations not learned: they touch unknown text"] == len(doubtful.relations)
    train([doubtful, *base[1:]], tmp_path / "one", preset="tagger")
    train(
        [doubtful.replace(spans=doubtful.spans[:-1], relations=[]), *base[1:]],
        tmp_path / "other",
        preset="tagger",
    )
    assert same_weights(tmp_path / "one", tmp_path / "other")


def test_a_corpus_with_no_relations_does_not_teach_their_absence(train, corpus, facts, tmp_path):
    unrelated = [document.replace(relations=[]) for document in corpus(90, 5)]
    train({"related": corpus(30), "spans only": unrelated}, tmp_path, epochs=5)
    found = list(xlam.predict(tmp_path, corpus(10, 2), gold_spans=True))
    assert facts(found) == facts(corpus(10, 2))
    assert min(relation.confidence for document in found for relation in document.relations) > 0.6


def test_what_cannot_be_learned_is_counted(train, corpus, tmp_path):
    first, *rest = (document for document in corpus(12) if len(document.spans) == 4)
    claim = first.spans[-1]
    nested = Span(id="N", label="Premise", start=claim.start, end=claim.start + 3)
    more = [
        Relation(id="A", label="supports", head="T3", tail="T3"),
        Relation(id="B", label="supports", head="T4", tail="T3"),
    ]
    odd = first.replace(spans=[*first.spans, nested], relations=[*first.relations, *more])
    dev = [first.replace(spans=[claim.replace(label="Aside")], relations=[])]
    _, account = train([odd], tmp_path, dev=dev, settings={"reach": 3})
    assert rest and dict(account.notes) == {
        "dev spans labelled Aside, which training never saw": 1,
        "spans left out: they overlap a longer span, which tags cannot show": 1,
        "relations not learned: they join a span to itself": 1,
        "relations not learned: their pair of spans already has another": 1,
        "relations not learned: their spans are too far apart (see the setting `reach`)": 1,
    }


def test_a_long_document_is_learned_in_passages_that_cut_no_relation(train, corpus, facts, tmp_path):
    text, spans, relations = "", [], []
    for part in corpus(120):
        spans += [
            s.replace(id=part.id + s.id, start=s.start + len(text), end=s.end + len(text)) for s in part.spans
        ]
        relations += [
            r.replace(id=part.id + r.id, head=part.id + r.head, tail=part.id + r.tail) for r in part.relations
        ]
        text += part.text
    long = xlam.Document(id="long", text=text, lang="en", spans=spans, relations=relations)
    _, account = train([long], tmp_path, epochs=12)
    assert not account.notes
    assert min(map(overlap, facts(xlam.predict(tmp_path, [long])), facts([long]))) > 0.8


def test_document_learns_from_sentences_with_no_document_boundaries(train, corpus, facts, tmp_path):
    def sentences(documents):
        split = map(segmented, documents)
        return [excerpt(d, stretch, f"{d.id}:{stretch[0]}") for d in split for stretch in d.sentences]

    config, _ = train(sentences(corpus(40)), tmp_path, epochs=5)
    assert config.relations == []
    assert facts(xlam.predict(tmp_path, sentences(corpus(5, 2)))) == facts(sentences(corpus(5, 2)))


def test_a_token_across_two_sentences_and_spans_with_no_gaps_are_learnable(train, tmp_path):
    spans = [Span(id="A", label="X", start=0, end=9), Span(id="B", label="X", start=10, end=13)]
    odd = xlam.Document(
        id="odd",
        text="pain fell tea",
        spans=spans,
        relations=[Relation(id="R", label="supports", head="A", tail="B")],
        sentences=[(0, 7), (7, 13)],
        tokens=[(0, 4), (5, 9), (10, 13)],
    )
    config, account = train([odd], tmp_path, epochs=20)
    assert config.runs[0].epochs[-1]["loss"] < 1 and not account.notes


def test_frozen_layers_that_do_not_fit_in_memory_give_the_same_model(train, corpus, tmp_path, monkeypatch):
    kept, _ = train(corpus(8), tmp_path / "kept")
    monkeypatch.setattr(network, "KEPT_BYTES", 2_000)
    again, _ = train(corpus(8), tmp_path / "again")
    assert again.runs[0].epochs[0]["loss"] == pytest.approx(kept.runs[0].epochs[0]["loss"], rel=1e-3)


@pytest.mark.parametrize(("limit", "used"), [(1, True), (-1, False)])
def test_int8_is_used_only_where_it_costs_little(train, corpus, facts, tmp_path, monkeypatch, limit, used):
    monkeypatch.setattr("xlam.mining.training.INT8_MOST_COST", limit)
    config, _ = train(corpus(40), tmp_path / "m", epochs=5, settings={"precision": "auto"})
    calls, encode = [], Int8Bert.encode
    monkeypatch.setattr(Int8Bert, "encode", lambda *given: calls.append(1) or encode(*given))
    assert facts(xlam.predict(tmp_path / "m", corpus(5, 2), device="cpu"))[0] == facts(corpus(5, 2))[0]
    assert config.int8 == bool(calls) == used
    assert abs(config.int8_cost) < 0.02


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        (lambda _: [], {}, "no documents"),
        (lambda d: [d.replace(spans=[], relations=[])], {}, "no spans to learn from"),
        (lambda d: [d.replace(unknown=[(0, len(d.text))])], {}, "All of the training text is unknown"),
        (lambda d: [d.replace(relations=[])], {"preset": "pairs"}, "no relations"),
        (lambda d: [d.replace(lang=None)], {}, "--from"),
        (lambda d: [d], {"dev": []}, "dev: there are no documents"),
        (lambda d: [d], {"preset": "best"}, "Use one of: document, tagger"),
        (lambda d: [d], {"settings": {"speed": 2}}, "no setting 'speed'"),
        (lambda d: [d], {"epochs": 0}, "epochs: Input should be greater than 0"),
        (lambda d: [d], {"dev": [], "folds": 2}, "not both"),
        (lambda d: [d], {"settings": {"rate": 1e30}, "epochs": 4}, "no longer a number"),
    ],
)
def test_bad_input_gets_one_clear_error(train, corpus, tmp_path, change, options, message):
    with pytest.raises(xlam.XlamError, match=message):
        train(change(corpus(1)[0]), tmp_path / "model", **options)
    assert not (tmp_path / "model" / "xlam.json").exists()


def test_a_folder_loses_none_of_its_files(train, corpus, tmp_path):
    (tmp_path / "README.md").write_text("mine")
    with pytest.raises(xlam.XlamError, match="would replace"):
        train(corpus(2), tmp_path)
    (tmp_path / "README.md").rename(tmp_path / "notes.md")
    for seed in (1, 2):
        train(corpus(2), tmp_path, seed=seed)
    assert (tmp_path / "notes.md").read_text() == "mine"
    assert json.loads((tmp_path / "xlam.json").read_text())["seed"] == 2


def test_a_dev_corpus_with_no_relations_does_not_judge_them(train, corpus, tmp_path):
    bare = [document.replace(relations=[]) for document in corpus(10, 2)]
    alone, beside = (
        train(corpus(30), tmp_path / str(len(dev)), dev=dev, epochs=3)[0].runs[0].epochs[-1]["relation F1"]
        for dev in ({"related": corpus(10, 1)}, {"related": corpus(10, 1), "bare": bare})
    )
    assert beside == alone > 0


def test_folds_keep_a_sentence_with_its_translation_in_files_with_no_ids():
    english, spanish = ([Document(id=f"{name}:{n}", text="a") for n in range(40)] for name in ("en", "es"))
    homes = document_folds([english, spanish, english[:15]], 4, 0)
    assert homes[:40] == homes[40:80]
    assert homes[:15] == homes[80:]
    assert sorted(homes[:40]) == [fold for fold in range(4) for _ in range(10)]
    named = [Document(id=f"d{n}", text="a") for n in range(40)]
    rows = [Document(id=f"d{n}:{row}", text="a") for n in range(40) for row in range(2)]
    for other, each in [(spanish, 1), (rows, 2)]:
        homes = document_folds([named, other], 4, 0)
        assert homes[40:] == [home for home in homes[:40] for _ in range(each)]
    papers = [Document(id=f"pmid:{7**n}", text="a") for n in range(8)]
    assert sorted(document_folds([papers], 4, 0)) == [0, 0, 1, 1, 2, 2, 3, 3]


def test_a_combined_model_is_not_trained_over(train, corpus, model, tmp_path):
    xlam.combine([model, shutil.copytree(model, tmp_path / "copy")], tmp_path / "both")
    with pytest.raises(xlam.XlamError, match="would replace"):
        train(corpus(2), tmp_path / "both")
