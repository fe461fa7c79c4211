import pytest

import helpers
from sarcasm_suite.cli.main import main


@pytest.fixture(scope="session")
def writer(tiny, backbones, tmp_path_factory):
    """An explainer on text alone, which has learnt ``helpers.MEANINGS``."""
    folder = tmp_path_factory.mktemp("writers")
    rows = [
        {"dialogue": f"{name}: {colour} train", "explanation": meaning, "split": "val" if name == "Di" else "train"}
        for name in ("Al", "Bo", "Cy", "Di")
        for colour, meaning in helpers.MEANINGS.items()
    ]

    def run(backbone):
        if not (folder / backbone).exists():
            model = {"backbone": backbones[backbone], "modalities": "[]", "pretrained_lr": 5e-3, "schedule": "constant"}
            options = {f"model__{name}": value for name, value in model.items()}
            options |= {"trainer__max_epochs": 50, "trainer__check_val_every_n_epoch": 50, "checkpoint_minutes": "null"}
            flags = tiny("moses", data__root=helpers.write_lines(folder / "d.jsonl", rows), **options)
            assert main(["fit", "moses", *flags, "--out", str(folder / backbone), "--debug"]) == 0
        return folder / backbone

    return run
