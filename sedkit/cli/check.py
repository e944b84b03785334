"""`sedkit check`"""

import argparse
from pathlib import Path

from sedkit.cli.cores import usable_cores
from sedkit.core.errors import InputError
from sedkit.io.archives import Archive
from sedkit.io.data_dir import DataDir, raise_all, scan_data_dir
from sedkit.io.kaldi_tables import Collecting
from sedkit.recipe.checking import check_sets, summary


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "folders", metavar="DATA_DIR", nargs="+", type=Path, help="a data directory, or a folder of them"
    )
    parser.add_argument("--allow-commands", action="store_true", help="run the `command |` lines of wav.scp")


def run(args: argparse.Namespace) -> int:
    problems: list[InputError] = []
    sets = {}
    for given in args.folders:
        inside = (
            [] if (given / "wav.scp").exists() else sorted(path.parent for path in given.glob("*/wav.scp"))
        )
        for folder in inside or [given]:
            sets[str(folder)] = scan_data_dir(folder, problems)
            check_features(folder / "feats.scp", sets[str(folder)], problems)
    checked = check_sets(sets, args.allow_commands, usable_cores())
    found = {str(error): error for error in problems + [fault.error for fault in checked.faults]}
    for name, data in checked.sets.items():
        print(summary(name, data))
    raise_all(list(found.values()), most_shown=len(found))
    print("no problems found")
    return 0


def check_features(scp: Path, data: DataDir, problems: list[InputError]) -> None:
    if not scp.exists():
        return
    with Collecting(problems):
        archive = Archive(scp)
        for clip in data.clips:
            with Collecting(problems):
                if clip.id not in archive:
                    raise InputError.at(scp, None, f"'{clip.id}' has no features")
                archive.shape(clip.id)
