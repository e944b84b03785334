"""`sedkit path`"""

import argparse

from sedkit.io.files import shipped_folder


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """It takes none."""


def run(args: argparse.Namespace) -> int:
    print(shipped_folder("utils"))
    return 0
