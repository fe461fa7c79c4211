"""The bodies that the API takes. None of them has a place for a path or a URL."""

import base64
import binascii
import io
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from itertools import islice
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, NonNegativeInt, model_validator

from sarcasm_suite.errors import SarcasmError
from sarcasm_suite.io import Reader, make_dialogue, records_from
from sarcasm_suite.io.pictures import load_picture
from sarcasm_suite.pipeline.turns import chosen_turns
from sarcasm_suite.records import Broken, Record
from sarcasm_suite.records.decisions import Correction
from sarcasm_suite.serve.guards import CHARACTERS, INPUTS

Text = Annotated[str, Field(max_length=CHARACTERS)]
Name = Annotated[str, Field(max_length=200)]
Turns = Literal["last", "each"]


class _Body(BaseModel):
    model_config = ConfigDict(extra="forbid")


class Turn(_Body):
    speaker: Name = ""
    text: Text


class Input(_Body):
    """A post or a dialogue."""

    id: Name | int | None = None
    text: Text | None = Field(None, description="One post, or `Name: words` lines.")
    turns: list[Turn] | None = Field(None, min_length=1, max_length=1000, description="In place of text.")
    picture: str | None = Field(None, description="The post's picture file, in base64. It goes with text.")

    @model_validator(mode="before")
    @classmethod
    def _from_text(cls, given: object) -> object:
        if isinstance(given, dict) and given.keys() & {"image", "audio", "video"}:
            raise ValueError("the server opens no path or URL; send a picture's bytes as base64 under `picture`")
        return {"text": given} if isinstance(given, str) else given

    @model_validator(mode="after")
    def _one_of_them(self) -> "Input":
        if (self.text is None) == (self.turns is None) or (self.picture and self.turns):
            raise ValueError("give either text, with or without a picture, or turns")
        return self

    def record(self, position: int) -> Record | Broken:
        name = str(position if self.id is None else self.id)
        if not self.picture:
            given = self.text if self.turns is None else {"turns": [turn.model_dump() for turn in self.turns]}
            record = replace(next(records_from([given], Reader("dialogues"))), id=name)
            return record if isinstance(record, Broken) or self.turns else replace(record, extra={"text": self.text})
        try:
            picture, _ = load_picture(io.BytesIO(base64.b64decode(self.picture, validate=True)))
        except (binascii.Error, ValueError):
            raise SarcasmError(f"The picture of input {name} isn't base64.") from None
        return replace(make_dialogue(self.text or ""), id=name, picture=picture, extra={"text": self.text})


class Analysis(_Body):
    inputs: list[Input] = Field(min_length=1, max_length=INPUTS, description="Each may also be a plain string.")
    turns: Turns = Field("last", description="Which turns of a dialogue to look at.")
    speaker: Name | None = Field(None, description="Look only at this speaker's turns.")
    cards: bool = Field(False, description="Also give each result as HTML.")

    @model_validator(mode="after")
    def _one_picture(self) -> "Analysis":
        if sum(bool(each.picture) for each in self.inputs) > 1:
            raise ValueError("send one picture a request")
        return self

    def records(self) -> list[Record | Broken]:
        given = (each.record(position) for position, each in enumerate(self.inputs, 1))
        return at_most(INPUTS, chosen_turns(given, self.turns, self.speaker, Counter()))


class Decision(_Body):
    """A reviewer's word on a row. What is left out is confirmed as it stands."""

    labels: dict[Name, Name | int | list[Name | int]] = {}
    explanation: Text | None = None
    targets: Text | list[tuple[int, int]] | None = Field(
        None, description="Words of the text, with `;` between targets; or each target's start and end, in code points."
    )
    reviewed: bool = Field(True, description="False takes back the row's latest decision, and no earlier one.")

    def correction(self) -> Correction | None:
        return Correction(self.labels, self.explanation, self.targets) if self.reviewed else None


class Selection(_Body):
    """Some of a table's rows, in the order wanted."""

    rows: list[tuple[NonNegativeInt, str]] = Field(min_length=1, description="Each row's position and its `facts.id`.")


def at_most(limit: int, records: Iterable[Record | Broken]) -> list[Record | Broken]:
    if len(kept := list(islice(records, limit + 1))) > limit:
        raise SarcasmError(f"That is over the limit of {limit:,} records. `sarcasm explain-and-classify` has none.")
    return kept
