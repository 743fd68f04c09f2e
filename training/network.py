"""A public encoder with low-rank changes, in PyTorch. `distill/models/graph.py` is its twin at run time."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import torch
from huggingface_hub import hf_hub_download
from safetensors.torch import load_file, save_file
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils.rnn import pad_sequence

from onrecord.distill.models.encoder import Tokenizer, Tokens

_MATRICES = [f"attention.self.{part}" for part in ("query", "key", "value")]
_MATRICES += ["attention.output.dense", "intermediate.dense", "output.dense"]


class Base(NamedTuple):
    repository: str
    revision: str

    def file(self, name: str) -> Path:
        return Path(hf_hub_download(self.repository, name, revision=self.revision))

    def tokenizer(self) -> Tokenizer:
        return Tokenizer(self.file("tokenizer.json"))


READER = Base("deepset/tinyroberta-squad2", "12b287c9df677e28b07f0a023850dba68c997dbf")
RANKER = Base("cross-encoder/ms-marco-MiniLM-L6-v2", "233902d25c440f23af6f7d6e94d2946bac0bee0a")
INFERRER = Base("cross-encoder/nli-MiniLM2-L6-H768", "b95119ce93d3e065de6214e38cd4a97b0f2f2c6d")


class Network(nn.Module):
    """The layers below `frozen` stay as they are, which spares their backward pass."""

    def __init__(self, base: Base, outputs: int, *, rank: int = 16, frozen: int = 0) -> None:
        super().__init__()
        self.base, self.config = base, json.loads(base.file("config.json").read_text())
        tensors = load_file(base.file("model.safetensors")).items()
        self.weights = {name.removeprefix(f"{self.config['model_type']}."): values for name, values in tensors}
        self.sizes: dict[str, Tensor] | None = None  # while exporting: each input's largest value
        learned = self._head(outputs)
        for layer in range(frozen, self.config["num_hidden_layers"]):
            prefix = f"encoder.layer.{layer}."
            learned |= {name: each for name, each in self.weights.items() if name.startswith(prefix) and each.ndim == 1}
            for name in (prefix + matrix for matrix in _MATRICES):
                rows, columns = self.weights[f"{name}.weight"].shape
                learned[f"{name}.down"] = torch.randn(rank, columns) / columns**0.5
                learned[f"{name}.up"] = torch.zeros(rows, rank)
        self.learned = {name: nn.Parameter(values.clone()) for name, values in learned.items()}
        self.weights |= self.learned
        self._registered = nn.ParameterList(self.learned.values())

    def forward(self, batch: Sequence[Tokens]) -> Tensor:
        """Give a row of logits for each scored span of each input, in order."""
        ids = pad_sequence([torch.tensor(each.ids) for each in batch], batch_first=True)
        types = pad_sequence([torch.tensor(each.types) for each in batch], batch_first=True)
        pooling = pad_sequence([torch.tensor(each.pooling(ids.shape[1])) for each in batch], batch_first=True)
        mask = torch.arange(ids.shape[1]) < torch.tensor([len(each.ids) for each in batch])[:, None]
        hidden, layers = self._embeddings(ids, types), self.config["num_hidden_layers"]
        for layer in range(layers):
            asking = pooling @ hidden if layer == layers - 1 else hidden
            hidden = self._layer(f"encoder.layer.{layer}", asking, hidden, mask[:, None, None, :])
        scored = torch.cat([rows[: len(each.spans)] for rows, each in zip(hidden, batch, strict=True)])
        return self._linear("head.output", self._linear("head.dense", scored).tanh())

    def restore(self, path: Path) -> None:
        """Take up the changes that `export` saved."""
        saved = load_file(path)
        for name, parameter in self.learned.items():
            parameter.data = saved[name].float()

    def export(self, path: Path, samples: Sequence[Tokens]) -> None:
        """Save what was learned, with the scales that keep 8-bit arithmetic accurate on these samples."""
        self.sizes = {}
        with torch.no_grad():
            for sample in samples:
                self.eval()([sample])
        tensors = {name: values.detach() for name, values in self.learned.items()}
        for name, largest in self.sizes.items():
            if name.startswith("encoder."):
                scale = (largest / self.weights[f"{name}.weight"].abs().amax(0)).sqrt()
                tensors[f"{name}.input_scale"] = (scale / scale.median()).clamp(0.2, 50)
        self.sizes = None
        size = f"{self.base.file('model.safetensors').stat().st_size // 10**6} MB"
        about = {"base": self.base.repository, "revision": self.base.revision, "size": size}
        save_file({name: values.half().contiguous() for name, values in tensors.items()}, path, about)
        path.chmod(0o644)

    def _head(self, outputs: int) -> dict[str, Tensor]:
        """Start from the base's own head, so that what it already knows counts from the first step."""
        own, width = self.weights, self.config["hidden_size"]
        dense = "classifier.dense" if "classifier.dense.weight" in own else None
        head = {
            "head.dense.weight": own[f"{dense}.weight"] if dense else torch.eye(width) / 2,
            "head.dense.bias": own[f"{dense}.bias"] if dense else torch.zeros(width),
            "head.output.weight": torch.zeros(outputs, width),
            "head.output.bias": torch.zeros(outputs),
        }
        if "qa_outputs.weight" in own:  # a reader points at its first token when it finds no answer
            head["head.output.weight"][0] = -own["qa_outputs.weight"].sum(0)
        elif "classifier.out_proj.weight" in own:  # entailment, contradiction and entailment again, against neutral
            contradiction, entailment, neutral = own["classifier.out_proj.weight"]
            rows = [entailment - (neutral + contradiction) / 2, contradiction - neutral, entailment - neutral]
            head["head.output.weight"] = torch.stack(rows) / 2
        else:
            # Sentences are mostly noes. Left to learn that alone, the encoder would give every text the same vector.
            head["head.output.weight"].normal_(std=0.05)
            head["head.output.bias"][0] = -1.8
        return head

    def _embeddings(self, ids: Tensor, types: Tensor) -> Tensor:
        words, positions, kinds = (
            self.weights[f"embeddings.{name}_embeddings.weight"] for name in ("word", "position", "token_type")
        )
        first = self.config["pad_token_id"] + 1 if self.config["model_type"] == "roberta" else 0
        summed = words[ids] + positions[first : first + ids.shape[1]] + kinds[types.clamp(max=len(kinds) - 1)]
        return self._normalised("embeddings.LayerNorm", summed)

    def _layer(self, name: str, asking: Tensor, hidden: Tensor, mask: Tensor) -> Tensor:
        query, key, value = (
            self._linear(f"{name}.attention.self.{part}", values)
            .unflatten(2, (self.config["num_attention_heads"], -1))
            .transpose(1, 2)
            for part, values in (("query", asking), ("key", hidden), ("value", hidden))
        )
        attended = functional.scaled_dot_product_attention(query, key, value, mask).transpose(1, 2).flatten(2)
        mixed = self._linear(f"{name}.attention.output.dense", attended) + asking
        hidden = self._normalised(f"{name}.attention.output.LayerNorm", mixed)
        wide = functional.gelu(self._linear(f"{name}.intermediate.dense", hidden))
        return self._normalised(f"{name}.output.LayerNorm", self._linear(f"{name}.output.dense", wide) + hidden)

    def _linear(self, name: str, values: Tensor) -> Tensor:
        if self.sizes is not None:
            largest = values.abs().flatten(0, -2).amax(0)
            self.sizes[name] = torch.maximum(largest, self.sizes.get(name, largest))
        result = functional.linear(values, self.weights[f"{name}.weight"], self.weights[f"{name}.bias"])
        if f"{name}.up" not in self.weights:
            return result
        narrow = functional.linear(values, self.weights[f"{name}.down"])
        return result + functional.linear(narrow, self.weights[f"{name}.up"])

    def _normalised(self, name: str, values: Tensor) -> Tensor:
        scale, bias = self.weights[f"{name}.weight"], self.weights[f"{name}.bias"]
        return functional.layer_norm(values, scale.shape, scale, bias, self.config["layer_norm_eps"])
