"""Make a run's model a starter: its adapters and other large weights in float16. Its card is left as it is.

python starter_data/pack.py runs/sarcasm sarcasm-en
"""

import json
import sys
from pathlib import Path

from safetensors.torch import load_file, save_file

from sarcasm_suite import starters
from sarcasm_suite.nn.adapters import is_adapter_weight
from sarcasm_suite.storage.model_folder import MANIFEST, WEIGHTS

LARGE = 50_000  # values. Smaller tensors include thresholds, and the CRF's -1e9, which float16 can't hold


def main(run: Path, name: str) -> None:
    (folder := starters.FOLDER / name).mkdir(exist_ok=True)
    weights = load_file(run / "model" / WEIGHTS)
    halved = {key: each.half() for key, each in weights.items() if is_adapter_weight(key) or each.numel() > LARGE}
    save_file(weights | halved, folder / WEIGHTS)
    (folder / WEIGHTS).chmod(0o644)
    manifest = json.loads((run / "model" / MANIFEST).read_text(encoding="utf-8"))
    manifest["files"] = {WEIGHTS: (folder / WEIGHTS).stat().st_size}
    (folder / MANIFEST).write_text(json.dumps(manifest, separators=(",", ":")) + "\n", encoding="utf-8")
    print(f"{folder}: {sum(path.stat().st_size for path in folder.iterdir()) / 1e6:.1f} MB")


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2])
