"""Stage 2: one set's features."""

import logging
from collections.abc import Callable, Iterable, Iterator
from dataclasses import asdict
from functools import reduce

import numpy as np

from sedkit.core.clips import Clip
from sedkit.core.errors import InputError
from sedkit.features.blur import blur_frames
from sedkit.features.deltas import add_deltas
from sedkit.features.frontend import Frontend, grid_of
from sedkit.features.normalisation import Moments
from sedkit.io.archives import Archive, ArchiveWriter, write_scp
from sedkit.io.audio import is_command, open_audio, read_audio
from sedkit.io.data_dir import read_data_dir
from sedkit.io.files import write_json
from sedkit.io.kaldi_tables import write_table
from sedkit.recipe.dumps import channel_key, read_moments, write_moments
from sedkit.recipe.plan import Plan
from sedkit.recipe.shards import merged_scp, own_shards, shards, write_final_scp

logger = logging.getLogger(__name__)

BLUR_CLIPS, BLUR_ROWS = 100, 1000  # enough for two digits
STREAMED_SECONDS = 60  # longer files are never held whole

Channels = list[Iterable[np.ndarray]]  # each a stream of blocks of features


def features(plan: Plan, job: int) -> None:
    own = list(own_shards(read_data_dir(plan.data(plan.target.name)).clips, job, plan.nj))
    compute = external_features(plan) if plan.settings.features.kind == "external" else audio_features(plan)
    for number, clips in own:
        ark, entries, moments = plan.out / f"feats.{number}.ark", {}, Moments()
        with ArchiveWriter(ark) as writer:
            for clip in clips:
                for channel, blocks in enumerate(compute(clip)):
                    key = channel_key(clip.id, channel)
                    entries[key] = ark, writer.write_blocks(key, accumulated(blocks, moments))
        write_moments(plan.work / f"moments.{number}.json", moments)
        write_scp(ark.with_suffix(".scp"), entries)


def accumulated(blocks: Iterable[np.ndarray], moments: Moments) -> Iterator[np.ndarray]:
    for block in blocks:
        moments.accumulate(block)
        yield block


def audio_features(plan: Plan) -> Callable[[Clip], Channels]:
    if plan.settings.features.sources:
        from sedkit.inference.transfer import TransferFrontend  # these import torch
        from sedkit.recipe.teachers import device_of

        frontend: Frontend | TransferFrontend
        frontend = TransferFrontend.open(plan.settings.features, plan.workdir, device_of(plan))
    else:
        frontend = Frontend(plan.settings.features)

    apart = plan.settings.features.channels == "each"

    def streamed(path: str, channel: int) -> Iterator[np.ndarray]:
        audio = open_audio(path)
        return frontend.stream((block[:, channel] if apart else block for block in audio.blocks), audio.rate)

    def compute(clip: Clip) -> Channels:
        if (clip.duration or 0) > STREAMED_SECONDS and not clip.segment and not is_command(clip.audio):
            return [streamed(clip.audio, n) for n in range(open_audio(clip.audio).channels if apart else 1)]
        start, end = (clip.segment.start, clip.segment.end) if clip.segment else (None, None)
        samples, rate = read_audio(clip.audio, start, end, plan.settings.data.allow_commands)
        return [[frontend(signal, rate)] for signal in (samples.T if apart else [samples])]

    return compute


def external_features(plan: Plan) -> Callable[[Clip], Channels]:
    scp, settings = plan.data(plan.target.name) / "feats.scp", plan.settings.features
    if not scp.exists():
        raise InputError("features.kind is external, but local/prepare.py gave no `features`")
    archive, seconds = Archive(scp), settings.hop / settings.sample_rate
    columns = archive.shape(next(iter(archive)))[1]

    def compute(clip: Clip) -> Channels:
        matrix, duration = archive[clip.id], clip.duration or 0.0
        if matrix.shape[1] != columns:
            raise InputError.at(
                scp, None, f"'{clip.id}' has {matrix.shape[1]} columns, and others have {columns}"
            )
        slack = settings.window / settings.sample_rate + 0.05 * duration + seconds
        if abs(len(matrix) * seconds - duration) > slack:
            cause = f"{len(matrix)} frames of {seconds:g} s do not fill the {duration:g} s of '{clip.id}'"
            raise InputError.at(scp, None, f"{cause}; set features.hop, window and sample_rate")
        return [[add_deltas(matrix, settings.deltas)]]

    return compute


def merge_features(plan: Plan) -> None:
    clips, settings = read_data_dir(plan.data(plan.target.name)).clips, plan.settings.features
    entries = merged_scp(plan.out, "feats", clips)
    write_scp(plan.out / "feats.scp", entries)
    archive = Archive(plan.out / "feats.scp")
    write_table(plan.out / "utt2num_frames", [(key, archive.shape(key)[0]) for key in archive])
    if settings.sources:
        frames = blur_frames(archive.rows(clip.id, 0, BLUR_ROWS) for clip in clips[:BLUR_CLIPS])
        logger.info(
            "  these features lose half their correlation in %.2f s",
            frames * settings.hop / settings.sample_rate,
        )
    write_final_scp(plan.out / "feats.scp", entries, plan.target)
    parts = (read_moments(plan.work / f"moments.{number}.json") for number in shards(clips))
    write_moments(plan.out / "moments.json", reduce(Moments.merge, parts))
    write_json(plan.out / "grid.json", asdict(grid_of(settings)))
