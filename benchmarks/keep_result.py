"""Copy a tested run's config, scores and predictions into benchmarks/results/NAME, without any of the data set.

python benchmarks/keep_result.py runs/moses moses-cpu
"""

import json
import sys
from pathlib import Path
from typing import Any

import yaml


def portable(path: Any, folder: str) -> Any:
    """A path of this machine as one under ``folder``. A mixture keeps each set's parent, and a starter its name."""
    if isinstance(path, dict):
        short = {each: "/".join(Path(each).parts[-2:]).removeprefix(f"{folder}/") for each in path}
        return {f"{folder}/{short[each]}": weight for each, weight in path.items()}
    return f"{folder}/{Path(path).name}" if path and Path(path).is_absolute() else path


def main(run: Path, name: str) -> None:
    out = Path(__file__).parent / "results" / name
    out.mkdir(parents=True, exist_ok=True)

    config = yaml.safe_load((run / "config.yaml").read_text(encoding="utf-8"))
    config["data"] |= {"root": portable(config["data"]["root"], "data"), "features": None}
    config |= {key: portable(config[key], "runs") for key in ("init", "explainer") if key in config}
    (out / "config.yaml").write_text(yaml.safe_dump(config, sort_keys=False), encoding="utf-8")

    scores, record = (
        json.loads((run / file).read_text(encoding="utf-8")) for file in ("test/metrics.json", "run.json")
    )
    if "explainer" in scores:
        scores["explainer"]["path"] = config["explainer"]
    scores["training"] = {key: record[key] for key in ("best_epoch", "validation", "seconds", "hardware", "versions")}
    (out / "metrics.json").write_text(json.dumps(scores, indent=1) + "\n", encoding="utf-8")

    with (out / "predictions.jsonl").open("w", encoding="utf-8") as file:
        for row in map(json.loads, (run / "test/predictions.jsonl").read_text(encoding="utf-8").rstrip().split("\n")):
            for span in row.get("targets", ()):
                del span["text"]
            if any(len(chances) > 2 for chances in row.get("scores", {}).values()):
                del row["scores"]  # they are large, and only a yes-or-no task has an AUC
            kept = {
                key: row[key] for key in ("id", "explanation", "targets", "boxes", "labels", "scores") if key in row
            }
            file.write(json.dumps(kept, ensure_ascii=False, separators=(",", ":")) + "\n")


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2])
