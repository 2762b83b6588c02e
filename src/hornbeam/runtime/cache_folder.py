"""Where a module's compiled kernels are kept."""

import hashlib
import os
import re
import sys
from functools import cache
from pathlib import Path

import numba
import numpy as np
from platformdirs import user_cache_path

_SOURCE_ROOT = Path(__file__).parents[2]
_IMPORTED = re.compile(rb"^(?: +(?=from hornbeam.runtime))?from (hornbeam[\w.]*) import", re.MULTILINE)
"""Imports at a module's top, and those of `runtime` anywhere."""


@cache
def _source(module: str) -> bytes:
    path = _SOURCE_ROOT.joinpath(*module.split("."))
    return (path / "__init__.py" if path.is_dir() else path.with_suffix(".py")).read_bytes()


@cache
def cache_folder(module: str) -> Path:
    """Named by a hash of the versions, the debug flags, and every source that the module can reach."""
    reached = [module]
    for name in reached:
        reached += sorted({found.decode() for found in _IMPORTED.findall(_source(name))} - set(reached))
    versions = sys.implementation.cache_tag, numba.__version__, np.__version__, numba.config.BOUNDSCHECK
    digest = hashlib.sha256(repr(versions).encode())
    for name in reached:
        digest.update(_source(name))
    root = Path(os.environ.get("HORNBEAM_CACHE") or user_cache_path("hornbeam"))
    return root / digest.hexdigest()[:20]
