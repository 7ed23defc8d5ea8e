import pytest

import xlam
from xlam import Document, Relation, Span, XlamError

CLEAN = "Paris\tB-LOC\n#\tO\n1\tO\n\nNew\tB-ARGM-LOC\nYork\tI-ARGM-LOC\nUN\tB-ORG\n\n"
EXPECTED = [("Paris # 1", [("LOC", "Paris")]), ("New York UN", [("ARGM-LOC", "New York"), ("ORG", "UN")])]


def read(tmp_path, text, **options):
    (tmp_path / "a.conll").write_bytes(text.encode())
    return list(xlam.read(tmp_path / "a.conll", **options))


def summary(documents):
    return [(d.text, [(s.label, d.covered(s)) for s in d.spans]) for d in documents]


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        CLEAN.replace("\t", " "),
        CLEAN.replace("\t", "   "),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", " \n"),
        CLEAN.replace("\n", "\t\n"),
        "\ufeff" + CLEAN,
        "\n\n" + CLEAN.replace("\n\n", "\n\n\n"),
        CLEAN.rstrip("\n"),
        "token\ttag\n" + CLEAN,
        "# a comment\n" + CLEAN.replace("\n\nNew", "\n\n# id = 2\nNew"),
        CLEAN.replace("\t", "\tNN\t"),
        "-DOCSTART- -X- O\n\n" + CLEAN.replace("\n\nNew", "\n\n-DOCSTART- -X- O\n\nNew"),
    ],
)
def test_files_as_people_save_them(tmp_path, text):
    assert summary(read(tmp_path, text)) == EXPECTED


@pytest.mark.parametrize(
    ("tags", "repairs"),
    [("B-A I-A B-A O B-B", 0), ("I-A I-A B-A O I-B", 2), ("B-A E-A S-A O S-B", 0), ("B-A L-A U-A O U-B", 0)],
)
def test_every_scheme_gives_the_same_spans(tmp_path, tags, repairs):
    text = "".join(f"{word} {tag}\n" for word, tag in zip("abcde", tags.split(), strict=True))
    with xlam.Account() as account:
        assert summary(read(tmp_path, text)) == [("a b c d e", [("A", "a b"), ("A", "c"), ("B", "e")])]
    assert account.notes.total() == repairs


@pytest.mark.parametrize("odd", ["\u2028", "\x0c", "\xa0", "\x85"])
@pytest.mark.parametrize("separator", ["\t", " "])
def test_odd_white_space_splits_nothing(tmp_path, odd, separator):
    [document] = read(tmp_path, f"10{odd}mg{separator}B-DOSE\nnow{separator}O\n")
    assert document.words_in((0, 99)) == [f"10{odd}mg", "now"]


def test_ids_comments_and_documents(tmp_path):
    first, second = read(tmp_path, "# intent = find\n1\ta\tfind\tB-X\n\n1\tb\tfind\tO\n")
    assert (first.id, first.meta, second.id, second.text) == ("a:0", {"intent": "find"}, "a:1", "b")
    [whole] = read(tmp_path, "-DOCSTART- O\n\n" + CLEAN)
    assert len(whole.sentences) == 2


def test_a_bad_tag_names_its_line(tmp_path):
    with pytest.raises(XlamError, match=r"a\.conll, line 6: column 2 must hold a tag.*York"):
        read(tmp_path, CLEAN.replace("I-ARGM-LOC", "place"))


def test_what_conll_cannot_hold_is_named(tmp_path):
    spans = [Span(id="T1", label="A", start=0, end=7), Span(id="T2", label="B", start=4, end=7)]
    relations = [Relation(id="R1", label="in", head="T2", tail="T1")]
    document = Document(id="d", text="One two.", lang="en", spans=spans, relations=relations)
    with xlam.Account() as account:
        xlam.write([document], tmp_path / "a.conll")
    assert (tmp_path / "a.conll").read_text() == "One\tB-A\ntwo\tI-A\n.\tO\n\n"
    assert account.places == {
        "relations left out: CoNLL cannot hold them": ["d"],
        "spans left out: they overlap a longer span, which tags cannot show": ["d T2"],
    }


def test_unknown_text_is_set_aside_and_never_written_as_outside(tmp_path):
    document = Document(id="d", text="It is known. It is not.", lang="en", unknown=[(19, 22)])
    aside = tmp_path / "a.conll.unknown.jsonl"
    with xlam.Account():
        xlam.write([document], tmp_path / "a.conll")
        assert [d.text for d in xlam.read(tmp_path / "a.conll")] == ["It is known ."]
        assert [(d.text, d.unknown) for d in xlam.read(aside)] == [("It is not.", [(6, 9)])]
        xlam.write([document], tmp_path / "a.conll", keep_unknown=True)
    assert "not\tO" in (tmp_path / "a.conll").read_text()
    assert not aside.exists()


def test_abstrct_has_its_published_sentence_counts(shared):
    with xlam.Account():
        sizes = {path.stem: sum(1 for _ in xlam.read(path)) for path in (shared / "abstrct/en").iterdir()}
    assert sizes == {"train": 4404, "dev": 679, "neoplasm": 1251, "glaucoma": 1247, "mixed": 1147}


@pytest.mark.parametrize(
    "text", [CLEAN, "-DOCSTART- O\n\n# a\n" + CLEAN.replace("\t", " NN ").replace("\n", "\r\n")]
)
def test_conll_named_txt_keeps_its_labels(tmp_path, text):
    (tmp_path / "train.txt").write_bytes(text.encode())
    with xlam.Account():
        found = summary(xlam.read(tmp_path / "train.txt"))
    assert [span for _, spans in found for span in spans] == [span for _, own in EXPECTED for span in own]


@pytest.mark.parametrize("text", ["Take B-12 daily.\nThe B-52 flew.\nAn E-mail came.\n", "Group O\n", ""])
def test_prose_that_looks_a_little_like_tags_stays_text(tmp_path, text):
    (tmp_path / "lines.txt").write_text(text)
    assert [document.text for document in xlam.read(tmp_path / "lines.txt")] == text.splitlines()


@pytest.mark.parametrize("line", ["Paris B_LOC", "Paris LOC", "Hà Nội B-LOC"])
def test_a_txt_file_that_is_nearly_conll_gets_conll_s_error(tmp_path, line):
    (tmp_path / "train.txt").write_text(f"We O\nsaw O\n{line}\n. O\n")
    with pytest.raises(XlamError, match="line 3: column 2 must hold a tag"):
        list(xlam.read(tmp_path / "train.txt"))
