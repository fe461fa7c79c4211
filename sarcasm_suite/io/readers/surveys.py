"""The further header rows that survey tools put under the columns' names."""

import re
from collections.abc import Sequence

from sarcasm_suite.records.names import squash

_IMPORT_ID = re.compile(r"""\s*\{\s*["']ImportId["']\s*:""")
_QUALTRICS_COLUMNS = ("startdate", "enddate", "recordeddate", "responseid", "ipaddress")


def further_headers(header: Sequence[str], rows: Sequence[Sequence[str]]) -> int:
    """Count how many of a sheet's first two rows belong to its header.

    Qualtrics adds each question's wording and, but for workbooks, its ImportId. SurveyMonkey adds the kind of answer.
    """
    for number, row in enumerate(rows, 1):
        if any(map(_IMPORT_ID.match, row)):
            return number
    if not rows:
        return 0
    below = {squash(name): squash(cell) for name, cell in zip(header, rows[0], strict=False)}
    is_qualtrics = any(below.get(name) == name for name in _QUALTRICS_COLUMNS) or below.get("v1") == "responseid"
    is_surveymonkey = below.get("respondentid") == "" and bool({"response", "openendedresponse"} & {*below.values()})
    return int(is_qualtrics or is_surveymonkey)
