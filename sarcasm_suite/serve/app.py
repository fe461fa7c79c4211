"""The routes."""

import asyncio
import json
from collections.abc import Callable, Mapping
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Annotated, Literal
from urllib.parse import quote

from fastapi import FastAPI, HTTPException, Query, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.exceptions import RequestValidationError
from fastapi.responses import HTMLResponse

from sarcasm_suite import __version__
from sarcasm_suite.errors import SarcasmError, called_from
from sarcasm_suite.io import write
from sarcasm_suite.records import Fields
from sarcasm_suite.records.wording import class_name
from sarcasm_suite.report.cards import card
from sarcasm_suite.report.facts import facts
from sarcasm_suite.report.pages import prediction_report
from sarcasm_suite.serve import guards, pages
from sarcasm_suite.serve.batching import Batcher, Busy
from sarcasm_suite.serve.requests import Analysis, Decision, Turns
from sarcasm_suite.serve.tables import Changed, ReviewedRow, Seen, Table, Tables
from sarcasm_suite.serve.uploads import Upload

if TYPE_CHECKING:
    from sarcasm_suite.pipeline import ExplainAndClassify

_LIMITS = {name.lower(): getattr(guards, name) for name in ("BODY_BYTES", "INPUTS", "CHARACTERS", "TABLE_ROWS")}
_TABLES_AT_ONCE = 4


def make_app(
    pipeline: Callable[[], "ExplainAndClassify"],
    models: Mapping[str, str],
    tables: Tables,
    admission: guards.Admission = guards.ON_LOOPBACK,
) -> FastAPI:
    """``pipeline`` is called from one thread, when it is needed, and ``models`` names what it has loaded."""
    app = FastAPI(title="sarcasm-suite", version=__version__, docs_url=None, redoc_url=None)  # theirs load from a CDN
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
        return HTMLResponse(pages.front_page(), headers={"X-Frame-Options": "DENY"})

    @app.get("/docs", include_in_schema=False)
    def docs() -> HTMLResponse:
        return HTMLResponse(pages.api_page(app.openapi(), _LIMITS))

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
            answer["warnings"].append("No model in use looks at pictures, so only the text was read.")
        if body.cards:
            answer["cards"] = await run_in_threadpool(lambda: list(map(card, results)))
        return _json(answer)

    @app.get("/v1/tables")
    async def list_tables() -> list[Fields]:
        """The tables, and how far the analysis of each has come."""
        return [table.status() for table in tables.by_name.values()]

    @app.post("/v1/tables", status_code=202)
    async def upload(
        request: Request,
        name: Annotated[str, Query(max_length=300, description="The file's name.")] = "table",
        columns: Annotated[str, Query(max_length=2000, description="As in `text=Body,speaker=Name`.")] = "",
        turns: Turns | None = None,
        speaker: str | None = None,
        encoding: str | None = None,
        skip_invalid: bool = False,
    ) -> Response:
        """Start to analyse the file that is the request's body, in any format that we read.

        Once this has answered, the upload is on the disk, and a server that is restarted takes it up again.
        """
        if sum(not (each.path.exists() or each.error) for each in tables.by_name.values()) >= _TABLES_AT_ONCE:
            raise Busy
        pairs = {field.strip(): own.strip() for field, _, own in (pair.partition("=") for pair in columns.split(","))}
        pairs.pop("", None)
        given = Upload(await request.body(), name, pairs, turns, speaker, encoding or None, skip_invalid)
        # Only a browser sends an Origin, and the guard has checked that it is our own page's.
        with called_from("page" if "origin" in request.headers else "http"):
            records, findings = await run_in_threadpool(given.read)
        table = await run_in_threadpool(tables.add, given, records, batcher)
        warnings = [f"{remark}: {number:,}." for remark, number in findings.repairs.items() if number]
        told = {"read": findings.summary(), "warnings": warnings + findings.warnings()}
        return _json(table.status() | told, 202)

    @app.get("/v1/tables/{name}")
    def rows(name: str) -> Response:
        """The `rows` in the file's order, with their decisions applied, and `warnings`.

        A row has its `card` in HTML, its `facts`, the `classes` of each task, and a `version` to send with a decision.
        """
        table, warnings = table_named(name), []
        if unused := table.count_decisions_without_row():
            warnings.append(f"Decisions that aren't used, as their row is gone or reworded: {unused:,}.")
        return _json({"rows": list(map(_shown, table.rows())), "warnings": warnings})

    @app.get("/v1/tables/{name}/rows/{row}")
    def one_row(name: str, row: int) -> Response:
        """The row at this position from 0, with its `history`: the `time`, `action` and `answers` of each step.

        An action is `decide`, `undo`, or `import` for a review that stood in the file. Null answers mean unreviewed.
        """
        found = table_named(name).row(_position(row))
        history = [{"time": each.time, "action": each.action, "answers": each.answers} for each in found.history]
        return _json(_shown(found) | {"history": history})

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
        return _json(_shown(table_named(name).decide(Seen(_position(row), id, version), body.correction())))

    @app.get("/v1/tables/{name}/download")
    def download(name: str, format: Literal["csv", "xlsx", "parquet", "jsonl", "html"] = "csv") -> Response:
        """The table merged with its decisions. `html` is the report."""
        records = [row.record for row in table_named(name).rows()]
        with TemporaryDirectory() as folder:
            path = Path(folder, f"{Path(name).stem}.{format}")
            if format == "html":
                with prediction_report(path, f"Sarcasm in {path.stem}", models=models) as add:
                    list(map(add, records))
            else:
                write(records, path, relative_to=table_named(name).path.parent)
            headers = {"Content-Disposition": f"attachment; filename*=UTF-8''{quote(path.name)}"}
            return Response(path.read_bytes(), media_type="application/octet-stream", headers=headers)

    return app


def _position(row: int) -> int:
    if row < 0:
        raise HTTPException(404, "Rows count from 0.")
    return row


def _shown(row: ReviewedRow) -> Fields:
    record = row.record
    scores = record.scores or {"sarcasm": {"0": 0.0, "1": 0.0}}
    classes = {task: [class_name(name, own) for name in own] for task, own in scores.items()}
    shown = {"card": card(record, 240), "facts": facts(record), "classes": {} if record.error else classes}
    return shown | {"version": row.version}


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
