"""TTML subtitles, also called DFXP, as cues."""

import html
import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from sarcasm_suite._utils import limits
from sarcasm_suite._utils.text_files import TextFile
from sarcasm_suite.errors import SarcasmError
from sarcasm_suite.io.readers.cues import Cue
from sarcasm_suite.io.readers.entry import Source
from sarcasm_suite.io.readers.subtitles import ODD_CUES

SIGNATURE = re.compile(r"\s*(?:(?:<\?.*?\?>|<!--.*?-->)\s*)*+<(\w+:)?tt[\s>]", re.DOTALL)

_CLOCK = re.compile(r"(\d+):(\d\d):(\d\d(?:\.\d+)?)(?::(\d+(?:\.\d+)?))?")
_OFFSET = re.compile(r"(\d+(?:\.\d+)?)(h|ms|m|s|f|t|)")


class _Document(NamedTuple):
    units: Mapping[str, float]  # the seconds in each unit of time
    speakers: Mapping[str, str]  # each agent's name, by its id


def read_ttml(source: Source, file: TextFile) -> Iterator[Cue]:
    """Yield a cue for each paragraph.

    Raises:
        SarcasmError: The file isn't well-formed XML.
    """
    try:
        root = ElementTree.fromstring("".join(file.lines(limits.JSON_DOCUMENT_BYTES)).lstrip())
        speakers = {
            _attributes(agent).get("id", ""): " ".join(agent.findtext("{*}name", "").split())
            for agent in root.iterfind(".//{*}agent")
        }
        document = _Document(_units(root), speakers)
        return iter([cue for body in root.iterfind("{*}body") for cue in _cues(body, 0.0, "", document, source)])
    except (ElementTree.ParseError, ValueError, ZeroDivisionError, RecursionError) as error:
        raise SarcasmError(f"{source.name} can't be read as TTML subtitles: {error}. Save them as SRT.") from None


def _units(root: Element) -> dict[str, float]:
    settings = _attributes(root)
    numerator, denominator = map(float, settings.get("frameRateMultiplier", "1 1").split())
    frames = float(settings.get("frameRate", 30)) * numerator / denominator
    ticks = float(settings.get("tickRate", frames if "frameRate" in settings else 1))
    return {"h": 3600, "m": 60, "s": 1, "": 1, "ms": 0.001, "f": 1 / frames, "t": 1 / ticks}


def _cues(element: Element, origin: float, agent: str, document: _Document, source: Source) -> Iterator[Cue]:
    """Times count from the start of the element around them."""
    own = _attributes(element)
    agent = own.get("agent", agent)
    try:
        if _name(element) == "p":
            start, end = _times(element, document)
            yield Cue(origin + start, origin + end, _words(element), document.speakers.get(agent) or agent)
            return
        origin += _seconds(own.get("begin", "0"), document)
    except ValueError:
        source.repairs[ODD_CUES] += 1
        return
    for child in element:
        if _name(child) in ("div", "p"):
            yield from _cues(child, origin, agent, document, source)


def _times(element: Element, document: _Document) -> tuple[float, float]:
    """A paragraph without an end lasts as long as its spans."""
    own = _attributes(element)
    start = _seconds(own.get("begin", "0"), document)
    if "end" in own:
        return start, _seconds(own["end"], document)
    if "dur" in own:
        return start, start + _seconds(own["dur"], document)
    spans = [_times(span, document) for span in element if "begin" in _attributes(span)] or [(0.0, 0.0)]
    return start + min(first for first, _ in spans), start + max(last for _, last in spans)


def _seconds(time: str, document: _Document) -> float:
    if clock := _CLOCK.fullmatch(time.strip()):
        hours, minutes, seconds, frames = (float(part or 0) for part in clock.groups())
        return 3600 * hours + 60 * minutes + seconds + frames * document.units["f"]
    if offset := _OFFSET.fullmatch(time.strip()):
        return float(offset[1]) * document.units[offset[2]]
    raise ValueError(f"{time!r} is no time")


def _words(element: Element) -> str:
    def escaped(text: str | None) -> str:
        return html.escape(re.sub(r"\s+", " ", text or ""), quote=False)

    pieces = [escaped(element.text)]
    for child in element:
        if _name(child) == "br":
            pieces.append("\n")
        elif _name(child) == "span":
            pieces.append(_words(child))
        pieces.append(escaped(child.tail))
    return "".join(pieces)


def _name(element: Element) -> str:
    return element.tag.rpartition("}")[2]


def _attributes(element: Element) -> dict[str, str]:
    """Return the attributes without their namespaces, which differ between TTML's versions."""
    return {name.rpartition("}")[2]: value for name, value in element.attrib.items()}
