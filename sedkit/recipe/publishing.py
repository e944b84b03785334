"""Moving a finished step's files into place. Neither a person's work nor a trained model is deleted."""

import json
import logging
import shutil
from itertools import count
from pathlib import Path

from sedkit.io.files import PARTIAL, file_digest
from sedkit.recipe.plan import Plan
from sedkit.recipe.stamps import Stamp, file_record, stamp_path
from sedkit.recipe.steps import Step

logger = logging.getLogger(__name__)

TRAINED = "trained.safetensors"  # as stage 3 left it
UNLABELLED = "unlabelled.tsv"  # a tagger's scores of the training clips that have no labels
MODEL = "model.safetensors"  # the same, until stage 4 writes the tuned decoding into it


def publish(step: Step, plan: Plan) -> None:
    """The stamp goes first and comes back last, so that a kill in between leaves the step undone."""
    if step.stage == 0:
        Stamp(step.reads, step.inputs, {}, {}, {}).write(plan.out, 0)
        if step.target.exists():
            keep_aside(step.target)
        plan.out.rename(step.target)
        return
    written = [path for path in sorted(plan.out.rglob("*")) if path.is_file() and path.suffix != PARTIAL]
    files = [str(path.relative_to(plan.out)) for path in written]
    # Losing a plot is no reason to train again.
    outputs = {
        name: file_record(plan.out / name)
        for name in files
        if step.stage != 3 or name in (TRAINED, UNLABELLED)
    }
    if step.stage == 3 and any((step.target / name).exists() for name in (TRAINED, MODEL)):
        keep_aside(step.target)
    if step.stage == 1:
        keep_edits(step.target, step.stamp, {name: digest for name, (_, _, digest) in outputs.items()})
    for stage in (5, 4) if step.stage == 4 else (step.stage,):  # scores describe the output that is replaced
        withdraw(step.target, stage, files)
    for name in files:
        move(plan.out / name, step.target / name)
    for log in (plan.work / "log").glob("*"):
        move(log, step.target / "log" / log.name)
    provides: dict[str, str] = {"fingerprint": step.fingerprint}
    outside: dict[str, list[int]] = {}
    if step.stage == 1:
        provides, outside = json.loads((plan.work / "declared.json").read_bytes())
    if step.stage == 3:  # under a time limit, equal settings give different weights
        provides = {name: digest for name, (_, _, digest) in outputs.items()}
    Stamp(step.reads, step.inputs, outputs, provides, outside).write(step.target, step.stage)


def move(source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    shutil.move(source, target)


def withdraw(folder: Path, stage: int, replaced: list[str]) -> None:
    """Remove a stamp, and those of its files that will not be replaced."""
    stamp = Stamp.read(folder, stage)
    stamp_path(folder, stage).unlink(missing_ok=True)
    for name in sorted(set(stamp.outputs if stamp else ()) - set(replaced)):
        (folder / name).unlink(missing_ok=True)
        if (folder / name).parent.is_dir() and not any((folder / name).parent.iterdir()):
            (folder / name).parent.rmdir()


def spare_name(folder: Path) -> Path:
    names = (folder.with_name(f"{folder.name}.old{number}") for number in count(1))
    return next(name for name in names if not name.exists())


def keep_aside(folder: Path) -> None:
    from sedkit.io.archives import read_scp, write_scp  # loads NumPy, which skipping a stage need not

    kept = folder.rename(spare_name(folder))
    for scp in kept.glob("*/scores.scp"):  # or they would point into the new experiment's archives
        write_scp(scp, {key: (scp.parent / ark.name, offset) for key, (ark, offset) in read_scp(scp).items()})
    logger.info("the earlier %s is kept as %s", folder.name, kept)


def keep_edits(data: Path, stamp: Stamp | None, digests: dict[str, str]) -> None:
    """Move away what a person wrote into the sets that are replaced. Left there, it would change them."""
    sets = {Path(name).parent for name in [*digests, *(stamp.outputs if stamp else ())]} - {Path()}
    present = [str(path.relative_to(data)) for name in sorted(sets) for path in (data / name).glob("*")]
    unvouched = [name for name in present if not (stamp and stamp.holds(data, name))]
    # What a killed run had already moved into place equals what comes now.
    if edited := [
        name for name in unvouched if name not in digests or digests[name] != file_digest(data / name)
    ]:
        kept = spare_name(data)
        for name in edited:
            move(data / name, kept / name)
        logger.warning("files in %s that stage 1 did not write are kept in %s", data, kept)
