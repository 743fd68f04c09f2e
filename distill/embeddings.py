"""Sentence embeddings on the CPU."""

import sys
from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..schema.errors import BadInput
from ..schema.settings import settings
from .models.loading import cores, loaded_once

if TYPE_CHECKING:
    from fastembed import TextEmbedding


class Model(NamedTuple):
    repository: str
    file: str


# The screen's and the distiller's weights were fitted on this one. Only search can use another.
DEFAULT = Model("Xenova/all-MiniLM-L6-v2", "onnx/model_quantized.onnx")
DIMENSIONS = 384
BATCH = 4

_VECTOR_TEXT = "[" + ",".join(["%.5f"] * DIMENSIONS) + "]"


def embed(texts: Sequence[str], model: Model = DEFAULT, *, together: int = BATCH) -> NDArray[np.float32]:
    """One unit vector for each text. The model reads about the first 2,000 characters."""
    vectors = np.zeros((len(texts), DIMENSIONS), np.float32)
    if texts:
        loaded = loaded_once(f"embedding model {'/'.join(model)}", partial(_load, model))
        # A batch is padded to its longest text, so texts of like length go together.
        order = sorted(range(len(texts)), key=lambda index: len(texts[index]))
        batches = [order[start : start + together] for start in range(0, len(order), together)]

        def fill(batch: list[int]) -> None:
            made = np.array(list(loaded.embed([texts[index] for index in batch])))
            if made.shape[1] != DIMENSIONS:
                raise BadInput(f"{model.repository} gives {made.shape[1]} dimensions, and search needs {DIMENSIONS}.")
            vectors[batch] = made

        list(cores.map(fill, batches) if len(batches) > 1 else map(fill, batches))
    return vectors


def as_text(vector: NDArray[np.float32]) -> str:
    """As pgvector reads it. Five decimals are all that half precision keeps."""
    return _VECTOR_TEXT % tuple(vector.tolist())


def _load(model: Model) -> "TextEmbedding":
    from fastembed import TextEmbedding
    from fastembed.common.model_description import ModelSource, PoolingType

    name, folder = "/".join(model), settings().cache / "models"
    if all(known["model"] != name for known in TextEmbedding.list_supported_models()):
        source = ModelSource(hf=model.repository)
        TextEmbedding.add_custom_model(name, PoolingType.MEAN, True, source, DIMENSIONS, model_file=model.file)
    if not any(folder.glob(f"models--{model.repository.replace('/', '--')}/snapshots/*/{model.file}")):
        size = " (23 MB)" if model == DEFAULT else ""
        print(f"Downloading the embedding model {model.repository}{size} from Hugging Face, once.", file=sys.stderr)
    return TextEmbedding(name, cache_dir=str(folder), threads=1)
