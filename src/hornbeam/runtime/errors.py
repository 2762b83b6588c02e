"""The error that users see."""

from collections.abc import Iterable
from difflib import get_close_matches


class HornbeamError(ValueError):
    """Bad input or usage. The message gives the place, the cause and the remedy.

    It names a parameter as `top=` or `force=True`, in backticks, and the command line shows that as a flag.
    """


def require(holds: bool, message: str) -> None:
    if not holds:
        raise HornbeamError(message)


def did_you_mean(name: str, known: Iterable[str]) -> str:
    """A sentence with the nearest spellings of `name`, to append to a message; empty if none is near."""
    by_folded = {candidate.casefold(): candidate for candidate in known}
    evident = by_folded.get(name.casefold()) or by_folded.get(f"<{name.casefold()}>")
    near = [evident] if evident else [by_folded[m] for m in get_close_matches(name.casefold(), by_folded)]
    return " Did you mean " + " or ".join(f'"{spelling}"' for spelling in near) + "?" if near else ""


def check_seed(seed: int) -> None:
    require(seed >= 0, "`seed=` must be at least 0.")
