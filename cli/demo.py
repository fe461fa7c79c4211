"""``sarcasm demo``."""

from collections.abc import Sequence
from pathlib import Path

from sarcasm_suite._utils.notices import log
from sarcasm_suite.cli import _output
from sarcasm_suite.cli._arguments import Parser

_PLAN = """\
This trains five small models on a bundled, made-up sample, in about 7 minutes on two cores.
It downloads facebook/bart-base, distilbert/distilroberta-base and timm/resnet18.a1_in1k (0.9 GB) from the
Hugging Face hub unless they are cached, and stores 2 GB under {out}/. What is already trained there is reused."""

_CLOSING = """\
The sample is made up, so these models know little beyond it. Pictures and attention maps: {report}

For real English, use the starters:  sarcasm explain-and-classify --text 'Oh good. Rain again.'
To train on real data:               sarcasm data fetch wits && sarcasm fit moses --data.root data/wits"""


def main(argv: Sequence[str]) -> None:
    parser = Parser("demo", "--out runs", "Train small models on the bundled sample, and show what they do.")
    parser.add_argument("--out", default="runs", metavar="DIR", help="default: runs")
    out = Path(parser.parse(argv).out)
    log.info(_PLAN.format(out=out))

    from sarcasm_suite.report.about import About
    from sarcasm_suite.report.pages import prediction_report
    from sarcasm_suite.training import demo

    demo.train(out)
    (dialogues, posts), report = demo.try_out(out), out / "demo.html"
    about = About("sarcasm-suite demo", caution="From small models trained on a made-up sample.")
    with prediction_report(report, about) as rows:
        for record in (*posts, *dialogues):
            rows.add(record)
    for records in (dialogues, posts):
        print()
        _output.emit(records, None, as_table=True)
    _output.say("\n" + _CLOSING.format(report=report))
