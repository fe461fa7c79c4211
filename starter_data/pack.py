"""Make a run's model a starter: its adapters and other large weights in float16. Its card is left as it is.

python starter_data/pack.py runs/explain explain-en
python starter_data/pack.py runs/joint emotion-en                # one task of joint.py's model
python starter_data/pack.py runs/first runs/second sarcasm-en    # the mean of runs that were fine-tuned from one model
"""

import json
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import load_file, save_file

from sarcasm_suite import starters
from sarcasm_suite.nn.adapters import is_adapter_weight
from sarcasm_suite.storage.model_folder import MANIFEST, WEIGHTS

LARGE = 50_000  # values. Smaller tensors include thresholds, and the CRF's -1e9, which float16 can't hold

Manifest, Weights = dict[str, Any], dict[str, torch.Tensor]


def read(folder: Path) -> tuple[Manifest, Weights]:
    weights = {key: tensor.clone() for key, tensor in load_file(folder / WEIGHTS).items()}  # the file may be replaced
    return json.loads((folder / MANIFEST).read_text(encoding="utf-8")), weights


def write(name: str, manifest: Manifest, weights: Weights) -> None:
    (folder := starters.FOLDER / name).mkdir(exist_ok=True)
    halved = {key: each.half() for key, each in weights.items() if is_adapter_weight(key) or each.numel() > LARGE}
    save_file(weights | halved, folder / WEIGHTS)
    (folder / WEIGHTS).chmod(0o644)
    manifest["files"] = {WEIGHTS: (folder / WEIGHTS).stat().st_size}
    (folder / MANIFEST).write_text(json.dumps(manifest, separators=(",", ":")) + "\n", encoding="utf-8")
    print(f"{folder}: {sum(path.stat().st_size for path in folder.iterdir()) / 1e6:.1f} MB")


def keep_task(manifest: Manifest, weights: Weights, task: str) -> None:
    """Turn the joint model into a plain classifier of one task, by keeping that task's rows of its output layer."""
    spec = manifest["spec"]
    rows = [row for row, name in enumerate(spec["classes"]) if name.startswith(f"{task}=")]
    for key in ("output.weight", "output.bias", "class_bias"):
        weights[key] = weights[key][rows]
    classes = [spec["classes"][row].removeprefix(f"{task}=") for row in rows]
    spec["classes"] = [int(name) if name.isdigit() else name for name in classes]
    spec["class_counts"], spec["lists"] = [spec["class_counts"][row] for row in rows], False
    manifest["options"] |= {"task": task, "explanations": "none" if task == "humour" else "optional"}
    del manifest["class"]


def mean_of(runs: Sequence[Path]) -> tuple[Manifest, Weights]:
    """The mean of related runs' weights overfits less than any one of them (Wortsman et al., ICML 2022)."""
    manifests, weights = zip(*(read(run / "model") for run in runs), strict=True)
    if len(runs) == 1:
        return manifests[0], weights[0]
    return manifests[-1], {key: torch.stack([own[key] for own in weights]).mean(0) for key in weights[0]}


def main(runs: Sequence[Path], name: str) -> None:
    manifest, weights = mean_of(runs)
    if manifest["options"].get("task") == "joint":
        keep_task(manifest, weights, name.removesuffix("-en"))
    if manifest["kind"] == "affect":
        manifest["spec"]["in_parts"] = True
    write(name, manifest, weights)


if __name__ == "__main__":
    main([Path(run) for run in sys.argv[1:-1]], sys.argv[-1])
