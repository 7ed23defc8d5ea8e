import json
import shutil
from pathlib import Path

import pytest

import xlam
from xlam.document import Document, Origin
from xlam.mining import sections as cutting
from xlam.mining.presets import Settings
from xlam.mining.sections import sections, with_sentences
from xlam.text.tokens import split_on_spaces

STORED = Path(__file__).parents[1] / "stored" / "model-1"


def covered(document):
    return [document.covered(span) for span in document.spans]


def test_gold_labels_do_not_reach_the_model_and_other_fields_stay(model, corpus):
    gold = corpus(1)[0]
    odd = gold.replace(spans=[s.replace(end=s.end - 1) for s in gold.spans], unknown=[(0, 2)], meta={"k": 1})
    [found], [blind] = (list(xlam.predict(model, [d])) for d in (odd, gold.replace(spans=[], relations=[])))
    assert found == blind.replace(meta={"k": 1})
    assert all(0.5 < part.confidence <= 1 for part in [*found.spans, *found.relations])


def test_gold_spans_are_kept_exactly(model, corpus, facts):
    gold = corpus(5, 2)
    found = list(
        xlam.predict(model, [d.replace(spans=d.spans[::-1], relations=[]) for d in gold], gold_spans=True)
    )
    assert [document.spans for document in found] == [document.spans[::-1] for document in gold]
    assert facts(found) == facts(gold)


def test_a_gold_label_that_the_model_never_saw_is_noted(model, corpus):
    gold = corpus(1)[0]
    with xlam.Account() as account:
        [found] = xlam.predict(
            model, [gold.replace(spans=[s.replace(label="X") for s in gold.spans])], gold_spans=True
        )
    assert account.notes == {"spans labelled X, which the model never saw": len(found.spans)}


def test_a_result_does_not_depend_on_the_other_documents(model, corpus, facts):
    documents = [*corpus(4, 2), Document(id="empty", text="", lang="en"), *corpus(4, 3)]
    together = list(xlam.predict(model, documents))
    alone = [found for document in documents for found in xlam.predict(model, [document])]
    assert facts(together) == facts(alone)
    chances = [
        [part.confidence for d in run for part in [*d.spans, *d.relations]] for run in (together, alone)
    ]
    assert chances[0] == pytest.approx(chances[1], abs=2e-4)


@pytest.mark.parametrize("most_words", [8_000, 60])
def test_a_sentence_longer_than_the_window_is_labelled_to_its_end(model, monkeypatch, most_words):
    monkeypatch.setattr(cutting, "SECTION_WORDS", most_words)
    text = "We saw pain fell . " * 100
    given = Document(id="long", text=text, sentences=[(0, len(text) - 1)], tokens=split_on_spaces(text))
    [found] = xlam.predict(model, [given])
    assert (found.sentences, found.tokens) == (given.sentences, given.tokens)
    assert covered(found) == ["pain fell"] * 100


def test_a_word_with_no_piece_shifts_nothing(model):
    text = "\u00ad We \u200d saw pain fell . So tea helps mood ."
    sentences = [(0, text.index(" So")), (text.index("So"), len(text))]
    documents = [
        Document(id="holes", text=text, sentences=sentences, tokens=split_on_spaces(text)),
        Document(id="only holes", text="\u00ad", sentences=[(0, 1)], tokens=[(0, 1)]),
    ]
    assert covered(next(xlam.predict(model, documents))) == ["pain fell", "tea helps mood"]


@pytest.mark.parametrize(
    "heading", ["# Results", "## 2. Results", "<H1>2 Results</H1>", "2 Results", "Results\n---", "RESULTS"]
)
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_paper_is_cut_at_its_headings_and_an_abstract_is_not(heading, newline):
    for repeats, expected in [(2, 1), (200, 3)]:
        text = "\ufeff" + f"{heading}\n\n{'It rained today. ' * repeats}\n\n".replace("\n", newline) * 3
        found = sections(with_sentences(Document(id="paper", text=text), "en"))
        assert len(found) == expected
        assert all(text[slice(*section[0])] == heading.split("\n")[0] for section in found)


@pytest.mark.parametrize("suffix", [".md", ".txt"])
def test_a_text_file_is_one_document_with_offsets_into_the_file(cli, model, corpus, tmp_path, suffix):
    parts = corpus(150, 2)
    text = "\ufeff" + "".join(f"## It rained\r\n\r\n{part.text}\r\n\r\n" for part in parts)
    (tmp_path / f"paper{suffix}").write_bytes(text.encode())
    cli("predict", model, tmp_path / f"paper{suffix}", "--from", "en", "-o", tmp_path / "out.jsonl")
    [found] = xlam.read(tmp_path / "out.jsonl")
    assert (found.id, found.text) == ("paper", text)
    assert [words for words in covered(found) if "rained" not in words and "#" not in words] == [
        words for part in parts for words in covered(part)
    ]
    assert all(
        text.count("##", found.spans[int(r.head[1:]) - 1].end, found.spans[int(r.tail[1:]) - 1].start) == 0
        for r in found.relations
    )


@pytest.mark.parametrize(
    "text", ["", " \n", "| a | 1 |\n|---|---|\n$$\\sum_i x^2$$ [SEP] <script>", "x" * 3000]
)
def test_odd_texts_go_through(cli, model, tmp_path, text):
    (tmp_path / "in.md").write_text(text)
    outcome = cli("predict", model, tmp_path / "in.md", "--from", "en", "-o", tmp_path / "out.jsonl")
    assert [document.text for document in xlam.read(tmp_path / "out.jsonl")] == [text]
    assert ("files with no text" in outcome.err) == (not text.strip())


def test_shards_equal_one_run(cli, model, corpus, tmp_path, monkeypatch):
    monkeypatch.setattr("xlam.runtime.blocks.BLOCK_DOCUMENTS", 3)
    xlam.write(corpus(10, 2), tmp_path / "in.jsonl")
    cli("predict", model, tmp_path / "in.jsonl", "-o", tmp_path / "whole.jsonl")
    for shard in (0, 1):
        cli(
            "predict",
            model,
            tmp_path / "in.jsonl",
            "-o",
            tmp_path / f"{shard}.jsonl",
            "--shard",
            f"{shard}/2",
        )
    cli("merge", tmp_path / "0.jsonl", tmp_path / "1.jsonl", "-o", tmp_path / "merged.jsonl")
    assert (tmp_path / "merged.jsonl").read_text() == (tmp_path / "whole.jsonl").read_text()


def test_the_commands_train_and_merge_parts(cli, corpus, tiny_encoder, tmp_path):
    documents = [
        d.replace(
            spans=[s.replace(label="Unit") for s in d.spans],
            relations=[d.relations[-1].replace(label="parts_of_same")],
        )
        for d in corpus(40)
    ]
    xlam.write(documents[:30], tmp_path / "one.jsonl")
    xlam.write(documents[30:], tmp_path / "two.jsonl")
    changes = [
        "rnn_size=16",
        "relation_size=32",
        "rate=0.01",
        "batch_words=60",
        "precision=float32",
        "layers=none",
    ]
    options = [
        "--encoder",
        tiny_encoder,
        "--epochs",
        5,
        *(part for change in changes for part in ("--set", change)),
    ]
    outcome = cli(
        "train",
        tmp_path / "one.jsonl",
        tmp_path / "two.jsonl",
        "--dev",
        tmp_path / "two.jsonl",
        "-o",
        tmp_path / "m",
        *options,
    )
    assert "epoch 5 of 5: loss" in outcome.err and "40 documents" in outcome.err
    cli("predict", tmp_path / "m", tmp_path / "two.jsonl", "--merge-parts", "-o", tmp_path / "out.jsonl")
    for found, gold in zip(xlam.read(tmp_path / "out.jsonl"), documents[30:], strict=True):
        assert [span.ranges for span in found.spans] == [span.ranges for span in xlam.merge_parts(gold).spans]
    assert (
        "NAME=VALUE"
        in cli("train", tmp_path / "one.jsonl", "-o", tmp_path / "m", "--set", "rate", fails=True).err
    )


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("xlam.json", '{"xlam": 2}', "upgrade xlam"),
        ("heads.safetensors", "cut", "damaged or incomplete"),
        ("encoder/tokenizer.json", "{", "damaged or incomplete"),
    ],
)
def test_a_damaged_model_gets_one_clear_error(model, corpus, tmp_path, name, content, message):
    copy = shutil.copytree(model, tmp_path / "copy")
    (copy / name).write_text(content)
    with pytest.raises(xlam.XlamError, match=message):
        list(xlam.predict(copy, corpus(1)))


def test_a_stored_model_still_predicts():
    text = "It rained today. We saw sleep rose. We saw pain fell. So tea helps mood. "
    [found] = xlam.predict(STORED, [Document(id="stored", text=text)], lang="en")
    assert covered(found) == ["sleep rose", "pain fell", "tea helps mood"]
    assert [(r.label, r.head, r.tail) for r in found.relations] == [
        ("contradicts", "T1", "T3"),
        ("supports", "T2", "T3"),
    ]


def test_front_matter_is_read_apart_from_a_short_paper():
    text = "---\ntitle: Faster cloth\nyear: 2020\n---\n\n# Abstract\n\nIt is fast. We show that.\n"
    _, body = sections(with_sentences(Document(id="paper", text=text), "en"))
    assert [text[start:end] for start, end in body] == ["# Abstract", "It is fast.", "We show that."]


def test_settings_added_since_a_model_was_saved_do_not_change_its_keys():
    saved = json.loads((STORED / "xlam.json").read_text())["settings"]
    assert Settings(**saved).model_dump() == saved


def test_a_prediction_does_not_inherit_what_a_projection_lost(model, corpus):
    [source] = corpus(1)
    translated = source.replace(origin=Origin(source=source, segments=[], lost={"T1": "no link"}))
    [found] = xlam.predict(model, [translated])
    assert (found.origin.source, found.origin.lost) == (source, {})


def test_conll_named_txt_is_predicted_as_a_corpus(cli, model, tmp_path):
    (tmp_path / "test.txt").write_text("we O\nsaw O\npain B-Premise\n\nso O\ntea B-Claim\n")
    cli("predict", model, tmp_path / "test.txt", "-o", tmp_path / "out.jsonl")
    assert [document.text for document in xlam.read(tmp_path / "out.jsonl")] == ["we saw pain", "so tea"]
