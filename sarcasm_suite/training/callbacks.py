"""Callbacks for a run that can die at any moment and be resumed."""

import math
import time
from collections.abc import Mapping
from pathlib import Path

import pytorch_lightning as pl
import torch
from pytorch_lightning.callbacks import Checkpoint
from pytorch_lightning.plugins.io import TorchCheckpointIO
from pytorch_lightning.utilities.types import STEP_OUTPUT
from tqdm import tqdm

from sarcasm_suite._utils.files import atomic, digest
from sarcasm_suite._utils.json_types import JsonObject
from sarcasm_suite._utils.notices import log, track
from sarcasm_suite.core import TaskModule
from sarcasm_suite.metrics import Scores


class AtomicCheckpointIO(TorchCheckpointIO):
    """Streams a checkpoint to a temporary file and renames it. Lightning's own holds a second copy in memory."""

    def save_checkpoint(self, checkpoint: JsonObject, path: str | Path, storage_options: object = None) -> None:
        with atomic(Path(path)) as partial, partial.open("wb") as file:
            try:
                torch.save(checkpoint, file)
            except RuntimeError as error:  # torch wraps the OSError of a full disk
                raise OSError(f"Can't write {path}: {error.__context__ or error}") from error


class StepSeeds(pl.Callback):
    """Seeds dropout from the step's place in the run, so that a resumed run draws what an unbroken one would."""

    def __init__(self, seed: int) -> None:
        self.seed = seed

    def on_train_batch_start(
        self, trainer: pl.Trainer, pl_module: pl.LightningModule, batch: object, batch_idx: int
    ) -> None:
        torch.manual_seed(int(digest([self.seed, trainer.current_epoch, batch_idx, trainer.global_rank])[:15], 16))


class Stopwatch(pl.Callback):
    """The time spent on the run so far, over all its starts."""

    def __init__(self) -> None:
        self.load_state_dict({"seconds": 0})

    def state_dict(self) -> JsonObject:
        return {"seconds": round(time.monotonic() - self._zero)}

    def load_state_dict(self, state_dict: JsonObject) -> None:
        self._zero = time.monotonic() - state_dict["seconds"]


class KeepBest(pl.Callback):
    """Saves the model whenever validation improves, and stops after ``patience`` validations that don't."""

    def __init__(self, folder: Path, patience: int | None) -> None:
        self.folder, self.patience = folder, patience
        self.best, self.epoch, self.waited, self.step = -math.inf, 0, 0, -1
        self.scores: Scores = {}
        self.trained = 0  # the epoch of the last batch. Once training has stopped, the trainer's is the next

    @property
    def exhausted(self) -> bool:
        return self.patience is not None and self.waited >= self.patience

    def on_train_start(self, trainer: pl.Trainer, pl_module: pl.LightningModule) -> None:
        trainer.should_stop |= self.exhausted  # a resumed run that had already stopped early

    def on_train_batch_end(self, trainer: pl.Trainer, *_: object, **__: object) -> None:
        self.trained = trainer.current_epoch + 1

    def on_validation_end(self, trainer: pl.Trainer, pl_module: pl.LightningModule) -> None:
        if trainer.sanity_checking:
            return
        assert isinstance(pl_module, TaskModule)
        score, epoch = pl_module.headline(pl_module.scores), self.trained or trainer.current_epoch
        self.step = trainer.global_step
        self.waited = 0 if score > self.best else self.waited + 1
        if score >= self.best:  # of equals, the one that has trained longer
            if trainer.is_global_zero:
                pl_module.save(self.folder, adapter=True)
            self.best, self.epoch, self.scores = score, epoch, pl_module.scores
        log.info(f"Epoch {epoch}: validation score {score:.2f} (best {self.best:.2f})")
        trainer.should_stop |= self.exhausted

    def state_dict(self) -> JsonObject:
        return {name: getattr(self, name) for name in ("best", "epoch", "waited", "step", "scores", "trained")}

    def load_state_dict(self, state_dict: JsonObject) -> None:
        vars(self).update({name: state_dict[name] for name in self.state_dict() if name in state_dict})


class KeepLast(Checkpoint):
    """Saves a checkpoint after every epoch, and within one every ``minutes``."""

    def __init__(self, path: Path, minutes: float) -> None:
        self.path, self.minutes = path, minutes
        self._saved = time.monotonic()

    def on_train_batch_end(
        self, trainer: pl.Trainer, pl_module: pl.LightningModule, outputs: STEP_OUTPUT, batch: object, batch_idx: int
    ) -> None:
        between_updates = (batch_idx + 1) % trainer.accumulate_grad_batches == 0
        if between_updates and batch_idx + 1 < trainer.num_training_batches:
            due = time.monotonic() - self._saved >= 60 * self.minutes
            if trainer.strategy.reduce_boolean_decision(due, all=False):
                self._save(trainer)

    def on_train_epoch_end(self, trainer: pl.Trainer, pl_module: pl.LightningModule) -> None:
        self._save(trainer)

    def _save(self, trainer: pl.Trainer) -> None:
        trainer.save_checkpoint(self.path, weights_only=False)
        self._saved = time.monotonic()


class ShowProgress(pl.Callback):
    """Progress on standard error."""

    _bar = _validating = tqdm(disable=True)

    def on_train_start(self, trainer: pl.Trainer, pl_module: pl.LightningModule) -> None:
        self._bar = track(None, "Training", trainer.estimated_stepping_batches, trainer.global_step)

    def on_train_batch_end(
        self, trainer: pl.Trainer, pl_module: pl.LightningModule, outputs: STEP_OUTPUT, batch: object, batch_idx: int
    ) -> None:
        assert isinstance(outputs, Mapping)
        loss = float(outputs["loss"]) * trainer.accumulate_grad_batches
        self._bar.desc = f"Epoch {trainer.current_epoch + 1} (loss {loss:.3f})"
        self._bar.update(trainer.global_step - self._bar.n)

    def on_validation_start(self, trainer: pl.Trainer, pl_module: pl.LightningModule) -> None:
        self._bar.clear()
        self._validating = track(None, "Validating", trainer.num_val_batches[0])

    def on_validation_batch_end(self, *_: object, **__: object) -> None:
        self._validating.update()

    def on_validation_end(self, trainer: pl.Trainer, pl_module: pl.LightningModule) -> None:
        self._validating.close()

    def teardown(self, trainer: pl.Trainer, pl_module: pl.LightningModule, stage: str) -> None:
        self._bar.close()
