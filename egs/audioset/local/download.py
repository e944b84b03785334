"""AudioSet publishes lists of YouTube segments, and no audio."""

from pathlib import Path

from sedkit import InputError


def download(target: Path) -> None:
    raise InputError(
        "AudioSet has no audio to download. Run with --corpus DIR, which holds the clips that you"
        " have (named by their YouTube id) and the lists that this recipe's README names"
    )
