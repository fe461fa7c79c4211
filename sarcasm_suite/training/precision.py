"""What ``--trainer.precision`` means to Lightning."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch
from pytorch_lightning.plugins import Precision

from sarcasm_suite.errors import SarcasmError
from sarcasm_suite.nn import choose_device, has_fast_bf16
from sarcasm_suite.nn.int8_training import FrozenInt8
from sarcasm_suite.nn.linear import has_onednn


def choose_precision(name: Any, accelerator: str) -> tuple[Any, list[Precision]]:
    """The Trainer's ``precision``, and the plugin that stands in for it if Lightning has none."""
    device = torch.device("cpu") if accelerator == "cpu" else choose_device()
    if name == "auto":
        return "bf16-mixed" if has_fast_bf16(device) else "32-true", []
    if str(name).endswith("16-true"):
        mixed = name.replace("true", "mixed")
        raise SarcasmError(f"The weights and losses need float32, which {name} rounds away. Use {mixed}.")
    if name != "int8":
        return name, []
    if device.type != "cpu" or not has_onednn():
        raise SarcasmError("--trainer.precision int8 needs --trainer.accelerator cpu, and an x86 CPU with AVX2.")
    return None, [_Int8()]


class _Int8(Precision):
    """Frozen linear layers in integers, for training steps. Validation sees the model as it will predict."""

    precision: Any = "int8"

    def connect(self, model: Any, optimizers: list[Any], lr_schedulers: list[Any]) -> Any:
        self.model, self.frozen = model, FrozenInt8()
        return model, optimizers, lr_schedulers

    @contextmanager
    def train_step_context(self) -> Iterator[None]:
        with self.frozen.applied_to(self.model):
            yield
