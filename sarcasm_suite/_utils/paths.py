"""Short forms of paths, which also work across Windows drives, where no path leads from one to another."""

import os
from collections.abc import Sequence
from pathlib import PurePath
from typing import TypeVar
from urllib.parse import quote

SomePath = TypeVar("SomePath", bound=PurePath)


def relative_if_possible(path: SomePath, folder: PurePath) -> SomePath:
    """Return the way from ``folder`` to ``path``, or the absolute path if they are on different drives."""
    try:
        return type(path)(os.path.relpath(path, folder))
    except ValueError:
        return type(path)(os.path.abspath(path))  # noqa: PTH100, since a pure path has no absolute()


def link_to(path: PurePath, folder: PurePath) -> str:
    """Return the URL by which a page in ``folder`` finds a file."""
    target = relative_if_possible(path, folder)
    return target.as_uri() if target.is_absolute() else quote(os.fsencode(target.as_posix()))


def without_shared_folder(paths: Sequence[SomePath]) -> list[SomePath]:
    """Return absolute paths from the folder that they all share, or whole if they are on different drives."""
    try:
        shared = os.path.commonpath(paths)
    except ValueError:
        return list(paths)
    return [path.relative_to(shared) for path in paths]
