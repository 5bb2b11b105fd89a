"""How much more memory this process can take."""

import contextlib
import sys
from collections.abc import Iterator
from pathlib import Path

from basketry.errors import TooManyPatternsError

ALWAYS_AVAILABLE = 16 << 20
"""Smaller requests are not worth the look."""
RESERVE = 128 << 20
CGROUP_ROOT = Path("/sys/fs/cgroup")
OWN_CGROUPS = Path("/proc/self/cgroup")

_CGROUP_VERSIONS = {
    "": ("memory.max", "memory.current", "inactive_file"),
    "memory": ("memory.limit_in_bytes", "memory.usage_in_bytes", "total_inactive_file"),
}


def _container_headroom() -> Iterator[int]:
    """What the limit of this process's control group, and of each one above it, leaves."""
    memberships = OWN_CGROUPS.read_text().splitlines() if OWN_CGROUPS.exists() else []
    for _, controller, name in (line.split(":", 2) for line in memberships):
        if controller not in _CGROUP_VERSIONS:
            continue
        limit_file, usage_file, cache_key = _CGROUP_VERSIONS[controller]
        own = Path(name.lstrip("/"))
        for group in (own, *own.parents):
            folder = CGROUP_ROOT / controller / group
            with contextlib.suppress(OSError, ValueError):  # no such group here, or no limit
                limit, usage = (int((folder / f).read_text()) for f in (limit_file, usage_file))
                stats = dict(map(str.split, (folder / "memory.stat").read_text().splitlines()))
                yield limit - usage + int(stats.get(cache_key, 0))


def available_memory() -> int:
    import psutil

    headroom = [psutil.virtual_memory().available, *_container_headroom()]
    if sys.platform == "linux":
        process = psutil.Process()
        limit, _ = process.rlimit(psutil.RLIMIT_AS)
        if limit != psutil.RLIM_INFINITY:
            headroom.append(limit - process.memory_info().vms)
    return min(headroom)


def out_of_memory() -> TooManyPatternsError:
    return TooManyPatternsError("the result does not fit in the memory that is available.")


def has_memory_for(n_bytes: int) -> bool:
    return n_bytes <= ALWAYS_AVAILABLE or n_bytes + RESERVE <= available_memory()


def require_memory(n_bytes: int) -> None:
    if not has_memory_for(n_bytes):
        raise out_of_memory()
