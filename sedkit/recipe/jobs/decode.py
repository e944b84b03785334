"""Stage 4: frame scores, decoding tuned on dev, and the events or tokens of every scored set."""

import logging
from collections.abc import Iterable, Iterator
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np
import torch

from sedkit.core.scores import Scores
from sedkit.decoding.decoder import Decoder
from sedkit.inference.model import Model
from sedkit.io.archives import Archive, ArchiveWriter, write_scp
from sedkit.io.data_dir import DataDir, read_data_dir
from sedkit.io.event_tables import format_events
from sedkit.io.files import write_json, write_text
from sedkit.io.frame_scores import DURATIONS, format_durations
from sedkit.io.kaldi_tables import escaped
from sedkit.io.tag_scores import format_tag_scores
from sedkit.io.transcripts import format_trn
from sedkit.recipe.dumps import Dump
from sedkit.recipe.plan import Plan
from sedkit.recipe.publishing import MODEL, TRAINED
from sedkit.recipe.shards import merged_scp, own_shards, shards, write_final_scp
from sedkit.recipe.teachers import device_of, dumped_scores

logger = logging.getLogger(__name__)
SAMPLE_SECONDS = 3600


def infer(plan: Plan, job: int) -> None:
    torch.set_num_threads(1)  # sums split over threads round differently
    model = Model.load(plan.target / TRAINED, str(device_of(plan)))
    for turn, name in enumerate(plan.settings.scored_sets):  # small sets go to different jobs
        dump = Dump(plan.dump(name))
        for number, clips in own_shards(read_data_dir(plan.data(name)).clips, job + turn, plan.nj):
            ark, entries, tags = plan.out / name / f"scores.{number}.ark", {}, []
            with ArchiveWriter(ark) as writer:
                for clip, scores in zip(clips, dumped_scores(model, dump, clips), strict=True):
                    entries[clip.id] = ark, writer.write(clip.id, scores.values)
                    tags.append(scores.tags)
            np.save(plan.work / f"tags.{name}.{number}.npy", np.array(tags))
            write_scp(ark.with_suffix(".scp"), entries)


def scores_by_shard(plan: Plan, name: str, data: DataDir, model: Model) -> Iterator[list[Scores]]:
    archive = Archive(plan.work / f"{name}.scp")
    for number, clips in shards(data.clips).items():
        tags = np.load(plan.work / f"tags.{name}.{number}.npy")
        yield [
            Scores(archive[c.id], model.grid, c.duration or 0.0, row)
            for c, row in zip(clips, tags, strict=True)
        ]


def decode(plan: Plan) -> None:
    settings, model = plan.settings, Model.load(plan.target / TRAINED, "cpu")
    sets = {name: read_data_dir(plan.data(name)) for name in settings.scored_sets}
    for name, data in sets.items():
        entries = merged_scp(plan.out / name, "scores", data.clips)
        write_scp(plan.work / f"{name}.scp", entries)
        write_final_scp(plan.out / name / "scores.scp", entries, plan.target / name)

    decoder, tuned = fitted_decoder(plan, model, sets)
    model = replace(model, description=replace(model.description, decoder=decoder))
    logger.info("  %s decoding, %s", decoder.method, f"tuned on {settings.data.dev}" if tuned else "untuned")

    for name, data in sets.items():
        write_outputs(plan.out / name, data, model, scores_by_shard(plan, name, data, model))
    model.save(plan.out / MODEL)
    about = {"tuned": tuned, "grid": asdict(model.grid), "vocabulary": asdict(model.description.vocabulary)}
    write_json(plan.out / "decoding.json", about | {"decoder": asdict(model.description.decoder)})


def fitted_decoder(plan: Plan, model: Model, sets: dict[str, DataDir]) -> tuple[Decoder, bool]:
    """Also whether it was tuned. Dev's are the only labels that this stage uses."""
    dev, decoding, scoring = plan.settings.data.dev, plan.settings.decoding, plan.settings.scoring
    vocabulary, output = model.description.vocabulary, model.description.network.output
    untuned, scores, labels = Decoder.untuned(decoding, vocabulary, output), [], []
    if dev and (untuned.rules or (decoding.tune and output != "tokens")):
        scores = [clip for shard in scores_by_shard(plan, dev, sets[dev], model) for clip in shard]
        labels = [clip.labels for clip in sets[dev].clips]
    aim = scoring.collar, decoding.tune_for, scoring.segment
    tuned = untuned.tuned(scores, labels, vocabulary, output, *aim) if decoding.tune else None
    decoder = tuned or untuned.adapted(scores or sampled_scores(plan, model), decoding.tune_for)
    if decoding.false_alarms_per_hour is not None:
        decoder = decoder.limited(scores, labels, vocabulary, decoding.false_alarms_per_hour, scoring.collar)
    return decoder, tuned is not None


def sampled_scores(plan: Plan, model: Model) -> Iterator[Scores]:
    """Of about SAMPLE_SECONDS of clips, spread over the first training set. Computed only if read."""
    torch.set_num_threads(1)
    name = plan.settings.data.train[0]
    clips, dump = read_data_dir(plan.data(name)).clips, Dump(plan.dump(name))
    clips = clips[:: max(round(sum(clip.duration or 0 for clip in clips) / SAMPLE_SECONDS), 1)]
    yield from dumped_scores(model, dump, clips)


def write_outputs(folder: Path, data: DataDir, model: Model, scores: Iterable[list[Scores]]) -> None:
    decoded, tags = [], []
    for shard in scores:
        decoded += model.decode(shard)
        tags += [clip.tags for clip in shard]
    found, names = dict(zip((clip.id for clip in data.clips), decoded, strict=True)), data.names()
    write_text(folder / "events.tsv", format_events({names[key]: it.events for key, it in found.items()}))
    write_text(
        folder / "hyp.trn", format_trn({key: list(map(escaped, it.tokens)) for key, it in found.items()})
    )
    write_text(folder / DURATIONS, format_durations({names[c.id]: c.duration or 0.0 for c in data.clips}))
    classes = model.description.vocabulary.classes
    write_text(folder / "tags.tsv", format_tag_scores([names[key] for key in found], classes, np.array(tags)))
