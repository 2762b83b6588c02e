"""Starting PyTorch, which only training needs."""

from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from typing import TYPE_CHECKING

from hornbeam.runtime.errors import HornbeamError, require

if TYPE_CHECKING:
    import torch


def torch_device(name: str) -> "torch.device":
    """The device of this name, if PyTorch is installed and can use it."""
    require(find_spec("torch") is not None, "This method trains with PyTorch: pip install torch")
    import torch

    try:
        device = torch.device(name)
        torch.ones(1, device=device).item()
    except (RuntimeError, AssertionError, ImportError) as error:
        cause = str(error).partition("\n")[0].partition(". ")[0].rstrip(".")
        raise HornbeamError(f'`device="{name}"` cannot be used here ({cause}). Use `device="cpu"`.') from None
    return device


@contextmanager
def torch_threads(threads: int) -> Iterator[None]:
    import torch

    before = torch.get_num_threads()
    torch.set_num_threads(threads)
    try:
        yield
    finally:
        torch.set_num_threads(before)
