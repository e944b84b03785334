"""Comparisons among a config's models: Tables 1 and 2, and Figure 2, of Wang et al. (2018)."""

import json
import logging
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from sedkit.recipe.steps import Run

logger = logging.getLogger(__name__)

Table = tuple[str, list[str], list[list[str]]]


def read_json(path: Path) -> dict[str, Any]:
    return json.loads(path.read_bytes()) if path.exists() else {}


def event_scores(run: Run, model: str, name: str) -> dict[str, Any]:
    return read_json(run.experiment(model) / name / "score.json").get("event", {})


def comparison_tables(run: Run) -> Iterator[Table]:
    if any(settings.pseudo_labels.tagger for settings in run.models.values()):
        yield tag_count_table(run)
    for model, settings in run.models.items():
        for name in settings.scored_sets[-1:] if settings.fusion.members else ():
            columns = {it: event_scores(run, it, name) for it in (*settings.fusion.members, model)}
            if settings.network.output != "tagger" and all(columns.values()):
                yield class_table(f"Event F1 in percent on {name}: {model} and its members", columns)


def tag_count_table(run: Run) -> Table:
    rows = {}
    for model, settings in run.models.items():
        if not settings.fusion.members and not settings.data.fold:
            counts = read_json(run.experiment(model) / "training.json").get("clips_by_tags", [])
            added = settings.pseudo_labels.thresholds if settings.pseudo_labels.tagger else ()
            rows["-".join(["weak", *map(str, added)])] = list(
                map(str, [sum(counts), *counts[1:], *counts[:1]])
            )
    header = ["Labels and thresholds", "Clips", "1 tag", "2 tags", "3 tags", "More", "None"]
    return (
        "Training clips by their number of tags",
        header,
        [[name, *row] for name, row in rows.items() if row[1:]],
    )


def class_table(title: str, columns: dict[str, dict[str, Any]]) -> Table:
    def percent(value: float | None) -> str:
        return "-" if value is None else f"{100 * value:.1f}"

    classes = sorted({label for score in columns.values() for label in score["classes"]})
    rows = [[c, *(percent(it["classes"].get(c, {}).get("f1")) for it in columns.values())] for c in classes]
    return (
        title,
        ["Class", *columns],
        [*rows, ["Mean", *(percent(it["macro_f1"]) for it in columns.values())]],
    )


def plot_pseudo_labels(run: Run) -> None:
    """One line for each network and scored set."""
    lines: dict[str, list[tuple[int, float]]] = defaultdict(list)
    for model, settings in run.models.items():
        network, added = (
            settings.network,
            read_json(run.experiment(model) / "training.json").get("pseudo_labelled", 0),
        )
        weights = "ImageNet" if network.pretrained else "no weights"
        kind = f"{network.backbone}, {weights}" if network.encoder == "image" else network.encoder
        for name in (
            settings.scored_sets if network.output != "tagger" and not settings.fusion.members else ()
        ):
            if (f1 := event_scores(run, model, name).get("macro_f1")) is not None:
                lines[f"{kind}, hop {settings.features.hop}, {name}"].append((added, 100 * f1))
    if any(settings.pseudo_labels.tagger for settings in run.models.values()):
        from sedkit.reports.curves import plot_lines  # matplotlib is slow to import

        path = run.experiment("") / "pseudo_labels.png"
        plot_lines(lines, "pseudo-labelled clips", "event macro F1 (%)", path)
        logger.info("F1 against pseudo-labelled clips: %s", path)
