"""Training, detection and scoring as the stages of a recipe, each with its start-up and its other work.

Stages 3 and 4 are set beside the same stage with CDur's config. The peer of stage 5 is sed_eval on the same
events, although the stage also gives PSDS, intervals, token scores and a page.
"""

from collections.abc import Iterator

from audio import Clips, write_corpus
from peers import SED_EVAL, Peer
from stage_costs import CONFIGS, setting, stage_cost
from table import Row, versus
from timing import SEDKIT, Bench, run

# Training clips, dev's, classes and steps.
CASES = [
    (Clips(16, 2, 8000, suffix="flac"), Clips(8, 2, 8000, suffix="flac"), 3, 5),
    (Clips(48, 20, 32000), Clips(90, 20, 32000), 40, 10),
]
OFFICIAL = SED_EVAL._replace(name="sed_eval, by `--official`")


def compare(bench: Bench, train: Clips, dev: Clips, classes: int, steps: int) -> Iterator[Row]:
    folder, seconds = bench.new_folder(), {}
    short = setting(f"training.steps={steps}", "training.validations=1", "self_training.rounds=0")
    common = [*write_corpus(folder, train, dev, classes), *short]
    for config, stages in {"default": range(1, 6), "cdur": range(2, 5)}.items():
        options = [*common, "--config", CONFIGS / f"{config}.yaml"]
        seconds[config] = {stage: stage_cost("synth", stage, options).seconds for stage in stages}
    events = folder / "corpus/dev.tsv", folder / "work/exp/default/dev/events.tsv"
    (official,) = bench.best(
        (lambda: run(*SEDKIT, "score", "events", *events, "--official")) if SED_EVAL.is_installed else None
    )
    ours, cdur, peer = seconds["default"], seconds["cdur"], Peer("CDur's config")
    size = f"{classes} classes"
    yield versus(
        f"Training, {steps} steps on {train}, {size}", "recipe, stage 3", peer, cdur[3], ours[3], None
    )
    yield versus(f"Detection and tuning, {dev}, {size}", "recipe, stage 4", peer, cdur[4], ours[4], None)
    yield versus(
        f"All scores and reports, {dev}, {size}", "recipe, stage 5", OFFICIAL, official, ours[5], None
    )


def rows(bench: Bench) -> Iterator[Row]:
    for train, dev, classes, steps in CASES:
        train, dev = train.sized(bench), dev.sized(bench)
        yield from compare(bench, train, dev, min(classes, train.number), bench.size(steps))
