import pytest

import xlam
from xlam.document import Span

CLEAN = '__label__Support\tPain fell.\tTea "helps".\n__label__noRel\tTea helps.\tPain fell.\n'


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        "\n" + CLEAN.replace("\n", "\t\n\n"),
        CLEAN[:-1],
        CLEAN.replace('Tea "helps".', '"Tea ""helps""."'),
        '"__label__Support"\t"Pain fell."\t"Tea ""helps""."\n"__label__noRel"\t"Tea helps."\t"Pain fell."\n',
    ],
)
def test_a_pair_file_round_trips_however_it_was_saved(tmp_path, saved):
    (tmp_path / "in.tsv").write_bytes(saved.encode())
    first, second = xlam.read(tmp_path / "in.tsv")
    assert [first.covered(span) for span in first.spans] == ["Pain fell.", 'Tea "helps".']
    assert ([(r.label, r.head, r.tail) for r in first.relations], second.relations) == (
        [("Support", "T1", "T2")],
        [],
    )
    xlam.write([first, second], tmp_path / "out.tsv", "pairs")
    assert (tmp_path / "out.tsv").read_text() == CLEAN


@pytest.mark.parametrize("line", ["__label__Support\tone text", "Support\ta\tb", "__label__\ta\tb"])
def test_a_bad_line_is_named(tmp_path, line):
    (tmp_path / "in.tsv").write_text(CLEAN + line)
    with pytest.raises(xlam.XlamError, match="line 3"):
        list(xlam.read(tmp_path / "in.tsv"))


@pytest.mark.parametrize("text", ['"Tea helps."', '"Tea" helps "pain"', '"Tea ""helps"""'])
def test_a_text_s_own_quotation_marks_stay(tmp_path, text):
    spans = [Span(id="A", label="X", start=0, end=1), Span(id="B", label="X", start=2, end=2 + len(text))]
    with xlam.Account():
        xlam.write([xlam.Document(id="a", text=f"a {text}", spans=spans)], tmp_path / "out.tsv", "pairs")
    assert next(xlam.read(tmp_path / "out.tsv")).text == f"a\n{text}"
