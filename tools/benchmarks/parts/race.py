"""Whether the default system reaches CDur's F1 on Soundscapes in a fifth of its training time."""

import json
from collections.abc import Iterator
from pathlib import Path

from peers import CDUR
from stage_costs import CONFIGS, EGS, setting
from table import Row, figure, verdict
from timing import Bench, run

SHARE = 1 / 5


def trained(corpus: Path, work: Path, config: str, minutes: float) -> tuple[float, str]:
    """Event macro F1 on dev, where decoding is tuned, and that as text with the time. Eval is not scored."""
    budget = setting(f"training.max_minutes={minutes}", "training.steps=null", "data.test=[]")
    places = "--corpus", corpus, "--workdir", work, "--config", CONFIGS / f"{config}.yaml"
    run(EGS / "dcase2018/run.sh", *places, *budget)
    score, facts = (
        json.loads((work / "exp" / config / name).read_bytes())
        for name in ("dev/score.json", "training.json")
    )
    f1 = 100 * score["event"]["macro_f1"]
    return f1, f"{f1:.1f} in {figure(facts['seconds'], 's')}"


def rows(bench: Bench) -> Iterator[Row]:
    work = bench.new_folder()
    theirs, their_cell = trained(bench.corpus, work, "cdur", bench.minutes)
    ours, our_cell = trained(bench.corpus, work, "default", SHARE * bench.minutes)
    name, target = "Event F1 on dev, in a fifth of the training time", "the peer's F1"
    yield Row(name, "recipe", CDUR.name, their_cell, our_cell, "", target, verdict(ours >= theirs)).bold()
