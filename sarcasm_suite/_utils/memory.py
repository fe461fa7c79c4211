"""How much memory this process may use."""

from pathlib import Path, PurePosixPath

import psutil

_OWN_GROUPS = Path("/proc/self/cgroup")
_GROUPS = Path("/sys/fs/cgroup")


def machine_memory() -> int:
    """Return the bytes of physical memory."""
    return psutil.virtual_memory().total


def container_memory() -> int | None:
    """Return the lowest limit, in bytes, of this process's control group and those above it, or None without one.

    Containers and job schedulers set such a limit, and psutil doesn't see it.
    """
    limits = []
    for line in _OWN_GROUPS.read_text().splitlines() if _OWN_GROUPS.is_file() else []:
        _, controllers, path = line.split(":", 2)
        if controllers == "":  # version 2
            root, file_name = _GROUPS, "memory.max"
        elif "memory" in controllers.split(","):  # version 1
            root, file_name = _GROUPS / "memory", "memory.limit_in_bytes"
        else:
            continue
        group = PurePosixPath(path.lstrip("/"))
        files = [root / folder / file_name for folder in (group, *group.parents)]
        limits += [file.read_text().strip() for file in files if file.is_file()]
    return min((int(limit) for limit in limits if limit.isdigit()), default=None)
