"""Train a model into a run folder."""

import os
import platform
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import replace
from datetime import UTC, datetime
from importlib import metadata
from pathlib import Path

import pytorch_lightning as pl
import torch
from filelock import FileLock
from pytorch_lightning.utilities.exceptions import MisconfigurationException

from sarcasm_suite import __version__
from sarcasm_suite._utils.files import cache_home, write_text
from sarcasm_suite._utils.json_types import JsonObject
from sarcasm_suite._utils.notices import log
from sarcasm_suite.affect import AffectClassifier
from sarcasm_suite.core import Precision, PredictorOptions, TaskModule, model_class, open_module
from sarcasm_suite.core.storing import stored_names
from sarcasm_suite.core.warm_start import warm_start
from sarcasm_suite.data.datamodules import RecordDataModule
from sarcasm_suite.errors import SarcasmError, argument, by_caller, config_key
from sarcasm_suite.nn import is_first_process
from sarcasm_suite.storage.runs import Run
from sarcasm_suite.storage.sources import describe_model
from sarcasm_suite.training import callbacks, folders
from sarcasm_suite.training.config import Request, dump, resolve
from sarcasm_suite.training.explanations import add_explanations
from sarcasm_suite.training.fine_tuning import compare, starting_point
from sarcasm_suite.training.loggers import make_loggers
from sarcasm_suite.training.precision import choose_precision

_VERSIONED = ("torch", "pytorch-lightning", "transformers", "timm", "torchmetrics")


def fit(request: Request, out: str | Path | None = None, *, resume: bool = False, overwrite: bool = False) -> Run:
    """Train, and return the run. Options and data are checked before any model is downloaded or any file replaced.

    Example:
        >>> fit(Request("moses", ["cpu"], {"data.root": "data/wits"}), "runs/moses")
    """
    leader, model_type = is_first_process(), model_class(request.model)
    home = Run(Path(out)) if out else folders.default_run(request, resume or overwrite)
    replacing = (overwrite and home.exists() and home.model.is_dir()) or (resume and home.replacement.exists())
    run = home.replacement if replacing else home
    if resume and replacing:
        log.warning(f"Carrying on with the run that is to replace {home.folder}.")
        if run.finished():
            home.take_replacement()
            return home
    resuming = resume and run.exists() and "kind" in run.record()
    if leader:
        folders.check_folder(run, stored_names(model_type), resume, overwrite)
    config, recipe = resolve(request, run.config() if resuming else None)
    if config["data"]["root"] is None:
        log.warning(
            "No data given, so this trains on the bundled, made-up sample. For real data, give "
            f"{argument('data.root', 'DATA')}."
        )
    elif recipe:
        option = by_caller("--config", python="`configs`")
        log.warning(f"Using the recipe `{recipe}`, which suits this machine. {option} chooses another.")
    os.environ[folders.FOLDER_FOR_CHILDREN] = str(home.folder)

    with home.locked() if leader else nullcontext(), _explaining_memory(model_type.SIZE_OPTION):
        if resuming:
            folders.check_same_model(run, config)
        elif home.exists():
            folders.check_inputs_survive(home, config)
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
            if leader and record.get("start") and best.scores:
                record["worse_than_start"] = compare(record["start"], best.best)
        except (KeyboardInterrupt, SystemExit) as stop:
            log.warning(f"Stopped. To carry on: sarcasm fit {request.model} --out {home.folder} --resume")
            raise SystemExit(130 if trainer.interrupted and not trainer.received_sigterm else 143) from stop
        finally:
            if leader:
                run.write_record(record | stopwatch.state_dict())
        if torch.distributed.is_available() and torch.distributed.is_initialized():
            trainer.strategy.barrier()  # a process that exits with the group open may abort or hang
            torch.distributed.destroy_process_group()
        if leader and replacing:
            home.take_replacement()
    return home


def _prepare(
    request: Request, config: JsonObject, resumed: Run | None, trainer: pl.Trainer
) -> tuple[TaskModule, RecordDataModule, JsonObject]:
    """The built model, its data, and what the run's record should say of them."""
    torch.manual_seed(config["seed"])
    model_type, checkpoint = model_class(request.model), resumed and resumed.checkpoint.is_file() and resumed.checkpoint
    model = model_type(**config["model"])
    data = model_type.DATA(**config["data"], seed=config["seed"])
    data.expect(model.tasks)
    access = replace(request.access, features=data.features)
    before = resumed.record()["checksums"] if resumed else {}
    if before and data.changed_splits(before):  # a version 1 run may have words such as not_sarcasm as its classes
        data.keep_label_words()
    findings: JsonObject = {"checksums": data.checksums()}
    if changed := before and data.changed_splits(before):
        splits = " and ".join(changed)
        raise SarcasmError(f"{argument('resume')} needs the same data, but the {splits} split has changed.")
    device = str(trainer.strategy.root_device)
    precision: Precision = "bf16" if "bf16" in trainer.precision else "32"
    explainer = {}
    if isinstance(model, AffectClassifier):
        explainer = add_explanations(
            model, data, config.get("explainer"), device=device, precision=precision, **vars(access)
        )
    source = None
    if checkpoint:
        stored = describe_model(checkpoint, [model.FAMILY])
        kept = stored.options.keys() & {model.TEXT_OPTION, "architecture"}  # --init may have set them back
        model = model_type(**config["model"] | {name: stored.options[name] for name in kept}, spec=stored.spec)
    elif config["init"]:
        source = open_module(config["init"], access, [model.FAMILY], merge=False)
    model.grant(access)
    torch.manual_seed(config["seed"])
    if source is None:
        model.prepare(data)
    else:
        warm_start(model, source, data)
        if trainer.limit_val_batches:  # or there will be no score to compare it with
            running = PredictorOptions(device=device, precision=precision)
            findings["start"] = starting_point(model, source, data, config["init"], running)
    if source is None and resumed and "start" in resumed.record():
        findings["start"] = resumed.record()["start"]
    if explainer:
        findings["explainer"] = explainer
        model.spec.explainer = model.spec.explainer or explainer
        if model.spec.explainer["fingerprint"] != explainer["fingerprint"]:
            raise SarcasmError(
                f"{argument('resume')} needs the same explainer, but its weights or prompt have changed."
            )
    return model, data, findings


def _trainer(run: Run, config: JsonObject, *watchers: pl.Callback) -> pl.Trainer:
    options = dict(config["trainer"])
    options["precision"], plugins = choose_precision(options["precision"], options["accelerator"])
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
            default_root_dir=run.folder,  # or under SLURM, Lightning resumes from any hpc_ckpt in the working folder
            plugins=[callbacks.AtomicCheckpointIO(), *plugins],
            enable_checkpointing=config["checkpoint_minutes"] is not None,
            enable_progress_bar=False,
            enable_model_summary=False,
        )
    except (MisconfigurationException, ValueError, TypeError) as error:
        raise SarcasmError(f"A {config_key('trainer')} option can't be used: {error}") from error


def _record(config: JsonObject, model: TaskModule, data: RecordDataModule, trainer: pl.Trainer) -> JsonObject:
    device = trainer.strategy.root_device
    versions = {"sarcasm-suite": __version__, "python": platform.python_version()}
    return {
        **stored_names(type(model)),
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


def _one_process_at_a_time() -> AbstractContextManager[object]:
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
            f"Out of memory. These need less: a lower {config_key('data.batch_size')} (with a higher "
            f"{config_key('trainer.accumulate_grad_batches')} to make up for it), "
            f"{config_key('data.eval_batch_size')} or {config_key(f'model.{option}')}, "
            f"and {argument('trainer.precision', 'bf16-mixed')}."
        ) from error
