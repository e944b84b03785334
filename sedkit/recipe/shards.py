"""Sharing a set among jobs. Shards depend on the clips alone, so the files are the same for any nj."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from sedkit.core.clips import Clip
from sedkit.core.errors import InputError, listed
from sedkit.io.archives import read_scp, write_scp

SHARD_SECONDS = 600
MOST_SHARDS = 512


def shards(clips: Sequence[Clip]) -> dict[int, list[Clip]]:
    """Consecutive clips, numbered from 1."""
    length = max(SHARD_SECONDS, sum(clip.duration or 0 for clip in clips) / MOST_SHARDS)
    groups: list[list[Clip]] = []
    filled = length
    for clip in clips:
        if filled >= length:
            groups.append([])
            filled = 0.0
        groups[-1].append(clip)
        filled += clip.duration or 0
    return dict(enumerate(groups, 1))


def own_shards(clips: Sequence[Clip], job: int, jobs: int) -> Iterator[tuple[int, list[Clip]]]:
    return ((number, shard) for number, shard in shards(clips).items() if (number - job) % jobs == 0)


def merged_scp(folder: Path, stem: str, clips: Sequence[Clip]) -> dict[str, tuple[Path, int]]:
    """The entries of all the shards' scp files, which are removed. Every clip must be among them."""
    entries: dict[str, tuple[Path, int]] = {}
    for part in sorted(folder.glob(f"{stem}.*.scp")):
        entries |= read_scp(part)
        part.unlink()
    if lost := [clip.id for clip in clips if clip.id not in entries]:
        raise InputError.at(folder, None, f"the jobs wrote nothing for {len(lost)} clips: {listed(lost)}")
    return entries


def write_final_scp(scp: Path, entries: dict[str, tuple[Path, int]], home: Path) -> None:
    """An scp for when its archives have moved to `home`."""
    write_scp(scp, {key: (home / ark.name, offset) for key, (ark, offset) in entries.items()})
