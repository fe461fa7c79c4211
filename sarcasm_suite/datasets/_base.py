"""What a data set's module declares."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Literal, NamedTuple
from urllib.parse import quote

from sarcasm_suite._utils.text_files import TextFile as TextFile
from sarcasm_suite.records.parts import Fields as Fields
from sarcasm_suite.records.rows import Row

CONTEXT_TURNS = 32  # the most turns before a labelled turn that its record repeats


class Entry(NamedTuple):
    """One record's loose fields under our names, or the fault that kept them from being read.

    Attributes:
        where: The place in the file, for messages.
        fields: The record's values, such as ``text`` and ``explanation``, not yet checked.
        fault: Why they couldn't be read, if so.
        row: The table's row that the fields were taken from, if results are to be joined to it.
        is_conversation: Whether it is a whole chat or episode, each turn of which is to be analysed.
        note: Why the row gets no answer, though nothing is wrong with it.
    """

    where: str
    fields: Fields
    fault: str | None = None
    row: Row | None = None
    is_conversation: bool = False
    note: str | None = None


@dataclass(frozen=True)
class Layout:
    """How to read a set whose files the general readers would misread.

    Attributes:
        kind: The type of its records.
        splits: The split of each file that holds records. The set's other files only accompany these.
        recognises: Whether a file with one of those names also has the set's content.
        read: The rows of a file, given its split.
    """

    kind: Literal["dialogues", "posts"]
    splits: Mapping[str, str | None]
    recognises: Callable[[TextFile], bool]
    read: Callable[[TextFile, str | None], Iterator[Entry]]


@dataclass(frozen=True)
class DataSet:
    """A public data set.

    Attributes:
        url: The source's folder, at a pinned commit.
        files: The SHA-256 of each file, by its path in a fetched folder.
        terms: The licence, or what the authors ask for.
        credit: Who made it.
        note: What else to say after fetching it.
        folders: The subfolder of ``url`` for each file that isn't directly in it.
        layout: None where the general readers know the files.
    """

    url: str
    files: Mapping[str, str]
    terms: str
    credit: str = ""
    note: str = ""
    folders: Mapping[str, str] = field(default_factory=dict)
    layout: Layout | None = None

    def folder_url(self, file: str) -> str:
        """The address that a file's path is joined to."""
        return f"{self.url}/{quote(self.folders[file])}" if file in self.folders else self.url


def github(repository: str, commit: str, folder: str = "") -> str:
    """The address of a folder's raw files."""
    return f"https://raw.githubusercontent.com/{repository}/{commit}/{quote(folder)}".rstrip("/")
