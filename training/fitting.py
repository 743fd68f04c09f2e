"""The one training loop."""

import random
import time
from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch.nn import functional

from onrecord.distill.models.encoder import Tokens
from onrecord.distill.models.install import ADAPTERS

from .network import Network

WARM_UP = 0.05
UNKNOWN = -1.0  # a target that is left out of the loss


class Example(NamedTuple):
    tokens: Tokens
    targets: list[list[float]]  # a row for each scored span


def fit(
    network: Network,
    examples: Sequence[Example],
    *,
    rate: float = 1e-3,
    batch_tokens: int = 800,
    emphasis: Sequence[float] = (1,),
) -> None:
    """Train the network's changes. Each output is a yes or no, whose loss counts by its `emphasis`."""
    print(len(examples), "examples,", sum(len(each.tokens.ids) for each in examples), "tokens", flush=True)
    batches = _batches(examples, batch_tokens, random.Random(len(examples)))
    factors = [each for name, each in network.learned.items() if name.endswith((".up", ".down"))]
    others = [each for name, each in network.learned.items() if not name.endswith((".up", ".down"))]
    optimiser = torch.optim.AdamW([{"params": factors}, {"params": others, "lr": rate / 4}], rate, weight_decay=0)
    steps = len(batches)
    schedule = torch.optim.lr_scheduler.LambdaLR(optimiser, lambda n: min((n + 1) / (WARM_UP * steps), 1 - n / steps))
    started, losses = time.monotonic(), []
    for step, batch in enumerate(batches, 1):
        targets = torch.tensor([row for each in batch for row in each.targets], dtype=torch.float32)
        weights = (targets != UNKNOWN) * torch.tensor(emphasis) / len(targets)
        logits = network([each.tokens for each in batch])
        loss = functional.binary_cross_entropy_with_logits(logits, targets, weights, reduction="sum")
        loss.backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0)
        optimiser.step()
        schedule.step()
        optimiser.zero_grad()
        losses.append(loss.item())
        if step % 50 == 0:
            print(f"{step}/{steps}: loss {sum(losses[-50:]) / 50:.3f}, {time.monotonic() - started:.0f} s", flush=True)


def ship(network: Network, name: str, examples: Sequence[Example]) -> None:
    """Save the network as the product's model of this name."""
    samples = random.Random(0).sample(list(examples), 64)
    network.export(ADAPTERS / f"{name}.safetensors", [each.tokens for each in samples])


def _batches(examples: Sequence[Example], tokens: int, chance: random.Random) -> list[list[Example]]:
    """Put inputs of like length together, as a batch is padded to its longest."""
    batches: list[list[Example]] = [[]]
    for each in sorted(examples, key=lambda each: len(each.tokens.ids) + 2 * chance.random()):
        if batches[-1] and (len(batches[-1]) + 1) * len(each.tokens.ids) > tokens:
            batches.append([])
        batches[-1].append(each)
    chance.shuffle(batches)
    return batches
