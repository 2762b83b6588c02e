"""The memory, the cores and the cache folder that a job may plan to use."""

import math
import os
from collections.abc import Iterator
from functools import cache
from pathlib import Path

_CGROUPS, _MEMBERSHIPS = Path("/sys/fs/cgroup"), Path("/proc/self/cgroup")


def _control_groups(controller: str) -> Iterator[Path]:
    """The folders of this process's control group and of its ancestors, any of which may set a limit."""
    for line in _MEMBERSHIPS.read_text().splitlines() if _MEMBERSHIPS.exists() else ():
        _, controllers, path = line.split(":", 2)
        # Version 2 has one hierarchy, and version 1 has one for each controller.
        if not controllers or controller in controllers.split(","):
            group = Path(path.lstrip("/"))
            root = _CGROUPS / controller if controllers else _CGROUPS
            yield from (root / part for part in (group, *group.parents))


def _numbers(*files: Path) -> list[int]:
    """The numbers in these files. There are none if a file is absent, or says "max" or -1 for no limit."""
    try:
        words = [word for file in files for word in file.read_text().split()]
    except OSError:
        return []
    return list(map(int, words)) if all(map(str.isdigit, words)) else []


@cache
def memory_limit() -> int:
    """The bytes of the machine, or of a control group or the address space if they are fewer."""
    import psutil

    limits = [psutil.virtual_memory().total]
    for group in _control_groups("memory"):
        limits += _numbers(group / "memory.max") + _numbers(group / "memory.limit_in_bytes")
    if hasattr(psutil, "RLIMIT_AS"):
        process = psutil.Process()
        address_space = process.rlimit(psutil.RLIMIT_AS)[0]
        if address_space != psutil.RLIM_INFINITY:
            limits.append(max(address_space - process.memory_info().vms, 2**26))
    return min(limits)


@cache
def available_threads() -> int:
    """The cores that the process may run on, or a control group's CPU quota if that is less."""
    limits = [len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1]
    for group in _control_groups("cpu"):
        version_1 = group / "cpu.cfs_quota_us", group / "cpu.cfs_period_us"
        if setting := _numbers(group / "cpu.max") or _numbers(*version_1):
            quota, period = setting
            limits.append(math.ceil(quota / period))
    return min(limits)


def cache_folder() -> Path:
    """Where compiled kernels and parsers are kept."""
    if chosen := os.environ.get("HORNBEAM_CACHE"):
        return Path(chosen)
    from platformdirs import user_cache_path

    return user_cache_path("hornbeam")
