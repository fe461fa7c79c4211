"""What ``--trainer.precision`` means to Lightning."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TypeVar

import torch
from pytorch_lightning.plugins import Precision
from torch import nn
from torch.optim import Optimizer

from sarcasm_suite.errors import SarcasmError, argument
from sarcasm_suite.nn import choose_device, has_fast_bf16
from sarcasm_suite.nn.int8_training import FrozenInt8
from sarcasm_suite.nn.integers import has_onednn

T = TypeVar("T")


def choose_precision(name: str | int, accelerator: str) -> tuple[str | int | None, list[Precision]]:
    """The Trainer's ``precision``, and the plugin that stands in for it if Lightning has none."""
    device = torch.device("cpu") if accelerator == "cpu" else choose_device()
    if name == "auto":
        return "bf16-mixed" if has_fast_bf16(device) else "32-true", []
    if str(name).endswith("16-true"):
        mixed = str(name).replace("true", "mixed")
        raise SarcasmError(f"The weights and losses need float32, which {name} rounds away. Use {mixed}.")
    if name != "int8":
        return name, []
    if device.type != "cpu" or not has_onednn():
        raise SarcasmError(
            f"{argument('trainer.precision', 'int8')} needs {argument('trainer.accelerator', 'cpu')}, "
            "and an x86 CPU with AVX2."
        )
    return None, [_Int8()]


class _Int8(Precision):
    """Frozen linear layers in integers, for training steps. Validation sees the model as it will predict."""

    precision = "int8"  # type: ignore[assignment]

    def connect(
        self, model: nn.Module, optimizers: list[Optimizer], lr_schedulers: list[T]
    ) -> tuple[nn.Module, list[Optimizer], list[T]]:
        self.model, self.frozen = model, FrozenInt8()
        return model, optimizers, lr_schedulers

    @contextmanager
    def train_step_context(self) -> Iterator[None]:
        with self.frozen.applied_to(self.model):
            yield
