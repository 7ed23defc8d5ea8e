import json
from itertools import product
from pathlib import Path

import numpy as np
import pytest
from safetensors.numpy import save_file

import xlam
from xlam.errors import XlamError
from xlam.projection.weights import SHIPPED

FOODS = {
    "soup": "sopa",
    "salad": "ensalada",
    "meat": "carne",
    "sauce": "salsa",
    "beer": "cerveza",
    "cake": "tarta",
}
VERDICTS = {"cold": "fría", "salty": "salada", "expensive": "cara", "good": "buena", "awful": "horrible"}


@pytest.fixture
def reviews(translation):
    """A team whose guidelines take the Spanish article into the span."""
    return [
        translation(f"I think the [{food}]A was {verdict}.", f"Creo que [la {comida}]A era {juicio}.")
        for (food, comida), (verdict, juicio) in product(FOODS.items(), VERDICTS.items())
    ]


def test_a_custom_is_learnt_from_corrections(reviews, translation, carry, tmp_path):
    scores = xlam.refit(reviews, tmp_path / "mine")
    assert scores["spans"] == 30
    assert scores["before"] < 0.2 and scores["after"] > 0.9
    new = translation("We said the [milk]A was sour.", "Dijimos que la leche estaba agria.")
    assert carry(new)[0] == {"A": "leche"}
    assert carry(new, projector=tmp_path / "mine")[0] == {"A": "la leche"}


def test_reviews_that_teach_nothing_change_nothing(reviews, tmp_path):
    projected = xlam.project(document.replace(spans=[]) for document in reviews)
    accepted = [d.replace(spans=[span.replace(reviewed=True) for span in d.spans]) for d in projected]
    assert xlam.refit(accepted, tmp_path / "mine") == {"spans": 30, "before": 1, "after": 1}
    assert (tmp_path / "mine").read_bytes() == SHIPPED.read_bytes()


def test_too_few_reviews_are_refused(reviews, tmp_path):
    with pytest.raises(XlamError, match="has 5 reviewed spans"):
        xlam.refit(reviews[:5], tmp_path / "mine")
    assert not (tmp_path / "mine").exists()


def test_a_stored_projector_still_opens(translation, carry):
    """Its lexicon has learnt that `la` starts a span."""
    document = translation("I think the [soup]A was cold", "Creo que la sopa era fría", "1-0 2-2 3-3 4-4 5-5")
    stored = Path(__file__).parents[1] / "stored" / "projector-1.safetensors"
    assert carry(document, projector=stored)[0] == {"A": "la sopa"}


def test_a_later_format_and_a_cut_file_are_refused(tmp_path):
    save_file({"x": np.zeros(1)}, tmp_path / "later", {"xlam_projector": json.dumps({"version": 2})})
    with pytest.raises(XlamError, match="format 2"):
        xlam.project([], projector=tmp_path / "later")
    (tmp_path / "cut").write_bytes(SHIPPED.read_bytes()[:-100])
    with pytest.raises(XlamError, match="damaged"):
        xlam.project([], projector=tmp_path / "cut")


def test_corrections_inside_words_are_not_counted_as_met_and_reach_conll(translation, tmp_path):
    reviews = [
        translation(f"I think the [{food}]A was {verdict}.", f"Creo que la [{comida}]Aza era {juicio}.")
        for (food, comida), (verdict, juicio) in product(FOODS.items(), VERDICTS.items())
    ]
    with xlam.Account():
        assert xlam.refit(reviews, tmp_path / "mine") == {"spans": 30, "before": 0, "after": 0}
        xlam.write(reviews[:1], tmp_path / "out.conll")
    assert "sopa\tB-X\nza\tO\n" in (tmp_path / "out.conll").read_text()
    assert "spans that cut a token" not in xlam.check(reviews).problems
