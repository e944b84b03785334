"""`sedkit path`"""

import argparse

from sedkit.io.files import shipped_folder


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", nargs="?", choices=["utils", "egs"], default="utils")


def run(args: argparse.Namespace) -> int:
    print(shipped_folder(args.folder))
    return 0
