"""Each stage's share of egs/synth, and a second run that finds everything up to date."""

from collections.abc import Iterator

from stage_costs import EGS, setting, stage_cost
from table import Row, figure
from timing import Bench, run

from sedkit.recipe.steps import STAGES

SHORT = "download={train: 16, dev: 8, eval: 4}", "training.steps=10", "training.validations=1"


def rows(bench: Bench) -> Iterator[Row]:
    options = ["--workdir", bench.new_folder(), *(setting(*SHORT) if bench.quick else ())]
    times = [stage_cost("synth", stage, options).seconds for stage in range(len(STAGES))]
    for stage, (name, seconds) in enumerate(zip(STAGES, times, strict=True)):
        share = f"{figure(seconds, 's')}, {seconds / sum(times):.0%}"
        yield Row(f"`egs/synth`: {name}", f"recipe, stage {stage}", ours=share)
    yield Row("`egs/synth`: all stages", "recipe", ours=figure(sum(times), "s"))
    (again,) = bench.best(lambda: run(EGS / "synth/run.sh", *options))
    yield Row("`egs/synth`: again, with everything up to date", "recipe", ours=figure(again, "s"))
