"""A study's file, checked, with its grids and protocols written out as rows."""

from dataclasses import fields
from itertools import product
from typing import Any

from sarcasm_suite._utils.files import slug
from sarcasm_suite.data.protocols import Protocol
from sarcasm_suite.errors import SarcasmError, unknown
from sarcasm_suite.evaluation.baselines import find_baseline
from sarcasm_suite.storage.runs import read_yaml
from sarcasm_suite.training.config import find_recipe, flatten

_STUDY_KEYS = ("title", "kind", "seeds", "split", "scores", "base", "inputs", "rows", "grid", "protocols")
_ROW_KEYS = ("name", "config", "published", "baseline", "grid", "protocols")
_PROTOCOL_KEYS = ("data", *(each.name for each in fields(Protocol)))


def read_plan(name: str) -> dict[str, Any]:
    """Each row's ``config`` is flat. A study's own ``grid`` applies to every row that trains."""
    path = find_recipe("studies", name)
    plan = read_yaml(path)
    rows = plan.get("rows", [{"name": ""}] if "grid" in plan else None)
    if not (
        {"kind", "scores"} <= plan.keys()
        and isinstance(rows, list)
        and all(isinstance(r, dict) and "name" in r for r in rows)
    ):
        raise SarcasmError(f"{path} needs a kind, scores, and a grid or rows that each have a name.")
    protocols = plan.get("protocols", {})
    if not isinstance(protocols, dict) or not all(isinstance(each, dict) for each in protocols.values()):
        raise SarcasmError(f"The protocols of {path} each have a name, as in {{five folds: {{folds: 5}}}}.")
    checks = [(row, _ROW_KEYS) for row in rows] + [(each, _PROTOCOL_KEYS) for each in protocols.values()]
    checks += [(dict.fromkeys(row.get("protocols", ())), tuple(protocols)) for row in rows]
    for given, valid in ((plan, _STUDY_KEYS), *checks):
        for key in given.keys() - set(valid):
            raise unknown(f"key in {path}", key, valid)
    written = []
    for row in rows:
        if "baseline" in row:
            find_baseline(row["baseline"])
        grid = _grid({} if "baseline" in row else plan.get("grid", {}), path) | _grid(row.get("grid", {}), path)
        for values in product(*grid.values()):
            chosen = dict(zip(grid, values, strict=True))
            parts = [str(row["name"]), *(f"{key.partition('.')[2] or key} {value}" for key, value in chosen.items())]
            config = dict(flatten(row.get("config", {}))) | chosen
            written.append(row | {"name": ", ".join(filter(None, parts)), "config": config})
    if len({slug(row["name"]) for row in written}) < len(written):
        raise SarcasmError(f"Two rows of {path} have the same name.")
    if protocols:
        written = [
            row | {"name": f"{name}: {row['name']}", "protocol": name}
            for name in protocols
            for row in written
            if name in row.get("protocols", protocols)
        ]
    return plan | {"rows": written}


def _grid(given: Any, path: object) -> dict[str, list[Any]]:
    grid = dict(flatten(given)) if isinstance(given, dict) else None
    if grid is None or not all(isinstance(values, list) and values for values in grid.values()):
        raise SarcasmError(f"A grid in {path} gives each option a list of values, as in {{model.lr: [0.001, 0.01]}}.")
    return grid
