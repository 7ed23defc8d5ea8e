"""`predict`: documents in, documents with spans and relations out."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from xlam.account import note
from xlam.document import Document
from xlam.errors import XlamError
from xlam.files import StrPath
from xlam.mining.config import CHECKPOINTS, model_config


def predict(
    model: StrPath,
    documents: Iterable[Document],
    *,
    lang: str | None = None,
    gold_spans: bool = False,
    device: str = "auto",
) -> Iterator[Document]:
    """The documents with the model's spans and relations in place of their own.

    `model` is a folder from `train`, or a Hugging Face token classifier. With `gold_spans` the documents keep
    their spans, and only relations are predicted. `lang` is the language of documents that state none.
    """
    config = model_config(model)
    if gold_spans and not (config and config.relations):
        raise XlamError(f"{model} predicts no relations, so --gold-spans leaves it nothing to do. Drop that.")
    if config is None:
        from xlam.mining.hub import predict_tokens

        return predict_tokens(str(model), documents, lang=lang, device=device)
    if not gold_spans and not config.settings.spans:
        raise XlamError(
            f"{model} only relates spans that are given. Pass --gold-spans, and a labelled corpus."
        )
    if (Path(model) / CHECKPOINTS).is_dir():
        note("models used as they last finished: a newer training of them is unfinished", str(model))
    from xlam.mining.annotation import annotate

    return annotate(Path(model), config, documents, lang, gold_spans, device)
