"""Train a model into a run folder."""

import os
import platform
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import replace
from datetime import UTC, datetime
from importlib import metadata
from itertools import count
from pathlib import Path
from typing import Any

import pytorch_lightning as pl
import torch
from filelock import FileLock
from pytorch_lightning.utilities.exceptions import MisconfigurationException

from sarcasm_suite import __version__
from sarcasm_suite._utils.files import cache_home, write_text
from sarcasm_suite._utils.notices import log
from sarcasm_suite.core import TaskModule, model_class, open_module
from sarcasm_suite.data.datamodules import RecordDataModule
from sarcasm_suite.data.names import task_name
from sarcasm_suite.errors import SarcasmError, some
from sarcasm_suite.nn import choose_device, has_fast_bf16, is_first_process
from sarcasm_suite.storage.runs import Run
from sarcasm_suite.storage.sources import describe_model
from sarcasm_suite.training import callbacks
from sarcasm_suite.training.config import Request, dump, flatten, resolve
from sarcasm_suite.training.explanations import add_explanations
from sarcasm_suite.training.loggers import make_loggers

_FOLDER_FOR_CHILDREN = "SARCASM_RUN_FOLDER"  # Lightning starts further processes by running the command again
_VERSIONED = ("torch", "pytorch-lightning", "transformers", "timm", "torchmetrics")


def fit(request: Request, out: str | Path | None = None, *, resume: bool = False, overwrite: bool = False) -> Run:
    """Train, and return the run. Options and data are checked before any model is downloaded or any file replaced.

    Example:
        >>> fit(Request("moses", ["cpu"], {"data.root": "data/wits"}), "runs/moses")
    """
    leader, model_type = is_first_process(), model_class(request.model)
    run = Run(Path(out)) if out else _default_run(request, resume or overwrite)
    resuming = resume and run.exists() and "kind" in run.record()
    if leader:
        _check_folder(run, model_type.names(), resume, overwrite)
    config, recipe = resolve(request, run.config() if resuming else None)
    if config["data"]["root"] is None:
        log.warning(
            f"No data given, so this trains on the bundled, made-up sample. For real data: sarcasm fit {request.model} "
            "--data.root DATA"
        )
    elif recipe:
        log.warning(f"Using the recipe `{recipe}`, which suits this machine. --config chooses another.")
    os.environ[_FOLDER_FOR_CHILDREN] = str(run.folder)

    with run.locked() if leader else nullcontext(), _explaining_memory(model_type.SIZE_OPTION):
        if resuming:
            _check_same_model(run, config)
        best, stopwatch = callbacks.KeepBest(run.model, config["patience"]), callbacks.Stopwatch()
        trainer = _trainer(run, config, best, stopwatch)
        with _one_process_at_a_time():
            model, data, findings = _prepare(request, config, run if resuming else None, trainer)
        record = _record(config, model, data, trainer) | findings
        if leader:
            run.clear(everything=not resuming)
            run.write_record({"finished": None})  # marks the folder as ours, before there is a config to resume
            write_text(run.config_file, dump(config))
            run.write_record(record)
        try:
            checkpoint = run.checkpoint if resuming and run.checkpoint.is_file() else None
            trainer.fit(model, datamodule=data, ckpt_path=checkpoint, weights_only=True)
            if trainer.global_step > best.step:  # it stopped between validations
                trainer.validate(model, datamodule=data, verbose=False)
            if leader and not run.model.is_dir():  # validation was switched off
                model.save(run.model, adapter=True)
            record |= {"finished": datetime.now(UTC).isoformat(), "best_epoch": best.epoch, "validation": best.scores}
        except (KeyboardInterrupt, SystemExit) as stop:
            log.warning(f"Stopped. To carry on: sarcasm fit {request.model} --out {run.folder} --resume")
            raise SystemExit(130 if trainer.interrupted and not trainer.received_sigterm else 143) from stop
        finally:
            if leader:
                run.write_record(record | stopwatch.state_dict())
    return run


def _default_run(request: Request, reuse: bool) -> Run:
    """``runs/<task>``, or ``runs/<task>-2`` and so on. --resume and --overwrite mean the last of those."""
    if not is_first_process() and _FOLDER_FOR_CHILDREN in os.environ:
        return Run(Path(os.environ[_FOLDER_FOR_CHILDREN]))
    if int(os.environ.get("WORLD_SIZE", 1)) > 1:
        raise SarcasmError("Processes that are launched together need --out, so that they agree on the folder.")
    name = task_name(resolve(request)[0]["model"].get("task") or model_class(request.model).FAMILY)
    folders = [Path("runs") / name]
    for number in count(2):
        if not folders[-1].exists():
            break
        folders.append(Path("runs") / f"{name}-{number}")
    return Run(folders[-2] if reuse and len(folders) > 1 else folders[-1])


def _check_folder(run: Run, names: dict[str, str], resume: bool, overwrite: bool) -> None:
    if run.holds_other_files():
        raise SarcasmError(f"{run.folder} exists and is not a run folder. Choose another --out.")
    if run.exists() and not (resume or overwrite):
        state = "a finished run. Pass" if run.finished() else "an unfinished run. Pass --resume to carry on, or"
        raise SarcasmError(f"{run.folder} holds {state} --overwrite to replace it, or choose another --out.")
    if resume and not run.exists():
        log.warning(f"{run.folder} has nothing to resume, so the run starts from the beginning.")
    elif resume and (was := _model_name(run.record())) not in (None, _model_name(names)):
        raise SarcasmError(f"{run.folder} is a run of the kind {was}, not {_model_name(names)}.")
    elif resume and run.model.is_dir() and not run.checkpoint.is_file() and run.finished():
        raise SarcasmError(f"{run.folder} is finished and kept no checkpoint. --init {run.folder} fine-tunes it.")


def _model_name(names: dict[str, Any]) -> str | None:
    return names.get("class", names.get("kind"))


def _check_same_model(run: Run, config: dict[str, Any]) -> None:
    before, now = dict(flatten(run.config())), dict(flatten(config))
    fixed = ("model.", "seed", "init", "data.batch_", "trainer.accumulate_grad_batches")
    if changed := [f"--{name}" for name in before if name.startswith(fixed) and before[name] != now.get(name)]:
        raise SarcasmError(f"--resume can't change {some(changed)}. Start a new run, with --init to keep the weights.")


def _prepare(
    request: Request, config: dict[str, Any], resumed: Run | None, trainer: pl.Trainer
) -> tuple[TaskModule[Any, Any], RecordDataModule, dict[str, Any]]:
    """The built model, its data, and what the run's record should say of them."""
    torch.manual_seed(config["seed"])
    model_type, checkpoint = model_class(request.model), resumed and resumed.checkpoint.is_file() and resumed.checkpoint
    model: Any = model_type(**config["model"])
    data = model_type.DATA(**config["data"], seed=config["seed"])
    data.expect(model.tasks)
    access = replace(request.access, features=data.features)
    findings: dict[str, Any] = {"checksums": data.checksums()}
    before = resumed.record()["checksums"] if resumed else {}
    if changed := [split for split in before if findings["checksums"].get(split) != before[split]]:
        raise SarcasmError(f"--resume needs the same data, but the {' and '.join(changed)} split has changed.")
    running = {"device": str(trainer.strategy.root_device), "precision": "bf16" if "bf16" in trainer.precision else 32}
    explainer = add_explanations(model, data, config.get("explainer"), **running, **vars(access))
    if checkpoint:
        stored = describe_model(checkpoint, [model.FAMILY])
        kept = stored.options.keys() & {model.TEXT_OPTION, "architecture"}  # --init may have set them back
        model = model_type(**config["model"] | {name: stored.options[name] for name in kept}, spec=stored.spec)
    elif config["init"]:
        model.start_from = open_module(config["init"], access, [model.FAMILY], merge=False)
    torch.manual_seed(config["seed"])
    model.prepare(data)
    if explainer:
        findings["explainer"] = explainer
        model.spec.explainer = model.spec.explainer or explainer
        if model.spec.explainer["fingerprint"] != explainer["fingerprint"]:
            raise SarcasmError("--resume needs the same explainer, but its weights have changed.")
    return model, data, findings


def _trainer(run: Run, config: dict[str, Any], *watchers: pl.Callback) -> pl.Trainer:
    options = dict(config["trainer"])
    if options["precision"] == "auto":
        device = torch.device("cpu") if options["accelerator"] == "cpu" else choose_device()
        options["precision"] = "bf16-mixed" if has_fast_bf16(device) else "32-true"
    several = options["devices"] not in (1, "1") or options["num_nodes"] > 1
    if options["strategy"] == "ddp" or (options["strategy"] == "auto" and several):
        options["strategy"] = "ddp_find_unused_parameters_true"  # a batch may lack a modality or a kind of label
    hooks = [callbacks.StepSeeds(config["seed"]), callbacks.ShowProgress(), *watchers]
    if config["checkpoint_minutes"] is not None:
        hooks.append(callbacks.KeepLast(run.checkpoint, config["checkpoint_minutes"]))
    options["log_every_n_steps"] = options["log_every_n_steps"] or 1
    try:
        options["logger"] = make_loggers(run.folder, options["logger"], options.pop("logger_options"))
        return pl.Trainer(
            **options,
            callbacks=hooks,
            plugins=[callbacks.AtomicCheckpointIO()],
            enable_checkpointing=config["checkpoint_minutes"] is not None,
            enable_progress_bar=False,
            enable_model_summary=False,
        )
    except (MisconfigurationException, ValueError, TypeError) as error:
        raise SarcasmError(f"A --trainer option can't be used: {error}") from error


def _record(
    config: dict[str, Any], model: TaskModule[Any, Any], data: RecordDataModule, trainer: pl.Trainer
) -> dict[str, Any]:
    device = trainer.strategy.root_device
    versions = {"sarcasm-suite": __version__, "python": platform.python_version()}
    return {
        **model.names(),
        "task": getattr(model, "task", model.FAMILY),
        "finished": None,
        "seconds": 0,
        "seed": config["seed"],
        "sample": model.spec.sample,
        "modalities": model.modalities,
        "records": {split: len(model.records(data, split)) for split in ("train", "val")},
        "hardware": {
            "device": torch.cuda.get_device_name(device) if device.type == "cuda" else device.type,
            "processes": trainer.world_size,
            "threads": torch.get_num_threads(),
            "precision": trainer.precision,
        },
        "versions": versions | {name: metadata.version(name) for name in _VERSIONED},
    }


def _one_process_at_a_time() -> AbstractContextManager[Any]:
    """Of processes launched together, the first downloads and computes, and the others find it cached."""
    if int(os.environ.get("WORLD_SIZE", 1)) == 1:
        return nullcontext()
    cache_home().mkdir(parents=True, exist_ok=True)
    return FileLock(cache_home() / "prepare.lock")


@contextmanager
def _explaining_memory(option: str) -> Iterator[None]:
    try:
        yield
    except (MemoryError, RuntimeError) as error:
        if isinstance(error, RuntimeError) and not any(s in str(error) for s in ("out of memory", "allocate memory")):
            raise
        raise SarcasmError(
            "Out of memory. These need less: a lower --data.batch_size (with a higher "
            f"--trainer.accumulate_grad_batches to make up for it), --data.eval_batch_size or --model.{option}, "
            "and --trainer.precision bf16-mixed."
        ) from error
