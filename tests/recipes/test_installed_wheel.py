import json
import os
import shutil
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

ROOT = Path(__file__).parents[2]
LEFT_BY_RUNS = shutil.ignore_patterns("downloads", "data", "data.*", "dump", "exp", "__pycache__")


def test_the_wheel_runs_a_recipe_with_no_checkout(tmp_path):
    source, home = tmp_path / "source", tmp_path / "an environment"
    for folder in ("sedkit", "utils", "egs"):
        shutil.copytree(ROOT / folder, source / folder, ignore=LEFT_BY_RUNS)
    for file in ("setup.py", "pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / file, source)
    venv.create(home, symlinks=True)
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    environment["PATH"] = os.pathsep.join([str(home / "bin"), os.defpath])

    def run(*words):
        result = subprocess.run(words, env=environment, cwd=tmp_path, capture_output=True, text=True)
        assert result.returncode == 0, result.stdout + result.stderr
        return result.stdout

    pip, offline = (sys.executable, "-m", "pip"), ("--no-deps", "--no-index")
    run(*pip, "wheel", *offline, "--no-build-isolation", source)
    run(*pip, "--python", home / "bin/python", "install", *offline, *tmp_path.glob("*.whl"))
    # The dependencies are borrowed. A folder named in this way does not bring its editable installs.
    (packages,) = home.glob("lib/python*/site-packages")
    borrowed = [sysconfig.get_path("purelib"), *(path for path in sys.path if path.endswith("-packages"))]
    (packages / "borrowed.pth").write_text("\n".join(borrowed))

    def files(folder):
        return {path.relative_to(folder) for path in folder.rglob("[!.]*.*") if path.suffix != ".pyc"}

    assert files(source / "sedkit") <= files(packages / "sedkit")
    for folder in ("utils", "egs"):
        assert files(source / folder) == files(packages / "sedkit" / folder)
    shutil.rmtree(source)
    assert Path(run("sedkit", "path").strip()).is_relative_to(home.resolve())

    run("sedkit", "new", "demo", "--from", "synth")
    settings = "download.train=8", "download.dev=4", "download.eval=4", "training.steps=4"
    run("demo/run.sh", "--nj", "1", *(f"--set={it}" for it in (*settings, "training.validations=1")))
    assert "macro_f1" in json.loads((tmp_path / "demo/exp/default/eval/score.json").read_text())["event"]
