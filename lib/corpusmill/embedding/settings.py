"""Which encoder embeds the documents, and how."""

import os
from dataclasses import dataclass
from typing import Literal

from corpusmill.setting import Section, setting


def _is_folder(value: str, path: str) -> bool:
    return os.path.isdir(path) or value.startswith((".", "~", "/"))


@dataclass(frozen=True)
class EmbedSettings(Section, name="embed"):
    model: str = setting(
        "Xenova/all-MiniLM-L6-v2",
        "A name on Hugging Face, or a folder, with `tokenizer.json` and an ONNX model.",
        is_path=_is_folder,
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
