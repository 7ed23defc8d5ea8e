"""The AbstRCT paper's models, written plainly on transformers and pytorch-crf, with none of xlam's layers."""

import torch
import torchcrf
import transformers

from xlam.mining import PRESETS

MBERT = PRESETS["tagger"]["encoder"]
TAGS = ["X", "B-Claim", "I-Claim", "B-Premise", "I-Premise", "O"]
"""`X` is the tag of `[CLS]`, `[SEP]` and the padding."""


class PlainRecipe(torch.nn.Module):
    def __init__(self, **options):
        super().__init__()
        self.tokenizer = transformers.AutoTokenizer.from_pretrained(MBERT)
        self.bert = transformers.AutoModel.from_pretrained(MBERT, **options)
        self.gru = torch.nn.GRU(768, 768, batch_first=True, bidirectional=True)
        self.emit = torch.nn.Linear(1536, len(TAGS))
        torch.nn.init.normal_(self.emit.weight, std=self.bert.config.initializer_range)
        torch.nn.init.zeros_(self.emit.bias)
        self.crf = torchcrf.CRF(len(TAGS), batch_first=True)

    def padded(self, size, *texts, **options):
        return self.tokenizer(
            *texts, padding="max_length", truncation=True, max_length=size, return_tensors="pt", **options
        )

    def emissions(self, batch):
        """The GRU, and after it the CRF, run over the padding too."""
        return self.emit(self.gru(self.bert(**batch).last_hidden_state)[0]).float()
