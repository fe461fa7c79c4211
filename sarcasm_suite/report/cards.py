"""One record as HTML, for notebooks and reports. All of a user's text is escaped."""

import base64
import io
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from html import escape
from importlib import resources
from itertools import pairwise
from pathlib import Path
from typing import Any

from sarcasm_suite.errors import SarcasmError
from sarcasm_suite.records import Box, Dialogue, Post, Record, Span, as_dialogue, as_post, schema
from sarcasm_suite.records.problems import ADDED_BY_READERS
from sarcasm_suite.records.wording import class_name, explanation_of, targets_of

_MOST_IN_A_NOTEBOOK = 20
_PICTURE_SIDE = 360
_LONGEST_CELL = 200
_MOST_TURNS = 13


def stylesheet() -> str:
    return resources.files(__package__).joinpath("cards.css").read_text(encoding="utf-8")


def notebook_html(records: Sequence[Record]) -> str:
    more = len(records) - _MOST_IN_A_NOTEBOOK
    cards = "".join(map(card, records[:_MOST_IN_A_NOTEBOOK]))
    return f"<style>{stylesheet()}</style>{cards}" + (f"<p>… and {more:,} more</p>" if more > 0 else "")


def card(record: Record, picture_side: int = _PICTURE_SIDE) -> str:
    body = ""
    if record.error is None:
        gold = gold_of(record)
        body = _post(record, gold, picture_side) if isinstance(record, Post) else _dialogue(record, gold, picture_side)
        body += _labels(record, gold)
    if note := record.analysis_note or record.error:
        body += f'<p class="warning">{escape(note)}</p>'
    if columns := user_columns(record):
        cells = (
            f'<span class="cell"><i>{escape(k)}</i> {escape(v[:_LONGEST_CELL])}</span>' for k, v in columns.items()
        )
        body += f"<footer>{''.join(cells)}</footer>"
    return f'<article class="sarcasm"><header>{escape(record.id)}</header>{body}</article>'


def gold_of(record: Record) -> Any:
    """The record's ``gold`` as a record of its own, if it has the right shape."""
    fields = {"text": record.text} if isinstance(record, Post) else {"turns": record.turns}
    with suppress(ValueError):
        return record.gold and schema.build(record.gold | fields, schema.kind_of(fields), Path(), Counter())
    return None


def user_columns(record: Record) -> dict[str, str]:
    """What came with the record, as text, but for the words that its card shows anyway."""
    said = (*as_dialogue(record).turns[-1], "")
    own = {"group": record.group} | {
        name: value for name, value in record.extra.items() if name not in ADDED_BY_READERS
    }
    return {
        name: str(value) for name, value in own.items() if isinstance(value, str | int | float) and value not in said
    }


def _row(name: str, content: str) -> str:
    return f'<div class="row"><span class="name">{escape(name)}</span><div dir="auto">{content}</div></div>'


def _bar(name: str, share: float) -> str:
    return f'<span class="bar">{escape(name)} <meter value="{share:.4f}"></meter> {100 * share:.1f} %</span>'


def _labels(record: Record, gold: Record | None) -> str:
    rows = ""
    for task, label in (record.labels or {}).items():
        chances, truth = (record.scores or {}).get(task, {}), ((gold and gold.labels) or {}).get(task)
        shown = f'<b class="bar">{escape(class_name(label, chances))}</b>'
        if truth is not None:
            shown += f'<span class="bar gold">gold: {escape(class_name(truth, chances))}</span>'
        likeliest = sorted(chances.items(), key=lambda pair: -pair[1])[:4]
        bars = [_bar(class_name(name, chances), share) for name, share in likeliest]
        bars = [_bar("chance of yes", chances["1"])] if chances.keys() == {"0", "1"} else bars
        rows += _row(task, shown + "".join(bars))
    return rows


def _dialogue(dialogue: Dialogue, gold: Dialogue | None, side: int) -> str:
    spans, last = targets_of(dialogue), dialogue.turns[-1]
    turns = [(turn.speaker, escape(turn.text)) for turn in dialogue.turns[-_MOST_TURNS:-1]]
    turns.append((last.speaker, _marked(last.text, spans or [])))
    html = "".join(f'<p dir="auto"><b>{escape(speaker)}</b> {said}</p>' for speaker, said in turns)
    earlier = len(dialogue.turns) - _MOST_TURNS
    html = f'<div class="turns">{f"<p>… {earlier:,} earlier</p>" * (earlier > 0)}{html}</div>'
    if explanation := explanation_of(dialogue):
        html += _row("explanation", escape(explanation))
    if spans:
        html += _row("targets", escape("; ".join(span.text for span in spans)))
    if dialogue.boxes is not None and dialogue.picture_source is not None:
        with suppress(SarcasmError):  # the picture has gone since
            html += _row("picture", _figures(as_post(dialogue), [], None, side))
    if gold and gold.explanation:
        html += _row("gold", f'<span class="gold">{escape(gold.explanation)}</span>')
    if dialogue.gates:
        html += _row("gates open", "".join(_bar(name, share) for name, share in dialogue.gates.items()))
    return html


def _post(post: Post, gold: Post | None, side: int) -> str:
    html = _row("text" if post.targets is None else "targets", _marked(post.text, post.targets or []))
    if gold and gold.targets is not None:
        html += _row("gold", f'<span class="golden">{_marked(post.text, gold.targets)}</span>')
    if explanation := explanation_of(post):
        html += _row("explanation", escape(explanation))
    heat = None
    with suppress(KeyError, TypeError, ValueError):
        attention = post.attention or {}
        html += _row("image to text", _shaded(post.text, attention["image_to_text"]))
        heat = [[float(weight) for weight in row] for row in attention["text_to_image"]]
    if post.picture_source is not None:
        try:
            html += _row("picture", _figures(post, (gold and gold.boxes) or [], heat, side))
        except SarcasmError as error:
            html += _row("picture", f'<span class="warning">{escape(str(error))}</span>')
    return html


def _marked(text: str, spans: Sequence[Span]) -> str:
    cuts = sorted({0, len(text), *(edge for span in spans for edge in (span.start, span.end))})
    pieces = ((escape(text[a:b]), any(span.start <= a < span.end for span in spans)) for a, b in pairwise(cuts))
    return "".join(f"<mark>{piece}</mark>" if inside else piece for piece, inside in pieces)


def _shaded(text: str, words: Sequence[Mapping[str, float]]) -> str:
    weights = [float(word["weight"]) for word in words]
    low, high = min(weights), max(weights)
    if high - low < 1e-3:
        return f"{high:.3f} for every word"
    return " ".join(
        f'<span style="background:rgba(230,60,40,{0.7 * (weight - low) / high:.2f})" title="{weight:.3f}">'
        f"{escape(text[int(word['start']) : int(word['end'])])}</span>"
        for word, weight in zip(words, weights, strict=True)
    )


def _figures(post: Post, gold: Sequence[Box], heat: list[list[float]] | None, side: int) -> str:
    """The picture with its boxes and, beside it, under the text-to-image attention."""
    import numpy as np
    from PIL import Image

    from sarcasm_suite.io.pictures import load_picture

    assert post.picture_source is not None
    picture, (width, height) = load_picture(post.picture_source, at_least=side)
    picture.thumbnail((side, side))

    def figure(shown: Image.Image, boxes: str, caption: str) -> str:
        encoded = io.BytesIO()
        shown.save(encoded, "JPEG", quality=70)
        source = f"data:image/jpeg;base64,{base64.b64encode(encoded.getvalue()).decode()}"
        image = f'<img alt="" width="{shown.width}" height="{shown.height}" src="{source}">'
        return f'<figure><div class="frame">{image}{boxes}</div><figcaption>{caption}</figcaption></figure>'

    def outline(box: Box, style: str) -> str:
        left, top, right, bottom = (
            100 * edge / whole for edge, whole in zip(box.box, (width, height) * 2, strict=True)
        )
        place = f"left:{left:.1f}%;top:{top:.1f}%;width:{right - left:.1f}%;height:{bottom - top:.1f}%"
        return f'<span class="{style}" style="{place}">{"" if box.score is None else f"<i>{box.score:.2f}</i>"}</span>'

    boxes = [outline(box, "box golden") for box in gold] + [outline(box, "box") for box in post.boxes or ()]
    html = figure(picture, "".join(boxes), "red: predicted; dashed green: gold" if gold else "")
    if heat:
        mask = Image.fromarray((255 * (np.array(heat) - np.min(heat)) / (np.max(heat) or 1)).astype(np.uint8))
        mask, red = mask.resize(picture.size, Image.Resampling.BICUBIC), Image.new("RGB", picture.size, (240, 30, 20))
        html += figure(Image.composite(red, picture.convert("L").convert("RGB"), mask), "", "text to image")
    return html
