"""Standard input that is still being written."""

import json
import os
import sys
import threading
import time
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from queue import Empty, Queue

from sarcasm_suite._utils import limits
from sarcasm_suite._utils.notices import log
from sarcasm_suite._utils.text_files import parse_json
from sarcasm_suite.errors import SarcasmError
from sarcasm_suite.io import Reader
from sarcasm_suite.io.readers.entry import CONTEXT_TURNS
from sarcasm_suite.io.readers.items import Item
from sarcasm_suite.io.reading import Located
from sarcasm_suite.records import Broken, Dialogue, Findings, Record, Turn, names
from sarcasm_suite.records.turns import split_speaker

NAME = "standard input"

_PAUSE, _PATIENCE = 0.2, 2.0  # seconds without a byte, and in all, after which the input counts as live


class Arriving:
    """Input that ends at once is read as a file. If it goes on, and each line is a record, it is taken as it comes."""

    def __init__(self, spool: Path, reader: Reader) -> None:
        self.spool, self.reader = Located(spool, NAME, Path.cwd()), reader
        self._chunks: Queue[bytes] = Queue(16)
        self._said: deque[Turn] = deque(maxlen=CONTEXT_TURNS + 1)
        threading.Thread(target=self._pump, daemon=True).start()

    def _pump(self) -> None:
        # Not sys.stdin.buffer: a thread that waits in it holds a lock that Python needs at exit.
        while chunk := os.read(sys.stdin.fileno(), 2**16):
            self._chunks.put(chunk)
        self._chunks.put(b"")

    def is_live(self) -> bool:
        """If not, the whole input is in ``spool`` when this returns."""
        with self.spool.path.open("wb", buffering=0) as file:
            deadline = None
            with suppress(Empty):
                while deadline is None or time.monotonic() < deadline:
                    if not (chunk := self._chunks.get(timeout=deadline and _PAUSE)):
                        return False
                    file.write(chunk)
                    deadline = deadline or (time.monotonic() + _PATIENCE if b"\n" in chunk else None)
            if self._lines_are_records():
                return True
            log.info("Reading to the end of the input, since its lines aren't each a record.")
            file.writelines(iter(self._chunks.get, b""))
        return False

    def batches(self) -> Iterator[list[Record | Broken]]:
        """The records of all the lines that have come since the last batch."""
        chunk, rest, number, position = self.spool.path.read_bytes(), b"", 0, 0
        while chunk or rest:
            *lines, rest = (rest + (chunk or b"\n")).split(b"\n")
            if len(rest) > 4 * limits.RECORD_CHARACTERS:
                raise SarcasmError(f"{NAME}, line {number + len(lines) + 1}: over the limit of a record's length.")
            records, findings = list[Record | Broken](), Findings()
            for number, line in enumerate(lines, number + 1):  # noqa: B020
                if line.strip():
                    item = Item(f"{NAME}, line {number}", str(position := position + 1), self._value(line))
                    records += self.reader.scan_items(NAME, lambda item=item: [item], findings)  # type: ignore[misc]
            findings.nouns.clear()  # or every line would be summed up
            findings.moved.clear()
            findings.settle(self.reader.skip_invalid)
            yield list(map(self._with_context, records))
            chunk = chunk and self._chunks.get()

    def _with_context(self, record: Record | Broken) -> Record | Broken:
        """Give a line that is a turn the turns before it, as it would have them in a file."""
        if not (isinstance(record, Dialogue) and record.row and record.row.turn) or record.row.table.is_results:
            return record
        self._said.append(record.turns[-1])
        return replace(record, turns=list(self._said))

    def _value(self, line: bytes) -> object:
        try:
            text = line.decode(self.reader.encoding or "utf-8-sig").rstrip("\r")
            return parse_json(text) if self._is_json else text
        except json.JSONDecodeError as error:
            return ValueError(f"not valid JSON ({error.msg}, column {error.pos + 1})")
        except ValueError as error:
            return error

    def _lines_are_records(self) -> bool:
        head = self.spool.path.with_name("head")
        with self.spool.path.open("rb") as file:
            head.write_bytes(file.read(2**20).rpartition(b"\n")[0])
        try:
            lines = list(filter(str.strip, head.read_text(self.reader.encoding or "utf-8-sig").split("\n")))
            self._is_json = bool(lines) and lines[0].lstrip().startswith("{")
            if self._is_json:
                fields = {names.field_for(name, self.reader.columns) for name in parse_json(lines[0])}
                return not ("text" in fields and fields & {"dialogue", "dialogue_id"})
            records = sum(1 for _ in self.reader.scan(Located(head), None, Findings()))
        except (ValueError, SarcasmError):
            return False
        return records == len(lines) and not (self.reader.kind == "dialogues" and any(map(split_speaker, lines[:1])))
