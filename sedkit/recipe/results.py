"""exp/RESULTS.md, and what a run prints when it ends."""

import json
import logging
import os
import re
import shlex
import sys
from collections.abc import Iterable, Sequence
from functools import reduce
from pathlib import Path
from typing import Any

from sedkit.io.files import read_text, write_text
from sedkit.recipe.comparisons import comparison_tables, plot_pseudo_labels
from sedkit.recipe.publishing import MODEL
from sedkit.recipe.stamps import Stamp, stamp_path
from sedkit.recipe.steps import Run
from sedkit.reports.boxes import Table, boxed_tables
from sedkit.reports.comparison import with_interval
from sedkit.scoring.bootstrap import LEVEL

logger = logging.getLogger(__name__)

MEASURES = {
    "Event F1": ("event", "macro_f1"),
    "Event micro F1": ("event", "micro_f1"),
    "Segment F1": ("segment", "macro_f1"),
    "Segment micro F1": ("segment", "micro_f1"),
    "PSDS1": ("psds1",),
    "PSDS2": ("psds2",),
    "Tag mAP": ("tags", "map"),
    "Token error": ("error_rate",),
    "Frame accuracy": ("frame_accuracy",),
}
WITH_INTERVALS = ("Event F1", "Segment F1", "Segment micro F1")
Row = dict[str, str]


def looked_up(score: Any, *keys: str) -> Any:
    return reduce(lambda branch, key: (branch or {}).get(key), keys, score)


def rows_of(experiment: Path, root: Path) -> Iterable[Row]:
    """One for each set that the experiment's stamp vouches for."""
    stamp = Stamp.read(experiment, 5)
    if not stamp or not (experiment / "training.json").exists():
        return
    training = json.loads((experiment / "training.json").read_bytes())
    names = [name for name in stamp.outputs if name.endswith("/score.json") and stamp.holds(experiment, name)]
    for name in sorted(names, key=lambda name: (not name.startswith("train"), not name.startswith("valid"))):
        score = json.loads((experiment / name).read_bytes())
        row = {"System": str(experiment.relative_to(root)), "Labels": "+".join(training["labels"])}
        row |= {"Minutes": f"{training['seconds'] / 60:.1f}", "Set": Path(name).parent.name}
        row["Clips"] = "{covered}/{total}".format(**score["coverage"])
        for title, keys in MEASURES.items():
            value = looked_up(score, *keys)
            row |= {} if value is None else {title: f"{100 * value:.1f}"}
        for title in WITH_INTERVALS if "intervals" in score else ():
            keys = MEASURES[title]
            row[f"{title} interval"] = with_interval(
                looked_up(score, *keys), looked_up(score, "intervals", *keys)
            )
            row[f"{title} untimed"] = with_interval(looked_up(score, "whole_clip", *keys), None)
        yield row


def tables_of(rows: Sequence[Row]) -> Iterable[Table]:
    """Every measure by system and set; for speech, also the systems' error rates side by side."""
    measured = [title for title in MEASURES if any(title in row for row in rows)]
    header = ["System", "Labels", "Minutes", "Set", "Clips", *measured]
    cells = [[row.get(key, "-") for key in header] for row in rows]
    yield Table("Scores in percent; F1 is macro unless said", header, cells)
    if resampled := [row for row in rows if "Event F1 interval" in row]:
        keys = [f"{title} {part}" for title in WITH_INTERVALS for part in ("interval", "untimed")]
        yield Table(
            f"With {LEVEL:.0%} intervals over clips; Untimed stretches each detection over its clip",
            ["System", "Set", *(name for title in WITH_INTERVALS for name in (title, "Untimed"))],
            [[row[key] for key in ("System", "Set", *keys)] for row in resampled],
        )
    if spoken := [row for row in rows if "Token error" in row and "Event F1" not in row]:
        sets = list(dict.fromkeys(row["Set"] for row in spoken))
        rates = {(row["System"], row["Set"]): row["Token error"] for row in spoken}
        systems = {row["System"]: row["Labels"] for row in spoken}
        cells = [[name, systems[name], *(rates.get((name, part), "-") for part in sets)] for name in systems]
        yield Table("Token error rate in percent, by set", ["System", "Labels", *sets], cells)


def as_text(cell: object) -> str:
    return re.sub(r"[\\|<*`\[]", r"\\\g<0>", str(cell))


def markdown(table: Table) -> str:
    lines = [table.header, ["---"] * len(table.header), *table.rows]
    return f"## {table.title}\n\n" + "".join(f"| {' | '.join(map(as_text, line))} |\n" for line in lines)


def show_results(run: Run) -> None:
    root = run.workdir / "exp"
    stamps = [path for depth in ("*", "*/*") for path in root.glob(str(stamp_path(Path(depth), 5)))]
    everything = [row for path in sorted(stamps) for row in rows_of(path.parent, root)]
    compared = list(comparison_tables(run))
    tables = [markdown(table) for table in (*tables_of(everything), *compared)]
    write_text(root / "RESULTS.md", "\n".join(["# Results\n", *tables]))

    name, settings = list(run.models.items())[-1]
    for last in settings.scored_sets[-1:]:
        print(read_text(run.experiment(name) / last / "score.txt"))
    if own := [row for model in run.models for row in rows_of(run.experiment(model), root)]:
        print(boxed_tables([*tables_of(own), *compared]), flush=True)
    plot_pseudo_labels(run)
    logger.info("\nAll systems: %s", root / "RESULTS.md")
    for last in settings.scored_sets[-1:]:
        if (page := run.experiment(name) / last / "report.html").exists():
            logger.info("Full report: %s", page)
    if settings.features.kind != "external":
        logger.info("Next, try:   %s", shlex.join(detect_command(run, name)))


def detect_command(run: Run, model: str) -> list[str]:
    """One that works as printed, also where only path.sh puts sedkit on the PATH."""
    settings = run.models[model]
    first = read_text(run.workdir / "data" / (settings.scored_sets or settings.data.train)[-1] / "wav.scp")
    audio = first.partition("\n")[0].partition(" ")[2]
    command = sys.argv[0] if os.environ.get("SEDKIT_OFF_PATH") else "sedkit"
    example = "YOUR_AUDIO" if audio.endswith("|") else audio
    return [command, "detect", str(run.experiment(model) / MODEL), example]
