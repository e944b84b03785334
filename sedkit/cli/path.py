"""`sedkit path`"""

import argparse
from pathlib import Path


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", nargs="?", choices=["utils", "egs"], default="utils")


def run(args: argparse.Namespace) -> int:
    package = Path(__file__).resolve().parent.parent
    in_wheel = package / args.folder
    print(in_wheel if in_wheel.is_dir() else package.parent / args.folder)
    return 0
