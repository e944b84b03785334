"""Running one stage: check what it builds on, skip what is up to date, and do the rest."""

import fcntl
import glob
import logging
import os
import re
import shutil
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from sedkit.core.errors import InputError, listed
from sedkit.io.files import value_digest
from sedkit.recipe.plan import Plan
from sedkit.recipe.publishing import publish
from sedkit.recipe.resuming import finished_jobs, forget_finished, resume
from sedkit.recipe.stamps import VERSION, Stamp
from sedkit.recipe.steps import STAGES, Run, Step

logger = logging.getLogger(__name__)

CHECKPOINT = "checkpoint.safetensors"
NEARLY_FULL = 1 << 20


@dataclass(frozen=True)
class Options:
    """These change how the work is done, and never its result."""

    nj: int
    ngpu: int | None
    force: bool
    first: bool  # of the stages that this run was asked for


def run_stage(run: Run, stage: int, script: Sequence[str], options: Options) -> int:
    """`script` is called for each step that needs doing, with the step's work folder."""
    title = f"stage {stage} ({STAGES[stage]})"
    if stage <= 1:
        check_corpus(run)
    with ExitStack() as held:
        locks = [
            held.enter_context(locked(run, step, fcntl.LOCK_SH)) for step in earlier(run, stage, options)
        ]
        if stage == 0 and not list(run.steps(0)):
            logger.info("%s: using %s", title, run.corpus)
        if stage == 3:
            check_backbones(run)
        for step in run.steps(stage):
            place = os.path.relpath(step.target, run.workdir)
            if step.changes() == [] and not options.force:
                logger.info("%s: %s is up to date", title, place)
                if stage == 3 and (stamp := step.stamp) and stamp.version != VERSION:
                    logger.info("  another version of sedkit trained it; --force true trains it again")
                continue
            with locked(run, step, fcntl.LOCK_EX) as lock:
                if (changes := step.changes()) == [] and not options.force:  # another run did it meanwhile
                    logger.info("%s: %s is up to date", title, place)
                    continue
                logger.info("%s: %s%s", title, place, f", because {listed(changes, 3)}" if changes else "")
                if status := run_step(run, step, script, options, [*locks, lock]):
                    return status
    return 0


def check_corpus(run: Run) -> None:
    if run.corpus != run.downloaded and not run.corpus.is_dir():
        raise InputError.at(run.corpus, None, "the corpus folder does not exist; name it with --corpus")
    for folder in ((run.workdir / name).resolve() for name in ("data", "dump", "exp")):
        inside_corpus = folder.name == "data" and folder.is_relative_to(run.corpus)
        is_theirs = inside_corpus and folder.is_dir() and not any(folder.glob("*/spk2utt"))
        if run.corpus.is_relative_to(folder) or is_theirs:
            raise InputError.at(
                folder, None, "the recipe writes here, so it cannot hold the corpus; use --workdir"
            )


def check_backbones(run: Run) -> None:
    """Weights that cannot be had must stop the run now, not after the models before them have trained."""
    networks = [
        step.settings.network
        for step in run.steps(3)
        if step.changes() != [] and not step.settings.fusion.members
    ]
    for name, pretrained in dict.fromkeys(
        (it.backbone, it.pretrained) for it in networks if it.encoder == "image"
    ):
        from sedkit.networks.backbones import timm_model  # imports torch

        timm_model(name, 3, pretrained)


def earlier(run: Run, stage: int, options: Options) -> Iterator[Step]:
    """The steps that a stage builds on. One that is not up to date stops the run."""
    # Once features exist, the corpus's disk need not even be mounted.
    list_corpus = options.first and (stage <= 2 or run.corpus.is_dir())
    for before in range(0 if stage == 1 or list_corpus else 1, stage):
        for step in run.steps(before, list_corpus):
            yield step  # to be locked before it is judged
            changes = step.changes()
            if changes != []:
                why = listed(changes, 3) if changes else why_missing(run, step)
                raise InputError(
                    f"stage {stage} needs stage {before} ({STAGES[before]}) to be up to date, but {why}."
                    f" Run from there with --stage {before}"
                )


def why_missing(run: Run, step: Step) -> str:
    """Other feature settings have another folder, so compare with the features that were made last."""
    others = sorted((run.workdir / "dump").glob(f"*/{glob.escape(step.target.name)}"), key=os.path.getmtime)
    if step.stage == 2 and others and (stamp := Stamp.read(others[-1], 2)):
        return listed(list(stamp.changes(others[-1], step.reads, {})), 3)
    return f"it has not made {step.target}"


@contextmanager
def locked(run: Run, step: Step, kind: int) -> Iterator[IO[str]]:
    folder = run.workdir / ".locks"
    folder.mkdir(parents=True, exist_ok=True)
    name = f"{step.stage}-{value_digest(os.path.relpath(step.target, run.workdir))[:16]}"
    with (folder / name).open("a+") as lock:
        try:
            fcntl.flock(lock, kind | fcntl.LOCK_NB)
        except BlockingIOError:
            logger.info("waiting for another run, which is using %s", step.target)
            fcntl.flock(lock, kind)
        yield lock


def run_step(run: Run, step: Step, script: Sequence[str], options: Options, locks: list[IO[str]]) -> int:
    """Work goes on beside the target, in a folder named for what the step reads, so it can resume."""
    prefix = f"{step.target.name}.unfinished.{step.stage}"
    work = step.target.with_name(f"{prefix}-{step.fingerprint[:8]}")
    check_runner(script, work)
    nj = min(options.nj, most_jobs(run, step))
    plan = Plan(step.settings, run.recipe, run.workdir, run.corpus, step.target, work, nj, options.ngpu)
    if options.force:
        shutil.rmtree(work, ignore_errors=True)
    plan.write()
    if finished := resume(plan):
        logger.info("  %d of %d jobs had finished", len(finished), nj)
    told = {
        "SEDKIT_NJ": str(nj),
        "SEDKIT_NGPU": str(gpus_of_a_job(step, options.ngpu or 0)),
        "SEDKIT_FINISHED": " ".join(map(str, finished)),
    }
    # Jobs inherit the locks, so one that outlives a killed run still keeps the next run out.
    with subprocess.Popen(
        [*script, str(work)], env=os.environ | told, pass_fds=[f.fileno() for f in locks]
    ) as job:
        follow(job, work / "log" / "train.log")
    if status := job.returncode if job.returncode >= 0 else 128 - job.returncode:
        if status < 128 and len(finished_jobs(plan)) == nj:  # the fault may then lie in the jobs' files
            forget_finished(plan)
        if shutil.disk_usage(work).free < NEARLY_FULL:  # the job may have been unable to log that
            logger.error("the disk that holds %s is full; make room, and run again to resume", work.parent)
        return status
    publish(step, plan)
    for folder in work.parent.glob(f"{glob.escape(prefix)}-*"):
        if folder == work or not (folder / CHECKPOINT).exists():
            shutil.rmtree(folder)
    return 0


def check_runner(script: Sequence[str], work: Path) -> None:
    """Kaldi's runners give the log's path to a shell unquoted, and replace JOB wherever it stands."""
    kaldis = [word for word in script[1:2] if word.endswith(".pl")]
    if kaldis and (found := re.search(r"JOB|[^\w/.,+=@%:-]", str(work))):
        cause = f"{kaldis[0]} would misread the '{found[0]}' in this path; choose another --workdir or --tag"
        raise InputError.at(work, None, cause)


def gpus_of_a_job(step: Step, ngpu: int) -> int:
    if step.stage == 3:
        return ngpu
    runs_a_network = step.stage == 4 or (step.stage == 2 and step.settings.features.sources)
    return min(ngpu, 1) if runs_a_network else 0


def most_jobs(run: Run, step: Step) -> int:
    """More jobs than shards would only start and stop."""
    from sedkit.io.data_dir import read_data_dir  # loads libsndfile, which skipping a stage need not
    from sedkit.recipe.shards import MOST_SHARDS, shards

    sets = {2: [step.target.name], 4: step.settings.scored_sets}.get(step.stage)
    if sets is None:
        return MOST_SHARDS
    return max(sum(len(shards(read_data_dir(run.workdir / "data" / name).clips)) for name in sets), 1)


def follow(job: subprocess.Popen[bytes], log: Path) -> None:
    """Show the trainer's progress until the job ends. Going by its log works with any job runner."""
    shown, running = 0, True
    while running:
        try:
            job.wait(0.25)
            running = False
        except subprocess.TimeoutExpired:
            pass
        if log.exists():
            with log.open("rb") as stream:
                stream.seek(shown)
                lines = [line for line in stream if line.endswith(b"\n")]
            shown += sum(map(len, lines))
            for line in lines:
                if line.startswith(b"train: "):
                    sys.stderr.write(f"  {line[7:].decode(errors='replace')}")
