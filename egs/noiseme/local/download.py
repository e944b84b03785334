"""The Noiseme corpus is not public."""

from pathlib import Path

from sedkit import InputError


def download(target: Path) -> None:
    raise InputError(
        "the Noiseme corpus is not public, so it cannot be fetched. Run with --corpus DIR, which holds"
        " audio files and .tsv or .csv tables with the columns filename, onset, offset and event_label"
    )
