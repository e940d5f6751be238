"""The layers of a sentence-transformers model. One that would be left out is refused."""

import re
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from corpusmill.embedding.encoder import open_session
from corpusmill.embedding.model_files import CONFIG, MODULES, POOLING, ModelFiles, read_json
from corpusmill.errors import InputError

_APPLIED = {0: "Transformer", 1: "Pooling", 2: "Normalize"}
"""The layers that the encoder applies, by their position."""
_ONLY_IN_TRAINING = "Dropout"
_LAYER_FOLDER = re.compile(r"\d+_(\w+)")
_PLAIN_FOLDERS = {"1_Pooling", "2_Normalize", "onnx", "openvino"}
_FINAL_OUTPUT = "sentence_embedding"


@dataclass(frozen=True)
class Layer:
    kind: str
    """The name of its class, which is in full unless it is one of sentence-transformers."""
    folder: str

    def file(self, name: str) -> str:
        return str(PurePosixPath(self.folder, name))


def read_layers(files: ModelFiles) -> list[Layer]:
    """Read the layers. There are none if there is no `modules.json`, and only the usual pooling."""
    folders = files.config_folders()
    is_plain = folders is not None and folders <= _PLAIN_FOLDERS
    if is_plain and files.present(POOLING) and not files.present(MODULES):
        return []  # a layer with weights or options would have a folder, so this needs no request
    if path := files.find(MODULES):
        return [_layer(path, entry) for entry in read_json(path, list)]
    for folder in sorted(files.config_folders() or ()):
        if _LAYER_FOLDER.fullmatch(folder) and folder not in _PLAIN_FOLDERS:
            raise InputError(
                f"{files.name} has the layer {folder}, but no {MODULES} that says how it is used. "
                "Download the model again, whole."
            )
    return []


def _layer(path: Path, entry: object) -> Layer:
    match entry:
        case {"type": str(kind), "path": str(folder)}:
            if PurePosixPath(folder).is_absolute() or ".." in PurePosixPath(folder).parts:
                raise InputError(f"{path} names {folder!r}, which is outside the model")
            if kind.startswith("sentence_transformers."):
                kind = kind.rpartition(".")[2]
            return Layer(kind, folder)
    raise InputError(f"{path} is damaged: each module needs a type and a path")


def require_all_applied(files: ModelFiles, layers: list[Layer], model: Path) -> None:
    """The encoder runs the graph, pools, and normalises. Any other layer must be in the graph."""
    active = [layer for layer in layers if layer.kind != _ONLY_IN_TRAINING]
    further = [layer for at, layer in enumerate(active) if layer.kind != _APPLIED.get(at)]
    if further and not _ends_after(files, active, model):
        layer = further[0]
        raise InputError(
            f"{files.name} has a {layer.kind} layer ({layer.folder or MODULES}) that corpusmill "
            f"does not apply. Choose another model, or an ONNX file of the whole model, whose "
            f"first output is {_FINAL_OUTPUT}."
        )


def _ends_after(files: ModelFiles, layers: list[Layer], model: Path) -> bool:
    """Whether the graph's first output has the name, rank and width of the whole model's."""
    output = open_session(model.read_bytes(), threads=1).get_outputs()[0]
    if output.name != _FINAL_OUTPUT or len(output.shape) != 2:
        return False
    dense = [layer for layer in layers if layer.kind == "Dense"]
    if not dense:
        return True
    path = require_file(files, dense[-1], CONFIG)
    return bool(output.shape[1] == read_json(path, dict).get("out_features"))


def require_file(files: ModelFiles, layer: Layer, name: str) -> Path:
    path = files.find(layer.file(name))
    if path is None:
        raise InputError(
            f"{files.name} lacks {layer.file(name)}, which describes its {layer.kind} layer. "
            "Download the model again, whole."
        )
    return path
