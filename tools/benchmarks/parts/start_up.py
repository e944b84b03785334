"""Each command on an input so small that its time is all start-up."""

import importlib.util
import itertools
import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from audio import Clips, write_corpus
from models import new_model
from parts import psds, token_scoring
from stage_costs import EGS, stage_cost
from table import Row, figure
from timing import SEDKIT, Bench, Work, run

from sedkit.cli import COMMANDS
from sedkit.core.settings.experiment import Settings
from sedkit.recipe.plan import Plan

FLOORS = "pass", "import numpy", "import torch"


def commands_in(folder: Path) -> dict[str, Work]:
    options, recipe = write_corpus(folder, Clips(4, 2), Clips(2, 2)), EGS / "synth"
    corpus, work, model, fresh = folder / "corpus", folder / "work", folder / "model", itertools.count()
    stage_cost("synth", 1, options)
    events, audio = corpus / "train.tsv", corpus / "audio/train"
    new_model("default", clip := min(audio.iterdir()), 2).save(model)
    plan = Plan(Settings(), recipe, work, corpus, work / "dump/train", folder / "job", 1, None)
    plan.write()
    arguments = {
        "check": [work / "data"],
        "detect": [model, clip],
        "plot": [model, clip, "-o", folder / "plot.png"],
        "export": [model],
        "score events": [events, events],
        "score psds": psds.write_archive(folder, psds.system(*psds.CASES[1])),
        "score tags": [events, events],
        "score tokens": token_scoring.write_transcripts(folder, *token_scoring.CASES[1]),
        "compare": [events, events, events],
        "structure": [events],
        "path": [],
        "stage": ["--recipe", recipe, "--config", "conf/default.yaml", *options, 1, "false"],  # up to date
        "job": ["features", plan.work, 1],
    }
    works = {name: partial(run, *SEDKIT, *name.split(), *words) for name, words in arguments.items()}
    labelled = "--audio", audio, "--train", events
    return works | {"new": lambda: run(*SEDKIT, "new", folder / f"new_{next(fresh)}", *labelled)}


def rows(bench: Bench) -> Iterator[Row]:
    def row(command: str, work: Work) -> Row:
        return Row(f"Start-up of `{command}`", "command", ours=figure(bench.best(work, seconds=1)[0], "s"))

    for code in FLOORS:
        yield row(f"python -c '{code}'", partial(run, sys.executable, "-c", code))
    yield row("sedkit --help", partial(run, *SEDKIT, "--help"))
    works = commands_in(bench.new_folder())
    for name in COMMANDS:
        if name == "export" and not all(map(importlib.util.find_spec, ["onnxscript", "onnxruntime"])):
            yield Row("Start-up of `sedkit export`", "command", ours="install `sedkit-audio[export]`")
        else:
            yield row(f"sedkit {name}", works[name])
