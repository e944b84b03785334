import os
import subprocess
import sys
import time
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
# A miniature of egs/synth. Its training set fills two shards.
TINY = "download: {train: 110, dev: 12, eval: 12}\ndata: {labels: tags}\nself_training: {rounds: 1}\n"
TINY += "training: {steps: 60, validations: 6, batch_clips: 4}\n"


@pytest.fixture(scope="session")
def shell():
    """Runs a script of the checkout, from the given folder, with this environment's sedkit on the PATH."""
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])

    def run(script, *words, cwd=None, status=0, wait=True, env=None, under=()):
        command = [*under, ROOT / script, *map(str, words)]
        environment = os.environ | {"PATH": path, "SEDKIT_RUNNER": ""} | (env or {})
        if not wait:
            return subprocess.Popen(
                command, env=environment, cwd=cwd, start_new_session=True, stderr=subprocess.PIPE, text=True
            )
        result = subprocess.run(
            command, env=environment, cwd=cwd, capture_output=True, text=True, timeout=600
        )
        assert result.returncode == status, result.stderr
        assert "Traceback" not in result.stderr
        return result

    return run


@pytest.fixture(scope="session")
def tiny(shell):
    """Runs the miniature of egs/synth in the given folder, on the CPU: only there does a run repeat."""

    def run(folder, *words, **options):
        if not (folder / "tiny.yaml").exists():
            folder.mkdir(exist_ok=True)
            (folder / "tiny.yaml").write_text(TINY)
        words = "--workdir", ".", "--config", "tiny.yaml", "--ngpu", 0, *words
        return shell("egs/synth/run.sh", *words, cwd=folder, **options)

    return run


@pytest.fixture(scope="session")
def undisturbed(tiny, tmp_path_factory):
    """The folder of a finished run. A test that damages it puts it right again."""
    folder = tmp_path_factory.mktemp("undisturbed")
    tiny(folder, "--nj", 2)
    return folder


@pytest.fixture(scope="session")
def is_undisturbed(undisturbed):
    """Whether the files that match a pattern are, byte for byte, those of the undisturbed run."""
    paths = (path for name in ("dump", "exp") for path in (undisturbed / name).rglob("*") if path.is_file())
    first = {path.relative_to(undisturbed): path.read_bytes() for path in paths}

    def compare(folder, *patterns):
        names = [name for name in first if any(map(name.match, patterns))]
        return bool(names) and all((folder / name).read_bytes() == first[name] for name in names)

    return compare


@pytest.fixture(scope="session")
def wait_until():
    def wait(condition):
        deadline = time.monotonic() + 300
        while not condition():
            assert time.monotonic() < deadline
            time.sleep(0.02)

    return wait
