"""`sedkit new`"""

import argparse
import logging
import shlex
from pathlib import Path

from sedkit.core.errors import InputError
from sedkit.io.data_labels import label_source
from sedkit.recipe.scaffolding import TEMPLATE, copy_recipe, fit_template, new_folder

logger = logging.getLogger(__name__)

LABELS = {
    "train": "tags, counts, sequences or times: tables, label files, folders of them, or data directories",
    "dev": "labels to tune on, best timed (default: held out of --train)",
    "eval": "labels to score on, and nothing else (default: held out of --train)",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("folder", type=Path, metavar="DIR", help="the new recipe's folder")
    add(
        "--audio",
        type=Path,
        metavar="FOLDER",
        help="recordings, at any depth; those with no row are unlabelled",
    )
    for name, summary in LABELS.items():
        add(
            f"--{name}",
            type=label_source,
            nargs="+",
            action="extend",
            default=[],
            metavar="LABELS",
            help=summary,
        )
    add("--from", dest="recipe", metavar="RECIPE", help="copy a shipped recipe instead, such as synth")


def run(args: argparse.Namespace) -> int:
    labels = {name: getattr(args, name) for name in LABELS}
    if args.recipe and (args.audio or any(labels.values())):
        raise InputError("--from copies a recipe as it is, and takes no --audio or labels")
    if not args.recipe and not (args.audio and args.train):
        raise InputError("give --audio FOLDER and --train LABELS, or --from RECIPE")
    if args.audio and not args.audio.is_dir():
        raise InputError.at(args.audio, None, "--audio must be a folder of recordings")
    with new_folder(args.folder) as folder:
        copy_recipe(args.recipe or TEMPLATE, folder)
        if not args.recipe:
            fit_template(folder, args.audio, labels)
    script = args.folder / "run.sh"
    logger.info("Next: %s", shlex.quote(str(script) if script.parent.name else "./run.sh"))
    return 0
