"""The routes."""

import asyncio
import json
from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Literal
from urllib.parse import quote

from fastapi import FastAPI, HTTPException, Query, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.exceptions import RequestValidationError
from fastapi.responses import HTMLResponse

from sarcasm_suite import __version__
from sarcasm_suite.errors import SarcasmError, called_from
from sarcasm_suite.io import Reader, write
from sarcasm_suite.io.reading import Located
from sarcasm_suite.pipeline import ExplainAndClassify
from sarcasm_suite.pipeline.turns import chosen_turns
from sarcasm_suite.records import Broken, Fields, Findings, Record
from sarcasm_suite.records.wording import class_name
from sarcasm_suite.report.cards import card
from sarcasm_suite.report.facts import facts
from sarcasm_suite.report.pages import prediction_report
from sarcasm_suite.serve import guards, pages
from sarcasm_suite.serve.batching import Batcher, Busy
from sarcasm_suite.serve.decisions import decided, undecided
from sarcasm_suite.serve.requests import Analysis, Decision, Turns, at_most
from sarcasm_suite.serve.tables import Changed, Table, Tables

_LIMITS = {name.lower(): getattr(guards, name) for name in ("BODY_BYTES", "INPUTS", "CHARACTERS", "TABLE_ROWS")}
_TABLES_AT_ONCE = 4


def make_app(
    pipeline: Callable[[], ExplainAndClassify],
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
        """Start to analyse the file that is the request's body, in any format that we read."""
        if sum(not (each.path.exists() or each.error) for each in tables.by_name.values()) >= _TABLES_AT_ONCE:
            raise Busy
        pairs = {field.strip(): own.strip() for field, _, own in (pair.partition("=") for pair in columns.split(","))}
        pairs.pop("", None)
        # Only a browser sends an Origin, and the guard has checked that it is our own page's.
        with called_from("page" if "origin" in request.headers else "http"):
            reader = Reader("dialogues", pairs, skip_invalid, open_files=False, encoding=encoding or None)
            reader = replace(reader, keep_rows=True, follow_paths=False)
            content = await request.body()
            records, findings = await run_in_threadpool(_read_upload, content, name, reader, turns, speaker)
        warnings = [f"{remark}: {number:,}." for remark, number in findings.repairs.items() if number]
        told = {"read": findings.summary(), "warnings": warnings + findings.warnings()}
        return _json(tables.add(name, records, batcher).status() | told, 202)

    @app.get("/v1/tables/{name}")
    def rows(name: str) -> Response:
        """Each row as the page shows it."""
        return _json({"rows": [_shown(record) for record in table_named(name).records()]})

    @app.patch("/v1/tables/{name}/rows/{row}")
    def decide(name: str, row: int, id: str, body: Decision) -> Response:
        """Review the row at this position from 0, whose record has this `id`. It answers once the file is saved."""
        if row < 0:
            raise HTTPException(404, "Rows count from 0.")

        def change(record: Record) -> Record:
            return decided(record, body.labels, body.explanation, body.targets) if body.reviewed else undecided(record)

        return _json(_shown(table_named(name).change(row, id, change)))

    @app.get("/v1/tables/{name}/download")
    def download(name: str, format: Literal["csv", "xlsx", "parquet", "jsonl", "html"] = "csv") -> Response:
        """The table with its corrections. `html` is the report."""
        records = table_named(name).records()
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


def _read_upload(
    content: bytes, name: str, reader: Reader, turns: Turns | None, speaker: str | None
) -> tuple[list[Record | Broken], Findings]:
    findings, suffix = Findings(), Path(name).suffix.lower()
    with TemporaryDirectory() as folder:
        path = Path(folder, "upload" + suffix * (suffix in (".csv", ".tsv", ".json", ".jsonl")))
        path.write_bytes(content)
        try:
            records = at_most(guards.TABLE_ROWS, reader.scan(Located(path, name), None, findings))
        except SarcasmError as error:
            raise SarcasmError(str(error).replace(str(path), name)) from None
        reader.settle(findings, name)
    return at_most(guards.TABLE_ROWS, chosen_turns(records, turns, speaker, findings.repairs)), findings


def _shown(record: Record) -> Fields:
    scores = record.scores or {"sarcasm": {"0": 0.0, "1": 0.0}}
    classes = {task: [class_name(name, own) for name in own] for task, own in scores.items()}
    return {"card": card(record, 240), "facts": facts(record), "classes": {} if record.error else classes}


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
