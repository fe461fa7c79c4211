import pytest

import helpers
from sarcasm_suite.cli.main import main


@pytest.fixture(scope="session")
def writer(tiny, backbones, tmp_path_factory):
    """An explainer on text alone, which has learnt ``helpers.MEANINGS``.

    For "blue", a third of its examples are ``helpers.LIKELIEST``. The others start alike, and then all differ.
    """
    folder = tmp_path_factory.mktemp("writers")
    rows = [
        {"dialogue": f"{name}: {colour} train", "explanation": meaning, "split": "val" if name == "Di" else "train"}
        for name in ("Al", "Bo", "Cy", "Di")
        for colour, meaning in helpers.MEANINGS.items()
    ]
    others = [f"Ravi is {word} again." for word in ("red", "green", "blue", "high", "low", "left")]
    for meaning in [helpers.LIKELIEST] * 3 + others:
        rows.append({"dialogue": "Al: blue train", "explanation": meaning, "split": "train"})

    def run(backbone):
        if not (folder / backbone).exists():
            model = {"backbone": backbones[backbone], "modalities": "[]", "pretrained_lr": 1e-2}
            options = {f"model__{name}": value for name, value in model.items()}
            options |= {"trainer__max_epochs": 100, "trainer__check_val_every_n_epoch": 100}
            options |= {"data__batch_size": 16, "checkpoint_minutes": "null"}
            flags = tiny("moses", data__root=helpers.write_lines(folder / "d.jsonl", rows), **options)
            assert main(["fit", "moses", *flags, "--out", str(folder / backbone), "--debug"]) == 0
        return folder / backbone

    return run
