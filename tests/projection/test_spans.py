"""The default projector, with the real encoder."""

import subprocess
import sys

import pytest

import xlam
from xlam.document import Relation

NAMES = "[Maria Lind]A visited the [old harbour]B on [Monday]C."


@pytest.mark.parametrize(
    "target",
    [
        "[Maria Lind]A visitó el [viejo puerto]B el [lunes]C.",
        "[Maria Lind]A a visité le [vieux port]B [lundi]C.",
        "Am [Montag]C besuchte [Maria Lind]A den [alten Hafen]B.",
        "[Lunedì]C [Maria Lind]A ha visitato il [vecchio porto]B.",
        "В [понедельник]C [Мария Линд]A посетила [старую гавань]B.",
        "[Maria Lind]A vieraili [maanantaina]C [vanhassa satamassa]B.",
        "[मारिया लिंड]A ने [सोमवार]C को [पुराने बंदरगाह]B का दौरा किया।",
        "[ביום שני]C ביקרה [מריה לינד]A [בנמל הישן]B.",
        "[玛丽亚·林德]A[星期一]C参观了[老港口]B。",
        "[マリア・リンド]Aは[月曜日]Cに[古い港]Bを訪れた。",
        "[มาเรีย ลินด์]Aไปเยี่ยมชม[ท่าเรือเก่า]Bในวัน[จันทร์]C",
    ],
)
def test_names_arrive_in_any_script_and_order(translation, carry, target):
    gold = translation(NAMES, target)
    texts, projected, _ = carry(gold.replace(spans=[]))
    assert texts == {span.id: gold.covered(span) for span in gold.spans}
    assert projected.text == gold.text
    assert not projected.unknown


@pytest.mark.parametrize(
    ("source", "target"),
    [
        (
            "The [doctor]A gave the patient some [medicine]B at the hospital.",
            "[แพทย์]Aให้[ยา]Bแก่ผู้ป่วยที่โรงพยาบาล",
        ),
        ("Book a [restaurant]A in [Bangkok]B tomorrow.", "จอง[ร้านอาหาร]Aใน[กรุงเทพ]Bวันพรุ่งนี้"),
        ("The [students]A read books in the [library]B.", "[សិស្ស]Aអានសៀវភៅនៅក្នុង[បណ្ណាល័យ]B។"),
        ("They walked far. " * 30 + "We came on [Monday]A.", "他们走了很远，" * 30 + "我们[星期一]A来了。"),
    ],
)
def test_a_span_does_not_end_inside_a_word_of_an_unspaced_script(translation, carry, source, target):
    gold = translation(source, target)
    assert carry(gold.replace(spans=[]))[0] == {span.id: gold.covered(span) for span in gold.spans}


@pytest.mark.parametrize("aligner", ["labse", "simalign", "awesome"])
def test_clauses_keep_their_article_and_their_relation(translation, carry, aligner):
    document = translation(
        "[Survival was longer in the treated group]A, so [the new drug should be offered to all patients]B.",
        "La supervivencia fue mayor en el grupo tratado, así que el nuevo fármaco debería ofrecerse a todos "
        "los pacientes.",
        relations=[Relation(id="R1", label="Support", head="A", tail="B")],
    )
    texts, projected, _ = carry(document, aligner=aligner)
    assert texts == {
        "A": "La supervivencia fue mayor en el grupo tratado",
        "B": "el nuevo fármaco debería ofrecerse a todos los pacientes",
    }
    assert projected.relations == document.origin.source.relations
    assert projected.origin.segments[0].aligner == aligner
    assert (0, 1) in projected.origin.segments[0].links


@pytest.mark.parametrize(
    ("source", "target"),
    [
        ("We met [Anna]A [Peter]B and [Tom]C there.", "Wir trafen dort [Anna]A [Peter]B und [Tom]C."),
        ("She joined the [[Lisbon]A Chess Club]B today.", "Hoy se unió al [Club de Ajedrez de [Lisboa]A]B."),
        ("The [[soup]A]B was cold.", "La [[sopa]A]B estaba fría."),
        (
            "He has [chest]A and severe back [pain]A today.",
            "Heute hat er [Brust]A- und starke Rücken [Schmerzen]A.",
        ),
        ("It was [great]A!", "¡Fue [genial]A!"),
        (
            "He said that [the trial failed. | Nobody was cured]A, sadly.",
            "Dijo que [el ensayo fracasó. | Nadie se curó]A, por desgracia.",
        ),
    ],
)
def test_each_span_stays_one_span(translation, carry, source, target):
    gold = translation(source, target)
    _, projected, _ = carry(gold.replace(spans=[]))
    assert [(span.id, span.ranges) for span in projected.spans] == [(s.id, s.ranges) for s in gold.spans]


def test_repeats_of_a_word_pair_off(translation, carry):
    gold = translation(
        "The [wine]A was dear, and the [wine]B was warm.",
        "El [vino]A era caro, y el [vino]B estaba caliente.",
    )
    _, projected, _ = carry(gold.replace(spans=[]))
    assert [span.ranges for span in projected.spans] == [span.ranges for span in gold.spans]


def test_a_span_with_no_counterpart_is_reported_and_its_sentence_is_unknown(translation, carry):
    document = translation(
        "The [waiter]A was rude, and the [chocolate cake]B tasted of nothing.",
        "El camarero era grosero.",
        relations=[Relation(id="R1", label="and", head="A", tail="B")],
    )
    texts, projected, account = carry(document)
    assert texts == {"A": "camarero"}
    assert projected.origin.lost == {"B": "the translation has no counterpart for it"}
    assert projected.unknown == [(0, 3), (11, 24)]
    assert account.notes["relations lost with their spans"] == 1
    assert account.places["spans lost: the translation has no counterpart for it"] == ["d B"]


def test_half_a_translation_gives_no_confident_span(translation, carry):
    source = "However, [the patients slept better and they needed fewer painkillers after the operation]A."
    start = "Sin embargo, los pacientes durmieron mejor"
    _, half, _ = carry(translation(source, f"{start}."))
    _, whole, _ = carry(translation(source, f"{start} y necesitaron menos analgésicos tras la operación."))
    assert all(span.confidence < 0.5 for span in half.spans)
    assert whole.spans[0].confidence > 0.9


def test_a_flag_lowers_confidence_and_only_a_fatal_one_loses_spans(translation, carry):
    def project(*flags):
        return carry(translation("[It works.]A", "Funciona.", flags=flags))[1]

    assert 0.99 < project().spans[0].confidence <= 1
    assert project("short").spans[0].confidence < 0.5 < project("number").spans[0].confidence < 0.9
    looped = project("loop")
    assert (looped.spans, looped.unknown, list(looped.origin.lost)) == ([], [(0, 9)], ["A"])


def test_alternatives_are_other_places_best_first(translation, carry):
    _, projected, _ = carry(translation("Will it [rain]A today?", "Bugün yağmur yağacak mı?"))
    [span] = projected.spans
    chances = [chance for _, _, chance in span.alternatives]
    assert chances == sorted(chances, reverse=True)
    assert 0 < sum(chances) <= 1.001 - span.confidence
    places = [(span.start, span.end), *((start, end) for start, end, _ in span.alternatives)]
    assert len(set(places)) == len(places)
    assert {"yağmur", "yağmur yağacak"} <= {projected.text[start:end] for start, end in places}


def test_the_tail_of_a_sentence_beyond_the_encoders_window_is_projected(translation, carry):
    source = " ".join(f"patient {n} slept for {n + 1000} minutes and" for n in range(90))
    target = " ".join(f"el paciente {n} durmió {n + 1000} minutos y" for n in range(90))
    document = translation(
        f"In [Lisbon]A {source} the [tired nurse]B went home.",
        f"En Lisboa {target} la enfermera cansada se fue a casa.",
    )
    assert carry(document)[0] == {"A": "Lisboa", "B": "enfermera cansada"}


def test_tokens_with_no_piece_shift_nothing(translation, carry):
    document = translation("The \u00ad \u00ad [red house]A burned.", "La \u00ad casa roja ardió.")
    assert carry(document)[0] == {"A": "casa roja"}
    assert carry(translation("The [house]A burned.", "\u00ad"))[1].origin.lost.keys() == {"A"}


def test_a_result_does_not_depend_on_the_other_documents(translation, monkeypatch):
    monkeypatch.setenv("XLAM_NO_CACHE", "1")
    documents = [
        translation("Will it [rain]A [today]B?", "Bugün yağmur yağacak mı?"),
        translation(NAMES, "Am Montag besuchte Maria Lind den alten Hafen."),
        translation("Good [food]A.", "Buena comida."),
    ]
    assert list(xlam.project(documents)) == [next(xlam.project([document])) for document in documents]


def test_projecting_needs_neither_torch_nor_transformers(translation, carry, tmp_path):
    document = translation("Good [food]A here.", "Buena comida aquí.")
    carry(document)
    xlam.write([document], tmp_path / "in.jsonl")
    code = (
        "import os, sys, xlam; os.environ['XLAM_NO_CACHE'] = '1'; [d] = xlam.project(xlam.read(sys.argv[1]));"
        "print(d.covered(d.spans[0]), {'torch', 'transformers'} & set(sys.modules))"
    )
    done = subprocess.run([sys.executable, "-c", code, tmp_path / "in.jsonl"], capture_output=True, text=True)
    assert done.stdout.strip() == "comida set()", done.stderr
