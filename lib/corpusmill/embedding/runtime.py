"""Loading ONNX Runtime, which comes with an extra, and a graph into it."""

from importlib.util import find_spec
from typing import Any

from corpusmill.errors import InputError


def require_extra() -> None:
    for name in ("onnxruntime", "tokenizers", "huggingface_hub"):
        if find_spec(name) is None:
            raise InputError(f"embeddings need {name}. Install the extra: pip install '.[embed]'")


def open_session(model: bytes, threads: int) -> Any:
    """With 0 threads it uses all cores."""
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = threads, 4
    try:
        return onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"])
    except Exception as error:  # the library has no class of its own for these
        raise InputError(
            f"embed.model cannot be loaded: {str(error)[:200]}. It must be one whole ONNX "
            "file, without external data."
        ) from None
