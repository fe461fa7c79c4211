"""The routes."""

import asyncio
import json
from collections.abc import Callable, Mapping
from dataclasses import replace
from importlib import resources
from typing import TYPE_CHECKING, Annotated

from fastapi import Depends, FastAPI, HTTPException, Query, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.exceptions import RequestValidationError
from fastapi.responses import HTMLResponse
from fastapi_offline import FastAPIOffline

from sarcasm_suite import __version__
from sarcasm_suite.errors import Caller, SarcasmError, called_from
from sarcasm_suite.records import Fields
from sarcasm_suite.records.names import parse_mapping
from sarcasm_suite.report.answers import DEFAULT_THRESHOLD
from sarcasm_suite.report.cards import card
from sarcasm_suite.serve import guards, pages
from sarcasm_suite.serve.batching import Batcher, Busy
from sarcasm_suite.serve.downloads import Format, download_of
from sarcasm_suite.serve.requests import Analysis, Decision, Selection, Turns
from sarcasm_suite.serve.tables import Changed, Seen, Table, Tables
from sarcasm_suite.serve.uploads import Upload

if TYPE_CHECKING:
    from sarcasm_suite.pipeline import ExplainAndClassify

_PICTURE_UNREAD = "Only the text was read. Boxes need a server with --targets targets-en and the ocr extra."
_LIMITS = {name.lower(): getattr(guards, name) for name in ("BODY_BYTES", "INPUTS", "CHARACTERS", "TABLE_ROWS")}
_TABLES_AT_ONCE = 4
_DESCRIPTION = 'An error is `{"detail": ...}`. `GET /health` has the limits on a request.'
_FILE_AS_BODY = {
    "requestBody": {"content": {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}}}
}


async def _upload(
    request: Request,
    name: Annotated[str, Query(max_length=300, description="The file's name.")] = "table",
    columns: Annotated[str, Query(max_length=2000, description="As in `text=Body,speaker=Name`.")] = "",
    turns: Turns | None = None,
    speaker: str | None = None,
    encoding: str | None = None,
    skip_invalid: bool = False,
) -> Upload:
    """Return the file that is a request's body, with how it is to be read."""
    with called_from(_caller(request)):
        chosen = parse_mapping(columns) if columns.strip() else {}
    return Upload(await request.body(), name, chosen, turns, speaker, encoding or None, skip_invalid)


def make_app(
    pipeline: Callable[[], "ExplainAndClassify"],
    models: Mapping[str, str],
    tables: Tables,
    admission: guards.Admission = guards.ON_LOOPBACK,
    *,
    threshold: float = DEFAULT_THRESHOLD,
    with_themes: bool = False,
) -> FastAPI:
    """Make the server.

    Args:
        pipeline: Is called from one thread, when it is needed.
        models: Names what the pipeline has loaded.
        tables: The uploads, and the file under review.
        admission: Who may use the server.
        threshold: The probability from which the pipeline calls a text sarcastic.
        with_themes: Whether an upload gets themes, unless its request says.
    """
    app = FastAPIOffline(
        title="sarcasm-suite",
        version=__version__,
        description=_DESCRIPTION,
        redoc_url=None,
        swagger_ui_parameters={"validatorUrl": None},  # or Swagger UI may send our address to its makers
    )
    app.add_middleware(guards.Guard, admission=admission)
    for kind in (SarcasmError, RequestValidationError, Busy, OSError):
        app.add_exception_handler(kind, _refused)
    batcher = Batcher(pipeline)
    tables.resume(batcher)

    def table_named(name: str) -> Table:
        if name not in tables.by_name:
            raise HTTPException(404, "There is no such table. GET /v1/tables lists them.")
        return tables.by_name[name]

    @app.get("/", include_in_schema=False)
    def page() -> HTMLResponse:
        review = tables.under_review.path.name if tables.under_review else ""
        return HTMLResponse(pages.front_page(_LIMITS, review, with_themes), headers={"X-Frame-Options": "DENY"})

    @app.get("/example-reviews.csv", include_in_schema=False)
    def example() -> Response:
        return Response(
            resources.files(__package__).joinpath("example-reviews.csv").read_bytes(), media_type="text/csv"
        )

    @app.get("/health")
    async def health() -> Fields:
        """The models in use, and the limits on a request."""
        return {"status": "ok", "version": __version__, "models": dict(models), "limits": _LIMITS}

    @app.post("/v1/analyse")
    async def analyse(body: Analysis) -> Response:
        """Label, explain and find targets. `results` are records, as `sarcasm explain-and-classify` writes them."""
        records = await run_in_threadpool(body.records)
        results = await asyncio.wrap_future(batcher.submit(records))
        answer: Fields = {"results": [result.to_dict() for result in results], "warnings": []}
        if any(result.picture and result.boxes is None and result.sarcastic is not False for result in results):
            answer["warnings"].append(_PICTURE_UNREAD)
        if body.cards:
            answer["cards"] = await run_in_threadpool(lambda: [card(each, threshold=threshold) for each in results])
        return _json(answer)

    @app.get("/v1/tables")
    async def list_tables() -> list[Fields]:
        """The tables, and how far the analysis of each has come."""
        return [tables.status(table) for table in tables.by_name.values()]

    @app.post("/v1/preview", openapi_extra=_FILE_AS_BODY)
    async def preview(request: Request, given: Annotated[Upload, Depends(_upload)]) -> Response:
        """Say how `POST /v1/tables` would read the file that is the request's body. Nothing is kept.

        The answer has its `header` and first `rows`, the `columns` that would be read, and a `fault` if it can't be.
        """
        with called_from(_caller(request)):
            return _json(await run_in_threadpool(pages.preview, given))

    @app.post("/v1/tables", status_code=202, openapi_extra=_FILE_AS_BODY)
    async def upload(
        request: Request,
        given: Annotated[Upload, Depends(_upload)],
        themes: Annotated[bool, Query(description="Group the sarcastic rows by what they mock.")] = with_themes,
    ) -> Response:
        """Start to analyse the file that is the request's body, in any format that we read.

        Once this has answered, the upload is on the disk, and a server that is restarted takes it up again.
        """
        if sum(not (each.path.exists() or each.error) for each in tables.by_name.values()) >= _TABLES_AT_ONCE:
            raise Busy
        with called_from(_caller(request)):
            records, findings = await run_in_threadpool(given.read)
        table = await run_in_threadpool(tables.add, replace(given, themes=themes), records, batcher)
        return _json(tables.status(table) | {"read": findings.summary(), "warnings": findings.notices()}, 202)

    @app.get("/v1/tables/{name}")
    def rows(name: str) -> Response:
        """The `rows` in the file's order, with their decisions applied, and `warnings`.

        A row has its `card` in HTML, its `facts`, what is `editable` in it, and a `version` to send with a decision.
        """
        table, warnings = table_named(name), []
        if unused := table.count_decisions_without_row():
            warnings.append(f"Decisions that aren't used, as their row is gone or reworded: {unused:,}.")
        about = table.about()
        shown = [pages.shown_row(row, about.threshold) for row in table.rows()]
        return _json({"rows": shown, "about": pages.about_panel(about), "warnings": warnings})

    @app.delete("/v1/tables/{name}", status_code=204)
    def delete(name: str) -> None:
        """Delete an upload, with its results and its review."""
        tables.delete(table_named(name))

    @app.post("/v1/tables/{name}/themes")
    def find_themes(name: str) -> Fields:
        """Group the sarcastic rows by what they mock. Rows and downloads have a `theme` until the server stops."""
        return {"themes": table_named(name).find_themes()}

    @app.get("/v1/tables/{name}/rows/{row}")
    def one_row(name: str, row: int) -> Response:
        """The row at this position from 0, with its `history`: the `time`, `action` and `answers` of each step.

        An action is `decide`, `undo`, or `import` for a review that stood in the file. Null answers mean unreviewed.
        """
        table = table_named(name)
        found = table.row(_position(row))
        history = [{"time": each.time, "action": each.action, "answers": each.answers} for each in found.history]
        return _json({**pages.shown_row(found, table.about().threshold), "history": history})

    @app.patch("/v1/tables/{name}/rows/{row}")
    def decide(
        name: str,
        row: int,
        id: Annotated[str, Query(description="The `facts.id` of the row.")],
        body: Decision,
        version: Annotated[str | None, Query(description="The `version` of the row that the reviewer saw.")] = None,
    ) -> Response:
        """Review the row at this position from 0. It answers with the row, once the decision is on the disk.

        Nothing is saved on an error. 409 means that the row has moved or changed: get it again. 422 means that the
        decision doesn't fit, as with an explanation for a sincere row. The table's own file is never written.
        """
        table = table_named(name)
        decided = table.decide(Seen(_position(row), id, version), body.correction())
        return _json(pages.shown_row(decided, table.about().threshold))

    @app.get("/v1/tables/{name}/download")
    def download(name: str, format: Format = "csv") -> Response:
        """The table merged with its decisions. `html` is the report."""
        return download_of(table_named(name), format)

    @app.post("/v1/tables/{name}/download")
    def download_some(name: str, body: Selection, format: Format = "csv") -> Response:
        """Some rows of the table, in the order given. A report's rates are still those of the whole table."""
        return download_of(table_named(name), format, body.rows)

    return app


def _caller(request: Request) -> Caller:
    """Only a browser sends an Origin, and the guard has checked that it is our own page's."""
    return "page" if "origin" in request.headers else "http"


def _position(row: int) -> int:
    if row < 0:
        raise HTTPException(404, "Rows count from 0.")
    return row


def _json(content: object, status: int = 200) -> Response:
    """In ASCII, since a message may quote half a character."""
    return Response(json.dumps(content), status, media_type="application/json")


async def _refused(_request: Request, error: Exception) -> Response:
    if isinstance(error, RequestValidationError):  # its own answer would repeat the whole input
        faults = (f"{'.'.join(map(str, each['loc']))[:80]}: {each['msg']}" for each in error.errors()[:5])
        return _json({"detail": "; ".join(faults)}, 422)
    if isinstance(error, Busy):
        return _json({"detail": "Too much is waiting for the models. Try again shortly."}, 429)
    return _json(
        {"detail": str(error)}, 409 if isinstance(error, Changed) else 507 if isinstance(error, OSError) else 422
    )
