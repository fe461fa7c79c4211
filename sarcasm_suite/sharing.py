"""A trained model for someone else: as a self-contained folder, or on the Hugging Face hub with a card."""

import os
import shutil
import tempfile
from pathlib import Path
from typing import Any

from sarcasm_suite._files import new_folder
from sarcasm_suite._hub import HUB_SCHEME, first_sentence, hub_address
from sarcasm_suite.errors import SarcasmError
from sarcasm_suite.runs import Run, describe_model, locate_model, module_class, open_module
from sarcasm_suite.starters import CARD
from sarcasm_suite.training.model_folder import MANIFEST

_JOBS = {
    "moses": "Writes what a sarcastic turn or post means",
    "msti": "Marks what a sarcastic post mocks",
    "affect": "Labels the {task} of a post, or of a dialogue's last turn",
}


def export(source: str | os.PathLike[str], out: Path, **permissions: Any) -> None:
    """Write a model folder that loads offline. A card goes with it."""
    with new_folder(out) as staging:
        open_module(source, **permissions).save(staging)
        if (card := locate_model(source) / CARD).is_file():
            shutil.copyfile(card, staging / CARD)


def push(source: str | os.PathLike[str], address: str, public: bool = False, **permissions: Any) -> None:
    """Upload a model's own files and its card, in one commit. A new repository is private unless ``public``."""
    from huggingface_hub import CommitOperationAdd, HfApi

    repository, branch = hub_address(address)
    folder, stored = locate_model(source), describe_model(source)
    card = _card(source, stored, address)
    with tempfile.TemporaryDirectory() as scratch:
        if folder.is_file() or Path(stored["spec"].get("base", {}).get("name", "")).is_absolute():
            export(source, folder := Path(scratch), **permissions)  # nobody else has a base that is in a folder here
        names = [MANIFEST, *(Path(name).name for name in describe_model(folder)["files"])]
        files: dict[str, Any] = {name: folder / name for name in names} | {CARD: card.encode()}
        try:
            hub = HfApi()
            hub.create_repo(repository, private=not public, exist_ok=True)
            if branch:
                hub.create_branch(repository, branch=branch, exist_ok=True)
            additions = [CommitOperationAdd(name, content) for name, content in files.items()]
            hub.create_commit(repository, additions, commit_message="Upload with sarcasm-suite", revision=branch)
        except Exception as error:  # the client and its transports share no base class
            raise SarcasmError(
                f"Can't push to {HUB_SCHEME}{repository}: check the connection, and that `hf auth login` or HF_TOKEN "
                f"gives write access to it ({first_sentence(error)})."
            ) from error


def _card(source: str | os.PathLike[str], stored: dict[str, Any], address: str) -> str:
    """The model folder's own README.md, or one made from what the model and its run recorded."""
    from huggingface_hub import ModelCardData

    path, options = locate_model(source), stored["options"]
    base = options[module_class(stored["kind"]).TEXT_OPTIONS[0]]
    base = base if "text" in stored["spec"] and not Path(base).exists() and base.count("/") < 2 else None
    text = (path / CARD).read_text(encoding="utf-8") if (path / CARD).is_file() else _written(path, stored, address)
    header = ModelCardData(library_name="sarcasm-suite", base_model=base, tags=["sarcasm"]).to_yaml()
    return text if text.startswith("---") else f"---\n{header}\n---\n\n{text}"


def _written(path: Path, stored: dict[str, Any], address: str) -> str:
    run = Run.around(path)
    record = run.record() if run else {}
    scores = record.get("validation", {}) if path.is_dir() else {}  # they are the best model's, not a checkpoint's
    rows = "".join(f"| {name} | {value:.2f} |\n" for name, value in scores.items() if isinstance(value, float))
    paragraphs = [
        f"# {hub_address(address)[0]}",
        _JOBS[stored["kind"]].format(task=stored["options"].get("task")) + ". It runs with sarcasm-suite:",
        f"```bash\nsarcasm predict {address} --text 'Oh good. Rain again.'\n```",
        "It was trained on a made-up sample, and knows little else." * stored["spec"]["sample"],
        "It was trained on {train:,} records, and chosen on {val:,} others.".format(**record["records"]) if run else "",
        rows and f"| validation score | |\n| --- | --- |\n{rows}".strip(),
    ]
    return "\n\n".join(filter(None, paragraphs)) + "\n"
