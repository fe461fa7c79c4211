"""Make a run's model a starter: its adapters in float16, which halves them. Its card is left as it is.

python starter_data/pack.py runs/sarcasm sarcasm-en
"""

import json
import sys
from pathlib import Path

from safetensors.torch import load_file, save_file

from sarcasm_suite import starters
from sarcasm_suite.nn.adapters import is_adapter_weight
from sarcasm_suite.storage.model_folder import MANIFEST, WEIGHTS


def main(run: Path, name: str) -> None:
    (folder := starters.FOLDER / name).mkdir(exist_ok=True)
    weights = load_file(run / "model" / WEIGHTS)
    save_file({key: each.half() if is_adapter_weight(key) else each for key, each in weights.items()}, folder / WEIGHTS)
    (folder / WEIGHTS).chmod(0o644)
    manifest = json.loads((run / "model" / MANIFEST).read_text(encoding="utf-8"))
    manifest["files"] = {WEIGHTS: (folder / WEIGHTS).stat().st_size}
    (folder / MANIFEST).write_text(json.dumps(manifest, separators=(",", ":")) + "\n", encoding="utf-8")
    print(f"{folder}: {sum(path.stat().st_size for path in folder.iterdir()) / 1e6:.1f} MB")


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2])
