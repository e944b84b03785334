"""Stage 4: frame scores, decoding tuned on dev, and the events or tokens of every scored set."""

import logging
from dataclasses import asdict, replace

import numpy as np
import torch

from sedkit.core.scores import Scores
from sedkit.decoding.decoder import Decoder
from sedkit.inference.model import Model
from sedkit.io.archives import Archive, ArchiveWriter, write_scp
from sedkit.io.data_dir import DataDir, read_data_dir
from sedkit.io.event_tables import format_events
from sedkit.io.files import write_json, write_text
from sedkit.io.kaldi_tables import escaped
from sedkit.io.tag_scores import format_tag_scores
from sedkit.io.transcripts import format_trn
from sedkit.recipe.dumps import Dump
from sedkit.recipe.jobs.train import device_of
from sedkit.recipe.plan import Plan
from sedkit.recipe.publishing import MODEL, TRAINED
from sedkit.recipe.shards import merged_scp, own_shards, shards, write_final_scp

logger = logging.getLogger(__name__)


def infer(plan: Plan, job: int) -> None:
    torch.set_num_threads(1)  # sums split over threads round differently
    model = Model.load(plan.target / TRAINED, str(device_of(plan)))
    for turn, name in enumerate(plan.settings.scored_sets):  # small sets go to different jobs
        dump = Dump(plan.dump(name))
        for number, clips in own_shards(read_data_dir(plan.data(name)).clips, job + turn, plan.nj):
            ark, entries, tags = plan.out / name / f"scores.{number}.ark", {}, []
            with ArchiveWriter(ark) as writer:
                for clip, outputs in zip(clips, model.outputs(map(dump.channels, clips)), strict=True):
                    scores = model.scores(outputs, clip.duration or 0.0)
                    entries[clip.id] = ark, writer.write(clip.id, scores.values)
                    tags.append(scores.tags)
            np.save(plan.work / f"tags.{name}.{number}.npy", np.array(tags))
            write_scp(ark.with_suffix(".scp"), entries)


def gathered(plan: Plan, name: str, data: DataDir, model: Model) -> list[Scores]:
    scp = plan.out / name / "scores.scp"
    entries = merged_scp(scp.parent, "scores", data.clips)
    write_scp(scp, entries)
    archive = Archive(scp)
    tags = np.concatenate([np.load(plan.work / f"tags.{name}.{number}.npy") for number in shards(data.clips)])
    scores = [
        Scores(archive[c.id], model.grid, c.duration or 0.0, row)
        for c, row in zip(data.clips, tags, strict=True)
    ]
    write_final_scp(scp, entries, plan.target / name)
    return scores


def decode(plan: Plan) -> None:
    settings, model = plan.settings, Model.load(plan.target / TRAINED, "cpu")
    vocabulary, output = model.description.vocabulary, model.description.network.output
    decoder, tuned = Decoder.untuned(settings.decoding, vocabulary, output), None
    # Dev comes first, and is the only set whose labels this stage uses.
    for name in sorted(settings.scored_sets, key=lambda name: name != settings.data.dev):
        data = read_data_dir(plan.data(name))
        scores = gathered(plan, name, data, model)
        if name == settings.data.dev and settings.decoding.tune:
            tuned = decoder.tuned(
                scores, [clip.labels for clip in data.clips], vocabulary, output, settings.scoring.collar
            )
            decoder = tuned or decoder
        decoded, names = decoder.decode(scores, vocabulary, output), data.names()
        found = dict(zip((clip.id for clip in data.clips), decoded, strict=True))
        write_text(
            plan.out / name / "events.tsv",
            format_events({names[key]: it.events for key, it in found.items()}),
        )
        tokens = {key: [escaped(token) for token in it.tokens] for key, it in found.items()}
        write_text(plan.out / name / "hyp.trn", format_trn(tokens))
        table = format_tag_scores(
            [names[key] for key in found], vocabulary.classes, np.array([clip.tags for clip in scores])
        )
        write_text(plan.out / name / "tags.tsv", table)
    logger.info("  %s decoding, %s", decoder.method, f"tuned on {settings.data.dev}" if tuned else "untuned")
    replace(model, description=replace(model.description, decoder=decoder)).save(plan.out / MODEL)
    about = {"tuned": tuned is not None, "grid": asdict(model.grid), "vocabulary": asdict(vocabulary)}
    write_json(plan.out / "decoding.json", about | {"decoder": asdict(decoder)})
