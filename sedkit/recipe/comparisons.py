"""Comparisons among a config's models: Tables 1 and 2, and Figure 2, of Wang et al. (2018)."""

import json
import logging
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from sedkit.recipe.steps import Run
from sedkit.reports.boxes import Table
from sedkit.reports.comparison import with_interval
from sedkit.reports.curves import plot_lines

logger = logging.getLogger(__name__)


def read_json(path: Path) -> dict[str, Any]:
    return json.loads(path.read_bytes()) if path.exists() else {}


def training_facts(run: Run, model: str) -> dict[str, Any]:
    return read_json(run.experiment(model) / "training.json")


def event_scores(run: Run, model: str, name: str) -> dict[str, Any]:
    return read_json(run.experiment(model) / name / "score.json").get("event", {})


def comparison_tables(run: Run) -> Iterator[Table]:
    if has_pseudo_labels(run):
        yield tag_count_table(run)
    for model, settings in run.models.items():
        for name in settings.scored_sets[-1:] if settings.fusion.members else ():
            columns = {it: event_scores(run, it, name) for it in (*settings.fusion.members, model)}
            if settings.network.output != "tagger" and all(columns.values()):
                yield class_table(f"Event F1 in percent on {name}: {model} and its members", columns)


def has_pseudo_labels(run: Run) -> bool:
    return any(settings.pseudo_labels.tagger for settings in run.models.values())


def tag_count_table(run: Run) -> Table:
    rows = {}
    for model, settings in run.models.items():
        counts = training_facts(run, model).get("clips_by_tags")  # a fusion has none
        if counts and not settings.data.fold:
            added = settings.pseudo_labels.thresholds if settings.pseudo_labels.tagger else ()
            name = "-".join(["weak", *map(str, added)])
            rows[name] = [name, sum(counts), *counts[1:], counts[0]]
    header = ["Labels and thresholds", "Clips", "1 tag", "2 tags", "3 tags", "More", "None"]
    return Table("Training clips by their number of tags", header, list(rows.values()))


def class_table(title: str, columns: dict[str, dict[str, Any]]) -> Table:
    classes = sorted({label for score in columns.values() for label in score["classes"]})
    rates = [
        (label, [it["classes"].get(label, {}).get("f1") for it in columns.values()]) for label in classes
    ]
    rates.append(("Mean", [it["macro_f1"] for it in columns.values()]))
    rows = [[name, *(with_interval(rate, None) for rate in own)] for name, own in rates]
    return Table(title, ["Class", *columns], rows)


def plot_pseudo_labels(run: Run) -> None:
    """One line for each network and scored set."""
    if not has_pseudo_labels(run):
        return
    lines: dict[str, list[tuple[int, float]]] = defaultdict(list)
    for model, settings in run.models.items():
        network = settings.network
        if network.output == "tagger" or settings.fusion.members:
            continue
        added = training_facts(run, model).get("pseudo_labelled", 0)
        weights = "ImageNet" if network.pretrained else "no weights"
        kind = f"{network.backbone}, {weights}" if network.encoder == "image" else network.encoder
        for name in settings.scored_sets:
            if (f1 := event_scores(run, model, name).get("macro_f1")) is not None:
                lines[f"{kind}, hop {settings.features.hop}, {name}"].append((added, 100 * f1))
    path = run.experiment("") / "pseudo_labels.png"
    plot_lines(lines, "pseudo-labelled clips", "event macro F1 (%)", path)
    logger.info("F1 against pseudo-labelled clips: %s", path)
