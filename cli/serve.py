"""``sarcasm serve``."""

import socket
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from sarcasm_suite._utils.extras import require
from sarcasm_suite._utils.notices import log
from sarcasm_suite.cli import _pipeline
from sarcasm_suite.cli._arguments import Parser
from sarcasm_suite.errors import SarcasmError, called_from
from sarcasm_suite.report.answers import DEFAULT_THRESHOLD

if TYPE_CHECKING:
    from sarcasm_suite.pipeline import ExplainAndClassify


def main(argv: Sequence[str]) -> None:
    parser = Parser(
        "serve",
        "--review results.csv",
        "Serve a page and an HTTP API, with the models that explain-and-classify would take.",
    )
    parser.add_argument("--review", metavar="FILE", help="results to review; decisions go to FILE.review.sqlite")
    parser.add_argument(
        "--tables", default="sarcasm-tables", metavar="DIR", help="where uploads are kept, with results"
    )
    parser.add_argument("--host", default="127.0.0.1", help="default: this machine only; others need a token")
    parser.add_argument("--port", type=int, default=8000, metavar="N", help="default: 8000; 0 takes a free one")
    _pipeline.add_arguments(parser)
    parser.add_loading()
    args = parser.parse(argv)
    require("serve", "fastapi", "fastapi_offline", "uvicorn")
    try:
        family = socket.AF_INET6 if ":" in args.host else socket.AF_INET
        listener = socket.create_server((args.host, args.port), family=family)
    except (OSError, OverflowError) as error:
        raise SarcasmError(f"Can't listen on {args.host}, port {args.port} ({error}). Choose another --port.") from None
    # asyncio sets this only on sockets of its own making. Without it, each answer's body waits 40 ms for an ACK.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)

    import uvicorn

    from sarcasm_suite.serve.app import make_app
    from sarcasm_suite.serve.guards import Admission
    from sarcasm_suite.serve.tables import Tables

    models: dict[str, str] = {}

    @cache
    def pipeline() -> "ExplainAndClassify":
        with called_from("command"):  # also on the server's thread
            opened = _pipeline.open_pipeline(args)

            from sarcasm_suite.pipeline.deferred import load_now

            load_now(opened.explainer, opened.targets)  # or one request would hold up all the others for a download
        models.update(opened.models)
        return opened

    with listener:
        tables = Tables(Path(args.tables), args.review and Path(args.review))
        if not args.review:  # which needs no model, until something new is asked
            pipeline()
        if args.themes and tables.under_review:
            tables.under_review.find_themes()
        threshold = DEFAULT_THRESHOLD if args.threshold is None else args.threshold
        bound_address, port = listener.getsockname()[:2]
        admission = Admission.for_listener(args.host, bound_address)
        if admission.token:
            log.warning("Other machines can reach this server. Whoever has its token can read and change the tables.")
        app = make_app(pipeline, models, tables, admission, threshold=threshold, with_themes=args.themes)
        print(admission.url(port), flush=True)
        uvicorn.Server(uvicorn.Config(app, log_level="warning", timeout_graceful_shutdown=5)).run([listener])
