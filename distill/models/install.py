"""Makes a runnable model from a public encoder and the changes to it that ship with OnRecord."""

import json
import shutil
import sys
from hashlib import sha256
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from filelock import FileLock
from numpy.typing import NDArray
from safetensors import safe_open
from safetensors.numpy import load_file

from ...schema.settings import settings

ADAPTERS = Path(__file__).parent / "weights"
_BASE_FILES = ["config.json", "tokenizer.json", "model.safetensors"]


def installed(name: str) -> Path:
    """Return the folder that holds this model's `model.onnx` and `tokenizer.json`, making it on first use."""
    adapter = ADAPTERS / f"{name}.safetensors"
    recipe = adapter.read_bytes() + Path(__file__).with_name("graph.py").read_bytes()
    folder = settings().cache / "models" / f"{name}-{sha256(recipe).hexdigest()[:12]}"
    if not folder.exists():
        folder.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(folder.parent / f"{name}.lock"), TemporaryDirectory(dir=folder.parent) as scratch:
            if not folder.exists():
                _build(adapter, Path(scratch) / name)
                (Path(scratch) / name).rename(folder)
    return folder


def _build(adapter: Path, folder: Path) -> None:
    from .graph import encoder_graph

    base = _base_of(adapter)
    config = json.loads((base / "config.json").read_text())
    tensors = load_file(base / "model.safetensors").items()
    weights = {name.removeprefix(f"{config['model_type']}."): values for name, values in tensors}
    folder.mkdir()
    (folder / "model.onnx").write_bytes(encoder_graph(_adapted(weights, adapter), config).SerializeToString())
    shutil.copyfile(base / "tokenizer.json", folder / "tokenizer.json")


def _base_of(adapter: Path) -> Path:
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    with safe_open(adapter, "numpy") as file:
        about = file.metadata()
    where: dict[str, Any] = {"revision": about["revision"], "cache_dir": settings().cache / "models"}
    if not try_to_load_from_cache(about["base"], "model.safetensors", **where):
        print(f"Downloading the model {about['base']} ({about['size']}) from Hugging Face, once.", file=sys.stderr)
    paths = [Path(hf_hub_download(about["base"], name, **where)) for name in _BASE_FILES]
    return paths[0].parent


def _adapted(weights: dict[str, NDArray[Any]], adapter: Path) -> dict[str, NDArray[Any]]:
    """Add each pair of low-rank factors to its matrix. The adapter's other tensors replace the base's."""
    changes = {name: values.astype(np.float32) for name, values in load_file(adapter).items()}
    for name in [name.removesuffix(".up") for name in changes if name.endswith(".up")]:
        changes[f"{name}.weight"] = weights[f"{name}.weight"] + changes[f"{name}.up"] @ changes[f"{name}.down"]
    return weights | changes
