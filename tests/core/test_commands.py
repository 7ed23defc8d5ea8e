import json
import subprocess
import sys
from pathlib import Path

import pytest

import xlam
from xlam.formats import input_format

SAMPLE = Path(__file__).parents[2] / "corpora/sample"
T5 = ["--from", "en", "--translator", "google-t5/t5-small"]


def imported_by(*arguments):
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "xlam_cli", *arguments], capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr[-2000:]
    return {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}


def test_help_loads_no_model_library():
    assert not imported_by("--help") & {"torch", "transformers", "ctranslate2", "numpy"}


def test_transfer_equals_its_three_stages_and_needs_no_torch(cli, tmp_path):
    corpus = SAMPLE / "abstracts"
    cli("translate", corpus, *T5, "--to", "fr", "-o", tmp_path / "translated.jsonl")
    cli("align", tmp_path / "translated.jsonl", "-o", tmp_path / "aligned.jsonl")
    cli("project", tmp_path / "aligned.jsonl", "-o", tmp_path / "staged")
    modules = imported_by("transfer", corpus, *T5, "--to", "fr", "-o", tmp_path / "direct", "--no-cache")
    assert "ctranslate2" in modules and not modules & {"torch", "transformers"}
    direct = list(xlam.read(tmp_path / "direct"))
    assert direct == list(xlam.read(tmp_path / "staged"))
    for source, target in zip(xlam.read(corpus), direct, strict=True):
        assert [(s.id, s.label) for s in target.spans] == [(s.id, s.label) for s in source.spans]
        assert target.relations == source.relations
    assert direct[0].covered(direct[0].spans[2]).startswith("Les yeux rouges")


def test_several_languages_in_one_run(cli, tmp_path):
    options = ["--from", "en", "--to", "zh,ar", "--translations", SAMPLE / "names.{lang}.txt", "-o"]
    assert "{lang}" in cli("transfer", SAMPLE / "names.conll", *options, tmp_path / "a.jsonl", fails=True).err
    cli("transfer", SAMPLE / "names.conll", *options, tmp_path / "{lang}.jsonl")
    for lang, names in [("zh", ["世界卫生组织", "日内瓦"]), ("ar", ["منظمة الصحة العالمية", "جنيف"])]:
        first = next(xlam.read(tmp_path / f"{lang}.jsonl"))
        assert (first.lang, [first.covered(span) for span in first.spans]) == (lang, names)


def test_squad_travels_with_its_questions(cli, tmp_path):
    questions = [
        {
            "id": "1",
            "question": "Where does the river end?",
            "answers": [{"text": "Egypt", "answer_start": 43}],
        },
        {"id": "2", "question": "Who built it?", "answers": [], "is_impossible": True},
    ]
    paragraph = {"context": "The Nile is a very long river. It ends in  Egypt.", "qas": questions}
    (tmp_path / "en.json").write_text(json.dumps({"data": [{"title": "Nile", "paragraphs": [paragraph]}]}))
    options = ["--from", "en", "--to", "es", "--translator", "command:apertium -u eng-spa"]
    cli("transfer", tmp_path / "en.json", *options, "-o", tmp_path / "es.json")
    [found] = json.loads((tmp_path / "es.json").read_text())["data"][0]["paragraphs"]
    first, second = found["qas"]
    assert "río" in first["question"]
    assert first["answers"] == [{"text": "Egipto", "answer_start": found["context"].index("Egipto")}]
    assert (second["answers"], second["is_impossible"]) == ([], True)


@pytest.mark.parametrize(
    ("name", "format"),
    [
        ("a.conll", "conll"),
        ("a.jsonl", "jsonl"),
        ("a.jsonl", "hf"),
        ("a.parquet", "parquet"),
        ("a.json", "label-studio"),
        ("a.jsonl", "doccano"),
    ],
)
def test_a_sentences_label_reaches_every_format_that_holds_it(cli, tmp_path, name, format):
    (tmp_path / "en.conll").write_text("# intent = alarm/set\nWake\tO\nme\tO\n")
    options = [
        "--from",
        "en",
        "--to",
        "es",
        "--translator",
        "command:apertium -u eng-spa",
        "--format",
        format,
    ]
    cli("transfer", tmp_path / "en.conll", *options, "-o", tmp_path / name)
    assert input_format(tmp_path / name) == format
    with xlam.Account():
        assert next(xlam.read(tmp_path / name)).meta["intent"] == "alarm/set"


def test_a_json_lines_file_is_known_by_its_first_telling_record(tmp_path):
    (tmp_path / "a.jsonl").write_text('{"text": "a", "label": []}\n{"text": "ab", "label": [[0, 1, "X"]]}\n')
    assert [len(document.spans) for document in xlam.read(tmp_path / "a.jsonl")] == [0, 1]


def test_show_marks_spans_and_keeps_text_as_text(cli, tmp_path):
    (tmp_path / "a.conll").write_text("[bold]Oslo\tB-LOC\n\x1b[2J:smile:\tO\n")
    assert "[[bold]Oslo]LOC T1  [2J:smile:" in cli("show", tmp_path / "a.conll").out


def test_the_cache_can_be_seen_and_cleared(cli, tmp_path):
    options = ["--from", "en", "--to", "fr", "--translator", "command:cat", "-o", tmp_path / "a.jsonl"]
    cli("translate", SAMPLE / "names.conll", *options)
    assert " translations" in cli("cache").out
    assert " translations" not in cli("cache", "clear").out


def test_cuda_without_a_gpu_is_a_clear_error(cli, tmp_path, monkeypatch):
    monkeypatch.setattr("ctranslate2.get_cuda_device_count", lambda: 0)
    options = [*T5, "--to", "fr", "--device", "cuda", "-o", tmp_path / "out"]
    assert "no CUDA GPU" in cli("transfer", SAMPLE / "abstracts", *options, fails=True).err
    assert not any(tmp_path.iterdir())


def test_the_account_counts_what_is_in_the_output(cli, tmp_path):
    spans = [xlam.Span(id="T1", label="A", start=0, end=2)]
    relations = [xlam.Relation(id="R1", label="r", head="T1", tail="T1")]
    known = xlam.Document(id="a", text="Go on.", lang="en", spans=spans, relations=relations)
    xlam.write([known, known.replace(id="b", unknown=[(3, 5)])], tmp_path / "a.jsonl")
    account = cli("convert", tmp_path / "a.jsonl", tmp_path / "a.conll").err
    assert "In   2 documents, 2 spans, 2 relations\nOut  1 document, 1 span, 0 relations" in account


def test_corrections_are_not_replaced_by_a_corpus_with_none(cli, tmp_path):
    stored = (Path(__file__).parents[1] / "stored/corpus-1.jsonl").read_bytes()
    (tmp_path / "a.jsonl").write_bytes(stored)
    refusal = cli("convert", SAMPLE / "names.conll", tmp_path / "a.jsonl", fails=True).err
    assert "holds another review (document walk" in refusal
    assert (tmp_path / "a.jsonl").read_bytes() == stored


def test_a_corpus_with_nothing_to_carry_is_pointed_out(cli, tmp_path):
    options = [
        "--from",
        "zh",
        "--to",
        "ar",
        "--translations",
        SAMPLE / "names.ar.txt",
        "-o",
        tmp_path / "a.jsonl",
    ]
    assert "no spans to carry over" in cli("transfer", SAMPLE / "names.zh.txt", *options).err


def test_predictions_are_not_projected_over(cli, tmp_path):
    [translated, *_] = xlam.translate(
        xlam.read(SAMPLE / "names.conll", lang="en"), target="ar", translations=SAMPLE / "names.ar.txt"
    )
    predicted = translated.replace(spans=[xlam.Span(id="T1", label="X", start=0, end=3)], unknown=[])
    xlam.write([predicted], tmp_path / "a.jsonl")
    assert "add --back" in cli("project", tmp_path / "a.jsonl", "-o", tmp_path / "b.jsonl", fails=True).err
