"""The bundled sample: made-up, model-written dialogues and drawn posts. It shows that things work, and no more.

The package holds its script. The files, with their pictures and clips, are made in the cache on first use.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from sarcasm_suite._utils.files import cache_home, digest, file_digest, new_folder
from sarcasm_suite.data.splits import by_split
from sarcasm_suite.errors import SarcasmError
from sarcasm_suite.io.writing import write
from sarcasm_suite.records import Kind, Record


def folder(kind: Kind) -> Path:
    """The sample as a data set folder, in our JSON Lines."""
    script = sorted(path for path in Path(__file__).parent.iterdir() if path.suffix in (".py", ".yaml"))
    target = cache_home() / "sample" / f"{kind}-{digest([file_digest(path) for path in script])[:12]}"
    if not target.is_dir():
        from sarcasm_suite.data.sample import dialogues, posts

        try:
            with new_folder(target) as staging:
                records: Sequence[Record] = dialogues.make(staging) if kind == "dialogues" else posts.make(staging)
                for split, own in by_split(records).items():
                    write(own, staging / f"{split}.jsonl")
        except (OSError, SarcasmError):
            if not target.is_dir():  # otherwise another process was quicker
                raise
    return target
