"""How much memory a job may plan to use."""

from functools import cache
from pathlib import Path

import psutil

_CONTAINER_LIMITS = [Path("/sys/fs/cgroup", name) for name in ("memory.max", "memory/memory.limit_in_bytes")]


@cache
def memory_limit() -> int:
    """The bytes of the machine, or of the container or address space if they are fewer."""
    limits = [psutil.virtual_memory().total]
    settings = [file.read_text().strip() for file in _CONTAINER_LIMITS if file.exists()]
    limits += [int(setting) for setting in settings if setting.isdigit()]
    if hasattr(psutil, "RLIMIT_AS"):
        process = psutil.Process()
        address_space = process.rlimit(psutil.RLIMIT_AS)[0]
        if address_space != psutil.RLIM_INFINITY:
            limits.append(max(address_space - process.memory_info().vms, 2**26))
    return min(limits)
