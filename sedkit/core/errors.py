"""The error that users can fix themselves."""

from __future__ import annotations

import difflib
from collections.abc import Iterable, Sequence
from pathlib import Path


class InputError(ValueError):
    """Bad settings, labels or audio. Commands print it without a traceback and exit 2."""

    @classmethod
    def at(cls, path: str | Path, line: int | None, cause: str) -> InputError:
        return cls(f"{path}:{line}: {cause}" if line else f"{path}: {cause}")


def suggestion(name: str, known: Iterable[str]) -> str:
    """The end of a message about an unknown name: the nearest known one, if any is near."""
    by_folded = {candidate.casefold(): candidate for candidate in known}
    nearest = difflib.get_close_matches(name.casefold(), by_folded, n=1)
    return f"; did you mean '{by_folded[nearest[0]]}'?" if nearest else ""


def listed(names: Sequence[str], most: int = 5) -> str:
    """The first few names, for a message."""
    return ", ".join(names[:most]) + (f" and {len(names) - most} more" if len(names) > most else "")
