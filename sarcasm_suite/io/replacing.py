"""Saving the review that stands in a file of results, before new results take its place."""

import shutil
import zipfile
from fnmatch import fnmatch
from itertools import count as numbers
from pathlib import Path

from sarcasm_suite._utils.notices import count, log
from sarcasm_suite.errors import SarcasmError
from sarcasm_suite.io.reading import Located, Reader
from sarcasm_suite.io.review_log import log_path
from sarcasm_suite.io.reviews import Review
from sarcasm_suite.records import Broken, Findings


def keep_review(path: Path) -> None:
    """Move the rows that are reviewed in a file to the log beside it, from where they apply to its next content.

    Results that can't be read whole may hold a review that we can't see, so they are copied. So is a workbook with
    further sheets.
    """
    if not path.is_file():
        return
    findings, reader = Findings(), Reader(open_files=False, apply_reviews=False)
    try:
        items = reader.scan(Located(path), None, findings)
        reviewed = [item for item in items if not isinstance(item, Broken) and item.reviewed]
    except SarcasmError:
        if zipfile.is_zipfile(path):  # a workbook, to which someone may have added a sheet
            _keep_copy(path)
        return
    has_broken_results = any(each.row and each.row.table.is_results for each in findings.broken)
    if has_broken_results or (reviewed and findings.broken) or _has_several_sheets(path):
        _keep_copy(path)
    if reviewed:
        everything = [item for item in reader.scan(Located(path), None, Findings()) if not isinstance(item, Broken)]
        Review(path, everything).import_from_file()
        log.warning(
            f"The review of {count(len(reviewed), 'row')} of {path} has moved to {log_path(path).name}, and applies to "
            f"the new results. `sarcasm data convert {path} --out FILE` gives the two merged."
        )


def _has_several_sheets(path: Path) -> bool:
    """Tell whether this is a workbook to which someone has added a sheet. We write only one."""
    if not zipfile.is_zipfile(path):
        return False
    with zipfile.ZipFile(path) as workbook:
        return sum(fnmatch(name, "xl/*sheets/*.xml") for name in workbook.namelist()) > 1


def _keep_copy(path: Path) -> None:
    names = (path.with_name(f"{path.stem}.replaced-{number}{path.suffix}") for number in numbers(1))
    copy = next(name for name in names if not name.exists())
    shutil.copy2(path, copy)
    log.warning(f"{path} may hold work of yours that new results would lose, so it is kept as {copy.name}.")
