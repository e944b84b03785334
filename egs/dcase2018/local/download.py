"""The task's audio is cut from YouTube videos, so no archive of it can be fetched."""

from pathlib import Path

from sedkit import InputError


def download(target: Path) -> None:
    raise InputError(
        "DCASE 2018 task 4 has no archive to download. To get it:\n"
        "  1. git clone https://github.com/DCASE-REPO/dcase2018_baseline\n"
        "  2. run download_data.py in its task4/dataset, which fetches the clips from YouTube\n"
        "  3. ./run.sh --corpus dcase2018_baseline/task4/dataset\n"
        "The folder must hold metadata/ and audio/. Clips that YouTube no longer has are reported as missing"
    )
