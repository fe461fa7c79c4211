"""Files of the public data sets that bring their own reader, recognised by name and content together."""

from collections.abc import Iterator
from pathlib import Path

from sarcasm_suite._utils.text_files import TextFile
from sarcasm_suite.datasets import DATA_SETS, DataSet, Layout
from sarcasm_suite.errors import SarcasmError
from sarcasm_suite.io.readers.entry import Entry, Source


def data_set_of(path: Path) -> DataSet | None:
    """The set whose records a file holds."""
    for data_set in DATA_SETS.values():
        if data_set.layout and path.name in data_set.layout.splits and path.is_file():
            try:
                if data_set.layout.recognises(TextFile(path, str(path))):
                    return data_set
            except SarcasmError:  # it isn't text, which the general readers will say or cope with
                continue
    return None


def read_public(source: Source, layout: Layout) -> Iterator[Entry]:
    for entry in layout.read(TextFile(source.path, source.name, source.encoding), source.split):
        if (layout.kind, source.kind) == ("posts", "dialogues") and not entry.fault:  # not to be parsed as a transcript
            entry.fields["turns"] = [{"speaker": "", "text": entry.fields.pop("text")}]
        yield entry
