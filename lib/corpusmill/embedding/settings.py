"""Which encoder embeds the documents, and how."""

from dataclasses import dataclass
from typing import Literal

from corpusmill.setting import setting


@dataclass(frozen=True)
class EmbedSettings:
    model: str = setting(
        "Xenova/all-MiniLM-L6-v2",
        "A name on Hugging Face, or a folder, with `tokenizer.json` and an ONNX model.",
    )
    file: str | None = setting(
        None, "The model's file. By default `onnx/model.onnx` or `model.onnx`."
    )
    max_tokens: int | None = setting(
        None, "The length of a window. By default the model's limit.", ge=8
    )
    passages: Literal["first", "all"] = setting(
        "first", "`first` window only, or `all`, overlapping by a quarter and scored by the best."
    )
    pooling: Literal["mean", "cls"] | None = setting(
        None, "`mean` or `cls`. By default as the model says, or else `mean`."
    )
    query_prefix: str | None = setting(None, "By default as the model says, or else none.")
    document_prefix: str | None = setting(None, "Likewise.")
