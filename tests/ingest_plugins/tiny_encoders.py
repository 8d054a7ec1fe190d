"""Small encoders with random weights, saved by sentence-transformers itself."""

import string
import warnings

import torch
import transformers
from sentence_transformers import SentenceTransformer
from sentence_transformers.sentence_transformer import modules

WIDTH = 32

_PIECES = [*string.ascii_lowercase, *(f"##{it}" for it in string.ascii_lowercase), "?", ":"]
_VOCABULARY = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *_PIECES]
# Weights larger than usual, so that different texts get clearly different vectors.
_COMMON = {"vocab_size": len(_VOCABULARY), "initializer_range": 0.2}


def save_bert(folder, *, pooling="mean", include_prompt=True, prompts=None):
    torch.manual_seed(0)
    sizes = {"hidden_size": WIDTH, "intermediate_size": 64, "num_attention_heads": 2}
    model = transformers.BertModel(transformers.BertConfig(num_hidden_layers=2, **sizes, **_COMMON))
    with torch.no_grad():  # They start at zero, where a bias left out would not show.
        for name, values in model.named_parameters():
            if name.endswith("bias"):
                values.normal_(std=0.1)
    return _save(model, folder, pooling, include_prompt, prompts)


def save_distilbert(folder, *, with_onnx):
    torch.manual_seed(0)
    config = transformers.DistilBertConfig(
        dim=WIDTH, hidden_dim=64, n_heads=2, n_layers=1, **_COMMON
    )
    config._attn_implementation = "eager"
    model = transformers.DistilBertModel(config).eval()
    reference = _save(model, folder, "mean", True, None)
    if with_onnx:
        _export(model, folder / "onnx" / "model.onnx")
    return reference


def _save(model, folder, pooling, include_prompt, prompts):
    model.save_pretrained(folder)
    numbers = {piece: number for number, piece in enumerate(_VOCABULARY)}
    transformers.BertTokenizer(vocab=numbers).save_pretrained(folder)
    parts = [
        modules.Transformer(str(folder), max_seq_length=48),
        modules.Pooling(WIDTH, pooling_mode=pooling, include_prompt=include_prompt),
    ]
    reference = SentenceTransformer(modules=parts, prompts=prompts, device="cpu")
    reference.save(str(folder), create_model_card=False)
    return reference


class _States(torch.nn.Module):
    def __init__(self, model):
        super().__init__()
        self.model = model

    def forward(self, input_ids, attention_mask):
        mask = (1.0 - attention_mask[:, None, None]) * -1e4
        return self.model(input_ids=input_ids, attention_mask=mask).last_hidden_state


def _export(model, file):
    file.parent.mkdir()
    names, ones = ["input_ids", "attention_mask"], torch.ones(2, 5, dtype=torch.long)
    with warnings.catch_warnings(action="ignore"):
        torch.onnx.export(
            _States(model).eval(),
            (ones, ones.clone()),
            file,
            input_names=names,
            dynamic_axes={name: {0: "batch", 1: "tokens"} for name in names},
            dynamo=False,
        )
