"""AdamW with one learning rate for pretrained weights and another for new ones, and its schedule."""

from collections.abc import Sequence

import pytorch_lightning as pl
import torch
from torch import nn
from torch.optim.lr_scheduler import LambdaLR

from sarcasm_suite.core.options import Options

_WARMUP_STEPS_WITHOUT_END = 100


def make_optimizer(
    network: nn.Module, parts: Sequence[tuple[nn.Module | None, float]], options: Options, trainer: pl.Trainer
) -> torch.optim.Optimizer:
    """Biases, normalisation gains and CRF transitions aren't decayed."""
    rates = {id(weight): lr for part, lr in parts if part is not None for weight in part.parameters()}
    groups: dict[tuple[float, float], list[nn.Parameter]] = {}
    for name, weight in network.named_parameters():
        lr = rates.get(id(weight), options.lr)
        decayed = weight.dim() > 1 and not name.endswith("transitions")
        groups.setdefault((lr, options.weight_decay if decayed else 0.0), []).append(weight)
    optimizer = torch.optim.AdamW(
        [{"params": weights, "lr": lr, "weight_decay": decay} for (lr, decay), weights in groups.items()],
        fused=trainer.strategy.root_device.type in ("cpu", "cuda"),
    )
    # Lightning won't clip for an optimiser that offers to unscale its own gradients. Leave that to the scaler.
    vars(optimizer)["_step_supports_amp_scaling"] = False
    return optimizer


def make_schedule(optimizer: torch.optim.Optimizer, options: Options, trainer: pl.Trainer) -> LambdaLR:
    """A linear warm-up over a share of the steps, then a linear fall to zero or a constant rate."""
    from transformers import get_scheduler  # which imports peft, and prediction needs neither

    total = trainer.estimated_stepping_batches
    ends = 0 < total < float("inf")
    warmup = round(options.warmup * total) if ends else _WARMUP_STEPS_WITHOUT_END * bool(options.warmup)
    name = "linear" if ends and options.schedule == "linear" else "constant_with_warmup"
    return get_scheduler(name, optimizer, warmup, int(total) if ends else None)
