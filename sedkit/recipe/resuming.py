"""Keeping the work of an array's finished jobs, so that a rerun does only the others."""

import json
import os
import shutil
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path

from sedkit.io.files import PARTIAL, value_digest, write_json
from sedkit.recipe.plan import Plan
from sedkit.recipe.stamps import REVISIONS, VERSION

FINISHED = "finished"


def plan_digest(plan: Plan) -> str:
    return value_digest([asdict(plan), VERSION, REVISIONS])


def file_sizes(plan: Plan) -> dict[str, int]:
    """Of the whole files that the jobs have written so far."""
    sizes = {}
    for folder, folders, files in os.walk(plan.work):
        folders[:] = [name for name in folders if Path(folder) != plan.work or name not in ("log", FINISHED)]
        for path in (Path(folder, name) for name in files if not name.endswith(PARTIAL)):
            with suppress(FileNotFoundError):  # other jobs are still at work
                sizes[str(path.relative_to(plan.work))] = path.stat().st_size
    return sizes


def mark_finished(plan: Plan, job: int) -> None:
    """The job's own files are among those that are there when it ends."""
    write_json(plan.work / FINISHED / f"{job}.json", [plan_digest(plan), file_sizes(plan)])


def finished_jobs(plan: Plan) -> dict[int, list[str]]:
    """The jobs that ended well under this very plan and have lost nothing since, with the files to keep."""
    digest, present, jobs = plan_digest(plan), file_sizes(plan), {}
    for job in range(1, plan.nj + 1):
        with suppress(FileNotFoundError, ValueError):
            planned, sizes = json.loads((plan.work / FINISHED / f"{job}.json").read_bytes())
            if planned == digest and sizes.items() <= present.items():
                jobs[job] = list(sizes)
    return jobs


def forget_finished(plan: Plan) -> None:
    shutil.rmtree(plan.work / FINISHED, ignore_errors=True)


def resume(plan: Plan) -> list[int]:
    """Clear away what an earlier attempt left unfinished, and give the jobs that need not run again."""
    jobs = finished_jobs(plan)
    if not jobs:
        for leftover in (plan.out, plan.work / "log", plan.work / FINISHED):
            shutil.rmtree(leftover, ignore_errors=True)
    kept = {plan.work / name for names in jobs.values() for name in names}
    for path in [*plan.out.rglob("*"), *plan.work.glob(f"*{PARTIAL}")]:
        if path.is_file() and path not in kept:
            path.unlink(missing_ok=True)
    plan.out.mkdir(parents=True, exist_ok=True)
    return list(jobs)
