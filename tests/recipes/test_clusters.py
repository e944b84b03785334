"""The Slurm runner on a real one-node Slurm, and a runner that behaves as Kaldi's do."""

import os
import shutil
import signal
import subprocess
import tempfile

import pytest

SLURM = "utils/run_slurm.sh"
FEATURES = "--stage", 2, "--stop-stage", 2, "--nj", 2
# What matters in Kaldi's run.pl: the words become one line of shell, quoted only where they have a space,
# every JOB in it and in the unquoted log's path is replaced, and any failure gives 1.
LIKE_KALDIS = r"""#!/usr/bin/env bash
while [[ $1 == -* ]]; do shift 2; done
range=1:1
[[ $1 != JOB=* ]] || { range=${1#JOB=}; shift; }
line=
for word in "${@:2}"; do [[ $word == *" "* ]] && line+=" \"$word\"" || line+=" $word"; done
line="mkdir -p \$(dirname $1); ($line) >>$1 2>&1"
for job in $(seq ${range/:/ }); do bash -c "${line//JOB/$job}" || exit 1; done
"""
# The same runner, but job 2 fails.
FAILING = r"""#!/usr/bin/env bash
exec run_slurm.sh "${@:1:4}" bash -c '[ "${!#}" != 2 ] && exec "$@"; exit 7' - "${@:5}"
"""


@pytest.fixture(scope="module")
def slurm(shell):
    """The environment that leads to a Slurm of our own."""
    path = f"{os.environ['PATH']}:/usr/sbin"
    if not all(shutil.which(program, path=path) for program in ("slurmctld", "slurmd", "sbatch", "munged")):
        pytest.skip("Slurm is not installed (Debian's slurm-wlm and munge)")
    with tempfile.TemporaryDirectory() as folder:  # pytest's paths are too long for a socket
        shell("tools/slurm.sh", "start", folder)
        yield {"SLURM_CONF": f"{folder}/slurm.conf"}
        shell("tools/slurm.sh", "stop", folder)


@pytest.fixture
def ask(slurm):
    return lambda *words: subprocess.check_output(words, env=os.environ | slurm, text=True).split()


def script(path, text):
    path.write_text(text)
    path.chmod(0o755)
    return str(path)


def test_requests_and_words_reach_the_jobs(shell, slurm, tmp_path):
    logs = tmp_path / "my %j JOBS"
    report = 'echo "$0 $1 $SLURM_JOB_GPUS $SLURM_MEM_PER_NODE $SLURM_CPUS_PER_TASK"'
    requests = "--gpu", 2, "--mem", "2G", "--num-threads", 3, "--time", 5
    shell(
        SLURM, *requests, "JOB=2:3", logs / "a.JOB.log", "sh", "-c", report, "JOB", "$(false) ; '*", env=slurm
    )
    assert sorted(path.name for path in logs.iterdir()) == ["a.2.log", "a.3.log"]
    assert "\n3 $(false) ; '* 0,1 2048 3\n" in (logs / "a.3.log").read_text()


@pytest.mark.parametrize(("fault", "status"), [("exit 7", 7), ("kill -9 $$", 137)])
def test_a_failed_job_gives_its_own_status_and_log(shell, slurm, tmp_path, fault, status):
    command = "sh", "-c", f'echo "said $0"; [ "$0" != 2 ] || {fault}', "JOB"
    errors = shell(SLURM, "JOB=1:3", tmp_path / "JOB.log", *command, env=slurm, status=status).stderr
    assert "said 2" in errors and str(tmp_path / "2.log") in errors


def test_a_request_that_cannot_be_met_is_refused(shell, slurm, tmp_path):
    assert "sbatch: error" in shell(SLURM, "--gpu", 3, tmp_path / "log", "true", env=slurm, status=2).stderr


def test_a_job_cancelled_before_it_began_is_no_success(shell, slurm, ask, tmp_path):
    shell(SLURM, tmp_path / "log", "true", env=slurm)
    runner = shell(SLURM, "--begin", "now+600", tmp_path / "log", "true", env=slurm, wait=False)
    ask("scancel", runner.stderr.readline().split()[-1])
    assert "was cancelled" in runner.communicate()[1] and runner.returncode == 1


@pytest.mark.parametrize("sent", [signal.SIGINT, signal.SIGKILL])
def test_ctrl_c_cancels_the_jobs_and_after_kill_9_the_next_run_does(
    shell, slurm, ask, tmp_path, wait_until, sent
):
    words = SLURM, "JOB=1:2", tmp_path / "JOB.log"
    runner = shell(*words, "sleep", 600, env=slurm, wait=False)
    wait_until(lambda: sum("# started" in log.read_text() for log in tmp_path.iterdir()) == 2)
    os.killpg(runner.pid, sent)
    runner.communicate()
    if sent == signal.SIGKILL:
        assert len(ask("squeue", "--noheader", "--format=%i")) == 2
        shell(*words, "true", env=slurm)
    else:
        assert runner.returncode == 130
    assert not ask("squeue", "--noheader", "--format=%i", "--states=pending,running")


def test_a_recipe_reruns_only_its_failed_job(tiny, slurm, tmp_path, undisturbed, is_undisturbed):
    next(undisturbed.glob("dump/*/train/feats.1.ark")).unlink()
    tiny(undisturbed, *FEATURES, env=slurm | {"SEDKIT_RUNNER": script(tmp_path / "fail", FAILING)}, status=7)
    first = next(undisturbed.glob("dump/*/train.unfinished.*/out/feats.1.ark")).stat().st_mtime_ns
    said = tiny(undisturbed, *FEATURES, env=slurm | {"SEDKIT_RUNNER": "run_slurm.sh"}).stderr
    assert "1 of 2 jobs had finished" in said and "Slurm's job" in said
    assert next(undisturbed.glob("dump/*/train/feats.1.ark")).stat().st_mtime_ns == first
    assert is_undisturbed(undisturbed, "*.ark", "moments.json")


def test_kaldis_convention_serves_and_a_path_that_it_would_misread_is_refused(
    tiny, tmp_path, undisturbed, is_undisturbed
):
    env = {"SEDKIT_RUNNER": script(tmp_path / "run.pl", LIKE_KALDIS)}
    next(undisturbed.glob("dump/*/train/feats.1.ark")).unlink()
    tiny(undisturbed, *FEATURES, env=env)
    assert is_undisturbed(undisturbed, "*.ark", "moments.json")
    assert (
        "would misread the ' '" in tiny(undisturbed, "--stage", 3, "--tag", "a b", env=env, status=2).stderr
    )
