"""A trained model for someone else: as a self-contained folder, or on the Hugging Face hub with a card."""

import shutil
import tempfile
from pathlib import Path
from typing import Any

from huggingface_hub import CommitOperationAdd, HfApi, ModelCardData

from sarcasm_suite._utils.files import AnyPath, new_folder
from sarcasm_suite._utils.hub import HUB_SCHEME, first_sentence, hub_address
from sarcasm_suite.core import Access, open_module
from sarcasm_suite.engines.exports import to_onnx, to_transformers
from sarcasm_suite.errors import SarcasmError
from sarcasm_suite.starters import CARD
from sarcasm_suite.storage.model_folder import MANIFEST, read_manifest
from sarcasm_suite.storage.runs import Run
from sarcasm_suite.storage.sources import Stored, describe_model, locate_model

_JOBS = {
    "explainer": "Writes what a sarcastic turn or post means",
    "target finder": "Marks what a sarcastic post mocks",
    "classifier": "Labels the {task} of a post, or of a dialogue's last turn",
}


def export(source: AnyPath, out: Path, trust_code: bool = False, form: str = "folder") -> None:
    """Write a model that loads offline: our ``folder``, or for ``transformers`` or ``onnx``. A card goes with it."""
    write = {"folder": lambda module, folder: module.save(folder), "transformers": to_transformers, "onnx": to_onnx}
    with new_folder(out) as staging:
        write[form](open_module(source, Access(trust_code=trust_code)), staging)
        if (card := locate_model(source) / CARD).is_file():
            shutil.copyfile(card, staging / CARD)


def push(source: AnyPath, address: str, public: bool = False, trust_code: bool = False) -> None:
    """Upload a model's own files and its card, in one commit. Only with ``public`` can others see it."""
    repository, branch = hub_address(address)
    stored = describe_model(source)
    folder, card = stored.path, _card(stored, address)
    with tempfile.TemporaryDirectory() as scratch:
        if folder.is_file() or Path(stored.spec.get("base", {}).get("name", "")).is_absolute():
            export(source, folder := Path(scratch), trust_code)  # nobody else has a base that is in a folder here
        names = [MANIFEST, *(Path(name).name for name in read_manifest(folder)["files"])]
        files: dict[str, Any] = {name: folder / name for name in names} | {CARD: card.encode()}
        try:
            hub = HfApi()
            hub.create_repo(repository, private=not public, exist_ok=True)
            if not public and hub.model_info(repository).private is False:
                raise SarcasmError(
                    f"{HUB_SCHEME}{repository} exists and is public, so nothing was uploaded. Pass --public, or choose "
                    "another name."
                )
            if branch:
                hub.create_branch(repository, branch=branch, exist_ok=True)
            additions = [CommitOperationAdd(name, content) for name, content in files.items()]
            hub.create_commit(repository, additions, commit_message="Upload with sarcasm-suite", revision=branch)
        except SarcasmError:
            raise
        except Exception as error:  # the client and its transports share no base class
            raise SarcasmError(
                f"Can't push to {HUB_SCHEME}{repository}: check the connection, and that `hf auth login` or HF_TOKEN "
                f"gives write access to it ({first_sentence(error)})."
            ) from error


def _card(stored: Stored, address: str) -> str:
    """The model folder's own README.md, or one made from what the model and its run recorded."""
    base = stored.options.get("text_encoder") or stored.options.get("backbone", "")
    base = base if "text" in stored.spec and not Path(base).exists() and base.count("/") < 2 else None
    own = stored.path / CARD
    text = own.read_text(encoding="utf-8") if own.is_file() else _written(stored, address)
    header = ModelCardData(library_name="sarcasm-suite", base_model=base, tags=["sarcasm"]).to_yaml()
    return text if text.startswith("---") else f"---\n{header}\n---\n\n{text}"


def _written(stored: Stored, address: str) -> str:
    run = Run.around(stored.path)
    record = run.record() if run else {}
    scores = record.get("validation", {}) if stored.path.is_dir() else {}  # not a checkpoint's
    rows = "".join(f"| {name} | {value:.2f} |\n" for name, value in scores.items() if isinstance(value, float))
    paragraphs = [
        f"# {hub_address(address)[0]}",
        _JOBS[stored.role].format(task=stored.options.get("task")) + ". It runs with sarcasm-suite:",
        f"```bash\nsarcasm predict {address} --text 'Oh good. Rain again.'\n```",
        "It was trained on a made-up sample, and knows little else." * stored.spec["sample"],
        "It was trained on {train:,} records, and chosen on {val:,} others.".format(**record["records"]) if run else "",
        rows and f"| validation score | |\n| --- | --- |\n{rows}".strip(),
    ]
    return "\n\n".join(filter(None, paragraphs)) + "\n"
