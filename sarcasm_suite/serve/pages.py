"""The page, and the API's reference. Neither loads anything from elsewhere."""

from collections.abc import Mapping
from html import escape
from importlib import resources
from typing import Any

from sarcasm_suite.report.pages import asset, page_opening


def front_page() -> str:
    own = {
        kind: resources.files(__package__).joinpath(f"page.{kind}").read_text("utf-8") for kind in ("html", "css", "js")
    }
    script = asset("results.js") + own["js"]
    body = own["html"].replace("<!-- results -->", asset("results.html"))
    return f"{page_opening('Sarcasm', script, own['css'], talks=True)}{body}<script>{script}</script></body></html>"


def api_page(schema: Mapping[str, Any], limits: Mapping[str, int]) -> str:
    html = page_opening("sarcasm-suite API", "", "td, th { text-align: left; }")
    html += (
        '<p>This is <a href="openapi.json">openapi.json</a>, for people. An error is <code>{"detail": ...}</code>.</p>'
    )
    html += _rows({name: (f"{limit:,}", "") for name, limit in limits.items()}, "limit")
    for path, methods in schema["paths"].items():
        for method, route in methods.items():
            html += f"<h2>{method.upper()} {escape(path)}</h2><p>{escape(route.get('description', ''))}</p>"
            html += _rows({each["name"]: _field(each["schema"]) for each in route.get("parameters", ())}, "parameter")
            for content in route.get("requestBody", {}).get("content", {}).values():
                html += f"<p>Body: {escape(_field(content['schema'])[0])}</p>"
    for name, body in schema["components"]["schemas"].items():
        if "ValidationError" not in name:
            html += f"<h2>{name}</h2>" + _rows({key: _field(each) for key, each in body["properties"].items()}, "field")
    return html


def _field(schema: Mapping[str, Any]) -> tuple[str, str]:
    """A schema's type and description."""
    kind = " | ".join(_field(each)[0] for each in schema.get("anyOf", ())) or " | ".join(schema.get("enum", ()))
    kind = kind or schema.get("$ref", "").rpartition("/")[2] or schema.get("type", "")
    return f"list of {_field(schema['items'])[0]}" if "items" in schema else kind, schema.get("description", "")


def _rows(rows: Mapping[str, tuple[str, str]], heading: str) -> str:
    lines = "".join(
        f"<tr>{''.join(f'<td>{escape(cell)}</td>' for cell in (name, *own))}</tr>" for name, own in rows.items()
    )
    return lines and f"<table><tr><th colspan=3>{heading}</th></tr>{lines}</table>"
