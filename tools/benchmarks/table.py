"""The rows of the speed table. A ratio is the peer's figure over sedkit's, so more is better."""

from typing import NamedTuple

from peers import Peer

HEADER = "| Work | Through | Peer | The peer's | sedkit's | Ratio | Target | Met |\n" + "| --- " * 8 + "|"


class Row(NamedTuple):
    work: str
    through: str = ""
    peer: str = ""
    theirs: str = ""
    ours: str = ""
    ratio: str = ""
    target: str = ""
    met: str = ""

    def __str__(self) -> str:
        return f"| {' | '.join(self)} |"

    def bold(self, is_main: bool = True) -> "Row":
        return self._replace(work=f"**{self.work}**") if is_main else self


def figure(value: float, unit: str = "") -> str:
    """Three digits, or the whole number."""
    if unit == "s" and value < 1:
        value, unit = 1000 * value, "ms"
    return f"{value:{',.0f' if value >= 999.5 else '.3g'}} {unit}".strip()


def verdict(is_met: bool) -> str:
    return "yes" if is_met else "no"


def versus(
    work: str,
    through: str,
    peer: Peer,
    theirs: float | None,
    ours: float,
    target: float | None,
    unit: str = "s",
) -> Row:
    """`theirs` is None if the peer is not installed. `target` is the least ratio, if there is one."""
    row = Row(work, through, peer.name, ours=figure(ours, unit), target=f"{target:g}" if target else "")
    if theirs is None:
        return row._replace(theirs=f"install {peer.package}")
    met = verdict(theirs / ours >= target) if target else ""
    return row._replace(theirs=figure(theirs, unit), ratio=figure(theirs / ours), met=met)


def at_most(work: str, through: str, ours: float, limit: float, unit: str = "") -> Row:
    target = f"{figure(limit, unit)} at most"
    return Row(work, through, ours=figure(ours, unit), target=target, met=verdict(ours <= limit))
