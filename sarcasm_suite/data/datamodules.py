"""The two LightningDataModules. They hold records; the attached model says how to turn them into batches."""

from collections.abc import Mapping, Sequence
from copy import copy
from dataclasses import replace
from pathlib import Path
from typing import Any, ClassVar, Protocol, Self, cast

import pytorch_lightning as pl
from torch.utils.data import DataLoader

from sarcasm_suite._utils.files import digest, file_digest
from sarcasm_suite._utils.notices import count, log
from sarcasm_suite.data import mixtures, sample
from sarcasm_suite.data.batching import Batches, LengthSampler
from sarcasm_suite.data.first_checksums import SpellingReader, as_first_spelt
from sarcasm_suite.data.splits import by_split, make_splits
from sarcasm_suite.errors import SarcasmError, require_positive, some
from sarcasm_suite.io.reading import Reader
from sarcasm_suite.records import Dialogue, Fields, Kind, Record, as_dialogue
from sarcasm_suite.records.reviews import trusted
from sarcasm_suite.records.values import SPLITS


class Collator(Protocol):
    """What a model gives a datamodule. It goes to worker processes, so it holds no network."""

    def length(self, record: Any) -> int: ...

    def __call__(self, records: list[Any]) -> Any: ...


class RecordDataModule(pl.LightningDataModule):
    """Splits of records, in batches by length."""

    KIND: ClassVar[Kind]

    def __init__(
        self,
        root: mixtures.Roots | None = None,
        batch_size: int = 16,
        eval_batch_size: int = 32,
        num_workers: int = 0,
        val_share: float = 0.1,
        seed: int = 0,
        columns: dict[str, str] | None = None,
        skip_invalid: bool = False,
        allow_missing_pictures: bool = False,
        features: str | Path | None = None,
        batch_tokens: int | None = None,
        encoding: str | None = None,
    ) -> None:
        """Nothing is read until the records are needed.

        Args:
            root: A data set folder or file, a list of them, or each with its weight, as in {data/a: 2, data/b: 0.5}.
                A weight is how many times an epoch goes through that set. Without a root, the bundled sample.
            batch_size: Records in a training batch, for each process.
            eval_batch_size: Records in a validation or test batch.
            num_workers: Processes that prepare batches. 0 prepares them in the training process.
            val_share: The share of the training data that is held out where there is no validation split.
            seed: Seeds that split, the order of batches and augmentation.
            columns: Your column's name for a field, as in {text: Body}.
            skip_invalid: Leave broken records out and count them.
            allow_missing_pictures: Use a post whose picture is missing as text alone.
            features: The folder that caches pronunciation, audio and video features. By default, the user's cache.
            batch_tokens: Make training batches of long texts smaller, so that none has much over this many tokens.
            encoding: That of text files which aren't Unicode or Windows-1252, such as cp1251.

        Raises:
            SarcasmError: A size or a share isn't above 0, or the sets and their weights can't be used.
        """
        super().__init__()
        require_positive(batch_size=batch_size, eval_batch_size=eval_batch_size, val_share=val_share)
        require_positive(batch_tokens=batch_tokens)
        self.root, self.features, self.batch_tokens = root, features, batch_tokens
        self.batch_size, self.eval_batch_size, self.num_workers = batch_size, eval_batch_size, num_workers
        self.val_share, self.seed = val_share, seed
        self.reader = Reader(self.KIND, columns or {}, skip_invalid, allow_missing_pictures, encoding=encoding)
        self.is_sample = root is None
        self.sets = mixtures.parts(root) if root is not None and mixtures.is_mixture(root) else []
        self._splits: dict[str, list[Any]] | None = None
        self._resume_at: tuple[int, int] | None = None

    @classmethod
    def from_records(cls, records: Sequence[Record], **options: Any) -> Self:
        """Use records that are in memory. Each one's ``split`` says where it goes.

        Args:
            records: The records of every split.
            **options: The constructor's arguments, but for ``root``.

        Returns:
            A datamodule that reads no file.

        Raises:
            SarcasmError: An option can't be used, or the records can't be divided into splits.
        """
        data = cls(**options)
        data.is_sample = False
        data.use(trusted(records, "The data"))
        return data

    def use(self, records: Sequence[Record]) -> None:
        """Take these records in place of reading ``root``."""
        self._splits = self._divide([replace(each, id=each.id or str(n)) for n, each in enumerate(records, 1)])

    @property
    def splits(self) -> dict[str, list[Any]]:
        """The records of each split."""
        if self._splits is None:
            self._splits = self._divide(self.read())
        return self._splits

    def split(self, name: str) -> list[Any]:
        if name not in self.splits:
            raise SarcasmError(f"{self.root or 'The data'} has no {name} split; it has {some(self.splits)}.")
        return self.splits[name]

    def read(self, unsplit: str | None = None) -> list[Record]:
        """The records of every set. Those of a set that has no splits get the split ``unsplit``."""
        records: list[Record] = []
        for part in mixtures.parts(self.root or sample.folder(self.KIND)):
            own = trusted(self.reader.read(part.path), part.path, self.reader.tasks)
            if unsplit and not any(record.split for record in own):
                own = [replace(record, split=unsplit) for record in own]
            records += [mixtures.marked(record, part) for record in own] if self.sets else own
        return records

    def expect(self, tasks: tuple[str, ...]) -> None:
        """Read columns of these names as labels."""
        self.reader = replace(self.reader, tasks=tasks)

    def keep_label_words(self) -> None:
        """Read again, with labels such as ``not_sarcasm`` as the words that they are."""
        self.reader, self._splits = replace(self.reader, label_words=True), None

    def checksums(self) -> dict[str, str]:
        """A checksum for each split that covers its records and the files they name, but not where those are."""

        def content(record: Record) -> Fields:
            named = ("audio", "video") if isinstance(record, Dialogue) else ("image",)
            files = {name: file_digest(path) for name in named if (path := getattr(record, name))}
            said = {"turns": [turn._asdict() for turn in record.turns]} if isinstance(record, Dialogue) else {}
            return as_first_spelt(replace(record, row=None).to_dict()) | said | files

        return {name: digest([content(record) for record in records]) for name, records in self.splits.items()}

    def changed_splits(self, checksums: Mapping[str, str]) -> list[str]:
        """Return the splits that no longer have the checksums that a run stored, under this release or under 0.1.0."""
        now = self.checksums()
        if not (changed := [split for split in checksums if now.get(split) != checksums[split]]):
            return []
        as_first_read = copy(self)
        as_first_read.reader, as_first_read._splits = SpellingReader(**vars(self.reader)), None
        then = as_first_read.checksums()
        return [split for split in changed if then.get(split) != checksums[split]]

    def train_dataloader(self) -> DataLoader[object]:
        return self._loader("train")

    def val_dataloader(self) -> DataLoader[object]:
        return self._loader("val")

    def test_dataloader(self) -> DataLoader[object]:
        return self._loader("test")

    def predict_dataloader(self) -> DataLoader[object]:
        return self._loader("test")

    def state_dict(self) -> dict[str, int]:
        assert self.trainer is not None
        loop: Any = self.trainer.fit_loop
        epoch, batch = loop.epoch_progress.current, loop.epoch_loop.batch_progress.current
        return {"epoch": epoch.started - 1, "done": batch.processed}

    def load_state_dict(self, state_dict: dict[str, int]) -> None:
        self._resume_at = (state_dict["epoch"], state_dict["done"])

    def _divide(self, records: Sequence[Record]) -> dict[str, list[Any]]:
        splits = by_split(records)
        if others := sorted(splits.keys() - set(SPLITS)):
            log.warning(f"Training uses the splits train, val and test, and leaves out {some(others)}.")
        if self.sets and "val" in splits:
            validated = set(map(mixtures.set_of, splits["val"]))
            if others := sorted(set(map(mixtures.set_of, splits.get("train", []))) - validated):
                log.info(f"Validation doesn't cover the sets that have no val split: {some(others)}.")
        if "val" not in splits and "train" in splits:
            grouped = len({record.group or index for index, record in enumerate(splits["train"])}) > 1
            shares = {"train": 1 - self.val_share, "val": self.val_share}
            splits |= by_split(make_splits(splits["train"], shares, self.seed, keep_groups=grouped))
            log.warning(
                f"The data has no validation split, so {count(len(splits['val']), 'record')} of the training data "
                f"serve as one (seed {self.seed}{', groups kept together' if grouped else ''})."
            )
        return splits

    def _loader(self, split: str) -> DataLoader[object]:
        if self.trainer is None:
            raise SarcasmError("Batches depend on the model's tokenizer. Pass the datamodule to a Trainer.")
        model, training = cast(Any, self.trainer.lightning_module), split == "train"  # a TaskModule
        records, collator = model.records(self, split), model.collator(training)
        weights = {part.name: part.weight for part in self.sets}
        sampler = LengthSampler(
            [collator.length(record) for record in records],
            self.batch_size if training else self.eval_batch_size,
            training,
            self.seed,
            self.trainer.world_size,
            self.trainer.global_rank,
            self.batch_tokens if training else None,
            [weights[mixtures.set_of(record)] for record in records] if training and weights else None,
        )
        if training and self._resume_at:
            sampler.resume(*self._resume_at)
            self._resume_at = None
        return DataLoader(
            Batches(records, collator), None, sampler=sampler, num_workers=self.num_workers, collate_fn=copy
        )


class DialogueDataModule(RecordDataModule):
    """Dialogues for MOSES and the classifier. A post counts as a dialogue of one turn.

    Example:
        >>> pl.Trainer(max_epochs=3).fit(ss.MOSES(), datamodule=ss.DialogueDataModule("data/wits"))
    """

    KIND = "dialogues"

    def _divide(self, records: Sequence[Record]) -> dict[str, list[Any]]:
        return super()._divide([as_dialogue(record) for record in records])


class PostDataModule(RecordDataModule):
    """Posts for MSTI.

    Example:
        >>> pl.Trainer(max_epochs=3).fit(ss.MSTI(), datamodule=ss.PostDataModule("data/msti"))
    """

    KIND = "posts"
