"""Which folder a run trains in, and whether it may."""

import os
from itertools import count
from pathlib import Path

from sarcasm_suite._utils.json_types import JsonObject
from sarcasm_suite._utils.notices import log
from sarcasm_suite.core import model_class
from sarcasm_suite.data import mixtures
from sarcasm_suite.errors import SarcasmError, argument, config_key, some
from sarcasm_suite.nn import is_first_process
from sarcasm_suite.records.names import task_name
from sarcasm_suite.storage.runs import Run
from sarcasm_suite.training.config import Request, flatten, resolve

FOLDER_FOR_CHILDREN = "SARCASM_RUN_FOLDER"  # Lightning starts further processes by running the command again


def default_run(request: Request, reuse: bool) -> Run:
    """``runs/<task>``, or ``runs/<task>-2`` and so on. --resume and --overwrite mean the last of those."""
    if not is_first_process() and FOLDER_FOR_CHILDREN in os.environ:
        return Run(Path(os.environ[FOLDER_FOR_CHILDREN]))
    if int(os.environ.get("WORLD_SIZE", 1)) > 1:
        option = argument("out", None)
        raise SarcasmError(f"Processes that are launched together need {option}, so that they agree on the folder.")
    name = task_name(resolve(request)[0]["model"].get("task") or model_class(request.model).FAMILY)
    folders = [Path("runs") / name]
    for number in count(2):
        if not folders[-1].exists():
            break
        folders.append(Path("runs") / f"{name}-{number}")
    return Run(folders[-2] if reuse and len(folders) > 1 else folders[-1])


def check_folder(run: Run, names: dict[str, str], resume: bool, overwrite: bool) -> None:
    out = argument("out", None)
    if run.holds_other_files():
        raise SarcasmError(f"{run.folder} exists and is not a run folder. Choose another {out}.")
    if run.exists() and not (resume or overwrite):
        remedy = f"{argument('overwrite')} to replace it, or choose another {out}"
        if run.finished():
            raise SarcasmError(f"{run.folder} holds a finished run. Pass {remedy}.")
        raise SarcasmError(f"{run.folder} holds an unfinished run. Pass {argument('resume')} to carry on, or {remedy}.")
    if resume and not run.exists():
        log.warning(f"{run.folder} has nothing to resume, so the run starts from the beginning.")
    elif resume and (was := _model_name(run.record())) not in (None, _model_name(names)):
        raise SarcasmError(f"{run.folder} is a run of the kind {was}, not {_model_name(names)}.")
    elif resume and run.model.is_dir() and not run.checkpoint.is_file() and run.finished():
        remedy = f"{argument('init', str(run.folder))} fine-tunes it."
        raise SarcasmError(f"{run.folder} is finished and kept no checkpoint. {remedy}")


def _model_name(names: JsonObject) -> str | None:
    return names.get("class", names.get("kind"))


def check_same_model(run: Run, config: JsonObject) -> None:
    before, now = dict(flatten(run.config())), dict(flatten(config))
    fixed = ("model.", "seed", "init", "data.batch_", "trainer.accumulate_grad_batches")
    if changed := [config_key(name) for name in before if name.startswith(fixed) and before[name] != now.get(name)]:
        raise SarcasmError(
            f"{argument('resume')} can't change {some(changed)}. "
            f"Start a new run, with {argument('init', None)} to keep the weights."
        )


def check_inputs_survive(run: Run, config: JsonObject) -> None:
    """Refuse to overwrite a run whose own files are the data or the explainer."""
    roots = [part.path for part in mixtures.parts(config["data"]["root"])] if config["data"]["root"] else []
    overwrite, out = argument("overwrite"), argument("out", None)
    doomed = [path.resolve() for path in run.written()]
    for source in (Path(each).resolve() for each in roots):
        if any(source in (path, path.parent) and path.suffix == ".jsonl" for path in doomed):
            raise SarcasmError(f"{overwrite} would remove the data, {source}. Move it, or choose another {out}.")
    explainer = config.get("explainer") and Run.around(config["explainer"])
    if explainer and explainer.folder.resolve() == run.folder.resolve():
        raise SarcasmError(f"{overwrite} would remove the explainer, {run.folder}. Choose another {out}.")
