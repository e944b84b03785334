"""`sedkit stage`"""

import argparse
import re
from pathlib import Path

from sedkit.cli.cores import usable_cores
from sedkit.core.errors import InputError
from sedkit.io.config import load_config
from sedkit.recipe.stages import Options, run_stage
from sedkit.recipe.steps import STAGES, Run

MOST_JOBS_BY_DEFAULT = 8


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--recipe", type=Path, required=True)
    add("--config", type=Path, required=True)
    add("--workdir", type=Path)
    add("--corpus", type=Path)
    add("--tag")
    add("--set", action="append", default=[], dest="overrides")
    add("--nj", type=int)
    add("--ngpu", type=int)
    add("--force", choices=["true", "false"], default="false")
    add("--first", type=int, default=0, help="the stage that the run started from")
    add("stage", type=int, choices=range(len(STAGES)))
    add("script", nargs=argparse.REMAINDER)


def run(args: argparse.Namespace) -> int:
    recipe = args.recipe.resolve()
    config = args.config if args.config.exists() else recipe / args.config
    tag = args.tag or config.stem
    models = load_config(config, args.overrides)
    if not re.fullmatch(r"\w[\w .+=-]*", tag) or tag == "RESULTS.md":
        raise InputError(f"the tag '{tag}' cannot name a folder; give --tag letters, digits, _, . and -")
    is_own = config.resolve().is_relative_to(recipe / "conf")
    is_asked = any("allow_commands" in override for override in args.overrides)
    if any(it.data.allow_commands for it in models.values()) and not (is_own or is_asked):
        cause = "only the recipe's own configs may allow commands; if you trust the data's, add"
        raise InputError.at(config, None, f"{cause} --set data.allow_commands=true")
    nj = args.nj or min(usable_cores(), MOST_JOBS_BY_DEFAULT)
    workdir, corpus = (path and path.expanduser().resolve() for path in (args.workdir or recipe, args.corpus))
    run = Run(recipe, workdir, corpus, tag, models)
    status = run_stage(
        run, args.stage, args.script, Options(nj, args.ngpu, args.force == "true", args.first == args.stage)
    )
    if args.stage == len(STAGES) - 1 and not status:
        from sedkit.recipe.results import show_results  # slow to import, and only this stage needs it

        show_results(run)
    return status
