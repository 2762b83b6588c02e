"""How much memory a job may plan to use."""

from functools import cache
from pathlib import Path

import psutil

_CONTAINER_LIMIT = Path("/sys/fs/cgroup/memory.max")


@cache
def memory_limit() -> int:
    """The bytes of the machine, or of the container or address space if they are fewer."""
    limits = [psutil.virtual_memory().total]
    if _CONTAINER_LIMIT.exists() and (setting := _CONTAINER_LIMIT.read_text().strip()).isdigit():
        limits.append(int(setting))
    if hasattr(psutil, "RLIMIT_AS"):
        process = psutil.Process()
        address_space = process.rlimit(psutil.RLIMIT_AS)[0]
        if address_space != psutil.RLIM_INFINITY:
            limits.append(max(address_space - process.memory_info().vms, 2**26))
    return min(limits)
