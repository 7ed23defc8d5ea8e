from pathlib import Path

import pytest

import xlam
from xlam.experiments import experiment
from xlam.experiments.reading import read_design

ROOT = Path(__file__).parents[2]
CLEAN = """\
setups = ["model-transfer", "data-transfer"]
seeds = [0, 1]

[source]
lang = "en"
train = "train.conll"

[target]
lang = "es"
tests = ["test.conll"]
"""


@pytest.fixture
def planned(tmp_path):
    for name in ("train", "test"):
        (tmp_path / f"{name}.conll").write_text(f"{name}\tB-X\n")
    (tmp_path / "plain.txt").write_text("words\n")

    def plan(old="", new=""):
        assert old in CLEAN
        (tmp_path / "x.toml").write_text(CLEAN.replace(old, new), encoding="utf-8", newline="")
        with xlam.Account():
            cells = experiment(tmp_path / "x.toml", tmp_path / "out", run=False).cells
        return [(cell.title, cell.folder, [test.key for test in cell.tests]) for cell in cells]

    return plan


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("setups", "\ufeffsetups"),
        ("\n", "\r\n"),
        ("setups", "Set-ups"),
        ('["model-transfer", "data-transfer"]', '"Model transfer, data_transfer"'),
        ("[0, 1]", '["0", 1, 1]'),
        ('tests = ["test.conll"]', 'test = "./test.conll"'),
        ("[source]", "[Source]"),
    ],
)
def test_a_file_as_people_type_it_gives_the_same_cells(planned, old, new):
    assert planned(old, new) == planned()
    assert len(planned()) == 4


def test_one_seed_may_be_named_in_the_singular(planned):
    assert planned("seeds = [0, 1]", "seed = 1") == planned()[2:]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"en"', "en", "line 5: .*quotes"),
        ('"en"', "“en”", "line 5: .*straight quotes"),
        ("lang =", "lang:", "line 5: .*equals sign"),
        ('"train.conll"', '"C:\\Users\\a.conll"', "line 6: .*write / for"),
        ('"train.conll"', '"data\\train.conll"', "backslash"),
        ("seeds = [0, 1]", "keep_models = False", "line 2: .*small letters"),
        ("[0, 1]", "0, 1", "line 2: .*brackets"),
        ("[0, 1]", "3", r"write \[3\] for that seed"),
        ("[0, 1]", "[]", "seeds: .*at least 1"),
        ("[target]", "[source]", "once"),
        ("seeds", "seads", "Did you mean seeds"),
        ("train =", "trian =", r"'trian' for \[source\]. Did you mean train"),
        ('lang = "es"', 'lang = "es"\nlimit = 3', "Move it above"),
        ("data-transfer", "zero-shot", "'model-transfer', .*zero-shot"),
        ("seeds = [0, 1]", 'presets = ["bert"]', "no preset 'bert'; use document"),
        ("seeds = [0, 1]", 'figures = ["f1"]', "such as spans.exact.macro.f1"),
        ("seeds = [0, 1]", 'tested_on = ["source"]', "source, which has no tests"),
        ("[target]", "[models.a]\nspeed = 2\n[target]", "models.a: There is no setting 'speed'"),
        (
            "[target]",
            '[versions.a]\ntrain = "train.conll"\naligner = "labse"\n[target]',
            "keep one or the other",
        ),
        (
            "[target]",
            '[transfer]\ntranslations = "{split}.txt"\n[target]',
            "train.txt: there is no such file",
        ),
        (
            "[target]",
            'dev = "test.conll"\n[transfer]\ntranslations = "plain.txt"\n[target]',
            "for both train and dev",
        ),
        ('lang = "es"', "", "state their language"),
        ('tests = ["test.conll"]', "", "nothing to test on"),
        ('"test.conll"', '"a/test.conll", "b/test.conll"', "two files have one name"),
        ("train.conll", "nowhere.conll", "nowhere.conll: there is no such file"),
        ("train.conll", "plain.txt", "no labelled spans"),
        (CLEAN, "", r"needs a table \[source\]"),
    ],
)
def test_a_mistake_is_named_with_its_place_before_anything_is_written(planned, tmp_path, old, new, message):
    with pytest.raises(xlam.XlamError, match=rf"x\.toml.*{message}"):
        planned(old, new)
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    "path", sorted(ROOT.glob("corpora/*/*.toml")), ids=lambda path: f"{path.parent.name}/{path.stem}"
)
def test_the_files_for_public_corpora_are_valid(path):
    assert read_design(path).source.train


def test_a_file_of_the_first_release_still_opens():
    design = read_design(ROOT / "tests/stored/experiment-1.toml")
    assert design.versions["automatic"].options("dev")["projector"] == "easy"
    assert design.models["small"].settings.layers == 4


def test_a_glossary_counts_from_the_folder_of_the_file(tmp_path):
    (tmp_path / "terms.tsv").write_text("pain\tdolor\n")
    (tmp_path / "x.toml").write_text(CLEAN + '[transfer]\ntranslator = "deepl"\nglossary = "terms.tsv"\n')
    assert read_design(tmp_path / "x.toml").transfer.glossary == str(tmp_path / "terms.tsv")


def test_none_unsets_a_setting(tmp_path):
    (tmp_path / "x.toml").write_text(CLEAN + '[models.plain]\naverage_from = "none"\nrelations = "none"\n')
    settings = read_design(tmp_path / "x.toml").models["plain"].settings
    assert (settings.average_from, settings.relations) == (None, None)
