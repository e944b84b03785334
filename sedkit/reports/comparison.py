"""F1 with its bootstrap interval, for one system or for two and their difference."""

from collections.abc import Sequence
from itertools import product
from typing import Any

from sedkit.reports.boxes import boxed_table
from sedkit.scoring.bootstrap import AVERAGES, KINDS


def with_interval(rate: float | None, interval: Sequence[float] | None, sign: str = "") -> str:
    """In percent. `sign` is "+" for a difference."""
    if rate is None:
        return "-"
    ends = " to ".join(f"{100 * end:{sign}.1f}" for end in interval or ())
    return f"{100 * rate:{sign}.1f}" + (f" ({ends})" if ends else "")


def comparison_report(result: dict[str, Any]) -> str:
    """`result` is that of `compare_systems`."""
    columns = dict(zip("AB", result["systems"], strict=False))
    if difference := result.get("difference"):
        columns["B - A"] = difference
    rows = []
    for kind, average in product(KINDS, AVERAGES):
        cells = [
            with_interval(it["f1"][kind][average], it["intervals"][kind][average], "+" * (it is difference))
            for it in columns.values()
        ]
        p = [f"{difference['p'][kind][average]:.4f}"] if difference else []
        rows.append([f"{kind.capitalize()} {average.removesuffix('_f1')}", *cells, *p])
    title = f"F1 in percent, with {result['level']:.0%} intervals over clips"
    return boxed_table(title, ["Measure", *columns, *(["p"] if difference else [])], rows)
