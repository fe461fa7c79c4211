"""``sarcasm features``."""

from collections.abc import Sequence
from pathlib import Path

from sarcasm_suite.cli import _output
from sarcasm_suite.cli._arguments import Parser, config_flags, reader

_SETTINGS = (
    "Settings are those of `sarcasm fit moses`: --model.features.audio_extractor librosa, --model.modalities [audio]."
)
_KEYS = ("model.features.", "model.modalities", "model.require", "data.features")


def main(argv: Sequence[str]) -> None:
    parser = Parser("features", "data/mustard", "Compute the features that `fit` and `predict` would.", _SETTINGS)
    parser.add_argument("data", metavar="DATA", help="dialogues: a file or a data set folder")
    parser.add_argument("--out", metavar="DIR", help="the cache; give the same to fit as --data.features")
    parser.add_argument("--export", metavar="DIR", help="also write audio.npz and video.npz, keyed by id")
    parser.add_argument("--config", action="append", default=[], metavar="NAME", help="a MOSES recipe or YAML file")
    parser.add_argument("--import", dest="imported", metavar="DIR", help="convert the published WITS features")
    parser.add_argument("--trust-pickle", action="store_true", help="agree that opening those can run any code")
    parser.add_reading()
    parser.add_trust()
    parser.add_gtts()
    parser.add_config_keys()
    args = parser.parse(argv)
    flags = config_flags(args)
    parser.refuse(
        (f"--{name}" for name in flags if not name.startswith(_KEYS)), f"changes no feature. {_SETTINGS[:-1]}"
    )
    if args.out:
        parser.refuse(["--data.features"], "means the same as --out. Give one of them")
    if args.imported:
        computing = ["--export", "--config", "--trust-code", "--allow-gtts", *(f"--{name}" for name in flags)]
        parser.refuse(computing, "has no effect with --import, which computes nothing")
    else:
        parser.refuse(["--trust-pickle"], "goes with --import")
    dialogues = reader(args, "dialogues").read(args.data)

    if args.imported:
        from sarcasm_suite.features.imported import import_features

        for name, number in import_features(Path(args.imported), dialogues, args.out, args.trust_pickle).items():
            _output.say(f"{name}: imported for {number:,} of {len(dialogues):,} dialogues")
        return

    from sarcasm_suite.core import Access
    from sarcasm_suite.features.export import export_features
    from sarcasm_suite.features.settings import FeatureSettings
    from sarcasm_suite.features.store import FeatureStore
    from sarcasm_suite.features.survey import obtainable, survey
    from sarcasm_suite.nn import choose_device
    from sarcasm_suite.records import refuse
    from sarcasm_suite.training.config import Request, resolve

    access = Access(trust_code=args.trust_code, allow_gtts=args.allow_gtts)
    request = Request("moses", args.config, {"data.root": args.data, **flags}, access)
    config = resolve(request)[0]
    model, cache = config["model"], args.out or config["data"]["features"]
    store = FeatureStore(FeatureSettings(**model["features"]), cache, allow_gtts=request.access.allow_gtts)
    store.use(choose_device())
    wanted = obtainable(store.settings, model["modalities"], model["require"])
    found = survey(store, dialogues, wanted, {})
    refuse(found.broken, args.skip_invalid)
    for name in wanted:
        origin = f" ({found.origins[name]})" if name in found.origins else ""
        _output.say(f"{name}: {found.coverage[name]:,} of {len(dialogues):,} dialogues{origin}")
    if args.export:
        broken = {(each.split, each.id) for each in found.broken}
        sound = [each for each in dialogues if (each.split, each.id) not in broken]
        export_features(store, sound, found.origins, Path(args.export))
    _output.say(f"Computed {store.computed:,} new items. Cache: {store.pronouncer.shelf.root}")
