import numpy as np
import pytest
import torch
import transformers
from tokenizers import Tokenizer, models, pre_tokenizers

from xlam.mining.bert import Window, pretrained_bert, saved_bert
from xlam.mining.int8 import Int8Bert
from xlam.mining.layers import BiRnn, Rows, computing_in, dropout
from xlam.mining.passages import Passage, Sentence, Unit
from xlam.mining.presets import preset_settings
from xlam.mining.relaters import Question, WindowRelater


@pytest.fixture(scope="module")
def tiny_xlm_roberta(tmp_path_factory):
    return saved_roberta(tmp_path_factory.mktemp("xlm-roberta"), transformers.XLMRobertaConfig)


@pytest.fixture(scope="module")
def tiny_roberta(tmp_path_factory):
    return saved_roberta(tmp_path_factory.mktemp("roberta"), transformers.RobertaConfig)


def saved_roberta(folder, kind):
    pieces = ["<s>", "<pad>", "</s>", "<unk>", *(f"▁{number}" for number in range(60))]
    backend = Tokenizer(models.Unigram([(piece, -1.0) for piece in pieces], 3))
    backend.pre_tokenizer = pre_tokenizers.Metaspace()
    special = {"cls_token": "<s>", "sep_token": "</s>", "pad_token": "<pad>"}
    transformers.PreTrainedTokenizerFast(tokenizer_object=backend, **special).save_pretrained(folder)
    sizes = {"hidden_size": 32, "num_attention_heads": 2, "intermediate_size": 64, "num_hidden_layers": 2}
    config = kind(vocab_size=64, max_position_embeddings=66, type_vocab_size=1, **sizes)
    torch.manual_seed(0)
    transformers.AutoModel.from_config(config).save_pretrained(folder)
    return str(folder)


@pytest.mark.parametrize("name", ["tiny_encoder", "tiny_roberta", "tiny_xlm_roberta"])
@pytest.mark.parametrize(("dtype", "tolerance"), [(torch.float32, 5e-3), (torch.bfloat16, 5e-2)])
def test_the_encoder_agrees_with_transformers_before_and_after_saving(
    name, dtype, tolerance, request, tmp_path
):
    folder = request.getfixturevalue(name)
    first = pretrained_bert(folder, None)
    first.save(tmp_path / "saved")
    ours = saved_bert(tmp_path / "saved").eval()
    ours.tune(1)
    windows = [Window((7, 8, 9)), Window(tuple(range(5, 55))), Window((9,), (10, 11)), Window((12,) * 20)]
    lengths = [len(ours.framed(window)) for window in windows]
    with computing_in(dtype, "cpu"):
        found = ours.upper(ours.lower(windows), lengths).split(lengths)
    for source in (folder, tmp_path / "saved"):
        peer = transformers.AutoModel.from_pretrained(source, dtype=torch.float32)
        for window, states in zip(windows, found, strict=True):
            ids = torch.tensor([ours.framed(window)])
            types = (torch.arange(ids.shape[1]) >= len(window.first) + 2) * (name == "tiny_encoder")
            expected = peer(ids, token_type_ids=types[None].long()).last_hidden_state[0]
            torch.testing.assert_close(states, expected, atol=tolerance, rtol=0)


@pytest.mark.parametrize("name", ["tiny_encoder", "tiny_roberta", "tiny_xlm_roberta"])
def test_int8_agrees_with_the_encoder_whatever_it_was_asked_before(name, request):
    bert = pretrained_bert(request.getfixturevalue(name), None).eval()
    quick, ids = Int8Bert(bert), (9, 40, 7, 9)
    [first], [_, second] = quick.encode([ids]), quick.encode([(50, 51), ids])
    np.testing.assert_array_equal(first, second)
    np.testing.assert_allclose(first, bert.lower([Window(ids)])[1:-1], atol=0.05)


@pytest.mark.parametrize("kind", ["gru", "lstm"])
def test_the_recurrent_layer_agrees_with_torch_on_each_sequence_alone(kind):
    ours, peer = BiRnn(3, 4, kind, layers=2), getattr(torch.nn, kind.upper())(3, 4, 2, bidirectional=True)
    for name, weights in peer.named_parameters():
        stem, layer = name.removesuffix("_reverse").rsplit("_l", 1)
        cells = ours.behind if name.endswith("_reverse") else ours.ahead
        weights.data = getattr(cells[int(layer)], f"{stem}_l0").data
    lengths = [5, 1, 70, 6, 33]
    inputs = torch.randn(sum(lengths), 3)
    expected = torch.cat([peer(sequence)[0] for sequence in inputs.split(lengths)])
    torch.testing.assert_close(ours(inputs, Rows(lengths, inputs)), expected)


def test_dropout_drops_its_share_and_keeps_the_mean():
    torch.manual_seed(0)
    values = dropout(torch.ones(333, 301), 0.25, training=True)
    assert np.allclose([(values == 0).float().mean(), values.mean()], [0.25, 1], atol=0.01)


def test_the_windowed_relater_sees_which_pair_is_meant_beside_wide_vectors():
    sizes = {"relation_layers": 1, "relation_size": 16, "relation_filters": 8}
    torch.manual_seed(0)
    relater = WindowRelater(768, ["X"], 2, preset_settings("sciarg", sizes))
    words = [(n, n + 1) for n in range(12)]
    passage = Passage([Sentence(words, [Window((0,) * 12)], np.array(words) - [0, 1], [0] * 6)])
    optimizer = torch.optim.Adam(relater.parameters(), 0.003)
    passage.units = [Unit(1, 3, "X"), Unit(5, 7, "X"), Unit(9, 11, "X")]
    questions, backward = [Question(passage, np.array([(0, 1), (1, 0), (1, 2), (2, 1)]))], [0, 1, 0, 1]
    for _ in range(100):
        loss = torch.nn.functional.cross_entropy(
            relater(torch.randn(12, 768), questions), torch.tensor(backward)
        )
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
    chances = relater.eval()(torch.randn(12, 768), questions).softmax(1)
    assert chances[range(4), backward].min() > 0.8
