"""Shows that egs/synth ends with the same files when killed, with another --nj, and through Slurm.

    python tools/disturb.py FOLDER [--kills 8] [--seed 0] [RUN.SH OPTION]...

It trains four times in FOLDER, on the CPU, as only there does a run repeat. It starts its own Slurm
(tools/slurm.sh), and exits 1 on a difference.
"""

import argparse
import os
import random
import re
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path

from sedkit.io.files import file_digest

ROOT = Path(__file__).resolve().parents[1]
COMPARED = ("*/events.tsv", "model.safetensors")
STAGES = range(6)
TRAINING = 3


def start(folder: Path, options: Sequence[str], **environment: str) -> subprocess.Popen[bytes]:
    """In a process group of its own, with all that it says added to <folder>.log."""
    with folder.with_suffix(".log").open("ab") as log:
        return subprocess.Popen(
            [ROOT / "egs/synth/run.sh", "--workdir", folder, "--tag", "run", "--ngpu", "0", *options],
            env=os.environ | {"SEDKIT_RUNNER": "run_local.sh"} | environment,
            stdout=log,
            stderr=log,
            start_new_session=True,
        )


def finish(folder: Path, process: subprocess.Popen[bytes]) -> None:
    if process.wait():
        sys.exit(f"the run failed: see {folder}.log")


def undisturbed(folder: Path, options: Sequence[str]) -> dict[int, float]:
    """The seconds that each stage took."""
    seconds = {}
    for stage in STAGES:
        began = time.monotonic()
        finish(folder, start(folder, [*options, f"--stage={stage}", f"--stop-stage={stage}"]))
        seconds[stage] = time.monotonic() - began
    return seconds


def killed(folder: Path, options: Sequence[str], seconds: dict[int, float], kills: int, seed: int) -> None:
    """One kill in each stage, and the rest in training. Every attempt is the same command, from stage 0."""
    rng = random.Random(seed)
    log = folder.with_suffix(".log")
    for stage in sorted([*STAGES, *[TRAINING] * kills][:kills]):
        said = log.stat().st_size if log.exists() else 0
        process = start(folder, options)
        # A line of progress comes with each checkpoint. Training is killed after one, so that it must resume.
        sign, found = rb"(\d+) s left" if stage == TRAINING else rb"stage %d \(" % stage, None
        while process.poll() is None and not (found := re.search(sign, log.read_bytes()[said:])):
            time.sleep(0.02)
        span = (int(found[1]) + 1) / 2 if found and stage == TRAINING else seconds[stage]
        time.sleep(delay := rng.uniform(0.05, 0.6) * span)
        if process.poll() is not None:
            print(f"NO KILL in stage {stage}: the run had ended", flush=True)
            continue
        os.killpg(process.pid, signal.SIGKILL)
        process.wait()
        last = re.findall(r"^stage \d.*", log.read_text(), re.MULTILINE)[-1]
        print(f"kill -9 after {delay:4.1f} s, in {last}", flush=True)
    finish(folder, start(folder, options))
    print("training resumed at steps", *re.findall(r"resuming at step (\d+)", log.read_text()), flush=True)


def through_slurm(folder: Path, options: Sequence[str]) -> None:
    with tempfile.TemporaryDirectory() as state:
        subprocess.run([ROOT / "tools/slurm.sh", "start", state], check=True, stdout=subprocess.DEVNULL)
        try:
            finish(
                folder, start(folder, options, SEDKIT_RUNNER="run_slurm.sh", SLURM_CONF=f"{state}/slurm.conf")
            )
        finally:
            subprocess.run([ROOT / "tools/slurm.sh", "stop", state], check=True)


def digests(folder: Path) -> dict[str, str]:
    experiment = folder / "exp/run"
    paths = [path for pattern in COMPARED for path in sorted(experiment.glob(pattern))]
    return {str(path.relative_to(experiment)): file_digest(path) for path in paths}


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter, allow_abbrev=False
    )
    parser.add_argument("folder", type=Path, help="a new folder")
    parser.add_argument("--kills", type=int, default=8)
    parser.add_argument("--seed", type=int, default=0)
    args, given = parser.parse_known_args()
    root, options = args.folder.resolve(), ["--nj=2", *given]
    if root.exists():
        parser.error(f"{root} exists already")
    root.mkdir(parents=True)

    seconds = undisturbed(root / "undisturbed", options)
    killed(root / "killed", options, seconds, args.kills, args.seed)
    finish(root / "nj5", start(root / "nj5", [*options, "--nj=5"]))
    runs = ["undisturbed", "killed", "nj5"]
    if shutil.which("sbatch"):
        through_slurm(root / "slurm", options)
        runs.append("slurm")
    else:
        print("Slurm is not installed, so no run goes through it")

    found = {run: digests(root / run) for run in runs}
    for run, own in found.items():
        verdict = "same" if own == found["undisturbed"] else "DIFFERENT"
        print(f"{run:12} {verdict:10}", *(f"{name} {digest[:12]} " for name, digest in own.items()))
    events = (root / "undisturbed/exp/run/eval/events.tsv").read_text().splitlines()
    print(f"eval/events.tsv has {len(events) - 1} rows")
    return int(any(own != found["undisturbed"] for own in found.values()))


if __name__ == "__main__":
    sys.exit(main())
